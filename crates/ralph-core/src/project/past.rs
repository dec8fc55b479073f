//! The repository's own past commits as tasks for a model. Each is tried in a repository of its
//! own, which holds the commit's parent and no history.

use std::collections::BTreeSet;
use std::path::Path;

use git2::build::CheckoutBuilder;
use git2::{Oid, Repository};
use tempfile::TempDir;

use super::installed::installed_copies;
use super::{Project, site};
use crate::checks::Checker;
use crate::code::manifests::is_manifest;
use crate::code::results::TestOutcome;
use crate::code::toolchain::Toolchain;
use crate::code::{is_source, is_test, mutants};
use crate::event::Events;
use crate::paths::is_under;
use crate::text::{file_name, has_word, identifiers};
use crate::workspace::{Changes, Snapshot};
use crate::{Environment, Intent, ProjectSettings, Result, Run};

const INTENT: &str = "task.pasted.md";
const COMMITS_SEARCHED: usize = 500;
const MOST_FILES: usize = 8;
const MOST_LINES: usize = 300;
/// The folders of installed packages, which a task borrows from the checkout.
const INSTALLED: [&str; 3] = [".venv", "venv", "node_modules"];

/// A past commit, laid out for one run.
pub struct PastTask {
    /// The commit's parent, with the intent.
    pub project: Project,
    /// What the commit did to the tests and their fixtures.
    tests: Changes,
    /// What it did to the source and the manifests, and to all other files.
    code: Changes,
    others: Changes,
    folder: TempDir,
}

/// The commits of a reviewable size that change both source and tests, the newest first.
pub fn past_commits(project: &Project) -> Result<Vec<String>> {
    let git = project.git()?;
    let mut walk = git.revwalk()?;
    walk.push_head()?;
    let mut found = Vec::new();
    for id in walk.take(COMMITS_SEARCHED) {
        let commit = git.find_commit(id?)?;
        let message = String::from_utf8_lossy(commit.message_bytes()).into_owned();
        if commit.parent_count() != 1 || Intent::parse(&[(INTENT.to_owned(), message)]).is_err() {
            continue;
        }
        let diff = git.diff_tree_to_tree(
            Some(&commit.parent(0)?.tree()?),
            Some(&commit.tree()?),
            None,
        )?;
        let paths: Vec<&str> = diff
            .deltas()
            .filter_map(|delta| delta.new_file().path()?.to_str())
            .collect();
        let changes = |tests: bool| {
            paths
                .iter()
                .any(|path| is_source(path) && is_test(path) == tests)
        };
        if paths.len() <= MOST_FILES && changes(true) && changes(false) {
            let lines = diff.stats()?;
            if lines.insertions() + lines.deletions() <= MOST_LINES {
                found.push(commit.id().to_string());
            }
        }
    }
    Ok(found)
}

fn lay_out(project: &Project, commit: &str) -> Result<PastTask> {
    let git = project.git()?;
    let commit = git.find_commit(commit.parse()?)?;
    let after = Snapshot::from_commit(git, commit.id(), "")?;
    let before = after.at_commit(commit.parent_id(0)?)?;
    let mut tests = Changes::new();
    let mut code = Changes::new();
    let mut others = Changes::new();
    let paths = after.changed_since(&before);
    let tested: String = paths
        .iter()
        .filter(|path| is_test(path))
        .filter_map(|path| after.text(path))
        .collect();
    for path in paths {
        let change = after.copy_of(&path)?;
        if is_test(&path) || is_a_fixture(&path, &tested) {
            tests.insert(path, change);
        } else if is_source(&path) || is_manifest(&path) {
            code.insert(path, change);
        } else {
            others.insert(path, change);
        }
    }

    let folder = tempfile::tempdir()?;
    let root = folder.path().canonicalize()?.join("project");
    copy_without_history(project, before.id(), &root)?;
    let intent = root.with_file_name(INTENT);
    let message = String::from_utf8_lossy(commit.message_bytes());
    std::fs::write(
        &intent,
        format!("{}\n{}", message.trim(), called_by_tests(&before, &after)),
    )?;
    let environment = Environment {
        folder: root.clone(),
        data: root.with_file_name("data"),
        ..project.environment.clone()
    };
    let mut copy = Project::open(environment, &[intent])?;
    copy.hidden = installed_copies(&before, &project.root, &project.environment);
    Ok(PastTask {
        project: copy,
        tests,
        code,
        others,
        folder,
    })
}

