//! Talks to the model, and returns its proposals: a plan, a step, a candidate. It cannot judge or commit.
//!
//! | Module | Its job |
//! |---|---|
//! | `labels` | Asks what each block of the intent is |
//! | `discussion` | Asks what an issue's discussion comes to |
//! | `set_up` | Asks which settings the project's tests need |
//! | `plan` | Asks for the run's plan |
//! | `step` | Chooses the next step |
//! | `task` | Opens the conversation that does a step |
//! | `reader` | Asks for the tests of a second reading |
//! | `arbiter` | Asks who is right, when the code and such a test disagree |
//! | `review` | Asks whether the finished work contradicts the intent |
//! | `message` | Asks for a commit message, if the coder's summary is out of date |
//! | `context` | The parts that prompts are made of |
//! | `conversation` | The loop over the model's turns |
//! | `tools` | What the model can do in a turn |
//! | `client` | Sends requests to the servers, and logs them |

pub(crate) mod arbiter;
mod client;
mod context;
mod conversation;
pub(crate) mod discussion;
mod json;
pub(crate) mod labels;
pub(crate) mod message;
pub(crate) mod plan;
mod prompt;
mod reader;
pub(crate) mod review;
pub(crate) mod set_up;
pub(crate) mod step;
pub(crate) mod task;
mod tool_support;
mod tools;

use ralph_guard::Approved;

pub(crate) use client::{Client, Models, PromptStats};
pub use client::{connect, default_model};
pub(crate) use context::{AgentsMd, Brief, Notes, PlanFile};
pub(crate) use conversation::{Conversations, Feedback, FeedbackKind, Outcome};
pub(crate) use reader::{Assignment, Reader};
pub(crate) use tool_support::Abilities;
pub use tool_support::try_tools;

use crate::Result;
use crate::code::secrets::Secrets;
use crate::work::{CommandRun, ConversationFiles};
use crate::workspace::Snapshot;
use client::Role;
use context::Allowance;
use tool_support::{SMALLEST_WINDOW_FOR_TOOLS, ToolRecord};

/// After this many unusable plans or steps, Ralph chooses each step without asking the model.
const MAX_PLANNER_FAILURES: u32 = 2;

/// Runs a model's command on a tree, in the sandbox.
pub(crate) trait RunCommand {
    fn run(
        &mut self,
        tree: &Snapshot,
        command: &Approved,
        own: &mut ConversationFiles,
    ) -> Result<CommandRun>;
}

pub(crate) type CommandRunner<'a, 'r> = &'a mut (dyn RunCommand + 'r);

/// The run's models, and what the run has learnt about them.
pub(crate) struct Agent {
    client: Client,
    planner_failures: u32,
    tool_record: ToolRecord,
    offers_browser: bool,
}

impl Agent {
    pub(crate) fn new(client: Client) -> Self {
        Self {
            client,
            planner_failures: 0,
            tool_record: ToolRecord::default(),
            offers_browser: false,
        }
    }

    /// The `canaries` are strings from the hidden examples. A prompt that holds one is never sent.
    /// The `secrets` are masked in every prompt.
    pub(crate) fn keep_out_of_prompts(&mut self, canaries: Vec<String>, secrets: Secrets) {
        self.client.canaries = canaries;
        self.client.secrets = secrets;
    }

    /// Sets whether later conversations get the tool that opens pages.
    pub(crate) fn offer_browser(&mut self, is_offered: bool) {
        self.offers_browser = is_offered;
    }

    /// How many conversations work on a step at once.
    pub(crate) fn parallel_conversations(&self) -> usize {
        self.client.models.parallel_conversations()
    }

    /// Cancels every request that has no reply yet.
    pub(crate) fn cancel_requests(&mut self) {
        self.client.cancel_requests();
    }

    /// What the coder can do in its next conversation.
    pub(crate) fn coder_abilities(&self) -> Abilities {
        if self.has_tools(Role::Coder) {
            Abilities::WITH_TOOLS
        } else {
            Abilities::THROUGH_THE_ADAPTER
        }
    }

    /// Whether a new conversation gets tools. If not, it goes through the adapter.
    /// The user is warned once if the model has lost its tools.
    fn has_tools(&self, role: Role) -> bool {
        let models = &self.client.models;
        if !models.can_call_tools(role) || models.budget(role).window() < SMALLEST_WINDOW_FOR_TOOLS
        {
            return false;
        }
        if self.tool_record.shows_failure() {
            self.client.events.warn_once(
                "the model's tool calls keep failing, so it is asked for code blocks instead"
                    .to_owned(),
            );
            return false;
        }
        true
    }

    pub(crate) fn coder_sees_pictures(&self) -> bool {
        self.sees_pictures(Role::Coder)
    }

    fn sees_pictures(&self, role: Role) -> bool {
        self.client.models.sees_pictures(role)
    }

    /// The tool definitions for a new request, in the server's format. A model without tools gets none.
    fn tools_for(&self, role: Role) -> Vec<serde_json::Value> {
        if self.has_tools(role) {
            tools::definitions(self.offers_browser)
        } else {
            Vec::new()
        }
    }

    /// The prompt's token budget, after reserving room for a reply that holds code.
    fn allowance(&self, role: Role) -> Allowance {
        self.allowance_reserving(
            role,
            self.client.models.budget(role).tokens_reserved_for_code(),
        )
    }

    /// The prompt's token budget, after reserving `answer_tokens` for the reply.
    fn allowance_reserving(&self, role: Role, answer_tokens: usize) -> Allowance {
        Allowance::new(self.client.models.budget(role), answer_tokens)
            .minus_tools(&self.tools_for(role))
    }

    fn can_plan(&self) -> bool {
        self.planner_failures < MAX_PLANNER_FAILURES
    }

    fn count_planner_failure(&mut self) {
        self.planner_failures += 1;
        self.client
            .events
            .note("The planner's reply could not be used; Ralph goes on by itself.");
    }
}
