//! The commands that build and test one project: from `ralph.toml`, the intent or the language's row, never the model.

use regex::Regex;

use super::pages::PageTests;
use super::suites::{self, Suite, quoted};
use super::{Language, Linter, is_test, of_path};
use crate::intent::cues;
use crate::text::{extension, has_word};
use crate::workspace::Snapshot;
use crate::{Intent, ProjectSettings};

#[derive(Clone)]
pub(crate) struct Toolchain {
    pub language: Option<&'static Language>,
    build: Option<String>,
    pub runner: Option<Suite>,
    pub others: Vec<Suite>,
    /// Those that the project has settings for, each with its language.
    pub linters: Vec<(&'static Language, &'static Linter)>,
}

/// A command that the intent gives in so many words, as in "The tests run with `make check`".
fn stated(intent: &str, pattern: &Regex) -> Option<String> {
    let command = pattern.captures(intent)?.get(1)?.as_str();
    let program = command.split(' ').next()?;
    let is_program = crate::paths::is_command(program)
        || [
            "mvn", "gradle", "gcc", "cc", "g++", "bundle", "prove", "ctest", "dotnet", "mix",
        ]
        .contains(&program);
    // A runner that has a row is run the row's way, which gives results by name.
    (is_program && !is_a_known_runner(command)).then(|| command.to_owned())
}

pub(super) fn is_a_known_runner(command: &str) -> bool {
    const RUNNERS: [&str; 13] = [
        "unittest",
        "pytest",
        "vitest",
        "jest",
        "mocha",
        "bun test",
        "npm test",
        "npm run test",
        "node --test",
        "cargo test",
        "cargo build",
        "go test",
        "go build",
    ];
    RUNNERS.iter().any(|runner| has_word(command, runner))
}

fn linters(tree: &Snapshot) -> Vec<(&'static Language, &'static Linter)> {
    const SETTINGS: [&str; 6] = [
        "pyproject.toml",
        "setup.cfg",
        "tox.ini",
        "package.json",
        "Cargo.toml",
        ".pre-commit-config.yaml",
    ];
    let names = tree
        .paths()
        .filter(|path| !path.contains('/'))
        .map(|path| format!("{path}\n"));
    let evidence: String = names
        .chain(SETTINGS.iter().filter_map(|path| tree.text(path)))
        .collect();
    let all = super::languages::ALL.into_iter().flat_map(|language| {
        language
            .linters
            .iter()
            .map(move |linter| (language, linter))
    });
    all.filter(|(_, linter)| Regex::new(linter.signs).is_ok_and(|signs| signs.is_match(&evidence)))
        .collect()
}

/// The language that the intent's files are in, else the project's, else the one that the intent speaks of.
fn main_language(tree: &Snapshot, intent: Option<&Intent>) -> Option<&'static Language> {
    let named: Vec<String> = intent
        .map(|intent| crate::intent::named_paths(&intent.demands()))
        .unwrap_or_default();
    let named: Vec<&String> = named
        .iter()
        .filter(|path| super::is_source(path) && !matches!(extension(path), "html" | "css"))
        .collect();
    let by_manifest = super::languages::ALL.into_iter().rev().find(|language| {
        language.manifests.iter().any(|manifest| tree.has(manifest)) && !language.words.is_empty()
    });
    let by_count = || {
        let count = |language: &Language| {
            tree.paths()
                .filter(|path| language.extensions.contains(&extension(path)))
                .count()
        };
        super::languages::ALL
            .into_iter()
            .rev()
            .map(|language| (count(language), language))
            .filter(|(count, _)| *count > 0)
            .max_by_key(|(count, _)| *count)
            .map(|(_, language)| language)
    };
    let spoken_of = |text: String| {
        let text = text.to_lowercase();
        let first_mention = |language: &Language| {
            language
                .words
                .iter()
                .filter(|word| has_word(&text, word))
                .filter_map(|word| text.find(word))
                .min()
        };
        super::languages::ALL
            .into_iter()
            .filter_map(|language| Some((first_mention(language)?, language)))
            .min_by_key(|(at, _)| *at)
            .map(|(_, language)| language)
    };
    let has_tests = |language: &&Language| {
        tree.paths()
            .any(|path| is_test(path) && language.extensions.contains(&extension(path)))
    };
    let of_project = by_manifest.or_else(by_count);
    match named.first() {
        // The project's own suite guards against regressions, even when the work is a script in another language.
        Some(path) => of_project
            .filter(has_tests)
            .filter(|_| !of_path(path).is_some_and(|own| has_tests(&own)))
            .or(of_path(path)),
        None => of_project
            .or_else(|| spoken_of(intent?.constraints.join("\n")))
            .or_else(|| spoken_of(intent?.text())),
    }
}

