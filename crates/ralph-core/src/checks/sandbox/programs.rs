//! Finds what must be readable, so that the programs in one folder of `PATH` can run.
//!
//! A program often needs more than its own file. It may be a link or a wrapper script that leads into an
//! installation elsewhere, with libraries beside the real program.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::folders::entries_in;

/// A folder that has `bin` and one of these is an installation, and not just a folder of the user's.
const INSTALLATION_MARKERS: [&str; 5] = ["lib", "libexec", "pkg", "Cellar", "pyvenv.cfg"];
/// These are not searched for wrappers. They are large, and their wrappers lead only to the system's own files.
const SYSTEM_FOLDERS: [&str; 4] = ["/usr/bin", "/usr/sbin", "/bin", "/sbin"];
const MAX_WRAPPER_BYTES: u64 = 1024;

/// `folder`, its installation, and the installation of each program that a link or a wrapper in it leads to.
pub(super) fn paths_needed_by(folder: &Path, home: &Path) -> BTreeSet<PathBuf> {
    let mut paths = BTreeSet::from([folder.to_owned()]);
    paths.extend(find_installation(folder, home));
    for program in real_programs(folder) {
        let is_already_readable = program.starts_with("/usr") || program.starts_with("/etc");
        if is_already_readable || !program.is_file() {
            continue;
        }
        let installation = program
            .parent()
            .and_then(|bin| find_installation(bin, home));
        paths.insert(installation.unwrap_or(program));
    }
    paths
}

/// The paths that the links and the wrapper scripts in `folder` lead to.
fn real_programs(folder: &Path) -> BTreeSet<PathBuf> {
    let is_system_folder = SYSTEM_FOLDERS
        .iter()
        .any(|system| folder == Path::new(system));
    let mut programs = BTreeSet::new();
    for entry in entries_in(folder) {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
            // The direct target is needed too. It may pass through a further link, as in Homebrew's `opt`.
            programs.extend(path.read_link().ok().filter(|target| target.is_absolute()));
            programs.extend(path.canonicalize());
        }
        if !is_system_folder && let Some(program) = read_wrapper(&path) {
            programs.extend(program.canonicalize());
            programs.insert(program);
        }
    }
    programs
}

/// The program that `file` runs, if `file` is a short wrapper script.
fn read_wrapper(file: &Path) -> Option<PathBuf> {
    let metadata = file.metadata().ok()?;
    if !metadata.is_file() || metadata.len() >= MAX_WRAPPER_BYTES {
        return None;
    }
    parse_exec_target(&std::fs::read_to_string(file).ok()?)
}

/// The program in the first `exec` line of `script`, if its path is absolute.
fn parse_exec_target(script: &str) -> Option<PathBuf> {
    let command = script
        .lines()
        .find_map(|line| line.trim().strip_prefix("exec "))?;
    let program = PathBuf::from(shell_words::split(command).ok()?.first()?);
    program.is_absolute().then_some(program)
}

/// The installation that `folder` is part of. A folder that contains the home folder never counts.
fn find_installation(folder: &Path, home: &Path) -> Option<PathBuf> {
    let package_in_opt = folder
        .ancestors()
        .find(|ancestor| ancestor.parent() == Some(Path::new("/opt")));
    let outermost_node_modules = folder
        .ancestors()
        .filter(|ancestor| ancestor.ends_with("node_modules"))
        .last();
    let installation = package_in_opt
        .or(outermost_node_modules)
        .or_else(|| installation_above_bin(folder))?;
    (!home.starts_with(installation)).then(|| installation.to_owned())
}

/// The parent of `folder`, if `folder` is the `bin` of an installation.
fn installation_above_bin(folder: &Path) -> Option<&Path> {
    let parent = folder.parent()?;
    let is_bin = folder.ends_with("bin") || folder.ends_with("condabin");
    // `~/.local` has `bin` and `lib`, but also holds the user's own data.
    let is_installation = is_bin
        && !parent.ends_with(".local")
        && INSTALLATION_MARKERS
            .iter()
            .any(|name| parent.join(name).exists());
    is_installation.then_some(parent)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_wrapper_leads_to_the_absolute_path_that_it_executes() {
        let table = [
            (
                "#!/bin/sh\nexec /made-up/java \"$@\"\n",
                Some("/made-up/java"),
            ),
            ("  exec '/made up/java'\n", Some("/made up/java")),
            ("exec java\n", None),
            ("/made-up/java\n", None),
        ];
        for (script, expected) in table {
            assert_eq!(
                parse_exec_target(script),
                expected.map(PathBuf::from),
                "{script}"
            );
        }
    }

    #[test]
    fn a_link_shows_its_installation_and_no_folder_of_the_users() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for path in ["work/bin", "conda/bin", "conda/lib", "notes"] {
            fs::create_dir_all(root.join(path)).unwrap();
        }
        for (name, target) in [("python", "conda/bin/python"), ("tool", "notes/tool.sh")] {
            fs::write(root.join(target), "").unwrap();
            std::os::unix::fs::symlink(root.join(target), root.join("work/bin").join(name))
                .unwrap();
        }
        let expected = ["conda", "notes/tool.sh", "work/bin"].map(|path| root.join(path));
        assert_eq!(
            paths_needed_by(&root.join("work/bin"), &root),
            expected.into()
        );
        assert_eq!(
            find_installation(Path::new("/opt/homebrew/opt/node/bin"), &root),
            Some("/opt/homebrew".into())
        );
    }
}
