//! The events of a run. The terminal, the log and the report are all made from them.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::clock::now_in_millis;
use crate::{Commit, Error, IntentSummary, Result, Status};

/// The five parts of the gate. A rejection names the one that failed.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Checkpoint {
    Build,
    Regression,
    EmptyFiles,
    Architecture,
    Acceptance,
}

impl Checkpoint {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// The intent was parsed, at the start or after an edit.
    Intent(IntentSummary),
    /// A model was chosen for a role.
    Model {
        role: String,
        server: String,
        model: String,
        window: usize,
        thinks: bool,
    },
    /// The run holds its lock and is in the state file.
    Started {
        feature: String,
        branch: String,
        worktree: PathBuf,
        sandbox: String,
        resumed: bool,
    },
    Note {
        text: String,
    },
    Warning {
        text: String,
    },
    /// The model has written the plan.
    Planned {
        files: Vec<String>,
        plan: PathBuf,
    },
    /// The intent's examples ran on the last commit.
    Observed {
        passing: usize,
        total: usize,
    },
    /// A step begins.
    Step {
        iteration: u32,
        title: String,
        files: Vec<String>,
    },
    /// An attempt at the step begins.
    Attempt {
        number: u32,
        approach: String,
    },
    /// A request is sent to the model.
    Prompt {
        purpose: String,
        model: String,
        /// What is new since the last request. The results of calls are in their own events.
        text: String,
        tokens: usize,
        window: usize,
        /// How many of the tokens are the start of the request before, and so can come from the server's cache.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        repeated: Option<usize>,
        /// Why the conversation's earlier turns cannot come from that cache.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cache_break: Option<String>,
    },
    /// A reply is arriving. This event is shown, and never logged.
    Writing {
        tokens: usize,
    },
    /// The model's reply has arrived.
    Reply {
        text: String,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        thinking: String,
        prompt_tokens: usize,
        output_tokens: usize,
        millis: u64,
        writing_millis: u64,
    },
    /// A request has failed. `text` is the part of the reply that had arrived, which is never used.
    NoReply {
        class: String,
        message: String,
        text: String,
        millis: u64,
    },
    /// One call of a tool, and its result.
    Call {
        tool: String,
        /// The path, text or command that it is about.
        subject: String,
        /// The arguments as JSON, cut if they are long.
        arguments: String,
        result: String,
        failed: bool,
    },
    /// A command that the model asked for. With a `refusal`, it did not run.
    Command {
        script: String,
        refusal: Option<String>,
        output: String,
    },
    /// A check or a command begins. This event is shown, and never logged.
    Running {
        name: String,
        /// Its place in a series, such as "mutation 2 of 5".
        series: Option<String>,
    },
    /// A check ran.
    Check {
        name: String,
        passed: bool,
        output: String,
        millis: u64,
    },
    /// The checkpoints that a candidate passed, and the one that stopped it.
    Gate {
        passed: Vec<Checkpoint>,
        failed: Option<Checkpoint>,
        reason: String,
    },
    /// An attempt gave no candidate.
    Unusable {
        reason: String,
    },
    Committed(Commit),
    /// The scoring command ran on a candidate.
    Scored {
        score: f64,
        target: f64,
        hypothesis: String,
        accepted: bool,
    },
    /// The holdout examples ran.
    Holdout {
        run: usize,
        passed: usize,
        total: usize,
    },
    /// The probe examples ran.
    Probed {
        passed: usize,
        total: usize,
        gap: f64,
    },
    /// The run has ended.
    Finished {
        status: Status,
        headline: String,
    },
    /// The run has ended with an error.
    Failed {
        message: String,
        hint: String,
    },
}

/// One line of the log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// Milliseconds since 1970.
    pub time: u64,
    #[serde(flatten)]
    pub event: Event,
}

/// The records of a log. A line that a crash cut short is skipped.
pub fn read_log(path: &Path) -> Result<impl Iterator<Item = Record> + use<>> {
    let lines = BufReader::new(File::open(path).map_err(Error::at_path(path))?).split(b'\n');
    Ok(lines
        .map_while(Result::ok)
        .filter_map(|line| serde_json::from_slice(&line).ok()))
}

enum Sink {
    /// During preflight the run has no log yet, so its records wait here.
    Waiting(Vec<Record>),
    File(File),
}

