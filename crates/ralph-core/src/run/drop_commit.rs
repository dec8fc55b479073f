//! `ralph drop`: takes one commit out of a run. No model is needed.

use std::rc::Rc;

use git2::{Oid, Repository};

use super::assembly::{LockedRun, OptionFiles, Startup, assemble, open_with_fsync};
use super::{Journal, Judge, commit, hand_edits, verdicts};
use crate::checks::build;
use crate::event::Events;
use crate::stop::StopSignal;
use crate::verdict::Rerun;
use crate::workspace::{Branch, Identity, Workspace, history, uncommitted_paths};
use crate::{Error, Event, Project, Result, Run, Settings, Status};

/// A run's history without one commit. The new commits exist, but the branch has not moved to them.
struct NewHistory {
    dropped: Oid,
    old_tip: Oid,
    new_tip: Oid,
    /// Each commit after the dropped one, with its copy.
    copies: Vec<(Oid, Oid)>,
}

/// Replays the run's commits without the one named `name`, and checks the result.
///
/// Returns the run, and the git reference that keeps its old tip.
pub fn drop_commit(project: &Project, settings: Settings, name: &str) -> Result<(Run, String)> {
    let run = project.runs().latest()?;
    let lock = project.store().lock_run(&run.feature)?;
    let mut project = project.for_run(&run);
    project.repository = Some(Rc::new(open_with_fsync(&project)?));
    let new_history = replay_without(name, &project, &run)?;

    let (mut judge, mut workspace, mut journal) =
        open_run(project, settings, LockedRun { run, lock })?;
    journal.run.take_up();
    let was_finished = journal.run.status.is_finished();
    let backup = switch_to(&new_history, &mut judge, &mut workspace, &mut journal)?;

    let assessment = verdicts::update(&mut judge, &workspace, &mut journal, Rerun::Everything)?;
    let builds =
        build::new_failure(&mut judge.checker, &workspace.base, &workspace.head)?.is_none();
    // A second reading or the holdout needs a resume.
    let has_work_left = !assessment.goals.is_empty()
        || !assessment.awaiting_reading.is_empty()
        || !judge.criteria.holdout.is_empty();
    if was_finished && builds && !has_work_left {
        verdicts::prepare_report(&mut judge, &workspace, &mut journal)?;
        journal.run.status = journal.run.results.done_or_unverified();
    }
    journal.save()?;
    journal.events.emit(Event::Finished {
        status: journal.run.status,
        headline: journal.run.headline(),
    });
    Ok((journal.run, backup))
}

/// Makes the new commits. If that fails, the run and its branch are as they were.
fn replay_without(name: &str, project: &Project, run: &Run) -> Result<NewHistory> {
    let repository = project.git()?;
    let branch = Branch::for_run(repository, run);
    let old_tip = match branch.tip() {
        Some(tip) if !run.git.cleaned => tip,
        _ => {
            let message = format!("{} is gone", run.git.branch);
            return Err(Error::setup(message, "`ralph runs` lists the runs."));
        }
    };
    let commits = history::commits_between(repository, run.git.base.parse()?, old_tip)?;
    let Some(position) = find_commit(repository, name, &commits) else {
        return Err(Error::setup(
            format!("{name} is not one of the commits of {}", run.git.branch),
            format!(
                "`git log --oneline {:.7}..{}` lists them.",
                run.git.base, run.git.branch
            ),
        ));
    };
    branch.relink_worktree()?;
    if branch.has_worktree() && !uncommitted_paths(&branch.open_worktree()?)?.is_empty() {
        return Err(Error::setup(
            format!("{} has uncommitted edits", run.git.worktree.display()),
            "Nothing was changed. Commit or stash them there first.",
        ));
    }
    let identity = Identity::from_git_settings(Some(repository), &project.environment)?;
    if history::has_a_merge(repository, &commits[position..]) {
        return Err(Error::setup(
            format!("{name} is a merge, or a merge follows it"),
            "Nothing was changed. Run `git revert` in the worktree, or use `ralph revise`.",
        ));
    }
    let dropped = commits[position];
    let later = &commits[position + 1..];
    let parent = repository.find_commit(dropped)?.parent_id(0)?;
    let hint = "Drop that commit first, or use `ralph revise`.";
    let new_tip = history::replay(repository, &identity, later, parent, hint)?;
    let copies = history::commits_between(repository, parent, new_tip)?;
    Ok(NewHistory {
        dropped,
        old_tip,
        new_tip,
        copies: later.iter().copied().zip(copies).collect(),
    })
}

/// The position in `commits` of the commit that git knows as `name`.
fn find_commit(repository: &Repository, name: &str, commits: &[Oid]) -> Option<usize> {
    let commit = repository
        .revparse_single(name)
        .ok()?
        .peel_to_commit()
        .ok()?;
    commits.iter().position(|id| *id == commit.id())
}

/// Builds the run's parts, and takes in the commits that a person has made on its branch.
fn open_run(
    project: Project,
    settings: Settings,
    mut locked: LockedRun,
) -> Result<(Judge, Workspace, Journal)> {
    // The state is read again, since it may have changed before the lock was taken.
    let mut state = project.runs().state()?;
    let feature = &locked.run.feature;
    if let Some(position) = state.runs.iter().position(|run| run.feature == *feature) {
        locked.run = state.runs.remove(position);
    }
    let intent = project.runs().intent_of(&locked.run)?;
    let flags = locked.run.input.options.clone();
    let options = flags.or(settings.configured.clone());
    let mut startup = Startup {
        project,
        settings,
        state,
        events: Events::silent(),
        stop: StopSignal::default(),
    };
    let files = OptionFiles::load(&mut startup, options, &intent)?;
    let (mut judge, mut workspace, mut journal) = assemble(startup, files, intent, locked)?;
    journal.events.log_to(&journal.file("events.jsonl"))?;
    commit::recover(&workspace, &mut journal)?;
    workspace.branch.await_worktree()?;
    hand_edits::adopt(&mut judge, &mut workspace, &mut journal)?;
    Ok((judge, workspace, journal))
}

/// Moves the run, its branch and its worktree to the new history. Returns the reference that keeps the old tip.
fn switch_to(
    new_history: &NewHistory,
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<String> {
    let NewHistory {
        dropped,
        old_tip,
        new_tip,
        ..
    } = *new_history;
    for (commit, copy) in &new_history.copies {
        journal.run.git.record_copy(*commit, *copy);
    }
    let backup = format!(
        "refs/ralph/{}/before-drop-{dropped:.7}",
        journal.run.feature
    );
    workspace
        .repository
        .reference(&backup, old_tip, true, "ralph drop")?;
    let subject = history::subject(&workspace.repository, dropped)?;

    let old_tree = workspace.head.clone();
    workspace.head = old_tree.at_commit(new_tip)?;
    workspace.commit = new_tip;
    hand_edits::follow_new_tip(judge, workspace, journal)?;
    let reason = format!("the commit \"{subject}\" was dropped");
    journal.run.status = journal.stop_with(Status::Stopped, &reason);
    journal.run.git.branch_still_at = Some(old_tip.to_string());
    journal.run.results.requirements.clear();
    journal.save()?;
    commit::move_branch(&old_tree, workspace, journal)?;
    journal
        .events
        .note(format!("Dropped {dropped:.7} {subject}"));
    Ok(backup)
}
