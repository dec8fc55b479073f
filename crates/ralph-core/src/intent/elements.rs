//! Reduces the Markdown parser's events to the few elements that an intent is made of.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// How deep lists and quotes may nest. Items are walked by recursion, so the depth needs a limit.
pub(super) const MAX_NESTING: usize = 32;

pub(super) const WITH_FRONT_MATTER: Options = Options::ENABLE_TASKLISTS
    .union(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
    .union(Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS);

pub(super) enum Element {
    Heading {
        level: usize,
        text: String,
    },
    /// An item of an outermost list.
    Item(ListItem),
    Code(CodeBlock),
    /// A paragraph, a table or a block of HTML.
    Paragraph(Range<usize>),
    /// Front matter or an HTML comment. The model gets it, but it yields no requirement or setting.
    Aside(Range<usize>),
}

pub(super) struct CodeBlock {
    /// The text after the opening fence, in lower case.
    pub language: String,
    pub body: String,
    /// The line number at which the body begins.
    pub first_line: usize,
    pub range: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Checkbox {
    Open,
    Ticked,
}

#[derive(Default)]
pub(super) struct ListItem {
    pub range: Range<usize>,
    pub checkbox: Option<Checkbox>,
    pub code_blocks: Vec<CodeBlock>,
    pub children: Vec<ListItem>,
}

impl ListItem {
    /// The code blocks of this item and of the items nested in it, in the order of the text.
    pub(super) fn all_code_blocks(&self) -> Vec<&CodeBlock> {
        let mut blocks = Vec::from_iter(&self.code_blocks);
        blocks.extend(self.children.iter().flat_map(Self::all_code_blocks));
        blocks.sort_by_key(|block| block.range.start);
        blocks
    }

    /// Whether this item, or one nested in it, has a checkbox.
    pub(super) fn contains_box(&self) -> bool {
        self.checkbox.is_some() || self.children.iter().any(Self::contains_box)
    }

    /// Whether this item, or one nested in it, has an unticked checkbox.
    pub(super) fn contains_open_box(&self) -> bool {
        self.checkbox == Some(Checkbox::Open) || self.children.iter().any(Self::contains_open_box)
    }
}

/// The elements of `text`, or `None` if it nests deeper than `MAX_NESTING`.
pub(super) fn parse_elements(text: &str) -> Option<Vec<Element>> {
    // Front matter stands only at the top. Further down, `---` is a horizontal rule.
    let options = if text.starts_with("---") || text.starts_with("+++") {
        WITH_FRONT_MATTER
    } else {
        Options::ENABLE_TASKLISTS
    };
    let mut collector = Collector {
        text,
        ..Collector::default()
    };
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        collector.add_event(event, range);
        if collector.open_items.len() + collector.open_quotes > MAX_NESTING {
            return None;
        }
    }
    Some(collector.elements)
}

#[derive(Default)]
struct Collector<'a> {
    text: &'a str,
    elements: Vec<Element>,
    /// The items that have begun and not ended, outermost first.
    open_items: Vec<ListItem>,
    open_code: Option<CodeBlock>,
    open_quotes: usize,
    /// The offset up to which newlines have been counted, and their count.
    counted_bytes: usize,
    counted_lines: usize,
}

impl Collector<'_> {
    fn add_event(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(Tag::Item) => self.open_items.push(ListItem {
                range,
                ..ListItem::default()
            }),
            Event::TaskListMarker(true) => self.set_checkbox(Checkbox::Ticked),
            Event::TaskListMarker(false) => self.set_checkbox(Checkbox::Open),
            Event::End(TagEnd::Item) => self.end_item(),
            Event::Start(Tag::CodeBlock(kind)) => self.start_code(kind, range),
            Event::Text(text) => {
                if let Some(code) = &mut self.open_code {
                    code.body += &text;
                }
            }
            Event::End(TagEnd::CodeBlock) => self.end_code(),
            Event::Start(Tag::BlockQuote(_)) => self.open_quotes += 1,
            Event::End(TagEnd::BlockQuote(_)) => self.open_quotes -= 1,
            // Inside an item, any other block is just a part of the item's text.
            Event::Start(tag) if self.open_items.is_empty() => self.add_block(tag, range),
            _ => {}
        }
    }

    fn add_block(&mut self, tag: Tag, range: Range<usize>) {
        let written = &self.text[range.clone()];
        let element = match tag {
            Tag::Heading { level, .. } => {
                let first_line = written.lines().next().unwrap_or_default();
                Element::Heading {
                    level: level as usize,
                    text: first_line.trim_matches(['#', '*', ' ', '\t']).to_owned(),
                }
            }
            Tag::HtmlBlock if written.trim_start().starts_with("<!--") => Element::Aside(range),
            Tag::MetadataBlock(_) => Element::Aside(range),
            Tag::Paragraph | Tag::HtmlBlock => Element::Paragraph(range),
            _ => return,
        };
        self.elements.push(element);
    }

    fn set_checkbox(&mut self, checkbox: Checkbox) {
        if let Some(item) = self.open_items.last_mut() {
            item.checkbox = Some(checkbox);
        }
    }

    fn end_item(&mut self) {
        let Some(item) = self.open_items.pop() else {
            return;
        };
        match self.open_items.last_mut() {
            Some(parent) => parent.children.push(item),
            None => self.elements.push(Element::Item(item)),
        }
    }

    fn start_code(&mut self, kind: CodeBlockKind, range: Range<usize>) {
        let line = self.line_number_at(range.start);
        let (language, first_line) = match kind {
            CodeBlockKind::Fenced(info) => (info.to_lowercase(), line + 1),
            CodeBlockKind::Indented => (String::new(), line),
        };
        self.open_code = Some(CodeBlock {
            language,
            body: String::new(),
            first_line,
            range,
        });
    }

    fn end_code(&mut self) {
        let Some(code) = self.open_code.take() else {
            return;
        };
        match self.open_items.last_mut() {
            Some(item) => item.code_blocks.push(code),
            None => self.elements.push(Element::Code(code)),
        }
    }

    /// `offset` must not decrease from one call to the next, since lines are counted incrementally.
    fn line_number_at(&mut self, offset: usize) -> usize {
        self.counted_lines += self.text[self.counted_bytes..offset].matches('\n').count();
        self.counted_bytes = offset;
        self.counted_lines + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_block_knows_the_line_of_its_body() {
        let mut lines = Vec::new();
        for element in parse_elements("a\n\n```\nb\n```\n\n    c\n").unwrap() {
            if let Element::Code(code) = element {
                lines.push(code.first_line);
            }
        }
        assert_eq!(lines, [4, 7]);
    }

    #[test]
    fn nesting_has_a_limit() {
        for (depth, is_read) in [(MAX_NESTING, true), (MAX_NESTING + 1, false)] {
            for marker in ["- ", "> "] {
                let text = marker.repeat(depth) + "a";
                assert_eq!(parse_elements(&text).is_some(), is_read, "{text}");
            }
        }
    }
}
