//! Clean and smudge filters. libgit2 runs none, so the `git` command does.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use git2::{AttrCheckFlags, Oid, Repository};

use super::{Change, Entry, Snapshot};
use crate::{Error, Result};

/// The filters that the user's git settings define. LFS files are [read from their store](super::linked).
pub(super) fn defined(repository: &Repository) -> Result<Vec<String>> {
    let mut names = Vec::new();
    let config = repository.config()?;
    config
        .entries(Some(r"^filter\..*\.(smudge|process)$"))?
        .for_each(|entry| {
            let name = entry
                .name()
                .ok()
                .and_then(|key| key.strip_prefix("filter.")?.rsplit_once('.'));
            names.extend(
                name.map(|(name, _)| name.to_owned())
                    .filter(|name| name != "lfs"),
            );
        })?;
    Ok(names)
}

impl Snapshot {
    /// The checkout's attributes decide, so a candidate cannot choose a filter. `path` starts at the root.
    pub(crate) fn is_filtered(&self, path: &str) -> bool {
        let filter = || {
            self.repository
                .get_attr(Path::new(path), "filter", AttrCheckFlags::FILE_THEN_INDEX)
        };
        self.filters
            .iter()
            .any(|name| filter().is_ok_and(|filter| filter == Some(name)))
    }

    /// What a checkout of `entry` at `path` holds.
    pub(crate) fn smudged(&self, path: &str, entry: Entry) -> Result<Vec<u8>> {
        self.git(&[
            "cat-file",
            "--filters",
            &format!("--path={path}"),
            &entry.id.to_string(),
        ])
    }

    /// What git would store of `file`, if that stood at `path`.
    pub(crate) fn cleaned(&self, path: &str, file: &Path) -> Result<Change> {
        match Change::read(file)? {
            Change::File(_, mode) if self.is_filtered(path) && !file.is_symlink() => {
                let id = self.git(&[
                    "hash-object",
                    "-w",
                    &format!("--path={path}"),
                    &file.to_string_lossy(),
                ])?;
                let id: Oid = String::from_utf8_lossy(&id).trim().parse()?;
                Ok(Change::File(
                    self.repository.find_blob(id)?.content().to_owned(),
                    mode,
                ))
            }
            change => Ok(change),
        }
    }

    /// Writes the filtered files among `paths` again in the checkout, from its index.
    pub(super) fn smudge_checkout(&self, paths: &[&str]) -> Result<()> {
        for path in paths {
            if self.entry_from_root(path).is_some() && self.is_filtered(path) {
                // Git leaves alone a file that it takes for current.
                std::fs::remove_file(
                    self.repository
                        .workdir()
                        .unwrap_or(self.git_folder())
                        .join(path),
                )?;
                self.git(&["checkout-index", "-u", "--", path])?;
            }
        }
        Ok(())
    }

    fn git(&self, arguments: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        #[expect(
            clippy::disallowed_methods,
            reason = "it runs only the filters of the user's own git settings"
        )]
        let output = Command::new("git")
            .current_dir(self.repository.workdir().unwrap_or(self.git_folder()))
            .env("GIT_OBJECT_DIRECTORY", &self.object_folders()[0])
            .args(arguments)
            .stdin(Stdio::null())
            .output()
            .map_err(Error::at(Path::new("git")))?;
        if !output.status.success() {
            let message = format!(
                "a git filter failed: {}",
                String::from_utf8_lossy(&output.stderr).trim()
            );
            return Err(Error::setup(
                message,
                "Repair the filter in your git settings, then run the command again.",
            ));
        }
        Ok(output.stdout)
    }
}
