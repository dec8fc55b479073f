//! Runs the project's tests: all of them, one file, or some cases of a file.

mod nearest;
pub(crate) mod not_passing;
mod runner;
pub(crate) mod slow;
pub(crate) mod unreported;

use std::rc::Rc;
use std::time::Duration;

use super::result::UnrunnableSuite;
use super::{CheckResult, Checker, build};
use crate::Result;
use crate::code::results::TestOutcome;
use crate::code::suites::{Suite, holds_tests};
use crate::code::{is_result_of, test_case_names, test_source};
use crate::text::{has_word, stem};
use crate::workspace::Snapshot;

/// The whole suite's name in the cache and the log.
const JOB_NAME: &str = "tests";
/// With fewer other cases in its file, a test runs with the whole file, and the others share that result.
const MANY_CASES: usize = 8;
/// A file's tests may have to be compiled first.
const LEAST_TIME_WITH_A_BUILD: Duration = Duration::from_secs(120);

/// Which tests run when "the suite" is asked for. `slow` chooses.
#[derive(Clone)]
pub(super) enum Scope {
    Whole,
    /// All tests, but with a short time limit.
    WholeWithShortTimeout,
    /// The suite is slow, so only the files nearest to the change run.
    Nearest {
        files: Vec<String>,
        /// The whole suite was tried, and did not end within `test_time`.
        whole_timed_out: bool,
    },
}

pub(super) fn run_in_scope(checker: &mut Checker, tree: &Snapshot) -> Result<Rc<CheckResult>> {
    match checker.suite_scope.clone() {
        Scope::Whole => run_whole(checker, tree, checker.settings().test_time),
        Scope::WholeWithShortTimeout => run_whole(checker, tree, slow::slow_threshold(checker)),
        Scope::Nearest {
            files,
            whole_timed_out,
        } => {
            let mut results = Vec::new();
            for path in files.iter().filter(|path| tree.has(path)) {
                results.push(Rc::unwrap_or_clone(run_file(checker, tree, path)?));
            }
            let mut joined = CheckResult::join(results);
            if whole_timed_out {
                let reason =
                    "the whole suite within `test_time`; only the tests nearest to the change ran";
                joined.unrunnable.push(UnrunnableSuite {
                    folder: String::new(),
                    reason: reason.to_owned(),
                });
            }
            Ok(Rc::new(joined))
        }
    }
}

/// Runs every suite of the project, each within `time`.
fn run_whole(checker: &mut Checker, tree: &Snapshot, time: Duration) -> Result<Rc<CheckResult>> {
    if let Some(result) = checker.cache.get(tree, JOB_NAME) {
        return Ok(result);
    }
    let suites = checker.toolchain.suites_with_commands(tree);
    if suites.is_empty() {
        return Ok(Rc::new(CheckResult::passing()));
    }
    let result = checker.cached(tree, JOB_NAME, |checker| {
        let mut results = Vec::new();
        for (suite, command) in &suites {
            let mut result = runner::run(checker, tree, suite, command, time)?;
            if result.cases.is_empty() && result.unrunnable.is_empty() {
                let users_tree = &checker.executor.site.users_tree;
                result.unrunnable.extend(missed_tests(suite, tree, users_tree));
            }
            result.suite_titles = vec![suite.title()];
            results.push(result);
        }
        // A Makefile often runs the same tests as another suite, through a tool that is not installed.
        if results.iter().any(make_lacks_a_program) && results.iter().any(has_a_passing_test) {
            results.retain(|result| !make_lacks_a_program(result));
            let warning = "the Makefile's tests need a program that is not installed, so only the other suites run";
            checker.events().warn_once(warning.to_owned());
        }
        Ok(CheckResult::join(results))
    })?;
    let took = Duration::from_millis(result.millis);
    checker.longest_suite_time = checker.longest_suite_time.max(took);
    Ok(result)
}

/// For a suite that reported no tests. If the user has tests that it should have run, it would pass any change.
fn missed_tests(suite: &Suite, tree: &Snapshot, users_tree: &Snapshot) -> Option<UnrunnableSuite> {
    let path = suite.files(tree).into_iter().find(|path| {
        let source = users_tree.text(path).unwrap_or_default();
        !test_case_names(path, &source).is_empty()
    })?;
    Some(UnrunnableSuite {
        folder: suite.folder.clone(),
        reason: format!(
            "{}: it runs none of the tests in {path}. Set `test` in ralph.toml",
            suite.title()
        ),
    })
}

