//! A section of a Markdown file: a heading, its topic, and the prose, items and transcripts beneath it.

use super::elements::Checkbox;
use super::headings::{Topic, is_story_heading};
use super::{Requirement, cues};

pub(super) struct Section {
    /// Empty for the text under the title.
    pub heading: String,
    pub topic: Topic,
    pub parts: Vec<Part>,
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
        self.topic.may_hold_work()
            && !self.parts.is_empty()
            && (is_story_heading(&self.heading) || self.has_body_of_one_story())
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
