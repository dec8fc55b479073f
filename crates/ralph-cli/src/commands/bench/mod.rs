//! `ralph bench`: has models redo past commits of the repository.
//!
//! Each such commit is a task. The model gets the commit's message as its intent, and the commit's own tests grade it.

mod table;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::{Duration, Instant};

use ralph_core::{Error, ErrorKind, Event, Launch, Project, Record, Result, Settings, Status};
use ralph_model::{Address, CancellationToken};

use super::Format;
use crate::args::{BenchArgs, RunFlags};
use crate::bench_results::{BenchResults, Trial};
use crate::{exit_code, machine, settings, terminal};

const MAX_TIME_PER_TASK: Duration = Duration::from_secs(30 * 60);
const MAX_ITERATIONS_PER_TASK: u32 = 6;
/// Not every commit is usable as a task. At most this many commits are examined for each task that is wanted.
const COMMITS_EXAMINED_PER_TASK: usize = 5;

pub(super) fn run(project: &Project, args: &BenchArgs) -> Result<u8> {
    let flags = RunFlags {
        server: args.server.iter().cloned().collect(),
        no_sandbox: args.no_sandbox,
        ..RunFlags::default()
    };
    let settings = settings::resolve(project, &flags)?;
    let models = if args.model.is_empty() {
        machine::async_runtime()?.block_on(default_models(&settings))?
    } else {
        args.model.clone()
    };
    let mut bench = Bench {
        project,
        settings,
        cancel: machine::cancel_on_interrupt()?,
        deadline: args
            .max_time
            .and_then(|time| Instant::now().checked_add(time)),
        results: BenchResults::load(project),
    };
    let commits = bench.run_tasks(&models, args.tasks)?;
    if commits.is_empty() && !bench.must_stop() {
        return Err(Error::setup(
            "no recent commit has tests that fail before it and pass after it",
            "See whether the tests run at all, with `ralph doctor`.",
        ));
    }
    table::print_results(
        &bench.results,
        &models,
        &commits,
        Format::from_json_flag(args.json),
    )?;
    if bench.cancel.is_cancelled() {
        return Ok(exit_code::STOPPED);
    }
    Ok(exit_code::SUCCESS)
}

/// The model that the settings name, or else all local models that the server has.
async fn default_models(settings: &Settings) -> Result<Vec<String>> {
    let options = settings.flags.clone().or(settings.configured.clone());
    if let Some(model) = &options.model {
        return Ok(vec![model.clone()]);
    }
    let server = ralph_core::connect(settings, &options, &never_start_server).await?;
    let mut models = server.list_models().await?;
    models.retain(|model| !model.is_cloud);
    Ok(models.into_iter().map(|model| model.name).collect())
}

fn never_start_server(_: &Address) -> bool {
    false
}

struct Bench<'a> {
    project: &'a Project,
    settings: Settings,
    cancel: CancellationToken,
    deadline: Option<Instant>,
    results: BenchResults,
}

impl Bench<'_> {
    /// Tries every model on up to `wanted` tasks, and returns the commits of those tasks.
    fn run_tasks(&mut self, models: &[String], wanted: usize) -> Result<Vec<String>> {
        let mut past_commits = ralph_core::past_commits(self.project)?;
        past_commits.truncate(wanted * COMMITS_EXAMINED_PER_TASK);
        let mut tasks = Vec::new();
        for commit in past_commits {
            if tasks.len() == wanted || self.must_stop() {
                break;
            }
            let Some(grading_tests) = self.find_grading_tests(&commit)? else {
                continue;
            };
            let number = tasks.len() + 1;
            for model in models {
                if self.results.trial(model, &commit).is_some() || self.must_stop() {
                    continue;
                }
                terminal::say_on_stderr(&format!(
                    "Task {number} of {wanted}: {model} works on {commit:.7}"
                ));
                if let Some(trial) = self.run_trial(model, &commit, &grading_tests)? {
                    self.results.record_trial(model, &commit, trial)?;
                }
            }
            tasks.push(commit);
        }
        Ok(tasks)
    }

    fn time_left(&self) -> Duration {
        match self.deadline {
            Some(deadline) => deadline.saturating_duration_since(Instant::now()),
            None => Duration::MAX,
        }
    }

    fn must_stop(&self) -> bool {
        self.cancel.is_cancelled() || self.time_left().is_zero()
    }

    /// The tests that fail before the commit and pass after it. Without any, the commit is not usable as a task.
    fn find_grading_tests(&mut self, commit: &str) -> Result<Option<BTreeSet<String>>> {
        if let Some(known) = self.results.grading_tests(commit) {
            return Ok(Some(known.clone()));
        }
        terminal::say_on_stderr(&format!("Checking the tests of {commit:.7}"));
        let task = ralph_core::PastTask::new(self.project, commit)?;
        let tests = task.grading_tests(&self.settings.project)?;
        if let Some(tests) = &tests {
            self.results.record_grading_tests(commit, tests)?;
        }
        Ok(tests)
    }

    /// Returns `None` if the trial was cut short, since that says nothing about the model.
    fn run_trial(
        &self,
        model: &str,
        commit: &str,
        grading_tests: &BTreeSet<String>,
    ) -> Result<Option<Trial>> {
        let task = ralph_core::PastTask::new(self.project, commit)?;
        let mut settings = self.settings.clone();
        settings.flags.model = Some(model.to_owned());
        settings.max_iterations = MAX_ITERATIONS_PER_TASK;
        settings.max_time = Some(self.time_left().min(MAX_TIME_PER_TASK));

        let tokens = Rc::new(Cell::new(0));
        let counter = Rc::clone(&tokens);
        let began = Instant::now();
        let result = ralph_core::run(Launch {
            project: task.project.clone(),
            settings,
            cancel: self.cancel.clone(),
            observer: Box::new(move |record: &Record| {
                counter.update(|sum| sum + tokens_used(&record.event))
            }),
            wake_server: &never_start_server,
        });
        let seconds = began.elapsed().as_secs();
        let run = match result {
            Ok(run) if self.must_stop() && !run.status.is_finished() => return Ok(None),
            Ok(run) => run,
            Err(error) if matches!(error.kind, ErrorKind::Stopped | ErrorKind::OutOfTime) => {
                return Ok(None);
            }
            Err(error) => return Err(error),
        };

        let solved = task.is_solved_by(&run, grading_tests, &self.settings.project)?;
        let verdict = if solved { "solved" } else { "not solved" };
        terminal::say_on_stderr(&format!(
            "  {verdict} (the run's status: {})",
            run.status.name()
        ));
        Ok(Some(Trial {
            solved,
            said_done: run.status == Status::Done,
            seconds,
            tokens: tokens.get(),
        }))
    }
}

fn tokens_used(event: &Event) -> usize {
    match event {
        Event::Prompt { tokens, .. } => *tokens,
        Event::Reply { output_tokens, .. } => *output_tokens,
        _ => 0,
    }
}
