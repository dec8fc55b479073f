//! `ralph check`: runs an intent's examples and the project's tests on a copy of the folder, with no model.

use super::site;
use crate::checks::suites::not_passing;
use crate::checks::{Checker, NotPassing, build, proposed_settings, tools};
use crate::code::results::TestOutcome;
use crate::code::toolchain::Toolchain;
use crate::event::Events;
use crate::work::Check;
use crate::workspace::Snapshot;
use crate::{Error, Intent, Project, ProjectSettings, Result};

/// The results of the examples and tests on one tree.
#[derive(Debug, Clone, Default)]
pub struct FolderReport {
    /// Each example by name, and why it fails if it does.
    pub examples: Vec<(String, Option<String>)>,
    pub tests_passed: usize,
    /// The tests that fail, and those that are skipped because the sandbox lacks something.
    pub not_passing: Vec<NotPassing>,
    /// Each suite that cannot run, with the reason.
    pub unrunnable_suites: Vec<String>,
    /// What the build or the tests printed, if they failed.
    pub failure: Option<String>,
    /// What else the user should know, such as an install that failed.
    pub warnings: Vec<String>,
}

impl FolderReport {
    pub fn tests_failed(&self) -> impl Iterator<Item = &NotPassing> {
        self.not_passing.iter().filter(|test| !test.is_skipped)
    }

    /// Whether there was nothing to run.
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
    let report = tools::require(&mut checker, &tree)
        .and_then(|()| run_all_checks(&mut checker, &tree, Some(intent)));
    with_warnings(report, warnings.take())
}

/// Adds `warnings` to a report. An error gets them too, since a failed install may be why a tool is missing.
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
pub(super) fn run_all_checks(
    checker: &mut Checker,
    tree: &Snapshot,
    intent: Option<&Intent>,
) -> Result<FolderReport> {
    let mut report = FolderReport::default();
    if let Some(found) = proposed_settings::try_build_script(checker, tree, intent)? {
        let line = found.as_toml();
        report.warnings.push(format!(
            "the checks need the project's build, so it ran first. To skip this search next time, put this in ralph.toml: {line}"
        ));
    }
    let blocks = intent.map_or(&[][..], |intent| &intent.example_blocks);
    for check in Check::from_blocks(blocks) {
        let result = checker.run(tree, &check)?;
        let failure = (!result.passed).then(|| result.failure.clone());
        report.examples.push((check.name(), failure));
    }
    let suite = checker.suite(tree)?;
    let passed = suite
        .cases
        .values()
        .filter(|case| **case == TestOutcome::Passed);
    report.tests_passed = passed.count();
    report.not_passing = not_passing::list(checker, tree)?;
    report.not_passing.retain(NotPassing::is_worth_reporting);
    report.unrunnable_suites = suite
        .unrunnable
        .iter()
        .map(|suite| suite.reason.clone())
        .collect();
    if let Some(build) = build::run(checker, tree)?
        && !build.passed
    {
        report.failure = Some(build.failure.clone());
    } else if !suite.passed {
        report.failure = Some(suite.failure.clone());
    }
    Ok(report)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_passes_only_if_something_ran_and_nothing_failed() {
        // How the example fails if there is one, how many tests pass, and how the suite fails.
        let table = [
            (None, 0, None, false),
            (None, 1, None, true),
            (Some(None), 0, None, true),
            (Some(Some("3 != 4")), 1, None, false),
            (Some(None), 1, Some("1 failed"), false),
        ];
        for (example, tests_passed, failure, expected) in table {
            let example = example
                .map(|failure: Option<&str>| ("f(1)".to_owned(), failure.map(str::to_owned)));
            let report = FolderReport {
                examples: Vec::from_iter(example),
                tests_passed,
                failure: failure.map(str::to_owned),
                ..FolderReport::default()
            };
            assert_eq!(report.passed(), expected, "{report:?}");
        }
    }
}
