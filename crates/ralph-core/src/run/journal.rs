//! What a run saves and reports: its record in the state file, its ledger, its files and its events.

use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;

use super::Judge;
use crate::agent::{AgentsMd, Brief, Notes, PlanFile, PromptStats};
use crate::checks::inherited_examples;
use crate::clock::now_in_millis;
use crate::code::Index;
use crate::event::Events;
use crate::intent::Labels;
use crate::state::Lock;
use crate::verdict::Ledger;
use crate::work::{Check, Goal, Step};
use crate::workspace::Workspace;
use crate::{Event, Intent, Project, RequirementReport, Result, Run, Settings, State, Status};

pub(super) struct Journal {
    pub project: Project,
    pub settings: Settings,
    pub events: Events,
    pub run: Run,
    /// The progress of each goal. It is saved as a part of `run`.
    pub ledger: Ledger,
    /// The other runs, as they were when this one began.
    pub state: State,
    pub lock: Lock,
    /// The model's client keeps these up to date.
    pub prompt_stats: Rc<Cell<PromptStats>>,
    /// The index of the project's code. All prompts of a run share it.
    pub index: Rc<Index>,
    /// The subjects of the latest commits before the run.
    pub subjects: Vec<String>,
}

impl Journal {
    /// Writes the run to the state file.
    pub(super) fn save(&mut self) -> Result<()> {
        let stats = self.prompt_stats.get();
        self.run.updated = now_in_millis();
        self.run.activity.samples = stats.prompts_sent;
        self.run.activity.context_used = stats.last_prompt_tokens;
        self.run.activity.context_window = stats.window;
        self.run.ledger = self.ledger.to_stored();
        self.project.store().save(&self.run, &self.lock)
    }

    /// The path of one of the run's own files, such as `events.jsonl`.
    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.project.run_file(&self.run, name)
    }

    pub(super) fn plan(&self) -> PlanFile {
        PlanFile(self.file("plan.md"))
    }

    pub(super) fn notes(&self) -> Notes {
        Notes {
            path: self.file("notes.md"),
        }
    }

    pub(super) fn reading(&self) -> Labels {
        self.project.runs().labels_of(&self.run)
    }

    /// The examples of the earlier runs that this run builds on.
    pub(super) fn inherited_examples(&self, intent: &Intent) -> Result<Vec<Check>> {
        Ok(inherited_examples(
            self.project.git()?,
            &self.state,
            self.run.git.base.parse()?,
            &self.run.git.prefix,
            intent,
        ))
    }

    /// Collects all that a prompt may show the model now.
    pub(super) fn brief(&self, judge: &mut Judge, workspace: &Workspace) -> Result<Brief> {
        Ok(Brief {
            reproduction: judge.reproduction()?,
            intent: judge.intent(),
            base: workspace.base.clone(),
            head: workspace.head.clone(),
            toolchain: judge.checker.toolchain.clone(),
            index: Rc::clone(&self.index),
            plan: self.plan(),
            notes: self.notes(),
            steering: self.run.input.steering.clone(),
            commit_subjects: self.subjects.clone(),
            rules: AgentsMd::new(
                workspace.head.clone(),
                self.project.folder.clone(),
                self.events.clone(),
            ),
            questions: self.run.questions.clone(),
            discussion: self.run.results.discussion.clone(),
        })
    }

    /// Warns the user now, and again in the report.
    pub(super) fn add_caveat(&mut self, text: String) {
        if !self.run.results.caveats.contains(&text) {
            self.events.warn(&text);
            self.run.results.caveats.push(text);
        }
    }

    /// Records why the run ends unfinished, and returns `status`.
    pub(super) fn stop_with(&mut self, status: Status, reason: &str) -> Status {
        self.run.reason = Some(reason.to_owned());
        status
    }

    /// Adds a new requirement to the verdicts, as open. Returns whether it was added. It is not added if it is listed
    /// already, or if the run has no verdicts yet.
    pub(super) fn list_as_open(&mut self, goal: &Goal) -> bool {
        let reports = &mut self.run.results.requirements;
        let is_new = !reports.is_empty() && reports.iter().all(|report| report.text != goal.text);
        if is_new {
            reports.push(RequirementReport::open(&goal.text));
        }
        is_new
    }

    pub(super) fn begin_step(&mut self, step: &Step) -> Result<()> {
        self.run.activity.iteration += 1;
        self.run.activity.current_step = Some(step.title.clone());
        self.events.emit(Event::Step {
            iteration: self.run.activity.iteration,
            title: step.title.clone(),
            files: step.files.clone(),
        });
        self.save()
    }

    pub(super) fn announce_attempt(&mut self, goal: &Goal, approach: &str) {
        let number = self.ledger.attempts(goal).failed() + 1;
        self.events.emit(Event::Attempt {
            number,
            approach: approach.to_owned(),
        });
    }
}
