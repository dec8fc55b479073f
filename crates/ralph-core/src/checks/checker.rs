//! Builds, tests and examples, run on a snapshot. A result is remembered by the tree that gave it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use git2::Oid;
use ralph_sandbox::Ending;

use crate::checks::sandbox::executor::Executor;
use crate::checks::suites::slow::Reach;
use crate::checks::{Lack, Site};
use crate::code::output;
use crate::code::results::{Case, Cases};
use crate::code::secrets::Secrets;
use crate::code::suites::for_file;
use crate::code::toolchain::Toolchain;
use crate::code::{self, Language};
use crate::event::{Events, millis};
use crate::text::{clip, one_line};
use crate::work::{Check, Rejection, Reproduction};
use crate::workspace::Snapshot;
use crate::{Checkpoint, Error, Event, Intent, ProjectSettings, Result};

/// Stands for a test command whose results have no names, or that failed outside any test.
pub(crate) const WHOLE_SUITE: &str = "(the test command)";
const SPARE: &str = "spare";
pub(super) const KEPT_OUTPUT_BYTES: usize = 64 * 1024;

pub(super) type Remembered = HashMap<(Oid, String), Vec<Rc<Ran>>>;

/// Why one test does not pass.
#[derive(Debug, Clone, Default)]
pub(crate) struct Trouble {
    pub error: String,
    pub lack: Option<Lack>,
}

/// What one command gave.
#[derive(Debug, Clone, Default)]
pub(crate) struct Ran {
    pub passed: bool,
    pub output: String,
    pub cases: Cases,
    /// For each case that does not pass, if the runner says why.
    pub troubles: BTreeMap<String, Trouble>,
    /// For a reader: what was expected and what came.
    pub failure: String,
    /// The folder of each suite that could not run in full, with the reason.
    pub unguarded: Vec<(String, String)>,
    pub millis: u64,
    pub ran_out_of_time: bool,
    /// It is the `setup` command's, and no build ran after that.
    pub is_setup: bool,
}

impl Ran {
    pub(super) fn plain(what: &str, outcome: ralph_sandbox::Outcome) -> Self {
        let failure = format!(
            "{what} failed ({}):\n{}",
            outcome.ending,
            output::brief(&outcome.output)
        );
        Self {
            passed: outcome.ending == Ending::Exited(0),
            ran_out_of_time: outcome.ending == Ending::TooSlow,
            output: outcome.output,
            failure,
            ..Self::default()
        }
    }

    /// The output in short. If that leaves lines out, the error of `case` alone.
    pub(crate) fn error_of(&self, case: &str) -> String {
        match self.troubles.get(case) {
            Some(own) if !own.error.is_empty() && output::is_long(&self.output) => {
                output::brief(&own.error)
            }
            _ => output::brief(&self.output),
        }
    }

    pub(crate) fn rejection(&self, checkpoint: Checkpoint) -> Rejection {
        Rejection {
            output: self.output.clone(),
            ..Rejection::new(checkpoint, &self.failure)
        }
    }

    /// The number that a scorer printed last.
    pub(crate) fn score(&self) -> Option<f64> {
        let last = self
            .output
            .lines()
            .rfind(|line| !line.trim().is_empty())
            .filter(|line| !line.starts_with("MISS"))?;
        let word = last
            .split([' ', '\t', '=', ':'])
            .rfind(|word| !word.is_empty())?;
        word.trim_end_matches('%')
            .parse()
            .ok()
            .filter(|score: &f64| score.is_finite())
    }
}

pub(crate) struct Checker {
    pub(super) executor: Executor,
    pub toolchain: Toolchain,
    /// The scorer's command, and a tree that holds the user's version of its files.
    pub scorer: Option<(String, Vec<String>, Snapshot)>,
    pub(super) remembered: Remembered,
    /// Those of them that were copied from an earlier tree.
    pub(super) carried: HashSet<(Oid, String)>,
    /// The longest that the suite, or a file of it, has taken.
    pub(super) suite_time: Duration,
    pub(super) reach: Reach,
    /// The example blocks that were seen to write in the project, and so run alone.
    pub(super) writers: HashSet<String>,
    /// Set while checks run on code that was made wrong on purpose, which may loop for ever.
    pub(super) mutant_time: Option<Duration>,
    pub(super) reproductions: HashMap<(Oid, String), Rc<Reproduction>>,
}

impl Checker {
    pub(crate) fn new(site: Site, toolchain: Toolchain) -> Result<Self> {
        Ok(Self {
            executor: Executor::new(site)?,
            toolchain,
            scorer: None,
            remembered: HashMap::new(),
            carried: HashSet::new(),
            suite_time: Duration::ZERO,
            reach: Reach::Whole,
            writers: HashSet::new(),
            mutant_time: None,
            reproductions: HashMap::new(),
        })
    }

