//! Notices when the form that text travelled in has got into the text: line numbers, escapes, tags.

use crate::code::{self, syntax};
use crate::text::extension;

/// The tags that servers put around a call and its arguments.
const CALL_TAGS: [&str; 6] = [
    "tool_call",
    "function",
    "parameter",
    "invoke",
    "arg_value",
    "function_calls",
];
/// Tables whose rows may well start with their number.
const TABLES: [&str; 4] = ["csv", "tsv", "psv", "dat"];

/// Why `given` must not be saved. It turns the file's text `old` into `new`.
pub(crate) fn leak(path: &str, old: &str, new: &str, given: &str) -> Option<String> {
    if is_numbered(path, given) && !is_numbered(path, old) {
        return Some(
            "Each line starts with a line number. Send the lines without their numbers.".to_owned(),
        );
    }
    if has_escaped_line_ends(path, old, new, given) {
        return Some("Its line ends are a backslash and an `n`. Send real line ends.".to_owned());
    }
    let tag = stray_tag(old, new, given)?;
    Some(format!(
        "It ends in `</{tag}>`, which is part of the call and not of the file. Send it without that."
    ))
}

fn is_numbered(path: &str, text: &str) -> bool {
    let signs: &[char] = if code::is_source(path) {
        &['|', '→', '\t', ':']
    } else {
        &['|', '→']
    };
    let number = |line: &str| line.split_once(signs)?.0.trim().parse::<usize>().ok();
    let numbers: Option<Vec<usize>> = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(number)
        .collect();
    let numbers = numbers.unwrap_or_default();
    let counts_up = numbers.len() > 1
        && numbers
            .windows(2)
            .all(|pair| pair[1].checked_sub(pair[0]) == Some(1));
    counts_up && !TABLES.contains(&extension(path))
}

fn has_escaped_line_ends(path: &str, old: &str, new: &str, given: &str) -> bool {
    if given.trim_end().contains('\n') || !given.contains("\\n") || extension(path) == "tex" {
        return false;
    }
    let count = |text: &str| bare_escapes(path, text);
    if count(new) <= count(old) {
        return false;
    }
    // In code, an escape that parses is in a pattern or a string that the grammar does not mark.
    match code::of_path(path) {
        Some(language) if language.name != "shell" => {
            let in_comments =
                |text: &str| count(text) - count(&syntax::without_comments(path, text));
            code::new_syntax_error(path, old, new).is_some() || in_comments(new) > in_comments(old)
        }
        _ => true,
    }
}

/// How often `\n` follows other text, outside quotes, on a line that is no Windows path.
fn bare_escapes(path: &str, text: &str) -> usize {
    let literals = syntax::marked(path, text, &["literal"]);
    let text = syntax::blanked(
        text,
        literals
            .into_iter()
            .filter(|range| text[range.clone()].contains('\\')),
    );
    let in_line = |line: &str| {
        let is_bare = |before: &str| {
            let is_quoted = ['"', '\'', '`']
                .iter()
                .any(|quote| before.matches(*quote).count() % 2 == 1);
            !is_quoted && !before.is_empty() && !before.ends_with([' ', '\\', '(', '/'])
        };
        let is_path = line.split(' ').any(|word| word.get(1..3) == Some(":\\"));
        line.match_indices("\\n")
            .take(20)
            .filter(|(at, _)| !is_path && is_bare(&line[..*at]))
            .count()
    };
    text.lines().map(in_line).sum()
}

/// A closing tag at the end that nothing in the file opens.
fn stray_tag(old: &str, new: &str, given: &str) -> Option<&'static str> {
    CALL_TAGS.into_iter().find(|tag| {
        let closing = format!("</{tag}>");
        let unopened = |text: &str| {
            text.matches(&closing)
                .count()
                .saturating_sub(text.matches(&format!("<{tag}")).count())
        };
        let is_mentioned = given
            .trim_end()
            .strip_suffix(&closing)
            .is_some_and(|before| before.ends_with(' '));
        given.trim_end().ends_with(&closing) && !is_mentioned && unopened(new) > unopened(old)
    })
}

#[cfg(test)]
mod tests {
    use super::leak;

    #[test]
    fn the_transport_is_refused_and_text_about_it_is_saved() {
        let table = [
            ("a.py", "1 | def f():\n2 |     pass\n", "line number"),
            ("notes.md", "1 | # Notes\n2 | \n3 | Text\n", "line number"),
            ("a.py", "def f():\\n    return 1\\n", "backslash"),
            ("a.py", "x = 1  # one\\ny = 2", "backslash"),
            ("app.ini", "port=1\\nhost=b", "backslash"),
            ("a.sh", "echo a\\necho b", "backslash"),
            ("notes.md", "Text\n</function></tool_call>", "</tool_call>"),
            ("rows.psv", "1|apple\n2|pear\n", ""),
            ("steps.md", "1. Mix\n2. Bake\n", ""),
            ("a.py", "print('a\\nb')", ""),
            ("a.js", "const lines = text.split(/\\r?\\n/);", ""),
            ("a.sh", "printf 'a\\n'", ""),
            (
                "notes.md",
                "Lines end in \\n, or in `\\r\\n`. See C:\\new.",
                "",
            ),
            (
                "calls.md",
                "<tool_call>\n<function=read></function></tool_call>",
                "",
            ),
            ("calls.md", "A call ends in </tool_call>", ""),
        ];
        for (path, text, cause) in table {
            let found = leak(path, "", text, text).unwrap_or_default();
            assert!(
                found.contains(cause) && found.is_empty() == cause.is_empty(),
                "{text}: {found}"
            );
        }
    }
}
