//! Turns what only looks like Markdown, such as `•` bullets and `##Headings`, into Markdown.
//! No line is added or removed, so line numbers in messages stay right.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::elements::WITH_FRONT_MATTER;
use crate::text::regex;

/// `text` as proper Markdown. Code blocks, HTML and front matter are left as they are.
pub(super) fn respell(text: &str) -> String {
    let text = replace_no_break_indentation(text);
    let mut verbatim_blocks = find_verbatim_blocks(&text).into_iter().peekable();
    let mut respelled = String::new();
    let mut line_end = 0;
    for line in text.split_inclusive('\n') {
        let line_start = line_end;
        line_end += line.len();
        while verbatim_blocks
            .next_if(|block| block.end <= line_start)
            .is_some()
        {}
        let is_verbatim = verbatim_blocks
            .peek()
            .is_some_and(|block| block.start < line_end);
        let is_underlined_heading = regex!(r"^(==+|--+)[ \t]*(\n|$)").is_match(&text[line_end..]);
        if is_verbatim || is_underlined_heading {
            respelled += line;
        } else {
            respelled += &respell_line(line);
        }
    }
    respelled
}

fn respell_line(line: &str) -> String {
    let odd_bullet = regex!(r"^(\s*)(?:[•◦▪●–—·][ \t\u{a0}]+|[-*]\u{a0})");
    let odd_open_box = regex!(r"^(\s*(?:[-*+]|\d+[.)]) )\[[^xX\d\]✓✔✅]?\] ");
    let odd_ticked_box = regex!(r"^(\s*(?:[-*+]|\d+[.)]) )\[[✓✔✅]\] ");
    let heading_without_space = regex!(r"^(#{2,6})\u{a0}?([^#\s])|^(#)\u{a0}?(\p{Lu})");
    let heading_without_hashes = regex!(
        r"(?i)^[*_]*((?:[\w-]+ )?requirements|constraints|examples|non-goals|out of scope|may change|do not touch)[*_:]*[ \t]*(\n?)$"
    );
    let line = odd_bullet.replace(line, "$1- ");
    let line = odd_open_box.replace(&line, "$1[ ] ");
    let line = odd_ticked_box.replace(&line, "$1[x] ");
    let line = heading_without_space.replace(&line, "$1$3 $2$4");
    let line = heading_without_hashes.replace(&line, "## $1$2");
    line.into_owned()
}

fn find_verbatim_blocks(text: &str) -> Vec<Range<usize>> {
    let mut blocks = Vec::new();
    for (event, range) in Parser::new_ext(text, WITH_FRONT_MATTER).into_offset_iter() {
        if let Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::MetadataBlock(_)) = event {
            blocks.push(range);
        }
    }
    blocks
}

/// Text that was copied from a web page has no-break spaces in its indentation and after a prompt.
fn replace_no_break_indentation(text: &str) -> String {
    let mut plain = String::new();
    for line in text.split_inclusive('\n') {
        let content = line.trim_start_matches([' ', '\u{a0}', '$', '>']);
        let prefix = &line[..line.len() - content.len()];
        plain += &prefix.replace('\u{a0}', " ");
        plain += content;
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::respell;

    #[test]
    fn lookalikes_become_markdown() {
        let table = [
            ("• a", "- a"),
            ("- [] a", "- [ ] a"),
            ("1. [~] a", "1. [ ] a"),
            ("- [✓] a", "- [x] a"),
            ("##Notes", "## Notes"),
            ("**Constraints:**\n", "## Constraints\n"),
            ("\u{a0}$\u{a0}ls", " $ ls"),
        ];
        for (text, expected) in table {
            assert_eq!(respell(text), expected);
        }
    }

    #[test]
    fn code_and_proper_markdown_stay_as_they_are() {
        let table = [
            "```\n• a\n##b\n```\n",
            "Requirements\n---\n",
            "#include <a.h>",
            "- [1] A source",
        ];
        for text in table {
            assert_eq!(respell(text), text);
        }
    }
}
