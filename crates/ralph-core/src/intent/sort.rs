//! Sorts sections into work, constraints and what is left out. Structure decides; a reading settles the rest.

use super::clauses::item_text;
use super::cues::{asks_the_writer, forbids_changing_what_follows, is_a_pledge, tells_a_story};
use super::headings::{Topic, can_be_title, is_about_the_platform, is_numbered_work};
use super::markdown::{Part, Section};
use super::reading::{Label, Reading, Undecided};
use super::{Intent, Requirement, path_lists, prose, report};
use crate::text::one_line;

pub(super) const WHOLE_TEXT: &str = "No list of requirements was found";

/// A requirement, and the transcripts that stand under it.
type Work = (Requirement, Vec<usize>);

/// Text that is labelled as one.
struct Block {
    heading: String,
    paragraphs: Vec<String>,
    /// What it gives if it is work, where it is a list.
    listed: Vec<Work>,
    transcripts: Vec<usize>,
    topic: Topic,
    label: Label,
    is_decided: bool,
}

impl Block {
    fn text(&self) -> String {
        let items = self
            .listed
            .iter()
            .map(|(requirement, _)| format!("- {}", requirement.text));
        [self.heading.clone()]
            .into_iter()
            .chain(self.paragraphs.clone())
            .chain(items)
            .collect::<Vec<_>>()
            .join("\n")
            .trim()
            .to_owned()
    }

    fn paths(&self) -> Vec<String> {
        path_lists::listed(&self.paragraphs)
    }

    fn pieces(&self) -> Vec<String> {
        let heading = if self.topic == Topic::Requirements && !can_be_title(&self.heading) {
            ""
        } else {
            &self.heading
        };
        prose::pieces(heading, &self.paragraphs)
    }
}

/// One box in the whole text, in the midst of a plain list, is no checklist.
fn has_a_stray_box(sections: &[Section]) -> bool {
    let mut boxes = sections.iter().flat_map(|section| {
        let boxed = section
            .parts
            .iter()
            .enumerate()
            .filter(|(_, part)| matches!(part, Part::Item { tick: Some(_), .. }));
        boxed.map(|(at, _)| matches!(section.parts[..at].last(), Some(Part::Item { .. })))
    });
    boxes.next() == Some(true) && boxes.next().is_none()
}

