//! `ralph check`: an intent's examples and the project's tests, on a copy of the folder as it is.

use super::site;
use crate::checks::{self, Checker, NotPassing};
use crate::code::results::TestOutcome;
use crate::code::toolchain::Toolchain;
use crate::event::Events;
use crate::work::Check;
use crate::workspace::Snapshot;
use crate::{Error, Intent, Project, ProjectSettings, Result};

#[derive(Debug, Clone, Default)]
pub struct FolderReport {
    /// Each example by name, and why it fails if it does.
    pub examples: Vec<(String, Option<String>)>,
    pub tests_passed: usize,
    /// The tests that fail, and those that are skipped for what the sandbox withholds.
    pub not_passing: Vec<NotPassing>,
    /// Each suite that cannot run, with the reason.
    pub unguarded: Vec<String>,
    /// What the build or the tests printed, if they failed.
    pub failure: Option<String>,
    /// What else the user should know, such as an install that failed.
    pub warnings: Vec<String>,
}

impl FolderReport {
    pub fn tests_failed(&self) -> impl Iterator<Item = &NotPassing> {
        self.not_passing.iter().filter(|test| !test.is_skipped)
    }

    pub fn is_empty(&self) -> bool {
        self.examples.is_empty() && self.tests_passed == 0 && self.not_passing.is_empty()
    }

    pub fn passed(&self) -> bool {
        (!self.examples.is_empty() || self.tests_passed > 0)
            && self.failure.is_none()
            && self.examples.iter().all(|(_, failure)| failure.is_none())
    }
}

pub fn check_folder(
    project: &Project,
    intent: &Intent,
    settings: &ProjectSettings,
) -> Result<FolderReport> {
    let folder = tempfile::tempdir()?;
    let tree = site::working_tree(project, folder.path())?;
    let (events, warnings) = Events::keeping_warnings();
    let site = site::create(
        project,
        settings,
        &tree,
        folder.path().join("site"),
        &events,
    )?;
    let mut checker = Checker::new(site, Toolchain::detect(&tree, Some(intent), settings))?;
    let report = checks::tools::require(&mut checker, &tree)
        .and_then(|()| report_on(&mut checker, &tree, Some(intent)));
    with_warnings(report, warnings.take())
}

/// An install that failed may be why a tool is missing, so an error gets the warnings too.
pub(super) fn with_warnings(
    report: Result<FolderReport>,
    mut warnings: Vec<String>,
) -> Result<FolderReport> {
    match report {
        Ok(report) => {
            warnings.extend(report.warnings);
            Ok(FolderReport { warnings, ..report })
        }
        Err(error) => {
            warnings.insert(0, error.message);
            Err(Error {
                message: warnings.join("\n"),
                ..error
            })
        }
    }
}

/// Runs the examples of `intent` and the project's tests, as a run would before its first step.
pub(super) fn report_on(
    checker: &mut Checker,
    tree: &Snapshot,
    intent: Option<&Intent>,
) -> Result<FolderReport> {
    let mut report = FolderReport::default();
    if let Some(found) = checks::proposed_settings::try_build_script(checker, tree, intent)? {
        let line = found.as_toml();
        report.warnings.push(format!(
            "the checks need the project's build, so it ran first. To save the search, put this in ralph.toml: {line}"
        ));
    }
    for check in intent
        .iter()
        .flat_map(|intent| Check::from_blocks(&intent.example_blocks))
    {
        let ran = checker.run(tree, &check)?;
        report
            .examples
            .push((check.name(), (!ran.passed).then(|| ran.failure.clone())));
    }
    let suite = checker.suite(tree)?;
    let passed = suite
        .cases
        .values()
        .filter(|case| **case == TestOutcome::Passed);
    report.tests_passed = passed.count();
    report.not_passing = checks::suites::not_passing::list(checker, tree)?;
    report.not_passing.retain(NotPassing::is_worth_reporting);
    report.unguarded = suite
        .unrunnable
        .iter()
        .map(|suite| suite.reason.clone())
        .collect();
    report.failure = checks::build::run(checker, tree)?
        .into_iter()
        .chain([suite])
        .find(|ran| !ran.passed)
        .map(|ran| ran.failure.clone());
    Ok(report)
}
