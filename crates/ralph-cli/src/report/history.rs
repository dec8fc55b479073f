//! What the report needs from the event log.

use ralph_core::{Event, Record};
use serde::Serialize;

#[derive(Default, Serialize)]
pub(super) struct History {
    model: String,
    warnings: Vec<String>,
    failures: Vec<Failure>,
    pub examples: usize,
    pub passing: Vec<f64>,
    pub checkpoints: Vec<f64>,
    pub prompts: Vec<f64>,
    pub reading_millis: u64,
    pub writing_millis: u64,
    pub checking_millis: u64,
    /// Without the time between one start's end and the next.
    pub working_millis: u64,
}

#[derive(Serialize)]
struct Failure {
    step: String,
    attempt: String,
    stopped_by: &'static str,
    reason: String,
}

impl History {
    pub(super) fn of(records: impl Iterator<Item = Record>) -> Self {
        let (mut history, mut step, mut attempt, mut last) = (Self::default(), String::new(), String::new(), None);
        let mut counted_until = 0;
        for Record { time, event } in records {
            // Replies that are drawn at once overlap each other and the checks, and each moment counts once.
            let mut uncounted =
                |millis: u64| millis.min(time.saturating_sub(std::mem::replace(&mut counted_until, time)));
            let is_new_start = matches!(event, Event::Intent(_));
            history.working_millis +=
                last.replace(time).filter(|_| !is_new_start).map_or(0, |last| time.saturating_sub(last));
            let mut fail = |stopped_by, reason| {
                history.failures.push(Failure { step: step.clone(), attempt: attempt.clone(), stopped_by, reason })
            };
            match event {
                Event::Gate { passed, failed, reason } => {
                    failed.into_iter().for_each(|checkpoint| fail(checkpoint.name(), reason.clone()));
                    history.checkpoints.push(passed.len() as f64);
                }
                Event::Unusable { reason } => fail("no usable reply", reason),
                Event::Model { model, server, .. } => history.model = format!("{model} on {server}"),
                Event::Warning { text } if !history.warnings.contains(&text) => history.warnings.push(text),
                Event::Step { iteration, title, .. } => step = format!("Step {iteration}: {title}"),
                Event::Attempt { number, approach } => attempt = format!("attempt {number}, {approach}"),
                Event::Observed { passing, total } => {
                    history.examples = total;
                    history.passing.push(passing as f64);
                }
                Event::Prompt { tokens, .. } => history.prompts.push(tokens as f64),
                Event::Reply { millis, writing_millis, .. } => {
                    let millis = uncounted(millis);
                    history.reading_millis += millis.saturating_sub(writing_millis);
                    history.writing_millis += writing_millis.min(millis);
                }
                Event::NoReply { millis, .. } => history.writing_millis += uncounted(millis),
                Event::Check { millis, .. } => history.checking_millis += uncounted(millis),
                _ => {}
            }
        }
        history
    }
}
