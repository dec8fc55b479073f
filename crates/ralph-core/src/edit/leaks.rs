//! Notices when the format of the conversation leaks into a file: the line numbers of `read`, the
//! escapes of JSON, or the closing tag of a tool call.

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
/// The rows of a table may well start with their number.
const TABLE_EXTENSIONS: [&str; 4] = ["csv", "tsv", "psv", "dat"];
/// Each escape costs a scan of its line, so only this many are looked at.
const MAX_ESCAPES_IN_LINE: usize = 20;

/// The reason to refuse an edit, if something leaked into it. `sent` is the model's text, and `old` and `new` are the
/// file before and after the edit.
pub(crate) fn find_leak(path: &str, old: &str, new: &str, sent: &str) -> Option<String> {
    if has_line_numbers(path, sent) && !has_line_numbers(path, old) {
        return Some(
            "Each line starts with a line number. Send the lines without their numbers.".to_owned(),
        );
    }
    if has_escaped_line_ends(path, old, new, sent) {
        return Some("Its line ends are a backslash and an `n`. Send real line ends.".to_owned());
    }
    let tag = CALL_TAGS.into_iter().find(|tag| {
        ends_with_closing_tag(sent, tag) && count_unopened(new, tag) > count_unopened(old, tag)
    })?;
    Some(format!(
        "It ends in `</{tag}>`, which is part of the call and not of the file. Send it without that."
    ))
}

/// Whether every line starts with a number, and the numbers count up by one.
fn has_line_numbers(path: &str, text: &str) -> bool {
    if TABLE_EXTENSIONS.contains(&extension(path)) {
        return false;
    }
    // In prose or data, a number before a tab or a colon may be content.
    let separators: &[char] = if code::is_source(path) {
        &['|', '→', '\t', ':']
    } else {
        &['|', '→']
    };
    let numbers: Option<Vec<usize>> = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| line.split_once(separators)?.0.trim().parse().ok())
        .collect();
    let numbers = numbers.unwrap_or_default();
    numbers.len() > 1
        && numbers
            .array_windows()
            .all(|[above, below]| below.checked_sub(*above) == Some(1))
}

/// Whether the model sent several lines as one, with a backslash and an `n` between them.
fn has_escaped_line_ends(path: &str, old: &str, new: &str, sent: &str) -> bool {
    let is_one_line = !sent.trim_end().contains('\n');
    // Many TeX commands start with `\n`.
    if !is_one_line || !sent.contains("\\n") || extension(path) == "tex" {
        return false;
    }
    if count_bare_escapes(path, new) <= count_bare_escapes(path, old) {
        return false;
    }
    // In code, an escape that parses is part of a pattern or a string, unless a comment hides it.
    // In shell, every escape parses.
    match code::language_of(path) {
        Some(language) if language.name != "shell" => {
            code::new_syntax_error(path, old, new).is_some()
                || count_escapes_in_comments(path, new) > count_escapes_in_comments(path, old)
        }
        _ => true,
    }
}

fn count_escapes_in_comments(path: &str, text: &str) -> usize {
    let in_code = count_bare_escapes(path, &syntax::without_comments(path, text));
    count_bare_escapes(path, text).saturating_sub(in_code)
}

/// How often `\n` stands where a line end could be, and not in a string or a Windows path.
fn count_bare_escapes(path: &str, text: &str) -> usize {
    let mut literals = syntax::find_marks(path, text, &["literal"]);
    literals.retain(|range| text[range.clone()].contains('\\'));
    let mut count = 0;
    for line in syntax::blanked(text, literals).lines() {
        let has_windows_path = line.split(' ').any(|word| word.get(1..3) == Some(":\\"));
        if !has_windows_path {
            let escapes = line.match_indices("\\n").take(MAX_ESCAPES_IN_LINE);
            count += escapes
                .filter(|(offset, _)| may_end_a_line(&line[..*offset]))
                .count();
        }
    }
    count
}

fn may_end_a_line(text: &str) -> bool {
    let has_open_quote = ['"', '\'', '`']
        .iter()
        .any(|quote| text.matches(*quote).count() % 2 == 1);
    !has_open_quote && !text.is_empty() && !text.ends_with([' ', '\\', '(', '/'])
}

/// A tag after a space does not count. There, a sentence is talking about the tag.
fn ends_with_closing_tag(text: &str, tag: &str) -> bool {
    let before = text.trim_end().strip_suffix(&format!("</{tag}>"));
    before.is_some_and(|before| !before.ends_with(' '))
}

/// How many more times `tag` is closed than opened.
fn count_unopened(text: &str, tag: &str) -> usize {
    let opened = text.matches(&format!("<{tag}")).count();
    let closed = text.matches(&format!("</{tag}>")).count();
    closed.saturating_sub(opened)
}

#[cfg(test)]
mod tests {
    use super::find_leak;

    #[test]
    fn a_leak_is_refused_with_its_cause() {
        let table = [
            ("a.py", "1 | def f():\n2 |     pass\n", "line number"),
            ("notes.md", "1 | # Notes\n2 | \n3 | Text\n", "line number"),
            ("a.py", "def f():\\n    return 1\\n", "backslash"),
            ("a.py", "x = 1  # one\\ny = 2", "backslash"),
            ("app.ini", "port=1\\nhost=b", "backslash"),
            ("a.sh", "echo a\\necho b", "backslash"),
            ("notes.md", "Text\n</function></tool_call>", "</tool_call>"),
        ];
        for (path, text, cause) in table {
            let refusal = find_leak(path, "", text, text).unwrap_or_default();
            assert!(refusal.contains(cause), "{text}: {refusal}");
        }
    }

    #[test]
    fn content_that_only_resembles_a_leak_is_saved() {
        let table = [
            ("rows.psv", "1|apple\n2|pear\n"),
            ("steps.md", "1. Mix\n2. Bake\n"),
            ("a.py", "print('a\\nb')"),
            ("a.js", "const lines = text.split(/\\r?\\n/);"),
            ("a.sh", "printf 'a\\n'"),
            ("notes.md", "Lines end in \\n, or in `\\r\\n`. See C:\\new."),
            (
                "calls.md",
                "<tool_call>\n<function=read></function></tool_call>",
            ),
            ("calls.md", "A call ends in </tool_call>"),
        ];
        for (path, text) in table {
            assert_eq!(find_leak(path, "", text, text), None, "{text}");
        }
    }

    /// The apostrophe in the comment looks like an open quote, and hides the escape after it.
    #[test]
    fn a_comment_that_hides_an_escape_does_not_overflow_the_count() {
        let old = "/* it's */ x\\ny\n";
        let sent = "a\\nb";
        let refusal = find_leak("a.js", old, &format!("{old}{sent}"), sent);
        assert_eq!(refusal, None);
    }
}
