//! Has the model write a commit message from a finished diff.

use minijinja::context;
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;

use super::client::Role;
use super::prompt::{Prompt, render};
use super::{Agent, Brief, json, review};
use crate::code::is_test;
use crate::code::manifests::LOCK_FILES;
use crate::text::{clip_middle, file_name};
use crate::workspace::Snapshot;
use crate::{ErrorKind, Result};

const ANSWER_TOKENS: usize = 400;
const MAX_DRAFTS_BYTES: usize = 2000;
/// The start of a long diff is enough to describe it.
const MAX_DIFF_TOKENS: usize = 4000;

#[derive(Deserialize, JsonSchema)]
struct Message {
    #[schemars(length(max = 72))]
    subject: String,
    #[schemars(length(max = 900))]
    #[serde(default)]
    body: String,
}

/// A subject and a body for the change from `before` to `after`. `drafts` are earlier descriptions of that work.
/// `None` if the model gives no usable answer in the time that is left.
pub(crate) fn ask(
    agent: &mut Agent,
    brief: &Brief,
    before: &Snapshot,
    after: &Snapshot,
    drafts: &[String],
) -> Result<Option<String>> {
    let mut tokens = agent.allowance_reserving(Role::Coder, ANSWER_TOKENS);
    let task = context! {
        drafts => clip_middle(&drafts.join("\n\n"), MAX_DRAFTS_BYTES),
        subjects => brief.commit_subjects,
    };
    tokens.spend(&render("message", task.clone())?);
    let mut shown = brief.opening(&mut tokens);
    let mut files = after.changed_since(before);
    files.retain(|path| {
        after.text(path).is_some() && !is_test(path) && !LOCK_FILES.contains(&file_name(path))
    });
    let diff = review::describe_changes(before, after, &files).join("\n");
    shown.push(tokens.take_start(&diff, MAX_DIFF_TOKENS));

    let prompt = Prompt::new(shown, "message", task)?;
    let reply = json::ask::<Message>(agent, Purpose::Message, Role::Coder, &prompt, ANSWER_TOKENS);
    match reply {
        Ok(reply) => Ok(reply.map(|reply| format!("{}\n\n{}", reply.subject, reply.body))),
        // The work stands without a better message.
        Err(error) if matches!(error.kind, ErrorKind::OutOfTime | ErrorKind::Server) => Ok(None),
        Err(error) => Err(error),
    }
}
