//! Finds a project's suites: one for each language in each inner project, and the Makefile's.

use std::collections::BTreeMap;

use super::{Suite, project_folder};
use crate::code::languages::{self, Language, holds_tests, language_of};
use crate::code::paths::folder_of;
use crate::code::runners;
use crate::paths::{is_test, is_under};
use crate::text::{file_name, regex};
use crate::workspace::Snapshot;

/// This many test files are read for the signs of a runner.
const SAMPLED_TESTS: usize = 3;
/// The tests in such a folder are not the project's own.
const FOREIGN_FOLDERS: [&str; 13] = [
    "example",
    "examples",
    "fixture",
    "fixtures",
    "testdata",
    "vendor",
    "third_party",
    "node_modules",
    "doc",
    "docs",
    "template",
    "templates",
    "fuzz",
];

/// The suite of `language` in `folder`. `wishes` is what the intent says about test runners.
pub(crate) fn detect_suite(
    tree: &Snapshot,
    folder: &str,
    language: &'static Language,
    wishes: &str,
) -> Option<Suite> {
    let without_runner = Suite {
        folder: folder.to_owned(),
        language: Some(language),
        ..Suite::default()
    };
    // The name and the text of each file that may show which runner the project uses.
    let mut files = String::new();
    for name in language.manifests.iter().chain(&["package.json"]) {
        if let Some(text) = tree.text(&format!("{folder}{name}")) {
            files += &format!("\n{name}\n{text}");
        }
    }
    for path in without_runner.files(tree).into_iter().take(SAMPLED_TESTS) {
        if let Some(text) = tree.text(path) {
            files += &format!("\n{path}\n{text}");
        }
    }
    let runner = runners::detect(language, &[&files, wishes])?;
    Some(Suite {
        name: runner.name.to_owned(),
        probe: runner.install_check.to_owned(),
        suite_command: runner.suite_command.to_owned(),
        file_command: Some(runner.file_command.to_owned()),
        select_cases: runner.select_cases,
        test_file: Some(runner.test_file.to_owned()),
        sample_test: runner.sample_test.to_owned(),
        ..without_runner
    })
}

/// Every suite except the main one, which is that of `main_language` in the top folder.
pub(crate) fn other_suites(
    tree: &Snapshot,
    main_language: Option<&'static Language>,
) -> Vec<Suite> {
    // Keyed by folder and tool, since languages with the same tool share a suite.
    let mut projects: BTreeMap<(&str, &str), &'static Language> = BTreeMap::new();
    for path in tree.paths() {
        let Some((folder, language)) = project_with_tests(tree, path) else {
            continue;
        };
        let is_in_main_suite = main_language.is_some_and(|main| main.has_same_tool(language))
            && (folder.is_empty() || (language.has_workspaces && tree.has(language.manifests[0])));
        let is_foreign = is_under(path, &FOREIGN_FOLDERS) || is_test(folder);
        if !is_in_main_suite && !is_foreign {
            let (program, _) = language.tool;
            projects.insert((folder, program), language);
        }
    }
    let mut suites = Vec::new();
    for ((folder, _), language) in projects {
        suites.extend(detect_suite(tree, folder, language, ""));
    }
    suites.extend(makefile_suite(tree));
    suites
}

/// The folder and the language of a project, if the file at `path` shows that this project may have tests.
fn project_with_tests<'a>(tree: &Snapshot, path: &'a str) -> Option<(&'a str, &'static Language)> {
    // Where tests may be in any source file, the manifest is the only sign of them.
    for &language in languages::ALL {
        if language.has_tests_in_source() && language.project_files.contains(&file_name(path)) {
            return Some((folder_of(path), language));
        }
    }
    let language = language_of(path)?;
    if language.has_tests_in_source() || !holds_tests(path) {
        return None;
    }
    Some((project_folder(tree, path), language))
}

/// The Makefile's `test` or `check`, unless that only calls runners which Ralph runs anyway.
fn makefile_suite(tree: &Snapshot) -> Option<Suite> {
    let makefile = tree.text("Makefile")?;
    let rule =
        regex!(r"(?m)^(?<target>tests?|check)\s*:.*(?<recipe>(?:\n\t.*)*)").captures(&makefile)?;
    let recipe = &rule["recipe"];
    if !recipe.is_empty() && recipe.trim().lines().all(runners::is_known_command) {
        return None;
    }
    let command = format!("make {}", &rule["target"]);
    Some(Suite {
        name: command.clone(),
        suite_command: command,
        is_custom: true,
        ..Suite::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_python_project_has_further_suites_only_for_its_own_other_tests() {
        let table = [
            (vec![("tests/test_a.py", "")], vec![]),
            (
                vec![("api/setup.py", ""), ("api/test_a.py", "")],
                vec!["`unittest` in api/"],
            ),
            (vec![("web/a.test.js", "")], vec!["`node --test`"]),
            (vec![("fast/Cargo.toml", "")], vec!["`cargo test` in fast/"]),
            (vec![("examples/fast/Cargo.toml", "")], vec![]),
            (vec![("Makefile", "test:\n\tpytest\n")], vec![]),
            (
                vec![("Makefile", "check:\n\tpytest\n\t./smoke\n")],
                vec!["`make check`"],
            ),
        ];
        for (files, expected) in table {
            let (_folder, tree) = crate::tree_of(&files);
            let titles: Vec<String> = other_suites(&tree, language_of("a.py"))
                .iter()
                .map(Suite::title)
                .collect();
            assert_eq!(titles, expected, "{files:?}");
        }
    }
}
