//! `ralph merge`, for one run or for all that are done.

use ralph_core::{ErrorKind, Project, Result, Run, Status};

use crate::args::RunFlags;
use crate::{machine, settings, terminal};

#[derive(Clone, Copy)]
pub(crate) struct Manner {
    pub squash: bool,
    pub no_sandbox: bool,
}

fn standing(run: &Run) -> String {
    format!("{}: {}", run.status.name(), run.headline())
}

pub(crate) fn one(project: &Project, manner: Manner) -> Result<u8> {
    let run = project.runs().latest()?;
    if !run.status.is_finished()
        && run.status != Status::Running
        && project.work_of(&run).has_unmerged_commits()?
    {
        terminal::say(&format!("This run has not finished ({}).", standing(&run)));
        let question = dialoguer::Confirm::new()
            .with_prompt("Merge it as it is?")
            .default(false);
        if terminal::is_interactive() && !question.interact().unwrap_or(false) {
            return Ok(1);
        }
    }
    together(project, &[run], manner).map(|()| 0)
}

pub(crate) fn all(project: &Project, manner: Manner) -> Result<u8> {
    let mut runs = project.runs().all()?;
    runs.sort_by_key(|run| run.started);
    let mut done = Vec::new();
    for run in runs {
        if !project.work_of(&run).has_unmerged_commits()? {
            continue;
        }
        if run.status == Status::Done {
            done.push(run);
        } else {
            terminal::say(&format!("Left {} ({}).", run.branch, standing(&run)));
        }
    }
    let mut taken = 0;
    for of_one_project in done.chunk_by(|one, next| one.prefix == next.prefix) {
        taken += as_many_as_fit(project, of_one_project, manner)?;
    }
    terminal::say(&format!(
        "Merged {taken} of the {} that were done.",
        done.len()
    ));
    Ok(u8::from(taken < done.len()))
}

/// Runs that are merged together are checked once. If that fails, each half is tried, down to the run at fault.
fn as_many_as_fit(project: &Project, runs: &[Run], manner: Manner) -> Result<usize> {
    let Err(error) = together(project, runs, manner) else {
        return Ok(runs.len());
    };
    let [run] = runs else {
        let (first, second) = runs.split_at(runs.len() / 2);
        return Ok(
            as_many_as_fit(project, first, manner)? + as_many_as_fit(project, second, manner)?
        );
    };
    let hint = if error.kind == ErrorKind::Checks {
        project.runs().mark_behind(&run.feature)?;
        &format!("`ralph resume --run {}` brings it up to date.", run.feature)
    } else {
        &error.hint
    };
    terminal::say(&format!("Left {}: {error}\n  {hint}", run.branch));
    Ok(0)
}

/// `runs` are of one project, and are at least one.
fn together(project: &Project, runs: &[Run], manner: Manner) -> Result<()> {
    let flags = RunFlags {
        no_sandbox: manner.no_sandbox,
        ..RunFlags::default()
    };
    let settings = settings::resolve(&project.for_run(&runs[0]), &flags)?;
    // Half a merge is worse than a short wait.
    machine::on_interrupt(|| ())?;
    let features = Vec::from_iter(runs.iter().map(|run| run.feature.as_str()));
    let had_commits = ralph_core::merge_runs(project, &features, &settings.project, manner.squash)?;
    for run in runs {
        terminal::say(&if had_commits {
            format!(
                "Merged {} ({}). `ralph clean` removes its worktree and branch.",
                run.branch,
                standing(run)
            )
        } else {
            format!(
                "Nothing to merge: your checkout has every commit of {}.",
                run.branch
            )
        });
        if project.work_of(run).has_hand_edits() {
            terminal::say(&format!(
                "The uncommitted edits in {} were not merged; commit them there, and merge again.",
                run.worktree.display()
            ));
        }
    }
    Ok(())
}
