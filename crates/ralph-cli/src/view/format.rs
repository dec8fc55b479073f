//! Small pieces of text that several views use.

use crate::now::Now;
use crate::terminal::{Tone, paint};

const GAUGE_WIDTH: usize = 10;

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

/// What a run is doing, with the model's speed and how full its window is.
pub(super) fn describe_now(now: &Now) -> String {
    let mut parts = vec![now.describe()];
    parts.extend(
        now.tokens_per_second
            .map(|speed| format!("{speed:.1} tokens/s")),
    );
    parts.extend(
        now.context
            .map(|(used, window)| format!("context {}", context_gauge(used, window))),
    );
    parts.join(" · ")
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

/// A bar that shows how full the context window is.
fn context_gauge(used: usize, window: usize) -> String {
    let filled = (used * GAUGE_WIDTH)
        .div_ceil(window.max(1))
        .min(GAUGE_WIDTH);
    let bar = "#".repeat(filled) + &"-".repeat(GAUGE_WIDTH - filled);
    format!("[{bar}] {used}/{window} tokens")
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

    #[test]
    fn the_gauge_rounds_up_and_never_overflows() {
        let table = [
            (0, 0, "[----------] 0/0 tokens"),
            (1, 100, "[#---------] 1/100 tokens"),
            (200, 100, "[##########] 200/100 tokens"),
        ];
        for (used, window, expected) in table {
            assert_eq!(context_gauge(used, window), expected);
        }
    }
}
