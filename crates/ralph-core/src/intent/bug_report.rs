//! Recognises a bug report, and separates its symptoms (transcripts that show the bug) from its examples.
//!
//! Both are guesses, so they can only discount evidence, never add it. A symptom need not pass, and proves nothing.

use std::collections::HashMap;

use super::default_labels::Genre;
use super::example::ExampleBlock;
use super::headings::Topic;
use super::reading::{Label, Labels};
use super::section::{Part, Section};
use super::sentences::split_sentences;
use super::{Intent, cues};
use crate::text::{fenced, identifiers, one_line, regex};

pub(super) fn reads_as_report(title: &str, sections: &[Section]) -> bool {
    let mut lines = Vec::new();
    for section in sections {
        lines.extend(section.texts());
        lines.push(&section.heading);
    }
    lines.push(title);
    let text = lines.join("\n");
    cues::describes_a_bug(title) || cues::describes_a_bug(&text) || has_stack_trace(&text)
}

/// Whether `text` shows a crash of Python, Node, Rust or Go.
fn has_stack_trace(text: &str) -> bool {
    regex!(r"Traceback \(most recent|(?m)^\s+at .*:\d+:\d+\)?$|panicked at|^goroutine \d+")
        .is_match(text)
}

/// What a transcript shows, going by the text around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Guess {
    is_symptom: bool,
    /// The text says that this output is wanted.
    is_wanted: bool,
}

/// Moves the transcripts that show the bug from `intent.blocks` to `intent.symptoms`.
/// Marks those that the text declares to be examples.
pub(super) fn separate_symptoms(
    sections: &[Section],
    genre: Genre,
    reading: &Labels,
    intent: &mut Intent,
) {
    let mut guesses = guess_from_surroundings(sections, genre, intent);
    for index in find_contradictions(&intent.example_blocks, &guesses) {
        guesses[index].is_symptom = !guesses[index].is_wanted;
    }
    for (block, guess) in std::mem::take(&mut intent.example_blocks)
        .into_iter()
        .zip(guesses)
    {
        let is_symptom = match reading.label_for(&block.transcript()) {
            Some(label) if !block.is_declared => label == Label::Symptom,
            _ => guess.is_symptom,
        };
        if is_symptom {
            add_symptom(block, intent);
        } else {
            intent.example_blocks.push(block);
        }
    }
    if genre != Genre::List && !intent.symptoms.is_empty() {
        intent.is_bug_report = true;
    }
}

/// One guess for each of `intent.blocks`. Also sets `is_declared` on each block.
fn guess_from_surroundings(sections: &[Section], genre: Genre, intent: &mut Intent) -> Vec<Guess> {
    let no_guess = Guess {
        is_symptom: false,
        is_wanted: false,
    };
    let mut guesses = vec![no_guess; intent.example_blocks.len()];
    for section in sections {
        let mut previous_text = "";
        for part in &section.parts {
            let Part::Transcript(index) = *part else {
                previous_text = part.text().unwrap_or_default();
                continue;
            };
            let lead_in = LeadIn::from_text(previous_text);
            let block = &mut intent.example_blocks[index];
            block.is_declared = (genre == Genre::List && block.parent_requirement.is_some())
                || lead_in.declares_example(section.topic);
            let describes_bug = intent.is_bug_report || section.topic == Topic::Fault;
            let looks_like_symptom = lead_in.says_actual
                || (describes_bug && !lead_in.says_wanted)
                || has_stack_trace(&block.transcript());
            guesses[index] = Guess {
                is_symptom: !block.is_declared && looks_like_symptom,
                is_wanted: block.is_declared || lead_in.says_wanted,
            };
        }
    }
    guesses
}

/// What the last sentence before a transcript says about it.
struct LeadIn {
    says_actual: bool,
    says_wanted: bool,
    starts_with_expected: bool,
    /// The sentence has a word or two, as "Expected output:" has.
    is_caption: bool,
}

