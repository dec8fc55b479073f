//! The files that a second reading may see: the new names of the work, and none of its code or tests.

use std::collections::BTreeMap;

use crate::Result;
use crate::code::{self, is_test};
use crate::text::file_name;
use crate::work::Criteria;
use crate::workspace::{Change, Snapshot};

/// `tree` with the run's code reduced to its interface, and its other files put back as they were.
pub(crate) fn without_work(criteria: &Criteria, tree: &Snapshot) -> Result<Snapshot> {
    let base = &criteria.base;
    let intent = criteria.intent.text();
    let mut changes = BTreeMap::new();
    for path in tree.changed_since(base) {
        let new = tree.text(&path).unwrap_or_default();
        if is_manifest(&path) || new.is_empty() && !is_test(&path) {
            continue;
        }
        let change = match code::language_of(&path) {
            Some(language) if !is_test(&path) => {
                let old = base.text(&path).unwrap_or_default();
                let interface = code::without_new_behaviour(language, &old, &new, &intent);
                // A source file may hold tests too.
                let old_cases = code::test_case_names(&path, &old);
                let is_new = |name: &str| !old_cases.iter().any(|old| old == name);
                Change::Text(code::without_cases(&path, &interface, &is_new))
            }
            // Without this file, the tests of its package would not load.
            _ if path.ends_with("__init__.py") => continue,
            _ => base.copy_of(&path)?,
        };
        changes.insert(path, change);
    }
    tree.with_changes(changes)
}

fn is_manifest(path: &str) -> bool {
    let mut languages = code::languages::ALL.iter();
    languages.any(|language| language.manifests.contains(&file_name(path)))
}
