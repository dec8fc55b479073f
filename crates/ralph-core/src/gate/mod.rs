//! The gate between a candidate and a commit. [`run`] applies each of the [`RULES`], and then the
//! repository's own commit hooks. It gives the first rejection, or the [`Ready`] that a commit needs.
//!
//! To add a rule, write a file in `rules/` with a function `check`, and name it in `rules` and `RULES` below.

mod canaries;
mod diff;
mod example_choice;
mod left_out;
mod message;
mod old_tests;
mod regression;
mod removals;
mod renames;
mod side_effects;
mod unguarded;
mod unreliable_tests;

mod rules {
    pub(super) mod broken_examples;
    pub(super) mod broken_tests;
    pub(super) mod build;
    pub(super) mod changed_tests;
    pub(super) mod cheats;
    pub(super) mod consistency;
    pub(super) mod deletions;
    pub(super) mod disarmed_tests;
    pub(super) mod empty_files;
    pub(super) mod linters;
    pub(super) mod new_flakiness;
    pub(super) mod new_tests;
    pub(super) mod page;
    pub(super) mod protected_files;
    pub(super) mod score;
    pub(super) mod secrets;
    pub(super) mod step_checks;
    pub(super) mod stubs;
    pub(super) mod syntax;
}

pub(crate) use crate::checks::Unguarded;
pub(crate) use canaries::canaries;
pub(crate) use diff::Diff;
pub(crate) use left_out::without_forbidden_files;
pub use message::explanation_in;
pub(crate) use message::{has_a_subject, tidy_summary};
pub(crate) use old_tests::{as_written, rewritten_files};
pub(crate) use renames::{Renames, renamed_example};
pub(crate) use side_effects::{side_effects, without_the_loss};
pub(crate) use unguarded::unguarded;
pub(crate) use unreliable_tests::TestHistory;

use crate::Checkpoint::{self, Acceptance, Architecture, Build, EmptyFiles, Regression};
use crate::checks::hooks::{self, HookOutcome};
use crate::checks::{Checker, suites};
use crate::state::{GeneratedTest, NotableChange};
use crate::work::{Check, Criteria, Rejection, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{Error, Event, Intent, Result};
use old_tests::{ChangedTest, TestChange};

/// Gives a rejection if the candidate breaks the rule.
type Rule = fn(&mut Gate) -> Result<Option<Rejection>>;

/// The rules in the order in which they apply, the cheap ones first.
///
/// A checkpoint only groups rules for the user, who sees it as passed once its last rule has passed. A rule gives its
/// rejections the same checkpoint as here. It uses `Rejection::new` for a fault that the model can mend, and
/// `Rejection::for_broken_rule` for a change that no later attempt may build on.
const RULES: &[(Checkpoint, Rule)] = &[
    (Build, rules::syntax::check),
    (EmptyFiles, rules::empty_files::check),
    (Architecture, rules::protected_files::check),
    (Architecture, rules::deletions::check),
    (Architecture, rules::secrets::check),
    (Architecture, rules::changed_tests::check),
    (Architecture, rules::consistency::check),
    (Acceptance, rules::cheats::check),
    (Build, rules::build::check),
    (Build, rules::page::check),
    (Build, rules::linters::check),
    (Acceptance, rules::stubs::check),
    (Acceptance, rules::step_checks::check),
    (Acceptance, rules::new_tests::check),
    (Regression, rules::score::check),
    (Regression, rules::broken_examples::check),
    (Regression, rules::broken_tests::check),
    (Regression, rules::disarmed_tests::check),
    (Regression, rules::new_flakiness::check),
];

/// Hooks that change files are rerun until the files stop changing, at most this many times.
const MAX_HOOK_RUNS: usize = 4;

/// A candidate, with the context that the gate needs to check it.
pub(crate) struct Submission<'a> {
    pub criteria: &'a Criteria,
    pub step: &'a Step,
    pub tree: &'a Snapshot,
    /// What the model said of the change, for the commit's message.
    pub summary: &'a str,
    /// The run's generated tests so far.
    pub generated: &'a [GeneratedTest],
    /// The last commit, with outdated tests as they were rewritten without sight of the candidate.
    pub rewritten: Option<&'a Snapshot>,
}

