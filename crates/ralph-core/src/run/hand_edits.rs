//! What a person does in the run's worktree or on its branch.

use super::{Journal, Judge, commit};
use crate::Result;
use crate::text::one_line;
use crate::verdict::generated_tests;
use crate::workspace::{Workspace, follow};

/// Adopts a person's commits, and makes a commit of their uncommitted edits. Returns whether there were any.
pub(super) fn adopt(
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<bool> {
    if workspace.branch.is_filling_worktree() {
        return Ok(false);
    }
    workspace.branch.await_worktree()?;
    if !workspace.branch.has_worktree() || workspace.branch.tip().is_none() {
        commit::recover(workspace, journal)?;
        workspace.branch.await_worktree()?;
    }
    let has_moved = workspace.adopt_moved_branch()?;
    if has_moved {
        follow_new_tip(judge, workspace, journal)?;
        let note = "The branch has moved; the run goes on from there.";
        journal.events.note(note);
    }
    let Some(edited) = workspace.branch.find_hand_edits(&workspace.head)? else {
        return Ok(has_moved);
    };
    workspace.branch.require_no_unfinished_operation()?;
    commit::commit_tree(&edited, "Keep the edits made by hand\n", workspace, journal)?;
    Ok(true)
}

/// Adopts a person's edits just before a step is committed. Returns whether there were any. If so, the step's
/// candidate lacks them, and must not be committed.
pub(super) fn came_during_the_step(
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<bool> {
    workspace.branch.await_worktree()?;
    if !adopt(judge, workspace, journal)? {
        return Ok(false);
    }
    let note = "The worktree changed during this attempt, so the step is taken again from there.";
    journal.events.note(note);
    journal.ledger.forget_attempts();
    Ok(true)
}

/// Brings the run up to date with a branch that has moved. The goal of a commit that is gone opens again, unless one
/// of its tests is still there.
pub(super) fn follow_new_tip(
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let gone = follow::adopt_commits(&mut journal.run, &workspace.repository, workspace.commit)?;
    workspace.base = workspace.base.at_commit(journal.run.git.base.parse()?)?;
    judge.criteria.base = workspace.base.clone();
    judge.criteria.inherited_examples = journal.inherited_examples(&judge.criteria.intent)?;
    let is_gone = |title: &str| {
        gone.iter()
            .any(|commit| commit.subject == one_line(title, 72))
    };
    for key in journal.ledger.goals_with_step(&is_gone) {
        let tests = journal.ledger.tests_of(&key);
        if generated_tests::as_checks(tests, &judge.checker.toolchain, &workspace.head).is_empty() {
            journal.ledger.reopen(&key);
        }
    }
    Ok(())
}
