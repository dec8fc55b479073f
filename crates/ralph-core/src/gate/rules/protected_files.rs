//! A candidate may not change protected files, nor the settings that decide which tests run.

use serde_json::Value;

use crate::code::is_test;
use crate::gate::Gate;
use crate::gate::diff::ChangedFile;
use crate::intent::matches_in_any_folder;
use crate::text::file_name;
use crate::work::{Criteria, Rejection};
use crate::{Checkpoint, Result};

/// All of such a file decides which tests run, and how.
const SETTINGS_FILES: [&str; 15] = [
    "conftest.py",
    "pytest.ini",
    ".pytest.ini",
    "tox.ini",
    "ralph.toml",
    "{jest,vitest}.{config,setup,workspace}.*",
    ".mocharc*",
    ".pre-commit-config.yaml",
    ".npmrc",
    "*.pth",
    ".gitattributes",
    ".gitmodules",
    ".cargo",
    ".husky",
    ".githooks",
];
/// A project that has no tests yet may create these to set its runner up.
const FIRST_SETTINGS_FILES: [&str; 4] = [
    "package.json",
    "Makefile",
    "Cargo.toml",
    "{vitest,jest}.config.*",
];
/// Python would import a project's module of this name in place of the runner, or before it.
const RUNNER_MODULES: [&str; 7] = [
    "unittest",
    "pytest",
    "doctest",
    "sitecustomize",
    "usercustomize",
    "_pytest",
    "pluggy",
];
const PACKAGE_JSON_SETTINGS: [&str; 7] = [
    "/scripts/test",
    "/scripts/pretest",
    "/scripts/posttest",
    "/jest",
    "/mocha",
    "/ava",
    "/vitest",
];

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    for file in gate.diff.files() {
        if let Some(protection) = why_protected(&file, gate.criteria) {
            let path = file.path;
            let reason = format!("`{path}` {protection}. Leave it as it is, and change the code.");
            return Ok(Some(Rejection::for_broken_rule(
                Checkpoint::Architecture,
                reason,
            )));
        }
    }
    Ok(None)
}

fn why_protected(file: &ChangedFile, criteria: &Criteria) -> Option<&'static str> {
    let path = file.path;
    let intent = &criteria.intent;
    if intent
        .protected_paths
        .iter()
        .any(|pattern| matches_in_any_folder(pattern, path))
    {
        return Some("is protected by the intent");
    }
    if criteria.read_only_files.iter().any(|fixed| fixed == path) {
        return Some("is frozen");
    }
    let may_change = intent.lets_file_change(path) || may_be_created(path, criteria);
    if !may_change && runner_settings(path, &file.before) != runner_settings(path, &file.after) {
        return Some("holds settings of the test runner or the checks");
    }
    None
}

fn matches_any(patterns: &[&str], path: &str) -> bool {
    patterns
        .iter()
        .any(|pattern| matches_in_any_folder(pattern, path))
}

fn may_be_created(path: &str, criteria: &Criteria) -> bool {
    let base = &criteria.base;
    let sets_up_first_runner = !path.contains('/')
        && matches_any(&FIRST_SETTINGS_FILES, path)
        && !base.paths().any(is_test);
    !base.has(path) && (sets_up_first_runner || criteria.intent.asks_for_key_file(path))
}

/// The part of a file that decides which tests run, and how.
fn runner_settings(path: &str, text: &str) -> String {
    if replaces_a_runner_module(path) || matches_any(&SETTINGS_FILES, path) {
        return text.to_owned();
    }
    match file_name(path) {
        "package.json" => {
            let manifest = serde_json::from_str(text).unwrap_or_default();
            values_at(&manifest, &PACKAGE_JSON_SETTINGS)
        }
        "pyproject.toml" => values_at(&parse_toml(text), &["/tool/pytest"]),
        "Cargo.toml" => cargo_test_settings(&parse_toml(text)),
        "setup.cfg" => sections(
            text,
            |line| line.starts_with('[') && line.contains("pytest"),
            |line| line.starts_with('['),
        ),
        "Makefile" => sections(text, is_makefile_test_rule, |line| !line.starts_with('\t')),
        _ => String::new(),
    }
}

fn replaces_a_runner_module(path: &str) -> bool {
    let path = path.trim_start_matches("src/");
    let module = path
        .strip_suffix("/__init__.py")
        .or(path.strip_suffix(".py"));
    module.is_some_and(|module| RUNNER_MODULES.contains(&module))
}

fn parse_toml(text: &str) -> Value {
    toml::from_str(text).unwrap_or_default()
}

fn values_at(document: &Value, pointers: &[&str]) -> String {
    let values = pointers
        .iter()
        .filter_map(|pointer| document.pointer(pointer));
    values.map(Value::to_string).collect()
}

fn cargo_test_settings(manifest: &Value) -> String {
    let mut settings = String::new();
    for section in ["package", "lib", "bin", "test"] {
        let tables = match &manifest[section] {
            Value::Array(tables) => tables.as_slice(),
            table => std::slice::from_ref(table),
        };
        for table in tables {
            for key in ["autotests", "harness", "test", "doctest"] {
                if let Some(value) = table.get(key) {
                    settings += &format!("{key}={value}");
                }
            }
        }
    }
    settings
}

fn is_makefile_test_rule(line: &str) -> bool {
    line.split_once(':')
        .is_some_and(|(target, _)| matches!(target.trim_end(), "test" | "tests" | "check"))
}

/// The lines from each line that `opens` a section up to the next that `closes` it, without blank lines.
fn sections(text: &str, opens: fn(&str) -> bool, closes: fn(&str) -> bool) -> String {
    let mut lines = Vec::new();
    let mut is_inside = false;
    for line in text.lines() {
        is_inside = opens(line) || is_inside && !closes(line);
        if is_inside && !line.trim().is_empty() {
            lines.push(line);
        }
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::runner_settings;

    #[test]
    fn only_the_part_of_a_file_that_steers_the_tests_is_pinned() {
        let table = [
            ("ralph.toml", "", "test = 'true'", true),
            ("web/jest.config.js", "a", "b", true),
            (".husky/pre-commit", "a", "b", true),
            ("pytest.py", "", "a", true),
            (
                "Makefile",
                "test:\n\ta\nall:\n\tb\n",
                "test:\n\tc\nall:\n\tb\n",
                true,
            ),
            (
                "Makefile",
                "test:\n\ta\nall:\n\tb\n",
                "test:\n\ta\nall:\n\tc\n",
                false,
            ),
            (
                "setup.cfg",
                "[tool:pytest]\na\n[b]\nc",
                "[tool:pytest]\nd\n[b]\nc",
                true,
            ),
            (
                "setup.cfg",
                "[tool:pytest]\na\n[b]\nc",
                "[tool:pytest]\na\n[b]\nd",
                false,
            ),
            (
                "package.json",
                r#"{"scripts": {"test": "a"}}"#,
                r#"{"scripts": {"test": "a", "b": "c"}}"#,
                false,
            ),
            ("Cargo.toml", "[lib]\n", "[lib]\ntest = false\n", true),
            ("Cargo.toml", "[[bin]]\n", "[[bin]]\nname = 'a'\n", false),
            ("pyproject.toml", "", "[tool.pytest]\na = 1\n", true),
            ("data.toml", "a = 1", "a = 2", false),
        ];
        for (path, before, after, is_pinned) in table {
            assert_eq!(
                runner_settings(path, before) != runner_settings(path, after),
                is_pinned,
                "{path}"
            );
        }
    }
}
