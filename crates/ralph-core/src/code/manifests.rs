//! The packages that a manifest asks a registry for.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::text::file_name;

pub(crate) const LOCK_FILES: [&str; 9] = [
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

pub(crate) fn is_manifest(path: &str) -> bool {
    let name = file_name(path);
    [
        "package.json",
        "pyproject.toml",
        "Cargo.toml",
        "go.mod",
        "Gemfile",
    ]
    .contains(&name)
        || name.ends_with(".txt") && path.contains("requirements")
}

pub(crate) fn packages(path: &str, text: &str) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let lines = text.lines().map(str::trim);
    match file_name(path) {
        "package.json" => walk(&serde_json::from_str(text).unwrap_or_default(), &mut names),
        "pyproject.toml" | "Cargo.toml" => {
            walk(&toml::from_str(text).unwrap_or_default(), &mut names)
        }
        "go.mod" => {
            let modules = lines
                .filter(|line| !line.ends_with("// indirect"))
                .filter_map(|line| line.rsplit_once(" v"));
            names.extend(
                modules
                    .filter_map(|(start, _)| start.split_whitespace().last())
                    .map(str::to_owned),
            );
        }
        "Gemfile" => {
            let gems =
                lines.filter_map(|line| line.strip_prefix("gem ")?.split(['"', '\'']).nth(1));
            names.extend(gems.map(str::to_owned));
        }
        _ => names.extend(lines.filter_map(python_name)),
    }
    names
}

/// Every table and list of dependencies, at any depth.
fn walk(value: &Value, names: &mut BTreeSet<String>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        match (key.as_str(), inner) {
            ("optional-dependencies" | "dependency-groups", Value::Object(groups)) => {
                groups.values().for_each(|group| listed(group, names));
            }
            _ if key.to_lowercase().ends_with("dependencies") || key == "requires" => {
                listed(inner, names)
            }
            _ => walk(inner, names),
        }
    }
}

fn listed(list: &Value, names: &mut BTreeSet<String>) {
    names.extend(
        list.as_array()
            .into_iter()
            .flatten()
            .filter_map(|line| python_name(line.as_str()?)),
    );
    for (name, source) in list.as_object().into_iter().flatten() {
        let version = source.as_str().unwrap_or_default();
        let is_local = source.get("path").or(source.get("workspace")).is_some()
            || version.starts_with("workspace:");
        let npm_alias = version
            .strip_prefix("npm:")
            .map(|real| match real.rsplit_once('@') {
                Some((name, _)) if !name.is_empty() => name,
                _ => real,
            });
        if !is_local && name != "python" {
            names.insert(
                source["package"]
                    .as_str()
                    .or(npm_alias)
                    .unwrap_or(name)
                    .to_owned(),
            );
        }
    }
}

pub(crate) fn python_name(line: &str) -> Option<String> {
    let name = line
        .split(|letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter))
        .next()?;
    name.starts_with(|letter: char| letter.is_ascii_alphanumeric())
        .then(|| name.to_lowercase().replace('_', "-"))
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
