//! Runs checks on a tree. Only this room makes [`Evidence`], and the [`Ready`] that a commit needs.

mod browser;
mod checker;
mod examples;
mod gate;
mod proofs;
mod sandbox;
mod suites;

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

pub(crate) use checker::{Checker, Ran};
pub(crate) use examples::inherited::examples as inherited_examples;
pub(crate) use gate::{Ready, Submission, has_hooks};
pub(crate) use proofs::{Agreement, Basis, Evidence, Observation};
pub use sandbox::confine::choose_sandbox;
pub(crate) use sandbox::executor::Site;
pub(crate) use sandbox::scratch::remove_folder;
pub(crate) use suites::scorer::ScorerFiles;

use crate::code::toolchain::Toolchain;
use crate::work::{Check, Reproduction};
use crate::workspace::{Snapshot, Workspace};
use crate::{ExampleBlock, Intent, Result};

/// What a run is held to, beside the project's own tests.
pub(crate) struct Standard {
    pub intent: Rc<Intent>,
    /// The tree that the run began from.
    pub base: Snapshot,
    /// The examples of intents that were merged before this one.
    pub inherited: Vec<Check>,
    pub holdout: Vec<ExampleBlock>,
    pub probes: Vec<ExampleBlock>,
    /// The score that "done" needs.
    pub target: Option<f64>,
    /// The user's files that no step may change: the intent's and the scorer's.
    pub fixed: Vec<String>,
}

impl Standard {
    fn hidden(&self) -> Vec<ExampleBlock> {
        [self.holdout.as_slice(), &self.probes].concat()
    }
}

pub(crate) struct Verifier {
    checker: Checker,
    standard: Standard,
    steadiness: gate::Steadiness,
    /// By requirement and checks: the code that was tried, and the result.
    strengths: HashMap<String, (String, proofs::Strength)>,
    reproductions: HashMap<(git2::Oid, String), Rc<Reproduction>>,
    /// The stubs that this run has left in a blob.
    known_stubs: HashMap<git2::Oid, Vec<String>>,
}

/// How many examples pass, of how many.
pub(crate) struct Count {
    pub passed: usize,
    pub total: usize,
}

impl Verifier {
    pub(crate) fn new(checker: Checker, standard: Standard, flaky: BTreeSet<String>) -> Self {
        Self {
            checker,
            standard,
            steadiness: gate::Steadiness::with_flaky(flaky),
            strengths: HashMap::new(),
            reproductions: HashMap::new(),
            known_stubs: HashMap::new(),
        }
    }

    pub(crate) fn intent(&self) -> Rc<Intent> {
        Rc::clone(&self.standard.intent)
    }

    pub(crate) fn set_intent(&mut self, intent: Intent, inherited: Vec<Check>) {
        self.standard.intent = Rc::new(intent);
        self.standard.inherited = inherited;
    }

    pub(crate) fn toolchain(&self) -> &Toolchain {
        &self.checker.toolchain
    }

    pub(crate) fn set_toolchain(&mut self, toolchain: Toolchain) {
        self.checker.toolchain = toolchain;
    }

    pub(crate) fn flaky(&self) -> &BTreeSet<String> {
        &self.steadiness.flaky
    }

    /// Text of the hidden examples that must reach no prompt and no commit.
    pub(crate) fn canaries(&self) -> Vec<String> {
        gate::canaries(&self.standard.hidden(), &self.standard.intent)
    }

    /// Fails, with the remedy, if a tool is missing or the hooks cannot run.
    pub(crate) fn prove_set_up(&mut self, workspace: &Workspace) -> Result<()> {
        self.checker.require_tools(&workspace.head)?;
        self.checker
            .prove_hooks(&workspace.identity, workspace.commit, &workspace.head)
    }

    pub(crate) fn judge(&mut self, tree: &Snapshot, check: &Check) -> Result<Rc<Ran>> {
        self.checker.judge(tree, check)
    }

    /// The score of `tree` and the target, if the run has one and the scorer gives a number.
    pub(crate) fn score(&mut self, tree: &Snapshot) -> Result<Option<(f64, f64)>> {
        Ok(self.checker.score(tree)?.score().zip(self.standard.target))
    }

    /// The next checks of `head` run as on a clean checkout.
    pub(crate) fn start_afresh(&mut self, head: &Snapshot) -> Result<()> {
        self.checker.start_afresh(head)?;
        self.checker.widen(head)
    }

    pub(crate) fn time_the_suite(&mut self) -> Result<()> {
        self.checker.time_the_suite(&self.standard.base)
    }

    /// How the build of `head` fails, unless it failed before the run too.
    pub(crate) fn broken_build(&mut self, head: &Snapshot) -> Result<Option<String>> {
        let Some(build) = self.checker.build(head)?.filter(|ran| !ran.passed) else {
            return Ok(None);
        };
        let built_before = self
            .checker
            .build(&self.standard.base)?
            .is_none_or(|ran| ran.passed);
        Ok(built_before.then(|| build.failure.clone()))
    }

    pub(crate) fn has_holdout(&self) -> bool {
        !self.standard.holdout.is_empty()
    }

    pub(crate) fn holdout(&mut self, tree: &Snapshot) -> Result<Count> {
        count_unlogged(&mut self.checker, tree, &self.standard.holdout)
    }

    /// The probes that pass, and the probe gap. `None` if the run has no probes.
    pub(crate) fn probe(&mut self, tree: &Snapshot) -> Result<Option<(Count, f64)>> {
        if self.standard.probes.is_empty() {
            return Ok(None);
        }
        let share = |count: &Count| {
            if count.total == 0 {
                1.0
            } else {
                count.passed as f64 / count.total as f64
            }
        };
        let probes = count_unlogged(&mut self.checker, tree, &self.standard.probes)?;
        let examples = count_unlogged(&mut self.checker, tree, &self.standard.intent.blocks)?;
        let gap = share(&examples) - share(&probes);
        Ok(Some((probes, gap)))
    }

    /// Forgets the results of candidates, which no later check will ask for.
    pub(crate) fn forget_candidates(&mut self, head: &Snapshot) {
        self.checker
            .remember_only(&[self.standard.base.id(), head.id()]);
    }

    /// Leaves the scratch copy for the next run.
    pub(crate) fn close(mut self) {
        self.checker.leave_scratch();
    }
}

fn count_unlogged(
    checker: &mut Checker,
    tree: &Snapshot,
    blocks: &[ExampleBlock],
) -> Result<Count> {
    let mut results = Vec::new();
    for block in blocks {
        results.extend(checker.block(tree, block, true)?);
    }
    Ok(Count {
        passed: results.iter().filter(|ran| ran.passed).count(),
        total: results.len(),
    })
}
