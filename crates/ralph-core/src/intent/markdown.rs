//! Sorts a Markdown file's elements into requirements, constraints, examples and background.

use std::ops::Range;

use super::elements::{Code, Element, Item, elements, respelled};
use super::example::{self, Found};
use super::headings::{Topic, can_be_title, is_order_to_the_agent};
use super::{Intent, Requirement, stories};
use crate::text::{one_line, regex};
use crate::{Error, Result};

pub(super) const WHOLE_TEXT: &str = "No list of requirements was found";
/// A requirement must fit a 4k window beside its code.
const LONG_TEXT: usize = 2500;

/// A section's text that is not in a list of requirements.
pub(super) struct Prose {
    heading: String,
    topic: Topic,
    paragraphs: Vec<String>,
    blocks: Vec<usize>,
    has_requirements: bool,
}

struct Reader<'a> {
    name: &'a str,
    text: &'a str,
    intent: &'a mut Intent,
    section: Prose,
    /// The requirement that a following block belongs to.
    current: Option<usize>,
}

fn section(heading: String, topic: Topic) -> Prose {
    Prose { heading, topic, paragraphs: Vec::new(), blocks: Vec::new(), has_requirements: false }
}

pub(super) fn read(name: &str, text: &str, intent: &mut Intent) -> Result<Vec<Prose>> {
    let text = respelled(text.trim_start_matches('\u{feff}'));
    let too_deep = || Error::setup(format!("{name} nests lists or quotes more than 32 deep"), "Flatten them.");
    let mut reader = Reader { name, text: &text, intent, section: section(String::new(), Topic::Other), current: None };
    let (mut sections, mut open, mut is_first) = (Vec::new(), Vec::<(usize, Topic)>::new(), true);
    for element in elements(&text).ok_or_else(too_deep)? {
        match element {
            Element::Heading { level, text } => {
                open.retain(|(outer, _)| *outer < level);
                let is_title = std::mem::take(&mut is_first) && level == 1 && can_be_title(&text);
                let topic = if is_title {
                    Topic::Other
                } else {
                    Topic::of(&text, open.last().map_or(Topic::Other, |(_, topic)| *topic))
                };
                if is_title && reader.intent.title.is_empty() {
                    reader.intent.title = one_line(&text, 100);
                }
                open.push((level, topic));
                if !text.trim_end_matches(':').eq_ignore_ascii_case("example") {
                    reader.current = None;
                    sections.push(std::mem::replace(
                        &mut reader.section,
                        section(if is_title { String::new() } else { text }, topic),
                    ));
                }
            }
            Element::Item(item) => reader.item(&item)?,
            Element::Code(code) => reader.code(&code)?,
            Element::Prose(range) => reader.paragraph(text[range].trim().to_owned()),
            Element::Aside(range) => reader.intent.background.push(text[range].trim().to_owned()),
        }
    }
    sections.push(reader.section);
    Ok(sections)
}

fn all_code(item: &Item) -> Vec<&Code> {
    let mut found: Vec<&Code> = item.code.iter().chain(item.children.iter().flat_map(all_code)).collect();
    found.sort_by_key(|code| code.range.start);
    found
}

fn holds_a_box(item: &Item) -> bool {
    item.tick.is_some() || item.children.iter().any(holds_a_box)
}

