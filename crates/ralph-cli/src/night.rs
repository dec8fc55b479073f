//! Works through the queue. Each run has a process of its own, so that one which dies does not end the night.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ralph_core::{Environment, Event, Project, Record, Result, Run, Status, Verdict};
use rustix::process::Signal;
use serde::{Deserialize, Serialize};

use crate::args::RunFlags;
use crate::commands::status;
use crate::queue_file::{Entry, Outcome, Queue};
use crate::{daemon, machine, settings};

/// A run whose process dies this often is given up.
const MOST_STARTS: u32 = 3;
/// Less time than this is not worth a further turn.
const SHORTEST_TURN: Duration = Duration::from_secs(30);
pub(crate) const PULSE: Duration = Duration::from_millis(100);

/// What the process of one run is told.
#[derive(Serialize, Deserialize)]
pub(crate) struct Turn {
    entry: Entry,
    time: Option<Duration>,
    /// The run that it builds on.
    below: Option<String>,
    /// It has had a turn tonight, and gets time that is left over.
    is_spare_time: bool,
}

fn record(queue: &Queue, intent: &Path, outcome: Outcome) -> Result<()> {
    queue.change(|entries| {
        entries
            .iter_mut()
            .filter(|entry| entry.intent == *intent)
            .for_each(|entry| entry.outcome = Some(outcome.clone()));
        Ok(())
    })
}

fn project_of(project: &Project, entry: &Entry) -> Result<Project> {
    let environment = Environment {
        folder: project.root().join(&entry.folder),
        ..project.environment().clone()
    };
    Project::open(environment, &[project.root().join(&entry.intent)])
}

pub(crate) fn take_turn(
    project: &Project,
    flags: RunFlags,
    Turn {
        entry,
        time,
        below,
        is_spare_time,
    }: Turn,
) -> Result<u8> {
    let open = || {
        let own = project_of(project, &entry)?;
        let mut settings = settings::resolve(
            &own,
            &RunFlags {
                max_time: time,
                ..flags
            },
        )?;
        // Once a run has reached the server, its address is known to be right.
        let outcomes = Queue::of(project)
            .entries()?
            .into_iter()
            .filter_map(|entry| entry.outcome);
        settings.waits_for_server = outcomes.rev().take(1).any(|last| last.feature.is_some());
        settings.retries_disagreements = is_spare_time;
        match below {
            Some(below) => Ok((
                own.stacked_on(&project.clone().aimed_at(Some(below)).runs().latest()?)?,
                settings,
            )),
            None => Ok((own, settings)),
        }
    };
    let ending = daemon::serve(project.environment(), open());
    let code = daemon::exit_code(&ending);
    ending
        .iter()
        .for_each(|run| status::hand_to_user(project, Some(run)));
    let outcome = match ending {
        Ok(run) => Outcome {
            status: run.status,
            note: run.headline(),
            feature: Some(run.feature),
        },
        Err(error) => Outcome {
            status: Status::Failed,
            feature: None,
            note: format!("{error}. {}", error.hint),
        },
    };
    if code != daemon::STOPPED {
        record(&Queue::of(project), &entry.intent, outcome)?;
    }
    Ok(code)
}

/// The process of one run.
struct Job {
    intent: PathBuf,
    process: Child,
}

impl Job {
    /// Beside others, a run shows only its milestones, each under its name.
    fn start(turn: &Turn, is_alone: bool) -> Result<Self> {
        let mut process = machine::quiet(std::env::current_exe()?)
            .args([
                "--turn",
                &serde_json::to_string(turn).map_err(std::io::Error::other)?,
            ])
            .args(std::env::args_os().skip(1))
            .stdout(if is_alone {
                Stdio::inherit()
            } else {
                Stdio::piped()
            })
            .stderr(Stdio::inherit())
            .spawn()?;
        let name = turn
            .entry
            .intent
            .file_prefix()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        if let Some(pipe) = process.stdout.take() {
            std::thread::spawn(move || {
                let lines = BufReader::new(pipe).lines().map_while(std::io::Result::ok);
                let records =
                    lines.filter_map(|line| milestone(&name, serde_json::from_str(&line).ok()?));
                for line in records.filter_map(|record| serde_json::to_string(&record).ok()) {
                    let _ = writeln!(std::io::stdout(), "{line}");
                }
            });
        }
        Ok(Self {
            intent: turn.entry.intent.clone(),
            process,
        })
    }
}

fn milestone(name: &str, record: Record) -> Option<Record> {
    let text = match &record.event {
        Event::Started { .. } => return Some(record),
        Event::Step { title, .. } => title.clone(),
        Event::Warning { text } => format!("warning: {text}"),
        Event::Failed { message, .. } => format!("failed: {message}"),
        Event::Finished { status, headline } => format!("{}: {headline}", status.name()),
        _ => return None,
    };
    Some(Record {
        event: Event::Note {
            text: format!("{name}: {text}"),
        },
        ..record
    })
}

