//! Node's own `node --test`.

use super::Runner;
use super::formats::Format;
use super::formats::tap::TAP;
use crate::code::languages::javascript::JAVASCRIPT;

pub(super) const NODE_TEST: Runner = Runner {
    name: "node --test",
    language: &JAVASCRIPT,
    detection_pattern: "",
    replaces: &["node --test"],
    install_check: "node -e \"require('node:test')\"",
    suite_command: "for test in {files}; do echo \"# File: $test\"; node --test --test-reporter=tap \"$test\" || status=1; done; exit ${status:-0}",
    file_command: "echo '# File:' {file}; node --test --test-reporter=tap {file}",
    select_cases: None,
    format: Format::Printed(&TAP),
    test_file: "{tests}{name}.test.{extension}",
    sample_test: "const test = require('node:test');\nconst assert = require('node:assert');\n\ntest('what it does', () => {\n  assert.deepStrictEqual(actual, expected);\n});",
};

/// Is tried before an unknown `test` script. It also takes the projects whose script runs no unit tests:
/// the `echo` that `npm init` writes, or Playwright.
pub(super) const NODE_TEST_IN_USE: Runner = Runner {
    detection_pattern: r#"node:test|--test\b|"test"\s*:\s*"(?:echo|[^"]*playwright)"#,
    ..NODE_TEST
};
