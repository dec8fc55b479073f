//! Running the project's tests: all of them, one file, or one check again.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use super::slow::Reach;
use crate::Result;
use crate::checks::checker::Trouble;
use crate::checks::sandbox::site::without_hint;
use crate::checks::{Checker, Ran, WHOLE_SUITE, did_not_load, is_load_failure};
use crate::code::results::{self, Case, Cases};
use crate::code::secrets::Secrets;
use crate::code::suites::{Suite, holds_tests};
use crate::code::{is_result_of, test_errors, test_source};
use crate::text::{clip, has_word, holds_any, stem};
use crate::work::Check;
use crate::workspace::Snapshot;

pub(super) const SUITE: &str = "tests";
/// Beside fewer, a test runs with its whole file, and other tests share that result.
const MANY_CASES: usize = 8;
const LONGEST_ERROR: usize = 12_000;
/// A build may have to come first.
const LEAST_TIME_WITH_A_BUILD: Duration = Duration::from_secs(120);

pub(super) fn joined(mut runs: Vec<Ran>) -> Ran {
    // A reader is shown the start of the output, so that is a failure if there is one.
    runs.sort_by_key(|ran| (ran.passed, !ran.unguarded.is_empty()));
    let all = runs.into_iter().reduce(|mut all, ran| {
        all.output += &ran.output;
        all.cases.extend(ran.cases);
        all.troubles.extend(ran.troubles);
        all.unguarded.extend(ran.unguarded);
        all.millis += ran.millis;
        all.ran_out_of_time |= ran.ran_out_of_time;
        all
    });
    all.unwrap_or(Ran {
        passed: true,
        ..Ran::default()
    })
}

/// Results by the names that are shown and stored. Those of a suite in a folder of its own begin with that.
fn renamed<T>(
    by_name: BTreeMap<String, T>,
    folder: &str,
    secrets: &Secrets,
) -> BTreeMap<String, T> {
    let named = |(name, value): (String, T)| {
        // A test may build its name from a secret.
        let name = secrets.masked(&name);
        match folder {
            "" => (name, value),
            _ => (format!("{folder}::{name}"), value),
        }
    };
    by_name.into_iter().map(named).collect()
}

/// Why a suite guards nothing: it fails as a whole, or its files do not load and no test passes.
fn why_it_cannot_run(cases: &Cases, troubles: &BTreeMap<String, Trouble>) -> Option<String> {
    let any_passes = cases.values().any(|case| *case == Case::Passed);
    let (name, _) = cases.iter().find(|(name, case)| {
        **case == Case::Failed && (name.ends_with(WHOLE_SUITE) || !any_passes && did_not_load(name))
    })?;
    let trouble = troubles.get(name)?;
    let mut why = test_errors::gist(&trouble.error);
    if why.is_empty() {
        why += "it fails as a whole";
    }
    why.extend(trouble.lack.as_ref().map(|lack| format!(". {lack}")));
    Some(why)
}

