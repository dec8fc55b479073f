//! Finds new files that nothing uses, such as a backup, a log, or a script that was written to look into a fault.

use crate::Intent;
use crate::code::manifests::{LOCK_FILES, is_manifest};
use crate::code::{self, is_source, is_test, public_names};
use crate::gate::diff::{ChangedFile, Diff};
use crate::text::{extension, file_name, has_word, identifiers, stem};
use crate::workspace::Snapshot;

const CONVENTIONAL_NAMES: [&str; 6] = [
    "__init__",
    "README",
    "LICENSE",
    "CHANGELOG",
    "Procfile",
    "Makefile",
];
const SETTINGS_EXTENSIONS: [&str; 7] = ["json", "yml", "yaml", "toml", "js", "cjs", "example"];
/// What follows a folder's name where code refers to the folder as a whole.
const AFTER_A_FOLDER: [&str; 8] = ["/'", "/\"", "/`", "/{", "/$", "/*", "'", "\""];

/// The new files of `diff` that are named neither by the intent nor by a changed file that is in use.
pub(super) fn find(diff: &Diff, intent: &Intent) -> Vec<String> {
    let old_paths = diff.candidate.renames_since(diff.parent);
    let mut texts_in_use = vec![intent.text()];
    let mut unused = Vec::new();
    for file in diff.files().filter(|file| diff.candidate.has(file.path)) {
        let is_in_use = diff.parent.has(file.path)
            || old_paths.contains_key(file.path)
            || is_found_by_convention(file.path)
            || intent.lets_file_change(file.path);
        if !is_in_use {
            unused.push(file);
        } else if file_name(file.path) != ".gitignore" {
            texts_in_use.push(file.after);
        }
    }
    while let Some(text) = texts_in_use.pop() {
        let named = unused.extract_if(.., |file| is_named_in(&text, file, diff.candidate));
        texts_in_use.extend(named.map(|file| file.after));
    }
    unused.iter().map(|file| file.path.to_owned()).collect()
}

/// Tools and people find such a file by its name or its folder.
fn is_found_by_convention(path: &str) -> bool {
    let name = file_name(path);
    // `README.md.orig` and `.out.log` have a second dot.
    let has_plain_name = name.matches('.').count() < 2;
    let is_dotfile = name.starts_with('.') && has_plain_name;
    let is_settings_file = (path.starts_with('.') || name.contains(".config."))
        && (SETTINGS_EXTENSIONS.contains(&extension(path)) || is_source(path));
    is_dotfile
        || is_settings_file
        || is_test(path) && is_source(path)
        || is_manifest(path)
        || LOCK_FILES.contains(&name)
        || CONVENTIONAL_NAMES.contains(&stem(path)) && has_plain_name
}

fn is_named_in(text: &str, file: &ChangedFile, tree: &Snapshot) -> bool {
    let path = file.path;
    let folder = path.rsplit('/').nth(1);
    if !is_source(path) {
        // A binary file never counts as used. An app may name its database file, but creates that file at run time.
        let is_named = has_word(text, file_name(path))
            || folder.is_some_and(|folder| names_folder(text, folder));
        return is_named && tree.text(path).is_some();
    }
    let module = match (stem(path), folder) {
        ("index" | "mod", Some(folder)) => folder,
        (stem, _) => stem,
    };
    // In a compiled language, a file is used through what it defines.
    let is_compiled = code::language_of(path).is_some_and(|language| language.is_compiled);
    has_word(text, module) || is_compiled && uses_a_definition(text, file)
}

fn names_folder(text: &str, folder: &str) -> bool {
    AFTER_A_FOLDER
        .iter()
        .any(|ending| text.contains(&format!("{folder}{ending}")))
}

fn uses_a_definition(text: &str, file: &ChangedFile) -> bool {
    public_names(file.path, &file.after)
        .iter()
        .filter_map(|name| identifiers(name).last())
        .any(|name| has_word(text, name))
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
        let unused = find(&Diff::new(&base, &tree), &intent);
        for (path, _, is_in_use) in files {
            assert_eq!(!unused.contains(&path.to_owned()), is_in_use, "{path}");
        }
    }
}
