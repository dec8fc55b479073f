//! Chooses the test files that are likeliest to cover a change.

use std::cmp::Reverse;

use crate::code::{self, is_source, is_test};
use crate::text::{has_word, identifiers, stem};
use crate::workspace::Snapshot;

const MAX_UNCHANGED_FILES: usize = 4;

/// How near a test file is to a change. The first field counts most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Nearness {
    is_named_after_a_source: bool,
    changed_names_used: usize,
}

/// Those of `all_files` that changed from `base` to `tree`, and then the few others that are nearest.
pub(super) fn test_files(all_files: &[&str], base: &Snapshot, tree: &Snapshot) -> Vec<String> {
    let (mut chosen, mut sources): (Vec<String>, Vec<String>) = tree
        .changed_since(base)
        .into_iter()
        .partition(|path| is_test(path));
    chosen.retain(|path| all_files.contains(&path.as_str()));
    sources.retain(|path| is_source(path));
    if sources.is_empty() {
        return chosen;
    }
    let names = changed_names(&sources, base, tree);
    let mut ranked = Vec::new();
    for &path in all_files {
        let text = tree.text(path).unwrap_or_default();
        let nearness = Nearness {
            is_named_after_a_source: sources
                .iter()
                .any(|source| stem(path).contains(stem(source).trim_matches('_'))),
            changed_names_used: names.iter().filter(|name| has_word(&text, name)).count(),
        };
        if nearness > Nearness::default() && !chosen.iter().any(|file| file == path) {
            ranked.push((nearness, path));
        }
    }
    ranked.sort_by_key(|(nearness, _)| Reverse(*nearness));
    ranked.truncate(MAX_UNCHANGED_FILES);
    chosen.extend(ranked.into_iter().map(|(_, path)| path.to_owned()));
    chosen
}

/// The words in the names of the definitions that changed.
fn changed_names(sources: &[String], base: &Snapshot, tree: &Snapshot) -> Vec<String> {
    let mut names = Vec::new();
    for path in sources {
        let before = base.text(path).unwrap_or_default();
        let after = tree.text(path).unwrap_or_default();
        for piece in code::mutants::find_changes(path, &before, &after) {
            names.extend(identifiers(&piece.name).map(str::to_owned));
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::tree_of;

    #[test]
    fn changed_tests_come_first_then_namesakes_then_users() {
        let (_folder, base) = tree_of(&[
            ("cart.py", "def total():\n    return 1\n"),
            ("test_api.py", "total()\n"),
            ("test_cart.py", "pass\n"),
            ("test_tax.py", "pass\n"),
        ]);
        let tree = base
            .with_text("cart.py", "def total():\n    return 2\n")
            .unwrap()
            .with_text("test_new.py", "total()\n")
            .unwrap();
        let all = ["test_api.py", "test_cart.py", "test_new.py", "test_tax.py"];
        assert_eq!(
            test_files(&all, &base, &tree),
            ["test_new.py", "test_cart.py", "test_api.py"]
        );
    }
}
