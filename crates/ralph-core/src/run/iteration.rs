//! One iteration: a step, its acceptance, a few attempts, and at most one commit.

use super::Session;
use super::ask::Answer;
use super::attempt::{Attempt, Drawing, Drawn};
use super::flight::Ticket;
use super::goal::{Aim, Goal};
use super::models::Role;
use super::step::{MOST_GROUNDWORK_IN_A_ROW, Step};
use super::test_first::Acceptance;
use super::tries::{Approach, Chances, Tries};
use super::variation::Variations;
use super::verdict::Outcome;
use crate::check::Check;
use crate::git::Snapshot;
use crate::{Event, Result, language};

/// For each candidate that is drawn at once. Variations are not counted.
const ATTEMPTS: usize = 4;
const REWRITABLE_BYTES: usize = 2000;
/// A variation differs by its fork, so the rest may be nearly the model's best guess.
const VARIATION_TEMPERATURE: f64 = 0.3;

impl Session {
    pub(super) fn tries(&mut self, goal: &Goal) -> &mut Tries {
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
        if self.retry_held(&step, &start)? {
            return Ok(());
        }
        let is_over = self.attempts(&step, &start);
        self.hang_up();
        if is_over? { Ok(()) } else { self.commit_best_part(&step) }
    }

    /// Keeps every lane busy, and judges the replies as they come. True if the iteration is over.
    fn attempts(&mut self, step: &Step, start: &Snapshot) -> Result<bool> {
        let (mut left, mut out, mut variations) =
            (ATTEMPTS * self.models.lanes(), Vec::<Drawing>::new(), Variations::default());
        loop {
            while out.len() < self.models.lanes() {
                let attempt = match variations.next(&mut self.tries(&step.goal).forks_taken) {
                    Some(asked) => Attempt {
                        step,
                        start,
                        number: self.tries(&step.goal).next_number(),
                        approach: Approach::Variation,
                        role: Role::Coder,
                        temperature: VARIATION_TEMPERATURE,
                        repairing: None,
                        complaint: None,
                        failures: 0,
                        given: Some(asked),
                    },
                    None if left == 0 => break,
                    None => {
                        left -= 1;
                        let ahead =
                            out.iter().filter(|drawing| drawing.attempt.approach != Approach::Variation).count();
                        self.next_attempt(step, start, ahead as u32)
                    }
                };
                out.push(self.begin(attempt)?);
            }
            if out.is_empty() {
                return Ok(false);
            }
            let (ticket, answer) =
                self.next_answer(&out.iter().map(|drawing| drawing.ticket).collect::<Vec<Ticket>>())?;
            let drawing = out.remove(out.partition_point(|drawing| drawing.ticket < ticket));
            let reply = answer.as_ref().ok().cloned();
            match self.conclude_attempt(&drawing, answer)? {
                Outcome::IterationOver => return Ok(true),
                Outcome::Failed(failed) => {
                    if let Some((reply, failed)) = reply.zip(failed) {
                        variations.offer(&drawing.asked, reply, &failed, drawing.attempt.approach);
                    }
                }
            }
            self.save()?;
            if self.take_edited_intent() | self.take_steering()? {
                self.forget_tries();
                return Ok(true);
            }
        }
    }

    /// `ahead` attempts are still being written.
    fn next_attempt<'a>(&mut self, step: &'a Step, start: &'a Snapshot, ahead: u32) -> Attempt<'a> {
        let file = &step.files[0];
        let can_rewrite = self.can_rewrite(step);
        let may_skeleton = !self.head.has(file)
            && language::of_path(file).is_some()
            && self.run.groundwork_in_a_row < MOST_GROUNDWORK_IN_A_ROW;
        let was_tried = self.run.progress.get(&step.goal.key).is_some_and(|progress| progress.failed_attempts > 0);
        let (habits, chances) = (self.habits, Chances { may_skeleton, can_rewrite, was_tried, ahead });
        let tries = self.tries(&step.goal);
        let approach = tries.approach(habits, chances);
        Attempt {
            step,
            start,
            number: tries.next_number(),
            approach,
            role: if tries.rounds() % 2 == 1 { Role::Planner } else { Role::Coder },
            temperature: tries.temperature(chances),
            repairing: tries.last.clone().filter(|_| approach == Approach::Repair),
            complaint: tries.complaint.take(),
            failures: tries.failed + ahead,
            given: None,
        }
    }

    /// A short file that only this run has written may be written again from nothing.
    fn can_rewrite(&self, step: &Step) -> bool {
        let file = &step.files[0];
        step.files.len() == 1
            && !step.is_planned
            && !self.base.has(file)
            && self.head.text(file).is_some_and(|text| text.len() < REWRITABLE_BYTES)
            && !step.checks.is_empty()
    }

    fn conclude_attempt(&mut self, drawing: &Drawing, answer: Answer) -> Result<Outcome> {
        let Attempt { step, start, approach, ref repairing, .. } = drawing.attempt;
        let drawn = self.draw(drawing, answer)?;
        if approach != Approach::Variation {
            let tries = self.tries(&step.goal);
            tries.cuts = if matches!(drawn, Drawn::TooLong) { tries.cuts + 1 } else { 0 };
        }
        let is_copy = matches!(drawn, Drawn::Unchanged);
        let reason = match drawn {
            Drawn::Candidate(candidate) => return self.judge_candidate(step, start, approach, candidate),
            Drawn::Unchanged
                if repairing.is_none()
                    && step.checks.is_empty()
                    && step.goal.checks.is_empty()
                    && matches!(step.goal.aim, Aim::Requirement(_) | Aim::Finding(_))
                    && self.head.has(&step.files[0]) =>
            {
                self.events.note("The model found nothing to change.");
                self.run.progress.entry(step.goal.key.clone()).or_default().settled = true;
                return Ok(Outcome::IterationOver);
            }
            Drawn::Unchanged => "it changed nothing.".to_owned(),
            Drawn::TooLong => "it was too long, and was cut off.".to_owned(),
            Drawn::Unusable(reason) => reason,
        };
        self.habits.copies += u32::from(is_copy);
        self.tries(&step.goal).has_copied |= is_copy && approach == Approach::Fresh;
        self.events.emit(Event::Unusable { reason: reason.clone() });
        if is_copy && repairing.is_none() && self.stands_by_its_code(step) {
            self.tries.remove(&step.goal.key);
            return Ok(Outcome::IterationOver);
        }
        // A copied repair means nothing to an attempt that starts elsewhere, and telling it would cost the server's cache.
        let complaint =
            Some(reason.clone()).filter(|_| !is_copy || approach == Approach::Fresh && !self.can_rewrite(step));
        self.tries(&step.goal).note_unusable(approach, complaint);
        let is_given_up = self.note_failure(step, &format!("The last reply was refused: {reason}"))?;
        Ok(if is_given_up { Outcome::IterationOver } else { Outcome::Failed(None) })
    }

    /// What was learnt about each goal no longer holds.
    pub(super) fn forget_tries(&mut self) {
        self.tries.clear();
        self.doubts.clear();
    }
}
