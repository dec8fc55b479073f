//! Runs anything on a tree: examples, suites, linters, hooks and commands. It owns the caches, and judges nothing.
//!
//! [`Checker`] holds the sandbox and the cache. Each kind of job is a module of functions that borrow it.

pub(crate) mod browser;
pub(crate) mod build;
mod cache;
pub(crate) mod examples;
pub(crate) mod formatters;
pub(crate) mod hooks;
pub(crate) mod linters;
pub(crate) mod mutants;
pub(crate) mod pictures;
pub(crate) mod proposed_settings;
mod result;
mod sandbox;
pub(crate) mod score;
pub(crate) mod suites;
pub(crate) mod syntax;
pub(crate) mod tools;

pub(crate) use examples::Count;
pub(crate) use examples::inherited::inherited_examples;
pub(crate) use hooks::has_hooks;
pub(crate) use result::{CheckResult, Unguarded, WHOLE_SUITE, did_not_load, is_load_failure};
pub use sandbox::choose::{Sandbox, choose_sandbox};
pub(crate) use sandbox::command::run_command;
pub(crate) use sandbox::folders::remove_folder;
pub(crate) use sandbox::jobs_folder::{JobsFolder, remove_jobs_folder};
pub(crate) use sandbox::locks::with_lock_file;
pub(crate) use sandbox::site::Site;
pub(crate) use sandbox::withheld::Lack;
pub(crate) use score::ScorerFiles;
pub use suites::not_passing::NotPassing;

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::clock::millis;
use crate::code::secrets::Secrets;
use crate::code::toolchain::Toolchain;
use crate::event::Events;
use crate::text::clip_middle;
use crate::work::Check;
use crate::workspace::Snapshot;
use crate::{Event, Intent, ProjectSettings, Result};
use cache::Cache;
use result::KEPT_OUTPUT_BYTES;
use sandbox::executor::Executor;
use score::Scorer;

/// The folder in which a run leaves its scratch copy for the next run.
const SPARE_SCRATCH: &str = "spare";
const LOGGED_OUTPUT_BYTES: usize = 4000;

/// Runs checks on trees in the sandbox, and remembers each result by the tree that gave it.
pub(crate) struct Checker {
    executor: Executor,
    pub toolchain: Toolchain,
    pub scorer: Option<Scorer>,
    pub cache: Cache,
    views: browser::Views,
    suite_scope: suites::Scope,
    /// Time limits grow with this.
    longest_suite_time: Duration,
    /// The transcripts of the example blocks that wrote in the project. Such a block runs alone.
    writing_blocks: HashSet<String>,
    /// Set while checks run on a mutant, which may loop for ever.
    mutant_time_limit: Option<Duration>,
    /// What the user is told of the series that the next checks belong to.
    series: Option<String>,
}

impl Checker {
    pub(crate) fn new(site: Site, toolchain: Toolchain) -> Result<Self> {
        Ok(Self {
            executor: Executor::new(site)?,
            toolchain,
            scorer: None,
            cache: Cache::default(),
            views: browser::Views::new(),
            suite_scope: suites::Scope::Whole,
            longest_suite_time: Duration::ZERO,
            writing_blocks: HashSet::new(),
            mutant_time_limit: None,
            series: None,
        })
    }

    /// Runs one check on `tree`, unless its result is cached.
    pub(crate) fn run(&mut self, tree: &Snapshot, check: &Check) -> Result<Rc<CheckResult>> {
        match check {
            Check::Example(block, index) => examples::run(self, tree, block, *index),
            Check::TestFile(path, titles) => suites::run_cases(self, tree, path, titles),
            Check::SuiteTest(name) => Ok(Rc::new(self.suite(tree)?.for_case(name))),
            Check::Score(least) => score::run_with_target(self, tree, *least),
        }
    }

    /// Those of `checks` that do not pass on `tree`.
    pub(crate) fn failing(&mut self, tree: &Snapshot, checks: &[Check]) -> Result<Vec<Check>> {
        examples::run_in_parallel(self, tree, checks)?;
        let mut failing = Vec::new();
        for (number, check) in (1..).zip(checks) {
            let series = format!("check {number} of {}", checks.len());
            let result = self.in_series(series, |checker| checker.run(tree, check))?;
            if !result.passed && !failing.contains(check) {
                failing.push(check.clone());
            }
        }
        Ok(failing)
    }

    /// Runs `checks`, and shows each to the user as a part of `series`.
    pub(crate) fn in_series<T>(
        &mut self,
        series: String,
        checks: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.series.replace(series);
        let result = checks(self);
        self.series = outer;
        result
    }

