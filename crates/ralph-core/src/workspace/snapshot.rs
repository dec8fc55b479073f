//! One git tree, seen from the project's folder. A candidate is a snapshot, so rolling back is dropping it.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::rc::Rc;

use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Oid, Repository, TreeWalkMode, TreeWalkResult};

use crate::paths::{is_dependency, is_leftover, is_secret};
use crate::{Error, Result};

/// Larger files are data or generated, and are never shown or edited.
pub(crate) const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_FOLDER_FILES: usize = 200_000;
const MAX_FOLDER_BYTES: u64 = 1 << 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Entry {
    pub id: Oid,
    mode: FileMode,
}

impl std::hash::Hash for Entry {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (self.id, i32::from(self.mode)).hash(hasher);
    }
}

impl Entry {
    pub(crate) fn is_link(self) -> bool {
        self.mode == FileMode::Link
    }

    pub(crate) fn is_executable(self) -> bool {
        self.mode == FileMode::BlobExecutable
    }

    pub(crate) fn is_submodule(self) -> bool {
        self.mode == FileMode::Commit
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Change {
    /// Keeps the file's mode; a new script is made executable.
    Text(String),
    File(Vec<u8>, FileMode),
    Delete,
}

impl Change {
    /// What is on disk at `path`. A link is read as a link.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let read = || match path.symlink_metadata() {
            Ok(found) if found.is_symlink() => Ok(Self::File(
                path.read_link()?.into_os_string().into_vec(),
                FileMode::Link,
            )),
            Ok(found) if found.is_file() => {
                let mode = if found.permissions().mode() & 0o100 == 0 {
                    FileMode::Blob
                } else {
                    FileMode::BlobExecutable
                };
                Ok(Self::File(std::fs::read(path)?, mode))
            }
            _ => Ok(Self::Delete),
        };
        read().map_err(Error::at(path))
    }

    pub(crate) fn executable(self) -> Self {
        match self {
            Self::File(bytes, FileMode::Blob) => Self::File(bytes, FileMode::BlobExecutable),
            other => other,
        }
    }
}

pub(crate) type Changes = BTreeMap<String, Change>;

#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(super) repository: Rc<Repository>,
    tree: Oid,
    prefix: Rc<str>,
    /// By path from the repository's root.
    files: Rc<BTreeMap<Rc<str>, Entry>>,
    /// In the tree, and kept from the model and the checks; by path from the root.
    unseen: Rc<BTreeSet<String>>,
    pub(super) filters: Rc<[String]>,
    /// Where new objects are written, if not in the repository.
    pub(super) own_objects: Option<Rc<Path>>,
}

impl Snapshot {
    pub(crate) fn of_commit(
        repository: &Rc<Repository>,
        commit: Oid,
        prefix: &str,
    ) -> Result<Self> {
        Self::of_tree(
            repository,
            repository.find_commit(commit)?.tree_id(),
            prefix,
        )
    }

    pub(crate) fn of_tree(repository: &Rc<Repository>, tree: Oid, prefix: &str) -> Result<Self> {
        let mut files = BTreeMap::new();
        repository
            .find_tree(tree)?
            .walk(TreeWalkMode::PreOrder, |folder, entry| {
                let modes = [
                    FileMode::Blob,
                    FileMode::BlobExecutable,
                    FileMode::Link,
                    FileMode::Commit,
                ];
                if let Some(mode) = modes
                    .into_iter()
                    .find(|mode| i32::from(*mode) == entry.filemode())
                    && let Ok(name) = entry.name()
                    && name != ".."
                    && !folder.contains("../")
                {
                    files.insert(
                        format!("{folder}{name}").into(),
                        Entry {
                            id: entry.id(),
                            mode,
                        },
                    );
                }
                TreeWalkResult::Ok
            })?;
        Ok(Self {
            repository: Rc::clone(repository),
            tree,
            prefix: prefix.into(),
            files: Rc::new(files),
            unseen: Rc::default(),
            own_objects: None,
            filters: super::filters::defined(repository)?.into(),
        })
    }

