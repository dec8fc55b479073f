//! Chooses the examples to run for a change that only adds definitions. With many examples, running them all
//! for each candidate would be slow. They all run at the end.

use super::Diff;
use crate::code::outline::{self, ItemKind};
use crate::code::{is_source, is_test};
use crate::text::{extension, has_word, stem};
use crate::work::Check;

/// With at most this many examples, all of them run for every candidate.
const FEW_EXAMPLES: usize = 8;

/// The `examples` that must run on the candidate, or `None` if all must. `failing` lists those that fail on the parent.
pub(super) fn examples_to_run(
    diff: &Diff,
    examples: &[Check],
    failing: &[Check],
) -> Option<Vec<Check>> {
    if examples.len() <= FEW_EXAMPLES {
        return None;
    }
    let new_names = added_names(diff)?;
    let passing: Vec<&Check> = examples
        .iter()
        .filter(|one| !failing.contains(one))
        .collect();
    let mut to_run = Vec::new();
    // One passing example for each changed file shows that the file still loads.
    for path in &diff.paths {
        let using_the_file = passing.iter().rfind(|one| mentions(one, stem(path)));
        to_run.extend(using_the_file.or(passing.last()).copied().cloned());
    }
    for example in examples {
        if new_names.iter().any(|name| mentions(example, name)) {
            to_run.push(example.clone());
        }
    }
    Some(to_run)
}

fn mentions(check: &Check, name: &str) -> bool {
    check
        .example()
        .is_some_and(|example| has_word(&example.command, name))
}

/// The names of the new files and definitions. `None` if the change does anything else.
/// A changed test file or page of documentation counts as a new file.
fn added_names(diff: &Diff) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for file in diff.files() {
        let path = file.path;
        let is_documentation = matches!(extension(path), "md" | "rst");
        if !is_source(path) && !is_documentation {
            return None;
        }
        let new_entry = diff.candidate.entry(path)?;
        match diff.parent.entry(path) {
            Some(old) if old.is_executable() != new_entry.is_executable() => return None,
            Some(_) if !is_test(path) && !is_documentation => {
                names.extend(new_definitions(path, &file.before, &file.after)?);
            }
            _ => names.push(stem(path).to_owned()),
        }
    }
    Some(names)
}

/// The names of the new top-level definitions. `None` if anything else differs, or the old code uses such a name.
fn new_definitions(path: &str, before: &str, after: &str) -> Option<Vec<String>> {
    let mut names = Vec::new();
    let mut rest = after.to_owned();
    for item in outline::file_items(path, after).iter().rev() {
        let is_definition = matches!(item.kind, ItemKind::Function | ItemKind::Container);
        if is_definition && !has_word(before, item.own_name()) {
            names.push(item.own_name().to_owned());
            rest.replace_range(item.range.clone(), "");
        }
    }
    let is_rest_unchanged = non_blank_lines(&rest).eq(non_blank_lines(before));
    is_rest_unchanged.then_some(names)
}

fn non_blank_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim().is_empty())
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
