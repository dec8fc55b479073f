//! What can be told of a project by looking, for `discover` and `doctor`.

use std::collections::BTreeSet;

use super::check::{report_on, with_warnings};
use super::{FolderReport, Project};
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

impl Project {
    fn tree(&self, temporary: &std::path::Path) -> Result<Snapshot> {
        match self
            .repository
            .as_ref()
            .map(|repository| workspace::head_commit(repository))
            .transpose()?
            .flatten()
            .zip(self.repository.as_ref())
        {
            Some((head, repository)) => Snapshot::of_commit(repository, head, &self.prefix()),
            None => self.working_tree(temporary),
        }
    }

    pub fn survey(&self, settings: &ProjectSettings) -> Result<Survey> {
        let temporary = tempfile::tempdir()?;
        let tree = self.tree(temporary.path())?;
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
                .suites(&tree)
                .into_iter()
                .next()
                .map(|(suite, _)| suite.name),
            layout: layout.into_iter().take(12).collect(),
        })
    }

    /// Who would commit, if the repository is one that Ralph can work in.
    pub fn check_git(&self) -> Result<String> {
        let identity = Identity::find(self.repository.as_deref(), &self.environment)?;
        self.repository
            .as_deref()
            .map(workspace::refuse_unsupported)
            .transpose()?;
        Ok(format!("{} <{}>", identity.name, identity.email))
    }

    /// The tools that the project needs, each of which ran in the sandbox.
    pub fn check_tools(&self, settings: &ProjectSettings) -> Result<Vec<String>> {
        let temporary = tempfile::tempdir()?;
        let tree = self.tree(temporary.path())?;
        let toolchain =
            Toolchain::detect(&tree, Intent::load(&self.intents).ok().as_ref(), settings);
        let names = toolchain
            .needs()
            .into_iter()
            .map(|(_, name, _)| name)
            .collect();
        let (events, warnings) = Events::keeping_warnings();
        let site = self.site(settings, &tree, temporary.path().join("site"), &events)?;
        let tried = checks::tools::require(&mut Checker::new(site, toolchain)?, &tree);
        with_warnings(tried.map(|()| FolderReport::default()), warnings.take())?;
        Ok(names)
    }

    /// Runs the hooks and the tests on the last commit, as a run would.
    pub fn check_base(&self, settings: &ProjectSettings) -> Result<FolderReport> {
        let Some(git) = &self.repository else {
            return Ok(FolderReport::default());
        };
        let Some(head) = workspace::head_commit(git)? else {
            return Ok(FolderReport::default());
        };
        let temporary = tempfile::tempdir()?;
        let tree = Snapshot::of_commit(git, head, &self.prefix())?;
        let (events, warnings) = Events::keeping_warnings();
        let site = self.site(settings, &tree, temporary.path().join("site"), &events)?;
        let mut checker = Checker::new(site, Toolchain::detect(&tree, None, settings))?;
        checks::hooks::require_working(
            &mut checker,
            &Identity::find(Some(git), &self.environment)?,
            head,
            &tree,
        )?;
        let report = report_on(&mut checker, &tree, None);
        with_warnings(report, warnings.take())
    }
}
