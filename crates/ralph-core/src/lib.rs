//! Ralph's harness: the intent, the loop, the gate, git, state and events. It neither prints nor reads the environment.

mod check;
mod context;
mod edit;
mod error;
mod event;
mod gate;
mod git;
mod intent;
mod language;
mod project;
mod run;
mod settings;
mod state;
mod stop;
mod text;

pub use check::{FolderReport, check_folder, choose_sandbox};
pub use error::{Error, ErrorKind, Result};
pub use event::{Checkpoint, Event, Record, read_log};
pub use intent::{Example, ExampleBlock, Intent, Requirement, Summary as IntentSummary};
pub use project::{Project, Survey};
pub use run::{Launch, connect, run};
pub use settings::{Environment, Options, ProjectSettings, Scoring, Settings};
pub use state::{Commit, Handover, HoldoutRun, RequirementReport, Run, ScoreEntry, State, Status, Verdict};
pub use text::{decode, one_line, plural, printable, read_text};
