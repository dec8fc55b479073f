//! Lists the changes that the user must be told of, though they are often right.
//!
//! They are removals, changes to the user's tests, new packages, unused files and proposals that fail. A notice
//! "needs a look" unless the intent asks for the change, or a check shows that the change is needed.

use std::cell::LazyCell;

use super::agreement::with_reading;
use super::{Ledger, new_packages, proposals};
use crate::checks::Checker;
use crate::code::outline::{self, flatten};
use crate::code::{is_key_file, new_syntax_error};
use crate::gate::{side_effects, without_the_loss};
use crate::state::{NotableChange, ReadingCheck};
use crate::work::{Check, Criteria};
use crate::workspace::Snapshot;
use crate::{Notice, Result};

/// Something of the user's that the run has removed or changed.
struct Loss {
    text: String,
    /// The last commit with this change undone, in each possible way. Empty if no check could justify the change.
    undone: Vec<Snapshot>,
}

/// A notice for each such change that `head` still has.
pub(super) fn find(
    checker: &mut Checker,
    criteria: &Criteria,
    ledger: &Ledger,
    head: &Snapshot,
) -> Result<Vec<Notice>> {
    let mut notices = unrequested_additions(criteria, head);
    for proposal in proposals::failing(checker, criteria, head)? {
        notices.push(proposal.to_notice());
    }
    // A later step may have undone an accident, or come to use a file.
    let remaining = LazyCell::new(|| side_effects(head, criteria));
    for change in ledger.notable_changes() {
        if change.may_be_an_accident() && !remaining.contains(change) {
            continue;
        }
        if let NotableChange::Unused { path } = change {
            notices.push(unused_file(head, path));
        } else if let Some(loss) = describe_loss(change, &criteria.base, head)? {
            let is_justified = change.is_ordered_by(&criteria.intent)
                || is_needed_by_a_check(checker, criteria, ledger, head, &loss)?;
            notices.push(Notice {
                text: loss.text,
                needs_a_look: !is_justified,
            });
        }
    }
    Ok(notices)
}

/// The new packages and key files that the intent does not name.
fn unrequested_additions(criteria: &Criteria, head: &Snapshot) -> Vec<Notice> {
    let Criteria { base, intent, .. } = criteria;
    let mut texts = Vec::new();
    for name in new_packages::find(base, head, &intent.text()) {
        texts.push(format!("adds the dependency {name}"));
    }
    for path in head.changed_since(base) {
        if is_key_file(&path) && !base.has(&path) && !intent.lets_file_change(&path) {
            texts.push(format!("adds {path}"));
        }
    }
    texts
        .into_iter()
        .map(|text| Notice {
            text,
            needs_a_look: true,
        })
        .collect()
}

fn unused_file(head: &Snapshot, path: &str) -> Notice {
    let detail = match head.text(path) {
        Some(_) => "which no other file names",
        None => "a binary file",
    };
    Notice {
        text: format!("adds {path}, {detail}"),
        needs_a_look: false,
    }
}

/// `None` if `change` does not remove or alter anything of the user's, or if `head` no longer has the change.
fn describe_loss(change: &NotableChange, base: &Snapshot, head: &Snapshot) -> Result<Option<Loss>> {
    let loss = match change {
        NotableChange::Content { path } => match base.text(path) {
            Some(before) => Loss {
                text: format!("drops much of {path}"),
                undone: with_content_restored(&before, head, path)?,
            },
            None => Loss {
                text: format!("replaces {path}"),
                undone: vec![head.with_files_from(base, [path.as_str()])?],
            },
        },
        NotableChange::Mode { path } => {
            let executable = head.copy_of(path)?.into_executable();
            Loss {
                text: format!("makes {path} not executable"),
                undone: vec![head.with_changes([(path.clone(), executable)].into())?],
            }
        }
        NotableChange::File { path } if !head.has(path) => Loss {
            text: format!("removes {path}"),
            undone: vec![head.with_files_from(base, [path.as_str()])?],
        },
        NotableChange::Name { path, name } => {
            let Some(source) = with_definition(base, head, path, name) else {
                return Ok(None);
            };
            Loss {
                text: format!("removes `{name}`"),
                undone: vec![head.with_text(path, &source)?],
            }
        }
        NotableChange::Test { path, title, .. } if head.entry(path) != base.entry(path) => {
            let is_there = head.text(path).is_some_and(|text| text.contains(title));
            let verb = if is_there { "rewrites" } else { "removes" };
            let test = if title.is_empty() { path } else { title };
            Loss {
                text: format!("{verb} your test {test}"),
                undone: Vec::new(),
            }
        }
        _ => return Ok(None),
    };
    Ok(Some(loss))
}

