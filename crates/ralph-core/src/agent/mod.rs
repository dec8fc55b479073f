//! Talks to the model, and returns proposals: a plan, a step, a candidate. It cannot judge or commit.

mod allowance;
pub(crate) mod arbiter;
mod brief;
mod client;
mod conversation;
mod excerpt;
mod fenced;
mod hang_up;
mod history;
pub(crate) mod labels;
mod lanes;
mod models;
mod notes;
pub(crate) mod plan;
mod prompt;
mod reader;
mod request;
pub(crate) mod review;
mod rules;
pub(crate) mod set_up;
mod shell;
mod slots;
pub(crate) mod step;
mod target;
pub(crate) mod task;
mod thinking;
mod tools;
mod view;

pub(crate) use brief::Brief;
pub(crate) use client::{Client, Meter};
pub(crate) use conversation::{Conversation, Feedback, Outcome, Wants};
pub(crate) use lanes::Lanes;
pub(crate) use models::Models;
pub use models::{connect, default_model, try_tools};
pub(crate) use notes::Notes;
use ralph_guard::Approved;
use ralph_model::Purpose;
pub(crate) use reader::{Assignment, Reader};
pub(crate) use rules::Rules;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::work::{CommandRun, OwnFiles};
use crate::workspace::Snapshot;
use allowance::Allowance;
use client::Question;
use models::Role;
use prompt::Prompt;

const MOST_PLANNER_FAILURES: u32 = 2;
/// In a smaller window the tools' own text leaves too little room.
const SMALLEST_WINDOW_FOR_TOOLS: usize = 4096;
/// A model loses its tools once most of its calls, and this many, were malformed.
const MOST_MALFORMED_CALLS: u32 = 4;
/// It also does once this many conversations in a row have failed with no file changed by a call.
const MOST_IDLE_CONVERSATIONS: u32 = 2;

/// Runs a model's command on a tree.
pub(crate) trait RunCommand {
    fn run(
        &mut self,
        tree: &Snapshot,
        command: &Approved,
        own: &mut OwnFiles,
    ) -> Result<CommandRun>;
}

pub(crate) type Runner<'a, 'r> = &'a mut (dyn RunCommand + 'r);

pub(crate) struct Agent {
    client: Client,
    planner_failures: u32,
    well_formed_calls: u32,
    malformed_calls: u32,
    idle_conversations: u32,
    has_browser: bool,
}

impl Agent {
    pub(crate) fn new(client: Client) -> Self {
        Self {
            client,
            planner_failures: 0,
            well_formed_calls: 0,
            malformed_calls: 0,
            idle_conversations: 0,
            has_browser: false,
        }
    }

    /// A prompt that holds one of these is never sent.
    pub(crate) fn keep_out(
        &mut self,
        canaries: Vec<String>,
        secrets: crate::code::secrets::Secrets,
    ) {
        self.client.canaries = canaries;
        self.client.secrets = secrets;
    }

    /// Whether later conversations get the tool that opens pages.
    pub(crate) fn offer_browser(&mut self, is_offered: bool) {
        self.has_browser = is_offered;
    }

    /// How many conversations work on a step at once.
    pub(crate) fn lanes(&self) -> usize {
        self.client.models.lanes()
    }

    /// Cancels every request that is still out.
    pub(crate) fn hang_up(&mut self) {
        self.client.hang_up();
    }

    /// Whether a new conversation gets tools, or the adapter. The server's word counts until the model belies it.
    fn has_tools(&self, role: Role) -> bool {
        let models = &self.client.models;
        let is_offered =
            models.call_tools(role) && models.budget(role).window() >= SMALLEST_WINDOW_FOR_TOOLS;
        let garbles = self.malformed_calls >= MOST_MALFORMED_CALLS
            && self.malformed_calls > self.well_formed_calls;
        let has_failed = garbles || self.idle_conversations >= MOST_IDLE_CONVERSATIONS;
        if is_offered && has_failed {
            self.client.events.warn_once(
                "the model does not get on with tools, so it is asked for fenced blocks".to_owned(),
            );
        }
        is_offered && !has_failed
    }

