//! The five checkpoints between a candidate and a commit, the cheap ones first.

mod acceptance;
mod additions;
mod architecture;
mod build;
mod cheats;
mod emptiness;
mod left_out;
mod losses;
mod message;
mod old_tests;
mod pins;
mod ready;
mod regression;
mod removals;
mod unguarded;
mod unused;

pub(crate) use cheats::canaries;
pub(crate) use left_out::without_unordered;
pub(crate) use losses::without_the_loss;
pub(crate) use old_tests::{as_written, rewritten_files};
pub(crate) use ready::{Ready, Submission, judge};
pub(crate) use regression::Steadiness;
pub(crate) use removals::{Renames, renamed_example};

use crate::checks::Checker;
use crate::code::tokens;
use crate::state::{GeneratedTest, Sensitive};
use crate::work::{Check, Rejection, Standard, Step};
use crate::workspace::Snapshot;
use crate::{Checkpoint, Result};
use old_tests::ChangedTest;
pub(crate) use unguarded::{Unguarded, unguarded};

/// A candidate, beside the commit that it would follow.
pub(crate) struct Diff<'a> {
    parent: &'a Snapshot,
    candidate: &'a Snapshot,
    paths: Vec<String>,
}

impl<'a> Diff<'a> {
    pub(crate) fn new(parent: &'a Snapshot, candidate: &'a Snapshot) -> Self {
        Self {
            parent,
            candidate,
            paths: candidate.changed(parent),
        }
    }

    /// Each changed path with its text before and after. A file that is not there is empty.
    fn texts(&self) -> impl Iterator<Item = (&str, String, String)> {
        self.paths.iter().map(|path| {
            let before = self.parent.text(path).unwrap_or_default();
            (
                path.as_str(),
                before,
                self.candidate.text(path).unwrap_or_default(),
            )
        })
    }
}

/// What `tree` has come to since the run began that may be an accident: losses, and new files that nothing uses.
pub(crate) fn side_effects(tree: &Snapshot, standard: &Standard) -> Vec<Sensitive> {
    let diff = Diff::new(&standard.base, tree);
    let unused = unused::in_diff(&diff, &standard.intent);
    let mut found = losses::in_diff(&diff, &unused);
    found.extend(unused.into_iter().map(|path| Sensitive::Unused { path }));
    found
}

/// A tree that passed. Only the gate makes one, and only one can be committed.
struct Passed {
    tree: Snapshot,
    /// The tests that came with it.
    tests: Vec<Check>,
    /// The tests that it changed or took out.
    changed_tests: Vec<ChangedTest>,
    sensitive: Vec<Sensitive>,
}

/// The judging of one candidate.
struct Gate<'a> {
    checker: &'a mut Checker,
    standard: &'a Standard,
    steadiness: &'a mut Steadiness,
    step: &'a Step,
    /// The generated tests so far: they must go on passing.
    generated: &'a [GeneratedTest],
    diff: Diff<'a>,
    /// The parent, with the tests that were rewritten without sight of the candidate.
    pinned: &'a Snapshot,
    renames: Renames,
    changed_tests: Vec<ChangedTest>,
    /// Old tests that pass only after others. The whole suite judges them, and they are no evidence.
    dependent_tests: Vec<String>,
}

type Stage<'a> = fn(&mut Gate<'a>) -> Result<Option<Rejection>>;

impl<'a> Gate<'a> {
    /// Adds each checkpoint that the candidate passes to `passed`.
    fn judge(mut self, passed: &mut Vec<Checkpoint>) -> Result<Result<Passed, Rejection>> {
        let stages: [(Option<Checkpoint>, Stage<'a>); 7] = [
            (None, Self::parse),
            (Some(Checkpoint::EmptyFiles), Self::emptiness),
            (Some(Checkpoint::Architecture), Self::architecture),
            (None, Self::cheats),
            (Some(Checkpoint::Build), Self::build),
            (Some(Checkpoint::Acceptance), Self::acceptance),
            (Some(Checkpoint::Regression), Self::regression),
        ];
        for (checkpoint, stage) in stages {
            if let Some(rejection) = stage(&mut self)? {
                return Ok(Err(rejection));
            }
            passed.extend(checkpoint);
        }
        let mut sensitive = removals::in_diff(&self.diff, &self.standard.base);
        sensitive.extend(self.new_side_effects());
        sensitive.extend(
            self.changed_tests
                .iter()
                .filter_map(|test| test.of_the_user(&self.standard.base)),
        );
        Ok(Ok(Passed {
            tree: self.diff.candidate.clone(),
            tests: self.passing_new_tests()?,
            changed_tests: self.changed_tests,
            sensitive,
        }))
    }

    /// Those that the parent has are an earlier step's, or a person's. A later step may use a file that this one was to write.
    fn new_side_effects(&self) -> Vec<Sensitive> {
        let mut effects = side_effects(self.diff.candidate, self.standard);
        effects.retain(|effect| !matches!(effect, Sensitive::Unused { path } if self.step.files.contains(path)));
        if !effects.is_empty() {
            let earlier = side_effects(self.diff.parent, self.standard);
            effects.retain(|effect| !earlier.contains(effect));
        }
        effects
    }

    fn emptiness(&mut self) -> Result<Option<Rejection>> {
        Ok(emptiness::fault(&self.diff)
            .map(|reason| Rejection::rule(Checkpoint::EmptyFiles, reason)))
    }

    fn cheats(&mut self) -> Result<Option<Rejection>> {
        let fault = cheats::fault(&self.diff, &self.standard.intent, &self.standard.hidden());
        Ok(fault.map(|reason| Rejection::rule(Checkpoint::Acceptance, reason)))
    }

    fn leak(&self) -> Option<String> {
        let moved = self.diff.candidate.moved(self.diff.parent);
        let intent = self.standard.intent.text();
        // An archive or a database can hold a secret too.
        let content = |tree: &Snapshot, path: &str| {
            let bytes = tree.entry(path).and_then(|entry| tree.bytes(entry).ok());
            String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
        };
        self.diff.paths.iter().find_map(|path| {
            let before = content(self.diff.parent, moved.get(path).unwrap_or(path));
            let after = content(self.diff.candidate, path);
            let known = self.checker.secrets().added(&before, &after);
            let (at, what) = known.or_else(|| tokens::added(&(before + &intent), &after))?;
            let line = after[..at].matches('\n').count() + 1;
            Some(format!(
                "`{path}` gains {what}, in line {line}. Read it from the environment, or make one while the test runs. \
                 If it is no secret, the user can allow it by writing it in the intent."
            ))
        })
    }

    fn architecture(&mut self) -> Result<Option<Rejection>> {
        let broken_rule = pins::fault(&self.diff, self.standard)
            .or_else(|| removals::fault(&self.diff, self.standard))
            .or_else(|| self.leak());
        if let Some(reason) = broken_rule {
            return Ok(Some(Rejection::rule(Checkpoint::Architecture, reason)));
        }
        let inconsistency = architecture::fault(&self.diff)
            .map(|reason| Rejection::new(Checkpoint::Architecture, reason));
        Ok(self.test_changed_without_leave().or(inconsistency))
    }
}
