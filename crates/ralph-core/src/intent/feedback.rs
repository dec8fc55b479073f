//! The feedback of `ralph revise`. Each piece becomes a requirement that overrides the earlier ones.

use super::markdown::read_sections;
use super::section::Section;
use super::{Intent, Requirement};
use crate::Result;

impl Intent {
    /// The intent with each of `revisions` added as feedback.
    pub(crate) fn with_feedback(mut self, revisions: &[String]) -> Result<Self> {
        for text in revisions {
            self.add_feedback(text)?;
        }
        Ok(self)
    }

    fn add_feedback(&mut self, text: &str) -> Result<()> {
        let mut feedback = Self::default();
        let sections = read_sections("the feedback", text, &mut feedback)?;

        // An example in the feedback replaces any earlier example of the same command.
        for block in &mut self.example_blocks {
            block
                .examples
                .retain(|old| feedback.examples().all(|new| new.command != old.command));
        }
        let index = self.requirements.len();
        for mut block in feedback.example_blocks {
            block.parent_requirement = Some(index);
            block.is_declared = true;
            for example in &mut block.examples {
                example.proves = vec![index];
            }
            self.example_blocks.push(block);
        }

        let paragraphs: Vec<&str> = sections.iter().flat_map(Section::texts).collect();
        let words = if paragraphs.is_empty() {
            text.to_owned()
        } else {
            paragraphs.join("\n")
        };
        self.requirements.push(Requirement::open(words));
        self.texts.push(format!(
            "## Review feedback, which outranks all above\n\n{text}"
        ));
        self.feedback_count += 1;
        self.add_protections_from_prose();
        Ok(())
    }

    /// Whether the requirement at this index came from feedback.
    pub(crate) fn is_feedback(&self, requirement: usize) -> bool {
        requirement + self.feedback_count >= self.requirements.len()
    }

    /// The text of each intent file, without the feedback.
    pub(crate) fn file_texts(&self) -> &[String] {
        &self.texts[..self.texts.len() - self.feedback_count]
    }

    pub(super) fn feedback_text(&self) -> String {
        self.texts[self.texts.len() - self.feedback_count..].join("\n")
    }

    /// The text that the user surely wrote. If the intent was pasted, that is only the feedback.
    pub(crate) fn trusted_text(&self) -> String {
        if self.is_pasted {
            self.feedback_text()
        } else {
            self.text()
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::intent::parse_markdown;

    #[test]
    fn feedback_adds_a_requirement_and_replaces_the_example_of_its_command() {
        let text = "Count.\n\n```\n$ a\n1\n$ b\n2\n```";
        let feedback = "Start at zero.\n\n```\n$ a\n0\n```".to_owned();
        let intent = parse_markdown(text).with_feedback(&[feedback]).unwrap();
        assert_eq!(
            intent.summary().requirements,
            [("Count.".to_owned(), 1), ("Start at zero.".to_owned(), 1)]
        );
        let transcripts = intent.examples().map(|example| example.transcript());
        assert_eq!(Vec::from_iter(transcripts), ["$ b\n2", "$ a\n0"]);
        assert_eq!(
            [intent.is_feedback(0), intent.is_feedback(1)],
            [false, true]
        );
        assert_eq!(intent.file_texts(), [text]);
    }
}
