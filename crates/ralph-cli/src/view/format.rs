//! Small pieces of text that several views use.

use crate::terminal::{Tone, paint};

pub(crate) fn indent(text: &str, spaces: usize) -> String {
    let margin = " ".repeat(spaces);
    let lines: Vec<String> = text
        .trim_end()
        .lines()
        .map(|line| format!("{margin}{line}"))
        .collect();
    lines.join("\n")
}

/// For example "12s" or "1h 5m".
pub(crate) fn format_duration(millis: u64) -> String {
    let seconds = millis / 1000;
    match seconds {
        ..60 => format!("{seconds}s"),
        60..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        _ => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
    }
}

/// A line for each command and its purpose, with the purposes lined up.
pub(crate) fn command_table(rows: &[[&str; 2]]) -> Vec<String> {
    let width = rows
        .iter()
        .map(|[command, _]| command.len())
        .max()
        .unwrap_or(0);
    let mut lines = Vec::new();
    for [command, purpose] in rows {
        let command = paint(Tone::Strong, &format!("{command:width$}"));
        lines.push(format!("  {command}  {purpose}"));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_has_two_units_at_most() {
        let table = [
            (999, "0s"),
            (59_000, "59s"),
            (60_000, "1m 0s"),
            (3_930_000, "1h 5m"),
        ];
        for (millis, expected) in table {
            assert_eq!(format_duration(millis), expected);
        }
    }
}
