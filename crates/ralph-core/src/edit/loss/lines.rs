//! Classifies the lines of a diff: remarks, edited lines, named sections and rewritten functions.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use similar::TextDiff;

use crate::code::outline::{self, ItemKind};
use crate::code::syntax;
use crate::edit::indent::indent_of;
use crate::edit::seen::has_words;
use crate::text::{extension, has_word, identifiers};

/// Pairing compares each old line with each new one, so it is skipped for a large hunk.
const MAX_COMPARISONS: usize = 40_000;
const MAX_BYTES_COMPARED: usize = 1000;
/// A new line that is more similar than this to an old one is an edit of it.
const SIMILARITY_OF_AN_EDIT: f32 = 0.6;

/// Whether a line is a comment, an ellipsis, or an aside in brackets.
pub(super) fn is_remark(path: &str, line: &str) -> bool {
    const OPENERS: [&str; 11] = [
        "//", "/*", "{/*", "<!--", "-- ", "; ", "% ", ".. ", "...", "…", "[...",
    ];
    let line = line.trim();
    if line.starts_with('#') {
        return !matches!(extension(path), "md" | "markdown" | "css");
    }
    if let Some(aside) = line
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
    {
        return aside.contains(' ') && !aside.contains(['(', ')']);
    }
    OPENERS.iter().any(|opener| line.starts_with(opener))
}

/// For each old line, the index of the new line that is an edit of it. Pairs never cross.
pub(super) fn pair_edited_lines(path: &str, old: &[&str], new: &[&str]) -> Vec<Option<usize>> {
    let mut edited_into = vec![None; old.len()];
    if old.len() * new.len() > MAX_COMPARISONS {
        return edited_into;
    }
    let mut first_unpaired = 0;
    for (new_index, line) in new.iter().enumerate() {
        if has_words(line)
            && let Some(offset) = find_most_similar(path, line, &old[first_unpaired..])
        {
            edited_into[first_unpaired + offset] = Some(new_index);
            first_unpaired += offset + 1;
        }
    }
    edited_into
}

/// `None` if no candidate is similar enough. A remark is only ever an edit of another remark.
fn find_most_similar(path: &str, line: &str, candidates: &[&str]) -> Option<usize> {
    let mut best = None;
    let mut similarity_to_beat = SIMILARITY_OF_AN_EDIT;
    for (index, candidate) in candidates.iter().enumerate() {
        if is_remark(path, candidate) != is_remark(path, line)
            || candidate.len() + line.len() >= MAX_BYTES_COMPARED
        {
            continue;
        }
        let similarity = TextDiff::from_chars(line.trim(), candidate.trim()).ratio();
        if similarity > similarity_to_beat {
            best = Some(index);
            similarity_to_beat = similarity;
        }
    }
    best
}

/// For each line, whether it is in a section that `text` names. A section starts at a heading, or,
/// if there are no headings, at one of the least indented lines.
pub(super) fn in_named_sections(lines: &[&str], text: &str) -> Vec<bool> {
    let has_headings = lines.iter().any(|line| is_heading(line));
    let least_indent = lines
        .iter()
        .filter(|line| has_words(line))
        .map(|line| indent_of(line).len())
        .min();
    let text = text.to_lowercase();
    let mut is_named = false;
    let mut result = Vec::new();
    for line in lines {
        let starts_section = if has_headings {
            is_heading(line)
        } else {
            has_words(line) && Some(indent_of(line).len()) == least_indent
        };
        if starts_section {
            let name = identifiers(line).next();
            is_named = name.is_some_and(|name| has_word(&text, &name.to_lowercase()));
        }
        result.push(is_named);
    }
    result
}

fn is_heading(line: &str) -> bool {
    line.starts_with(['[', '#'])
}

/// The line ranges, in the old text, of the functions that were rewritten.
///
/// A diff cuts such a function into hunks wherever two lines happen to agree. One of those hunks
/// can look like a loss, although the function as a whole has lost nothing.
pub(super) fn rewritten_functions(path: &str, old: &str, new: &str) -> Vec<Range<usize>> {
    let old = syntax::without_comments(path, old);
    let new = syntax::without_comments(path, new);
    let new_functions = functions_by_name(path, &new);
    let mut line_ranges = Vec::new();
    for (name, range) in functions_by_name(path, &old) {
        if let Some(new_range) = new_functions.get(&name)
            && is_written_anew(&old[range.clone()], &new[new_range.clone()])
        {
            let first_line = old[..range.start].matches('\n').count();
            let last_line = old[..range.end].matches('\n').count();
            line_ranges.push(first_line..last_line + 1);
        }
    }
    line_ranges
}

fn functions_by_name(path: &str, source: &str) -> HashMap<String, Range<usize>> {
    outline::flatten(&outline::file_items(path, source))
        .into_iter()
        .filter(|(_, item)| item.kind == ItemKind::Function)
        .map(|(name, item)| (name, item.range.clone()))
        .collect()
}

/// Whether a function is mostly new, and about as long as before or longer.
fn is_written_anew(old: &str, new: &str) -> bool {
    let old_lines = distinct_lines(old);
    let new_lines = distinct_lines(new);
    let removed = old_lines.difference(&new_lines).count();
    let added = new_lines.difference(&old_lines).count();
    added >= 4 && 2 * added > new_lines.len() && removed <= added + 2
}

fn distinct_lines(code: &str) -> HashSet<&str> {
    code.lines()
        .map(str::trim)
        .filter(|line| has_words(line))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remark_depends_on_the_kind_of_file() {
        let table = [
            ("a.py", "  # as before", true),
            ("a.sql", "-- ...", true),
            ("a.md", "(and so on)", true),
            ("a.md", "# Title", false),
            ("a.css", "#menu {", false),
            ("a.lisp", "(f (g x))", false),
        ];
        for (path, line, expected) in table {
            assert_eq!(is_remark(path, line), expected, "{line}");
        }
    }

    #[test]
    fn an_edited_line_pairs_with_its_old_form_and_a_comment_does_not() {
        let old = ["port = 80", "workers = 2", "host = relay"];
        let new = ["workers = 8", "# host = relay"];
        assert_eq!(
            pair_edited_lines("a.ini", &old, &new),
            [None, Some(0), None]
        );
    }

    #[test]
    fn a_section_runs_from_its_heading_or_key_to_the_next() {
        for lines in [
            ["[Mail]", "host = a", "[web]", "mail = b"],
            ["mail:", "  host: a", "web:", "  mail: b"],
        ] {
            assert_eq!(
                in_named_sections(&lines, "Remove mail."),
                [true, true, false, false]
            );
        }
    }
}
