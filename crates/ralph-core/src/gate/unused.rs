//! New files that nothing uses, such as a backup, a log or a script that was written to look into a fault.

use super::Diff;
use crate::Intent;
use crate::code::manifests::{LOCK_FILES, is_manifest};
use crate::code::{self, is_source, is_test, public_names};
use crate::text::{extension, file_name, has_word, identifiers, stem};

const KNOWN_NAMES: [&str; 6] = [
    "__init__",
    "README",
    "LICENSE",
    "CHANGELOG",
    "Procfile",
    "Makefile",
];
const SETTINGS_ENDINGS: [&str; 7] = ["json", "yml", "yaml", "toml", "js", "cjs", "example"];

/// Tools and people find these by their names or their folders.
fn is_found_by_convention(path: &str) -> bool {
    let name = file_name(path);
    let has_one_dot = name.matches('.').count() < 2;
    let is_a_setting = name.starts_with('.') && has_one_dot
        || (path.starts_with('.') || name.contains(".config."))
            && (SETTINGS_ENDINGS.contains(&extension(path)) || is_source(path));
    is_test(path) && is_source(path)
        || is_manifest(path)
        || LOCK_FILES.contains(&name)
        || is_a_setting
        || KNOWN_NAMES.contains(&stem(path)) && has_one_dot
}

/// Whether `text` names the file at `path`, whose content is `source`, or just its folder.
fn is_named_in(text: &str, path: &str, source: &str, diff: &Diff) -> bool {
    let (above, name) = path.rsplit_once('/').unwrap_or(("", path));
    let folder = file_name(above);
    if !is_source(path) {
        let mut ends = ["/'", "/\"", "/`", "/{", "/$", "/*", "'", "\""].iter();
        let names_folder =
            !above.is_empty() && ends.any(|end| text.contains(&format!("{folder}{end}")));
        // An app names its database, and makes it when it runs.
        return diff.candidate.text(path).is_some() && (has_word(text, name) || names_folder);
    }
    // In these languages a file is used through what it defines.
    let is_compiled = code::of_path(path).is_some_and(|language| language.is_compiled);
    let module = match stem(path) {
        "index" | "mod" if !folder.is_empty() => folder,
        stem => stem,
    };
    has_word(text, module)
        || is_compiled
            && public_names(path, source).iter().any(|name| {
                identifiers(name)
                    .last()
                    .is_some_and(|name| has_word(text, name))
            })
}

/// The new files of `diff` that neither the intent nor a changed file that is in use names.
/// A new binary file is always among them.
pub(super) fn in_diff(diff: &Diff, intent: &Intent) -> Vec<String> {
    let moved = diff.candidate.moved(diff.parent);
    let mut users = vec![intent.text()];
    let mut unused = Vec::new();
    for (path, _, text) in diff.texts().filter(|(path, ..)| diff.candidate.has(path)) {
        let is_in_use = diff.parent.has(path)
            || moved.contains_key(path)
            || is_found_by_convention(path)
            || intent.lets_file_change(path);
        if !is_in_use {
            unused.push((path.to_owned(), text));
        } else if file_name(path) != ".gitignore" {
            users.push(text);
        }
    }
    while let Some(user) = users.pop() {
        let named = unused.extract_if(.., |(path, source)| is_named_in(&user, path, source, diff));
        users.extend(named.map(|(_, text)| text));
    }
    unused.into_iter().map(|(path, _)| path).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::tree_of;

    #[test]
    fn a_new_file_is_in_use_if_a_file_in_use_names_it() {
        let intent = Intent::parse(&[("intent.md".into(), "Add `tool.py`.".into())]).unwrap();
        let (_folder, base) = tree_of(&[("calc.py", "A = 1\n")]);
        let files = [
            ("calc.py", "import rates\nload('locales/')\n", true),
            (
                "rates.py",
                "open('rates.csv', 'todo.db', 'tests/x')\n",
                true,
            ),
            ("rates.csv", "1\n", true),
            ("locales/de.json", "{}\n", true),
            ("tool.py", "Parse()\n", true),
            ("words.go", "package a\n\nfunc Parse() {}\n", true),
            ("tests/test_calc.py", "import calc\n", true),
            (".github/workflows/ci.yml", "on: push\n", true),
            ("calc.py.bak", "A = 1\n", false),
            ("README.md.orig", "Old\n", false),
            ("debug.py", "import calc\nopen('out.log')\n", false),
            ("out.log", "debug.py\n", false),
            (".out.log", "ok\n", false),
            ("todo.db", "\0", false),
            ("tests/run.log", "ok\n", false),
        ];
        let mut tree = base.clone();
        for (path, text, _) in files {
            tree = tree.with_text(path, text).unwrap();
        }
        let unused = in_diff(&Diff::new(&base, &tree), &intent);
        for (path, _, is_in_use) in files {
            assert_eq!(!unused.contains(&path.to_owned()), is_in_use, "{path}");
        }
    }
}
