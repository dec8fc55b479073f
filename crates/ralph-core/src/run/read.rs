//! Before the first step: the model's reading of the intent, and running what a report shows.

use std::io::Write;

use super::Judge;
use super::{Journal, people};
use crate::agent::{self, Agent};
use crate::intent::{Label, Labels};
use crate::work::Check;
use crate::workspace::Workspace;
use crate::{Error, ExampleBlock, Result};

/// Labels the blocks that have no label yet, and keeps the labels where the user can correct them.
pub(super) fn label_intent(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let intent = judge.intent();
    let reading = journal.reading();
    let path = journal.file(Labels::FILE);
    let blocks: Vec<_> = intent
        .undecided
        .iter()
        .filter(|block| reading.label_for(&block.text).is_none())
        .cloned()
        .collect();
    let (mut doubtful, mut elsewhere) = (Vec::new(), String::new());
    let reproduction = judge.reproduction()?;
    let command = |block: &ExampleBlock| {
        block
            .examples
            .first()
            .map(|example| example.command.clone())
    };
    for block in intent
        .example_blocks
        .iter()
        .filter(|block| !block.is_declared && reading.label_for(&block.transcript()).is_none())
    {
        // Where the "before" of a command does not happen here, its "after" is from another machine too.
        if reproduction.matching == 0
            && intent
                .symptoms
                .iter()
                .any(|before| command(before) == command(block))
        {
            elsewhere += &Labels::format_line(&block.transcript(), Label::Symptom);
            continue;
        }
        let results = Check::from_blocks(std::slice::from_ref(block))
            .iter()
            .map(|check| judge.checker.run(&workspace.base, check))
            .collect::<Result<Vec<_>>>()?;
        // A text of several parts may hold any output, such as a list of the author's packages.
        let may_be_anything = blocks.len() > 1 && agent::labels::can_label(agent);
        if may_be_anything || results.iter().all(|ran| ran.passed) {
            doubtful.push(block.clone());
        }
    }
    // Work that is under way is not read anew.
    let lists_paths = blocks.iter().any(|block| block.lists_paths);
    if journal.run.activity.iteration == 0
        && (blocks.len() > 1 || lists_paths || !doubtful.is_empty() || !elsewhere.is_empty())
    {
        let brief = journal.brief(judge, workspace)?;
        let lines = agent::labels::of_blocks(agent, &brief, blocks)?
            + &agent::labels::of_transcripts(agent, &brief, &doubtful)?
            + &elsewhere;
        let text = if path.exists() {
            lines
        } else {
            format!("{}{lines}", Labels::PREFACE)
        };
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(&path)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(Error::at_path(&path))?;
        people::take_edited_intent(judge, workspace, journal)?;
        journal.events.note(format!(
            "To correct how the intent was read, edit {}",
            path.display()
        ));
    }
    let reproduction = judge.reproduction()?;
    match (reproduction.tried, reproduction.matching) {
        (0, _) => {}
        (_, 0) => journal
            .events
            .note("What the report shows was run, and gives something else here."),
        _ => journal
            .events
            .note("What the report shows happens here too."),
    }
    Ok(())
}
