//! Notices a reply that has fallen into a loop, since code is sampled with no repeat penalty.

const LONGEST_PERIOD: usize = 600;

/// Whether `text` ends in one stretch repeated over and over. Tables of numbers may rightly repeat for longer.
pub(crate) fn is_looping(text: &str) -> bool {
    let end = &text[text.floor_char_boundary(text.len().saturating_sub(8 * LONGEST_PERIOD))..];
    let text: String = end.split_inclusive('\n').map(without_its_number).collect();
    let bytes = text.as_bytes();
    (1..=LONGEST_PERIOD.min(bytes.len() / 4)).any(|period| {
        let has_words = || {
            bytes[bytes.len() - period..]
                .iter()
                .any(u8::is_ascii_alphabetic)
        };
        let matched = bytes
            .iter()
            .rev()
            .zip(bytes.iter().rev().skip(period))
            .take_while(|(one, other)| one == other)
            .count();
        matched >= 3 * period && (matched >= 2000 || matched >= 600 && has_words())
    })
}

/// A list that goes round in a circle still counts on.
fn without_its_number(line: &str) -> &str {
    let rest = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    if rest.starts_with(". ") { rest } else { line }
}

#[cfg(test)]
mod tests {
    use super::is_looping;

    #[test]
    fn a_loop_is_seen_and_an_empty_board_is_not() {
        assert!(is_looping(&format!(
            "def f():\n{}",
            "    # check the value again\n".repeat(30)
        )));
        let step = |number| format!("{number}. Make the file executable.\n");
        assert!(is_looping(&(0..60).map(step).collect::<String>()));
        assert!(!is_looping(&format!(
            "board = [\n{}",
            "  [0, 0, 0, 0, 0, 0, 0, 0, 0, 0],\n".repeat(20)
        )));
        assert!(!is_looping(
            &(0..200)
                .map(|n| format!("assert f({n}) == {}\n", n * n))
                .collect::<String>()
        ));
    }
}
