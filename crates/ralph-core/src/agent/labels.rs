//! Has the model label the blocks of an intent that its structure leaves open. It writes no text.

use minijinja::context;
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;

use super::client::Role;
use super::prompt::Prompt;
use super::{Agent, Brief, json};
use crate::intent::{Label, Labels, UndecidedBlock};
use crate::text::{clip_middle, fenced, one_line};
use crate::{ExampleBlock, Result};

const BLOCKS_AT_ONCE: usize = 12;
/// A block's start says what it is.
const SHOWN_LETTERS: usize = 220;
const MOST_TRANSCRIPTS: usize = 4;
/// Smaller models take real work for context, which would leave it undone.
const FEWEST_PARAMETERS: usize = 3_000_000_000;

#[derive(Deserialize, JsonSchema)]
struct LabelsReply {
    #[schemars(length(max = BLOCKS_AT_ONCE))]
    labels: Vec<Labelled>,
}

#[derive(Deserialize, JsonSchema)]
struct Labelled {
    block: usize,
    label: Label,
}

#[derive(Deserialize, JsonSchema)]
struct Transcript {
    is_only_reported: bool,
}

pub(crate) fn can_label(agent: &Agent) -> bool {
    let parameters = agent.client.models.parameters(Role::Planner);
    parameters.is_none_or(|count| count >= FEWEST_PARAMETERS)
}

/// A line of the reading for each of `blocks`. An unusable answer leaves the label that structure gave.
pub(crate) fn of_blocks(
    agent: &mut Agent,
    brief: &Brief,
    mut blocks: Vec<UndecidedBlock>,
) -> Result<String> {
    let intent = &brief.intent;
    let mut tokens = agent.allowance_beside(Role::Planner, 24 * BLOCKS_AT_ONCE + 300);
    let opening = brief.opening(&mut tokens);
    let at_once = (tokens.left / (SHOWN_LETTERS / 2)).clamp(1, BLOCKS_AT_ONCE);
    // A sole block must be the work, unless it is a list of paths.
    let lists_paths = blocks.iter().any(|block| block.lists_paths);
    let is_asked = (intent.undecided.len() > 1 || lists_paths) && can_label(agent);
    for batch in blocks.chunks_mut(at_once).filter(|_| is_asked) {
        let shown: Vec<String> = batch
            .iter()
            .map(|block| one_line(&block.text.replacen('\n', ": ", 1), SHOWN_LETTERS))
            .collect();
        let prompt = Prompt::new(
            opening.clone(),
            "label",
            context! { title => intent.title, blocks => shown, lists_paths },
        )?;
        let Some(answer) = json::ask::<LabelsReply>(
            agent,
            Purpose::Intent,
            Role::Planner,
            &prompt,
            24 * at_once + 24,
        )?
        else {
            break;
        };
        for Labelled { block, label } in answer.labels {
            batch
                .get_mut(block.wrapping_sub(1))
                .into_iter()
                .for_each(|block| block.label = label);
        }
    }
    Ok(blocks
        .iter()
        .map(|block| Labels::format_line(&block.text, block.label))
        .collect())
}

/// The same for transcripts that were only guessed to be examples. They may show what is wrong, or the author's machine.
pub(crate) fn of_transcripts(
    agent: &mut Agent,
    brief: &Brief,
    blocks: &[ExampleBlock],
) -> Result<String> {
    let mut lines = String::new();
    for text in blocks
        .iter()
        .take(MOST_TRANSCRIPTS)
        .map(ExampleBlock::transcript)
    {
        let mut tokens = agent.allowance_beside(Role::Planner, 800);
        let prompt = Prompt::new(
            vec![tokens.take_start(&brief.intent.text(), tokens.window() * 3 / 10)],
            "transcript",
            context! { transcript => fenced("", &clip_middle(&text, 600)) },
        )?;
        let answer = json::ask::<Transcript>(agent, Purpose::Intent, Role::Planner, &prompt, 32)?;
        lines += &Labels::format_line(
            &text,
            if answer.is_some_and(|answer| answer.is_only_reported) {
                Label::Symptom
            } else {
                Label::Work
            },
        );
    }
    Ok(lines)
}
