//! A run's branch and worktree. The worktree changes only after a commit, so anything else in it is a person's work.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::thread::JoinHandle;

use git2::build::CheckoutBuilder;
use git2::{Oid, Repository};

use super::{Change, Snapshot, Watch};
use crate::paths::{is_dependency, is_secret};
use crate::{Error, Result, Run};

pub(crate) struct Branch {
    pub(super) repository: Rc<Repository>,
    pub(super) reference: String,
    pub(super) worktree: PathBuf,
    /// Git's name for the worktree.
    name: String,
    watched: RefCell<Option<Watched>>,
    pub(super) filling: RefCell<Option<JoinHandle<Result<()>>>>,
}

/// The worktree, since it was last found to hold `tree` and nothing else.
struct Watched {
    tree: Oid,
    watch: Watch,
    /// Kept open, since a large index is slow to read.
    worktree: Rc<Repository>,
}

impl Branch {
    pub(crate) fn of(repository: &Rc<Repository>, run: &Run) -> Self {
        let reference = format!("refs/heads/{}", run.git.branch);
        Self {
            repository: Rc::clone(repository),
            reference,
            worktree: run.git.worktree.clone(),
            name: format!("ralph-{}", run.feature),
            watched: RefCell::default(),
            filling: RefCell::default(),
        }
    }

    pub(super) fn records(&self) -> PathBuf {
        self.repository
            .commondir()
            .join("worktrees")
            .join(&self.name)
    }

    pub(crate) fn tip(&self) -> Option<Oid> {
        self.repository.refname_to_id(&self.reference).ok()
    }

    /// The run's last commit, even if its branch is gone.
    pub(crate) fn tip_of(repository: &Rc<Repository>, run: &Run) -> Result<Oid> {
        Ok(Self::of(repository, run).tip().unwrap_or(run.git.head.parse()?))
    }

    pub(crate) fn move_to(&self, commit: Oid) -> Result<()> {
        Ok(self
            .repository
            .reference(&self.reference, commit, true, "ralph")
            .map(drop)?)
    }

    /// A killed process leaves these behind. Only the holder of the run's lock may call this.
    pub(crate) fn clear_locks(&self) {
        for lock in [
            self.repository
                .commondir()
                .join(format!("{}.lock", self.reference)),
            self.records().join("index.lock"),
        ] {
            let _ = fs::remove_file(lock);
        }
    }

    pub(crate) fn has_worktree(&self) -> bool {
        Repository::open(&self.worktree).is_ok()
    }

    pub(crate) fn remove_worktree(&self) -> Result<()> {
        self.watched.take();
        let existing = [
            self.worktree.clone(),
            self.unfinished_worktree(),
            self.records(),
        ]
        .into_iter()
        .filter(|folder| folder.exists());
        existing
            .into_iter()
            .try_for_each(|folder| fs::remove_dir_all(&folder).map_err(Error::at(&folder)))
    }

    pub(crate) fn delete(&self) -> Result<()> {
        Ok(self
            .repository
            .find_reference(&self.reference)
            .ok()
            .map_or(Ok(()), |mut reference| reference.delete())?)
    }

    fn open_or_kept(&self) -> Result<Rc<Repository>> {
        let opened = Rc::new(self.open_worktree()?);
        Ok(self
            .watched
            .borrow()
            .as_ref()
            .map_or(opened, |watched| Rc::clone(&watched.worktree)))
    }

    /// Brings the worktree from `old` to `new`, touching only what differs.
    pub(crate) fn follow(&self, old: &Snapshot, new: &Snapshot) -> Result<()> {
        self.await_worktree()?;
        let (worktree, paths) = (self.open_or_kept()?, new.changed_from_root(old));
        if paths.is_empty() {
            return Ok(());
        }
        let tree = worktree.find_tree(new.id())?;
        worktree.checkout_tree(
            tree.as_object(),
            Some(
                checkout_options(&paths)?
                    .remove_untracked(true)
                    .update_index(false),
            ),
        )?;
        if let Some(watched) = self
            .watched
            .borrow_mut()
            .as_mut()
            .filter(|watched| watched.tree == old.id())
        {
            watched.tree = new.id();
        }
        update_index(&worktree, &tree, &paths)
    }

    /// `head` with what a person has changed in the worktree, if they have.
    pub(crate) fn hand_edits(&self, head: &Snapshot) -> Result<Option<Snapshot>> {
        let (worktree, mut watched) = (
            self.open_or_kept()?,
            self.watched
                .take()
                .filter(|watched| watched.tree == head.id()),
        );
        let touched = watched.as_mut().and_then(|watched| watched.watch.touched());
        let mut paths =
            match touched.filter(|paths| !paths.iter().any(|path| path.ends_with(".gitignore"))) {
                Some(paths) if paths.is_empty() => Vec::new(),
                Some(paths) => super::uncommitted_among(&worktree, &Vec::from_iter(paths))?,
                None => {
                    let is_installed = |folder: &Path| {
                        let inner = folder
                            .strip_prefix(&self.worktree)
                            .unwrap_or(folder)
                            .to_string_lossy();
                        is_dependency(&format!("{inner}/")) && !head.has_folder_from_root(&inner)
                    };
                    let watch = Watch::over(&self.worktree, &is_installed);
                    watched = Some(Watched {
                        tree: head.id(),
                        watch,
                        worktree: Rc::clone(&worktree),
                    });
                    super::uncommitted(&worktree)?
                }
            };
        let is_linked = |path: &str| {
            let entry = head.entry_from_root(path);
            entry.is_some_and(|entry| entry.is_submodule() || head.large_file(entry).is_some())
        };
        paths.retain(|path| !is_secret(path) && !path.ends_with(['/', '~']) && !is_linked(path));
        if paths.is_empty() {
            self.watched.replace(watched);
            return Ok(None);
        }
        let edited =
            head.updated(paths.into_iter().map(|path| {
                Change::read(&self.worktree.join(&path)).map(|change| (path, change))
            }))?;
        Ok((edited.id() != head.id()).then_some(edited))
    }
}

/// For writing these paths alone, whatever they hold now.
pub(super) fn checkout_options(paths: &[&str]) -> Result<CheckoutBuilder<'static>> {
    let mut options = CheckoutBuilder::new();
    options.force().disable_pathspec_match(true);
    for path in paths {
        options.path(*path)?;
    }
    Ok(options)
}

/// Stages these paths as they are on disk, and removes those that `tree` lacks.
pub(super) fn update_index(
    repository: &Repository,
    tree: &git2::Tree,
    paths: &[&str],
) -> Result<()> {
    let (mut index, root) = (
        repository.index()?,
        repository.workdir().unwrap_or(repository.path()),
    );
    index.read(false)?;
    for path in paths.iter().map(Path::new) {
        match tree.get_path(path).ok().and_then(|entry| entry.kind()) {
            Some(git2::ObjectType::Blob) => index.add_path(path)?,
            Some(git2::ObjectType::Commit) => {}
            _ => {
                index.remove_path(path)?;
                let _ = fs::remove_file(root.join(path));
                let emptied = path
                    .ancestors()
                    .skip(1)
                    .take_while(|folder| *folder != Path::new(""));
                emptied.for_each(|folder| drop(fs::remove_dir(root.join(folder))));
            }
        }
    }
    Ok(index.write()?)
}
