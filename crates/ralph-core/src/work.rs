//! The plain data that the other modules pass to each other: checks, goals, steps and candidates.

use std::rc::Rc;

use crate::state::GeneratedTest;
use crate::workspace::Snapshot;
use crate::{Checkpoint, Example, ExampleBlock, Intent};

/// Something that passes or fails on a tree.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Check {
    /// A block of examples, and the position of one in it.
    Example(Rc<ExampleBlock>, usize),
    /// A test file, and the names of cases in it. An empty list means every case.
    TestFile(String, Vec<String>),
    /// One of the suite's tests, by name.
    SuiteTest(String),
    /// The score must be at least this.
    Score(f64),
}

impl Check {
    pub(crate) fn from_blocks(blocks: &[ExampleBlock]) -> Vec<Self> {
        let mut checks = Vec::new();
        for block in blocks {
            let block = Rc::new(block.clone());
            for index in 0..block.examples.len() {
                checks.push(Self::Example(Rc::clone(&block), index));
            }
        }
        checks
    }

    pub(crate) fn example(&self) -> Option<&Example> {
        match self {
            Self::Example(block, index) => block.examples.get(*index),
            _ => None,
        }
    }

    /// The command of this check, if it is an example of `intent` that is older than some feedback.
    pub(crate) fn outranked_command(&self, intent: &Intent) -> Option<String> {
        match self {
            Self::Example(block, index) if intent.is_outranked(block) => {
                Some(block.examples[*index].command.clone())
            }
            _ => None,
        }
    }

    pub(crate) fn name(&self) -> String {
        match self {
            Self::Example(block, index) => block.examples[*index].name(),
            Self::TestFile(path, names) if !names.is_empty() => {
                format!("{path}: {}", names.join(", "))
            }
            Self::TestFile(name, _) | Self::SuiteTest(name) => name.clone(),
            Self::Score(_) => "the score".to_owned(),
        }
    }

    /// One check for each test case that this check names.
    pub(crate) fn split_into_cases(&self) -> Vec<Self> {
        match self {
            Self::TestFile(path, names) if !names.is_empty() => names
                .iter()
                .map(|name| Self::TestFile(path.clone(), vec![name.clone()]))
                .collect(),
            other => vec![other.clone()],
        }
    }
}

impl GeneratedTest {
    pub(crate) fn check(&self) -> Check {
        Check::TestFile(self.path.clone(), self.names.clone())
    }
}

/// What a run's work must satisfy, besides the project's own tests.
pub(crate) struct Criteria {
    pub intent: Rc<Intent>,
    /// The tree that the run began from.
    pub base: Snapshot,
    /// The examples of intents that were merged before this one.
    pub inherited_examples: Vec<Check>,
    /// Examples that the model never sees. They run when the work is done.
    pub holdout: Vec<ExampleBlock>,
    /// Examples that the model never sees. They run after each commit.
    pub probes: Vec<ExampleBlock>,
    /// The score that "done" needs.
    pub target_score: Option<f64>,
    /// The user's files that no step may change: the intent's and the scorer's.
    pub read_only_files: Vec<String>,
    /// A maintainer or the user has answered the intent's issue, and the model finds that they turned something down.
    pub has_turned_down_proposal: bool,
}

