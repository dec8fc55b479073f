//! Before the first step, the model labels the parts of the intent whose purpose the structure does not show.
//!
//! In a bug report, for example, a transcript may show the bug or the wanted behaviour. The labels go into a file,
//! where the user can correct them.

use std::io::Write;
use std::path::Path;

use super::{Journal, Judge, user_changes};
use crate::agent::{Agent, labels};
use crate::intent::{Label, Labels, UndecidedBlock};
use crate::work::Check;
use crate::workspace::Workspace;
use crate::{Error, ExampleBlock, Intent, Result};

/// The transcripts that may not be examples of the wanted behaviour.
#[derive(Default)]
struct DoubtfulTranscripts {
    /// Those that the model is asked about.
    to_ask: Vec<ExampleBlock>,
    /// Lines for the file of labels, one for each transcript that is known to be a symptom.
    symptom_lines: String,
}

/// Labels the blocks and transcripts that have no label yet.
pub(super) fn label_intent(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let known = journal.reading();
    let mut blocks = judge.intent().undecided.clone();
    blocks.retain(|block| known.label_for(&block.text).is_none());
    // In an intent of several blocks, a transcript may be any output, such as a list of the author's packages.
    let doubts_all = blocks.len() > 1 && labels::can_label(agent);
    let transcripts = find_doubtful_transcripts(judge, workspace, &known, doubts_all)?;

    let needs_labels = blocks.len() > 1
        || blocks.iter().any(UndecidedBlock::is_doubtful_alone)
        || !transcripts.to_ask.is_empty()
        || !transcripts.symptom_lines.is_empty();
    // New labels would change the requirements of work that is under way.
    if needs_labels && journal.run.activity.iteration == 0 {
        let brief = journal.brief(judge, workspace)?;
        let mut lines = labels::label_blocks(agent, &brief, blocks)?;
        lines += &labels::label_transcripts(agent, &brief, &transcripts.to_ask)?;
        lines += &transcripts.symptom_lines;
        let path = journal.file(Labels::FILE);
        append_labels(&path, &lines).map_err(Error::at_path(&path))?;
        user_changes::take_edited_intent(judge, workspace, journal)?;
        journal.events.note(format!(
            "To correct how the intent was read, edit {}",
            path.display()
        ));
    }
    report_reproduction(judge, journal)
}

/// Finds the transcripts that may not show the wanted behaviour. One that passes before any change may show the bug.
/// With `doubts_all`, failing ones are included too.
fn find_doubtful_transcripts(
    judge: &mut Judge,
    workspace: &Workspace,
    known: &Labels,
    doubts_all: bool,
) -> Result<DoubtfulTranscripts> {
    let intent = judge.intent();
    let is_reproduced = judge.reproduction()?.matching > 0;
    let mut doubtful = DoubtfulTranscripts::default();
    for block in &intent.example_blocks {
        if block.is_declared || known.label_for(&block.transcript()).is_some() {
            continue;
        }
        // A report may show a command before and after a fix. If the first output does not happen here, both are
        // particular to the author's machine.
        if !is_reproduced && repeats_command_of_symptom(block, &intent) {
            doubtful.symptom_lines += &Labels::format_line(&block.transcript(), Label::Symptom);
            continue;
        }
        let mut passes = true;
        for check in Check::from_blocks(std::slice::from_ref(block)) {
            passes &= judge.checker.run(&workspace.base, &check)?.passed;
        }
        if doubts_all || passes {
            doubtful.to_ask.push(block.clone());
        }
    }
    Ok(doubtful)
}

fn repeats_command_of_symptom(block: &ExampleBlock, intent: &Intent) -> bool {
    let mut symptoms = intent.symptoms.iter();
    symptoms.any(|symptom| first_command(symptom) == first_command(block))
}

fn first_command(block: &ExampleBlock) -> Option<&str> {
    Some(&block.examples.first()?.command)
}

fn append_labels(path: &Path, lines: &str) -> std::io::Result<()> {
    let preface = if path.exists() { "" } else { Labels::PREFACE };
    let mut file = std::fs::File::options()
        .create(true)
        .append(true)
        .open(path)?;
    file.write_all(format!("{preface}{lines}").as_bytes())
}

/// Tells the user whether the symptoms in a bug report happen on this machine.
fn report_reproduction(judge: &mut Judge, journal: &Journal) -> Result<()> {
    let reproduction = judge.reproduction()?;
    if reproduction.tried == 0 {
        return Ok(());
    }
    journal.events.note(if reproduction.matching == 0 {
        "What the report shows was run, and gives something else here."
    } else {
        "What the report shows happens here too."
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_of_labels_gets_its_preface_once() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(Labels::FILE);
        append_labels(&path, "one\n").unwrap();
        append_labels(&path, "two\n").unwrap();
        let text = std::fs::read_to_string(path).unwrap();
        assert_eq!(text, format!("{}one\ntwo\n", Labels::PREFACE));
    }
}
