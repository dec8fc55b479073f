//! A test command that the model proposes counts only once it has shown that it runs the project's tests.

use std::collections::HashSet;

use ralph_guard::Approved;

use crate::Result;
use crate::checks::Checker;
use crate::checks::is_load_failure;
use crate::code::output::brief;
use crate::code::results::Case;
use crate::code::toolchain::Toolchain;
use crate::paths::{is_code, is_test};
use crate::state::TestCommand;
use crate::text::identifiers;
use crate::work::Standard;
use crate::workspace::{Change, Snapshot};

impl Checker {
    /// Why none of the project's tests runs, if it has tests and none does.
    pub(crate) fn why_no_test_runs(&mut self, base: &Snapshot) -> Result<Option<String>> {
        let is_a_test = |path: &str| {
            is_test(path)
                && is_code(path)
                && base.text(path).is_some_and(|text| !text.trim().is_empty())
        };
        if self.executor.site.settings.test.is_some()
            || self.is_slow()
            || !base.paths().any(is_a_test)
        {
            return Ok(None);
        }
        let suite = self.suite(base)?;
        if suite.cases.is_empty() {
            return Ok(Some("No known runner finds them.".to_owned()));
        }
        let none_loads = suite
            .cases
            .iter()
            .all(|(name, case)| *case == Case::Failed && is_load_failure(name));
        Ok((none_loads && !suite.unguarded.is_empty()).then(|| suite.failure.clone()))
    }

    /// Takes `command` for the project's suite, or says why not.
    pub(crate) fn try_test_command(
        &mut self,
        standard: &Standard,
        command: &Approved,
        junit: Option<String>,
    ) -> Result<Result<TestCommand, String>> {
        let proposed = TestCommand {
            test: command.script().to_owned(),
            junit,
        };
        let settings = self
            .executor
            .site
            .settings
            .clone()
            .or_testing_with(Some(&proposed));
        let toolchain = Toolchain::detect(&standard.base, Some(&standard.intent), &settings);
        let usual = std::mem::replace(&mut self.toolchain, toolchain);
        let known = std::mem::take(&mut self.remembered);
        let Some(fault) = self.fault_of_the_suite(&standard.base)? else {
            return Ok(Ok(proposed));
        };
        self.toolchain = usual;
        self.remembered = known;
        Ok(Err(format!("`{}` {fault}", proposed.test)))
    }

    fn fault_of_the_suite(&mut self, base: &Snapshot) -> Result<Option<String>> {
        let (tests, sources): (Vec<&str>, Vec<&str>) = base
            .paths()
            .filter(|path| is_code(path))
            .partition(|path| is_test(path));
        let texts: Vec<String> = tests.iter().filter_map(|path| base.text(path)).collect();
        let words: HashSet<&str> = texts.iter().flat_map(|text| identifiers(text)).collect();
        // A command could print names of its own making.
        let is_the_projects = |name: &str| {
            !is_load_failure(name)
                && identifiers(name)
                    .last()
                    .is_some_and(|word| words.contains(word))
        };
        let suite = self.suite(base)?;
        let passing = suite
            .cases
            .iter()
            .filter(|(name, case)| **case == Case::Passed && is_the_projects(name));
        let passing: Vec<&String> = passing.map(|(name, _)| name).collect();
        if passing.is_empty() {
            return Ok(Some(format!(
                "names no test of the project's that passes.\n{}",
                brief(&suite.output)
            )));
        }
        let emptied = sources
            .iter()
            .map(|path| ((*path).to_owned(), Change::Text(String::new())));
        let broken = self.suite(&base.with(emptied.collect())?)?;
        let notices = passing
            .iter()
            .any(|name| broken.cases.get(*name) != Some(&Case::Passed));
        Ok((!notices).then(|| "still passes when the project's code is taken away.".to_owned()))
    }
}