fn has_a_passing_test(result: &CheckResult) -> bool {
    result
        .cases
        .values()
        .any(|case| *case == TestOutcome::Passed)
}

fn make_lacks_a_program(result: &CheckResult) -> bool {
    !result.passed && result.output.trim_end().ends_with("] Error 127")
}

/// Runs the tests in the file at `path`. If the file cannot run alone, the suite runs.
pub(crate) fn run_file(
    checker: &mut Checker,
    tree: &Snapshot,
    path: &str,
) -> Result<Rc<CheckResult>> {
    let suite = checker.toolchain.suite_for(path);
    let has_command = suite.is_some_and(|suite| suite.command_for(path).is_some());
    if !holds_tests(path) || !has_command {
        return run_in_scope(checker, tree);
    }
    checker.cached(tree, path, |checker| run_selection(checker, tree, path, ""))
}

/// Runs a file's command. `selection` holds the runner's options that pick some of the file's cases.
fn run_selection(
    checker: &mut Checker,
    tree: &Snapshot,
    path: &str,
    selection: &str,
) -> Result<CheckResult> {
    let Some(suite) = checker.toolchain.suite_for(path).cloned() else {
        return Ok(CheckResult::default());
    };
    let Some(mut command) = suite.command_for(path) else {
        return Ok(CheckResult::default());
    };
    command += selection;
    // Each failing page test waits for its timeout, and on a mutant one failure is enough.
    if suite.drives_pages && checker.mutant_time_limit.is_some() {
        command += " --max-failures=1";
    }
    let time = time_for_one_file(checker, tree);
    runner::run(checker, tree, &suite, &command, time)
}

fn time_for_one_file(checker: &Checker, tree: &Snapshot) -> Duration {
    let settings = checker.settings();
    let usual = (settings.example_time * 2).max(checker.longest_suite_time * 3);
    let time = match checker.mutant_time_limit {
        Some(limit) => limit,
        None if build::is_needed(checker, tree) => usual.max(LEAST_TIME_WITH_A_BUILD),
        None => usual,
    };
    time.min(settings.test_time)
}

/// Passes only if each case with one of these `titles` ran and passed. Empty `titles` means all cases of the file.
pub(super) fn run_cases(
    checker: &mut Checker,
    tree: &Snapshot,
    path: &str,
    titles: &[String],
) -> Result<Rc<CheckResult>> {
    let source = tree.text(path).unwrap_or_default();
    if let Some(suite) = checker.cache.get(tree, JOB_NAME)
        && !titles.is_empty()
        && titles.iter().all(|title| source.contains(title))
        && titles.iter().all(|title| has_passed(&suite, title))
    {
        return Ok(Rc::new(CheckResult {
            millis: suite.millis,
            ..CheckResult::passing()
        }));
    }
    let has_many_others =
        holds_tests(path) && test_case_names(path, &source).len() >= titles.len() + MANY_CASES;
    let toolchain = &checker.toolchain;
    let suite = toolchain.suite_for(path);
    let result = match suite.and_then(|suite| suite.select_arguments(titles)) {
        Some(selection) if has_many_others || toolchain.is_page_test(path) => {
            let name = format!("{path}: {}", titles.join(", "));
            checker.cached(tree, &name, |checker| {
                run_selection(checker, tree, path, &selection)
            })?
        }
        _ => run_file(checker, tree, path)?,
    };
    let mut result = Rc::unwrap_or_clone(result);
    let passed = have_all_passed(&result, titles);
    if result.passed && !passed {
        result.failure = format!("The tests in `{path}` did not all run.");
    }
    result.passed = passed;
    Ok(Rc::new(result))
}

/// A title may be computed, as in `adds %i`. If no result shows any of the titles, every test that ran must pass.
fn have_all_passed(result: &CheckResult, titles: &[String]) -> bool {
    let are_computed = titles
        .iter()
        .all(|title| title.contains(['%', '$']) && cases_titled(result, title).is_empty());
    if are_computed {
        let mut cases = result.cases.values();
        return result.passed
            && !result.cases.is_empty()
            && cases.all(|case| *case == TestOutcome::Passed);
    }
    titles.iter().all(|title| has_passed(result, title))
}

