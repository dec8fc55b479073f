//! What runs on a tree before its checks: the `setup` command, and then the build.

use std::rc::Rc;
use std::time::Instant;

use ralph_sandbox::{Ending, Outcome};

use crate::Result;
use crate::checks::{Checker, Ran};
use crate::code::{is_test, test_errors};
use crate::workspace::Snapshot;

impl Checker {
    pub(super) fn has_build(&self, tree: &Snapshot) -> bool {
        self.settings().setup.is_some() || self.toolchain.build(tree).is_some()
    }

    /// `None` if there is nothing to build.
    pub(crate) fn build(&mut self, tree: &Snapshot) -> Result<Option<Rc<Ran>>> {
        if !self.has_build(tree) {
            return Ok(None);
        }
        self.once(tree, "build", |this| this.run_build(tree))
            .map(Some)
    }

    /// Its error in one line. Tests may pass all the same, on what an earlier run of it made.
    pub(crate) fn failing_setup(&mut self, tree: &Snapshot) -> Result<Option<String>> {
        if self.settings().setup.is_none() {
            return Ok(None);
        }
        let failed = self.build(tree)?.filter(|ran| ran.is_setup && !ran.passed);
        Ok(failed.map(|ran| test_errors::gist(&ran.failure)))
    }

    /// How the build of `tree` fails, unless that of `base` fails too.
    pub(crate) fn broken_build(
        &mut self,
        base: &Snapshot,
        tree: &Snapshot,
    ) -> Result<Option<String>> {
        let Some(build) = self.build(tree)?.filter(|ran| !ran.passed) else {
            return Ok(None);
        };
        let built_before = self.build(base)?.is_none_or(|ran| ran.passed);
        Ok(built_before.then(|| build.failure.clone()))
    }

    /// Lays out `tree` with what its build makes, and has its services ready to start.
    pub(super) fn enter_built(&mut self, tree: &Snapshot) -> Result<()> {
        self.executor.enter(tree)?;
        if self.has_build(tree) && !self.executor.scratch.holds_build_of(tree) {
            let began = Instant::now();
            let ran = self.run_build(tree)?;
            if self.known(tree, "build").is_none() {
                self.remember(tree, "build", ran, began.elapsed());
            }
            self.executor.enter(tree)?;
        }
        self.executor.services().map(drop)
    }

    /// For a job that needs what `setup` makes, and no other build.
    pub(super) fn enter_set_up(&mut self, tree: &Snapshot) -> Result<()> {
        match self.settings().setup {
            Some(_) => self.enter_built(tree),
            None => self.executor.enter(tree),
        }
    }

    fn run_build(&mut self, tree: &Snapshot) -> Result<Ran> {
        self.executor.enter(tree)?;
        let setup = self.settings().setup.clone();
        let mut ran = None;
        if let Some(command) = &setup {
            ran = Some(Ran {
                is_setup: true,
                ..Ran::plain("The setup command", self.run_setup(command)?)
            });
        }
        if let Some(command) = self.toolchain.build(tree)
            && ran.as_ref().is_none_or(|ran| ran.passed)
        {
            let time = self.test_time();
            ran = Some(Ran::plain("The build", self.executor.run(&command, time)?));
        }
        // A project may commit what its `setup` makes. Tests must see it made anew.
        let may_rewrite = |path: &str| setup.is_some() && !is_test(path);
        self.executor.scratch.keep_build(tree, &may_rewrite)?;
        Ok(ran.unwrap_or_default())
    }

    /// A command that works only beside the services, such as a migration, runs after each of their starts.
    fn run_setup(&mut self, command: &str) -> Result<Outcome> {
        let time = self.test_time();
        if self.executor.runs_setup_with_services() {
            return self.executor.run_with_services("true", time);
        }
        let alone = self.executor.run(command, time)?;
        if alone.ending == Ending::Exited(0) || self.settings().services.is_empty() {
            return Ok(alone);
        }
        let began = Instant::now();
        let outcome = self.executor.run_with_services(command, time)?;
        if outcome.ending == Ending::Exited(0) {
            self.executor
                .services()?
                .add_setup(command, began.elapsed());
        }
        Ok(outcome)
    }
}
