//! Finds the path that a reply gives for a block.

use super::Placement;
use super::path::looks_like_path;
use crate::prose::is_prose;

/// The Markdown and punctuation that models put around a path.
const DECORATION: &[char] = &['`', '*', '"', '\'', ':', ',', '(', ')', '[', ']', ' ', '\t'];
/// Words that may precede the path, as in `File: a.py`. The first that matches is used.
const INTRODUCTIONS: [&str; 9] = [
    "filename",
    "file",
    "path",
    "append to",
    "append",
    "edit",
    "write",
    "create",
    "update",
];

/// A block's path stands after its opening fence (in `info`), on the line above it, or in a comment
/// on its first line.
pub(super) fn find_path(line_above: &str, info: &str, body: &str) -> Option<String> {
    path_in_info(info)
        .or_else(|| parse_path_line(line_above))
        .or_else(|| path_in_first_comment(body))
}

pub(super) fn placement(line_above: &str, info: &str) -> Placement {
    let sentence = line_above
        .trim_start_matches(['#', '*', ' '])
        .to_lowercase();
    if sentence.starts_with("append") || info.split(' ').any(|word| word == "append") {
        Placement::Append
    } else {
        Placement::AsAsked
    }
}

/// The path on a line that says nothing else, such as `### src/a.py` or `File: **a.py**`.
pub(super) fn parse_path_line(line: &str) -> Option<String> {
    let text = strip_decoration(line.trim().trim_start_matches(['#', '-', '>']));
    let text = strip_list_number(text);
    let introduced = strip_introduction(text);
    let path = introduced.unwrap_or(text);
    if !looks_like_path(path) {
        return None;
    }
    if !path.contains(' ') {
        return Some(path.to_owned());
    }
    // A path with spaces must be delimited, as by backticks. Otherwise every short sentence would be a path.
    let is_in_backticks = line.contains(&format!("`{path}`"));
    let follows_a_colon = introduced.is_some() && line.contains(": ");
    let is_short_heading =
        !is_prose(path) && path.matches(' ').count() < 3 && line.trim_end().ends_with(':');
    (is_in_backticks || follows_a_colon || is_short_heading).then(|| path.to_owned())
}

/// The path in `sentence`, if it has exactly one.
pub(super) fn only_path_in(sentence: &str) -> Option<String> {
    let paths: Vec<&str> = sentence
        .split_whitespace()
        .map(|word| strip_decoration(word.trim_end_matches('.')))
        .filter(|word| looks_like_path(word))
        .collect();
    match paths[..] {
        [path] => Some(path.to_owned()),
        _ => None,
    }
}

fn path_in_info(info: &str) -> Option<String> {
    info.split([' ', ':', '='])
        .map(|word| word.trim_matches(['"', '\'', '{', '}']))
        .find(|word| looks_like_path(word))
        .map(str::to_owned)
}

fn path_in_first_comment(body: &str) -> Option<String> {
    let first_line = body.lines().next()?.trim();
    let comment = ["# ", "// ", "<!-- ", "/* "]
        .iter()
        .find_map(|opener| first_line.strip_prefix(opener))?;
    parse_path_line(comment.trim_end_matches("-->").trim_end_matches("*/"))
}

/// Trims the decoration from `text`. The opening bracket of a path such as `[id].js` stays.
fn strip_decoration(text: &str) -> &str {
    let bare = text.trim_matches(DECORATION);
    let start = text.len() - text.trim_start_matches(DECORATION).len();
    let end = start + bare.len();
    let has_unopened_bracket = bare.matches(']').count() > bare.matches('[').count()
        || bare.matches(')').count() > bare.matches('(').count();
    if has_unopened_bracket && text[..start].ends_with(['[', '(']) {
        &text[start - 1..end]
    } else {
        bare
    }
}

fn strip_list_number(text: &str) -> &str {
    match text.split_once(". ") {
        Some((number, rest)) if number.parse::<u8>().is_ok() => strip_decoration(rest),
        _ => text,
    }
}

fn strip_introduction(text: &str) -> Option<&str> {
    for introduction in INTRODUCTIONS {
        if let Some((start, rest)) = text.split_at_checked(introduction.len())
            && start.eq_ignore_ascii_case(introduction)
            && rest.starts_with([':', ' ', '*'])
        {
            return Some(strip_decoration(rest));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_names_a_file_only_if_it_says_nothing_else() {
        let table = [
            ("src/a.py", Some("src/a.py")),
            ("src/a.py:", Some("src/a.py")),
            ("### src/a.py", Some("src/a.py")),
            ("**src/a.py**", Some("src/a.py")),
            ("File: `src/a.py`", Some("src/a.py")),
            ("1. `src/a.py`:", Some("src/a.py")),
            ("`[id].js`", Some("[id].js")),
            ("`mes données/é.py`", Some("mes données/é.py")),
            ("File: my notes.md", Some("my notes.md")),
            ("python", None),
            ("### name", None),
            ("Here is how to use a.py:", None),
            ("see also a.py", None),
        ];
        for (line, expected) in table {
            assert_eq!(parse_path_line(line).as_deref(), expected, "{line}");
        }
    }

    #[test]
    fn the_fence_outranks_the_line_above_which_outranks_a_comment() {
        let table = [
            ("b.py", "python a.py", "a.py"),
            ("b.py", "python title=\"a.py\"", "a.py"),
            ("b.py", "python", "b.py"),
            ("Like this:", "python", "c.py"),
        ];
        for (line_above, info, expected) in table {
            let path = find_path(line_above, info, "# c.py\nx = 1\n");
            assert_eq!(path.as_deref(), Some(expected), "{line_above} {info}");
        }
    }

    #[test]
    fn a_sentence_with_two_paths_gives_no_hint() {
        assert_eq!(only_path_in("Now for `a.py`.").as_deref(), Some("a.py"));
        assert_eq!(only_path_in("Now for a.py and b.py:"), None);
    }

    #[test]
    fn a_block_is_appended_if_its_label_says_so() {
        let table = [
            ("Append to a.py", "", Placement::Append),
            ("a.py", "python append", Placement::Append),
            ("This will append a row:", "python", Placement::AsAsked),
        ];
        for (line_above, info, expected) in table {
            assert_eq!(placement(line_above, info), expected, "{line_above}");
        }
    }
}
