//! Turns the repository's past commits into tasks for `ralph bench`.
//!
//! A task is a new repository with the files of the commit's parent, and
//! no history. The commit's message is the intent,
//! and the commit's tests grade the result.

use std::collections::BTreeSet;
use std::path::Path;

use git2::build::CheckoutBuilder;
use git2::{Commit, Oid, Repository};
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

const INTENT_FILE: &str = "task.pasted.md";
const COMMITS_SEARCHED: usize = 500;
const MAX_FILES: usize = 8;
const MAX_LINES: usize = 300;
/// The folders of installed packages, which a task borrows from the checkout.
const PACKAGE_FOLDERS: [&str; 3] = [".venv", "venv", "node_modules"];

/// A past commit, prepared as a task for one run.
pub struct PastTask {
    /// The commit's parent, with the intent.
    pub project: Project,
    changes: SortedChanges,
    folder: TempDir,
}

/// What a commit changed, by the kind of file.
#[derive(Default)]
struct SortedChanges {
    /// Tests and their fixtures.
    tests: Changes,
    /// Source files and manifests.
    code: Changes,
    others: Changes,
}

impl SortedChanges {
    fn between(before: &Snapshot, after: &Snapshot) -> Result<Self> {
        let paths = after.changed_since(before);
        let test_text = text_of_tests(after, &paths);
        let mut sorted = Self::default();
        for path in paths {
            let change = after.copy_of(&path)?;
            if is_test(&path) || is_a_fixture(&path, &test_text) {
                sorted.tests.insert(path, change);
            } else if is_source(&path) || is_manifest(&path) {
                sorted.code.insert(path, change);
            } else {
                sorted.others.insert(path, change);
            }
        }
        Ok(sorted)
    }
}

/// The commits that may make a task, the newest first.
pub fn past_commits(project: &Project) -> Result<Vec<String>> {
    let git = project.git()?;
    let mut walk = git.revwalk()?;
    walk.push_head()?;
    let mut found = Vec::new();
    for id in walk.take(COMMITS_SEARCHED) {
        let commit = git.find_commit(id?)?;
        if may_make_a_task(git, &commit)? {
            found.push(commit.id().to_string());
        }
    }
    Ok(found)
}

/// Whether `commit` is small, changes both source and tests, and has a message that can be an intent.
fn may_make_a_task(git: &Repository, commit: &Commit) -> Result<bool> {
    let message = String::from_utf8_lossy(commit.message_bytes()).into_owned();
    if commit.parent_count() != 1 || Intent::parse(&[(INTENT_FILE.to_owned(), message)]).is_err() {
        return Ok(false);
    }
    let before = commit.parent(0)?.tree()?;
    let diff = git.diff_tree_to_tree(Some(&before), Some(&commit.tree()?), None)?;
    let paths: Vec<&str> = diff
        .deltas()
        .filter_map(|delta| delta.new_file().path()?.to_str())
        .collect();
    let changes_tests = paths.iter().any(|path| is_source(path) && is_test(path));
    let changes_code = paths.iter().any(|path| is_source(path) && !is_test(path));
    if paths.len() > MAX_FILES || !changes_tests || !changes_code {
        return Ok(false);
    }
    let stats = diff.stats()?;
    Ok(stats.insertions() + stats.deletions() <= MAX_LINES)
}

/// The text of the test files among `paths`.
fn text_of_tests(tree: &Snapshot, paths: &[String]) -> String {
    let tests = paths.iter().filter(|path| is_test(path));
    tests.filter_map(|path| tree.text(path)).collect()
}

/// Makes a repository at `root` whose only commit has the files of `tree`.
fn copy_without_history(project: &Project, tree: Oid, root: &Path) -> Result<()> {
    let copy = Repository::init(root)?;
    let mut options = CheckoutBuilder::new();
    options
        .target_dir(root)
        .update_index(false)
        .force()
        .recreate_missing(true);
    let git = project.git()?;
    git.checkout_tree(git.find_tree(tree)?.as_object(), Some(&mut options))?;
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
    for name in PACKAGE_FOLDERS {
        let installed = project.root.join(name);
        let link = root.join(name);
        if installed.exists() && !link.exists() {
            std::os::unix::fs::symlink(installed, link)?;
        }
    }
    Ok(())
}

