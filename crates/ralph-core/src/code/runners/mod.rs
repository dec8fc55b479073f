//! One file for each test runner. To add a runner, write its file and list it in [`ALL`].
//!
//! `cargo.rs` is a whole example for a runner that prints its results, and `rspec.rs` for one that writes a report.
//! A format's parser must find nothing in the output of other runners. A runner that needs another program or manifest
//! than its language has also needs an entry in `code/languages`.

mod bun;
mod cargo;
mod ctest;
mod django;
mod dotnet;
mod go;
mod gradle;
mod jest;
mod maven;
mod minitest;
mod mocha;
mod node;
mod npm;
mod phpunit;
mod pytest;
mod rspec;
mod shell;
mod unittest;
mod vitest;

pub(super) mod formats;

use formats::{Format, PrintedFormat, ReportFormat};
use regex::Regex;

use super::languages::Language;
use crate::text::has_word;

/// A project gets the first runner of its language whose `signs` pattern matches.
/// So entries that need proof of actual use come first (`_IN_USE`), then those that a script in `package.json` names
/// (`_SCRIPT`). Each language's default comes last.
/// Output is read in the first format here that finds results in it.
static ALL: &[&Runner] = &[
    &pytest::PYTEST_IN_USE,
    &django::DJANGO,
    &pytest::PYTEST,
    &unittest::UNITTEST,
    &cargo::CARGO_TEST,
    &go::GO_TEST,
    &vitest::VITEST_SCRIPT,
    &jest::JEST_SCRIPT,
    &mocha::MOCHA_SCRIPT,
    &bun::BUN_SCRIPT,
    &vitest::VITEST,
    &jest::JEST,
    &mocha::MOCHA,
    &bun::BUN,
    &npm::SMALL_RUNNER_SCRIPT,
    &node::NODE_TEST_IN_USE,
    &npm::ANY_SCRIPT,
    &node::NODE_TEST,
    &shell::SHELL_TESTS,
    &rspec::RSPEC,
    &minitest::RAKE,
    &minitest::MINITEST,
    &dotnet::DOTNET_TEST,
    &maven::MAVEN,
    &gradle::GRADLE,
    &phpunit::PHPUNIT,
    &ctest::CTEST,
];

/// Gives the arguments that narrow a file's command to the cases of these names.
/// Each name has only ASCII letters, digits and `_`.
pub(super) type SelectCases = fn(names: &[String]) -> String;

/// In a runner's commands, `{report}` stands for the path of a report to write.
pub(super) struct Runner {
    pub name: &'static str,
    /// The runner also serves the languages that share this one's tool.
    pub language: &'static Language,
    /// A pattern that is looked for in the names and texts of the manifests and the first test files, and in the
    /// intent. An empty pattern makes the runner its language's default.
    pub detection_pattern: &'static str,
    /// If an intent or a Makefile gives a command with one of these phrases, Ralph runs its own commands instead.
    pub replaces: &'static [&'static str],
    /// A command that succeeds if the runner is installed.
    pub install_check: &'static str,
    /// Runs all tests. `{files}` is every test file, and `{ignored}` is `--ignore=FOLDER` for each inner project.
    pub suite_command: &'static str,
    /// Runs the tests in `{file}`, whose name without the extension is `{stem}`.
    pub file_command: &'static str,
    /// `None` if the runner cannot run single cases.
    pub select_cases: Option<SelectCases>,
    pub format: Format,
    /// The path of a new test file. `{tests}` is the folder where the project keeps its tests.
    /// `{beside}`, `{name}` and `{extension}` are the folder, name and extension of the tested file.
    pub test_file: &'static str,
    /// What a test looks like, for the prompt.
    pub sample_test: &'static str,
}

/// The first runner of `language` whose signs are in any of `texts`.
pub(super) fn detect(language: &Language, texts: &[&str]) -> Option<&'static Runner> {
    let mut runners = ALL
        .iter()
        .copied()
        .filter(|runner| runner.language.has_same_tool(language));
    runners.find(|runner| {
        Regex::new(runner.detection_pattern)
            .is_ok_and(|signs| texts.iter().any(|text| signs.is_match(text)))
    })
}

/// Whether Ralph has its own form of `command`. Ralph's form is better, since it gives results by name.
pub(super) fn is_known_command(command: &str) -> bool {
    let mut phrases = ALL.iter().flat_map(|runner| runner.replaces);
    phrases.any(|phrase| has_word(command, phrase))
}

/// Each format of report, once.
pub(super) fn report_formats() -> Vec<&'static ReportFormat> {
    let mut formats = Vec::new();
    for runner in ALL {
        if let Format::Report(format) = runner.format {
            push_once(&mut formats, format);
        }
    }
    formats
}

/// Each format of printed output, once.
pub(super) fn printed_formats() -> Vec<&'static PrintedFormat> {
    let mut formats = Vec::new();
    for runner in ALL {
        if let Format::Printed(format) = runner.format {
            push_once(&mut formats, format);
        }
    }
    formats
}

fn push_once<T>(list: &mut Vec<&'static T>, item: &'static T) {
    if !list.iter().any(|known| std::ptr::eq(*known, item)) {
        list.push(item);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::language_of;

    #[test]
    fn the_signs_of_every_runner_are_a_valid_pattern() {
        for runner in ALL {
            assert!(
                Regex::new(runner.detection_pattern).is_ok(),
                "{}",
                runner.name
            );
        }
    }

    #[test]
    fn a_project_gets_the_first_runner_whose_signs_it_shows() {
        let table = [
            ("a.py", "", Some("unittest")),
            ("a.py", "requirements.txt\npytest", Some("pytest")),
            (
                "a.py",
                "requirements.txt\npytest\nmanage.py",
                Some("manage.py test"),
            ),
            ("a.py", "conftest.py\nmanage.py", Some("pytest")),
            ("a.js", "", Some("node --test")),
            ("a.ts", r#""jest": "29", "vitest": "1""#, Some("vitest")),
            ("a.js", r#""test": "jest", "vitest": "1""#, Some("jest")),
            (
                "a.js",
                r#""scripts": {"test": "karma start"}"#,
                Some("npm test"),
            ),
            (
                "a.js",
                r#""scripts": {"test": "echo none"}"#,
                Some("node --test"),
            ),
            ("a.rb", "Rake::TestTask.new", Some("rake test")),
            ("A.java", "build.gradle", Some("gradle test")),
            ("a.cpp", "enable_testing()", Some("ctest")),
            ("a.c", "", None),
        ];
        for (path, text, expected) in table {
            let runner = detect(language_of(path).unwrap(), &[text]);
            assert_eq!(runner.map(|runner| runner.name), expected, "{path}: {text}");
        }
    }

    #[test]
    fn a_command_is_known_if_a_runner_replaces_it() {
        let table = [
            ("python3 -m pytest -x", true),
            ("npm run test", true),
            ("cargo build --release", true),
            ("make check", false),
            ("./run_pytests.sh", false),
        ];
        for (command, expected) in table {
            assert_eq!(is_known_command(command), expected, "{command}");
        }
    }
}