fn copy_without_history(project: &Project, tree: Oid, root: &Path) -> Result<()> {
    let copy = Repository::init(root)?;
    let mut options = CheckoutBuilder::new();
    options
        .target_dir(root)
        .update_index(false)
        .force()
        .recreate_missing(true);
    project.git()?.checkout_tree(
        project.git()?.find_tree(tree)?.as_object(),
        Some(&mut options),
    )?;
    let mut index = copy.index()?;
    index.add_all(["*"], git2::IndexAddOption::FORCE, None)?;
    index.write()?;
    copy.config()?.set_str("user.name", "Ralph")?;
    copy.config()?.set_str("user.email", "ralph@localhost")?;
    copy.config()?.set_bool("commit.gpgsign", false)?;
    let author = copy.signature()?;
    copy.commit(
        Some("HEAD"),
        &author,
        &author,
        "The project\n",
        &copy.find_tree(index.write_tree()?)?,
        &[],
    )?;
    for name in INSTALLED
        .iter()
        .filter(|name| project.root.join(name).exists() && !root.join(name).exists())
    {
        std::os::unix::fs::symlink(project.root.join(name), root.join(name))?;
    }
    Ok(())
}

/// Data or a helper that only tests use. `tested` is the text of the commit's tests.
fn is_a_fixture(path: &str, tested: &str) -> bool {
    let mut folders = path.rsplit('/').skip(1);
    folders.any(|folder| folder.starts_with("test"))
        || is_under(path, &["fixtures", "__fixtures__", "__snapshots__"])
        || file_name(path) == "conftest.py"
        || !is_source(path) && !is_manifest(path) && has_word(tested, file_name(path))
}

/// A sentence with the new names that the commit's tests use, which no model could guess.
fn called_by_tests(before: &Snapshot, after: &Snapshot) -> String {
    let (tests, sources): (Vec<String>, Vec<String>) = after
        .changed_since(before)
        .into_iter()
        .partition(|path| is_test(path));
    let tested: String = tests.iter().filter_map(|path| after.text(path)).collect();
    let mut names = BTreeSet::new();
    for path in sources {
        let old = before.text(&path).unwrap_or_default();
        for piece in mutants::find_changes(&path, &old, &after.text(&path).unwrap_or_default()) {
            let own = identifiers(&piece.name).last().unwrap_or_default();
            if has_word(&tested, own) && !has_word(&old, own) {
                names.insert(format!("`{}` in `{path}`", piece.name));
            }
        }
    }
    if names.is_empty() {
        return String::new();
    }
    format!(
        "\n## Constraints\n\n- Name the new code {}.\n",
        Vec::from_iter(names).join(" and ")
    )
}

impl PastTask {
    pub fn new(project: &Project, commit: &str) -> Result<Self> {
        lay_out(project, commit)
    }

    /// The tests that pass with the commit. `None` if they all pass without its code too, so that it is no task.
    pub fn grading_tests(&self, settings: &ProjectSettings) -> Result<Option<BTreeSet<String>>> {
        let parent = self.parent()?;
        let with_code = parent.with_changes(self.code.clone())?;
        let mut passing = self.passing(&with_code, settings)?;
        // A test that needs another of its files would fail a right model, which cannot guess that file.
        if !self.others.is_empty() {
            passing = &passing
                & &self.passing(&with_code.with_changes(self.others.clone())?, settings)?;
        }
        let is_a_task =
            !passing.is_empty() && !passing.is_subset(&self.passing(&parent, settings)?);
        Ok(is_a_task.then_some(passing))
    }

    /// Whether all of `graders` pass on what `run` committed.
    pub fn is_solved_by(
        &self,
        run: &Run,
        graders: &BTreeSet<String>,
        settings: &ProjectSettings,
    ) -> Result<bool> {
        let work = self.parent()?.at_commit(run.git.head.parse()?)?;
        Ok(graders.is_subset(&self.passing(&work, settings)?))
    }

    fn parent(&self) -> Result<Snapshot> {
        let git = self.project.git()?;
        Snapshot::from_commit(git, git.refname_to_id("HEAD")?, "")
    }

    /// The tests that pass on `tree`, with the test files of the commit in place of its own.
    fn passing(&self, tree: &Snapshot, settings: &ProjectSettings) -> Result<BTreeSet<String>> {
        let parent = self.parent()?;
        let own_tests = tree
            .changed_since(&parent)
            .into_iter()
            .filter(|path| is_test(path))
            .collect::<Vec<_>>();
        let tree = tree
            .with_files_from(&parent, own_tests.iter().map(String::as_str))?
            .with_changes(self.tests.clone())?;
        let site = site::create(
            &self.project,
            settings,
            &parent,
            self.folder.path().join("grading"),
            &Events::new(|_| ()),
        )?;
        let suite = Checker::new(site, Toolchain::detect(&tree, None, settings))?.suite(&tree)?;
        let passed = suite
            .cases
            .iter()
            .filter(|(_, case)| **case == TestOutcome::Passed);
        Ok(passed.map(|(name, _)| name.clone()).collect())
    }
}