fn has_passed(result: &CheckResult, title: &str) -> bool {
    let cases = cases_titled(result, title);
    !cases.is_empty() && cases.iter().all(|case| *case == TestOutcome::Passed)
}

/// A parametrized test has several results for one title.
fn cases_titled(result: &CheckResult, title: &str) -> Vec<TestOutcome> {
    let cases = result.cases.iter();
    cases
        .filter(|(name, _)| is_result_of(name, title))
        .map(|(_, case)| *case)
        .collect()
}

/// Runs one case of a file, so that the output is about that case alone.
pub(crate) fn run_one_case(
    checker: &mut Checker,
    tree: &Snapshot,
    path: &str,
    title: &str,
) -> Result<Rc<CheckResult>> {
    let suite = checker.toolchain.suite_for(path);
    if let Some(selection) = suite.and_then(|suite| suite.select_arguments(&[title.to_owned()])) {
        return checker.cached(tree, &format!("{path}: {title}"), |checker| {
            run_selection(checker, tree, path, &selection)
        });
    }
    let source = tree.text(path).unwrap_or_default();
    let one_case = test_source::with_one_case(path, &source, Some(title));
    run_file(checker, &tree.with_text(path, &one_case)?, path)
}

/// Runs the test that the runner calls `name` with only its own file. If that file is not found, the suite runs.
pub(super) fn run_case_with_its_file(
    checker: &mut Checker,
    tree: &Snapshot,
    name: &str,
) -> Result<CheckResult> {
    let mut files = checker.toolchain.test_files(tree).into_iter();
    if let Some(path) = files.find(|path| has_word(name, stem(path)) || name.contains(path)) {
        let mut result = Rc::unwrap_or_clone(run_file(checker, tree, path)?);
        if result.cases.contains_key(name) {
            result.passed = result.has_passed(name);
            return Ok(result);
        }
    }
    Ok(run_in_scope(checker, tree)?.for_case(name))
}

/// For each suite that should guard the change from `base` to `tree` and cannot run, the reason.
pub(crate) fn reasons_for_not_running(
    checker: &mut Checker,
    base: &Snapshot,
    tree: &Snapshot,
) -> Result<Vec<String>> {
    let changed = tree.changed_since(base);
    let mut reasons = Vec::new();
    if !changed.is_empty()
        && let Some(error) = build::setup_error(checker, tree)?
    {
        reasons.push(format!(
            "the tests with what `setup` makes, since it fails: {error}"
        ));
    }
    for UnrunnableSuite { folder, reason } in &run_in_scope(checker, tree)?.unrunnable {
        if folder.is_empty() || changed.iter().any(|path| path.starts_with(folder)) {
            reasons.push(reason.clone());
        }
    }
    if let Some(path) = checker.toolchain.test_without_runner(base, &changed) {
        reasons.push(format!(
            "{path}: Ralph knows no runner for it. Set `test` in ralph.toml"
        ));
    }
    Ok(reasons)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn named_cases_pass_only_if_each_of_their_results_does() {
        let cases = [
            ("m::test_a", TestOutcome::Passed),
            ("m::test_b[1]", TestOutcome::Passed),
            ("m::test_b[2]", TestOutcome::Skipped),
        ];
        let result = CheckResult {
            cases: cases.map(|(name, case)| (name.to_owned(), case)).into(),
            ..CheckResult::passing()
        };
        let table: [(&[&str], bool); 5] = [
            (&["test_a"], true),
            (&["test_b"], false),
            (&["test_a", "test_missing"], false),
            (&["adds %i"], false),
            (&[], false),
        ];
        for (titles, passed) in table {
            let titles = Vec::from_iter(titles.iter().map(ToString::to_string));
            assert_eq!(have_all_passed(&result, &titles), passed, "{titles:?}");
        }
    }

    #[test]
    fn a_computed_title_passes_with_its_whole_file() {
        let result = CheckResult {
            cases: [("adds 1".to_owned(), TestOutcome::Passed)].into(),
            ..CheckResult::passing()
        };
        assert!(have_all_passed(&result, &["adds %i".to_owned()]));
    }
}
