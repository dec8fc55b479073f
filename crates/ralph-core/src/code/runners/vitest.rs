//! Vitest.

use super::Runner;
use super::formats::Format;
use super::formats::junit::JUNIT;
use crate::code::languages::javascript::JAVASCRIPT;

pub(super) const VITEST: Runner = Runner {
    name: "vitest",
    language: &JAVASCRIPT,
    detection_pattern: r"(?i)\bvitest\b",
    replaces: &["vitest"],
    install_check: "command -v vitest",
    suite_command: "vitest run --reporter=default --reporter=junit --outputFile.junit={report}",
    file_command: "vitest run --reporter=default --reporter=junit --outputFile.junit={report} {file}",
    select_cases: None,
    format: Format::Report(&JUNIT),
    test_file: "{tests}{name}.test.{extension}",
    sample_test: "import { expect, test } from 'vitest';",
};

/// For a `test` script that is one call of Vitest. The script runs as it is written, with a reporter added.
pub(super) const VITEST_SCRIPT: Runner = Runner {
    detection_pattern: r#""test"\s*:\s*"[^"&|;]*\bvitest\b[^"&|;]*""#,
    suite_command: "npm test --silent -- --reporter=default --reporter=junit --outputFile.junit={report}",
    file_command: "npm test --silent -- --reporter=default --reporter=junit --outputFile.junit={report} {file}",
    ..VITEST
};
