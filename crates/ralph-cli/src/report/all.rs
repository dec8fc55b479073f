//! `ralph report --all`: one page for every run that is still to be reviewed.

use std::path::PathBuf;

use minijinja::context;
use ralph_core::{Project, Result};

use super::{MOST_DIFF_LINES, markdown, save};

pub(crate) fn write(project: &Project, output: Option<PathBuf>) -> Result<PathBuf> {
    let mut runs = Vec::new();
    for run in project
        .runs().all()?
        .into_iter()
        .filter(|run| !run.merged && !run.cleaned)
    {
        let patch = project.work_of(&run).diff(ralph_core::DiffStyle::Patch)?;
        runs.push(context! {
            headline => run.headline(),
            notes => markdown::notes(project, &run),
            sum => project.work_of(&run).diff(ralph_core::DiffStyle::Stat)?.lines().last().map(str::to_owned),
            lines => patch.lines().take(MOST_DIFF_LINES).collect::<Vec<_>>(),
            more => patch.lines().count().saturating_sub(MOST_DIFF_LINES),
            run,
        });
    }
    let path = output.unwrap_or_else(|| project.state_file().with_file_name("report.html"));
    save(include_str!("all.html"), context! { runs }, &path).map(|()| path)
}
