//! Removes generated tests whose requirement has been reworded, or that later feedback contradicts.

use super::commit::{self, Accepted};
use super::{Journal, Judge, hand_edits};
use crate::code::{is_result_of, test_case_names};
use crate::gate::{self, Submission};
use crate::state::GeneratedTest;
use crate::verdict::{StepResult, generated_tests};
use crate::work::{Check, Goal, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{Requirement, Result, edit};

/// A test case, by its path and its name. A file that is a single test has its path as its name.
type Case = (String, String);

fn cases_of(check: Check) -> Vec<Case> {
    match check {
        Check::TestFile(path, names) if names.is_empty() => vec![(path.clone(), path)],
        Check::TestFile(path, names) => {
            names.into_iter().map(|name| (path.clone(), name)).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn without_cases(tree: &Snapshot, cases: &[Case]) -> Result<Snapshot> {
    let mut tree = tree.clone();
    for (path, name) in cases {
        // An empty list of names removes the whole file.
        let names = if name == path {
            &[]
        } else {
            std::slice::from_ref(name)
        };
        tree = edit::without_tests(&tree, path, names)?;
    }
    Ok(tree)
}

/// The generated cases that a test runner reports as `result_names`. Empty if any of the names is a test of the user's.
pub(super) fn generated_cases(result_names: &[String], tests: &[GeneratedTest]) -> Vec<Case> {
    let generated: Vec<Case> = tests
        .iter()
        .flat_map(|test| cases_of(test.check()))
        .collect();
    let mut found = Vec::new();
    for result in result_names {
        match generated
            .iter()
            .find(|(_, name)| is_result_of(result, name))
        {
            Some(case) => found.push(case.clone()),
            None => return Vec::new(),
        }
    }
    found.dedup();
    found
}

/// Removes the tests of requirements that the intent no longer has, in a commit of its own.
pub(super) fn remove_outdated_tests(
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<()> {
    follow_joined_requirements(&judge.criteria.intent.requirements, journal);
    let outdated = forget_outdated_cases(judge, workspace, journal);
    if outdated.is_empty() {
        return Ok(());
    }
    let tree = without_cases(&workspace.head, &outdated)?;
    let step = Step {
        goal: Goal {
            key: "lapsed tests".to_owned(),
            text: "The requirements that they were written for have changed.".to_owned(),
            ..Goal::default()
        },
        title: "Retire the tests of an earlier wording".to_owned(),
        retired_tests: outdated,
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
    let judged = gate::run(
        &mut judge.checker,
        &mut judge.test_history,
        workspace,
        &submission,
    )?;
    let Ok(ready) = judged else {
        journal.add_caveat(
            "the tests of a reworded requirement could not be removed, so the code must still pass them"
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

/// If a requirement has become part of a longer one, moves its tests to the longer one.
fn follow_joined_requirements(requirements: &[Requirement], journal: &mut Journal) {
    for report in &journal.run.results.requirements {
        let old = Requirement {
            text: report.text.clone(),
            ticked: false,
        };
        if requirements.iter().any(|new| new.key() == old.key()) {
            continue;
        }
        if let Some(longer) = requirements.iter().find(|new| new.text.contains(&old.text)) {
            journal.ledger.move_tests(&old.key(), &longer.key());
        }
    }
}

/// Makes the ledger forget the requirements that are gone and had tests. Returns the cases to remove.
fn forget_outdated_cases(judge: &Judge, workspace: &Workspace, journal: &mut Journal) -> Vec<Case> {
    let requirements = &judge.criteria.intent.requirements;
    let keys: Vec<String> = requirements.iter().map(Requirement::key).collect();
    let mut outdated = Vec::new();
    for test in journal.ledger.tests() {
        if keys.contains(&test.requirement) {
            continue;
        }
        if let Some(check) =
            generated_tests::as_check(&test, &judge.checker.toolchain, &workspace.head)
        {
            outdated.extend(cases_of(check));
        }
        journal.ledger.reopen(&test.requirement);
    }
    // A test of the user's that the run rewrote is still theirs.
    outdated.retain(|case| !has_case(&workspace.base, case));
    outdated
}

fn has_case(tree: &Snapshot, (path, name): &Case) -> bool {
    tree.text(path)
        .is_some_and(|text| name == path || test_case_names(path, &text).contains(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_is_found_by_its_name_or_as_a_whole_file() {
        let (_folder, tree) =
            crate::tree_of(&[("test_a.py", "def test_one():\n    assert f(1)\n")]);
        let table = [
            ("test_a.py", "test_one", true),
            ("test_a.py", "test_two", false),
            ("test_a.py", "test_a.py", true),
            ("test_b.py", "test_b.py", false),
        ];
        for (path, name, expected) in table {
            let case = (path.to_owned(), name.to_owned());
            assert_eq!(has_case(&tree, &case), expected, "{case:?}");
        }
    }
}
