//! A generated test joins the file of its neighbours, and changes nothing that is there.

use std::ops::Range;

use super::line_ends::keeping_line_ends;
use crate::Result;
use crate::code::outline::{self, Item, Kind, MAIN_GUARD, flatten};
use crate::code::{self, test_cases};
use crate::work::Check;
use crate::workspace::{Change, Snapshot};

/// `tree` with the cases of `block` in the file at `path`, and the check that is those cases.
pub(crate) fn with_test(tree: &Snapshot, path: &str, block: &str) -> Result<(Snapshot, Check)> {
    let old = tree.text(path).unwrap_or_default();
    let joined = code::of_path(path)
        .filter(|_| !old.trim().is_empty())
        .map(|language| keeping_line_ends(&old, |old| super::merge(language, old, &only_new(path, old, block), "")));
    let text = joined.map_or_else(|| block.to_owned(), |joined| joined.unwrap_or_else(|_| old.clone()));
    let (known, mut names) = (test_cases(path, &old), test_cases(path, &text));
    names.retain(|name| !known.contains(name));
    let mut changes = crate::workspace::Changes::from([(path.to_owned(), Change::Text(text))]);
    // Without it, neither of Python's runners finds both the tests and the code beside their folder.
    if path.starts_with("tests/") && path.ends_with(".py") && !tree.has_folder("tests") {
        changes.insert("tests/__init__.py".to_owned(), Change::Text(String::new()));
    }
    Ok((tree.with(changes)?, Check::Test(path.to_owned(), names)))
}

/// `block` without what the file has already, under any name. A different case with a name that is taken gets another.
fn only_new(path: &str, old: &str, block: &str) -> String {
    let (theirs, ours) = (outline::of_file(path, old), outline::of_file(path, block));
    let theirs = flatten(&theirs);
    let unnamed = |case: &Item, source: &str| {
        case.code(source).replacen(case.case_name(), "", 1).split_whitespace().collect::<String>()
    };
    let edit = |item: &Item, owner: &str| -> Option<(Range<usize>, String)> {
        let is_case = item.is_test_case(block);
        let twin = theirs.iter().find(|(name, other)| {
            if is_case { other.name == item.name } else { *name == format!("{owner}{}", item.name) }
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
        let free = (2..)
            .map(|number| format!("_{number}"))
            .find(|suffix| theirs.iter().all(|(_, other)| other.name != format!("{}{suffix}", item.name)))?;
        let renamed = || item.text(block).replacen(item.case_name(), &format!("{}{free}", item.case_name()), 1);
        Some((item.range.clone(), if is_case && !is_repeat { renamed() } else { String::new() }))
    };
    let mut edits = Vec::new();
    for item in &ours {
        let inner: Vec<_> = item.members.iter().filter_map(|member| edit(member, &format!("{}.", item.name))).collect();
        match inner.iter().filter(|(_, text)| text.is_empty()).count() {
            _ if item.members.is_empty() => edits.extend(edit(item, "")),
            removed if removed == item.members.len() => edits.push((item.range.clone(), String::new())),
            _ => edits.extend(inner),
        }
    }
    let mut block = block.to_owned();
    edits.into_iter().rev().for_each(|(range, text)| block.replace_range(range, &text));
    block
}

/// `tree` without these cases, and without their file if it has no others. No names stand for the whole file.
pub(crate) fn without_tests(tree: &Snapshot, path: &str, names: &[String]) -> Result<Snapshot> {
    let mut text = tree.text(path).unwrap_or_default();
    let items = outline::of_file(path, &text);
    let is_named = |item: &&Item| item.is_test_case(&text) && names.iter().any(|name| name == item.case_name());
    let ranges = |item: &Item| -> Vec<Range<usize>> {
        let named: Vec<&Item> = item.members.iter().filter(is_named).collect();
        let is_whole = is_named(&item) || !named.is_empty() && named.len() == item.members.len();
        if is_whole { vec![item] } else { named }
            .into_iter()
            .map(|item| text[..item.range.start].trim_end().len()..item.range.end)
            .collect()
    };
    items.iter().flat_map(ranges).collect::<Vec<_>>().into_iter().rev().for_each(|range| text.replace_range(range, ""));
    let is_gone = names.is_empty() || test_cases(path, &text).is_empty();
    tree.with([(path.to_owned(), if is_gone { Change::Delete } else { Change::Text(text) })].into())
}
