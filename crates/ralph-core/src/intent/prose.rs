//! Cutting long prose into pieces, always in the user's words.

use std::cmp::Reverse;

/// A requirement must fit a 4k window beside its code.
pub(super) const LONG_TEXT: usize = 2500;
/// A longer text describes more than one commit can do.
pub(super) const LONGEST_SINGLE_JOB: usize = 10_000;
const EXCERPT: usize = 500;

/// Paragraphs under their heading, in pieces that break between paragraphs, else lines, else sentences.
pub(super) fn pieces(heading: &str, paragraphs: &[String]) -> Vec<String> {
    let mut pieces = vec![String::new()];
    for paragraph in paragraphs {
        let paragraph = format!(
            "{paragraph}{}",
            if paragraph.starts_with(['-', '*']) {
                "\n"
            } else {
                "\n\n"
            }
        );
        let lines = paragraph
            .split_inclusive('\n')
            .flat_map(|line| line.split_inclusive(". "));
        for part in if paragraph.len() > LONG_TEXT {
            lines.collect()
        } else {
            vec![paragraph.as_str()]
        } {
            match pieces.last_mut() {
                Some(piece) if piece.is_empty() || piece.len() + part.len() <= LONG_TEXT => {
                    *piece += part
                }
                _ => pieces.push(part.to_owned()),
            }
        }
    }
    pieces
        .iter()
        .map(|piece| format!("{heading}\n{piece}").trim().to_owned())
        .collect()
}

/// Shortens each long code block, which is data and no list of work, and gives it whole, in pieces.
pub(super) fn set_long_blocks_apart(paragraphs: &mut [String]) -> Vec<String> {
    let mut whole = Vec::new();
    for paragraph in paragraphs {
        if paragraph.starts_with("```") && paragraph.len() > LONG_TEXT {
            whole.extend(pieces("", std::slice::from_ref(paragraph)));
            *paragraph = crate::text::clip(paragraph, EXCERPT);
        }
    }
    whole
}

/// Brings `paragraphs` within `LONG_TEXT`, and gives in pieces those that it cut. Long ones keep their start and end,
/// logs before prose; only then are any left out.
pub(super) fn shorten(paragraphs: &mut Vec<String>) -> Vec<String> {
    let mut order: Vec<usize> = (0..paragraphs.len()).collect();
    order.sort_by_key(|at| Reverse((paragraphs[*at].starts_with("```"), paragraphs[*at].len())));
    let (whole, mut size) = (
        paragraphs.clone(),
        paragraphs.iter().map(String::len).sum::<usize>(),
    );
    for is_left_out in [false, true] {
        for &at in &order {
            if size > LONG_TEXT && (is_left_out || whole[at].len() > 2 * EXCERPT) {
                let kept = if is_left_out {
                    String::new()
                } else {
                    crate::text::clip(&whole[at], EXCERPT)
                };
                size = size + kept.len() - paragraphs[at].len();
                paragraphs[at] = kept;
            }
        }
        order.sort_by_key(|at| Reverse(paragraphs[*at].len()));
    }
    let cut = whole
        .into_iter()
        .zip(paragraphs.iter())
        .filter(|(whole, kept)| whole != *kept);
    let cut: Vec<String> = cut.flat_map(|(whole, _)| pieces("", &[whole])).collect();
    paragraphs.retain(|text| !text.is_empty());
    cut
}
