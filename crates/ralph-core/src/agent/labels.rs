//! Has the model say what a block of the intent is, where the intent's structure does not show that.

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
/// The start of a block is enough to tell what it is.
const SHOWN_LETTERS: usize = 220;
const TOKENS_FOR_A_LABEL: usize = 24;
const MAX_TRANSCRIPTS: usize = 4;
/// A smaller model mistakes requirements for background, which would leave them undone.
const MIN_PARAMETERS: usize = 3_000_000_000;

#[derive(Deserialize, JsonSchema)]
struct LabelsReply {
    #[schemars(length(max = BLOCKS_AT_ONCE))]
    labels: Vec<BlockLabel>,
}

#[derive(Deserialize, JsonSchema)]
struct BlockLabel {
    /// The block's number in the prompt, from 1.
    block: usize,
    label: Label,
}

#[derive(Deserialize, JsonSchema)]
struct TranscriptReply {
    is_only_reported: bool,
}

pub(crate) fn can_label(agent: &Agent) -> bool {
    let parameters = agent.client.models.parameters(Role::Planner);
    parameters.is_none_or(|count| count >= MIN_PARAMETERS)
}

/// A line with the label of each of `blocks`. A block that the model does not label keeps the label that it has.
pub(crate) fn label_blocks(
    agent: &mut Agent,
    brief: &Brief,
    mut blocks: Vec<UndecidedBlock>,
) -> Result<String> {
    let mut tokens =
        agent.allowance_reserving(Role::Planner, TOKENS_FOR_A_LABEL * BLOCKS_AT_ONCE + 300);
    let opening = brief.opening(&mut tokens);
    let batch_size = (tokens.left / (SHOWN_LETTERS / 2)).clamp(1, BLOCKS_AT_ONCE);
    let answer_tokens = TOKENS_FOR_A_LABEL * (batch_size + 1);
    let lists_paths = blocks.iter().any(|block| block.lists_paths);
    let is_doubtful = blocks.iter().any(UndecidedBlock::is_doubtful_alone);
    if (brief.intent.undecided.len() > 1 || is_doubtful) && can_label(agent) {
        for batch in blocks.chunks_mut(batch_size) {
            let previews: Vec<String> = batch.iter().map(preview).collect();
            let values = context! { title => brief.intent.title, blocks => previews, lists_paths };
            let prompt = Prompt::new(opening.clone(), "label", values)?;
            let reply = json::ask::<LabelsReply>(
                agent,
                Purpose::Intent,
                Role::Planner,
                &prompt,
                answer_tokens,
            )?;
            let Some(reply) = reply else {
                break;
            };
            apply_labels(reply, batch);
        }
    }
    Ok(blocks
        .iter()
        .map(|block| Labels::format_line(&block.text, block.label))
        .collect())
}

/// The start of a block, on one line.
fn preview(block: &UndecidedBlock) -> String {
    one_line(&block.text.replacen('\n', ": ", 1), SHOWN_LETTERS)
}

fn apply_labels(reply: LabelsReply, batch: &mut [UndecidedBlock]) {
    for BlockLabel { block, label } in reply.labels {
        if let Some(index) = block.checked_sub(1)
            && let Some(block) = batch.get_mut(index)
        {
            block.label = label;
        }
    }
}

/// A line with the label of each transcript that was only guessed to be an example.
/// Such a transcript may show the fault, or the author's machine, and not what is wanted.
pub(crate) fn label_transcripts(
    agent: &mut Agent,
    brief: &Brief,
    blocks: &[ExampleBlock],
) -> Result<String> {
    let mut lines = String::new();
    for block in blocks.iter().take(MAX_TRANSCRIPTS) {
        let transcript = block.transcript();
        let label = label_transcript(agent, brief, &transcript)?;
        lines += &Labels::format_line(&transcript, label);
    }
    Ok(lines)
}

fn label_transcript(agent: &mut Agent, brief: &Brief, transcript: &str) -> Result<Label> {
    let mut tokens = agent.allowance_reserving(Role::Planner, 800);
    let intent = tokens.take_start(&brief.intent.text(), tokens.most_for_intent());
    let values = context! { transcript => fenced("", &clip_middle(transcript, 600)) };
    let prompt = Prompt::new(vec![intent], "transcript", values)?;
    let reply = json::ask::<TranscriptReply>(agent, Purpose::Intent, Role::Planner, &prompt, 32)?;
    if reply.is_some_and(|reply| reply.is_only_reported) {
        Ok(Label::Symptom)
    } else {
        Ok(Label::Work)
    }
}