/// A section's requirements, and its other text.
fn split(section: &Section, is_form: bool, is_stray: bool, intent: &mut Intent) -> [Block; 2] {
    let Section {
        heading,
        topic,
        parts,
    } = section;
    let block = |label| Block {
        heading: heading.clone(),
        paragraphs: Vec::new(),
        listed: Vec::new(),
        transcripts: Vec::new(),
        topic: *topic,
        label,
        is_decided: true,
    };
    let (mut list, mut rest, mut is_under_item) =
        (block(Label::Work), block(Label::Context), false);
    let transcript = |part: &Part| {
        if let Part::Transcript(index) = part {
            Some(*index)
        } else {
            None
        }
    };
    if section.is_story() && !is_form {
        let ticks: Vec<bool> = parts
            .iter()
            .filter_map(|part| {
                if let Part::Item { tick, .. } = part {
                    *tick
                } else {
                    None
                }
            })
            .collect();
        let text = [heading.as_str()]
            .into_iter()
            .chain(parts.iter().filter_map(Part::written))
            .collect::<Vec<_>>()
            .join("\n");
        let mut pieces = prose::pieces("", &[text]).into_iter();
        let requirement = Requirement {
            text: pieces.next().unwrap_or_default(),
            ticked: !ticks.is_empty() && !ticks.contains(&false),
        };
        list.listed
            .push((requirement, parts.iter().filter_map(transcript).collect()));
        list.listed.extend(pieces.map(|piece| {
            (
                Requirement {
                    text: format!("{heading}\n{piece}"),
                    ticked: false,
                },
                Vec::new(),
            )
        }));
        return [list, rest];
    }
    let takes_boxes = !is_form
        && matches!(
            topic,
            Topic::Other | Topic::Examples | Topic::Introduction | Topic::Expected
        );
    for part in parts {
        let last = list.listed.last_mut().filter(|_| is_under_item);
        match (part, last) {
            (Part::Story(story), _) => list.listed.push((story.clone(), Vec::new())),
            (
                Part::Item {
                    words,
                    tick: Some(tick),
                    ..
                },
                _,
            ) if *topic != Topic::Requirements
                && (is_a_pledge(words) || asks_the_writer(heading) || is_form && *tick) =>
            {
                intent
                    .left_out
                    .push(format!("a form's box: {}", one_line(words, 60)));
            }
            (Part::Item { words, tick, .. }, _)
                if *topic == Topic::Requirements
                    || takes_boxes && (tick.is_some() && !is_stray || tells_a_story(words)) =>
            {
                list.listed.push((
                    Requirement {
                        text: words.clone(),
                        ticked: *tick == Some(true),
                    },
                    Vec::new(),
                ));
                is_under_item = true;
            }
            (Part::Item { written, words, .. }, _) => {
                let is_entry = matches!(
                    topic,
                    Topic::Constraints | Topic::Exclusions | Topic::MayChange | Topic::Protected
                );
                rest.paragraphs
                    .push(if is_entry { words } else { written }.clone());
                is_under_item = false;
            }
            (Part::Transcript(index), last) => last
                .map_or(&mut rest.transcripts, |(_, own)| own)
                .push(*index),
            (Part::Prose(text), Some((requirement, _)))
                if *topic == Topic::Requirements
                    && requirement.text.len() + text.len() < prose::LONG_TEXT =>
            {
                requirement.text += &format!("\n\n{text}");
            }
            (Part::Prose(text), _) => rest.paragraphs.push(text.clone()),
        }
    }
    list.is_decided = *topic == Topic::Requirements
        || is_numbered_work(heading)
        || list
            .listed
            .iter()
            .any(|(_, transcripts)| !transcripts.is_empty())
        || list
            .listed
            .iter()
            .all(|(requirement, _)| tells_a_story(&requirement.text))
        || parts.iter().any(|part| matches!(part, Part::Story(_)));
    [list, rest]
}

/// The label that structure gives each block of prose.
fn label_prose(blocks: &mut [Block], has_list: bool, is_report: bool) {
    let has = |wanted: &dyn Fn(&Block) -> bool| blocks.iter().any(wanted);
    let has_section = has(&|block| block.topic == Topic::Requirements);
    let has_body = has(&|block| block.topic == Topic::Other && !block.heading.is_empty());
    let is_short = blocks.iter().map(|block| block.text().len()).sum::<usize>() <= prose::LONG_TEXT
        && !has(&|block| is_numbered_work(&block.heading));
    let is_only_context = blocks.iter().all(|block| {
        !matches!(
            block.topic,
            Topic::Other
                | Topic::Introduction
                | Topic::Requirements
                | Topic::Fault
                | Topic::Expected
        )
    });
    for block in blocks.iter_mut().filter(|block| block.listed.is_empty()) {
        let is_opening = block.heading.is_empty() || block.topic == Topic::Introduction;
        (block.label, block.is_decided) = match block.topic {
            Topic::Constraints | Topic::Exclusions | Topic::MayChange | Topic::Protected => {
                (Label::Constraint, true)
            }
            Topic::Other
                if forbids_changing_what_follows(&block.heading) && !block.paths().is_empty() =>
            {
                (Label::Constraint, true)
            }
            Topic::Later => (Label::Later, true),
            Topic::Orders => (Label::Order, true),
            Topic::Context if is_only_context && !has_list => (Label::Work, true),
            Topic::Context | Topic::Examples => (Label::Context, true),
            Topic::Requirements if !has_list => (Label::Work, true),
            // A list of features may stand beside the section that is called "requirements".
            Topic::Other
                if has_section
                    && !is_opening
                    && block
                        .paragraphs
                        .iter()
                        .any(|text| item_text(text).is_some()) =>
            {
                (Label::Context, false)
            }
            _ if has_section => (Label::Context, true),
            _ if has_list => (Label::Context, is_opening),
            _ if is_report || is_numbered_work(&block.heading) => (Label::Work, true),
            _ if is_opening && has_body && !is_short && !block.heading.is_empty() => {
                (Label::Context, true)
            }
            // The text under the title may be the main job, or only lead up to it.
            _ if has_body && !is_short => (Label::Work, false),
            _ => (Label::Work, is_opening),
        };
    }
}

