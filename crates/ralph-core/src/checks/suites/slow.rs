//! Handles a suite that is too slow to run for each candidate. The test files nearest to the change run
//! in its place, and the whole suite runs before the end.

use std::time::Duration;

use super::{JOB_NAME, Scope, nearest, run_whole};
use crate::Result;
use crate::checks::Checker;
use crate::code::toolchain::Toolchain;
use crate::workspace::Snapshot;

/// A suite is slow if it takes longer than `test_time` divided by this.
const TEST_TIME_DIVISOR: u32 = 10;
/// With fewer test files, the nearest ones would be most of the suite.
const MIN_FILES: usize = 20;

/// A suite that takes longer than this is slow.
pub(super) fn slow_threshold(checker: &Checker) -> Duration {
    checker.settings().test_time / TEST_TIME_DIVISOR
}

pub(super) fn is_slow(checker: &Checker) -> bool {
    matches!(checker.suite_scope, Scope::Nearest { .. })
}

/// Runs the suite within a short time. If it times out, later runs keep this short limit until `choose_scope`.
/// Without this, tests that wait for a missing server would take all of `test_time` for each proposed setting.
pub(crate) fn run_with_short_timeout(checker: &mut Checker, tree: &Snapshot) -> Result<()> {
    if run_whole(checker, tree, slow_threshold(checker))?.ran_out_of_time {
        checker.suite_scope = Scope::WholeWithShortTimeout;
    }
    Ok(())
}

/// Times the suite on the run's first tree, and decides whether all of it runs for each candidate.
pub(crate) fn choose_scope(checker: &mut Checker, tree: &Snapshot) -> Result<()> {
    checker.suite_scope = Scope::Whole;
    let has_many_files = individually_runnable_files(&checker.toolchain, tree).len() >= MIN_FILES;
    // A small suite always runs whole. It is timed only if cached, so that a timed-out result is dropped.
    if !has_many_files && checker.cache.get(tree, JOB_NAME).is_none() {
        return Ok(());
    }
    let limit = slow_threshold(checker);
    let is_quick = time_whole_suite(checker, tree, limit)?.is_some_and(|took| took <= limit);
    if has_many_files && !is_quick {
        checker.events().note("The suite is slow. The tests nearest to each change run first, and all of them before the end.");
        checker.suite_scope = Scope::Nearest {
            files: Vec::new(),
            whole_timed_out: false,
        };
    }
    Ok(())
}

/// If the suite is slow, chooses the test files that run for the change from `base` to `tree`.
pub(crate) fn focus_on_change(checker: &mut Checker, base: &Snapshot, tree: &Snapshot) {
    if let Scope::Nearest { files, .. } = &mut checker.suite_scope {
        let test_files = individually_runnable_files(&checker.toolchain, tree);
        *files = nearest::test_files(&test_files, base, tree);
    }
}

/// Runs all of a slow suite, once. If it ends within `test_time`, all of it runs from then on.
pub(in crate::checks) fn try_whole_suite(checker: &mut Checker, tree: &Snapshot) -> Result<()> {
    let Scope::Nearest {
        files,
        whole_timed_out: false,
    } = checker.suite_scope.clone()
    else {
        return Ok(());
    };
    checker.events().note("Running the whole suite");
    let limit = checker.settings().test_time;
    checker.suite_scope = match time_whole_suite(checker, tree, limit)? {
        Some(_) => Scope::Whole,
        None => Scope::Nearest {
            files,
            whole_timed_out: true,
        },
    };
    Ok(())
}

/// How long the whole suite takes. `None` if it runs out of time, and that result does not stay in the cache.
fn time_whole_suite(
    checker: &mut Checker,
    tree: &Snapshot,
    limit: Duration,
) -> Result<Option<Duration>> {
    let result = run_whole(checker, tree, limit)?;
    if result.ran_out_of_time {
        checker.cache.forget(tree, JOB_NAME);
        return Ok(None);
    }
    Ok(Some(Duration::from_millis(result.millis)))
}

fn individually_runnable_files<'a>(toolchain: &Toolchain, tree: &'a Snapshot) -> Vec<&'a str> {
    let mut files = toolchain.test_files(tree);
    files.retain(|path| {
        toolchain
            .suite_for(path)
            .is_some_and(|suite| !suite.is_custom && suite.command_for(path).is_some())
    });
    files
}
