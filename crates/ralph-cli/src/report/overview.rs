//! The web page for all runs that are still to be reviewed.

use std::path::PathBuf;

use minijinja::context;
use ralph_core::{Project, Result};

use super::html::{ShownDiff, write_page};
use super::notes::reviewer_notes;

/// Writes the page to `output`, or else beside the state file, and returns its path.
pub(crate) fn write_overview_page(project: &Project, output: Option<PathBuf>) -> Result<PathBuf> {
    let mut cards = Vec::new();
    for run in project.runs().all()? {
        if run.git.merged || run.git.cleaned {
            continue;
        }
        let diff =
            ShownDiff::from_patch(&project.work_of(&run).diff(ralph_core::DiffStyle::Patch)?);
        let diff_stat = project.work_of(&run).diff(ralph_core::DiffStyle::Stat)?;
        cards.push(context! {
            headline => run.headline(),
            notes => reviewer_notes(&run, &project.runs().intent_of(&run).unwrap_or_default()),
            diff_totals => diff_stat.lines().last(),
            diff,
            run,
        });
    }
    let path = output.unwrap_or_else(|| project.state_file().with_file_name("report.html"));
    write_page(include_str!("overview.html"), context! { cards }, &path)?;
    Ok(path)
}