pub(crate) fn supervise(
    project: &Project,
    flags: &RunFlags,
    is_stacked: bool,
    most_jobs: usize,
) -> Result<u8> {
    let _ = rustix::process::setsid();
    let queue = Queue::of(project);
    let _awake = machine::Awake::keep();
    let _held = queue.hold()?;
    let is_stopped = Arc::new(AtomicBool::new(false));
    let stop = Arc::clone(&is_stopped);
    machine::on_interrupt(move || stop.store(true, Ordering::SeqCst))?;
    let deadline = settings::resolve(project, flags)?
        .max_time
        .map(|time| Instant::now() + time);
    let mut jobs: Vec<Job> = Vec::new();
    let mut deaths = BTreeMap::new();
    let mut spare_turns = BTreeMap::new();
    while !is_stopped.load(Ordering::SeqCst) {
        let entries = queue.entries()?;
        let waiting: Vec<&Entry> = entries
            .iter()
            .filter(|entry| entry.outcome.is_none())
            .collect();
        if waiting.is_empty() && jobs.is_empty() {
            let has_time =
                deadline.is_some_and(|deadline| Instant::now() + SHORTEST_TURN < deadline);
            if has_time && give_spare_turns(project, &queue, &mut spare_turns)? {
                continue;
            }
            machine::notify("Ralph: the queue has ended", &tally(&entries));
            status::hand_to_user(project, None);
            return Ok(0);
        }
        // A run outlives a supervisor that was killed, and records its own outcome.
        let is_at_work = |entry: &&Entry| {
            jobs.iter().any(|job| job.intent == entry.intent)
                || project_of(project, entry).is_ok_and(|own| own.runs().daemon().is_some())
        };
        let at_work = waiting
            .iter()
            .copied()
            .take(most_jobs)
            .take_while(is_at_work)
            .count();
        let next = waiting
            .iter()
            .copied()
            .take(most_jobs)
            .skip(at_work)
            .find(|entry| !is_at_work(entry));
        if let Some(next) = next.filter(|_| jobs.len() < most_jobs) {
            // Time that a run leaves goes to those after it.
            let rounds =
                u32::try_from((waiting.len() - at_work).div_ceil(most_jobs)).unwrap_or(u32::MAX);
            let time = deadline
                .map(|deadline| deadline.saturating_duration_since(Instant::now()) / rounds);
            let earlier = entries
                .iter()
                .take_while(|entry| entry.intent != next.intent);
            let below = earlier
                .filter(|entry| is_stacked && is_done(entry))
                .last()
                .and_then(|entry| entry.outcome.clone()?.feature);
            jobs.push(Job::start(
                &Turn {
                    entry: next.clone(),
                    time,
                    below,
                    is_spare_time: spare_turns.contains_key(&next.intent),
                },
                most_jobs == 1,
            )?);
            continue;
        }
        std::thread::sleep(PULSE / 2);
        for mut job in std::mem::take(&mut jobs) {
            match job.process.try_wait()? {
                None => jobs.push(job),
                Some(_) if is_stopped.load(Ordering::SeqCst) => {}
                Some(ending) => note_end(
                    &queue,
                    &job.intent,
                    ending,
                    deaths.entry(job.intent.clone()).or_default(),
                )?,
            }
        }
    }
    jobs.iter()
        .for_each(|job| daemon::signal(job.process.id(), Signal::TERM));
    jobs.iter_mut()
        .try_for_each(|job| job.process.wait().map(drop))?;
    Ok(daemon::STOPPED)
}

/// Puts each run that more time could help back in the queue. False if there is none.
///
/// `earlier` has each run's last commit when its last spare turn began. A turn that made no commit earns no other.
fn give_spare_turns(
    project: &Project,
    queue: &Queue,
    earlier: &mut BTreeMap<PathBuf, String>,
) -> Result<bool> {
    let runs = project.runs().state()?.runs;
    let mut has_given = false;
    queue.change(|entries| {
        for entry in entries {
            let feature = entry
                .outcome
                .as_ref()
                .and_then(|outcome| outcome.feature.as_ref());
            let Some(run) = runs.iter().find(|run| Some(&run.feature) == feature) else {
                continue;
            };
            if could_use_more_time(run)
                && earlier
                    .insert(entry.intent.clone(), run.head.clone())
                    .as_ref()
                    != Some(&run.head)
            {
                entry.outcome = None;
                has_given = true;
            }
        }
        Ok(())
    })?;
    Ok(has_given)
}

fn could_use_more_time(run: &Run) -> bool {
    match run.status {
        Status::Limit | Status::Stuck => true,
        Status::Unverified => {
            !run.merged
                && !run.cleaned
                && run
                    .requirements
                    .iter()
                    .any(|report| report.verdict != Verdict::Verified)
        }
        _ => false,
    }
}

/// Records an outcome for a run that could not record its own. One that died is started again.
fn note_end(queue: &Queue, intent: &Path, ending: ExitStatus, deaths: &mut u32) -> Result<()> {
    if !queue
        .entries()?
        .iter()
        .any(|entry| entry.intent == intent && entry.outcome.is_none())
    {
        return Ok(());
    }
    *deaths += 1;
    let (status, note) = match ending.code() {
        Some(code) if code == i32::from(daemon::STOPPED) => {
            (Status::Stopped, "by `ralph stop --run`".to_owned())
        }
        _ if *deaths < MOST_STARTS => return Ok(()),
        _ => (
            Status::Interrupted,
            format!("its process died {MOST_STARTS} times ({ending})"),
        ),
    };
    record(
        queue,
        intent,
        Outcome {
            status,
            feature: None,
            note,
        },
    )
}

pub(crate) fn is_done(entry: &Entry) -> bool {
    entry
        .outcome
        .as_ref()
        .is_some_and(|outcome| outcome.status == Status::Done)
}

pub(crate) fn tally(entries: &[Entry]) -> String {
    format!(
        "{} of {} done",
        entries.iter().filter(|entry| is_done(entry)).count(),
        entries.len()
    )
}
