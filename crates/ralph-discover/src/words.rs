//! Compares texts by the words that they share.

/// The share of the user's words that a rewording must keep.
const MIN_SHARE_KEPT: f64 = 0.8;

/// The words of `text` in lower case, except very short ones such as "a" and "to".
pub(crate) fn significant_words(text: &str) -> Vec<String> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| word.len() > 2)
        .map(str::to_lowercase)
        .collect()
}

/// The share of the words of `text` that `other` has too, from 0 to 1.
pub(crate) fn word_overlap(text: &str, other: &str) -> f64 {
    let words = significant_words(text);
    let other_words = significant_words(other);
    let shared = words.iter().filter(|word| other_words.contains(word));
    shared.count() as f64 / words.len().max(1) as f64
}

/// Whether `rewording` has every number of `original`, and nearly every word.
pub(crate) fn keeps_words_and_numbers(original: &str, rewording: &str) -> bool {
    let keeps_numbers = original
        .split(|letter: char| !letter.is_ascii_digit())
        .all(|number| rewording.contains(number));
    keeps_numbers && word_overlap(original, rewording) >= MIN_SHARE_KEPT
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_overlap_ignores_case_punctuation_and_short_words() {
        let table = [
            ("Add a task!", "task, add", 1.0),
            ("add task", "add note", 0.5),
            ("a to", "a to", 0.0),
            ("", "task", 0.0),
        ];
        for (text, other, expected) in table {
            assert_eq!(word_overlap(text, other), expected, "{text}");
        }
    }

    #[test]
    fn a_rewording_may_lose_neither_a_behaviour_nor_a_number() {
        let original = "I add a task, tick it off and see the last 20";
        let table = [
            ("I add a task. I tick it off and I see the last 20.", true),
            ("I add a task. I see the last 20.", false),
            (
                "I add a task. I tick it off and I see the last ones.",
                false,
            ),
        ];
        for (rewording, expected) in table {
            let keeps = keeps_words_and_numbers(original, rewording);
            assert_eq!(keeps, expected, "{rewording}");
        }
    }
}
