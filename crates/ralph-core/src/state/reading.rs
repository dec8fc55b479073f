//! A second reading as it is stored: what it read, the checks that it wrote, and how they ran.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SecondReading {
    /// The keys of the requirements that it read. It was asked for the first; the others only seemed to be met too.
    pub requirements: Vec<String>,
    /// A fingerprint of the constraints and the background. The reading lapses when they change.
    pub context: String,
    /// A fingerprint of the whole intent. When that changes, the reading lapses if it disagrees with the code.
    pub intent: String,
    pub sentences: Vec<Sentence>,
    /// Its test files, by path. They are never committed.
    pub files: BTreeMap<String, String>,
    pub checks: Vec<ReadingCheck>,
    /// The tree on which the checks last ran.
    pub tree: String,
    /// A fingerprint of the requirements' own code in that tree.
    pub code: String,
    /// `None` until the checks have passed, and been tried on wrong code.
    pub sensitivity: Option<Sensitivity>,
    /// The coder has seen the disagreement, and fresh candidates have had their turn.
    pub was_argued: bool,
    pub objection: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Sentence {
    /// The key of its requirement.
    pub requirement: String,
    pub text: String,
    pub is_set_aside: bool,
}

/// One test case of a reading.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ReadingCheck {
    pub path: String,
    /// `None` for a script of assertions, which is one check.
    pub name: Option<String>,
    /// Positions in the reading's sentences.
    pub covers: Vec<usize>,
    pub outcome: CheckOutcome,
    /// How each of its assertions failed that was outvoted, and taken out.
    pub outvoted: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CheckOutcome {
    #[default]
    NotRun,
    Passed,
    /// With the input and both answers.
    Failed(String),
    /// The check has a fault of its own, or was skipped.
    Broken,
    /// Nothing is left of it to run.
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
    /// The line of each mutation that was not.
    pub survivors: Vec<String>,
}
