//! Brings a run's record up to date with its branch, after a person has committed, merged or rebased there.

use git2::{Oid, Repository};

use super::{head_commit, history};
use crate::{Commit, Result, Run};

/// The commit that `run` begins from, if its branch is at `tip`.
///
/// After a merge or a rebase, that is where the branch diverges from the checkout's history. But if the checkout has
/// merged the run's own work, the run keeps its old base.
pub(crate) fn fork_point(run: &Run, repository: &Repository, tip: Oid) -> Result<Oid> {
    let base: Oid = run.git.base.parse()?;
    let checkout = head_commit(repository)?;
    let Some(fork) = checkout.and_then(|head| repository.merge_base(head, tip).ok()) else {
        return Ok(base);
    };
    let mut own_commits = run.git.commits.iter().filter_map(|own| own.id.parse().ok());
    let holds_own_work = own_commits.any(|own| history::contains(repository, fork, own));
    let has_moved_on = fork != tip && history::contains(repository, fork, base);
    let has_lost_its_base = !history::contains(repository, tip, base);
    if (has_moved_on || has_lost_its_base) && !holds_own_work {
        Ok(fork)
    } else {
        Ok(base)
    }
}

/// Records the branch's commits up to `tip` as the commits of `run`. Returns the earlier commits that are now gone.
pub(crate) fn adopt_commits(
    run: &mut Run,
    repository: &Repository,
    tip: Oid,
) -> Result<Vec<Commit>> {
    let base = fork_point(run, repository, tip)?;
    let mut gone = std::mem::take(&mut run.git.commits);
    for commit in history::commits_between(repository, base, tip)? {
        let id = commit.to_string();
        let subject = history::subject(repository, commit)?;
        let by_id = gone.iter().position(|old| old.id == id);
        let by_subject = gone.iter().position(|old| old.subject == subject);
        let iteration = match by_id.or(by_subject) {
            Some(position) => gone.remove(position).iteration,
            None => run.activity.iteration,
        };
        run.git.commits.push(Commit {
            id,
            subject,
            iteration,
        });
    }
    run.git.base = base.to_string();
    run.git.head = tip.to_string();
    Ok(gone)
}
