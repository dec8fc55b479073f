//! Notices a reply that has fallen into a loop.
//!
//! Code is sampled with no repeat penalty, so the server does not prevent loops.

/// The longest repeated stretch that is looked for, in bytes.
const MAX_PERIOD: usize = 600;
/// How much of the end of a text is searched.
const SEARCHED_BYTES: usize = 8 * MAX_PERIOD;
/// A stretch must be followed by this many copies of itself.
const MIN_COPIES: usize = 3;
/// The copies must fill this many bytes, if the stretch has letters.
const MIN_REPEATED_BYTES_WITH_LETTERS: usize = 600;
/// A table of numbers may rightly repeat for longer.
const MIN_REPEATED_BYTES: usize = 2000;

/// Whether `text` ends in one stretch that is repeated over and over.
pub(crate) fn is_looping(text: &str) -> bool {
    let start = text.floor_char_boundary(text.len().saturating_sub(SEARCHED_BYTES));
    let lines = text[start..].split_inclusive('\n');
    let tail: String = lines.map(strip_list_number).collect();
    let max_period = MAX_PERIOD.min(tail.len() / (MIN_COPIES + 1));
    (1..=max_period).any(|period| loops_with_period(tail.as_bytes(), period))
}

fn loops_with_period(bytes: &[u8], period: usize) -> bool {
    let repeated = repeated_bytes_at_end(bytes, period);
    if repeated < MIN_COPIES * period {
        return false;
    }
    let stretch = &bytes[bytes.len() - period..];
    if stretch.iter().any(u8::is_ascii_alphabetic) {
        repeated >= MIN_REPEATED_BYTES_WITH_LETTERS
    } else {
        repeated >= MIN_REPEATED_BYTES
    }
}

/// Counts the bytes at the end that each equal the byte `period` places earlier.
fn repeated_bytes_at_end(bytes: &[u8], period: usize) -> usize {
    let backwards = bytes.iter().rev();
    let one_period_earlier = bytes.iter().rev().skip(period);
    backwards
        .zip(one_period_earlier)
        .take_while(|(byte, earlier)| byte == earlier)
        .count()
}

/// In a numbered list that loops, the numbers still count up and would hide the repetition.
fn strip_list_number(line: &str) -> &str {
    let rest = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    if rest.starts_with(". ") { rest } else { line }
}

#[cfg(test)]
mod tests {
    use super::is_looping;

    #[test]
    fn a_loop_is_seen_and_an_empty_board_is_not() {
        let comment = "    # check the value again\n";
        let row = "  [0, 0, 0, 0, 0, 0, 0, 0, 0, 0],\n";
        let steps = (0..60).map(|number| format!("{number}. Make the file executable.\n"));
        let assertions = (0..200).map(|n| format!("assert f({n}) == {}\n", n * n));
        let table = [
            ("no text", String::new(), false),
            ("10 equal comments", comment.repeat(10), false),
            ("30 equal comments", comment.repeat(30), true),
            ("a loop that has ended", comment.repeat(30) + "done", false),
            ("20 rows of zeros", row.repeat(20), false),
            ("70 rows of zeros", row.repeat(70), true),
            ("equal steps that count up", steps.collect(), true),
            ("assertions that differ", assertions.collect(), false),
            ("letters of three bytes", "語".repeat(2000) + "。", false),
        ];
        for (case, text, expected) in table {
            assert_eq!(is_looping(&text), expected, "{case}");
        }
    }
}
