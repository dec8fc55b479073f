//! What the user asked for: requirements, constraints and examples.
//!
//! `load.rs` takes a text through these stages:
//!
//! 1. `markdown.rs` reads each file into sections, and `tasks/` reads the task files of other tools.
//! 2. `sort.rs` decides which text is work, which is a constraint, and which is neither.
//! 3. `bug_report.rs` separates the examples from the symptoms of a bug.
//! 4. `proofs.rs` links each example to the requirements that it proves.
//! 5. `directives.rs` records what may change and what is protected.
//!
//! An issue's body goes through the same stages. `thread/` adds its title and its discussion.

mod blocks;
mod bug_report;
pub(crate) mod cues;
mod default_labels;
mod directives;
mod elements;
mod example;
mod feedback;
mod headings;
mod left_out;
mod load;
mod markdown;
mod markup;
mod names;
mod pasted;
mod path_lists;
mod patterns;
mod proofs;
mod prose;
mod reading;
mod respell;
mod review;
mod revision;
mod section;
mod sentences;
mod sort;
mod tables;
mod tasks;
mod thread;
mod transcript;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use example::Proposal;
pub use example::{Example, ExampleBlock};
use left_out::LeftOut;
pub(crate) use markup::{code_spans, without_fenced_blocks};
pub(crate) use names::{code_names, named_paths};
pub use pasted::PastedIntent;
pub(crate) use patterns::matches_in_any_folder;
pub(crate) use reading::{Label, Labels, UndecidedBlock};
pub(crate) use review::{MAX_FEEDBACK_BYTES, PipedFeedback};
pub use revision::{Revision, Source};
pub(crate) use sentences::split_sentences;
use thread::ThreadWork;
pub(crate) use thread::{Comment, ShownThread, Thread};

use crate::text::{fingerprint, regex};

/// The user's text, parsed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Intent {
    pub title: String,
    /// Never empty.
    pub requirements: Vec<Requirement>,
    pub constraints: Vec<String>,
    /// The examples, which must all pass.
    pub example_blocks: Vec<ExampleBlock>,
    /// The examples of a thread, and those that feedback has overruled.
    pub(crate) proposals: Vec<Proposal>,
    /// Each file as it is stored.
    pub(crate) files: Vec<String>,
    /// Each file as the model reads it, and then each piece of feedback.
    pub(crate) texts: Vec<String>,
    /// The rest of the text, in pieces. A prompt picks from these if the whole text does not fit.
    pub(crate) background: Vec<String>,

    /// The files, names, tests and commands that "May change" lists.
    pub(crate) may_change: Vec<String>,
    /// The paths and globs that no commit may change.
    pub(crate) protected_paths: Vec<String>,
    /// The names that the prose forbids to remove.
    pub(crate) protected_names: Vec<String>,
    /// The full path for each entry that names a file without its folders.
    full_paths: BTreeMap<String, String>,

    /// Notes for the user on what the parser decided or skipped.
    remarks: Vec<String>,
    left_out: Vec<LeftOut>,
    /// The blocks of text that the model may label.
    pub(crate) undecided: Vec<UndecidedBlock>,

    /// The text looks like a bug report. That is a guess, so it only shapes prompts and discounts evidence.
    pub(crate) is_bug_report: bool,
    /// Transcripts that show the bug. They are run to locate it, and never have to pass.
    pub(crate) symptoms: Vec<ExampleBlock>,
    /// The blocks of Python code. In a bug report they may reproduce the bug too.
    pub(crate) python_blocks: Vec<String>,

    /// The text came on standard input. A stranger may have written it, so the commands that it names are not used.
    pub(crate) is_pasted: bool,
    /// The issue with its discussion, if one of the files is that.
    pub(crate) thread: Option<ThreadWork>,
    /// Each piece has an entry at the end of `requirements`, and of `texts`.
    pub(crate) feedback: Vec<Revision>,
    /// The title is the one that front matter gives.
    has_front_matter_title: bool,
    /// The text has no list of requirements, so they were made from its prose.
    is_from_prose: bool,
    /// The requirements are pieces of one job, which was split only because its text is long.
    pub(crate) is_one_split_text: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Requirement {
    pub text: String,
    /// The user has ticked its checkbox. That is a claim, and proves nothing.
    pub ticked: bool,
}

impl Requirement {
    /// A requirement that is not ticked.
    fn open(text: String) -> Self {
        Self {
            text,
            ticked: false,
        }
    }

    /// The requirement's sentences and nested items. Never empty.
    pub(crate) fn sentences(&self) -> Vec<String> {
        let sentences = split_sentences(&self.text);
        if sentences.is_empty() {
            return vec![self.text.clone()];
        }
        sentences
    }

    /// Identifies the requirement by its words, so that moving or rewrapping it changes nothing.
    pub(crate) fn key(&self) -> String {
        let words: Vec<&str> = self.text.split_whitespace().collect();
        fingerprint(&words.join(" "))
    }
}

/// What was parsed, to show before a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub title: String,
    /// Each requirement with the number of examples that prove it.
    pub requirements: Vec<(String, usize)>,
    pub constraints: Vec<String>,
    pub examples: usize,
    pub remarks: Vec<String>,
}

