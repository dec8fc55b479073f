//! The examples of merged intents, which guard later runs.

use std::rc::Rc;

use git2::{Oid, Repository};

use crate::text::has_word;
use crate::work::Check;
use crate::workspace::{Branch, has_taken};
use crate::{ExampleBlock, Intent, Run, State};

/// Those of the runs on the project at `prefix` whose work has come into the history of `commit`, by any way.
pub(crate) fn examples(
    repository: &Rc<Repository>,
    state: &State,
    commit: Oid,
    prefix: &str,
    intent: &Intent,
) -> Vec<Check> {
    let has_come = |earlier: &Run| -> crate::Result<bool> {
        let tip = Branch::tip_of(repository, earlier)?;
        has_taken(repository, commit, earlier.git.base.parse()?, tip)
    };
    let merged = state.runs.iter().filter(|earlier| {
        earlier.git.prefix == prefix && (earlier.git.merged || has_come(earlier).unwrap_or(false))
    });
    let blocks: Vec<ExampleBlock> = merged
        .filter_map(|earlier| earlier.intent().ok())
        .flat_map(|intent| intent.blocks)
        .collect();
    let mut checks = Check::of_blocks(&blocks);
    let is_replaced = |command: &str| {
        intent.examples().any(|own| own.command == command)
            || intent
                .may_change
                .iter()
                .any(|entry| has_word(command, entry))
    };
    checks.retain(|check| {
        check
            .example()
            .is_some_and(|example| !is_replaced(&example.command))
    });
    checks
}
