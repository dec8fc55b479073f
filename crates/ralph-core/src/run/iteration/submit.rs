//! What `submit` does: adds any manifest and lock file, and sends the candidate to the gate (`gate/mod.rs`).
//!
//! Three kinds of rejection are not final, and the gate then runs again. An old example may be withdrawn if feedback
//! has overruled it. An old test may be rewritten if the intent has made it obsolete. A new test of the model's
//! own may be left out if the model cannot make it pass.

use super::Iteration;
use super::old_examples::OldExamples;
use super::old_tests::OldTests;
use super::own_tests;
use crate::agent::{Feedback, FeedbackKind};
use crate::checks;
use crate::code::is_test;
use crate::gate::{self, Ready, Submission};
use crate::run::commit::Accepted;
use crate::run::score;
use crate::verdict::StepResult;
use crate::work::{Candidate, GoalKind, RejectedCandidate, Rejection, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{Checkpoint, Result, edit, one_line};

/// A failing test of the model's own may reject this many submissions. After that the test is left out.
const MAX_OWN_TEST_FAILURES: u32 = 3;
const SAME_FILES_AGAIN: &str = "These same files were submitted before, so they were not checked again. \
    Change the code with edit or write. Only if you are sure that the check is wrong, call ask. It fails so:";

pub(super) enum Judgement {
    Passed(Box<Accepted>),
    Rejected(Box<RejectedCandidate>),
}

/// The state that is kept between the submissions of one step.
#[derive(Default)]
pub(super) struct Submissions {
    /// The first submission that changed code. A later summary only describes a repair, or objects to a check.
    /// So this one's summary replaces that of each later candidate.
    pub first_work: Option<Candidate>,
    /// Whether the last submission had the same files as the rejected one before it.
    pub was_a_repeat: bool,
    /// The last final rejection, and the tree that the model submitted for it.
    last_rejection: Option<(git2::Oid, RejectedCandidate)>,
    own_test_failures: u32,
    old_examples: OldExamples,
    old_tests: OldTests,
}

impl Submissions {
    /// Judges a candidate. Files that were just rejected get the same answer, and no check runs.
    pub(super) fn send_to_gate(
        &mut self,
        iteration: &mut Iteration,
        mut candidate: Candidate,
    ) -> Result<Judgement> {
        let submitted = candidate.tree.id();
        if let Some((tree, failed)) = &self.last_rejection
            && *tree == submitted
        {
            self.was_a_repeat = true;
            let note = "The same work was submitted again, and was not checked again.";
            iteration.journal.events.note(note);
            return Ok(Judgement::Rejected(Box::new(failed.clone())));
        }
        self.was_a_repeat = false;
        if let Some(first) = &self.first_work {
            candidate.summary.clone_from(&first.summary);
        }
        let summary = candidate.summary.clone();
        let judgement = self.prepare_and_gate(iteration, candidate)?;
        self.keep_if_first_work(iteration, &judgement, summary);
        if let Judgement::Rejected(failed) = &judgement {
            let is_final =
                iteration.coder.learns_from_feedback && !failed.rejection.may_pass_on_retry();
            self.last_rejection = is_final.then(|| (submitted, RejectedCandidate::clone(failed)));
        }
        Ok(judgement)
    }

    fn keep_if_first_work(&mut self, iteration: &Iteration, judged: &Judgement, summary: String) {
        let (tree, would_commit) = match judged {
            Judgement::Passed(accepted) => (accepted.ready.tree(), accepted.result.has_commit),
            Judgement::Rejected(failed) => (&failed.tree, false),
        };
        // A rejected candidate is most often repaired, so its summary still tells of the work. That is not so without
        // tools, or for a score: there, each attempt is a new idea.
        let tells_of_the_work = iteration.coder.writes_summary
            && iteration.step.goal.kind != GoalKind::Score
            && gate::has_a_subject(&summary)
            && has_other_work(tree, &iteration.workspace.head);
        if self.first_work.is_none() && (would_commit || tells_of_the_work) {
            let tree = tree.clone();
            self.first_work = Some(Candidate { tree, summary });
        }
    }

    fn prepare_and_gate(
        &mut self,
        iteration: &mut Iteration,
        mut candidate: Candidate,
    ) -> Result<Judgement> {
        let head = &iteration.workspace.head;
        let written = self
            .old_tests
            .apply_earlier_updates(iteration, &candidate.tree)?;
        let Completed { tree, left_out } = with_support_files(iteration, &written)?;
        if !left_out.is_empty() {
            iteration.journal.events.note(&left_out);
        }
        let completed_paths = tree.changed_since(&written);
        iteration.detect_toolchain(&tree);
        candidate.tree = tree;

        let mut answer = self.run_gate(iteration, &mut candidate)?;

        while let Err(rejection) = &mut answer
            && self
                .old_examples
                .withdraw(iteration, &candidate.tree, rejection)?
        {
            answer = self.run_gate(iteration, &mut candidate)?;
        }

        if let Err(rejection) = &answer
            && !rejection.outdated_tests.is_empty()
            && let Some(tree) =
                self.old_tests
                    .update(iteration, &candidate.tree, &rejection.outdated_tests)?
        {
            candidate.tree = tree;
            answer = self.run_gate(iteration, &mut candidate)?;
        }

        let mut caveats = Vec::new();
        while let Err(rejection) = &answer
            && let Some(failing) = &rejection.own_failing_tests
            && self.gives_up_on_own_test(iteration)
            && let Some(tree) = own_tests::without(head, &candidate.tree, failing)?
        {
            caveats.push(format!(
                "a test of the model's own fails, and was left out: {}",
                failing.name()
            ));
            // Ralph may have added files only for that test, so `complete` runs again.
            let tree =
                tree.with_files_from(&written, completed_paths.iter().map(String::as_str))?;
            candidate.tree = with_support_files(iteration, &tree)?.tree;
            answer = self.run_gate(iteration, &mut candidate)?;
        }

        let rejection = answer.as_ref().err();
        score::record(&candidate, rejection, iteration.judge, iteration.journal)?;
        match answer {
            Ok(ready) => Ok(Judgement::Passed(Box::new(accept(
                iteration, ready, caveats,
            )?))),
            Err(mut rejection) => {
                let reason = format!("{left_out}\n{}", rejection.reason);
                reason.trim_start().clone_into(&mut rejection.reason);
                let tree = candidate.tree;
                Ok(Judgement::Rejected(Box::new(RejectedCandidate {
                    tree,
                    rejection,
                })))
            }
        }
    }

    /// Runs the project's formatter on the candidate, and then the gate.
    fn run_gate(
        &self,
        iteration: &mut Iteration,
        candidate: &mut Candidate,
    ) -> Result<Result<Ready, Rejection>> {
        if let Some(rejection) = reject_before_the_gate(iteration, &candidate.tree)? {
            return Ok(Err(rejection));
        }
        let summary = summary_of(candidate, iteration);
        let head = &iteration.workspace.head;
        let judge = &mut *iteration.judge;
        candidate.tree =
            checks::formatters::format_changes(&mut judge.checker, head, &candidate.tree)?;
        let rewritten = match self.old_tests.rewritten() {
            Some(tree) => Some(checks::formatters::format_changes(
                &mut judge.checker,
                head,
                tree,
            )?),
            None => None,
        };
        let submission = Submission {
            criteria: &judge.criteria,
            step: &iteration.step,
            tree: &candidate.tree,
            summary: &summary,
            generated: &iteration.journal.ledger.tests(),
            rewritten: rewritten.as_ref(),
        };
        let answer = gate::run(
            &mut judge.checker,
            &mut judge.test_history,
            iteration.workspace,
            &submission,
        )?;
        let run = &mut iteration.journal.run;
        run.activity.last_test_result = Some(match &answer {
            Ok(_) => "passed".to_owned(),
            Err(rejection) => format!("failed: {}", rejection.checkpoint.name()),
        });
        run.results.flaky = judge.test_history.flaky.clone();
        Ok(answer)
    }

    /// Counts a failure of the candidate's own test. Returns whether that test is now to be left out.
    fn gives_up_on_own_test(&mut self, iteration: &Iteration) -> bool {
        self.own_test_failures += 1;
        !iteration.coder.runs_commands || self.own_test_failures > MAX_OWN_TEST_FAILURES
    }

    /// From now on, a failing test of the model's own is left out at once.
    pub(super) fn stop_mending_own_tests(&mut self) {
        self.own_test_failures = MAX_OWN_TEST_FAILURES;
    }

    /// For a step whose checks have changed, so that the same files may now pass.
    pub(super) fn forget_last_rejection(&mut self) {
        self.last_rejection = None;
    }

    /// What the model is told of the rejection of its last submission.
    pub(super) fn feedback_on(&self, rejection: &Rejection) -> Feedback {
        let kind = if rejection.breaks_a_rule {
            FeedbackKind::BrokenRule
        } else {
            FeedbackKind::FailedCheck
        };
        let text = if self.was_a_repeat {
            format!("{SAME_FILES_AGAIN}\n{}", rejection.reason)
        } else {
            rejection.reason.clone()
        };
        Feedback {
            kind,
            text,
            output: rejection.output.clone(),
        }
    }
}

/// Whether two trees differ in a file other than a test.
pub(super) fn has_other_work(tree: &Snapshot, other: &Snapshot) -> bool {
    tree.changed_since(other).iter().any(|path| !is_test(path))
}

struct Completed {
    tree: Snapshot,
    /// Which files were taken out, and why. It is empty if none were.
    left_out: String,
}

/// Adds the files that `tree` needs, such as a manifest and a lock file. Takes out the files that no commit may hold,
/// such as a key file that the intent does not ask for.
fn with_support_files(iteration: &mut Iteration, tree: &Snapshot) -> Result<Completed> {
    let Workspace { base, head, .. } = iteration.workspace;
    let checkout = &iteration.journal.project.folder;
    let is_free = |name: &str| !checkout.join(name).exists();
    let intent = iteration.judge.intent();
    let tree = edit::with_scaffold(head, tree, &intent, &is_free)?;
    let (tree, left_out) = gate::without_forbidden_files(head, &tree, &intent)?;
    Ok(Completed {
        tree: checks::with_lock_file(&mut iteration.judge.checker, base, head, &tree)?,
        left_out: one_line(&left_out.join(" "), 600),
    })
}

/// Rejects a candidate that must change something and does not, or that misses the result of a bug report's call.
fn reject_before_the_gate(iteration: &mut Iteration, tree: &Snapshot) -> Result<Option<Rejection>> {
    let step = &iteration.step;
    let may_be_done_already = matches!(
        step.goal.kind,
        GoalKind::Requirement(_) | GoalKind::Finding(..)
    ) || !step.checks.is_empty();
    if tree.id() == iteration.workspace.head.id() && !may_be_done_already {
        let reason = "Nothing was changed.";
        return Ok(Some(Rejection::new(Checkpoint::Acceptance, reason)));
    }
    if iteration.must_satisfy_reported_call()
        && let Some(call) = &iteration.step.reported_call
        && let Some(miss) = checks::examples::reported_call::describe_mismatch(
            &mut iteration.judge.checker,
            tree,
            call,
        )?
    {
        iteration.journal.events.note(one_line(&miss, 200));
        return Ok(Some(Rejection::new(Checkpoint::Acceptance, miss)));
    }
    Ok(None)
}

/// The text that the gate makes the commit message from. If the model writes no summaries, the step's title is
/// its first line.
fn summary_of(candidate: &Candidate, iteration: &Iteration) -> String {
    let step = &iteration.step;
    if iteration.coder.writes_summary || step.goal.kind == GoalKind::Score {
        return candidate.summary.clone();
    }
    format!("{}\n\n{}", one_line(&step.title, 72), candidate.summary)
}

fn accept(iteration: &mut Iteration, ready: Ready, caveats: Vec<String>) -> Result<Accepted> {
    let checker = &mut iteration.judge.checker;
    let result = StepResult::new(checker, iteration.workspace, &iteration.step.goal, &ready)?;
    let step = Step {
        title: ready.message.lines().next().unwrap_or_default().to_owned(),
        ..iteration.step.clone()
    };
    Ok(Accepted {
        step,
        ready,
        result,
        caveats,
    })
}
