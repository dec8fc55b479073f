//! The record of one run. Its parts are stored side by side, as one JSON object.

use std::collections::BTreeSet;
use std::path::PathBuf;

use git2::Oid;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Results, StoredLedger};
use crate::clock::now_in_millis;
use crate::settings::FoundSettings;
use crate::{Options, Revision};

/// One intent's work on one branch.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// The run's name.
    pub feature: String,
    pub title: String,
    pub status: Status,
    /// Why the run ended without finishing.
    pub reason: Option<String>,
    /// The run's process, while it is alive.
    pub pid: Option<u32>,
    /// Milliseconds since 1970.
    pub started: u64,
    pub updated: u64,
    /// The milliseconds between `started` and `updated` in which the run was not at work.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) paused: u64,
    #[serde(flatten)]
    pub input: UserInput,
    #[serde(flatten)]
    pub git: GitRecord,
    #[serde(flatten)]
    pub activity: Activity,
    #[serde(flatten)]
    pub results: Results,
    #[serde(flatten)]
    pub(crate) ledger: StoredLedger,
    /// How often the spec review has read the work, since the intent or the base last changed.
    pub(crate) reviews: u32,
    /// The settings that the run has found for the project's tests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) found_settings: Option<FoundSettings>,
    pub handover: Option<Handover>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

impl Run {
    /// How long the run has worked so far, without the pauses before each resume.
    pub fn working_millis(&self) -> u64 {
        let end = match self.status {
            Status::Running => now_in_millis(),
            _ => self.updated,
        };
        end.saturating_sub(self.started).saturating_sub(self.paused)
    }

    /// Prepares a stored run for more work. The time since its last save was a pause, and its pages may change.
    pub(crate) fn take_up(&mut self) {
        self.results.pages.clear();
        let now = now_in_millis();
        self.paused += now.saturating_sub(self.updated);
        self.updated = now;
    }

    /// The model's questions that wait for the user.
    pub fn open_questions(&self) -> impl Iterator<Item = &str> {
        let open = self
            .questions
            .iter()
            .filter(|question| question.answer.is_none());
        open.map(|question| question.text.as_str())
    }

    /// The model's message for all commits together, unless the branch has moved since it was written.
    pub fn description(&self) -> Option<&str> {
        let description = self.results.description.as_ref()?;
        (description.head == self.git.head).then_some(&description.message)
    }

    /// What the spec review has reported, and no commit has changed.
    pub fn open_findings(&self) -> Vec<String> {
        let open = self.ledger.findings.iter().filter(|finding| !finding.fixed);
        open.map(|finding| {
            format!(
                "{}: {} (the intent says \"{}\")",
                finding.file, finding.problem, finding.quote
            )
        })
        .collect()
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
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
        self.into()
    }

    /// Whether the run has no goal left.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Unverified)
    }
}

/// What the user has given the run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UserInput {
    pub intents: Vec<PathBuf>,
    /// The text of each intent file as last read.
    pub intent_texts: Vec<String>,
    /// The flags that the run was started with.
    pub options: Options,
    /// The texts of `ralph steer`.
    pub steering: Vec<String>,
    /// Requirements that came after the work began: review feedback, and constraints that were added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub revisions: Vec<Revision>,
    /// The commands of the examples that the model found to be overruled by feedback.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) withdrawn_examples: Vec<String>,
}

/// Where the run's work is in git.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GitRecord {
    pub branch: String,
    pub worktree: PathBuf,
    /// The project's folder inside the repository. It is empty, or ends in `/`.
    pub prefix: String,
    /// The commit that the run began from.
    pub base: String,
    /// The run's last commit.
    pub head: String,
    pub commits: Vec<Commit>,
    /// The commits that hold only the model's work. Any other may hold a person's.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) models_commits: BTreeSet<String>,
    /// The commit before `head`, while the branch and the worktree are being moved from it to `head`.
    #[serde(rename = "pending_from")]
    pub(crate) branch_still_at: Option<String>,
    /// Whether the folder at `worktree` is this run's own.
    pub(crate) worktree_ready: bool,
    pub merged: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) copied: Option<Copied>,
    /// `merge --all` left the run out, since it conflicts with newer commits or breaks them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_behind: bool,
    /// `ralph clean` has removed the branch and the worktree.
    pub cleaned: bool,
}

impl GitRecord {
    /// Where the checks run, beside the worktree.
    pub(crate) fn sandbox_folder(&self) -> PathBuf {
        self.worktree.with_file_name("sandbox")
    }

    /// Where the git objects of the run's candidates are kept while it works.
    pub(crate) fn objects_folder(&self) -> PathBuf {
        self.sandbox_folder().join("candidates.git")
    }

    pub(crate) fn is_the_models(&self, commit: Oid) -> bool {
        self.models_commits.contains(&commit.to_string())
    }

    /// Records that Ralph has made `commit` again as `copy`.
    pub(crate) fn record_copy(&mut self, commit: Oid, copy: Oid) {
        if self.is_the_models(commit) {
            self.models_commits.insert(copy.to_string());
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    pub id: String,
    pub subject: String,
    pub iteration: u32,
}

/// A merge that squashed or replayed the run's commits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Copied {
    /// The run's last commit at that time.
    pub tip: String,
    /// The checkout's commit that stands for it.
    pub copy: String,
}

/// What the run is doing, or did last.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Activity {
    pub iteration: u32,
    pub current_step: Option<String>,
    pub last_test_result: Option<String>,
    /// The size of the last prompt, in tokens.
    pub context_used: usize,
    pub context_window: usize,
    /// How many requests the run has sent.
    pub(crate) samples: u32,
}

/// What a person needs to take over a step that has no commit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Handover {
    pub step: String,
    /// The failing check, with expected against actual.
    pub failure: String,
    /// A patch of the attempt that came closest.
    pub best_attempt: Option<PathBuf>,
    /// Why the check may be wrong, and not the code.
    pub doubt: Option<String>,
    /// The key of the goal, if that attempt was cut off before it was judged. A resume goes on from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cut_off: Option<String>,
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
