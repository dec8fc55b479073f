//! Landlock for files and signals; seccomp for sockets, and to keep every child in the job's process group.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{
    ABI, Access as _, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use crate::private_network::PrivateNetwork;
use crate::{Access, Backend, Error, Network, Policy};

const READABLE_DEVICES: [&str; 3] = ["/proc", "/dev/random", "/dev/urandom"];
const WRITABLE_DEVICES: [&str; 4] = ["/dev/null", "/dev/zero", "/dev/ptmx", "/dev/shm"];

pub(crate) fn confine(command: &mut Command, policy: &Policy) -> Result<(), Error> {
    let mut ruleset =
        Some(ruleset(policy).map_err(|error| {
            Error::Unavailable(format!("this kernel lacks Landlock 3: {error}"))
        })?);
    // These two report success and do nothing, so tools that call them still work and no child can slip away.
    let mut filters = vec![filter(&[libc::SYS_setsid, libc::SYS_setpgid], None, 0)?];
    let denied = libc::EPERM.unsigned_abs();
    let has_loopback = Backend::Landlock.has_private_network(policy.network);
    if policy.network != Network::Open {
        // A private network does not cover Unix sockets, which are files.
        let family = has_loopback.then_some(libc::AF_UNIX);
        filters.push(filter(&[libc::SYS_socket], family, denied)?);
        filters.push(filter(&[libc::SYS_io_uring_setup], None, denied)?);
    }
    let network = has_loopback.then(|| PrivateNetwork::prepare(policy.stand_in_user()));
    let restrict = move || {
        let failed = || std::io::Error::from(std::io::ErrorKind::PermissionDenied);
        network.as_ref().map_or(Ok(()), PrivateNetwork::enter)?;
        ruleset
            .take()
            .ok_or_else(failed)?
            .restrict_self()
            .map_err(|_| failed())?;
        filters
            .iter()
            .try_for_each(|filter| seccompiler::apply_filter(filter).map_err(|_| failed()))
    };
    #[expect(unsafe_code, reason = "the rules must bind the child alone")]
    // SAFETY: the rules are built before the fork; the closure only makes system calls.
    unsafe {
        command.pre_exec(restrict);
    }
    Ok(())
}

fn ruleset(policy: &Policy) -> Result<RulesetCreated, RulesetError> {
    let everything = AccessFs::from_all(ABI::V3);
    let mut readable = READABLE_DEVICES.map(PathBuf::from).to_vec();
    for (path, _) in policy.rules().filter(|(_, access)| *access == Access::Read) {
        grant_around_hidden(path, policy, &mut readable);
    }
    let writable = policy
        .rules()
        .filter(|(_, access)| *access == Access::Write)
        .map(|(path, _)| path);
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(everything)?
        .set_compatibility(CompatLevel::BestEffort)
        .scope(Scope::Signal | Scope::AbstractUnixSocket)?
        .create()?
        .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(ABI::V3)))?
        .add_rules(path_beneath_rules(
            writable.chain(WRITABLE_DEVICES.map(Path::new)),
            everything,
        ))
}

/// Landlock can only grant. A folder that holds something hidden is granted entry by entry.
fn grant_around_hidden(path: &Path, policy: &Policy, granted: &mut Vec<PathBuf>) {
    let mut hidden = policy
        .rules()
        .filter(|(rule, access)| *access == Access::Hidden && rule.starts_with(path));
    match hidden.next() {
        None => granted.push(path.to_owned()),
        Some((rule, _)) if rule == path => {}
        Some(_) => {
            // A rule on a link would grant its target, which may be hidden.
            let entries = path
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .filter(|entry| !entry.path().is_symlink());
            entries.for_each(|entry| grant_around_hidden(&entry.path(), policy, granted));
        }
    }
}

/// Makes `calls` answer `errno`: always, or only when their first argument is `first`.
fn filter(
    calls: &[libc::c_long],
    first: Option<libc::c_int>,
    errno: u32,
) -> Result<BpfProgram, Error> {
    let build = || {
        let mut only = Vec::new();
        if let Some(value) = first {
            let is_equal = SeccompCondition::new(
                0,
                SeccompCmpArgLen::Dword,
                SeccompCmpOp::Eq,
                value.unsigned_abs().into(),
            )?;
            only.push(SeccompRule::new(vec![is_equal])?);
        }
        let rules: BTreeMap<_, _> = calls.iter().map(|call| (*call, only.clone())).collect();
        SeccompFilter::new(
            rules,
            SeccompAction::Allow,
            SeccompAction::Errno(errno),
            std::env::consts::ARCH.try_into()?,
        )?
        .try_into()
    };
    build().map_err(|error: seccompiler::BackendError| Error::Unavailable(error.to_string()))
}
