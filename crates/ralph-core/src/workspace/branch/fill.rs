//! Creates a run's worktree. It is filled under a temporary name and then renamed, so it is never half filled.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git2::{Index, IndexEntry, Oid, Repository};

use super::Branch;
use crate::workspace::disk::{
    LARGE_FILE_BYTES, checkout_options, create_parent_folders, try_copy_large_file, write_line,
};
use crate::workspace::{Snapshot, join_thread};
use crate::{Error, Result};

/// With more files than this, the worktree is filled in the background while the run begins.
const MANY_FILES: usize = 2000;

impl Branch {
    /// Where the worktree is while it is being filled.
    pub(super) fn unfinished_worktree(&self) -> PathBuf {
        self.worktree.with_extension("new")
    }

    /// Removes what is left of an earlier worktree. Fails if the user has the branch checked out elsewhere.
    pub(crate) fn remove_old_worktree(&self) -> Result<()> {
        if self.is_checked_out_elsewhere()? {
            return Err(Error::setup(
                format!("{} is checked out elsewhere", self.short_name()),
                "Switch to another branch there.",
            ));
        }
        self.remove_worktree()
    }

    /// Starts to fill the worktree from the branch. If `head` has few files, this blocks until it is filled.
    pub(crate) fn start_filling_worktree(&self, head: &Snapshot) -> Result<()> {
        let unfinished = self.unfinished_worktree();
        fs::create_dir_all(&unfinished).map_err(Error::at_path(&unfinished))?;
        self.write_links(&unfinished)?;
        let branch = self.repository.find_reference(&self.reference)?;
        let tree = branch.peel_to_tree()?.id();
        let checkout = Repository::open(self.repository.path())?;
        let worktree = self.worktree.clone();
        let gitdir_file = self.admin_folder().join("gitdir");
        let thread = std::thread::spawn(move || {
            fill(&unfinished, tree, &checkout)?;
            write_line(&gitdir_file, &worktree.join(".git").to_string_lossy())?;
            fs::rename(&unfinished, &worktree).map_err(Error::at_path(&worktree))
        });
        self.filling.replace(Some(thread));
        let has_many_files = head.entries().nth(MANY_FILES).is_some();
        if !has_many_files {
            self.await_worktree()?;
        }
        Ok(())
    }

    pub(crate) fn is_filling_worktree(&self) -> bool {
        self.filling
            .borrow()
            .as_ref()
            .is_some_and(|thread| !thread.is_finished())
    }

    /// Waits until the worktree is filled.
    pub(crate) fn await_worktree(&self) -> Result<()> {
        match self.filling.take() {
            Some(thread) => join_thread(thread),
            None => Ok(()),
        }
    }
}

/// Writes `tree` into the empty worktree at `folder`. Large files are copied from `checkout` where possible.
fn fill(folder: &Path, tree: Oid, checkout: &Repository) -> Result<()> {
    let worktree = Repository::open(folder)?;
    let tree = worktree.find_tree(tree)?;
    let mut index = worktree.index()?;
    index.read_tree(&tree)?;
    let mut unwritten: BTreeSet<Vec<u8>> = index.iter().map(|entry| entry.path).collect();
    for entry in checkout.index()?.iter() {
        if entry.file_size > LARGE_FILE_BYTES && try_copy_entry(checkout, &entry, &index, folder) {
            unwritten.remove(&entry.path);
            index.add(&entry)?;
        }
    }
    index.write()?;
    if unwritten.is_empty() {
        return Ok(());
    }
    let mut options = checkout_options(&[])?;
    let has_copied_some = unwritten.len() < index.len();
    if has_copied_some {
        for path in &unwritten {
            options.path(path.as_slice())?;
        }
    }
    Ok(worktree.checkout_tree(tree.as_object(), Some(&mut options))?)
}

/// Copies the checkout's large file `entry` into `folder`, if `wanted` lists the same file.
/// Returns whether it was copied.
fn try_copy_entry(
    checkout: &Repository,
    entry: &IndexEntry,
    wanted: &Index,
    folder: &Path,
) -> bool {
    let path = Path::new(OsStr::from_bytes(&entry.path));
    let is_wanted = wanted
        .get_path(path, 0)
        .is_some_and(|wanted| wanted.id == entry.id && wanted.mode == entry.mode);
    let target = folder.join(path);
    is_wanted
        && create_parent_folders(&target).is_ok()
        && try_copy_large_file(checkout, path, entry.id, &target)
}
