//! The label that a block of prose gets from the structure of the text, before `reading.md` is applied.

use super::blocks::{Block, total_length};
use super::cues::forbids_changing_what_follows;
use super::headings::{Topic, is_numbered_work};
use super::prose::MAX_PIECE_BYTES;
use super::reading::Label;
use super::sentences::split_sentences;

/// What kind of text an intent is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Genre {
    /// It lists its requirements, as items, checkboxes or user stories.
    List,
    /// An issue form or a bug report. All of it is about one fault.
    Report,
    /// Any other text.
    Prose,
}

enum DefaultLabel {
    Decided(Label),
    /// `reading.md` may override the label.
    Guessed(Label),
}

/// Labels each block that is not a list of requirements.
pub(super) fn label_prose(blocks: &mut [Block], genre: Genre) {
    let outline = Outline::new(blocks, genre);
    for block in blocks.iter_mut().filter(|block| !block.is_list()) {
        let default = outline.choose_label(block);
        let (DefaultLabel::Decided(label) | DefaultLabel::Guessed(label)) = default;
        block.label = label;
        block.is_decided = matches!(default, DefaultLabel::Decided(_));
    }
}

/// The facts about the whole text that the label of one block depends on.
struct Outline {
    genre: Genre,
    has_requirements_section: bool,
    /// The text has sections under headings that Ralph does not know, and is long or has numbered parts.
    has_long_body: bool,
    /// No section has a topic that describes work.
    has_only_context: bool,
}

impl Outline {
    fn new(blocks: &[Block], genre: Genre) -> Self {
        let has_body = blocks
            .iter()
            .any(|block| block.topic == Topic::Other && !block.heading.is_empty());
        let is_long = total_length(blocks) > MAX_PIECE_BYTES
            || blocks.iter().any(|block| is_numbered_work(&block.heading));
        let describes_work = blocks.iter().any(|block| {
            block.topic.may_hold_work()
                || matches!(
                    block.topic,
                    Topic::Introduction | Topic::Fault | Topic::Expected
                )
        });
        Self {
            genre,
            has_requirements_section: blocks
                .iter()
                .any(|block| block.topic == Topic::Requirements),
            has_long_body: has_body && is_long,
            has_only_context: !describes_work,
        }
    }

    fn choose_label(&self, block: &Block) -> DefaultLabel {
        use DefaultLabel::Decided;

        let has_list = self.genre == Genre::List;
        match block.topic {
            topic if topic.limits_work() => Decided(Label::Constraint),
            Topic::Other if lists_forbidden_paths(block) => Decided(Label::Constraint),
            Topic::Later => Decided(Label::Later),
            Topic::Orders => Decided(Label::Order),
            Topic::Context if self.has_only_context && !has_list => Decided(Label::Work),
            Topic::Context | Topic::Examples => Decided(Label::Context),
            Topic::Requirements if !has_list => Decided(Label::Work),
            _ if has_list || self.has_requirements_section => self.label_beside_requirements(block),
            _ => self.label_without_requirements(block),
        }
    }

    /// The work is stated elsewhere, so this block is context, unless it stands above a checklist.
    fn label_beside_requirements(&self, block: &Block) -> DefaultLabel {
        if block.is_above_checklist
            && (!self.has_requirements_section || block.topic == Topic::Requirements)
        {
            // A checklist often lists only a part of what the prose asks. So the prose is work until a reading says otherwise.
            let is_context = block.topic == Topic::Introduction || only_leads_into_list(block);
            return DefaultLabel::Guessed(if is_context {
                Label::Context
            } else {
                Label::Work
            });
        }
        let may_be_more_work = if is_opening(block) {
            false
        } else if self.has_requirements_section {
            // A list of features may stand beside the section that is called "Requirements".
            block.topic == Topic::Other && block.has_plain_items()
        } else {
            true
        };
        if may_be_more_work {
            DefaultLabel::Guessed(Label::Context)
        } else {
            DefaultLabel::Decided(Label::Context)
        }
    }

    /// Nothing else states the work, so this block probably does.
    fn label_without_requirements(&self, block: &Block) -> DefaultLabel {
        if self.genre == Genre::Report || is_numbered_work(&block.heading) {
            DefaultLabel::Decided(Label::Work)
        } else if self.has_long_body && block.topic == Topic::Introduction {
            DefaultLabel::Decided(Label::Context)
        } else if !self.has_long_body && is_opening(block) {
            DefaultLabel::Decided(Label::Work)
        } else {
            // In a long text, even the words under the title may be only an introduction, so the label is a guess.
            DefaultLabel::Guessed(Label::Work)
        }
    }
}

/// Whether `block` is the text under the title, or an introduction.
fn is_opening(block: &Block) -> bool {
    block.heading.is_empty() || block.topic == Topic::Introduction
}

/// Whether `block` is one sentence that the list completes, such as "It must:".
fn only_leads_into_list(block: &Block) -> bool {
    let text = block.paragraphs.join("\n\n");
    text.trim_end_matches(['*', '_']).ends_with([':', '：']) && split_sentences(&text).len() <= 1
}

fn lists_forbidden_paths(block: &Block) -> bool {
    forbids_changing_what_follows(&block.heading) && !block.listed_paths().is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intent::parse_markdown;

    #[test]
    fn only_blocks_that_structure_leaves_open_are_undecided() {
        let table: [(&str, &[Label]); 11] = [
            ("Add it.\n\n- [ ] A", &[Label::Work, Label::Work]),
            ("It must:\n\n- [ ] A", &[Label::Work, Label::Context]),
            ("Add it. Then:\n\n- [ ] A", &[Label::Work, Label::Work]),
            (
                "## Overview\n\nA shop.\n\n## Tasks\n\n- [ ] A",
                &[Label::Context, Label::Work],
            ),
            ("## Requirements\n\nAdd it.\n\n- [ ] A", &[Label::Work]),
            ("Add it.", &[]),
            ("Add it.\n\n## Export\n\nAs CSV.", &[Label::Work]),
            ("## Requirements\n\n- A\n\n## Export\n\nAs CSV.", &[]),
            (
                "## Requirements\n\n- A\n\n## Export\n\n- CSV",
                &[Label::Context],
            ),
            (
                "## Tasks\n\n- [ ] A\n\n## Export\n\nAs CSV.",
                &[Label::Work, Label::Context],
            ),
            ("## Overview\n\nA shop.\n\n## Phase 1\n\nAdd it.", &[]),
        ];
        for (text, expected) in table {
            let undecided = parse_markdown(text).undecided;
            let labels: Vec<Label> = undecided.iter().map(|block| block.label).collect();
            assert_eq!(labels, expected, "{text}");
        }
    }
}
