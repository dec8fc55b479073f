//! A run writes the git objects of its candidates to a private folder.
//! The user's repository gets only the objects of what is committed.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use git2::{ObjectType, Odb, Oid, Repository};

use super::Snapshot;
use crate::Result;
use crate::workspace::disk::write_line;

impl Snapshot {
    /// Makes this snapshot, and every snapshot made from it, write new objects in `folder`.
    pub(crate) fn with_private_objects(mut self, folder: &Path) -> Result<Self> {
        // An earlier run's objects may have been damaged by a power cut.
        let _ = std::fs::remove_dir_all(folder);
        let store = Repository::init_bare(folder)?;
        let private_objects = folder.join("objects");
        let users_objects = self.git_folder().join("objects");
        // Git looks in an "alternate" for any object that the store lacks.
        let alternates = private_objects.join("info/alternates");
        write_line(&alternates, &users_objects.to_string_lossy())?;
        // The store is opened again, so that libgit2 reads the alternate.
        let store = Repository::open_bare(store.path())?;
        let repository = Repository::open(self.repository.path())?;
        repository.set_odb(&store.odb()?)?;
        self.repository = Rc::new(repository);
        self.private_objects = Some(private_objects.into());
        Ok(self)
    }

    /// The folders that hold this tree's objects. New objects go to the first folder.
    pub(crate) fn object_folders(&self) -> Vec<PathBuf> {
        let users_objects = self.git_folder().join("objects");
        match &self.private_objects {
            Some(private_objects) => vec![private_objects.to_path_buf(), users_objects],
            None => vec![users_objects],
        }
    }

    /// Copies to `repository` the objects of this tree that it lacks.
    pub(in crate::workspace) fn copy_objects_to(&self, repository: &Repository) -> Result<()> {
        self.copy_object(self.id(), &repository.odb()?)
    }

    fn copy_object(&self, id: Oid, target: &Odb) -> Result<()> {
        // A tree is written after its entries. So if `target` has a tree, it also has everything beneath it.
        if target.exists(id) {
            return Ok(());
        }
        let source = self.repository.odb()?;
        let object = source.read(id)?;
        if object.kind() == ObjectType::Tree {
            for entry in &self.repository.find_tree(id)? {
                let is_submodule = entry.kind() == Some(ObjectType::Commit);
                if !is_submodule {
                    self.copy_object(entry.id(), target)?;
                }
            }
        }
        target.write(object.kind(), object.data())?;
        Ok(())
    }
}
