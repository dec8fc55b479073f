//! Replaces a piece of text in a file.
//!
//! An exact match is applied byte for byte. A match that differs only in indentation is applied
//! with the file's indentation. Text that matches in several places is refused.

use std::collections::HashSet;

use super::indent::match_indentation;
use super::line_ends::keeping_line_ends;
use crate::text::identifiers;

const DIVIDER: &str = "=======\n";
const ALREADY_MADE: &str = "The file has this change already, so it was not made again.";
const MAX_MATCHES_LISTED: usize = 6;
const MAX_NEAREST_LINES: usize = 12;

/// Where a patch says that its hunk belongs.
#[derive(Default)]
pub(super) struct LocationHint<'a> {
    /// The number of the hunk's first line.
    pub line: Option<usize>,
    /// The start of a line above the hunk. May be empty.
    pub below: &'a str,
}

/// Replaces the only occurrence of `old` in `source`.
pub(crate) fn replace_text(source: &str, old: &str, new: &str) -> Result<String, String> {
    let gives_own_line_ends = old.contains('\r') || new.contains('\r') || old == source;
    if gives_own_line_ends {
        return replace_substring(source, old, new);
    }
    keeping_line_ends(source, |source| replace_substring(source, old, new))
}

fn replace_substring(source: &str, old: &str, new: &str) -> Result<String, String> {
    if old.is_empty() || !source.contains(old) {
        return replace_lines(source, old, new, &LocationHint::default());
    }
    if source.find(old) != source.rfind(old) {
        let line_indices = source
            .match_indices(old)
            .map(|(offset, _)| source[..offset].matches('\n').count());
        return Err(ambiguous_match(line_indices));
    }
    if is_already_added(source, old, new) {
        return Err(ALREADY_MADE.to_owned());
    }
    Ok(source.replacen(old, new, 1))
}

/// Applies a search block that was split at its first `=======`.
///
/// That line may be content, such as a heading's underline. The real divider is the last one for
/// which the file has all the text above it.
pub(super) fn apply_search_block(
    source: &str,
    search: &str,
    replace: &str,
) -> Result<String, String> {
    let no_hint = LocationHint::default();
    for (offset, _) in replace.rmatch_indices(DIVIDER) {
        let above = &replace[..offset];
        let starts_a_line = above.is_empty() || above.ends_with('\n');
        let longer_search = format!("{search}{DIVIDER}{above}");
        if starts_a_line && source.contains(longer_search.trim_matches('\n')) {
            let below = &replace[offset + DIVIDER.len()..];
            return replace_lines(source, &longer_search, below, &no_hint);
        }
    }
    // The divider may be a heading's underline. The file's own underline would then end up below the new one.
    if replace.contains(DIVIDER) && source.contains(&format!("{search}{DIVIDER}")) {
        return Err(
            "It is not clear which `=======` is the divider. Search for lines without one, or send a unified diff."
                .to_owned(),
        );
    }
    replace_lines(source, search, replace, &no_hint)
}

/// Replaces the lines that match `search`. Where several places match, `hint` may choose one.
pub(super) fn replace_lines(
    source: &str,
    search: &str,
    replace: &str,
    hint: &LocationHint,
) -> Result<String, String> {
    if search.trim().is_empty() {
        if source.trim().is_empty() {
            return Ok(replace.to_owned());
        }
        return Err("The text to replace is empty. Copy it from the file.".to_owned());
    }
    if is_already_added(source, search, replace) && source.matches(search).count() == 1 {
        return Err(ALREADY_MADE.to_owned());
    }
    let lines: Vec<&str> = source.split_inclusive('\n').collect();
    let wanted: Vec<&str> = search.trim_matches('\n').lines().collect();
    let mut matches = find_matches(&lines, &wanted, str::trim_end);
    if matches.is_empty() {
        matches = find_matches(&lines, &wanted, str::trim);
    }
    if let Some(start) = hint.choose(&lines, &matches) {
        matches = vec![start];
    }
    match matches[..] {
        [start] => {
            let end = start + wanted.len();
            let new = fit_replacement(source, &lines[start..end].concat(), search, replace)?;
            Ok([lines[..start].concat(), new, lines[end..].concat()].concat())
        }
        // The search text may be only a part of a line.
        [] if source.matches(search.trim()).count() == 1 && !replace.trim().contains('\n') => {
            Ok(source.replacen(search.trim(), replace.trim(), 1))
        }
        [] => Err(format!(
            "The text to replace is not in the file. The nearest lines are:\n{}",
            most_similar_lines(&lines, &wanted)
        )),
        _ => Err(ambiguous_match(matches.into_iter())),
    }
}

