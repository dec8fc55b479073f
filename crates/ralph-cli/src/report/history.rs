//! What the report needs from the event log.

use std::collections::BTreeMap;

use ralph_core::{Event, Record};
use serde::Serialize;

#[derive(Default, Serialize)]
pub(super) struct History {
    model: String,
    warnings: Vec<String>,
    failures: Vec<Failure>,
    steps: Vec<Conversation>,
    pub examples: usize,
    pub passing: Vec<f64>,
    pub checkpoints: Vec<f64>,
    pub prompts: Vec<f64>,
    /// By the purpose of the requests.
    stages: BTreeMap<String, Stage>,
    /// How often each cause made the server read a conversation again.
    cache_breaks: BTreeMap<String, usize>,
    pub reading_millis: u64,
    pub writing_millis: u64,
    pub checking_millis: u64,
    /// Without the time between one start's end and the next.
    pub working_millis: u64,
}

/// All that was said for one step.
#[derive(Serialize)]
struct Conversation {
    title: String,
    turns: Vec<Turn>,
}

#[derive(Serialize)]
struct Turn {
    label: String,
    text: String,
    failed: bool,
}

/// The page of a whole night must still open.
const MOST_TURN_LETTERS: usize = 6000;

impl Turn {
    fn of(event: &Event) -> Option<Self> {
        let (label, text, failed) = match event {
            Event::Prompt { purpose, text, .. } => {
                (format!("Ralph ({purpose})"), text.clone(), false)
            }
            Event::Reply { text, thinking, .. } => (
                "The model".to_owned(),
                format!("{thinking}\n\n{text}"),
                false,
            ),
            Event::Call {
                tool,
                subject,
                arguments,
                result,
                failed,
            } => (
                format!("{tool} {subject}"),
                format!("{arguments}\n\n{result}"),
                *failed,
            ),
            Event::Gate {
                failed: Some(checkpoint),
                reason,
                ..
            } => (
                format!("The gate: {}", checkpoint.name()),
                reason.clone(),
                true,
            ),
            _ => return None,
        };
        let text: String = text.trim().chars().take(MOST_TURN_LETTERS).collect();
        (!text.is_empty()).then_some(Self {
            label,
            text,
            failed,
        })
    }
}

#[derive(Serialize)]
struct Failure {
    step: String,
    attempt: String,
    stopped_by: &'static str,
    reason: String,
}

#[derive(Default, Serialize)]
struct Stage {
    requests: usize,
    read: usize,
    /// Those that a server can take from its cache. Older logs do not tell.
    repeated: Option<usize>,
    written: usize,
    millis: u64,
}

/// About how many bytes of code or prose make a token.
const TOKEN_BYTES: usize = 3;

impl History {
    fn add_turn(&mut self, event: &Event) {
        if let Event::Step {
            iteration, title, ..
        } = event
        {
            self.steps.push(Conversation {
                title: format!("Step {iteration}: {title}"),
                turns: Vec::new(),
            });
        }
        let Some(turn) = Turn::of(event) else { return };
        match self.steps.last_mut() {
            Some(step) => step.turns.push(turn),
            None => self.steps.push(Conversation {
                title: "Before the first step".to_owned(),
                turns: vec![turn],
            }),
        }
    }

    pub(super) fn of(records: impl Iterator<Item = Record>) -> Self {
        let (mut history, mut step, mut attempt, mut last) =
            (Self::default(), String::new(), String::new(), None);
        let mut counted_until = 0;
        let mut last_purpose = String::new();
        for Record { time, event } in records {
            history.add_turn(&event);
            let is_check = matches!(event, Event::Check { .. });
            // Replies that are drawn at once overlap each other and the checks, and each moment counts once.
            let mut uncounted = |millis: u64| {
                let counted = millis.min(time.saturating_sub(counted_until));
                // Checks that ran side by side are logged together, each with its share.
                counted_until = if is_check {
                    counted_until + counted
                } else {
                    time
                };
                counted
            };
            let is_new_start = matches!(event, Event::Intent(_));
            history.working_millis += last
                .replace(time)
                .filter(|_| !is_new_start)
                .map_or(0, |last| time.saturating_sub(last));
            let mut fail = |stopped_by, reason| {
                history.failures.push(Failure {
                    step: step.clone(),
                    attempt: attempt.clone(),
                    stopped_by,
                    reason,
                })
            };
            match event {
                Event::Gate {
                    passed,
                    failed,
                    reason,
                } => {
                    failed
                        .into_iter()
                        .for_each(|checkpoint| fail(checkpoint.name(), reason.clone()));
                    history.checkpoints.push(passed.len() as f64);
                }
                Event::Unusable { reason } => fail("no usable reply", reason),
                Event::Model { model, server, .. } => {
                    history.model = format!("{model} on {server}")
                }
                Event::Warning { text } if !history.warnings.contains(&text) => {
                    history.warnings.push(text)
                }
                Event::Step {
                    iteration, title, ..
                } => step = format!("Step {iteration}: {title}"),
                Event::Attempt { number, approach } => {
                    attempt = format!("attempt {number}, {approach}")
                }
                Event::Observed { passing, total } => {
                    history.examples = total;
                    history.passing.push(passing as f64);
                }
                Event::Prompt {
                    purpose,
                    tokens,
                    repeated,
                    cache_break,
                    ..
                } => {
                    history.prompts.push(tokens as f64);
                    let stage = history.stages.entry(purpose.clone()).or_default();
                    stage.requests += 1;
                    stage.read += tokens;
                    if let Some(repeated) = repeated {
                        *stage.repeated.get_or_insert(0) += repeated;
                    }
                    if let Some(cause) = cache_break {
                        *history.cache_breaks.entry(cause).or_default() += 1;
                    }
                    last_purpose = purpose;
                }
                Event::Reply {
                    millis,
                    writing_millis,
                    output_tokens,
                    ..
                } => {
                    let (millis, stage) = (
                        uncounted(millis),
                        history.stages.entry(last_purpose.clone()).or_default(),
                    );
                    (stage.written, stage.millis) =
                        (stage.written + output_tokens, stage.millis + millis);
                    history.reading_millis += millis.saturating_sub(writing_millis);
                    history.writing_millis += writing_millis.min(millis);
                }
                Event::NoReply { millis, text, .. } => {
                    let (millis, stage) = (
                        uncounted(millis),
                        history.stages.entry(last_purpose.clone()).or_default(),
                    );
                    (stage.written, stage.millis) = (
                        stage.written + text.len() / TOKEN_BYTES,
                        stage.millis + millis,
                    );
                    history.writing_millis += millis;
                }
                Event::Check { millis, .. } => history.checking_millis += uncounted(millis),
                _ => {}
            }
        }
        history
    }
}
