//! Finds the project that a command is run in.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use git2::Repository;

use super::Project;
use crate::{Environment, Error, Result, Run};

const USUAL_NAMES: [&str; 3] = ["intent.md", "INTENT.md", "Intent.md"];

impl Project {
    /// The project around the current folder. With no `intents`, it has the
    /// nearest `intent.md` at or above that folder.
    pub fn open(environment: Environment, intents: &[PathBuf]) -> Result<Self> {
        let folder = &environment.folder;
        let here = folder.canonicalize().map_err(Error::at_path(folder))?;
        let repository = find_repository(&here)?;
        let root = match &repository {
            Some(repository) => top_folder(repository)?,
            None => here.clone(),
        };
        let up_to_the_root: Vec<&Path> = here
            .ancestors()
            .take_while(|folder| folder.starts_with(&root))
            .collect();
        let mut intents: Vec<PathBuf> = intents
            .iter()
            .map(|path| absolute(&here.join(path)))
            .collect();
        if intents.is_empty() {
            let nearest = nearest_intent(&up_to_the_root);
            intents.push(nearest.unwrap_or_else(|| here.join(USUAL_NAMES[0])));
        }
        let mut folders = up_to_the_root.into_iter();
        let folder = folders.find(|folder| intents[0].starts_with(folder));
        Ok(Self {
            folder: folder.unwrap_or(&here).to_owned(),
            environment,
            repository: repository.map(Rc::new),
            root,
            intents,
            feature: None,
            start: None,
            hidden: Vec::new(),
        })
    }

    /// In a run's worktree, this gives the project that the run was started from, and the run's name.
    /// Elsewhere it gives this project, and no name.
    pub fn main_checkout(self) -> Result<(Self, Option<String>)> {
        let Some(git) = self.repository.as_ref().filter(|git| git.is_worktree()) else {
            return Ok((self, None));
        };
        let mut runs = self.store().load()?.runs.into_iter();
        let Some(run) = runs.find(|run| {
            run.git
                .worktree
                .canonicalize()
                .is_ok_and(|path| path == self.root)
        }) else {
            return Ok((self, None));
        };
        let checkout = checkout_of(&run, git)?;
        let environment = Environment {
            folder: checkout
                .workdir()
                .unwrap_or(&self.root)
                .join(&run.git.prefix),
            ..self.environment.clone()
        };
        Ok((Self::open(environment, &[])?, Some(run.feature)))
    }
}

fn find_repository(folder: &Path) -> Result<Option<Repository>> {
    let repository = match Repository::discover(folder) {
        Err(error) if error.code() == git2::ErrorCode::NotFound => return Ok(None),
        found => found?,
    };
    if repository.commondir().join("reftable").is_dir() {
        return Err(Error::setup(
            "this repository keeps its branches in a reftable, which Ralph cannot read",
            "Convert it with `git refs migrate --ref-format=files`, or work in a clone made with `--ref-format=files`.",
        ));
    }
    Ok(Some(repository))
}

fn top_folder(repository: &Repository) -> Result<PathBuf> {
    match repository.workdir() {
        Some(folder) => Ok(folder.canonicalize()?),
        None => Err(Error::setup(
            "this is a bare repository",
            "Run Ralph in a checkout of it.",
        )),
    }
}

fn nearest_intent(folders: &[&Path]) -> Option<PathBuf> {
    folders
        .iter()
        .flat_map(|folder| USUAL_NAMES.map(|name| folder.join(name)))
        .find(|path| path.exists())
}

/// Resolves symlinks in the file's folder only. A file that is itself a symlink still belongs to that folder.
fn absolute(path: &Path) -> PathBuf {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    match (folder, path.file_name()) {
        (Some(folder), Some(name)) => folder.join(name),
        _ => path.to_owned(),
    }
}

/// The checkout that `run` was started in. That may be a linked worktree of the user's, which then holds the intent.
fn checkout_of(run: &Run, worktree: &Repository) -> Result<Repository> {
    let intent_folder = run.input.intents.first().and_then(|path| path.parent());
    if let Some(checkout) = intent_folder.and_then(|folder| Repository::discover(folder).ok())
        && checkout.commondir().canonicalize().ok() == worktree.commondir().canonicalize().ok()
    {
        return Ok(checkout);
    }
    Ok(Repository::open(worktree.commondir())?)
}
