//! The feedback of `ralph revise`. Each piece becomes a requirement that overrides the earlier ones.

use super::example::Proposal;
use super::markdown::read_sections;
use super::revision::{Revision, Source};
use super::section::Section;
use super::{ExampleBlock, Intent, Requirement};
use crate::Result;

impl Intent {
    /// The intent with each of `revisions` added as feedback.
    pub(crate) fn with_feedback(mut self, revisions: &[Revision]) -> Result<Self> {
        for revision in revisions {
            self.add_feedback(revision)?;
        }
        Ok(self)
    }

    fn add_feedback(&mut self, revision: &Revision) -> Result<()> {
        let text = revision.text();
        let mut feedback = Self::default();
        let sections = read_sections(
            "the feedback",
            &revision.without_quoted_lines(),
            &mut feedback,
        )?;

        // A transcript in a comment or a log often shows the fault, so it is no example.
        let is_plain = matches!(revision.source(), None | Some(Source::Text));
        if is_plain {
            self.add_examples_of_feedback(feedback.example_blocks);
        }

        let paragraphs: Vec<&str> = sections.iter().flat_map(Section::texts).collect();
        let words = if paragraphs.is_empty() || !is_plain {
            text.to_owned()
        } else {
            paragraphs.join("\n")
        };
        self.requirements.push(Requirement::open(words));
        self.texts.push(format!(
            "## Review feedback, which outranks all above\n\n{text}"
        ));
        self.feedback.push(revision.clone());
        self.add_protections_from_prose();
        Ok(())
    }

    /// Adds the examples of the next requirement. Each replaces any earlier example of the same command.
    fn add_examples_of_feedback(&mut self, blocks: Vec<ExampleBlock>) {
        let new_examples = Vec::from_iter(blocks.iter().flat_map(|block| &block.examples));
        for block in &mut self.example_blocks {
            block
                .examples
                .retain(|old| new_examples.iter().all(|new| new.command != old.command));
        }
        let index = self.requirements.len();
        for mut block in blocks {
            block.parent_requirement = Some(index);
            block.is_declared = true;
            for example in &mut block.examples {
                example.proves = vec![index];
            }
            self.example_blocks.push(block);
        }
    }

    /// Whether `block` is one of the intent's examples, and feedback has come since.
    pub(crate) fn is_outranked(&self, block: &ExampleBlock) -> bool {
        let is_of_last_feedback = block.parent_requirement == Some(self.requirements.len() - 1);
        !self.feedback.is_empty() && !is_of_last_feedback && self.example_blocks.contains(block)
    }

    /// The intent in which the blocks with these `commands` are only proposals.
    pub(crate) fn with_examples_withdrawn(mut self, commands: &[String]) -> Self {
        let mut withdrawn = self.example_blocks.clone();
        withdrawn.retain(|block| {
            let mut examples = block.examples.iter();
            self.is_outranked(block) && examples.any(|example| commands.contains(&example.command))
        });
        self.example_blocks
            .retain(|block| !withdrawn.contains(block));
        self.proposals
            .extend(withdrawn.into_iter().map(|block| Proposal {
                block,
                is_withdrawn: true,
            }));
        self
    }

    /// The feedback that the requirement at this index came from.
    pub(crate) fn feedback_of(&self, requirement: usize) -> Option<&Revision> {
        let first = self.requirements.len() - self.feedback.len();
        self.feedback.get(requirement.checked_sub(first)?)
    }

    pub(crate) fn is_feedback(&self, requirement: usize) -> bool {
        self.feedback_of(requirement).is_some()
    }

    /// The feedback that may allow a change.
    pub(super) fn feedback_text(&self) -> String {
        let directives = self.feedback.iter().filter(|it| it.is_a_directive());
        Vec::from_iter(directives.map(Revision::without_quoted_lines)).join("\n")
    }

    /// The text that the user surely wrote or ordered. If the intent was pasted, that is only feedback.
    pub(crate) fn trusted_text(&self) -> String {
        let own_files: &[String] = if self.is_pasted { &[] } else { &self.files };
        [own_files, &[self.feedback_text()]].concat().join("\n\n")
    }

    /// Whether any of the text came on standard input.
    pub(crate) fn has_outside_text(&self) -> bool {
        self.is_pasted || self.feedback.iter().any(|it| it.source().is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intent::parse_markdown;

    #[test]
    fn feedback_adds_a_requirement_and_replaces_the_example_of_its_command() {
        let text = "Count.\n\n```\n$ a\n1\n$ b\n2\n```";
        let feedback = "Start at zero.\n\n```\n$ a\n0\n```".into();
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
        assert_eq!(intent.files, [text]);
    }

    #[test]
    fn only_an_example_that_is_older_than_the_feedback_can_be_withdrawn() {
        let commands = ["a".to_owned(), "b".to_owned()];
        let table: [(&[Revision], &[&str]); 3] = [
            (&[], &["a"]),
            (&["No.\n\n```\n$ b\n2\n```".into()], &["b"]),
            (&["No.\n\n```\n$ a\n2\n```".into()], &["a"]),
        ];
        for (feedback, expected) in table {
            let intent = parse_markdown("Count.\n\n```\n$ a\n1\n```")
                .with_feedback(feedback)
                .unwrap()
                .with_examples_withdrawn(&commands);
            let left = intent.examples().map(|example| example.command.as_str());
            assert_eq!(Vec::from_iter(left), expected, "{feedback:?}");
        }
    }

    #[test]
    fn the_line_that_a_comment_quotes_frees_no_test_and_is_no_example() {
        for text in [
            "In `test_a.py`:\n```\nsee test_b.py\n```\nRename it",
            "In `test_a.py`, line 2: Rename it\n\n```diff\n+$ see test_b.py\n```",
        ] {
            let intent = parse_markdown("Count.")
                .with_feedback(&[text.into()])
                .unwrap();
            assert!(intent.example_blocks.is_empty());
            assert!(intent.lets_test_change("test_a.py", "t", "title"));
            assert!(!intent.lets_test_change("test_b.py", "t", "title"));
        }
    }

    #[test]
    fn a_log_or_a_comment_adds_no_example_and_only_a_review_frees_a_test() {
        let table = [
            (Source::Log, false),
            (Source::Issue, false),
            (Source::Review, true),
        ];
        for (source, is_free) in table {
            let revision = Revision::Piped {
                text: "FAILED test_a\n\n```\n$ a\n1\n```".to_owned(),
                source,
                comments: Vec::new(),
            };
            let intent = parse_markdown("Count.").with_feedback(&[revision]).unwrap();
            assert!(intent.example_blocks.is_empty());
            assert_eq!(intent.lets_test_change("t.py", "test_a", "test_a"), is_free);
        }
    }
}
