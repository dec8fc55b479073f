//! Finds the class of an error that a server reports.
//!
//! Servers word the same fault differently, and status 500 can mean "wait" or "never". So the
//! message decides, and the status is only the fallback.

use super::FailureClass;

/// Phrases that give a class whatever the status is. The first row that matches wins.
const PHRASES: [(FailureClass, &[&str]); 5] = [
    (
        FailureClass::NoTools,
        &[
            "does not support tools",
            "tool-call-parser",
            "tools param requires",
        ],
    ),
    (FailureClass::CacheFull, &["context size has been exceeded"]),
    (
        FailureClass::WindowFull,
        &[
            "context length",
            "context size",
            "context window",
            "exceed_context",
        ],
    ),
    (
        FailureClass::OutOfMemory,
        &[
            "out of memory",
            "more system memory",
            "failed to allocate",
            "unable to allocate",
            "insufficient memory",
        ],
    ),
    (
        FailureClass::Rejected,
        &[
            "invalid json schema",
            "unable to load model",
            "error loading model",
            "failed to load model",
        ],
    ),
];

/// In a status 500, these phrases refer to the process that runs the model.
const RUNNER_PHRASES: &[&str] = &["runner", "running the model", "cuda"];

pub(super) fn classify(status: u16, message: &str) -> FailureClass {
    // A server that cannot parse a tool call answers 500 and quotes the call. The model wrote that call and it may
    // contain any phrase, so the quotation is not searched.
    let message = if status == 500 {
        before_first_quotation(message)
    } else {
        message
    };
    let message = message.to_lowercase();

    match status {
        403 if message.contains("cloud") => FailureClass::CloudModel,
        401 | 403 => FailureClass::KeyRefused,
        500 if is_parse_error(&message) => FailureClass::BadCall,
        _ => class_by_phrase(&message).unwrap_or_else(|| class_by_status(status, &message)),
    }
}

fn class_by_phrase(message: &str) -> Option<FailureClass> {
    for (class, phrases) in PHRASES {
        if contains_any(message, phrases) {
            return Some(class);
        }
    }
    None
}

fn class_by_status(status: u16, message: &str) -> FailureClass {
    match status {
        429 | 503 => FailureClass::StillLoading,
        _ if message.contains("loading model") => FailureClass::StillLoading,
        404 if message.contains("model") => FailureClass::UnknownModel,
        300..=499 => FailureClass::Rejected,
        500 if !contains_any(message, RUNNER_PHRASES) => FailureClass::ServerFault,
        _ => FailureClass::RunnerCrash,
    }
}

/// Whether the words before the first colon say "parse" or "parsing". The model's own text
/// follows the colon.
fn is_parse_error(message: &str) -> bool {
    let lead = message.split(':').next().unwrap_or_default();
    lead.contains("pars")
}

/// `message` up to its first quotation mark, JSON object or tag. An apostrophe in a word, as in
/// "model's", opens no quotation.
fn before_first_quotation(message: &str) -> &str {
    for (position, _) in message.match_indices(['\'', '"', '{', '<']) {
        let before = &message[..position];
        if !before.ends_with(char::is_alphanumeric) {
            return before;
        }
    }
    message
}

fn contains_any(message: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| message.contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::FailureClass::*;
    use super::classify;

    #[test]
    fn a_known_phrase_decides_the_class() {
        let table = [
            (400, "\"tiny\" does not support tools", NoTools),
            (500, "Context size has been exceeded.", CacheFull),
            (400, "exceeds the available context size", WindowFull),
            (500, "This model's maximum context length is 8", WindowFull),
            (500, "cudaMalloc failed: out of memory", OutOfMemory),
            (500, "invalid JSON schema in format", Rejected),
            (503, "error loading model", Rejected),
            (500, "Loading model", StillLoading),
            (500, "model runner has unexpectedly stopped", RunnerCrash),
            (404, "model 'nope' not found", UnknownModel),
            (403, "ollama cloud is disabled", CloudModel),
        ];
        for (status, message, expected) in table {
            assert_eq!(classify(status, message), expected, "{message}");
        }
    }

    #[test]
    fn the_status_decides_when_no_phrase_does() {
        let table = [
            (400, Rejected),
            (401, KeyRefused),
            (403, KeyRefused),
            (404, Rejected),
            (429, StillLoading),
            (500, ServerFault),
            (502, RunnerCrash),
            (503, StillLoading),
        ];
        for (status, expected) in table {
            assert_eq!(classify(status, "EOF"), expected, "{status}");
        }
    }

    #[test]
    fn text_that_the_server_quotes_decides_nothing() {
        let table = [
            ("Failed to parse input at pos 3: out of memory", BadCall),
            ("tool 'runner' not found", ServerFault),
            ("unexpected {\"text\": \"context length\"}", ServerFault),
        ];
        for (message, expected) in table {
            assert_eq!(classify(500, message), expected, "{message}");
        }
    }
}
