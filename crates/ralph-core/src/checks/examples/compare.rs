//! Compares what an example printed with what the user expects, and words the difference for the model.

use ralph_sandbox::{Ending, Outcome};

use crate::Example;
use crate::checks::result::{CheckResult, KEPT_OUTPUT_BYTES, PlainOutput};
use crate::checks::sandbox::runner::without_hint;
use crate::code::output::condense;
use crate::code::secrets::Secrets;
use crate::text::clip_middle;

/// What `session.py` prints last if the session passed.
const SESSION_PASSED: &str = "the session ran to its end";
const SHOWN_BYTES: usize = 1200;

/// The comparison uses the raw output. The result stores that output without secrets and colour codes.
pub(super) fn with_expected(
    example: &Example,
    outcome: &Outcome,
    secrets: &Secrets,
) -> CheckResult {
    let raw = &outcome.output;
    let ending = outcome.ending;
    let plain = PlainOutput::new(raw, secrets);
    let output = clip_middle(plain.masked.trim_end(), KEPT_OUTPUT_BYTES);
    if example.is_doctest {
        return CheckResult {
            passed: ending == Ending::Exited(0) && raw.trim_end().ends_with(SESSION_PASSED),
            failure: format!(
                "This Python session fails ({ending}):\n{}",
                condense(&output)
            ),
            output,
            ..CheckResult::default()
        };
    }
    let mut failure = describe_difference(example, ending, &output);
    // Without this note, the expected and the actual text would look the same.
    if plain.unmasked != *raw && example.accepts(without_hint(&plain.unmasked)) {
        failure += "\n(It printed this with colour codes, which the example does not have.)";
    }
    CheckResult {
        passed: ending == Ending::Exited(example.exit_status) && example.accepts(without_hint(raw)),
        output,
        failure,
        ..CheckResult::default()
    }
}

fn describe_difference(example: &Example, ending: Ending, output: &str) -> String {
    let command = &example.command;
    let expected = clip_middle(or_nothing(&example.expected), SHOWN_BYTES);
    if ending == Ending::Exited(example.exit_status) {
        let actual = clip_middle(or_nothing(output), SHOWN_BYTES);
        return format!("$ {command}\nExpected:\n{expected}\nActual:\n{actual}");
    }
    // The output is likely a stack trace.
    let actual = condense(or_nothing(output));
    let exit = example.exit_status;
    format!("$ {command}\nExpected (exit {exit}):\n{expected}\nActual ({ending}):\n{actual}")
}

fn or_nothing(text: &str) -> &str {
    if text.is_empty() { "(nothing)" } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(status: i32, output: &str) -> CheckResult {
        let example = Example {
            command: "half 8".to_owned(),
            expected: "4".to_owned(),
            ..Example::default()
        };
        let outcome = Outcome {
            ending: Ending::Exited(status),
            output: output.to_owned(),
        };
        with_expected(&example, &outcome, &Secrets::default())
    }

    #[test]
    fn an_example_needs_both_its_output_and_its_status() {
        let table = [
            (0, "4\n", true),
            (0, "5\n", false),
            (1, "4\n", false),
            (0, "\u{1b}[1m4\u{1b}[0m\n", false),
        ];
        for (status, output, passed) in table {
            assert_eq!(compare(status, output).passed, passed, "{output}");
        }
    }

    #[test]
    fn the_failure_shows_what_differs() {
        let table = [
            (0, "5\n", "Expected:\n4\nActual:\n5"),
            (0, "", "Expected:\n4\nActual:\n(nothing)"),
            (1, "", "Expected (exit 0):\n4\nActual (exit 1):\n(nothing)"),
            (
                0,
                "\u{1b}[1m4\u{1b}[0m",
                "Expected:\n4\nActual:\n4\n(It printed this with colour codes, which the example does not have.)",
            ),
        ];
        for (status, output, difference) in table {
            let failure = compare(status, output).failure;
            assert_eq!(failure, format!("$ half 8\n{difference}"));
        }
    }
}
