//! Settings that the user did not give count only once they have shown that more of the user's tests pass with them.

use std::collections::{BTreeSet, HashSet};

use crate::checks::{Checker, Lack, NotPassing, is_load_failure};
use crate::code::last_word;
use crate::code::output::brief;
use crate::code::results::Case;
use crate::code::toolchain::Toolchain;
use crate::paths::{is_code, is_test};
use crate::settings::FoundSettings;
use crate::text::identifiers;
use crate::work::Check;
use crate::workspace::{Change, Snapshot};
use crate::{ErrorKind, Intent, ProjectSettings, Result};

const OWN_BUILD: &str = "npm run build";

/// What is put back if settings do not earn their place.
struct Former {
    settings: ProjectSettings,
    toolchain: Toolchain,
    remembered: crate::checks::checker::Remembered,
}

impl Checker {
    /// Whether the project has tests, and no known runner finds them.
    pub(crate) fn finds_no_tests(&mut self, base: &Snapshot) -> Result<bool> {
        let is_a_test = |path: &str| {
            is_test(path)
                && is_code(path)
                && base.text(path).is_some_and(|text| !text.trim().is_empty())
        };
        Ok(self.settings().test.is_none()
            && self.suite(base)?.cases.is_empty()
            && base.paths().any(is_a_test))
    }

    /// Takes the project's `build` script for `setup`, if tests or examples need what it makes.
    pub(crate) fn try_own_build(
        &mut self,
        base: &Snapshot,
        intent: Option<&Intent>,
    ) -> Result<Option<FoundSettings>> {
        let manifest: serde_json::Value =
            serde_json::from_str(&base.text("package.json").unwrap_or_default())
                .unwrap_or_default();
        if !manifest["scripts"]["build"].is_string()
            || self.settings().setup.is_some()
            || self.settings().build.is_some()
        {
            return Ok(None);
        }
        let examples = intent.map_or(Vec::new(), |intent| Check::of_blocks(&intent.blocks));
        let lacking = self.lacking_ignored_files(base, &examples)?;
        let suite = self.suite(base)?;
        // A copy of the user's build would not follow a candidate's code.
        let has_an_old_build = self.executor.scratch.borrows(&["js", "mjs", "cjs"]);
        if lacking == 0 && suite.passed && !has_an_old_build || suite.ran_out_of_time {
            return Ok(None);
        }
        let found = FoundSettings {
            setup: Some(OWN_BUILD.to_owned()),
            ..FoundSettings::default()
        };
        let before = self.passing(base)?.len();
        let former = self.adopt(self.settings().clone().with_found(&found), base, intent)?;
        let after = self.passing(base)?.len();
        let is_needed = after > before
            || has_an_old_build
            || self.lacking_ignored_files(base, &examples)? < lacking;
        if is_needed && after >= before && self.failing_setup(base)?.is_none() {
            return Ok(Some(found));
        }
        self.restore(former).map(|()| None)
    }

    fn lacking_ignored_files(&mut self, base: &Snapshot, examples: &[Check]) -> Result<usize> {
        let mut count = 0;
        for example in self.failing(base, examples)? {
            let ran = self.run(base, &example)?;
            let executor = &self.executor;
            let lack = executor.withheld.hint_for(&ran.output, &executor.place());
            count += usize::from(matches!(lack, Some(Lack::Ignored(_))));
        }
        Ok(count)
    }

    /// Takes `settings` for all further checks, or says why not.
    pub(crate) fn try_settings(
        &mut self,
        settings: ProjectSettings,
        base: &Snapshot,
        intent: &Intent,
    ) -> Result<Result<(), String>> {
        let before = self.passing(base)?;
        let former = self.adopt(settings, base, Some(intent))?;
        let fault = match self.fault_of_the_suite(base, &before) {
            Ok(None) => return Ok(Ok(())),
            Ok(Some(fault)) => fault,
            Err(error) if error.kind == ErrorKind::Setup => error.message,
            Err(error) => return Err(error),
        };
        self.restore(former).map(|()| Err(fault))
    }

    fn adopt(
        &mut self,
        settings: ProjectSettings,
        base: &Snapshot,
        intent: Option<&Intent>,
    ) -> Result<Former> {
        let toolchain = Toolchain::detect(base, intent, &settings);
        Ok(Former {
            settings: self.executor.configure(settings)?,
            toolchain: std::mem::replace(&mut self.toolchain, toolchain),
            remembered: std::mem::take(&mut self.remembered),
        })
    }

    fn restore(&mut self, former: Former) -> Result<()> {
        self.toolchain = former.toolchain;
        self.remembered = former.remembered;
        self.executor.configure(former.settings).map(drop)
    }

    /// The tests of the project's that pass. A command could print names of its own making.
    fn passing(&mut self, tree: &Snapshot) -> Result<BTreeSet<String>> {
        let tests = tree.paths().filter(|path| is_code(path));
        let tests = tests.filter(|path| is_test(path) || self.toolchain.runs(path));
        let texts: Vec<String> = tests.filter_map(|path| tree.text(path)).collect();
        let words: HashSet<&str> = texts.iter().flat_map(|text| identifiers(text)).collect();
        let is_the_projects =
            |name: &str| !is_load_failure(name) && words.contains(last_word(name));
        let suite = self.suite(tree)?;
        let passing = suite
            .cases
            .iter()
            .filter(|(_, case)| **case == Case::Passed);
        let names = passing
            .map(|(name, _)| name)
            .filter(|name| is_the_projects(name));
        Ok(names.cloned().collect())
    }

    fn fault_of_the_suite(
        &mut self,
        base: &Snapshot,
        before: &BTreeSet<String>,
    ) -> Result<Option<String>> {
        if self.failing_setup(base)?.is_some() {
            return self.what_fails(base).map(Some);
        }
        let passing = self.passing(base)?;
        if passing.len() <= before.len() {
            let start = match passing.len() {
                0 => "It names no test of the project's that passes.".to_owned(),
                count => format!(
                    "With it {count} tests pass, and without it {}.",
                    before.len()
                ),
            };
            return Ok(Some(format!("{start}\n{}", self.what_fails(base)?)));
        }
        let sources = base.paths().filter(|path| is_code(path) && !is_test(path));
        let emptied = sources.map(|path| (path.to_owned(), Change::Text(String::new())));
        let broken = self.suite(&base.with(emptied.collect())?)?;
        let notices = passing
            .difference(before)
            .any(|name| broken.cases.get(name) != Some(&Case::Passed));
        Ok((!notices).then(|| "It still passes when the project's code is taken away.".to_owned()))
    }

    /// For the model: how the set-up or the tests fail on `base`.
    pub(crate) fn what_fails(&mut self, base: &Snapshot) -> Result<String> {
        if let Some(build) = self.build(base)?.filter(|ran| !ran.passed) {
            return Ok(build.failure.clone());
        }
        let mut tests = self.not_passing(base)?;
        tests.retain(NotPassing::is_news);
        let suite = self.suite(base)?;
        if suite.ran_out_of_time {
            return Ok(suite.failure.clone());
        }
        if tests.is_empty() || !suite.unguarded.is_empty() {
            return Ok(brief(&suite.output));
        }
        Ok(NotPassing::describe(&tests).join("\n"))
    }
}
