//! A section of a Markdown file: a heading, its topic, and the prose, items and transcripts beneath it.

use super::elements::Checkbox;
use super::headings::{Topic, is_story_heading};
use super::{Requirement, cues};

pub(super) struct Section {
    /// Empty for the text under the title.
    pub heading: String,
    pub topic: Topic,
    pub parts: Vec<Part>,
    /// The section stands under "Removed requirements".
    pub is_removal: bool,
    /// The heading has nothing beneath it, not even another heading.
    pub is_bare: bool,
    /// The section's prose comes before the first checklist of its file, or before a checklist of its own.
    pub is_above_checklist: bool,
}

pub(super) enum Part {
    /// A paragraph, or a code block that is not a transcript.
    Prose(String),
    Item(Item),
    /// An index into `Intent::example_blocks`.
    Transcript(usize),
    /// A story from a block of JSON.
    Story(Requirement),
}

/// An item of a list, or a row of a table.
#[derive(Debug, PartialEq)]
pub(super) struct Item {
    pub written: String,
    /// The text without its list marker and its checkbox.
    pub words: String,
    pub checkbox: Option<Checkbox>,
}

impl Part {
    /// The part as the user wrote it. A transcript has no such text.
    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Prose(text) => Some(text),
            Self::Item(item) => Some(&item.written),
            Self::Story(requirement) => Some(&requirement.text),
            Self::Transcript(_) => None,
        }
    }

    pub(super) fn as_item(&self) -> Option<&Item> {
        match self {
            Self::Item(item) => Some(item),
            _ => None,
        }
    }

    pub(super) fn as_transcript(&self) -> Option<usize> {
        match self {
            Self::Transcript(index) => Some(*index),
            _ => None,
        }
    }
}

impl Section {
    pub(super) fn new(heading: String, topic: Topic) -> Self {
        Self {
            heading,
            topic,
            parts: Vec::new(),
            is_removal: false,
            is_bare: false,
            is_above_checklist: false,
        }
    }

    /// The text of each part but the transcripts.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(Part::text)
    }

    pub(super) fn checkboxes(&self) -> impl Iterator<Item = Checkbox> {
        self.parts
            .iter()
            .filter_map(|part| part.as_item()?.checkbox)
    }

    pub(super) fn has_items(&self) -> bool {
        self.parts.iter().any(|part| part.as_item().is_some())
    }

    /// Whether the section is one story or task. All of it, checkboxes included, is then one requirement.
    pub(super) fn is_story(&self) -> bool {
        if !self.topic.may_hold_work() {
            return false;
        }
        if self.is_bare {
            return is_story_heading(&self.heading) || self.is_subheading_of_requirements();
        }
        !self.parts.is_empty() && (is_story_heading(&self.heading) || self.has_body_of_one_story())
    }

    fn is_subheading_of_requirements(&self) -> bool {
        self.topic == Topic::Requirements
            && Topic::from_heading(&self.heading, Topic::Other) == Topic::Other
    }

    fn has_body_of_one_story(&self) -> bool {
        let has_story_or_criteria = self.parts.iter().any(|part| match part {
            Part::Prose(text) => cues::starts_with_story(text) || cues::starts_criteria(text),
            _ => false,
        });
        let stories = self.texts().filter(|text| cues::contains_story(text));
        !self.heading.is_empty() && has_story_or_criteria && stories.count() <= 1
    }
}

/// Sets `is_above_checklist` in the sections of one file.
pub(super) fn mark_prose_above_checklists(sections: &mut [Section]) {
    let has_checklist = |section: &Section| {
        let may_hold_tasks = section.topic.may_hold_work() || section.topic == Topic::Introduction;
        may_hold_tasks && section.checkboxes().next().is_some()
    };
    let first = sections.iter().position(has_checklist).unwrap_or(0);
    for (index, section) in sections.iter_mut().enumerate() {
        let starts_with_prose = matches!(section.parts.first(), Some(Part::Prose(_)));
        section.is_above_checklist = index < first || (starts_with_prose && has_checklist(section));
    }
}
