//! The gate's checkpoints, in words that say what each checked. Only JSON has their names.

use ralph_core::{Checkpoint, one_line};

use crate::terminal::{Tone, paint};

const CHECKPOINTS_PER_LINE: usize = 3;
const MAX_REASON_LINES: usize = 6;

/// A checkpoint also passes when it has nothing to run. So these words say which problems were not found, and never
/// claim that something works.
fn describe_passed_checkpoint(checkpoint: Checkpoint) -> &'static str {
    match checkpoint {
        Checkpoint::EmptyFiles => "no file was emptied",
        Checkpoint::Architecture => "no forbidden change",
        Checkpoint::Build => "no new syntax or build error",
        Checkpoint::Acceptance => "no check of this step fails",
        Checkpoint::Regression => "no regression found",
    }
}

/// Each checkpoint has several rules. The reason that follows these words names the one that failed.
pub(crate) fn describe_failed_checkpoint(checkpoint: Checkpoint) -> &'static str {
    match checkpoint {
        Checkpoint::EmptyFiles => "a file is empty, or a placeholder replaced working code",
        Checkpoint::Architecture => "a change is forbidden, or does not fit the other files",
        Checkpoint::Build => "a syntax, build, lint, browser or hook check fails",
        Checkpoint::Acceptance => "a check of this step fails",
        Checkpoint::Regression => "regression: a check does worse than before",
    }
}

pub(super) fn describe_gate(
    passed: &[Checkpoint],
    failed: Option<Checkpoint>,
    reason: &str,
) -> String {
    let marks: Vec<String> = passed
        .iter()
        .map(|checkpoint| format!("✓ {}", describe_passed_checkpoint(*checkpoint)))
        .collect();
    let mut lines = Vec::new();
    for row in marks.chunks(CHECKPOINTS_PER_LINE) {
        lines.push(paint(Tone::Good, &format!("    {}", row.join("  "))));
    }
    if let Some(checkpoint) = failed {
        lines.push(paint(
            Tone::Bad,
            &format!("    ✗ {}", describe_failed_checkpoint(checkpoint)),
        ));
    }
    for line in shorten_reason(reason) {
        lines.push(paint(
            Tone::Faint,
            &format!("      {}", one_line(line, 120)),
        ));
    }
    lines.join("\n")
}

/// The first lines, and the last later line that names an error: a stack trace has its error at the end.
fn shorten_reason(reason: &str) -> Vec<&str> {
    let mut lines = reason.lines();
    let mut shown: Vec<&str> = lines.by_ref().take(MAX_REASON_LINES).collect();
    shown.extend(lines.rfind(|line| line.contains("Error")));
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_checkpoint_says_what_it_checked() {
        let passed = [
            Checkpoint::EmptyFiles,
            Checkpoint::Architecture,
            Checkpoint::Build,
            Checkpoint::Acceptance,
        ];
        let text = describe_gate(&passed, Some(Checkpoint::Regression), "test_half fails");
        assert_eq!(
            console::strip_ansi_codes(&text).lines().collect::<Vec<_>>(),
            [
                "    ✓ no file was emptied  ✓ no forbidden change  ✓ no new syntax or build error",
                "    ✓ no check of this step fails",
                "    ✗ regression: a check does worse than before",
                "      test_half fails",
            ]
        );
    }

    #[test]
    fn a_long_reason_keeps_its_start_and_its_last_error() {
        let table = [
            ("", ""),
            ("1 KeyError", "1 KeyError"),
            ("1 2 3 4 5 6 7", "1 2 3 4 5 6"),
            (
                "1 2 3 4 5 6 KeyError 8 TypeError 10",
                "1 2 3 4 5 6 TypeError",
            ),
        ];
        for (lines, expected) in table {
            assert_eq!(
                shorten_reason(&lines.replace(' ', "\n")).join(" "),
                expected
            );
        }
    }
}
