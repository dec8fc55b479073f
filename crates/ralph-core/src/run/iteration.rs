//! One iteration: a step, its acceptance, a few attempts, and at most one commit.

use super::Session;
use super::attempt::{Attempt, Drawn};
use super::commit::Ready;
use super::goal::{Aim, Goal};
use super::models::Role;
use super::step::{MOST_GROUNDWORK_IN_A_ROW, Step};
use super::test_first::Acceptance;
use super::tries::{Approach, Failed, Tries};
use crate::check::Check;
use crate::edit::mend::Broken;
use crate::gate::Rejection;
use crate::gate::emptiness::stubs;
use crate::git::Snapshot;
use crate::state::ScoreEntry;
use crate::{Checkpoint, Event, Handover, Result, language};

const ATTEMPTS: u32 = 4;
const MOST_MENDS: usize = 3;
/// A review's finding may be mistaken, so it gets few.
const ATTEMPTS_AT_A_FINDING: u32 = 2;
const REWRITABLE_BYTES: usize = 2000;

impl Session {
    fn tries(&mut self, goal: &Goal) -> &mut Tries {
        self.tries.entry(goal.key.clone()).or_default()
    }

    pub(super) fn iterate(&mut self, goal: &Goal) -> Result<()> {
        self.run.iteration += 1;
        let has_frozen_test = self.run.progress.get(&goal.key).is_some_and(|progress| progress.draft.is_some());
        let mut step = match self.tries(goal).step.take().filter(|_| has_frozen_test) {
            Some(step) => step,
            None => self.next_step(goal)?,
        };
        self.run.current_step = Some(step.title.clone());
        self.events.emit(Event::Step {
            iteration: self.run.iteration,
            title: step.title.clone(),
            files: step.files.clone(),
        });
        self.save()?;
        let (draft, is_satisfied) = match self.acceptance_for(&step)? {
            Acceptance::AsItIs => (None, false),
            Acceptance::Frozen(draft) => (Some(draft), false),
            Acceptance::Satisfied(draft) => (Some(draft), true),
        };
        self.tries(goal).step = Some(step.clone());
        step.checks.extend(draft.iter().map(|draft| Check::TestFile(draft.path.clone())));
        let start = self.start_for(&step, draft.as_ref())?;
        if is_satisfied {
            (step.title, step.finishes) = (format!("Add a test: {}", step.title), true);
            if let Ok(ready) = self.gate(&step, &start, &start.changed(&self.head), &step.checks)? {
                return self.accept(&step, &ready);
            }
        }
        for _ in 0..ATTEMPTS {
            if self.attempt(&step, &start)? {
                return Ok(());
            }
            self.save()?;
            if self.take_edited_intent() | self.take_steering()? {
                self.tries.clear();
                return Ok(());
            }
        }
        self.commit_best_part(&step)
    }

    /// True if the iteration is over.
    fn attempt(&mut self, step: &Step, start: &Snapshot) -> Result<bool> {
        let file = &step.files[0];
        let can_rewrite = step.files.len() == 1
            && !step.is_planned
            && !self.base.has(file)
            && self.head.text(file).is_some_and(|text| text.len() < REWRITABLE_BYTES)
            && !step.checks.is_empty();
        let may_skeleton = !self.head.has(file)
            && language::of_path(file).is_some()
            && self.run.groundwork_in_a_row < MOST_GROUNDWORK_IN_A_ROW;
        let was_tried = self.run.progress.get(&step.goal.key).is_some_and(|progress| progress.failed_attempts > 0);
        let habits = self.habits;
        let tries = self.tries(&step.goal);
        let (approach, number) = (tries.approach(habits, may_skeleton, can_rewrite), tries.failed + 1);
        let role = if tries.rounds() % 2 == 1 { Role::Planner } else { Role::Coder };
        let (repairing, complaint) =
            (tries.last.clone().filter(|_| approach == Approach::Repair), tries.complaint.take());
        let attempt = Attempt {
            step,
            approach,
            role,
            temperature: tries.temperature(was_tried),
            start,
            repairing,
            complaint,
            failures: tries.failed,
        };
        self.events.emit(Event::Attempt { number, approach: approach.name().to_owned() });
        let drawn = self.draw(&attempt)?;
        let tries = self.tries(&step.goal);
        tries.cuts = if matches!(drawn, Drawn::TooLong) { tries.cuts + 1 } else { 0 };
        let is_copy = matches!(drawn, Drawn::Unchanged);
        self.habits.copies += u32::from(is_copy);
        let reason = match drawn {
            Drawn::Candidate { tree, named, hypothesis } => {
                return self.judge_candidate(&attempt, tree, named, hypothesis);
            }
            Drawn::Unchanged
                if attempt.repairing.is_none()
                    && step.checks.is_empty()
                    && step.goal.checks.is_empty()
                    && matches!(step.goal.aim, Aim::Requirement(_) | Aim::Finding(_))
                    && self.head.has(file) =>
            {
                self.events.note("The model found nothing to change.");
                self.run.progress.entry(step.goal.key.clone()).or_default().settled = true;
                return Ok(true);
            }
            Drawn::Unchanged => "it changed nothing.".to_owned(),
            Drawn::TooLong => "it was too long, and was cut off.".to_owned(),
            Drawn::Unusable(reason) => reason,
        };
        self.events.emit(Event::Unusable { reason: reason.clone() });
        // A copied repair means nothing to an attempt that starts elsewhere, and telling it would cost the server's cache.
        let complaint = Some(reason.clone()).filter(|_| !is_copy || approach == Approach::Fresh && !can_rewrite);
        self.tries(&step.goal).note_unusable(approach, complaint);
        self.note_failure(step, &format!("The last reply was refused: {reason}"))
    }

