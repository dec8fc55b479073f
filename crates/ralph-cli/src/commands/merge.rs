//! `ralph merge`, for one run or for all that are done.

use ralph_core::{Error, ErrorKind, MergeStyle, Project, Result, Run, Status};

use crate::args::MergeArgs;
use crate::view::{aim_hints, status_line};
use crate::{exit_code, machine, settings, terminal};

pub(super) fn merge_one(project: &Project, args: &MergeArgs) -> Result<u8> {
    let run = project.runs().latest()?;
    let has_ended_early = !run.status.is_finished() && run.status != Status::Running;
    if has_ended_early && project.work_of(&run).has_unmerged_commits()? {
        terminal::say(&format!(
            "This run has not finished ({}).",
            status_line(&run)
        ));
        if terminal::is_interactive() && !terminal::confirm("Merge it as it is?") {
            return Ok(exit_code::FAILURE);
        }
    }
    merge_together(project, &[run], args)?;
    Ok(exit_code::SUCCESS)
}

pub(super) fn merge_all(project: &Project, args: &MergeArgs) -> Result<u8> {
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
            terminal::say(&format!(
                "Left {} unmerged ({}).",
                run.git.branch,
                status_line(&run)
            ));
        }
    }
    let mut merged = 0;
    for runs_of_one_folder in done.chunk_by(|run, next| run.git.prefix == next.git.prefix) {
        merged += merge_as_many_as_possible(project, runs_of_one_folder, args)?;
    }
    terminal::say(&format!(
        "Merged {merged} of the {} that were done.",
        done.len()
    ));
    Ok(exit_code::success_if(merged == done.len()))
}

/// Returns how many were merged.
///
/// The runs are checked together, once. If that fails, they are bisected to find the run at fault.
fn merge_as_many_as_possible(project: &Project, runs: &[Run], args: &MergeArgs) -> Result<usize> {
    let Err(error) = merge_together(project, runs, args) else {
        return Ok(runs.len());
    };
    if let [run] = runs {
        leave_unmerged(project, run, &error)?;
        return Ok(0);
    }
    let (first_half, second_half) = runs.split_at(runs.len() / 2);
    Ok(merge_as_many_as_possible(project, first_half, args)?
        + merge_as_many_as_possible(project, second_half, args)?)
}

fn leave_unmerged(project: &Project, run: &Run, error: &Error) -> Result<()> {
    let hint = if error.kind == ErrorKind::Checks {
        project.runs().mark_behind(&run.feature)?;
        format!("`ralph resume --run {}` brings it up to date.", run.feature)
    } else {
        error.hint.clone()
    };
    terminal::say(&format!(
        "Left {} unmerged: {error}\n  {hint}",
        run.git.branch
    ));
    Ok(())
}

/// `runs` must not be empty, and must all belong to the same project folder.
fn merge_together(project: &Project, runs: &[Run], args: &MergeArgs) -> Result<()> {
    let settings = settings::resolve_for_checks(&project.for_run(&runs[0]), args.no_sandbox)?;
    // Ctrl-C is ignored, because half a merge is worse than a short wait.
    machine::on_interrupt(|| ())?;
    let names: Vec<&str> = runs.iter().map(|run| run.feature.as_str()).collect();
    let style = if args.squash {
        MergeStyle::Squash
    } else {
        MergeStyle::KeepCommits
    };
    let had_new_commits = ralph_core::merge_runs(project, &names, &settings.project, style)?;
    for run in runs {
        if had_new_commits {
            let hint = "`ralph clean` removes its worktree and branch.";
            terminal::say(&format!(
                "Merged {} ({}). {}",
                run.git.branch,
                status_line(run),
                aim_hints(project, &run.feature, hint)
            ));
        } else {
            terminal::say(&format!(
                "Nothing to merge: your checkout has every commit of {}.",
                run.git.branch
            ));
        }
        if project.work_of(run).has_hand_edits() {
            terminal::say(&format!(
                "The uncommitted edits in {} were not merged; commit them there, and merge again.",
                run.git.worktree.display()
            ));
        }
    }
    Ok(())
}
