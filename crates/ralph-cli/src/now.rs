//! What a run is doing at this moment, worked out from its events.
//!
//! The terminal that follows a run keeps one. So does the run's daemon, which saves it for `status` and `ui`.

use std::collections::VecDeque;
use std::path::Path;

use ralph_core::{Event, Project, Record, Run, Status, one_line};
use serde::{Deserialize, Serialize};

use crate::view::plain_lines;

pub(crate) const FILE_NAME: &str = "now.json";
const MAX_RECENT_LINES: usize = 8;
/// A speed that is measured over less time than this is wild.
const MIN_MILLIS_FOR_A_SPEED: u64 = 150;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Now {
    /// For example "the model is planning".
    pub activity: String,
    /// How far the activity has come, or its place in a series.
    pub progress: String,
    /// When the activity began, in milliseconds since 1970.
    pub since: u64,
    /// The speed of the reply that is arriving, or else of the last one.
    pub tokens_per_second: Option<f64>,
    /// The tokens of the last prompt, and of the window.
    pub context: Option<(usize, usize)>,
    /// The latest lines of `ralph logs`.
    pub recent: VecDeque<String>,
    /// When the first tokens of the reply came, and how many they were.
    #[serde(skip)]
    first_tokens: Option<(u64, usize)>,
    #[serde(skip)]
    jobs_since_the_last_reply: usize,
}

impl Now {
    /// `None` unless the run is at work.
    pub(crate) fn load(project: &Project, run: &Run) -> Option<Self> {
        if run.status != Status::Running {
            return None;
        }
        serde_json::from_slice(&std::fs::read(project.run_file(run, FILE_NAME)).ok()?).ok()
    }

    /// The file is of no use after a crash, so it is not synced.
    pub(crate) fn save(&self, path: &Path) -> std::io::Result<()> {
        let temporary = path.with_extension("new");
        std::fs::write(&temporary, serde_json::to_vec(self)?)?;
        std::fs::rename(temporary, path)
    }

    pub(crate) fn describe(&self) -> String {
        if self.progress.is_empty() {
            self.activity.clone()
        } else {
            format!("{} ({})", self.activity, self.progress)
        }
    }

    pub(crate) fn add_record(&mut self, Record { time, event }: &Record) {
        self.recent.extend(plain_lines(event));
        self.recent
            .drain(..self.recent.len().saturating_sub(MAX_RECENT_LINES));
        match event {
            Event::Prompt {
                purpose,
                tokens,
                window,
                ..
            } => {
                self.begin(*time, format!("the model is {}", task_of(purpose)));
                self.progress = format!("reading a prompt of {tokens} tokens");
                self.context = Some((*tokens, *window));
                self.first_tokens = None;
                self.jobs_since_the_last_reply = 0;
            }
            Event::Writing { tokens } => {
                // The time before the first tokens went on reading the prompt.
                let (began, tokens_then) = *self.first_tokens.get_or_insert((*time, *tokens));
                self.measure_speed(
                    tokens.saturating_sub(tokens_then),
                    time.saturating_sub(began),
                );
                self.progress = format!("{tokens} tokens written");
            }
            Event::Reply {
                output_tokens,
                writing_millis,
                ..
            } => {
                self.measure_speed(*output_tokens, *writing_millis);
                self.begin(*time, "Ralph is going through the reply".to_owned());
            }
            Event::Running { name, series } => {
                self.jobs_since_the_last_reply += 1;
                self.begin(*time, format!("running {}", one_line(name, 60)));
                let count = self.jobs_since_the_last_reply;
                self.progress = series.clone().unwrap_or_else(|| format!("check {count}"));
            }
            Event::Started { .. } | Event::Committed(_) => {
                self.begin(*time, "Ralph is finding out what is left to do".to_owned());
            }
            _ => {}
        }
    }

    fn begin(&mut self, time: u64, activity: String) {
        self.activity = activity;
        self.progress.clear();
        self.since = time;
    }

    fn measure_speed(&mut self, tokens: usize, millis: u64) {
        if millis >= MIN_MILLIS_FOR_A_SPEED {
            self.tokens_per_second = Some(tokens as f64 * 1000.0 / millis as f64);
        }
    }
}

fn task_of(purpose: &str) -> &'static str {
    match purpose {
        "intent" => "reading the intent",
        "plan" => "planning",
        "step" => "choosing the next step",
        "test" => "writing tests",
        "review" => "reviewing the work",
        "command review" => "reviewing a command",
        "message" => "describing the change",
        _ => "working on the code",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_event_says_what_goes_on_and_since_when() {
        let prompt = json!({ "event": "prompt", "purpose": "plan", "text": "", "model": "m", "tokens": 90, "window": 99 });
        // The time of each event, and what follows from it.
        let story = [
            (
                1000,
                prompt,
                "the model is planning (reading a prompt of 90 tokens)",
                1000,
                None,
            ),
            (
                5000,
                json!({ "event": "writing", "tokens": 2 }),
                "the model is planning (2 tokens written)",
                1000,
                None,
            ),
            (
                7000,
                json!({ "event": "writing", "tokens": 32 }),
                "the model is planning (32 tokens written)",
                1000,
                Some(15.0),
            ),
            (
                8000,
                json!({ "event": "running", "name": "tests" }),
                "running tests (check 1)",
                8000,
                Some(15.0),
            ),
            (
                9000,
                json!({ "event": "running", "name": "a.py", "series": "mutation 2 of 5" }),
                "running a.py (mutation 2 of 5)",
                9000,
                Some(15.0),
            ),
        ];
        let mut now = Now::default();
        for (time, event, text, since, speed) in story {
            let event = serde_json::from_value(event).unwrap();
            now.add_record(&Record { time, event });
            assert_eq!(
                (now.describe().as_str(), now.since, now.tokens_per_second),
                (text, since, speed)
            );
        }
    }
}
