//! What a run's view shows from the event log, gathered in one pass. Of each long list, only the end is kept.

use std::collections::VecDeque;

use minijinja::{Value, context};
use ralph_core::{Event, Project, Record, Result, Run, read_log};
use serde::Serialize;

use super::chart::Chart;
use super::conversations::Conversations;
use super::usage::Usage;
use crate::view::{describe_failed_checkpoint, plain_lines};

const MAX_LOG_LINES: usize = 500;
const MAX_LISTED: usize = 100;
const CHECKPOINT_COUNT: f64 = 5.0;

/// The values for `templates/history.html`.
pub(super) fn values(project: &Project, run: &Run) -> Result<Value> {
    let history = History::from_records(read_log(&project.run_file(run, "events.jsonl"))?);
    let usage = &history.usage;
    Ok(context! {
        charts => history.charts(run),
        total_millis => usage.total_millis(),
        time_shares => [
            ("Model reading", usage.reading_millis),
            ("Model writing", usage.writing_millis),
            ("Checks", usage.checking_millis),
            ("Ralph itself", usage.own_millis()),
        ],
        ..Value::from_serialize(&history)
    })
}

#[derive(Default, Serialize)]
struct History {
    /// The last model that the run loaded, and its server.
    model: String,
    /// The lines of `ralph logs`.
    log: VecDeque<String>,
    warnings: VecDeque<String>,
    failed_attempts: VecDeque<FailedAttempt>,
    conversations: Conversations,
    usage: Usage,
    #[serde(skip)]
    example_count: usize,
    /// How many examples passed, each time that they were run on the last commit.
    #[serde(skip)]
    passing_examples: Vec<f64>,
    /// How many of the gate's checkpoints each attempt passed.
    #[serde(skip)]
    passed_checkpoints: Vec<f64>,
    #[serde(skip)]
    prompt_tokens: Vec<f64>,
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
    fn from_records(records: impl Iterator<Item = Record>) -> Self {
        let mut history = Self {
            current_step: "Before the first step".to_owned(),
            ..Self::default()
        };
        for record in records {
            history.usage.add_record(&record);
            history
                .conversations
                .add_event(&history.current_step, &record.event);
            for line in plain_lines(&record.event) {
                push_keeping(&mut history.log, line, MAX_LOG_LINES);
            }
            history.add_event(record.event);
        }
        history
    }

    fn add_event(&mut self, event: Event) {
        match event {
            Event::Model { model, server, .. } => self.model = format!("{model} on {server}"),
            Event::Warning { text } if !self.warnings.contains(&text) => {
                push_keeping(&mut self.warnings, text, MAX_LISTED)
            }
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
        let attempt = FailedAttempt {
            step: self.current_step.clone(),
            attempt: self.current_attempt.clone(),
            summary,
            reason,
        };
        push_keeping(&mut self.failed_attempts, attempt, MAX_LISTED);
    }

    fn charts(&self, run: &Run) -> Vec<Chart> {
        let scores: Vec<f64> = run.results.scores.iter().map(|entry| entry.score).collect();
        let scoring = run.input.options.score.as_ref();
        let target_score = scoring.map_or(0.0, |scoring| scoring.target);
        let charts = [
            Chart::new(
                "Examples passing",
                "over time",
                &self.passing_examples,
                self.example_count as f64,
            ),
            Chart::new(
                "Kinds of check passed",
                "by each attempt; there are five",
                &self.passed_checkpoints,
                CHECKPOINT_COUNT,
            ),
            Chart::new("Score", "of each attempt", &scores, target_score),
            Chart::new(
                "Context use",
                "tokens in each prompt",
                &self.prompt_tokens,
                run.activity.context_window as f64,
            ),
        ];
        charts.into_iter().flatten().collect()
    }
}

/// Adds `item`, and removes the oldest item if there are then more than `most`.
fn push_keeping<T>(list: &mut VecDeque<T>, item: T, most: usize) {
    list.push_back(item);
    if list.len() > most {
        list.pop_front();
    }
}