/// "System requirements" beside a list under another heading says what the program runs on, and not what it does.
pub(super) fn set_platform_apart(sections: &mut [Section]) {
    let has_list = |section: &Section| {
        section
            .parts
            .iter()
            .any(|part| matches!(part, Part::Item { .. }))
    };
    let is_platform = |section: &Section| is_about_the_platform(&section.heading);
    let is_work = |section: &Section| {
        matches!(section.topic, Topic::Other | Topic::Requirements) && !is_platform(section)
    };
    if sections
        .iter()
        .any(|section| is_work(section) && has_list(section))
    {
        sections
            .iter_mut()
            .filter(|section| is_platform(section))
            .for_each(|section| section.topic = Topic::Constraints);
    }
}

/// Gives the paths that the reading protects.
pub(super) fn sort(sections: &[Section], reading: &Reading, intent: &mut Intent) -> Vec<String> {
    let has_section = sections
        .iter()
        .any(|section| section.topic == Topic::Requirements && !section.parts.is_empty());
    let has_open_box = sections
        .iter()
        .flat_map(|section| &section.parts)
        .any(|part| {
            matches!(
                part,
                Part::Item {
                    tick: Some(false),
                    ..
                }
            )
        });
    let reads_as_report = report::reads_as_one(&intent.title, sections);
    let is_form = !has_section
        && (sections.iter().any(|section| section.topic == Topic::Fault)
            || reads_as_report && !has_open_box && !sections.iter().any(Section::is_story));
    let is_stray = has_a_stray_box(sections);
    let mut blocks: Vec<Block> = sections
        .iter()
        .flat_map(|section| split(section, is_form, is_stray, intent))
        .collect();
    blocks.retain(|block| !block.paragraphs.is_empty() || !block.listed.is_empty());
    let has_list =
        !intent.requirements.is_empty() || blocks.iter().any(|block| !block.listed.is_empty());
    intent.is_report = !has_list && is_form && reads_as_report;
    for block in blocks.iter_mut().filter(|_| !has_list && !is_form) {
        intent
            .background
            .extend(prose::set_long_blocks_apart(&mut block.paragraphs));
    }
    label_prose(&mut blocks, has_list, is_form);
    let label_of = |block: &Block| {
        reading
            .of(&block.text())
            .filter(|label| !block.is_decided && *label != Label::Symptom)
            .unwrap_or(block.label)
    };
    // A reading that leaves nothing to do is no reading.
    let is_usable = blocks.iter().any(|block| label_of(block) == Label::Work);
    let (mut prose, mut work): (Vec<&Block>, Vec<Work>) = (Vec::new(), Vec::new());
    let mut protected = Vec::new();
    for block in &blocks {
        let label = if is_usable {
            label_of(block)
        } else {
            block.label
        };
        intent
            .undecided
            .extend((!block.is_decided).then(|| Undecided {
                text: block.text(),
                label,
                lists_paths: !block.paths().is_empty(),
            }));
        match (label, block.topic) {
            (Label::Work, _) if block.listed.is_empty() && !has_list => prose.push(block),
            (Label::Work, _) if block.listed.is_empty() => work.extend(as_work(block)),
            (Label::Work, _) => work.extend(block.listed.clone()),
            (_, Topic::MayChange) => intent.may_change.extend(block.paragraphs.clone()),
            (_, Topic::Protected) => intent.protected.extend(block.paragraphs.clone()),
            (_, Topic::Exclusions) => intent.constraints.extend(
                block
                    .paragraphs
                    .iter()
                    .map(|text| format!("Out of scope: {text}")),
            ),
            (_, Topic::Constraints) => intent.constraints.extend(block.paragraphs.clone()),
            (Label::Constraint, _) => {
                intent.constraints.push(block.text());
                protected.extend(block.paths());
            }
            _ => {
                intent.background.extend(
                    (label == Label::Context)
                        .then(|| prose::pieces("", &[block.text()]))
                        .into_iter()
                        .flatten(),
                );
                let by = if label == block.label {
                    ""
                } else {
                    ", by the reading"
                };
                let holds_a_list = block
                    .paragraphs
                    .iter()
                    .any(|text| item_text(text).is_some());
                let is_worth_a_line = (holds_a_list || !block.heading.is_empty())
                    && block.topic != Topic::Examples
                    || label != block.label;
                intent.left_out.extend(
                    is_worth_a_line
                        .then(|| format!("{}{by}: {}", label.name(), one_line(&block.text(), 60))),
                );
            }
        }
    }
    let is_long = blocks.iter().map(|block| block.text().len()).sum::<usize>() > prose::LONG_TEXT;
    work.extend(from_prose(&prose, is_form, is_long, intent));
    for (requirement, transcripts) in work {
        transcripts
            .into_iter()
            .for_each(|index| intent.blocks[index].under = Some(intent.requirements.len()));
        intent.requirements.push(requirement);
    }
    if intent.requirements.is_empty() && !intent.blocks.is_empty() {
        intent.requirements.push(Requirement {
            text: format!("{}\nThe examples pass.", intent.title)
                .trim()
                .to_owned(),
            ticked: false,
        });
    }
    report::set_symptoms_apart(sections, has_list, reading, intent);
    intent.is_report |= !has_list && !intent.symptoms.is_empty() && intent.requirements.len() == 1;
    protected
}

