//! Counts a project's tests for `check` and `doctor`. Skipped tests are counted apart, so that they do not look failed.

use ralph_core::{FolderReport, plural};

pub(crate) struct TestCounts {
    pub passed: usize,
    /// Those that passed or failed.
    pub ran: usize,
    /// Those that skipped themselves for lack of something that the sandbox withholds.
    skipped: usize,
}

impl TestCounts {
    pub(crate) fn from_report(report: &FolderReport) -> Self {
        let failed = report.tests_failed().count();
        Self {
            passed: report.tests_passed,
            ran: report.tests_passed + failed,
            skipped: report.not_passing.len() - failed,
        }
    }

    /// Words to append to a count of the tests that ran. Empty if no test was skipped.
    pub(crate) fn skipped_clause(&self) -> String {
        if self.skipped == 0 {
            return String::new();
        }
        let noun = if self.ran == 0 { "test" } else { "more test" };
        let verb = if self.skipped == 1 { "was" } else { "were" };
        format!("; {} {verb} skipped", plural(self.skipped, noun))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipped_tests_are_named_as_skipped() {
        let table = [
            (715, 0, ""),
            (715, 69, "; 69 more tests were skipped"),
            (0, 1, "; 1 test was skipped"),
        ];
        for (ran, skipped, expected) in table {
            let counts = TestCounts {
                passed: ran,
                ran,
                skipped,
            };
            assert_eq!(counts.skipped_clause(), expected);
        }
    }
}
