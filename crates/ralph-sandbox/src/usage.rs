//! Measures the processes, memory and disk space that a job uses.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// Free bytes that no job may take.
const RESERVED_BYTES: u64 = 2 << 30;

pub(crate) struct Usage {
    pub processes: usize,
    /// Resident bytes, summed over the processes.
    pub memory: u64,
}

impl Usage {
    /// What the processes in `session` and their descendants use.
    pub(crate) fn measure(system: &mut System, session: Pid) -> Self {
        let remove_dead_processes = true;
        system.refresh_processes_specifics(
            ProcessesToUpdate::All,
            remove_dead_processes,
            ProcessRefreshKind::nothing().without_tasks().with_memory(),
        );
        let all = system.processes();
        let members = session_with_descendants(all, session);
        let processes = members.iter().filter_map(|pid| all.get(pid));
        Self {
            processes: members.len(),
            memory: processes.map(Process::memory).sum(),
        }
    }
}

/// A descendant may have started a session of its own, so the session alone is not the whole job.
fn session_with_descendants(all: &HashMap<Pid, Process>, session: Pid) -> HashSet<Pid> {
    let mut members: HashSet<Pid> = all
        .values()
        .filter(|process| process.session_id() == Some(session))
        .map(Process::pid)
        .collect();
    loop {
        let count_before = members.len();
        for process in all.values() {
            if let Some(parent) = process.parent()
                && members.contains(&parent)
            {
                members.insert(process.pid());
            }
        }
        if members.len() == count_before {
            return members;
        }
    }
}

/// The free bytes on the disk that holds `folder`.
pub(crate) fn free_space(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok()?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// The free space below which a job is killed. On a nearly full disk, a job may use half of what is left.
pub(crate) fn least_free_space(free_at_start: u64, limit: u64) -> u64 {
    let reserve = RESERVED_BYTES.min(free_at_start / 2);
    free_at_start.saturating_sub(limit).max(reserve)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_job_may_use_its_limit_but_never_the_reserve() {
        const GIB: u64 = 1 << 30;
        for (free, least) in [(100 * GIB, 68 * GIB), (10 * GIB, 2 * GIB), (2 * GIB, GIB)] {
            assert_eq!(super::least_free_space(free, 32 * GIB), least);
        }
    }
}
