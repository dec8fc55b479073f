//! Distinguishes random text, as in a key, from words and names.

use std::collections::HashMap;

const SHORTEST_RANDOM_WORD: usize = 8;

/// Whether `text` has a long word that no language has: one that mixes letters with digits, or has a random case.
pub(super) fn has_a_random_word(text: &str) -> bool {
    let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.any(|word| {
        let is_mixed = word.contains(char::is_numeric) && word.contains(char::is_alphabetic);
        word.len() >= SHORTEST_RANDOM_WORD && (is_mixed || has_random_case(word))
    })
}

/// Random letters are about half capitals. A name in camel case has far fewer.
fn has_random_case(text: &str) -> bool {
    let capitals = text.bytes().filter(u8::is_ascii_uppercase).count();
    let small = text.bytes().filter(u8::is_ascii_lowercase).count();
    capitals > 0 && capitals * 3 >= small && small * 3 >= capitals
}

/// Whether `text` keeps changing between small letters, capitals and digits.
/// This finds random text that dashes cut into short words.
pub(super) fn keeps_changing_kind(text: &str) -> bool {
    let kinds: Vec<(bool, bool)> = text
        .bytes()
        .filter(u8::is_ascii_alphanumeric)
        .map(|letter| (letter.is_ascii_digit(), letter.is_ascii_uppercase()))
        .collect();
    let changes = kinds.windows(2).filter(|pair| pair[0] != pair[1]).count();
    changes * 5 >= kinds.len() * 2
}

/// Shannon's entropy, in bits for each byte. `xxxx` has none.
pub(super) fn entropy(text: &str) -> f64 {
    let mut counts = HashMap::<u8, f64>::new();
    for byte in text.bytes() {
        *counts.entry(byte).or_default() += 1.0;
    }
    let shares = counts.values().map(|count| count / text.len() as f64);
    shares.map(|share| -share * share.log2()).sum()
}

#[cfg(test)]
mod tests {
    use super::has_a_random_word;

    #[test]
    fn a_random_word_is_long_and_mixed() {
        let table = [
            ("user-3f9a7c1e", true),
            ("xKqmZpLwRt", true),
            ("eu-west-1", false),
            ("downloadTimeout", false),
            ("PRODUCTION", false),
        ];
        for (text, expected) in table {
            assert_eq!(has_a_random_word(text), expected, "{text}");
        }
    }
}