/// Whether `path` is data or a helper that only tests use. `test_text` is the text of the commit's tests.
fn is_a_fixture(path: &str, test_text: &str) -> bool {
    let mut folders = path.rsplit('/').skip(1);
    let is_data = !is_source(path) && !is_manifest(path);
    folders.any(|folder| folder.starts_with("test"))
        || is_under(path, &["fixtures", "__fixtures__", "__snapshots__"])
        || file_name(path) == "conftest.py"
        || (is_data && has_word(test_text, file_name(path)))
}

/// A section for the intent that gives the new names that the commit's tests use. No model could guess those.
fn constraint_on_names(before: &Snapshot, after: &Snapshot) -> String {
    let paths = after.changed_since(before);
    let test_text = text_of_tests(after, &paths);
    let mut names = BTreeSet::new();
    for path in paths.into_iter().filter(|path| !is_test(path)) {
        let old = before.text(&path).unwrap_or_default();
        for piece in mutants::find_changes(&path, &old, &after.text(&path).unwrap_or_default()) {
            let own = identifiers(&piece.name).last().unwrap_or_default();
            if has_word(&test_text, own) && !has_word(&old, own) {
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
    /// Prepares the task in a temporary folder.
    pub fn new(project: &Project, commit: &str) -> Result<Self> {
        let git = project.git()?;
        let commit = git.find_commit(commit.parse()?)?;
        let after = Snapshot::from_commit(git, commit.id(), "")?;
        let before = after.at_commit(commit.parent_id(0)?)?;
        let changes = SortedChanges::between(&before, &after)?;

        let folder = tempfile::tempdir()?;
        let root = folder.path().canonicalize()?.join("project");
        copy_without_history(project, before.id(), &root)?;
        let intent = root.with_file_name(INTENT_FILE);
        let message = String::from_utf8_lossy(commit.message_bytes());
        let constraint = constraint_on_names(&before, &after);
        std::fs::write(&intent, format!("{}\n{constraint}", message.trim()))?;
        let environment = Environment {
            data: root.with_file_name("data"),
            folder: root,
            ..project.environment.clone()
        };
        let mut copy = Project::open(environment, &[intent])?;
        copy.hidden = installed_copies(&before, &project.root, &project.environment);
        Ok(Self {
            project: copy,
            changes,
            folder,
        })
    }

    /// The tests that pass with the commit. `None` if they all pass without its code too, so that they grade nothing.
    pub fn grading_tests(&self, settings: &ProjectSettings) -> Result<Option<BTreeSet<String>>> {
        let parent = self.parent()?;
        let with_code = parent.with_changes(self.changes.code.clone())?;
        let mut passing = self.passing_tests(&with_code, settings)?;
        // A grading test must pass both with and without the commit's other files, which no model could guess.
        if !self.changes.others.is_empty() {
            let with_all = with_code.with_changes(self.changes.others.clone())?;
            passing = &passing & &self.passing_tests(&with_all, settings)?;
        }
        let is_a_task =
            !passing.is_empty() && !passing.is_subset(&self.passing_tests(&parent, settings)?);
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
        Ok(graders.is_subset(&self.passing_tests(&work, settings)?))
    }

    fn parent(&self) -> Result<Snapshot> {
        let git = self.project.git()?;
        Snapshot::from_commit(git, git.refname_to_id("HEAD")?, "")
    }

    /// The tests that pass on `tree`, with the test files of the commit in place of its own.
    fn passing_tests(
        &self,
        tree: &Snapshot,
        settings: &ProjectSettings,
    ) -> Result<BTreeSet<String>> {
        let parent = self.parent()?;
        let mut own_tests = tree.changed_since(&parent);
        own_tests.retain(|path| is_test(path));
        let tree = tree
            .with_files_from(&parent, own_tests.iter().map(String::as_str))?
            .with_changes(self.changes.tests.clone())?;
        let site = site::create(
            &self.project,
            settings,
            &parent,
            self.folder.path().join("grading"),
            &Events::silent(),
        )?;
        let suite = Checker::new(site, Toolchain::detect(&tree, None, settings))?.suite(&tree)?;
        let passed = suite
            .cases
            .iter()
            .filter(|(_, case)| **case == TestOutcome::Passed);
        Ok(passed.map(|(name, _)| name.clone()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fixture_is_known_by_its_folder_or_by_a_test_that_names_it() {
        let table = [
            ("testdata/a.json", true),
            ("src/__snapshots__/a.snap", true),
            ("conftest.py", true),
            ("data/prices.csv", true),
            ("data/other.csv", false),
            ("calc.py", false),
        ];
        for (path, expected) in table {
            assert_eq!(
                is_a_fixture(path, "load('prices.csv', 'calc.py')"),
                expected,
                "{path}"
            );
        }
    }
}
