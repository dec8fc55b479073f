//! The terminal while a run works: a line for each event, above a spinner that says what is happening.

use indicatif::ProgressBar;
use ralph_core::{Event, Record};

use super::activity::describe_now;
use super::event::describe_event;
use crate::now::Now;
use crate::terminal;

pub(crate) struct LiveView {
    spinner: ProgressBar,
    now: Now,
    /// The last `Observed` event, so that an unchanged count of passing examples is not printed again.
    last_observed: Option<Event>,
}

impl LiveView {
    pub(crate) fn new() -> Self {
        Self {
            spinner: terminal::spinner("checking the set-up and loading the model"),
            now: Now::default(),
            last_observed: None,
        }
    }

    pub(crate) fn show(&mut self, record: &Record) {
        let event = &record.event;
        if matches!(event, Event::Observed { .. }) {
            if self.last_observed.as_ref() == Some(event) {
                return;
            }
            self.last_observed = Some(event.clone());
        }
        self.update_spinner(record);
        if let Some(text) = describe_event(event) {
            self.spinner.suspend(|| terminal::print_raw_line(&text));
        }
    }

    fn update_spinner(&mut self, record: &Record) {
        let since = self.now.since;
        self.now.add_record(record);
        if self.now.since != since {
            self.spinner.reset_elapsed();
        }
        if !self.now.activity.is_empty() {
            self.spinner.set_message(describe_now(&self.now));
        }
    }
}

impl Drop for LiveView {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}
