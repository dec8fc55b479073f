//! Finds out what a candidate does to the tests that were there before it.

use super::diff::{ChangedFile, Diff};
use super::renames::Renames;
use crate::code::{is_result_of, is_test, list_test_cases};
use crate::state::NotableChange;
use crate::text::{has_word, stem};
use crate::workspace::Snapshot;
use crate::{Intent, Result};

pub(super) struct TestCase {
    /// The name, qualified by its class.
    pub name: String,
    /// The name that its runner reports.
    pub title: String,
    /// Without white space.
    pub code: String,
    /// The decorators above it, as written.
    decorators: String,
}

impl TestCase {
    /// Whether it is `old` with further rows in a decorator's table of inputs.
    fn extends(&self, old: &Self) -> bool {
        let function = |case: &Self| case.code[squeezed_length(&case.decorators)..].to_owned();
        let count = |case: &Self| {
            case.decorators
                .lines()
                .filter(|line| line.trim_start().starts_with('@'))
                .count()
        };
        function(self) == function(old)
            && count(self) == count(old)
            && only_adds(&old.decorators, &self.decorators, &Renames::default())
    }
}

fn squeezed_length(text: &str) -> usize {
    text.split_whitespace().map(str::len).sum()
}

/// The cases of a file, in the form in which two versions of it are compared.
pub(super) fn cases(path: &str, source: &str) -> Vec<TestCase> {
    let mut cases = Vec::new();
    for case in list_test_cases(path, source) {
        let code = &source[case.code];
        // Outside a test file, only an attribute makes a function a test.
        if !is_test(path) && !code.contains("test]") {
            continue;
        }
        let above = code.split_once(&format!("def {}(", case.name));
        cases.push(TestCase {
            name: case.full_name,
            title: case.name,
            code: code.split_whitespace().collect(),
            decorators: above.map_or("", |(above, _)| above).to_owned(),
        });
    }
    cases
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TestChange {
    /// The test asserts what it did before, but is in another file or follows a rename.
    Moved,
    Rewritten,
    Removed,
    /// The test was removed together with a name or a file that it used.
    Orphaned,
}

/// An old test that a candidate changes. With no name and title, it is the file's lines outside any test case.
pub(super) struct ChangedTest {
    pub path: String,
    /// The name, qualified by its class.
    pub name: String,
    /// The name that its runner reports.
    pub title: String,
    pub change: TestChange,
}

impl ChangedTest {
    /// What the user must be told, if the test is theirs and its meaning may have changed.
    pub(super) fn as_notable_change(&self, base: &Snapshot) -> Option<NotableChange> {
        let is_the_users = base.text(&self.path).is_some() && self.code_in(base).is_some();
        if !is_the_users || self.change == TestChange::Moved {
            return None;
        }
        Some(NotableChange::Test {
            path: self.path.clone(),
            name: self.name.clone(),
            title: self.title.clone(),
        })
    }

    /// The test's code in `tree`, without white space.
    pub(super) fn code_in(&self, tree: &Snapshot) -> Option<String> {
        let source = tree.text(&self.path).unwrap_or_default();
        if self.name.is_empty() {
            return Some(source.split_whitespace().collect());
        }
        let mut cases = cases(&self.path, &source).into_iter();
        Some(cases.find(|case| case.name == self.name)?.code)
    }

    /// Whether the result that the runner calls `result_name` belongs to this test.
    pub(super) fn has_result(&self, result_name: &str) -> bool {
        match self.title.as_str() {
            "" => has_word(result_name, stem(&self.path)),
            title => is_result_of(result_name, title),
        }
    }

    pub(super) fn may_change_under(&self, intent: &Intent) -> bool {
        intent.lets_test_change(&self.path, &self.name, &self.title)
    }
}

/// A test case in one of the candidate's changed files.
struct NewCase<'a> {
    path: &'a str,
    case: TestCase,
}

/// The old tests that `diff` changes or removes. `rewritten_paths` are the files that were rewritten without
/// sight of the candidate. `removed_names` are the modules and public names that the candidate takes away.
pub(super) fn find_changed(
    diff: &Diff,
    renames: &Renames,
    rewritten_paths: &[String],
    removed_names: &[String],
) -> Vec<ChangedTest> {
    let mut new_cases = Vec::new();
    for ChangedFile { path, after, .. } in diff.files() {
        new_cases.extend(
            cases(path, &after)
                .into_iter()
                .map(|case| NewCase { path, case }),
        );
    }
    let old_paths = diff.candidate.renames_since(diff.parent);
    let mut changed = Vec::new();
    for file in diff.files() {
        let path = file.path;
        let old_cases = cases(path, &file.before);
        let mut has_changed_case = false;
        for case in &old_cases {
            if let Some(change) = classify(case, &file, &new_cases, renames, removed_names) {
                has_changed_case = true;
                changed.push(ChangedTest {
                    path: path.to_owned(),
                    name: case.name.clone(),
                    title: case.title.clone(),
                    change,
                });
            }
        }
        // A script of assertions or a test's data may only gain lines. So may a file whose helpers were rewritten.
        let was_rewritten = rewritten_paths.iter().any(|rewritten| rewritten == path);
        let must_keep_its_lines =
            is_test(path) && (old_cases.is_empty() || was_rewritten && !has_changed_case);
        if !must_keep_its_lines {
            continue;
        }
        let new_path = old_paths.iter().find(|(_, old_path)| *old_path == path);
        let moved_text = new_path.and_then(|(new_path, _)| diff.candidate.text(new_path));
        if !only_adds(
            &file.before,
            moved_text.as_ref().unwrap_or(&file.after),
            renames,
        ) {
            changed.push(changed_lines(&file, removed_names));
        }
    }
    changed
}

