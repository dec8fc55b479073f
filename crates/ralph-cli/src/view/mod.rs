//! Events and runs as a person reads them.

mod lines;
mod summary;

use std::time::Instant;

use indicatif::ProgressBar;
use ralph_core::{Event, Record, one_line};

pub(crate) use lines::{describe, in_full, parsed};
pub(crate) use summary::{next_commands, summary};

use crate::terminal;

/// Lines that stay, above one line that says what is happening now.
pub(crate) struct Live {
    spinner: ProgressBar,
    purpose: String,
    gauge: String,
    first_token: Option<(Instant, usize)>,
    /// The examples that passed when they were last counted, and of how many.
    observed: Option<(usize, usize)>,
}

pub(crate) fn gauge(used: usize, window: usize) -> String {
    let filled = (used * 10).div_ceil(window.max(1)).min(10);
    format!(
        "[{}{}] {used}/{window} tokens",
        "#".repeat(filled),
        "-".repeat(10 - filled)
    )
}

impl Live {
    pub(crate) fn new() -> Self {
        Self {
            spinner: terminal::spinner("checking the set-up and loading the model"),
            purpose: String::new(),
            gauge: String::new(),
            first_token: None,
            observed: None,
        }
    }

    pub(crate) fn show(&mut self, record: &Record) {
        let now = match &record.event {
            Event::Prompt {
                purpose,
                tokens,
                window,
                ..
            } => {
                (self.purpose, self.gauge, self.first_token) =
                    (purpose.clone(), gauge(*tokens, *window), None);
                Some(format!(
                    "{purpose}: the model is reading · context {}",
                    self.gauge
                ))
            }
            Event::Writing { tokens } => {
                let (since, before) = *self.first_token.get_or_insert((Instant::now(), *tokens));
                let speed =
                    tokens.saturating_sub(before) as f64 / since.elapsed().as_secs_f64().max(0.2);
                Some(format!(
                    "{}: {tokens} tokens, {speed:.1} a second · context {}",
                    self.purpose, self.gauge
                ))
            }
            Event::Observed { passing, total }
                if self.observed.replace((*passing, *total)) == Some((*passing, *total)) =>
            {
                return;
            }
            Event::Check { name, .. } => Some(format!("checking · {}", one_line(name, 60))),
            Event::Started { .. } | Event::Reply { .. } | Event::Committed(_) => {
                Some("checking".to_owned())
            }
            _ => None,
        };
        now.into_iter()
            .for_each(|message| self.spinner.set_message(message));
        describe(&record.event).inspect(|text| self.spinner.suspend(|| terminal::line(text)));
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}
