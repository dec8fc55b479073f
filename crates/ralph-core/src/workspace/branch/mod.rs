//! A run's branch, and the git worktree in which the user can look at it.
//!
//! Ralph writes to the worktree only after a commit. So any other change in the worktree is a person's work.

mod fill;
mod hand_edits;
mod worktree;

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::rc::Rc;
use std::thread::JoinHandle;

use git2::{Oid, Repository};

use super::disk::{checkout_options, stage_or_remove};
use super::{Snapshot, Watch};
use crate::{Error, Result, Run};

pub(crate) struct Branch {
    repository: Rc<Repository>,
    /// The branch's full name, which begins with `refs/heads/`.
    reference: String,
    worktree: PathBuf,
    /// Git's name for the worktree.
    worktree_name: String,
    watched: RefCell<Option<WatchedWorktree>>,
    /// The thread that fills a new worktree, until it is joined.
    filling: RefCell<Option<JoinHandle<Result<()>>>>,
}

/// A worktree that was found to hold exactly `tree`, and that has been watched since.
struct WatchedWorktree {
    tree: Oid,
    watch: Watch,
    /// Kept open, since a large index is slow to read.
    repository: Rc<Repository>,
}

impl Branch {
    /// Neither the branch nor the worktree needs to exist yet.
    pub(crate) fn for_run(repository: &Rc<Repository>, run: &Run) -> Self {
        Self {
            repository: Rc::clone(repository),
            reference: format!("refs/heads/{}", run.git.branch),
            worktree: run.git.worktree.clone(),
            worktree_name: format!("ralph-{}", run.feature),
            watched: RefCell::default(),
            filling: RefCell::default(),
        }
    }

    /// The branch's name as the user types it.
    fn short_name(&self) -> &str {
        self.reference.trim_start_matches("refs/heads/")
    }

    /// The worktree's administrative folder, `.git/worktrees/NAME`. Git keeps its HEAD and its index there.
    fn admin_folder(&self) -> PathBuf {
        let worktrees = self.repository.commondir().join("worktrees");
        worktrees.join(&self.worktree_name)
    }

    /// The branch's last commit, or `None` if there is no such branch.
    pub(crate) fn tip(&self) -> Option<Oid> {
        self.repository.refname_to_id(&self.reference).ok()
    }

    /// The last commit of the run's branch. If the branch is gone, the last commit in the run's state.
    pub(crate) fn last_commit_of(repository: &Rc<Repository>, run: &Run) -> Result<Oid> {
        let recorded = run.git.head.parse()?;
        Ok(Self::for_run(repository, run).tip().unwrap_or(recorded))
    }

    /// Points the branch at `commit`, and creates the branch if needed. The worktree's files do not change.
    pub(crate) fn move_to(&self, commit: Oid) -> Result<()> {
        let force = true;
        self.repository
            .reference(&self.reference, commit, force, "ralph")?;
        Ok(())
    }

    pub(crate) fn delete(&self) -> Result<()> {
        if let Ok(mut reference) = self.repository.find_reference(&self.reference) {
            reference.delete()?;
        }
        Ok(())
    }

    /// Removes the lock files that git leaves when it is killed. The caller must hold the run's lock.
    pub(crate) fn remove_stale_locks(&self) {
        let git_folder = self.repository.commondir();
        let _ = fs::remove_file(git_folder.join(format!("{}.lock", self.reference)));
        let _ = fs::remove_file(self.admin_folder().join("index.lock"));
    }

    pub(crate) fn has_worktree(&self) -> bool {
        Repository::open(&self.worktree).is_ok()
    }

    /// Opens the worktree. Fails if a person has switched it to another branch.
    pub(crate) fn open_worktree(&self) -> Result<Repository> {
        let worktree = Repository::open(&self.worktree)?;
        let is_on_branch = worktree
            .find_reference("HEAD")
            .is_ok_and(|head| head.symbolic_target_bytes() == Some(self.reference.as_bytes()));
        if is_on_branch {
            return Ok(worktree);
        }
        let folder = self.worktree.display();
        let branch = self.short_name();
        Err(Error::setup(
            format!("the worktree {folder} is no longer on {branch}"),
            format!(
                "Nothing was changed. Put your work there on a branch, then run `git switch {branch}` in it."
            ),
        ))
    }

    /// Opens the worktree to check its branch, but prefers the handle that has already read the index.
    fn open_worktree_cached(&self) -> Result<Rc<Repository>> {
        let opened = self.open_worktree()?;
        Ok(match &*self.watched.borrow() {
            Some(watched) => Rc::clone(&watched.repository),
            None => Rc::new(opened),
        })
    }

    pub(crate) fn remove_worktree(&self) -> Result<()> {
        self.watched.take();
        let folders = [
            self.worktree.clone(),
            self.unfinished_worktree(),
            self.admin_folder(),
        ];
        for folder in folders {
            if folder.exists() {
                fs::remove_dir_all(&folder).map_err(Error::at_path(&folder))?;
            }
        }
        Ok(())
    }

    /// Updates the worktree from `old` to `new`. Only the files that differ are written.
    pub(crate) fn update_worktree(&self, old: &Snapshot, new: &Snapshot) -> Result<()> {
        self.await_worktree()?;
        let worktree = self.open_worktree_cached()?;
        let paths = new.changed_from_root_since(old);
        if paths.is_empty() {
            return Ok(());
        }
        let tree = worktree.find_tree(new.id())?;
        let mut options = checkout_options(&paths)?;
        options.remove_untracked(true).update_index(false);
        worktree.checkout_tree(tree.as_object(), Some(&mut options))?;
        if let Some(watched) = self.watched.borrow_mut().as_mut()
            && watched.tree == old.id()
        {
            watched.tree = new.id();
        }
        stage_or_remove(&worktree, &tree, &paths)
    }
}