/// What became of the `old` case of `file`. `None` if it is unchanged, or has only gained inputs.
fn classify(
    old: &TestCase,
    file: &ChangedFile,
    new_cases: &[NewCase],
    renames: &Renames,
    removed_names: &[String],
) -> Option<TestChange> {
    let in_same_file: Vec<&TestCase> = new_cases
        .iter()
        .filter(|new| new.path == file.path)
        .map(|new| &new.case)
        .collect();
    if in_same_file
        .iter()
        .any(|new| new.code == old.code || new.extends(old))
    {
        return None;
    }
    let old_code = renames.blanked(&old.code);
    if new_cases
        .iter()
        .any(|new| renames.blanked(&new.case.code) == old_code)
    {
        return Some(TestChange::Moved);
    }
    if in_same_file.iter().any(|new| new.name == old.name) {
        return Some(TestChange::Rewritten);
    }
    // A case's code has no white space, so whole words can be looked for only in the file.
    let has_a_removed_name = removed_names.iter().any(|name| old.code.contains(name));
    if has_a_removed_name && uses_any(&file.before, removed_names) {
        return Some(TestChange::Orphaned);
    }
    Some(TestChange::Removed)
}

fn changed_lines(file: &ChangedFile, removed_names: &[String]) -> ChangedTest {
    let change = if file.after.is_empty() && uses_any(&file.before, removed_names) {
        TestChange::Orphaned
    } else {
        TestChange::Rewritten
    };
    ChangedTest {
        path: file.path.to_owned(),
        name: String::new(),
        title: String::new(),
        change,
    }
}

fn uses_any(source: &str, names: &[String]) -> bool {
    names.iter().any(|name| has_word(source, name))
}

/// Whether `after` has each line of `before`, in order. White space and renames do not count.
fn only_adds(before: &str, after: &str, renames: &Renames) -> bool {
    let normalize = |line: &str| renames.blanked(line).split_whitespace().collect::<String>();
    let mut new_lines = after.lines().map(normalize);
    let mut old_lines = before
        .lines()
        .map(normalize)
        .filter(|line| !line.is_empty());
    old_lines.all(|old| new_lines.any(|new| new == old))
}

/// The test files in which `rewritten` changes a test of `parent`, and does not merely add some.
pub(crate) fn rewritten_files(parent: &Snapshot, rewritten: &Snapshot) -> Vec<String> {
    let diff = Diff::new(parent, rewritten);
    let changed = find_changed(&diff, &Renames::default(), &diff.paths, &[]);
    let mut paths: Vec<String> = changed.into_iter().map(|test| test.path).collect();
    paths.retain(|path| is_test(path));
    paths.dedup();
    paths
}

/// `candidate`, with each test file that it changes put back as it is in `original`.
pub(crate) fn as_written(candidate: &Snapshot, original: &Snapshot) -> Result<Snapshot> {
    let mut paths = candidate.changed_since(original);
    paths.retain(|path| is_test(path) && original.has(path) && candidate.has(path));
    candidate.with_files_from(original, paths.iter().map(String::as_str))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::tree_of;

    const OLD: &str = "def test_half():\n    assert half(8) == 4\n";

    #[test]
    fn each_change_to_a_test_is_told_apart() {
        let renamed = OLD.replace("half", "halve");
        let added = format!("{OLD}def test_more():\n    assert 1\n");
        let table: [(&str, &str, &[&str], Option<TestChange>); 6] = [
            ("test_a.py", &added, &[], None),
            ("test_b.py", OLD, &[], Some(TestChange::Moved)),
            ("test_a.py", &renamed, &[], Some(TestChange::Moved)),
            (
                "test_a.py",
                &OLD.replace('4', "5"),
                &[],
                Some(TestChange::Rewritten),
            ),
            ("test_a.py", "", &[], Some(TestChange::Removed)),
            ("test_a.py", "", &["half"], Some(TestChange::Orphaned)),
        ];
        let (_folder, parent) = tree_of(&[("test_a.py", OLD)]);
        let renames = Renames {
            old: vec!["half".into()],
            new: vec!["halve".into()],
        };
        for (path, text, removed, change) in table {
            let candidate = parent
                .with_text("test_a.py", "")
                .unwrap()
                .with_text(path, text)
                .unwrap();
            let removed: Vec<String> = removed.iter().map(ToString::to_string).collect();
            let found = find_changed(&Diff::new(&parent, &candidate), &renames, &[], &removed);
            assert_eq!(found.first().map(|test| test.change), change, "{text}");
        }
    }
}
