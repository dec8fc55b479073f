//! One step, one commit. It is in the state before it is on the branch, so a resume adopts it and never repeats it.

use super::{Journal, people};
use crate::state::GeneratedTest;
use crate::verify::{Ready, Verifier};
use crate::work::{Check, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{Commit, Event, Result};

pub(super) fn accept(
    step: &Step,
    ready: &Ready,
    verifier: &mut Verifier,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<()> {
    workspace.branch.await_worktree()?;
    if people::take_hand_edits(verifier, workspace, journal)? {
        journal.events.note("The worktree changed during this attempt, so the step is taken again from there.");
        journal.ledger.forget_attempts();
        return Ok(());
    }
    let tree = ready.tree();
    let test = step.checks.iter().find_map(|check| match check {
        Check::Test(path, names) if step.test.as_ref() == Some(path) => Some(GeneratedTest {
            path: path.clone(),
            requirement: step.goal.key.clone(),
            cases: Vec::new(),
            names: names.clone(),
        }),
        _ => None,
    });
    journal.ledger.note_commit(step, test);
    for (path, name) in &step.retires {
        journal.caveat(format!(
            "the generated test {name} in {path} was retired. {}",
            crate::one_line(&step.goal.text, 100)
        ));
    }
    journal.plan().amend(
        tree,
        &tree.changed(&workspace.head).into_iter().filter(|path| crate::code::is_source(path)).collect::<Vec<_>>(),
        &[],
    )?;
    journal.notes().close(&step.goal.key)?;
    record(tree, &ready.message, workspace, journal)?;
    let secrets = verifier.standard.secrets();
    if !secrets.is_empty()
        && tree.patch(&workspace.base).is_ok_and(|patch| secrets.iter().any(|secret| patch.contains(secret)))
    {
        journal.events.warn("canary: the tree holds the text of a hidden example, so the holdout and the probes may show less than they seem to");
    }
    probe(tree, verifier, journal)
}

/// Whatever else has changed in the journal is saved with the commit, in one write.
pub(super) fn record(tree: &Snapshot, message: &str, workspace: &mut Workspace, journal: &mut Journal) -> Result<()> {
    let (old, run) = (workspace.head.clone(), &mut journal.run);
    workspace.commit(tree, message)?;
    let subject = message.lines().next().unwrap_or_default().to_owned();
    let commit = Commit { id: workspace.commit.to_string(), subject, iteration: run.iteration };
    run.pending_from = Some(std::mem::replace(&mut run.head, commit.id.clone()));
    run.commits.push(commit.clone());
    (run.merged, run.handover) = (false, None);
    journal.save()?;
    journal.events.emit(Event::Committed(commit));
    complete(&old, workspace, journal)
}

pub(super) fn complete(old: &Snapshot, workspace: &Workspace, journal: &mut Journal) -> Result<()> {
    workspace.catch_up(old)?;
    journal.run.pending_from = None;
    journal.save()
}

/// Brings the branch and the worktree to what the state says, wherever the last process was cut off.
pub(super) fn recover(workspace: &Workspace, journal: &mut Journal) -> Result<()> {
    let branch = &workspace.branch;
    branch.clear_locks();
    if branch.tip().is_none() {
        branch.move_to(workspace.commit)?;
    }
    if journal.run.worktree_ready {
        branch.relink()?;
    }
    if !journal.run.worktree_ready || !branch.has_worktree() {
        journal.run.worktree_ready = false;
        journal.save()?;
        branch.clear_for_worktree()?;
        journal.run.worktree_ready = true;
        journal.save()?;
        branch.begin_worktree(&workspace.head)?;
    }
    let Some(old) = journal.run.pending_from.as_deref().map(str::parse).transpose()? else { return Ok(()) };
    if branch.tip().is_some_and(|tip| tip == old || tip == workspace.commit) {
        return complete(&workspace.head.at(old)?, workspace, journal);
    }
    journal.run.pending_from = None;
    Ok(())
}

fn probe(tree: &Snapshot, verifier: &mut Verifier, journal: &mut Journal) -> Result<()> {
    let (probes, intent) = (verifier.standard.probes.clone(), verifier.standard.intent.clone());
    if !probes.is_empty() {
        let share = |(passed, total): (usize, usize)| if total == 0 { 1.0 } else { passed as f64 / total as f64 };
        let (passed, total) = verifier.count_unlogged(tree, &probes)?;
        let gap = share(verifier.count_unlogged(tree, &intent.blocks)?) - share((passed, total));
        journal.run.probe_gap = Some(gap);
        journal.events.emit(Event::Probed { passed, total, gap });
    }
    Ok(())
}
