//! The files that a second reading may see: the new names of the work, and none of its code or tests.

use std::collections::BTreeMap;

use crate::Result;
use crate::code::{self, is_test};
use crate::text::file_name;
use crate::work::Standard;
use crate::workspace::{Change, Snapshot};

/// `tree` with the run's code reduced to its interface, and its other files put back as they were.
pub(crate) fn without_work(standard: &Standard, tree: &Snapshot) -> Result<Snapshot> {
    let base = &standard.base;
    let intent = standard.intent.text();
    let mut changes = BTreeMap::new();
    for path in tree.changed(base) {
        let new = tree.text(&path).unwrap_or_default();
        if is_manifest(&path) || new.is_empty() && !is_test(&path) {
            continue;
        }
        let change = match code::of_path(&path) {
            Some(language) if !is_test(&path) => {
                let old = base.text(&path).unwrap_or_default();
                let interface = code::without_work(language, &old, &new, &intent);
                // A source file may hold tests too.
                let old_cases = code::test_cases(&path, &old);
                let is_new = |name: &str| !old_cases.iter().any(|old| old == name);
                Change::Text(code::without_cases(&path, &interface, &is_new))
            }
            // Without this file, the tests of its package would not load.
            _ if path.ends_with("__init__.py") => continue,
            _ => base.content(&path)?,
        };
        changes.insert(path, change);
    }
    tree.with(changes)
}

fn is_manifest(path: &str) -> bool {
    let mut languages = code::languages::ALL.iter();
    languages.any(|language| language.manifests.contains(&file_name(path)))
}
