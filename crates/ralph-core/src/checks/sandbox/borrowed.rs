//! The checkout's ignored files that checks get a copy of. Any other may hold a secret, and stays out.

use std::path::{Path, PathBuf};

use git2::Repository;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::site::Site;
use crate::paths::is_secret;
use crate::{Error, Result, read_text};

const LIST: &str = ".worktreeinclude";
/// Checks get the last three in another way.
const NEVER_COPIED: [&str; 4] = [".git", "node_modules", ".venv", "venv"];
const MOST_FILES: usize = 200_000;
const MOST_BYTES: u64 = 2 << 30;

#[derive(Clone, Default)]
pub(crate) struct Borrowed {
    /// The checkout's root.
    root: PathBuf,
    /// From there.
    pub(super) paths: Vec<String>,
}

impl Borrowed {
    /// What `.worktreeinclude` lists, Composer's packages, and what an install built inside a Python package.
    pub(super) fn find(site: &Site) -> Result<Self> {
        let tree = &site.users_tree;
        let root = site.upwards().last().unwrap_or(&site.checkout);
        let mut files = Vec::new();
        if root.join(LIST).exists() {
            let list = patterns(root)?;
            files.extend(
                files_under(root)
                    .filter(|file| list.matched_path_or_any_parents(file, false).is_ignore()),
            );
        }
        if tree.has("composer.json") {
            files.extend(files_under(&site.checkout.join("vendor")));
        }
        for path in tree.paths() {
            if let Some(package) = path.strip_suffix("/__init__.py") {
                files.extend(built_in_package(&site.checkout.join(package)));
            }
        }
        // A plain folder has no index, and all that its tree lacks is ignored.
        let repository = Repository::open(root).ok();
        let mut paths = Vec::new();
        let mut bytes = 0;
        for file in files.iter().filter(|file| !site.hidden.contains(file)) {
            if let Some(path) = file.strip_prefix(root).ok().and_then(Path::to_str)
                && tree.entry_from_root(path).is_none()
                && repository
                    .as_ref()
                    .is_none_or(|git| git.is_path_ignored(path).unwrap_or(false))
            {
                bytes += file.symlink_metadata().map_or(0, |found| found.len());
                paths.push(path.to_owned());
            }
        }
        if paths.len() > MOST_FILES || bytes > MOST_BYTES {
            return Err(Error::setup(
                format!("checks would need a copy of over {MOST_FILES} ignored files, or 2 GiB"),
                format!(
                    "List less in {LIST}. Large data can stay outside the project, under `readable`."
                ),
            ));
        }
        Ok(Self {
            root: root.to_owned(),
            paths,
        })
    }

    /// The path and text of each that is a key file.
    pub(super) fn key_files(&self) -> Vec<(String, String)> {
        let keys = self.paths.iter().filter(|path| is_secret(path));
        keys.filter_map(|path| Some((path.clone(), read_text(&self.root.join(path)).ok()?)))
            .collect()
    }

    /// Copies one into `folder`. False if something is in the way there, such as a link that a candidate made.
    pub(super) fn copy(&self, path: &str, folder: &Path) -> Result<bool> {
        let source = self.root.join(path);
        let copy = folder.join(path);
        let mut above = Path::new(path).ancestors().skip(1);
        let is_in_the_way = |above: &Path| {
            let found = folder.join(above).symlink_metadata();
            found.is_ok_and(|found| !found.is_dir())
        };
        if above.any(is_in_the_way)
            || copy.symlink_metadata().is_ok()
            || source.symlink_metadata().is_err()
        {
            return Ok(false);
        }
        copy.parent().map(std::fs::create_dir_all).transpose()?;
        match source.read_link() {
            Ok(target) => std::os::unix::fs::symlink(target, &copy)?,
            Err(_) => drop(std::fs::copy(&source, &copy).map_err(Error::at(&source))?),
        }
        Ok(true)
    }
}

fn patterns(root: &Path) -> Result<Gitignore> {
    let fault = |error: ignore::Error| {
        Error::setup(
            format!("{LIST} cannot be used: {error}"),
            "Write one pattern on each line, as in .gitignore.",
        )
    };
    let mut builder = GitignoreBuilder::new(root);
    for line in read_text(&root.join(LIST))?.lines() {
        builder.add_line(None, line).map_err(fault)?;
    }
    builder.build().map_err(fault)
}

/// Files and links. No link is followed.
fn files_under(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = walkdir::WalkDir::new(folder).follow_root_links(false);
    walk.min_depth(1)
        .into_iter()
        .filter_entry(|entry| NEVER_COPIED.iter().all(|name| entry.file_name() != *name))
        .flatten()
        .filter(|entry| entry.file_type().is_file() || entry.file_type().is_symlink())
        .map(walkdir::DirEntry::into_path)
}

/// A package does not import without its version file and its compiled modules.
fn built_in_package(package: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = package.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            name.ends_with(".so") || name.replace('_', "") == "version.py"
        })
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
        .map(|entry| entry.path())
}
