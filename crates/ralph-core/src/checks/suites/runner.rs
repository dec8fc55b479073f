//! Runs one command of a test runner, and reads each test's result and error from what it gives.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::Result;
use crate::checks::result::{CaseError, PlainOutput, UnrunnableSuite};
use crate::checks::sandbox::runner::without_hint;
use crate::checks::{CheckResult, Checker, WHOLE_SUITE, build, did_not_load, is_load_failure};
use crate::code::results::{self, Outcomes, TestOutcome};
use crate::code::secrets::Secrets;
use crate::code::suites::Suite;
use crate::code::test_errors;
use crate::text::{clip_middle, contains_any};
use crate::workspace::Snapshot;

const LONGEST_ERROR: usize = 12_000;
/// Some runners fail when they find no tests. That does not count as a failure of the code.
const NO_TESTS: [&str; 4] = [
    "no tests ran",
    "no tests found",
    "ran 0 tests",
    "no test files found",
];

pub(super) fn run(
    checker: &mut Checker,
    tree: &Snapshot,
    suite: &Suite,
    command: &str,
    time: Duration,
) -> Result<CheckResult> {
    let mut unrunnable = Vec::new();
    if suite.drives_pages
        && let Some(lack) = checker.executor.site.environment.missing_browser_warning()
    {
        unrunnable.push(UnrunnableSuite {
            folder: suite.folder.clone(),
            reason: lack.to_owned(),
        });
        return Ok(CheckResult {
            unrunnable,
            ..CheckResult::passing()
        });
    }
    build::enter_built(checker, tree)?;
    let script = script_with_report(suite, command);
    let mut outcome = checker.executor.run_unmasked_with_services(&script, time)?;
    let output = PlainOutput::new(&outcome.output, checker.secrets());
    let report = checker.executor.read_temporary_file("report");
    let report = report.as_deref().map(String::from_utf8_lossy);
    outcome.output = output.masked;
    let result = CheckResult::from_outcome("The tests", outcome);

    let mut cases = results::parse_results(report.as_deref(), &output.unmasked);
    let has_no_names = cases.is_empty() && suite.is_custom;
    let failed_outside_tests = !result.passed && !has_failure(&cases);
    if (has_no_names || failed_outside_tests) && !contains_any(&output.unmasked, &NO_TESTS) {
        let case = if result.passed {
            TestOutcome::Passed
        } else {
            TestOutcome::Failed
        };
        cases.insert(name_for_whole_command(checker, suite), case);
    }
    let errors = read_errors(checker, &cases, report.as_deref(), &output.unmasked);
    if let Some(reason) = why_it_cannot_run(&cases, &errors) {
        unrunnable.push(UnrunnableSuite {
            folder: suite.folder.clone(),
            reason: format!("{}: {reason}", suite.title()),
        });
    }
    Ok(CheckResult {
        passed: !has_failure(&cases),
        cases: with_public_names(cases, &suite.folder, checker.secrets()),
        case_errors: with_public_names(errors, &suite.folder, checker.secrets()),
        unrunnable,
        ..result
    })
}

/// A script that runs `command`, and leaves the runner's report in `$TMPDIR/report`.
fn script_with_report(suite: &Suite, command: &str) -> String {
    let command = command.replace("{report}", "\"$TMPDIR/report\"");
    let mut script = format!("({command}\n)");
    if let Some(path) = suite.junit_path.as_deref() {
        let path = shell_words::quote(path);
        script += &format!("\nstatus=$?; cp {path} \"$TMPDIR/report\"; exit $status");
    }
    script
}

fn has_failure(cases: &Outcomes) -> bool {
    cases.values().any(|case| *case == TestOutcome::Failed)
}

fn name_for_whole_command(checker: &Checker, suite: &Suite) -> String {
    match &checker.toolchain.main_suite {
        Some(main) if main.name == suite.name => WHOLE_SUITE.to_owned(),
        _ => format!("{} {WHOLE_SUITE}", suite.name),
    }
}