fn as_work(block: &Block) -> Vec<Work> {
    let mut work: Vec<Work> = block
        .pieces()
        .into_iter()
        .map(|text| {
            (
                Requirement {
                    text,
                    ticked: false,
                },
                Vec::new(),
            )
        })
        .collect();
    work.last_mut()
        .into_iter()
        .for_each(|(_, transcripts)| transcripts.clone_from(&block.transcripts));
    work
}

/// Requirements from prose, where no list gave any.
fn from_prose(blocks: &[&Block], is_form: bool, is_long: bool, intent: &mut Intent) -> Vec<Work> {
    let is_in_parts = blocks.len() > 1
        && blocks
            .iter()
            .any(|block| block.topic == Topic::Requirements || is_numbered_work(&block.heading));
    let mut pieces: Vec<String> = blocks.iter().flat_map(|block| block.pieces()).collect();
    if pieces.len() > 1 && !is_form && (is_long || is_in_parts) {
        intent.remarks.push(format!(
            "{WHOLE_TEXT}, so the text is split into {} parts, at its headings where it has them",
            pieces.len()
        ));
        intent.is_one_text = !is_in_parts && pieces.concat().len() <= prose::LONGEST_SINGLE_JOB;
        return blocks.iter().flat_map(|block| as_work(block)).collect();
    }
    if pieces.is_empty() {
        return Vec::new();
    }
    // A report is about one fault however long it is. Its logs are shown whole only where they fit.
    if pieces.concat().len() > prose::LONG_TEXT {
        let paragraphs = blocks
            .iter()
            .flat_map(|block| [&block.heading].into_iter().chain(&block.paragraphs));
        pieces = paragraphs
            .filter(|text| !text.is_empty())
            .cloned()
            .collect();
        intent.background.extend(prose::shorten(&mut pieces));
    }
    intent.remarks.push(format!(
        "{WHOLE_TEXT}, so the whole text is the requirement"
    ));
    vec![(
        Requirement {
            text: pieces.join("\n\n").trim().to_owned(),
            ticked: false,
        },
        Vec::new(),
    )]
}
