//! The line that says what a run is doing.

use crate::now::Now;

const GAUGE_WIDTH: usize = 10;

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
