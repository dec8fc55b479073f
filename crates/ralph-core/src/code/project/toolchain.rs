//! The commands that build, lint and test one project.
//!
//! They come from the settings, from the intent, or from what Ralph knows of the language, in that order.

use regex::Regex;

use super::main_language::main_language;
use super::pages::playwright::PageTests;
use super::suites::{Suite, detect_suite, holds_tests, other_suites, quote_path};
use crate::code::languages::{self, Language, Linter, is_source, language_of};
use crate::code::runners;
use crate::intent::cues;
use crate::paths::{is_command, is_test};
use crate::text::extension;
use crate::workspace::Snapshot;
use crate::{Intent, ProjectSettings};

/// An intent's command to build or test may begin with one of these, or with a program that [`is_command`] knows.
const BUILD_PROGRAMS: [&str; 10] = [
    "mvn", "gradle", "gcc", "cc", "g++", "bundle", "prove", "ctest", "dotnet", "mix",
];
/// The files in which a linter may have its settings.
const SETTINGS_FILES: [&str; 6] = [
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "package.json",
    "Cargo.toml",
    ".pre-commit-config.yaml",
];

#[derive(Clone)]
pub(crate) struct Toolchain {
    /// The main language.
    pub language: Option<&'static Language>,
    /// The build command that the settings or the intent give.
    custom_build: Option<String>,
    /// The main suite.
    pub main_suite: Option<Suite>,
    /// The suites of other languages, of inner projects, of the Makefile and of Playwright.
    pub other_suites: Vec<Suite>,
    /// The linters that the project has settings for, each with its language.
    pub linters: Vec<(&'static Language, &'static Linter)>,
}

impl Toolchain {
    pub(crate) fn detect(
        tree: &Snapshot,
        intent: Option<&Intent>,
        settings: &ProjectSettings,
    ) -> Self {
        let language = main_language(tree, intent);
        let demands = match intent {
            // The commands in a bug report or a pasted text are not the user's orders.
            Some(intent) if !intent.is_bug_report && !intent.is_pasted => {
                intent.requirements_and_constraints()
            }
            _ => String::new(),
        };
        let custom_build = settings
            .build
            .clone()
            .or_else(|| stated_command(&demands, cues::build_command_pattern()));
        let custom_test = settings
            .test
            .clone()
            .or_else(|| stated_command(&demands, cues::test_command_pattern()));

        let mut main_suite = language.and_then(|language| {
            detect_suite(
                tree,
                "",
                language,
                &cues::sentences_choosing_a_runner(&demands),
            )
        });
        if let Some(command) = &custom_test {
            main_suite = Some(with_custom_command(main_suite.unwrap_or_default(), command));
        }
        if let Some(suite) = &mut main_suite {
            apply_settings(suite, settings);
        }
        let mut toolchain = Self {
            language,
            custom_build,
            main_suite,
            other_suites: Vec::new(),
            linters: configured_linters(tree),
        };
        // The `test` setting is assumed to run all of the project's tests.
        if settings.test.is_some() {
            return toolchain;
        }
        toolchain.other_suites = other_suites(tree, language);
        toolchain
            .other_suites
            .retain(|suite| custom_test.as_ref() != Some(&suite.suite_command));
        toolchain.with_page_tests(tree)
    }

    /// Adds a suite for Playwright, if `tree` has Playwright and there is no such suite yet.
    pub(crate) fn with_page_tests(mut self, tree: &Snapshot) -> Self {
        if let Some(page_tests) = PageTests::detect(tree)
            && self.page_suite().is_none()
        {
            for suite in self.main_suite.iter_mut().chain(&mut self.other_suites) {
                suite.page_tests = Some(page_tests);
            }
            self.other_suites.push(Suite::for_page_tests(page_tests));
        }
        self
    }

    fn all_suites(&self) -> impl Iterator<Item = &Suite> {
        self.main_suite.iter().chain(&self.other_suites)
    }

    fn has_suite_for(&self, path: &str) -> bool {
        self.all_suites().any(|suite| suite.covers(path))
    }

    /// Playwright's suite.
    pub(crate) fn page_suite(&self) -> Option<&Suite> {
        self.other_suites.iter().find(|suite| suite.drives_pages)
    }

    /// Whether the tests in this file are Playwright's.
    pub(crate) fn is_page_test(&self, path: &str) -> bool {
        self.page_suite().is_some_and(|suite| suite.covers(path))
    }

    /// The command that builds `tree`, if it needs a build.
    pub(crate) fn build_command(&self, tree: &Snapshot) -> Option<String> {
        if self.custom_build.is_some() {
            return self.custom_build.clone();
        }
        let language = self.language?;
        if !tree.has(language.manifests.first()?) {
            return None;
        }
        language.build.map(str::to_owned)
    }

