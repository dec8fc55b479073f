//! `ralph drop`.

use ralph_core::{Project, Result};

use crate::args::DropArgs;
use crate::{exit_code, settings, terminal, view};

pub(super) fn run(project: &Project, args: &DropArgs) -> Result<u8> {
    let project_of_run = project.for_run(&project.runs().latest()?);
    let settings = settings::resolve_for_checks(&project_of_run, args.no_sandbox)?;
    let (run, backup_ref) = ralph_core::drop_commit(project, settings, &args.commit)?;
    terminal::say(&format!(
        "Dropped {}. The branch as it was is kept as {backup_ref}.\n",
        args.commit
    ));
    terminal::print_raw_line(&view::run_summary(project, &run));
    Ok(exit_code::SUCCESS)
}
