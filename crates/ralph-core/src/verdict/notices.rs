//! Changes that are often right and never silent: what went, which of the user's tests changed, and
//! which packages and unused files came.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::Ledger;
use super::agreement::with_reading;
use crate::checks::Checker;
use crate::code::manifests::{self, LOCK_FILES};
use crate::code::outline::{self, flatten};
use crate::code::{is_key_file, new_syntax_error, pages};
use crate::gate::{side_effects, without_the_loss};
use crate::state::NotableChange;
use crate::text::file_name;
use crate::work::{Check, Criteria};
use crate::workspace::Snapshot;
use crate::{Notice, Result};

/// A notice for each such change that `head` still has.
pub(super) fn find(
    checker: &mut Checker,
    criteria: &Criteria,
    ledger: &Ledger,
    head: &Snapshot,
) -> Result<Vec<Notice>> {
    let base = criteria.base.clone();
    let adds = |name| Notice {
        text: format!("adds the dependency {name}"),
        needs_a_look: true,
    };
    let mut notices: Vec<Notice> = new_packages(&base, head, &criteria.intent.text())
        .into_iter()
        .map(adds)
        .collect();
    let mut paths = head.changed_since(&base);
    paths.retain(|path| {
        is_key_file(path) && !base.has(path) && !criteria.intent.lets_file_change(path)
    });
    notices.extend(paths.iter().map(|path| Notice {
        text: format!("adds {path}"),
        needs_a_look: true,
    }));
    // A later step may have mended a loss, or come to use a file.
    let lasting = LazyCell::new(|| side_effects(head, criteria));
    for change in ledger.notable_changes() {
        let (text, restored) = match change {
            _ if change.may_be_an_accident() && !lasting.contains(change) => continue,
            NotableChange::Unused { path } => {
                let why = if head.text(path).is_some() {
                    "which no other file names"
                } else {
                    "a binary file"
                };
                notices.push(Notice {
                    text: format!("adds {path}, {why}"),
                    needs_a_look: false,
                });
                continue;
            }
            NotableChange::Content { path } => match base.text(path) {
                Some(before) => (
                    format!("drops much of {path}"),
                    with_content(&before, head, path)?,
                ),
                None => (
                    format!("replaces {path}"),
                    vec![head.with_files_from(&base, [path.as_str()])?],
                ),
            },
            NotableChange::Mode { path } => (
                format!("makes {path} not executable"),
                vec![head.with_changes(
                    [(path.clone(), head.copy_of(path)?.into_executable())].into(),
                )?],
            ),
            NotableChange::File { path } if !head.has(path) => (
                format!("removes {path}"),
                vec![head.with_files_from(&base, [path.as_str()])?],
            ),
            NotableChange::Name { path, name } => match with_definition(&base, head, path, name) {
                Some(source) => (
                    format!("removes `{name}`"),
                    vec![head.with_text(path, &source)?],
                ),
                None => continue,
            },
            NotableChange::Test { path, title, .. } if head.entry(path) != base.entry(path) => {
                let is_there = head
                    .text(path)
                    .is_some_and(|text| text.contains(title.as_str()));
                let verb = if is_there { "rewrites" } else { "removes" };
                (
                    format!(
                        "{verb} your test {}",
                        if title.is_empty() { path } else { title }
                    ),
                    Vec::new(),
                )
            }
            _ => continue,
        };
        let is_ordered = change.is_ordered_by(&criteria.intent);
        let mut is_demanded = !is_ordered && !restored.is_empty();
        for tree in &restored {
            is_demanded = is_demanded && blind_check_fails(checker, criteria, ledger, head, tree)?;
        }
        notices.push(Notice {
            text,
            needs_a_look: !is_ordered && !is_demanded,
        });
    }
    Ok(notices)
}