    /// The files whose tests a suite runs. The helpers of tests are not among them.
    pub(crate) fn test_files<'a>(&self, tree: &'a Snapshot) -> Vec<&'a str> {
        tree.paths()
            .filter(|path| holds_tests(path) && self.has_suite_for(path))
            .collect()
    }

    /// Each suite that has anything to run, with its command.
    pub(crate) fn suites_with_commands(&self, tree: &Snapshot) -> Vec<(Suite, String)> {
        self.all_suites()
            .filter_map(|suite| Some((suite.clone(), suite.command(tree, &self.other_suites)?)))
            .collect()
    }

    /// A test file that no suite runs, in the language of a `changed` file.
    /// A custom command is assumed to run all tests.
    pub(crate) fn test_without_runner<'a>(
        &self,
        tree: &'a Snapshot,
        changed: &[String],
    ) -> Option<&'a str> {
        if self.all_suites().any(|suite| suite.is_custom) {
            return None;
        }
        let changed_extensions: Vec<&str> = changed
            .iter()
            .filter(|path| is_source(path))
            .map(|path| extension(path))
            .collect();
        tree.paths().find(|path| {
            is_test(path)
                && changed_extensions.contains(&extension(path))
                && !self.has_suite_for(path)
        })
    }

    /// Whether a suite would run the tests that are written in the file at `path`.
    pub(crate) fn runs_tests_in(&self, path: &str) -> bool {
        let may_hold_tests =
            holds_tests(path) || language_of(path).is_some_and(Language::has_tests_in_source);
        may_hold_tests && self.has_suite_for(path)
    }

    /// The suite that tests the file at `path`: that of the innermost project, or else the main suite.
    pub(crate) fn suite_for(&self, path: &str) -> Option<&Suite> {
        self.other_suites
            .iter()
            .filter(|suite| suite.covers(path))
            .max_by_key(|suite| suite.folder.len())
            .or(self.main_suite.as_ref())
    }

    /// The tools that must be installed. Each has a command that succeeds if it is, its name, and how to get it.
    pub(crate) fn required_tools(&self) -> Vec<(String, String, String)> {
        const HINT: &str = "Install it, or set `build` and `test` in ralph.toml.";
        let mut tools = Vec::new();
        if let Some(language) = self.language {
            let (program, hint) = language.tool;
            let probe = format!("{program} --version || {program} version");
            tools.push((probe, program.to_owned(), hint.to_owned()));
        }
        if let Some(build) = &self.custom_build {
            let name = format!("the build command `{build}`");
            tools.push((probe_for(build), name, HINT.to_owned()));
        }
        if let Some(suite) = &self.main_suite {
            let name = format!("the test runner `{}`", suite.name);
            tools.push((suite.probe.clone(), name, HINT.to_owned()));
        }
        tools
    }
}

/// A command that the intent spells out, as in "The tests run with `make check`".
/// `None` if Ralph has its own version of that command.
fn stated_command(demands: &str, pattern: &Regex) -> Option<String> {
    let command = pattern.captures(demands)?.get(1)?.as_str();
    let program = command.split(' ').next()?;
    let is_a_program = is_command(program) || BUILD_PROGRAMS.contains(&program);
    if !is_a_program || runners::is_known_command(command) {
        return None;
    }
    Some(command.to_owned())
}

/// `command` runs all tests. Single files still run as `detected` runs them.
fn with_custom_command(detected: Suite, command: &str) -> Suite {
    Suite {
        name: command.to_owned(),
        probe: probe_for(command),
        suite_command: command.to_owned(),
        is_custom: true,
        ..detected
    }
}

fn apply_settings(suite: &mut Suite, settings: &ProjectSettings) {
    if settings.test_one.is_some() {
        suite.file_command.clone_from(&settings.test_one);
        // The user's command may not take the runner's arguments.
        suite.select_cases = None;
    }
    if settings.test_file.is_some() {
        suite.test_file.clone_from(&settings.test_file);
    }
    suite.junit_path.clone_from(&settings.junit);
}

fn configured_linters(tree: &Snapshot) -> Vec<(&'static Language, &'static Linter)> {
    let mut text = String::new();
    for name in tree.paths().filter(|path| !path.contains('/')) {
        text.extend([name, "\n"]);
    }
    text.extend(SETTINGS_FILES.iter().filter_map(|path| tree.text(path)));
    let mut linters = Vec::new();
    for &language in languages::ALL {
        for linter in language.linters {
            if Regex::new(linter.signs).is_ok_and(|signs| signs.is_match(&text)) {
                linters.push((language, linter));
            }
        }
    }
    linters
}

/// A command that succeeds if the program of `command` is installed.
/// A script of the project's own is not looked for, since the run may have to write it first.
fn probe_for(command: &str) -> String {
    let program = command.split_whitespace().find(|word| !word.contains('='));
    match program {
        Some(program) if !program.contains(['/', '(', '{']) => {
            format!("command -v {}", quote_path(program))
        }
        _ => "true".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_test_command_comes_from_the_settings_then_the_intent_then_the_runner() {
        let table = [
            (None, "Add a flag.", "unittest"),
            (None, "The tests run with `make check`.", "make check"),
            (None, "The tests run with `pytest -x`.", "pytest"),
            (
                Some("./check"),
                "The tests run with `make check`.",
                "./check",
            ),
        ];
        let (_folder, tree) = crate::tree_of(&[("a.py", "")]);
        for (setting, text, expected) in table {
            let settings = ProjectSettings {
                test: setting.map(str::to_owned),
                ..ProjectSettings::default()
            };
            let intent = Intent::parse(&[("intent.md".to_owned(), text.to_owned())]).unwrap();
            let toolchain = Toolchain::detect(&tree, Some(&intent), &settings);
            assert_eq!(toolchain.main_suite.unwrap().name, expected, "{text}");
        }
    }

    #[test]
    fn only_an_installed_program_is_probed() {
        let table = [
            ("make check", "command -v make"),
            ("CI=1 tox -q", "command -v tox"),
            ("./scripts/test", "true"),
            ("(cd app && make)", "true"),
        ];
        for (command, expected) in table {
            assert_eq!(probe_for(command), expected);
        }
    }
}
