//! Brings the scratch copy to a tree. There are three ways, and the cheapest that works is used:
//!
//! 1. If no job has written here, only the difference between the old tree and the new tree is written.
//! 2. Otherwise the folder is walked, and each file is compared with its stamp.
//! 3. If that fails, the folder is emptied and the whole tree is written.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::Path;

use super::handover::seal;
use super::{DiskEntry, KnownFile, Scratch, Stamp};
use crate::workspace::{Entry, Snapshot, Watch};
use crate::{Error, Result};

/// A file that the scratch copy must hold.
struct WantedFile<'a> {
    /// The project's tree, or a submodule's.
    tree: &'a Snapshot,
    /// The file's path from the root of `tree`.
    path: &'a str,
    entry: Entry,
}

/// Wanted files by their name in the scratch copy.
type WantedFiles<'a> = BTreeMap<String, WantedFile<'a>>;

/// What was known about the files before a walk.
struct OldRecords {
    known_files: HashMap<String, KnownFile>,
    borrowed_stamps: HashMap<String, Stamp>,
    seals: HashSet<u64>,
}

impl Scratch {
    /// Makes the folder hold `tree`, its build output, the borrowed files and the caches, and nothing else.
    pub(crate) fn reset(&mut self, tree: &Snapshot) -> Result<()> {
        self.poll_watch();
        if self.current_tree.as_ref().map(Snapshot::view) == Some(tree.view()) {
            return Ok(());
        }
        let is_done = match self.current_tree.take() {
            Some(old) if self.can_reset_by_diff(&old, tree) => {
                self.reset_by_diff(&old, tree).is_ok()
            }
            _ => false,
        };
        if !is_done && self.reset_by_walk(tree).is_err() {
            self.clear()?;
            self.reset_by_walk(tree)?;
        }
        // Polling the watch also discards the events of Ralph's own writes.
        if self.watch.take_touched().is_none() {
            let caches = self.cache_folders(tree);
            self.watch = Watch::start(&self.root, &|folder| {
                caches.iter().any(|cache| cache == folder)
            });
        }
        self.current_tree = Some(tree.clone());
        Ok(())
    }

    /// Whether `old` and `new` differ only in regular files, and there is no build output to remove.
    fn can_reset_by_diff(&self, old: &Snapshot, new: &Snapshot) -> bool {
        if old.view().hidden_count != new.view().hidden_count || self.built_tree.is_some() {
            return false;
        }
        new.changed_from_root_since(old).into_iter().all(|name| {
            let old_entry = old.entry_from_root(name);
            let new_entry = new.entry_from_root(name);
            old_entry.is_none_or(Entry::is_regular_file)
                && new_entry.is_none_or(Entry::is_regular_file)
                // On a case-insensitive file system, a new path may lead through an old link.
                && (old_entry.is_some() || !self.leads_through_a_link(name))
        })
    }

    fn leads_through_a_link(&self, name: &str) -> bool {
        Path::new(name)
            .ancestors()
            .any(|ancestor| self.root.join(ancestor).is_symlink())
    }

    /// The folder must hold exactly `old`.
    fn reset_by_diff(&mut self, old: &Snapshot, new: &Snapshot) -> Result<()> {
        let changed = new.changed_from_root_since(old);
        for name in &changed {
            if self.known_files.remove(*name).is_some() {
                fs::remove_file(self.root.join(name))?;
                self.remove_parents_not_in(new, name);
            }
        }
        for path in changed {
            if let Some(entry) = new.entry_from_root(path) {
                let file = WantedFile {
                    tree: new,
                    path,
                    entry,
                };
                self.write_file(path.to_owned(), &file)?;
            }
        }
        Ok(())
    }

    /// Removes the parent folders of `name` that are empty and that `tree` lacks. The project's folder stays.
    fn remove_parents_not_in(&self, tree: &Snapshot, name: &str) {
        for folder in Path::new(name).ancestors().skip(1).filter_map(Path::to_str) {
            if folder.len() <= tree.prefix().len() || tree.has_folder_from_root(folder) {
                break;
            }
            let _ = fs::remove_dir(self.root.join(folder));
        }
    }

