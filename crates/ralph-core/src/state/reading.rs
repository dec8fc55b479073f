//! A second reading as it is stored: what it read, the checks that it wrote, and how they ran.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Checks that the model wrote from the intent, without sight of the code.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SecondReading {
    /// The keys of the requirements that were read. The reading was made
    /// for the first. The others seemed to be met too.
    pub requirements: Vec<String>,
    /// A fingerprint of the constraints and the background. The reading is outdated when they change.
    pub context: String,
    /// A fingerprint of the whole intent. When that changes, a reading that disagrees with the code is outdated.
    pub intent: String,
    pub sentences: Vec<Sentence>,
    /// The reading's test files, by path. They are never committed.
    pub files: BTreeMap<String, String>,
    pub checks: Vec<ReadingCheck>,
    /// The tree on which the checks last ran.
    pub tree: String,
    /// A fingerprint of the requirements' own code in that tree.
    pub code: String,
    /// `None` until the checks have passed, and been tried on wrong code.
    pub sensitivity: Option<Sensitivity>,
    /// The coder has seen the disagreement, and fresh candidates have had their turn.
    #[serde(rename = "was_argued")]
    pub dispute_is_over: bool,
    /// Why the coder thinks that a failing check is wrong.
    pub objection: Option<String>,
}

/// A sentence of a requirement, as the reader was given it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Sentence {
    /// The key of its requirement.
    pub requirement: String,
    pub text: String,
    /// The reader found that the sentence asks for nothing, so it needs no check.
    pub is_set_aside: bool,
}

/// One test case of a reading.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ReadingCheck {
    pub path: String,
    /// `None` for a script of assertions, which is one check.
    pub name: Option<String>,
    /// The positions of the sentences that the case checks.
    pub covers: Vec<usize>,
    pub outcome: CheckOutcome,
    /// The failure of each assertion that was removed because fresh candidates outvoted it.
    pub outvoted: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CheckOutcome {
    #[default]
    NotRun,
    Passed,
    /// The text has the input, the expected answer and the actual one.
    Failed(String),
    /// The check has a fault of its own, or was skipped.
    Broken,
    /// Every assertion of the check was outvoted, so nothing is left to run.
    Outvoted,
}

/// Whether a reading's checks notice work that is missing or wrong.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Sensitivity {
    /// A fingerprint of the code and the coder's tests that were tried.
    pub tried: String,
    /// What the checks of a requirement fail to notice, by its key.
    pub gaps: BTreeMap<String, String>,
    /// How many mutations were caught.
    pub caught: usize,
    /// The line of each mutation that was not caught.
    pub survivors: Vec<String>,
}
