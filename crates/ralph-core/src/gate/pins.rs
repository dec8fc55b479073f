//! The files that a model may not change: protected paths, and the settings of the checks.

use super::Diff;
use crate::code::is_test;
use crate::intent::protects;
use crate::text::file_name;
use crate::work::Standard;

/// All of such a file decides which tests run, and how.
const SETTINGS: &str = "conftest.py pytest.ini .pytest.ini tox.ini ralph.toml {jest,vitest}.{config,setup,workspace}.* .mocharc* \
    .pre-commit-config.yaml .npmrc *.pth .gitattributes .gitmodules .cargo .husky .githooks";
/// A project that has no tests yet may set its runner up with these.
const FIRST_SETTINGS: &str = "package.json Makefile Cargo.toml {vitest,jest}.config.*";
/// A file of this name in the project's root would stand in for the runner or what it loads.
const SHADOWS: &str = "unittest pytest doctest sitecustomize usercustomize _pytest pluggy";

pub(super) fn fault(diff: &Diff, standard: &Standard) -> Option<String> {
    diff.texts().find_map(|(path, before, after)| {
        let refuse = |what: &str| {
            Some(format!(
                "`{path}` {what}. Leave it as it is, and change the code."
            ))
        };
        if standard
            .intent
            .protected
            .iter()
            .any(|pattern| protects(pattern, path))
        {
            return refuse("is protected by the intent");
        }
        if standard.fixed.iter().any(|file| file == path) {
            return refuse("is frozen");
        }
        let is_free = standard.intent.lets_file_change(path) || may_be_created(path, standard);
        if !is_free && runner_settings(path, &before) != runner_settings(path, &after) {
            return refuse("holds settings of the test runner or the checks");
        }
        None
    })
}

fn is_among(patterns: &str, path: &str) -> bool {
    patterns
        .split_whitespace()
        .any(|pattern| protects(pattern, path))
}

fn may_be_created(path: &str, standard: &Standard) -> bool {
    let base = &standard.base;
    let is_first_setting =
        !path.contains('/') && is_among(FIRST_SETTINGS, path) && !base.paths().any(is_test);
    !base.has(path) && (is_first_setting || standard.intent.orders_key_file(path))
}

/// The lines from each that `opens` up to the next that `closes`.
fn sections(text: &str, opens: fn(&str) -> bool, closes: fn(&str) -> bool) -> String {
    let mut is_inside = false;
    let mut keep = |line: &&str| {
        is_inside = opens(line) || is_inside && !closes(line);
        is_inside && !line.trim().is_empty()
    };
    text.lines()
        .filter(&mut keep)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The part of a file that decides which tests run, and how.
fn runner_settings(path: &str, text: &str) -> String {
    let is_shadow = SHADOWS.split(' ').any(|name| {
        [format!("{name}.py"), format!("{name}/__init__.py")]
            .iter()
            .any(|file| path.trim_start_matches("src/") == file)
    });
    if is_shadow || is_among(SETTINGS, path) {
        return text.to_owned();
    }
    let table = || toml::from_str::<serde_json::Value>(text).unwrap_or_default();
    match file_name(path) {
        "package.json" => {
            let manifest: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
            let parts = [
                "/scripts/test",
                "/scripts/pretest",
                "/scripts/posttest",
                "/jest",
                "/mocha",
                "/ava",
                "/vitest",
            ];
            parts
                .iter()
                .filter_map(|part| manifest.pointer(part))
                .map(ToString::to_string)
                .collect()
        }
        "setup.cfg" => sections(
            text,
            |line| line.starts_with('[') && line.contains("pytest"),
            |line| line.starts_with('['),
        ),
        "pyproject.toml" => table()
            .pointer("/tool/pytest")
            .map(ToString::to_string)
            .unwrap_or_default(),
        "Cargo.toml" => {
            let manifest = table();
            let targets = ["package", "lib", "bin", "test"].iter().flat_map(|name| {
                manifest[name]
                    .as_array()
                    .map_or(std::slice::from_ref(&manifest[name]), Vec::as_slice)
            });
            let set = |target: &serde_json::Value| {
                ["autotests", "harness", "test", "doctest"]
                    .map(|key| target.get(key).map(|value| format!("{key}={value}")))
            };
            targets.flat_map(set).flatten().collect()
        }
        "Makefile" => {
            let is_test_rule = |line: &str| {
                line.split_once(':').is_some_and(|(target, _)| {
                    matches!(target.trim_end(), "test" | "tests" | "check")
                })
            };
            sections(text, is_test_rule, |line| !line.starts_with('\t'))
        }
        _ => String::new(),
    }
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
