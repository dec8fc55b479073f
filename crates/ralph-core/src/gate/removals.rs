//! Files and public names that a candidate takes away or renames.

use std::collections::BTreeSet;

use std::rc::Rc;

use super::Diff;
use crate::ExampleBlock;
use crate::Intent;
use crate::code::outline::{self, flatten};
use crate::code::{is_source, is_test, public_names};
use crate::state::Sensitive;
use crate::text::{file_name, identifiers, stem};
use crate::work::Check;
use crate::work::Standard;
use crate::workspace::Snapshot;

const MOST_NAMED: usize = 6;

fn own_name(name: &str) -> &str {
    identifiers(name).last().unwrap_or_default()
}

/// What the user had at `base`, and the candidate takes away. What this run made is the run's to drop.
pub(super) fn in_diff(diff: &Diff, base: &Snapshot) -> Vec<Sensitive> {
    let kept: Vec<String> = diff
        .texts()
        .flat_map(|(path, _, after)| public_names(path, &after))
        .collect();
    let is_kept = |name: &str| kept.iter().any(|other| own_name(other) == own_name(name));
    let mut found = Vec::new();
    for (path, before, _) in diff.texts().filter(|(path, ..)| base.has(path)) {
        // A test file's cases are judged one by one.
        if is_test(path) && diff.parent.text(path).is_some() {
            continue;
        }
        if !diff.candidate.has(path) {
            found.push(Sensitive::File {
                path: path.to_owned(),
            });
            continue;
        }
        let users = public_names(path, &base.text(path).unwrap_or_default());
        let mut lost = public_names(path, &before);
        lost.retain(|name| users.contains(name) && !is_kept(name));
        // A class stands for its methods.
        let is_inside_another = |name: &str| {
            lost.iter()
                .any(|owner| name.starts_with(&format!("{owner}.")))
        };
        let outermost = lost.iter().filter(|name| !is_inside_another(name));
        found.extend(outermost.map(|name| Sensitive::Name {
            path: path.to_owned(),
            name: name.clone(),
        }));
    }
    found
}

/// The word by which code refers to what went.
pub(super) fn word_for(removal: &Sensitive) -> String {
    match removal {
        Sensitive::File { path }
        | Sensitive::Content { path }
        | Sensitive::Mode { path }
        | Sensitive::Unused { path } => stem(path.trim_end_matches("/__init__.py")).to_owned(),
        Sensitive::Name { name, .. } | Sensitive::Test { name, .. } => own_name(name).to_owned(),
    }
}

pub(super) fn fault(diff: &Diff, standard: &Standard) -> Option<String> {
    let intent = &standard.intent;
    let is_kept = |word: &str| intent.kept.iter().any(|kept| kept == word);
    let fault = |removal: Sensitive| match removal {
        _ if removal.is_ordered_by(intent) => None,
        Sensitive::File { path } if !intent.names_file(&path) || is_kept(file_name(&path)) => Some(
            format!("`{path}` was deleted, and the intent does not ask for that. Keep it."),
        ),
        Sensitive::Name { path, name }
            if !intent.names(own_name(&name)) || is_kept(own_name(&name)) =>
        {
            Some(format!(
                "`{name}` is gone from `{path}`, and the intent does not ask for that. Keep it."
            ))
        }
        _ => None,
    };
    // A model that hears of one mends only that one.
    let faults = in_diff(diff, &standard.base).into_iter().filter_map(fault);
    let faults = Vec::from_iter(faults.take(MOST_NAMED));
    (!faults.is_empty()).then(|| faults.join("\n"))
}

impl Sensitive {
    /// Whether "May change" lists it, or `revise` names it.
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

/// Definitions and modules that went and that came, each of which a requirement names.
#[derive(Default)]
pub(crate) struct Renames {
    pub old: Vec<String>,
    pub new: Vec<String>,
}

impl Renames {
    pub(crate) fn in_diff(diff: &Diff, intent: &Intent) -> Self {
        let names = |tree: &Snapshot| {
            let mut names = BTreeSet::new();
            for path in diff
                .paths
                .iter()
                .filter(|path| is_source(path) && !is_test(path))
            {
                let Some(source) = tree.text(path) else {
                    continue;
                };
                let items = outline::of_file(path, &source);
                names.extend(
                    flatten(&items)
                        .iter()
                        .map(|(name, _)| own_name(name).to_owned()),
                );
                names.insert(stem(path.trim_end_matches("/__init__.py")).to_owned());
            }
            names.retain(|name| intent.names(name));
            names
        };
        let before = names(diff.parent);
        let after = names(diff.candidate);
        let renames = Self {
            old: before.difference(&after).cloned().collect(),
            new: after.difference(&before).cloned().collect(),
        };
        if renames.old.is_empty() || renames.new.is_empty() {
            Self::default()
        } else {
            renames
        }
    }

    /// `text` with one sign for all of these names, so that it equals its renamed form.
    pub(super) fn blanked(&self, text: &str) -> String {
        let mut names: Vec<&String> = self.old.iter().chain(&self.new).collect();
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        names
            .into_iter()
            .fold(text.to_owned(), |text, name| text.replace(name, "\0"))
    }

    /// The old and the new name, if only one thing was renamed.
    pub(crate) fn only(&self) -> Option<(&str, &str)> {
        match (self.old.as_slice(), self.new.as_slice()) {
            ([old], [new]) => Some((old, new)),
            _ => None,
        }
    }
}

/// An example follows a rename.
pub(crate) fn renamed_example(check: &Check, renames: &Renames) -> Check {
    let (Check::Example(block, index), Some((old, new))) = (check, renames.only()) else {
        return check.clone();
    };
    let is_a_break = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let follow = |piece: &str| match piece.trim_end_matches(is_a_break) == old {
        true => piece.replacen(old, new, 1),
        false => piece.to_owned(),
    };
    let mut block = ExampleBlock::clone(block);
    for example in &mut block.examples {
        example.command = example
            .command
            .split_inclusive(is_a_break)
            .map(follow)
            .collect();
    }
    Check::Example(Rc::new(block), *index)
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
        let name = Sensitive::Name {
            path: "calc.py".into(),
            name: "half".into(),
        };
        assert_eq!(in_diff(&Diff::new(&base, &emptied), &base), [name]);
        let moved = emptied.with_text("other.py", CALC).unwrap();
        assert_eq!(in_diff(&Diff::new(&base, &moved), &base), []);
    }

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
                renames.only(),
                is_one.then_some(("half", "halve")),
                "{text}"
            );
        }
    }
}
