//! Tries settings that the user did not give. They are kept only if more of the user's tests pass with them.

use std::collections::{BTreeSet, HashSet};

use super::suites::not_passing;
use super::{Checker, Lack, NotPassing, build, cache, is_load_failure};
use crate::code::last_word;
use crate::code::output::condense;
use crate::code::results::TestOutcome;
use crate::code::toolchain::Toolchain;
use crate::paths::{is_code, is_test};
use crate::settings::FoundSettings;
use crate::text::identifiers;
use crate::work::Check;
use crate::workspace::{Change, Snapshot};
use crate::{ErrorKind, Intent, ProjectSettings, Result};

const BUILD_SCRIPT: &str = "npm run build";

/// Other settings on trial in a checker. It holds what `undo` puts back. Dropping it keeps the new settings.
struct Trial {
    old_settings: ProjectSettings,
    old_toolchain: Toolchain,
    old_results: cache::Results,
}

impl Trial {
    fn begin(
        checker: &mut Checker,
        settings: ProjectSettings,
        base: &Snapshot,
        intent: Option<&Intent>,
    ) -> Result<Self> {
        let toolchain = Toolchain::detect(base, intent, &settings);
        Ok(Self {
            old_settings: checker.executor.replace_settings(settings)?,
            old_toolchain: std::mem::replace(&mut checker.toolchain, toolchain),
            old_results: checker.cache.take_results(),
        })
    }

    fn undo(self, checker: &mut Checker) -> Result<()> {
        checker.toolchain = self.old_toolchain;
        checker.cache.restore_results(self.old_results);
        checker.executor.replace_settings(self.old_settings)?;
        Ok(())
    }
}

/// Whether the project has tests that no known runner finds.
pub(crate) fn has_tests_without_runner(checker: &mut Checker, base: &Snapshot) -> Result<bool> {
    if checker.settings().test.is_some() || !checker.suite(base)?.cases.is_empty() {
        return Ok(false);
    }
    let mut test_files = base.paths().filter(|path| is_test(path) && is_code(path));
    Ok(test_files.any(|path| base.text(path).is_some_and(|text| !text.trim().is_empty())))
}

/// Makes the `build` script of `package.json` the `setup` command, if tests or examples need what it makes.
pub(crate) fn try_build_script(
    checker: &mut Checker,
    base: &Snapshot,
    intent: Option<&Intent>,
) -> Result<Option<FoundSettings>> {
    let settings = checker.settings().clone();
    if !has_build_script(base) || settings.setup.is_some() || settings.build.is_some() {
        return Ok(None);
    }
    let examples = intent.map_or(Vec::new(), |intent| {
        Check::from_blocks(&intent.example_blocks)
    });
    let lacking_before = count_lacking_ignored_files(checker, base, &examples)?;
    let suite = checker.suite(base)?;
    // Scripts that are borrowed from the user's last build would not follow a candidate's code.
    let borrows_old_build = checker
        .executor
        .scratch
        .borrows_file_with_extension(&["js", "mjs", "cjs"]);
    let works_as_it_is = lacking_before == 0 && suite.passed && !borrows_old_build;
    if works_as_it_is || suite.ran_out_of_time {
        return Ok(None);
    }
    let found = FoundSettings {
        setup: Some(BUILD_SCRIPT.to_owned()),
        ..FoundSettings::default()
    };
    let passing_before = passing_tests(checker, base)?.len();
    let trial = Trial::begin(checker, settings.with_found(&found), base, intent)?;
    let passing_after = passing_tests(checker, base)?.len();
    let helps = passing_after > passing_before
        || borrows_old_build
        || count_lacking_ignored_files(checker, base, &examples)? < lacking_before;
    if helps && passing_after >= passing_before && build::setup_error(checker, base)?.is_none() {
        return Ok(Some(found));
    }
    trial.undo(checker)?;
    Ok(None)
}

fn has_build_script(tree: &Snapshot) -> bool {
    let text = tree.text("package.json").unwrap_or_default();
    let manifest: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
    manifest["scripts"]["build"].is_string()
}

