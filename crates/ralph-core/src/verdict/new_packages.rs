//! Finds the packages that a change adds, and that the user never named. Models invent package names.

use std::collections::BTreeSet;

use crate::code::manifests::{self, LOCK_FILES};
use crate::code::pages::PLAYWRIGHT_PACKAGE;
use crate::text::file_name;
use crate::workspace::Snapshot;

/// The packages that `head` asks for, and that are named neither in `base` nor in the text of the intent.
pub(super) fn find(base: &Snapshot, head: &Snapshot, intent: &str) -> BTreeSet<String> {
    let mut new = BTreeSet::new();
    for path in head.changed_since(base) {
        if manifests::is_manifest(&path) {
            new.extend(packages_in(head, &path));
        }
    }
    if new.is_empty() {
        return new;
    }
    let mut users_text = intent.to_owned();
    for path in base.paths() {
        if manifests::is_manifest(path) {
            new = &new - &packages_in(base, path);
        } else if LOCK_FILES.contains(&file_name(path)) {
            let lock_file = base.text(path).unwrap_or_default();
            users_text += &lock_file.replace("node_modules/", "");
        }
    }
    let known = possible_names(&users_text);
    // People say "Playwright" for its test runner.
    if known.contains("playwright") {
        new.remove(PLAYWRIGHT_PACKAGE);
    }
    new.retain(|name| !known.contains(&normalize(name)));
    new
}

fn packages_in(tree: &Snapshot, manifest: &str) -> BTreeSet<String> {
    manifests::packages(manifest, &tree.text(manifest).unwrap_or_default())
}

/// Each word of `text`, spelt as a package's name.
fn possible_names(text: &str) -> BTreeSet<String> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"@/._-".contains(letter))
        .map(|word| normalize(without_version(word.trim_end_matches('.'))))
        .collect()
}

/// An `@` starts a version, as in `react@18`, unless it starts the word, as in `@types/node`.
fn without_version(word: &str) -> &str {
    match word.rsplit_once('@') {
        Some((name, _)) if !name.is_empty() => name,
        _ => word,
    }
}

fn normalize(name: &str) -> String {
    name.to_lowercase().replace('_', "-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_is_new_unless_the_project_or_the_intent_names_it() {
        let (_folder, base) =
            crate::tree_of(&[("package.json", r#"{"dependencies": {"react": "1"}}"#)]);
        let table = [
            ("left-pad", "Pad it.", true),
            ("left-pad", "Use Left_Pad.", false),
            ("left-pad", "Use left-pad@2 here.", false),
            ("@types/node", "Use @types/node.", false),
            ("react", "Pad it.", false),
            (PLAYWRIGHT_PACKAGE, "Test it with Playwright.", false),
        ];
        for (package, intent, is_new) in table {
            let manifest = format!(r#"{{"dependencies": {{"{package}": "2"}}}}"#);
            let head = base.with_text("package.json", &manifest).unwrap();
            assert_eq!(
                find(&base, &head, intent).contains(package),
                is_new,
                "{package}: {intent}"
            );
        }
    }
}
