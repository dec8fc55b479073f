//! Writes text from a model, an issue or a file as Markdown that shows just that text, and notifies nobody.

use ralph_core::{one_line, without_pings};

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

/// A paragraph of a commit message. Its wrapped lines are joined, since a forge would keep each line end.
pub(super) fn paragraph(text: &str) -> String {
    if text.starts_with([' ', '\t']) || text.contains("```") {
        let lines: Vec<&str> = text.lines().filter(|it| !it.starts_with("```")).collect();
        return code_block(&lines.join("\n"));
    }
    let text = format!("\n{text}").replace("\n* ", "\n- ");
    let mut parts = text.split("\n- ");
    let mut lines = Vec::from_iter(parts.next().map(line));
    lines.retain(|lead| !lead.is_empty());
    lines.extend(parts.map(|item| format!("- {}", line(item))));
    lines.join("\n")
}

/// `text` in a fence that nothing in it can close.
pub(super) fn code_block(text: &str) -> String {
    let longest_run = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    format!("{fence}\n{}\n{fence}", text.trim_matches('\n'))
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
    fn a_paragraph_keeps_its_list_and_its_code() {
        let table = [
            ("It was\nlost.", "It was lost."),
            ("So:\n- one\n  more\n* two", "So:\n- one more\n- two"),
            ("    f(`a`)", "```\n    f(`a`)\n```"),
        ];
        for (text, expected) in table {
            assert_eq!(paragraph(text), expected);
        }
    }
}
