//! What is remembered between starts. `state/state.schema.json` is generated from these types.

mod found_settings;
mod headline;
mod migrate;
mod reading;
mod store;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use found_settings::FoundSettings;
pub(crate) use reading::{CheckOutcome, ReadingCheck, SecondReading, Sensitivity, Sentence};
pub use store::write_atomically;
pub(crate) use store::{Lock, Store};

use crate::Options;

/// The extensions of what waits in a run's inbox.
pub(crate) const STEERING: &str = "txt";
pub(crate) const FEEDBACK: &str = "revise";
pub(crate) const SCREENSHOT: &str = "page.png";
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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Running,
    Done,
    Unverified,
    Stuck,
    Limit,
    Stopped,
    Failed,
    Interrupted,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Done => "done",
            Self::Unverified => "unverified",
            Self::Stuck => "stuck",
            Self::Limit => "limit",
            Self::Stopped => "stopped",
            Self::Failed => "failed",
            Self::Interrupted => "interrupted",
        }
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Unverified)
    }
}

/// One intent's work on one branch.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub feature: String,
    pub title: String,
    pub status: Status,
    pub branch: String,
    pub worktree: PathBuf,
    /// The project's folder inside the repository: empty, or ending in `/`.
    pub prefix: String,
    /// The commit that the run began from, and its own last one.
    pub base: String,
    pub head: String,
    pub intents: Vec<PathBuf>,
    /// The text of each intent file as last read.
    pub intent_texts: Vec<String>,
    pub options: Options,
    pub pid: Option<u32>,
    /// Milliseconds since 1970.
    pub started: u64,
    pub updated: u64,
    pub iteration: u32,
    pub current_step: Option<String>,
    pub last_test_result: Option<String>,
    /// The last prompt's size, and the window, in tokens.
    pub context_used: usize,
    pub context_window: usize,
    pub requirements: Vec<RequirementReport>,
    pub commits: Vec<Commit>,
    /// The commits that hold only the model's work. Any other may hold a person's.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) models_commits: BTreeSet<String>,
    /// Set from before the branch moves to `head` until the worktree has followed: the commit that they were at.
    pub(crate) pending_from: Option<String>,
    pub(crate) worktree_ready: bool,
    pub(crate) samples: u32,
    pub(crate) groundwork_in_a_row: u32,
    pub(crate) progress: BTreeMap<String, Progress>,
    pub(crate) tests: Vec<GeneratedTest>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) reviews: u32,
    pub flaky: BTreeSet<String>,
    pub steering: Vec<String>,
    pub scores: Vec<ScoreEntry>,
    pub holdout_runs: Vec<HoldoutRun>,
    /// The share of examples that pass, less the share of probes that pass.
    pub probe_gap: Option<f64>,
    /// Why the run ended without finishing.
    pub reason: Option<String>,
    pub handover: Option<Handover>,
    pub merged: bool,
    pub cleaned: bool,
    /// Requirements that came after the work began: review feedback, and constraints that were added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub revisions: Vec<String>,
    /// The user's tests that bear on the change and guard nothing, with the reasons.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unguarded: Vec<String>,
    /// The user's other tests that passed neither before nor after it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub old_failures: Vec<String>,
    /// What else a reader should know before trusting the result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) copied: Option<Copied>,
    /// The run's changes that the user must be told of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) sensitive: Vec<Sensitive>,
    /// Those of them that the last commit still has, as the headline names them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<Notice>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) found_settings: Option<FoundSettings>,
    /// What ran on the last commit, with the counts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks_run: Vec<String>,
    /// The command that starts the app, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_command: Option<String>,
    /// `merge --all` left it, since it conflicts with newer commits or breaks them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_behind: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) readings: Vec<SecondReading>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
}

/// What the model asked the user, when it could not go on with a step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub text: String,
    /// The title of the step.
    pub step: String,
    /// The key of the step's goal.
    pub(crate) goal: String,
    /// The first feedback or steering that followed.
    pub answer: Option<String>,
}

/// A change that is often right, and never silent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Sensitive {
    /// A file of the user's went.
    File { path: String },
    /// A file of the user's lost much of its content.
    Content { path: String },
    /// A file of the user's is no longer executable.
    Mode { path: String },
    /// Nothing uses a new file.
    Unused { path: String },
    /// A public name went.
    Name { path: String, name: String },
    /// A test of the user's was rewritten, or went. With no name it is the whole file.
    Test {
        path: String,
        name: String,
        title: String,
    },
}

