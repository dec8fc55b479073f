//! Whose a run's worktree is, and what in it is a person's work.

use std::fs;
use std::path::Path;

use git2::{IndexEntryExtendedFlag, IndexEntryFlag, ObjectType, Oid, Repository};

use super::{Branch, Change};
use crate::paths::{is_dependency, is_leftover};
use crate::{Error, Result};

impl Branch {
    /// The git folder that the worktree names, as long as that exists.
    fn linked_records(&self) -> Option<std::path::PathBuf> {
        let link = fs::read_to_string(self.worktree.join(".git")).ok()?;
        self.worktree
            .join(link.strip_prefix("gitdir:")?.trim())
            .canonicalize()
            .ok()
    }

    /// A copy of a repository has its original's state, which names the original's worktrees.
    pub(crate) fn worktree_is_anothers(&self) -> bool {
        self.worktree.join(".git").is_dir()
            || self
                .linked_records()
                .is_some_and(|linked| self.records().canonicalize().ok() != Some(linked))
    }

    fn worktree_has_files(&self) -> bool {
        self.worktree
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some())
    }

    /// Ties the worktree to the repository again, after a move or a prune. None of its files changes.
    pub(crate) fn relink(&self) -> Result<()> {
        if !self.worktree_has_files()
            || self.worktree_is_anothers()
            || self.linked_records().is_some()
        {
            return Ok(());
        }
        self.write_links(&self.worktree)?;
        let index = self.records().join("index");
        if let Some(tip) = self.tip().filter(|_| !index.exists()) {
            let mut index = git2::Index::open(&index)?;
            index.read_tree(&self.repository.find_commit(tip)?.tree()?)?;
            index.write()?;
        }
        Ok(())
    }

    /// As git writes them. libgit2's name the repository by its whole path, which breaks `git log --all` after a move.
    pub(super) fn write_links(&self, worktree: &Path) -> Result<()> {
        let (records, link) = (self.records(), worktree.join(".git"));
        fs::create_dir_all(&records).map_err(Error::at(&records))?;
        if !records.join("HEAD").exists() {
            write_line(&records.join("HEAD"), &format!("ref: {}", self.reference))?;
        }
        write_line(&records.join("commondir"), "../..")?;
        write_line(&records.join("gitdir"), &link.display().to_string())?;
        write_line(&link, &format!("gitdir: {}", records.display()))
    }

    /// The worktree, unless a person has taken it off the run's branch.
    pub(crate) fn open_worktree(&self) -> Result<Repository> {
        let worktree = Repository::open(&self.worktree)?;
        if is_on(&worktree, &self.reference) {
            return Ok(worktree);
        }
        let (place, branch) = (
            self.worktree.display(),
            self.reference.trim_start_matches("refs/heads/"),
        );
        Err(Error::setup(
            format!("the worktree {place} is no longer on {branch}"),
            format!(
                "Nothing was changed. Put your work there on a branch, then run `git switch {branch}` in it."
            ),
        ))
    }

    /// An error if the worktree is off the run's branch, or a person has not finished a merge there.
    pub(crate) fn refuse_half_done_work(&self) -> Result<()> {
        if Repository::open(&self.worktree)?.state() == git2::RepositoryState::Clean {
            return self.open_worktree().map(drop);
        }
        Err(Error::setup(
            format!(
                "a merge, rebase or the like is under way in {}",
                self.worktree.display()
            ),
            "Nothing was changed. Finish or abort it, then run `ralph resume`.",
        ))
    }

    /// Whether the checkout, or a worktree of the user's, is on the run's branch.
    pub(crate) fn is_checked_out_elsewhere(&self) -> Result<bool> {
        let common = self.repository.commondir();
        let others = common
            .join("worktrees")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        for records in others
            .filter(|path| *path != self.records())
            .chain([common.to_owned()])
        {
            if fs::read_to_string(records.join("HEAD"))?
                .trim()
                .strip_prefix("ref: ")
                == Some(&self.reference)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A file in the worktree that is in no commit of the branch. Ignored files count, and build output does not.
    pub(crate) fn unsaved_file(&self) -> Result<Option<String>> {
        if !self.worktree_has_files() {
            return Ok(None);
        }
        let worktree = self.open_worktree()?;
        let (index, tree) = (worktree.index()?, worktree.head()?.peel_to_tree()?);
        if let Some(path) = super::uncommitted(&worktree)?.pop() {
            return Ok(Some(path));
        }
        let walk = walkdir::WalkDir::new(&self.worktree)
            .min_depth(1)
            .into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() > 1 || entry.file_name() != ".git") {
            let entry = entry.map_err(std::io::Error::from)?;
            let relative = entry
                .path()
                .strip_prefix(&self.worktree)
                .unwrap_or(entry.path());
            let (name, committed) = (
                relative.to_string_lossy(),
                tree.get_path(relative).ok().map(|file| file.id()),
            );
            let is_safe = entry.file_type().is_dir()
                || committed.is_none() && is_output(&index, &name)
                || holds_one_of(&worktree, &index, relative, &[committed])?;
            if !is_safe {
                return Ok(Some(name.into_owned()));
            }
        }
        Ok(None)
    }
}

pub(super) fn write_line(path: &Path, text: &str) -> Result<()> {
    fs::write(path, format!("{text}\n")).map_err(Error::at(path))
}

fn is_on(repository: &Repository, reference: &str) -> bool {
    repository
        .find_reference("HEAD")
        .is_ok_and(|head| head.symbolic_target_bytes() == Some(reference.as_bytes()))
}

/// A `build` folder that the project tracks is source.
pub(super) fn is_output(index: &git2::Index, path: &str) -> bool {
    is_dependency(path)
        || is_leftover(path)
            && path
                .split_inclusive('/')
                .next()
                .is_none_or(|top| index.find_prefix(top).is_err())
}

/// Whether the file on disk is one of these blobs, `None` standing for no file.
pub(super) fn holds_one_of(
    repository: &Repository,
    index: &git2::Index,
    path: &Path,
    known: &[Option<Oid>],
) -> Result<bool> {
    let on_disk = match Change::read(&repository.workdir().unwrap_or(repository.path()).join(path))?
    {
        Change::File(bytes, _) => Some(Oid::hash_object(ObjectType::Blob, &bytes)?),
        _ => None,
    };
    // Line ends may differ from the blob's. Git knows, unless it was told not to look at this file.
    let is_watched = |entry: git2::IndexEntry| {
        !IndexEntryFlag::from_bits_truncate(entry.flags).is_valid()
            && !IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_skip_worktree()
            && known.contains(&Some(entry.id))
    };
    Ok(known.contains(&on_disk)
        || on_disk.is_some()
            && index.get_path(path, 0).is_some_and(is_watched)
            && repository
                .status_file(path)
                .is_ok_and(|status| status.is_empty()))
}
