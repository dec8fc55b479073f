//! The git state of a live run.

use std::rc::Rc;

use git2::{Oid, Repository};

use super::{Branch, Identity, Snapshot};
use crate::Result;

pub(crate) struct Workspace {
    pub repository: Rc<Repository>,
    pub identity: Identity,
    pub branch: Branch,
    /// The tree that the run began from.
    pub base: Snapshot,
    /// The run's last commit.
    pub commit: Oid,
    /// The tree of the run's last commit.
    pub head: Snapshot,
}

impl Workspace {
    /// Commits `tree` on top of the last commit. The branch and the worktree do not move yet,
    /// so that the caller can first record the commit in the state.
    pub(crate) fn commit(&mut self, tree: &Snapshot, message: &str) -> Result<()> {
        tree.copy_objects_to(&self.repository)?;
        self.commit = self
            .identity
            .commit(&self.repository, tree.id(), &[self.commit], message)?;
        self.head = tree.clone();
        Ok(())
    }

    /// Moves the branch and the worktree to the last commit. `old` is the tree that the worktree holds.
    pub(crate) fn update_branch_and_worktree(&self, old: &Snapshot) -> Result<()> {
        self.branch.move_to(self.commit)?;
        self.branch.update_worktree(old, &self.head)
    }

    /// If a person has moved the branch, makes its new tip the last commit. Returns whether the branch had moved.
    pub(crate) fn adopt_moved_branch(&mut self) -> Result<bool> {
        let Some(tip) = self.branch.tip().filter(|tip| *tip != self.commit) else {
            return Ok(false);
        };
        self.head = self.head.at_commit(tip)?;
        self.commit = tip;
        Ok(true)
    }
}
