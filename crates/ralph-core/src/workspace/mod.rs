//! Everything that Ralph does with git, through libgit2.
//!
//! Ralph reads and edits a project as git objects, and not as files. So no link or `..` can lead outside it.
//!
//! - A [`Snapshot`] is one tree of the project. Every candidate is a snapshot.
//! - A [`Branch`] is a run's branch, with the worktree that shows it to the user.
//! - A [`Workspace`] holds both for a live run, and makes its commits.
//! - [`merge`] brings a run's commits into the checkout, which is the user's own working folder.

mod branch;
mod disk;
mod entry;
pub(crate) mod follow;
pub(crate) mod history;
mod identity;
mod ignored;
mod live;
pub(crate) mod merge;
mod merged_work;
mod snapshot;
mod status;
mod watch;

use git2::{Oid, Repository};

pub(crate) use branch::Branch;
pub(crate) use entry::{Change, Changes, Entry};
pub(crate) use identity::Identity;
pub(crate) use ignored::IgnoreRules;
pub(crate) use live::Workspace;
pub(crate) use merged_work::contains_work;
pub(crate) use snapshot::patches::{diff_with_renames, format_patch};
pub(crate) use snapshot::{MAX_TEXT_BYTES, Snapshot, View};
pub(crate) use status::uncommitted_paths;
pub(crate) use watch::Watch;

use crate::{Error, Result};

/// The commit that HEAD points to, or `None` in a repository with no commit.
pub(crate) fn head_commit(repository: &Repository) -> Result<Option<Oid>> {
    match repository.head() {
        Ok(head) => Ok(Some(head.peel_to_commit()?.id())),
        Err(error) if error.code() == git2::ErrorCode::UnbornBranch => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// Waits for `thread` and returns its result. If the thread panicked, the caller panics too.
pub(crate) fn join_thread<T>(thread: std::thread::JoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Fails for a kind of repository that Ralph cannot work in.
pub(crate) fn require_supported_repository(repository: &Repository) -> Result<()> {
    let config = repository.config()?;
    let object_format = config.get_string("extensions.objectFormat");
    if object_format.is_ok_and(|format| format == "sha256") {
        // The conversion to `Error` recognises "sha256", and turns it into an explanation for the user.
        return Err(git2::Error::from_str("sha256").into());
    }
    // Checks would see more files than the user has, so their results could not be trusted.
    if config.get_bool("core.sparseCheckout").unwrap_or(false) {
        return Err(Error::setup(
            "this repository is a sparse checkout, and Ralph checks and merges whole trees",
            "Run `git sparse-checkout disable`, or use a full clone.",
        ));
    }
    // libgit2 cannot read every format of index.
    repository.index()?;
    Ok(())
}

/// A snapshot of `files`, each a path and a text. Its repository lives in the returned folder.
#[cfg(test)]
pub(crate) fn tree_of(files: &[(&str, &str)]) -> (tempfile::TempDir, Snapshot) {
    let folder = tempfile::tempdir().unwrap();
    let repository = std::rc::Rc::new(Repository::init(folder.path()).unwrap());
    let changes = files
        .iter()
        .map(|(path, text)| ((*path).to_owned(), Change::Text((*text).to_owned())));
    let empty = Snapshot::empty(&repository).unwrap();
    (folder, empty.with_changes(changes.collect()).unwrap())
}
