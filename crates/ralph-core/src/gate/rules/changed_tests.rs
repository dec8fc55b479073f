//! An old test stays as it is, unless something allows the change.

use crate::gate::Gate;
use crate::gate::old_tests::{ChangedTest, TestChange};
use crate::work::Rejection;
use crate::{Checkpoint, Result};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let changed = gate.changed_tests.iter();
    let forbidden: Vec<&ChangedTest> = changed.filter(|test| !is_allowed(gate, test)).collect();
    let Some(first) = forbidden.first() else {
        return Ok(None);
    };
    let subject = match first.name.as_str() {
        "" => "A line".to_owned(),
        name => format!("The test `{name}`"),
    };
    let reason = format!(
        "{subject} in `{}` was changed or removed. Existing tests stay as they are: change the code.",
        first.path
    );
    let outdated = forbidden
        .iter()
        .map(|test| format!("{} {}", test.path, test.title).trim().to_owned())
        .collect();
    Ok(Some(Rejection {
        outdated_tests: outdated,
        ..Rejection::for_broken_rule(Checkpoint::Architecture, reason)
    }))
}

fn is_allowed(gate: &Gate, test: &ChangedTest) -> bool {
    matches!(test.change, TestChange::Moved | TestChange::Orphaned)
        || test.may_change_under(&gate.criteria.intent)
        || is_retired_by_the_step(gate, test)
        || belongs_to_the_goal(gate, test)
        // The test matches the version that was rewritten without sight of the candidate.
        || test.code_in(gate.required_old_tests) == test.code_in(gate.diff.candidate)
}

fn is_retired_by_the_step(gate: &Gate, test: &ChangedTest) -> bool {
    // A script of assertions is retired with its path as the title.
    let mut retired = gate.step.retired_tests.iter();
    retired.any(|(path, title)| *path == test.path && (*title == test.title || title == path))
}

/// A step may change the generated tests of its own requirement. Feedback may change those of any requirement.
fn belongs_to_the_goal(gate: &Gate, test: &ChangedTest) -> bool {
    let goal = &gate.step.goal;
    let is_the_users = test.as_notable_change(&gate.criteria.base).is_some();
    !is_the_users
        && gate.generated.iter().any(|generated| {
            generated.holds(&test.path, &test.title)
                && (goal.is_feedback || generated.requirement == goal.key)
        })
}
