//! A file as the model sees it: whole if it fits, else the definitions that bear on the step.

use std::collections::HashSet;
use std::ops::Range;

use super::allowance::Allowance;
use crate::code::outline::{self, Item, Kind, flatten};
use crate::code::query::{NAMED_WEIGHT, Query};
use crate::code::tag_for;
use crate::text::{called_names, fenced, identifiers, one_line};

/// A file with no grammar, and a definition too long to show, are cut into pieces of this many lines.
const PIECE_LINES: usize = 24;

fn labelled(path: &str, remark: &str, body: &str) -> String {
    format!("{path}{remark}\n{}", fenced(tag_for(path), body))
}

/// Lines that are shown together or not at all.
struct Piece {
    lines: Range<usize>,
    /// The head of the function or class around them, with its documentation.
    heading: Range<usize>,
    weight: f64,
    /// An import, or a function that the named one calls.
    is_needed: bool,
}

fn pieces(
    path: &str,
    source: &str,
    lines: &[&str],
    query: &Query,
    tokens: &Allowance,
) -> (Vec<Piece>, Vec<Piece>) {
    let starts: Vec<usize> = [0]
        .into_iter()
        .chain(source.match_indices('\n').map(|(at, _)| at + 1))
        .collect();
    let line = |at: usize| starts.partition_point(|start| *start <= at) - 1;
    let first_line = |item: &Item| {
        line(item.code_start + item.code(source).find(item.signature(source)).unwrap_or(0))
    };
    let head = |item: &Item| {
        let with_docstring = line(item.range.start)
            ..item
                .docstring(source)
                .map_or(first_line(item), |docstring| line(docstring.end))
                + 1;
        // Only a function is ever written again from what is shown, so a long essay on a class can wait.
        if item.kind == Kind::Container && with_docstring.len() > PIECE_LINES / 2 {
            first_line(item)..first_line(item) + 1
        } else {
            with_docstring
        }
    };
    let weigh = |range: &Range<usize>| {
        let is_pointed_at = query
            .places
            .iter()
            .any(|(place, number)| place == path && range.contains(&number.saturating_sub(1)));
        query.weight_of_text(&lines[range.clone()].join("\n"))
            + if is_pointed_at { 12.0 } else { 0.0 }
    };
    let cut = |range: Range<usize>, heading: Range<usize>, bonus: f64| {
        let parts = range
            .clone()
            .step_by(PIECE_LINES)
            .map(move |start| start..(start + PIECE_LINES).min(range.end));
        parts.map(move |lines| Piece {
            weight: weigh(&lines) + bonus,
            lines,
            heading: heading.clone(),
            is_needed: false,
        })
    };
    let items = outline::of_file(path, source);
    let (mut whole, mut signatures) = (Vec::new(), Vec::new());
    // What a named function calls is often where its fault is.
    let named = flatten(&items).into_iter().filter(|(_, item)| {
        item.kind == Kind::Function && query.weight_of_name(&item.name) >= NAMED_WEIGHT
    });
    let called: HashSet<&str> = named
        .flat_map(|(_, item)| called_names(item.code(source)))
        .collect();
    let is_called = |item: &Item| {
        identifiers(&item.name)
            .last()
            .is_some_and(|name| called.contains(name))
    };
    let leaves = items.iter().flat_map(|item| {
        let members = item.members.iter().map(move |member| (member, Some(item)));
        members.chain(item.members.is_empty().then_some((item, None)))
    });
    for (item, container) in leaves {
        let range = line(item.range.start)..(line(item.range.end) + 1).min(lines.len());
        let (heading, named) = (
            container.map_or(0..0, head),
            query.weight_of_name(&item.name)
                + if query.points_at(&container.map_or(item.name.clone(), |owner| {
                    format!("{}.{}", owner.name, item.name)
                })) {
                    1.5 * NAMED_WEIGHT
                } else {
                    0.0
                }
                + if is_called(item) {
                    NAMED_WEIGHT / 2.0
                } else {
                    0.0
                }
                + container.map_or(0.0, |container| query.weight_of_name(&container.name) / 8.0),
        );
        if tokens.size(item.text(source)) > tokens.left * 3 / 4 {
            whole.extend(cut(range, head(item), named / 2.0));
        } else {
            whole.push(Piece {
                weight: weigh(&range) + named + if item.kind == Kind::Import { 1.0 } else { 0.0 },
                lines: range,
                heading: heading.clone(),
                is_needed: item.kind == Kind::Import || is_called(item),
            });
        }
        if matches!(item.kind, Kind::Function | Kind::Container) {
            signatures.push(Piece {
                lines: first_line(item)..first_line(item) + 1,
                heading,
                weight: named,
                is_needed: false,
            });
        }
    }
    if items.is_empty() {
        whole.extend(cut(0..lines.len(), 0..0, 0.0));
        // The start shows the file's form, and in a changelog it is where an entry goes.
        let heaviest = whole.iter().map(|piece| piece.weight).fold(0.0, f64::max);
        whole
            .first_mut()
            .into_iter()
            .for_each(|start| start.weight = heaviest);
    }
    (whole, signatures)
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
    let (mut whole, signatures) = pieces(path, source, &lines, query, &share);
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
    let items = outline::of_file(path, source);
    let mut names: Vec<String> = flatten(&items)
        .into_iter()
        .filter(|(_, item)| matches!(item.kind, Kind::Function | Kind::Container))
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
pub(super) fn test_sample(
    path: &str,
    source: &str,
    query: &Query,
    tokens: &mut Allowance,
) -> String {
    let items = outline::of_file(path, source);
    let cases = flatten(&items).into_iter().map(|(_, item)| item);
    let cases = cases.filter(|item| item.is_test_case(source) && item.text(source).len() < 1200);
    let weight = |item: &Item| query.weight_of_text(item.text(source));
    let body = match cases.max_by(|one, other| weight(one).total_cmp(&weight(other))) {
        Some(case) => {
            let imports = items
                .iter()
                .filter(|item| item.kind == Kind::Import)
                .take(12)
                .map(|item| item.code(source));
            let owner = items.iter().find(|item| {
                item.kind == Kind::Container && item.range.contains(&case.range.start)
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