    /// The files under `root`, without those that are ignored. Leftovers and secrets count only if `is_tracked`.
    pub(crate) fn of_folder(
        repository: &Rc<Repository>,
        root: &Path,
        prefix: &str,
        is_tracked: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut walk = ignore::WalkBuilder::new(root);
        walk.hidden(false)
            .ignore(false)
            .require_git(false)
            .parents(false);
        walk.filter_entry(|entry| {
            ![".git", "node_modules", ".venv"]
                .iter()
                .any(|name| entry.file_name() == *name)
        });
        let (mut paths, mut bytes) = (Vec::new(), 0);
        for entry in walk
            .build()
            .flatten()
            .filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()))
        {
            let Some(path) = entry.path().strip_prefix(root).ok().and_then(Path::to_str) else {
                continue;
            };
            if is_tracked(path) || !is_leftover(path) && !is_secret(path) {
                bytes += entry.metadata().map_or(0, |found| found.len());
                paths.push(path.to_owned());
            }
            if paths.len() > MAX_FOLDER_FILES || bytes > MAX_FOLDER_BYTES {
                let message = format!(
                    "{} holds more than {MAX_FOLDER_FILES} files or 1 GiB",
                    root.display()
                );
                return Err(Error::setup(
                    message,
                    "Use a folder of the project's own, or list the large parts in .gitignore.",
                ));
            }
        }
        let empty = Self::of_tree(repository, repository.treebuilder(None)?.write()?, "")?;
        let changes = paths
            .into_iter()
            .map(|path| Change::read(&root.join(&path)).map(|change| (path, change)));
        Ok(Self {
            prefix: prefix.into(),
            ..empty.updated(changes)?
        })
    }

    pub(crate) fn hiding(self, unseen: BTreeSet<String>) -> Self {
        Self {
            unseen: Rc::new(unseen),
            ..self
        }
    }

    /// This tree with some of its unseen files, given by their paths in the project, seen again.
    pub(crate) fn revealing(&self, paths: &[String]) -> Self {
        let is_revealed = |unseen: &&String| {
            unseen
                .strip_prefix(&*self.prefix)
                .is_some_and(|unseen| paths.iter().any(|path| path == unseen))
        };
        self.clone().hiding(
            self.unseen
                .iter()
                .filter(|unseen| !is_revealed(unseen))
                .cloned()
                .collect(),
        )
    }

    /// Tells apart what checks see of one tree, with more or less of it hidden.
    pub(crate) fn view(&self) -> (Oid, usize) {
        (self.tree, self.unseen.len())
    }

    /// Another commit, seen in the same way.
    pub(crate) fn at(&self, commit: Oid) -> Result<Self> {
        self.at_tree(self.repository.find_commit(commit)?.tree_id())
    }

    pub(super) fn at_tree(&self, tree: Oid) -> Result<Self> {
        if tree == self.tree {
            return Ok(self.clone());
        }
        Ok(Self {
            unseen: Rc::clone(&self.unseen),
            own_objects: self.own_objects.clone(),
            ..Self::of_tree(&self.repository, tree, &self.prefix)?
        })
    }

    pub(crate) fn id(&self) -> Oid {
        self.tree
    }

    /// The repository's own git folder, which its worktrees share.
    pub(crate) fn git_folder(&self) -> &Path {
        self.repository.commondir()
    }

    pub(crate) fn repository(&self) -> &Repository {
        &self.repository
    }

    pub(crate) fn prefix(&self) -> &str {
        &self.prefix
    }

    /// Every file that checks may see, by path from the repository's root.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.files
            .iter()
            .map(|(path, entry)| (&**path, entry))
            .filter(|(path, _)| !self.unseen.contains(*path))
    }

    /// The project's files.
    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.entries()
            .filter_map(|(path, entry)| Some((path.strip_prefix(&*self.prefix)?, entry)))
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.files().map(|(path, _)| path)
    }

    pub(crate) fn entry(&self, path: &str) -> Option<Entry> {
        self.entry_from_root(&format!("{}{path}", self.prefix))
    }

    pub(crate) fn entry_from_root(&self, path: &str) -> Option<Entry> {
        self.files
            .get(path)
            .copied()
            .filter(|_| !self.unseen.contains(path))
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.entry(path).is_some()
    }

    pub(crate) fn has_folder(&self, path: &str) -> bool {
        self.has_folder_from_root(&format!("{}{path}", self.prefix))
    }

    pub(crate) fn has_folder_from_root(&self, path: &str) -> bool {
        let folder: Rc<str> = format!("{path}/").into();
        self.files
            .range(Rc::clone(&folder)..)
            .next()
            .is_some_and(|(path, _)| path.starts_with(&*folder))
    }

    pub(crate) fn bytes(&self, entry: Entry) -> Result<Vec<u8>> {
        Ok(self.repository.find_blob(entry.id)?.content().to_owned())
    }

    pub(crate) fn text(&self, path: &str) -> Option<String> {
        let entry = self.entry(path).filter(|entry| !entry.is_link())?;
        self.repository
            .odb()
            .ok()?
            .read_header(entry.id)
            .ok()
            .filter(|(size, _)| *size <= MAX_TEXT_BYTES)?;
        String::from_utf8(self.bytes(entry).ok()?)
            .ok()
            .filter(|text| !text.contains('\0'))
    }

    /// `path` in its plain form, if a model may write there. The error is written for the model.
    pub(crate) fn writable(&self, path: &str) -> Result<String, String> {
        let parts: Vec<&str> = path
            .split('/')
            .filter(|part| !matches!(*part, "" | "."))
            .collect();
        let plain = parts.join("/");
        let refuse = |why: &str| {
            Err(format!(
                "`{path}` {why}. Write only to files of the project, by their relative paths."
            ))
        };
        if plain.is_empty()
            || path.starts_with(['/', '~'])
            || parts.contains(&"..")
            || path.contains(|c: char| c.is_control() || c == '\\')
        {
            return refuse("is outside the project");
        }
        if parts
            .iter()
            .any(|part| part.eq_ignore_ascii_case(".git") || part.len() > 255)
            || parts.len() > 32
            || self.unseen.contains(&format!("{}{plain}", self.prefix))
        {
            return refuse("is protected");
        }
        if self
            .entry(&plain)
            .is_some_and(|entry| self.large_file(entry).is_some())
        {
            return refuse("is kept in Git LFS, and Ralph leaves it as it is");
        }
        if self
            .entry(&plain)
            .is_some_and(|entry| !entry.is_link() && !entry.is_submodule())
            && self.text(&plain).is_none()
        {
            return Err(format!(
                "`{path}` is not UTF-8 text, or is over 1 MiB, so Ralph cannot edit it and keep its bytes. Convert it to UTF-8 first."
            ));
        }
        if (1..parts.len()).any(|length| self.has(&parts[..length].join("/")))
            || self.has_folder(&plain)
            || self.has(&plain) && self.text(&plain).is_none()
        {
            return refuse("is a folder, a link or inside a submodule");
        }
        if !self.has(&plain) && self.is_leftover(&plain) {
            return refuse("is build output or a dependency, which are never committed");
        }
        Ok(plain)
    }

    /// A `build` folder that the project tracks is source.
    pub(crate) fn is_leftover(&self, path: &str) -> bool {
        is_dependency(path)
            || is_leftover(path) && !self.has_folder(path.split('/').next().unwrap_or(path))
    }

    /// The file at `path`, to put elsewhere.
    pub(crate) fn content(&self, path: &str) -> Result<Change> {
        self.entry(path).map_or(Ok(Change::Delete), |entry| {
            self.bytes(entry)
                .map(|bytes| Change::File(bytes, entry.mode))
        })
    }

    pub(crate) fn with(&self, changes: Changes) -> Result<Self> {
        if changes.is_empty() {
            return Ok(self.clone());
        }
        self.updated(
            changes
                .into_iter()
                .map(|(path, change)| Ok((format!("{}{path}", self.prefix), change))),
        )
    }

    pub(crate) fn with_text(&self, path: &str, text: &str) -> Result<Self> {
        self.with([(path.to_owned(), Change::Text(text.to_owned()))].into())
    }

    /// This tree with `paths` as they are in `other`.
    pub(crate) fn taking<'a>(
        &self,
        other: &Self,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self> {
        self.with(
            paths
                .into_iter()
                .map(|path| Ok((path.to_owned(), other.content(path)?)))
                .collect::<Result<_>>()?,
        )
    }

    /// Applies changes whose paths start at the repository's root.
    pub(super) fn updated(
        &self,
        changes: impl Iterator<Item = Result<(String, Change)>>,
    ) -> Result<Self> {
        let (mut files, mut update) = ((*self.files).clone(), TreeUpdateBuilder::new());
        for change in changes {
            let (path, change) = change?;
            let (bytes, mode) = match change {
                Change::Delete => {
                    if files.remove(path.as_str()).is_some() {
                        update.remove(&path)?;
                    }
                    continue;
                }
                Change::File(bytes, mode) => (bytes, mode),
                Change::Text(text) => {
                    let fresh = if text.starts_with("#!") || path.ends_with(".sh") {
                        FileMode::BlobExecutable
                    } else {
                        FileMode::Blob
                    };
                    (
                        text.into_bytes(),
                        files.get(path.as_str()).map_or(fresh, |old| old.mode),
                    )
                }
            };
            let id = self.repository.blob(&bytes)?;
            update.upsert(&path, id, mode)?;
            files.insert(path.into(), Entry { id, mode });
        }
        let tree =
            update.create_updated(&self.repository, &self.repository.find_tree(self.tree)?)?;
        Ok(Self {
            tree,
            files: Rc::new(files),
            ..self.clone()
        })
    }

    /// The paths, from the repository's root, that are new, gone or different since `older`.
    pub(crate) fn changed_from_root<'a>(&'a self, older: &'a Self) -> Vec<&'a str> {
        if self.tree == older.tree {
            return Vec::new();
        }
        let (mut new, mut old, mut changed) = (
            self.files.iter().peekable(),
            older.files.iter().peekable(),
            Vec::new(),
        );
        loop {
            match (new.peek(), old.peek()) {
                (Some(now), Some(then)) if now.0 == then.0 => {
                    changed.extend((now.1 != then.1).then_some(&**now.0));
                    (_, _) = (new.next(), old.next());
                }
                (Some(now), then) if then.is_none_or(|then| now.0 < then.0) => {
                    changed.extend(new.next().map(|(path, _)| &**path))
                }
                (_, Some(_)) => changed.extend(old.next().map(|(path, _)| &**path)),
                (_, None) => return changed,
            }
        }
    }

    pub(crate) fn changed(&self, older: &Self) -> Vec<String> {
        let seen = self
            .changed_from_root(older)
            .into_iter()
            .filter(|path| !self.unseen.contains(*path));
        seen.filter_map(|path| path.strip_prefix(&*self.prefix))
            .map(str::to_owned)
            .collect()
    }
}
