//! Puts the user's text into Markdown without changing the structure around it.
//!
//! An answer may hold a heading, a fence or a list marker by accident. So each text is tried in a
//! small intent, with the real parser. Text that would disturb that intent is quoted in a block.

use ralph_core::{Intent, Result};

pub(crate) fn parse_intent(text: &str) -> Result<Intent> {
    Intent::parse(&[("intent.md".to_owned(), text.to_owned())])
}

/// `text` as a paragraph, or quoted if it would be read as anything else.
pub(crate) fn paragraph(text: &str) -> String {
    if is_plain_prose(text.trim()) {
        text.trim().to_owned()
    } else {
        quote(text)
    }
}

/// `text` as one item of a list, quoted inside the item if it would break the list.
pub(crate) fn list_item(text: &str) -> String {
    let item = format!("- {}", indent(text).trim_start());
    if parses_as_requirement(&item, text) && parses_as_constraint(&item, text) {
        item
    } else {
        format!("- As written:\n{}", indent(&quote(text)))
    }
}

/// A fenced block. Its fence is longer than any run of backticks in `body`.
pub(crate) fn code_block(language: &str, body: &str) -> String {
    let backtick_runs = body.split(|letter| letter != '`');
    let longest_run = backtick_runs.map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).max(3));
    format!("{fence}{language}\n{}\n{fence}", body.trim_end())
}

/// Indents `text` so that it belongs to a list item. Empty lines stay empty.
pub(crate) fn indent(text: &str) -> String {
    let mut lines = Vec::new();
    for line in text.lines() {
        let margin = if line.is_empty() { "" } else { "  " };
        lines.push(format!("{margin}{line}"));
    }
    lines.join("\n")
}

/// Whether `text` holds a block of examples, and disturbs nothing that follows it.
pub(crate) fn is_example_block(text: &str) -> bool {
    parse_above_requirements(text).is_some_and(|intent| !intent.example_blocks.is_empty())
}

/// Whether `text` can be an intent's title as it is.
pub(crate) fn is_plain_title(text: &str) -> bool {
    parse_intent(&format!("# {text}\n\nx")).is_ok_and(|intent| intent.title == text)
}

/// The bar before each line keeps `$ ls` from being read as an example.
fn quote(text: &str) -> String {
    let lines: String = text.lines().map(|line| format!("| {line}\n")).collect();
    code_block("text", &lines)
}

fn is_plain_prose(text: &str) -> bool {
    if text.lines().any(may_make_a_heading) {
        return false;
    }
    parse_above_requirements(text).is_some_and(|intent| intent.example_blocks.is_empty())
}

/// A heading begins with `#`, or is underlined with `=` or `-`.
fn may_make_a_heading(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with(['#', '=']) || line.starts_with("--")
}

/// Parses a small intent that has `text` above its one requirement. `None` if the text changes
/// the requirements, or adds a constraint.
fn parse_above_requirements(text: &str) -> Option<Intent> {
    let intent = parse_intent(&format!("# T\n\n{text}\n\n## Requirements\n\n- x\n")).ok()?;
    let [requirement] = intent.requirements.as_slice() else {
        return None;
    };
    if requirement.text != "x" || !intent.constraints.is_empty() {
        return None;
    }
    Some(intent)
}

/// Whether `item` becomes one requirement with all of `text`, and leaves intact both an example
/// below it and the next item.
fn parses_as_requirement(item: &str, text: &str) -> bool {
    let trial = format!("## Requirements\n\n{item}\n\n  ```\n  $ a\n  b\n  ```\n- x\n");
    let Ok(intent) = parse_intent(&trial) else {
        return false;
    };
    let [requirement, next] = intent.requirements.as_slice() else {
        return false;
    };
    has_every_line(&requirement.text, text) && intent.example_blocks.len() == 1 && next.text == "x"
}

fn parses_as_constraint(item: &str, text: &str) -> bool {
    let trial = format!("- [ ] x\n\n## Constraints\n\n{item}\n");
    parse_intent(&trial).is_ok_and(|intent| has_every_line(&intent.constraints.concat(), text))
}

fn has_every_line(parsed: &str, text: &str) -> bool {
    text.lines().all(|line| parsed.contains(line.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paragraph_is_quoted_only_if_it_would_be_structure() {
        let table = [
            (" Guests feel ignored. ", "Guests feel ignored."),
            ("# Requirements", "```text\n| # Requirements\n```"),
            ("Title\n---", "```text\n| Title\n| ---\n```"),
            ("```", "````text\n| ```\n````"),
        ];
        for (text, expected) in table {
            assert_eq!(paragraph(text), expected);
        }
    }

    #[test]
    fn an_item_is_quoted_only_if_it_would_break_the_list() {
        let table = [
            ("It greets.", "- It greets."),
            ("It greets\nby name.", "- It greets\n  by name."),
            (
                "Run\n```",
                "- As written:\n  ````text\n  | Run\n  | ```\n  ````",
            ),
        ];
        for (text, expected) in table {
            assert_eq!(list_item(text), expected);
        }
    }
}
