//! `ralph bench`: tries models on the repository's own past commits.

mod results;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::{Duration, Instant};

use ralph_core::{Error, ErrorKind, Event, Launch, Project, Record, Result, Settings, Status};
use ralph_model::CancellationToken;

use crate::args::{BenchFlags, RunFlags};
use crate::{daemon, machine, settings, terminal};
pub(crate) use results::Results;
use results::Trial;

const TIME_FOR_A_TASK: Duration = Duration::from_secs(30 * 60);
const ITERATIONS_FOR_A_TASK: u32 = 6;
/// For each task that is wanted, this many commits are tried before the search gives up.
const COMMITS_FOR_A_TASK: usize = 5;

struct Bench<'a> {
    project: &'a Project,
    settings: Settings,
    cancel: CancellationToken,
    deadline: Option<Instant>,
    results: Results,
}

pub(crate) fn run(project: &Project, flags: &BenchFlags) -> Result<u8> {
    let run_flags = RunFlags {
        server: flags.server.iter().cloned().collect(),
        no_sandbox: flags.no_sandbox,
        ..RunFlags::default()
    };
    let settings = settings::resolve(project, &run_flags)?;
    let models = if flags.model.is_empty() {
        usual_models(&settings)?
    } else {
        flags.model.clone()
    };
    let cancel = CancellationToken::new();
    let stopper = cancel.clone();
    machine::on_interrupt(move || stopper.cancel())?;
    let deadline = flags
        .max_time
        .and_then(|time| Instant::now().checked_add(time));
    let mut bench = Bench {
        project,
        settings,
        cancel,
        deadline,
        results: Results::load(project),
    };

    let mut tasks = Vec::new();
    for commit in ralph_core::past_commits(project, )?
        .into_iter()
        .take(flags.tasks * COMMITS_FOR_A_TASK)
    {
        if tasks.len() == flags.tasks || bench.is_over() {
            break;
        }
        let Some(graders) = bench.graders(&commit)? else {
            continue;
        };
        tasks.push(commit.clone());
        for model in &models {
            bench.try_task(
                model,
                &commit,
                &graders,
                &format!("Task {} of {}", tasks.len(), flags.tasks),
            )?;
        }
    }
    if tasks.is_empty() && !bench.is_over() {
        return Err(Error::setup(
            "no recent commit has tests that fail before it and pass after it",
            "See whether the tests run at all, with `ralph doctor`.",
        ));
    }
    bench.results.show(&models, &tasks, flags.json)?;
    Ok(if bench.cancel.is_cancelled() {
        daemon::STOPPED
    } else {
        0
    })
}

/// The model that the settings name, or else all that the server has.
fn usual_models(settings: &Settings) -> Result<Vec<String>> {
    let options = settings.given.clone().or(settings.configured.clone());
    if let Some(model) = &options.model {
        return Ok(vec![model.clone()]);
    }
    let listed = machine::runtime()?.block_on(async {
        Ok::<_, Error>(
            ralph_core::connect(settings, &options, &|_| false)
                .await?
                .models()
                .await?,
        )
    })?;
    Ok(listed
        .into_iter()
        .filter(|model| !model.is_cloud)
        .map(|model| model.name)
        .collect())
}

impl Bench<'_> {
    fn time_left(&self) -> Duration {
        self.deadline.map_or(Duration::MAX, |deadline| {
            deadline.saturating_duration_since(Instant::now())
        })
    }

    fn is_over(&self) -> bool {
        self.cancel.is_cancelled() || self.time_left().is_zero()
    }

    fn graders(&mut self, commit: &str) -> Result<Option<BTreeSet<String>>> {
        if let Some(known) = self.results.graders(commit) {
            return Ok(Some(known.clone()));
        }
        terminal::progress(&format!("Checking the tests of {commit:.7}"));
        let graders = ralph_core::PastTask::new(&self.project, commit)?
            .graders(&self.settings.project)?;
        if let Some(graders) = &graders {
            self.results.note_task(commit, graders)?;
        }
        Ok(graders)
    }

    /// Records the trial, unless it was cut short.
    fn try_task(
        &mut self,
        model: &str,
        commit: &str,
        graders: &BTreeSet<String>,
        place: &str,
    ) -> Result<()> {
        if self.results.has(model, commit) || self.is_over() {
            return Ok(());
        }
        terminal::progress(&format!("{place}: {model} works on {commit:.7}"));
        let task = ralph_core::PastTask::new(&self.project, commit)?;
        let mut settings = self.settings.clone();
        settings.given.model = Some(model.to_owned());
        settings.max_iterations = ITERATIONS_FOR_A_TASK;
        settings.max_time = Some(self.time_left().min(TIME_FOR_A_TASK));
        let tokens = Rc::new(Cell::new(0));
        let counted = Rc::clone(&tokens);
        let observer = Box::new(move |record: &Record| match record.event {
            Event::Prompt { tokens, .. }
            | Event::Reply {
                output_tokens: tokens,
                ..
            } => counted.update(|sum| sum + tokens),
            _ => {}
        });
        let began = Instant::now();
        let launch = Launch {
            project: task.project.clone(),
            settings,
            cancel: self.cancel.clone(),
            observer,
            wake_server: &|_| false,
        };
        let run = match ralph_core::run(launch) {
            Err(error) if matches!(error.kind, ErrorKind::Stopped | ErrorKind::OutOfTime) => {
                return Ok(());
            }
            run => run?,
        };
        if self.is_over() && !run.status.is_finished() {
            return Ok(());
        }
        let seconds = began.elapsed().as_secs();
        let solved = task.is_solved_by(&run, graders, &self.settings.project)?;
        terminal::progress(&format!(
            "  {} ({})",
            if solved { "solved" } else { "not solved" },
            run.status.name()
        ));
        let trial = Trial {
            solved,
            said_done: run.status == Status::Done,
            seconds,
            tokens: tokens.get(),
        };
        self.results.note_trial(model, commit, trial)
    }
}
