//! A run keeps the objects of its candidates in a folder of its own. The user's repository gains only what is committed.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use git2::{ObjectType, Odb, Oid, Repository};

use super::Snapshot;
use super::worktree::write_line;
use crate::Result;

impl Snapshot {
    /// This tree. All that is made from it is written in `folder`.
    pub(crate) fn storing_in(mut self, folder: &Path) -> Result<Self> {
        let objects = folder.join("objects");
        // What a power cut has left there may be damaged.
        let _ = std::fs::remove_dir_all(folder);
        let store = Repository::init_bare(folder)?;
        let users = self.git_folder().join("objects");
        write_line(&objects.join("info/alternates"), &users.to_string_lossy())?;
        let repository = Repository::open(self.repository.path())?;
        repository.set_odb(&Repository::open_bare(store.path())?.odb()?)?;
        self.repository = Rc::new(repository);
        self.own_objects = Some(objects.into());
        Ok(self)
    }

    /// The folders that hold this tree's objects. New ones go to the first.
    pub(crate) fn object_folders(&self) -> Vec<PathBuf> {
        let own = self.own_objects.as_deref().map(Path::to_owned);
        own.into_iter()
            .chain([self.git_folder().join("objects")])
            .collect()
    }

    /// Gives `repository` the objects of this tree that it lacks.
    pub(super) fn copy_to(&self, repository: &Repository) -> Result<()> {
        self.copy_object(self.id(), &repository.odb()?)
    }

    /// A tree is written after its entries, so one that exists is whole.
    fn copy_object(&self, id: Oid, target: &Odb) -> Result<()> {
        if target.exists(id) {
            return Ok(());
        }
        let source = self.repository.odb()?;
        let object = source.read(id)?;
        if object.kind() == ObjectType::Tree {
            for entry in &self.repository.find_tree(id)? {
                if entry.kind() != Some(ObjectType::Commit) {
                    self.copy_object(entry.id(), target)?;
                }
            }
        }
        target.write(object.kind(), object.data())?;
        Ok(())
    }
}
