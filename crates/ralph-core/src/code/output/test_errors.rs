//! Why each test failed or was skipped, from whatever a runner printed or wrote.

use std::collections::BTreeMap;

use super::condense;
use super::results::{Outcomes, TestOutcome};
use crate::code::runners;
use crate::code::runners::formats::{Errors, Marker};
use crate::text::{clip_middle, one_line, regex};

const LONGEST_ERROR: usize = 6000;

/// The error of each of `cases` that does not pass, where the runner gives one.
pub(crate) fn parse_errors(
    cases: &Outcomes,
    report: Option<&str>,
    output: &str,
) -> BTreeMap<String, String> {
    if cases.values().all(|case| *case == TestOutcome::Passed) {
        return BTreeMap::new();
    }
    let pieces = report
        .and_then(parse_report)
        .unwrap_or_else(|| parse_output(output));
    let mut all_errors = BTreeMap::<String, String>::new();
    for (name, piece) in pieces {
        *all_errors.entry(name).or_default() += &piece;
    }
    let mut errors = BTreeMap::new();
    for (name, case) in cases {
        if *case != TestOutcome::Passed
            && let Some(error) = find_error(&all_errors, name)
        {
            errors.insert(name.clone(), clip_middle(error.trim(), LONGEST_ERROR));
        }
    }
    errors
}

/// The heading of an error may lack the file or the package that the result's name begins with.
fn find_error<'a>(errors: &'a BTreeMap<String, String>, result: &str) -> Option<&'a String> {
    let mut shorter_names = result.match_indices("::").map(|(at, _)| &result[at + 2..]);
    errors
        .get(result)
        .or_else(|| shorter_names.find_map(|name| errors.get(name)))
}

fn parse_report(report: &str) -> Option<Errors> {
    runners::report_formats()
        .iter()
        .find_map(|format| (format.parse_errors)(report))
}

/// Most runners print a line that names the test, and then its error.
fn parse_output(output: &str) -> Errors {
    let formats = runners::printed_formats();
    let mut output = output.to_owned();
    for prepare in formats
        .iter()
        .filter_map(|format| format.prepare_for_markers)
    {
        output = prepare(&output);
    }
    let mut errors = Errors::new();
    let mut is_in_an_error = false;
    for line in output.lines() {
        match formats
            .iter()
            .find_map(|format| (format.parse_marker)(line))
        {
            Some(Marker::ErrorOf(name)) => {
                errors.push((name, String::new()));
                is_in_an_error = true;
            }
            Some(Marker::EndOfError) => is_in_an_error = false,
            Some(Marker::Skipped { name, reason }) => {
                errors.push((name, reason));
                is_in_an_error = false;
            }
            Some(Marker::SameErrorAsBefore) if errors.len() >= 2 => {
                let last = errors.len() - 1;
                errors[last].1 = errors[last - 1].1.clone();
                is_in_an_error = false;
            }
            _ => {
                if is_in_an_error && let Some((_, error)) = errors.last_mut() {
                    error.extend([line, "\n"]);
                }
            }
        }
    }
    errors
}

