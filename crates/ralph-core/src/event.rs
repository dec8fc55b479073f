//! The one event enum that feeds the terminal, the log and the report.

use std::cell::RefCell;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{SystemTime, UNIX_EPOCH};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    /// What was parsed, at the start and after each edit.
    Intent(IntentSummary),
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
    Planned {
        files: Vec<String>,
        plan: PathBuf,
    },
    Observed {
        passing: usize,
        total: usize,
    },
    Step {
        iteration: u32,
        title: String,
        files: Vec<String>,
    },
    Attempt {
        number: u32,
        approach: String,
    },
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
        /// Why earlier turns of its conversation cannot.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cache_break: Option<String>,
    },
    /// Shown live and never logged.
    Writing {
        tokens: usize,
    },
    Reply {
        text: String,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        thinking: String,
        prompt_tokens: usize,
        output_tokens: usize,
        millis: u64,
        writing_millis: u64,
    },
    /// `text` is what had arrived; it is never applied.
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
        /// As JSON, cut if they are long.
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
    /// An attempt that gave nothing to gate.
    Unusable {
        reason: String,
    },
    Committed(Commit),
    Scored {
        score: f64,
        target: f64,
        hypothesis: String,
        accepted: bool,
    },
    Holdout {
        run: usize,
        passed: usize,
        total: usize,
    },
    Probed {
        passed: usize,
        total: usize,
        gap: f64,
    },
    Finished {
        status: Status,
        headline: String,
    },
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

pub(crate) fn now() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, millis)
}

pub(crate) fn millis(time: std::time::Duration) -> u64 {
    u64::try_from(time.as_millis()).unwrap_or(u64::MAX)
}

/// The records of a log. A line that a crash cut short is passed over.
pub fn read_log(path: &Path) -> Result<impl Iterator<Item = Record> + use<>> {
    let lines = BufReader::new(File::open(path).map_err(Error::at_path(path))?).split(b'\n');
    Ok(lines
        .map_while(Result::ok)
        .filter_map(|line| serde_json::from_slice(&line).ok()))
}

enum Sink {
    /// Preflight comes before there is a run to log for.
    Waiting(Vec<Record>),
    File(File),
}

/// Sends each event to an observer and to the run's log.
#[derive(Clone)]
pub(crate) struct Events {
    observer: Rc<dyn Fn(&Record)>,
    sink: Rc<RefCell<Sink>>,
    told: Rc<RefCell<std::collections::HashSet<String>>>,
}

impl Events {
    pub(crate) fn new(observer: impl Fn(&Record) + 'static) -> Self {
        Self {
            observer: Rc::new(observer),
            sink: Rc::new(RefCell::new(Sink::Waiting(Vec::new()))),
            told: Rc::default(),
        }
    }

    /// For a command that follows no log. The list gets each warning.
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

    pub(crate) fn log_to(&self, path: &Path) -> Result<()> {
        let mut file = File::options()
            .create(true)
            .read(true)
            .append(true)
            .open(path)
            .map_err(Error::at_path(path))?;
        let mut last = [b'\n'];
        if let Some(end) = file.metadata()?.len().checked_sub(1) {
            std::os::unix::fs::FileExt::read_exact_at(&file, &mut last, end)?;
        }
        if last != [b'\n'] {
            file.write_all(b"\n").map_err(Error::at_path(path))?;
        }
        if let Sink::Waiting(early) = self.sink.replace(Sink::File(file)) {
            early.iter().for_each(|record| self.store(record));
        }
        Ok(())
    }

    pub(crate) fn emit(&self, event: Event) {
        let record = Record { time: now(), event };
        if !matches!(record.event, Event::Writing { .. }) {
            self.store(&record);
        }
        (self.observer)(&record);
    }

    pub(crate) fn note(&self, text: impl Into<String>) {
        self.emit(Event::Note { text: text.into() });
    }

    pub(crate) fn note_once(&self, text: String) {
        if self.told.borrow_mut().insert(text.clone()) {
            self.note(text);
        }
    }

    pub(crate) fn warn(&self, text: impl Into<String>) {
        self.emit(Event::Warning { text: text.into() });
    }

    pub(crate) fn warn_once(&self, text: String) {
        if self.told.borrow_mut().insert(text.clone()) {
            self.warn(text);
        }
    }

    /// A full disk stops the run at its next state write; the log need not.
    fn store(&self, record: &Record) {
        match &mut *self.sink.borrow_mut() {
            Sink::Waiting(early) => early.push(record.clone()),
            Sink::File(file) => {
                let line = serde_json::to_string(record).map_err(std::io::Error::other);
                if let Err(error) =
                    line.and_then(|line| file.write_all(format!("{line}\n").as_bytes()))
                {
                    tracing::warn!(%error, "an event was not logged");
                }
            }
        }
    }
}
