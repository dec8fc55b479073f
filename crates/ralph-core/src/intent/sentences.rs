//! Splits a requirement into its sentences and nested items, by Unicode's rules.

use unicode_segmentation::UnicodeSegmentation;

use super::markup::{find_code_spans, item_text, without_fenced_blocks};

/// Replaces code during splitting. It is a capital letter, so that a sentence can begin with code.
const MASK: char = 'X';

/// The sentences and nested items of `text`. A semicolon ends a sentence too. Fenced blocks are left out.
pub(crate) fn split_sentences(text: &str) -> Vec<String> {
    split_paragraphs(text)
        .iter()
        .flat_map(|paragraph| split_paragraph(paragraph))
        .filter(|sentence| sentence.contains(char::is_alphanumeric))
        .map(|sentence| sentence.trim().to_owned())
        .collect()
}

/// The paragraphs and list items of `text`, each joined into one line.
fn split_paragraphs(text: &str) -> Vec<String> {
    let mut paragraphs = Vec::new();
    let mut current = String::new();
    for line in without_fenced_blocks(text).lines().map(str::trim) {
        let item = item_text(line);
        // A line such as "It has:" belongs to the first item of the list that it introduces.
        let is_introduced = current.ends_with([':', '：']);
        if line.is_empty() || (item.is_some() && !is_introduced) {
            paragraphs.push(std::mem::take(&mut current));
        }
        let words = item.unwrap_or(line);
        current = format!("{current} {words}").trim().to_owned();
    }
    paragraphs.push(current);
    paragraphs
}

fn split_paragraph(paragraph: &str) -> Vec<String> {
    let masked = mask_code(paragraph);
    let masked_parts = masked
        .split_sentence_bounds()
        .flat_map(|sentence| sentence.split_inclusive([';', '；']));
    let mut sentences: Vec<String> = Vec::new();
    let mut start = 0;
    for masked_part in masked_parts {
        let part = &paragraph[start..start + masked_part.len()];
        start += part.len();
        let has_words =
            masked_part.contains(|letter: char| letter.is_alphabetic() && letter != MASK);
        match sentences.last_mut() {
            // Code with no words around it, as after "e.g.", continues the sentence before it.
            Some(previous) if !has_words => *previous += part,
            _ => sentences.push(part.to_owned()),
        }
    }
    sentences
}

/// Overwrites each code span, so that punctuation in code ends no sentence.
fn mask_code(paragraph: &str) -> String {
    let mut masked = paragraph.to_owned();
    for span in find_code_spans(paragraph) {
        let mask = MASK.to_string().repeat(span.range.len());
        masked.replace_range(span.range, &mask);
    }
    masked
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::split_sentences;

    #[test]
    fn sentences_are_split_alike_in_any_language() {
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
            assert_eq!(split_sentences(text), expected);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(9))]

        #[test]
        fn no_word_is_lost(text in "([aBé語]{1,4}|[ .;。\n]|`a\\.é` ){0,30}") {
            let letters = |text: &str| text.chars().filter(|letter| letter.is_alphabetic()).collect::<String>();
            prop_assert_eq!(letters(&split_sentences(&text).concat()), letters(&text));
        }
    }
}