impl LocationHint<'_> {
    /// The first match below the hint's text, or else the match at exactly the hint's line.
    fn choose(&self, lines: &[&str], matches: &[usize]) -> Option<usize> {
        if !self.below.is_empty()
            && let Some(anchor) = lines
                .iter()
                .position(|line| line.trim_start().starts_with(self.below))
            && let Some(start) = matches.iter().find(|start| **start >= anchor)
        {
            return Some(*start);
        }
        matches
            .iter()
            .copied()
            .find(|start| self.line == Some(start + 1))
    }
}

/// The indices at which `wanted` occurs in `lines`, when each line is compared after `trim`.
fn find_matches(lines: &[&str], wanted: &[&str], trim: fn(&str) -> &str) -> Vec<usize> {
    let mut starts = Vec::new();
    for (start, window) in lines.windows(wanted.len()).enumerate() {
        if window
            .iter()
            .zip(wanted)
            .all(|(line, wanted)| trim(line) == trim(wanted))
        {
            starts.push(start);
        }
    }
    starts
}

/// `replace` with the indentation and the last line end of `found`, which `search` matched.
fn fit_replacement(
    source: &str,
    found: &str,
    search: &str,
    replace: &str,
) -> Result<String, String> {
    let replace = trim_shared_blank_lines(search, replace);
    let Some(mut new) = match_indentation(source, found, search, &replace) else {
        return Err(format!(
            "The file indents these lines otherwise. Copy them as they are:\n{found}"
        ));
    };
    if !new.is_empty() && found.ends_with('\n') {
        new.push('\n');
    }
    Ok(new)
}

/// Blank lines around `search` are ignored in matching, so as many are trimmed from `replace`. Its
/// last line end is trimmed too. A blank line that the edit adds is kept.
fn trim_shared_blank_lines(search: &str, replace: &str) -> String {
    if replace.trim().is_empty() {
        return String::new();
    }
    let added_above = leading_newlines(replace).saturating_sub(leading_newlines(search));
    let added_below = trailing_newlines(replace).saturating_sub(trailing_newlines(search).max(1));
    format!(
        "{}{}{}",
        "\n".repeat(added_above),
        replace.trim_matches('\n'),
        "\n".repeat(added_below)
    )
}

fn leading_newlines(text: &str) -> usize {
    text.len() - text.trim_start_matches('\n').len()
}

fn trailing_newlines(text: &str) -> usize {
    text.len() - text.trim_end_matches('\n').len()
}

/// An edit that only adds lines still matches after it is made, so it could be made twice.
fn is_already_added(source: &str, old: &str, new: &str) -> bool {
    new.lines().count() > old.lines().count() && new.contains(old) && source.contains(new)
}

fn ambiguous_match(line_indices: impl Iterator<Item = usize>) -> String {
    let numbers: Vec<String> = line_indices
        .take(MAX_MATCHES_LISTED)
        .map(|index| (index + 1).to_string())
        .collect();
    format!(
        "The text to replace stands in several places (lines {}). Add neighbouring lines, so that only one fits.",
        numbers.join(", ")
    )
}

/// The lines that share the most words with `wanted`, with a line of context on each side.
fn most_similar_lines(lines: &[&str], wanted: &[&str]) -> String {
    let wanted_words: HashSet<&str> = wanted.iter().flat_map(|line| identifiers(line)).collect();
    let scores: Vec<i32> = lines
        .iter()
        .map(|line| similarity(line, &wanted_words))
        .collect();
    let length = wanted.len().clamp(1, MAX_NEAREST_LINES);
    let mut best_start = 0;
    let mut best_score = i32::MIN;
    for (start, window) in scores.windows(length).enumerate() {
        let score = window.iter().sum();
        if score > best_score {
            best_start = start;
            best_score = score;
        }
    }
    let shown = lines
        .iter()
        .skip(best_start.saturating_sub(1))
        .take(length + 2);
    shown.copied().collect()
}

