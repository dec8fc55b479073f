//! Splits each section into blocks: its list of requirements, and its other text. Each block gets one label.

use super::elements::Checkbox;
use super::headings::{Topic, can_be_title, is_numbered_work};
use super::left_out::{LeftOut, Reason};
use super::markup::item_text;
use super::reading::Label;
use super::section::{Item, Part, Section};
use super::{Requirement, cues, path_lists, prose};

/// The first line of a requirement that stands under "Removed requirements".
const REMOVAL: &str = "Remove this from the project, and do not build it:";

/// A requirement, and the transcripts that stand under it.
#[derive(Clone)]
pub(super) struct Work {
    pub requirement: Requirement,
    /// Indexes into `Intent::example_blocks`.
    pub transcripts: Vec<usize>,
}

impl From<Requirement> for Work {
    fn from(requirement: Requirement) -> Self {
        Self {
            requirement,
            transcripts: Vec::new(),
        }
    }
}

/// Text that is labelled as a whole. It has either `items` or `paragraphs`.
pub(super) struct Block {
    pub heading: String,
    pub topic: Topic,
    /// The requirements that a list gives, if its label is `Work`.
    pub items: Vec<Work>,
    pub paragraphs: Vec<String>,
    /// The transcripts among the paragraphs, as indexes into `Intent::example_blocks`.
    transcripts: Vec<usize>,
    pub label: Label,
    /// The text's structure settles the label, so `reading.md` cannot change it.
    pub is_decided: bool,
    /// The block is prose that stands above a checklist.
    pub is_above_checklist: bool,
}

impl Block {
    fn new(section: &Section, label: Label) -> Self {
        Self {
            heading: section.heading.clone(),
            topic: section.topic,
            items: Vec::new(),
            paragraphs: Vec::new(),
            transcripts: Vec::new(),
            label,
            is_decided: true,
            is_above_checklist: false,
        }
    }

    pub(super) fn is_list(&self) -> bool {
        !self.items.is_empty()
    }

    /// Whether the paragraphs include items that were not taken as requirements.
    pub(super) fn has_plain_items(&self) -> bool {
        self.paragraphs.iter().any(|text| item_text(text).is_some())
    }

    /// The block's paths, if it is just a list of paths.
    pub(super) fn listed_paths(&self) -> Vec<String> {
        path_lists::parse_plain_list(&self.paragraphs)
    }

    /// The heading and all under it. Stored labels are keyed by this text.
    pub(super) fn text(&self) -> String {
        let mut lines = vec![self.heading.clone()];
        lines.extend_from_slice(&self.paragraphs);
        for item in &self.items {
            lines.push(format!("- {}", item.requirement.text));
        }
        lines.join("\n").trim().to_owned()
    }

    /// The paragraphs in pieces that are short enough to be requirements.
    pub(super) fn pieces(&self) -> Vec<String> {
        // The heading "Requirements" would add nothing to a piece.
        let is_generic = self.topic == Topic::Requirements && !can_be_title(&self.heading);
        let heading = if is_generic { "" } else { &self.heading };
        prose::split_under_heading(heading, &self.paragraphs)
    }

    fn mark_as_removal(&mut self) {
        for item in &mut self.items {
            item.requirement.text = format!("{REMOVAL}\n{}", item.requirement.text);
        }
        if self.topic == Topic::Requirements && !self.paragraphs.is_empty() {
            self.heading = format!("{REMOVAL} {}", self.heading);
        }
    }

    /// The block's items, or else one requirement for each piece. The last piece gets the transcripts.
    pub(super) fn to_work(&self) -> Vec<Work> {
        if self.is_list() {
            return self.items.clone();
        }
        let requirements = self.pieces().into_iter().map(Requirement::open);
        let mut work: Vec<Work> = requirements.map(Work::from).collect();
        if let Some(last) = work.last_mut() {
            last.transcripts = self.transcripts.clone();
        }
        work
    }
}

/// The length of the text of all `blocks`, in bytes.
pub(super) fn total_length(blocks: &[Block]) -> usize {
    blocks.iter().map(|block| block.text().len()).sum()
}

/// Splits sections into blocks, by what the text as a whole looks like.
pub(super) struct Splitter<'a> {
    /// The text is an issue form or a bug report, so its checkboxes and user stories are not tasks.
    pub is_form: bool,
    /// See `has_stray_box`.
    pub has_stray_box: bool,
    /// Collects an issue form's checkboxes and the headings without text, which are not requirements.
    pub left_out: &'a mut Vec<LeftOut>,
}

/// Whether the text has just one checkbox, and it follows a plain item. Such a list is not a checklist.
pub(super) fn has_stray_box(sections: &[Section]) -> bool {
    let mut pairs = sections.iter().flat_map(|section| section.parts.windows(2));
    sections.iter().flat_map(Section::checkboxes).count() == 1
        && pairs.any(
            |pair| matches!(pair, [Part::Item(_), Part::Item(next)] if next.checkbox.is_some()),
        )
}

