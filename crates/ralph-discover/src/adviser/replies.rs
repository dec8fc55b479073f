//! The JSON that the model replies with, one type for each prompt.

use ralph_core::{Example, printable};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::requirements::RequirementChange;

/// The model may add this many requirements.
pub(super) const MAX_ADDED_REQUIREMENTS: usize = 3;

/// A type of reply, with the prompt that asks for it.
pub(super) trait PromptReply: DeserializeOwned + JsonSchema {
    /// The template of the prompt. It can use the variable `intent`.
    const TEMPLATE: &'static str;
    /// What the user reads while the model works.
    const STATUS: &'static str;
    const MAX_TOKENS: usize;
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct ProposedQuestion {
    #[schemars(length(max = 160))]
    pub question: String,
    #[schemars(length(max = 160))]
    pub recommended: String,
}

impl PromptReply for ProposedQuestion {
    const TEMPLATE: &'static str = include_str!("prompts/follow_up.j2");
    const STATUS: &'static str = "Thinking of a question";
    const MAX_TOKENS: usize = 128;
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct ProposedRuns {
    pub main: ProposedExample,
    pub edge: ProposedExample,
    pub error: ProposedExample,
}

impl PromptReply for ProposedRuns {
    const TEMPLATE: &'static str = include_str!("prompts/examples.j2");
    const STATUS: &'static str = "Drafting examples";
    const MAX_TOKENS: usize = 384;
}

/// A command that runs the finished program, with the result that the model expects.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct ProposedExample {
    #[schemars(length(max = 200))]
    command: String,
    #[schemars(length(max = 200))]
    output: String,
    exit: i64,
}

impl ProposedExample {
    /// Formats this as an example in `intent.md`.
    pub(super) fn transcript(&self) -> String {
        let mut example = Example::default();
        example.command = self.command.trim().trim_start_matches("$ ").to_owned();
        example.expected = self.output.trim_end().to_owned();
        example.exit_status = self.exit.clamp(0, 255) as i32;
        printable(&example.transcript())
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Scenarios {
    #[schemars(length(max = 20), inner(length(max = 300)))]
    pub scenarios: Vec<String>,
    pub is_a_web_page: bool,
}

impl PromptReply for Scenarios {
    const TEMPLATE: &'static str = include_str!("prompts/scenarios.j2");
    const STATUS: &'static str = "Writing scenarios";
    const MAX_TOKENS: usize = 768;
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct MissingRequirements {
    #[schemars(length(max = MAX_ADDED_REQUIREMENTS), inner(length(max = 200)))]
    pub requirements: Vec<String>,
}

impl PromptReply for MissingRequirements {
    const TEMPLATE: &'static str = include_str!("prompts/requirements.j2");
    const STATUS: &'static str = "Looking for what is missing";
    const MAX_TOKENS: usize = 256;
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Revision {
    #[schemars(length(max = 12))]
    pub changes: Vec<RequirementChange>,
}

impl PromptReply for Revision {
    const TEMPLATE: &'static str = include_str!("prompts/revision.j2");
    const STATUS: &'static str = "Revising";
    const MAX_TOKENS: usize = 768;
}

/// Parses the first JSON object after the model's thinking, and ignores the words around it.
pub(super) fn parse_reply<T: DeserializeOwned>(reply: &str) -> Option<T> {
    let answer = reply.rsplit("</think>").next()?;
    let json = &answer[answer.find('{')?..];
    let mut values = serde_json::Deserializer::from_str(json).into_iter();
    values.next()?.ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_json_is_found_among_thinking_and_chatter() {
        let table = [
            (r#"{"question": "a"}"#, Some("a")),
            (r#"Sure! {"question": "a"} Anything else?"#, Some("a")),
            (
                r#"<think>{"question": "a"}</think>{"question": "b"}"#,
                Some("b"),
            ),
            (r#"{"question": "#, None),
            ("I like turtles", None),
        ];
        for (reply, expected) in table {
            let question = parse_reply::<ProposedQuestion>(reply).map(|reply| reply.question);
            assert_eq!(question.as_deref(), expected, "{reply}");
        }
    }
}