/// Whether each way of undoing `loss` breaks an example or a check of a second reading.
fn is_needed_by_a_check(
    checker: &mut Checker,
    criteria: &Criteria,
    ledger: &Ledger,
    head: &Snapshot,
    loss: &Loss,
) -> Result<bool> {
    for undone in &loss.undone {
        if !breaks_a_blind_check(checker, criteria, ledger, head, undone)? {
            return Ok(false);
        }
    }
    Ok(!loss.undone.is_empty())
}

/// Whether a check that was written without sight of the code passes on `head` and fails on `undone`.
fn breaks_a_blind_check(
    checker: &mut Checker,
    criteria: &Criteria,
    ledger: &Ledger,
    head: &Snapshot,
    undone: &Snapshot,
) -> Result<bool> {
    let examples = Check::from_blocks(&criteria.intent.all_blocks());
    if breaks_any(checker, &examples, head, undone)? {
        return Ok(true);
    }
    for reading in ledger.readings_of_finished_work() {
        let checks = Vec::from_iter(reading.checks.iter().map(ReadingCheck::as_check));
        let head = with_reading(head, &reading)?;
        let undone = with_reading(undone, &reading)?;
        if breaks_any(checker, &checks, &head, &undone)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn breaks_any(
    checker: &mut Checker,
    checks: &[Check],
    head: &Snapshot,
    undone: &Snapshot,
) -> Result<bool> {
    for check in checks {
        if checker.run(head, check)?.passed && !checker.run(undone, check)?.passed {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `head` with the lost content of a file put back, in each way that parses. A syntax error would fail any check.
fn with_content_restored(before: &str, head: &Snapshot, path: &str) -> Result<Vec<Snapshot>> {
    let Some(after) = head.text(path) else {
        return Ok(Vec::new());
    };
    let mut ways = without_the_loss(before, &after);
    ways.retain(|text| new_syntax_error(path, before, text).is_none());
    ways.iter().map(|text| head.with_text(path, text)).collect()
}

/// The file at `head` with the definition `name` put back. `None` if the file has that definition.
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
    // A method goes after the last member of its class, and anything else at the end of the file.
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
    use super::*;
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

    #[test]
    fn a_loss_is_described_only_while_the_last_commit_has_it() {
        let (_folder, base) = tree_of(&[("test_a.py", "def test_a(): pass\ndef test_b(): pass\n")]);
        let head = base.with_text("test_a.py", "def test_a(): f()\n").unwrap();
        let test = |title: &str| NotableChange::Test {
            path: "test_a.py".to_owned(),
            name: title.to_owned(),
            title: title.to_owned(),
        };
        let file = |path: &str| NotableChange::File {
            path: path.to_owned(),
        };
        let table = [
            (test("test_a"), &head, Some("rewrites your test test_a")),
            (test("test_b"), &head, Some("removes your test test_b")),
            (test("test_b"), &base, None),
            (file("test_a.py"), &head, None),
        ];
        for (change, tree, expected) in table {
            let text = describe_loss(&change, &base, tree)
                .unwrap()
                .map(|loss| loss.text);
            assert_eq!(text.as_deref(), expected, "{change:?}");
        }
    }
}
