//! Lists the project's tests that fail or are skipped, and so guard nothing: each with its error, and what it lacks.

use crate::Result;
use crate::checks::sandbox::executor::Executor;
use crate::checks::{Checker, Lack, did_not_load};
use crate::code::results::TestOutcome;
use crate::code::test_errors::main_error_line;
use crate::code::{is_result_of, is_test, language_of, test_case_names, test_source};
use crate::text::{has_word, plural, stem};
use crate::workspace::Snapshot;

const MAX_GROUPS: usize = 10;
const MAX_NAMES_IN_A_GROUP: usize = 10;

/// A test that fails or is skipped.
#[derive(Debug, Clone, PartialEq)]
pub struct NotPassing {
    pub name: String,
    pub is_skipped: bool,
    /// One line. It is empty if the runner gives no reason.
    pub error: String,
    /// What the test needs and the sandbox withholds.
    pub(crate) lack: Option<Lack>,
}

impl NotPassing {
    /// What the sandbox withholds from the test, and the setting that would mend that.
    pub fn remedy(&self) -> Option<String> {
        self.lack.as_ref().map(Lack::to_string)
    }

    /// For example "skipped: no database".
    pub fn outcome(&self) -> String {
        let word = if self.is_skipped { "skipped" } else { "failed" };
        match self.error.as_str() {
            "" => word.to_owned(),
            error => format!("{word}: {error}"),
        }
    }

    /// Whether the test may well pass in the user's own shell.
    pub(crate) fn may_pass_outside_the_sandbox(&self) -> bool {
        self.lack.is_some() || !self.is_skipped && did_not_load(&self.name)
    }

    /// A test that is also skipped in the user's own shell is not worth reporting: they already know of it.
    pub(crate) fn is_worth_reporting(&self) -> bool {
        !self.is_skipped || self.lack.is_some()
    }

    /// A line for each group of tests that have the same error. Groups with a remedy come first.
    pub fn describe<'a>(tests: impl IntoIterator<Item = &'a Self>) -> Vec<String> {
        let mut groups: Vec<Vec<&Self>> = Vec::new();
        for test in tests {
            match groups
                .iter_mut()
                .find(|group| group[0].has_same_cause(test))
            {
                Some(group) => group.push(test),
                None => groups.push(vec![test]),
            }
        }
        groups.sort_by_key(|group| group[0].lack.is_none());
        let shown = groups.iter().take(MAX_GROUPS);
        let mut lines: Vec<String> = shown.map(|group| describe_group(group)).collect();
        let not_shown: usize = groups.iter().skip(MAX_GROUPS).map(Vec::len).sum();
        if not_shown > 0 {
            let count = plural(not_shown, "further test");
            lines.push(format!("{count}, which `ralph check` lists"));
        }
        lines
    }

    fn has_same_cause(&self, other: &Self) -> bool {
        self.is_skipped == other.is_skipped && self.error == other.error && self.lack == other.lack
    }
}

fn describe_group(group: &[&NotPassing]) -> String {
    let shown = group.iter().take(MAX_NAMES_IN_A_GROUP);
    let names: Vec<&str> = shown.map(|test| test.name.as_str()).collect();
    let mut line = names.join(", ");
    if group.len() > names.len() {
        line += &format!(" and {} more", group.len() - names.len());
    }
    line += &format!(" ({})", group[0].outcome());
    if let Some(remedy) = group[0].remedy() {
        line += &format!(". {remedy}");
    }
    line
}

/// Runs the suite on `tree`, and lists the tests that do not pass.
pub(crate) fn list(checker: &mut Checker, tree: &Snapshot) -> Result<Vec<NotPassing>> {
    let suite = checker.suite(tree)?;
    let mut tests = Vec::new();
    for (name, case) in &suite.cases {
        if *case != TestOutcome::Passed {
            let error = suite.case_errors.get(name).cloned().unwrap_or_default();
            tests.push(NotPassing {
                name: name.clone(),
                is_skipped: *case == TestOutcome::Skipped,
                error: main_error_line(&error.text),
                lack: error.lack,
            });
        }
    }
    if tests.iter().any(|test| test.lack.is_none()) {
        for path in tree.paths() {
            if (is_test(path) || path.ends_with("conftest.py")) && language_of(path).is_some() {
                let source = tree.text(path).unwrap_or_default();
                add_withheld_variables(&checker.executor, path, &source, &mut tests);
            }
        }
    }
    Ok(tests)
}

/// A test that skips itself when a variable is unset seldom names it in its message, so the source is searched.
fn add_withheld_variables(executor: &Executor, path: &str, source: &str, tests: &mut [NotPassing]) {
    if withheld_variable(executor, source).is_none() {
        return;
    }
    let titles = test_case_names(path, source);
    for test in tests.iter_mut().filter(|test| test.lack.is_none()) {
        let title = titles.iter().find(|title| is_result_of(&test.name, title));
        // Go's results name no file.
        let is_in_this_file =
            has_word(&test.name, stem(path)) || path.ends_with(".go") && title.is_some();
        // A helper that skips a test has the reason in its source.
        let reason = test.error.trim_matches(['\'', '"']);
        let is_skipped_here = test.is_skipped && !reason.is_empty() && source.contains(reason);
        if is_in_this_file || is_skipped_here {
            let title = title.map(String::as_str);
            test.lack = withheld_variable_of_case(executor, path, source, title);
        }
    }
}

/// A withheld variable that is read by the case with this title, or by the code around the file's cases.
pub(super) fn withheld_variable_of_case(
    executor: &Executor,
    path: &str,
    source: &str,
    title: Option<&str>,
) -> Option<Lack> {
    withheld_variable(executor, &test_source::with_one_case(path, source, title))
}

fn withheld_variable(executor: &Executor, source: &str) -> Option<Lack> {
    executor
        .withheld
        .find_lacking_variable_in_source(source, &executor.job_runner())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_with_one_error_share_a_line_and_what_can_be_mended_comes_first() {
        let test = |name: &str, error: &str, lack| NotPassing {
            name: name.to_owned(),
            is_skipped: false,
            error: error.to_owned(),
            lack,
        };
        let uncommitted = || Some(Lack::Uncommitted("x".to_owned()));
        let tests = [
            test("a", "", None),
            test("b", "no x", uncommitted()),
            test("c", "no x", uncommitted()),
        ];
        assert_eq!(
            NotPassing::describe(&tests),
            [
                "b, c (failed: no x). x is not committed. Commit it.",
                "a (failed)"
            ]
        );
    }
}
