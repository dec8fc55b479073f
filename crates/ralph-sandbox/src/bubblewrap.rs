use std::ffi::OsString;
use std::path::Path;

use crate::{Access, Network, Policy};

/// Resolver settings and, on NixOS, every program live under /run, beside the sockets that must stay hidden.
const NEEDED_FROM_RUN: [&str; 3] = ["/run/systemd/resolve/stub-resolv.conf", "/run/current-system", "/run/resolvconf"];

pub(crate) fn prefix(policy: &Policy, folder: &Path) -> Vec<OsString> {
    let fixed =
        "bwrap --unshare-all --die-with-parent --cap-drop ALL --ro-bind / / --dev /dev --proc /proc --tmpfs /run";
    let mut words: Vec<OsString> = fixed.split(' ').map(OsString::from).collect();
    let mut add = |option: &str, paths: &[&Path]| {
        words.push(option.into());
        words.extend(paths.iter().map(OsString::from));
    };
    if policy.network == Network::Open {
        add("--share-net", &[]);
    }
    for path in NEEDED_FROM_RUN.map(Path::new) {
        add("--ro-bind-try", &[path, path]);
    }
    add("--bind", &[policy.temporary(), Path::new("/tmp")]);
    for (path, access) in policy.rules().filter(|(path, _)| *path != Path::new("/tmp")) {
        match access {
            Access::Hidden if path.is_dir() => add("--tmpfs", &[path]),
            Access::Hidden => add("--ro-bind", &[Path::new("/dev/null"), path]),
            Access::Read => add("--ro-bind-try", &[path, path]),
            Access::Write => add("--bind", &[path, path]),
        }
    }
    add("--chdir", &[folder]);
    words
}
