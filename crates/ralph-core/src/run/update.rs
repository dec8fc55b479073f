//! Brings a run that `merge --all` has left onto the checkout's last commit. No commit of a person's is dropped.

use git2::{Oid, Repository};

use crate::event::Events;
use crate::workspace::{self, Branch, Identity, history};
use crate::{Error, ErrorKind, Project, Result, Run};

/// The old tip stays under `refs/ralph/`. Only the state changes; recovery then moves the branch.
pub(super) fn onto_the_checkout(
    project: &Project,
    run: &mut Run,
    identity: &Identity,
    events: &Events,
) -> Result<()> {
    let repository = project.git()?;
    let Some((old_tip, onto)) = Branch::for_run(repository, run)
        .tip()
        .zip(workspace::head_commit(repository)?)
    else {
        return Ok(());
    };
    if project.work_of(run).has_hand_edits() {
        let message = format!("{} has uncommitted edits", run.git.worktree.display());
        return Err(Error::setup(
            message,
            "Nothing was changed. Commit or stash them there first.",
        ));
    }
    let fork = crate::workspace::follow::fork_point(run, repository, old_tip)?;
    let commits = history::commits_between(repository, fork, old_tip)?;
    let hint = format!(
        "Run `git merge {onto:.7}` in {}, resolve it and commit. Then run `ralph resume`.",
        run.git.worktree.display()
    );
    let kept = format!("refs/ralph/{}/before-update-{old_tip:.7}", run.feature);
    let mut caveat = None;
    let tip = if history::has_a_merge(repository, &commits) {
        // A replay would lose how the person resolved that merge, and a merge would bring back a base that is gone.
        if !history::contains(repository, onto, fork) {
            return Err(Error::setup(
                format!(
                    "{} has a merge, and your branch no longer has its base",
                    run.git.branch
                ),
                format!(
                    "Nothing was changed. Run `git rebase --rebase-merges --onto {onto:.7} {fork:.7}` in {}, then `ralph resume`.",
                    run.git.worktree.display()
                ),
            ));
        }
        let message = format!("Bring {} up to date\n", run.git.branch);
        history::merge(repository, identity, [old_tip, onto], &message, &hint)
            .map_err(for_the_user)?
    } else {
        let (tip, conflict) = replay(repository, identity, run, &commits, onto, &hint)?;
        caveat = conflict.map(|conflict| {
            format!(
                "{conflict}. It and the model's later commits were left in {kept}, and their requirements done anew"
            )
        });
        tip
    };
    repository.reference(&kept, old_tip, true, "ralph resume")?;
    events.note(format!(
        "The run goes on from your last commit. Its branch as it was is kept as {kept}."
    ));
    if let Some(caveat) = caveat {
        events.warn(&caveat);
        run.results.caveats.push(caveat);
    }
    run.git.base = onto.to_string();
    run.git.head = tip.to_string();
    run.git.pending_from = Some(old_tip.to_string());
    run.reviews = 0;
    Ok(())
}

/// Makes `commits` again on `onto`. The model's are left out from the first that conflicts, which is given too.
/// A person's commit that conflicts is an error.
fn replay(
    repository: &Repository,
    identity: &Identity,
    run: &mut Run,
    commits: &[Oid],
    onto: Oid,
    hint: &str,
) -> Result<(Oid, Option<Error>)> {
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
            Err(error) => return Err(for_the_user(error)),
        }
    }
    Ok((tip, conflict))
}

/// A conflict that only the user can resolve is no failed check.
fn for_the_user(conflict: Error) -> Error {
    Error::setup(conflict.message, conflict.hint)
}
