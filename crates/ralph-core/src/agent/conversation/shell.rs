//! Runs a conversation's commands. The model is first asked to review any command that deletes or overwrites.

use minijinja::context;
use ralph_guard::Approved;
use ralph_model::{Purpose, Request};
use schemars::JsonSchema;
use serde::Deserialize;

use super::history::History;
use crate::agent::CommandRunner;
use crate::agent::client::{
    Client, ModelRequest, Position, Role, StopCondition, first_json_object,
};
use crate::agent::prompt::render;
use crate::agent::tools::{Shell, Workbench};
use crate::text::{clip_middle, fenced};
use crate::work::CommandRun;
use crate::{Event, Result};

const VETO: &str = "on review it could delete or overwrite more than the work calls for.";

#[derive(Deserialize, JsonSchema)]
struct Review {
    /// The effect comes first, so that the model thinks before it judges.
    #[schemars(length(max = 160))]
    #[serde(default, rename = "effect")]
    _effect: String,
    safe: bool,
}

/// The shell for one call.
pub(super) struct ReviewedShell<'a, 'r> {
    pub client: &'a mut Client,
    pub runner: CommandRunner<'a, 'r>,
    pub role: Role,
    pub tools: &'a [serde_json::Value],
    pub history: &'a History,
    /// The position of the call in the last reply.
    pub position: usize,
}

impl ReviewedShell<'_, '_> {
    /// Asks the model whether `script` is unsafe. If the reply cannot be read, the guard's approval stands.
    fn is_vetoed(&mut self, script: &str) -> Result<bool> {
        let command = fenced("bash", &clip_middle(script, 600));
        let question = render("command", context! { command })?;
        // The question takes the place of the call's result, so the prompt prefix stays cached.
        let mut history = self.history.clone();
        history.answer_call(self.position, question);

        let request = Request {
            purpose: Purpose::Command,
            messages: history.messages(),
            tools: self.tools.to_vec(),
            // Servers do not accept a schema together with tools.
            schema: self.tools.is_empty().then(crate::reply_schema::<Review>),
            max_answer_tokens: 96,
            ..Request::default()
        };
        let answer = self.client.ask(ModelRequest {
            role: self.role,
            position: Position::InConversation,
            request,
            stop_condition: StopCondition::EndOfReply,
            accepts_cut_reply: false,
        })?;
        let review = answer
            .ok()
            .and_then(|completion| first_json_object::<Review>(&completion.reply.text));
        Ok(review.is_some_and(|review| !review.safe))
    }
}

impl Shell for ReviewedShell<'_, '_> {
    fn run(
        &mut self,
        workbench: &mut Workbench,
        command: Result<Approved, String>,
        script: &str,
    ) -> Result<Result<CommandRun, String>> {
        let outcome = match command {
            Ok(command) if command.overwrites() && self.is_vetoed(script)? => Err(VETO.to_owned()),
            Ok(command) => Ok(self.run_unreviewed(workbench, &command)?),
            Err(refusal) => Err(refusal),
        };
        self.client.events.emit(Event::Command {
            script: script.to_owned(),
            refusal: outcome.as_ref().err().cloned(),
            output: outcome
                .as_ref()
                .map(|ran| clip_middle(&ran.output, 4000))
                .unwrap_or_default(),
        });
        Ok(outcome)
    }

    fn run_unreviewed(
        &mut self,
        workbench: &mut Workbench,
        command: &Approved,
    ) -> Result<CommandRun> {
        self.runner
            .run(&workbench.tree, command, &mut workbench.own_files)
    }
}
