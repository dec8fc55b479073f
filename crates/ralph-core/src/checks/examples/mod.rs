//! Runs the user's transcripts: examples that must pass, and symptoms that show a fault.

mod block;
mod compare;
pub(super) mod inherited;
mod parallel;
pub(crate) mod reported_call;
pub(crate) mod reproduce;

pub(crate) use parallel::run_in_parallel;

use std::rc::Rc;
use std::time::Duration;

use super::{CheckResult, Checker, build};
use crate::workspace::Snapshot;
use crate::{ExampleBlock, Result};
use block::{BlockRunner, TimedOutcome};

/// How many examples pass, of how many.
pub(crate) struct Count {
    pub passed: usize,
    pub total: usize,
}

impl Count {
    /// From 0 to 1. With no examples it is 1.
    pub(crate) fn share(&self) -> f64 {
        if self.total == 0 {
            return 1.0;
        }
        self.passed as f64 / self.total as f64
    }
}

/// The result of the example at `index`. An example may depend on those before it, so its whole block runs.
pub(super) fn run(
    checker: &mut Checker,
    tree: &Snapshot,
    block: &ExampleBlock,
    index: usize,
) -> Result<Rc<CheckResult>> {
    if let Some(results) = checker.cache.get_all(tree, &block.transcript()) {
        return Ok(Rc::clone(&results[index]));
    }
    checker.announce(&block.examples[index].name());
    let outcomes = run_uncached(checker, tree, block)?;
    let results = compare_and_cache(checker, tree, block, outcomes);
    log(checker, block, &results, 1);
    Ok(Rc::clone(&results[index]))
}

/// Runs examples that are hidden from the model. They leave nothing in the log or in the scratch copy.
pub(crate) fn count_in_secret(
    checker: &mut Checker,
    tree: &Snapshot,
    blocks: &[ExampleBlock],
) -> Result<Count> {
    let mut results = Vec::new();
    for block in blocks {
        if let Some(cached) = checker.cache.get_all(tree, &block.transcript()) {
            results.extend(cached.iter().cloned());
            continue;
        }
        let outcomes = run_uncached(checker, tree, block)?;
        // Entering the tree again removes what the examples wrote.
        checker.executor.enter(tree)?;
        results.extend(compare_and_cache(checker, tree, block, outcomes));
    }
    Ok(Count {
        passed: results.iter().filter(|result| result.passed).count(),
        total: results.len(),
    })
}

fn run_uncached(
    checker: &mut Checker,
    tree: &Snapshot,
    block: &ExampleBlock,
) -> Result<Vec<TimedOutcome>> {
    let mut runner = prepare_runner(checker, tree)?;
    if let Some(limit) = checker.mutant_time_limit {
        runner.time = runner.time.min(limit);
    }
    runner.run(block, &mut |script, time| {
        checker.executor.run_unmasked(script, time)
    })
}

/// Checks out and builds `tree`, so that its examples can run.
fn prepare_runner(checker: &mut Checker, tree: &Snapshot) -> Result<BlockRunner> {
    build::enter_built(checker, tree)?;
    Ok(BlockRunner {
        start_command: checker.start_command(tree),
        time: checker.settings().example_time,
        services: checker.executor.services()?.clone(),
    })
}

fn compare_and_cache(
    checker: &mut Checker,
    tree: &Snapshot,
    block: &ExampleBlock,
    outcomes: Vec<TimedOutcome>,
) -> Vec<Rc<CheckResult>> {
    let mut results = Vec::new();
    for (example, timed) in block.examples.iter().zip(outcomes) {
        let mut result = compare::with_expected(example, &timed.outcome, checker.secrets());
        result.millis = timed.millis;
        results.push(Rc::new(result));
    }
    checker
        .cache
        .insert(tree, &block.transcript(), results.clone());
    results
}

/// Each duration is divided by `threads`, so that the logged durations add up to the wall-clock time.
fn log(checker: &Checker, block: &ExampleBlock, results: &[Rc<CheckResult>], threads: u32) {
    for (example, result) in block.examples.iter().zip(results) {
        let took = Duration::from_millis(result.millis) / threads;
        checker.log(&example.name(), result, took);
    }
}
