//! "Done" is computed here, and nowhere else.

use super::Session;
use crate::check::Check;
use crate::event::Events;
use crate::state::HoldoutRun;
use crate::{ErrorKind, Event, ExampleBlock, Project, Result, Run, Settings, State, Status, Verdict};

const MOST_HOLDOUT_RUNS: usize = 3;

impl Session {
    /// Called when nothing is left to do. `None` if that turns out to be untrue.
    pub(super) fn conclude(&mut self) -> Result<Option<Status>> {
        self.checker.start_afresh(&self.head)?;
        if !self.observe()?.is_empty() {
            self.events.warn("a check that had passed fails on a clean checkout");
            return Ok(None);
        }
        if let Some(build) = self.checker.build(&self.head)?.filter(|ran| !ran.passed)
            && self.checker.build(&self.base)?.is_none_or(|before| before.passed)
        {
            self.run.reason = Some(format!("the last commit does not build on a clean checkout. {}", build.failure));
            return Ok(Some(Status::Stuck));
        }
        match self.review() {
            Ok(true) => return Ok(None),
            // The review can only reopen work, so the checks' verdict stands without it.
            Err(error) if matches!(error.kind, ErrorKind::OutOfTime | ErrorKind::Server) => {
                self.events.warn(format!("the spec review did not finish: {error}"))
            }
            other => drop(other?),
        }
        if self.take_outside_changes()? {
            return Ok(None);
        }
        if !self.passes_holdout()? {
            if self.has_holdout_runs_left() {
                return Ok(None);
            }
            self.run.reason = Some(format!("the holdout has not passed, and its {MOST_HOLDOUT_RUNS} runs are spent"));
            return Ok(Some(Status::Stuck));
        }
        let unneeded: Vec<String> = self.planned_files().into_iter().filter(|path| !self.head.has(path)).collect();
        if !unneeded.is_empty() {
            self.events
                .note(format!("Dropped from the plan, since no requirement needed them: {}", unneeded.join(", ")));
            self.amend_plan(&[], &unneeded)?;
        }
        let is_shown = self.run.requirements.iter().any(|requirement| requirement.verdict == Verdict::Verified);
        Ok(Some(if is_shown { Status::Done } else { Status::Unverified }))
    }

    pub(super) fn has_holdout_runs_left(&self) -> bool {
        self.run.holdout_runs.len() < MOST_HOLDOUT_RUNS
    }

    /// How many of these hidden examples pass on the last commit, and of how many.
    fn count_hidden(&mut self, blocks: &[ExampleBlock]) -> Result<(usize, usize)> {
        let results = blocks
            .iter()
            .map(|block| self.checker.block(&self.head, block, true))
            .collect::<Result<Vec<_>>>()?
            .concat();
        Ok((results.iter().filter(|ran| ran.passed).count(), results.len()))
    }

    fn passes_holdout(&mut self) -> Result<bool> {
        let has_run = |run: &Run| run.holdout_runs.last().is_some_and(|last| last.commit == run.head);
        if !self.holdout.is_empty() && !has_run(&self.run) && self.has_holdout_runs_left() {
            let (passed, total) = self.count_hidden(&self.holdout.clone())?;
            self.run.holdout_runs.push(HoldoutRun { commit: self.run.head.clone(), passed, total });
            self.save()?;
            self.events.emit(Event::Holdout { run: self.run.holdout_runs.len(), passed, total });
        }
        Ok(self.holdout.is_empty()
            || has_run(&self.run) && self.run.holdout_runs.last().is_some_and(|last| last.passed == last.total))
    }

    pub(super) fn run_probes(&mut self) -> Result<()> {
        if self.probes.is_empty() {
            return Ok(());
        }
        let (passed, total) = self.count_hidden(&self.probes.clone())?;
        let examples = Check::of_blocks(&self.intent.blocks)
            .iter()
            .map(|check| self.checker.judge(&self.head, check))
            .collect::<Result<Vec<_>>>()?;
        let share = |passed: usize, total: usize| if total == 0 { 1.0 } else { passed as f64 / total as f64 };
        let gap = share(examples.iter().filter(|ran| ran.passed).count(), examples.len()) - share(passed, total);
        self.run.probe_gap = Some(gap);
        self.events.emit(Event::Probed { passed, total, gap });
        Ok(())
    }
}

pub(super) fn merge_if_wanted(project: &Project, state: &State, run: &mut Run, settings: &Settings, events: &Events) {
    if !run.merged && (state.made_repository || run.options.merge && run.status == Status::Done) {
        match project.merge_run(run, &settings.project, events) {
            Ok(true) => events.note(format!("Merged {} into your checkout.", run.branch)),
            Ok(false) => {}
            Err(error) => events.warn(format!("the run was not merged: {error}. {}", error.hint)),
        }
    }
}
