//! Commits a step.
//!
//! A commit is saved in the state before the branch moves to it. After a crash, [`recover`] finishes that move, so no
//! step is lost or done twice.

use super::{Journal, Judge, holdout};
use crate::gate::Ready;
use crate::verdict::StepResult;
use crate::work::Step;
use crate::workspace::{Snapshot, Workspace};
use crate::{Commit, Event, Result, code, one_line};

/// A candidate that has passed the gate.
pub(super) struct Accepted {
    pub step: Step,
    /// The tree and the commit message. Only the gate can make this.
    pub ready: Ready,
    /// What the ledger is to record of the step.
    pub result: StepResult,
    /// What the user must be told if this is committed.
    pub caveats: Vec<String>,
}

/// Records the step in the ledger, and makes its commit if it changed anything.
pub(super) fn commit_step(
    accepted: &Accepted,
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let step = &accepted.step;
    journal.ledger.record_step(step, &accepted.result);
    journal.notes().remove_topic(&step.goal.key)?;
    if !accepted.result.has_commit {
        journal.events.note("The model found nothing to change.");
        return journal.save();
    }
    for (path, name) in &step.retired_tests {
        journal.add_caveat(format!(
            "the generated test {name} in {path} was retired. {}",
            one_line(&step.goal.text, 100)
        ));
    }
    for caveat in &accepted.caveats {
        journal.add_caveat(caveat.clone());
    }
    let tree = accepted.ready.tree();
    let mut sources = tree.changed_since(&workspace.head);
    sources.retain(|path| code::is_source(path));
    journal.plan().update_files(tree, &sources, &[])?;
    journal.run.handover = None;

    commit_tree(tree, &accepted.ready.message, workspace, journal)?;

    journal
        .run
        .git
        .models_commits
        .insert(journal.run.git.head.clone());
    holdout::warn_of_a_leak(judge, workspace, journal);
    holdout::run_probes(judge, workspace, journal)
}

/// Makes `tree` the run's next commit. All other changes to the journal are saved with it, in one write.
pub(super) fn commit_tree(
    tree: &Snapshot,
    message: &str,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let old_tree = workspace.head.clone();
    // This writes the commit to git's objects. The branch does not move yet.
    workspace.commit(tree, message)?;
    let run = &mut journal.run;
    let commit = Commit {
        id: workspace.commit.to_string(),
        subject: message.lines().next().unwrap_or_default().to_owned(),
        iteration: run.activity.iteration,
    };
    run.git.branch_still_at = Some(run.git.head.clone());
    run.git.head = commit.id.clone();
    run.git.commits.push(commit.clone());
    run.git.merged = false;
    journal.save()?;
    journal.events.emit(Event::Committed(commit));
    move_branch(&old_tree, workspace, journal)
}

/// Moves the branch to the commit that the state names, and updates the worktree, which still has `old_tree`.
pub(super) fn move_branch(
    old_tree: &Snapshot,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    workspace.update_branch_and_worktree(old_tree)?;
    journal.run.git.branch_still_at = None;
    journal.save()
}

/// Makes the branch and the worktree match the saved state, wherever the last process was interrupted.
pub(super) fn recover(workspace: &Workspace, journal: &mut Journal) -> Result<()> {
    let branch = &workspace.branch;
    branch.remove_stale_locks();
    if branch.tip().is_none() {
        branch.move_to(workspace.commit)?;
    }
    if journal.run.git.worktree_ready {
        branch.relink_worktree()?;
    }
    if !journal.run.git.worktree_ready || !branch.has_worktree() {
        journal.run.git.worktree_ready = false;
        journal.save()?;
        branch.remove_old_worktree()?;
        journal.run.git.worktree_ready = true;
        journal.save()?;
        branch.start_filling_worktree(&workspace.head)?;
    }
    let Some(old_commit) = &journal.run.git.branch_still_at else {
        return Ok(());
    };
    let old_commit = old_commit.parse()?;
    let tip = branch.tip();
    if tip == Some(old_commit) || tip == Some(workspace.commit) {
        return move_branch(&workspace.head.at_commit(old_commit)?, workspace, journal);
    }
    // A person has moved the branch since, and the run follows them.
    journal.run.git.branch_still_at = None;
    Ok(())
}
