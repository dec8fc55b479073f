//! What git can tell of one run: its changes, and whether the checkout has them.

use git2::{Oid, Repository};

use super::{Patch, Project};
use crate::workspace::merge::{self, copied_tip, head_has_changes, is_only_viewing_run};
use crate::workspace::{self, Branch, Snapshot, history};
use crate::{Result, Run};

#[derive(Clone, Copy)]
pub struct RunWork<'a> {
    pub(super) project: &'a Project,
    pub(super) run: &'a Run,
}

impl<'a> RunWork<'a> {
    /// The last commit of the run's branch.
    pub(super) fn tip(self) -> Result<Oid> {
        Branch::last_commit_of(self.project.git()?, self.run)
    }

    /// All that the run has committed.
    pub fn whole_patch(self) -> Result<Patch<'a>> {
        self.patch_since(self.run.git.base.parse()?)
    }

    /// What the run has committed, and the checkout has not merged.
    pub fn unmerged_patch(self) -> Result<Patch<'a>> {
        self.patch_since(self.last_merged_commit()?)
    }

    fn patch_since(self, commit: Oid) -> Result<Patch<'a>> {
        let repository = self.project.git()?;
        let old = repository.find_commit(commit)?.tree_id();
        let new = repository.find_commit(self.tip()?)?.tree_id();
        let diff = workspace::diff_with_renames(repository, old, new)?;
        Ok(Patch { repository, diff })
    }

    /// The run's latest commit that the checkout has merged, or else its base.
    fn last_merged_commit(self) -> Result<Oid> {
        let git = self.project.git()?;
        let base = self.run.git.base.parse()?;
        for commit in history::commits_between(git, base, self.tip()?)?
            .into_iter()
            .rev()
        {
            if self.is_in_the_checkout(commit)? && !is_only_viewing_run(git, commit)? {
                return Ok(commit);
            }
        }
        Ok(base)
    }

    /// The best attempt of a run that has stopped short. No commit holds it.
    pub fn best_attempt(self) -> Result<Option<Patch<'a>>> {
        let handover = self.run.handover.as_ref();
        let Some(name) = handover.and_then(|handover| handover.best_attempt.as_ref()?.file_name())
        else {
            return Ok(None);
        };
        let path = self.project.run_file(self.run, &name.to_string_lossy());
        // A person may have moved the file away.
        let patch = std::fs::read(&path).unwrap_or_default();
        if patch.is_empty() {
            return Ok(None);
        }
        Ok(Some(Patch {
            repository: self.project.git()?,
            diff: git2::Diff::from_buffer(&patch)?,
        }))
    }

    /// Whether the run's branch has commits that the checkout lacks.
    pub fn has_unmerged_commits(self) -> Result<bool> {
        let Some(tip) = Branch::for_run(self.project.git()?, self.run).tip() else {
            return Ok(false);
        };
        Ok(self.has_commits(tip) && !self.is_in_the_checkout(tip)?)
    }

    /// Whether the checkout has the run's work on a branch of the user's.
    /// Checking out the run's branch does not count.
    pub(crate) fn is_merged(self) -> Result<bool> {
        let tip = self.tip()?;
        Ok(self.has_commits(tip)
            && self.is_in_the_checkout(tip)?
            && !is_only_viewing_run(self.project.git()?, tip)?)
    }

    /// Whether the run's work was merged, and the checkout has since undone or changed it.
    pub(crate) fn was_undone(self) -> Result<bool> {
        let tip = self.tip()?;
        let is_still_there = self.checkout_has_the_same_changes(tip)?;
        Ok(self.has_commits(tip) && !self.has_unmerged_commits()? && !is_still_there)
    }

    /// Whether `merge --all` has left the run out, and nobody has merged it or brought it up to date since.
    pub(crate) fn is_behind(self) -> Result<bool> {
        if !self.run.git.is_behind || !self.has_unmerged_commits()? {
            return Ok(false);
        }
        let git = self.project.git()?;
        let tip = self.tip()?;
        Ok(workspace::head_commit(git)?.is_some_and(|head| !history::contains(git, tip, head)))
    }

    /// Whether the run began from no file but its intent and Ralph's settings.
    pub(crate) fn began_with_only_the_intent(self) -> bool {
        let Ok(base) = self.base() else {
            return false;
        };
        let intents = &self.run.input.intents;
        base.paths()
            .all(|path| path == "ralph.toml" || intents.contains(&self.project.root.join(path)))
    }

    /// Whether a person has changed the run's worktree since its last commit.
    pub fn has_hand_edits(self) -> bool {
        !self.hand_edits().is_empty()
    }

    pub(super) fn hand_edits(self) -> Vec<String> {
        let Ok(worktree) = Repository::open(&self.run.git.worktree) else {
            return Vec::new();
        };
        workspace::uncommitted_paths(&worktree).unwrap_or_default()
    }

    fn base(self) -> Result<Snapshot> {
        Snapshot::from_commit(self.project.git()?, self.run.git.base.parse()?, "")
    }

    fn has_commits(self, tip: Oid) -> bool {
        tip.to_string() != self.run.git.base
    }

    /// The checkout may have the commits themselves, Ralph's copy of them, or a copy that the user made.
    fn is_in_the_checkout(self, tip: Oid) -> Result<bool> {
        let git = self.project.git()?;
        Ok(merge::is_merged(git, tip)?
            || copied_tip(git, self.run)? == Some(tip)
            || self.checkout_has_the_same_changes(tip)?)
    }

    fn checkout_has_the_same_changes(self, tip: Oid) -> Result<bool> {
        let base = self.run.git.base.parse()?;
        Ok(head_has_changes(self.project.git()?, base, tip).unwrap_or(false))
    }
}

pub fn commit_message(project: &Project, commit: &str) -> Result<String> {
    let commit = project.git()?.find_commit(commit.parse()?)?;
    Ok(String::from_utf8_lossy(commit.message_bytes()).into_owned())
}
