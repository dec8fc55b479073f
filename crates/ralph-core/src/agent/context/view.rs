//! A file as the model sees it: whole if it fits, or else the definitions that match the step.

use super::allowance::Allowance;
use super::excerpt::{Piece, Pieces};
use crate::code::fence_tag_for;
use crate::code::outline::{self, Item, ItemKind, flatten};
use crate::code::query::{NAMED_WEIGHT, Query};
use crate::text::{fenced, one_line};

/// `body` in a fenced block, under a line that names the file.
fn labelled(path: &str, remark: &str, body: &str) -> String {
    format!("{path}{remark}\n{}", fenced(fence_tag_for(path), body))
}

/// As much of a file as fits in `most` tokens.
pub(crate) fn file(
    path: &str,
    source: &str,
    query: &Query,
    tokens: &mut Allowance,
    most: usize,
) -> String {
    let mut share = tokens.share(most);
    let text = labelled(path, "", source);
    if share.fits(&text) {
        tokens.spend(&text);
        return text;
    }
    let lines: Vec<&str> = source.lines().collect();
    let remark = format!(" (parts of {} lines)", lines.len());
    share.spend(&labelled(path, &remark, ""));
    let Pieces {
        mut whole,
        signatures,
    } = Pieces::from_file(path, source, query, &share);
    // If the step names its code, much weaker matches would only make the prompt slower to process.
    let heaviest = whole.iter().map(|piece| piece.weight).fold(0.0, f64::max);
    whole.retain(|piece| {
        heaviest < NAMED_WEIGHT || piece.is_needed || piece.weight * 4.0 >= heaviest
    });
    let mut is_shown = vec![false; lines.len()];
    select_lines(
        whole,
        &lines,
        share.share(share.left * 7 / 8),
        &mut is_shown,
    );
    select_lines(
        signatures,
        &lines,
        share.share(share.left / 8),
        &mut is_shown,
    );
    if !is_shown.contains(&true) {
        return String::new();
    }
    let text = labelled(path, &remark, &join_with_gaps(&lines, &is_shown));
    tokens.spend(&text);
    text
}

/// Marks the lines of each piece that fits in `room`, the heaviest piece first.
fn select_lines(
    mut pieces: Vec<Piece>,
    lines: &[&str],
    mut room: Allowance,
    is_shown: &mut [bool],
) {
    pieces.sort_by(|one, other| other.weight.total_cmp(&one.weight));
    for piece in pieces {
        let mut new_lines: Vec<usize> = piece.lines.chain(piece.heading).collect();
        new_lines.retain(|at| is_shown.get(*at) == Some(&false));
        // Each piece may add one placeholder for omitted lines.
        let mut added_text = "[lines 1000-1000]\n".to_owned();
        for at in &new_lines {
            added_text += lines[*at];
            added_text.push('\n');
        }
        if !new_lines.is_empty() && room.try_spend(&added_text) {
            for at in new_lines {
                is_shown[at] = true;
            }
        }
    }
}

/// The shown lines, with a placeholder for each omitted range. A range shorter than its placeholder is shown.
fn join_with_gaps(lines: &[&str], is_shown: &[bool]) -> String {
    let mut text = String::new();
    let mut start = 0;
    for run in is_shown.chunk_by(|one, other| one == other) {
        let end = start + run.len();
        let part = &lines[start..end];
        let mark = format!("[lines {}-{end}]\n", start + 1);
        let length: usize = part.iter().map(|line| line.trim().len()).sum();
        if is_shown[start] || length < mark.len() {
            text += &part.join("\n");
            text.push('\n');
        } else {
            text += &mark;
        }
        start = end;
    }
    text
}

/// One line for a file: its path and the names that it defines, the best match first.
pub(crate) fn summary(path: &str, source: &str, query: &Query) -> String {
    let items = outline::file_items(path, source);
    let mut names: Vec<String> = flatten(&items)
        .into_iter()
        .filter(|(_, item)| matches!(item.kind, ItemKind::Function | ItemKind::Container))
        .map(|(name, _)| name)
        .collect();
    names.sort_by(|one, other| {
        query
            .weight_of_name(other)
            .total_cmp(&query.weight_of_name(one))
    });
    let separator = if names.is_empty() { "" } else { ": " };
    one_line(&format!("{path}{separator}{}", names.join(", ")), 180)
}

/// A file of tests: its imports, and the case that is nearest to the step.
pub(crate) fn test_sample(
    path: &str,
    source: &str,
    query: &Query,
    tokens: &mut Allowance,
) -> String {
    let items = outline::file_items(path, source);
    let cases = flatten(&items).into_iter().map(|(_, item)| item);
    let cases = cases.filter(|item| item.is_test_case(source) && item.text(source).len() < 1200);
    let weight = |item: &Item| query.weight_of_text(item.text(source));
    let body = match cases.max_by(|one, other| weight(one).total_cmp(&weight(other))) {
        Some(case) => case_with_imports(case, &items, source),
        None => source.lines().take(20).collect::<Vec<_>>().join("\n"),
    };
    let shown = tokens.take_start(body.trim_start(), tokens.left / 4);
    labelled(path, " (in part)", &shown)
}

/// A test case under the file's imports, and under the first line of its class if it has one.
fn case_with_imports(case: &Item, items: &[Item], source: &str) -> String {
    let imports = items.iter().filter(|item| item.kind == ItemKind::Import);
    let mut parts: Vec<&str> = imports.take(12).map(|item| item.code(source)).collect();
    parts.push("");
    let class = items
        .iter()
        .find(|item| item.kind == ItemKind::Container && item.range.contains(&case.range.start));
    if let Some(class) = class {
        parts.push(class.signature(source));
    }
    parts.push(case.text(source));
    parts.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_is_marked_only_if_that_is_shorter() {
        let table = [
            ("a line that is longer than its mark", "a\n[lines 2-2]\nc\n"),
            ("b", "a\nb\nc\n"),
        ];
        for (hidden, expected) in table {
            assert_eq!(
                join_with_gaps(&["a", hidden, "c"], &[true, false, true]),
                expected
            );
        }
    }
}
