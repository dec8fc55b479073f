//! The project's tests that fail or are skipped, and so guard nothing: each with its error, and what it lacks.

use crate::Result;
use crate::checks::{Checker, Lack, is_load_failure};
use crate::code::results::Case;
use crate::code::test_errors::gist;
use crate::code::{is_result_of, is_test, of_path, test_cases, test_source};
use crate::text::{has_word, plural, stem};
use crate::workspace::Snapshot;

const MOST_GROUPS: usize = 10;
const MOST_NAMES: usize = 10;

#[derive(Debug, Clone, PartialEq)]
pub struct NotPassing {
    pub name: String,
    pub is_skipped: bool,
    /// One line. It is empty if the runner does not say.
    pub error: String,
    pub(crate) lack: Option<Lack>,
}

impl NotPassing {
    /// What the sandbox withholds from it, and the setting that would mend that.
    pub fn remedy(&self) -> Option<String> {
        self.lack.as_ref().map(Lack::to_string)
    }

    /// It may well pass in the user's shell.
    pub(crate) fn may_pass_elsewhere(&self) -> bool {
        self.lack.is_some() || !self.is_skipped && did_not_load(&self.name)
    }

    /// A test that is skipped in the user's shell too is no news.
    pub(crate) fn is_news(&self) -> bool {
        !self.is_skipped || self.lack.is_some()
    }

    /// A line for each group of tests that have the same error.
    pub fn describe<'a>(tests: impl IntoIterator<Item = &'a Self>) -> Vec<String> {
        let mut groups: Vec<Vec<&Self>> = Vec::new();
        for test in tests {
            match groups.iter_mut().find(|group| group[0].is_like(test)) {
                Some(group) => group.push(test),
                None => groups.push(vec![test]),
            }
        }
        groups.sort_by_key(|group| group[0].lack.is_none());
        let others: usize = groups.iter().skip(MOST_GROUPS).map(Vec::len).sum();
        let mut lines =
            Vec::from_iter(groups.iter().take(MOST_GROUPS).map(|group| line_for(group)));
        if others > 0 {
            lines.push(format!(
                "{}, which `ralph check` lists",
                plural(others, "further test")
            ));
        }
        lines
    }

    fn is_like(&self, other: &Self) -> bool {
        self.is_skipped == other.is_skipped && self.error == other.error && self.lack == other.lack
    }

    /// For example "skipped: no database".
    pub fn outcome(&self) -> String {
        let word = if self.is_skipped { "skipped" } else { "failed" };
        match self.error.as_str() {
            "" => word.to_owned(),
            error => format!("{word}: {error}"),
        }
    }
}

fn line_for(group: &[&NotPassing]) -> String {
    let names = group.iter().take(MOST_NAMES).map(|test| test.name.as_str());
    let mut line = Vec::from_iter(names).join(", ");
    if group.len() > MOST_NAMES {
        line += &format!(" and {} more", group.len() - MOST_NAMES);
    }
    line += &format!(" ({})", group[0].outcome());
    line.extend(group[0].remedy().map(|remedy| format!(". {remedy}")));
    line
}

/// Whether a failed result stands for tests that never ran. A shell script is a test itself.
pub(crate) fn did_not_load(result: &str) -> bool {
    is_load_failure(result) && !result.ends_with(".sh")
}

impl Checker {
    pub(crate) fn not_passing(&mut self, tree: &Snapshot) -> Result<Vec<NotPassing>> {
        let suite = self.suite(tree)?;
        let mut tests = Vec::new();
        for (name, case) in suite
            .cases
            .iter()
            .filter(|(_, case)| **case != Case::Passed)
        {
            let trouble = suite.troubles.get(name).cloned().unwrap_or_default();
            tests.push(NotPassing {
                name: name.clone(),
                is_skipped: *case == Case::Skipped,
                error: gist(&trouble.error),
                lack: trouble.lack,
            });
        }
        if tests.iter().any(|test| test.lack.is_none()) {
            for path in tree
                .paths()
                .filter(|path| is_test(path) || path.ends_with("conftest.py"))
            {
                if of_path(path).is_some() {
                    self.find_variables(path, &tree.text(path).unwrap_or_default(), &mut tests);
                }
            }
        }
        Ok(tests)
    }

    /// A test that skips itself for want of a variable seldom names it in its message. Its source does.
    fn find_variables(&self, path: &str, source: &str, tests: &mut [NotPassing]) {
        if self.variable_read_in(source).is_none() {
            return;
        }
        let titles = test_cases(path, source);
        for test in tests.iter_mut().filter(|test| test.lack.is_none()) {
            let title = titles.iter().find(|title| is_result_of(&test.name, title));
            // Go's results name no file.
            let is_here =
                has_word(&test.name, stem(path)) || path.ends_with(".go") && title.is_some();
            // A helper that skips a test has the reason in its source.
            let reason = test.error.trim_matches(['\'', '"']);
            let is_skipped_here = test.is_skipped && !reason.is_empty() && source.contains(reason);
            if is_here || is_skipped_here {
                test.lack = self.variable_read_by(path, source, title.map(String::as_str));
            }
        }
    }

    /// By the case with this title, or by the code around the file's cases.
    pub(super) fn variable_read_by(
        &self,
        path: &str,
        source: &str,
        title: Option<&str>,
    ) -> Option<Lack> {
        self.variable_read_in(&test_source::with_one_case(path, source, title))
    }

    fn variable_read_in(&self, source: &str) -> Option<Lack> {
        let executor = &self.executor;
        executor
            .withheld
            .variable_read_in(source, &executor.place())
    }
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
