//! Finds the renames that the intent asks for. Old tests and examples may follow those.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::Diff;
use super::removals::{module_name, unqualified};
use crate::code::outline::{self, flatten};
use crate::code::{is_source, is_test};
use crate::work::Check;
use crate::workspace::Snapshot;
use crate::{ExampleBlock, Intent};

/// The names of the removed definitions and modules, and of the added ones. The intent mentions each.
/// Which old name became which new name is not known.
#[derive(Default)]
pub(crate) struct Renames {
    pub(super) old: Vec<String>,
    pub(super) new: Vec<String>,
}

impl Renames {
    pub(crate) fn in_diff(diff: &Diff, intent: &Intent) -> Self {
        let before = mentioned_definitions(diff.parent, &diff.paths, intent);
        let after = mentioned_definitions(diff.candidate, &diff.paths, intent);
        let old: Vec<String> = before.difference(&after).cloned().collect();
        let new: Vec<String> = after.difference(&before).cloned().collect();
        if old.is_empty() || new.is_empty() {
            return Self::default();
        }
        Self { old, new }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.old.is_empty()
    }

    /// `text` with the same placeholder for each old and new name, so that it equals its renamed form.
    pub(super) fn blanked(&self, text: &str) -> String {
        let mut names: Vec<&String> = self.old.iter().chain(&self.new).collect();
        // One name may be part of another.
        names.sort_by_key(|name| Reverse(name.len()));
        let mut text = text.to_owned();
        for name in names {
            text = text.replace(name, "\0");
        }
        text
    }

    /// The old and the new name, if just one thing was renamed.
    fn single(&self) -> Option<(&str, &str)> {
        match (self.old.as_slice(), self.new.as_slice()) {
            ([old], [new]) => Some((old, new)),
            _ => None,
        }
    }
}

/// The modules at `paths` and their definitions, as far as the intent mentions them.
fn mentioned_definitions(tree: &Snapshot, paths: &[String], intent: &Intent) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for path in paths
        .iter()
        .filter(|path| is_source(path) && !is_test(path))
    {
        let Some(source) = tree.text(path) else {
            continue;
        };
        names.insert(module_name(path).to_owned());
        for (name, _) in flatten(&outline::file_items(path, &source)) {
            names.insert(unqualified(&name).to_owned());
        }
    }
    names.retain(|name| intent.mentions_word(name));
    names
}

/// `check` with the new name in its commands, if it is an example and just one thing was renamed.
pub(crate) fn renamed_example(check: &Check, renames: &Renames) -> Check {
    let Check::Example(block, index) = check else {
        return check.clone();
    };
    let Some((old, new)) = renames.single() else {
        return check.clone();
    };
    let mut block = ExampleBlock::clone(block);
    for example in &mut block.examples {
        example.command = replace_word(&example.command, old, new);
    }
    Check::Example(Rc::new(block), *index)
}

fn replace_word(text: &str, old: &str, new: &str) -> String {
    let ends_a_word = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let mut result = String::new();
    for piece in text.split_inclusive(ends_a_word) {
        if piece.trim_end_matches(ends_a_word) == old {
            result += &piece.replacen(old, new, 1);
        } else {
            result += piece;
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::tree_of;

    const CALC: &str = "def half(n):\n    return n // 2\n";

    #[test]
    fn a_rename_is_read_from_the_diff_in_any_language() {
        let (_folder, base) = tree_of(&[("calc.py", CALC)]);
        let renamed = base
            .with_text("calc.py", &CALC.replace("half", "halve"))
            .unwrap();
        let table = [
            ("`half` heißt jetzt `halve`.", true),
            ("halfをhalveに改名", true),
            ("Add `halve`.", false),
        ];
        for (text, is_one) in table {
            let intent = Intent::parse(&[("intent.md".into(), text.into())]).unwrap();
            let renames = Renames::in_diff(&Diff::new(&base, &renamed), &intent);
            assert_eq!(
                renames.single(),
                is_one.then_some(("half", "halve")),
                "{text}"
            );
        }
    }

    #[test]
    fn only_the_whole_word_is_renamed() {
        assert_eq!(
            replace_word("half(half_way) or half", "half", "halve"),
            "halve(half_way) or halve"
        );
    }
}
