//! Counts the tests that ran on the last commit, for the reports.

use std::collections::BTreeMap;

use super::Ledger;
use crate::Result;
use crate::checks::Checker;
use crate::code::results::TestOutcome;
use crate::state::{CheckOutcome, SecondReading};
use crate::text::plural;
use crate::workspace::Snapshot;

const MAX_NAMED_TESTS: usize = 6;

/// A line each for the project's suites, the new tests and the second readings.
pub(super) fn describe(
    checker: &mut Checker,
    ledger: &Ledger,
    head: &Snapshot,
) -> Result<Vec<String>> {
    let mut lines = Vec::from_iter(suite_counts(checker, head)?);
    lines.extend(new_tests(ledger));
    lines.extend(reading_counts(&ledger.readings_of_finished_work()));
    Ok(lines)
}

/// The suites that ran on `head`, with their counts.
fn suite_counts(checker: &mut Checker, head: &Snapshot) -> Result<Option<String>> {
    let ran = checker.suite(head)?;
    let mut counts = Vec::new();
    for (wanted, word) in [
        (TestOutcome::Passed, "passed"),
        (TestOutcome::Failed, "failed"),
        (TestOutcome::Skipped, "skipped"),
    ] {
        let count = ran.cases.values().filter(|case| **case == wanted).count();
        if count > 0 {
            counts.push(format!("{count} {word}"));
        }
    }
    if counts.is_empty() {
        return Ok(None);
    }
    let suites = if ran.suite_titles.is_empty() {
        "The tests nearest to the change".to_owned()
    } else {
        ran.suite_titles.join(", ")
    };
    Ok(Some(format!("{suites}: {}", counts.join(", "))))
}

/// A line for each file with tests that the model wrote.
fn new_tests(ledger: &Ledger) -> Vec<String> {
    let mut names_by_file: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for test in ledger.tests() {
        let names = names_by_file.entry(test.path).or_default();
        names.extend(test.names.iter().map(|name| format!("`{name}`")));
    }
    let mut lines = Vec::new();
    for (path, mut names) in names_by_file {
        names.sort();
        names.dedup();
        lines.push(match names.len() {
            0 => format!("New tests in `{path}`"),
            1..=MAX_NAMED_TESTS => format!("New or changed in `{path}`: {}", names.join(", ")),
            count => format!("New or changed in `{path}`: {}", plural(count, "test")),
        });
    }
    lines
}

fn reading_counts(readings: &[SecondReading]) -> Option<String> {
    let checks = Vec::from_iter(readings.iter().flat_map(|reading| &reading.checks));
    let passed = checks
        .iter()
        .filter(|check| check.outcome == CheckOutcome::Passed)
        .count();
    let ran = passed + checks.iter().filter_map(|check| check.failure()).count();
    (ran > 0).then(|| {
        format!(
            "Further tests, written from the request without seeing the code (not committed): {passed} of {ran} passed"
        )
    })
}
