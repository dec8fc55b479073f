//! Takes a failing check of a second reading apart, so that the user sees one input and two answers.

use super::dispute::failing_lines;
use crate::code::output::compared_values::find_compared_values;
use crate::code::test_errors::main_error_line;
use crate::code::test_source::{assertion_on, input_of};
use crate::intent::code_names;
use crate::state::{Progress, ReadingCheck, SecondReading};
use crate::text::{clip_middle, identifiers};
use crate::{DisputedInput, Requirement};

const MAX_BYTES: usize = 600;
/// A check that fails after many others is not run alone, so its error is not known.
const UNKNOWN_ERROR: &str = "something else";

/// One for each check of `requirement` that fails.
pub(super) fn find(
    reading: &SecondReading,
    requirement: &Requirement,
    progress: &Progress,
) -> Vec<DisputedInput> {
    let mut names = code_names(&requirement.text);
    names.extend(
        progress
            .pieces
            .iter()
            .flat_map(|place| identifiers(place).last()),
    );
    let names = Vec::from_iter(names.into_iter().map(str::to_owned));
    let key = requirement.key();
    let checks = reading.checks_of(&key);
    checks
        .filter_map(|check| describe(reading, check, &names))
        .collect()
}

/// `names` are the functions and classes that the check is about. `None` if the check does not fail.
fn describe(
    reading: &SecondReading,
    check: &ReadingCheck,
    names: &[String],
) -> Option<DisputedInput> {
    let failure = check.failure()?;
    let source = &reading.files[&check.path];
    let case = check.name.as_deref().unwrap_or_default();
    let lines = failing_lines(check);
    let assertion = assertion_on(&check.path, source, case, &lines);
    let calls = input_of(&check.path, source, case, &lines, names);
    let input = match (calls, assertion) {
        (Some(calls), Some(assertion)) if ends_in(&calls, assertion) => calls,
        // The assertion says what is looked at.
        (Some(steps), Some(assertion)) => format!("{steps}\n{assertion}"),
        _ => reading.code_of(check).to_owned(),
    };
    let (checks_answer, codes_answer) =
        match find_compared_values(failure, assertion.unwrap_or_default()) {
            Some(values) => (values.expected, values.actual.to_owned()),
            None if failure.is_empty() => ("that the check passes", UNKNOWN_ERROR.to_owned()),
            None => (
                assertion.unwrap_or("that the check passes"),
                main_error_line(failure),
            ),
        };
    Some(DisputedInput {
        input: clip_middle(input.trim(), MAX_BYTES),
        checks_answer: clip_middle(checks_answer, MAX_BYTES),
        codes_answer: clip_middle(&codes_answer, MAX_BYTES),
    })
}

/// Whether the last of `calls` is made in `assertion`.
fn ends_in(calls: &str, assertion: &str) -> bool {
    calls
        .lines()
        .last()
        .is_some_and(|call| assertion.contains(call))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::CheckOutcome;
    use crate::verdict::reading::tests::{intent, reading};

    #[test]
    fn a_failure_becomes_an_input_and_two_answers() {
        // The body of the case, its failure, and the input with the answers of the check and of the code.
        let table = [
            (
                "assert f(1) == 3\n    assert f(2) == 7",
                "test_a.py:3: in test_a\nE   assert 6 == 7",
                ["f(2)", "7", "6"],
            ),
            (
                "got = f(2)\n    assert got.size == 7",
                "test_a.py:3: in test_a\nE   assert 6 == 7",
                ["got = f(2)\nassert got.size == 7", "7", "6"],
            ),
            (
                "assert f(0) == 1",
                "test_a.py:2: in test_a\nE   ZeroDivisionError: by zero",
                ["f(0)", "assert f(0) == 1", "ZeroDivisionError: by zero"],
            ),
        ];
        for (body, failure, expected) in table {
            let source = format!("def test_a():\n    {body}\n");
            let mut reading = reading(&intent("It triples."), &source);
            reading.checks[0].outcome = CheckOutcome::Failed(failure.to_owned());
            let found = describe(&reading, &reading.checks[0], &["f".to_owned()]).unwrap();
            assert_eq!(
                [found.input, found.checks_answer, found.codes_answer],
                expected
            );
        }
    }
}
