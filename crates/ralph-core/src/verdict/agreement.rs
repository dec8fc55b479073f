//! Runs the checks of a second reading, and turns each test result into a [`CheckOutcome`].
//!
//! A check that does not pass is `Failed` if the code gave a wrong answer. It is `Broken` if the check itself is at
//! fault, such as by a wrong import. Only `Failed` counts against the code.

use std::time::{Duration, Instant};

use crate::checks::{self, CheckResult, Checker, is_load_failure};
use crate::code::locate::file_in_error;
use crate::code::results::TestOutcome;
use crate::code::{is_result_of, is_source, is_test, output};
use crate::state::{CheckOutcome, ReadingCheck, SecondReading};
use crate::text::has_word;
use crate::workspace::{Change, Snapshot};
use crate::{Intent, Result};

/// Each failing check is run alone, to see why it fails. Once this long has passed since the
/// first failure, the rest are marked as failed without a run of their own.
const TIME_FOR_SINGLE_RUNS: Duration = Duration::from_secs(8);
pub(super) const NEVER_ENDS: &str = "does not end in time.";

/// Runs the reading's checks on `tree`, unless they last ran there, and stores their outcomes in `reading`.
/// Returns the error of the first broken check, so that the reader can fix it.
pub(crate) fn run(
    checker: &mut Checker,
    intent: &Intent,
    tree: &Snapshot,
    reading: &mut SecondReading,
) -> Result<Option<String>> {
    if reading.tree == tree.id().to_string() {
        return Ok(None);
    }
    let tested = with_reading(tree, reading)?;
    let mut checks = reading.checks.clone();
    let mut first_error = None;
    let mut first_failure: Option<Instant> = None;
    for check in &mut checks {
        if check.outcome == CheckOutcome::Outvoted {
            continue;
        }
        // The checker keeps each result, so a file runs once for all of its checks.
        let whole_file = checks::suites::run_file(checker, &tested, &check.path)?;
        if result_of(check, &whole_file) == Some(TestOutcome::Passed) {
            check.outcome = CheckOutcome::Passed;
            continue;
        }
        if let Some(since) = first_failure
            && (whole_file.ran_out_of_time || since.elapsed() > TIME_FOR_SINGLE_RUNS)
        {
            check.outcome = CheckOutcome::Failed(String::new());
            continue;
        }
        let began = Instant::now();
        let ran = match &check.name {
            Some(name) if !fails_to_load(&whole_file) => {
                checks::suites::run_one_case(checker, &tested, &check.path, name)?
            }
            _ => whole_file,
        };
        check.outcome = outcome_of(check, &ran, intent, tree);
        if check.failure().is_some() {
            first_failure.get_or_insert(began);
        } else if check.outcome == CheckOutcome::Broken {
            first_error.get_or_insert_with(|| error_of_broken_check(check, &ran));
        }
    }
    reading.checks = checks;
    reading.tree = tree.id().to_string();
    Ok(first_error)
}

/// Whether any of these checks of `reading` does not pass on `tree`.
pub(crate) fn fails_on(
    checker: &mut Checker,
    tree: &Snapshot,
    reading: &SecondReading,
    checks: &[&ReadingCheck],
) -> Result<bool> {
    let tested = with_reading(tree, reading)?;
    for check in checks {
        let ran = checks::suites::run_file(checker, &tested, &check.path)?;
        if result_of(check, &ran) != Some(TestOutcome::Passed) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `tree` with the reading's test files added. They are never committed.
pub(super) fn with_reading(tree: &Snapshot, reading: &SecondReading) -> Result<Snapshot> {
    let files = reading
        .files
        .iter()
        .map(|(path, text)| (path.clone(), Change::Text(text.clone())));
    tree.with_changes(files.collect())
}

/// The worst result that the test runner reported under the check's name. `None` if it reported none.
fn result_of(check: &ReadingCheck, ran: &CheckResult) -> Option<TestOutcome> {
    let own_results = ran.cases.iter().filter(|(result, _)| match &check.name {
        Some(name) => is_result_of(result, name),
        None => result.contains(&check.path),
    });
    own_results.map(|(_, case)| *case).max()
}

/// Whether the file failed before any of its cases ran.
fn fails_to_load(ran: &CheckResult) -> bool {
    let mut failed = ran
        .cases
        .iter()
        .filter(|(_, case)| **case == TestOutcome::Failed);
    // A shell script is one test, so even a real failure has only the file's name.
    let has_only_load_errors =
        failed.all(|(name, _)| is_load_failure(name) && !name.ends_with(".sh"));
    !ran.passed && !ran.ran_out_of_time && has_only_load_errors
}

fn outcome_of(
    check: &ReadingCheck,
    ran: &CheckResult,
    intent: &Intent,
    tree: &Snapshot,
) -> CheckOutcome {
    if ran.ran_out_of_time {
        return CheckOutcome::Failed(format!("{} {NEVER_ENDS}", check.as_check().name()));
    }
    let result = result_of(check, ran);
    if result == Some(TestOutcome::Passed) {
        return CheckOutcome::Passed;
    }
    let missing_name = output::find_undefined_name(&ran.output);
    let gave_a_wrong_answer = result == Some(TestOutcome::Failed) && missing_name.is_none();
    let crashed_in_the_code = file_in_error(tree, &ran.output).is_some();
    let lacks_a_required_name = missing_name.is_some_and(|name| {
        has_word(&intent.requirements_and_constraints(), name) && !is_in_the_code(tree, name)
    });
    if gave_a_wrong_answer || !ran.passed && (crashed_in_the_code || lacks_a_required_name) {
        CheckOutcome::Failed(output::condense_without_times(&ran.output))
    } else {
        CheckOutcome::Broken
    }
}

fn is_in_the_code(tree: &Snapshot, name: &str) -> bool {
    let mut sources = tree
        .paths()
        .filter(|path| is_source(path) && !is_test(path));
    sources.any(|path| {
        has_word(path, name) || tree.text(path).is_some_and(|text| has_word(&text, name))
    })
}

/// This is safe to show to the reader: the error of a `Broken` check never quotes the code.
fn error_of_broken_check(check: &ReadingCheck, ran: &CheckResult) -> String {
    if ran.passed {
        return format!("The test runner did not run {}.", check.as_check().name());
    }
    output::condense_without_times(&ran.output)
}
