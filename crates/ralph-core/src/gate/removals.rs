//! Finds the files and public names that a candidate removes.

use super::Diff;
use crate::Intent;
use crate::code::{is_test, public_names};
use crate::state::NotableChange;
use crate::text::{identifiers, stem};
use crate::workspace::Snapshot;

/// The files and public names that `base` had, and that the candidate removes.
/// Anything that the run itself has added since `base` may be removed freely.
pub(super) fn find(diff: &Diff, base: &Snapshot) -> Vec<NotableChange> {
    let remaining: Vec<String> = diff
        .files()
        .flat_map(|file| public_names(file.path, &file.after))
        .collect();
    let mut removals = Vec::new();
    for file in diff.files().filter(|file| base.has(file.path)) {
        let path = file.path;
        // Another rule judges a test file's cases one by one.
        if is_test(path) && diff.parent.text(path).is_some() {
            continue;
        }
        if !diff.candidate.has(path) {
            removals.push(NotableChange::File {
                path: path.to_owned(),
            });
            continue;
        }
        let names_at_base = public_names(path, &base.text(path).unwrap_or_default());
        let mut lost = public_names(path, &file.before);
        lost.retain(|name| names_at_base.contains(name));
        // A name that is now in another file or class has only moved.
        lost.retain(|name| {
            !remaining
                .iter()
                .any(|other| unqualified(other) == unqualified(name))
        });
        for name in &lost {
            let is_in_a_lost_class = lost
                .iter()
                .any(|class| name.starts_with(&format!("{class}.")));
            if !is_in_a_lost_class {
                removals.push(NotableChange::Name {
                    path: path.to_owned(),
                    name: name.clone(),
                });
            }
        }
    }
    removals
}

/// The words by which code refers to each file and name that the candidate removes from the parent.
pub(super) fn removed_names(diff: &Diff) -> Vec<String> {
    let mut names = Vec::new();
    for removal in find(diff, diff.parent) {
        match &removal {
            NotableChange::File { path } => names.push(module_name(path).to_owned()),
            NotableChange::Name { name, .. } => names.push(unqualified(name).to_owned()),
            _ => {}
        }
    }
    names
}

/// `total` for `Cart.total`.
pub(super) fn unqualified(name: &str) -> &str {
    identifiers(name).last().unwrap_or_default()
}

/// `cart` for both `shop/cart.py` and `cart/__init__.py`.
pub(super) fn module_name(path: &str) -> &str {
    stem(path.trim_end_matches("/__init__.py"))
}

impl NotableChange {
    /// Whether "May change" lists this change, or `ralph revise` names it.
    pub(crate) fn is_ordered_by(&self, intent: &Intent) -> bool {
        match self {
            Self::File { path }
            | Self::Content { path }
            | Self::Mode { path }
            | Self::Unused { path } => intent.lets_file_change(path),
            Self::Name { path, name } => intent.lets_name_change(path, name),
            Self::Test { path, name, title } => intent.lets_test_change(path, name, title),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::tree_of;

    const CALC: &str = "def half(n):\n    return n // 2\n";

    #[test]
    fn what_goes_is_found_and_what_moves_is_not() {
        let (_folder, base) = tree_of(&[("calc.py", CALC)]);
        let emptied = base.with_text("calc.py", "A = 1\n").unwrap();
        let name = NotableChange::Name {
            path: "calc.py".into(),
            name: "half".into(),
        };
        assert_eq!(find(&Diff::new(&base, &emptied), &base), [name]);
        let moved = emptied.with_text("other.py", CALC).unwrap();
        assert_eq!(find(&Diff::new(&base, &moved), &base), []);
    }
}
