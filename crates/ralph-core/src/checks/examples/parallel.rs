//! Runs blocks of examples in parallel in one folder. The results count only if no block wrote in that folder.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::block::{BlockRunner, TimedOutcome};
use crate::checks::sandbox::folders::empty_folder;
use crate::checks::sandbox::runner::JobRunner;
use crate::checks::sandbox::withheld::Withheld;
use crate::checks::{Checker, JobsFolder, build};
use crate::work::Check;
use crate::workspace::Snapshot;
use crate::{ExampleBlock, Result};

const MAX_THREADS: usize = 8;

/// The outcomes of each block, by its position in the batch.
type Outcomes = BTreeMap<usize, Vec<TimedOutcome>>;

/// Runs the examples among `checks` at once, where that is safe. `Checker::run` then finds their results cached.
pub(crate) fn run_in_parallel(
    checker: &mut Checker,
    tree: &Snapshot,
    checks: &[Check],
) -> Result<()> {
    let blocks = blocks_to_run(checker, tree, checks);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = cores.min(MAX_THREADS).min(blocks.len());
    // Jobs that share a network would contend for its ports, and build tools for their locks.
    if threads < 2
        || checker.executor.site.sandbox.shares_ports()
        || build::is_needed(checker, tree)
    {
        return Ok(());
    }
    checker.announce(&format!("{} blocks of examples", blocks.len()));
    let any_wrote = run_batch(checker, tree, &blocks, threads)?;
    if any_wrote {
        for block in blocks {
            let wrote = run_batch(checker, tree, &[block], 1)?;
            if wrote {
                checker.writing_blocks.insert(block.transcript());
            }
        }
    }
    Ok(())
}

/// The blocks of `checks`, once each, without those that are cached or known to write.
fn blocks_to_run<'a>(
    checker: &Checker,
    tree: &Snapshot,
    checks: &'a [Check],
) -> Vec<&'a ExampleBlock> {
    let mut blocks = BTreeMap::new();
    for check in checks {
        if let Check::Example(block, _) = check {
            blocks.insert(block.transcript(), &**block);
        }
    }
    blocks.retain(|transcript, _| {
        !checker.writing_blocks.contains(transcript)
            && checker.cache.get_all(tree, transcript).is_none()
    });
    blocks.into_values().collect()
}

/// Runs `blocks`, and caches their results unless they may have disturbed each other.
/// Returns whether anything was written in the project.
fn run_batch(
    checker: &mut Checker,
    tree: &Snapshot,
    blocks: &[&ExampleBlock],
    threads: usize,
) -> Result<bool> {
    let runner = super::prepare_runner(checker, tree)?;
    let executor = &mut checker.executor;
    let batch = Batch {
        blocks,
        next_block: AtomicUsize::new(0),
        runner,
        place: JobRunner {
            backend: executor.site.sandbox.backend,
            stop: &executor.site.stop,
            confinement: &executor.confinement,
            folder: &executor.folder,
        },
        withheld: &executor.withheld,
    };
    let jobs = &executor.site.jobs;
    let (outcomes, has_written) = executor
        .scratch
        .detect_writes(tree, || batch.run(threads, jobs));
    let outcomes = outcomes?;
    if threads == 1 || !has_written {
        for (position, outcomes) in outcomes {
            let block = blocks[position];
            let results = super::compare_and_cache(checker, tree, block, outcomes);
            super::log(checker, block, &results, threads as u32);
        }
    }
    Ok(has_written)
}

/// What the threads share.
struct Batch<'a> {
    blocks: &'a [&'a ExampleBlock],
    next_block: AtomicUsize,
    runner: BlockRunner,
    place: JobRunner<'a>,
    withheld: &'a Withheld,
}

impl Batch<'_> {
    fn run(&self, threads: usize, jobs: &JobsFolder) -> Result<Outcomes> {
        std::thread::scope(|scope| {
            let mut handles = Vec::new();
            for number in 0..threads {
                let temporary = jobs.join(&format!("tmp-{number}"));
                handles.push(scope.spawn(move || self.run_until_empty(&temporary)));
            }
            let mut all = Outcomes::new();
            for handle in handles {
                match handle.join() {
                    Ok(outcomes) => all.extend(outcomes?),
                    Err(panic) => std::panic::resume_unwind(panic),
                }
            }
            Ok(all)
        })
    }

    /// The work of one thread, which has `temporary` to itself.
    fn run_until_empty(&self, temporary: &Path) -> Result<Outcomes> {
        let mut all = Outcomes::new();
        loop {
            let position = self.next_block.fetch_add(1, Ordering::Relaxed);
            let Some(block) = self.blocks.get(position) else {
                return Ok(all);
            };
            empty_folder(temporary)?;
            let place = JobRunner {
                confinement: &self.place.confinement.with_temporary(temporary),
                ..self.place
            };
            let outcomes = self.runner.run(block, &mut |script, time| {
                place.run_with_hint(script, time, self.withheld)
            })?;
            all.insert(position, outcomes);
        }
    }
}