impl Checker {
    fn run_tests(
        &mut self,
        tree: &Snapshot,
        suite: &Suite,
        command: &str,
        time: Duration,
    ) -> Result<Ran> {
        if suite.drives_pages
            && let Some(lack) = self.executor.site.environment.lack_of_a_browser()
        {
            return Ok(Ran {
                passed: true,
                unguarded: vec![(suite.folder.clone(), lack.to_owned())],
                ..Ran::default()
            });
        }
        self.enter_built(tree)?;
        let copy = suite.junit.as_deref().map(|path| {
            format!(
                "\nstatus=$?; cp {} \"$TMPDIR/report\"; exit $status",
                shell_words::quote(path)
            )
        });
        let script = format!(
            "({}\n){}",
            command.replace("{report}", "\"$TMPDIR/report\""),
            copy.unwrap_or_default()
        );
        let mut outcome = self.executor.run_unmasked_with_services(&script, time)?;
        outcome.output = console::strip_ansi_codes(&outcome.output).into_owned();
        let report = self
            .executor
            .collect("report")
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let mut cases = results::read(report.as_deref(), &outcome.output);
        let found_none = holds_any(
            &outcome.output,
            &[
                "no tests ran",
                "no tests found",
                "ran 0 tests",
                "no test files found",
            ],
        );
        let output = outcome.output.clone();
        let mut ran = Ran::plain("The tests", self.executor.site.masked(outcome));
        if !found_none
            && (cases.is_empty() && suite.is_custom
                || !ran.passed && !cases.values().any(|case| *case == Case::Failed))
        {
            let is_main = self
                .toolchain
                .runner
                .as_ref()
                .is_some_and(|main| main.name == suite.name);
            let name = if is_main {
                WHOLE_SUITE.to_owned()
            } else {
                format!("{} {WHOLE_SUITE}", suite.name)
            };
            cases.insert(
                name,
                if ran.passed {
                    Case::Passed
                } else {
                    Case::Failed
                },
            );
        }
        ran.passed = !cases.values().any(|case| *case == Case::Failed);
        let troubles = self.troubles(&cases, report.as_deref(), &output);
        if let Some(why) = why_it_cannot_run(&cases, &troubles) {
            ran.unguarded
                .push((suite.folder.clone(), format!("{}: {why}", suite.title())));
        }
        Ok(Ran {
            cases: renamed(cases, &suite.folder, self.secrets()),
            troubles: renamed(troubles, &suite.folder, self.secrets()),
            ..ran
        })
    }

    /// The error of each test that does not pass, and what the sandbox withholds from it.
    fn troubles(
        &self,
        cases: &Cases,
        report: Option<&str>,
        output: &str,
    ) -> BTreeMap<String, Trouble> {
        let mut errors = test_errors::read(cases, report, output);
        let failed = Vec::from_iter(cases.iter().filter(|(_, case)| **case == Case::Failed));
        for (name, _) in &failed {
            let is_unexplained = errors.get(*name).is_none_or(|error| error.is_empty());
            let is_alone = failed.len() == 1;
            // A file that does not load prints its error before any result.
            let gets_the_output = if is_load_failure(name) {
                is_unexplained || is_alone
            } else {
                is_unexplained && is_alone
            };
            if gets_the_output {
                let own = errors.entry((*name).clone()).or_default();
                *own = format!(
                    "{own}\n{}",
                    clip(&self.secrets().masked(without_hint(output)), LONGEST_ERROR)
                );
            }
        }
        let place = self.executor.place();
        let trouble = |(name, error): (String, String)| {
            let error = place
                .with_relative_paths(&place.confinement.cleaned(self.secrets().masked(&error)));
            let lack = match self.mutant_time {
                Some(_) => None,
                None if cases.get(&name) == Some(&Case::Skipped) => {
                    self.executor.withheld.lack_in_reason(&error, &place)
                }
                None => self.executor.withheld.lack_in(&error, &place),
            };
            (name, Trouble { error, lack })
        };
        errors.into_iter().map(trouble).collect()
    }

    /// A runner that finds none of the user's tests would pass any change.
    fn run_suite(
        &mut self,
        tree: &Snapshot,
        suite: &Suite,
        command: &str,
        time: Duration,
    ) -> Result<Ran> {
        let mut ran = self.run_tests(tree, suite, command, time)?;
        let users = &self.executor.site.users_tree;
        let has_cases = |path: &&str| {
            let text = users.text(path).unwrap_or_default();
            !crate::code::test_cases(path, &text).is_empty()
        };
        if ran.cases.is_empty()
            && ran.unguarded.is_empty()
            && let Some(path) = suite.files(tree).into_iter().find(has_cases)
        {
            let why = format!(
                "{}: it runs none of the tests in {path}. Set `test` in ralph.toml",
                suite.title()
            );
            ran.unguarded.push((suite.folder.clone(), why));
        }
        Ok(ran)
    }

    /// Every suite of the project's.
    pub(crate) fn suite(&mut self, tree: &Snapshot) -> Result<Rc<Ran>> {
        match self.reach.clone() {
            Reach::Whole => self.whole_suite(tree, self.test_time()),
            Reach::Hurried => self.whole_suite(tree, self.short_time()),
            Reach::Near { files, .. } => self.some_files(tree, &files),
        }
    }

