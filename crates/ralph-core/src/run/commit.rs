//! One step, one commit. It is in the state before it is on the branch, so a resume adopts it and never repeats it.

use super::Session;
use super::step::Step;
use crate::check::{Check, Hooked};
use crate::gate::{Gate, Judgement, Passed, Rejection};
use crate::git::Snapshot;
use crate::text::one_line;
use crate::{Checkpoint, Commit, Error, Event, Result};

/// A tree that passed the gate and the hooks, with its message.
pub(super) struct Ready {
    passed: Passed,
    message: String,
}

impl Ready {
    pub(super) fn tree(&self) -> &Snapshot {
        self.passed.tree()
    }
}

fn message(step: &Step, checks: &[Check]) -> String {
    let evidence =
        checks.iter().take(12).map(|check| format!("- {}\n", one_line(&check.name(), 200))).collect::<String>();
    let evidence = if evidence.is_empty() {
        "No check shows this step; it builds, and breaks nothing.\n".to_owned()
    } else {
        format!("Now passing:\n{evidence}")
    };
    format!("{}\n\nFor: {}\n\n{evidence}", one_line(&step.title, 72), one_line(&step.goal.text, 400))
}

impl Session {
    /// Judges a candidate without a word to the user.
    pub(super) fn try_gate(
        &mut self,
        candidate: &Snapshot,
        named: &[String],
        checks: &[Check],
    ) -> Result<(Judgement, Vec<Checkpoint>)> {
        let tests = self.run.tests.iter().map(|test| test.path.clone());
        let guarded: Vec<Check> = Check::of_blocks(&self.intent.blocks)
            .into_iter()
            .chain(self.inherited.clone())
            .chain(tests.clone().map(Check::TestFile))
            .collect();
        let intents = self
            .project
            .intents
            .iter()
            .filter_map(|path| Some(path.strip_prefix(&self.project.folder).ok()?.to_str()?.to_owned()));
        let scorer = self.checker.scorer.iter().flat_map(|(_, files, _)| files.clone());
        let frozen: Vec<String> =
            tests.filter(|path| !self.intent.may_change.contains(path)).chain(intents).chain(scorer).collect();
        let (hidden, flaky) = (&self.hidden(), &mut self.run.flaky);
        let mut gate = Gate {
            checker: &mut self.checker,
            events: &self.events,
            intent: &self.intent,
            base: &self.base,
            guarded: &guarded,
            frozen: &frozen,
            hidden,
            flaky,
        };
        gate.judge(&self.head, candidate, named, checks)
    }

    /// The gate, then the repository's own hooks.
    pub(super) fn gate(
        &mut self,
        step: &Step,
        candidate: &Snapshot,
        named: &[String],
        checks: &[Check],
    ) -> Result<Result<Ready, Rejection>> {
        let (judgement, mut passed) = self.try_gate(candidate, named, checks)?;
        let verdict = match judgement {
            Ok(tree) => self.obey_hooks(tree, message(step, checks), checks)?,
            Err(rejection) => Err(rejection),
        };
        let (failed, reason) =
            verdict.as_ref().err().map(|rejection| (rejection.checkpoint, rejection.reason.clone())).unzip();
        passed.retain(|checkpoint| Some(*checkpoint) != failed);
        self.run.last_test_result =
            Some(failed.map_or_else(|| "passed".to_owned(), |checkpoint| format!("failed: {}", checkpoint.name())));
        self.events.emit(Event::Gate { passed, failed, reason: reason.unwrap_or_default() });
        Ok(verdict)
    }

    fn obey_hooks(
        &mut self,
        mut passed: Passed,
        mut message: String,
        checks: &[Check],
    ) -> Result<Result<Ready, Rejection>> {
        for _ in 0..4 {
            match self.checker.hooks(
                &self.repository,
                &self.identity,
                self.run.head.parse()?,
                passed.tree(),
                &message,
            )? {
                Hooked::Accepted(message, tree) if tree.id() == passed.tree().id() => {
                    return Ok(Ok(Ready { passed, message }));
                }
                Hooked::Accepted(_, tree) => match self.try_gate(&tree, &tree.changed(&self.head), checks)?.0 {
                    Ok(again) => passed = again,
                    Err(rejection) => return Ok(Err(rejection)),
                },
                Hooked::TreeRefused(reason) => return Ok(Err(Rejection::new(Checkpoint::Build, reason))),
                // The commonest rule is Conventional Commits.
                Hooked::MessageRefused(_) if !message.starts_with("feat: ") => {
                    let mut letters = message.chars();
                    message =
                        format!("feat: {}{}", letters.next().unwrap_or_default().to_lowercase(), letters.as_str());
                }
                Hooked::MessageRefused(output) => {
                    return Err(Error::setup(
                        format!("the repository's commit-msg hook refuses Ralph's messages: {output}"),
                        "Let it accept commits on ralph/ branches, then run `ralph resume`.",
                    ));
                }
            }
        }
        Ok(Err(Rejection::new(
            Checkpoint::Build,
            "The repository's pre-commit hook changes the files each time it runs.",
        )))
    }

    /// Whatever the caller has changed in the run's record is saved with the commit, in one write.
    pub(super) fn commit(&mut self, ready: &Ready) -> Result<()> {
        self.record(ready.tree(), &ready.message)?;
        let patch = || self.head.patch(&self.base).unwrap_or_default();
        if !self.hidden().is_empty() && crate::gate::leaks(&patch(), &self.hidden(), &self.intent) {
            self.events.warn("canary: the tree holds the text of a hidden example, so the holdout and the probes may show less than they seem to");
        }
        self.run_probes()
    }

    pub(super) fn record(&mut self, tree: &Snapshot, message: &str) -> Result<()> {
        let id = self.identity.commit(&self.repository, tree.id(), &[self.run.head.parse()?], message)?.to_string();
        let commit = Commit {
            id: id.clone(),
            subject: message.lines().next().unwrap_or_default().to_owned(),
            iteration: self.run.iteration,
        };
        self.run.pending_from = Some(std::mem::replace(&mut self.run.head, id));
        self.run.commits.push(commit.clone());
        (self.run.merged, self.run.handover) = (false, None);
        self.command_results.clear();
        let old = std::mem::replace(&mut self.head, tree.clone());
        self.save()?;
        self.events.emit(Event::Committed(commit));
        self.complete_commit(&old)
    }

    fn complete_commit(&mut self, old: &Snapshot) -> Result<()> {
        self.branch.move_to(self.run.head.parse()?)?;
        self.branch.follow(old, &self.head)?;
        self.run.pending_from = None;
        self.save()
    }

    /// Brings the branch and the worktree to what the state says, wherever the last process was cut off.
    pub(super) fn recover(&mut self) -> Result<()> {
        self.branch.clear_locks();
        if self.branch.tip().is_none() {
            self.branch.move_to(self.run.head.parse()?)?;
        }
        if !self.run.worktree_ready || !self.branch.has_worktree() {
            self.run.worktree_ready = false;
            self.save()?;
            self.branch.make_worktree()?;
            self.run.worktree_ready = true;
            self.save()?;
        }
        let tip = self.branch.tip().map(|tip| tip.to_string());
        match self.run.pending_from.take() {
            Some(old) if tip.is_some_and(|tip| tip == old || tip == self.run.head) => {
                let before = self.head.at(old.parse()?)?;
                self.run.pending_from = Some(old);
                self.complete_commit(&before)
            }
            _ => Ok(()),
        }
    }
}
