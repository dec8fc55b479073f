//! Ralph's harness: the intent, the loop, the gate, git, state and events. It neither prints nor reads the environment.

mod agent;
mod atomic_write;
mod checks;
mod clock;
mod code;
mod edit;
mod error;
mod event;
mod forge_text;
mod gate;
mod intent;
mod paths;
mod project;
mod reply_schema;
mod run;
mod settings;
mod state;
mod stop;
mod text;
mod verdict;
mod work;
mod workspace;

pub use agent::{connect, default_model, try_tools};
pub use atomic_write::write_atomically;
pub use checks::{NotPassing, Sandbox, choose_sandbox};
pub use clock::now_in_millis;
pub use code::colours::{Colour, Span, colour_lines};
pub use code::manifests::LOCK_FILES;
pub use error::{Error, ErrorKind, Result};
pub use event::{Checkpoint, Event, Record, read_log};
pub use forge_text::{without_closing, without_closing_sentence, without_pings};
pub use gate::explanation_in;
pub use intent::{
    Example, ExampleBlock, Intent, PastedIntent, Requirement, Revision, Source,
    Summary as IntentSummary,
};
pub use paths::is_test;
pub use project::{
    FileChange, FolderReport, MergeStyle, PastTask, Patch, PatchLine, Project, Revised, RunWork,
    Runs, SavedIntent, Survey, accept, check_folder, check_git, check_last_commit, check_tools,
    clean_runs, commit_message, how_to_undo_cleaning, locate, merge_runs, past_commits, revise,
    revise_from_input, save_pasted, save_typed, steer, what_cleaning_would_lose,
};
pub use reply_schema::reply_schema;
pub use run::{Launch, drop_commit, run};
pub use settings::{
    Credential, Environment, Options, ProjectSettings, Scoring, Service, Settings,
    why_variable_is_invalid,
};
pub use state::{
    Activity, ClauseReport, Commit, Description, Discussion, DisputedInput, GitRecord, Handover,
    HoldoutRun, Notice, PageReport, Picture, Question, RequirementReport, Results, Run, ScoreEntry,
    Screen, State, Status, UserInput, Verdict,
};
pub use text::{decode, fenced, fingerprint, one_line, plural, printable, read_text};
pub use work::Place;

#[cfg(test)]
use workspace::tree_of;

#[cfg(test)]
fn seeded(seed: u64) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(seed);
    proptest::test_runner::Config {
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
