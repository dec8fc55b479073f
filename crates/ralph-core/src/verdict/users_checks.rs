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
    /// Tests that must pass, but do not verify the requirement.
    pub must_pass: Vec<Check>,
}

/// The checks of the requirement at `index`.
///
/// `repaired_suite` says that a step of the requirement made the last of the user's failing tests pass.
pub(crate) fn find(
    checker: &mut Checker,
    criteria: &Criteria,
    tree: &Snapshot,
    index: usize,
    repaired_suite: bool,
) -> Result<UsersChecks> {
    let text = &criteria.intent.requirements[index].text;
    let mut proving = proving_examples(checker, criteria, tree, index)?;
    let failed = failing_at_the_start(checker, &criteria.base)?;
    let named = named_tests(&failed, text);
    let mut must_pass = Vec::new();
    if named.is_empty() && cues::asks_to_fix_tests(text) {
        must_pass.clone_from(&failed);
    }
    // If the requirement's own step made every failing test pass, those tests prove it, whatever its words.
    if named.is_empty() && repaired_suite && checker.failing(tree, &failed)?.is_empty() {
        proving.extend(failed);
    }
    proving.extend(named);
    Ok(UsersChecks { proving, must_pass })
}

/// Whether some test fails on `parent`, and none on `tree` with the test files as the user wrote them.
pub(crate) fn repairs_suite(
    checker: &mut Checker,
    base: &Snapshot,
    parent: &Snapshot,
    tree: &Snapshot,
) -> Result<bool> {
    // The gate has already run the first two suites, so only the last costs time.
    Ok(!checker.suite(parent)?.passed
        && checker.suite(tree)?.passed
        && checker.suite(&as_written(tree, base)?)?.passed)
}

/// The examples that prove a requirement. One that passed from the start counts only if the intent says that it may.
/// A proposal counts only while it passes on `tree`.
fn proving_examples(
    checker: &mut Checker,
    criteria: &Criteria,
    tree: &Snapshot,
    index: usize,
) -> Result<Vec<Check>> {
    let intent = &criteria.intent;
    let examples = intent.example_blocks.iter().map(|block| (block, false));
    let proposals = intent.proposals.iter().map(|it| (&it.block, true));
    let mut proving = Vec::new();
    for (block, is_a_proposal) in examples.chain(proposals) {
        let checks = Check::from_blocks(std::slice::from_ref(block));
        for (example, check) in block.examples.iter().zip(checks) {
            if !example.proves.contains(&index)
                || (is_a_proposal && !checker.run(tree, &check)?.passed)
            {
                continue;
            }
            if intent.counts_if_already_passing(block, index)
                || !checker.run(&criteria.base, &check)?.passed
            {
                proving.push(check);
            }
        }
    }
    Ok(proving)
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
        || (failed.iter().all(|name| is_load_failure(name)) && !has_tests(checker, base))
    {
        return Ok(Vec::new());
    }
    Ok(failed.into_iter().cloned().map(Check::SuiteTest).collect())
}

fn has_tests(checker: &Checker, tree: &Snapshot) -> bool {
    checker.settings().test.is_some() || !checker.toolchain.test_files(tree).is_empty()
}

/// Those of `failed` that `text` names, or else those in a test file that it names.
fn named_tests(failed: &[Check], text: &str) -> Vec<Check> {
    let mut named = failed.to_vec();
    named.retain(|check| names_test(text, &check.name()));
    if !named.is_empty() {
        return named;
    }
    let mut files = named_paths(text);
    files.retain(|path| is_test(path));
    let mut in_files = failed.to_vec();
    in_files.retain(|check| files.iter().any(|path| is_in_file(&check.name(), path)));
    in_files
}

/// Whether `text` has a test's full name, or its last part if that is like `test_half`.
fn names_test(text: &str, full_name: &str) -> bool {
    let last_part = identifiers(full_name).last().unwrap_or_default();
    let is_distinct =
        last_part.to_lowercase().starts_with("test") && last_part.len() > "tests".len();
    text.contains(full_name) || (is_distinct && has_word(text, last_part))
}

/// A runner puts the file's path, or its stem, in a test's full name.
fn is_in_file(full_name: &str, path: &str) -> bool {
    has_word(full_name, stem(path)) || full_name.contains(path)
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
        .map(|name| Check::SuiteTest(name.into()));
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