    fn reset_by_walk(&mut self, tree: &Snapshot) -> Result<()> {
        let mut trees = tree.submodules();
        trees.push((String::new(), tree.clone()));
        let mut missing = wanted_files(&trees);
        self.remove_stale_files(tree, &mut missing)?;
        for (name, file) in missing {
            self.write_file(name, &file)?;
        }
        // Borrowed files come last, so that no file of the tree is written through a borrowed link.
        self.copy_borrowed_files()?;
        fs::create_dir_all(self.root.join(tree.prefix()))?;
        Ok(())
    }

    /// Removes every file that is not right for `tree`, and every folder that is then empty.
    /// Each file that stays is taken out of `missing`.
    fn remove_stale_files(&mut self, tree: &Snapshot, missing: &mut WantedFiles) -> Result<()> {
        let on_disk = self.walk(tree)?;
        let mut old = OldRecords {
            known_files: std::mem::take(&mut self.known_files),
            borrowed_stamps: std::mem::take(&mut self.borrowed_stamps),
            seals: self.inherited_seals.take().unwrap_or_default(),
        };
        let mut occupied_folders = HashSet::new();
        for found in on_disk {
            if found.metadata.is_dir() {
                // The removal fails, as it should, for a folder that holds a cache folder.
                if !occupied_folders.contains(&found.path) && fs::remove_dir(&found.path).is_ok() {
                    continue;
                }
            } else if self.try_keep(&found, tree, missing, &mut old) {
                missing.remove(&found.name);
            } else {
                fs::remove_file(&found.path).map_err(Error::at_path(&found.path))?;
                continue;
            }
            if let Some(parent) = found.path.parent() {
                occupied_folders.insert(parent.to_owned());
            }
        }
        // The records that are left belong to files that are gone.
        let has_lost_build_output = old.known_files.values().any(|file| file.entry.is_none());
        if has_lost_build_output || !self.holds_build_of(tree) {
            self.built_tree = None;
        }
        Ok(())
    }

    /// If `file` is untouched and right for `tree`, records it as present and returns true.
    fn try_keep(
        &mut self,
        file: &DiskEntry,
        tree: &Snapshot,
        wanted: &WantedFiles,
        old: &mut OldRecords,
    ) -> bool {
        let name = &file.name;
        let stamp = file.stamp();
        let wanted_entry = wanted.get(name).map(|wanted| wanted.entry);

        if let Some(known) = old.known_files.get(name) {
            let is_wanted = match known.entry {
                Some(entry) => wanted_entry == Some(entry),
                None => self.holds_build_of(tree),
            };
            if is_wanted && known.stamp == stamp {
                self.known_files.extend(old.known_files.remove_entry(name));
                return true;
            }
        }
        if let Some(entry) = wanted_entry {
            let is_sealed = old.seals.contains(&seal(name, stamp, entry));
            if is_sealed {
                let entry = Some(entry);
                self.known_files
                    .insert(name.clone(), KnownFile { stamp, entry });
            }
            return is_sealed;
        }
        // A borrowed link never stays, since a file of the tree could be written through it.
        let is_borrowed = file.metadata.is_file() && old.borrowed_stamps.get(name) == Some(&stamp);
        if is_borrowed {
            self.borrowed_stamps.insert(name.clone(), stamp);
        }
        is_borrowed
    }

    fn write_file(&mut self, name: String, file: &WantedFile) -> Result<()> {
        let target = self.root.join(&name);
        file.tree.check_out(file.path, file.entry, &target)?;
        let metadata = target.symlink_metadata().map_err(Error::at_path(&target))?;
        let known = KnownFile {
            stamp: Stamp::new(&metadata),
            entry: Some(file.entry),
        };
        self.known_files.insert(name, known);
        Ok(())
    }

    fn copy_borrowed_files(&mut self) -> Result<()> {
        for name in &self.borrowed.paths {
            if !self.borrowed_stamps.contains_key(name)
                && self.borrowed.try_copy(name, &self.root)?
            {
                let metadata = self.root.join(name).symlink_metadata()?;
                self.borrowed_stamps
                    .insert(name.clone(), Stamp::new(&metadata));
            }
        }
        Ok(())
    }
}

/// The files of `trees`. Each tree comes with its folder in the scratch copy, which is empty or ends in `/`.
fn wanted_files(trees: &[(String, Snapshot)]) -> WantedFiles<'_> {
    let mut files = WantedFiles::new();
    for (folder, tree) in trees {
        for (path, &entry) in tree.entries() {
            if !entry.is_submodule() {
                files.insert(format!("{folder}{path}"), WantedFile { tree, path, entry });
            }
        }
    }
    files
}
