//! Reads a Markdown file into sections.

use super::elements::{Checkbox, CodeBlock, Element, ListItem, MAX_NESTING, parse_elements};
use super::example::ExampleBlock;
use super::headings::{Topic, can_be_title, is_removal_heading, is_story_heading};
use super::markup::text_around;
use super::respell::respell;
use super::section::{Item, Part, Section, mark_prose_above_checklists};
use super::transcript::{self, Parsed, Placement};
use super::{Intent, cues, tables, tasks};
use crate::text::{one_line, regex};
use crate::{Error, Result};

/// The level of a bold line that serves as a heading. It is deeper than any real heading.
const BOLD_LEVEL: usize = 7;

/// Like `read_sections`, for a file that may be one task of a tracker. A task that is closed has no sections.
pub(super) fn read_with_front_matter(
    file_name: &str,
    text: &str,
    intent: &mut Intent,
) -> Result<Vec<Section>> {
    let Some(task) = tasks::read_front_matter(file_name, text, intent) else {
        return Ok(Vec::new());
    };
    let mut sections = read_sections(file_name, text, intent)?;
    if intent.title.is_empty() && !task.title.is_empty() {
        intent.title = one_line(&task.title, 100);
        intent.has_front_matter_title = true;
    }
    // Without a status, front matter describes the file and not a task.
    if task.status.is_some() {
        if task.has_body() {
            sections.extend(read_sections(file_name, &task.to_markdown(), intent)?);
            mark_prose_above_checklists(&mut sections);
        } else if sections.iter().all(|section| section.parts.is_empty()) {
            sections = read_sections(file_name, &task.title, intent)?;
        }
    }
    Ok(sections)
}

/// The sections of one file. Its title, transcripts, scripts and asides go straight into `intent`.
pub(super) fn read_sections(
    file_name: &str,
    text: &str,
    intent: &mut Intent,
) -> Result<Vec<Section>> {
    let text = respell(text.trim_start_matches('\u{feff}'));
    let Some(elements) = parse_elements(&text) else {
        return Err(Error::setup(
            format!("{file_name} nests lists or quotes more than {MAX_NESTING} deep"),
            "Flatten them.",
        ));
    };
    let mut reader = Reader {
        file_name,
        text: &text,
        intent,
        finished: Vec::new(),
        section: Section::new(String::new(), Topic::Other),
        open_headings: Vec::new(),
    };
    for element in elements {
        match element {
            Element::Heading { level, text } => reader.add_heading(level, text),
            Element::Item(item) => reader.add_item(&item)?,
            Element::Code(code) => reader.add_code_block(&code)?,
            Element::Paragraph(range) => reader.add_paragraph(text[range].trim()),
            Element::Aside(range) => reader.intent.background.push(text[range].trim().to_owned()),
        }
    }
    reader.mark_if_bare(0);
    reader.finished.push(reader.section);
    mark_prose_above_checklists(&mut reader.finished);
    Ok(reader.finished)
}

struct Reader<'a> {
    file_name: &'a str,
    text: &'a str,
    intent: &'a mut Intent,
    finished: Vec<Section>,
    /// The section that is being read.
    section: Section,
    /// The heading of that section and the headings above it, outermost first.
    open_headings: Vec<OpenHeading>,
}

struct OpenHeading {
    level: usize,
    topic: Topic,
    is_removal: bool,
}

