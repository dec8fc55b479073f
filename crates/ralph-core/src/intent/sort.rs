//! Sorts the sections of an intent into requirements, constraints, background and what is left out.

use super::blocks::{self, Block, Splitter, Work};
use super::default_labels::{Genre, label_prose};
use super::elements::Checkbox;
use super::headings::{Topic, is_numbered_work, is_platform_heading};
use super::left_out::{LeftOut, Reason};
use super::reading::{Label, Labels, UndecidedBlock};
use super::section::Section;
use super::{Intent, Requirement, bug_report, path_lists, prose};

/// A longer text is assumed to describe more than one commit's worth of work.
pub(super) const MAX_SINGLE_JOB_BYTES: usize = 10_000;
pub(super) const WHOLE_TEXT_REMARK: &str =
    "No list of requirements was found, so the whole text is the requirement";

/// If another section lists the work, "System requirements" says what the program runs on, and not what it does.
pub(super) fn mark_platform_as_constraints(sections: &mut [Section]) {
    let is_work_listed_elsewhere = sections.iter().any(|section| {
        section.topic.may_hold_work()
            && section.has_items()
            && !is_platform_heading(&section.heading)
    });
    if !is_work_listed_elsewhere {
        return;
    }
    for section in sections {
        if is_platform_heading(&section.heading) {
            section.topic = Topic::Constraints;
        }
    }
}

/// Fills `intent` from `sections`. Returns the paths of each list of paths that is labelled a constraint.
pub(super) fn sort_sections(
    sections: &[Section],
    reading: &Labels,
    intent: &mut Intent,
) -> Vec<String> {
    let reads_as_report = bug_report::reads_as_report(&intent.title, sections);
    let is_form = has_form_sections(sections) || (reads_as_report && !lists_tasks(sections));
    let mut splitter = Splitter {
        is_form,
        has_stray_box: blocks::has_stray_box(sections),
        left_out: &mut intent.left_out,
    };
    let mut blocks = splitter.split(sections);

    // A JSON file has already given its requirements.
    let genre = if !intent.requirements.is_empty() || blocks.iter().any(Block::is_list) {
        Genre::List
    } else if is_form {
        Genre::Report
    } else {
        Genre::Prose
    };
    intent.is_bug_report = genre == Genre::Report && reads_as_report;
    if genre == Genre::Prose {
        for block in &mut blocks {
            intent
                .background
                .extend(prose::clip_long_code(&mut block.paragraphs));
        }
    }
    label_prose(&mut blocks, genre);

    let sorted = sort_blocks(&blocks, reading, intent);
    let work = if genre == Genre::List {
        sorted
            .work
            .iter()
            .flat_map(|block| block.to_work())
            .collect()
    } else {
        let is_long = blocks::total_length(&blocks) > prose::MAX_PIECE_BYTES;
        if genre == Genre::Prose && needs_splitting(&sorted.work, is_long) {
            split_prose(&sorted.work, intent)
        } else {
            Vec::from_iter(join_prose(&sorted.work, intent))
        }
    };
    add_requirements(work, intent);
    bug_report::separate_symptoms(sections, genre, reading, intent);
    sorted.protected_paths
}

fn has_requirements_section(sections: &[Section]) -> bool {
    sections
        .iter()
        .any(|section| section.topic == Topic::Requirements && !section.parts.is_empty())
}

/// Whether the text has the headings of an issue form, and no requirements.
fn has_form_sections(sections: &[Section]) -> bool {
    !has_requirements_section(sections)
        && sections.iter().any(|section| section.topic == Topic::Fault)
}

/// Whether the text has requirements, an unticked checkbox or a story.
fn lists_tasks(sections: &[Section]) -> bool {
    let mut checkboxes = sections.iter().flat_map(Section::checkboxes);
    has_requirements_section(sections)
        || checkboxes.any(|checkbox| checkbox == Checkbox::Open)
        || sections.iter().any(Section::is_story)
}

#[derive(Default)]
struct Sorted<'a> {
    /// The blocks that are labelled as work.
    work: Vec<&'a Block>,
    protected_paths: Vec<String>,
}

/// Adds each block that is not work to its place in `intent`.
fn sort_blocks<'a>(blocks: &'a [Block], reading: &Labels, intent: &mut Intent) -> Sorted<'a> {
    let mut sorted = Sorted::default();
    let mut may_change = Vec::new();
    let mut do_not_touch = Vec::new();
    for (block, label) in blocks.iter().zip(final_labels(blocks, reading)) {
        if !block.is_decided {
            intent.undecided.push(UndecidedBlock {
                text: block.text(),
                label,
                is_above_checklist: block.is_above_checklist,
                lists_paths: !block.listed_paths().is_empty(),
            });
        }
        match (label, block.topic) {
            (Label::Work, _) => sorted.work.push(block),
            (_, Topic::MayChange) => may_change.extend_from_slice(&block.paragraphs),
            (_, Topic::Protected) => do_not_touch.extend_from_slice(&block.paragraphs),
            (_, Topic::Constraints) => intent.constraints.extend_from_slice(&block.paragraphs),
            (_, Topic::Exclusions) => {
                for text in &block.paragraphs {
                    intent.constraints.push(format!("Out of scope: {text}"));
                }
            }
            (Label::Constraint, _) => {
                intent.constraints.push(block.text());
                sorted.protected_paths.extend(block.listed_paths());
            }
            _ => leave_out(block, label, intent),
        }
    }
    intent.may_change = path_lists::parse_directive(&may_change);
    intent.protected_paths = path_lists::parse_directive(&do_not_touch);
    sorted
}

