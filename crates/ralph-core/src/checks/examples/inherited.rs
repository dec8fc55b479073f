//! The examples of merged intents, which guard later runs.

use crate::text::has_word;
use crate::work::Check;
use crate::{ExampleBlock, Intent, Run, State};

pub(crate) fn examples(
    repository: &git2::Repository,
    state: &State,
    run: &Run,
    intent: &Intent,
) -> Vec<Check> {
    let is_in_base = |earlier: &Run| {
        let ids = earlier.head.parse().ok().zip(run.base.parse().ok());
        ids.is_some_and(|(tip, base)| {
            tip == base || repository.graph_descendant_of(base, tip).unwrap_or(false)
        })
    };
    let merged = state
        .runs
        .iter()
        .filter(|earlier| earlier.prefix == run.prefix && (earlier.merged || is_in_base(earlier)));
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
