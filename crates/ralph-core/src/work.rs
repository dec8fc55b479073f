//! The plain data that rooms pass to each other, in the manual's words.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::state::{GeneratedTest, Progress, Sensitive};
use crate::workspace::Snapshot;
use crate::{Checkpoint, Example, ExampleBlock};

/// Something that passes or fails on a tree.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Check {
    Example(Rc<ExampleBlock>, usize),
    /// A file, and the cases in it that are meant. No names stand for all.
    Test(String, Vec<String>),
    /// One of the suite's tests, by name.
    Case(String),
    /// The score must be at least this.
    Score(f64),
}

impl Check {
    pub(crate) fn of_blocks(blocks: &[ExampleBlock]) -> Vec<Self> {
        let each = |block: Rc<ExampleBlock>| {
            (0..block.examples.len()).map(move |index| Self::Example(Rc::clone(&block), index))
        };
        blocks.iter().cloned().map(Rc::new).flat_map(each).collect()
    }

    pub(crate) fn example(&self) -> Option<&Example> {
        match self {
            Self::Example(block, index) => block.examples.get(*index),
            _ => None,
        }
    }

    pub(crate) fn name(&self) -> String {
        match self {
            Self::Example(block, index) => block.examples[*index].name(),
            Self::Test(path, names) if !names.is_empty() => format!("{path}: {}", names.join(", ")),
            Self::Test(name, _) | Self::Case(name) => name.clone(),
            Self::Score(_) => "the score".to_owned(),
        }
    }

    /// A check for each test case in it.
    pub(crate) fn one_by_one(&self) -> Vec<Self> {
        match self {
            Self::Test(path, names) if !names.is_empty() => names
                .iter()
                .map(|name| Self::Test(path.clone(), vec![name.clone()]))
                .collect(),
            other => vec![other.clone()],
        }
    }
}

impl GeneratedTest {
    pub(crate) fn check(&self) -> Check {
        Check::Test(self.path.clone(), self.names.clone())
    }
}

/// What the run has on record for its requirements. Only `verify` can tell what it is worth.
#[derive(Default)]
pub(crate) struct Claims {
    pub tests: Vec<GeneratedTest>,
    pub progress: BTreeMap<String, Progress>,
    pub sensitive: Vec<Sensitive>,
}

impl Claims {
    pub(crate) fn progress(&self, key: &str) -> Progress {
        self.progress.get(key).cloned().unwrap_or_default()
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Aim {
    Requirement(usize),
    /// Examples that prove no one requirement, or tests that have come to fail.
    #[default]
    Checks,
    /// A file, and its functions that have no body yet.
    Stubs(String, Vec<String>),
    MissingFile(String),
    /// One of the spec review's, and its file.
    Finding(usize, String),
    Holdout,
    Score,
}

/// What came of running the transcripts and scripts of a report.
#[derive(Debug, Default)]
pub(crate) struct Reproduction {
    pub tried: usize,
    /// How many gave what the report shows.
    pub alike: usize,
    /// What one of them printed: in short, and whole.
    pub output: String,
    pub trace: String,
    /// The functions that it ran.
    pub ran: Vec<Place>,
}

/// Something that is still to do.
#[derive(Debug, Clone, Default)]
pub(crate) struct Goal {
    /// It came after the work began, and so outranks what is older.
    pub is_feedback: bool,
    /// The same from one iteration to the next.
    pub key: String,
    pub aim: Aim,
    pub text: String,
    /// Those that fail now.
    pub checks: Vec<Check>,
    /// For a requirement whose checks pass: what they leave open.
    pub gaps: Vec<String>,
    /// How often the attempts at it have reached a plateau.
    pub plateaus: usize,
    /// The titles of its committed steps.
    pub steps: Vec<String>,
    /// Whether its next step may leave part of it for later.
    pub may_split: bool,
}

/// The work of one commit.
#[derive(Debug, Clone, Default)]
pub(crate) struct Step {
    pub goal: Goal,
    pub title: String,
    /// Where the work is likeliest to be. They are a hint, and no limit.
    pub files: Vec<String>,
    /// Its acceptance.
    pub checks: Vec<Check>,
    /// Generated tests that it takes out, by their files and names.
    pub retires: Vec<(String, String)>,
    /// The definitions in its files that are likeliest to matter.
    pub places: Vec<Place>,
    /// How the first of the goal's checks fails on the last commit.
    pub failure: String,
    /// The planner chose it, so its title says more than its goal does.
    pub is_planned: bool,
    /// No further step is needed for its goal.
    pub finishes: bool,
    pub is_testable: bool,
}

/// How a conversation on a step begins.
#[derive(Clone, Default)]
pub(crate) struct Start {
    pub asks_planner: bool,
    pub temperature: f64,
    /// The candidate that it goes on from, in place of the last commit.
    pub from: Option<Failed>,
    /// The ideas that have not raised the score since it last rose.
    pub unhelpful: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Candidate {
    pub tree: Snapshot,
    /// What the model said of it.
    pub summary: String,
}

/// What a model's command gave.
pub(crate) struct CommandRun {
    pub output: String,
    pub ending: ralph_sandbox::Ending,
    /// The candidate, with what the command changed.
    pub tree: Snapshot,
    /// Files that it wrote, and that a candidate cannot take.
    pub not_kept: Vec<String>,
}

/// Why the gate stopped a candidate.
#[derive(Debug, Clone)]
pub(crate) struct Rejection {
    pub checkpoint: Checkpoint,
    /// Written for the model.
    pub reason: String,
    /// All that the failing check printed.
    pub output: String,
    /// A candidate that breaks a rule is never built on.
    pub breaks_a_rule: bool,
    /// The step's checks that do pass.
    pub gained: Vec<Check>,
    /// Only a test that came with the candidate stopped it.
    pub is_by_own_test: bool,
    /// Old tests that the candidate changed, or that have stopped an earlier one too.
    pub outdated: Vec<String>,
}

impl Rejection {
    pub(crate) fn new(checkpoint: Checkpoint, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self {
            checkpoint,
            output: reason.clone(),
            reason,
            breaks_a_rule: false,
            gained: Vec::new(),
            is_by_own_test: false,
            outdated: Vec::new(),
        }
    }

    pub(crate) fn rule(checkpoint: Checkpoint, reason: String) -> Self {
        Self {
            breaks_a_rule: true,
            ..Self::new(checkpoint, reason)
        }
    }
}

#[derive(Clone)]
pub(crate) struct Failed {
    pub tree: Snapshot,
    pub rejection: Rejection,
}

/// A file, and a definition in it.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Place {
    pub path: String,
    /// Such as `Class.method`.
    pub name: Option<String>,
}

impl Place {
    pub(crate) fn new(path: &str, name: &str) -> Self {
        Self {
            path: path.to_owned(),
            name: Some(name.to_owned()),
        }
    }
}
