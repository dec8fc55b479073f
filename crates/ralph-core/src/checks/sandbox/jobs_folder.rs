//! The folder that holds the scratch copy and the jobs' temporary folders.
//!
//! It is usually the run's own folder, inside the home folder. Under Landlock and Seatbelt it cannot be. Those
//! back ends show the names of hidden files, so a tool would find a settings file in a parent folder and then fail
//! to read it. There, the jobs folder is made in `/var/tmp`, and a link in the run's folder leads to it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use ralph_sandbox::Backend;

use super::folders::remove_folder;
use crate::{Error, Result};

const LINK_NAME: &str = "jobs";
const EXTERNAL_PARENT: &str = "/var/tmp";
const EXTERNAL_PREFIX: &str = "ralph-jobs-";

/// A jobs folder in `/var/tmp` is removed when this is dropped.
pub(crate) struct JobsFolder {
    path: PathBuf,
    run_folder: PathBuf,
}

impl JobsFolder {
    pub(crate) fn new(run_folder: &Path, backend: Backend) -> Result<Self> {
        remove_jobs_folder(run_folder)?;
        let path = match backend {
            Backend::Landlock | Backend::Seatbelt => create_external_folder(run_folder)?,
            Backend::Bubblewrap | Backend::Unconfined => run_folder.to_owned(),
        };
        Ok(Self {
            path,
            run_folder: run_folder.to_owned(),
        })
    }

    pub(crate) fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }
}

impl Drop for JobsFolder {
    fn drop(&mut self) {
        let _ = remove_jobs_folder(&self.run_folder);
    }
}

fn create_external_folder(run_folder: &Path) -> Result<PathBuf> {
    let folder = tempfile::Builder::new()
        .prefix(EXTERNAL_PREFIX)
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(EXTERNAL_PARENT)
        .map_err(Error::at_path(Path::new(EXTERNAL_PARENT)))?;
    let path = folder.keep().canonicalize()?;
    symlink(&path, run_folder.join(LINK_NAME))?;
    Ok(path)
}

/// Removes the jobs folder that `run_folder` links to, if there is one. A killed run leaves it behind.
pub(crate) fn remove_jobs_folder(run_folder: &Path) -> Result<()> {
    let link = run_folder.join(LINK_NAME);
    let Ok(folder) = link.read_link() else {
        return Ok(());
    };
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let was_made_by_ralph = name.starts_with(EXTERNAL_PREFIX) && !folder.is_symlink();
    if was_made_by_ralph {
        remove_folder(&folder)?;
    }
    fs::remove_file(&link).map_err(Error::at_path(&link))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_with_ralphs_prefix_is_removed() {
        for (name, stays) in [("ralph-jobs-1", false), ("notes", true)] {
            let run_folder = tempfile::tempdir().unwrap();
            let target = run_folder.path().join(name);
            let link = run_folder.path().join(LINK_NAME);
            fs::create_dir(&target).unwrap();
            symlink(&target, &link).unwrap();
            remove_jobs_folder(run_folder.path()).unwrap();
            assert_eq!(target.exists(), stays, "{name}");
            assert!(!link.is_symlink());
        }
    }
}