    pub(super) fn whole_suite(&mut self, tree: &Snapshot, time: Duration) -> Result<Rc<Ran>> {
        if let Some(known) = self.known(tree, SUITE) {
            return Ok(known);
        }
        let suites = self.toolchain.suites(tree);
        if suites.is_empty() {
            return Ok(Rc::new(Ran {
                passed: true,
                ..Ran::default()
            }));
        }
        let all = self.once(tree, SUITE, |this| {
            let runs = suites
                .iter()
                .map(|(suite, command)| this.run_suite(tree, suite, command, time));
            let mut runs: Vec<Ran> = runs.collect::<Result<_>>()?;
            // A Makefile often wraps the same tests in a tool that is not installed.
            let lacks_its_tool = |ran: &Ran| !ran.passed && ran.output.trim_end().ends_with("] Error 127");
            if runs.iter().any(lacks_its_tool) && runs.iter().any(|ran| ran.cases.values().any(|case| *case == Case::Passed)) {
                runs.retain(|ran| !lacks_its_tool(ran));
                this.events().warn_once("the Makefile's tests need a program that is not installed, so only the other suites run".to_owned());
            }
            Ok(joined(runs))
        })?;
        self.suite_time = self.suite_time.max(Duration::from_millis(all.millis));
        Ok(all)
    }

    fn run_file(&mut self, tree: &Snapshot, path: &str, selection: &str) -> Result<Option<Ran>> {
        let Some((suite, command)) = self
            .toolchain
            .suite_for(path)
            .and_then(|suite| Some((suite.clone(), suite.command_for(path)?)))
        else {
            return Ok(None);
        };
        let usual = (self.executor.site.settings.example_time * 2).max(self.suite_time * 3);
        let time = match self.mutant_time {
            Some(limit) => limit,
            None if self.has_build(tree) => usual.max(LEAST_TIME_WITH_A_BUILD),
            None => usual,
        };
        let mut command = command + selection;
        // Each page test that fails waits out its time, and on a mutant one failure is enough.
        if suite.drives_pages && self.mutant_time.is_some() {
            command += " --max-failures=1";
        }
        let ran = self.run_tests(tree, &suite, &command, time.min(self.test_time()))?;
        if !ran.ran_out_of_time && self.mutant_time.is_none() {
            self.suite_time = self.suite_time.max(Duration::from_millis(ran.millis));
        }
        Ok(Some(ran))
    }

    pub(crate) fn test_file(&mut self, tree: &Snapshot, path: &str) -> Result<Rc<Ran>> {
        // Tests inside a source file run only with the whole suite.
        if !holds_tests(path)
            || self
                .toolchain
                .suite_for(path)
                .and_then(|suite| suite.command_for(path))
                .is_none()
        {
            return self.suite(tree);
        }
        self.once(tree, path, |this| {
            Ok(this.run_file(tree, path, "")?.unwrap_or_default())
        })
    }