/// A tree that passed every rule and hook, with its commit message. Only the `gate` module can make one.
pub(crate) struct Ready {
    passed: Passed,
    pub message: String,
}

/// A tree that passed every rule, and what the rules found out about it.
struct Passed {
    tree: Snapshot,
    new_tests: Vec<Check>,
    changed_tests: Vec<ChangedTest>,
    notable_changes: Vec<NotableChange>,
}

impl Ready {
    pub(crate) fn tree(&self) -> &Snapshot {
        &self.passed.tree
    }

    /// The new and changed tests that pass.
    pub(crate) fn tests(&self) -> &[Check] {
        &self.passed.new_tests
    }

    /// The changes that the user must be told of.
    pub(crate) fn notable_changes(&self) -> &[NotableChange] {
        &self.passed.notable_changes
    }

    /// The file and the title of each old test that was rewritten or removed.
    pub(crate) fn replaced_tests(&self) -> Vec<(String, String)> {
        let changed = self.passed.changed_tests.iter();
        changed
            .filter(|test| test.change != TestChange::Moved)
            .map(|test| (test.path.clone(), test.title.clone()))
            .collect()
    }
}

/// Runs the rules and the hooks on a candidate, and emits the result as an event.
pub(crate) fn run(
    checker: &mut Checker,
    test_history: &mut TestHistory,
    workspace: &Workspace,
    submission: &Submission,
) -> Result<Result<Ready, Rejection>> {
    let tree = submission.tree;
    let mut checkpoints = Vec::new();
    let gate = Gate::new(checker, test_history, &workspace.head, tree, submission);
    let result = match gate.apply_rules(&mut checkpoints)? {
        Ok(passed) => apply_hooks(checker, test_history, workspace, submission, passed)?,
        Err(rejection) => Err(rejection),
    };

    let rejection = result.as_ref().err();
    let failed = rejection.map(|rejection| rejection.checkpoint);
    checkpoints.retain(|checkpoint| Some(*checkpoint) != failed);
    // Regression is not shown as passed if tests of the changed code pass neither before nor after the change.
    let base = &submission.criteria.base;
    if checkpoints.contains(&Regression) && !unguarded(checker, base, tree)?.blocking.is_empty() {
        checkpoints.retain(|checkpoint| *checkpoint != Regression);
    }
    checker.events().emit(Event::Gate {
        passed: checkpoints,
        failed,
        reason: rejection.map_or(String::new(), |rejection| rejection.reason.clone()),
    });
    Ok(result)
}

/// Gives `ready` a message that is made from another `summary`, unless the repository's hooks refuse that message.
pub(crate) fn reword(
    checker: &mut Checker,
    workspace: &Workspace,
    intent: &Intent,
    step: &Step,
    ready: &mut Ready,
    summary: &str,
) -> Result<()> {
    let diff = Diff::new(&workspace.head, ready.tree());
    let message = message::write(intent, step, summary, &diff, ready.tests());
    let author = &workspace.identity;
    let outcome = hooks::run(checker, author, workspace.commit, ready.tree(), &message)?;
    if let HookOutcome::Accepted { message, tree } = outcome
        && tree.id() == ready.tree().id()
    {
        ready.message = message;
    }
    Ok(())
}

/// All that a rule may use.
pub(crate) struct Gate<'a> {
    checker: &'a mut Checker,
    test_history: &'a mut TestHistory,
    criteria: &'a Criteria,
    step: &'a Step,
    /// The run's generated tests so far. They must go on passing.
    generated: &'a [GeneratedTest],
    diff: Diff<'a>,
    /// The tree whose old tests the candidate must keep:
    /// `Submission::rewritten` if there is one, or else the last commit.
    required_old_tests: &'a Snapshot,
    renames: Renames,
    /// The old tests that the candidate changes or removes.
    changed_tests: Vec<ChangedTest>,
    /// Changed tests that failed when run alone, but that `unreliable_tests` excused. They do not count as evidence.
    unreliable_tests: Vec<String>,
}

