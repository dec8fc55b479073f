//! Chooses the language in which a run builds and tests the project.

use crate::Intent;
use crate::code::languages::{ALL, Language, is_source, language_of};
use crate::intent::named_paths;
use crate::paths::is_test;
use crate::text::{extension, has_word};
use crate::workspace::Snapshot;

/// The language of the first source file that the intent names, or else the project's language, or else the one that
/// the intent mentions first.
pub(super) fn main_language(tree: &Snapshot, intent: Option<&Intent>) -> Option<&'static Language> {
    let project_language = language_of_manifest(tree).or_else(|| most_used_language(tree));
    let Some(intent) = intent else {
        return project_language;
    };
    let Some(named_file) = first_named_source(intent) else {
        return project_language
            .or_else(|| first_mentioned_language(&intent.constraints.join("\n")))
            .or_else(|| first_mentioned_language(&intent.text()));
    };
    let file_language = language_of(&named_file);
    // The project's tests guard against regressions, even when the work is a script in a language that has none.
    if has_tests_in(tree, project_language) && !has_tests_in(tree, file_language) {
        project_language
    } else {
        file_language
    }
}

fn first_named_source(intent: &Intent) -> Option<String> {
    named_paths(&intent.requirements_and_constraints())
        .into_iter()
        .find(|path| is_source(path) && !matches!(extension(path), "html" | "css"))
}

fn language_of_manifest(tree: &Snapshot) -> Option<&'static Language> {
    // A dialect such as TSX has no `intent_words`, and leaves the manifest to its parent language.
    let mut languages = ALL
        .iter()
        .copied()
        .filter(|language| !language.intent_words.is_empty());
    languages.rfind(|language| language.manifests.iter().any(|manifest| tree.has(manifest)))
}

fn most_used_language(tree: &Snapshot) -> Option<&'static Language> {
    let mut most_used = None;
    let mut most_files = 0;
    for &language in ALL {
        let files = tree
            .paths()
            .filter(|path| language.has_extension_of(path))
            .count();
        if files > most_files {
            most_used = Some(language);
            most_files = files;
        }
    }
    most_used
}

fn first_mentioned_language(text: &str) -> Option<&'static Language> {
    let text = text.to_lowercase();
    let mut mentions = Vec::new();
    for &language in ALL {
        for word in language.intent_words {
            if has_word(&text, word)
                && let Some(at) = text.find(word)
            {
                mentions.push((at, language));
            }
        }
    }
    let (_, language) = mentions.into_iter().min_by_key(|(at, _)| *at)?;
    Some(language)
}

fn has_tests_in(tree: &Snapshot, language: Option<&Language>) -> bool {
    language.is_some_and(|language| {
        tree.paths()
            .any(|path| is_test(path) && language.has_extension_of(path))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_file_comes_before_the_project_and_the_project_before_a_mention() {
        let table: [(&[&str], &str, Option<&str>); 7] = [
            (&["go.mod", "a.py", "b.py"], "Add a flag.", Some("Go")),
            (&["a.rb", "a.py", "b.py"], "Add a flag.", Some("Python")),
            (
                &["package.json", "tsconfig.json"],
                "Add a flag.",
                Some("TypeScript"),
            ),
            (&["a.py"], "Add `run.sh`.", Some("shell")),
            (&["a.py", "test_a.py"], "Add `run.sh`.", Some("Python")),
            (&[], "Write it in Rust, not Python.", Some("Rust")),
            (&[], "Add a flag.", None),
        ];
        for (paths, text, expected) in table {
            let files: Vec<(&str, &str)> = paths.iter().map(|path| (*path, "")).collect();
            let (_folder, tree) = crate::tree_of(&files);
            let intent = Intent::parse(&[("intent.md".to_owned(), text.to_owned())]).unwrap();
            let language = main_language(&tree, Some(&intent));
            assert_eq!(
                language.map(|language| language.name),
                expected,
                "{paths:?} {text}"
            );
        }
    }
}
