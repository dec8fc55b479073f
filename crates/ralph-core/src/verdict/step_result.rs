//! What the ledger records of a step that has passed the gate.

use super::{pieces, users_checks};
use crate::Result;
use crate::checks::Checker;
use crate::gate::Ready;
use crate::state::{GeneratedTest, NotableChange, SecondReading};
use crate::work::{Check, Goal, GoalKind};
use crate::workspace::Workspace;

#[derive(Default)]
pub(crate) struct StepResult {
    /// False if the step found its work done already.
    pub has_commit: bool,
    /// The new tests of the step's requirement.
    pub tests: Vec<GeneratedTest>,
    /// The tests that the step rewrote or took out, each as a file and a title.
    pub replaced_tests: Vec<(String, String)>,
    /// Its changes that the user must be told of.
    pub notable_changes: Vec<NotableChange>,
    /// Some of the user's tests failed before the step, and none fails after it.
    pub repairs_suite: bool,
    /// The `Piece::place` of each piece of code that the step changes.
    pub pieces: Vec<String>,
    /// Its second reading, with the results on its files. The step meets every requirement of that reading.
    pub reading: Option<SecondReading>,
}

impl StepResult {
    /// The result of committing `ready` for `goal`. It has no second reading yet.
    pub(crate) fn new(
        checker: &mut Checker,
        workspace: &Workspace,
        goal: &Goal,
        ready: &Ready,
    ) -> Result<Self> {
        let Workspace { base, head, .. } = workspace;
        let tree = ready.tree();
        let mut tests = Vec::new();
        for check in ready.tests() {
            if let (Check::TestFile(path, names), GoalKind::Requirement(_)) = (check, &goal.kind) {
                tests.push(GeneratedTest {
                    path: path.clone(),
                    requirement: goal.key.clone(),
                    names: names.clone(),
                });
            }
        }
        let replaced_tests = ready.replaced_tests();
        let repairs_suite =
            replaced_tests.is_empty() && users_checks::repairs_suite(checker, base, head, tree)?;
        let changed = pieces::changed(head, tree);
        Ok(Self {
            has_commit: tree.id() != head.id(),
            tests,
            replaced_tests,
            notable_changes: ready.notable_changes().to_vec(),
            repairs_suite,
            pieces: changed.iter().map(pieces::Piece::place).collect(),
            reading: None,
        })
    }
}
