//! `ralph check`: an intent's examples and the project's tests, on a copy of the folder as it is.

use crate::checks::Checker;
use crate::code::results::Case;
use crate::code::toolchain::Toolchain;
use crate::event::Events;
use crate::work::Check;
use crate::{Intent, Project, ProjectSettings, Result};

#[derive(Debug, Clone, Default)]
pub struct FolderReport {
    /// Each example by name, and why it fails if it does.
    pub examples: Vec<(String, Option<String>)>,
    pub tests_passed: usize,
    pub tests_failed: Vec<String>,
    /// What the build or the tests printed, if they failed.
    pub failure: Option<String>,
}

impl FolderReport {
    pub fn is_empty(&self) -> bool {
        self.examples.is_empty() && self.tests_passed == 0 && self.tests_failed.is_empty()
    }

    pub fn passed(&self) -> bool {
        !self.is_empty()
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
    let tree = project.working_tree(folder.path())?;
    let site = project.site(settings, folder.path().join("site"), &Events::new(|_| ()))?;
    let mut checker = Checker::new(site, Toolchain::detect(&tree, Some(intent), settings))?;
    checker.require_tools(&tree)?;
    let mut report = FolderReport::default();
    for check in Check::of_blocks(&intent.blocks) {
        let ran = checker.run(&tree, &check)?;
        report
            .examples
            .push((check.name(), (!ran.passed).then(|| ran.failure.clone())));
    }
    let suite = checker.suite(&tree)?;
    report.tests_passed = suite
        .cases
        .values()
        .filter(|case| **case == Case::Passed)
        .count();
    report.tests_failed = suite
        .cases
        .iter()
        .filter(|(_, case)| **case == Case::Failed)
        .map(|(name, _)| name.clone())
        .collect();
    report.failure = checker
        .build(&tree)?
        .into_iter()
        .chain([suite])
        .find(|ran| !ran.passed)
        .map(|ran| ran.failure.clone());
    Ok(report)
}