impl<'a> Gate<'a> {
    fn new(
        checker: &'a mut Checker,
        test_history: &'a mut TestHistory,
        parent: &'a Snapshot,
        candidate: &'a Snapshot,
        submission: &Submission<'a>,
    ) -> Self {
        let criteria = submission.criteria;
        suites::slow::focus_on_change(checker, &criteria.base, candidate);
        let diff = Diff::new(parent, candidate);
        let required_old_tests = submission.rewritten.unwrap_or(parent);
        let renames = Renames::in_diff(&diff, &criteria.intent);
        let removed_names = removals::removed_names(&diff);
        let changed_tests = old_tests::find_changed(
            &diff,
            &renames,
            &required_old_tests.changed_since(parent),
            &removed_names,
        );
        Self {
            checker,
            test_history,
            criteria,
            step: submission.step,
            generated: submission.generated,
            diff,
            required_old_tests,
            renames,
            changed_tests,
            unreliable_tests: Vec::new(),
        }
    }

    /// Stops at the first rejection. Adds each checkpoint that the candidate has passed to `checkpoints`.
    fn apply_rules(
        mut self,
        checkpoints: &mut Vec<Checkpoint>,
    ) -> Result<Result<Passed, Rejection>> {
        for (index, (checkpoint, rule)) in RULES.iter().enumerate() {
            if let Some(rejection) = rule(&mut self)? {
                return Ok(Err(rejection));
            }
            let later_rules = &RULES[index + 1..];
            if later_rules.iter().all(|(later, _)| later != checkpoint) {
                checkpoints.push(*checkpoint);
            }
        }
        Ok(Ok(Passed {
            tree: self.diff.candidate.clone(),
            notable_changes: self.notable_changes(),
            new_tests: rules::new_tests::passing(&mut self)?,
            changed_tests: self.changed_tests,
        }))
    }

    /// The changes that the rules allow, but that must still be reported to the user.
    fn notable_changes(&self) -> Vec<NotableChange> {
        let base = &self.criteria.base;
        let mut changes = removals::find(&self.diff, base);
        changes.extend(side_effects::of_step(&self.diff, self.step, self.criteria));
        let tests = self.changed_tests.iter();
        changes.extend(tests.filter_map(|test| test.as_notable_change(base)));
        changes
    }
}

/// Writes the commit's message, and runs the hooks until they accept both the message and the tree.
fn apply_hooks(
    checker: &mut Checker,
    test_history: &mut TestHistory,
    workspace: &Workspace,
    submission: &Submission,
    mut passed: Passed,
) -> Result<Result<Ready, Rejection>> {
    let parent = &workspace.head;
    let diff = Diff::new(parent, &passed.tree);
    let mut message = message::write(
        &submission.criteria.intent,
        submission.step,
        submission.summary,
        &diff,
        &passed.new_tests,
    );
    if diff.paths.is_empty() {
        return Ok(Ok(Ready { passed, message }));
    }
    let author = &workspace.identity;
    for _ in 0..MAX_HOOK_RUNS {
        match hooks::run(checker, author, workspace.commit, &passed.tree, &message)? {
            HookOutcome::Accepted { message, tree } if tree.id() == passed.tree.id() => {
                return Ok(Ok(Ready { passed, message }));
            }
            // A hook changed the files, so the new tree must pass the rules too.
            HookOutcome::Accepted { tree, .. } => {
                let gate = Gate::new(checker, test_history, parent, &tree, submission);
                match gate.apply_rules(&mut Vec::new())? {
                    Ok(passed_again) => passed = passed_again,
                    Err(rejection) => return Ok(Err(rejection)),
                }
            }
            HookOutcome::TreeRefused(reason) => return Ok(Err(Rejection::new(Build, reason))),
            HookOutcome::MessageRefused(output) => {
                let Some(conventional) = hooks::to_conventional(&message) else {
                    return Err(Error::setup(
                        format!(
                            "the repository's commit-msg hook refuses Ralph's messages: {output}"
                        ),
                        "Let it accept commits on ralph/ branches, then run `ralph resume`.",
                    ));
                };
                message = conventional;
            }
        }
    }
    let reason = "The repository's pre-commit hook changes the files each time it runs.";
    Ok(Err(Rejection::new(Build, reason)))
}
