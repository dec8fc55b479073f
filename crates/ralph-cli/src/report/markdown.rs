//! Writes text from a model, an issue or a file as Markdown that shows just that text, and notifies nobody.

use ralph_core::{fenced, one_line, without_pings};

use crate::view::indent;

const MAX_LINE_CHARS: usize = 2000;

/// One line of Markdown. Simple code spans stay code.
pub(super) fn line(text: &str) -> String {
    let line = one_line(text, MAX_LINE_CHARS);
    let has_paired_backticks = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let mut escaped = String::new();
    if has_paired_backticks {
        for (index, piece) in line.split('`').enumerate() {
            let is_code = index % 2 == 1;
            if is_code {
                escaped += &format!("`{piece}`");
            } else {
                escaped += &escape(piece);
            }
        }
    } else {
        escaped = escape(&line);
    }
    // These marks make a heading, a quote or a rule only at the start of a line. GitLab takes `/close` for a command.
    if escaped.starts_with(['#', '>', '-', '+', '=', '/']) {
        escaped.insert(0, '\\');
    }
    escaped
}

fn escape(text: &str) -> String {
    let characters: Vec<char> = without_pings(text).chars().collect();
    let is_in_a_word = |at: usize| {
        let is_letter = |at: usize| characters.get(at).is_some_and(|it| it.is_alphanumeric());
        at > 0 && is_letter(at - 1) && is_letter(at + 1)
    };
    let mut escaped = String::new();
    for (at, character) in characters.iter().enumerate() {
        let is_a_mark = matches!(character, '\\' | '`' | '*' | '[' | ']' | '<' | '&' | '~');
        if is_a_mark || (*character == '_' && !is_in_a_word(at)) {
            escaped.push('\\');
        }
        escaped.push(*character);
    }
    escaped
}

/// The body of a commit message, with its lists and its code. Wrapped lines are joined, since a forge keeps line ends.
pub(super) fn prose(text: &str) -> String {
    let mut parts = Vec::new();
    for (index, part) in format!("\n{text}").split("\n```").enumerate() {
        // The rest of a fence's own line is no content.
        let (_, content) = part.split_once('\n').unwrap_or_default();
        let is_code = index % 2 == 1;
        if is_code {
            parts.push(fenced("", content));
        } else {
            parts.extend(content.split("\n\n").map(paragraph));
        }
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn paragraph(text: &str) -> String {
    if text.starts_with("    ") {
        return fenced("", text);
    }
    // Each entry is the marker of an item, or none, and the words that follow it.
    let mut entries: Vec<(&str, String)> = vec![("", String::new())];
    for written in text.lines().map(str::trim) {
        match (written.split_once(' '), entries.last_mut()) {
            (Some((marker, words)), _) if is_list_marker(marker) => {
                entries.push((marker, words.to_owned()));
            }
            (_, Some((_, words))) => *words += &format!(" {written}"),
            (_, None) => {}
        }
    }
    let lines: Vec<String> = entries
        .iter()
        .map(|(marker, words)| format!("{marker} {}", line(words)).trim().to_owned())
        .filter(|text| !text.is_empty())
        .collect();
    lines.join("\n")
}

fn is_list_marker(word: &str) -> bool {
    let number = word.strip_suffix(['.', ')']);
    matches!(word, "-" | "*") || number.is_some_and(|number| number.parse::<u8>().is_ok())
}

/// A heading with a list of `items`, which are Markdown already. It is empty if there are none.
pub(super) fn section(heading: &str, items: &[String]) -> String {
    if items.is_empty() {
        return String::new();
    }
    let list: Vec<String> = items
        .iter()
        .map(|item| format!("- {}", indent(item, 2).trim_start()))
        .collect();
    format!("### {heading}\n\n{}", list.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_add_markup_or_mention_anyone() {
        let table = [
            ("# a\n# b", r"\# a # b"),
            ("<img> and `<img>`", r"\<img> and `<img>`"),
            ("one ` and *", r"one \` and \*"),
            ("``a``", r"\`\`a\`\`"),
            ("_a_ and snake_case", r"\_a\_ and snake_case"),
            ("/close", r"\/close"),
            ("ask @all about `@cache`", "ask @\u{200b}all about `@cache`"),
        ];
        for (text, expected) in table {
            assert_eq!(line(text), expected);
        }
    }

    #[test]
    fn a_message_keeps_its_lists_and_its_code() {
        let table = [
            ("It was\nlost.", "It was lost."),
            ("So:\n1. one\n  more\n2. two", "So:\n1. one more\n2. two"),
            (
                "So:\n```py\na\n\nb\n```\nDone.",
                "So:\n\n```\na\n\nb\n```\n\nDone.",
            ),
            ("    f(`a`)", "```\n    f(`a`)\n```"),
        ];
        for (text, expected) in table {
            assert_eq!(prose(text), expected);
        }
    }
}
