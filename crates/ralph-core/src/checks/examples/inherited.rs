//! Finds the examples of intents that were merged earlier. They guard later runs.

use std::rc::Rc;

use git2::{Oid, Repository};

use crate::text::has_word;
use crate::work::Check;
use crate::workspace::{Branch, contains_work};
use crate::{Example, Intent, Result, Run, State};

/// The examples of each run on the project at `prefix` whose work is in the history of `commit`,
/// except for those that `intent` replaces.
pub(crate) fn inherited_examples(
    repository: &Rc<Repository>,
    state: &State,
    commit: Oid,
    prefix: &str,
    intent: &Intent,
) -> Vec<Check> {
    let mut blocks = Vec::new();
    for run in &state.runs {
        if run.git.prefix == prefix
            && (run.git.merged || is_in_history(repository, run, commit).unwrap_or(false))
            && let Ok(earlier_intent) = run.intent()
        {
            blocks.extend(earlier_intent.example_blocks);
        }
    }
    let mut checks = Check::from_blocks(&blocks);
    checks.retain(|check| {
        check
            .example()
            .is_some_and(|example| !is_replaced(example, intent))
    });
    checks
}

/// The user may have merged a run with git, and not with `ralph merge`.
fn is_in_history(repository: &Rc<Repository>, run: &Run, commit: Oid) -> Result<bool> {
    let tip = Branch::last_commit_of(repository, run)?;
    contains_work(repository, commit, run.git.base.parse()?, tip)
}

/// Whether `intent` has an example with the same command, or lists the command under "May change".
fn is_replaced(example: &Example, intent: &Intent) -> bool {
    let command = &example.command;
    intent.examples().any(|new| new.command == *command)
        || intent
            .may_change
            .iter()
            .any(|entry| has_word(command, entry))
}
