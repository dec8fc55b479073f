//! Prepares the place where a project's checks run, and the files that they run on.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use git2::Repository;

use super::Project;
use crate::checks::{JobsFolder, Site, choose_sandbox};
use crate::code::secrets::Secrets;
use crate::event::Events;
use crate::stop::StopSignal;
use crate::workspace::Snapshot;
use crate::{Error, ProjectSettings, Result};

/// A site in `folder`, which nothing else may use. `users_tree` must hold nothing that the model wrote.
pub(crate) fn create(
    project: &Project,
    settings: &ProjectSettings,
    users_tree: &Snapshot,
    folder: PathBuf,
    events: &Events,
) -> Result<Site> {
    let sandbox = choose_sandbox(settings, &project.environment)?;
    std::fs::create_dir_all(&folder).map_err(Error::at_path(&folder))?;
    let folder = folder.canonicalize()?;
    let mut hidden = vec![project.root.clone()];
    if let Some(repository) = &project.repository {
        hidden.push(repository.commondir().to_owned());
    }
    hidden.extend(project.hidden.clone());
    Ok(Site {
        environment: project.environment.clone(),
        settings: settings.clone(),
        jobs: JobsFolder::new(&folder, sandbox.backend)?,
        sandbox,
        checkout: project.folder.clone(),
        users_tree: users_tree.clone(),
        folder,
        hidden,
        secrets: Secrets::default(),
        events: events.clone(),
        stop: StopSignal::default(),
    })
}

/// The project's files as they are now. They are stored under `temporary`, so the user's repository gains nothing.
pub(super) fn working_tree(project: &Project, temporary: &Path) -> Result<Snapshot> {
    let index = match &project.repository {
        Some(repository) => Some(repository.index()?),
        None => None,
    };
    let is_tracked = |path: &str| {
        index
            .as_ref()
            .is_some_and(|index| index.get_path(Path::new(path), 0).is_some())
    };
    let objects = Rc::new(Repository::init_bare(temporary.join("objects.git"))?);
    Snapshot::from_folder(&objects, &project.root, &project.prefix(), &is_tracked)
}
