//! What must be readable for the programs in one folder of `PATH` to run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A folder with `bin` and one of these is an installation, and not just a folder of the user's.
const BESIDE_BIN: [&str; 5] = ["lib", "libexec", "pkg", "Cellar", "pyvenv.cfg"];

/// Their wrappers lead nowhere else, and they are too large to read for each run.
const SYSTEM: [&str; 4] = ["/usr/bin", "/usr/sbin", "/bin", "/sbin"];
const LONGEST_WRAPPER: u64 = 1024;

/// The folder's installation, and that of each program in it that is a link or a wrapper.
pub(super) fn needs(folder: &Path, home: &Path) -> BTreeSet<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    let mut targets = BTreeSet::new();
    for link in links.map(|entry| entry.path()) {
        // The first step may pass through a further link, as in Homebrew's `opt`.
        let first_step = link.read_link().ok().filter(|target| target.is_absolute());
        targets.extend(first_step.into_iter().chain(link.canonicalize()));
    }
    if !SYSTEM.iter().any(|system| folder == Path::new(system)) {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        for program in entries.filter_map(|entry| wrapped(&entry.path())) {
            targets.extend(program.canonicalize());
            targets.insert(program);
        }
    }
    targets.retain(|target| {
        !target.starts_with("/usr") && !target.starts_with("/etc") && target.is_file()
    });
    let of_program = |program: PathBuf| {
        program
            .parent()
            .and_then(|bin| installation(bin, home))
            .unwrap_or(program)
    };
    let own = installation(folder, home).unwrap_or_else(|| folder.to_owned());
    targets
        .into_iter()
        .map(of_program)
        .chain([own, folder.to_owned()])
        .collect()
}

/// The program that a short script hands over to.
fn wrapped(script: &Path) -> Option<PathBuf> {
    script
        .metadata()
        .ok()
        .filter(|found| found.is_file() && found.len() < LONGEST_WRAPPER)?;
    let text = std::fs::read_to_string(script).ok()?;
    let command = text
        .lines()
        .find_map(|line| line.trim().strip_prefix("exec "))?;
    let program = PathBuf::from(shell_words::split(command).ok()?.first()?);
    program.is_absolute().then_some(program)
}

fn installation(folder: &Path, home: &Path) -> Option<PathBuf> {
    let package = folder
        .ancestors()
        .find(|above| above.parent() == Some(Path::new("/opt")));
    let of_node = folder
        .ancestors()
        .filter(|above| above.ends_with("node_modules"))
        .last();
    let is_installation = |parent: &&Path| {
        (folder.ends_with("bin") || folder.ends_with("condabin"))
            && !parent.ends_with(".local")
            && BESIDE_BIN.iter().any(|name| parent.join(name).exists())
    };
    let found = package
        .or(of_node)
        .or(folder.parent().filter(is_installation))?;
    (!home.starts_with(found)).then(|| found.to_owned())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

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
        assert_eq!(needs(&root.join("work/bin"), &root), expected.into());
        assert_eq!(
            installation(Path::new("/opt/homebrew/opt/node/bin"), &root),
            Some("/opt/homebrew".into())
        );
    }
}
