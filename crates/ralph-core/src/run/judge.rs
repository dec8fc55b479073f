//! What a run judges with: its checks, the standard that it is held to, and what is known of flaky tests.

use std::rc::Rc;

use git2::Oid;
use ralph_guard::Approved;

use crate::agent::RunCommand;
use crate::checks::{self, Checker};
use crate::gate::{self, Steadiness};
use crate::work::{CommandRun, OwnFiles, Reproduction, Standard};
use crate::workspace::Snapshot;
use crate::{Intent, Result};

pub(super) struct Judge {
    pub checker: Checker,
    pub standard: Standard,
    pub steadiness: Steadiness,
}

impl Judge {
    pub(super) fn intent(&self) -> Rc<Intent> {
        Rc::clone(&self.standard.intent)
    }

    /// Text of the hidden examples that must reach no prompt and no commit.
    pub(super) fn canaries(&self) -> Vec<String> {
        gate::canaries(&self.standard.hidden(), &self.standard.intent)
    }

    /// What a report's transcripts give on the tree that the run began from.
    pub(super) fn reproduction(&mut self) -> Result<Rc<Reproduction>> {
        checks::examples::reproduce::run(
            &mut self.checker,
            &self.standard.intent,
            &self.standard.base,
        )
    }

    /// Runs a model's commands, with `head` as git's last commit.
    pub(super) fn runner(&mut self, head: Oid) -> CommandRunner<'_> {
        let has_secrets = !self.standard.hidden().is_empty() || self.checker.scorer.is_some();
        CommandRunner {
            checker: &mut self.checker,
            head: (!has_secrets).then_some(head),
        }
    }
}

pub(super) struct CommandRunner<'a> {
    checker: &'a mut Checker,
    /// `None` hides git's history, which may hold what the model must not see.
    head: Option<Oid>,
}

impl RunCommand for CommandRunner<'_> {
    fn run(
        &mut self,
        tree: &Snapshot,
        command: &Approved,
        own: &mut OwnFiles,
    ) -> Result<CommandRun> {
        checks::run_command(self.checker, self.head, tree, command, own)
    }
}
