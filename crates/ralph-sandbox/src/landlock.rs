//! The Landlock back end, for Linux without bubblewrap.
//!
//! Landlock restricts files and signals. Seccomp filters restrict sockets, and keep every child in the
//! job's process group.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{
    ABI, Access as _, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use crate::private_network::PrivateNetwork;
use crate::{Access, Error, Network, Policy};

const READABLE_DEVICES: [&str; 3] = ["/proc", "/dev/random", "/dev/urandom"];
const WRITABLE_DEVICES: [&str; 4] = ["/dev/null", "/dev/zero", "/dev/ptmx", "/dev/shm"];

/// A filtered call that gets this answer does nothing, and reports success.
const PRETEND_SUCCESS: SeccompAction = SeccompAction::Errno(0);
const DENY: SeccompAction = SeccompAction::Errno(libc::EPERM.unsigned_abs());

/// Makes `command` put itself under `policy`, between fork and exec.
pub(crate) fn confine(command: &mut Command, policy: &Policy) -> Result<(), Error> {
    let ruleset = landlock_ruleset(policy)
        .map_err(|error| Error::Unavailable(format!("this kernel lacks Landlock 3: {error}")))?;
    let filters =
        seccomp_filters(policy.network).map_err(|error| Error::Unavailable(error.to_string()))?;
    let mut restrictions = Restrictions {
        network: None,
        ruleset: Some(ruleset),
        filters,
    };
    if policy.network.is_loopback_only() {
        restrictions.network = Some(PrivateNetwork::prepare(policy.apparent_user()));
    }
    #[expect(unsafe_code, reason = "the rules must bind the child alone")]
    // SAFETY: the rules are built before the fork; the closure only makes system calls.
    unsafe {
        command.pre_exec(move || restrictions.apply());
    }
    Ok(())
}

/// All that the child applies to itself. It is built before the fork, since the child may not allocate.
struct Restrictions {
    network: Option<PrivateNetwork>,
    /// `None` once it has been applied.
    ruleset: Option<RulesetCreated>,
    filters: Vec<BpfProgram>,
}

impl Restrictions {
    fn apply(&mut self) -> io::Result<()> {
        const FAILED: io::ErrorKind = io::ErrorKind::PermissionDenied;
        if let Some(network) = &self.network {
            network.enter()?;
        }
        let ruleset = self.ruleset.take().ok_or(FAILED)?;
        ruleset.restrict_self().map_err(|_| FAILED)?;
        for filter in &self.filters {
            seccompiler::apply_filter(filter).map_err(|_| FAILED)?;
        }
        Ok(())
    }
}

fn landlock_ruleset(policy: &Policy) -> Result<RulesetCreated, RulesetError> {
    let mut readable = READABLE_DEVICES.map(PathBuf::from).to_vec();
    let mut writable = WRITABLE_DEVICES.map(Path::new).to_vec();
    for (path, access) in policy.rules() {
        match access {
            Access::Read => grant_all_but_hidden(path, policy, &mut readable),
            Access::Write => writable.push(path),
            Access::Hidden => {}
        }
    }
    let full_access = AccessFs::from_all(ABI::V3);
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(full_access)?
        .set_compatibility(CompatLevel::BestEffort)
        .scope(Scope::Signal | Scope::AbstractUnixSocket)?
        .create()?
        .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(ABI::V3)))?
        .add_rules(path_beneath_rules(writable, full_access))
}

/// Adds `path` to `granted`. Landlock has no deny rule, so a folder with something hidden in it is granted entry by
/// entry.
fn grant_all_but_hidden(path: &Path, policy: &Policy, granted: &mut Vec<PathBuf>) {
    let first_hidden = policy
        .rules()
        .find(|(rule, access)| *access == Access::Hidden && rule.starts_with(path));
    match first_hidden {
        None => granted.push(path.to_owned()),
        Some((hidden, _)) if hidden == path => {}
        Some(_) => {
            let Ok(entries) = path.read_dir() else {
                return;
            };
            for entry in entries.flatten() {
                // A rule on a link would grant the link's target, which may be hidden.
                if !entry.path().is_symlink() {
                    grant_all_but_hidden(&entry.path(), policy, granted);
                }
            }
        }
    }
}

fn seccomp_filters(network: Network) -> Result<Vec<BpfProgram>, BackendError> {
    // These calls are faked: tools that make them keep working, and no child can leave the process group.
    let group_calls = [libc::SYS_setsid, libc::SYS_setpgid];
    let mut filters = vec![seccomp_filter(&group_calls, None, PRETEND_SUCCESS)?];
    if network != Network::Open {
        // A private network confines all but Unix sockets, so only those are denied. Without one, all sockets are
        // denied.
        let denied_family = network.is_loopback_only().then_some(libc::AF_UNIX);
        filters.push(seccomp_filter(&[libc::SYS_socket], denied_family, DENY)?);
        // io_uring can open a socket without the `socket` call.
        filters.push(seccomp_filter(&[libc::SYS_io_uring_setup], None, DENY)?);
    }
    Ok(filters)
}

/// A filter that gives `answer` to `calls`. With a `first_argument`, only calls with that value are filtered.
fn seccomp_filter(
    calls: &[libc::c_long],
    first_argument: Option<libc::c_int>,
    answer: SeccompAction,
) -> Result<BpfProgram, BackendError> {
    let mut conditions = Vec::new();
    if let Some(value) = first_argument {
        let is_equal = SeccompCondition::new(
            0,
            SeccompCmpArgLen::Dword,
            SeccompCmpOp::Eq,
            value.unsigned_abs().into(),
        )?;
        conditions.push(SeccompRule::new(vec![is_equal])?);
    }
    let rules: BTreeMap<_, _> = calls
        .iter()
        .map(|call| (*call, conditions.clone()))
        .collect();
    let architecture = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(rules, SeccompAction::Allow, answer, architecture)?.try_into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_with_a_hidden_file_is_granted_without_that_file_or_any_link() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let tools = root.join("tools");
        std::fs::create_dir_all(tools.join("bin")).unwrap();
        std::fs::write(tools.join("key"), "made-up-secret").unwrap();
        std::os::unix::fs::symlink("key", tools.join("link")).unwrap();
        let mut policy = Policy::new(&root.join("tmp"));
        policy.set(&tools, Access::Read);
        policy.set(&tools.join("key"), Access::Hidden);

        let mut granted = Vec::new();
        grant_all_but_hidden(&tools, &policy, &mut granted);
        assert_eq!(granted, [tools.join("bin")]);
    }
}
