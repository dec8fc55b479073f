//! Adds test cases to a test file and removes them. The file's other cases stay as they are.

use std::ops::Range;

use super::line_ends::keeping_line_ends;
use super::merge::merge;
use crate::Result;
use crate::code::outline::{self, Item, ItemKind, MAIN_GUARD};
use crate::code::{self, test_case_names};
use crate::workspace::{Change, Snapshot};

/// The text of the test file at `path`, with the cases of `block` added.
pub(crate) fn text_with_tests_added(tree: &Snapshot, path: &str, block: &str) -> String {
    let old = tree.text(path).unwrap_or_default();
    match code::language_of(path) {
        Some(language) if !old.trim().is_empty() => {
            let merged = keeping_line_ends(&old, |old| {
                merge(language, old, &without_clashes(path, old, block), "")
            });
            merged.unwrap_or(old)
        }
        _ => block.to_owned(),
    }
}

/// `candidate` with the test files at `paths` taken from `rewritten`. The cases that `candidate`
/// added to `parent` are kept.
pub(crate) fn with_rewritten_tests(
    parent: &Snapshot,
    candidate: &Snapshot,
    rewritten: &Snapshot,
    paths: &[String],
) -> Result<Snapshot> {
    let mut tree = candidate.with_files_from(rewritten, paths.iter().map(String::as_str))?;
    for path in paths {
        let known_cases = [case_names(parent, path), case_names(rewritten, path)].concat();
        let added = text_without_cases(candidate, path, &known_cases);
        if !test_case_names(path, &added).is_empty() {
            tree = tree.with_text(path, &text_with_tests_added(&tree, path, &added))?;
        }
    }
    Ok(tree)
}

/// `tree` without the cases called `names`. The file is deleted if it has no other case, or if
/// `names` is empty.
pub(crate) fn without_tests(tree: &Snapshot, path: &str, names: &[String]) -> Result<Snapshot> {
    let text = text_without_cases(tree, path, names);
    let change = if names.is_empty() || test_case_names(path, &text).is_empty() {
        Change::Delete
    } else {
        Change::Text(text)
    };
    tree.with_changes([(path.to_owned(), change)].into())
}

fn case_names(tree: &Snapshot, path: &str) -> Vec<String> {
    test_case_names(path, &tree.text(path).unwrap_or_default())
}

fn text_without_cases(tree: &Snapshot, path: &str, names: &[String]) -> String {
    let source = tree.text(path).unwrap_or_default();
    code::without_cases(path, &source, &|case| names.iter().any(|name| name == case))
}

/// What to do with an item of a block, so that merging it replaces nothing in the file.
#[derive(PartialEq)]
enum Resolution {
    Keep,
    Drop,
    /// Use this text, which is the item under a name that is free.
    Rename(String),
}

/// `block` without what the file `old` has already. A new case whose name is taken is renamed.
fn without_clashes(path: &str, old: &str, block: &str) -> String {
    let old_items = outline::file_items(path, old);
    let file = TestFile {
        source: old,
        items: outline::flatten(&old_items),
    };
    let mut resolutions: Vec<(Range<usize>, Resolution)> = Vec::new();
    for item in outline::file_items(path, block) {
        let class_prefix = format!("{}.", item.name);
        let members: Vec<_> = item
            .members
            .iter()
            .map(|member| {
                (
                    member.range.clone(),
                    file.resolve(member, block, &class_prefix),
                )
            })
            .collect();
        if members.is_empty() {
            resolutions.push((item.range.clone(), file.resolve(&item, block, "")));
        } else if members
            .iter()
            .all(|(_, resolution)| *resolution == Resolution::Drop)
        {
            resolutions.push((item.range, Resolution::Drop));
        } else {
            resolutions.extend(members);
        }
    }
    let mut block = block.to_owned();
    for (range, resolution) in resolutions.into_iter().rev() {
        match resolution {
            Resolution::Keep => {}
            Resolution::Drop => block.replace_range(range, ""),
            Resolution::Rename(text) => block.replace_range(range, &text),
        }
    }
    block
}

/// The file that a block is added to.
struct TestFile<'a> {
    source: &'a str,
    /// Each item and member, with its full name, such as `Class.method`.
    items: Vec<(String, &'a Item)>,
}

impl TestFile<'_> {
    /// `class_prefix` is `Class.` for a member, and empty for a top-level item.
    fn resolve(&self, item: &Item, block: &str, class_prefix: &str) -> Resolution {
        if !item.is_test_case(block) {
            let full_name = format!("{class_prefix}{}", item.name);
            let is_defined = self.items.iter().any(|(name, _)| *name == full_name);
            if is_defined || item.name == MAIN_GUARD || item.kind == ItemKind::Docstring {
                return Resolution::Drop;
            }
            return Resolution::Keep;
        }
        let is_name_taken = self.has_name(&item.name);
        let code = code_without_name(item, block);
        let is_duplicate = self.items.iter().any(|(full_name, old)| {
            // In another class, the same lines may run with another set-up.
            let is_in_same_class = *full_name == format!("{class_prefix}{}", old.name);
            (is_name_taken || is_in_same_class) && code_without_name(old, self.source) == code
        });
        if is_duplicate {
            Resolution::Drop
        } else if is_name_taken {
            Resolution::Rename(self.text_with_free_name(item, block))
        } else {
            Resolution::Keep
        }
    }

    fn has_name(&self, name: &str) -> bool {
        self.items.iter().any(|(_, item)| item.name == name)
    }

    fn text_with_free_name(&self, case: &Item, block: &str) -> String {
        let mut number = 2;
        while self.has_name(&format!("{}_{number}", case.name)) {
            number += 1;
        }
        let name = case.case_name();
        case.text(block)
            .replacen(name, &format!("{name}_{number}"), 1)
    }
}

/// A case's code without its name or white space, for comparison.
fn code_without_name(case: &Item, source: &str) -> String {
    let code = case.code(source).replacen(case.case_name(), "", 1);
    code.split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_is_not_added_twice_under_any_name() {
        let old = "def test_a():\n    assert f(7)\n";
        let (_folder, tree) = crate::tree_of(&[("test_it.py", old)]);
        let table: [(&str, &[&str]); 3] = [
            (old, &["test_a"]),
            ("def test_b():\n    assert f(7)\n", &["test_a"]),
            ("def test_a():\n    assert f(8)\n", &["test_a", "test_a_2"]),
        ];
        for (block, cases) in table {
            assert_eq!(
                test_case_names(
                    "test_it.py",
                    &text_with_tests_added(&tree, "test_it.py", block)
                ),
                cases
            );
        }
    }

    #[test]
    fn a_file_goes_with_its_last_case() {
        let both = "def test_a():\n    assert a\n\ndef test_b():\n    assert b\n";
        let (_folder, tree) = crate::tree_of(&[("test_it.py", both)]);
        let table = [
            (vec!["test_a".to_owned()], true),
            (vec!["test_a".to_owned(), "test_b".to_owned()], false),
            (vec![], false),
        ];
        for (names, file_stays) in table {
            let tree = without_tests(&tree, "test_it.py", &names).unwrap();
            assert_eq!(tree.has("test_it.py"), file_stays, "{names:?}");
        }
    }
}
