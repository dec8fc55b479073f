//! The stored form of the ledger: how far each goal has come. `verdict/ledger.rs` works with it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SecondReading;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct StoredLedger {
    /// By the key of each goal.
    pub progress: BTreeMap<String, Progress>,
    pub tests: Vec<GeneratedTest>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub readings: Vec<SecondReading>,
    pub findings: Vec<Finding>,
    /// The run's changes that the user must be told of, unless a later step undoes them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sensitive: Vec<NotableChange>,
    /// How many of the latest steps had no check, and left the rest of their goal for later.
    pub groundwork_in_a_row: u32,
}

/// How the work on one goal has gone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Progress {
    /// Its last step is over, or the work was found to be there already.
    #[serde(rename = "settled")]
    pub work_is_finished: bool,
    /// The titles of its committed steps.
    pub steps: Vec<String>,
    pub failed_attempts: u32,
    /// A later requirement contradicts its tests.
    #[serde(
        default,
        rename = "is_outranked",
        skip_serializing_if = "std::ops::Not::not"
    )]
    pub is_overridden_by_feedback: bool,
    /// For a requirement that was added or reworded during the run: the run's last commit at that time.
    /// The requirement's checks must fail on that commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// One of its steps made the last of the user's failing tests pass.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repaired_suite: bool,
    /// The pieces of code that its own commits changed, each as a path and a name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pieces: Vec<String>,
    /// Its text states a call and a result, and Ralph took the attempt that
    /// gave that result. So the call proves nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[serde(rename = "was_chosen_by_its_call")]
    pub was_picked_by_reported_call: bool,
}

/// Tests that the model wrote, and that were committed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct GeneratedTest {
    pub path: String,
    /// The key of the requirement that it proves.
    pub requirement: String,
    /// The names of its test cases. An empty list stands for the whole file.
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

/// A change that may well be right, but that the user must be told of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum NotableChange {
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

impl NotableChange {
    /// The other kinds pass the gate only if the intent asks for them, so they are no accident.
    pub(crate) fn may_be_an_accident(&self) -> bool {
        matches!(
            self,
            Self::Content { .. } | Self::Mode { .. } | Self::Unused { .. }
        )
    }
}
