//! A run lives in a process of its own, with no terminal. The command that starts it follows its events on a pipe.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::rc::Rc;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use ralph_core::{
    Environment, Error, ErrorKind, Event, Launch, Project, Record, Result, Run, Settings, Status,
};
use ralph_model::CancellationToken;
use rustix::process::{Pid, Signal, kill_process};

use crate::queue_file::Queue;
use crate::view::{Live, summary};
use crate::{machine, terminal};

/// Events wait here for a follower that is slow or suspended; beyond it they are only in the log.
const BACKLOG: usize = 4096;
const TIME_TO_STOP: Duration = Duration::from_millis(1700);

pub(crate) const STOPPED: u8 = 130;

pub(crate) fn exit_code(ending: &Result<Run>) -> u8 {
    match ending.as_ref().map(|run| run.status) {
        Ok(Status::Done) => 0,
        Ok(Status::Stuck) => 1,
        Ok(Status::Limit) => 3,
        Ok(Status::Unverified) => 5,
        Ok(Status::Stopped) => STOPPED,
        Ok(Status::Running | Status::Failed | Status::Interrupted) => 2,
        Err(error) => error.exit_code(),
    }
}

pub(crate) fn signal(process: u32, signal: Signal) {
    if let Some(pid) = i32::try_from(process).ok().and_then(Pid::from_raw) {
        let _ = kill_process(pid, signal);
    }
}

/// The daemon's side.
pub(crate) fn serve(environment: &Environment, launch: Result<(Project, Settings)>) -> Result<Run> {
    let _ = rustix::process::setsid();
    let cancel = CancellationToken::new();
    let stopper = cancel.clone();
    machine::on_interrupt(move || stopper.cancel())?;
    let (sender, lines) = mpsc::sync_channel::<String>(BACKLOG);
    let (on_flushed, flushed) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        let _ = lines
            .iter()
            .try_for_each(|line| writeln!(std::io::stdout(), "{line}"));
        drop(on_flushed);
    });
    let send = move |record: &Record| {
        drop(serde_json::to_string(record).map(|line| sender.try_send(line)))
    };
    let has_ended = Rc::new(Cell::new(false));
    let observer = {
        let (send, has_ended) = (send.clone(), Rc::clone(&has_ended));
        move |record: &Record| {
            send(record);
            has_ended.set(has_ended.get() || matches!(record.event, Event::Finished { .. }));
        }
    };
    let awake = machine::Awake::keep();
    let wake_server = |address: &_| {
        let has_started = machine::wake_ollama(environment, address);
        has_started
            .then(|| {
                send(&Record {
                    time: 0,
                    event: Event::Note {
                        text: "Started Ollama, which will keep running.".to_owned(),
                    },
                })
            })
            .is_some()
    };
    let ending = launch.and_then(|(project, settings)| {
        ralph_core::run(Launch {
            project,
            settings,
            cancel,
            observer: Box::new(observer),
            wake_server: &wake_server,
        })
    });
    if let Some(error) = ending.as_ref().err().filter(|_| !has_ended.get()) {
        send(&Record {
            time: 0,
            event: Event::Failed {
                message: error.message.clone(),
                hint: error.hint.clone(),
            },
        });
    }
    drop((awake, send));
    let _ = flushed.recv_timeout(Duration::from_secs(1));
    ending
}

/// How a daemon ended.
pub(crate) struct Watched {
    ending: std::process::ExitStatus,
    has_run: bool,
    /// Its last error, and the hint.
    failure: Option<(String, String)>,
}