fn similarity(line: &str, wanted_words: &HashSet<&str>) -> i32 {
    identifiers(line)
        .map(|word| if wanted_words.contains(word) { 2 } else { -1 })
        .sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SOURCE: &str = "def f():\n    if a:\n        b()\n    b()\n";

    #[test]
    fn indentation_is_tolerated_and_restored() {
        assert_eq!(
            apply_search_block(SOURCE, "if a:\n    b()\n", "if c:\n    d()\n").unwrap(),
            "def f():\n    if c:\n        d()\n    b()\n"
        );
    }

    #[test]
    fn an_exact_match_after_its_indentation_is_not_improved() {
        let source = "for word in words:\n    total += int(word)\nprint(total)\n";
        let edited = replace_text(
            source,
            "total += int(word)\nprint(total)",
            "total += float(word)\nprint(total)",
        );
        assert_eq!(edited.unwrap(), source.replace("int(word", "float(word"));
    }

    #[test]
    fn a_loose_match_takes_the_files_tabs() {
        let source = "def f(a):\n\tif a:\n\t\treturn 1\n";
        let new = "    if a:\n        if b:\n            return 2";
        let edited = replace_text(source, "    if a:\n        return 1", new);
        assert_eq!(
            edited.unwrap(),
            "def f(a):\n\tif a:\n\t\tif b:\n\t\t\treturn 2\n"
        );
    }

    #[test]
    fn a_loose_match_of_another_shape_is_refused_with_the_real_lines() {
        let refusal = replace_text(SOURCE, "if a:\nb()", "if c:\nb()").unwrap_err();
        assert!(refusal.contains("    if a:\n        b()"), "{refusal}");
    }

    #[test]
    fn an_addition_is_not_made_twice() {
        let once = replace_text("a\n", "a\n", "a\nb\n").unwrap();
        assert!(
            replace_text(&once, "a\n", "a\nb\n")
                .unwrap_err()
                .contains("already")
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(8))]

        #[test]
        fn an_exact_edit_changes_only_its_span(
            before in "[ab \t\né]{0,30}",
            old in "[ab \t\n]{0,8}X[ab \t\n]{0,8}",
            after in "[ab \t\né]{0,30}",
            new in "[abY \t\n]{0,16}",
        ) {
            let edited = replace_text(&format!("{before}{old}{after}"), &old, &new);
            prop_assert_eq!(edited, Ok(format!("{before}{new}{after}")));
        }
    }

    #[test]
    fn an_ambiguous_block_is_never_applied() {
        assert!(
            apply_search_block(SOURCE, "b()\n", "c()\n")
                .unwrap_err()
                .contains("lines 3, 4")
        );
    }

    #[test]
    fn a_miss_shows_the_nearest_lines() {
        assert!(
            apply_search_block(SOURCE, "if a is None:\n", "")
                .unwrap_err()
                .contains("    if a:\n")
        );
    }

    #[test]
    fn a_hint_chooses_among_equal_lines() {
        let source = "def f():\n    a\ndef g():\n    a\n";
        let first_changed = "def f():\n    b\ndef g():\n    a\n";
        let second_changed = "def f():\n    a\ndef g():\n    b\n";
        let table = [
            (Some(2), "", Some(first_changed)),
            (Some(4), "", Some(second_changed)),
            (Some(2), "def g", Some(second_changed)),
            (Some(3), "", None),
        ];
        for (line, below, expected) in table {
            let edited = replace_lines(source, "    a\n", "    b\n", &LocationHint { line, below });
            assert_eq!(edited.ok().as_deref(), expected, "{line:?} {below}");
        }
    }

    #[test]
    fn an_underline_is_not_taken_for_the_divider() {
        let edited = apply_search_block("Title\n=======\n", "Title\n", "=======\nName\n=======\n");
        assert_eq!(edited.unwrap(), "Name\n=======\n");
    }
}
