//! What a check gives when it runs.

use std::collections::BTreeMap;

use ralph_sandbox::{Ending, Outcome};

use super::Lack;
use crate::Checkpoint;
use crate::code::results::{Outcomes, TestOutcome};
use crate::code::secrets::Secrets;
use crate::code::{self, output};
use crate::work::Rejection;

/// The name of the result of a test command that names no tests, or that failed outside any test.
pub(crate) const WHOLE_SUITE: &str = "(the test command)";
pub(super) const KEPT_OUTPUT_BYTES: usize = 64 * 1024;

/// The result of an example, a build, a linter, or a run of tests.
#[derive(Debug, Clone, Default)]
pub(crate) struct CheckResult {
    pub passed: bool,
    pub output: String,
    /// What went wrong, in short, for the model or the user. It is filled in even if the check passed.
    pub failure: String,
    /// Each test by the name that its runner gives it.
    pub cases: Outcomes,
    /// For each test that does not pass, if the runner says why.
    pub case_errors: BTreeMap<String, CaseError>,
    pub unrunnable: Vec<UnrunnableSuite>,
    /// The suites that gave `cases`, if they ran whole.
    pub suite_titles: Vec<String>,
    pub millis: u64,
    pub ran_out_of_time: bool,
    /// This is the result of the `setup` command, and no build ran after it.
    pub is_setup: bool,
}

/// Why one test does not pass.
#[derive(Debug, Clone, Default)]
pub(crate) struct CaseError {
    pub text: String,
    /// What the test needs and the sandbox withholds.
    pub lack: Option<Lack>,
}

/// A suite that could not run in full.
#[derive(Debug, Clone)]
pub(crate) struct UnrunnableSuite {
    /// Empty for the project's root.
    pub folder: String,
    pub reason: String,
}

/// The user's tests that pass neither before nor after a change, as lines for the user.
#[derive(Debug, Clone, Default)]
pub(crate) struct Unguarded {
    /// The tests that may cover the change. They keep the run from `done`.
    pub blocking: Vec<String>,
    pub unrelated: Vec<String>,
}

impl CheckResult {
    pub(super) fn passing() -> Self {
        Self {
            passed: true,
            ..Self::default()
        }
    }

    /// The result of a command that passes by its exit status. `subject` begins the failure, as in "The build".
    pub(super) fn from_outcome(subject: &str, outcome: Outcome) -> Self {
        let failure = format!(
            "{subject} failed ({}):\n{}",
            outcome.ending,
            output::condense(&outcome.output)
        );
        Self {
            passed: outcome.ending == Ending::Exited(0),
            ran_out_of_time: outcome.ending == Ending::TooSlow,
            output: outcome.output,
            failure,
            ..Self::default()
        }
    }

    /// Joins the results of several suites or files into one.
    pub(super) fn join(mut results: Vec<Self>) -> Self {
        // Readers see the start of the output, so a failure comes first.
        results.sort_by_key(|result| (result.passed, !result.unrunnable.is_empty()));
        let mut results = results.into_iter();
        let mut joined = results.next().unwrap_or_else(Self::passing);
        for result in results {
            joined.output += &result.output;
            joined.cases.extend(result.cases);
            joined.case_errors.extend(result.case_errors);
            joined.unrunnable.extend(result.unrunnable);
            joined.suite_titles.extend(result.suite_titles);
            joined.millis += result.millis;
            joined.ran_out_of_time |= result.ran_out_of_time;
        }
        joined
    }

    /// The result of one test, taken from the result of its suite.
    pub(super) fn for_case(&self, name: &str) -> Self {
        let passed = match self.cases.get(name) {
            Some(case) => *case == TestOutcome::Passed,
            // Once a module loads, the runner reports its tests in place of the module.
            None => self.passed && !self.cases.is_empty() && is_load_failure(name),
        };
        Self {
            passed,
            output: self.output.clone(),
            millis: self.millis,
            failure: format!("The test {name} does not pass.\n{}", self.error_of(name)),
            ..Self::default()
        }
    }

    pub(crate) fn has_passed(&self, name: &str) -> bool {
        self.cases.get(name) == Some(&TestOutcome::Passed)
    }

    /// The names of the tests that ended as `wanted`.
    pub(crate) fn names_of(&self, wanted: TestOutcome) -> impl Iterator<Item = &String> {
        let cases = self.cases.iter().filter(move |(_, case)| **case == wanted);
        cases.map(|(name, _)| name)
    }

