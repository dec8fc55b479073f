//! With many examples, a change that only adds definitions does not run them all again. The end of the run does.

use super::Diff;
use crate::code::outline::{self, Kind};
use crate::code::{is_source, is_test};
use crate::text::{extension, has_word, stem};
use crate::work::Check;

/// Up to this many examples all run for every candidate.
const FEW_EXAMPLES: usize = 8;

/// The names of the new top-level definitions, if they are all that differs and no old code has such a name.
fn new_definitions(path: &str, before: &str, after: &str) -> Option<Vec<String>> {
    let mut names = Vec::new();
    let mut rest = after.to_owned();
    for item in outline::of_file(path, after).iter().rev() {
        if matches!(item.kind, Kind::Function | Kind::Container)
            && !has_word(before, item.own_name())
        {
            names.push(item.own_name().to_owned());
            rest.replace_range(item.range.clone(), "");
        }
    }
    let is_filled = |line: &&str| !line.trim().is_empty();
    rest.lines()
        .filter(is_filled)
        .eq(before.lines().filter(is_filled))
        .then_some(names)
}

/// The names of the new files and definitions, if the change adds nothing else. A changed test or page of the docs counts as a new file.
fn new_names(diff: &Diff) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for (path, before, after) in diff.texts() {
        let is_a_page = matches!(extension(path), "md" | "rst");
        if !is_source(path) && !is_a_page || !diff.candidate.has(path) {
            return None;
        }
        match diff.parent.entry(path).zip(diff.candidate.entry(path)) {
            None => names.push(stem(path).to_owned()),
            Some((old, new)) if old.is_executable() != new.is_executable() => return None,
            Some(_) if is_test(path) || is_a_page => names.push(stem(path).to_owned()),
            Some(_) => names.extend(new_definitions(path, &before, &after)?),
        }
    }
    Some(names)
}

/// Those of `examples` that must still run. `None` if all must. `failing` are those that fail on the parent.
/// One that passes there runs for each changed file, to show that it loads.
pub(super) fn due(diff: &Diff, examples: &[Check], failing: &[Check]) -> Option<Vec<Check>> {
    if examples.len() <= FEW_EXAMPLES {
        return None;
    }
    let names = new_names(diff)?;
    let passing = Vec::from_iter(examples.iter().filter(|check| !failing.contains(check)));
    let has = |check: &Check, name: &str| {
        check
            .example()
            .is_some_and(|example| has_word(&example.command, name))
    };
    let witness = |path: &String| {
        passing
            .iter()
            .rfind(|check| has(check, stem(path)))
            .or(passing.last())
    };
    let witnesses = diff.paths.iter().filter_map(witness).copied();
    let named = examples
        .iter()
        .filter(|check| names.iter().any(|name| has(check, name)));
    Some(witnesses.chain(named).cloned().collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_new_definitions_that_no_old_code_names_are_additions() {
        let before = "def total(rows):\n    return sum(rows)\n";
        let table = [
            (format!("{before}\n\ndef mean(r):\n    return 1\n"), true),
            (format!("class Table:\n    A = 1\n\n{before}"), true),
            (format!("{before}\n\ndef sum(r):\n    return 1\n"), false),
            (format!("{before}\nprint(1)\n"), false),
            (format!("import os\n{before}"), false),
            (
                before.replace("    return", "    rows.pop()\n    return"),
                false,
            ),
        ];
        for (after, is_an_addition) in table {
            let names = super::new_definitions("a.py", before, &after);
            assert_eq!(names.is_some(), is_an_addition, "{after}");
        }
    }
}
