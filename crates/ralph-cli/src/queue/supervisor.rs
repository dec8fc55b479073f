//! The daemon that works through the queue. It chooses the next run, shares out the time, and restarts a run that died.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use ralph_core::{Project, Result, Run, Status};
use ralph_model::CancellationToken;
use rustix::process::Signal;

use super::file::{Entry, Outcome, Queue, count_done};
use super::job::{Job, ShownEvents};
use super::turn::Turn;
use crate::args::QueueStartArgs;
use crate::on_finish::{self, Ended};
use crate::{exit_code, machine, settings};

/// The queue gives up on a run whose process dies this many times.
const MAX_DEATHS: u32 = 3;
/// With less time left than this, no run gets a spare turn: an extra turn from the queue's leftover time.
const SHORTEST_TURN: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub(crate) fn supervise(project: &Project, args: &QueueStartArgs) -> Result<u8> {
    machine::detach_from_terminal();
    let queue = Queue::for_project(project);
    let _awake = machine::KeepAwake::start();
    let _lock = queue.lock_as_supervisor()?;
    let cancel = machine::cancel_on_interrupt()?;
    let max_time = settings::resolve(project, &args.flags)?.max_time;
    let mut supervisor = Supervisor {
        project,
        queue,
        cancel,
        is_stacked: args.stack,
        max_jobs: args.jobs.into(),
        deadline: max_time.map(|time| Instant::now() + time),
        jobs: Vec::new(),
        deaths: BTreeMap::new(),
        head_before_spare_turn: BTreeMap::new(),
    };
    supervisor.run()
}

struct Supervisor<'a> {
    project: &'a Project,
    queue: Queue,
    cancel: CancellationToken,
    is_stacked: bool,
    max_jobs: usize,
    deadline: Option<Instant>,
    jobs: Vec<Job>,
    /// For each intent, how often its process ended without recording an outcome.
    deaths: BTreeMap<PathBuf, u32>,
    /// For each intent that got a spare turn, its run's last commit when the latest such turn began.
    head_before_spare_turn: BTreeMap<PathBuf, String>,
}

impl Supervisor<'_> {
    fn run(&mut self) -> Result<u8> {
        while !self.cancel.is_cancelled() {
            // The user may add and remove entries at any time.
            let entries = self.queue.entries()?;
            if self.jobs.is_empty() && entries.iter().all(Entry::has_ended) {
                if self.has_spare_time() && self.give_spare_turns()? {
                    continue;
                }
                machine::notify("Ralph: the queue has ended", &count_done(&entries));
                on_finish::run_command(self.project, Ended::Queue);
                return Ok(exit_code::SUCCESS);
            }
            if let Some(turn) = self.next_turn(&entries) {
                self.start_job(&turn)?;
            } else {
                std::thread::sleep(POLL_INTERVAL);
                self.collect_ended_jobs()?;
            }
        }
        self.stop_jobs()?;
        Ok(exit_code::STOPPED)
    }

    /// The turn to start now, if there is room for one.
    fn next_turn(&self, entries: &[Entry]) -> Option<Turn> {
        if self.jobs.len() >= self.max_jobs {
            return None;
        }
        let pending: Vec<&Entry> = entries.iter().filter(|entry| !entry.has_ended()).collect();
        let position = pending
            .iter()
            .take(self.max_jobs)
            .position(|entry| !self.is_running(entry))?;
        let entry = pending[position];
        let runs_left = pending.len() - position;
        let base_run = if self.is_stacked {
            last_done_run_before(entry, entries)
        } else {
            None
        };
        Some(Turn {
            entry: entry.clone(),
            time_limit: self
                .time_left()
                .map(|time| share_of_time(time, runs_left, self.max_jobs)),
            base_run: base_run.map(str::to_owned),
            is_spare_time: self.head_before_spare_turn.contains_key(&entry.intent),
        })
    }

    /// A run outlives a killed supervisor, so it may be running without being one of this supervisor's jobs.
    fn is_running(&self, entry: &Entry) -> bool {
        self.jobs.iter().any(|job| job.intent == entry.intent)
            || entry
                .open_project(self.project)
                .is_ok_and(|project| project.runs().daemon_pid().is_some())
    }

    fn time_left(&self) -> Option<Duration> {
        Some(self.deadline?.saturating_duration_since(Instant::now()))
    }

    fn has_spare_time(&self) -> bool {
        self.time_left().is_some_and(|time| time > SHORTEST_TURN)
    }

    fn start_job(&mut self, turn: &Turn) -> Result<()> {
        let shown = if self.max_jobs == 1 {
            ShownEvents::All
        } else {
            ShownEvents::Milestones
        };
        self.jobs.push(Job::start(turn, shown)?);
        Ok(())
    }

    fn collect_ended_jobs(&mut self) -> Result<()> {
        for mut job in std::mem::take(&mut self.jobs) {
            match job.process.try_wait()? {
                None => self.jobs.push(job),
                // The whole queue is being stopped, so the entry stays queued.
                Some(_) if self.cancel.is_cancelled() => {}
                Some(status) => self.handle_exit(&job.intent, status)?,
            }
        }
        Ok(())
    }

    /// Handles a process that ended without recording an outcome. If none is recorded here, the entry is restarted.
    fn handle_exit(&mut self, intent: &Path, status: ExitStatus) -> Result<()> {
        let entries = self.queue.entries()?;
        let lacks_outcome = entries
            .iter()
            .any(|entry| entry.intent == intent && !entry.has_ended());
        if !lacks_outcome {
            return Ok(());
        }
        let deaths = self.deaths.entry(intent.to_owned()).or_default();
        *deaths += 1;
        match outcome_of_death(status, *deaths) {
            Some(outcome) => self.queue.record_outcome(intent, &outcome),
            None => Ok(()),
        }
    }

    fn stop_jobs(&mut self) -> Result<()> {
        for job in &self.jobs {
            machine::send_signal(job.process.id(), Signal::TERM);
        }
        for job in &mut self.jobs {
            job.process.wait()?;
        }
        Ok(())
    }

    /// Puts each run that more time could help back in the queue. Returns whether there was one.
    fn give_spare_turns(&mut self) -> Result<bool> {
        let runs = self.project.runs().state()?.runs;
        let mut has_given_a_turn = false;
        self.queue.update(|entries| {
            for entry in entries {
                let name = entry.run_name();
                let Some(run) = runs.iter().find(|run| name == Some(&run.feature)) else {
                    continue;
                };
                // A spare turn that made no commit does not earn another.
                let has_stalled =
                    self.head_before_spare_turn.get(&entry.intent) == Some(&run.git.head);
                if could_use_more_time(run) && !has_stalled && !entry.has_no_news {
                    self.head_before_spare_turn
                        .insert(entry.intent.clone(), run.git.head.clone());
                    entry.outcome = None;
                    has_given_a_turn = true;
                }
            }
            Ok(())
        })?;
        Ok(has_given_a_turn)
    }
}