    /// Takes over the scratch copy that was left in the first of these runs' folders to have one.
    pub(crate) fn inherit_scratch(&mut self, mut folders: impl Iterator<Item = PathBuf>) {
        folders.find_map(|folder| self.executor.scratch.take_over(&folder.join(SPARE)).ok());
    }

    /// It only saves the next run time, so a failure is no error.
    pub(crate) fn leave_scratch(&mut self) {
        let _ = self
            .executor
            .scratch
            .leave(&self.executor.site.folder.join(SPARE));
    }

    /// A failure is kept for any tree, within bounds: a candidate that comes again must not get a second chance at luck.
    pub(crate) fn remember_only(&mut self, trees: &[Oid]) {
        for key in self.carried.extract_if(|(tree, _)| !trees.contains(tree)) {
            self.remembered.remove(&key);
        }
        let has_room = self.remembered.len() < 200;
        self.remembered.retain(|(tree, _), runs| {
            trees.contains(tree) || has_room && runs.iter().any(|ran| !ran.passed)
        });
    }

    pub(super) fn known(&self, tree: &Snapshot, name: &str) -> Option<Rc<Ran>> {
        self.remembered
            .get(&(tree.id(), name.to_owned()))?
            .first()
            .cloned()
    }

    /// The next checks of `tree` run as on a clean checkout. Only what a build keeps can make that differ from the last.
    pub(crate) fn start_afresh(&mut self, tree: &Snapshot) -> Result<()> {
        self.forget_all_carried();
        if self.has_build(tree) || self.executor.scratch.has_kept_output() {
            self.remembered.retain(|(known, _), _| *known != tree.id());
            self.executor.start_afresh()?;
        }
        self.widen(tree)
    }

    pub(crate) fn settings(&self) -> &ProjectSettings {
        &self.executor.site.settings
    }

    pub(crate) fn secrets(&self) -> &Secrets {
        &self.executor.site.secrets
    }

    /// Adds the key files of `tree` to what checks get from outside the repository.
    pub(crate) fn find_secrets(&mut self, tree: &Snapshot, intent: &Intent) {
        let site = &mut self.executor.site;
        site.secrets.add_committed(tree, intent, &site.users_tree);
    }

    pub(crate) fn events(&self) -> &Events {
        &self.executor.site.events
    }

    pub(super) fn test_time(&self) -> Duration {
        self.executor.site.settings.test_time
    }

    pub(super) fn log(&self, name: &str, ran: &Ran, took: Duration) {
        let output = clip(
            if ran.passed || ran.output.len() > ran.failure.len() {
                &ran.output
            } else {
                &ran.failure
            },
            4000,
        );
        self.executor.site.events.emit(Event::Check {
            name: if self.mutant_time.is_some() {
                format!("on a mutant: {name}")
            } else {
                name.to_owned()
            },
            passed: ran.passed,
            output,
            millis: millis(took),
        });
    }

    pub(super) fn once(
        &mut self,
        tree: &Snapshot,
        name: &str,
        run: impl FnOnce(&mut Self) -> Result<Ran>,
    ) -> Result<Rc<Ran>> {
        if let Some(known) = self.known(tree, name) {
            return Ok(known);
        }
        let began = Instant::now();
        let ran = run(self)?;
        Ok(self.remember(tree, name, ran, began.elapsed()))
    }

    pub(super) fn remember(
        &mut self,
        tree: &Snapshot,
        name: &str,
        mut ran: Ran,
        took: Duration,
    ) -> Rc<Ran> {
        ran.output = clip(&ran.output, KEPT_OUTPUT_BYTES);
        ran.millis = millis(took);
        self.log(name, &ran, took);
        let ran = Rc::new(ran);
        self.remembered
            .insert((tree.id(), name.to_owned()), vec![Rc::clone(&ran)]);
        ran
    }

    /// Fails, with the remedy, if a compiler or test runner is missing, or a service does not come up.
    pub(crate) fn require_tools(&mut self, tree: &Snapshot) -> Result<()> {
        self.executor.enter(tree)?;
        for (probe, name, hint) in self.toolchain.needs() {
            let tried = self.executor.run(&probe, self.test_time())?;
            if tried.ending != Ending::Exited(0) {
                let last = tried
                    .output
                    .trim()
                    .lines()
                    .last()
                    .map(|line| format!(": {}", crate::one_line(line, 200)));
                return Err(Error::setup(
                    format!(
                        "{name} is needed, and is missing or does not run in the sandbox{}",
                        last.unwrap_or_default()
                    ),
                    hint,
                ));
            }
        }
        if !self.settings().services.is_empty() {
            self.enter_built(tree)?;
        }
        // A warning on every start would fail each exact example, and the model would be blamed for it.
        let Some(language) = self.toolchain.language else {
            return Ok(());
        };
        let output = self.executor.run(language.hello, self.test_time())?.output;
        if output.trim() != "ready" {
            return Err(Error::setup(
                format!(
                    "a trivial {} program does not print what it should in the sandbox:\n{}",
                    language.name,
                    clip(output.trim(), 600)
                ),
                "If the toolchain needs a file under your home folder, list it under `readable` in ralph.toml.",
            ));
        }
        Ok(())
    }