impl LeadIn {
    fn from_text(text: &str) -> Self {
        let sentence = split_sentences(text).pop().unwrap_or_default();
        let says_actual = cues::introduces_actual_output(&sentence);
        Self {
            says_actual,
            says_wanted: cues::introduces_wanted_output(&sentence) && !says_actual,
            starts_with_expected: cues::starts_with_expected(&sentence),
            is_caption: identifiers(&sentence).count() <= 2,
        }
    }

    /// A caption such as "Expected:" or "Actual:" overrides the topic of the section.
    fn declares_example(&self, topic: Topic) -> bool {
        if self.is_caption && self.starts_with_expected {
            true
        } else if self.is_caption && self.says_actual {
            false
        } else {
            topic.declares_examples()
        }
    }
}

/// The indexes of the examples that begin with the same command and cannot all pass.
/// Such blocks show a before and an after.
fn find_contradictions(blocks: &[ExampleBlock], guesses: &[Guess]) -> Vec<usize> {
    let mut by_command: HashMap<&str, Vec<(usize, &str)>> = HashMap::new();
    for (index, block) in blocks.iter().enumerate() {
        if !guesses[index].is_symptom
            && let Some(first) = block.examples.first()
        {
            let same_command = by_command.entry(&first.command).or_default();
            same_command.push((index, &first.expected));
        }
    }
    let mut contradicting = Vec::new();
    for same_command in by_command.into_values() {
        let (indexes, outputs): (Vec<usize>, Vec<&str>) = same_command.into_iter().unzip();
        if outputs_disagree(&outputs) {
            contradicting.extend(indexes);
        }
    }
    contradicting
}

/// Whether no single output could match all of `expected`. Only the text before each first `...` is compared.
fn outputs_disagree(expected: &[&str]) -> bool {
    let prefixes: Vec<String> = expected
        .iter()
        .map(|output| match output.split_once("...") {
            Some((start, _)) => start.trim_end().to_owned(),
            // The NUL marks that nothing may follow.
            None => format!("{output}\0"),
        })
        .collect();
    let Some(longest) = prefixes.iter().max_by_key(|prefix| prefix.len()) else {
        return false;
    };
    !prefixes.iter().all(|prefix| longest.starts_with(prefix))
}

fn add_symptom(block: ExampleBlock, intent: &mut Intent) {
    let command = block.examples.first().map(|example| example.name());
    intent.remarks.push(format!(
        "A symptom, which need not pass: {}. If it must, put it under a heading \"Examples\"",
        one_line(&command.unwrap_or_default(), 50)
    ));
    intent.background.push(fenced("", &block.transcript()));
    intent.symptoms.push(block);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intent::parse_markdown;

    #[test]
    fn the_text_before_a_transcript_decides_whether_it_is_a_symptom() {
        let table = [
            ("Add a total.", false),
            ("Today it prints:", true),
            ("The total is wrong.", true),
            ("The total is wrong. It should print:", false),
            ("The total is wrong.\n\n## Examples", false),
            ("Add a total.\n\n## Examples\n\nActual:", true),
            ("## To reproduce\n\nRun it.", true),
            ("## To reproduce\n\nExpected:", false),
            ("## Requirements\n\n- Add a total, but briefly.", false),
        ];
        for (text, expected) in table {
            let intent = parse_markdown(&format!("{text}\n\n```\n$ total\n3\n```\n"));
            assert_eq!(!intent.symptoms.is_empty(), expected, "{text}");
        }
    }

    #[test]
    fn outputs_disagree_if_they_differ_before_their_dots() {
        let table = [
            (["1", "1"], false),
            (["1", "2"], true),
            (["1", "12"], true),
            (["1...", "12"], false),
            (["1\n...", "2\n..."], true),
        ];
        for (outputs, expected) in table {
            assert_eq!(outputs_disagree(&outputs), expected, "{outputs:?}");
        }
    }
}
