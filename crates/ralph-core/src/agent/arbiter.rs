//! Asks the model who is right when a check of the second reading fails: the program or the check.
//!
//! The model sees the intent, the check and its failure. It does not see the program.

use minijinja::context;
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;

use super::client::Role;
use super::prompt::Prompt;
use super::{Agent, Brief, json};
use crate::Result;
use crate::code::Query;
use crate::text::{clip_middle, fenced};
use crate::work::Step;

const ANSWER_TOKENS: usize = 300;
const MAX_QUOTED_BYTES: usize = 1500;

#[derive(Deserialize, JsonSchema)]
struct Ruling {
    /// The reason comes first, so that the model thinks before it judges.
    #[schemars(length(max = 300))]
    #[serde(default, rename = "reason")]
    _reason: String,
    verdict: Verdict,
}

// Each choice is a whole sentence. A model that is asked to name a side often names the side that it blames.
#[derive(PartialEq, Deserialize, JsonSchema)]
enum Verdict {
    #[serde(rename = "the program is right")]
    Right,
    #[serde(rename = "the program is wrong")]
    Wrong,
    #[serde(rename = "the text does not say")]
    Open,
}

/// Whether the model finds the program right. `check` is the code of the test, and `failure` is how it fails.
pub(crate) fn finds_program_right(
    agent: &mut Agent,
    brief: &Brief,
    step: &Step,
    check: &str,
    failure: &str,
) -> Result<bool> {
    let mut tokens = agent.allowance(Role::Planner);
    let task = context! {
        check => fenced("", &clip_middle(check, MAX_QUOTED_BYTES)),
        failure => fenced("", &clip_middle(failure, MAX_QUOTED_BYTES)),
    };
    let mut shown = brief.intent_parts(&Query::new(&step.goal.text), &[], &mut tokens);
    if !brief.shows_whole_intent(&tokens) {
        shown.push(step.goal.text.clone());
    }
    shown.extend(brief.guidance(None, &mut tokens));
    let prompt = Prompt::new(shown, "arbiter", task)?;
    let ruling = json::ask::<Ruling>(
        agent,
        Purpose::Review,
        Role::Planner,
        &prompt,
        ANSWER_TOKENS,
    )?;
    Ok(ruling.is_some_and(|ruling| ruling.verdict == Verdict::Right))
}