/// How many of `examples` fail because a git-ignored file is missing.
fn count_lacking_ignored_files(
    checker: &mut Checker,
    base: &Snapshot,
    examples: &[Check],
) -> Result<usize> {
    let mut count = 0;
    for example in checker.failing(base, examples)? {
        let result = checker.run(base, &example)?;
        let executor = &checker.executor;
        let lack = executor
            .withheld
            .find_lack_in_output(&result.output, &executor.job_runner());
        if matches!(lack, Some(Lack::Ignored(_))) {
            count += 1;
        }
    }
    Ok(count)
}

/// Uses `settings` for all further checks if they help. If not, the inner error tells the model why.
pub(crate) fn try_settings(
    checker: &mut Checker,
    settings: ProjectSettings,
    base: &Snapshot,
    intent: &Intent,
) -> Result<Result<(), String>> {
    let passing_before = passing_tests(checker, base)?;
    let trial = Trial::begin(checker, settings, base, Some(intent))?;
    let objection = match find_objection(checker, base, &passing_before) {
        Ok(None) => return Ok(Ok(())),
        Ok(Some(objection)) => objection,
        Err(error) if error.kind == ErrorKind::Setup => error.message,
        Err(error) => return Err(error),
    };
    trial.undo(checker)?;
    Ok(Err(objection))
}

/// Why the settings on trial are not to be kept.
fn find_objection(
    checker: &mut Checker,
    base: &Snapshot,
    passing_before: &BTreeSet<String>,
) -> Result<Option<String>> {
    if build::setup_error(checker, base)?.is_some() {
        return Ok(Some(describe_failures(checker, base)?));
    }
    let passing = passing_tests(checker, base)?;
    if passing.len() <= passing_before.len() {
        let counts = match passing.len() {
            0 => "It names no test of the project's that passes.".to_owned(),
            count => format!(
                "With it {count} tests pass, and without it {}.",
                passing_before.len()
            ),
        };
        let failures = describe_failures(checker, base)?;
        return Ok(Some(format!("{counts}\n{failures}")));
    }
    let sources = base.paths().filter(|path| is_code(path) && !is_test(path));
    let emptied = sources.map(|path| (path.to_owned(), Change::Text(String::new())));
    let without_code = checker.suite(&base.with_changes(emptied.collect())?)?;
    let mut gained = passing.difference(passing_before);
    if gained.all(|name| without_code.has_passed(name)) {
        let objection = "It still passes when the project's code is taken away.";
        return Ok(Some(objection.to_owned()));
    }
    Ok(None)
}

/// The passing tests whose names appear in the project's test files. A proposed command could print any name.
fn passing_tests(checker: &mut Checker, tree: &Snapshot) -> Result<BTreeSet<String>> {
    let sources: Vec<String> = tree
        .paths()
        .filter(|path| is_code(path) && (is_test(path) || checker.toolchain.runs_tests_in(path)))
        .filter_map(|path| tree.text(path))
        .collect();
    let words: HashSet<&str> = sources.iter().flat_map(|text| identifiers(text)).collect();
    let suite = checker.suite(tree)?;
    let passing = suite
        .names_of(TestOutcome::Passed)
        .filter(|name| !is_load_failure(name) && words.contains(last_word(name)));
    Ok(passing.cloned().collect())
}

/// For the model: how `setup`, the build or the tests fail on `base`.
pub(crate) fn describe_failures(checker: &mut Checker, base: &Snapshot) -> Result<String> {
    if let Some(result) = build::failure(checker, base)? {
        return Ok(result.failure.clone());
    }
    let mut tests = not_passing::list(checker, base)?;
    tests.retain(NotPassing::is_worth_reporting);
    let suite = checker.suite(base)?;
    if suite.ran_out_of_time {
        return Ok(suite.failure.clone());
    }
    if tests.is_empty() || !suite.unrunnable.is_empty() {
        return Ok(condense(&suite.output));
    }
    Ok(NotPassing::describe(&tests).join("\n"))
}
