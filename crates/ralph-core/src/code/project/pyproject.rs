//! Reads the requirements in `pyproject.toml`. pip cannot read that file without building the project.

use serde_json::Value;

use super::manifests::python_name;
use crate::text::decode;
use crate::workspace::Snapshot;

pub(crate) const PYPROJECT: &str = "pyproject.toml";
/// The usual names of the extra or the group that tests need. The first that a project has is used.
const GROUPS_FOR_TESTS: [&str; 4] = ["test", "tests", "testing", "dev"];

pub(crate) struct Pyproject(Value);

/// An extra, or a group of dependencies.
struct Group<'a> {
    /// The option by which uv installs it.
    uv_option: &'static str,
    name: &'static str,
    requirements: &'a Value,
}

impl Pyproject {
    /// A missing or broken file counts as empty.
    pub(crate) fn from_tree(tree: &Snapshot) -> Self {
        Self(toml::from_str(&decoded_text(tree, PYPROJECT)).unwrap_or_default())
    }

    /// Whether the settings of `tool` name an index or a source of their own.
    pub(crate) fn has_sources_for(&self, tool: &str) -> bool {
        ["source", "sources", "index", "index-url", "extra-index-url"]
            .iter()
            .any(|key| self.0["tool"][tool].get(key).is_some())
    }

    /// The options by which uv also installs what the tests need.
    pub(crate) fn options_for_tests(&self) -> Vec<String> {
        self.groups_for_tests()
            .iter()
            .map(|group| format!("{} {}", group.uv_option, group.name))
            .collect()
    }

    /// What the project and its tests need, in pip's form.
    pub(super) fn requirements(&self) -> Vec<String> {
        let mut lists = vec![&self.0["project"]["dependencies"]];
        lists.extend(
            self.groups_for_tests()
                .iter()
                .map(|group| group.requirements),
        );
        let entries = lists.into_iter().filter_map(Value::as_array).flatten();
        let mut requirements: Vec<String> = entries
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect();
        requirements.extend(poetry_requirements(&self.0["tool"]["poetry"]));
        // An extra may include another one under the project's own name. pip would look for that name in an index.
        let own_name = self.0["project"]["name"].as_str().and_then(python_name);
        requirements.retain(|line| python_name(line) != own_name);
        requirements
    }

    fn groups_for_tests(&self) -> Vec<Group<'_>> {
        let tables = [
            ("--extra", &self.0["project"]["optional-dependencies"]),
            ("--group", &self.0["dependency-groups"]),
        ];
        let mut groups = Vec::new();
        for (uv_option, table) in tables {
            if let Some(name) = GROUPS_FOR_TESTS
                .into_iter()
                .find(|name| table.get(name).is_some())
            {
                groups.push(Group {
                    uv_option,
                    name,
                    requirements: &table[name],
                });
            }
        }
        groups
    }
}

/// The text of a file, which may be in UTF-16, as `pip freeze` writes it on Windows. It is empty for a missing file.
pub(super) fn decoded_text(tree: &Snapshot, path: &str) -> String {
    let bytes = tree.entry(path).and_then(|entry| tree.bytes(entry).ok());
    bytes.and_then(|bytes| decode(&bytes)).unwrap_or_default()
}

fn poetry_requirements(poetry: &Value) -> Vec<String> {
    let tables = [
        &poetry["dependencies"],
        &poetry["dev-dependencies"],
        &poetry["group"]["test"]["dependencies"],
        &poetry["group"]["dev"]["dependencies"],
    ];
    let entries = tables.into_iter().filter_map(Value::as_object).flatten();
    entries
        .filter_map(|(name, entry)| poetry_requirement(name, entry))
        .collect()
}

/// Translates one of Poetry's entries for pip, which does not know `^1.2` or `~1.2`.
fn poetry_requirement(name: &str, entry: &Value) -> Option<String> {
    if name == "python" || entry["optional"] == true {
        return None;
    }
    let version = entry.as_str().or(entry["version"].as_str())?;
    let least = version.trim_start_matches(['^', '~']);
    let constraint = match version.chars().next()? {
        '*' => String::new(),
        '^' if !least.starts_with("0.") => compatible_versions(least, 1),
        '^' | '~' if !least.starts_with('=') => compatible_versions(least, 2),
        '0'..='9' => format!("=={version}"),
        _ => version.to_owned(),
    };
    Some(format!("{name}{constraint}"))
}

/// The versions that are at least `least`, and share its first `fixed_parts` numbers.
fn compatible_versions(least: &str, fixed_parts: usize) -> String {
    let fixed: Vec<&str> = least.split('.').take(fixed_parts).collect();
    format!(">={least},=={}.*", fixed.join("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn poetrys_versions_are_translated_for_pip() {
        let table = [
            ("*", "a"),
            ("1.2", "a==1.2"),
            ("^1.2", "a>=1.2,==1.*"),
            ("^0.2.3", "a>=0.2.3,==0.2.*"),
            ("~=1.2", "a~=1.2"),
            (">=1", "a>=1"),
        ];
        for (version, expected) in table {
            assert_eq!(poetry_requirement("a", &version.into()).unwrap(), expected);
        }
    }

    #[test]
    fn tests_need_the_first_usual_extra_and_group() {
        let text = "[project]\nname = 'shop'\ndependencies = ['a']\n\
            [project.optional-dependencies]\ndev = ['x']\ntest = ['b', 'shop[fast]']\n\
            [dependency-groups]\ndev = ['c']\n";
        let pyproject = Pyproject(toml::from_str(text).unwrap());
        assert_eq!(pyproject.requirements(), ["a", "b", "c"]);
        assert_eq!(
            pyproject.options_for_tests(),
            ["--extra test", "--group dev"]
        );
    }
}
