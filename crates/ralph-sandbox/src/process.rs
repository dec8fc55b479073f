//! Starts a job, watches its limits, and ends all of it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, PipeReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

#[cfg(target_os = "linux")]
use crate::host_ports::HostPorts;
use crate::output::Output;
use crate::sweeper::Sweeper;
use crate::{Ending, Job, Outcome};

const TICK: Duration = Duration::from_millis(25);
const CENSUS: Duration = Duration::from_millis(250);
/// Free bytes that no job may take.
const RESERVE: u64 = 2 << 30;

/// Standard input is a socket that only this process holds open. When that closes, however it died, the job is killed.
const LIFELINE: &str = r#"exec 3<&0 </dev/null
( (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & )
ulimit -c 0
[ $# = 1 ] || export "${@:2}"
exec -a bash "$BASH" --noprofile --norc -c "$1" bash 3<&-"#;
/// Says that the job's network is there, and waits until the host's ports are open in it.
const AWAIT_PORTS: &str = "echo >&0 && read -r _ || exit\n";

pub(crate) fn shell_words(job: &Job, awaits_ports: bool) -> Vec<OsString> {
    let launcher = [if awaits_ports { AWAIT_PORTS } else { "" }, LIFELINE].concat();
    let words = [
        "bash",
        "--noprofile",
        "--norc",
        "-c",
        &launcher,
        "bash",
        job.script,
    ];
    let mut words = Vec::from(words.map(OsString::from));
    for (name, value) in job.exports {
        words.push([name.as_os_str(), value].join("=".as_ref()));
    }
    words
}

/// With no controlling terminal, nothing can ask for a password or type into the user's shell.
pub(crate) fn in_new_session(command: &mut Command) {
    #[expect(unsafe_code, reason = "std has no stable setsid")]
    // SAFETY: setsid is async-signal-safe.
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
    }
}

pub(crate) struct Running {
    child: Child,
    output: PipeReader,
    _lifeline: UnixStream,
    #[cfg(target_os = "linux")]
    _host_ports: Option<HostPorts>,
}

/// `host_ports` are opened in the job's private network before its script begins.
pub(crate) fn start(
    mut command: Command,
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))] host_ports: &[u16],
) -> io::Result<Running> {
    let (output, writer) = io::pipe()?;
    let (lifeline, input) = UnixStream::pair()?;
    #[cfg(target_os = "linux")]
    HostPorts::prepare(&lifeline)?;
    let child = command
        .stdin(OwnedFd::from(input))
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    drop(command);
    Ok(Running {
        child,
        output,
        #[cfg(target_os = "linux")]
        _host_ports: match host_ports {
            [] => None,
            ports => Some(HostPorts::open(&lifeline, ports)?),
        },
        _lifeline: lifeline,
    })
}

impl Running {
    pub(crate) fn supervise(
        self,
        job: &Job,
        sweeper: Option<Sweeper>,
        cancelled: &dyn Fn() -> bool,
    ) -> io::Result<Outcome> {
        let group = Pid::from_child(&self.child);
        let output = Output::collect(self.output, job.limits.output);
        let ending = watch(self.child, &output, job, cancelled);
        // An error means that the group is already empty.
        let _ = kill_process_group(group, Signal::KILL);
        drop(sweeper);
        let text = output.finish();
        Ok(Outcome {
            ending: if output.length() > job.limits.output {
                Ending::TooMuchOutput
            } else {
                ending?
            },
            output: text,
        })
    }
}

/// Waits until the job ends or passes a limit.
fn watch(
    mut child: Child,
    output: &Output,
    job: &Job,
    cancelled: &dyn Fn() -> bool,
) -> io::Result<Ending> {
    let limits = job.limits;
    let floor = free_space(job.folder).map_or(0, |free| least_free_space(free, limits.disk));
    let root = sysinfo::Pid::from_u32(child.id());
    let (report, exited) = channel();
    std::thread::spawn(move || report.send(child.wait()));
    let began = Instant::now();
    let mut counted = Instant::now();
    let mut system = None;
    loop {
        if let Ok(status) = exited.recv_timeout(TICK) {
            let status = status?;
            let of_signal = status.signal().map(|signal| 128 + signal);
            return Ok(Ending::Exited(status.code().or(of_signal).unwrap_or(1)));
        }
        if cancelled() {
            return Ok(Ending::Cancelled);
        }
        if began.elapsed() > limits.time {
            return Ok(Ending::TooSlow);
        }
        if output.length() > limits.output {
            return Ok(Ending::TooMuchOutput);
        }
        if free_space(job.folder).is_some_and(|free| free < floor) {
            return Ok(Ending::TooMuchDisk);
        }
        if counted.elapsed() > CENSUS {
            counted = Instant::now();
            let (processes, memory) = census(system.get_or_insert_with(System::new), root);
            if processes > limits.processes {
                return Ok(Ending::TooManyProcesses);
            }
            if memory > limits.memory {
                return Ok(Ending::TooMuchMemory);
            }
        }
    }
}

/// The number and resident memory of the processes in the job's session or descended from it.
fn census(system: &mut System, root: sysinfo::Pid) -> (usize, u64) {
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        true,
        ProcessRefreshKind::nothing().without_tasks().with_memory(),
    );
    let all = system.processes();
    let mut members: HashSet<_> = all
        .values()
        .filter(|process| process.session_id() == Some(root))
        .map(|process| process.pid())
        .collect();
    loop {
        let children = all.values().filter(|process| {
            process
                .parent()
                .is_some_and(|parent| members.contains(&parent))
        });
        let new: Vec<_> = children
            .map(|process| process.pid())
            .filter(|pid| !members.contains(pid))
            .collect();
        if new.is_empty() {
            return (
                members.len(),
                members
                    .iter()
                    .filter_map(|pid| all.get(pid))
                    .map(|process| process.memory())
                    .sum(),
            );
        }
        members.extend(new);
    }
}

fn free_space(folder: &Path) -> Option<u64> {
    rustix::fs::statvfs(folder)
        .ok()
        .map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// The free space below which a job is ended. On a disk that is nearly full, it may use half of what is left.
fn least_free_space(free: u64, limit: u64) -> u64 {
    free.saturating_sub(limit).max(RESERVE.min(free / 2))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_job_has_its_limit_and_never_the_reserve() {
        const GIB: u64 = 1 << 30;
        for (free, least) in [(100 * GIB, 68 * GIB), (10 * GIB, 2 * GIB), (2 * GIB, GIB)] {
            assert_eq!(super::least_free_space(free, 32 * GIB), least);
        }
    }
}
