//! Whether a model can work with tools, and what follows from that.

use ralph_guard::{Action, Call};
use ralph_model::{CancellationToken, FailureClass, Message, Model, Reply, Request};

use super::tools;
use crate::Result;

/// In a smaller window, the tool definitions leave too little room for the work.
pub(super) const SMALLEST_WINDOW_FOR_TOOLS: usize = 4096;
/// A model loses its tools once this many of its calls were malformed, if those are most of its calls.
const MAX_MALFORMED_CALLS: u32 = 4;
/// A model loses its tools once this many conversations in a row have failed with no file changed by a call.
const MAX_IDLE_CONVERSATIONS: u32 = 2;

/// What the coder can be expected to do. The loop asks this, and never whether the model has tools.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Abilities {
    /// It can run code, and so look into a failure by itself.
    pub runs_commands: bool,
    /// It can take back a change that it made.
    pub undoes_changes: bool,
    /// It does better after feedback than in a fresh conversation. A small model tends to copy its last reply.
    pub learns_from_feedback: bool,
    /// It writes the commit message.
    pub writes_summary: bool,
}

impl Abilities {
    pub(super) const WITH_TOOLS: Self = Self {
        runs_commands: true,
        undoes_changes: true,
        learns_from_feedback: true,
        writes_summary: true,
    };
    pub(super) const THROUGH_THE_ADAPTER: Self = Self {
        runs_commands: false,
        undoes_changes: false,
        learns_from_feedback: false,
        writes_summary: false,
    };
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct CallCounts {
    pub well_formed: u32,
    pub malformed: u32,
}

/// How the model has done with its tools in this run. A server may offer tools for a model that cannot use them.
#[derive(Default)]
pub(super) struct ToolRecord {
    calls: CallCounts,
    idle_conversations: u32,
}

impl ToolRecord {
    pub(super) fn add_calls(&mut self, counts: CallCounts) {
        self.calls.well_formed += counts.well_formed;
        self.calls.malformed += counts.malformed;
    }

    pub(super) fn add_failed_conversation(&mut self, has_edited_with_tools: bool) {
        if has_edited_with_tools {
            self.idle_conversations = 0;
        } else {
            self.idle_conversations += 1;
        }
    }

    pub(super) fn has_a_well_formed_call(&self) -> bool {
        self.calls.well_formed > 0
    }

    /// Whether the model should go through the adapter from now on.
    pub(super) fn shows_failure(&self) -> bool {
        let garbles_calls = self.calls.malformed >= MAX_MALFORMED_CALLS
            && self.calls.malformed > self.calls.well_formed;
        garbles_calls || self.idle_conversations >= MAX_IDLE_CONVERSATIONS
    }
}

/// Has `model` make one call. Says whether a run gives it tools or the adapter, and why.
pub async fn try_tools(model: &mut Model) -> Result<String> {
    if !model.calls_tools() {
        return Ok(gets_the_adapter("the server says that it takes no tools"));
    }
    if model.budget().window() < SMALLEST_WINDOW_FOR_TOOLS {
        let reason = format!("tools need a window of {SMALLEST_WINDOW_FOR_TOOLS}");
        return Ok(gets_the_adapter(&reason));
    }
    let request = Request {
        messages: vec![Message::User(
            "Use a tool to read the file notes.txt.".to_owned(),
        )],
        tools: tools::definitions(false),
        min_answer_tokens: 64,
        max_answer_tokens: 128,
        seed: 1,
        ..Request::default()
    };
    let cancel = CancellationToken::new();
    let reply = match model.complete(&request, &mut (), &cancel).await {
        Ok(completion) => completion.reply,
        Err(failure) if failure.class == FailureClass::NoTools => {
            return Ok(gets_the_adapter("the server refused a request with tools"));
        }
        Err(failure) if failure.class.is_bad_reply() => Reply::default(),
        Err(failure) => return Err(failure.into()),
    };
    Ok(describe_trial(&reply).to_owned())
}

fn gets_the_adapter(reason: &str) -> String {
    format!("is asked for code blocks in place of tool calls, since {reason}")
}

fn describe_trial(reply: &Reply) -> &'static str {
    let mut native_calls = reply.calls.iter();
    if native_calls.any(|call| reads_the_notes(&Call::new(&call.name, call.arguments.clone()))) {
        return "gets tools, since the server offers them and a trial call was well formed";
    }
    let mut actions = ralph_guard::Reply::parse(&reply.text).actions.into_iter();
    if actions.any(|action| matches!(action, Action::Call(call) if reads_the_notes(&call))) {
        return "gets tools; its trial call came as text, which Ralph reads too";
    }
    "gets tools at first, but its trial call failed; if that goes on, a run asks for code blocks instead"
}

fn reads_the_notes(call: &Call) -> bool {
    call.path().is_some_and(|path| path.ends_with("notes.txt"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_loses_its_tools_once_several_calls_and_most_of_them_are_malformed() {
        // The well-formed calls, the malformed ones, and whether the tools are lost.
        let table = [(0, 3, false), (0, 4, true), (4, 4, false), (4, 5, true)];
        for (well_formed, malformed, is_lost) in table {
            let mut record = ToolRecord::default();
            record.add_calls(CallCounts {
                well_formed,
                malformed,
            });
            assert_eq!(record.shows_failure(), is_lost, "{well_formed} {malformed}");
        }
    }

    #[test]
    fn a_model_loses_its_tools_after_two_failed_conversations_in_a_row_with_no_edit() {
        // Whether each failed conversation edited a file, and whether the tools are lost.
        let table: [(&[bool], bool); 4] = [
            (&[false], false),
            (&[false, false], true),
            (&[false, true, false], false),
            (&[true, true, true], false),
        ];
        for (conversations, is_lost) in table {
            let mut record = ToolRecord::default();
            for has_edited in conversations {
                record.add_failed_conversation(*has_edited);
            }
            assert_eq!(record.shows_failure(), is_lost, "{conversations:?}");
        }
    }
}
