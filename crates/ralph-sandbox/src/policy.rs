use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The system's programs, libraries and settings, on Linux and on macOS.
const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /sys /nix /gnu/store /snap /var/lib/snapd/snap \
    /var/cache/fontconfig /var/lib/gems /run/current-system /run/resolvconf /run/systemd/resolve/stub-resolv.conf \
    /System/Library /System/Cryptexes /System/Volumes/Preboot /Library /Applications /private/var/db /private/var/select";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Hidden,
    Read,
    Write,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Network {
    /// None. bubblewrap still gives a loopback of the job's own.
    Closed,
    /// On Linux, a loopback of the job's own. On macOS, the machine's without the ports that are in use.
    Loopback,
    /// As `Loopback`, but on macOS with the ports that are in use.
    WholeLoopback,
    Open,
}

/// What a job may touch. Everything is hidden unless a rule says otherwise, and the deepest rule wins.
#[derive(Debug, Clone)]
pub struct Policy {
    rules: BTreeMap<PathBuf, Access>,
    /// The symbolic links on the way to a rule's path, each with where it leads.
    links: BTreeMap<PathBuf, PathBuf>,
    temporary: PathBuf,
    pub network: Network,
    /// The ports of the machine's loopback that a job may reach.
    pub host_ports: Vec<u16>,
    /// On Linux, root appears to the job as `nobody`. PostgreSQL refuses to run as root.
    pub hides_root: bool,
}

impl Policy {
    /// A policy under which the system can be read, and the job's own temporary folder written.
    pub fn new(temporary: &Path) -> Self {
        let mut policy = Self {
            rules: BTreeMap::new(),
            links: BTreeMap::new(),
            temporary: PathBuf::new(),
            network: Network::Closed,
            host_ports: Vec::new(),
            hides_root: false,
        };
        for path in SYSTEM.split_whitespace() {
            policy.set(Path::new(path), Access::Read);
        }
        policy.with_temporary(temporary)
    }

    /// Sets the access to `path` and all beneath it. A path that does not exist needs no rule.
    pub fn set(&mut self, path: &Path, access: Access) {
        let Ok(real) = path.canonicalize() else {
            return;
        };
        if real != path {
            self.links.extend(
                path.ancestors()
                    .filter(|step| step.is_symlink())
                    .filter_map(|link| {
                        let place = link.parent()?.canonicalize().ok()?.join(link.file_name()?);
                        Some((place, link.canonicalize().ok()?))
                    }),
            );
        }
        if real.parent().is_some() {
            self.rules.insert(real, access);
        }
    }

    /// The access to a path that has no link in it.
    pub fn access(&self, path: &Path) -> Access {
        path.ancestors()
            .find_map(|above| self.rules.get(above).copied())
            .unwrap_or(Access::Hidden)
    }

    /// Whether a job sees nothing of `path`, not even a part.
    pub fn hides(&self, path: &Path) -> bool {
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

    /// The user and group that the job appears as, if not the real ones.
    pub(crate) fn stand_in_user(&self) -> Option<u32> {
        const NOBODY: u32 = 65534;
        (self.hides_root && rustix::process::geteuid().is_root()).then_some(NOBODY)
    }

    pub(crate) fn temporary(&self) -> &Path {
        &self.temporary
    }

    /// The rules that change something, each folder before what is in it.
    pub(crate) fn rules(&self) -> impl Iterator<Item = (&Path, Access)> {
        let all = self
            .rules
            .iter()
            .map(|(path, access)| (path.as_path(), *access));
        all.filter(|(path, access)| {
            path.parent()
                .is_some_and(|parent| self.access(parent) != *access)
        })
    }

    /// The links that lie in a hidden folder and lead to a rule's path.
    pub(crate) fn hidden_links(&self) -> impl Iterator<Item = (&Path, &Path)> {
        let all = self
            .links
            .iter()
            .map(|(link, target)| (link.as_path(), target.as_path()));
        all.filter(|(link, _)| self.access(link) == Access::Hidden)
    }
}