    /// Why the source file does not parse.
    pub(crate) fn syntax_error(
        &mut self,
        language: &'static Language,
        tree: &Snapshot,
        path: &str,
    ) -> Result<Option<String>> {
        let Some(text) = tree.text(path) else {
            return Ok(None);
        };
        let is_installed = self
            .executor
            .site
            .environment
            .find_program(language.tool.0)
            .is_some();
        if let Some(command) = language.syntax.filter(|_| is_installed) {
            self.executor.enter(tree)?;
            let outcome = self
                .executor
                .run(&for_file(command, path), self.test_time())?;
            return Ok(
                (outcome.ending != Ending::Exited(0)).then(|| output::brief(&outcome.output))
            );
        }
        // A compiler knows more than the grammar, which trails the language.
        let is_compiled = language.scaffold.is_some() && self.toolchain.build(tree).is_some();
        Ok(if is_compiled {
            None
        } else {
            code::new_syntax_error(path, "", &text)
        })
    }

    /// Those of `checks` that do not pass on `tree`.
    pub(crate) fn failing(&mut self, tree: &Snapshot, checks: &[Check]) -> Result<Vec<Check>> {
        self.run_ahead(tree, checks)?;
        let mut failing = Vec::new();
        for check in checks {
            if !self.run(tree, check)?.passed && !failing.contains(check) {
                failing.push(check.clone());
            }
        }
        Ok(failing)
    }

    /// What the scorer prints for `tree`, with the user's own scorer files in place.
    pub(crate) fn score(&mut self, tree: &Snapshot) -> Result<Rc<Ran>> {
        let Some((command, files, original)) = self.scorer.clone() else {
            return Ok(Rc::default());
        };
        self.once(tree, "score", |this| {
            this.enter_built(
                &tree
                    .revealing(&files)
                    .taking(&original, files.iter().map(String::as_str))?,
            )?;
            let mut ran = Ran::plain(
                "The scorer",
                this.executor
                    .run_with_services(&command, this.test_time())?,
            );
            let misses: Vec<String> = ran
                .output
                .lines()
                .filter(|line| line.starts_with("MISS"))
                .take(2)
                .map(|line| one_line(line, 300))
                .collect();
            let score = ran.score().map_or_else(
                || "The scorer gave no score: the code fails to load or run.".to_owned(),
                |score| format!("The score is {score}."),
            );
            (ran.passed, ran.failure) = (
                ran.score().is_some(),
                format!("{score}\n{}", misses.join("\n"))
                    .trim_end()
                    .to_owned(),
            );
            Ok(ran)
        })
    }

    pub(crate) fn run(&mut self, tree: &Snapshot, check: &Check) -> Result<Rc<Ran>> {
        match check {
            Check::Example(block, index) => Ok(Rc::clone(&self.block(tree, block, false)?[*index])),
            Check::Test(path, names) => self.test_cases(tree, path, names),
            Check::Case(name) => {
                let suite = self.suite(tree)?;
                let passed = match suite.cases.get(name) {
                    Some(case) => *case == Case::Passed,
                    // A module that failed to load has given way to its tests.
                    None => suite.passed && !suite.cases.is_empty() && is_load_failure(name),
                };
                Ok(Rc::new(Ran {
                    passed,
                    output: suite.output.clone(),
                    millis: suite.millis,
                    failure: format!("The test {name} does not pass.\n{}", suite.error_of(name)),
                    ..Ran::default()
                }))
            }
            Check::Score(least) => {
                let ran = self.score(tree)?;
                Ok(Rc::new(Ran {
                    passed: ran.score().is_some_and(|score| score >= *least),
                    output: ran.failure.clone(),
                    ..(*ran).clone()
                }))
            }
        }
    }
}

/// Whether a result's name stands for a whole file or command, and not for one test.
pub(crate) fn is_load_failure(name: &str) -> bool {
    let name = name.split_once("/::").map_or(name, |(_, own)| own);
    let last = name.rsplit('.').next().unwrap_or(name);
    let is_dotted = name
        .chars()
        .all(|letter| letter.is_lowercase() || letter.is_ascii_digit() || "_.".contains(letter));
    let is_a_test_module = is_dotted && (last.starts_with("test_") || last.ends_with("_test"));
    name.ends_with(WHOLE_SUITE)
        || name.contains("_FailedTest")
        || code::is_source(name)
        || is_a_test_module
}
