//! Counts the tests that ran on the last commit, for the reports.

use super::Ledger;
use crate::Result;
use crate::checks::Checker;
use crate::code::results::TestOutcome;
use crate::state::{CheckOutcome, SecondReading};
use crate::workspace::Snapshot;

/// A line for the project's suites, and one for the second readings.
pub(super) fn describe(
    checker: &mut Checker,
    ledger: &Ledger,
    head: &Snapshot,
) -> Result<Vec<String>> {
    let mut lines = Vec::from_iter(suite_counts(checker, head)?);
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

fn reading_counts(readings: &[SecondReading]) -> Option<String> {
    let checks = Vec::from_iter(readings.iter().flat_map(|reading| &reading.checks));
    let passed = checks
        .iter()
        .filter(|check| check.outcome == CheckOutcome::Passed)
        .count();
    let ran = passed + checks.iter().filter_map(|check| check.failure()).count();
    (ran > 0).then(|| {
        format!("Independent tests of the request, not committed: {passed} of {ran} passed")
    })
}