/// The time for the next run. It is recomputed for each run, so later runs get the time that earlier ones left.
fn share_of_time(time_left: Duration, runs_left: usize, max_jobs: usize) -> Duration {
    let rounds = runs_left.div_ceil(max_jobs);
    time_left / u32::try_from(rounds).unwrap_or(u32::MAX)
}

fn last_done_run_before<'a>(next: &Entry, entries: &'a [Entry]) -> Option<&'a str> {
    let earlier = entries
        .iter()
        .take_while(|entry| entry.intent != next.intent);
    earlier.filter(|entry| entry.is_done()).last()?.run_name()
}

/// `None` if the run should be started again.
fn outcome_of_death(exit: ExitStatus, deaths: u32) -> Option<Outcome> {
    if exit.code() == Some(exit_code::STOPPED.into()) {
        return Some(Outcome {
            status: Status::Stopped,
            feature: None,
            note: "by `ralph stop --run`".to_owned(),
        });
    }
    if deaths < MAX_DEATHS {
        return None;
    }
    Some(Outcome {
        status: Status::Interrupted,
        feature: None,
        note: format!("its process died {MAX_DEATHS} times ({exit})"),
    })
}

fn could_use_more_time(run: &Run) -> bool {
    match run.status {
        Status::Limit | Status::Stuck => true,
        Status::Unverified if run.git.merged || run.git.cleaned => false,
        Status::Unverified => run
            .results
            .requirements
            .iter()
            .any(|requirement| !requirement.verdict.is_settled()),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn the_time_left_is_divided_by_the_rounds_still_needed() {
        // The runs left, the jobs at once, and the seconds that the next run gets of 600.
        let table = [(1, 1, 600), (3, 1, 200), (4, 4, 600), (5, 4, 300)];
        for (runs_left, max_jobs, seconds) in table {
            let share = share_of_time(Duration::from_secs(600), runs_left, max_jobs);
            assert_eq!(
                share.as_secs(),
                seconds,
                "{runs_left} runs, {max_jobs} jobs"
            );
        }
    }

    #[test]
    fn a_stacked_run_starts_from_the_last_done_run_before_it() {
        let entry = |name: &str, status: Status| Entry {
            intent: name.into(),
            folder: PathBuf::new(),
            has_no_news: false,
            outcome: Some(Outcome {
                status,
                feature: Some(name.to_owned()),
                note: String::new(),
            }),
        };
        let entries = [
            entry("a", Status::Done),
            entry("b", Status::Stuck),
            entry("c", Status::Done),
            entry("d", Status::Done),
        ];
        let bases = entries
            .each_ref()
            .map(|next| last_done_run_before(next, &entries));
        assert_eq!(bases, [None, Some("a"), Some("a"), Some("c")]);
    }

    #[test]
    fn a_run_that_died_is_started_again_twice_and_a_stopped_one_never() {
        let killed = ExitStatus::from_raw(9);
        let stopped = ExitStatus::from_raw(130 << 8);
        let table = [
            (killed, 1, None),
            (killed, 2, None),
            (killed, 3, Some(Status::Interrupted)),
            (stopped, 1, Some(Status::Stopped)),
        ];
        for (exit, deaths, expected) in table {
            let status = outcome_of_death(exit, deaths).map(|outcome| outcome.status);
            assert_eq!(status, expected, "{exit}, {deaths} deaths");
        }
    }

    #[test]
    fn spare_time_goes_to_runs_with_work_left() {
        let table = [
            (Status::Limit, true),
            (Status::Stuck, true),
            (Status::Done, false),
            (Status::Stopped, false),
            // This run has no requirement that lacks evidence.
            (Status::Unverified, false),
        ];
        for (status, expected) in table {
            let mut run = Run::default();
            run.status = status;
            assert_eq!(could_use_more_time(&run), expected, "{status:?}");
        }
    }
}
