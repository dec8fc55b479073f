//! Where the copy of the project and the temporary folders are.

use std::path::{Path, PathBuf};

use ralph_sandbox::Backend;

use super::scratch::remove_folder;
use crate::{Error, Result};

/// In the run's own folder, it leads to a jobs folder that is elsewhere.
const LINK: &str = "jobs";
const PLACE: &str = "/var/tmp";
const PREFIX: &str = "ralph-jobs-";

/// Landlock and Seatbelt show the names of hidden files. A tool that finds a settings file in a parent folder
/// then fails to read it. So under those, jobs work outside the home folder, in a place that goes when this is dropped.
pub(crate) struct JobsFolder {
    path: PathBuf,
    own: PathBuf,
}

impl JobsFolder {
    /// `own` is the run's own folder.
    pub(crate) fn new(own: &Path, backend: Backend) -> Result<Self> {
        remove_jobs_folder(own)?;
        let mut path = own.to_owned();
        if matches!(backend, Backend::Landlock | Backend::Seatbelt) {
            let made = tempfile::Builder::new()
                .prefix(PREFIX)
                .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
                .tempdir_in(PLACE);
            path = made
                .map_err(Error::at(PLACE.as_ref()))?
                .keep()
                .canonicalize()?;
            std::os::unix::fs::symlink(&path, own.join(LINK))?;
        }
        Ok(Self {
            path,
            own: own.to_owned(),
        })
    }

    pub(crate) fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }
}

impl Drop for JobsFolder {
    fn drop(&mut self) {
        let _ = remove_jobs_folder(&self.own);
    }
}

/// Removes the jobs folder that `own` leads to. A run that was killed leaves one.
pub(crate) fn remove_jobs_folder(own: &Path) -> Result<()> {
    let link = own.join(LINK);
    let Ok(folder) = link.read_link() else {
        return Ok(());
    };
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    if name.starts_with(PREFIX) && !folder.is_symlink() {
        remove_folder(&folder)?;
    }
    std::fs::remove_file(&link).map_err(Error::at(&link))
}
