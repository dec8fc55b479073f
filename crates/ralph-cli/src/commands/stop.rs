//! `ralph stop`.

use std::time::{Duration, Instant};

use ralph_core::{Error, Project, Result, Status};
use rustix::process::Signal;

use crate::queue::Queue;
use crate::view::aim_hints;
use crate::{exit_code, machine, terminal};

/// How long a process may take to stop by itself.
const TIME_TO_STOP: Duration = Duration::from_millis(1700);
const TIME_TO_DIE: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Stops one run. A queue goes on with its other runs.
pub(super) fn stop_one(project: &Project) -> Result<u8> {
    let run = project.runs().latest()?;
    let name = &run.feature;
    match run.pid {
        Some(pid) => {
            stop_daemons(project, &[pid])?;
            terminal::say(&format!(
                "Stopped. Continue with `ralph resume --run {name}`."
            ));
        }
        None => terminal::say(&format!("The run {name} is not in progress.")),
    }
    Ok(exit_code::SUCCESS)
}

pub(super) fn stop_all(project: &Project) -> Result<u8> {
    // The supervisor is told first. Otherwise it would take a killed run for one that crashed, and start it again.
    let queue = Queue::for_project(project);
    let supervisor = queue.supervisor_pid();
    if let Some(pid) = supervisor {
        machine::send_signal(pid, Signal::TERM);
    }
    let daemons = project.runs().daemon_pids();
    let mut running = project.runs().all().unwrap_or_default();
    running.retain(|run| run.status == Status::Running);
    stop_daemons(project, &daemons)?;
    if supervisor.is_some() {
        wait_until(TIME_TO_STOP, || queue.supervisor_pid() != supervisor);
        terminal::say("Stopped. Continue with `ralph queue start`.");
    } else if daemons.is_empty() {
        terminal::say("No run is in progress.");
    } else if running.is_empty() {
        terminal::say("Stopped.");
    } else {
        for run in running {
            let text = "Stopped. Continue with `ralph resume`.";
            terminal::say(&aim_hints(project, &run.feature, text));
        }
    }
    Ok(exit_code::SUCCESS)
}

/// Asks the daemons to stop, and kills those that are slow. A run's state survives a kill at any moment.
fn stop_daemons(project: &Project, pids: &[u32]) -> Result<()> {
    for pid in pids {
        machine::send_signal(*pid, Signal::TERM);
    }
    wait_until(TIME_TO_STOP, || still_alive(project, pids).is_empty());
    for pid in still_alive(project, pids) {
        machine::send_signal(pid, Signal::KILL);
    }
    wait_until(TIME_TO_DIE, || still_alive(project, pids).is_empty());
    match still_alive(project, pids).first() {
        None => Ok(()),
        Some(pid) => Err(Error::setup(
            format!("process {pid} has not ended"),
            "Wait for it, then run `ralph stop` again.",
        )),
    }
}

fn still_alive(project: &Project, pids: &[u32]) -> Vec<u32> {
    let mut alive = project.runs().daemon_pids();
    alive.retain(|pid| pids.contains(pid));
    alive
}

fn wait_until(timeout: Duration, condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() && began.elapsed() < timeout {
        std::thread::sleep(POLL_INTERVAL);
    }
}