impl Criteria {
    /// The examples that the model never sees.
    pub(crate) fn hidden_examples(&self) -> Vec<ExampleBlock> {
        [self.holdout.as_slice(), &self.probes].concat()
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum GoalKind {
    /// The requirement's position in the intent.
    Requirement(usize),
    /// Examples that belong to no single requirement, or tests that have begun to fail.
    #[default]
    Checks,
    /// A file, and its functions that have no body yet.
    Stubs(String, Vec<String>),
    /// The position of a finding of the spec review, and its file.
    Finding(usize, String),
    Holdout,
    Score,
}

/// The results of running the transcripts and scripts of a bug report.
#[derive(Debug, Default)]
pub(crate) struct Reproduction {
    pub tried: usize,
    /// How many gave what the report shows.
    pub matching: usize,
    /// What one of them printed, in short.
    pub output: String,
    /// The same output in full.
    pub full_output: String,
    /// The functions that were called while it ran.
    pub called_functions: Vec<Place>,
}

/// Something that is still to do.
#[derive(Debug, Clone, Default)]
pub(crate) struct Goal {
    /// The goal came after the work began, so it outranks older goals.
    pub is_feedback: bool,
    /// Identifies the goal from one iteration to the next.
    pub key: String,
    pub kind: GoalKind,
    pub text: String,
    /// The goal's checks that fail on the last commit.
    pub checks: Vec<Check>,
    /// How a check of the second reading fails on the last commit.
    pub disagreement: Option<String>,
    /// How many plateaus the goal has reached: its failed attempts divided by `PLATEAU` in `verdict/attempts.rs`.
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
    /// The files that the work is likeliest to be in. The model may change others too.
    pub files: Vec<String>,
    /// The checks that a candidate must pass.
    pub checks: Vec<Check>,
    /// Generated tests that the step removes, by their paths and names.
    pub retired_tests: Vec<(String, String)>,
    /// The definitions in its files that are likeliest to matter.
    pub places: Vec<Place>,
    /// How the first of the goal's checks fails on the last commit.
    pub failure: String,
    /// The planner chose the step, so the title says more than the goal does.
    pub is_planned: bool,
    /// No further step is needed for its goal.
    pub finishes_goal: bool,
    pub is_testable: bool,
    /// The step is to do all that the intent asks. Its goal is the only
    /// requirement, or the first part of a single text.
    pub is_whole_intent: bool,
    pub reported_call: Option<ReportedCall>,
    /// The web page that its files belong to, as it is before the step.
    pub page: Option<PageOnAPhone>,
}

#[derive(Debug, Clone, serde::Serialize)]
pub(crate) struct PageOnAPhone {
    pub name: String,
    pub faults: Vec<String>,
    #[serde(skip)]
    pub picture: ralph_model::Png,
}

impl Step {
    /// Whether the model is to add a test. A step that only repairs something has its checks already.
    pub(crate) fn should_add_a_test(&self) -> bool {
        matches!(self.goal.kind, GoalKind::Requirement(_)) && self.is_testable
    }
}

/// How a conversation on a step begins.
#[derive(Clone, Default)]
pub(crate) struct ConversationStart {
    pub asks_planner: bool,
    pub temperature: f64,
    /// The candidate that the conversation begins from, in place of the last commit.
    pub earlier_candidate: Option<RejectedCandidate>,
    /// The ideas that have not raised the score since it last rose.
    pub unhelpful_ideas: Vec<String>,
    /// The faulty function is to be written from scratch, and not patched.
    pub rewrites_from_scratch: bool,
    /// Set for a fresh candidate, which is to settle a disagreement.
    pub dispute: Option<Dispute>,
}

/// What a fresh candidate is told of a disagreement. It never includes the expected answers.
#[derive(Clone, Default, serde::Serialize)]
pub(crate) struct Dispute {
    /// The inputs on which the code and the second reading disagree.
    pub inputs: Vec<String>,
    /// The new definitions that the reading's checks call.
    pub signatures: Vec<String>,
    /// The accessibility tree of the page that the reading's checks use.
    pub page: Option<String>,
}

/// A call that a bug report shows, and the result that it seems to want. That is a guess, and verifies nothing.
#[derive(Debug, Clone)]
pub(crate) struct ReportedCall {
    /// The file that defines the function.
    pub path: String,
    pub call: String,
    pub wanted: String,
}

/// The tree that an attempt would commit.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub tree: Snapshot,
    /// The model's own description of the change.
    pub summary: String,
}

/// The result of a command that the model ran.
pub(crate) struct CommandRun {
    pub output: String,
    pub ending: ralph_sandbox::Ending,
    /// The candidate, with what the command changed.
    pub tree: Snapshot,
    /// Files that the command wrote, and that cannot be part of a candidate.
    pub not_kept: Vec<String>,
}

/// What the commands of one conversation leave beside its candidate: a temporary folder, and ignored files.
/// No check and no other conversation sees them, and they are deleted when this is dropped.
#[derive(Default)]
pub(crate) struct ConversationFiles {
    /// Made for the first command.
    pub folder: Option<tempfile::TempDir>,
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
    pub passing_checks: Vec<Check>,
    /// The candidate's own new test cases, if their failure is the reason.
    pub own_failing_tests: Option<Check>,
    /// Old tests that the candidate changed, or that an earlier candidate failed too.
    pub outdated_tests: Vec<String>,
    /// The command of the example that fails, if that example is older than some feedback.
    pub outranked_example: Option<String>,
}

impl Rejection {
    pub(crate) fn new(checkpoint: Checkpoint, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self {
            checkpoint,
            output: reason.clone(),
            reason,
            breaks_a_rule: false,
            passing_checks: Vec::new(),
            own_failing_tests: None,
            outdated_tests: Vec::new(),
            outranked_example: None,
        }
    }

    /// Whether the same candidate may pass if it is submitted again. An old test may then be rewritten, an old
    /// example withdrawn, and a failing test of the model's own left out.
    pub(crate) fn may_pass_on_retry(&self) -> bool {
        self.own_failing_tests.is_some()
            || self.outranked_example.is_some()
            || (self.checkpoint == Checkpoint::Regression && self.outdated_tests.is_empty())
    }

    pub(crate) fn for_broken_rule(checkpoint: Checkpoint, reason: String) -> Self {
        Self {
            breaks_a_rule: true,
            ..Self::new(checkpoint, reason)
        }
    }
}

#[derive(Clone)]
pub(crate) struct RejectedCandidate {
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
