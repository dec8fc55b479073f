//! The part of a run that runs checks and commands.

use std::rc::Rc;

use git2::Oid;
use ralph_guard::Approved;

use crate::agent::RunCommand;
use crate::checks::examples::reproduce;
use crate::checks::{self, Checker};
use crate::code::is_source;
use crate::code::toolchain::Toolchain;
use crate::gate::{self, TestHistory};
use crate::work::{CommandRun, ConversationFiles, Criteria, Reproduction};
use crate::workspace::Snapshot;
use crate::{Intent, ProjectSettings, Result};

/// All that is needed to judge a tree.
pub(super) struct Judge {
    pub checker: Checker,
    pub criteria: Criteria,
    /// What the run has learnt about flaky tests.
    pub test_history: TestHistory,
}

impl Judge {
    pub(super) fn intent(&self) -> Rc<Intent> {
        Rc::clone(&self.criteria.intent)
    }

    /// Text of the hidden examples that must reach no prompt and no commit.
    pub(super) fn canaries(&self) -> Vec<String> {
        gate::canaries(&self.criteria.hidden_examples(), &self.criteria.intent)
    }

    /// Runs a bug report's transcripts on the tree that the run began from, to see whether the bug shows.
    pub(super) fn reproduction(&mut self) -> Result<Rc<Reproduction>> {
        reproduce::run(
            &mut self.checker,
            &self.criteria.intent,
            &self.criteria.base,
        )
    }

    /// Finds the language and the test runner again, if `tree` may have changed them. `head` is the last commit.
    pub(super) fn detect_toolchain(
        &mut self,
        head: &Snapshot,
        tree: &Snapshot,
        settings: &ProjectSettings,
    ) {
        let toolchain = &mut self.checker.toolchain;
        let has_new_manifest = tree.entry("package.json") != head.entry("package.json");
        if toolchain.language.is_none() || !head.paths().any(is_source) {
            *toolchain = Toolchain::detect(tree, Some(&self.criteria.intent), settings);
        } else if has_new_manifest && settings.test.is_none() {
            *toolchain = toolchain.clone().with_page_tests(tree);
        }
    }

    /// A runner for the model's commands, in which git shows `head` as the last commit.
    pub(super) fn runner(&mut self, head: Oid) -> SandboxRunner<'_> {
        let has_secrets =
            !self.criteria.hidden_examples().is_empty() || self.checker.scorer.is_some();
        SandboxRunner {
            checker: &mut self.checker,
            head: if has_secrets { None } else { Some(head) },
        }
    }
}

pub(super) struct SandboxRunner<'a> {
    checker: &'a mut Checker,
    /// `None` hides git's history, which may hold what the model must not see.
    head: Option<Oid>,
}

impl RunCommand for SandboxRunner<'_> {
    fn run(
        &mut self,
        tree: &Snapshot,
        command: &Approved,
        files: &mut ConversationFiles,
    ) -> Result<CommandRun> {
        checks::run_command(self.checker, self.head, tree, command, files)
    }
}
