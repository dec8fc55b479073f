//! Finds a person's work in a run's worktree, so that Ralph can commit it or at least not destroy it.

use std::path::Path;
use std::rc::Rc;

use git2::Repository;

use super::{Branch, WatchedWorktree};
use crate::paths::{is_dependency, is_key_file};
use crate::workspace::status::{
    file_matches_one_of, is_build_output, uncommitted_among, uncommitted_paths,
};
use crate::workspace::{Snapshot, Watch};
use crate::{Error, Result};

impl Branch {
    /// `head` with the changes that a person has made in the worktree, or `None` if there are none.
    pub(crate) fn find_hand_edits(&self, head: &Snapshot) -> Result<Option<Snapshot>> {
        let worktree = self.open_worktree_cached()?;
        let mut watched = self
            .watched
            .take()
            .filter(|watched| watched.tree == head.id());
        let touched = watched
            .as_mut()
            .and_then(|watched| watched.watch.take_touched());
        let mut paths = match touched {
            Some(paths) if paths.is_empty() => Vec::new(),
            // A change to a `.gitignore` can reveal files that nobody has touched.
            Some(paths) if !paths.iter().any(|path| path.ends_with(".gitignore")) => {
                uncommitted_among(&worktree, &Vec::from_iter(paths))?
            }
            _ => {
                // The watch starts first, so that an edit during the scan is not missed.
                watched = Some(self.start_watching(&worktree, head));
                uncommitted_paths(&worktree)?
            }
        };
        paths.retain(|path| may_commit_hand_edit(head, path));
        if paths.is_empty() {
            self.watched.replace(watched);
            return Ok(None);
        }
        let edited = head.with_files_from_disk(&self.worktree, paths)?;
        Ok((edited.id() != head.id()).then_some(edited))
    }

    fn start_watching(&self, worktree: &Rc<Repository>, head: &Snapshot) -> WatchedWorktree {
        let watch = Watch::start(&self.worktree, &|folder| {
            let relative = folder.strip_prefix(&self.worktree).unwrap_or(folder);
            holds_installed_packages(head, relative)
        });
        WatchedWorktree {
            tree: head.id(),
            watch,
            repository: Rc::clone(worktree),
        }
    }

    /// Fails if the worktree is on another branch, or if a person has left a merge or the like unfinished there.
    pub(crate) fn require_no_unfinished_operation(&self) -> Result<()> {
        if Repository::open(&self.worktree)?.state() != git2::RepositoryState::Clean {
            let folder = self.worktree.display();
            return Err(Error::setup(
                format!("a merge, rebase or the like is under way in {folder}"),
                "Nothing was changed. Finish or abort it, then run `ralph resume`.",
            ));
        }
        self.open_worktree()?;
        Ok(())
    }

    /// Finds a file that would be lost with the worktree. Ignored files count, and build output does not.
    pub(crate) fn find_unsaved_file(&self) -> Result<Option<String>> {
        if !self.worktree_has_files() {
            return Ok(None);
        }
        let worktree = self.open_worktree()?;
        let index = worktree.index()?;
        let tree = worktree.head()?.peel_to_tree()?;
        if let Some(path) = uncommitted_paths(&worktree)?.pop() {
            return Ok(Some(path));
        }
        // The status leaves out ignored files, and files that git was told not to look at.
        let walk = walkdir::WalkDir::new(&self.worktree)
            .min_depth(1)
            .into_iter()
            .filter_entry(|entry| entry.depth() > 1 || entry.file_name() != ".git");
        for entry in walk {
            let entry = entry.map_err(std::io::Error::from)?;
            if entry.file_type().is_dir() {
                continue;
            }
            let file = entry.path();
            let relative = file.strip_prefix(&self.worktree).unwrap_or(file);
            let path = relative.to_string_lossy();
            let committed = tree.get_path(relative).ok().map(|file| file.id());
            if committed.is_none() && is_build_output(&index, &path) {
                continue;
            }
            if !file_matches_one_of(&worktree, &index, relative, &[committed])? {
                return Ok(Some(path.into_owned()));
            }
        }
        Ok(None)
    }
}

/// Ralph never commits a secret, a nested repository, an editor's backup, a submodule or an LFS file.
fn may_commit_hand_edit(head: &Snapshot, path: &str) -> bool {
    // The status names a nested repository as a folder, with a `/` at its end.
    if is_key_file(path) || path.ends_with(['/', '~']) {
        return false;
    }
    head.entry_from_root(path)
        .is_none_or(|entry| !entry.is_submodule() && head.lfs_object_path(entry).is_none())
}

/// Whether `folder`, from the root, is an untracked folder such as `node_modules`.
fn holds_installed_packages(head: &Snapshot, folder: &Path) -> bool {
    let folder = folder.to_string_lossy();
    is_dependency(&format!("{folder}/")) && !head.has_folder_from_root(&folder)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_ordinary_files_are_committed_for_a_person() {
        let pointer = format!("version https://git-lfs\noid sha256:{}\n", "0".repeat(64));
        let (_folder, head) = crate::workspace::tree_of(&[("a.py", ""), ("a.mp4", &pointer)]);
        let table = [
            ("a.py", true),
            ("new.py", true),
            ("a.py~", false),
            (".env", false),
            ("nested/", false),
            ("a.mp4", false),
        ];
        for (path, expected) in table {
            assert_eq!(super::may_commit_hand_edit(&head, path), expected, "{path}");
        }
    }
}
