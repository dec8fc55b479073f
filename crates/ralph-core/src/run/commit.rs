//! One step, one commit. It is in the state before it is on the branch, so a resume adopts it and never repeats it.

use super::Judge;
use super::{Journal, people};
use crate::checks;
use crate::gate::Ready;
use crate::verdict::Landed;
use crate::work::Step;
use crate::workspace::{Snapshot, Workspace};
use crate::{Commit, Event, Result, code, one_line};

/// A candidate that passed the gate, with what it brings.
pub(super) struct Accepted {
    pub step: Step,
    pub ready: Ready,
    pub landed: Landed,
    /// What the user is to know of it.
    pub caveats: Vec<String>,
}

/// Records the step, and makes its commit if it changed anything.
pub(super) fn accept(
    accepted: &Accepted,
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let Accepted {
        step,
        ready,
        landed,
        caveats,
    } = accepted;
    workspace.branch.await_worktree()?;
    if people::take_hand_edits(judge, workspace, journal)? {
        journal.events.note(
            "The worktree changed during this attempt, so the step is taken again from there.",
        );
        journal.ledger.forget_attempts();
        return Ok(());
    }
    journal.ledger.note_step(step, landed);
    journal.notes().close(&step.goal.key)?;
    if !landed.has_commit {
        journal.events.note("The model found nothing to change.");
        return journal.save();
    }
    for (path, name) in &step.retires {
        journal.caveat(format!(
            "the generated test {name} in {path} was retired. {}",
            one_line(&step.goal.text, 100)
        ));
    }
    for caveat in caveats {
        journal.caveat(caveat.clone());
    }
    let tree = ready.tree();
    let mut sources = tree.changed(&workspace.head);
    sources.retain(|path| code::is_source(path));
    journal.plan().amend(tree, &sources, &[])?;
    journal.run.handover = None;
    record(tree, &ready.message, workspace, journal)?;
    journal.run.models_commits.insert(journal.run.head.clone());
    let canaries = judge.canaries();
    let holds_a_canary = |patch: String| canaries.iter().any(|canary| patch.contains(canary));
    if !canaries.is_empty() && tree.patch(&workspace.base).is_ok_and(holds_a_canary) {
        journal.events.warn("canary: the tree holds the text of a hidden example, so the holdout and the probes may show less than they seem to");
    }
    probe(tree, judge, journal)
}

/// Runs the probes, if the run has any, and tells the probe gap.
fn probe(tree: &Snapshot, judge: &mut Judge, journal: &mut Journal) -> Result<()> {
    if judge.standard.probes.is_empty() {
        return Ok(());
    }
    let probes =
        checks::examples::count_in_secret(&mut judge.checker, tree, &judge.standard.probes)?;
    let examples =
        checks::examples::count_in_secret(&mut judge.checker, tree, &judge.standard.intent.blocks)?;
    let gap = examples.share() - probes.share();
    journal.run.probe_gap = Some(gap);
    journal.events.emit(Event::Probed {
        passed: probes.passed,
        total: probes.total,
        gap,
    });
    Ok(())
}

/// Whatever else has changed in the journal is saved with the commit, in one write.
pub(super) fn record(
    tree: &Snapshot,
    message: &str,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let (old, run) = (workspace.head.clone(), &mut journal.run);
    workspace.commit(tree, message)?;
    let subject = message.lines().next().unwrap_or_default().to_owned();
    let commit = Commit {
        id: workspace.commit.to_string(),
        subject,
        iteration: run.iteration,
    };
    run.pending_from = Some(std::mem::replace(&mut run.head, commit.id.clone()));
    run.commits.push(commit.clone());
    run.merged = false;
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
    let Some(old) = journal
        .run
        .pending_from
        .as_deref()
        .map(str::parse)
        .transpose()?
    else {
        return Ok(());
    };
    if branch
        .tip()
        .is_some_and(|tip| tip == old || tip == workspace.commit)
    {
        return complete(&workspace.head.at(old)?, workspace, journal);
    }
    journal.run.pending_from = None;
    Ok(())
}
