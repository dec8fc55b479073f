//! The two conversations that never see the candidate: the second reading, and the rewrite of old tests.

use std::collections::BTreeMap;

use super::iteration::Iteration;
use crate::Result;
use crate::agent::{self, Feedback, Outcome, Wants};
use crate::code::{is_source, is_test};
use crate::work::Step;
use crate::workspace::Snapshot;

const SECOND_READING_TRIES: usize = 2;

impl Iteration<'_> {
    /// The step, with the source files that `tree` has really changed.
    fn step_for(&self, tree: &Snapshot) -> Step {
        let mut files = tree.changed(&self.workspace.head);
        files.retain(|path| {
            (is_source(path) || self.step.files.contains(path)) && !is_test(path) && tree.has(path)
        });
        files.sort_by_key(|path| !self.step.files.contains(path));
        if tree
            .changed(&self.workspace.head)
            .iter()
            .all(|path| is_test(path))
        {
            files.clone_from(&self.step.files);
        }
        Step {
            files,
            ..self.step.clone()
        }
    }

    pub(super) fn test_home(&mut self, tree: &Snapshot) -> Result<Option<String>> {
        Ok(self
            .journal
            .brief(self.verifier, self.workspace)?
            .test_home(&self.step_for(tree)))
    }

    /// Has tests of the requirement written from its words and the interface of `tree`, and records them.
    pub(super) fn read_again(&mut self, tree: &Snapshot) -> Result<()> {
        let blind = self.verifier.without_work(tree)?;
        let brief = self.journal.brief(self.verifier, self.workspace)?;
        let Some(mut conversation) =
            agent::task::for_second_reading(self.agent, &brief, &self.step_for(tree), &blind)?
        else {
            return Ok(());
        };
        self.journal
            .events
            .note("A second reading tests the requirement without sight of the code.");
        // Git must not show it the run's commits.
        let base = self.journal.run.base.parse()?;
        let mut files = BTreeMap::new();
        for _ in 0..SECOND_READING_TRIES {
            let mut runner = |tree: &_, command: &_| self.verifier.command(base, tree, command);
            let Outcome::Submitted(written) = conversation.run(self.agent, &mut runner)? else {
                break;
            };
            match self
                .verifier
                .take_second_reading(&blind, &written.tree, tree)?
            {
                Ok(tests) => files = tests,
                Err(text) if written.tree.id() != blind.id() => {
                    conversation.reject(&Feedback {
                        text,
                        output: String::new(),
                        wants: Wants::OtherCode,
                    })?;
                    continue;
                }
                Err(_) => {}
            }
            break;
        }
        self.journal
            .ledger
            .note_second_reading(&self.step.goal, files);
        Ok(())
    }

    /// The last commit, as a conversation leaves it that was asked whether the intent outdates these tests.
    pub(super) fn rewrite_old_tests(&mut self, outdated: &[String]) -> Result<Snapshot> {
        self.journal
            .events
            .note("Old tests may be out of date. A conversation that has not seen the code looks at them.");
        let brief = self.journal.brief(self.verifier, self.workspace)?;
        let mut conversation =
            agent::task::for_old_tests(self.agent, &brief, &self.step, outdated)?;
        let mut runner =
            |tree: &_, command: &_| self.verifier.command(self.workspace.commit, tree, command);
        Ok(match conversation.run(self.agent, &mut runner)? {
            Outcome::Submitted(written) => written.tree,
            Outcome::Stalled { .. } => self.workspace.head.clone(),
        })
    }
}
