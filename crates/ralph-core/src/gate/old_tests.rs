//! The tests that were there before a candidate, and when it may change them.

use super::{Diff, Gate, Renames};
use crate::code::is_test;
use crate::code::outline::{self, flatten};
use crate::state::Sensitive;
use crate::text::has_word;
use crate::work::Rejection;
use crate::workspace::Snapshot;
use crate::{Checkpoint, Result};

pub(super) struct TestCase {
    /// With its class.
    pub name: String,
    /// As its runner calls it.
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

pub(super) fn cases(path: &str, source: &str) -> Vec<TestCase> {
    let items = outline::of_file(path, source);
    // Outside a test file, only an attribute makes a function a test.
    let is_case = |item: &outline::Item| {
        item.is_test_case(source) && (is_test(path) || item.code(source).contains("test]"))
    };
    let found = flatten(&items)
        .into_iter()
        .filter(|(_, item)| is_case(item));
    let case = |(name, item): (String, &outline::Item)| TestCase {
        name,
        title: item.case_name().to_owned(),
        code: item.code(source).split_whitespace().collect(),
        decorators: item
            .code(source)
            .split_once(&format!("def {}(", item.name))
            .map_or("", |(above, _)| above)
            .to_owned(),
    };
    found.map(case).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum How {
    /// It is in another file, or follows a rename, and asserts what it did.
    Carried,
    Rewritten,
    Removed,
    /// Removed with the name or the file that it used.
    Orphaned,
}

/// With no name, it stands for the lines of a file that are in no test case.
pub(super) struct ChangedTest {
    pub path: String,
    pub name: String,
    pub title: String,
    pub how: How,
}

impl ChangedTest {
    /// What the user must be told, if it is their test and its meaning may have changed.
    pub(super) fn of_the_user(&self, base: &Snapshot) -> Option<Sensitive> {
        let source = base.text(&self.path)?;
        let is_theirs = self.name.is_empty()
            || cases(&self.path, &source)
                .iter()
                .any(|case| case.name == self.name);
        let sensitive = Sensitive::Test {
            path: self.path.clone(),
            name: self.name.clone(),
            title: self.title.clone(),
        };
        (is_theirs && self.how != How::Carried).then_some(sensitive)
    }
}

/// Whether `after` has each line of `before`, in order.
fn only_adds(before: &str, after: &str, renames: &Renames) -> bool {
    let plain = |line: &str| renames.blanked(line).split_whitespace().collect::<String>();
    let mut lines = after.lines().map(plain);
    before
        .lines()
        .map(plain)
        .filter(|line| !line.is_empty())
        .all(|line| lines.any(|other| other == line))
}

/// `rewritten` has the files whose helpers may have changed on purpose, and `gone` the names that went.
pub(super) fn changed(
    diff: &Diff,
    renames: &Renames,
    rewritten: &[String],
    gone: &[String],
) -> Vec<ChangedTest> {
    let now: Vec<(&str, TestCase)> = diff
        .texts()
        .flat_map(|(path, _, after)| {
            cases(path, &after)
                .into_iter()
                .map(move |case| (path, case))
        })
        .collect();
    let moved = diff.candidate.moved(diff.parent);
    let mut found = Vec::new();
    for (path, before, after) in diff.texts() {
        let old = cases(path, &before);
        let count = found.len();
        let uses_what_went = |code: &str| gone.iter().any(|name| has_word(code, name));
        for case in &old {
            let how = match () {
                () if now.iter().any(|(file, new)| {
                    *file == path && (new.code == case.code || new.extends(case))
                }) =>
                {
                    continue;
                }
                () if now
                    .iter()
                    .any(|(_, new)| renames.blanked(&new.code) == renames.blanked(&case.code)) =>
                {
                    How::Carried
                }
                () if now
                    .iter()
                    .any(|(file, new)| *file == path && new.name == case.name) =>
                {
                    How::Rewritten
                }
                () if gone.iter().any(|name| case.code.contains(name.as_str()))
                    && uses_what_went(&before) =>
                {
                    How::Orphaned
                }
                () => How::Removed,
            };
            found.push(ChangedTest {
                path: path.to_owned(),
                name: case.name.clone(),
                title: case.title.clone(),
                how,
            });
        }
        // A script of assertions, or a test's data: lines may only be added.
        let has_pinned_lines =
            old.is_empty() || found.len() == count && rewritten.iter().any(|file| file == path);
        let new_place = moved
            .iter()
            .find(|(_, from)| *from == path)
            .and_then(|(to, _)| diff.candidate.text(to));
        if is_test(path)
            && has_pinned_lines
            && !only_adds(&before, new_place.as_ref().unwrap_or(&after), renames)
        {
            let how = if after.is_empty() && uses_what_went(&before) {
                How::Orphaned
            } else {
                How::Rewritten
            };
            found.push(ChangedTest {
                path: path.to_owned(),
                name: String::new(),
                title: String::new(),
                how,
            });
        }
    }
    found
}

/// The files in which `rewritten` changes a test of `parent`, and does not merely add some.
pub(crate) fn rewritten_files(parent: &Snapshot, rewritten: &Snapshot) -> Vec<String> {
    let diff = Diff::new(parent, rewritten);
    let mut paths: Vec<String> = changed(&diff, &Renames::default(), &diff.paths, &[])
        .into_iter()
        .map(|test| test.path)
        .collect();
    paths.retain(|path| is_test(path));
    paths.dedup();
    paths
}

/// `candidate` with the test files that it changed as they are in `original`.
pub(crate) fn as_written(candidate: &Snapshot, original: &Snapshot) -> Result<Snapshot> {
    let changed = candidate.changed(original);
    let is_changed_test = |path: &&str| is_test(path) && original.has(path) && candidate.has(path);
    candidate.taking(
        original,
        changed.iter().map(String::as_str).filter(is_changed_test),
    )
}

impl Gate<'_> {
    pub(super) fn test_changed_without_leave(&self) -> Option<Rejection> {
        let refused: Vec<&ChangedTest> = self
            .changed_tests
            .iter()
            .filter(|test| !self.has_leave(test))
            .collect();
        let first = refused.first()?;
        let what = if first.name.is_empty() {
            "A line".to_owned()
        } else {
            format!("The test `{}`", first.name)
        };
        let reason = format!(
            "{what} in `{}` was changed or removed. Existing tests stay as they are: change the code.",
            first.path
        );
        let outdated = refused
            .iter()
            .map(|test| format!("{} {}", test.path, test.title).trim().to_owned())
            .collect();
        Some(Rejection {
            outdated,
            ..Rejection::rule(Checkpoint::Architecture, reason)
        })
    }

    fn has_leave(&self, test: &ChangedTest) -> bool {
        let goal = &self.step.goal;
        // Ralph's own test belongs to its requirement, and feedback outranks every requirement.
        let is_the_steps_own = test.of_the_user(&self.standard.base).is_none()
            && self.generated.iter().any(|own| {
                own.holds(&test.path, &test.title)
                    && (goal.is_feedback || own.requirement == goal.key)
            });
        let version = |tree: &Snapshot| {
            let source = tree.text(&test.path).unwrap_or_default();
            if test.name.is_empty() {
                return Some(source.split_whitespace().collect());
            }
            cases(&test.path, &source)
                .into_iter()
                .find(|case| case.name == test.name)
                .map(|case| case.code)
        };
        matches!(test.how, How::Carried | How::Orphaned)
            || self
                .standard
                .intent
                .lets_test_change(&test.path, &test.name, &test.title)
            || self
                .step
                .retires
                .iter()
                .any(|(path, title)| *path == test.path && (*title == test.title || title == path))
            || is_the_steps_own
            || version(self.pinned) == version(self.diff.candidate)
    }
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
        let table: [(&str, &str, &[&str], Option<How>); 6] = [
            ("test_a.py", &added, &[], None),
            ("test_b.py", OLD, &[], Some(How::Carried)),
            ("test_a.py", &renamed, &[], Some(How::Carried)),
            (
                "test_a.py",
                &OLD.replace('4', "5"),
                &[],
                Some(How::Rewritten),
            ),
            ("test_a.py", "", &[], Some(How::Removed)),
            ("test_a.py", "", &["half"], Some(How::Orphaned)),
        ];
        let (_folder, parent) = tree_of(&[("test_a.py", OLD)]);
        let renames = Renames {
            old: vec!["half".into()],
            new: vec!["halve".into()],
        };
        for (path, text, gone, how) in table {
            let candidate = parent
                .with_text("test_a.py", "")
                .unwrap()
                .with_text(path, text)
                .unwrap();
            let gone: Vec<String> = gone.iter().map(ToString::to_string).collect();
            let found = changed(&Diff::new(&parent, &candidate), &renames, &[], &gone);
            assert_eq!(found.first().map(|test| test.how), how, "{text}");
        }
    }
}
