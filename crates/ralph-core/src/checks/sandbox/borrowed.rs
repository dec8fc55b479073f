//! The git-ignored files that checks get a copy of from the user's checkout.
//! Every other ignored file stays out of the sandbox, since it may hold a secret.

use std::fs;
use std::path::{Path, PathBuf};

use git2::Repository;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::folders::entries_in;
use super::site::Site;
use crate::paths::is_key_file;
use crate::{Error, Result, read_text};

/// The file in which the user lists ignored files for checks, in the syntax of `.gitignore`.
const INCLUDE_FILE: &str = ".worktreeinclude";
/// These are never copied. `dependencies` provides the installed packages in another way.
const NEVER_COPIED: [&str; 4] = [".git", "node_modules", ".venv", "venv"];
const MAX_FILES: usize = 200_000;
const MAX_BYTES: u64 = 2 << 30;

#[derive(Clone, Default)]
pub(crate) struct BorrowedFiles {
    /// The root of the user's checkout.
    root: PathBuf,
    /// Relative to `root`.
    pub(super) paths: Vec<String>,
}

impl BorrowedFiles {
    pub(super) fn find(site: &Site) -> Result<Self> {
        let root = site.repository_root();
        let repository = Repository::open(root).ok();
        let mut paths = Vec::new();
        let mut bytes = 0;
        for file in wanted_files(site)? {
            if let Some(path) = file.strip_prefix(root).ok().and_then(Path::to_str)
                && !site.hidden.contains(&file)
                && site.users_tree.entry_from_root(path).is_none()
                && is_ignored(repository.as_ref(), path)
            {
                bytes += file.symlink_metadata().map_or(0, |metadata| metadata.len());
                paths.push(path.to_owned());
            }
        }
        if paths.len() > MAX_FILES || bytes > MAX_BYTES {
            return Err(Error::setup(
                format!("checks would need a copy of over {MAX_FILES} ignored files, or 2 GiB"),
                format!(
                    "List less in {INCLUDE_FILE}. Large data can stay outside the project, under `readable`."
                ),
            ));
        }
        Ok(Self {
            root: root.to_owned(),
            paths,
        })
    }

    /// The path and text of each borrowed file whose name marks it as a secret, such as `.env`.
    pub(super) fn secret_files(&self) -> Vec<(String, String)> {
        let mut files = Vec::new();
        for path in &self.paths {
            if is_key_file(path)
                && let Ok(text) = read_text(&self.root.join(path))
            {
                files.push((path.clone(), text));
            }
        }
        files
    }

    /// Copies the borrowed file at `path` into `folder`. Returns false if the file is gone, or if something is in
    /// its way, such as a link that a candidate made.
    pub(super) fn try_copy(&self, path: &str, folder: &Path) -> Result<bool> {
        let source = self.root.join(path);
        let target = folder.join(path);
        let has_a_file_as_parent = Path::new(path).ancestors().skip(1).any(|parent| {
            let metadata = folder.join(parent).symlink_metadata();
            metadata.is_ok_and(|metadata| !metadata.is_dir())
        });
        if has_a_file_as_parent
            || target.symlink_metadata().is_ok()
            || source.symlink_metadata().is_err()
        {
            return Ok(false);
        }
        if let Some(parent) = target.parent() {
            fs::create_dir_all(parent)?;
        }
        if let Ok(link_target) = source.read_link() {
            std::os::unix::fs::symlink(link_target, &target)?;
        } else {
            fs::copy(&source, &target).map_err(Error::at_path(&source))?;
        }
        Ok(true)
    }
}

/// What `.worktreeinclude` lists, Composer's packages, and what an install has built inside a Python package.
fn wanted_files(site: &Site) -> Result<Vec<PathBuf>> {
    let root = site.repository_root();
    let mut files = Vec::new();
    if root.join(INCLUDE_FILE).exists() {
        let patterns = read_include_file(root)?;
        files.extend(files_under(root).filter(|file| {
            patterns
                .matched_path_or_any_parents(file, false)
                .is_ignore()
        }));
    }
    if site.users_tree.has("composer.json") {
        files.extend(files_under(&site.checkout.join("vendor")));
    }
    for path in site.users_tree.paths() {
        if let Some(package) = path.strip_suffix("/__init__.py") {
            files.extend(built_files_in_package(&site.checkout.join(package)));
        }
    }
    Ok(files)
}

/// For a `path` that the user's tree lacks. Without a repository, a file is lacking only if it is ignored.
fn is_ignored(repository: Option<&Repository>, path: &str) -> bool {
    repository.is_none_or(|repository| repository.is_path_ignored(path).unwrap_or(false))
}

fn read_include_file(root: &Path) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(root);
    for line in read_text(&root.join(INCLUDE_FILE))?.lines() {
        builder.add_line(None, line).map_err(bad_include_file)?;
    }
    builder.build().map_err(bad_include_file)
}

fn bad_include_file(error: ignore::Error) -> Error {
    Error::setup(
        format!("{INCLUDE_FILE} cannot be used: {error}"),
        "Write one pattern on each line, as in .gitignore.",
    )
}

/// The files and links under `folder`. No link is followed.
fn files_under(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    walkdir::WalkDir::new(folder)
        .follow_root_links(false)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| NEVER_COPIED.iter().all(|name| entry.file_name() != *name))
        .flatten()
        .filter(|entry| entry.file_type().is_file() || entry.file_type().is_symlink())
        .map(walkdir::DirEntry::into_path)
}

fn built_files_in_package(package: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries_in(package)
        .filter(|entry| is_built_by_install(&entry.file_name().to_string_lossy()))
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
        .map(|entry| entry.path())
}

/// Whether `name` is a compiled module or a generated version file. A Python package does not import without them.
fn is_built_by_install(name: &str) -> bool {
    name.ends_with(".so") || name.replace('_', "") == "version.py"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_needs_its_compiled_modules_and_its_version_file() {
        let table = [
            ("_speedups.cpython-311.so", true),
            ("_version.py", true),
            ("__version__.py", true),
            ("local_settings.py", false),
        ];
        for (name, expected) in table {
            assert_eq!(is_built_by_install(name), expected, "{name}");
        }
    }

    #[test]
    fn a_copy_never_replaces_a_file_or_follows_a_link() {
        let checkout = tempfile::tempdir().unwrap();
        let scratch = tempfile::tempdir().unwrap();
        for folder in ["data", "linked"] {
            fs::create_dir(checkout.path().join(folder)).unwrap();
        }
        for file in ["data/a", "linked/b", "taken"] {
            fs::write(checkout.path().join(file), "").unwrap();
        }
        fs::write(scratch.path().join("taken"), "").unwrap();
        std::os::unix::fs::symlink(".", scratch.path().join("linked")).unwrap();
        let borrowed = BorrowedFiles {
            root: checkout.path().to_owned(),
            paths: Vec::new(),
        };
        let table = [
            ("data/a", true),
            ("linked/b", false),
            ("taken", false),
            ("gone", false),
        ];
        for (path, expected) in table {
            let is_copied = borrowed.try_copy(path, scratch.path()).unwrap();
            assert_eq!(is_copied, expected, "{path}");
        }
    }
}
