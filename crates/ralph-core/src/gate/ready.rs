//! From a candidate to something that may be committed: the gate, then the repository's own hooks.

use super::old_tests::{self, How};
use super::{Diff, Gate, Passed, Renames, Steadiness, message, removals};
use crate::checks::{Checker, Hooked, conventional};
use crate::state::{GeneratedTest, Sensitive};
use crate::work::{Check, Rejection, Standard, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{Checkpoint, Error, Event, Result};

/// Hooks that change the files get this many runs to settle.
const MOST_HOOK_RUNS: usize = 4;

/// What is put before the gate.
pub(crate) struct Submission<'a> {
    pub standard: &'a Standard,
    pub step: &'a Step,
    pub tree: &'a Snapshot,
    /// What the model said of it, for the commit's message.
    pub summary: &'a str,
    /// The run's generated tests so far.
    pub generated: &'a [GeneratedTest],
    /// The last commit with tests that were rewritten without sight of the candidate.
    pub rewritten: Option<&'a Snapshot>,
}

/// A tree that passed the gate and the hooks, with its message.
pub(crate) struct Ready {
    passed: Passed,
    pub message: String,
}

impl Ready {
    pub(crate) fn tree(&self) -> &Snapshot {
        &self.passed.tree
    }

    /// The tests that came with it.
    pub(crate) fn tests(&self) -> &[Check] {
        &self.passed.tests
    }

    /// What it does that the user must be told of.
    pub(crate) fn sensitive(&self) -> &[Sensitive] {
        &self.passed.sensitive
    }

    /// Each test that it rewrote or took out, by its file and title.
    pub(crate) fn replaced_tests(&self) -> Vec<(String, String)> {
        let replaced = self
            .passed
            .changed_tests
            .iter()
            .filter(|test| test.how != How::Carried);
        replaced
            .map(|test| (test.path.clone(), test.title.clone()))
            .collect()
    }
}

/// Puts a candidate before the gate, and tells the result.
pub(crate) fn judge(
    checker: &mut Checker,
    steadiness: &mut Steadiness,
    workspace: &Workspace,
    submission: &Submission,
) -> Result<Result<Ready, Rejection>> {
    let tree = submission.tree;
    let mut passed = Vec::new();
    let verdict = match checkpoints(
        checker,
        steadiness,
        &workspace.head,
        tree,
        submission,
        &mut passed,
    )? {
        Ok(judged) => obey_hooks(checker, steadiness, workspace, submission, judged)?,
        Err(rejection) => Err(rejection),
    };
    let failed = verdict.as_ref().err().map(|rejection| rejection.checkpoint);
    passed.retain(|checkpoint| Some(*checkpoint) != failed);
    // Tests that cannot run have not been passed.
    if passed.contains(&Checkpoint::Regression)
        && !super::unguarded(checker, &submission.standard.base, tree)?
            .blocking
            .is_empty()
    {
        passed.pop();
    }
    let reason = verdict
        .as_ref()
        .err()
        .map(|rejection| rejection.reason.clone())
        .unwrap_or_default();
    checker.events().emit(Event::Gate {
        passed,
        failed,
        reason,
    });
    Ok(verdict)
}

fn checkpoints(
    checker: &mut Checker,
    steadiness: &mut Steadiness,
    parent: &Snapshot,
    tree: &Snapshot,
    submission: &Submission,
    passed: &mut Vec<Checkpoint>,
) -> Result<Result<Passed, Rejection>> {
    checker.aim_at(&submission.standard.base, tree);
    let diff = Diff::new(parent, tree);
    let pinned = submission.rewritten.unwrap_or(parent);
    let renames = Renames::in_diff(&diff, &submission.standard.intent);
    let gone: Vec<String> = removals::in_diff(&diff, parent)
        .iter()
        .map(removals::word_for)
        .collect();
    let gate = Gate {
        changed_tests: old_tests::changed(&diff, &renames, &pinned.changed(parent), &gone),
        dependent_tests: Vec::new(),
        checker,
        standard: submission.standard,
        steadiness,
        step: submission.step,
        generated: submission.generated,
        diff,
        pinned,
        renames,
    };
    gate.judge(passed)
}

fn obey_hooks(
    checker: &mut Checker,
    steadiness: &mut Steadiness,
    workspace: &Workspace,
    submission: &Submission,
    mut passed: Passed,
) -> Result<Result<Ready, Rejection>> {
    let diff = Diff::new(&workspace.head, &passed.tree);
    let mut message = message::write(submission.step, submission.summary, &diff, &passed.tests);
    if diff.paths.is_empty() {
        return Ok(Ok(Ready { passed, message }));
    }
    for _ in 0..MOST_HOOK_RUNS {
        match checker.hooks(
            &workspace.identity,
            workspace.commit,
            &passed.tree,
            &message,
        )? {
            Hooked::Accepted(message, tree) if tree.id() == passed.tree.id() => {
                return Ok(Ok(Ready { passed, message }));
            }
            Hooked::Accepted(_, tree) => {
                match checkpoints(
                    checker,
                    steadiness,
                    &workspace.head,
                    &tree,
                    submission,
                    &mut Vec::new(),
                )? {
                    Ok(again) => passed = again,
                    Err(rejection) => return Ok(Err(rejection)),
                }
            }
            Hooked::TreeRefused(reason) => {
                return Ok(Err(Rejection::new(Checkpoint::Build, reason)));
            }
            Hooked::MessageRefused(output) => {
                message = conventional(&message).ok_or_else(|| {
                    Error::setup(
                        format!(
                            "the repository's commit-msg hook refuses Ralph's messages: {output}"
                        ),
                        "Let it accept commits on ralph/ branches, then run `ralph resume`.",
                    )
                })?;
            }
        }
    }
    let reason = "The repository's pre-commit hook changes the files each time it runs.";
    Ok(Err(Rejection::new(Checkpoint::Build, reason)))
}
