//! A file as the model sees it: whole if it fits, else the definitions that bear on the step.

use super::allowance::Allowance;
use super::excerpt::Pieces;
use crate::code::fence_tag_for;
use crate::code::outline::{self, Item, ItemKind, flatten};
use crate::code::query::{NAMED_WEIGHT, Query};
use crate::text::{fenced, one_line};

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
    let (mut share, text) = (tokens.share(most), labelled(path, "", source));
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
    } = Pieces::of(path, source, query, &share);
    // Where the step points at its code, far weaker matches only cost reading time.
    let heaviest = whole.iter().map(|piece| piece.weight).fold(0.0, f64::max);
    whole.retain(|piece| {
        heaviest < NAMED_WEIGHT || piece.is_needed || piece.weight * 4.0 >= heaviest
    });
    let mut shown = vec![false; lines.len()];
    let mut shares = [share.share(share.left * 7 / 8), share.share(share.left / 8)];
    for (mut pieces, share) in [whole, signatures].into_iter().zip(&mut shares) {
        pieces.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        for piece in pieces {
            let new: Vec<usize> = piece
                .lines
                .chain(piece.heading)
                .filter(|at| shown.get(*at) == Some(&false))
                .collect();
            let cost = new
                .iter()
                .fold("[lines 1000-1000]\n".to_owned(), |text, at| {
                    text + lines[*at] + "\n"
                });
            if !new.is_empty() && share.take(&cost) {
                new.into_iter().for_each(|at| shown[at] = true);
            }
        }
    }
    if !shown.contains(&true) {
        return String::new();
    }
    let (mut body, mut at) = (String::new(), 0);
    for run in shown.chunk_by(|one, other| one == other) {
        let part = &lines[at..at + run.len()];
        let gap = format!("[lines {}-{}]\n", at + 1, at + run.len());
        if run[0] || part.iter().map(|line| line.trim().len()).sum::<usize>() < gap.len() {
            body.extend(part.iter().flat_map(|line| [line, "\n"]));
        } else {
            body += &gap;
        }
        at += run.len();
    }
    let text = labelled(path, &remark, &body);
    tokens.spend(&text);
    text
}

/// One line for a file: its path and the names in it, those that bear on the step first.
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
    one_line(
        &format!(
            "{path}{}{}",
            if names.is_empty() { "" } else { ": " },
            names.join(", ")
        ),
        180,
    )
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
        Some(case) => {
            let imports = items
                .iter()
                .filter(|item| item.kind == ItemKind::Import)
                .take(12)
                .map(|item| item.code(source));
            let owner = items.iter().find(|item| {
                item.kind == ItemKind::Container && item.range.contains(&case.range.start)
            });
            let parts = imports
                .chain([""])
                .chain(owner.map(|class| class.signature(source)))
                .chain([case.text(source)]);
            parts.collect::<Vec<_>>().join("\n")
        }
        None => source.lines().take(20).collect::<Vec<_>>().join("\n"),
    };
    let shown = tokens.take_start(body.trim_start(), tokens.left / 4);
    labelled(path, " (in part)", &shown)
}