/// Starts the daemon with these arguments, and shows its events until it ends. With `detach`, gives `None` as soon
/// as a run has begun.
pub(crate) fn watch(
    project: &Project,
    arguments: Vec<OsString>,
    detach: bool,
) -> Result<Option<Watched>> {
    let data = &project.environment().data;
    let diagnostics = data.join("daemon.log");
    let log = std::fs::create_dir_all(data)
        .and_then(|()| {
            std::fs::File::options()
                .create(true)
                .append(true)
                .open(&diagnostics)
        })
        .map_err(Error::at(&diagnostics))?;
    let errors = if project.environment().variable("RALPH_LOG").is_some() && !detach {
        Stdio::inherit()
    } else {
        log.into()
    };
    let mut child = machine::quiet(std::env::current_exe()?)
        .arg("--as-daemon")
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(errors)
        .spawn()?;
    let id = child.id();
    machine::on_interrupt(move || signal(id, Signal::TERM))?;
    let (mut live, mut failure, mut has_run) = (Live::new(), None, false);
    let lines = child
        .stdout
        .take()
        .into_iter()
        .flat_map(|pipe| BufReader::new(pipe).lines().map_while(Result::ok));
    for record in lines.filter_map(|line| serde_json::from_str::<Record>(&line).ok()) {
        match record.event {
            Event::Failed { message, hint } => failure = Some((message, hint)),
            Event::Finished { .. } => {}
            _ => {
                live.show(&record);
                has_run |= matches!(record.event, Event::Started { .. });
            }
        }
        if has_run && detach {
            drop(live);
            terminal::say(
                "It runs on by itself. See it with `ralph status` or `ralph logs -f`; end it with `ralph stop`.",
            );
            return Ok(None);
        }
    }
    drop(live);
    Ok(Some(Watched {
        ending: child.wait()?,
        has_run,
        failure,
    }))
}

/// The same for one run, with its summary and its exit code.
pub(crate) fn follow(project: &Project, arguments: Vec<OsString>, detach: bool) -> Result<u8> {
    let Some(Watched {
        ending,
        has_run,
        failure,
    }) = watch(project, arguments, detach)?
    else {
        return Ok(0);
    };
    let diagnostics = project.environment().data.join("daemon.log");
    if has_run || failure.is_none() && ending.code().is_some() {
        let now = Project::open(project.environment().clone(), &[])?;
        if let Some(run) = now
            .runs().all()
            .unwrap_or_default()
            .iter()
            .rfind(|run| run.intents == project.intents)
        {
            terminal::line(&format!("\n{}", summary(&now, run)));
        }
    }
    failure.inspect(|(message, hint)| terminal::error(message, hint));
    match ending
        .code()
        .and_then(|code| u8::try_from(code).ok())
        .filter(|code| *code != 101)
    {
        Some(code) => Ok(code),
        None if ending.signal().is_some() => Err(Error::new(
            ErrorKind::Stopped,
            format!("the run's process ended ({ending})"),
            "Every commit is kept. Go on with `ralph resume`.",
        )),
        None => Err(Error::setup(
            "the run's process crashed",
            format!(
                "Every commit is kept; go on with `ralph resume`. The cause is in {}.",
                diagnostics.display()
            ),
        )),
    }
}

/// Stops one run. A queue goes on with its others.
pub(crate) fn stop_one(project: &Project) -> Result<u8> {
    let run = project.runs().latest()?;
    let Some(process) = run.pid else {
        terminal::say(&format!("The run {} is not alive.", run.feature));
        return Ok(0);
    };
    end(project, &[process])?;
    terminal::say(&format!(
        "Stopped. Go on with `ralph resume --run {}`.",
        run.feature
    ));
    Ok(0)
}

fn has_ended(limit: Duration, is_alive: impl Fn() -> bool) -> bool {
    let began = Instant::now();
    while is_alive() && began.elapsed() < limit {
        std::thread::sleep(Duration::from_millis(10));
    }
    !is_alive()
}

pub(crate) fn stop_all(project: &Project) -> Result<u8> {
    // First the queue, which would take a run that is killed for one that crashed.
    let queue = Queue::of(project)
        .holder()
        .inspect(|process| signal(*process, Signal::TERM));
    let processes = project.runs().daemons();
    end(project, &processes)?;
    has_ended(TIME_TO_STOP, || {
        queue.is_some() && queue == Queue::of(project).holder()
    });
    terminal::say(match queue {
        Some(_) => "Stopped. Go on with `ralph queue start`.",
        None if processes.is_empty() => "No run is alive.",
        None => "Stopped. Go on with `ralph resume`.",
    });
    Ok(0)
}

fn end(project: &Project, processes: &[u32]) -> Result<()> {
    let alive = || {
        project.runs().daemons()
            .into_iter()
            .filter(|process| processes.contains(process))
    };
    processes
        .iter()
        .for_each(|process| signal(*process, Signal::TERM));
    // The state survives a kill at any moment.
    if !has_ended(TIME_TO_STOP, || alive().count() > 0) {
        alive().for_each(|process| signal(process, Signal::KILL));
    }
    has_ended(Duration::from_secs(5), || alive().count() > 0);
    match alive().next() {
        None => Ok(()),
        Some(process) => Err(Error::setup(
            format!("process {process} has not ended"),
            "Wait for it, then run `ralph stop` again.",
        )),
    }
}
