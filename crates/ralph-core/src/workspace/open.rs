//! The git side of a run that is at work.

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
    /// The run's last commit, and its tree.
    pub commit: Oid,
    pub head: Snapshot,
}

impl Workspace {
    /// Makes a commit of `tree` the last one. The branch and the worktree stay behind until [`Self::catch_up`].
    pub(crate) fn commit(&mut self, tree: &Snapshot, message: &str) -> Result<()> {
        tree.copy_to(&self.repository)?;
        self.commit = self
            .identity
            .commit(&self.repository, tree.id(), &[self.commit], message)?;
        self.head = tree.clone();
        Ok(())
    }

    /// Brings the branch, and the worktree from the tree `old`, to the last commit.
    pub(crate) fn catch_up(&self, old: &Snapshot) -> Result<()> {
        self.branch.move_to(self.commit)?;
        self.branch.follow(old, &self.head)
    }

    /// Goes on from where a person has moved the branch. False if nobody has.
    pub(crate) fn follow_branch(&mut self) -> Result<bool> {
        let Some(tip) = self.branch.tip().filter(|tip| *tip != self.commit) else {
            return Ok(false);
        };
        (self.commit, self.head) = (tip, self.head.at(tip)?);
        Ok(true)
    }
}
