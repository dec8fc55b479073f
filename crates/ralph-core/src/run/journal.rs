//! What a run keeps and tells: its ledger, its record in the state file, and its events.

use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;

use super::Judge;
use crate::agent::plan::PlanFile;
use crate::agent::{Brief, Meter, Notes, Rules};
use crate::checks::{self, inherited_examples};
use crate::code::Index;
use crate::code::secrets::Secrets;
use crate::event::{Events, now};
use crate::intent::Reading;
use crate::state::{Lock, Question};
use crate::text::plural;
use crate::verdict::{Ledger, Observation};
use crate::work::{Candidate, Check, Failed, Goal, Rejection, Start, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{
    Checkpoint, Event, Handover, Intent, Project, RequirementReport, Result, Run, ScoreEntry,
    Settings, State, Status,
};

pub(super) const LONGEST_QUESTION: usize = 1200;
const CUT_OFF_FILE: &str = "cut-off.patch";
const CUT_OFF: &str = "The attempt was cut off before it was checked.";

pub(super) struct Journal {
    pub project: Project,
    pub settings: Settings,
    pub events: Events,
    pub run: Run,
    pub ledger: Ledger,
    /// The other runs, as they were when this one began.
    pub state: State,
    pub lock: Lock,
    pub meter: Rc<Cell<Meter>>,
    pub index: Rc<Index>,
    /// The subjects of the latest commits before the run.
    pub subjects: Vec<String>,
}

impl Journal {
    pub(super) fn save(&mut self) -> Result<()> {
        let (run, meter) = (&mut self.run, self.meter.get());
        (
            run.updated,
            run.samples,
            run.context_used,
            run.context_window,
        ) = (now(), meter.samples, meter.last_size, meter.window);
        self.ledger.store_in(run);
        self.project.store().save(run, &self.lock)
    }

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

    pub(super) fn reading(&self) -> Reading {
        self.project.reading(&self.run)
    }

    /// The examples of the runs whose work this one began from.
    pub(super) fn inherited_examples(&self, intent: &Intent) -> Result<Vec<Check>> {
        let base = self.run.base.parse()?;
        let repository = self.project.git()?;
        Ok(inherited_examples(
            repository,
            &self.state,
            base,
            &self.run.prefix,
            intent,
        ))
    }

    /// Tells the user, now and in the report.
    pub(super) fn caveat(&mut self, text: String) {
        if !self.run.caveats.contains(&text) {
            self.events.warn(&text);
            self.run.caveats.push(text);
        }
    }

    /// What the model may be told now.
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
            steering: self.run.steering.clone(),
            subjects: self.subjects.clone(),
            rules: Rules::new(
                workspace.head.clone(),
                self.project.folder.clone(),
                self.events.clone(),
            ),
            questions: self.run.questions.clone(),
        })
    }

    pub(super) fn because(&mut self, status: Status, reason: &str) -> Status {
        self.run.reason = Some(reason.to_owned());
        status
    }

    pub(super) fn note_observed(
        &mut self,
        reports: &[RequirementReport],
        seen: &Observation,
    ) -> Result<()> {
        let (passing, total) = seen.examples;
        self.run.requirements = reports.to_owned();
        self.run.unguarded = seen.unguarded.blocking.clone();
        self.run.old_failures = seen.unguarded.unrelated.clone();
        self.run.notices = seen.notices.clone();
        self.run.checks_run = seen.checks_run.clone();
        for tests in &seen.unguarded.blocking {
            self.events.warn_once(format!(
                "these tests bear on the change, and guard nothing: {tests}"
            ));
        }
        if total > 0 {
            self.run.checks_run.push(format!(
                "The intent's examples: {passing} of {total} passed"
            ));
            self.events.emit(Event::Observed { passing, total });
            self.run.last_test_result =
                Some(format!("{passing} of {} pass", plural(total, "example")));
        }
        self.save()
    }

    /// Lists a new requirement as open. False if it is listed already.
    pub(super) fn note_open(&mut self, goal: &Goal) -> bool {
        let reports = &mut self.run.requirements;
        let is_new = !reports.is_empty() && reports.iter().all(|report| report.text != goal.text);
        if is_new {
            reports.push(RequirementReport::open(&goal.text));
        }
        is_new
    }

    pub(super) fn note_step(&mut self, step: &Step) -> Result<()> {
        (self.run.iteration, self.run.current_step) =
            (self.run.iteration + 1, Some(step.title.clone()));
        self.events.emit(Event::Step {
            iteration: self.run.iteration,
            title: step.title.clone(),
            files: step.files.clone(),
        });
        self.save()
    }

    /// The last few hypotheses that did not raise the score.
    pub(super) fn tries_since_the_score_rose(&self) -> Vec<String> {
        let tries = self
            .run
            .scores
            .iter()
            .rev()
            .take_while(|entry| !entry.accepted);
        tries
            .take(4)
            .map(|entry| entry.hypothesis.clone())
            .collect()
    }

    pub(super) fn next_start(&mut self, goal: &Goal) -> Start {
        Start {
            unhelpful: self.tries_since_the_score_rose(),
            ..self.ledger.next_start(goal)
        }
    }

    /// Announces the next attempt at `goal`.
    pub(super) fn note_attempt(&mut self, goal: &Goal, approach: &str) {
        let number = self.ledger.attempts(goal).failed() + 1;
        self.events.emit(Event::Attempt {
            number,
            approach: approach.to_owned(),
        });
    }

    /// Keeps what a person would need to take over. True if the goal is given up.
    pub(super) fn note_failure(
        &mut self,
        step: &Step,
        head: &Snapshot,
        reason: &str,
        secrets: &Secrets,
    ) -> Result<bool> {
        self.notes().add(&step.goal.key, reason)?;
        let path = self.file("best-attempt.patch");
        let attempts = self.ledger.attempts(&step.goal);
        let mut handover = Handover {
            step: step.title.clone(),
            failure: format!("{}\n{reason}", step.failure).trim().to_owned(),
            best_attempt: None,
            doubt: attempts.doubt(),
            cut_off: None,
        };
        if let Some(best) = &attempts.best {
            std::fs::write(&path, secrets.masked(&best.tree.whole_patch(head)?))?;
            handover.failure = best.rejection.reason.clone();
            handover.best_attempt = Some(path);
        }
        self.run.handover = Some(handover);
        let is_given_up = self.ledger.note_failure(&step.goal);
        self.save().map(|()| is_given_up)
    }

    /// It takes the place of an unanswered one on the same goal.
    pub(super) fn note_question(&mut self, step: &Step, question: &str) -> Result<()> {
        let text = crate::one_line(question, LONGEST_QUESTION);
        self.events.note(format!("The model asks: {text}"));
        self.forget_questions(|goal| goal == step.goal.key);
        self.run.questions.push(Question {
            text,
            step: step.title.clone(),
            goal: step.goal.key.clone(),
            answer: None,
        });
        self.save()
    }

    /// Only unanswered ones lapse. `has_lapsed` is asked of the key of each one's goal.
    pub(super) fn forget_questions(&mut self, has_lapsed: impl Fn(&str) -> bool) {
        let questions = &mut self.run.questions;
        questions.retain(|question| question.answer.is_some() || !has_lapsed(&question.goal));
    }

    /// Keeps a candidate that a question or the end of the run left unfinished.
    pub(super) fn note_cut_off(
        &mut self,
        step: &Step,
        head: &Snapshot,
        tree: &Snapshot,
        failure: Option<String>,
        secrets: &Secrets,
    ) -> Result<()> {
        let path = self.file(CUT_OFF_FILE);
        std::fs::write(&path, secrets.masked(&tree.whole_patch(head)?))?;
        self.run.handover = Some(Handover {
            step: step.title.clone(),
            failure: failure.unwrap_or_else(|| CUT_OFF.to_owned()),
            best_attempt: Some(path),
            doubt: None,
            cut_off: Some(step.goal.key.clone()),
        });
        self.save()
    }

    /// That candidate, if it was for `goal`, or `goal` answers its question, and it still fits `head`.
    pub(super) fn cut_off_work(&mut self, goal: &Goal, head: &Snapshot) -> Option<Failed> {
        let key = self.run.handover.as_ref()?.cut_off.as_ref()?;
        let is_its_answer = |question: &Question| {
            question.goal == *key && question.answer.as_ref() == Some(&goal.text)
        };
        if *key != goal.key && !self.run.questions.iter().any(is_its_answer) {
            return None;
        }
        let path = self.file(CUT_OFF_FILE);
        let Ok(tree) = head.patched(&std::fs::read(&path).ok()?) else {
            self.caveat(format!(
                "the attempt that was cut off no longer fits the files. It is kept in {}",
                path.display()
            ));
            return None;
        };
        Some(Failed {
            tree,
            rejection: Rejection::new(Checkpoint::Acceptance, CUT_OFF),
        })
    }

    pub(super) fn note_score(
        &mut self,
        judge: &mut Judge,
        candidate: &Candidate,
        rejection: Option<&Rejection>,
    ) -> Result<()> {
        let has_run = |rejection: &Rejection| {
            !rejection.breaks_a_rule
                && matches!(
                    rejection.checkpoint,
                    Checkpoint::Acceptance | Checkpoint::Regression
                )
        };
        if !rejection.is_none_or(has_run) {
            return Ok(());
        }
        let score = checks::score::run(&mut judge.checker, &candidate.tree)?.score();
        let Some((score, target)) = score.zip(judge.standard.target) else {
            return Ok(());
        };
        let hypothesis = if candidate.summary.is_empty() {
            "(none given)".to_owned()
        } else {
            crate::one_line(&candidate.summary, 400)
        };
        let accepted = rejection.is_none();
        self.events.emit(Event::Scored {
            score,
            target,
            hypothesis: hypothesis.clone(),
            accepted,
        });
        self.run.scores.push(ScoreEntry {
            iteration: self.run.iteration,
            hypothesis,
            score,
            accepted,
        });
        Ok(())
    }
}
