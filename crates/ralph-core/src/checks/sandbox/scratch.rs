//! The folder that checks run in. It is brought to any tree at the cost of what differs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use git2::{ObjectType, Oid};

use super::borrowed::Borrowed;
use crate::paths::link_stays_inside;
use crate::workspace::{Change, Changes, Entry, Ignored, Snapshot, Watch};
use crate::{Error, Result};

/// Slow to make again, so they outlive a check. The last check of a run starts without them.
const KEPT: [&str; 2] = ["target", "node_modules"];
const MAX_TAKEN_BYTES: u64 = 1 << 20;

/// Tells whether a file was touched. A program can set its modification time, but not its change time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Stamp(u64, u64, i64, i64);

impl Stamp {
    fn of(found: &Metadata) -> Self {
        Self(found.ino(), found.len(), found.ctime(), found.ctime_nsec())
    }
}

/// Stands for "this file, untouched, holds this entry". Another build of Ralph may hash otherwise, and then trusts none.
fn seal(name: &str, stamp: Stamp, entry: Entry) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((name, stamp, entry))
}

/// What a job did in the scratch copy.
#[derive(Default)]
pub(crate) struct Written {
    /// To the project's own files.
    pub changes: Changes,
    /// New or changed files that cannot be taken: large files, binary files that were there, and links that lead out of the project.
    pub not_kept: Vec<String>,
    /// From the root: the new files that are in no candidate, such as ignored ones, and the new folders.
    pub untracked: Vec<String>,
}

pub(crate) struct Scratch {
    root: PathBuf,
    borrowed: Borrowed,
    /// The stamp of each borrowed file that is here.
    copied: HashMap<String, Stamp>,
    /// Each file's stamp, with its entry unless the build made it.
    known: HashMap<String, (Stamp, Option<Entry>)>,
    /// The tree that was last laid out, unless a job is known to have changed it.
    held: Option<Snapshot>,
    has_had_a_job: bool,
    watch: Watch,
    /// The tree whose build output is here.
    built: Option<crate::workspace::View>,
    /// Until the first reset: the seals of the files that an earlier run left here. Nothing else of that run stays.
    inherited: Option<HashSet<u64>>,
}

/// Removes a folder even if a check took away its permissions.
pub(crate) fn remove_folder(folder: &Path) -> Result<()> {
    if !folder.exists() || fs::remove_dir_all(folder).is_ok() {
        return Ok(());
    }
    let mut pending = vec![folder.to_owned()];
    while let Some(next) = pending.pop() {
        let _ = fs::set_permissions(&next, fs::Permissions::from_mode(0o700));
        let entries = next.read_dir().into_iter().flatten().flatten();
        pending.extend(
            entries
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                .map(|entry| entry.path()),
        );
    }
    fs::remove_dir_all(folder).map_err(Error::at(folder))
}

pub(crate) fn empty_folder(folder: &Path) -> Result<()> {
    remove_folder(folder)?;
    fs::create_dir_all(folder).map_err(Error::at(folder))
}

impl Scratch {
    pub(crate) fn new(root: PathBuf, borrowed: Borrowed) -> Result<Self> {
        empty_folder(&root)?;
        Ok(Self {
            root,
            borrowed,
            copied: HashMap::new(),
            known: HashMap::new(),
            held: None,
            has_had_a_job: false,
            watch: Watch::default(),
            built: None,
            inherited: None,
        })
    }

    pub(crate) fn clear(&mut self) -> Result<()> {
        *self = Self::new(self.root.clone(), self.borrowed.clone())?;
        Ok(())
    }

    /// Moves the files to `spare`, for the next run to take over. No check may follow.
    pub(crate) fn leave(&mut self, spare: &Path) -> Result<()> {
        let seals = self
            .known
            .iter()
            .filter_map(|(name, (stamp, entry))| Some(seal(name, *stamp, (*entry)?)));
        empty_folder(spare)?;
        fs::write(
            spare.join("seals"),
            seals.flat_map(u64::to_le_bytes).collect::<Vec<u8>>(),
        )?;
        Ok(fs::rename(&self.root, spare.join("files"))?)
    }