impl Reader<'_> {
    fn add_heading(&mut self, level: usize, text: String) {
        // A single example belongs to the section that it stands in.
        if text.trim_end_matches(':').eq_ignore_ascii_case("example") {
            return;
        }
        if self.is_heading_within_story(level, &text) {
            self.section.parts.push(Part::Prose(text));
            return;
        }
        let is_title = self.open_headings.is_empty() && level == 1 && can_be_title(&text);
        self.mark_if_bare(level);
        self.open_headings.retain(|open| open.level < level);
        let section = if is_title {
            if self.intent.title.is_empty() {
                self.intent.title = one_line(&text, 100);
            }
            Section::new(String::new(), Topic::Other)
        } else {
            let parent = self.open_headings.last();
            let topic = Topic::from_heading(&text, parent.map_or(Topic::Other, |open| open.topic));
            Section {
                is_removal: is_removal_heading(&text) || parent.is_some_and(|open| open.is_removal),
                ..Section::new(text, topic)
            }
        };
        self.open_headings.push(OpenHeading {
            level,
            topic: section.topic,
            is_removal: section.is_removal,
        });
        let previous = std::mem::replace(&mut self.section, section);
        self.finished.push(previous);
    }

    /// Called where the section ends, with the level of the next heading.
    fn mark_if_bare(&mut self, next_level: usize) {
        let last_heading = self.open_headings.last();
        self.section.is_bare = !self.section.heading.is_empty()
            && self.section.parts.is_empty()
            && last_heading.is_some_and(|open| next_level <= open.level);
    }

    /// Whether a heading, such as "Acceptance criteria", only divides the story that is being read.
    fn is_heading_within_story(&self, level: usize, text: &str) -> bool {
        let is_subheading = self
            .open_headings
            .last()
            .is_some_and(|open| open.level < level);
        let parent = &self.section.heading;
        let divides_story = is_story_heading(parent) && !is_story_heading(text);
        let starts_criteria = !parent.is_empty() && cues::starts_criteria(text);
        let needs_own_section = matches!(
            Topic::from_heading(text, Topic::Other),
            Topic::MayChange | Topic::Protected | Topic::Exclusions | Topic::Later
        );
        is_subheading && (divides_story || starts_criteria) && !needs_own_section
    }

    fn add_item(&mut self, item: &ListItem) -> Result<()> {
        let source = &self.text[item.range.clone()];
        let is_numbered_task = is_story_heading(strip_marker(source.trim_start()));
        let only_groups_boxes = item.checkbox.is_none()
            && item.contains_box()
            && !is_numbered_task
            && self.section.topic != Topic::Requirements
            && !self.section.is_story();
        if only_groups_boxes {
            for child in &item.children {
                self.add_item(child)?;
            }
            return Ok(());
        }

        let mut transcripts = Vec::new();
        let mut transcript_ranges = Vec::new();
        for code in item.all_code_blocks() {
            if let Some(transcript) = self.read_transcript(code)? {
                transcripts.push(transcript);
                let offset = item.range.start;
                transcript_ranges.push(code.range.start - offset..code.range.end - offset);
            }
        }
        let written = trim_lines(&text_around(source, &transcript_ranges).concat());
        let words = strip_marker(&written).to_owned();
        if cues::is_order_to_the_agent(&words) {
            self.intent.remarks.push(format!(
                "Not a requirement (an order to the agent): {}",
                one_line(&words, 60)
            ));
        } else if !words.is_empty() {
            let checkbox = match item.checkbox {
                Some(_) if item.contains_open_box() => Some(Checkbox::Open),
                None if is_numbered_task && item.contains_box() => Some(Checkbox::Open),
                own => own,
            };
            self.section.parts.push(Part::Item(Item {
                written,
                words,
                checkbox,
            }));
        }
        self.section.parts.extend(transcripts);
        Ok(())
    }

    fn add_code_block(&mut self, code: &CodeBlock) -> Result<()> {
        if let Some(stories) = self.read_stories(code) {
            self.section.parts.extend(stories);
        } else if let Some(transcript) = self.read_transcript(code)? {
            self.section.parts.push(transcript);
        } else {
            let written = self.text[code.range.clone()].trim_end();
            self.section.parts.push(Part::Prose(written.to_owned()));
        }
        Ok(())
    }

    /// The stories in a code block, which has them as paragraphs or as JSON.
    fn read_stories(&mut self, code: &CodeBlock) -> Option<Vec<Part>> {
        let paragraphs: Vec<&str> = regex!(r"\n\s*\n").split(code.body.trim()).collect();
        if paragraphs.len() > 1 && paragraphs.iter().all(|text| cues::is_user_story(text)) {
            return Some(paragraphs.into_iter().map(paragraph_to_item).collect());
        }
        // After a requirement, JSON is that requirement's data.
        let follows_requirement = self.section.checkboxes().next().is_some()
            || (self.section.topic == Topic::Requirements && self.section.has_items());
        if code.language != "json" || follows_requirement || !self.section.topic.may_hold_work() {
            return None;
        }
        let stories = tasks::read_block(&code.body, self.intent)?;
        Some(stories.into_iter().map(Part::Story).collect())
    }

    /// Adds the examples in `code` to the intent, and returns the part that refers to them.
    /// A block without examples may leave a remark or a script in the intent instead.
    fn read_transcript(&mut self, code: &CodeBlock) -> Result<Option<Part>> {
        if self.section.is_removal || matches!(self.section.topic, Topic::Later | Topic::Exclusions)
        {
            return Ok(None);
        }
        let placement = if self.section.topic.declares_examples() {
            Placement::Declared
        } else {
            Placement::Incidental
        };
        match transcript::parse(self.file_name, code, placement)? {
            Parsed::Examples(examples) => {
                let index = self.intent.example_blocks.len();
                self.intent.example_blocks.push(ExampleBlock::new(examples));
                return Ok(Some(Part::Transcript(index)));
            }
            Parsed::Illustration { reason } => self.intent.remarks.push(format!(
                "Skipped the block at {} line {}: {reason}",
                self.file_name, code.first_line
            )),
            Parsed::NoCommands => {
                if matches!(code.language.as_str(), "python" | "py" | "python3") {
                    self.intent.python_blocks.push(code.body.clone());
                }
            }
        }
        Ok(None)
    }

    fn add_paragraph(&mut self, text: &str) {
        let (first_line, rest) = text.split_once('\n').unwrap_or((text, ""));
        if let Some(bold) = parse_bold_line(first_line)
            && self.is_bold_heading(bold)
        {
            self.add_heading(BOLD_LEVEL, bold.to_owned());
            if !rest.trim().is_empty() {
                self.add_paragraph(rest.trim());
            }
        } else if let Some(table) = tables::parse_table(text)
            && self.is_table_of_work(&table)
        {
            self.section
                .parts
                .extend(table.items.into_iter().map(Part::Item));
            self.intent.left_out.extend(table.dropped);
        } else if !cues::is_order_to_the_agent(text) {
            self.section.parts.push(Part::Prose(text.to_owned()));
        }
    }

    /// A bold line is a heading if it names a story or a topic, or if the last heading was bold too.
    fn is_bold_heading(&self, bold: &str) -> bool {
        if is_story_heading(bold) {
            return true;
        }
        let names_topic = Topic::from_heading(bold, Topic::Other) != Topic::Other;
        let last_heading = self.open_headings.last();
        let follows_bold_heading = last_heading.is_some_and(|open| open.level == BOLD_LEVEL);
        (names_topic || follows_bold_heading) && !self.section.is_story()
    }

    fn is_table_of_work(&self, table: &tables::Table) -> bool {
        // After an item, a table is that item's data.
        let lists_requirements =
            self.section.topic == Topic::Requirements && !self.section.has_items();
        lists_requirements
            || table.lists_work
            || table
                .items
                .iter()
                .any(|row| row.checkbox.is_some() || cues::is_user_story(&row.words))
    }
}

