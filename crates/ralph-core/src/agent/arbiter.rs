//! A fresh conversation that sees just the text, an input and two answers, and picks one.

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
const LONGEST_PART: usize = 1500;

#[derive(Deserialize, JsonSchema)]
struct Ruling {
    /// It comes first, so that the model thinks before it judges.
    #[schemars(length(max = 300))]
    #[serde(default, rename = "reason")]
    _reason: String,
    verdict: Verdict,
}

// Each is a whole sentence. A model that is asked to name a side often names the one that it blames.
#[derive(PartialEq, Deserialize, JsonSchema)]
enum Verdict {
    #[serde(rename = "the program is right")]
    Right,
    #[serde(rename = "the program is wrong")]
    Wrong,
    #[serde(rename = "the text does not say")]
    Open,
}

/// Whether it picks the program's answer. `check` is the code of the test, and `failure` how it fails.
pub(crate) fn sides_with_the_code(
    agent: &mut Agent,
    brief: &Brief,
    step: &Step,
    check: &str,
    failure: &str,
) -> Result<bool> {
    let mut tokens = agent.allowance(Role::Planner);
    let task = context! {
        check => fenced("", &clip_middle(check, LONGEST_PART)),
        failure => fenced("", &clip_middle(failure, LONGEST_PART)),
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
