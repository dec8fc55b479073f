//! Describes a project and tries its tools, for `ralph discover` and `ralph doctor`.

use std::collections::BTreeSet;
use std::path::Path;

use super::check::{run_all_checks, with_warnings};
use super::{FolderReport, Project, site};
use crate::checks::{Checker, hooks, tools};
use crate::code::is_source;
use crate::code::toolchain::Toolchain;
use crate::event::Events;
use crate::workspace::{self, Identity, Snapshot};
use crate::{Intent, ProjectSettings, Result};

const MAX_LAYOUT_ENTRIES: usize = 12;

/// What a project's files show about it. Nothing is run to find this out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Survey {
    pub language: Option<String>,
    /// Known only if the project has tests.
    pub test_runner: Option<String>,
    /// The top-level files and folders that hold code.
    pub layout: Vec<String>,
}

/// The files of the last commit, or else of the folder.
fn current_tree(project: &Project, temporary: &Path) -> Result<Snapshot> {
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
        let suites = toolchain.suites_with_commands(&tree);
        Ok(Survey {
            language: toolchain.language.map(|language| language.name.to_owned()),
            test_runner: suites.into_iter().next().map(|(suite, _)| suite.name),
            layout: top_level_code(&tree),
        })
    }
}

/// The top-level files and folders that hold code. A folder's name ends in `/`.
fn top_level_code(tree: &Snapshot) -> Vec<String> {
    let mut entries = BTreeSet::new();
    for path in tree.paths().filter(|path| is_source(path)) {
        let first_part = path.split_inclusive('/').next().unwrap_or(path);
        entries.insert(first_part.to_owned());
    }
    entries.into_iter().take(MAX_LAYOUT_ENTRIES).collect()
}

/// Fails if Ralph cannot work in the repository. Returns the name and address that commits would have.
pub fn check_git(project: &Project) -> Result<String> {
    let identity =
        Identity::from_git_settings(project.repository.as_deref(), &project.environment)?;
    if let Some(git) = &project.repository {
        workspace::require_supported_repository(git)?;
    }
    Ok(format!("{} <{}>", identity.name, identity.email))
}

/// Tries each tool that the project needs in the sandbox, and returns their names.
pub fn check_tools(project: &Project, settings: &ProjectSettings) -> Result<Vec<String>> {
    let temporary = tempfile::tempdir()?;
    let tree = current_tree(project, temporary.path())?;
    let intent = Intent::load(&project.intents).ok();
    let toolchain = Toolchain::detect(&tree, intent.as_ref(), settings);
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
    let tried = tools::require(&mut Checker::new(site, toolchain)?, &tree);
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
    let identity = Identity::from_git_settings(Some(git), &project.environment)?;
    hooks::require_working(&mut checker, &identity, head, &tree)?;
    let report = run_all_checks(&mut checker, &tree, None);
    with_warnings(report, warnings.take())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layout_has_each_top_level_entry_with_code_once() {
        let paths = ["main.py", "src/a.py", "src/deep/b.py", "docs/guide.md"];
        let (_folder, tree) = crate::tree_of(&paths.map(|path| (path, "x = 1\n")));
        assert_eq!(top_level_code(&tree), ["main.py", "src/"]);
    }
}