/// Sends each event to an observer and to the run's log.
#[derive(Clone)]
pub(crate) struct Events {
    observer: Rc<dyn Fn(&Record)>,
    sink: Rc<RefCell<Sink>>,
    /// The texts that `note_once` and `warn_once` have sent.
    sent_once: Rc<RefCell<HashSet<String>>>,
}

impl Events {
    pub(crate) fn new(observer: impl Fn(&Record) + 'static) -> Self {
        Self {
            observer: Rc::new(observer),
            sink: Rc::new(RefCell::new(Sink::Waiting(Vec::new()))),
            sent_once: Rc::default(),
        }
    }

    /// Events that nobody is shown.
    pub(crate) fn silent() -> Self {
        Self::new(|_| ())
    }

    /// Events that nobody is shown, and a list that collects their warnings.
    pub(crate) fn keeping_warnings() -> (Self, Rc<RefCell<Vec<String>>>) {
        let warnings = Rc::<RefCell<Vec<String>>>::default();
        let kept = Rc::clone(&warnings);
        let events = Self::new(move |record| {
            if let Event::Warning { text } = &record.event {
                kept.borrow_mut().push(text.clone());
            }
        });
        (events, warnings)
    }

    /// Appends all events to the file at `path`, starting with those that were waiting.
    pub(crate) fn log_to(&self, path: &Path) -> Result<()> {
        let mut file = File::options()
            .create(true)
            .read(true)
            .append(true)
            .open(path)
            .map_err(Error::at_path(path))?;
        if ends_in_mid_line(&file)? {
            file.write_all(b"\n").map_err(Error::at_path(path))?;
        }
        if let Sink::Waiting(early) = self.sink.replace(Sink::File(file)) {
            for record in &early {
                self.store(record);
            }
        }
        Ok(())
    }

    pub(crate) fn emit(&self, event: Event) {
        let record = Record {
            time: now_in_millis(),
            event,
        };
        if !matches!(record.event, Event::Writing { .. } | Event::Running { .. }) {
            self.store(&record);
        }
        (self.observer)(&record);
    }

    pub(crate) fn note(&self, text: impl Into<String>) {
        self.emit(Event::Note { text: text.into() });
    }

    pub(crate) fn note_once(&self, text: String) {
        if self.sent_once.borrow_mut().insert(text.clone()) {
            self.note(text);
        }
    }

    pub(crate) fn warn(&self, text: impl Into<String>) {
        self.emit(Event::Warning { text: text.into() });
    }

    pub(crate) fn warn_once(&self, text: String) {
        if self.sent_once.borrow_mut().insert(text.clone()) {
            self.warn(text);
        }
    }

    /// A failure to log does not stop the run. A full disk will, when the state is next saved.
    fn store(&self, record: &Record) {
        match &mut *self.sink.borrow_mut() {
            Sink::Waiting(early) => early.push(record.clone()),
            Sink::File(file) => {
                if let Err(error) = append_record(file, record) {
                    tracing::warn!(%error, "an event was not logged");
                }
            }
        }
    }
}

/// A crash may have cut the last line of a log short.
fn ends_in_mid_line(file: &File) -> std::io::Result<bool> {
    let Some(last_position) = file.metadata()?.len().checked_sub(1) else {
        return Ok(false);
    };
    let mut last_byte = [0];
    file.read_exact_at(&mut last_byte, last_position)?;
    Ok(last_byte != *b"\n")
}

fn append_record(file: &mut File, record: &Record) -> std::io::Result<()> {
    let line = serde_json::to_string(record)?;
    file.write_all(format!("{line}\n").as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_gets_early_events_even_after_a_line_that_was_cut_short() {
        for old_text in ["", r#"{"time": 1, "eve"#] {
            let log = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&log, old_text).unwrap();
            let events = Events::silent();
            events.note("early");
            events.log_to(log.path()).unwrap();
            events.emit(Event::Writing { tokens: 1 });
            events.note_once("late".to_owned());
            events.note_once("late".to_owned());
            let logged = read_log(log.path()).unwrap().map(|record| record.event);
            let expected = ["early", "late"].map(|text| Event::Note {
                text: text.to_owned(),
            });
            assert_eq!(Vec::from_iter(logged), expected, "{old_text}");
        }
    }
}
