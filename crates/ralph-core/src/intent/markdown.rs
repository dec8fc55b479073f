//! A Markdown file as sections: each a heading, its topic, and the prose, items and transcripts beneath it.

use std::ops::Range;

use super::cues::{
    heads_criteria, holds_a_story, is_order_to_the_agent, names_a_column_of_work, opens_a_story,
    tells_a_story,
};
use super::elements::{Code, Element, Item, elements, respelled};
use super::example::{self, Found};
use super::headings::{Topic, can_be_title, is_story};
use super::{Intent, Requirement, stories};
use crate::text::{one_line, regex};
use crate::{Error, Result};

/// Deeper than any heading.
const BOLD_LEVEL: usize = 7;

pub(super) enum Part {
    Prose(String),
    /// A list's item or a table's row: as written, and without its marker.
    Item {
        written: String,
        words: String,
        tick: Option<bool>,
    },
    /// One of the intent's blocks, by position.
    Transcript(usize),
    /// From JSON.
    Story(Requirement),
}

impl Part {
    pub(super) fn written(&self) -> Option<&str> {
        match self {
            Self::Prose(written)
            | Self::Item { written, .. }
            | Self::Story(Requirement { text: written, .. }) => Some(written),
            Self::Transcript(_) => None,
        }
    }
}

pub(super) struct Section {
    /// Empty under the title.
    pub heading: String,
    pub topic: Topic,
    pub parts: Vec<Part>,
}

impl Section {
    /// A story or a task, which is one requirement with its boxes.
    pub(super) fn is_story(&self) -> bool {
        let tells = |text: &str| opens_a_story(text) || heads_criteria(text);
        let is_told = !self.heading.is_empty()
            && self
                .parts
                .iter()
                .filter(|part| matches!(part, Part::Prose(text) if tells(text)))
                .count()
                > 0;
        let stories = self
            .parts
            .iter()
            .filter_map(Part::written)
            .filter(|text| holds_a_story(text));
        matches!(self.topic, Topic::Other | Topic::Requirements)
            && !self.parts.is_empty()
            && (is_story(&self.heading) || is_told && stories.count() <= 1)
    }
}

struct Reader<'a> {
    name: &'a str,
    text: &'a str,
    intent: &'a mut Intent,
    done: Vec<Section>,
    section: Section,
    /// The headings that are open, outermost first.
    open: Vec<(usize, Topic)>,
}

pub(super) fn read(name: &str, text: &str, intent: &mut Intent) -> Result<Vec<Section>> {
    let text = respelled(text.trim_start_matches('\u{feff}'));
    let too_deep = || {
        Error::setup(
            format!("{name} nests lists or quotes more than 32 deep"),
            "Flatten them.",
        )
    };
    let section = Section {
        heading: String::new(),
        topic: Topic::Other,
        parts: Vec::new(),
    };
    let mut reader = Reader {
        name,
        text: &text,
        intent,
        done: Vec::new(),
        section,
        open: Vec::new(),
    };
    for element in elements(&text).ok_or_else(too_deep)? {
        match element {
            Element::Heading { level, text } => reader.heading(level, text),
            Element::Item(item) => reader.item(&item)?,
            Element::Code(code) => reader.code(&code)?,
            Element::Prose(range) => reader.paragraph(text[range].trim()),
            Element::Aside(range) => reader.intent.background.push(text[range].trim().to_owned()),
        }
    }
    reader.done.push(reader.section);
    Ok(reader.done)
}

fn all_code(item: &Item) -> Vec<&Code> {
    let mut found: Vec<&Code> = item
        .code
        .iter()
        .chain(item.children.iter().flat_map(all_code))
        .collect();
    found.sort_by_key(|code| code.range.start);
    found
}

fn holds_an_open_box(item: &Item) -> bool {
    item.tick == Some(false) || item.children.iter().any(holds_an_open_box)
}

fn holds_a_box(item: &Item) -> bool {
    item.tick.is_some() || item.children.iter().any(holds_a_box)
}

