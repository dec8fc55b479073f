//! Bug reports. Taking a text for one is a guess, and so it only ever withholds evidence.

use std::collections::HashMap;

use super::headings::Topic;
use super::markdown::{Part, Section};
use super::reading::{Label, Reading};
use super::{ExampleBlock, Intent, clauses, cues};
use crate::text::regex;

fn shows_a_crash(text: &str) -> bool {
    regex!(r"Traceback \(most recent|(?m)^\s+at .*:\d+:\d+\)?$|panicked at|^goroutine \d+")
        .is_match(text)
}

pub(super) fn reads_as_one(title: &str, sections: &[Section]) -> bool {
    let texts = sections.iter().flat_map(|section| {
        section
            .parts
            .iter()
            .filter_map(Part::written)
            .chain([section.heading.as_str()])
    });
    let text = texts.chain([title]).collect::<Vec<_>>().join("\n");
    cues::tells_of_a_fault(title) || cues::tells_of_a_fault(&text) || shows_a_crash(&text)
}

/// The examples that begin with one command and cannot all pass. Such blocks show a before and an after.
fn contradicting(blocks: &[ExampleBlock], are_symptoms: &[bool]) -> Vec<usize> {
    let mut by_command: HashMap<&str, Vec<(usize, String)>> = HashMap::new();
    for (index, block) in blocks
        .iter()
        .enumerate()
        .filter(|(index, _)| !are_symptoms[*index])
    {
        if let Some(first) = block.examples.first() {
            // With no `...`, the output's end is certain too.
            let start = first
                .expected
                .split_once("...")
                .map(|(start, _)| start.trim_end().to_owned());
            let certain = start.unwrap_or_else(|| format!("{}\0", first.expected));
            by_command
                .entry(&first.command)
                .or_default()
                .push((index, certain));
        }
    }
    let disagree = |same: &Vec<(usize, String)>| {
        let longest = same
            .iter()
            .map(|(_, start)| start)
            .max_by_key(|start| start.len());
        same.iter()
            .any(|(_, start)| longest.is_some_and(|longest| !longest.starts_with(start)))
    };
    by_command
        .into_values()
        .filter(disagree)
        .flatten()
        .map(|(index, _)| index)
        .collect()
}

/// Takes the blocks that show today's fault out of the examples.
pub(super) fn set_symptoms_apart(
    sections: &[Section],
    has_list: bool,
    reading: &Reading,
    intent: &mut Intent,
) {
    let mut are_symptoms = vec![false; intent.blocks.len()];
    let mut are_wanted = are_symptoms.clone();
    for section in sections {
        let mut lead = String::new();
        for part in &section.parts {
            let Part::Transcript(index) = part else {
                lead = clauses(part.written().unwrap_or_default())
                    .pop()
                    .unwrap_or_default();
                continue;
            };
            let block = &mut intent.blocks[*index];
            let says_today = cues::introduces_today(&lead);
            let says_wanted = cues::introduces_a_wish(&lead) && !says_today;
            // A label of a word or two, such as "Expected output:".
            let is_label = crate::text::identifiers(&lead).count() <= 2;
            let is_headed = matches!(
                section.topic,
                Topic::Examples | Topic::Expected | Topic::Requirements
            );
            block.is_declared = has_list && block.under.is_some()
                || is_label && cues::is_expected_label(&lead)
                || is_headed && !(is_label && says_today);
            are_wanted[*index] = block.is_declared || says_wanted;
            let is_suggested = says_today
                || intent.is_report && !says_wanted
                || section.topic == Topic::Fault && !says_wanted
                || shows_a_crash(&block.transcript());
            are_symptoms[*index] = !block.is_declared && is_suggested;
        }
    }
    for index in contradicting(&intent.blocks, &are_symptoms) {
        are_symptoms[index] = !are_wanted[index];
    }
    for (block, is_symptom) in intent
        .blocks
        .iter()
        .zip(&mut are_symptoms)
        .filter(|(block, _)| !block.is_declared)
    {
        *is_symptom = reading
            .of(&block.transcript())
            .map_or(*is_symptom, |label| label == Label::Symptom);
    }
    let (symptoms, examples): (Vec<_>, Vec<_>) = std::mem::take(&mut intent.blocks)
        .into_iter()
        .zip(are_symptoms)
        .partition(|(_, is_symptom)| *is_symptom);
    let blocks = |all: Vec<(ExampleBlock, bool)>| {
        all.into_iter().map(|(block, _)| block).collect::<Vec<_>>()
    };
    (intent.symptoms, intent.blocks) = (blocks(symptoms), blocks(examples));
    intent.is_report |= !intent.symptoms.is_empty() && !has_list;
    for block in &intent.symptoms {
        let name = block
            .examples
            .first()
            .map(|example| crate::one_line(&example.name(), 50))
            .unwrap_or_default();
        intent
            .remarks
            .push(format!("A symptom, which need not pass: {name}. If it must, put it under a heading \"Examples\""));
        intent
            .background
            .push(crate::text::fenced("", &block.transcript()));
    }
}
