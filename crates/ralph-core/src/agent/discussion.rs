//! Has the model say what an issue's discussion comes to. The answer guides the coder, and verifies no requirement.
//!
//! If it names something that was turned down, the failing examples no longer keep the run from `done`.

use minijinja::context;
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;
use unicode_segmentation::UnicodeSegmentation;

use super::client::Role;
use super::prompt::Prompt;
use super::{Agent, Brief, json};
use crate::Result;
use crate::state::Discussion;
use crate::text::{fingerprint, one_line};

const ANSWER_TOKENS: usize = 400;
const MAX_ASKED_CHARS: usize = 500;
const MAX_TURNED_DOWN: usize = 4;
const MAX_PROPOSAL_CHARS: usize = 200;

#[derive(Deserialize, JsonSchema)]
struct Reply {
    #[schemars(length(max = MAX_ASKED_CHARS))]
    to_build: String,
    #[schemars(length(max = MAX_TURNED_DOWN), inner(length(max = MAX_PROPOSAL_CHARS)))]
    #[serde(default)]
    turned_down: Vec<String>,
}

/// `None` if the answer cannot be used.
pub(crate) fn ask(agent: &mut Agent, brief: &Brief) -> Result<Option<Discussion>> {
    let mut tokens = agent.allowance_reserving(Role::Planner, ANSWER_TOKENS);
    let values = context! { has_feedback => !brief.intent.feedback.is_empty() };
    let prompt = Prompt::new(brief.opening(&mut tokens), "discussion", values)?;
    let reply = json::ask::<Reply>(
        agent,
        Purpose::Intent,
        Role::Planner,
        &prompt,
        ANSWER_TOKENS,
    )?;
    let Some(reply) = reply.filter(|reply| says_something(&reply.to_build)) else {
        return Ok(None);
    };
    let turned_down = reply.turned_down.iter().take(MAX_TURNED_DOWN);
    Ok(Some(Discussion {
        asked: one_line(&reply.to_build, MAX_ASKED_CHARS),
        turned_down: turned_down
            .map(|text| one_line(text, MAX_PROPOSAL_CHARS))
            .filter(|text| says_something(text))
            .collect(),
        fingerprint: fingerprint(&brief.intent.text()),
    }))
}

/// A model may fill a field with "..." or "None".
fn says_something(text: &str) -> bool {
    text.unicode_words().nth(1).is_some()
}

/// What the coder's prompts leave out of the thread, if it is too long for them.
pub(crate) fn omission(agent: &Agent, brief: &Brief) -> Option<String> {
    brief
        .shortened_thread(&agent.allowance(Role::Coder))?
        .omission
}
