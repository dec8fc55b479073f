//! `bun test`.

use super::Runner;
use super::formats::Format;
use super::formats::junit::JUNIT;
use crate::code::languages::javascript::JAVASCRIPT;

pub(super) const BUN: Runner = Runner {
    name: "bun test",
    language: &JAVASCRIPT,
    detection_pattern: r"\bbun[: ]test\b",
    replaces: &["bun test"],
    install_check: "command -v bun",
    suite_command: "bun test --reporter=junit --reporter-outfile={report}",
    file_command: "bun test --reporter=junit --reporter-outfile={report} ./{file}",
    select_cases: None,
    format: Format::Report(&JUNIT),
    test_file: "{tests}{name}.test.{extension}",
    sample_test: "import { expect, test } from 'bun:test';",
};

/// For a `test` script that is one call of `bun test`. The script runs as it is written, with a reporter added.
pub(super) const BUN_SCRIPT: Runner = Runner {
    detection_pattern: r#""test"\s*:\s*"[^"&|;]*\bbun test\b[^"&|;]*""#,
    suite_command: "bun run --silent test --reporter=junit --reporter-outfile={report}",
    file_command: "bun run --silent test --reporter=junit --reporter-outfile={report} ./{file}",
    ..BUN
};