/// The most informative line of an error. Of several exceptions, the last one caused the failure.
pub(crate) fn main_error_line(error: &str) -> String {
    let error = condense(error);
    // pytest puts `E` before each line of an error.
    let lines: Vec<&str> = error
        .lines()
        .map(|line| line.trim().trim_start_matches("E ").trim())
        .collect();
    let exception = regex!(r"^[\w.]*(Error|Exception)( \[\w+\])?: ");
    let complaint = regex!(r"(?i)\berror\b|not found");
    let line = lines
        .iter()
        .rfind(|line| exception.is_match(line))
        .or_else(|| lines.iter().find(|line| complaint.is_match(line)))
        .or(lines.first());
    one_line(line.copied().unwrap_or_default(), 200)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::results;

    #[test]
    fn each_test_gets_its_own_error_in_each_format() {
        let unittest = "test_a (m.T.test_a) ... ERROR\ntest_b (m.T.test_b) ... skipped 'no'\n\n======\nERROR: test_a (m.T.test_a)\n------\n\
            Traceback (most recent call last):\n  File \"m.py\", line 4, in test_a\nKeyError: 'A'\n\nRan 2 tests in 0.1s\nTypeError: late\n";
        let tap = "# File: a.js\nnot ok 1 - a\n  ---\n  error: |-\n    refused\n  ...\nok 2 - b # SKIP no\n";
        let go = "=== RUN   TestA\n    a.go:3: refused\n--- FAIL: TestA (0s)\n=== RUN   TestB\n    no\n--- SKIP: TestB (0s)\nFAIL\tm\t0s\n";
        let cargo = "test a ... FAILED\ntest b ... FAILED\n---- a stdout ----\nrefused\n---- b stdout ----\nno\nfailures:\n";
        let junit = r#"<t><testcase name="a"><error message="setup">E   KeyError: 'A'</error></testcase><testcase name="b"><skipped message="no"/></testcase></t>"#;
        let jest = r#"{"testResults": [{"name": "/a.js", "message": "Error: gone", "assertionResults": []},
            {"name": "/b.js", "assertionResults": [{"fullName": "b", "status": "failed", "failureMessages": ["no"]}]}]}"#;
        let group = "# Subtest: g\n  not ok 1 - a\n    error: 'no'\nnot ok 1 - g\n  failureType: 'subtestsFailed'\n  error: '1 subtest failed'\n";
        let table = [
            (None, group, ["error: 'no'", "error: 'no'"]),
            (None, unittest, ["KeyError: 'A'", "'no'"]),
            (None, tap, ["error: refused", "no"]),
            (None, go, ["a.go:3: refused", "no"]),
            (None, cargo, ["refused", "no"]),
            (Some(junit), "", ["KeyError: 'A'", "no"]),
            (Some(jest), "", ["Error: gone", "no"]),
        ];
        for (report, output, expected) in table {
            let errors = parse_errors(&results::parse_results(report, output), report, output);
            assert_eq!(
                Vec::from_iter(errors.values().map(|error| main_error_line(error))),
                expected
            );
        }
    }

    #[test]
    fn the_runners_of_ruby_and_dotnet_give_errors() {
        let rspec = r#"{"examples": [{"full_description": "a", "status": "failed", "exception": {"message": "no"}}]}"#;
        let table = [
            (Some(rspec), "", "a"),
            (
                None,
                "T#test_a = 0.01 s = F\nT#test_a [a.rb:3]:\nno\n",
                "T::test_a",
            ),
            (None, "  Failed T.A [2 ms]\nno\n", "T.A"),
        ];
        for (report, output, name) in table {
            let errors = parse_errors(&results::parse_results(report, output), report, output);
            assert_eq!(errors, [(name.to_owned(), "no".to_owned())].into());
        }
    }

    #[test]
    fn errors_come_from_the_output_if_the_report_is_in_no_known_format() {
        let report = Some(r#"{"passed": 0}"#);
        let output = "not ok 1 - a\nrefused\n";
        let errors = parse_errors(&results::parse_results(report, output), report, output);
        assert_eq!(errors["a"], "refused");
    }

    #[test]
    fn only_tap_escapes_a_hash_in_a_name() {
        for output in ["not ok 1 - a\\#b\nno\n", "  Failed a\\#b [2 ms]\nno\n"] {
            let errors = parse_errors(&results::parse_results(None, output), None, output);
            assert_eq!(Vec::from_iter(errors.values()), ["no"], "{output}");
        }
    }

    #[test]
    fn the_gist_is_the_last_exception_or_else_the_first_complaint() {
        let table = [
            (
                "KeyError: 'a'\nwhile handling it\nValueError: b\n",
                "ValueError: b",
            ),
            (
                "starting\nsh: tsc: not found\nerror 127\n",
                "sh: tsc: not found",
            ),
            ("left: 1\nright: 2\n", "left: 1"),
            ("", ""),
        ];
        for (error, expected) in table {
            assert_eq!(main_error_line(error), expected);
        }
    }
}
