//! Generated tests go when the words that they came from have changed, or later feedback contradicts them.

use super::commit::{self, Accepted};
use super::{Journal, Judge, hand_edits};
use crate::code::is_result_of;
use crate::gate::{self, Submission};
use crate::state::GeneratedTest;
use crate::verdict::{StepResult, generated_tests};
use crate::work::{Check, Goal, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{Requirement, Result, edit};

/// A test case by its file and its title. A script of assertions has its file twice.
type Case = (String, String);

fn cases(check: Check) -> Vec<Case> {
    match check {
        Check::Test(path, names) if names.is_empty() => vec![(path.clone(), path)],
        Check::Test(path, names) => names.into_iter().map(|name| (path.clone(), name)).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn without(tree: &Snapshot, retired: &[Case]) -> Result<Snapshot> {
    retired.iter().try_fold(tree.clone(), |tree, (path, name)| {
        edit::without_tests(
            &tree,
            path,
            if name == path {
                &[]
            } else {
                std::slice::from_ref(name)
            },
        )
    })
}

/// The generated cases behind these results. None, if a test of the user's is among them.
pub(super) fn among(results: &[String], tests: &[GeneratedTest]) -> Vec<Case> {
    let all: Vec<Case> = tests.iter().flat_map(|test| cases(test.check())).collect();
    let case_of = |result: &String| {
        all.iter()
            .find(|(_, name)| is_result_of(result, name))
            .cloned()
    };
    let mut found: Vec<Case> = results
        .iter()
        .map(case_of)
        .collect::<Option<_>>()
        .unwrap_or_default();
    found.dedup();
    found
}

/// A requirement that has become part of a longer one takes its tests along.
fn follow_joined_requirements(requirements: &[Requirement], journal: &mut Journal) {
    for report in journal.run.results.requirements.clone() {
        let old = Requirement {
            text: report.text,
            ticked: false,
        };
        let holder = requirements.iter().find(|now| now.text.contains(&old.text));
        if let Some(holder) =
            holder.filter(|_| requirements.iter().all(|now| now.key() != old.key()))
        {
            journal.ledger.move_tests(&old.key(), &holder.key());
        }
    }
}

/// Takes out, in a commit of its own, the tests of wordings that the intent no longer has.
pub(super) fn remove_outdated_tests(
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let intent = judge.intent();
    follow_joined_requirements(&intent.requirements, journal);
    let keys: Vec<String> = intent.requirements.iter().map(Requirement::key).collect();
    let mut retires = Vec::new();
    for test in journal
        .ledger
        .tests()
        .iter()
        .filter(|test| !keys.contains(&test.requirement))
    {
        retires.extend(
            generated_tests::as_check(test, &judge.checker.toolchain, &workspace.head)
                .into_iter()
                .flat_map(cases),
        );
        journal.ledger.reopen(&test.requirement);
    }
    // A test of the user's that the run rewrote is still theirs.
    retires.retain(|(path, name)| {
        !workspace.base.text(path).is_some_and(|text| {
            name == path || crate::code::test_case_names(path, &text).contains(name)
        })
    });
    if retires.is_empty() {
        return Ok(());
    }
    let tree = without(&workspace.head, &retires)?;
    let text = "The requirements that they were written for have changed.".to_owned();
    let step = Step {
        goal: Goal {
            key: "lapsed tests".to_owned(),
            text,
            ..Goal::default()
        },
        title: "Retire the tests of an earlier wording".to_owned(),
        retired_tests: retires,
        finishes_goal: true,
        ..Step::default()
    };
    let submission = Submission {
        criteria: &judge.criteria,
        step: &step,
        tree: &tree,
        summary: "",
        generated: &journal.ledger.tests(),
        rewritten: None,
    };
    let Ok(ready) = gate::judge(
        &mut judge.checker,
        &mut judge.test_history,
        workspace,
        &submission,
    )?
    else {
        journal.add_caveat(
            "tests of an earlier wording could not be taken out, and still guard the code"
                .to_owned(),
        );
        return Ok(());
    };
    if hand_edits::came_during_the_step(judge, workspace, journal)? {
        return Ok(());
    }
    let accepted = Accepted {
        step,
        ready,
        result: StepResult {
            has_commit: true,
            ..StepResult::default()
        },
        caveats: Vec::new(),
    };
    commit::commit_step(&accepted, judge, workspace, journal)
}
