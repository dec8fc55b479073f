//! Makes sure, before any work, that the project's compiler, test runner and services work in the sandbox.

use ralph_sandbox::Ending;

use super::{Checker, build};
use crate::text::{clip_middle, one_line};
use crate::workspace::Snapshot;
use crate::{Error, Result};

/// Fails, with the remedy, if a tool is missing or a service does not come up.
pub(crate) fn require(checker: &mut Checker, tree: &Snapshot) -> Result<()> {
    let time = checker.settings().test_time;
    checker.executor.enter(tree)?;
    for (probe, name, hint) in checker.toolchain.required_tools() {
        let outcome = checker.executor.run(&probe, time)?;
        if outcome.ending != Ending::Exited(0) {
            let mut message =
                format!("{name} is needed, and is missing or does not run in the sandbox");
            if let Some(last_line) = outcome.output.trim().lines().last() {
                message += &format!(": {}", one_line(last_line, 200));
            }
            return Err(Error::setup(message, hint));
        }
    }
    if !checker.settings().services.is_empty() {
        build::enter_built(checker, tree)?;
    }
    require_clean_output(checker)
}

/// A toolchain that warns on every start would fail each exact example, and the model would get the blame.
fn require_clean_output(checker: &mut Checker) -> Result<()> {
    let Some(language) = checker.toolchain.language else {
        return Ok(());
    };
    let time = checker.settings().test_time;
    let output = checker.executor.run(language.smoke_test, time)?.output;
    if output.trim() == "ready" {
        return Ok(());
    }
    Err(Error::setup(
        format!(
            "a trivial {} program does not print what it should in the sandbox:\n{}",
            language.name,
            clip_middle(output.trim(), 600)
        ),
        "If the toolchain needs a file under your home folder, list it under `readable` in ralph.toml.",
    ))
}