    fn judge_candidate(
        &mut self,
        attempt: &Attempt,
        tree: Snapshot,
        mut named: Vec<String>,
        hypothesis: String,
    ) -> Result<bool> {
        let mut step = attempt.step.clone();
        let mut tree = tree;
        if attempt.approach == Approach::Skeleton
            && !stubs(&step.files[0], &tree.text(&step.files[0]).unwrap_or_default()).is_empty()
        {
            let frozen: Vec<String> = step
                .checks
                .drain(..)
                .filter(|check| matches!(check, Check::TestFile(_)))
                .map(|check| check.name())
                .collect();
            tree = tree.taking(&self.head, frozen.iter().map(String::as_str))?;
            (step.title, step.finishes) = (format!("Add the skeleton of {}", step.files[0]), false);
        }
        if step.goal.aim == Aim::Score && !hypothesis.is_empty() {
            step.title = format!("Raise the score: {hypothesis}");
        }
        named.extend(attempt.start.changed(&self.head));
        let mut verdict = match self.leaves_stubs(&step, &tree) {
            Some(rejection) => Err(rejection),
            None => self.gate(&step, &tree, &named, &step.checks)?,
        };
        for _ in 0..MOST_MENDS {
            let Some(mended) =
                verdict.as_ref().err().map(|rejection| self.mend(&step, &tree, rejection)).transpose()?.flatten()
            else {
                break;
            };
            self.events.note("Ralph made a mechanical repair.");
            (verdict, tree) = (self.gate(&step, &mended, &named, &step.checks)?, mended);
        }
        self.note_score(&tree, verdict.as_ref().err(), hypothesis, attempt.approach)?;
        self.habits.repairs_that_passed += u32::from(verdict.is_ok() && attempt.approach == Approach::Repair);
        let rejection = match verdict {
            Ok(ready) => return self.accept(&step, &ready).map(|()| true),
            Err(rejection) => rejection,
        };
        let failed = Failed { patch: tree.patch(attempt.start)?, tree, named, rejection };
        if self.blame_test(&step, &failed)? {
            self.tries.remove(&step.goal.key);
            return Ok(true);
        }
        let reason = failed.rejection.reason.clone();
        self.tries(&step.goal).note_rejected(attempt.approach, failed);
        self.note_failure(&step, &reason)
    }

    /// A step that is to fill stubs must fill at least one.
    fn leaves_stubs(&self, step: &Step, tree: &Snapshot) -> Option<Rejection> {
        let Aim::Stubs(path, names) = &step.goal.aim else { return None };
        let left = stubs(path, &tree.text(path)?);
        let reason = format!("`{}` is still a stub. Write its real body.", names.first()?);
        names.iter().all(|name| left.contains(name)).then(|| {
            self.events.emit(Event::Gate {
                passed: Vec::new(),
                failed: Some(Checkpoint::Acceptance),
                reason: reason.clone(),
            });
            Rejection::new(Checkpoint::Acceptance, reason)
        })
    }

    fn mend(&self, step: &Step, tree: &Snapshot, rejection: &Rejection) -> Result<Option<Snapshot>> {
        let examples = Check::of_blocks(&self.intent.blocks);
        let used = self.used_by(&examples);
        for path in
            tree.changed(&self.head).into_iter().filter(|path| !rejection.breaks_a_rule && !language::is_test(path))
        {
            let Some((language, source)) = language::of_path(&path).zip(tree.text(&path)) else { continue };
            let tests = step
                .checks
                .iter()
                .filter_map(|check| Some(language::references::of_file(&check.name(), &tree.text(&check.name())?)))
                .flatten();
            let from_tests: Vec<String> = tests
                .filter(|reference| reference.candidates.contains(&path))
                .flat_map(|reference| reference.names)
                .collect();
            let mut wanted: Vec<String> = used
                .iter()
                .filter(|(file, _)| *file == path)
                .flat_map(|(_, names)| names.clone())
                .chain(from_tests.clone())
                .collect();
            wanted.sort();
            wanted.dedup();
            let commands = || examples.iter().filter_map(Check::example).map(|example| &example.command);
            let is_run =
                commands().any(|command| command.split_whitespace().any(|word| word.trim_start_matches("./") == path));
            let is_imported = !is_run
                && !self.base.has(&path)
                && (used.iter().any(|(file, _)| *file == path) || !from_tests.is_empty());
            let broken = Broken { language, source: &source, output: &rejection.output, is_imported, wanted: &wanted };
            if let Some(text) = language.mends.iter().find_map(|mend| mend(&broken).filter(|text| *text != source)) {
                return tree.with_text(&path, &text).map(Some);
            }
        }
        Ok(None)
    }

