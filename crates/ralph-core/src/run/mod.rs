//! The loop: observe, take one step, commit, until "done" can be computed.

mod apply;
mod ask;
mod attempt;
mod briefing;
mod code_prompt;
mod commit;
mod doubt;
mod finish;
mod flight;
mod goal;
mod inherited;
mod iteration;
mod listen;
mod locate;
mod models;
mod outside;
mod plan;
mod preflight;
mod review;
mod scorer;
mod shape;
mod step;
mod test_first;
mod test_prompt;
mod tools;
mod tries;
mod variation;
mod verdict;

use std::collections::HashMap;
use std::rc::Rc;

use git2::Repository;
use ralph_guard::Pivot;
use ralph_model::{Address, CancellationToken};

pub use models::connect;

use crate::check::{Check, Checker};
use crate::context::{Index, Notes};
use crate::event::{Events, now};
use crate::git::{Branch, Identity, Snapshot};
use crate::state::Lock;
use crate::stop::Stop;
use crate::{ErrorKind, Event, ExampleBlock, Intent, Project, Record, Result, Run, Settings, State, Status};

/// All that one start needs.
pub struct Launch<'a> {
    pub project: Project,
    pub settings: Settings,
    pub cancel: CancellationToken,
    pub observer: Box<dyn Fn(&Record)>,
    /// Starts a server that is installed but stopped. True if it did.
    pub wake_server: &'a dyn Fn(&Address) -> bool,
}

/// One start of a run, from preflight to its end.
struct Session {
    project: Project,
    settings: Settings,
    events: Events,
    stop: Stop,
    lock: Lock,
    /// Without this run, which is saved last.
    state: State,
    run: Run,
    repository: Rc<Repository>,
    identity: Identity,
    branch: Branch,
    intent: Intent,
    /// The examples of intents that were merged before this one.
    inherited: Vec<Check>,
    holdout: Vec<ExampleBlock>,
    probes: Vec<ExampleBlock>,
    base: Snapshot,
    head: Snapshot,
    checker: Checker,
    models: models::Models,
    traffic: ask::Traffic,
    index: Index,
    notes: Notes,
    pivot: Pivot,
    habits: tries::Habits,
    command_results: tools::CommandResults,
    /// By goal. A new start begins with none, which is what gives it fresh limits.
    tries: HashMap<String, tries::Tries>,
    /// By goal: what speaks against its generated test.
    doubts: HashMap<String, doubt::Doubt>,
    /// The stubs that this run has left in a blob.
    known_stubs: HashMap<git2::Oid, Vec<String>>,
    planner_failures: u32,
    /// The last reason that the edited intent could not be read.
    intent_fault: Option<String>,
}

/// Starts or resumes a run, and gives its record when it ends. Must not be called inside an async runtime.
pub fn run(launch: Launch) -> Result<Run> {
    let mut session = match preflight::begin(launch)? {
        preflight::Begun::Ready(session) => session,
        preflight::Begun::AlreadyFinished(run) => return Ok(*run),
    };
    let ending = session.work();
    session.end(ending)
}

impl Session {
    fn work(&mut self) -> Result<Status> {
        let mut iterations = 0;
        loop {
            self.take_outside_changes()?;
            let goals = self.observe()?;
            if goals.is_empty() {
                match self.conclude()? {
                    Some(status) => return Ok(status),
                    None => continue,
                }
            }
            let Some(goal) = self.choose(&goals) else {
                self.run.reason = Some("no attempt passed, and nothing else is left to do".to_owned());
                return Ok(Status::Stuck);
            };
            if iterations == self.settings.max_iterations {
                self.run.reason =
                    Some(format!("the limit of {} was reached", crate::plural(iterations as usize, "iteration")));
                return Ok(Status::Limit);
            }
            self.stop.check()?;
            iterations += 1;
            self.make_plan(&goals)?;
            self.iterate(goal)?;
        }
    }

    fn end(mut self: Box<Self>, ending: Result<Status>) -> Result<Run> {
        self.run.status = match &ending {
            Ok(status) => *status,
            Err(error) if error.kind == ErrorKind::OutOfTime => Status::Limit,
            Err(error) if error.kind == ErrorKind::Stopped => Status::Stopped,
            Err(_) => Status::Failed,
        };
        if let Err(error) = &ending {
            self.run.reason = Some(error.message.clone());
        }
        self.run.pid = None;
        if self.run.status.is_finished() {
            (self.run.current_step, self.run.handover) = (None, None);
            finish::merge_if_wanted(&self.project, &self.state, &mut self.run, &self.settings, &self.events);
        }
        let saved = self.save();
        let failure = ending.err().filter(|_| self.run.status == Status::Failed).or(saved.err());
        if let Some(error) = &failure {
            self.events.emit(Event::Failed { message: error.message.clone(), hint: error.hint.clone() });
        }
        self.events.emit(Event::Finished { status: self.run.status, headline: self.run.headline() });
        failure.map_or(Ok(self.run), Err)
    }

    fn save(&mut self) -> Result<()> {
        self.run.updated = now();
        self.state.runs.push(self.run.clone());
        let saved = self.project.store().save(&self.state, &self.lock);
        self.state.runs.pop();
        saved
    }

    fn file(&self, name: &str) -> std::path::PathBuf {
        self.project.run_file(&self.run, name)
    }
}
