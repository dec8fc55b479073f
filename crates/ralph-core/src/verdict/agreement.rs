//! The work must agree with a second reading: this runs the reading's checks on it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::checks::{self, CheckResult, Checker, is_load_failure};
use crate::code::locate::file_in_error;
use crate::code::results::Case;
use crate::code::{self, is_result_of, is_source, is_test, output};
use crate::state::{CheckOutcome, ReadingCheck, SecondReading};
use crate::text::{file_name, has_word};
use crate::work::Standard;
use crate::workspace::{Change, Snapshot};
use crate::{Intent, Result};

/// Each failing check is run alone, to see why it fails. After this long, one disagreement is enough.
const TIME_FOR_SINGLE_RUNS: Duration = Duration::from_secs(8);

/// `tree` as the reader may see it: with the run's new names, and with none of its code or tests.
pub(crate) fn without_work(standard: &Standard, tree: &Snapshot) -> Result<Snapshot> {
    let base = &standard.base;
    let asked = standard.intent.text();
    let mut changes = BTreeMap::new();
    for path in tree.changed(base) {
        let new = tree.text(&path).unwrap_or_default();
        let old = base.text(&path).unwrap_or_default();
        let is_manifest = code::languages::ALL
            .iter()
            .any(|language| language.manifests.contains(&file_name(&path)));
        let change = match code::of_path(&path) {
            _ if is_manifest || new.is_empty() && !is_test(&path) => continue,
            Some(language) if !is_test(&path) => {
                let known = code::test_cases(&path, &old);
                let interface = code::without_work(language, &old, &new, &asked);
                Change::Text(code::without_cases(&path, &interface, &|name| {
                    !known.iter().any(|old| old == name)
                }))
            }
            _ if path.ends_with("__init__.py") => continue,
            _ => base.content(&path)?,
        };
        changes.insert(path, change);
    }
    tree.with(changes)
}

/// `tree` with the reading's files.
pub(super) fn with_reading(tree: &Snapshot, reading: &SecondReading) -> Result<Snapshot> {
    let files = reading
        .files
        .iter()
        .map(|(path, text)| (path.clone(), Change::Text(text.clone())));
    tree.with(files.collect())
}

/// Runs the reading's checks on `tree`, unless they last ran there. Gives why the first broken check is broken.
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
    let mut first_fault = None;
    let mut first_failure: Option<Instant> = None;
    for check in checks
        .iter_mut()
        .filter(|check| check.outcome != CheckOutcome::Outvoted)
    {
        let whole = checks::suites::run_file(checker, &tested, &check.path)?;
        if result_of(check, &whole) == Some(Case::Passed) {
            check.outcome = CheckOutcome::Passed;
            continue;
        }
        if first_failure
            .is_some_and(|since| whole.ran_out_of_time || since.elapsed() > TIME_FOR_SINGLE_RUNS)
        {
            check.outcome = CheckOutcome::Failed(String::new());
            continue;
        }
        let began = Instant::now();
        let alone = match &check.name {
            Some(name) if !fails_to_load(&whole) => {
                checks::suites::run_one_case(checker, &tested, &check.path, name)?
            }
            _ => whole,
        };
        check.outcome = outcome_of(check, &alone, intent, tree);
        if check.failure().is_some() {
            first_failure.get_or_insert(began);
        } else if check.outcome == CheckOutcome::Broken {
            first_fault.get_or_insert_with(|| fault_of(check, &alone));
        }
    }
    reading.checks = checks;
    reading.tree = tree.id().to_string();
    Ok(first_fault)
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
        if result_of(
            check,
            &*checks::suites::run_file(checker, &tested, &check.path)?,
        ) != Some(Case::Passed)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The worst result under the check's name. `None` if it has none.
fn result_of(check: &ReadingCheck, ran: &CheckResult) -> Option<Case> {
    let is_its = |result: &str| match &check.name {
        Some(name) => is_result_of(result, name),
        None => result.contains(&check.path),
    };
    let results = ran.cases.iter().filter(|(result, _)| is_its(result));
    results.map(|(_, case)| *case).max()
}

/// A script is its own test, so its failure has only the file's name too.
fn fails_to_load(ran: &CheckResult) -> bool {
    let mut failed = ran.cases.iter().filter(|(_, case)| **case == Case::Failed);
    !ran.passed
        && !ran.ran_out_of_time
        && failed.all(|(name, _)| is_load_failure(name) && !name.ends_with(".sh"))
}

fn outcome_of(
    check: &ReadingCheck,
    ran: &CheckResult,
    intent: &Intent,
    tree: &Snapshot,
) -> CheckOutcome {
    // Code that never answers leaves no result either, and that is its own fault.
    if ran.ran_out_of_time {
        return CheckOutcome::Failed(format!("{} {NEVER_ENDS}", check.as_check().name()));
    }
    let result = result_of(check, ran);
    if result == Some(Case::Passed) {
        return CheckOutcome::Passed;
    }
    let missing = output::missing_name(&ran.output);
    let is_the_codes_fault = file_in_error(tree, &ran.output).is_some()
        || missing
            .is_some_and(|name| has_word(&intent.demands(), name) && !is_in_the_code(tree, name));
    let has_failed = result == Some(Case::Failed) && missing.is_none();
    if has_failed || !ran.passed && is_the_codes_fault {
        CheckOutcome::Failed(output::steady(&ran.output))
    } else {
        CheckOutcome::Broken
    }
}

pub(super) const NEVER_ENDS: &str = "does not end in time.";

fn is_in_the_code(tree: &Snapshot, name: &str) -> bool {
    let mut sources = tree
        .paths()
        .filter(|path| is_source(path) && !is_test(path));
    sources.any(|path| {
        has_word(path, name) || tree.text(path).is_some_and(|text| has_word(&text, name))
    })
}

/// For the reader. A check is broken only where no line of the code is in its error, so this shows none.
fn fault_of(check: &ReadingCheck, ran: &CheckResult) -> String {
    if ran.passed {
        return format!("The test runner did not run {}.", check.as_check().name());
    }
    output::steady(&ran.output)
}
