//! `ralph clean`.

use ralph_core::{Project, Result, Run};

use crate::args::CleanArgs;
use crate::{exit_code, terminal};

pub(super) fn run(project: &Project, args: &CleanArgs) -> Result<u8> {
    let mut has_kept_a_run = false;
    let cleaned = ralph_core::clean_runs(project, &mut |run: &Run| {
        let is_allowed = may_remove(project, run, args);
        has_kept_a_run |= !is_allowed;
        is_allowed
    })?;
    for name in &cleaned {
        terminal::say(&format!(
            "Cleaned up {name}. {}",
            ralph_core::how_to_undo_cleaning(name)
        ));
    }
    if cleaned.is_empty() && !has_kept_a_run {
        terminal::say("There is nothing to clean.");
    }
    Ok(exit_code::SUCCESS)
}

/// A run whose removal would lose work needs `--force`, or a yes from the user.
fn may_remove(project: &Project, run: &Run, args: &CleanArgs) -> bool {
    let Some(loss) = ralph_core::what_cleaning_would_lose(project, run) else {
        return true;
    };
    let question = format!("{}: {loss}. Remove the run anyway?", run.git.branch);
    if args.force || (terminal::is_interactive() && terminal::confirm(&question)) {
        return true;
    }
    terminal::say(&format!(
        "Kept {}: {loss}, or remove the run anyway with `ralph clean --force --run {}`.",
        run.git.branch, run.feature
    ));
    false
}
