//! Which files and which network a job may use. Each back end translates a policy into its own rules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The system's programs, libraries and settings. Every job may read those that exist.
const SYSTEM_PATHS: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/etc",
    "/sys",
    "/nix",
    "/gnu/store",
    "/snap",
    "/var/lib/snapd/snap",
    "/var/cache/fontconfig",
    "/var/lib/gems",
    "/run/current-system",
    "/run/resolvconf",
    "/run/systemd/resolve/stub-resolv.conf",
    // macOS
    "/System/Library",
    "/System/Cryptexes",
    "/System/Volumes/Preboot",
    "/Library",
    "/Applications",
    "/private/var/db",
    "/private/var/select",
];

/// The user and group id of `nobody`.
const NOBODY: u32 = 65534;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Hidden,
    Read,
    Write,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Network {
    /// No network. Under bubblewrap, the job still has a private loopback.
    Closed,
    /// On Linux, a private loopback. On macOS, the machine's loopback without the ports that are in use.
    Loopback,
    /// On Linux, a private loopback. On macOS, the machine's loopback with all its ports.
    WholeLoopback,
    /// The machine's whole network.
    Open,
}

impl Network {
    pub(crate) fn is_loopback_only(self) -> bool {
        matches!(self, Self::Loopback | Self::WholeLoopback)
    }
}

/// What a job may touch. A path is hidden unless a rule says otherwise, and the deepest rule wins.
#[derive(Debug, Clone)]
pub struct Policy {
    /// The keys are canonical paths.
    rules: BTreeMap<PathBuf, Access>,
    /// The symbolic links that were resolved to make those keys, each with its target.
    links: BTreeMap<PathBuf, PathBuf>,
    /// The job's temporary folder.
    temporary: PathBuf,
    pub network: Network,
    /// The ports of the machine's loopback that a job may reach.
    pub host_ports: Vec<u16>,
    /// On Linux, makes root appear to the job as `nobody`. PostgreSQL refuses to run as root.
    pub root_appears_as_nobody: bool,
}

impl Policy {
    /// A policy that lets a job read the system and write its `temporary` folder.
    pub fn new(temporary: &Path) -> Self {
        let mut policy = Self {
            rules: BTreeMap::new(),
            links: BTreeMap::new(),
            temporary: PathBuf::new(),
            network: Network::Closed,
            host_ports: Vec::new(),
            root_appears_as_nobody: false,
        };
        for path in SYSTEM_PATHS {
            policy.set(Path::new(path), Access::Read);
        }
        policy.with_temporary(temporary)
    }

    /// Sets the access to `path` and all beneath it. Does nothing for `/`, or for a path that does not exist.
    pub fn set(&mut self, path: &Path, access: Access) {
        let Ok(canonical) = path.canonicalize() else {
            return;
        };
        if canonical != path {
            let links = path.ancestors().filter(|ancestor| ancestor.is_symlink());
            self.links.extend(links.filter_map(resolve_link));
        }
        if canonical.parent().is_some() {
            self.rules.insert(canonical, access);
        }
    }

    /// The access to `path`, which must be canonical.
    pub fn access(&self, path: &Path) -> Access {
        path.ancestors()
            .find_map(|ancestor| self.rules.get(ancestor).copied())
            .unwrap_or(Access::Hidden)
    }

    /// Whether `path` and everything beneath it is hidden.
    pub fn hides_all_of(&self, path: &Path) -> bool {
        let shows_a_part = self
            .rules()
            .any(|(rule, access)| access != Access::Hidden && rule.starts_with(path));
        self.access(path) == Access::Hidden && !shows_a_part
    }

    /// The same rules with another temporary folder, for a job that runs beside others.
    #[must_use]
    pub fn with_temporary(&self, temporary: &Path) -> Self {
        let mut policy = self.clone();
        policy.rules.remove(&self.temporary);
        policy.temporary = temporary
            .canonicalize()
            .unwrap_or_else(|_| temporary.to_owned());
        policy.rules.insert(policy.temporary.clone(), Access::Write);
        policy
    }

    /// The user and group id that the job sees in place of the real ones, if any.
    pub(crate) fn apparent_user(&self) -> Option<u32> {
        let is_root = rustix::process::geteuid().is_root();
        (self.root_appears_as_nobody && is_root).then_some(NOBODY)
    }

    pub(crate) fn temporary(&self) -> &Path {
        &self.temporary
    }

    /// The rules whose access differs from that of their parent folder. A folder comes before its contents.
    pub(crate) fn rules(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.rules
            .iter()
            .map(|(path, access)| (path.as_path(), *access))
            .filter(|(path, access)| {
                path.parent()
                    .is_some_and(|parent| self.access(parent) != *access)
            })
    }

    /// The links that lead to a rule's path but lie in a hidden folder, each with its target.
    pub(crate) fn hidden_links(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.links
            .iter()
            .map(|(link, target)| (link.as_path(), target.as_path()))
            .filter(|(link, _)| self.access(link) == Access::Hidden)
    }
}

/// Where `link` itself lies, and where it leads. Both paths are canonical.
fn resolve_link(link: &Path) -> Option<(PathBuf, PathBuf)> {
    let location = link.parent()?.canonicalize().ok()?.join(link.file_name()?);
    let target = link.canonicalize().ok()?;
    Some((location, target))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A policy over folders that the test makes: `home` is hidden, but for `home/tools`.
    fn policy_in(root: &Path) -> Policy {
        for path in ["tmp", "other-tmp", "home/tools/bin", "home/keys"] {
            std::fs::create_dir_all(root.join(path)).unwrap();
        }
        let mut policy = Policy::new(&root.join("tmp"));
        policy.set(root, Access::Read);
        policy.set(&root.join("home"), Access::Hidden);
        policy.set(&root.join("home/tools"), Access::Read);
        policy
    }

    #[test]
    fn the_deepest_rule_wins() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let policy = policy_in(&root);
        let table = [
            ("notes.txt", Access::Read),
            ("tmp/new", Access::Write),
            ("home/keys", Access::Hidden),
            ("home/tools/bin", Access::Read),
        ];
        for (path, access) in table {
            assert_eq!(policy.access(&root.join(path)), access, "{path}");
        }
    }

    #[test]
    fn a_folder_with_a_readable_part_is_not_wholly_hidden() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let policy = policy_in(&root);
        for (path, expected) in [("home", false), ("home/tools", false), ("home/keys", true)] {
            assert_eq!(policy.hides_all_of(&root.join(path)), expected, "{path}");
        }
    }

    #[test]
    fn another_temporary_folder_replaces_the_first() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let policy = policy_in(&root).with_temporary(&root.join("other-tmp"));
        assert_eq!(policy.access(&root.join("other-tmp")), Access::Write);
        assert_eq!(policy.access(&root.join("tmp")), Access::Read);
    }
}