impl Intent {
    pub fn examples(&self) -> impl Iterator<Item = &Example> {
        self.example_blocks.iter().flat_map(|block| &block.examples)
    }

    /// The examples and the proposals.
    pub(crate) fn all_blocks(&self) -> Vec<ExampleBlock> {
        let proposed = self.proposals.iter().map(|proposal| &proposal.block);
        self.example_blocks
            .iter()
            .chain(proposed)
            .cloned()
            .collect()
    }

    /// Whether `block` counts as evidence for a requirement even though it passed before any work was done.
    /// In a bug report or a thread, an example that already passed cannot show the work. It counts only for feedback.
    pub(crate) fn counts_if_already_passing(
        &self,
        block: &ExampleBlock,
        requirement: usize,
    ) -> bool {
        let may_show_a_fault = self.is_bug_report || self.is_from_thread(requirement);
        block.is_declared && (!may_show_a_fault || self.is_feedback(requirement))
    }

    /// Each piece of text that was not read as work, as "reason: excerpt".
    pub fn left_out(&self) -> Vec<String> {
        self.left_out.iter().map(LeftOut::to_entry).collect()
    }

    pub fn summary(&self) -> Summary {
        let mut requirements: Vec<(String, usize)> = self
            .requirements
            .iter()
            .map(|requirement| (requirement.text.clone(), 0))
            .collect();
        for index in self.examples().flat_map(|example| &example.proves) {
            let (_, example_count) = &mut requirements[*index];
            *example_count += 1;
        }
        // An entry with a space is most often the whole sentence around a path.
        let paths = self
            .protected_paths
            .iter()
            .filter(|entry| !entry.contains(' '));
        let mut remarks: Vec<String> = paths.map(|path| format!("Protects `{path}`")).collect();
        remarks.extend_from_slice(&self.remarks);
        remarks.extend(self.left_out.iter().map(LeftOut::to_remark));
        Summary {
            title: self.title.clone(),
            requirements,
            constraints: self.constraints.clone(),
            examples: self.examples().count(),
            remarks,
        }
    }

    /// A name for the text that a requirement is made of, if that text is prose, with greetings and asides.
    /// `None` for the user's own requirements and feedback.
    pub fn name_of_prose(&self, requirement: usize) -> Option<&'static str> {
        match self.feedback_of(requirement).map(Revision::source) {
            Some(None) => None,
            Some(Some(Source::Text)) => Some("the feedback"),
            Some(Some(Source::Log)) => Some("the failure in the log"),
            Some(Some(Source::Review)) => Some("the review"),
            Some(Some(Source::Issue)) => Some("the issue's later comments"),
            None if self.is_from_thread(requirement) => Some("the issue"),
            None if self.is_from_prose && (self.is_pasted || self.is_bug_report) => {
                Some("the report")
            }
            None => None,
        }
    }

    /// Whether a file begins with a title. Otherwise `title` is the start of the first requirement.
    pub fn has_title(&self) -> bool {
        self.has_front_matter_title || self.texts.iter().any(|text| text.starts_with("# "))
    }

    /// The whole text: every file, and then the feedback.
    pub fn text(&self) -> String {
        self.texts.join("\n\n")
    }

    /// The whole text without its transcripts.
    pub(crate) fn text_without_transcripts(&self) -> String {
        let text = self.text();
        let mut transcripts = markup::find_fenced_blocks(&text);
        transcripts.retain(|block| {
            let (_fence, body) = text[block.clone()].split_once('\n').unwrap_or_default();
            let body = body.trim_start();
            body.starts_with("$ ") || body.starts_with(">>>")
        });
        let rest = markup::text_around(&text, &transcripts).concat();
        // A transcript without a fence runs to the next blank line.
        let unfenced = regex!(r"(?m)^\s*(\$|>>>) [^\n]*(\n[^\n]+)*");
        unfenced.replace_all(&rest, "").into_owned()
    }

    /// The requirements and constraints as one text. A file named here counts as required, not just mentioned.
    pub(crate) fn requirements_and_constraints(&self) -> String {
        let requirements = self
            .requirements
            .iter()
            .map(|requirement| &requirement.text);
        let texts: Vec<&str> = requirements
            .chain(&self.constraints)
            .map(String::as_str)
            .collect();
        texts.join("\n")
    }
}

#[cfg(test)]
fn parse_markdown(text: &str) -> Intent {
    Intent::parse(&[("intent.md".to_owned(), text.to_owned())]).unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prose_has_code_but_no_transcripts() {
        let intent =
            parse_markdown("A\n\n```sh\n$ b\n\n1\n```\n\n    >>> c\n    2\n\n~~~\nd\n~~~\n");
        let prose = intent.text_without_transcripts();
        assert_eq!(
            Vec::from_iter(prose.split_whitespace()),
            ["A", "~~~", "d", "~~~"]
        );
    }

    #[test]
    fn a_key_depends_on_the_words_alone() {
        let key = |text: &str| Requirement::open(text.to_owned()).key();
        assert_eq!(key("It adds\n  up."), key("It adds up."));
        assert_ne!(key("It adds."), key("It adds up."));
    }
}
