//! Git's filters, such as git-crypt's. A smudge filter turns a blob into a file, and a clean filter does the
//! reverse. libgit2 runs neither, so Ralph calls the `git` command.

use std::path::Path;
use std::process::{Command, Stdio};

use git2::{AttrCheckFlags, Oid, Repository};

use super::Snapshot;
use crate::workspace::{Change, Entry};
use crate::{Error, Result};

/// The names of the filters in the user's git settings. LFS is left out, since `linked.rs` reads its files.
pub(super) fn configured_filters(repository: &Repository) -> Result<Vec<String>> {
    let config = repository.config()?;
    let mut entries = config.entries(Some(r"^filter\..*\.(smudge|process)$"))?;
    let mut names = Vec::new();
    while let Some(entry) = entries.next() {
        if let Ok(key) = entry?.name()
            && let Some(name) = parse_filter_name(key)
            && name != "lfs"
        {
            names.push(name.to_owned());
        }
    }
    Ok(names)
}

/// The `NAME` in the key `filter.NAME.smudge`.
fn parse_filter_name(key: &str) -> Option<&str> {
    let (name, _setting) = key.strip_prefix("filter.")?.rsplit_once('.')?;
    Some(name)
}

impl Snapshot {
    /// Whether a filter applies to `path`, from the root.
    /// The checkout's `.gitattributes` decides, so that a candidate cannot choose a filter to run.
    pub(crate) fn is_filtered(&self, path: &str) -> bool {
        if self.filters.is_empty() {
            return false;
        }
        let flags = AttrCheckFlags::FILE_THEN_INDEX;
        match self.repository.get_attr(Path::new(path), "filter", flags) {
            Ok(Some(filter)) => self.filters.iter().any(|name| name == filter),
            _ => false,
        }
    }

    /// The content of `entry` after the smudge filter for `path`, from the root.
    pub(crate) fn smudged(&self, path: &str, entry: Entry) -> Result<Vec<u8>> {
        let path_option = format!("--path={path}");
        self.run_git(&["cat-file", "--filters", &path_option, &entry.id.to_string()])
    }

    /// Reads `file` through the clean filter for `path`, from the root, if that path has one.
    pub(crate) fn read_through_filter(&self, path: &str, file: &Path) -> Result<Change> {
        match Change::from_disk(file)? {
            Change::File(_, mode) if self.is_filtered(path) && !file.is_symlink() => {
                let path_option = format!("--path={path}");
                let output =
                    self.run_git(&["hash-object", "-w", &path_option, &file.to_string_lossy()])?;
                let id: Oid = String::from_utf8_lossy(&output).trim().parse()?;
                let bytes = self.repository.find_blob(id)?.content().to_owned();
                Ok(Change::File(bytes, mode))
            }
            change => Ok(change),
        }
    }

    /// Has git write the filtered files among `paths` in the checkout again, from its index.
    pub(in crate::workspace) fn smudge_checkout(&self, paths: &[&str]) -> Result<()> {
        for path in paths {
            if self.entry_from_root(path).is_some() && self.is_filtered(path) {
                // Git would skip a file that looks up to date.
                std::fs::remove_file(self.checkout_root().join(path))?;
                self.run_git(&["checkout-index", "-u", "--", path])?;
            }
        }
        Ok(())
    }

    fn checkout_root(&self) -> &Path {
        self.repository.workdir().unwrap_or(self.git_folder())
    }

    /// Runs `git` in the checkout, and returns its standard output.
    fn run_git(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        #[expect(
            clippy::disallowed_methods,
            reason = "it runs only the filters of the user's own git settings"
        )]
        let output = Command::new("git")
            .current_dir(self.checkout_root())
            .env("GIT_OBJECT_DIRECTORY", &self.object_folders()[0])
            .args(arguments)
            .stdin(Stdio::null())
            .output()
            .map_err(Error::at_path(Path::new("git")))?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(Error::setup(
                format!("a git filter failed: {}", complaint.trim()),
                "Repair the filter in your git settings, then run the command again.",
            ));
        }
        Ok(output.stdout)
    }
}
