//! Finds uncommitted work in a working folder, as `git status` does.

use std::path::Path;

use git2::{
    Index, IndexEntry, IndexEntryExtendedFlag, IndexEntryFlag, ObjectType, Oid, Repository, Status,
    StatusOptions,
};

use super::Change;
use super::disk::working_folder;
use crate::Result;
use crate::paths::{is_build_artifact, is_dependency};

/// The paths that differ from HEAD. Untracked files count, unless they are build output.
pub(crate) fn uncommitted_paths(repository: &Repository) -> Result<Vec<String>> {
    uncommitted_among(repository, &[])
}

/// Those of `paths` that are uncommitted. An empty list stands for all paths.
pub(super) fn uncommitted_among(repository: &Repository, paths: &[String]) -> Result<Vec<String>> {
    let mut options = StatusOptions::new();
    for path in paths {
        options.disable_pathspec_match(true).pathspec(path)?;
    }
    options
        .include_untracked(true)
        .recurse_untracked_dirs(true)
        .update_index(false);
    let statuses = repository.statuses(Some(&mut options))?;
    let index = repository.index()?;
    let mut uncommitted = Vec::new();
    for entry in statuses.iter() {
        let Ok(path) = entry.path() else {
            continue;
        };
        let is_new_output = entry.status() == Status::WT_NEW && is_build_output(&index, path);
        if !is_new_output {
            uncommitted.push(path.to_owned());
        }
    }
    Ok(uncommitted)
}

/// Whether `path` is an installed dependency or build output. A `build` folder that git tracks is source.
pub(super) fn is_build_output(index: &Index, path: &str) -> bool {
    if is_dependency(path) {
        return true;
    }
    let top_folder = path.split_inclusive('/').next().unwrap_or(path);
    is_build_artifact(path) && index.find_prefix(top_folder).is_err()
}

/// Whether the file at `path` has the content of one of `blobs`. A `None` in `blobs` matches a missing file.
pub(super) fn file_matches_one_of(
    repository: &Repository,
    index: &Index,
    path: &Path,
    blobs: &[Option<Oid>],
) -> Result<bool> {
    let on_disk = match Change::from_disk(&working_folder(repository).join(path))? {
        Change::File(bytes, _) => Some(Oid::hash_object(ObjectType::Blob, &bytes)?),
        _ => None,
    };
    if blobs.contains(&on_disk) {
        return Ok(true);
    }
    if on_disk.is_none() {
        return Ok(false);
    }
    // The file may differ from its blob only in line endings. In that case git reports it as unchanged.
    let Some(staged) = index.get_path(path, 0) else {
        return Ok(false);
    };
    Ok(blobs.contains(&Some(staged.id))
        && !is_hidden_from_status(&staged)
        && repository
            .status_file(path)
            .is_ok_and(|status| status.is_empty()))
}

/// Git reports no change to a file that is marked `assume-unchanged` or `skip-worktree`.
fn is_hidden_from_status(entry: &IndexEntry) -> bool {
    let flags = IndexEntryFlag::from_bits_truncate(entry.flags);
    let extended_flags = IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended);
    flags.is_valid() || extended_flags.is_skip_worktree()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_folder_is_output_unless_git_tracks_it() {
        let (_folder, tree) = crate::workspace::tree_of(&[("build/make.sh", "")]);
        let mut index = Index::new().unwrap();
        let git_tree = tree.repository().find_tree(tree.id()).unwrap();
        index.read_tree(&git_tree).unwrap();
        let table = [
            ("build/new.sh", false),
            ("build/__pycache__/a.pyc", true),
            ("dist/app.js", true),
            ("src/app.js", false),
        ];
        for (path, expected) in table {
            assert_eq!(is_build_output(&index, path), expected, "{path}");
        }
    }
}
