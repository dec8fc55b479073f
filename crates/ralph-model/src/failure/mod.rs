//! Every way in which a request can fail, each with its own message and remedy.

mod classify;

use std::fmt;

/// How much of a server's error message is kept.
const MAX_DETAIL_CHARS: usize = 300;

/// Why a request gave no reply.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Failure {
    pub class: FailureClass,
    /// Follows the description of the class, after a colon. It may be empty.
    pub detail: String,
}

impl Failure {
    pub(crate) fn new(class: FailureClass, detail: impl Into<String>) -> Self {
        Self {
            class,
            detail: detail.into(),
        }
    }

    /// The failure that a server reports with this HTTP status and message.
    pub(crate) fn from_server(status: u16, message: &str) -> Self {
        let detail: String = message.trim().chars().take(MAX_DETAIL_CHARS).collect();
        Self::new(classify::classify(status, message), detail)
    }

    /// What the user can do about the failure.
    pub fn remedy(&self) -> &'static str {
        self.class.remedy()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.class.description())?;
        if !self.detail.is_empty() {
            write!(out, ": {}", self.detail)?;
        }
        Ok(())
    }
}

/// The kind of a failure, which decides what Ralph does next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[cfg_attr(test, derive(strum::VariantNames))]
#[strum(serialize_all = "kebab-case")]
pub enum FailureClass {
    /// The prompt and the reply do not fit in the window together.
    WindowFull,
    /// The reply reached the number of tokens that the request allowed.
    OutputCap,
    /// The model thought up to its limit, and gave no answer.
    ThinkingSpent,
    /// The reply fell into a loop.
    Repetition,
    EmptyReply,
    /// The server could not parse the tool call that the model wrote.
    BadCall,
    /// The server does not support tools for this model.
    NoTools,
    /// The stream fell silent or broke before the reply was whole.
    DeadStream,
    /// The process that runs the model died.
    RunnerCrash,
    /// Status 500, with a message that Ralph does not recognise.
    ServerFault,
    /// The server's slots share one cache, and their requests do not fit in it together.
    CacheFull,
    OutOfMemory,
    StillLoading,
    UnknownModel,
    /// The server's list of local models is empty.
    NoModel,
    KeyRefused,
    Cancelled,
    Unreachable,
    /// The server understood the request and refused it, or is not a model server at all.
    Rejected,
    /// The model or the server is a hosted service, to which Ralph sends nothing.
    CloudModel,
    /// The served window is unknown, too small for Ralph, or smaller than the settings ask.
    Mismatch,
}

impl FailureClass {
    /// The name that the event log stores, such as `window-full`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether the reply was at fault and the server is fine, so a different request may succeed.
    pub fn is_bad_reply(self) -> bool {
        matches!(
            self,
            Self::WindowFull
                | Self::OutputCap
                | Self::ThinkingSpent
                | Self::Repetition
                | Self::EmptyReply
                | Self::BadCall
                | Self::NoTools
        )
    }

    /// What happened. The descriptions of bad replies may be quoted to the model.
    fn description(self) -> &'static str {
        match self {
            Self::WindowFull => "the model's window is full",
            Self::OutputCap => "the reply was cut at the output cap",
            Self::ThinkingSpent => "the model spent its allowance on thinking",
            Self::Repetition => "the reply broke off, most likely repeating itself",
            Self::EmptyReply => "the model's reply was empty",
            Self::BadCall => "the model's tool call could not be read",
            Self::NoTools => "the server takes no tools for this model",
            Self::DeadStream => "the reply stopped in mid-stream",
            Self::RunnerCrash => "the server's model runner failed",
            Self::ServerFault => "the server failed",
            Self::CacheFull => "the server's slots share one cache, which is full",
            Self::OutOfMemory => "the server ran out of memory",
            Self::StillLoading => "the server is still loading or busy",
            Self::UnknownModel => "the server does not have that model",
            Self::NoModel => "the server has no model",
            Self::KeyRefused => "the server refused the API key",
            Self::Cancelled => "the request was cancelled",
            Self::Unreachable => "no model server answers",
            Self::Rejected => "the server rejected the request",
            Self::CloudModel => "Ralph sends no prompt to a cloud model",
            Self::Mismatch => "the model's window cannot be used",
        }
    }

    fn remedy(self) -> &'static str {
        match self {
            Self::WindowFull => "Raise --context, or split the intent into shorter requirements.",
            Self::OutputCap => "Ralph asks for a smaller piece; a larger --context raises the cap.",
            Self::ThinkingSpent => {
                "Use a model whose thinking can be turned off, or raise --context."
            }
            Self::Repetition => "Ralph asks again. If this keeps happening, try another model.",
            Self::EmptyReply => {
                "Ralph asks again. If this keeps happening, check the model's chat template."
            }
            Self::BadCall => {
                "Ralph tells the model. If this keeps happening, Ralph asks for fenced blocks instead."
            }
            Self::NoTools => "Ralph asks for fenced blocks instead.",
            Self::DeadStream => "Look at the server's log, restart it, then run `ralph resume`.",
            Self::RunnerCrash | Self::ServerFault => {
                "Look at the server's log, then run `ralph resume`."
            }
            Self::CacheFull => {
                "Start llama-server with -np, which gives each slot a cache of its own."
            }
            Self::OutOfMemory => {
                "Lower --context or choose a smaller model; `ralph model list` says which fit."
            }
            Self::StillLoading => "Wait until the server is ready, then try again.",
            Self::UnknownModel => {
                "Choose a model with --model, or download one with `ralph model pull NAME`."
            }
            Self::NoModel => "Download a model, then run the command again.",
            Self::KeyRefused => "Set RALPH_API_KEY to the key that the server was started with.",
            Self::Cancelled => "Run `ralph resume` to go on.",
            Self::Unreachable => "Start one (`ollama serve`), or name yours with --server URL.",
            Self::Rejected => "Check --server, and run `ralph doctor`.",
            Self::CloudModel => {
                "Choose a model on your own hardware; `ralph model list` shows them."
            }
            Self::Mismatch => {
                "Set --context to what the server gives, or start the server with a larger window."
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantNames;

    use super::*;

    #[test]
    fn the_names_that_the_event_log_stores_do_not_change() {
        assert_eq!(
            FailureClass::VARIANTS.join(" "),
            "window-full output-cap thinking-spent repetition empty-reply bad-call no-tools \
             dead-stream runner-crash server-fault cache-full out-of-memory still-loading \
             unknown-model no-model key-refused cancelled unreachable rejected cloud-model mismatch"
        );
    }

    #[test]
    fn a_detail_follows_the_description_after_a_colon() {
        let table = [("", "the server failed"), ("EOF", "the server failed: EOF")];
        for (detail, expected) in table {
            let failure = Failure::new(FailureClass::ServerFault, detail);
            assert_eq!(failure.to_string(), expected);
        }
    }

    #[test]
    fn a_long_message_is_cut() {
        let failure = Failure::from_server(400, &"é".repeat(1000));
        assert_eq!(failure.detail, "é".repeat(MAX_DETAIL_CHARS));
    }
}