impl Reader<'_> {
    fn heading(&mut self, level: usize, text: String) {
        let is_inner = self.open.last().is_some_and(|(outer, _)| *outer < level);
        if text.trim_end_matches(':').eq_ignore_ascii_case("example") {
            return;
        }
        let is_of_the_story = is_inner && is_story(&self.section.heading) && !is_story(&text)
            || is_inner && !self.section.heading.is_empty() && heads_criteria(&text);
        if is_of_the_story
            && !matches!(
                Topic::of(&text, Topic::Other),
                Topic::MayChange | Topic::Protected | Topic::Exclusions | Topic::Later
            )
        {
            return self.section.parts.push(Part::Prose(text));
        }
        let is_title = self.open.is_empty() && level == 1 && can_be_title(&text);
        self.open.retain(|(outer, _)| *outer < level);
        let parent = self.open.last().map_or(Topic::Other, |(_, topic)| *topic);
        let topic = if is_title {
            Topic::Other
        } else {
            Topic::of(&text, parent)
        };
        if is_title && self.intent.title.is_empty() {
            self.intent.title = one_line(&text, 100);
        }
        self.open.push((level, topic));
        let section = Section {
            heading: if is_title { String::new() } else { text },
            topic,
            parts: Vec::new(),
        };
        self.done
            .push(std::mem::replace(&mut self.section, section));
    }

    fn item(&mut self, item: &Item) -> Result<()> {
        let marker = regex!(r"^([-*+]|\d+[.)])\s*(\[[ xX]\]\s*)?");
        let is_task = is_story(&marker.replace(self.text[item.range.clone()].trim_start(), ""));
        if self.section.topic != Topic::Requirements
            && item.tick.is_none()
            && holds_a_box(item)
            && !is_task
            && !self.section.is_story()
        {
            return item.children.iter().try_for_each(|child| self.item(child));
        }
        let (mut holes, mut transcripts) = (Vec::new(), Vec::new());
        for code in all_code(item) {
            if let Some(transcript) = self.transcript(code)? {
                holes.push(code.range.clone());
                transcripts.push(transcript);
            }
        }
        let written = self.without(item.range.clone(), &holes);
        let words = marker.replace(&written, "").into_owned();
        if is_order_to_the_agent(&words) {
            self.intent.remarks.push(format!(
                "Not a requirement, as it gives the agent an order: {}",
                one_line(&words, 60)
            ));
        } else if !words.is_empty() {
            let tick = item
                .tick
                .map(|ticked| ticked && !item.children.iter().any(holds_an_open_box))
                .or((is_task && holds_a_box(item)).then_some(false));
            self.section.parts.push(Part::Item {
                written,
                words,
                tick,
            });
        }
        self.section.parts.extend(transcripts);
        Ok(())
    }

    fn without(&self, whole: Range<usize>, holes: &[Range<usize>]) -> String {
        let starts = [whole.start]
            .into_iter()
            .chain(holes.iter().map(|hole| hole.end));
        let ends = holes.iter().map(|hole| hole.start).chain([whole.end]);
        let kept: String = starts
            .zip(ends)
            .filter_map(|(start, end)| self.text.get(start..end))
            .collect();
        kept.trim()
            .lines()
            .map(str::trim_end)
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn transcript(&mut self, code: &Code) -> Result<Option<Part>> {
        if matches!(self.section.topic, Topic::Later | Topic::Exclusions) {
            return Ok(None);
        }
        let is_demanded = matches!(
            self.section.topic,
            Topic::Requirements | Topic::Examples | Topic::Expected
        );
        match example::read(self.name, code, is_demanded)? {
            Found::Block(block) => {
                self.intent.blocks.push(block);
                return Ok(Some(Part::Transcript(self.intent.blocks.len() - 1)));
            }
            Found::Illustration(why) => self.intent.remarks.push(format!(
                "Skipped the block at {} line {}: {why}",
                self.name, code.line
            )),
            Found::Nothing if matches!(code.tag.as_str(), "python" | "py" | "python3") => {
                self.intent.scripts.push(code.body.clone())
            }
            Found::Nothing => {}
        }
        Ok(None)
    }

    fn code(&mut self, code: &Code) -> Result<()> {
        let paragraphs: Vec<&str> = regex!(r"\n\s*\n").split(code.body.trim()).collect();
        if paragraphs.iter().all(|text| tells_a_story(text)) && paragraphs.len() > 1 {
            let item = |text: &str| Part::Item {
                written: format!("- {text}"),
                words: text.to_owned(),
                tick: None,
            };
            self.section.parts.extend(paragraphs.into_iter().map(item));
            return Ok(());
        }
        let follows_item = self.section.parts.iter().any(|part| matches!(part, Part::Item { tick, .. } if tick.is_some() || self.section.topic == Topic::Requirements));
        let may_be_stories = code.tag == "json"
            && !follows_item
            && matches!(self.section.topic, Topic::Other | Topic::Requirements);
        let found = if may_be_stories {
            stories::in_block(&code.body)
        } else {
            Vec::new()
        };
        if found.is_empty() {
            let part = self.transcript(code)?.unwrap_or_else(|| {
                Part::Prose(self.text[code.range.clone()].trim_end().to_owned())
            });
            self.section.parts.push(part);
        }
        self.section
            .parts
            .extend(found.into_iter().map(Part::Story));
        Ok(())
    }

    fn paragraph(&mut self, text: &str) {
        // A line in bold is a heading if it names a topic or a story, or follows one that did.
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        let bold = regex!(r"^\W{0,4}?(?:\*\*|__)([^*_]{2,80})(?:\*\*|__):?\s*$")
            .captures(first)
            .map(|found| found[1].trim_end_matches(':').to_owned());
        let is_after_bold = self
            .open
            .last()
            .is_some_and(|(level, _)| *level == BOLD_LEVEL)
            && !self.section.is_story();
        if let Some(bold) = bold.filter(|bold| {
            is_story(bold)
                || !self.section.is_story()
                    && (is_after_bold || Topic::of(bold, Topic::Other) != Topic::Other)
        }) {
            self.heading(BOLD_LEVEL, bold);
            if !rest.trim().is_empty() {
                self.paragraph(rest.trim());
            }
        } else if let Some(rows) = self.rows(text) {
            self.section.parts.extend(rows);
        } else if !is_order_to_the_agent(text) {
            self.section.parts.push(Part::Prose(text.to_owned()));
        }
    }

    /// A table's rows as items, if it has boxes or lists requirements.
    fn rows(&self, text: &str) -> Option<Vec<Part>> {
        let lines: Vec<&str> = text.lines().collect();
        let (head, rows) = lines.split_at_checked(2).filter(|(head, _)| {
            head[1].contains('|') && head[1].chars().all(|sign| "|:- \t".contains(sign))
        })?;
        let tick = |cell: &str| match cell.to_lowercase().as_str() {
            "[ ]" | "- [ ]" | "[]" | "☐" | "⬜" => Some(false),
            "[x]" | "- [x]" | "☑" | "☒" => Some(true),
            _ => None,
        };
        let item = |row: &&str| {
            let cells: Vec<&str> = row
                .split('|')
                .map(str::trim)
                .filter(|cell| !cell.is_empty())
                .collect();
            let words: Vec<&str> = cells
                .iter()
                .copied()
                .filter(|cell| tick(cell).is_none())
                .collect();
            let is_listed = head[0].split('|').any(names_a_column_of_work);
            Part::Item {
                written: (*row).to_owned(),
                words: words.join(" | "),
                tick: cells
                    .into_iter()
                    .find_map(tick)
                    .or(is_listed.then_some(false)),
            }
        };
        let items: Vec<Part> = rows.iter().map(item).collect();
        // Under an item, a table is that item's data.
        let is_a_list = self.section.topic == Topic::Requirements
            && !self
                .section
                .parts
                .iter()
                .any(|part| matches!(part, Part::Item { .. }));
        let is_work = |item: &Part| matches!(item, Part::Item { tick, words, .. } if tick.is_some() || tells_a_story(words));
        (is_a_list || items.iter().any(is_work)).then_some(items)
    }
}
