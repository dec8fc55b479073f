//! The user's own checks of a requirement: examples, and tests that failed when the run began.

use crate::Result;
use crate::checks::{Checker, is_load_failure};
use crate::code::is_test;
use crate::code::results::TestOutcome;
use crate::gate::as_written;
use crate::intent::{cues, named_paths};
use crate::text::{has_word, identifiers, stem};
use crate::work::{Check, Criteria};
use crate::workspace::Snapshot;

pub(crate) struct UsersChecks {
    /// Examples, and then tests, that prove the requirement if they pass.
    pub proving: Vec<Check>,
    /// Tests that must pass, and are no evidence.
    pub demanded: Vec<Check>,
}

/// `repaired_suite` says that a step of the requirement made the last of the user's failing tests pass.
pub(crate) fn find(
    checker: &mut Checker,
    criteria: &Criteria,
    tree: &Snapshot,
    index: usize,
    repaired_suite: bool,
) -> Result<UsersChecks> {
    let text = &criteria.intent.requirements[index].text;
    let mut proving = examples(checker, criteria, index)?;
    let failed = failing_at_the_start(checker, &criteria.base)?;
    let named = named_tests(&failed, text);
    let mut demanded = Vec::new();
    if named.is_empty() && cues::asks_to_fix_tests(text) {
        demanded.clone_from(&failed);
    }
    // Whatever its words, a requirement whose own step made every failing test pass is shown by them.
    if named.is_empty() && repaired_suite && checker.failing(tree, &failed)?.is_empty() {
        proving.extend(failed);
    }
    proving.extend(named);
    Ok(UsersChecks { proving, demanded })
}

/// Whether some test fails on `parent`, and none on `tree` with the test files as the user wrote them.
pub(crate) fn repairs_suite(
    checker: &mut Checker,
    base: &Snapshot,
    parent: &Snapshot,
    tree: &Snapshot,
) -> Result<bool> {
    // The gate has run the first two, so only the last costs time.
    Ok(!checker.suite(parent)?.passed
        && checker.suite(tree)?.passed
        && checker.suite(&as_written(tree, base)?)?.passed)
}

/// What passed from the start shows no fix, and what was only taken for an example shows nothing unless it failed.
fn examples(checker: &mut Checker, criteria: &Criteria, index: usize) -> Result<Vec<Check>> {
    let intent = &criteria.intent;
    let mut own = Vec::new();
    for block in &intent.example_blocks {
        if block
            .examples
            .iter()
            .all(|example| !example.proves.contains(&index))
        {
            continue;
        }
        for check in Check::from_blocks(std::slice::from_ref(block)) {
            if check
                .example()
                .is_some_and(|example| example.proves.contains(&index))
                && (intent.counts_if_already_passing(block, index)
                    || !checker.run(&criteria.base, &check)?.passed)
            {
                own.push(check);
            }
        }
    }
    Ok(own)
}

fn failing_at_the_start(checker: &mut Checker, base: &Snapshot) -> Result<Vec<Check>> {
    let suite = checker.suite(base)?;
    let failed: Vec<&String> = suite
        .cases
        .iter()
        .filter(|(_, case)| **case == TestOutcome::Failed)
        .map(|(name, _)| name)
        .collect();
    // Code that does not build fails its runner, though the user has written no test.
    if failed.is_empty()
        || failed.iter().all(|name| is_load_failure(name))
            && checker.settings().test.is_none()
            && checker.toolchain.test_files(base).is_empty()
    {
        return Ok(Vec::new());
    }
    Ok(failed.into_iter().cloned().map(Check::Case).collect())
}

/// Those of `failed` that `text` names, or else those in a test file that it names.
fn named_tests(failed: &[Check], text: &str) -> Vec<Check> {
    let by_name = |name: &str| {
        let own = identifiers(name).last().unwrap_or_default();
        text.contains(name)
            || own.to_lowercase().starts_with("test") && own.len() > 5 && has_word(text, own)
    };
    let files: Vec<String> = named_paths(text)
        .into_iter()
        .filter(|path| is_test(path))
        .collect();
    let by_file = |name: &str| {
        files
            .iter()
            .any(|path| has_word(name, stem(path)) || name.contains(path.as_str()))
    };
    let those = |fits: &dyn Fn(&str) -> bool| {
        failed
            .iter()
            .filter(|check| fits(&check.name()))
            .cloned()
            .collect::<Vec<_>>()
    };
    Some(those(&by_name))
        .filter(|named| !named.is_empty())
        .unwrap_or_else(|| those(&by_file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_test_is_named_by_its_name_or_its_file() {
        let failed = [
            "test_a.T.test_half",
            "test_a.T.test_third",
            "test_b.T.test_other",
        ]
        .map(|name| Check::Case(name.into()));
        let table = [
            ("Repariere test_half in test_a.py.", 1),
            ("test_a.pyを直す `test_a.py`", 2),
            ("Add a test.", 0),
        ];
        for (text, count) in table {
            assert_eq!(named_tests(&failed, text), failed[..count], "{text}");
        }
    }
}
