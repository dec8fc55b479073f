//! Tests that are shell scripts. Each script is one test, and passes if it exits with 0.

use super::Runner;
use super::formats::Format;
use super::formats::tap::TAP;
use crate::code::languages::shell::SHELL;

pub(super) const SHELL_TESTS: Runner = Runner {
    name: "shell tests",
    language: &SHELL,
    detection_pattern: "",
    replaces: &[],
    install_check: "true",
    suite_command: "for test in {files}; do bash -e \"$test\" && echo \"ok - $test\" || echo \"not ok - $test\"; done",
    file_command: "bash -e {file} && echo ok - {file} || echo not ok - {file}",
    select_cases: None,
    format: Format::Printed(&TAP),
    test_file: "{tests}test_{name}.sh",
    sample_test: "# Runs in the project's folder, and fails at the first command that fails.\ntest \"$(command)\" = \"expected\"",
};
