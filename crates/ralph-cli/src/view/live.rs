//! The terminal while a run works: a line for each event, above a spinner that says what is happening.

use std::time::Instant;

use indicatif::ProgressBar;
use ralph_core::{Event, one_line};

use super::event::describe_event;
use super::format::context_gauge;
use crate::terminal;

/// The speed is averaged over at least this long, so that its first values are not wild.
const MIN_SECONDS_FOR_A_SPEED: f64 = 0.2;

pub(crate) struct LiveView {
    spinner: ProgressBar,
    request: CurrentRequest,
    /// The last `Observed` event, so that an unchanged count of passing examples is not printed again.
    last_observed: Option<Event>,
}

/// The request that the model is working on.
#[derive(Default)]
struct CurrentRequest {
    purpose: String,
    context_gauge: String,
    /// When the first tokens of the reply came, and how many they were.
    first_tokens: Option<(Instant, usize)>,
}

impl LiveView {
    pub(crate) fn new() -> Self {
        Self {
            spinner: terminal::spinner("checking the set-up and loading the model"),
            request: CurrentRequest::default(),
            last_observed: None,
        }
    }

    pub(crate) fn show(&mut self, event: &Event) {
        if matches!(event, Event::Observed { .. }) {
            if self.last_observed.as_ref() == Some(event) {
                return;
            }
            self.last_observed = Some(event.clone());
        }
        self.update_spinner(event);
        if let Some(text) = describe_event(event) {
            self.spinner.suspend(|| terminal::print_raw_line(&text));
        }
    }

    fn update_spinner(&mut self, event: &Event) {
        let message = match event {
            Event::Prompt {
                purpose,
                tokens,
                window,
                ..
            } => {
                self.request = CurrentRequest {
                    purpose: purpose.clone(),
                    context_gauge: context_gauge(*tokens, *window),
                    first_tokens: None,
                };
                self.request.message("the model is reading the prompt")
            }
            Event::Writing { tokens } => {
                let speed = self.request.tokens_per_second(*tokens);
                self.request
                    .message(&format!("{tokens} tokens written, {speed:.1} tokens/s"))
            }
            Event::Check { name, .. } => format!("checking · {}", one_line(name, 60)),
            Event::Started { .. } | Event::Reply { .. } | Event::Committed(_) => {
                "checking".to_owned()
            }
            _ => return,
        };
        self.spinner.set_message(message);
    }
}

impl CurrentRequest {
    fn message(&self, activity: &str) -> String {
        format!(
            "{}: {activity} · context {}",
            self.purpose, self.context_gauge
        )
    }

    /// The time before the first tokens is not counted, since the model spent it on processing the prompt.
    fn tokens_per_second(&mut self, tokens: usize) -> f64 {
        let (began, tokens_then) = *self.first_tokens.get_or_insert((Instant::now(), tokens));
        let seconds = began.elapsed().as_secs_f64().max(MIN_SECONDS_FOR_A_SPEED);
        tokens.saturating_sub(tokens_then) as f64 / seconds
    }
}

impl Drop for LiveView {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}
