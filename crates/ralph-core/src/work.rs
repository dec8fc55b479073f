//! The plain data that rooms pass to each other, in the manual's words.

use std::rc::Rc;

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
            Self::Test(name, _) | Self::Case(name) => name.clone(),
            Self::Score(_) => "the score".to_owned(),
        }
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

/// Something that a requirement's checks do not show, though they pass.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Gap {
    /// The same from one commit to the next.
    pub key: String,
    pub text: String,
    pub kind: GapKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum GapKind {
    Weakness,
    /// The key is a name, value or error that is stated, and that no check reaches.
    Value,
    /// The key is such a clause.
    Case,
    /// The key is a call that the code is known to get wrong.
    Call,
}

impl Gap {
    pub(crate) fn new(key: &str, text: impl Into<String>) -> Self {
        GapKind::Weakness.of(key, text)
    }
}

impl GapKind {
    pub(crate) fn of(self, key: &str, text: impl Into<String>) -> Gap {
        Gap { key: key.to_owned(), text: text.into(), kind: self }
    }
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
    /// For a requirement whose checks pass: what they leave open, and the files that they are about.
    pub gaps: Vec<Gap>,
    pub files: Vec<String>,
    /// Names that it asks for, and that the code still lacks.
    pub missing: Vec<String>,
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
    /// Never empty.
    pub files: Vec<String>,
    /// Its acceptance.
    pub checks: Vec<Check>,
    /// The file of its frozen test, which is among those checks.
    pub test: Option<String>,
    /// That test says no more than the user's own words do.
    pub is_users_word: bool,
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

impl Step {
    pub(crate) fn is_groundwork(&self) -> bool {
        self.checks.is_empty() && !self.finishes
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Approach {
    /// From the last commit.
    #[default]
    Fresh,
    /// As if this run had not yet written the file.
    Rewrite,
    /// From a failed candidate, with its error.
    Repair,
    /// Signatures only, after a reply was cut for its length.
    Skeleton,
    /// One definition only, for the same reason.
    Piece,
    /// A cheap one that the agent adds by itself, under this name. It brings no stall nearer.
    Extra(&'static str),
}

impl Approach {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Fresh => "fresh",
            Self::Rewrite => "rewrite",
            Self::Repair => "repair",
            Self::Skeleton => "skeleton",
            Self::Piece => "smaller piece",
            Self::Extra(name) => name,
        }
    }

    pub(crate) fn is_extra(self) -> bool {
        matches!(self, Self::Extra(_))
    }
}

/// What is open to the next attempt.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Choices {
    pub may_skeleton: bool,
    pub can_rewrite: bool,
    pub prefers_fresh: bool,
    /// Attempts that are still being written.
    pub ahead: u32,
    pub extra: Option<&'static str>,
}

/// How one candidate is to be made.
#[derive(Clone, Default)]
pub(crate) struct Attempt {
    pub number: u32,
    pub approach: Approach,
    pub asks_planner: bool,
    pub temperature: f64,
    pub repairing: Option<Failed>,
    /// What the model must hear about its last reply.
    pub complaint: Option<String>,
    /// Why the attempt before it was stopped.
    pub last_failure: Option<String>,
    /// The attempts before it at this goal.
    pub failures: u32,
    /// Once anything has been scored: the ideas that have not raised the score since it last rose.
    pub unhelpful: Option<Vec<String>>,
}

#[derive(Clone)]
pub(crate) struct Candidate {
    pub tree: Snapshot,
    /// The files that it may change.
    pub named: Vec<String>,
    /// What the model said before its code.
    pub hypothesis: String,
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
    /// From 0 to 1, how near it came to passing them all.
    pub nearness: f64,
    /// For a regression that has stopped an earlier candidate too: all that was lost, by name.
    pub lost_twice: Vec<String>,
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
            nearness: 0.0,
            lost_twice: Vec::new(),
        }
    }

    pub(crate) fn rule(checkpoint: Checkpoint, reason: String) -> Self {
        Self { breaks_a_rule: true, ..Self::new(checkpoint, reason) }
    }
}

#[derive(Clone)]
pub(crate) struct Failed {
    pub candidate: Candidate,
    pub rejection: Rejection,
    pub patch: String,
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
        Self { path: path.to_owned(), name: Some(name.to_owned()) }
    }
}