    /// The output in short. If the output is too long for that, only the error of the test called `name`.
    pub(crate) fn error_of(&self, name: &str) -> String {
        match self.case_errors.get(name) {
            Some(error) if !error.text.is_empty() && output::is_cut_by_condense(&self.output) => {
                output::condense(&error.text)
            }
            _ => output::condense(&self.output),
        }
    }

    pub(crate) fn rejection(&self, checkpoint: Checkpoint) -> Rejection {
        Rejection {
            output: self.output.clone(),
            ..Rejection::new(checkpoint, &self.failure)
        }
    }

    /// The number at the end of a scorer's last line.
    pub(crate) fn score(&self) -> Option<f64> {
        let last_line = self.output.lines().rfind(|line| !line.trim().is_empty())?;
        if last_line.starts_with("MISS") {
            return None;
        }
        let mut words = last_line.split([' ', '\t', '=', ':']);
        let last_word = words.rfind(|word| !word.is_empty())?;
        let score: f64 = last_word.trim_end_matches('%').parse().ok()?;
        score.is_finite().then_some(score)
    }
}

/// A command's output without colour codes, for checks that parse or compare it.
pub(super) struct PlainOutput {
    /// Pass or fail is decided from this text. It must not be shown or stored.
    pub unmasked: String,
    /// The same with each secret masked.
    pub masked: String,
}

impl PlainOutput {
    pub(super) fn new(raw: &str, secrets: &Secrets) -> Self {
        let unmasked = console::strip_ansi_codes(raw).into_owned();
        Self {
            masked: secrets.masked(&unmasked),
            unmasked,
        }
    }
}

/// Whether a runner's name for a result means a whole file or command, and not one test.
pub(crate) fn is_load_failure(name: &str) -> bool {
    let name = name.split_once("/::").map_or(name, |(_folder, rest)| rest);
    name.ends_with(WHOLE_SUITE)
        || name.contains("_FailedTest")
        || code::is_source(name)
        || is_python_test_module(name)
}

fn is_python_test_module(name: &str) -> bool {
    let is_module_path = name
        .chars()
        .all(|letter| letter.is_lowercase() || letter.is_ascii_digit() || "_.".contains(letter));
    let module = name.rsplit('.').next().unwrap_or(name);
    is_module_path && (module.starts_with("test_") || module.ends_with("_test"))
}

/// Whether a failed result of this name means that tests never ran. Not so for a shell script, which is itself a test.
pub(crate) fn did_not_load(name: &str) -> bool {
    is_load_failure(name) && !name.ends_with(".sh")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_output(output: &str) -> CheckResult {
        CheckResult {
            output: output.to_owned(),
            ..CheckResult::default()
        }
    }

    #[test]
    fn the_score_is_the_last_word_of_the_last_line() {
        let table = [
            ("0.5\n", Some(0.5)),
            ("3 of 4\naccuracy: 75%\n\n", Some(75.0)),
            ("score=-2", Some(-2.0)),
            ("0.5\nMISS 7", None),
            ("score: NaN", None),
            ("", None),
        ];
        for (output, score) in table {
            assert_eq!(with_output(output).score(), score, "{output}");
        }
    }

    #[test]
    fn a_file_or_a_command_is_told_from_a_test() {
        let table = [
            ("tests.test_cart", true),
            ("web/::cart.test.js", true),
            ("unittest.loader._FailedTest::test_cart", true),
            ("jest (the test command)", true),
            ("test_cart::test_total", false),
            ("Cart adds an item", false),
            ("test_cart.sh", false),
        ];
        for (name, expected) in table {
            assert_eq!(did_not_load(name), expected, "{name}");
        }
    }

    #[test]
    fn a_joined_result_begins_with_the_failure() {
        let passing = CheckResult {
            passed: true,
            ..with_output("fine\n")
        };
        let joined = CheckResult::join(vec![passing, with_output("broken\n")]);
        assert!(!joined.passed);
        assert_eq!(joined.output, "broken\nfine\n");
        assert!(CheckResult::join(Vec::new()).passed);
    }

    #[test]
    fn a_module_without_a_result_passes_once_its_tests_do() {
        let suite = CheckResult {
            cases: Outcomes::from([
                ("test_a::test_one".to_owned(), TestOutcome::Passed),
                ("test_a::test_two".to_owned(), TestOutcome::Skipped),
            ]),
            ..CheckResult::passing()
        };
        let table = [
            ("test_a::test_one", true),
            ("test_a::test_two", false),
            ("test_a::test_gone", false),
            ("test_a", true),
        ];
        for (name, passed) in table {
            assert_eq!(suite.for_case(name).passed, passed, "{name}");
        }
    }
}
