//! The bubblewrap back end, for Linux. The job gets its own namespaces, and sees only what is mounted for it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::{Access, Network, Policy};

const BASE_COMMAND: &str =
    "bwrap --unshare-all --die-with-parent --cap-drop ALL --dev /dev --proc /proc";

/// The job's temporary folder is mounted at each of these. So all that the job writes counts against its
/// disk limit.
const TEMPORARY_MOUNTS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

/// A `bwrap` command line that is being built. A later mount covers an earlier one.
struct CommandLine(Vec<OsString>);

impl CommandLine {
    fn add_words(&mut self, words: &str) {
        self.0.extend(words.split(' ').map(OsString::from));
    }

    fn add(&mut self, option: &str, paths: &[&Path]) {
        self.0.push(option.into());
        self.0.extend(paths.iter().map(OsString::from));
    }

    /// Covers a file with `/dev/null`.
    fn hide_file(&mut self, file: &Path) {
        self.add("--ro-bind", &[Path::new("/dev/null"), file]);
    }
}

/// The words to put before a command, so that it runs in `folder` under `policy`.
pub(crate) fn command_prefix(policy: &Policy, folder: &Path) -> Vec<OsString> {
    let mut command = CommandLine(Vec::new());
    command.add_words(BASE_COMMAND);
    if let Some(user) = policy.apparent_user() {
        command.add_words(&format!("--unshare-user --uid {user} --gid {user}"));
    }
    if policy.network == Network::Open {
        command.add_words("--share-net");
    }

    let temporary_mounts = TEMPORARY_MOUNTS.map(Path::new);
    for mount in temporary_mounts {
        command.add("--bind", &[policy.temporary(), mount]);
    }
    let mut in_memory_mounts = vec![Path::new("/dev"), Path::new("/")];
    for (path, access) in policy.rules() {
        if temporary_mounts.contains(&path) {
            continue;
        }
        match access {
            Access::Hidden if path.is_dir() => {
                command.add("--tmpfs", &[path]);
                in_memory_mounts.push(path);
            }
            Access::Hidden => command.hide_file(path),
            Access::Read => command.add("--ro-bind-try", &[path, path]),
            Access::Write => command.add("--bind", &[path, path]),
        }
    }
    for (link, target) in policy.hidden_links() {
        if !is_left_by_an_earlier_job(link, policy) {
            command.add("--symlink", &[target, link]);
        }
    }
    // A job could connect to a socket even on a read-only mount.
    for socket in open_unix_sockets() {
        if policy.access(&socket) == Access::Read {
            command.hide_file(&socket);
        }
    }
    // A write to one of these would use memory that no limit counts.
    for mount in in_memory_mounts {
        command.add("--remount-ro", &[mount]);
    }
    command.add("--chdir", &[folder]);
    command.0
}

/// A link under `/tmp` is made in the temporary folder, which outlives a job. `bwrap` fails if the link exists.
fn is_left_by_an_earlier_job(link: &Path, policy: &Policy) -> bool {
    TEMPORARY_MOUNTS
        .iter()
        .filter_map(|mount| link.strip_prefix(mount).ok())
        .any(|inside| policy.temporary().join(inside).symlink_metadata().is_ok())
}

/// The files of the Unix sockets that are open on this machine.
fn open_unix_sockets() -> BTreeSet<PathBuf> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    socket_paths(&String::from_utf8_lossy(&table))
        .into_iter()
        .filter_map(|path| Path::new(path).canonicalize().ok())
        .collect()
}

/// The paths in the text of `/proc/net/unix`.
fn socket_paths(table: &str) -> BTreeSet<&str> {
    table
        .lines()
        .filter_map(|line| line.find('/').map(|start| &line[start..]))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_socket_with_a_path_is_listed_once() {
        let table = "Num RefCount Protocol Flags Type St Inode Path\n\
            00: 02 00 00 01 01 11 /made/up/a.sock\n\
            00: 03 00 00 01 03 12 /made/up/a.sock\n\
            00: 03 00 00 01 03 13\n\
            00: 02 00 00 01 01 14 /made/up/with space\n";
        let expected = ["/made/up/a.sock", "/made/up/with space"];
        assert_eq!(super::socket_paths(table), expected.into());
    }
}