impl Splitter<'_> {
    pub(super) fn split(&mut self, sections: &[Section]) -> Vec<Block> {
        let mut blocks = Vec::new();
        for section in sections {
            let start = blocks.len();
            if section.is_story() && !self.is_form {
                blocks.push(story_to_block(section));
            } else if section.is_bare && section.topic == Topic::Other && !self.is_form {
                let reason = Reason::Structure(Label::Context);
                self.left_out.push(LeftOut::new(reason, &section.heading));
            } else {
                blocks.extend(self.split_section(section));
            }
            if section.is_removal {
                blocks[start..].iter_mut().for_each(Block::mark_as_removal);
            }
        }
        blocks.retain(|block| block.is_list() || !block.paragraphs.is_empty());
        blocks
    }

    /// The section's list of requirements, and then its other text. Either may be empty.
    fn split_section(&mut self, section: &Section) -> [Block; 2] {
        let mut list = Block::new(section, Label::Work);
        let mut rest = Block::new(section, Label::Context);
        rest.is_above_checklist = section.is_above_checklist;
        // Whether the last item was a requirement. Transcripts and prose after it may then belong to it.
        let mut is_under_requirement = false;
        for part in &section.parts {
            match part {
                Part::Story(story) => list.items.push(story.clone().into()),
                Part::Item(item) if self.is_form_box(section, item) => {
                    self.left_out
                        .push(LeftOut::new(Reason::FormBox, &item.words));
                }
                Part::Item(item) if self.is_requirement(section, item) => {
                    list.items.push(Work::from(Requirement {
                        text: item.words.clone(),
                        ticked: item.checkbox == Some(Checkbox::Ticked),
                    }));
                    is_under_requirement = true;
                }
                Part::Item(item) => {
                    let is_entry = section.topic.limits_work();
                    let text = if is_entry { &item.words } else { &item.written };
                    rest.paragraphs.push(text.clone());
                    is_under_requirement = false;
                }
                Part::Transcript(index) => match list.items.last_mut() {
                    Some(last) if is_under_requirement => last.transcripts.push(*index),
                    _ => rest.transcripts.push(*index),
                },
                Part::Prose(text) => {
                    if is_under_requirement
                        && section.topic == Topic::Requirements
                        && let Some(last) = list.items.last_mut()
                        && last.requirement.text.len() + text.len() < prose::MAX_PIECE_BYTES
                    {
                        last.requirement.text += &format!("\n\n{text}");
                    } else {
                        rest.paragraphs.push(text.clone());
                    }
                }
            }
        }
        list.is_decided = is_surely_work(section, &list.items);
        [list, rest]
    }

    /// Whether `item` is a checkbox that an issue form made its reporter answer.
    fn is_form_box(&self, section: &Section, item: &Item) -> bool {
        if item.checkbox.is_none() || section.topic == Topic::Requirements {
            return false;
        }
        cues::is_reporters_confirmation(&item.words)
            || cues::is_question_to_the_reporter(&section.heading)
            || (self.is_form && item.checkbox == Some(Checkbox::Ticked))
    }

    fn is_requirement(&self, section: &Section, item: &Item) -> bool {
        match section.topic {
            Topic::Requirements => true,
            Topic::Other | Topic::Examples | Topic::Introduction | Topic::Expected => {
                let is_task = item.checkbox.is_some() && !self.has_stray_box;
                !self.is_form && (is_task || cues::is_user_story(&item.words))
            }
            _ => false,
        }
    }
}

/// Whether a list certainly holds requirements. Checkboxes alone might be chores or ideas.
fn is_surely_work(section: &Section, items: &[Work]) -> bool {
    section.topic == Topic::Requirements
        || is_numbered_work(&section.heading)
        || items.iter().any(|item| !item.transcripts.is_empty())
        || items
            .iter()
            .all(|item| cues::is_user_story(&item.requirement.text))
        || section
            .parts
            .iter()
            .any(|part| matches!(part, Part::Story(_)))
}

/// A story is one requirement, or several if it is long. The first gets the story's checkbox state and transcripts.
fn story_to_block(section: &Section) -> Block {
    let mut lines = vec![section.heading.as_str()];
    lines.extend(section.texts());
    let mut pieces = prose::split(&lines.join("\n")).into_iter();
    let checkboxes: Vec<Checkbox> = section.checkboxes().collect();

    let mut block = Block::new(section, Label::Work);
    block.items.push(Work {
        requirement: Requirement {
            text: pieces.next().unwrap_or_default(),
            ticked: !checkboxes.is_empty() && !checkboxes.contains(&Checkbox::Open),
        },
        transcripts: section
            .parts
            .iter()
            .filter_map(Part::as_transcript)
            .collect(),
    });
    for piece in pieces {
        let text = format!("{}\n{piece}", section.heading);
        block.items.push(Requirement::open(text).into());
    }
    block
}

#[cfg(test)]
mod tests {
    use crate::intent::parse_markdown;

    #[test]
    fn a_story_is_ticked_if_all_its_boxes_are() {
        let table = [
            ("- [x] A\n- [x] B", true),
            ("- [x] A\n- [ ] B", false),
            ("- A", false),
        ];
        for (body, expected) in table {
            let intent = parse_markdown(&format!("## Task 1\n\n{body}"));
            assert_eq!(intent.requirements.len(), 1, "{body}");
            assert_eq!(intent.requirements[0].ticked, expected, "{body}");
        }
    }

    #[test]
    fn prose_after_an_item_joins_it_only_among_the_requirements() {
        for (heading, expected) in [("Requirements", "A\n\nMore."), ("Tasks", "A")] {
            let intent = parse_markdown(&format!("## {heading}\n\n- [ ] A\n\nMore."));
            assert_eq!(intent.requirements[0].text, expected);
        }
    }
}
