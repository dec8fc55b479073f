//! What a run has found out, as the user is shown it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Results {
    /// The verdict of each requirement.
    pub requirements: Vec<RequirementReport>,
    /// The changes in the last commit that the user must be told of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<Notice>,
    /// The user's tests that use the changed code and could not check it, with the reasons.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unguarded: Vec<String>,
    /// The user's other tests that passed neither before nor after the change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub old_failures: Vec<String>,
    /// The tests that pass only sometimes, and are ignored.
    pub flaky: BTreeSet<String>,
    /// What else a reader should know before trusting the result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
    /// What ran on the last commit, with the counts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks_run: Vec<String>,
    pub scores: Vec<ScoreEntry>,
    pub holdout_runs: Vec<HoldoutRun>,
    /// The share of examples that pass, less the share of probes that pass.
    pub probe_gap: Option<f64>,
    /// The command that starts the app, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_command: Option<String>,
    /// What the model took an issue's discussion to ask for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub discussion: Option<Discussion>,
    /// The model's commit message for all of the run's commits together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<Description>,
    /// What the user has checked by hand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) acceptance: Option<Acceptance>,
    /// The web pages that the run has changed, as a browser found them on the last commit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pages: Vec<PageReport>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Acceptance {
    /// The tree that the user checked. The acceptance holds for no other.
    pub(super) tree: String,
    /// The text of each requirement and each concern that the user accepted.
    pub(super) texts: BTreeSet<String>,
}

impl Results {
    /// A sentence for each fault that a changed page has at the width of a phone, and for each page that did not open.
    pub fn page_warnings(&self) -> Vec<String> {
        self.pages.iter().flat_map(PageReport::warnings).collect()
    }

    pub(crate) fn has_turned_down_proposal(&self) -> bool {
        let discussion = self.discussion.as_ref();
        discussion.is_some_and(|discussion| !discussion.turned_down.is_empty())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Discussion {
    pub asked: String,
    /// The proposals that a maintainer or the user has turned down.
    pub turned_down: Vec<String>,
    /// Identifies the text that was read.
    pub(crate) fingerprint: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Description {
    /// The run's last commit at that time.
    pub head: String,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Verified,
    /// It was unverified, and the user has checked it.
    Accepted,
    Unverified,
    Failing,
    Open,
}

impl Verdict {
    /// Whether the requirement needs no more work and no more review.
    pub fn is_settled(self) -> bool {
        matches!(self, Self::Verified | Self::Accepted)
    }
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
    /// Each such failure, taken apart.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disputed_inputs: Vec<DisputedInput>,
    /// What the coder said against that check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objection: Option<String>,
    /// The failure of each check of the second reading that was outvoted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outvoted: Vec<String>,
    /// The reasons in `basis` that quote no sentence of the requirement.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<String>,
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
            disputed_inputs: Vec::new(),
            objection: None,
            outvoted: Vec::new(),
            doubts: Vec::new(),
        }
    }
}

/// An input on which the code and a check of the second reading disagree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DisputedInput {
    pub input: String,
    /// The value that the check expects, or else its whole assertion.
    pub checks_answer: String,
    /// The value that the code gives, or else the runner's error.
    pub codes_answer: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PageReport {
    /// The page's file, or "the app" for the front page of a server.
    pub name: String,
    /// What is wrong with the page at the width of a phone.
    pub faults: Vec<String>,
    /// The browser got no page, so nothing was checked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub did_not_open: bool,
}

impl PageReport {
    pub fn warnings(&self) -> Vec<String> {
        let name = &self.name;
        if self.did_not_open {
            return vec![format!(
                "A browser could not open {name}, so it was not checked at the width of a phone"
            )];
        }
        Vec::from_iter(
            self.faults
                .iter()
                .map(|fault| format!("On a phone, {name} {fault}")),
        )
    }
}

/// One sentence of a requirement.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClauseReport {
    pub text: String,
    /// Its test or example. With none, the clause is not tested.
    pub check: Option<String>,
    /// The second reading found that it asks for nothing, or was overruled.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub set_aside: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Notice {
    pub text: String,
    /// The user did not ask for the change, and no independent check needs it. So the run is not done.
    pub needs_a_look: bool,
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
