//! Markdown as people type it, flattened to the few elements that an intent is made of.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::text::regex;

const MAX_NESTING: usize = 32;

pub(super) struct Code {
    pub tag: String,
    pub body: String,
    /// The line of the body's first line.
    pub line: usize,
    pub range: Range<usize>,
}

pub(super) struct Item {
    pub range: Range<usize>,
    pub tick: Option<bool>,
    pub code: Vec<Code>,
    pub children: Vec<Item>,
}

pub(super) enum Element {
    Heading {
        level: usize,
        text: String,
    },
    Item(Item),
    Code(Code),
    Prose(Range<usize>),
    /// Front matter or an HTML comment: for the model's eyes only.
    Aside(Range<usize>),
}

/// Respells bullets and headings that only look like Markdown. Every line stays where it is, and code as it is.
pub(super) fn respelled(text: &str) -> String {
    let text = &with_plain_indentation(text);
    let verbatim = Parser::new_ext(text, options())
        .into_offset_iter()
        .filter_map(|(event, range)| {
            matches!(
                event,
                Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::MetadataBlock(_))
            )
            .then_some(range)
        });
    let mut verbatim = verbatim.peekable();
    let (mut result, mut at) = (String::new(), 0);
    for line in text.split_inclusive('\n') {
        while verbatim.next_if(|range| range.end <= at).is_some() {}
        at += line.len();
        let is_underlined = regex!(r"^(==+|--+)[ \t]*(\n|$)").is_match(&text[at..]);
        if is_underlined || verbatim.peek().is_some_and(|range| range.start < at) {
            result += line;
            continue;
        }
        let line = regex!(r"^(\s*)(?:[•◦▪●–—·][ \t\u{a0}]+|[-*]\u{a0})").replace(line, "$1- ");
        let line = regex!(r"^(\s*(?:[-*+]|\d+[.)]) )\[[^xX\d\]✓✔✅]?\] ").replace(&line, "$1[ ] ");
        let line = regex!(r"^(\s*(?:[-*+]|\d+[.)]) )\[[✓✔✅]\] ").replace(&line, "$1[x] ");
        let line =
            regex!(r"^(#{2,6})\u{a0}?([^#\s])|^(#)\u{a0}?(\p{Lu})").replace(&line, "$1$3 $2$4");
        let label = regex!(
            r"(?i)^[*_]*((?:[\w-]+ )?requirements|constraints|examples|non-goals|out of scope|may change|do not touch)[*_:]*[ \t]*(\n?)$"
        );
        result += &label.replace(&line, "## $1$2");
    }
    result
}

/// Text that is pasted from a page has no-break spaces for its indentation, and after a prompt.
fn with_plain_indentation(text: &str) -> String {
    let plain = |line: &str| {
        let rest = line.trim_start_matches([' ', '\u{a0}', '$', '>']);
        line[..line.len() - rest.len()].replace('\u{a0}', " ") + rest
    };
    text.split_inclusive('\n').map(plain).collect()
}

fn options() -> Options {
    Options::ENABLE_TASKLISTS
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
}

/// `None` if lists or quotes nest more than 32 deep.
pub(super) fn elements(text: &str) -> Option<Vec<Element>> {
    let (mut found, mut items, mut code) = (Vec::new(), Vec::<Item>::new(), None::<Code>);
    let (mut quotes, mut counted, mut line) = (0, 0, 1);
    // Front matter stands only at the top; further down, `---` is a rule.
    let options = if text.starts_with("---") || text.starts_with("+++") {
        options()
    } else {
        Options::ENABLE_TASKLISTS
    };
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        match event {
            Event::Start(Tag::Item) => items.push(Item {
                range,
                tick: None,
                code: Vec::new(),
                children: Vec::new(),
            }),
            Event::TaskListMarker(ticked) => items.last_mut()?.tick = Some(ticked),
            Event::End(TagEnd::Item) => {
                let item = items.pop()?;
                match items.last_mut() {
                    Some(parent) => parent.children.push(item),
                    None => found.push(Element::Item(item)),
                }
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                line += text[counted..range.start].matches('\n').count();
                counted = range.start;
                let (tag, skipped) = if let CodeBlockKind::Fenced(info) = kind {
                    (info.to_lowercase(), 1)
                } else {
                    (String::new(), 0)
                };
                code = Some(Code {
                    tag,
                    body: String::new(),
                    line: line + skipped,
                    range,
                });
            }
            Event::Text(piece) => code.iter_mut().for_each(|code| code.body += &piece),
            Event::End(TagEnd::CodeBlock) => match items.last_mut() {
                Some(item) => item.code.extend(code.take()),
                None => found.extend(code.take().map(Element::Code)),
            },
            Event::Start(Tag::BlockQuote(_)) => quotes += 1,
            Event::End(TagEnd::BlockQuote(_)) => quotes -= 1,
            _ if !items.is_empty() => {}
            Event::Start(Tag::Heading { level, .. }) => {
                let written = text[range].lines().next().unwrap_or_default();
                found.push(Element::Heading {
                    level: level as usize,
                    text: written.trim_matches(['#', '*', ' ', '\t']).to_owned(),
                });
            }
            Event::Start(Tag::HtmlBlock)
                if text[range.clone()].trim_start().starts_with("<!--") =>
            {
                found.push(Element::Aside(range))
            }
            Event::Start(Tag::MetadataBlock(_)) => found.push(Element::Aside(range)),
            Event::Start(Tag::Paragraph | Tag::HtmlBlock) => found.push(Element::Prose(range)),
            _ => {}
        }
        if items.len() + quotes > MAX_NESTING {
            return None;
        }
    }
    Some(found)
}
