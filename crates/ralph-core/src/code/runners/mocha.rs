//! Mocha.

use super::Runner;
use super::formats::Format;
use super::formats::tap::TAP;
use crate::code::languages::javascript::JAVASCRIPT;

pub(super) const MOCHA: Runner = Runner {
    name: "mocha",
    language: &JAVASCRIPT,
    detection_pattern: r#""mocha""#,
    replaces: &["mocha"],
    install_check: "command -v mocha",
    suite_command: "mocha --reporter=tap {files}",
    file_command: "mocha --reporter=tap {file}",
    select_cases: None,
    format: Format::Printed(&TAP),
    test_file: "{tests}{name}.test.{extension}",
    sample_test: "const assert = require('node:assert');\n\nit('does this', () => {\n  assert.deepStrictEqual(actual, expected);\n});",
};

/// For a `test` script that is one call of Mocha. The script runs as it is written, with a reporter added.
pub(super) const MOCHA_SCRIPT: Runner = Runner {
    detection_pattern: r#""test"\s*:\s*"[^"&|;]*\bmocha\b[^"&|;]*""#,
    suite_command: "npm test --silent -- --reporter=tap",
    file_command: "npm test --silent -- --reporter=tap {file}",
    ..MOCHA
};
