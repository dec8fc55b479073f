//! The project's tests that fail or are skipped, and so guard nothing: each with its error, and what it lacks.

use crate::Result;
use crate::checks::{Checker, Lack, is_load_failure};
use crate::code::results::Case;
use crate::code::test_errors::gist;
use crate::code::{is_result_of, test_cases, without_cases};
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
            for path in self.toolchain.test_files(tree) {
                self.find_variables(path, &tree.text(path).unwrap_or_default(), &mut tests);
            }
        }
        Ok(tests)
    }

    /// A test that skips itself for want of a variable seldom names it in its message. Its source does.
    fn find_variables(&self, path: &str, source: &str, tests: &mut [NotPassing]) {
        let read_in = |source: &str| {
            let executor = &self.executor;
            executor
                .withheld
                .variable_read_in(source, &executor.confinement)
        };
        if read_in(source).is_none() {
            return;
        }
        let titles = test_cases(path, source);
        // Go's results name no file.
        let is_here = |result: &str| has_word(result, stem(path)) || path.ends_with(".go");
        for test in tests
            .iter_mut()
            .filter(|test| test.lack.is_none() && is_here(&test.name))
        {
            if let Some(title) = titles.iter().find(|title| is_result_of(&test.name, title)) {
                test.lack = read_in(&without_cases(path, source, &|other| other != title));
            }
        }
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