impl Reader<'_> {
    fn item(&mut self, item: &Item) -> Result<()> {
        let topic = self.section.topic;
        let is_open_topic = matches!(topic, Topic::Other | Topic::Examples);
        if is_open_topic && item.tick.is_none() && holds_a_box(item) {
            return item.children.iter().try_for_each(|child| self.item(child));
        }
        let is_requirement = topic == Topic::Requirements || is_open_topic && item.tick.is_some();
        let first_block = self.intent.blocks.len();
        let mut examples = Vec::new();
        self.current = None;
        for code in all_code(item) {
            if self.example(code)? {
                examples.push(code.range.clone());
            }
        }
        let text = self.without(item.range.clone(), &examples);
        let words = regex!(r"^([-*+]|\d+[.)])\s*(\[[ xX]\]\s*)?").replace(&text, "").into_owned();
        if is_order_to_the_agent(&words) {
            self.intent
                .remarks
                .push(format!("Not a requirement, as it gives the agent an order: {}", one_line(&words, 60)));
        } else if is_requirement && !words.is_empty() {
            self.current = Some(self.intent.requirements.len());
            self.intent.blocks[first_block..].iter_mut().for_each(|block| block.under = self.current);
            self.intent.requirements.push(Requirement { text: words, ticked: item.tick == Some(true) });
            self.section.has_requirements = true;
        } else if !words.is_empty() {
            self.paragraph(if is_open_topic || topic == Topic::Later { text } else { words });
        }
        Ok(())
    }

    fn without(&self, whole: Range<usize>, holes: &[Range<usize>]) -> String {
        let starts = [whole.start].into_iter().chain(holes.iter().map(|hole| hole.end));
        let ends = holes.iter().map(|hole| hole.start).chain([whole.end]);
        let kept: String = starts.zip(ends).filter_map(|(start, end)| self.text.get(start..end)).collect();
        kept.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
    }

    /// Takes `code` as examples, if that is what it is.
    fn example(&mut self, code: &Code) -> Result<bool> {
        if matches!(self.section.topic, Topic::Later | Topic::Exclusions) {
            return Ok(false);
        }
        match example::read(self.name, code)? {
            Found::Block(mut block) => {
                block.under = self.current;
                self.section.blocks.push(self.intent.blocks.len());
                self.intent.blocks.push(block);
                return Ok(true);
            }
            Found::Illustration(why) => {
                self.intent.remarks.push(format!("Skipped the block at {} line {}: {why}", self.name, code.line))
            }
            Found::Nothing => {}
        }
        Ok(false)
    }

    fn code(&mut self, code: &Code) -> Result<()> {
        let may_be_stories = code.tag == "json"
            && self.current.is_none()
            && matches!(self.section.topic, Topic::Other | Topic::Requirements);
        if may_be_stories && stories::read_block(&code.body, self.intent) {
            self.section.has_requirements = true;
        } else if !self.example(code)? {
            self.paragraph(self.text[code.range.clone()].trim_end().to_owned());
        }
        Ok(())
    }

    fn paragraph(&mut self, text: String) {
        let current = self.current.filter(|_| self.section.topic == Topic::Requirements);
        match self.section.topic {
            _ if is_order_to_the_agent(&text) => {}
            Topic::Constraints => self.intent.constraints.push(text),
            Topic::Exclusions => self.intent.constraints.push(format!("Out of scope: {text}")),
            Topic::MayChange => self.intent.may_change.push(text),
            Topic::Protected => self.intent.protected.push(text),
            Topic::Later => {}
            _ => match current.and_then(|index| self.intent.requirements.get_mut(index)) {
                Some(requirement) if requirement.text.len() + text.len() < LONG_TEXT => {
                    requirement.text += &format!("\n\n{text}")
                }
                _ => self.section.paragraphs.push(text),
            },
        }
    }
}

/// Makes requirements of prose where no list gave any, and background of the rest.
pub(super) fn place_prose(mut sections: Vec<Prose>, intent: &mut Intent) {
    sections.retain(|section| !section.paragraphs.is_empty());
    let has_section = sections.iter().any(|section| section.topic == Topic::Requirements);
    let wanted = if has_section { Topic::Requirements } else { Topic::Other };
    let has_list = !intent.requirements.is_empty();
    let (asked, rest): (Vec<_>, Vec<_>) =
        sections.into_iter().partition(|section| !has_list && section.topic == wanted && !section.has_requirements);
    intent.background.extend(rest.iter().flat_map(pieces));
    if has_list {
        return;
    }
    let whole = asked.iter().flat_map(pieces).collect::<Vec<_>>().join("\n\n");
    let add = |intent: &mut Intent, text: String| intent.requirements.push(Requirement { text, ticked: false });
    if whole.len() > LONG_TEXT || has_section && asked.len() > 1 {
        for section in &asked {
            pieces(section).into_iter().for_each(|piece| add(intent, piece));
            section.blocks.iter().for_each(|block| intent.blocks[*block].under = Some(intent.requirements.len() - 1));
        }
        intent.remarks.push(format!(
            "{WHOLE_TEXT}, so the text is split into {} parts, at its headings where it has them",
            intent.requirements.len()
        ));
    } else if !whole.is_empty() {
        add(intent, whole);
        intent.remarks.push(format!("{WHOLE_TEXT}, so the whole text is the requirement"));
    } else if !intent.blocks.is_empty() {
        add(intent, format!("{}\nThe examples pass.", intent.title).trim().to_owned());
    }
}

/// A section under its heading, in pieces that break between paragraphs, else lines, else sentences.
fn pieces(section: &Prose) -> Vec<String> {
    let mut pieces = vec![String::new()];
    for paragraph in &section.paragraphs {
        let paragraph = format!("{paragraph}{}", if paragraph.starts_with(['-', '*']) { "\n" } else { "\n\n" });
        let is_long = paragraph.len() > LONG_TEXT;
        let parts: Vec<&str> = if is_long {
            paragraph.split_inclusive('\n').flat_map(|line| line.split_inclusive(". ")).collect()
        } else {
            vec![&paragraph]
        };
        for part in parts {
            match pieces.last_mut() {
                Some(piece) if piece.is_empty() || piece.len() + part.len() <= LONG_TEXT => *piece += part,
                _ => pieces.push(part.to_owned()),
            }
        }
    }
    let heading =
        if section.topic == Topic::Requirements && !can_be_title(&section.heading) { "" } else { &section.heading };
    pieces.iter().map(|piece| format!("{heading}\n{piece}").trim().to_owned()).collect()
}