/// Whether a check that was written without sight of the code passes on `head` and fails on `restored`.
fn blind_check_fails(
    checker: &mut Checker,
    criteria: &Criteria,
    ledger: &Ledger,
    head: &Snapshot,
    restored: &Snapshot,
) -> Result<bool> {
    let mut trials = vec![(
        head.clone(),
        restored.clone(),
        Check::from_blocks(&criteria.intent.example_blocks),
    )];
    for reading in ledger.settled_readings() {
        let checks = reading
            .checks
            .iter()
            .map(|check| check.as_check())
            .collect();
        trials.push((
            with_reading(head, &reading)?,
            with_reading(restored, &reading)?,
            checks,
        ));
    }
    for (head, restored, checks) in trials {
        for check in checks {
            if checker.run(&head, &check)?.passed && !checker.run(&restored, &check)?.passed {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// The packages that `head` asks for, which neither `base` nor the intent names. Models invent such names.
fn new_packages(base: &Snapshot, head: &Snapshot, intent: &str) -> BTreeSet<String> {
    let of_file = |tree: &Snapshot, path: &str| {
        manifests::packages(path, &tree.text(path).unwrap_or_default())
    };
    let changed = head.changed_since(base);
    let mut new: BTreeSet<String> = changed
        .iter()
        .filter(|path| manifests::is_manifest(path))
        .flat_map(|path| of_file(head, path))
        .collect();
    if new.is_empty() {
        return new;
    }
    let mut known = intent.to_owned();
    for path in base.paths() {
        if manifests::is_manifest(path) {
            new = &new - &of_file(base, path);
        } else if LOCK_FILES.contains(&file_name(path)) {
            known += &base
                .text(path)
                .unwrap_or_default()
                .replace("node_modules/", "");
        }
    }
    let plain = |name: &str| name.to_lowercase().replace('_', "-");
    let words =
        known.split(|letter: char| !letter.is_ascii_alphanumeric() && !"@/._-".contains(letter));
    let without_version = |word: &str| {
        plain(
            word.rfind('@')
                .filter(|at| *at > 0)
                .map_or(word, |at| &word[..at]),
        )
    };
    let known: BTreeSet<String> = words
        .map(|word| without_version(word.trim_end_matches('.')))
        .collect();
    // People say "Playwright" for its test runner.
    let is_known = |name: &str| {
        known.contains(&plain(name))
            || name == pages::PLAYWRIGHT_PACKAGE && known.contains("playwright")
    };
    new.retain(|name| !is_known(name));
    new
}

/// `head` with the lost content of a file put back, in each way that parses. Any check could fail on another.
fn with_content(before: &str, head: &Snapshot, path: &str) -> Result<Vec<Snapshot>> {
    let Some(after) = head.text(path) else {
        return Ok(Vec::new());
    };
    let mut ways = without_the_loss(before, &after);
    ways.retain(|text| new_syntax_error(path, before, text).is_none());
    ways.iter().map(|text| head.with_text(path, text)).collect()
}

/// The file at `head` with the definition `name` put back. `None` if it is there.
fn with_definition(base: &Snapshot, head: &Snapshot, path: &str, name: &str) -> Option<String> {
    let old = base.text(path)?;
    let mut source = head.text(path).unwrap_or_default();
    let old_items = outline::file_items(path, &old);
    let (_, definition) = flatten(&old_items)
        .into_iter()
        .find(|(known, _)| known == name)?;
    let items = outline::file_items(path, &source);
    let all = flatten(&items);
    if all.iter().any(|(known, _)| known == name) {
        return None;
    }
    let owner = name
        .rsplit_once('.')
        .and_then(|(owner, _)| all.iter().find(|(known, _)| known == owner));
    let last_member = owner.and_then(|(_, class)| class.members.last());
    let at = last_member.map_or(source.len(), |member| member.range.end);
    source.insert_str(at, &format!("\n\n{}\n", definition.text(&old)));
    Some(source)
}

#[cfg(test)]
mod tests {
    use super::with_definition;
    use crate::workspace::tree_of;

    #[test]
    fn a_method_goes_back_into_its_class() {
        let kept = "class A:\n    def b(self):\n        return 1";
        let gone = "\n\n    def c(self):\n        return 2\n";
        let (_folder, base) = tree_of(&[("a.py", &format!("{kept}{gone}"))]);
        let head = base.with_text("a.py", &format!("{kept}\nX = 1\n")).unwrap();
        assert_eq!(
            with_definition(&base, &head, "a.py", "A.c"),
            Some(format!("{kept}{gone}\nX = 1\n"))
        );
        assert_eq!(with_definition(&base, &head, "a.py", "A.b"), None);
    }
}
