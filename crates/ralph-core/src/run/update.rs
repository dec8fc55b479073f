//! Brings a run that `merge --all` has left onto the checkout's last commit.

use git2::Oid;

use crate::event::Events;
use crate::workspace::{self, Branch, Identity, history};
use crate::{Error, ErrorKind, Project, Result, Run};

/// Makes the run's commits again, up to the first that conflicts. The work of the rest is open again,
/// and the old tip stays under `refs/ralph/`. Only the state changes; recovery then moves the branch.
pub(super) fn onto_the_checkout(
    project: &Project,
    run: &mut Run,
    identity: &Identity,
    events: &Events,
) -> Result<()> {
    let repository = project.git()?;
    let Some((old_tip, onto)) = Branch::of(repository, run)
        .tip()
        .zip(workspace::head_commit(repository)?)
    else {
        return Ok(());
    };
    if project.has_hand_edits(run) {
        let message = format!("{} has uncommitted edits", run.worktree.display());
        return Err(Error::setup(
            message,
            "Nothing was changed. Commit or stash them there first.",
        ));
    }
    let kept = format!("refs/ralph/{}/before-update-{old_tip:.7}", run.feature);
    repository.reference(&kept, old_tip, true, "ralph resume")?;
    events.note(format!(
        "The run goes on from your last commit. Its branch as it was is kept as {kept}."
    ));
    let mut tip: Oid = onto;
    for commit in history::between(repository, run.base.parse()?, old_tip)? {
        match history::replay(repository, identity, &[commit], tip, "") {
            Ok(replayed) => tip = replayed,
            Err(conflict) if conflict.kind == ErrorKind::Checks => {
                let caveat = format!(
                    "{conflict}. It and the later ones were left in {kept}, and their requirements done anew"
                );
                events.warn(&caveat);
                run.caveats.push(caveat);
                break;
            }
            Err(error) => return Err(error),
        }
    }
    run.base = onto.to_string();
    run.head = tip.to_string();
    run.pending_from = Some(old_tip.to_string());
    run.reviews = 0;
    run.is_behind = false;
    Ok(())
}
