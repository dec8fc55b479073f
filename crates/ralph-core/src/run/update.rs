//! Moves a run that `merge --all` left out onto the checkout's last commit. A person's commits are never dropped.

use git2::{Oid, Repository};

use crate::event::Events;
use crate::workspace::{Branch, Identity, follow, head_commit, history};
use crate::{Error, ErrorKind, Project, Result, Run};

/// Changes only the run's record. [`super::commit::recover`] then moves the branch.
/// The old tip stays under `refs/ralph/`.
pub(super) fn move_onto_checkout(
    project: &Project,
    run: &mut Run,
    identity: &Identity,
    events: &Events,
) -> Result<()> {
    let repository = project.git()?;
    let Some(onto) = head_commit(repository)? else {
        return Ok(());
    };
    let Some(old_tip) = Branch::for_run(repository, run).tip() else {
        return Ok(());
    };
    if project.work_of(run).has_hand_edits() {
        let message = format!("{} has uncommitted edits", run.git.worktree.display());
        return Err(Error::setup(
            message,
            "Nothing was changed. Commit or stash them there first.",
        ));
    }
    let fork = follow::fork_point(run, repository, old_tip)?;
    let commits = history::commits_between(repository, fork, old_tip)?;
    let hint = format!(
        "Run `git merge {onto:.7}` in {}, resolve it and commit. Then run `ralph resume`.",
        run.git.worktree.display()
    );
    let backup = format!("refs/ralph/{}/before-update-{old_tip:.7}", run.feature);
    let mut conflict = None;
    let tip = if history::has_a_merge(repository, &commits) {
        // A replay would lose how the person resolved that merge, so the checkout is merged in.
        require_base_in_checkout(repository, run, fork, onto)?;
        let message = format!("Bring {} up to date\n", run.git.branch);
        history::merge(repository, identity, [old_tip, onto], &message, &hint)
            .map_err(as_setup_error)?
    } else {
        let replayed = replay(repository, identity, run, &commits, onto, &hint)?;
        conflict = replayed.conflict;
        replayed.tip
    };
    repository.reference(&backup, old_tip, true, "ralph resume")?;
    events.note(format!(
        "The run goes on from your last commit. Its branch as it was is kept as {backup}."
    ));
    if let Some(conflict) = conflict {
        let caveat = format!(
            "{conflict}. It and the model's later commits were left in {backup}, and their requirements done anew"
        );
        events.warn(&caveat);
        run.results.caveats.push(caveat);
    }
    run.git.base = onto.to_string();
    run.git.head = tip.to_string();
    run.git.branch_still_at = Some(old_tip.to_string());
    run.reviews = 0;
    Ok(())
}

/// If the user has rewritten history to drop the run's base, a merge would bring that commit back.
fn require_base_in_checkout(
    repository: &Repository,
    run: &Run,
    fork: Oid,
    onto: Oid,
) -> Result<()> {
    if history::contains(repository, onto, fork) {
        return Ok(());
    }
    Err(Error::setup(
        format!(
            "{} has a merge, and your branch no longer has its base",
            run.git.branch
        ),
        format!(
            "Nothing was changed. Run `git rebase --rebase-merges --onto {onto:.7} {fork:.7}` in {}, then `ralph resume`.",
            run.git.worktree.display()
        ),
    ))
}

struct Replayed {
    tip: Oid,
    /// The first conflict in a commit of the model's. That commit and the model's later ones were left out.
    conflict: Option<Error>,
}

/// Replays `commits` on `onto`. A conflict in a person's commit is an error.
fn replay(
    repository: &Repository,
    identity: &Identity,
    run: &mut Run,
    commits: &[Oid],
    onto: Oid,
    hint: &str,
) -> Result<Replayed> {
    let mut tip = onto;
    let mut conflict = None;
    for commit in commits {
        let is_the_models = run.git.is_the_models(*commit);
        if is_the_models && conflict.is_some() {
            continue;
        }
        match history::replay(repository, identity, &[*commit], tip, hint) {
            Ok(copy) => {
                run.git.record_copy(*commit, copy);
                tip = copy;
            }
            Err(error) if is_the_models && error.kind == ErrorKind::Checks => {
                conflict = Some(error);
            }
            Err(error) => return Err(as_setup_error(error)),
        }
    }
    Ok(Replayed { tip, conflict })
}

/// The user must resolve this conflict, so the exit code should not say that a check failed.
fn as_setup_error(conflict: Error) -> Error {
    Error::setup(conflict.message, conflict.hint)
}
