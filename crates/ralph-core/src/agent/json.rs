//! Requests whose answer is a JSON object.

use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::client::{ModelRequest, Role, first_json_object};
use super::conversation::{Conversation, Expected, Outcome, Task};
use super::prompt::{self, Prompt};
use super::{Agent, Brief, CommandRunner};
use crate::Result;

/// Asks for a `T`, and lets the model look at the project first. `None` if the answer cannot be used.
pub(super) fn look_and_answer<T: DeserializeOwned + JsonSchema>(
    agent: &mut Agent,
    brief: &Brief,
    runner: CommandRunner,
    purpose: Purpose,
    role: Role,
    prompt: &Prompt,
) -> Result<Option<T>> {
    let has_tools = agent.has_tools(role);
    let is_worth_a_look = brief.is_large_project() || has_tools && brief.has_code();
    if !is_worth_a_look {
        let room = agent.client.models.budget(role).tokens_reserved_for_code();
        return ask(agent, purpose, role, prompt, room);
    }

    let how_to_look = prompt::render("look", minijinja::context! { has_tools })?;
    let text = format!("{}\n\n{how_to_look}", prompt.text());
    let task = Task::new(purpose, role, text, brief.head.clone(), Expected::Answer);
    if let Outcome::Submitted(answer) = Conversation::new(agent, task)?.run(agent, runner)?
        && let Some(found) = first_json_object(&answer.summary)
    {
        return Ok(Some(found));
    }

    // A request with a schema cannot call tools, so it is only the fallback.
    let room = agent.client.models.budget(role).tokens_reserved_for_code();
    let request = ModelRequest::for_json::<T>(purpose, role, prompt, room);
    let answer = agent.client.ask(request)?.ok();
    Ok(answer.and_then(|answer| first_json_object(&answer.reply.text)))
}

/// Asks for a `T` of at most `most_tokens`. `None` if the answer cannot be used.
pub(super) fn ask<T: DeserializeOwned + JsonSchema>(
    agent: &mut Agent,
    purpose: Purpose,
    role: Role,
    prompt: &Prompt,
    most_tokens: usize,
) -> Result<Option<T>> {
    let request = ModelRequest::for_json::<T>(purpose, role, prompt, most_tokens);
    ask_and_parse(agent, request, first_json_object)
}

/// Sends `with_schema`, and gives what `parse` makes of the reply.
///
/// Servers do not accept a schema together with tools. So a model with tools is first asked without the schema.
/// That request has the same prefix as the others, so the server's prompt cache stays valid.
pub(super) fn ask_and_parse<T>(
    agent: &mut Agent,
    with_schema: ModelRequest,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>> {
    let mut requests = Vec::new();
    let tools = agent.tools_for(with_schema.role);
    if !tools.is_empty() {
        let mut with_tools = with_schema.clone();
        with_tools.request.schema = None;
        with_tools.request.tools = tools;
        requests.push(with_tools);
    }
    requests.push(with_schema);
    for request in requests {
        if let Ok(answer) = agent.client.ask(request)?
            && let Some(found) = parse(&answer.reply.text)
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