    /// Passes only if each of these cases ran and passed. No names stand for all of the file's.
    pub(crate) fn test_cases(
        &mut self,
        tree: &Snapshot,
        path: &str,
        names: &[String],
    ) -> Result<Rc<Ran>> {
        let all_pass = |ran: &Ran| {
            names.iter().all(|name| {
                let mut results = ran
                    .cases
                    .iter()
                    .filter(|(result, _)| is_result_of(result, name))
                    .peekable();
                results.peek().is_some() && results.all(|(_, case)| *case == Case::Passed)
            })
        };
        let is_whole = |ran: &Ran| {
            ran.passed
                && !ran.cases.is_empty()
                && ran.cases.values().all(|case| *case == Case::Passed)
        };
        let is_here = || {
            tree.text(path)
                .is_some_and(|text| names.iter().all(|name| text.contains(name)))
        };
        if let Some(suite) = self.known(tree, SUITE)
            && !names.is_empty()
            && all_pass(&suite)
            && is_here()
        {
            return Ok(Rc::new(Ran {
                passed: true,
                millis: suite.millis,
                ..Ran::default()
            }));
        }
        let is_crowded = crate::code::test_cases(path, &tree.text(path).unwrap_or_default()).len()
            >= names.len() + MANY_CASES
            && holds_tests(path);
        let ran = match self
            .toolchain
            .suite_for(path)
            .and_then(|suite| suite.selecting(names))
            .filter(|_| is_crowded || self.toolchain.drives_a_page(path))
        {
            Some(selection) => {
                self.once(tree, &format!("{path}: {}", names.join(", ")), |this| {
                    Ok(this.run_file(tree, path, &selection)?.unwrap_or_default())
                })?
            }
            None => self.test_file(tree, path)?,
        };
        // A title that is computed cannot be found among the results.
        let is_unnamed = !ran
            .cases
            .keys()
            .any(|result| names.iter().any(|name| is_result_of(result, name)))
            && names.iter().all(|name| name.contains(['%', '$']));
        let passed = if is_unnamed {
            is_whole(&ran)
        } else {
            all_pass(&ran)
        };
        let failure = if ran.passed && !passed {
            format!("The tests in `{path}` did not all run.")
        } else {
            ran.failure.clone()
        };
        Ok(Rc::new(Ran {
            passed,
            failure,
            ..(*ran).clone()
        }))
    }

    /// Runs a check anew, and as little else as it can. What is remembered stays.
    pub(crate) fn run_again(&mut self, tree: &Snapshot, check: &Check) -> Result<Ran> {
        let remembered = std::mem::take(&mut self.remembered);
        let ran = self.run_alone(tree, check);
        self.remembered = remembered;
        ran
    }

    fn run_alone(&mut self, tree: &Snapshot, check: &Check) -> Result<Ran> {
        if let Check::Case(name) = check
            && let Some(path) = self
                .toolchain
                .test_files(tree)
                .into_iter()
                .find(|path| has_word(name, stem(path)) || name.contains(path))
            && let ran = self.test_file(tree, path)?
            && let Some(case) = ran.cases.get(name)
        {
            return Ok(Ran {
                passed: *case == Case::Passed,
                ..(*ran).clone()
            });
        }
        Ok((*self.run(tree, check)?).clone())
    }

    /// Runs one case of a file, so that the output is about that case alone.
    pub(crate) fn test_case_alone(
        &mut self,
        tree: &Snapshot,
        path: &str,
        name: &str,
    ) -> Result<Rc<Ran>> {
        let suite = self.toolchain.suite_for(path);
        if let Some(selection) = suite.and_then(|suite| suite.selecting(&[name.to_owned()])) {
            return self.once(tree, &format!("{path}: {name}"), |this| {
                Ok(this.run_file(tree, path, &selection)?.unwrap_or_default())
            });
        }
        let source = tree.text(path).unwrap_or_default();
        let alone = test_source::with_one_case(path, &source, Some(name));
        self.test_file(&tree.with_text(path, &alone)?, path)
    }

    /// Why each suite that bears on the change from `base` to `tree` cannot run.
    pub(crate) fn suites_that_cannot_run(
        &mut self,
        base: &Snapshot,
        tree: &Snapshot,
    ) -> Result<Vec<String>> {
        let changed = tree.changed(base);
        let mut reasons = Vec::new();
        if !changed.is_empty()
            && let Some(error) = self.failing_setup(tree)?
        {
            reasons.push(format!(
                "the tests with what `setup` makes, since it fails: {error}"
            ));
        }
        for (folder, reason) in &self.suite(tree)?.unguarded {
            if folder.is_empty() || changed.iter().any(|path| path.starts_with(folder)) {
                reasons.push(reason.clone());
            }
        }
        if let Some(path) = self.toolchain.test_without_runner(base, &changed) {
            reasons.push(format!(
                "{path}: Ralph knows no runner for it. Set `test` in ralph.toml"
            ));
        }
        Ok(reasons)
    }
}
