//! Starts a job, enforces its limits, and kills its processes when it ends.

use std::io::{self, PipeReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use sysinfo::System;

#[cfg(target_os = "linux")]
use crate::host_ports::HostPorts;
use crate::output::Output;
use crate::sweeper::Sweeper;
use crate::usage::{Usage, free_space, least_free_space};
use crate::{Ending, Job, Outcome};

/// How often time, output and disk space are checked.
const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// How often memory and processes are counted. That lists every process of the machine, which is slow.
const USAGE_INTERVAL: Duration = Duration::from_millis(250);

pub(crate) struct RunningJob {
    child: Child,
    output: PipeReader,
    /// The launcher kills the job when this socket closes.
    _lifeline: UnixStream,
    #[cfg(target_os = "linux")]
    _host_ports: Option<HostPorts>,
}

impl RunningJob {
    /// `forwarded_ports` are opened in the job's private network before the job's script begins.
    pub(crate) fn start(
        mut command: Command,
        #[cfg_attr(not(target_os = "linux"), expect(unused_variables))] forwarded_ports: &[u16],
    ) -> io::Result<Self> {
        let (output, writer) = io::pipe()?;
        let (lifeline, input) = UnixStream::pair()?;
        #[cfg(target_os = "linux")]
        HostPorts::prepare(&lifeline)?;
        let child = command
            .stdin(OwnedFd::from(input))
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        // The command still holds the child's ends of the pipe and the socket, which would keep both open.
        drop(command);
        Ok(Self {
            child,
            output,
            #[cfg(target_os = "linux")]
            _host_ports: match forwarded_ports {
                [] => None,
                ports => Some(HostPorts::open(&lifeline, ports)?),
            },
            _lifeline: lifeline,
        })
    }

    /// Waits for the job to end, kills what is left of it, and collects its output.
    pub(crate) fn supervise(
        self,
        job: &Job,
        sweeper: Option<Sweeper>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> io::Result<Outcome> {
        let group = Pid::from_child(&self.child);
        let output = Output::collect(self.output, job.limits.output);
        let ending = wait_within_limits(self.child, &output, job, is_cancelled);
        // An error means that the group is already empty.
        let _ = kill_process_group(group, Signal::KILL);
        drop(sweeper);
        let text = output.finish();
        // A job can print too much and exit between two polls.
        let ending = if output.length() > job.limits.output {
            Ending::TooMuchOutput
        } else {
            ending?
        };
        Ok(Outcome {
            ending,
            output: text,
        })
    }
}

/// Waits until the job exits, exceeds a limit or is cancelled. It kills nothing.
fn wait_within_limits(
    mut child: Child,
    output: &Output,
    job: &Job,
    is_cancelled: &dyn Fn() -> bool,
) -> io::Result<Ending> {
    let limits = job.limits;
    let least_free = free_space(job.folder).map_or(0, |free| least_free_space(free, limits.disk));
    let session = sysinfo::Pid::from_u32(child.id());
    let (exit_sender, exit_receiver) = channel();
    std::thread::spawn(move || exit_sender.send(child.wait()));
    let began = Instant::now();
    let mut last_measured = Instant::now();
    let mut system = None;
    loop {
        if let Ok(status) = exit_receiver.recv_timeout(POLL_INTERVAL) {
            return Ok(Ending::Exited(exit_code(status?)));
        }
        if is_cancelled() {
            return Ok(Ending::Cancelled);
        }
        if began.elapsed() > limits.time {
            return Ok(Ending::TooSlow);
        }
        if output.length() > limits.output {
            return Ok(Ending::TooMuchOutput);
        }
        if free_space(job.folder).is_some_and(|free| free < least_free) {
            return Ok(Ending::TooMuchDisk);
        }
        if last_measured.elapsed() > USAGE_INTERVAL {
            last_measured = Instant::now();
            let usage = Usage::measure(system.get_or_insert_with(System::new), session);
            if usage.processes > limits.processes {
                return Ok(Ending::TooManyProcesses);
            }
            if usage.memory > limits.memory {
                return Ok(Ending::TooMuchMemory);
            }
        }
    }
}

/// The exit code as a shell reports it.
fn exit_code(status: ExitStatus) -> i32 {
    let code_of_signal = status.signal().map(|signal| 128 + signal);
    status.code().or(code_of_signal).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fatal_signal_is_reported_as_a_shell_does() {
        // A wait status has the exit code in its second byte, and the signal in its first.
        for (wait_status, code) in [(0, 0), (7 << 8, 7), (9, 137), (15, 143)] {
            assert_eq!(exit_code(ExitStatus::from_raw(wait_status)), code);
        }
    }
}
