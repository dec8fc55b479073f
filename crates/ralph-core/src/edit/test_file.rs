//! A generated test joins the file of its neighbours, and changes nothing that is there.

use std::ops::Range;

use super::line_ends::keeping_line_ends;
use crate::Result;
use crate::code::outline::{self, Item, Kind, MAIN_GUARD, flatten};
use crate::code::{self, test_cases};
use crate::workspace::{Change, Snapshot};

/// The text of the test file at `path`, with the cases of `block` added.
pub(crate) fn with_test(tree: &Snapshot, path: &str, block: &str) -> String {
    let old = tree.text(path).unwrap_or_default();
    match code::of_path(path) {
        Some(language) if !old.trim().is_empty() => {
            let joined = keeping_line_ends(&old, |old| {
                super::merge(language, old, &only_new(path, old, block), "")
            });
            joined.unwrap_or(old)
        }
        _ => block.to_owned(),
    }
}

/// `candidate` with the test files at `paths` as `rewritten` has them. The cases that it added to `parent` stay.
pub(crate) fn with_rewritten_tests(
    parent: &Snapshot,
    candidate: &Snapshot,
    rewritten: &Snapshot,
    paths: &[String],
) -> Result<Snapshot> {
    let mut tree = candidate.taking(rewritten, paths.iter().map(String::as_str))?;
    for path in paths {
        let cases = |tree: &Snapshot| test_cases(path, &tree.text(path).unwrap_or_default());
        let known = [cases(parent), cases(rewritten)].concat();
        let source = candidate.text(path).unwrap_or_default();
        let added =
            code::without_cases(path, &source, &|case| known.iter().any(|name| name == case));
        if !test_cases(path, &added).is_empty() {
            tree = tree.with_text(path, &with_test(&tree, path, &added))?;
        }
    }
    Ok(tree)
}

/// `block` without what the file has already, under any name. A different case with a name that is taken gets another.
fn only_new(path: &str, old: &str, block: &str) -> String {
    let (theirs, ours) = (outline::of_file(path, old), outline::of_file(path, block));
    let theirs = flatten(&theirs);
    let unnamed = |case: &Item, source: &str| {
        case.code(source)
            .replacen(case.case_name(), "", 1)
            .split_whitespace()
            .collect::<String>()
    };
    let edit = |item: &Item, owner: &str| -> Option<(Range<usize>, String)> {
        let is_case = item.is_test_case(block);
        let twin = theirs.iter().find(|(name, other)| {
            if is_case {
                other.name == item.name
            } else {
                *name == format!("{owner}{}", item.name)
            }
        });
        // In another class the same lines may meet another set-up.
        let is_repeat = is_case
            && theirs.iter().any(|(name, other)| {
                (twin.is_some() || *name == format!("{owner}{}", other.name))
                    && unnamed(other, old) == unnamed(item, block)
            });
        if item.name != MAIN_GUARD && item.kind != Kind::Docstring && twin.is_none() && !is_repeat {
            return None;
        }
        let free = (2..).map(|number| format!("_{number}")).find(|suffix| {
            theirs
                .iter()
                .all(|(_, other)| other.name != format!("{}{suffix}", item.name))
        })?;
        let renamed = || {
            item.text(block)
                .replacen(item.case_name(), &format!("{}{free}", item.case_name()), 1)
        };
        Some((
            item.range.clone(),
            if is_case && !is_repeat {
                renamed()
            } else {
                String::new()
            },
        ))
    };
    let mut edits = Vec::new();
    for item in &ours {
        let inner: Vec<_> = item
            .members
            .iter()
            .filter_map(|member| edit(member, &format!("{}.", item.name)))
            .collect();
        match inner.iter().filter(|(_, text)| text.is_empty()).count() {
            _ if item.members.is_empty() => edits.extend(edit(item, "")),
            removed if removed == item.members.len() => {
                edits.push((item.range.clone(), String::new()))
            }
            _ => edits.extend(inner),
        }
    }
    let mut block = block.to_owned();
    edits
        .into_iter()
        .rev()
        .for_each(|(range, text)| block.replace_range(range, &text));
    block
}

/// `tree` without these cases, and without their file if it has no others. No names stand for the whole file.
pub(crate) fn without_tests(tree: &Snapshot, path: &str, names: &[String]) -> Result<Snapshot> {
    let source = tree.text(path).unwrap_or_default();
    let text = code::without_cases(path, &source, &|case| names.iter().any(|name| name == case));
    let is_gone = names.is_empty() || test_cases(path, &text).is_empty();
    tree.with(
        [(
            path.to_owned(),
            if is_gone {
                Change::Delete
            } else {
                Change::Text(text)
            },
        )]
        .into(),
    )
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
                test_cases("test_it.py", &with_test(&tree, "test_it.py", block)),
                cases
            );
        }
    }
}