    fn note_score(
        &mut self,
        tree: &Snapshot,
        rejection: Option<&Rejection>,
        hypothesis: String,
        approach: Approach,
    ) -> Result<()> {
        let is_runnable = rejection.is_none_or(|rejection| {
            !rejection.breaks_a_rule && matches!(rejection.checkpoint, Checkpoint::Acceptance | Checkpoint::Regression)
        });
        let Some(target) = self.score_target().filter(|_| is_runnable) else { return Ok(()) };
        if let Some(score) = self.checker.score(tree)?.score() {
            let (hypothesis, accepted) = (
                if hypothesis.is_empty() { format!("(none given; {} attempt)", approach.name()) } else { hypothesis },
                rejection.is_none(),
            );
            self.events.emit(Event::Scored { score, target, hypothesis: hypothesis.clone(), accepted });
            self.run.scores.push(ScoreEntry { iteration: self.run.iteration, hypothesis, score, accepted });
        }
        Ok(())
    }

    /// Keeps what a person would need to take over. True if the goal is given up.
    fn note_failure(&mut self, step: &Step, reason: &str) -> Result<bool> {
        self.notes.add(&step.goal.key, reason)?;
        let (path, tries) = (self.file("best-attempt.patch"), self.tries(&step.goal));
        let (best, doubt, failed) = (tries.best.clone(), tries.doubt(), tries.failed);
        best.as_ref().map(|best| std::fs::write(&path, &best.patch)).transpose()?;
        let failure = best.as_ref().map_or_else(
            || format!("{}\n{reason}", step.failure).trim().to_owned(),
            |best| best.rejection.reason.clone(),
        );
        self.run.handover =
            Some(Handover { step: step.title.clone(), failure, best_attempt: best.map(|_| path), doubt });
        self.checker.remember_only(&[self.base.id(), self.head.id()]);
        let progress = self.run.progress.entry(step.goal.key.clone()).or_default();
        progress.failed_attempts += 1;
        let is_given_up = matches!(step.goal.aim, Aim::Finding(_)) && failed >= ATTEMPTS_AT_A_FINDING;
        progress.settled |= is_given_up;
        Ok(is_given_up)
    }

    /// A candidate that passes some of the step's checks, and breaks nothing, is a step too.
    fn commit_best_part(&mut self, step: &Step) -> Result<()> {
        let Some(best) = self.tries(&step.goal).best.clone().filter(|best| !best.rejection.gained.is_empty()) else {
            return Ok(());
        };
        let part = Step {
            title: format!("In part: {}", step.title),
            checks: best.rejection.gained,
            finishes: false,
            ..step.clone()
        };
        match self.gate(&part, &best.tree, &best.named, &part.checks)? {
            Ok(ready) => self.accept(&part, &ready),
            Err(_) => {
                self.tries(&step.goal).best = None;
                Ok(())
            }
        }
    }

    fn accept(&mut self, step: &Step, ready: &Ready) -> Result<()> {
        if self.take_hand_edits()? {
            self.events.note("The worktree changed during this attempt, so the step is taken again from there.");
            self.tries.clear();
            return Ok(());
        }
        if !step.is_groundwork() {
            self.keep_test(step, ready.tree())?;
        }
        self.amend_plan(&ready.tree().changed(&self.head), &[])?;
        self.notes.close(&step.goal.key)?;
        self.run.groundwork_in_a_row = if step.is_groundwork() { self.run.groundwork_in_a_row + 1 } else { 0 };
        let progress = self.run.progress.entry(step.goal.key.clone()).or_default();
        progress.settled = step.finishes;
        if matches!(step.goal.aim, Aim::Requirement(_)) {
            progress.steps.push(step.title.clone());
        }
        if let Aim::Finding(index) = step.goal.aim {
            self.run.findings[index].fixed = true;
        }
        self.tries.remove(&step.goal.key);
        self.tries.values_mut().for_each(Tries::forget_candidates);
        self.commit(ready)
    }
}
