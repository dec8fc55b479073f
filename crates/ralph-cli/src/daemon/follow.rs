//! The foreground's side: starts the daemon, shows its events, and passes on its exit code.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};

use ralph_core::{Environment, Error, ErrorKind, Event, Project, Result};
use rustix::process::Signal;

use super::read_records;
use crate::args::RunFlags;
use crate::view::{self, LiveView};
use crate::{exit_code, machine, terminal};

const HOW_TO_WATCH_A_RUN: &str = "The run continues in the background. \
    Watch it with `ralph ui`, `ralph status` or `ralph logs -f`; end it with `ralph stop`.";
const HOW_TO_WATCH_THE_QUEUE: &str = "The queue continues in the background. Watch it with `ralph ui` or `ralph queue list`; end it with `ralph stop`.";

/// What the foreground does once a run has begun.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AfterStart {
    Follow,
    Detach,
    /// Like `Detach`, for the queue. Its hints are about all of its runs.
    DetachFromQueue,
}

impl AfterStart {
    pub(crate) fn from_flags(flags: &RunFlags) -> Self {
        if flags.detach {
            Self::Detach
        } else {
            Self::Follow
        }
    }
}

/// How a daemon ended.
pub(crate) struct DaemonEnd {
    status: ExitStatus,
    /// The name of the last run that it started.
    started_run: Option<String>,
    last_failure: Option<Failure>,
}

impl DaemonEnd {
    fn aim_hints(&self, project: &Project, text: &str) -> String {
        match &self.started_run {
            Some(name) => view::aim_hints(project, name, text),
            None => text.to_owned(),
        }
    }
}

struct Failure {
    message: String,
    hint: String,
}

/// Starts a daemon for one run, shows its events and then its summary, and returns its exit code.
pub(crate) fn follow_run(
    project: &Project,
    arguments: Vec<OsString>,
    after_start: AfterStart,
) -> Result<u8> {
    let Some(end) = start_and_show_events(project, arguments, after_start)? else {
        return Ok(exit_code::SUCCESS);
    };
    // If the run had already finished, its daemon exits with neither a `Started` event nor an error.
    let has_exited_quietly = end.last_failure.is_none() && end.status.code().is_some();
    if end.started_run.is_some() || has_exited_quietly {
        print_summary(project)?;
    }
    if let Some(failure) = &end.last_failure {
        terminal::print_error(&failure.message, &end.aim_hints(project, &failure.hint));
    }
    exit_code_or_error(end.status, &log_path(project.environment())).map_err(|error| Error {
        hint: end.aim_hints(project, &error.hint),
        ..error
    })
}

/// Starts a daemon with these arguments, and shows its events until it ends. Returns `None` after detaching from it.
pub(crate) fn start_and_show_events(
    project: &Project,
    arguments: Vec<OsString>,
    after_start: AfterStart,
) -> Result<Option<DaemonEnd>> {
    let mut daemon = spawn_daemon(project.environment(), arguments, after_start)?;
    let pid = daemon.id();
    machine::on_interrupt(move || machine::send_signal(pid, Signal::TERM))?;

    let mut live_view = LiveView::new();
    let mut started_run = None;
    let mut last_failure = None;
    for record in daemon.stdout.take().into_iter().flat_map(read_records) {
        if let Event::Started { feature, .. } = &record.event {
            started_run = Some(feature.clone());
        }
        match record.event {
            Event::Failed { message, hint } => last_failure = Some(Failure { message, hint }),
            // The summary says the same, and more.
            Event::Finished { .. } => {}
            _ => live_view.show(&record),
        }
        if let Some(name) = &started_run
            && after_start != AfterStart::Follow
        {
            drop(live_view);
            if after_start == AfterStart::Detach {
                terminal::say(&view::aim_hints(project, name, HOW_TO_WATCH_A_RUN));
            } else {
                terminal::say(HOW_TO_WATCH_THE_QUEUE);
            }
            return Ok(None);
        }
    }
    drop(live_view);
    Ok(Some(DaemonEnd {
        status: daemon.wait()?,
        started_run,
        last_failure,
    }))
}

fn spawn_daemon(
    environment: &Environment,
    arguments: Vec<OsString>,
    after_start: AfterStart,
) -> Result<Child> {
    let log_path = log_path(environment);
    let log = std::fs::create_dir_all(&environment.data)
        .and_then(|()| File::options().create(true).append(true).open(&log_path))
        .map_err(Error::at_path(&log_path))?;
    let is_debugging = environment.variable("RALPH_LOG").is_some();
    let stderr = if is_debugging && after_start == AfterStart::Follow {
        Stdio::inherit()
    } else {
        log.into()
    };
    let daemon = machine::silent_command(std::env::current_exe()?)
        .arg("--as-daemon")
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(stderr)
        .spawn()?;
    Ok(daemon)
}

/// Where the standard error of every daemon goes.
fn log_path(environment: &Environment) -> PathBuf {
    environment.data.join("daemon.log")
}

fn print_summary(project: &Project) -> Result<()> {
    // The daemon may have made the folder a repository, so the project is opened again.
    let reopened = Project::open(project.environment().clone(), &[])?;
    let runs = reopened.runs().all().unwrap_or_default();
    if let Some(run) = runs
        .iter()
        .rfind(|run| run.input.intents == project.intents)
    {
        terminal::print_raw_line(&format!("\n{}", view::run_summary(&reopened, run)));
    }
    Ok(())
}

/// The daemon's exit code, or an error if it was killed or crashed.
fn exit_code_or_error(status: ExitStatus, log_path: &Path) -> Result<u8> {
    if status.signal().is_some() {
        return Err(Error::new(
            ErrorKind::Stopped,
            format!("the run's process ended ({status})"),
            "Every commit is kept. Continue with `ralph resume`.",
        ));
    }
    match status.code().and_then(|code| u8::try_from(code).ok()) {
        Some(code) if code != exit_code::PANIC => Ok(code),
        _ => Err(Error::setup(
            "the run's process crashed",
            format!(
                "Every commit is kept. Continue with `ralph resume`. The cause is in {}.",
                log_path.display()
            ),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kill_or_a_panic_is_an_error_and_any_other_code_is_passed_on() {
        let exited = |code: i32| ExitStatus::from_raw(code << 8);
        let killed = ExitStatus::from_raw(9);
        let table = [
            (exited(0), Ok(0)),
            (exited(5), Ok(5)),
            (exited(101), Err(ErrorKind::Setup)),
            (killed, Err(ErrorKind::Stopped)),
        ];
        for (status, expected) in table {
            let result = exit_code_or_error(status, Path::new("daemon.log"));
            assert_eq!(result.map_err(|error| error.kind), expected, "{status}");
        }
    }
}
