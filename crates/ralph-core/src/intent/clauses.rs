//! A requirement's clauses: its sentences and nested items, cut by Unicode's rules.

use pulldown_cmark::{Event, Parser};
use unicode_segmentation::UnicodeSegmentation;

use super::outside_blocks;

/// What follows the marker, if `line` is an item of a list.
pub(super) fn item_text(line: &str) -> Option<&str> {
    let (marker, text) = line.trim_start().split_once([' ', '\t'])?;
    let is_numbered = marker
        .strip_suffix(['.', ')'])
        .is_some_and(|number| number.parse::<u32>().is_ok());
    (is_numbered || matches!(marker, "-" | "*" | "+")).then_some(text)
}

/// The paragraphs and items of `text`, each on one line.
fn paragraphs(text: &str) -> Vec<String> {
    let mut found = vec![String::new()];
    for line in outside_blocks(text).lines().map(str::trim) {
        let item = item_text(line);
        // A line that only leads into a list belongs to the first item.
        let leads_in = found.last().is_some_and(|last| last.ends_with([':', '：']));
        if (line.is_empty() || item.is_some()) && !(leads_in && item.is_some()) {
            found.push(String::new());
        }
        if let Some(last) = found.last_mut() {
            *last = format!("{last} {}", item.unwrap_or(line)).trim().to_owned();
        }
    }
    found
}

/// `paragraph` with capitals in place of its code, so that the code's punctuation cuts nothing.
fn masked(paragraph: &str) -> String {
    let mut mask = paragraph.to_owned();
    for (event, place) in Parser::new(paragraph).into_offset_iter() {
        if matches!(event, Event::Code(_)) {
            mask.replace_range(place.clone(), &"X".repeat(place.len()));
        }
    }
    mask
}

pub(crate) fn clauses(text: &str) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for paragraph in paragraphs(text) {
        let mask = masked(&paragraph);
        let parts = mask
            .split_sentence_bounds()
            .flat_map(|sentence| sentence.split_inclusive([';', '；']));
        let mut start = 0;
        for part in parts {
            let clause = &paragraph[start..start + part.len()];
            // Code alone, as after "e.g.", goes on from the words before it.
            let has_words = part.contains(|letter: char| letter.is_alphabetic() && letter != 'X');
            match found.last_mut() {
                Some(last) if !has_words && start > 0 => *last += clause,
                _ => found.push(clause.to_owned()),
            }
            start += part.len();
        }
    }
    found.retain(|clause| clause.contains(char::is_alphanumeric));
    found
        .iter()
        .map(|clause| clause.trim().to_owned())
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::clauses;

    #[test]
    fn clauses_are_cut_alike_in_any_language() {
        let table: [(&str, &[&str]); 9] = [
            ("Add ``(?! `a)`` there.", &["Add ``(?! `a)`` there."]),
            (
                "`f(n)` triples. Negatives fail.",
                &["`f(n)` triples.", "Negatives fail."],
            ),
            (
                "`f(n)` verdreifacht. `f(-1)` schlägt fehl.",
                &["`f(n)` verdreifacht.", "`f(-1)` schlägt fehl."],
            ),
            (
                "`f(n)`は3倍を返す。負の数は拒否する。",
                &["`f(n)`は3倍を返す。", "負の数は拒否する。"],
            ),
            (
                "It picks the larger; ties go to `a`.",
                &["It picks the larger;", "ties go to `a`."],
            ),
            (
                "A sentence that is\nwrapped, e.g. `a. B; c`.",
                &["A sentence that is wrapped, e.g. `a. B; c`."],
            ),
            ("It has:\n- add\n- list", &["It has: add", "list"]),
            (
                "Edit calc.py for 1.5 times.",
                &["Edit calc.py for 1.5 times."],
            ),
            ("It adds.\n\n```\nOne. Two.\n```", &["It adds."]),
        ];
        for (text, expected) in table {
            assert_eq!(clauses(text), expected);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(9))]

        #[test]
        fn no_word_is_lost(text in "([aBé語]{1,4}|[ .;。\n]|`a\\.é` ){0,30}") {
            let letters = |text: &str| text.chars().filter(|letter| letter.is_alphabetic()).collect::<String>();
            prop_assert_eq!(letters(&clauses(&text).concat()), letters(&text));
        }
    }
}
