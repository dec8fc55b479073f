//! Reads `package.json`, and decides which of a candidate's packages are safe to install.

use serde_json::{Value, json};

use crate::text::regex;
use crate::workspace::Snapshot;

pub(super) const MANIFEST: &str = "package.json";
const REQUIRED_SECTIONS: [&str; 2] = ["dependencies", "devDependencies"];
const ALL_SECTIONS: [&str; 3] = ["dependencies", "devDependencies", "optionalDependencies"];
/// A version that begins with one of these names a folder.
const LOCAL_VERSION_PREFIXES: [&str; 4] = ["file:", "link:", "workspace:", "."];

/// The project's manifest, if it is a JSON object.
pub(super) fn read(tree: &Snapshot) -> Option<Value> {
    const BYTE_ORDER_MARK: char = '\u{feff}';
    let text = tree.text(MANIFEST)?;
    let manifest: Value = serde_json::from_str(text.trim_start_matches(BYTE_ORDER_MARK)).ok()?;
    manifest.is_object().then_some(manifest)
}

/// The name and version of each package in one `section` of `manifest`.
fn packages_in<'a>(
    manifest: &'a Value,
    section: &str,
) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    manifest[section].as_object().into_iter().flatten()
}

/// The packages that must be installed. Optional packages are left out.
pub(super) fn required_names(manifest: &Value) -> Vec<&String> {
    REQUIRED_SECTIONS
        .iter()
        .flat_map(|section| packages_in(manifest, section))
        .map(|(name, _version)| name)
        .collect()
}

pub(super) struct MergedManifest {
    pub manifest: Value,
    /// The names of the candidate's new packages that were left out because they fail `is_registry_dependency`.
    pub refused: Vec<String>,
}

/// The user's manifest, plus the candidate's registry packages
/// (`is_registry_dependency`). Nothing else comes from the candidate.
pub(super) fn add_plain_packages(users: Option<Value>, candidate: &Value) -> MergedManifest {
    let mut manifest = users.unwrap_or_else(|| name_and_version(candidate));
    let mut refused = Vec::new();
    for section in ALL_SECTIONS {
        for (name, version) in packages_in(candidate, section) {
            if manifest[section].get(name) == Some(version) {
                continue;
            }
            if !version
                .as_str()
                .is_some_and(|version| is_registry_dependency(name, version))
            {
                refused.push(name.clone());
                continue;
            }
            if !manifest[section].is_object() {
                manifest[section] = json!({});
            }
            manifest[section][name] = version.clone();
        }
    }
    MergedManifest { manifest, refused }
}

/// A manifest with only the `name` and `version` of `manifest`.
fn name_and_version(manifest: &Value) -> Value {
    let mut reduced = json!({});
    for key in ["name", "version"] {
        if manifest[key].is_string() {
            reduced[key] = manifest[key].clone();
        }
    }
    reduced
}

/// Whether a dependency only asks the registry for a range or a tag.
/// Any other version string says where to fetch from: `owner/name` is a git repository, and `a.tgz` is a file.
fn is_registry_dependency(name: &str, version: &str) -> bool {
    let package_name = regex!(r"(?-u)^(@\w[\w.-]*/)?\w[\w.-]*$");
    let range_or_tag = regex!(r"(?-u)^([\w ^~<>=*][\w .^~<>=|*+-]*)?$");
    let archive = regex!(r"(?i)\.(tgz|tar|tar\.gz) *$");
    let is_a_folder = version.trim_start().starts_with('.');
    package_name.is_match(name)
        && range_or_tag.is_match(version)
        && !archive.is_match(version)
        && !is_a_folder
}

/// The name of a dependency whose source is in the repository. An install runs without the repository's files.
/// So it would not find that package, or would fetch a stranger's package of the same name.
pub(super) fn find_local_package<'a>(manifest: &'a Value, tree: &Snapshot) -> Option<&'a str> {
    let members = workspace_member_names(manifest, tree);
    for section in ALL_SECTIONS {
        for (name, version) in packages_in(manifest, section) {
            if members.contains(name) || version.as_str().is_some_and(is_local_version) {
                return Some(name);
            }
        }
    }
    None
}

fn is_local_version(version: &str) -> bool {
    LOCAL_VERSION_PREFIXES
        .iter()
        .any(|prefix| version.starts_with(prefix))
}

/// The names of the packages in subfolders of `tree`, if the project is a workspace.
fn workspace_member_names(manifest: &Value, tree: &Snapshot) -> Vec<String> {
    let mut names = Vec::new();
    if manifest["workspaces"].is_null() && !tree.has("pnpm-workspace.yaml") {
        return names;
    }
    for path in tree.paths() {
        if path.ends_with("/package.json")
            && let Some(text) = tree.text(path)
            && let Ok(member) = serde_json::from_str::<Value>(&text)
            && let Some(name) = member["name"].as_str()
        {
            names.push(name.to_owned());
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_range_or_a_tag_is_plain() {
        for version in ["1", "^1.2.3", ">=1 <2 || 3.x", "latest", "*", ""] {
            assert!(is_registry_dependency("@a/b", version), "{version}");
        }
        let others = [
            "owner/name",
            "github:a/b",
            "http://a/b",
            "a.tgz",
            "..",
            " ..",
            "npm:a@1",
            "a@b:c",
        ];
        for version in others {
            assert!(!is_registry_dependency("a", version), "{version}");
        }
        for name in ["http://a/b", "../a"] {
            assert!(!is_registry_dependency(name, "1"), "{name}");
        }
    }

    #[test]
    fn a_package_of_the_projects_own_is_not_asked_of_a_registry() {
        let (_folder, tree) =
            crate::workspace::tree_of(&[("own/package.json", r#"{"name": "own"}"#)]);
        let table = [
            (
                json!({ "dependencies": { "own": "*" }, "workspaces": ["own"] }),
                Some("own"),
            ),
            (json!({ "devDependencies": { "a": "file:own" } }), Some("a")),
            (
                json!({ "dependencies": { "a": "1" }, "workspaces": ["own"] }),
                None,
            ),
        ];
        for (manifest, name) in table {
            assert_eq!(find_local_package(&manifest, &tree), name);
        }
    }

    #[test]
    fn a_candidate_gives_the_manifest_nothing_but_names_and_versions() {
        let users = json!({ "dependencies": { "own": "git+https://host.example/own" } });
        let candidate = json!({
            "dependencies": { "own": "git+https://host.example/own", "new": "2", "far": "a/b" },
            "overrides": { "new": "http://host.example/new.tgz" },
        });
        let expected =
            json!({ "dependencies": { "own": "git+https://host.example/own", "new": "2" } });
        let merged = add_plain_packages(Some(users), &candidate);
        assert_eq!(merged.manifest, expected);
        assert_eq!(merged.refused, ["far"]);
    }
}
