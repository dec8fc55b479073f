//! What a run's page shows from the event log, gathered in one pass.

use ralph_core::{Event, Record};
use serde::Serialize;

use super::conversations::Conversations;
use super::usage::Usage;
use crate::view::describe_failed_checkpoint;

#[derive(Default, Serialize)]
pub(super) struct History {
    /// The last model that the run loaded, and its server.
    model: String,
    warnings: Vec<String>,
    failed_attempts: Vec<FailedAttempt>,
    conversations: Conversations,
    pub usage: Usage,
    pub example_count: usize,
    /// How many examples passed, each time that they were run on the last commit.
    pub passing_examples: Vec<f64>,
    /// How many of the gate's checkpoints each attempt passed.
    pub passed_checkpoints: Vec<f64>,
    pub prompt_tokens: Vec<f64>,
    #[serde(skip)]
    current_step: String,
    #[serde(skip)]
    current_attempt: String,
}

#[derive(Serialize)]
struct FailedAttempt {
    step: String,
    attempt: String,
    /// The kind of failure, in a few words.
    summary: &'static str,
    reason: String,
}

impl History {
    pub(super) fn from_records(records: impl Iterator<Item = Record>) -> Self {
        let mut history = Self::default();
        for record in records {
            history.usage.add_record(&record);
            history.conversations.add_event(&record.event);
            history.add_event(record.event);
        }
        history
    }

    fn add_event(&mut self, event: Event) {
        match event {
            Event::Model { model, server, .. } => self.model = format!("{model} on {server}"),
            Event::Warning { text } if !self.warnings.contains(&text) => self.warnings.push(text),
            Event::Step {
                iteration, title, ..
            } => self.current_step = format!("Step {iteration}: {title}"),
            Event::Attempt { number, approach } => {
                self.current_attempt = format!("attempt {number}, {approach}")
            }
            Event::Observed { passing, total } => {
                self.example_count = total;
                self.passing_examples.push(passing as f64);
            }
            Event::Prompt { tokens, .. } => self.prompt_tokens.push(tokens as f64),
            Event::Gate {
                passed,
                failed,
                reason,
            } => {
                self.passed_checkpoints.push(passed.len() as f64);
                if let Some(checkpoint) = failed {
                    self.add_failed_attempt(describe_failed_checkpoint(checkpoint), reason);
                }
            }
            Event::Unusable { reason } => self.add_failed_attempt("no usable reply", reason),
            _ => {}
        }
    }

    fn add_failed_attempt(&mut self, summary: &'static str, reason: String) {
        self.failed_attempts.push(FailedAttempt {
            step: self.current_step.clone(),
            attempt: self.current_attempt.clone(),
            summary,
            reason,
        });
    }
}
