//! Making a run's worktree. It is filled under another name, so one that exists is whole.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git2::build::CheckoutBuilder;
use git2::{Oid, Repository};

use super::files::{LARGE_BYTES, copy_large};
use super::worktree::write_line;
use super::{Branch, Snapshot};
use crate::{Error, Result};

/// With more files than this, the run does not wait for its worktree before the first commit.
const MANY_FILES: usize = 2000;

impl Branch {
    pub(super) fn unfinished_worktree(&self) -> PathBuf {
        self.worktree.with_extension("new")
    }

    /// Takes away what is left of an earlier worktree, unless the user has the branch elsewhere.
    pub(crate) fn clear_for_worktree(&self) -> Result<()> {
        if self.is_checked_out_elsewhere()? {
            let branch = self.reference.trim_start_matches("refs/heads/");
            return Err(Error::setup(
                format!("{branch} is checked out elsewhere"),
                "Switch to another branch there.",
            ));
        }
        self.remove_worktree()
    }

    /// `head` tells how large the project is.
    pub(crate) fn begin_worktree(&self, head: &Snapshot) -> Result<()> {
        let (folder, place, link) = (
            self.unfinished_worktree(),
            self.worktree.clone(),
            self.records().join("gitdir"),
        );
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        self.write_links(&folder)?;
        let tree = self
            .repository
            .find_reference(&self.reference)?
            .peel_to_tree()?
            .id();
        let checkout = Repository::open(self.repository.path())?;
        self.filling.replace(Some(std::thread::spawn(move || {
            fill(&folder, tree, &checkout)?;
            write_line(&link, &place.join(".git").display().to_string())?;
            fs::rename(&folder, &place).map_err(Error::at(&place))
        })));
        if head.entries().nth(MANY_FILES).is_some() {
            Ok(())
        } else {
            self.await_worktree()
        }
    }

    pub(crate) fn is_filling_worktree(&self) -> bool {
        self.filling
            .borrow()
            .as_ref()
            .is_some_and(|thread| !thread.is_finished())
    }

    pub(crate) fn await_worktree(&self) -> Result<()> {
        self.filling.take().map_or(Ok(()), super::joined)
    }
}

fn fill(folder: &Path, tree: Oid, checkout: &Repository) -> Result<()> {
    let worktree = Repository::open(folder)?;
    let (tree, mut index) = (worktree.find_tree(tree)?, worktree.index()?);
    index.read_tree(&tree)?;
    let mut rest: BTreeSet<Vec<u8>> = index.iter().map(|entry| entry.path).collect();
    for entry in checkout
        .index()?
        .iter()
        .filter(|entry| entry.file_size > LARGE_BYTES)
    {
        let path = Path::new(OsStr::from_bytes(&entry.path));
        let is_same = index
            .get_path(path, 0)
            .is_some_and(|own| (own.id, own.mode) == (entry.id, entry.mode));
        let copy = folder.join(path);
        if is_same
            && copy
                .parent()
                .is_some_and(|folder| fs::create_dir_all(folder).is_ok())
            && checkout
                .workdir()
                .is_some_and(|root| copy_large(&root.join(path), entry.id, &copy))
        {
            rest.remove(&entry.path);
            index.add(&entry)?;
        }
    }
    index.write()?;
    let mut options = CheckoutBuilder::new();
    options.force().disable_pathspec_match(true);
    for path in rest.iter().filter(|_| rest.len() < index.len()) {
        options.path(path.as_slice())?;
    }
    if !rest.is_empty() {
        worktree.checkout_tree(tree.as_object(), Some(&mut options))?;
    }
    Ok(())
}