impl Toolchain {
    pub(crate) fn detect(
        tree: &Snapshot,
        intent: Option<&Intent>,
        settings: &ProjectSettings,
    ) -> Self {
        let (demands, language) = (
            intent.map(Intent::demands).unwrap_or_default(),
            main_language(tree, intent),
        );
        // A report's commands are its reporter's, and not orders.
        let demands = if intent.is_some_and(|intent| intent.is_report || intent.is_pasted) {
            ""
        } else {
            &demands
        };
        let build = settings
            .build
            .clone()
            .or_else(|| stated(demands, cues::build_command()));
        let custom = settings
            .test
            .clone()
            .or_else(|| stated(demands, cues::test_command()));
        let others = if settings.test.is_some() {
            Vec::new()
        } else {
            suites::others(tree, language)
        };
        let others = others
            .into_iter()
            .filter(|suite| custom.as_ref() != Some(&suite.all))
            .collect();
        let row = language
            .and_then(|language| Suite::of(tree, "", language, &cues::runner_wishes(demands)));
        let runner = match custom {
            Some(all) => Some(Suite {
                name: all.clone(),
                probe: probe_for(&all),
                all,
                is_custom: true,
                ..row.unwrap_or_default()
            }),
            None => row,
        };
        let runner = runner.map(|runner| Suite {
            one: settings.test_one.clone().or(runner.one),
            select: runner.select.filter(|_| settings.test_one.is_none()),
            test_file: settings.test_file.clone().or(runner.test_file),
            junit: settings.junit.clone(),
            ..runner
        });
        let toolchain = Self {
            language,
            build,
            runner,
            others,
            linters: linters(tree),
        };
        if settings.test.is_some() {
            toolchain
        } else {
            toolchain.with_page_tests(tree)
        }
    }

    /// With a suite for Playwright, if `tree` has that.
    pub(crate) fn with_page_tests(mut self, tree: &Snapshot) -> Self {
        if let Some(tests) = PageTests::of(tree)
            && self.page_suite().is_none()
        {
            self.runner
                .iter_mut()
                .chain(&mut self.others)
                .for_each(|suite| suite.page_tests = Some(tests));
            self.others.push(tests.suite());
        }
        self
    }

    pub(crate) fn page_suite(&self) -> Option<&Suite> {
        self.others.iter().find(|suite| suite.drives_pages)
    }

    /// Whether the tests in this file drive a page.
    pub(crate) fn drives_a_page(&self, path: &str) -> bool {
        self.page_suite().is_some_and(|suite| suite.speaks(path))
    }

    pub(crate) fn build(&self, tree: &Snapshot) -> Option<String> {
        let from_row = || {
            let language = self.language.filter(|language| {
                language
                    .manifests
                    .first()
                    .is_some_and(|manifest| tree.has(manifest))
            })?;
            language.build.map(str::to_owned)
        };
        self.build.clone().or_else(from_row)
    }

    /// The files that hold tests; their helpers are not among them.
    pub(crate) fn test_files<'a>(&self, tree: &'a Snapshot) -> Vec<&'a str> {
        tree.paths()
            .filter(|path| {
                suites::holds_tests(path)
                    && self
                        .runner
                        .iter()
                        .chain(&self.others)
                        .any(|suite| suite.speaks(path))
            })
            .collect()
    }

    /// Each suite that has anything to run, with its command.
    pub(crate) fn suites(&self, tree: &Snapshot) -> Vec<(Suite, String)> {
        self.runner
            .iter()
            .chain(&self.others)
            .filter_map(|suite| Some((suite.clone(), suite.command(tree, &self.others)?)))
            .collect()
    }

    /// A test file in a language for which the project has no suite, where no command of its own runs either.
    pub(crate) fn test_without_runner<'a>(
        &self,
        tree: &'a Snapshot,
        changed: &[String],
    ) -> Option<&'a str> {
        let suites = || self.runner.iter().chain(&self.others);
        let is_changed_kind = |path: &str| {
            changed
                .iter()
                .any(|other| super::is_source(other) && extension(other) == extension(path))
        };
        let has_no_runner = |path: &&str| {
            is_test(path)
                && is_changed_kind(path)
                && !suites().any(|suite| suite.is_custom || suite.speaks(path))
        };
        tree.paths().find(has_no_runner)
    }

    /// Whether a suite would run tests that stand in the file at `path`.
    pub(crate) fn runs(&self, path: &str) -> bool {
        let has_them_inside = of_path(path).is_some_and(|language| language.scaffold.is_some());
        let speaks = self
            .runner
            .iter()
            .chain(&self.others)
            .any(|suite| suite.speaks(path));
        speaks && (suites::holds_tests(path) || has_them_inside)
    }

    /// The suite that tests the file at `path`.
    pub(crate) fn suite_for(&self, path: &str) -> Option<&Suite> {
        self.others
            .iter()
            .filter(|suite| suite.speaks(path))
            .max_by_key(|suite| suite.folder.len())
            .or(self.runner.as_ref())
    }

    /// Each tool that must be there: a command that shows it, its name, and how to get it.
    pub(crate) fn needs(&self) -> Vec<(String, String, String)> {
        let tool = self.language.map(|language| {
            (
                format!("{0} --version || {0} version", language.tool.0),
                language.tool.0.to_owned(),
                language.tool.1.to_owned(),
            )
        });
        let hint = "Install it, or set `build` and `test` in ralph.toml.".to_owned();
        let build = self.build.as_ref().map(|build| {
            (
                probe_for(build),
                format!("the build command `{build}`"),
                hint.clone(),
            )
        });
        let runner = self.runner.as_ref().map(|runner| {
            (
                runner.probe.clone(),
                format!("the test runner `{}`", runner.name),
                hint,
            )
        });
        [tool, build, runner].into_iter().flatten().collect()
    }
}

/// A script of the project's own may be yet to be written.
fn probe_for(command: &str) -> String {
    let program = command
        .split_whitespace()
        .find(|word| !word.contains('='))
        .filter(|word| !word.contains(['/', '(', '{']));
    program.map_or_else(
        || "true".to_owned(),
        |program| format!("command -v {}", quoted(program)),
    )
}