impl Sensitive {
    /// The gate lets the others through only where the intent names them.
    pub(crate) fn may_be_an_accident(&self) -> bool {
        matches!(
            self,
            Self::Content { .. } | Self::Mode { .. } | Self::Unused { .. }
        )
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Notice {
    pub text: String,
    /// No order of the user's and no blind check covers it, so the run is not done.
    pub needs_a_look: bool,
}

/// A merge that squashed or replayed the run: its tip then, and the checkout's commit that stands for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Copied {
    pub tip: String,
    pub copy: String,
}

/// Where the picture of a requirement's page is kept, in a run's sandbox folder.
pub(crate) fn picture_file(folder: &std::path::Path, requirement: &str) -> PathBuf {
    folder.join(format!(
        "page-{}.png",
        crate::text::fingerprint(requirement)
    ))
}

impl Run {
    /// The page as the requirement's test left it, if a browser checked it.
    pub fn picture_of(&self, requirement: &RequirementReport) -> Option<PathBuf> {
        Some(picture_file(&self.sandbox_folder(), &requirement.text)).filter(|file| file.is_file())
    }

    pub fn has_pictures(&self) -> bool {
        self.requirements
            .iter()
            .any(|requirement| self.picture_of(requirement).is_some())
    }

    /// Where the checks run, beside the worktree.
    pub(crate) fn sandbox_folder(&self) -> PathBuf {
        self.worktree.with_file_name("sandbox")
    }

    /// Where git's objects of its candidates are kept while it works.
    pub(crate) fn objects_folder(&self) -> PathBuf {
        self.sandbox_folder().join("candidates.git")
    }

    /// The picture of the run's web page, if it has one.
    pub fn screenshot(&self) -> Option<Vec<u8>> {
        std::fs::read(self.sandbox_folder().join(SCREENSHOT)).ok()
    }

    /// What the spec review reported and no commit has changed.
    pub fn open_findings(&self) -> Vec<String> {
        let open = self.findings.iter().filter(|finding| !finding.fixed);
        open.map(|finding| {
            format!(
                "{}: {} (the intent says \"{}\")",
                finding.file, finding.problem, finding.quote
            )
        })
        .collect()
    }

    /// The model's questions that wait for the user.
    pub fn open_questions(&self) -> impl Iterator<Item = &str> {
        let open = self
            .questions
            .iter()
            .filter(|question| question.answer.is_none());
        open.map(|question| question.text.as_str())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Verified,
    Unverified,
    Failing,
    Open,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RequirementReport {
    pub text: String,
    pub verdict: Verdict,
    /// In a few words, what the verdict rests on.
    pub basis: String,
    /// The checks behind it, by name.
    pub evidence: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clauses: Vec<ClauseReport>,
    /// How a check of the second reading fails: the input, and both answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disagreement: Option<String>,
    /// What the coder said against that check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objection: Option<String>,
    /// How each check of the second reading failed that was outvoted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outvoted: Vec<String>,
}

impl RequirementReport {
    pub(crate) fn open(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            verdict: Verdict::Open,
            basis: String::new(),
            evidence: Vec::new(),
            clauses: Vec::new(),
            disagreement: None,
            objection: None,
            outvoted: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClauseReport {
    pub text: String,
    /// Its test or example. With none, the clause is not tested.
    pub check: Option<String>,
    /// The second reading found that it asks for nothing, or was overruled.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub set_aside: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    pub id: String,
    pub subject: String,
    pub iteration: u32,
}

/// How one piece of work has gone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Progress {
    /// Worked on to its end, or found satisfied.
    pub settled: bool,
    /// The titles of its committed steps.
    pub steps: Vec<String>,
    pub failed_attempts: u32,
    /// A later requirement contradicts its tests.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_outranked: bool,
    /// For a wording that came after the work began: the commit then, on which its test must fail.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// One of its steps made the last of the user's failing tests pass.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repaired_suite: bool,
    /// The pieces of code that its own commits changed, each as a path and a name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pieces: Vec<String>,
    /// Its attempts were chosen by a call that its text states, so that call is no evidence.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_chosen_by_its_call: bool,
}

/// Tests that the model wrote, and that were committed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct GeneratedTest {
    pub path: String,
    /// The key of the requirement that it proves.
    pub requirement: String,
    /// Its cases, as the file names them. None stand for the whole file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
}

impl GeneratedTest {
    pub(crate) fn holds(&self, path: &str, title: &str) -> bool {
        self.path == path && (self.names.is_empty() || self.names.iter().any(|name| name == title))
    }
}

/// A difference between code and intent that the spec review reported.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Finding {
    pub file: String,
    pub quote: String,
    pub problem: String,
    pub fixed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScoreEntry {
    pub iteration: u32,
    pub hypothesis: String,
    pub score: f64,
    pub accepted: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HoldoutRun {
    pub commit: String,
    pub passed: usize,
    pub total: usize,
}

/// What a person needs to take over.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Handover {
    pub step: String,
    /// The failing check, with expected against actual.
    pub failure: String,
    /// A patch of the attempt that came closest.
    pub best_attempt: Option<PathBuf>,
    pub doubt: Option<String>,
    /// The key of the goal, if that attempt was cut off before it was judged. A resume goes on from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cut_off: Option<String>,
}
