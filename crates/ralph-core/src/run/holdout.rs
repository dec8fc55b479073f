//! The holdout and the probes: examples that the model never sees.
//!
//! The holdout runs only when the run would be done, and three times at most. The probes run after each commit.

use super::{Journal, Judge};
use crate::checks::{self, Count};
use crate::workspace::Workspace;
use crate::{Event, HoldoutRun, Result, Run};

const MAX_HOLDOUT_RUNS: usize = 3;

/// Runs the holdout on the last commit, unless it has run there or its runs are spent.
pub(super) fn passes(
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<bool> {
    let holdout = &judge.criteria.holdout;
    if holdout.is_empty() {
        return Ok(true);
    }
    if result_on_the_last_commit(&journal.run).is_none() && has_runs_left(&journal.run) {
        let Count { passed, total } =
            checks::examples::count_in_secret(&mut judge.checker, &workspace.head, holdout)?;
        journal.run.results.holdout_runs.push(HoldoutRun {
            commit: journal.run.git.head.clone(),
            passed,
            total,
        });
        journal.save()?;
        journal.events.emit(Event::Holdout {
            run: journal.run.results.holdout_runs.len(),
            passed,
            total,
        });
    }
    Ok(result_on_the_last_commit(&journal.run).is_some_and(|last| last.passed == last.total))
}

pub(super) fn has_failed_with_runs_left(judge: &Judge, run: &Run) -> bool {
    !judge.criteria.holdout.is_empty()
        && has_runs_left(run)
        && result_on_the_last_commit(run).is_some_and(|last| last.passed != last.total)
}

/// For a holdout that has not passed. `None` while it may run again.
pub(super) fn reason_to_give_up(run: &Run) -> Option<String> {
    if has_runs_left(run) {
        return None;
    }
    Some(format!(
        "the holdout has not passed, and its {MAX_HOLDOUT_RUNS} runs are spent"
    ))
}

fn has_runs_left(run: &Run) -> bool {
    run.results.holdout_runs.len() < MAX_HOLDOUT_RUNS
}

fn result_on_the_last_commit(run: &Run) -> Option<&HoldoutRun> {
    run.results
        .holdout_runs
        .last()
        .filter(|last| last.commit == run.git.head)
}

/// Runs any probes on the last commit. Reports the probe gap: the examples' pass rate minus the probes'.
pub(super) fn run_probes(
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let criteria = &judge.criteria;
    if criteria.probes.is_empty() {
        return Ok(());
    }
    let head = &workspace.head;
    let probes = checks::examples::count_in_secret(&mut judge.checker, head, &criteria.probes)?;
    let examples = checks::examples::count_in_secret(
        &mut judge.checker,
        head,
        &criteria.intent.example_blocks,
    )?;
    let gap = examples.share() - probes.share();
    journal.run.results.probe_gap = Some(gap);
    journal.events.emit(Event::Probed {
        passed: probes.passed,
        total: probes.total,
        gap,
    });
    Ok(())
}

/// Warns if the run's changes hold the text of a hidden example.
pub(super) fn warn_of_a_leak(judge: &Judge, workspace: &Workspace, journal: &Journal) {
    let canaries = judge.canaries();
    if canaries.is_empty() {
        return;
    }
    let patch = workspace
        .head
        .patch_since(&workspace.base)
        .unwrap_or_default();
    if canaries.iter().any(|canary| patch.contains(canary)) {
        journal.events.warn("canary: the tree holds the text of a hidden example, so the holdout and the probes may show less than they seem to");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_counts_only_for_its_own_commit_and_there_are_three_runs() {
        // The commits on which the holdout ran, whether the last commit has a result, and whether a run is left.
        let table: [(&[&str], bool, bool); 4] = [
            (&[], false, true),
            (&["old"], false, true),
            (&["old", "head"], true, true),
            (&["older", "old", "head"], true, false),
        ];
        for (commits, has_result, may_run) in table {
            let mut run = Run::default();
            run.git.head = "head".to_owned();
            for commit in commits {
                run.results.holdout_runs.push(HoldoutRun {
                    commit: (*commit).to_owned(),
                    passed: 0,
                    total: 1,
                });
            }
            assert_eq!(result_on_the_last_commit(&run).is_some(), has_result);
            assert_eq!(reason_to_give_up(&run).is_none(), may_run);
        }
    }
}
