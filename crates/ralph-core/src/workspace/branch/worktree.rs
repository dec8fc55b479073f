//! The files that link a worktree and its repository to each other, and what they say about who owns it.
//!
//! The worktree's `.git` file names its administrative folder. The `gitdir` file there points back.

use std::fs;
use std::path::{Path, PathBuf};

use super::Branch;
use crate::workspace::disk::write_line;
use crate::{Error, Result};

impl Branch {
    /// The administrative folder that the worktree's `.git` file names, if that folder exists.
    fn linked_admin_folder(&self) -> Option<PathBuf> {
        let link = fs::read_to_string(self.worktree.join(".git")).ok()?;
        let target = link.strip_prefix("gitdir:")?.trim();
        self.worktree.join(target).canonicalize().ok()
    }

    /// Whether the worktree's folder belongs to another repository.
    /// A copied repository has the original's state file, which names the original's worktrees.
    pub(crate) fn worktree_belongs_to_another_repository(&self) -> bool {
        if self.worktree.join(".git").is_dir() {
            return true;
        }
        let own = self.admin_folder().canonicalize().ok();
        self.linked_admin_folder()
            .is_some_and(|linked| own != Some(linked))
    }

    pub(super) fn worktree_has_files(&self) -> bool {
        self.worktree
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some())
    }

    /// Links the worktree to the repository again, after the repository was moved or `git worktree prune` ran.
    /// The project's files in the worktree do not change.
    pub(crate) fn relink_worktree(&self) -> Result<()> {
        let is_orphaned = self.worktree_has_files()
            && !self.worktree_belongs_to_another_repository()
            && self.linked_admin_folder().is_none();
        if !is_orphaned {
            return Ok(());
        }
        self.write_links(&self.worktree)?;
        let index_file = self.admin_folder().join("index");
        if !index_file.exists()
            && let Some(tip) = self.tip()
        {
            let mut index = git2::Index::open(&index_file)?;
            index.read_tree(&self.repository.find_commit(tip)?.tree()?)?;
            index.write()?;
        }
        Ok(())
    }

    /// Makes `worktree` a worktree of this branch, with the files that git itself would write.
    /// libgit2 would write an absolute `commondir`, which breaks `git log --all` once the repository is moved.
    pub(super) fn write_links(&self, worktree: &Path) -> Result<()> {
        let admin_folder = self.admin_folder();
        fs::create_dir_all(&admin_folder).map_err(Error::at_path(&admin_folder))?;
        let head_file = admin_folder.join("HEAD");
        if !head_file.exists() {
            write_line(&head_file, &format!("ref: {}", self.reference))?;
        }
        let git_file = worktree.join(".git");
        write_line(&admin_folder.join("commondir"), "../..")?;
        write_line(&admin_folder.join("gitdir"), &git_file.to_string_lossy())?;
        write_line(&git_file, &format!("gitdir: {}", admin_folder.display()))
    }

    /// Whether the checkout, or a worktree of the user's, is on the run's branch.
    pub(crate) fn is_checked_out_elsewhere(&self) -> Result<bool> {
        let main_git_folder = self.repository.commondir();
        let mut git_folders = Vec::new();
        if let Ok(worktrees) = main_git_folder.join("worktrees").read_dir() {
            git_folders.extend(worktrees.flatten().map(|entry| entry.path()));
        }
        git_folders.retain(|folder| *folder != self.admin_folder());
        git_folders.push(main_git_folder.to_owned());
        for folder in git_folders {
            let head = fs::read_to_string(folder.join("HEAD"))?;
            if head.trim().strip_prefix("ref: ") == Some(&self.reference) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
