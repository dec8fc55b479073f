//! Every way a request can fail, each with its own message and remedy.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    WindowFull,
    OutputCap,
    ThinkingSpent,
    Repetition,
    EmptyReply,
    /// The server could not parse the call that the model wrote.
    BadCall,
    /// The server takes no tools for this model.
    NoTools,
    DeadStream,
    RunnerCrash,
    /// Status 500, in words that Ralph does not know.
    ServerFault,
    /// The server's slots share one cache, and their requests do not fit in it together.
    CacheFull,
    OutOfMemory,
    StillLoading,
    UnknownModel,
    KeyRefused,
    Cancelled,
    Unreachable,
    /// The server understood and said no, or is not a model server at all.
    Rejected,
    CloudModel,
    /// The settings ask for what the server does not give.
    Mismatch,
}

impl Class {
    /// A stable name for the log, what happened, and what to do.
    fn texts(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::WindowFull => (
                "window-full",
                "the model's window is full",
                "Raise --context, or split the intent into shorter requirements.",
            ),
            Self::OutputCap => (
                "output-cap",
                "the reply was cut at the output cap",
                "Ralph asks for a smaller piece; a larger --context raises the cap.",
            ),
            Self::ThinkingSpent => (
                "thinking-spent",
                "the model spent its allowance on thinking",
                "Use a model whose thinking can be turned off, or raise --context.",
            ),
            Self::Repetition => (
                "repetition",
                "the reply broke off, most likely repeating itself",
                "Ralph samples afresh; if it goes on, try another model.",
            ),
            Self::EmptyReply => (
                "empty-reply",
                "the model's reply was empty",
                "Ralph samples afresh; if it goes on, check the model's chat template.",
            ),
            Self::BadCall => (
                "bad-call",
                "the model's tool call could not be read",
                "Ralph tells the model; if it goes on, Ralph asks for fenced blocks instead.",
            ),
            Self::NoTools => (
                "no-tools",
                "the server takes no tools for this model",
                "Ralph asks for fenced blocks instead.",
            ),
            Self::DeadStream => (
                "dead-stream",
                "the reply stopped in mid-stream",
                "Look at the server's log, restart it, then run `ralph resume`.",
            ),
            Self::RunnerCrash => (
                "runner-crash",
                "the server's model runner failed",
                "Look at the server's log, then run `ralph resume`.",
            ),
            Self::ServerFault => (
                "server-fault",
                "the server failed",
                "Look at the server's log, then run `ralph resume`.",
            ),
            Self::CacheFull => (
                "cache-full",
                "the server's slots share one cache, which is full",
                "Start llama-server with -np, which gives each slot a cache of its own.",
            ),
            Self::OutOfMemory => (
                "out-of-memory",
                "the server ran out of memory",
                "Lower --context or choose a smaller model; `ralph model list` says which fit.",
            ),
            Self::StillLoading => (
                "still-loading",
                "the server is still loading or busy",
                "Wait until it is ready, then try again.",
            ),
            Self::UnknownModel => (
                "unknown-model",
                "the server does not have that model",
                "Choose one with --model, or get one with `ralph model pull NAME`.",
            ),
            Self::KeyRefused => (
                "key-refused",
                "the server refused the API key",
                "Set RALPH_API_KEY to the key that the server was started with.",
            ),
            Self::Cancelled => (
                "cancelled",
                "the request was cancelled",
                "Run `ralph resume` to go on.",
            ),
            Self::Unreachable => (
                "unreachable",
                "no model server answers",
                "Start one (`ollama serve`), or name yours with --server URL.",
            ),
            Self::Rejected => (
                "rejected",
                "the server rejected the request",
                "Check --server, and run `ralph doctor`.",
            ),
            Self::CloudModel => (
                "cloud-model",
                "Ralph sends no prompt to a cloud model",
                "Choose a model on your own hardware; `ralph model list` shows them.",
            ),
            Self::Mismatch => (
                "mismatch",
                "the window cannot be used",
                "Set --context to what the server gives, or start the server with a larger window.",
            ),
        }
    }

    pub fn name(self) -> &'static str {
        self.texts().0
    }

    /// The reply was at fault and the server is fine, so a different request may succeed.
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
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{}{detail}", class.texts().1, if detail.is_empty() { "" } else { ": " })]
pub struct Failure {
    pub class: Class,
    pub detail: String,
}

impl Failure {
    pub(crate) fn new(class: Class, detail: impl Into<String>) -> Self {
        Self {
            class,
            detail: detail.into(),
        }
    }

    pub fn remedy(&self) -> &'static str {
        self.class.texts().2
    }

    /// Servers word the same fault differently, and a 500 can mean "wait" or "never", so the text decides first.
    pub(crate) fn from_server(status: u16, message: &str) -> Self {
        let lower = own_words(status, message).to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let class = match status {
            401 => Class::KeyRefused,
            403 if says(&["cloud"]) => Class::CloudModel,
            403 => Class::KeyRefused,
            // What follows such words is the model's own text.
            500 if lower
                .split(':')
                .next()
                .is_some_and(|lead| lead.contains("pars")) =>
            {
                Class::BadCall
            }
            _ if says(&[
                "does not support tools",
                "tool-call-parser",
                "tools param requires",
            ]) =>
            {
                Class::NoTools
            }
            _ if says(&["context size has been exceeded"]) => Class::CacheFull,
            _ if says(&[
                "context length",
                "context size",
                "context window",
                "exceed_context",
            ]) =>
            {
                Class::WindowFull
            }
            _ if says(&[
                "out of memory",
                "more system memory",
                "failed to allocate",
                "unable to allocate",
                "insufficient memory",
            ]) =>
            {
                Class::OutOfMemory
            }
            _ if says(&[
                "invalid json schema",
                "unable to load model",
                "error loading model",
                "failed to load model",
            ]) =>
            {
                Class::Rejected
            }
            429 | 503 => Class::StillLoading,
            _ if says(&["loading model"]) => Class::StillLoading,
            404 if says(&["model"]) => Class::UnknownModel,
            300..=499 => Class::Rejected,
            500 if !says(&["runner", "running the model", "cuda"]) => Class::ServerFault,
            _ => Class::RunnerCrash,
        };
        Self::new(class, message.trim().chars().take(300).collect::<String>())
    }
}

/// A server that cannot parse a call quotes it, and the model's text may hold any phrase.
fn own_words(status: u16, message: &str) -> &str {
    let opens_a_quote = |(at, _): &(usize, &str)| !message[..*at].ends_with(char::is_alphanumeric);
    match message
        .match_indices(['\'', '"', '{', '<'])
        .find(opens_a_quote)
    {
        Some((at, _)) if status == 500 => &message[..at],
        _ => message,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_servers_own_words_decide_the_class() {
        let table = [
            (
                500,
                "Failed to parse input at pos 3: it is out of memory",
                Class::BadCall,
            ),
            (500, "tool 'runner' not found", Class::ServerFault),
            (
                500,
                "This model's maximum context length is 8",
                Class::WindowFull,
            ),
            (500, "EOF", Class::ServerFault),
            (
                500,
                "model runner has unexpectedly stopped",
                Class::RunnerCrash,
            ),
            (500, "cudaMalloc failed: out of memory", Class::OutOfMemory),
            (500, "Context size has been exceeded.", Class::CacheFull),
            (502, "Bad Gateway", Class::RunnerCrash),
            (400, "\"tiny\" does not support tools", Class::NoTools),
        ];
        for (status, message, class) in table {
            assert_eq!(
                Failure::from_server(status, message).class,
                class,
                "{message}"
            );
        }
    }
}
