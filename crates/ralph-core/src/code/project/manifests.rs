//! Reads a manifest for the names of the packages that it asks a registry for.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::text::file_name;

pub const LOCK_FILES: [&str; 9] = [
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "uv.lock",
    "poetry.lock",
    "Pipfile.lock",
    "Cargo.lock",
    "go.sum",
    "Gemfile.lock",
];

/// Whether [`packages`] can read the file at `path`.
pub(crate) fn is_manifest(path: &str) -> bool {
    let names = [
        "package.json",
        "pyproject.toml",
        "Cargo.toml",
        "go.mod",
        "Gemfile",
    ];
    names.contains(&file_name(path)) || is_requirements_file(path)
}

/// Whether the file is a list of packages for pip.
pub(super) fn is_requirements_file(path: &str) -> bool {
    path.ends_with(".txt") && path.contains("requirements")
}

/// The packages that the manifest at `path` lists. Those in the project's own folders are left out.
pub(crate) fn packages(path: &str, text: &str) -> BTreeSet<String> {
    let lines = text.lines().map(str::trim);
    match file_name(path) {
        "package.json" => packages_in_tables(&serde_json::from_str(text).unwrap_or_default()),
        "pyproject.toml" | "Cargo.toml" => {
            packages_in_tables(&toml::from_str(text).unwrap_or_default())
        }
        "go.mod" => lines.filter_map(go_module_name).collect(),
        "Gemfile" => lines.filter_map(gem_name).collect(),
        _ => lines.filter_map(python_name).collect(),
    }
}

/// Looks for tables and lists of dependencies at any depth.
fn packages_in_tables(table: &Value) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (key, value) in table.as_object().into_iter().flatten() {
        if matches!(key.as_str(), "optional-dependencies" | "dependency-groups")
            && let Some(groups) = value.as_object()
        {
            names.extend(groups.values().flat_map(dependency_names));
        } else if key.to_lowercase().ends_with("dependencies") || key == "requires" {
            names.extend(dependency_names(value));
        } else {
            names.extend(packages_in_tables(value));
        }
    }
    names
}

/// `dependencies` is a list of Python requirements, or a table from names to versions or sources.
fn dependency_names(dependencies: &Value) -> Vec<String> {
    match dependencies {
        Value::Array(lines) => lines
            .iter()
            .filter_map(Value::as_str)
            .filter_map(python_name)
            .collect(),
        Value::Object(table) => table
            .iter()
            .filter_map(|(name, source)| name_in_registry(name, source))
            .collect(),
        _ => Vec::new(),
    }
}

/// Cargo and npm let a project call a package by another name than the registry does.
fn name_in_registry(name: &str, source: &Value) -> Option<String> {
    let version = source.as_str().unwrap_or_default();
    let is_local = source.get("path").is_some()
        || source.get("workspace").is_some()
        || version.starts_with("workspace:");
    // Poetry lists the version of Python among the dependencies.
    if is_local || name == "python" {
        return None;
    }
    let real_name = source["package"].as_str().or(npm_alias_target(version));
    Some(real_name.unwrap_or(name).to_owned())
}

/// The package in a version such as `npm:@scope/name@2`.
fn npm_alias_target(version: &str) -> Option<&str> {
    let target = version.strip_prefix("npm:")?;
    match target.rsplit_once('@') {
        Some((name, _)) if !name.is_empty() => Some(name),
        _ => Some(target),
    }
}

fn go_module_name(line: &str) -> Option<String> {
    if line.ends_with("// indirect") {
        return None;
    }
    let (before_version, _) = line.rsplit_once(" v")?;
    before_version.split_whitespace().last().map(str::to_owned)
}

fn gem_name(line: &str) -> Option<String> {
    let arguments = line.strip_prefix("gem ")?;
    arguments.split(['"', '\'']).nth(1).map(str::to_owned)
}

/// The package that a Python requirement names, in lower case and with `-` for `_`.
pub(crate) fn python_name(requirement: &str) -> Option<String> {
    let name = requirement
        .split(|letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter))
        .next()?;
    if !name.starts_with(|letter: char| letter.is_ascii_alphanumeric()) {
        return None;
    }
    Some(name.to_lowercase().replace('_', "-"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_manifest_gives_the_names_that_a_registry_is_asked_for() {
        let table = [
            (
                "package.json",
                r#"{"devDependencies": {"a": "1", "x": "npm:b@2", "own": "workspace:*"}}"#,
            ),
            (
                "Cargo.toml",
                "[dependencies]\na = '1'\nown = { path = 'own' }\n[target.x.dev-dependencies]\nx = { package = 'b' }",
            ),
            (
                "pyproject.toml",
                "[project]\ndependencies = ['A>=1']\n[dependency-groups]\ndev = ['b[x]']",
            ),
            (
                "requirements/dev.txt",
                "# c\na==1 \\\n  --hash=sha256:0\n-r base.txt\nb; python_version > '3'",
            ),
            (
                "go.mod",
                "module m\nrequire a v1.0.0\nrequire (\n b v2.0.0\n c v1.0.0 // indirect\n)",
            ),
            ("Gemfile", "gem 'a'\n  gem \"b\", '~> 1'"),
        ];
        for (path, text) in table {
            assert!(super::is_manifest(path));
            assert_eq!(
                Vec::from_iter(super::packages(path, text)),
                ["a", "b"],
                "{path}"
            );
        }
    }
}
