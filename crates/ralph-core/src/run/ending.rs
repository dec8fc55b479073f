//! After the loop: clears up, records how the run ended, and merges it if that was asked for.

use super::{Journal, Judge, verdicts};
use crate::event::Events;
use crate::project::{MergeStyle, merge_loaded_runs};
use crate::verdict::Rerun;
use crate::workspace::Workspace;
use crate::{Error, ErrorKind, Event, Project, Result, Run, Settings, State, Status};

/// `outcome` is what the loop returned. An error is given back only if the run has failed.
pub(super) fn end(
    outcome: Result<Status>,
    mut judge: Judge,
    workspace: Workspace,
    mut journal: Journal,
) -> Result<Run> {
    if judge.checker.cache.forget_all_carried() {
        // If this is interrupted, the verdicts stay marked as coming from an earlier commit.
        let _ = verdicts::update(&mut judge, &workspace, &mut journal, Rerun::WhatChanged);
    }
    judge.checker.leave_scratch();
    // The next start or `ralph clean` removes the folder too, so a failure can be ignored.
    let _ = crate::checks::remove_folder(&journal.run.git.objects_folder());
    let worktree = workspace.branch.await_worktree();

    let mut failure = None;
    let status = match outcome.and_then(|status| worktree.map(|()| status)) {
        Ok(status) => status,
        Err(error) => {
            let status = journal.stop_with(status_after(&error), &error.message);
            if status == Status::Failed {
                failure = Some(error);
            }
            status
        }
    };
    journal.run.status = status;
    journal.run.pid = None;
    if status.is_finished() {
        journal.run.activity.current_step = None;
        journal.run.handover = None;
        merge_if_wanted(
            &journal.project,
            &journal.state,
            &mut journal.run,
            &journal.settings,
            &journal.events,
        );
    }
    let saved = journal.save();
    let failure = failure.or(saved.err());
    if let Some(error) = &failure {
        journal.events.emit(Event::Failed {
            message: error.message.clone(),
            hint: error.hint.clone(),
        });
    }
    journal.events.emit(Event::Finished {
        status,
        headline: journal.run.headline(),
    });
    match failure {
        Some(error) => Err(error),
        None => Ok(journal.run),
    }
}

fn status_after(error: &Error) -> Status {
    match error.kind {
        ErrorKind::OutOfTime => Status::Limit,
        ErrorKind::Stopped => Status::Stopped,
        _ => Status::Failed,
    }
}

/// Merges a finished run if the user gave `--merge`, or if Ralph made the repository.
pub(super) fn merge_if_wanted(
    project: &Project,
    state: &State,
    run: &mut Run,
    settings: &Settings,
    events: &Events,
) {
    let is_wanted = if run.status == Status::Done {
        state.made_repository || run.input.options.merge
    } else {
        // Unverified work is merged only where it can harm no file of the user's.
        state.made_repository && project.work_of(run).began_with_only_the_intent()
    };
    if !is_wanted || run.git.merged {
        return;
    }
    match merge_loaded_runs(
        project,
        std::slice::from_mut(run),
        &settings.project,
        MergeStyle::KeepCommits,
        events,
    ) {
        Ok(true) => events.note(format!("Merged {} into your checkout.", run.git.branch)),
        Ok(false) => {}
        Err(error) => events.warn(format!("the run was not merged: {error}. {}", error.hint)),
    }
}
