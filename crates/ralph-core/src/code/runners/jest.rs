//! Jest.

use serde_json::Value;

use super::Runner;
use super::formats::{Errors, Format, ReportFormat, Results, TestOutcome};
use crate::code::languages::javascript::JAVASCRIPT;
use crate::text::file_name;

pub(super) const JEST: Runner = Runner {
    name: "jest",
    language: &JAVASCRIPT,
    detection_pattern: r#""jest"|\b[Jj]est\b"#,
    replaces: &["jest"],
    install_check: "command -v jest",
    suite_command: "jest --ci --json --outputFile={report}",
    file_command: "jest --ci --json --outputFile={report} --runTestsByPath {file}",
    select_cases: None,
    format: Format::Report(&FORMAT),
    test_file: "{tests}{name}.test.{extension}",
    sample_test: "test('what it does', () => {\n  expect(actual).toEqual(expected);\n});",
};

/// For a `test` script that is one call of Jest. The script runs as it is written, with a reporter added.
pub(super) const JEST_SCRIPT: Runner = Runner {
    detection_pattern: r#""test"\s*:\s*"[^"&|;]*\bjest\b[^"&|;]*""#,
    suite_command: "npm test --silent -- --ci --json --outputFile={report}",
    file_command: "npm test --silent -- --ci --json --outputFile={report} --runTestsByPath {file}",
    ..JEST
};

static FORMAT: ReportFormat = ReportFormat {
    parse_results,
    parse_errors,
};

fn parse_results(report: &str) -> Option<Results> {
    let report: Value = serde_json::from_str(report).ok()?;
    let mut results = Results::new();
    for file in report["testResults"].as_array()? {
        let name = file_name(file["name"].as_str()?);
        let tests = file["assertionResults"].as_array()?;
        // A file that did not load has no tests.
        if tests.is_empty() {
            results.push((name.to_owned(), TestOutcome::Failed));
        }
        for test in tests {
            let title = test["fullName"].as_str()?;
            let case = TestOutcome::from_word(test["status"].as_str()?);
            results.push((format!("{name}::{title}"), case));
        }
    }
    Some(results)
}

fn parse_errors(report: &str) -> Option<Errors> {
    let report: Value = serde_json::from_str(report).ok()?;
    let mut errors = Errors::new();
    for file in report["testResults"].as_array()? {
        let name = file_name(file["name"].as_str()?);
        let load_error = file["message"].as_str().unwrap_or_default();
        errors.push((name.to_owned(), load_error.to_owned()));
        for test in file["assertionResults"].as_array().into_iter().flatten() {
            let title = test["fullName"].as_str().unwrap_or_default();
            let error = test["failureMessages"][0].as_str().unwrap_or_default();
            errors.push((format!("{name}::{title}"), error.to_owned()));
        }
    }
    Some(errors)
}
