//! What is remembered between starts. `state/state.schema.json` is generated from these types.

mod acceptance;
mod headline;
mod inbox;
mod migrate;
mod pictures;
mod progress;
mod reading;
mod results;
mod run;
mod store;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use inbox::Guidance;
pub use pictures::{Picture, Screen};
pub(crate) use progress::{Finding, GeneratedTest, NotableChange, Progress, StoredLedger};
pub(crate) use reading::{CheckOutcome, ReadingCheck, SecondReading, Sensitivity, Sentence};
pub use results::{
    ClauseReport, Description, Discussion, DisputedInput, HoldoutRun, Notice, PageReport,
    RequirementReport, Results, ScoreEntry, Verdict,
};
pub(crate) use run::Copied;
pub use run::{Activity, Commit, GitRecord, Handover, Question, Run, Status, UserInput};
pub(crate) use store::{Lock, Store};

/// The format version that this Ralph writes. `migrate.rs` reads the earlier ones.
pub(crate) const VERSION: u32 = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct State {
    pub version: u32,
    /// Ralph made this folder a repository, so a run that is done is merged at once.
    #[serde(default)]
    pub made_repository: bool,
    /// The latest run is last.
    pub runs: Vec<Run>,
}

impl Default for State {
    fn default() -> Self {
        Self {
            version: VERSION,
            made_repository: false,
            runs: Vec::new(),
        }
    }
}