/// The label of each block, with `reading` applied. If that would leave no block as work, `reading` is ignored.
fn final_labels(blocks: &[Block], reading: &Labels) -> Vec<Label> {
    let mut labels = Vec::new();
    for block in blocks {
        labels.push(match reading.label_for(&block.text()) {
            Some(label) if !block.is_decided && label != Label::Symptom => label,
            _ => block.label,
        });
    }
    if labels.contains(&Label::Work) {
        labels
    } else {
        blocks.iter().map(|block| block.label).collect()
    }
}

/// Tells the user of a block that is neither work nor a constraint. Context is kept as background.
fn leave_out(block: &Block, label: Label, intent: &mut Intent) {
    let text = block.text();
    if label == Label::Context {
        intent.background.extend(prose::split(&text));
    }
    // Nobody would expect the words between the examples to be requirements.
    let could_be_missed = block.topic != Topic::Examples;
    if label != block.label {
        intent
            .left_out
            .push(LeftOut::new(Reason::Reading(label), &text));
    } else if could_be_missed {
        intent
            .left_out
            .push(LeftOut::new(Reason::Structure(label), &text));
    }
}

fn all_pieces(blocks: &[&Block]) -> Vec<String> {
    blocks.iter().flat_map(|block| block.pieces()).collect()
}

/// Whether the headings show that the user meant these blocks as separate jobs.
fn are_separate_jobs(blocks: &[&Block]) -> bool {
    blocks.len() > 1
        && blocks
            .iter()
            .any(|block| block.topic == Topic::Requirements || is_numbered_work(&block.heading))
}

fn needs_splitting(blocks: &[&Block], is_long_text: bool) -> bool {
    all_pieces(blocks).len() > 1 && (is_long_text || are_separate_jobs(blocks))
}

/// One requirement for each piece of the prose.
fn split_prose(blocks: &[&Block], intent: &mut Intent) -> Vec<Work> {
    let pieces = all_pieces(blocks);
    intent.is_from_prose = true;
    intent.is_one_split_text =
        !are_separate_jobs(blocks) && pieces.concat().len() <= MAX_SINGLE_JOB_BYTES;
    intent.remarks.push(format!(
        "No list of requirements was found, so the text is split into {} parts, at its headings where it has them",
        pieces.len()
    ));
    blocks.iter().flat_map(|block| block.to_work()).collect()
}

/// All the prose as one requirement, if there is any.
fn join_prose(blocks: &[&Block], intent: &mut Intent) -> Option<Work> {
    if blocks.is_empty() {
        return None;
    }
    let mut paragraphs = all_pieces(blocks);
    // A bug report is about one fault however long it is, so it is shortened and not split.
    if paragraphs.concat().len() > prose::MAX_PIECE_BYTES {
        paragraphs.clear();
        for block in blocks {
            paragraphs.push(block.heading.clone());
            paragraphs.extend_from_slice(&block.paragraphs);
        }
        paragraphs.retain(|text| !text.is_empty());
        intent.background.extend(prose::shorten(&mut paragraphs));
    }
    intent.is_from_prose = true;
    intent.remarks.push(WHOLE_TEXT_REMARK.to_owned());
    let text = paragraphs.join("\n\n").trim().to_owned();
    Some(Requirement::open(text).into())
}

fn add_requirements(work: Vec<Work>, intent: &mut Intent) {
    for Work {
        requirement,
        transcripts,
    } in work
    {
        for index in transcripts {
            intent.example_blocks[index].parent_requirement = Some(intent.requirements.len());
        }
        intent.requirements.push(requirement);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intent::parse_markdown;

    fn requirements(intent: &Intent) -> Vec<&str> {
        let requirements = intent.requirements.iter();
        requirements
            .map(|requirement| requirement.text.as_str())
            .collect()
    }

    #[test]
    fn a_text_without_a_list_still_gives_requirements() {
        let table: [(&str, &[&str]); 5] = [
            ("A.\n\n## Export\n\nB.", &["A.\n\nExport\nB."]),
            (
                "## Phase 1\n\nA.\n\n## Phase 2\n\nB.",
                &["Phase 1\nA.", "Phase 2\nB."],
            ),
            ("A shop.\n\n## Requirements\n\nB.", &["B."]),
            ("## Glossary\n\nA.", &["Glossary\nA."]),
            (
                "# Tally\n\n```\n$ a\n1\n```",
                &["Tally\nThe examples pass."],
            ),
        ];
        for (text, expected) in table {
            assert_eq!(requirements(&parse_markdown(text)), expected, "{text}");
        }
    }

    #[test]
    fn a_reading_is_followed_unless_it_leaves_no_work() {
        let text = "## Shop\n\n- [ ] A\n\n## Routine\n\n- [ ] B\n";
        let files = [("intent.md".to_owned(), text.to_owned())];
        let table: [([Label; 2], &[&str]); 3] = [
            ([Label::Work, Label::Order], &["A"]),
            ([Label::Work, Label::Symptom], &["A", "B"]),
            ([Label::Later, Label::Order], &["A", "B"]),
        ];
        for ([shop, routine], expected) in table {
            let lines = Labels::format_line("Shop\n- A", shop)
                + &Labels::format_line("Routine\n- B", routine);
            let intent = Intent::parse_with_labels(&files, &Labels::parse(&lines)).unwrap();
            assert_eq!(requirements(&intent), expected, "{lines}");
        }
    }
}
