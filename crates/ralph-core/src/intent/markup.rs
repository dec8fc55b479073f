//! Finds code spans, fenced blocks and list markers in a piece of Markdown, such as one requirement.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::text::regex;

/// Inline code, such as `` `total(x)` ``.
pub(super) struct CodeSpan<'a> {
    /// The text between the backticks.
    pub code: &'a str,
    /// The place of the span, backticks included.
    pub range: Range<usize>,
}

/// The text after the bullet or number, if `line` is an item of a list.
pub(super) fn item_text(line: &str) -> Option<&str> {
    let (marker, text) = line.trim_start().split_once([' ', '\t'])?;
    let is_bullet = matches!(marker, "-" | "*" | "+");
    let is_number = marker
        .strip_suffix(['.', ')'])
        .is_some_and(|number| number.parse::<u32>().is_ok());
    (is_bullet || is_number).then_some(text)
}

/// A copy of `text` with no indentation, list markers or HTML. Every other byte keeps its offset.
///
/// A requirement is cut out of its list, so the parser would take its nested lines for indented code.
/// The parser would also skip the code spans inside an HTML block.
fn flatten(text: &str) -> String {
    let mut flat = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let content = item_text(line).unwrap_or(line);
        let content = content.trim_start_matches([' ', '\t']);
        flat += &"\n".repeat(line.len() - content.len());
        flat += &detach_fence(content).replace('<', "?");
    }
    flat
}

/// People often type a fence at the end of a line of text. The parser would miss it, and take the
/// rest of the text for code. This overwrites the character before such a fence with a line end.
fn detach_fence(line: &str) -> String {
    let mut line = line.to_owned();
    if let Some(before) = line.trim_end().strip_suffix("```")
        && !before.contains("```")
        && let Some((start, last)) = before.char_indices().next_back()
        && last != '`'
    {
        line.replace_range(start..before.len(), &"\n".repeat(last.len_utf8()));
    }
    line
}

/// The code spans of `text`, except those that run over more than one line.
pub(super) fn find_code_spans(text: &str) -> Vec<CodeSpan<'_>> {
    let flat = flatten(text);
    let mut spans = Vec::new();
    for (event, range) in Parser::new(&flat).into_offset_iter() {
        // The parser joins the lines of a span, so only a one-line span can be located in the source text.
        if let Event::Code(code) = event
            && let Some(offset) = flat[range.clone()].find(&*code)
        {
            let start = range.start + offset;
            spans.push(CodeSpan {
                code: &text[start..start + code.len()],
                range,
            });
        }
    }
    spans
}

/// The text inside each code span of `text`.
pub(crate) fn code_spans(text: &str) -> impl Iterator<Item = &str> {
    find_code_spans(text).into_iter().map(|span| span.code)
}

/// The place of each fenced block in `text`, fences included.
pub(super) fn find_fenced_blocks(text: &str) -> Vec<Range<usize>> {
    Parser::new(&flatten(text))
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_))))
        .map(|(_, range)| range)
        .collect()
}

/// The parts of `text` before, between and after `holes`, which must be in order.
pub(super) fn text_around<'a>(text: &'a str, holes: &[Range<usize>]) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for hole in holes {
        parts.extend(text.get(start..hole.start));
        start = hole.end;
    }
    parts.extend(text.get(start..));
    parts
}

/// `text` with a paragraph break in place of each fenced block.
pub(crate) fn without_fenced_blocks(text: &str) -> String {
    text_around(text, &find_fenced_blocks(text)).join("\n\n")
}

/// `text` with a closing fence, if it ends inside a fenced block. Any text that is added to it then stays prose.
pub(super) fn with_closed_fence(text: &str) -> String {
    let continued = format!("{text}\n\nmore");
    match find_fenced_blocks(&continued).last() {
        Some(block) if block.end == continued.len() => {
            let opening = continued[block.start..].chars();
            let fence: String = opening.take_while(|it| matches!(it, '`' | '~')).collect();
            format!("{text}\n{fence}")
        }
        _ => text.to_owned(),
    }
}

/// `text` without its images, in Markdown or in HTML, and their count.
pub(super) fn without_images(text: &str) -> (String, usize) {
    let mut images = Vec::new();
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::Image { .. }) => images.push(range),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                let tags = regex!(r"(?i)<img\b[^>]*>").find_iter(&text[range.clone()]);
                images.extend(tags.map(|tag| range.start + tag.start()..range.start + tag.end()));
            }
            _ => {}
        }
    }
    (text_around(text, &images).concat(), images.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_item_begins_with_a_bullet_or_a_number() {
        let table = [
            ("- a", Some("a")),
            ("  * a", Some("a")),
            ("12) a", Some("a")),
            ("1.5 times", None),
            ("-a b", None),
        ];
        for (line, expected) in table {
            assert_eq!(item_text(line), expected, "{line}");
        }
    }

    #[test]
    fn code_spans_are_found_at_any_depth_but_not_in_a_fenced_block() {
        let table: [(&str, &[&str]); 8] = [
            ("Call `f(x)` and `g`.", &["f(x)", "g"]),
            ("Quote ``a ` b``.", &["a ` b"]),
            ("Run `tool <file>`.", &["tool <file>"]),
            ("It has:\n\n      - `add`", &["add"]),
            ("<details>\n`add`\n</details>", &["add"]),
            ("```\n`a`\n```\n`b`", &["b"]),
            ("~~~\n`a`\n~~~\n`b`", &["b"]),
            ("`a\nb` and `c`", &["c"]),
        ];
        for (text, expected) in table {
            assert_eq!(Vec::from_iter(code_spans(text)), expected, "{text}");
        }
    }

    #[test]
    fn fenced_blocks_are_removed_at_any_depth() {
        let table = [
            "a\n```\ncode\n```\nb",
            "a\n```\ncodé```\nb",
            "a ```\ncode\n```\nb",
            "a\n~~~sh\ncode\n~~~\nb",
            "a\n      ```\n      code\n      ```\n      b",
            "a\n````\n```\ncode\n```\n````\nb",
        ];
        for text in table {
            let prose = without_fenced_blocks(text);
            assert_eq!(Vec::from_iter(prose.split_whitespace()), ["a", "b"]);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(3))]

        #[test]
        fn a_span_points_at_its_backticks(text in "(`|```|- |> |\u{a0}|[aé語< \t\n\\\\]){0,30}") {
            for span in find_code_spans(&text) {
                let written = &text[span.range];
                prop_assert!(written.starts_with('`') && written.contains(span.code));
            }
        }
    }
}