/// The text of an item without its bullet or number, and without its checkbox.
fn strip_marker(item: &str) -> &str {
    let marker = regex!(r"^([-*+]|\d+[.)])\s*(\[[ xX]\]\s*)?").find(item);
    &item[marker.map_or(0, |marker| marker.end())..]
}

/// `text` without white space around it or at the ends of its lines.
fn trim_lines(text: &str) -> String {
    let lines: Vec<&str> = text.trim().lines().map(str::trim_end).collect();
    lines.join("\n")
}

/// The words of a line that is all in bold, such as `**Notes:**`.
fn parse_bold_line(line: &str) -> Option<&str> {
    let found = regex!(r"^\W{0,4}?(?:\*\*|__)([^*_]{2,80})(?:\*\*|__):?\s*$").captures(line)?;
    Some(found.get(1)?.as_str().trim_end_matches(':'))
}

fn paragraph_to_item(text: &str) -> Part {
    Part::Item(Item {
        written: format!("- {text}"),
        words: text.to_owned(),
        checkbox: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<Section> {
        read_sections("intent.md", text, &mut Intent::default()).unwrap()
    }

    #[test]
    fn only_some_headings_and_bold_lines_start_a_section() {
        let table: [(&str, &[&str]); 7] = [
            ("# Title\n## A\n### B", &["A", "B"]),
            ("## A\n### Example:", &["A"]),
            ("## Task 1\n### Notes\n## Task 2", &["Task 1", "Task 2"]),
            ("## Task 1\n### Non-goals", &["Task 1", "Non-goals"]),
            ("## Export\n### Acceptance criteria", &["Export"]),
            ("**Careful**\n\ntext", &[]),
            ("**Glossary**\n\n**Careful:**", &["Glossary", "Careful"]),
        ];
        for (text, expected) in table {
            let sections = read(text).into_iter();
            let mut headings: Vec<String> = sections.map(|section| section.heading).collect();
            headings.retain(|heading| !heading.is_empty());
            assert_eq!(headings, expected, "{text}");
        }
    }

    #[test]
    fn an_item_keeps_its_nested_lines_and_loses_its_transcripts() {
        let table: [(&str, &[&str]); 4] = [
            ("- [x] A\n  - b", &["- [x] A\n  - b"]),
            ("- A\n  ```\n  $ a\n  1\n  ```", &["- A"]),
            ("- Group\n  - [ ] A\n  - [ ] B", &["- [ ] A", "- [ ] B"]),
            ("- Task 1\n  - [ ] A", &["- Task 1\n  - [ ] A"]),
        ];
        for (text, expected) in table {
            assert_eq!(Vec::from_iter(read(text)[0].texts()), expected, "{text}");
        }
    }
}
