//! Starts a job, watches its limits, and ends all of it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::output::Output;
use crate::{Ending, Job, Outcome};

const TICK: Duration = Duration::from_millis(25);
const CENSUS: Duration = Duration::from_millis(250);
/// Free bytes that no job may take.
const RESERVE: u64 = 2 << 30;

/// Standard input is a pipe that only this process holds open. When that closes, however it died, the job is killed.
const LIFELINE: &str = r#"exec 3<&0 </dev/null
( (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & )
ulimit -c 0
exec bash --noprofile --norc -c "$1" bash 3<&-"#;

pub(crate) fn shell_words(job: &Job) -> Vec<OsString> {
    [
        "bash",
        "--noprofile",
        "--norc",
        "-c",
        LIFELINE,
        "bash",
        job.script,
    ]
    .map(OsString::from)
    .into()
}

/// With no controlling terminal, nothing can ask for a password or type into the user's shell.
pub(crate) fn in_new_session(command: &mut Command) {
    #[expect(unsafe_code, reason = "std has no stable setsid")]
    // SAFETY: setsid is async-signal-safe.
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
    }
}

pub(crate) fn supervise(
    mut command: Command,
    job: &Job,
    cancelled: &dyn Fn() -> bool,
) -> io::Result<Outcome> {
    let limits = job.limits;
    let floor = free_space(job.folder).map_or(0, |free| least_free_space(free, limits.disk));
    let (reader, writer) = io::pipe()?;
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    drop(command);
    let (_lifeline, group, root) = (
        child.stdin.take(),
        Pid::from_child(&child),
        sysinfo::Pid::from_u32(child.id()),
    );
    let output = Output::collect(reader, limits.output);
    let (report, exited) = channel();
    std::thread::spawn(move || report.send(child.wait()));
    let (began, mut counted, mut system) = (Instant::now(), Instant::now(), None);
    let ending = loop {
        if let Ok(status) = exited.recv_timeout(TICK) {
            break status.map(|status| {
                Ending::Exited(
                    status
                        .code()
                        .or(status.signal().map(|signal| 128 + signal))
                        .unwrap_or(1),
                )
            });
        }
        if cancelled() {
            break Ok(Ending::Cancelled);
        }
        if began.elapsed() > limits.time {
            break Ok(Ending::TooSlow);
        }
        if output.length() > limits.output {
            break Ok(Ending::TooMuchOutput);
        }
        if free_space(job.folder).is_some_and(|free| free < floor) {
            break Ok(Ending::TooMuchDisk);
        }
        if counted.elapsed() > CENSUS {
            counted = Instant::now();
            match census(system.get_or_insert_with(System::new), root) {
                (processes, _) if processes > limits.processes => {
                    break Ok(Ending::TooManyProcesses);
                }
                (_, memory) if memory > limits.memory => break Ok(Ending::TooMuchMemory),
                _ => {}
            }
        }
    };
    // An error means that the group is already empty.
    let _ = kill_process_group(group, Signal::KILL);
    let text = output.finish();
    Ok(Outcome {
        ending: if output.length() > limits.output {
            Ending::TooMuchOutput
        } else {
            ending?
        },
        output: text,
    })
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
