//! What becomes of a candidate: the gate, mechanical repairs, and then a commit or a record of its failure.

use super::Session;
use super::commit::Ready;
use super::goal::Aim;
use super::step::Step;
use super::tries::{Approach, Failed, Tries};
use crate::check::Check;
use crate::edit::mend::Broken;
use crate::gate::Rejection;
use crate::gate::emptiness::stubs;
use crate::git::Snapshot;
use crate::state::ScoreEntry;
use crate::{Checkpoint, Event, Handover, Result, language};

const MOST_MENDS: usize = 3;
/// A review's finding may be mistaken, so it gets few.
const ATTEMPTS_AT_A_FINDING: u32 = 2;

pub(super) struct Candidate {
    pub tree: Snapshot,
    /// The files that it may change.
    pub named: Vec<String>,
    pub hypothesis: String,
}

pub(super) enum Outcome {
    /// By a commit, or because the goal must be looked at again.
    IterationOver,
    /// With the gate's reason, if there was something to check.
    Failed(Option<Box<Failed>>),
}

impl Session {
    pub(super) fn judge_candidate(
        &mut self,
        step: &Step,
        start: &Snapshot,
        approach: Approach,
        candidate: Candidate,
    ) -> Result<Outcome> {
        let (mut step, Candidate { mut tree, mut named, hypothesis }) = (step.clone(), candidate);
        if approach == Approach::Skeleton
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
        named.extend(start.changed(&self.head));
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
        self.note_score(&tree, verdict.as_ref().err(), hypothesis, approach)?;
        self.habits.repairs_that_passed += u32::from(verdict.is_ok() && approach == Approach::Repair);
        let rejection = match verdict {
            Ok(ready) => return self.accept(&step, &ready).map(|()| Outcome::IterationOver),
            Err(rejection) => rejection,
        };
        let failed = Failed { patch: tree.patch(start)?, tree, named, rejection };
        if self.blame_test(&step, start, &failed)? {
            self.tries.remove(&step.goal.key);
            return Ok(Outcome::IterationOver);
        }
        self.tries(&step.goal).note_rejected(approach, failed.clone());
        let is_given_up = self.note_failure(&step, &failed.rejection.reason)?;
        Ok(if is_given_up { Outcome::IterationOver } else { Outcome::Failed(Some(Box::new(failed))) })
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
            let mut wanted = [self.names_used(&examples, &path), from_tests.clone()].concat();
            wanted.sort();
            wanted.dedup();
            let is_imported = self.usage(&path).is_none()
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
    pub(super) fn note_failure(&mut self, step: &Step, reason: &str) -> Result<bool> {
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
    pub(super) fn commit_best_part(&mut self, step: &Step) -> Result<()> {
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

    pub(super) fn accept(&mut self, step: &Step, ready: &Ready) -> Result<()> {
        if self.take_hand_edits()? {
            self.events.note("The worktree changed during this attempt, so the step is taken again from there.");
            self.forget_tries();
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
        self.doubts.clear();
        self.commit(ready)
    }
}
