use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::{Access, Network, Policy};

/// Each of these is the job's temporary folder, so that all which it writes is on a disk that is watched.
const TEMPORARY: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

pub(crate) fn prefix(policy: &Policy, folder: &Path) -> Vec<OsString> {
    let fixed = "bwrap --unshare-all --die-with-parent --cap-drop ALL --dev /dev --proc /proc";
    let mut words: Vec<OsString> = fixed.split(' ').map(OsString::from).collect();
    if let Some(user) = policy.stand_in_user() {
        let options = format!("--unshare-user --uid {user} --gid {user}");
        words.extend(options.split(' ').map(OsString::from));
    }
    let mut add = |option: &str, paths: &[&Path]| {
        words.push(option.into());
        words.extend(paths.iter().map(OsString::from));
    };
    if policy.network == Network::Open {
        add("--share-net", &[]);
    }
    let temporary = TEMPORARY.map(Path::new);
    for place in temporary {
        add("--bind", &[policy.temporary(), place]);
    }
    let mut in_memory = vec![Path::new("/dev"), Path::new("/")];
    for (path, access) in policy.rules().filter(|(path, _)| !temporary.contains(path)) {
        match access {
            Access::Hidden if path.is_dir() => {
                add("--tmpfs", &[path]);
                in_memory.push(path);
            }
            Access::Hidden => add("--ro-bind", &[Path::new("/dev/null"), path]),
            Access::Read => add("--ro-bind-try", &[path, path]),
            Access::Write => add("--bind", &[path, path]),
        }
    }
    for (link, target) in policy.hidden_links() {
        if !is_left_by_an_earlier_job(link, policy) {
            add("--symlink", &[target, link]);
        }
    }
    // A read-only mount does not stop a connection.
    for socket in sockets()
        .iter()
        .filter(|socket| policy.access(socket) == Access::Read)
    {
        add("--ro-bind", &[Path::new("/dev/null"), socket]);
    }
    for path in in_memory {
        add("--remount-ro", &[path]);
    }
    add("--chdir", &[folder]);
    words
}

/// The temporary folder outlives a job, and a link cannot be made twice.
fn is_left_by_an_earlier_job(link: &Path, policy: &Policy) -> bool {
    TEMPORARY
        .iter()
        .filter_map(|place| link.strip_prefix(place).ok())
        .any(|inside| policy.temporary().join(inside).symlink_metadata().is_ok())
}

/// The files of the Unix sockets that are open on this machine.
fn sockets() -> BTreeSet<PathBuf> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let paths: BTreeSet<&str> = table
        .lines()
        .filter_map(|line| line.find('/').map(|start| &line[start..]))
        .collect();
    paths
        .into_iter()
        .filter_map(|path| Path::new(path).canonicalize().ok())
        .collect()
}
