//! The scratch copy: the folder that checks run in.
//!
//! One folder serves every tree of a run. `reset.rs` brings it to a tree, and writes only the files that differ.
//! `changes.rs` reads back what a job wrote. `handover.rs` passes the folder on to the next run.
//!
//! In this module, a `name` is a file's path from the root of the scratch copy.

mod changes;
mod handover;
mod reset;

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub(crate) use changes::JobWrites;

use super::borrowed::BorrowedFiles;
use super::folders::empty_folder;
use crate::Result;
use crate::text::extension;
use crate::workspace::{Entry, Snapshot, View, Watch};

/// Folders that are slow to make again, and so survive a reset. The last check of a run starts without them.
const CACHE_FOLDERS: [&str; 2] = ["target", "node_modules"];

/// Differs whenever a file has been touched. A program can set a file's modification time, but not its change time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Stamp {
    inode: u64,
    size: u64,
    change_time: ChangeTime,
}

/// Seconds and nanoseconds.
type ChangeTime = (i64, i64);

impl Stamp {
    fn new(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.len(),
            change_time: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

/// A file that Ralph wrote, or that the project's build made.
struct KnownFile {
    /// The stamp right after the file was written.
    stamp: Stamp,
    /// What Ralph wrote. `None` for build output.
    entry: Option<Entry>,
}

/// A file, link or folder that a walk has found in the scratch copy.
struct DiskEntry {
    name: String,
    path: PathBuf,
    metadata: Metadata,
}

impl DiskEntry {
    fn stamp(&self) -> Stamp {
        Stamp::new(&self.metadata)
    }
}

pub(crate) struct Scratch {
    root: PathBuf,
    borrowed: BorrowedFiles,
    /// The stamp of each borrowed file that has been copied here, by name.
    borrowed_stamps: HashMap<String, Stamp>,
    known_files: HashMap<String, KnownFile>,
    /// The tree of the last reset. It becomes `None` once a job is found to have written here.
    current_tree: Option<Snapshot>,
    /// Whether a job has run since `watch` was last polled.
    has_run_a_job: bool,
    watch: Watch,
    /// The tree whose build output is here.
    built_tree: Option<View>,
    /// The seals (see `handover.rs`) of the files that an earlier run left here. The first reset consumes them.
    inherited_seals: Option<HashSet<u64>>,
}

impl Scratch {
    /// An empty scratch copy at `root`. Whatever was there is removed.
    pub(crate) fn new(root: PathBuf, borrowed: BorrowedFiles) -> Result<Self> {
        empty_folder(&root)?;
        Ok(Self {
            root,
            borrowed,
            borrowed_stamps: HashMap::new(),
            known_files: HashMap::new(),
            current_tree: None,
            has_run_a_job: false,
            watch: Watch::default(),
            built_tree: None,
            inherited_seals: None,
        })
    }

    /// Removes everything, the cache folders included.
    pub(crate) fn clear(&mut self) -> Result<()> {
        *self = Self::new(self.root.clone(), self.borrowed.clone())?;
        Ok(())
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn holds_build_of(&self, tree: &Snapshot) -> bool {
        self.built_tree == Some(tree.view())
    }

    /// Whether a file that is borrowed from the checkout has one of these extensions.
    pub(crate) fn borrows_file_with_extension(&self, extensions: &[&str]) -> bool {
        let mut paths = self.borrowed.paths.iter();
        paths.any(|path| extensions.contains(&extension(path)))
    }

    /// Whether an earlier build has left a `target` folder, which survives a reset.
    pub(crate) fn has_target_folder(&self) -> bool {
        self.root.join("target").exists()
    }

    /// Records that a job runs here, and so may have written files.
    pub(crate) fn record_job(&mut self) {
        self.has_run_a_job = true;
    }

    /// Forgets the current tree, unless the watch proves that no job has written here.
    fn poll_watch(&mut self) {
        if std::mem::take(&mut self.has_run_a_job) {
            let is_untouched = self
                .watch
                .take_touched()
                .is_some_and(|paths| paths.is_empty());
            if !is_untouched {
                self.current_tree = None;
            }
        }
    }

    /// Whether it is certain, without a walk, that no job has written here since the last reset.
    fn is_intact(&mut self) -> bool {
        self.poll_watch();
        self.current_tree.is_some()
    }

    /// Calls `run_jobs`, and returns its result and whether the jobs wrote here.
    /// The scratch copy must just have been reset to `tree`.
    pub(crate) fn detect_writes<T>(
        &mut self,
        tree: &Snapshot,
        run_jobs: impl FnOnce() -> T,
    ) -> (T, bool) {
        let is_watched = self.watch.take_touched().is_some();
        if is_watched {
            let result = run_jobs();
            self.record_job();
            return (result, !self.is_intact());
        }
        let before = self.latest_change_time(tree);
        let result = run_jobs();
        self.record_job();
        let has_written = before.is_none() || before != self.latest_change_time(tree);
        (result, has_written)
    }

    /// Folders count too, since a folder's change time shows that a file in it was removed.
    fn latest_change_time(&self, tree: &Snapshot) -> Option<ChangeTime> {
        let entries = self.walk(tree).ok()?;
        let root_stamp = self.root.metadata().map(|metadata| Stamp::new(&metadata));
        let stamps = entries.iter().map(DiskEntry::stamp).chain(root_stamp);
        stamps.map(|stamp| stamp.change_time).max()
    }

    /// The folders that survive a reset to `tree`. A folder that `tree` tracks is not a cache.
    fn cache_folders(&self, tree: &Snapshot) -> Vec<PathBuf> {
        let mut folders = Vec::from(CACHE_FOLDERS.map(str::to_owned));
        for path in tree.paths() {
            if let Some(package) = path.strip_suffix("/package.json") {
                folders.push(format!("{package}/node_modules"));
            }
        }
        folders.retain(|folder| !tree.has_file_or_folder(folder));
        let project = self.root.join(tree.prefix());
        folders.iter().map(|folder| project.join(folder)).collect()
    }

    /// Everything here but the cache folders. A folder comes after its contents. No link is followed.
    fn walk(&self, tree: &Snapshot) -> io::Result<Vec<DiskEntry>> {
        // An earlier run's caches are not trusted. They are listed, so that the reset removes them.
        let skipped = if self.inherited_seals.is_some() {
            Vec::new()
        } else {
            self.cache_folders(tree)
        };
        let walk = walkdir::WalkDir::new(&self.root)
            .min_depth(1)
            .into_iter()
            .filter_entry(|entry| {
                !(entry.file_type().is_dir() && skipped.iter().any(|path| path == entry.path()))
            });
        let mut entries = Vec::new();
        for entry in walk {
            let entry = entry?;
            let metadata = entry.metadata()?;
            let path = entry.into_path();
            let name = path.strip_prefix(&self.root).unwrap_or(&path);
            entries.push(DiskEntry {
                name: name.to_string_lossy().into_owned(),
                path,
                metadata,
            });
        }
        entries.reverse();
        Ok(entries)
    }

    /// Records what the build of `tree` has just made, so that a reset to the same tree keeps it.
    /// A changed file of `tree` counts as build output only if `may_rewrite` accepts its name.
    pub(crate) fn record_build_output(
        &mut self,
        tree: &Snapshot,
        may_rewrite: &dyn Fn(&str) -> bool,
    ) -> Result<()> {
        for file in self.walk(tree)? {
            let stamp = file.stamp();
            let is_build_output = match self.known_files.get(&file.name) {
                Some(known) if known.entry.is_some() => {
                    known.stamp != stamp && may_rewrite(&file.name)
                }
                _ => self.borrowed_stamps.get(&file.name) != Some(&stamp),
            };
            if is_build_output && !file.metadata.is_dir() {
                let known = KnownFile { stamp, entry: None };
                self.known_files.insert(file.name, known);
            }
        }
        self.built_tree = Some(tree.view());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::workspace::{Change, tree_of};

    fn scratch_with(tree: &Snapshot) -> (tempfile::TempDir, Scratch) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("scratch");
        let mut scratch = Scratch::new(root, BorrowedFiles::default()).unwrap();
        scratch.reset(tree).unwrap();
        (folder, scratch)
    }

    /// Writes a file as a job would.
    fn write(scratch: &mut Scratch, name: &str, text: &str) {
        let file = scratch.root().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
        scratch.record_job();
    }

    /// `NAME=TEXT` for each file, and `NAME/` for each folder.
    fn contents(scratch: &Scratch) -> Vec<String> {
        let mut lines = Vec::new();
        let walk = walkdir::WalkDir::new(scratch.root()).min_depth(1);
        for entry in walk.sort_by_file_name() {
            let path = entry.unwrap().into_path();
            let name = path.strip_prefix(scratch.root()).unwrap().display();
            lines.push(match fs::read_to_string(&path) {
                Ok(text) => format!("{name}={text}"),
                Err(_) => format!("{name}/"),
            });
        }
        lines
    }

    #[test]
    fn a_reset_to_another_tree_writes_and_removes_what_differs() {
        let (_repository, old) = tree_of(&[("a", "1"), ("gone/b", "1")]);
        let (_other_repository, new) = tree_of(&[("a", "2"), ("new/c", "1")]);
        let (_folder, mut scratch) = scratch_with(&old);
        scratch.reset(&new).unwrap();
        assert_eq!(contents(&scratch), ["a=2", "new/", "new/c=1"]);
    }

    #[test]
    fn a_reset_undoes_what_a_job_wrote_except_in_a_cache_folder() {
        let (_repository, tree) = tree_of(&[("a", "1")]);
        let (_folder, mut scratch) = scratch_with(&tree);
        for name in ["a", "junk/b", "target/c"] {
            write(&mut scratch, name, "job");
        }
        scratch.reset(&tree).unwrap();
        assert_eq!(contents(&scratch), ["a=1", "target/", "target/c=job"]);
    }

    #[test]
    fn build_output_lasts_as_long_as_its_tree() {
        let (_repository, tree) = tree_of(&[("a", "1")]);
        let (_folder, mut scratch) = scratch_with(&tree);
        write(&mut scratch, "app", "built");
        scratch.record_build_output(&tree, &|_| false).unwrap();
        scratch.reset(&tree).unwrap();
        assert_eq!(contents(&scratch), ["a=1", "app=built"]);
        assert!(scratch.holds_build_of(&tree));

        scratch.reset(&tree.with_text("a", "2").unwrap()).unwrap();
        assert_eq!(contents(&scratch), ["a=2"]);
        assert!(!scratch.holds_build_of(&tree));
    }

    #[test]
    fn what_a_job_wrote_is_sorted_into_changes_and_the_rest() {
        let files = [(".gitignore", "*.db\n"), ("edited", "1"), ("gone", "1")];
        let (_repository, tree) = tree_of(&files);
        let (_folder, mut scratch) = scratch_with(&tree);
        for name in ["edited", "new", "todo.db"] {
            write(&mut scratch, name, "job");
        }
        fs::remove_file(scratch.root().join("gone")).unwrap();
        std::os::unix::fs::symlink("..", scratch.root().join("escape")).unwrap();

        let mut written = scratch.read_changes(&tree).unwrap();
        written.untracked.sort();
        assert_eq!(
            Vec::from_iter(written.changes.keys()),
            ["edited", "gone", "new"]
        );
        assert!(matches!(written.changes["gone"], Change::Delete));
        assert_eq!(written.refused, ["escape"]);
        assert_eq!(written.untracked, ["escape", "todo.db"]);
    }

    #[test]
    fn the_next_run_keeps_only_untouched_files_of_its_tree() {
        let (_repository, tree) = tree_of(&[("edited", "1"), ("same", "1")]);
        let (folder, mut first) = scratch_with(&tree);
        write(&mut first, "edited", "job");
        write(&mut first, "target/cache", "job");
        let stamp = first.known_files["same"].stamp;
        let spare = folder.path().join("spare");
        first.hand_over(&spare).unwrap();

        let mut next = Scratch::new(folder.path().join("next"), BorrowedFiles::default()).unwrap();
        next.take_over(&spare).unwrap();
        next.reset(&tree).unwrap();
        assert_eq!(contents(&next), ["edited=1", "same=1"]);
        assert_eq!(next.known_files["same"].stamp, stamp);
    }
}
