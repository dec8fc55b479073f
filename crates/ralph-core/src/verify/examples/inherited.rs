//! The examples of merged intents, which guard later runs.

use std::rc::Rc;

use crate::text::has_word;
use crate::verify::gate::Renames;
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

/// An example follows a rename.
pub(in crate::verify) fn renamed(check: &Check, renames: &Renames) -> Check {
    let (Check::Example(block, index), Some((old, new))) = (check, renames.only()) else {
        return check.clone();
    };
    let is_a_break = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let follow = |piece: &str| match piece.trim_end_matches(is_a_break) == old {
        true => piece.replacen(old, new, 1),
        false => piece.to_owned(),
    };
    let mut block = ExampleBlock::clone(block);
    for example in &mut block.examples {
        example.command = example
            .command
            .split_inclusive(is_a_break)
            .map(follow)
            .collect();
    }
    Check::Example(Rc::new(block), *index)
}
