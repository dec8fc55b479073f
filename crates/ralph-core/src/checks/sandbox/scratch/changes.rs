//! Reads back what a job wrote in the scratch copy, and decides which of it may become part of a candidate.

use std::fs;

use git2::{ObjectType, Oid};

use super::{DiskEntry, Scratch};
use crate::Result;
use crate::paths::link_stays_inside;
use crate::workspace::{Change, Changes, Entry, IgnoreRules, Snapshot};

/// A larger file enters a candidate only if the job has merely moved it.
const MAX_ACCEPTED_BYTES: u64 = 1 << 20;

/// What a job wrote in the scratch copy.
#[derive(Default)]
pub(crate) struct JobWrites {
    /// The changes to the project's files that a candidate may take.
    pub changes: Changes,
    /// The project's new or changed files that a candidate may not take: large files, binary files that existed
    /// before, and links that lead out of the project.
    pub refused: Vec<String>,
    /// The new files that are in no candidate, such as ignored files, and the new empty folders.
    /// These paths are from the root.
    pub untracked: Vec<String>,
}

/// How the scratch copy differs from a tree.
struct Differences {
    /// A deletion for each of the project's files that is gone.
    deletions: Changes,
    /// The project's new and modified files, each with its path in the project.
    modified: Vec<(String, DiskEntry)>,
    untracked: Vec<String>,
}

impl Scratch {
    /// What jobs have written since the reset to `tree`.
    pub(crate) fn read_changes(&mut self, tree: &Snapshot) -> Result<JobWrites> {
        if self.is_intact() {
            return Ok(JobWrites::default());
        }
        let differences = self.compare_with(tree)?;
        // A job may have replaced a file with a folder of the same name. So new paths are judged after the deletions.
        let after_deletions = tree.with_changes(differences.deletions.clone())?;
        let deleted_blobs: Vec<Oid> = differences
            .deletions
            .keys()
            .filter_map(|path| Some(tree.entry(path)?.id))
            .collect();
        let mut written = JobWrites {
            changes: differences.deletions,
            refused: Vec::new(),
            untracked: differences.untracked,
        };
        for (path, file) in differences.modified {
            let old = tree.entry(&path);
            let may_write =
                old.is_some_and(Entry::is_link) || after_deletions.writable_path(&path).is_ok();
            if may_write && (is_acceptable(&path, &file) || has_one_of(&file, &deleted_blobs)) {
                written.changes.insert(path, read_change(tree, &file, old)?);
                continue;
            }
            written.refused.push(path);
            if !self.is_tracked(&file.name) {
                written.untracked.push(file.name);
            }
        }
        Ok(written)
    }

    fn compare_with(&self, tree: &Snapshot) -> Result<Differences> {
        // Every file counts as deleted until the walk finds it.
        let mut deletions: Changes = tree
            .files()
            .filter(|(_, entry)| !entry.is_submodule())
            .map(|(path, _)| (path.to_owned(), Change::Delete))
            .collect();
        let mut modified = Vec::new();
        let mut untracked = Vec::new();
        let mut ignored = IgnoreRules::in_tree(tree);
        for found in self.walk(tree)? {
            if found.name == ".git" || found.name.starts_with(".git/") {
                continue;
            }
            if found.metadata.is_dir() {
                if is_new_empty_folder(&found, tree) {
                    untracked.push(found.name);
                }
                continue;
            }
            let path_in_project = found.name.strip_prefix(tree.prefix());
            if let Some(path) = path_in_project {
                deletions.remove(path);
            }
            if self.is_untouched(&found) {
                continue;
            }
            if let Some(path) = path_in_project
                && (tree.has(path) || !(tree.is_build_output(path) || ignored.is_ignored(path)))
            {
                modified.push((path.to_owned(), found));
            } else if !self.is_tracked(&found.name) {
                untracked.push(found.name);
            }
        }
        Ok(Differences {
            deletions,
            modified,
            untracked,
        })
    }

    /// Whether `file` is as Ralph wrote it, as the build made it, or as it was borrowed.
    fn is_untouched(&self, file: &DiskEntry) -> bool {
        let recorded = match self.known_files.get(&file.name) {
            Some(known) => Some(&known.stamp),
            None => self.borrowed_stamps.get(&file.name),
        };
        recorded == Some(&file.stamp())
    }

    /// Whether the tree or one of its submodules has the file `name`.
    fn is_tracked(&self, name: &str) -> bool {
        self.known_files
            .get(name)
            .is_some_and(|known| known.entry.is_some())
    }
}

fn is_new_empty_folder(folder: &DiskEntry, tree: &Snapshot) -> bool {
    !tree.has_folder_from_root(&folder.name)
        && fs::read_dir(&folder.path).is_ok_and(|mut entries| entries.next().is_none())
}

/// Whether `file` is a small file, or a link that stays inside the project.
/// Ralph writes candidates to the disk outside the sandbox, and must not be led elsewhere by a link.
fn is_acceptable(path: &str, file: &DiskEntry) -> bool {
    match file.path.read_link() {
        Ok(target) => link_stays_inside(path, &target.to_string_lossy()),
        Err(_) => file.metadata.is_file() && file.metadata.len() <= MAX_ACCEPTED_BYTES,
    }
}

fn has_one_of(file: &DiskEntry, blobs: &[Oid]) -> bool {
    blob_id(file).is_some_and(|blob| blobs.contains(&blob))
}

/// The change that puts `file` into `tree`, where `old` is the entry that it replaces.
fn read_change(tree: &Snapshot, file: &DiskEntry, old: Option<Entry>) -> Result<Change> {
    let change = tree.read_through_filter(&file.name, &file.path)?;
    // `sed … > copy && mv copy script` drops the executable bit by accident. A plain `chmod -x` is deliberate.
    let is_an_edited_script =
        old.is_some_and(|old| old.is_executable() && blob_id(file) != Some(old.id));
    if is_an_edited_script {
        return Ok(change.into_executable());
    }
    Ok(change)
}

/// The id that git would give the content of `file`.
fn blob_id(file: &DiskEntry) -> Option<Oid> {
    if file.metadata.is_symlink() {
        let target = file.path.read_link().ok()?;
        Oid::hash_object(ObjectType::Blob, target.as_os_str().as_encoded_bytes()).ok()
    } else if file.metadata.is_file() {
        Oid::hash_file(ObjectType::Blob, &file.path).ok()
    } else {
        None
    }
}
