//! What can be told of a project by looking, for `discover` and `doctor`.

use std::collections::BTreeSet;

use super::check::{report_on, with_warnings};
use super::{FolderReport, Project, site};
use crate::checks::{self, Checker};
use crate::code::is_source;
use crate::code::toolchain::Toolchain;
use crate::event::Events;
use crate::workspace::{self, Identity, Snapshot};
use crate::{Intent, ProjectSettings, Result};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Survey {
    pub language: Option<String>,
    /// Known only if the project has tests.
    pub test_runner: Option<String>,
    /// The top-level files and folders that hold code.
    pub layout: Vec<String>,
}

/// The files of the last commit, or else of the folder.
fn current_tree(project: &Project, temporary: &std::path::Path) -> Result<Snapshot> {
    if let Some(git) = &project.repository
        && let Some(head) = workspace::head_commit(git)?
    {
        return Snapshot::from_commit(git, head, &project.prefix());
    }
    site::working_tree(project, temporary)
}

impl Survey {
    pub fn new(project: &Project, settings: &ProjectSettings) -> Result<Survey> {
        let temporary = tempfile::tempdir()?;
        let tree = current_tree(project, temporary.path())?;
        let toolchain = Toolchain::detect(&tree, None, settings);
        let top = |path: &str| path.split_inclusive('/').next().unwrap_or(path).to_owned();
        let layout: BTreeSet<String> = tree
            .paths()
            .filter(|path| is_source(path))
            .map(top)
            .collect();
        Ok(Survey {
            language: toolchain.language.map(|language| language.name.to_owned()),
            test_runner: toolchain
                .suites_with_commands(&tree)
                .into_iter()
                .next()
                .map(|(suite, _)| suite.name),
            layout: layout.into_iter().take(12).collect(),
        })
    }
}

/// Who would commit, if the repository is one that Ralph can work in.
pub fn check_git(project: &Project) -> Result<String> {
    let identity =
        Identity::from_git_settings(project.repository.as_deref(), &project.environment)?;
    if let Some(git) = &project.repository {
        workspace::require_supported_repository(git)?;
    }
    Ok(format!("{} <{}>", identity.name, identity.email))
}

/// The tools that the project needs, each of which ran in the sandbox.
pub fn check_tools(project: &Project, settings: &ProjectSettings) -> Result<Vec<String>> {
    let temporary = tempfile::tempdir()?;
    let tree = current_tree(project, temporary.path())?;
    let toolchain = Toolchain::detect(
        &tree,
        Intent::load(&project.intents).ok().as_ref(),
        settings,
    );
    let names = toolchain
        .required_tools()
        .into_iter()
        .map(|(_, name, _)| name)
        .collect();
    let (events, warnings) = Events::keeping_warnings();
    let site = site::create(
        project,
        settings,
        &tree,
        temporary.path().join("site"),
        &events,
    )?;
    let tried = checks::tools::require(&mut Checker::new(site, toolchain)?, &tree);
    with_warnings(tried.map(|()| FolderReport::default()), warnings.take())?;
    Ok(names)
}

/// Runs the hooks and the tests on the last commit, as a run would.
pub fn check_last_commit(project: &Project, settings: &ProjectSettings) -> Result<FolderReport> {
    let Some(git) = &project.repository else {
        return Ok(FolderReport::default());
    };
    let Some(head) = workspace::head_commit(git)? else {
        return Ok(FolderReport::default());
    };
    let temporary = tempfile::tempdir()?;
    let tree = Snapshot::from_commit(git, head, &project.prefix())?;
    let (events, warnings) = Events::keeping_warnings();
    let site = site::create(
        project,
        settings,
        &tree,
        temporary.path().join("site"),
        &events,
    )?;
    let mut checker = Checker::new(site, Toolchain::detect(&tree, None, settings))?;
    checks::hooks::require_working(
        &mut checker,
        &Identity::from_git_settings(Some(git), &project.environment)?,
        head,
        &tree,
    )?;
    let report = report_on(&mut checker, &tree, None);
    with_warnings(report, warnings.take())
}
