//! Git, through libgit2. Ralph reads and writes a project as git objects, so no link or `..` can lead it elsewhere.

mod branch;
mod files;
mod fill;
mod filters;
pub(crate) mod follow;
pub(crate) mod history;
mod identity;
mod ignored;
mod linked;
pub(crate) mod merge;
mod objects;
mod open;
mod patches;
mod snapshot;
mod taken;
mod watch;
mod worktree;

use git2::{Oid, Repository};

pub(crate) use branch::Branch;
pub(crate) use identity::Identity;
pub(crate) use ignored::Ignored;
pub(crate) use open::Workspace;
pub(crate) use patches::{patch, stat, stat_of_patch};
pub(crate) use snapshot::{Change, Changes, Entry, MAX_TEXT_BYTES, Snapshot};
pub(crate) use taken::has_taken;
pub(crate) use watch::Watch;

use crate::{Error, Result};

/// The commit that HEAD is at; `None` in a repository with no commit.
pub(crate) fn head_commit(repository: &Repository) -> Result<Option<Oid>> {
    match repository.head() {
        Ok(head) => Ok(Some(head.peel_to_commit()?.id())),
        Err(error) if error.code() == git2::ErrorCode::UnbornBranch => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// The checkout's paths that differ from HEAD, untracked ones included.
pub(crate) fn uncommitted(repository: &Repository) -> Result<Vec<String>> {
    uncommitted_among(repository, &[])
}

/// What a thread gave. Its panic goes on in the caller.
pub(crate) fn joined<T>(thread: std::thread::JoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// No `paths` stand for all.
fn uncommitted_among(repository: &Repository, paths: &[String]) -> Result<Vec<String>> {
    let mut options = git2::StatusOptions::new();
    for path in paths {
        options.disable_pathspec_match(true).pathspec(path)?;
    }
    options
        .include_untracked(true)
        .recurse_untracked_dirs(true)
        .update_index(false);
    let (statuses, index) = (
        repository.statuses(Some(&mut options))?,
        repository.index()?,
    );
    let counts = |entry: &git2::StatusEntry| {
        entry.status() != git2::Status::WT_NEW
            || !entry
                .path()
                .is_ok_and(|path| worktree::is_output(&index, path))
    };
    Ok(statuses
        .iter()
        .filter(counts)
        .filter_map(|entry| entry.path().ok().map(str::to_owned))
        .collect())
}

/// Checks would see other files than the user does in a sparse checkout, so "done" could not be trusted.
pub(crate) fn refuse_unsupported(repository: &Repository) -> Result<()> {
    if repository
        .config()?
        .get_string("extensions.objectFormat")
        .is_ok_and(|format| format == "sha256")
    {
        return Err(git2::Error::from_str("sha256").into());
    }
    if repository
        .config()?
        .get_bool("core.sparseCheckout")
        .unwrap_or(false)
    {
        return Err(Error::setup(
            "this repository is a sparse checkout, and Ralph checks and merges whole trees",
            "Run `git sparse-checkout disable`, or use a full clone.",
        ));
    }
    Ok(repository.index().map(drop)?)
}

/// A tree of these files, in a repository that lasts as long as the folder.
#[cfg(test)]
pub(crate) fn tree_of(files: &[(&str, &str)]) -> (tempfile::TempDir, Snapshot) {
    let folder = tempfile::tempdir().unwrap();
    let repository = std::rc::Rc::new(Repository::init(folder.path()).unwrap());
    let empty = repository.treebuilder(None).unwrap().write().unwrap();
    let changes = files
        .iter()
        .map(|(path, text)| ((*path).to_owned(), Change::Text((*text).to_owned())));
    let tree = Snapshot::of_tree(&repository, empty, "")
        .unwrap()
        .with(changes.collect())
        .unwrap();
    (folder, tree)
}
