//! Splits or shortens long prose, without rewording it.

use std::cmp::Reverse;

use unicode_segmentation::UnicodeSegmentation;

use crate::text::clip_middle;

/// Small enough that a requirement and its code fit together in a context window of 4,096 tokens.
pub(super) const MAX_PIECE_BYTES: usize = 2500;
/// How much of a clipped paragraph is kept, from its start and its end together.
const EXCERPT_BYTES: usize = 500;

/// `text` in pieces of about `MAX_PIECE_BYTES` at most.
pub(super) fn split(text: &str) -> Vec<String> {
    split_under_heading("", &[text.to_owned()])
}

/// `paragraphs` in pieces that each begin with `heading`.
/// A piece ends with a paragraph. Only a paragraph that is too long is cut, after a line or a sentence.
pub(super) fn split_under_heading(heading: &str, paragraphs: &[String]) -> Vec<String> {
    let mut pieces = Vec::new();
    let mut current = String::new();
    for paragraph in paragraphs {
        let is_item = paragraph.starts_with(['-', '*']);
        let ending = if is_item { "\n" } else { "\n\n" };
        for part in cut_if_too_long(&format!("{paragraph}{ending}")) {
            if !current.is_empty() && current.len() + part.len() > MAX_PIECE_BYTES {
                pieces.push(std::mem::take(&mut current));
            }
            current += part;
        }
    }
    if pieces.is_empty() || !current.trim().is_empty() {
        pieces.push(current);
    }
    pieces
        .iter()
        .map(|piece| format!("{heading}\n{piece}").trim().to_owned())
        .collect()
}

fn cut_if_too_long(paragraph: &str) -> Vec<&str> {
    if paragraph.len() <= MAX_PIECE_BYTES {
        return vec![paragraph];
    }
    let mut parts = Vec::new();
    for mut sentence in paragraph.split_sentence_bounds() {
        while sentence.len() > MAX_PIECE_BYTES {
            let (start, rest) = sentence.split_at(sentence.floor_char_boundary(MAX_PIECE_BYTES));
            parts.push(start);
            sentence = rest;
        }
        parts.push(sentence);
    }
    parts
}

fn is_code_block(paragraph: &str) -> bool {
    paragraph.starts_with("```")
}

/// Clips each long code block, because it is data and must not be split into requirements.
/// Returns the full text of those blocks, in pieces.
pub(super) fn clip_long_code(paragraphs: &mut [String]) -> Vec<String> {
    let mut full_texts = Vec::new();
    for paragraph in paragraphs {
        if is_code_block(paragraph) && paragraph.len() > MAX_PIECE_BYTES {
            full_texts.extend(split(paragraph));
            *paragraph = clip_middle(paragraph, EXCERPT_BYTES);
        }
    }
    full_texts
}

/// Brings `paragraphs` within `MAX_PIECE_BYTES`. Returns the full text of those that were changed, in pieces.
pub(super) fn shorten(paragraphs: &mut Vec<String>) -> Vec<String> {
    let originals = paragraphs.clone();
    let mut size: usize = paragraphs.iter().map(String::len).sum();
    let mut order: Vec<usize> = (0..paragraphs.len()).collect();

    // First clip the long paragraphs: code before prose, and the longest first.
    order
        .sort_by_key(|index| Reverse((is_code_block(&originals[*index]), originals[*index].len())));
    for &index in &order {
        if size > MAX_PIECE_BYTES && originals[index].len() > 2 * EXCERPT_BYTES {
            paragraphs[index] = clip_middle(&originals[index], EXCERPT_BYTES);
            size -= originals[index].len() - paragraphs[index].len();
        }
    }

    // If that is not enough, drop whole paragraphs, the longest first.
    order.sort_by_key(|index| Reverse(paragraphs[*index].len()));
    for &index in &order {
        if size > MAX_PIECE_BYTES {
            size -= paragraphs[index].len();
            paragraphs[index].clear();
        }
    }

    let mut full_texts = Vec::new();
    for (original, kept) in originals.iter().zip(paragraphs.iter()) {
        if original != kept {
            full_texts.extend(split(original));
        }
    }
    paragraphs.retain(|text| !text.is_empty());
    full_texts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lengths(texts: &[String]) -> Vec<usize> {
        texts.iter().map(String::len).collect()
    }

    #[test]
    fn pieces_end_with_a_paragraph_or_else_with_a_sentence() {
        let sentence = "A".to_owned() + &"a".repeat(997) + ". ";
        let table = [
            (vec!["a".repeat(1000); 3], vec![2002, 1000]),
            (vec![sentence.repeat(3)], vec![1999, 999]),
            (vec!["長い本文です。".repeat(150)], vec![2499, 651]),
            (vec!["a".repeat(5000)], vec![2500, 2500]),
        ];
        for (paragraphs, expected) in table {
            assert_eq!(lengths(&split_under_heading("", &paragraphs)), expected);
        }
    }

    #[test]
    fn code_is_clipped_before_prose_and_dropping_comes_last() {
        let prose = |length| "a".repeat(length);
        let code = format!("```{}", prose(1197));
        let table = [
            (vec![prose(1500), code], vec![1500, 507]),
            (vec![prose(1200), prose(1500)], vec![1200, 507]),
            (vec![prose(900), prose(1000), prose(800)], vec![900, 800]),
        ];
        for (mut paragraphs, expected) in table {
            let full_texts = shorten(&mut paragraphs);
            assert_eq!(lengths(&paragraphs), expected);
            assert_eq!(full_texts.len(), 1);
        }
    }
}
