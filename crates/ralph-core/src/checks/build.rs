//! What runs on a tree before its checks: the `setup` command, and then the build.

use std::rc::Rc;
use std::time::Instant;

use ralph_sandbox::{Ending, Outcome};

use super::sandbox::executor::Executor;
use super::{CheckResult, Checker};
use crate::Result;
use crate::code::{is_test, test_errors};
use crate::workspace::Snapshot;

const JOB_NAME: &str = "build";

/// Whether the project has a `setup` command or a build.
pub(super) fn is_needed(checker: &Checker, tree: &Snapshot) -> bool {
    checker.settings().setup.is_some() || checker.toolchain.build_command(tree).is_some()
}

/// Runs `setup` and the build. `None` if the project has neither.
pub(crate) fn run(checker: &mut Checker, tree: &Snapshot) -> Result<Option<Rc<CheckResult>>> {
    if !is_needed(checker, tree) {
        return Ok(None);
    }
    let result = checker.cached(tree, JOB_NAME, |checker| run_uncached(checker, tree))?;
    Ok(Some(result))
}

/// The result of `setup` or the build, if one of them fails.
pub(crate) fn failure(checker: &mut Checker, tree: &Snapshot) -> Result<Option<Rc<CheckResult>>> {
    Ok(run(checker, tree)?.filter(|result| !result.passed))
}

/// How the build of `tree` fails, unless the build of `base` fails too.
pub(crate) fn new_failure(
    checker: &mut Checker,
    base: &Snapshot,
    tree: &Snapshot,
) -> Result<Option<String>> {
    let Some(result) = failure(checker, tree)? else {
        return Ok(None);
    };
    if failure(checker, base)?.is_some() {
        return Ok(None);
    }
    Ok(Some(result.failure.clone()))
}

/// The error of `setup` in one line, if it fails. Tests may still pass, on what an earlier `setup` made.
pub(super) fn setup_error(checker: &mut Checker, tree: &Snapshot) -> Result<Option<String>> {
    if checker.settings().setup.is_none() {
        return Ok(None);
    }
    match failure(checker, tree)? {
        Some(result) if result.is_setup => Ok(Some(test_errors::main_error_line(&result.failure))),
        _ => Ok(None),
    }
}

/// Checks out `tree` in the scratch copy with its build output, and has its services ready to start.
pub(super) fn enter_built(checker: &mut Checker, tree: &Snapshot) -> Result<()> {
    checker.executor.enter(tree)?;
    if is_needed(checker, tree) && !checker.executor.scratch.holds_build_of(tree) {
        let began = Instant::now();
        let result = run_uncached(checker, tree)?;
        if checker.cache.get(tree, JOB_NAME).is_none() {
            checker.record(tree, JOB_NAME, result, began.elapsed());
        }
        checker.executor.enter(tree)?;
    }
    checker.executor.services()?;
    Ok(())
}

/// Checks out `tree` in the scratch copy, for a job that needs the output of `setup` but no other build.
pub(super) fn enter_set_up(checker: &mut Checker, tree: &Snapshot) -> Result<()> {
    if checker.settings().setup.is_some() {
        enter_built(checker, tree)
    } else {
        checker.executor.enter(tree)
    }
}

fn run_uncached(checker: &mut Checker, tree: &Snapshot) -> Result<CheckResult> {
    let setup = checker.settings().setup.clone();
    let time = checker.settings().test_time;
    let executor = &mut checker.executor;
    executor.enter(tree)?;
    let mut result = CheckResult::passing();
    if let Some(command) = &setup {
        result = CheckResult::from_outcome("The setup command", run_setup(executor, command)?);
        result.is_setup = true;
    }
    if result.passed
        && let Some(command) = checker.toolchain.build_command(tree)
    {
        result = CheckResult::from_outcome("The build", executor.run(&command, time)?);
    }
    // A project may commit the files that `setup` makes. Its tests must see the fresh ones.
    let may_rewrite = |path: &str| setup.is_some() && !is_test(path);
    executor.scratch.record_build_output(tree, &may_rewrite)?;
    Ok(result)
}

/// If `setup` works only while the services run, as a migration does, it is rerun each time that they start.
fn run_setup(executor: &mut Executor, command: &str) -> Result<Outcome> {
    let time = executor.site.settings.test_time;
    if executor.runs_setup_with_services() {
        // Starting the services runs `setup`.
        return executor.run_with_services("true", time);
    }
    let alone = executor.run(command, time)?;
    if alone.ending == Ending::Exited(0) || executor.site.settings.services.is_empty() {
        return Ok(alone);
    }
    let began = Instant::now();
    let outcome = executor.run_with_services(command, time)?;
    if outcome.ending == Ending::Exited(0) {
        executor.services()?.add_setup(command, began.elapsed());
    }
    Ok(outcome)
}