    /// Before the first reset, which then writes only what differs.
    pub(crate) fn take_over(&mut self, spare: &Path) -> Result<()> {
        let seals = fs::read(spare.join("seals"))?;
        fs::rename(spare.join("files"), &self.root)?;
        self.inherited = Some(
            seals
                .as_chunks()
                .0
                .iter()
                .map(|seal| u64::from_le_bytes(*seal))
                .collect(),
        );
        Ok(())
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn holds_build_of(&self, tree: &Snapshot) -> bool {
        self.built == Some(tree.view())
    }

    /// Whether any ignored file with one of these endings is copied here.
    pub(crate) fn borrows(&self, endings: &[&str]) -> bool {
        let mut paths = self.borrowed.paths.iter();
        paths.any(|path| endings.contains(&crate::text::extension(path)))
    }

    pub(crate) fn has_kept_output(&self) -> bool {
        self.root.join("target").exists()
    }

    pub(crate) fn touch(&mut self) {
        self.has_had_a_job = true;
    }

    /// Whether no job has written here since the last reset. False where that cannot be known without a walk.
    fn is_intact(&mut self) -> bool {
        if std::mem::take(&mut self.has_had_a_job)
            && self.watch.touched().is_none_or(|paths| !paths.is_empty())
        {
            self.held = None;
        }
        self.held.is_some()
    }

    /// What `jobs` give, and whether they wrote here. `tree` must just have been laid out.
    pub(crate) fn observing<T>(&mut self, tree: &Snapshot, jobs: impl FnOnce() -> T) -> (T, bool) {
        // To make or remove a file changes its folder.
        let last_change = |this: &Self| {
            let all = this
                .listing(tree)
                .ok()?
                .into_iter()
                .map(|(_, _, found)| found)
                .chain(this.root.metadata());
            all.map(|found| (found.ctime(), found.ctime_nsec())).max()
        };
        let before = self.watch.touched().is_none().then(|| last_change(self));
        let given = jobs();
        self.touch();
        let has_written = match before {
            Some(before) => before.is_none() || before != last_change(self),
            None => !self.is_intact(),
        };
        (given, has_written)
    }

    fn kept(&self, tree: &Snapshot) -> Vec<PathBuf> {
        let packages = tree
            .paths()
            .filter_map(|path| path.strip_suffix("/package.json"));
        let names = KEPT
            .map(str::to_owned)
            .into_iter()
            .chain(packages.map(|folder| format!("{folder}/node_modules")));
        let untracked = names.filter(|name| !tree.has_folder(name) && !tree.has(name));
        untracked
            .map(|name| self.root.join(tree.prefix()).join(name))
            .collect()
    }

    /// Everything here, children first. No link is followed.
    fn listing(&self, tree: &Snapshot) -> Result<Vec<(String, PathBuf, Metadata)>, walkdir::Error> {
        let kept = if self.inherited.is_some() {
            Vec::new()
        } else {
            self.kept(tree)
        };
        let walk = walkdir::WalkDir::new(&self.root)
            .min_depth(1)
            .into_iter()
            .filter_entry(|entry| {
                !(entry.file_type().is_dir() && kept.iter().any(|path| path == entry.path()))
            });
        let mut found = Vec::new();
        for entry in walk {
            let entry = entry?;
            let (name, metadata) = (
                entry
                    .path()
                    .strip_prefix(&self.root)
                    .unwrap_or(entry.path())
                    .to_string_lossy()
                    .into_owned(),
                entry.metadata()?,
            );
            found.push((name, entry.into_path(), metadata));
        }
        found.reverse();
        Ok(found)
    }

    /// Makes the folder hold `tree`, what its build made, and nothing else.
    pub(crate) fn reset(&mut self, tree: &Snapshot) -> Result<()> {
        let is_intact = self.is_intact();
        let held = self.held.take().filter(|_| is_intact);
        if held.as_ref().is_some_and(|held| held.view() == tree.view()) {
            self.held = held;
            return Ok(());
        }
        if !held.is_some_and(|held| self.try_step(&held, tree).unwrap_or(false))
            && self.try_reset(tree).is_err()
        {
            self.clear()?;
            self.try_reset(tree)?;
        }
        if self.watch.touched().is_none() {
            let kept = self.kept(tree);
            self.watch = Watch::over(&self.root, &|folder| kept.iter().any(|path| path == folder));
        }
        self.held = Some(tree.clone());
        Ok(())
    }

    /// Goes from `held`, which is intact, to `tree` by the plain files that differ. False if more than that does.
    fn try_step(&mut self, held: &Snapshot, tree: &Snapshot) -> Result<bool> {
        let paths = tree.changed_from_root(held);
        let is_plain = |path: &&str| {
            let mut entries = [held, tree]
                .into_iter()
                .filter_map(|tree| tree.entry_from_root(path));
            entries.all(|entry| !entry.is_link() && !entry.is_submodule())
                // Where letter case is ignored, a new path may lead through an old link.
                && (held.entry_from_root(path).is_some()
                    || Path::new(path).ancestors().all(|above| !self.root.join(above).is_symlink()))
        };
        if held.view().hidden_count != tree.view().hidden_count || self.built.is_some() || !paths.iter().all(is_plain) {
            return Ok(false);
        }
        for path in paths
            .iter()
            .filter(|path| self.known.remove(**path).is_some())
        {
            fs::remove_file(self.root.join(path))?;
            let emptied = Path::new(path).ancestors().skip(1).filter_map(Path::to_str);
            let emptied = emptied.take_while(|folder| {
                folder.len() > tree.prefix().len() && !tree.has_folder_from_root(folder)
            });
            emptied.for_each(|folder| drop(fs::remove_dir(self.root.join(folder))));
        }
        for (path, entry) in paths
            .into_iter()
            .filter_map(|path| Some((path, tree.entry_from_root(path)?)))
        {
            self.write(path.to_owned(), tree, path, entry)?;
        }
        Ok(true)
    }

    /// `name` is the file's place here, and `path` its place in `tree`, which may be a submodule's.
    fn write(&mut self, name: String, tree: &Snapshot, path: &str, entry: Entry) -> Result<()> {
        let file = self.root.join(&name);
        tree.check_out(path, entry, &file)?;
        self.known.insert(
            name,
            (
                Stamp::of(&file.symlink_metadata().map_err(Error::at(&file))?),
                Some(entry),
            ),
        );
        Ok(())
    }

    fn try_reset(&mut self, tree: &Snapshot) -> Result<()> {
        let trees: Vec<(String, Snapshot)> = tree
            .submodules()
            .into_iter()
            .chain([(String::new(), tree.clone())])
            .collect();
        let mut missing: BTreeMap<String, (Entry, &Snapshot, &str)> = BTreeMap::new();
        for (folder, tree) in &trees {
            let files = tree.entries().filter(|(_, entry)| !entry.is_submodule());
            missing.extend(
                files.map(|(path, entry)| (format!("{folder}{path}"), (*entry, tree, path))),
            );
        }
        let mut earlier = std::mem::take(&mut self.known);
        let mut copied = std::mem::take(&mut self.copied);
        let mut occupied = HashSet::new();
        let listing = self.listing(tree).map_err(std::io::Error::from)?;
        let inherited = self.inherited.take().unwrap_or_default();
        for (name, path, found) in listing {
            let is_right = |(stamp, entry): &(Stamp, Option<Entry>)| {
                *stamp == Stamp::of(&found)
                    && match entry {
                        Some(_) => *entry == missing.get(&name).map(|(entry, ..)| *entry),
                        None => self.built == Some(tree.view()),
                    }
            };
            if found.is_dir() {
                // Fails, as it should, for one that holds a kept folder.
                if occupied.contains(&path) || fs::remove_dir(&path).is_err() {
                    occupied.extend(path.parent().map(Path::to_owned));
                }
            } else if earlier.get(&name).is_some_and(is_right) {
                missing.remove(name.as_str());
                self.known.extend(earlier.remove_entry(&name));
                occupied.extend(path.parent().map(Path::to_owned));
            } else if let Some((entry, ..)) = missing.get(&name)
                && inherited.contains(&seal(&name, Stamp::of(&found), *entry))
            {
                let known = (
                    Stamp::of(&found),
                    missing.remove(&name).map(|(entry, ..)| entry),
                );
                self.known.insert(name, known);
                occupied.extend(path.parent().map(Path::to_owned));
            } else if found.is_file()
                && copied.get(&name) == Some(&Stamp::of(&found))
                && !missing.contains_key(&name)
            {
                self.copied.extend(copied.remove_entry(&name));
                occupied.extend(path.parent().map(Path::to_owned));
            } else {
                fs::remove_file(&path).map_err(Error::at(&path))?;
            }
        }
        if !self.holds_build_of(tree) || earlier.values().any(|(_, entry)| entry.is_none()) {
            self.built = None;
        }
        for (name, (entry, tree, path)) in missing {
            self.write(name, tree, path, entry)?;
        }
        // Only now, since no file of the tree may be written through a borrowed link.
        for name in &self.borrowed.paths {
            if !self.copied.contains_key(name) && self.borrowed.copy(name, &self.root)? {
                let found = self.root.join(name).symlink_metadata()?;
                self.copied.insert(name.clone(), Stamp::of(&found));
            }
        }
        fs::create_dir_all(self.root.join(tree.prefix()))?;
        Ok(())
    }

    /// Keeps the new files that the build of `tree` has just made, and those of `tree` that it `may_rewrite`.
    pub(crate) fn keep_build(
        &mut self,
        tree: &Snapshot,
        may_rewrite: &dyn Fn(&str) -> bool,
    ) -> Result<()> {
        for (name, _, found) in self.listing(tree).map_err(std::io::Error::from)? {
            let stamp = Stamp::of(&found);
            let is_made = match self.known.get(&name) {
                Some((before, Some(_))) => *before != stamp && may_rewrite(&name),
                _ => self.copied.get(&name) != Some(&stamp),
            };
            if is_made && !found.is_dir() {
                self.known.insert(name, (stamp, None));
            }
        }
        self.built = Some(tree.view());
        Ok(())
    }

    /// What the last job did.
    pub(crate) fn changes(&mut self, tree: &Snapshot) -> Result<Written> {
        if self.is_intact() {
            return Ok(Written::default());
        }
        let own = tree.files().filter(|(_, entry)| !entry.is_submodule());
        let mut changes: Changes = own
            .map(|(path, _)| (path.to_owned(), Change::Delete))
            .collect();
        let mut touched = Vec::new();
        let mut untracked = Vec::new();
        let mut ignored = Ignored::in_tree(tree);
        for (name, file, found) in self.listing(tree).map_err(std::io::Error::from)? {
            if name == ".git" || name.starts_with(".git/") {
                continue;
            }
            if found.is_dir() {
                untracked.extend(self.is_new_and_empty(&name, tree).then_some(name));
                continue;
            }
            let path = name.strip_prefix(tree.prefix());
            path.and_then(|path| changes.remove(path));
            let stamp = self.known.get(&name).map(|(stamp, _)| stamp);
            if stamp.or(self.copied.get(&name)) == Some(&Stamp::of(&found)) {
                continue;
            }
            match path {
                Some(path)
                    if tree.has(path) || !tree.is_leftover(path) && !ignored.contains(path) =>
                {
                    touched.push((path.to_owned(), file, found));
                }
                _ if self.is_tracked(&name) => {}
                _ => untracked.push(name),
            }
        }
        // A file may have given way to a folder of its name, so new paths are judged without what went.
        let rest = tree.with(changes.clone())?;
        let gone: Vec<Oid> = changes
            .keys()
            .filter_map(|path| Some(tree.entry(path)?.id))
            .collect();
        let mut not_kept = Vec::new();
        for (path, file, found) in touched {
            let old = tree.entry(&path);
            // No candidate gets a link that Ralph's own work in this folder could follow out of it.
            let is_takeable = match file.read_link() {
                Ok(target) => link_stays_inside(&path, &target.to_string_lossy()),
                Err(_) => found.is_file() && found.len() <= MAX_TAKEN_BYTES,
            };
            let is_moved = || blob_of(&file, &found).is_some_and(|blob| gone.contains(&blob));
            let may_change = old.is_some_and(Entry::is_link) || rest.writable(&path).is_ok();
            if may_change && (is_takeable || is_moved()) {
                let mut change = tree.read_through_filter(&format!("{}{path}", tree.prefix()), &file)?;
                // `sed … > copy && mv copy script` means to change only the text.
                if old.is_some_and(|old| {
                    old.is_executable() && blob_of(&file, &found) != Some(old.id)
                }) {
                    change = change.executable();
                }
                changes.insert(path, change);
            } else {
                let name = format!("{}{path}", tree.prefix());
                untracked.extend((!self.is_tracked(&name)).then_some(name));
                not_kept.push(path);
            }
        }
        Ok(Written {
            changes,
            not_kept,
            untracked,
        })
    }

    /// Whether the tree or one of its submodules has this file.
    fn is_tracked(&self, name: &str) -> bool {
        self.known
            .get(name)
            .is_some_and(|(_, entry)| entry.is_some())
    }

    fn is_new_and_empty(&self, folder: &str, tree: &Snapshot) -> bool {
        !tree.has_folder_from_root(folder)
            && fs::read_dir(self.root.join(folder))
                .is_ok_and(|mut entries| entries.next().is_none())
    }
}

fn blob_of(file: &Path, found: &Metadata) -> Option<Oid> {
    if found.is_symlink() {
        Oid::hash_object(
            ObjectType::Blob,
            file.read_link().ok()?.as_os_str().as_encoded_bytes(),
        )
        .ok()
    } else if found.is_file() {
        Oid::hash_file(ObjectType::Blob, file).ok()
    } else {
        None
    }
}
