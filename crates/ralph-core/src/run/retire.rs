//! Generated tests go when the words that they came from have changed, or later feedback contradicts them.

use super::{Journal, commit, gate};
use crate::code::is_result_of;
use crate::code::outline::{self, flatten};
use crate::state::GeneratedTest;
use crate::text::regex;
use crate::verify::Verifier;
use crate::work::{Candidate, Check, Goal, Rejection, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{Result, edit};

/// `tree` without these tests, each of which is a file and a case in it, or the file twice.
fn without(tree: &Snapshot, retired: &[(String, String)]) -> Result<Snapshot> {
    retired.iter().try_fold(tree.clone(), |tree, (path, name)| {
        edit::without_tests(&tree, path, if name == path { &[] } else { std::slice::from_ref(name) })
    })
}

fn cases(test: &GeneratedTest, tree: &Snapshot, verifier: &Verifier) -> Vec<(String, String)> {
    match verifier.where_now(tree, test) {
        Some(Check::Test(path, names)) if names.is_empty() => vec![(path.clone(), path)],
        Some(Check::Test(path, names)) => names.into_iter().map(|name| (path.clone(), name)).collect(),
        _ => Vec::new(),
    }
}

/// Takes out, in a commit of its own, the tests of wordings that the intent no longer has.
pub(super) fn lapsed(verifier: &mut Verifier, workspace: &mut Workspace, journal: &mut Journal) -> Result<()> {
    let keys: Vec<String> = verifier.standard.intent.requirements.iter().map(crate::Requirement::key).collect();
    let lapsed: Vec<GeneratedTest> =
        journal.ledger.tests().into_iter().filter(|test| !keys.contains(&test.requirement)).collect();
    let retires: Vec<(String, String)> =
        lapsed.iter().flat_map(|test| cases(test, &workspace.head, verifier)).collect();
    lapsed.iter().for_each(|test| drop(journal.ledger.reopen(&test.requirement)));
    if retires.is_empty() {
        return Ok(());
    }
    let tree = without(&workspace.head, &retires)?;
    let goal = Goal {
        key: "lapsed tests".to_owned(),
        text: "The requirements that they were written for have changed.".to_owned(),
        ..Goal::default()
    };
    let step = Step {
        goal,
        title: "Retire the tests of an earlier wording".to_owned(),
        retires,
        finishes: true,
        ..Step::default()
    };
    let mut candidate = Candidate { named: tree.changed(&workspace.head), tree, hypothesis: String::new() };
    match gate(&step, &mut candidate, verifier, workspace, journal)? {
        Ok(ready) => commit::accept(&step, &ready, verifier, workspace, journal),
        Err(_) => {
            journal.caveat("tests of an earlier wording could not be taken out, and still guard the code".to_owned());
            Ok(())
        }
    }
}

/// The functions that these cases call.
fn calls(tree: &Snapshot, path: &str, names: &[String]) -> Vec<String> {
    let text = tree.text(path).unwrap_or_default();
    let items = outline::of_file(path, &text);
    let cases: String = flatten(&items)
        .iter()
        .filter(|(_, item)| names.iter().any(|name| name == item.case_name()))
        .map(|(_, item)| item.code(&text))
        .collect();
    let found = regex!(r"(\w+)\(|\w+\.(?:sh|py|js)").find_iter(if cases.is_empty() { &text } else { &cases });
    found
        .map(|call| call.as_str().to_owned())
        .filter(|call| !regex!(r"(?i)^(assert|expect|to|test|it\(|raises|\w*equal)").is_match(call))
        .collect()
}

/// For feedback whose own checks pass: takes the older generated tests that stop it out of the candidate. They must
/// have stopped two candidates, and be about the same code, so that a mere mistake retires nothing. False if none goes.
pub(super) fn outranked(
    step: &mut Step,
    candidate: &mut Candidate,
    rejection: &Rejection,
    verifier: &Verifier,
    journal: &Journal,
) -> Result<bool> {
    if !step.goal.is_feedback || step.checks.is_empty() || rejection.lost_twice.is_empty() {
        return Ok(false);
    }
    let tree = &candidate.tree;
    let of_check = |check: &Check| {
        if let Check::Test(path, names) = check { calls(tree, path, names).concat() } else { check.name() }
    };
    let own: String = step.checks.iter().map(of_check).collect();
    let older = journal
        .ledger
        .tests()
        .into_iter()
        .filter(|test| test.requirement != step.goal.key)
        .flat_map(|test| cases(&test, tree, verifier));
    let older: Vec<(String, String)> = older
        .filter(|(path, name)| calls(tree, path, std::slice::from_ref(name)).iter().any(|call| own.contains(call)))
        .collect();
    let of_result = |result: &String| {
        older
            .iter()
            .find(|(path, name)| is_result_of(result, name) || name == path && result.contains(crate::text::stem(path)))
            .cloned()
    };
    // A test of the user's is among them.
    let Some(mut retires) = rejection.lost_twice.iter().map(of_result).collect::<Option<Vec<_>>>() else {
        return Ok(false);
    };
    retires.dedup();
    candidate.tree = without(tree, &retires)?;
    candidate.named.extend(retires.iter().map(|(path, _)| path.clone()));
    step.retires.extend(retires);
    Ok(true)
}
