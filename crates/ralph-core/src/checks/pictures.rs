//! Takes a picture of the page for each requirement that a browser checked. The report shows it.

use super::{Checker, build};
use crate::code::toolchain::Toolchain;
use crate::state::picture_file;
use crate::work::Check;
use crate::workspace::Snapshot;
use crate::{Error, Result};

/// Runs the first of `tests` that drives a page, and saves a picture of the page as that test leaves it.
pub(crate) fn save(
    checker: &mut Checker,
    tree: &Snapshot,
    requirement: &str,
    tests: &[Check],
) -> Result<()> {
    let file = picture_file(&checker.executor.site.folder, requirement);
    let _ = std::fs::remove_file(&file);
    let command = tests
        .iter()
        .find_map(|test| page_test_command(&checker.toolchain, test));
    let Some(command) = command else {
        return Ok(());
    };
    build::enter_built(checker, tree)?;
    let script = format!(
        "export RALPH_PICTURE=\"$TMPDIR/page.png\"\n{}",
        command.replace("{report}", "\"$TMPDIR/report\"")
    );
    let time = checker.settings().test_time;
    checker.executor.run_with_services(&script, time)?;
    if let Some(picture) = checker.executor.read_temporary_file("page.png") {
        std::fs::write(&file, picture).map_err(Error::at_path(&file))?;
    }
    Ok(())
}

/// The command that runs the first case of `test`, if `test` drives a page.
fn page_test_command(toolchain: &Toolchain, test: &Check) -> Option<String> {
    let Check::TestFile(path, titles) = test else {
        return None;
    };
    let suite = toolchain.suite_for(path)?;
    if !suite.drives_pages {
        return None;
    }
    let selection = titles
        .get(..1)
        .and_then(|first| suite.select_arguments(first));
    Some(suite.command_for(path)? + &selection.unwrap_or_default())
}