    fn note_call(&mut self, is_well_formed: bool) {
        if is_well_formed {
            self.well_formed_calls += 1;
        } else {
            self.malformed_calls += 1;
        }
    }

    fn note_failed(&mut self, conversation: &Conversation) {
        if conversation.has_tools() {
            self.idle_conversations = if conversation.has_used_tools {
                0
            } else {
                self.idle_conversations + 1
            };
        }
    }

    /// Whether the coder's next conversation goes through the adapter.
    pub(crate) fn uses_the_adapter(&self) -> bool {
        !self.has_tools(Role::Coder)
    }

    /// The tokens for the messages of a request whose answer is code.
    fn allowance(&self, role: Role) -> Allowance {
        self.allowance_beside(
            role,
            self.client.models.budget(role).code_room(),
            self.has_tools(role),
        )
    }

    /// The tokens that are left beside an answer of this size, and the tools.
    fn allowance_beside(&self, role: Role, answer: usize, has_tools: bool) -> Allowance {
        let mut tokens = Allowance::new(self.client.models.budget(role), answer);
        if has_tools {
            tools::definitions(self.has_browser)
                .iter()
                .for_each(|tool| tokens.spend(&tool.to_string()));
        }
        tokens
    }

    /// A structured answer, before which the model may look around; `None` if it cannot be used.
    /// A schema would leave it no way to look, so that is the second resort.
    fn look_and_answer<T: DeserializeOwned + JsonSchema>(
        &mut self,
        brief: &Brief,
        runner: Runner,
        purpose: Purpose,
        role: Role,
        prompt: &Prompt,
    ) -> Result<Option<T>> {
        let has_tools = self.has_tools(role);
        if brief.is_large_project() || has_tools && brief.sources().next().is_some() {
            let how = prompt::render("look", minijinja::context! { has_tools })?;
            let text = format!("{}\n\n{how}", prompt.text());
            let start = brief.head.clone();
            let task = conversation::Task::question(purpose, role, has_tools, text, start);
            if let Outcome::Submitted(answer) = Conversation::new(self, task)?.run(self, runner)?
                && let Some(found) = client::first_object(&answer.summary)
            {
                return Ok(Some(found));
            }
            let room = self.client.models.budget(role).code_room();
            return self
                .client
                .answer_to(Question::for_json::<T>(purpose, role, prompt, room));
        }
        let room = self.client.models.budget(role).code_room();
        self.ask_for(purpose, role, prompt, room)
    }

    /// A short structured answer; `None` if it cannot be used.
    fn ask_for<T: DeserializeOwned + JsonSchema>(
        &mut self,
        purpose: Purpose,
        role: Role,
        prompt: &Prompt,
        most_answer: usize,
    ) -> Result<Option<T>> {
        self.ask_until(
            Question::for_json::<T>(purpose, role, prompt, most_answer),
            client::first_object,
        )
    }

    /// Servers take no schema together with tools. The tools come first, so that the request begins as the others do
    /// and the server's cache holds. The schema is the second resort.
    fn ask_until<T>(
        &mut self,
        question: Question,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let mut questions = vec![question.clone()];
        if self.has_tools(question.role) {
            let mut alike = question;
            alike.request.schema = None;
            alike.request.tools = tools::definitions(self.has_browser);
            questions.insert(0, alike);
        }
        for question in questions {
            if let Some(found) = self
                .client
                .ask(question)?
                .ok()
                .and_then(|answer| read(&answer.reply.text))
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn planner_works(&self) -> bool {
        self.planner_failures < MOST_PLANNER_FAILURES
    }

    fn note_planner_failure(&mut self) {
        self.planner_failures += 1;
        self.client
            .events
            .note("The planner's reply could not be used; Ralph goes on by itself.");
    }
}