    /// Runs the project's tests on `tree`, unless their result is cached.
    pub(crate) fn suite(&mut self, tree: &Snapshot) -> Result<Rc<CheckResult>> {
        suites::run_in_scope(self, tree)
    }

    /// Runs a check with as few other tests as its runner allows. It bypasses the cache, and leaves it unchanged.
    pub(crate) fn rerun_alone(&mut self, tree: &Snapshot, check: &Check) -> Result<CheckResult> {
        let cached = self.cache.take_results();
        let result = match check {
            Check::SuiteTest(name) => suites::run_case_with_its_file(self, tree, name),
            _ => self.run(tree, check).map(Rc::unwrap_or_clone),
        };
        self.cache.restore_results(cached);
        result
    }

    /// Makes the next checks of `tree` run as on a clean checkout, with the whole suite.
    pub(crate) fn start_afresh(&mut self, tree: &Snapshot) -> Result<()> {
        self.cache.forget_all_carried();
        // Without leftovers from a build, the cached results are those of a clean checkout.
        if build::is_needed(self, tree) || self.executor.scratch.has_target_folder() {
            self.cache.forget_tree(tree);
            self.executor.clear_scratch()?;
        }
        suites::slow::try_whole_suite(self, tree)
    }

    /// Takes over the first scratch copy that an earlier run left in one of `run_folders`.
    pub(crate) fn inherit_scratch(&mut self, run_folders: impl Iterator<Item = PathBuf>) {
        for folder in run_folders {
            let spare = folder.join(SPARE_SCRATCH);
            if self.executor.scratch.take_over(&spare).is_ok() {
                return;
            }
        }
    }

    /// Leaves the scratch copy for the next run. That only saves time, so a failure is ignored.
    pub(crate) fn leave_scratch(&mut self) {
        let spare = self.executor.site.folder.join(SPARE_SCRATCH);
        let _ = self.executor.scratch.hand_over(&spare);
    }

    /// Adds the contents of the key files in `tree` to the secrets that are masked in all output.
    pub(crate) fn find_secrets(&mut self, tree: &Snapshot, intent: &Intent) {
        let site = &mut self.executor.site;
        site.secrets.add_committed(tree, intent, &site.users_tree);
    }

    pub(crate) fn settings(&self) -> &ProjectSettings {
        &self.executor.site.settings
    }

    /// The command that starts the project's app.
    fn start_command(&self, tree: &Snapshot) -> Option<String> {
        let configured = self.settings().start.clone();
        configured.or_else(|| crate::code::start::command(tree))
    }

    pub(crate) fn secrets(&self) -> &Secrets {
        &self.executor.site.secrets
    }

    pub(crate) fn events(&self) -> &Events {
        &self.executor.site.events
    }

    /// The cached result of the job called `name` on `tree`. Runs `job` if there is none.
    fn cached(
        &mut self,
        tree: &Snapshot,
        name: &str,
        job: impl FnOnce(&mut Self) -> Result<CheckResult>,
    ) -> Result<Rc<CheckResult>> {
        if let Some(result) = self.cache.get(tree, name) {
            return Ok(result);
        }
        self.announce(name);
        let began = Instant::now();
        let result = job(self)?;
        Ok(self.record(tree, name, result, began.elapsed()))
    }

    /// Tells the user that the job called `name` begins.
    fn announce(&self, name: &str) {
        self.events().emit(Event::Running {
            name: self.secrets().masked(name),
            series: self.series.clone(),
        });
    }

    /// Logs a result and caches it.
    fn record(
        &mut self,
        tree: &Snapshot,
        name: &str,
        mut result: CheckResult,
        took: Duration,
    ) -> Rc<CheckResult> {
        result.output = clip_middle(&result.output, KEPT_OUTPUT_BYTES);
        result.millis = millis(took);
        self.log(name, &result, took);
        let result = Rc::new(result);
        self.cache.insert(tree, name, vec![Rc::clone(&result)]);
        result
    }

    fn log(&self, name: &str, result: &CheckResult, took: Duration) {
        let output = if result.passed || result.output.len() > result.failure.len() {
            &result.output
        } else {
            &result.failure
        };
        let name = match self.mutant_time_limit {
            Some(_) => format!("on a mutant: {name}"),
            None => name.to_owned(),
        };
        self.events().emit(Event::Check {
            name,
            passed: result.passed,
            output: clip_middle(output, LOGGED_OUTPUT_BYTES),
            millis: millis(took),
        });
    }
}