/// The error of each test that does not pass, and what the sandbox withholds from that test.
fn read_errors(
    checker: &Checker,
    cases: &Outcomes,
    report: Option<&str>,
    output: &str,
) -> BTreeMap<String, CaseError> {
    let secrets = checker.secrets();
    let mut texts = test_errors::parse_errors(cases, report, output);
    let failed = Vec::from_iter(
        cases
            .iter()
            .filter(|(_, case)| **case == TestOutcome::Failed),
    );
    let is_only_failure = failed.len() == 1;
    for (name, _) in failed {
        let is_unexplained = texts.get(name).is_none_or(|text| text.is_empty());
        // A file that does not load prints its error before any result.
        let needs_whole_output = if is_load_failure(name) {
            is_unexplained || is_only_failure
        } else {
            is_unexplained && is_only_failure
        };
        if needs_whole_output {
            let text = texts.entry(name.clone()).or_default();
            text.push('\n');
            text.push_str(&clip_middle(
                &secrets.masked(without_hint(output)),
                LONGEST_ERROR,
            ));
        }
    }

    let place = checker.executor.job_runner();
    let withheld = &checker.executor.withheld;
    let mut errors = BTreeMap::new();
    for (name, text) in texts {
        let text = place.confinement.without_java_notice(secrets.masked(&text));
        let text = place.with_relative_paths(&text);
        let lack = if checker.mutant_time_limit.is_some() {
            None
        } else if cases.get(&name) == Some(&TestOutcome::Skipped) {
            withheld.find_lack_in_skip_reason(&text, &place)
        } else {
            withheld.find_lack_in_error(&text, &place)
        };
        errors.insert(name, CaseError { text, lack });
    }
    errors
}

/// A suite cannot run if it fails as a whole, or if a file does not load and no test passes.
fn why_it_cannot_run(cases: &Outcomes, errors: &BTreeMap<String, CaseError>) -> Option<String> {
    let any_passes = cases.values().any(|case| *case == TestOutcome::Passed);
    let (name, _) = cases.iter().find(|(name, case)| {
        **case == TestOutcome::Failed
            && (name.ends_with(WHOLE_SUITE) || !any_passes && did_not_load(name))
    })?;
    let error = errors.get(name)?;
    let mut reason = test_errors::main_error_line(&error.text);
    if reason.is_empty() {
        reason += "it fails as a whole";
    }
    if let Some(lack) = &error.lack {
        reason += &format!(". {lack}");
    }
    Some(reason)
}

/// Gives results the names that are shown and stored. A suite outside the project's root adds its folder.
fn with_public_names<T>(
    by_name: BTreeMap<String, T>,
    folder: &str,
    secrets: &Secrets,
) -> BTreeMap<String, T> {
    let mut renamed = BTreeMap::new();
    for (name, value) in by_name {
        // A test may build its name from a secret.
        let mut name = secrets.masked(&name);
        if !folder.is_empty() {
            name = format!("{folder}::{name}");
        }
        renamed.insert(name, value);
    }
    renamed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suite_cannot_run_if_it_fails_whole_or_nothing_loads() {
        let table = [
            (
                WHOLE_SUITE,
                TestOutcome::Passed,
                Some("it fails as a whole"),
            ),
            (
                "test_cart",
                TestOutcome::Skipped,
                Some("it fails as a whole"),
            ),
            ("test_cart", TestOutcome::Passed, None),
            ("test_cart::test_total", TestOutcome::Failed, None),
        ];
        for (failed, other, reason) in table {
            let cases = Outcomes::from([
                (failed.to_owned(), TestOutcome::Failed),
                ("test_tax::test_rate".to_owned(), other),
            ]);
            let errors = BTreeMap::from([(failed.to_owned(), CaseError::default())]);
            let found = why_it_cannot_run(&cases, &errors);
            assert_eq!(found.as_deref(), reason, "{failed}");
        }
    }
}
