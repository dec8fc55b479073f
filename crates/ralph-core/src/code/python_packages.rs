//! The packages that a Python project lists. This only tells what is missing or new: pip reads the files itself.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::manifests::python_name;
use super::references::beside;
use crate::text::{decode, regex};
use crate::workspace::Snapshot;

pub(crate) const PYPROJECT: &str = "pyproject.toml";
pub(crate) const MANIFESTS: [&str; 3] = ["requirements.txt", "requirements-dev.txt", PYPROJECT];
const GROUPS_FOR_TESTS: [&str; 4] = ["test", "tests", "testing", "dev"];
const MOST_FILES: usize = 32;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Listed {
    /// As they are written, but without hashes.
    pub requirements: Vec<String>,
    /// The lines that say where packages come from.
    pub index_options: Vec<String>,
}

/// What a candidate lists beyond the user's requirements.
pub(crate) struct Added {
    pub listed: Listed,
    /// Those that are more than a name and a version.
    pub refused: Vec<String>,
}

impl Listed {
    /// With the files that it includes.
    pub(crate) fn in_file(tree: &Snapshot, manifest: &str) -> Self {
        let mut listed = Self::default();
        if manifest == PYPROJECT {
            listed.requirements = Pyproject::of(tree).requirements();
            return listed;
        }
        let mut files = vec![manifest.to_owned()];
        for position in 0..MOST_FILES {
            let Some(path) = files.get(position).cloned() else {
                break;
            };
            for line in text_of(tree, &path).replace("\\\n", " ").lines() {
                let line = regex!(r"(^|\s)(#|--hash).*").replace(line, "");
                let line = line.trim();
                if let Some(found) = regex!(r"^(?:-r|--requirement)[ =]*(\S+)").captures(line) {
                    files.push(beside(&path, &found[1]));
                } else if regex!(
                    r"^(-[if]|--(index-url|extra-index-url|no-index|find-links|trusted-host))"
                )
                .is_match(line)
                {
                    listed.index_options.push(line.to_owned());
                } else if !line.is_empty() && !line.starts_with('-') {
                    listed.requirements.push(line.to_owned());
                }
            }
        }
        listed
    }

    pub(crate) fn in_all(tree: &Snapshot) -> Self {
        let mut all = Self::default();
        for listed in MANIFESTS.map(|manifest| Self::in_file(tree, manifest)) {
            all.requirements.extend(listed.requirements);
            all.index_options.extend(listed.index_options);
        }
        all
    }

    /// Of those that every system needs.
    pub(crate) fn names(&self) -> Vec<String> {
        let named = self.requirements.iter().filter(|line| {
            let bare = line.split(" @").next().unwrap_or(line);
            is_plain(bare) && !line.contains(';')
        });
        named.filter_map(|line| python_name(line)).collect()
    }

    pub(crate) fn beyond(self, users: &Self) -> Added {
        let known: BTreeSet<&String> = users.requirements.iter().collect();
        let new = self
            .requirements
            .iter()
            .filter(|line| !known.contains(line));
        let (requirements, refused) = new.cloned().partition(|line| is_plain(line));
        Added {
            listed: Self {
                requirements,
                ..Self::default()
            },
            refused,
        }
    }

    /// The versions of all packages but `names`, as constraints. A new package must not bring in others.
    pub(crate) fn pins_but(&self, names: &[String]) -> Vec<String> {
        let kept = self.requirements.iter().filter(|line| {
            is_plain(line) && python_name(line).is_some_and(|name| !names.contains(&name))
        });
        kept.map(|line| regex!(r"\[.*?\]").replace(line, "").into_owned())
            .collect()
    }
}

/// A name with extras, versions and markers. It can name no file, address or option.
fn is_plain(requirement: &str) -> bool {
    regex!(r#"(?-u)^[[:alnum:]][\w.-]* *(\[[\w, -]*\])? *(\(?[<>=!~][\w .*+!,<>=~]*\)?)? *(;[\w .'"<>=!~(),]*)?$"#)
        .is_match(requirement)
        && !regex!(r"(?i)\.(whl|zip|tar|gz|bz2|xz|lz|lzma|t[gblx]z)\b").is_match(requirement)
}

fn text_of(tree: &Snapshot, path: &str) -> String {
    let bytes = tree.entry(path).and_then(|entry| tree.bytes(entry).ok());
    bytes.and_then(|bytes| decode(&bytes)).unwrap_or_default()
}

/// `tree` without the requirements that install the project itself. Checks import its code from the tree.
pub(crate) fn without_itself(tree: &Snapshot) -> crate::Result<Snapshot> {
    let itself = regex!(r"(?m)^(-e|--editable)?[ =]*\./?(\[.*\])?[ \t]*(#.*)?$");
    let mut result = tree.clone();
    let lists = tree
        .paths()
        .filter(|path| path.ends_with(".txt") && path.contains("requirements"));
    for path in lists {
        let text = text_of(tree, path);
        if itself.is_match(&text) {
            result = result.with_text(path, &itself.replace_all(&text, ""))?;
        }
    }
    Ok(result)
}

/// pip cannot read this file without building the project.
pub(crate) struct Pyproject(Value);

impl Pyproject {
    pub(crate) fn of(tree: &Snapshot) -> Self {
        Self(toml::from_str(&text_of(tree, PYPROJECT)).unwrap_or_default())
    }

    /// Whether the settings of `tool` name an index or a source of their own.
    pub(crate) fn has_sources_for(&self, tool: &str) -> bool {
        ["source", "sources", "index", "index-url", "extra-index-url"]
            .iter()
            .any(|key| self.0["tool"][tool].get(key).is_some())
    }

    /// The extra and the group that tests need: each with uv's option, its name and its list.
    fn groups_for_tests(&self) -> impl Iterator<Item = (&'static str, &'static str, &Value)> {
        let tables = [
            ("--extra", &self.0["project"]["optional-dependencies"]),
            ("--group", &self.0["dependency-groups"]),
        ];
        tables.into_iter().filter_map(|(option, table)| {
            let mut names = GROUPS_FOR_TESTS.into_iter();
            names.find_map(|name| Some((option, name, table.get(name)?)))
        })
    }

    pub(crate) fn options_for_tests(&self) -> Vec<String> {
        let groups = self.groups_for_tests();
        groups
            .map(|(option, name, _)| format!("{option} {name}"))
            .collect()
    }

    fn requirements(&self) -> Vec<String> {
        let lists = [&self.0["project"]["dependencies"]]
            .into_iter()
            .chain(self.groups_for_tests().map(|(_, _, list)| list));
        let lines = lists.filter_map(Value::as_array).flatten();
        let mut lines = Vec::from_iter(lines.filter_map(Value::as_str).map(str::to_owned));
        lines.extend(poetry_requirements(&self.0["tool"]["poetry"]));
        // An extra may include another by the project's own name, which an index may have too.
        let own = self.0["project"]["name"].as_str().and_then(python_name);
        lines.retain(|line| python_name(line) != own);
        lines
    }
}

/// `^1.2` and `~1.2` become the compatible releases that pip knows.
fn poetry_requirements(poetry: &Value) -> Vec<String> {
    let groups = ["test", "dev"].map(|name| &poetry["group"][name]["dependencies"]);
    let tables = [&poetry["dependencies"], &poetry["dev-dependencies"]]
        .into_iter()
        .chain(groups);
    let line = |(name, entry): (&String, &Value)| {
        if name == "python" || entry["optional"] == true {
            return None;
        }
        let version = entry.as_str().or(entry["version"].as_str())?;
        let least = version.trim_start_matches(['^', '~']);
        let fixed = |parts| least.split('.').take(parts).collect::<Vec<_>>().join(".");
        Some(match version.chars().next()? {
            '*' => name.clone(),
            '^' if !least.starts_with("0.") => format!("{name}>={least},=={}.*", fixed(1)),
            '^' | '~' if !least.starts_with('=') => format!("{name}>={least},=={}.*", fixed(2)),
            '0'..='9' => format!("{name}=={version}"),
            _ => format!("{name}{version}"),
        })
    };
    tables
        .filter_map(Value::as_object)
        .flatten()
        .filter_map(line)
        .collect()
}

/// The versions that a `uv.lock` or `poetry.lock` holds, as constraints for pip. A package with several
/// versions is left to pip.
pub(crate) fn locked_versions(lock: &str) -> Vec<String> {
    let lock: Value = toml::from_str(lock).unwrap_or_default();
    let mut pins: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for package in lock["package"].as_array().into_iter().flatten() {
        if let Some((name, version)) = package["name"].as_str().zip(package["version"].as_str()) {
            pins.entry(name)
                .or_default()
                .insert(format!("{name}=={version}"));
        }
    }
    let single = pins.into_values().filter(|pins| pins.len() == 1);
    single.flatten().filter(|pin| is_plain(pin)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::tree_of;

    #[test]
    fn only_a_name_with_versions_is_plain() {
        for line in [
            "a",
            "A.b[c, d] >=1.2,<2",
            "a==1.* ; python_version < '3.9'",
            "a (>=1,<2)",
        ] {
            assert!(is_plain(line), "{line}");
        }
        let others = [
            "a @ https://b",
            "git+https://b",
            "./a",
            "a.whl",
            "a-1.tar.gz",
            "a==1 -i b",
            "a\n-i b",
        ];
        for line in others {
            assert!(!is_plain(line), "{line}");
        }
    }

    #[test]
    fn a_list_gives_its_names_and_indexes_with_those_that_it_includes() {
        let (_folder, tree) = tree_of(&[
            (
                "requirements-dev.txt",
                "\u{feff}-r lists/base.txt\r\n-e .\r\nc ; os_name == 'nt'\r\n",
            ),
            (
                "lists/base.txt",
                "-i https://index.example\na==1.2 \\\n  --hash=sha256:00\nB_b # why\n",
            ),
        ]);
        let listed = Listed::in_all(&tree);
        assert_eq!(listed.names(), ["a", "b-b"]);
        assert_eq!(listed.index_options, ["-i https://index.example"]);
        let rest = without_itself(&tree).unwrap();
        assert!(!rest.text("requirements-dev.txt").unwrap().contains("-e"));
    }

    #[test]
    fn a_candidate_adds_names_and_versions_and_no_index() {
        let (_folder, users) = tree_of(&[("requirements.txt", "a[x]==1\nb==1\n")]);
        let text = "-i https://index.example\na[x]==1\nb==2\nc @ https://host.example/c.whl\n";
        let tree = users.with_text("requirements.txt", text).unwrap();
        let users = Listed::in_all(&users);
        let added = Listed::in_all(&tree).beyond(&users);
        assert_eq!(added.listed.requirements, ["b==2"]);
        assert!(added.listed.index_options.is_empty() && added.refused.len() == 1);
        assert_eq!(users.pins_but(&added.listed.names()), ["a==1"]);
    }

    #[test]
    fn poetrys_tables_are_read() {
        let text = "[tool.poetry.dependencies]\npython = '^3.11'\na = '^1.2'\nb = { version = '~2.3.1' }\nc = { git = 'x' }\n[tool.poetry.group.dev.dependencies]\nd = '*'\n";
        let (_folder, tree) = tree_of(&[(PYPROJECT, text)]);
        assert_eq!(
            Listed::in_all(&tree).requirements,
            ["a>=1.2,==1.*", "b>=2.3.1,==2.3.*", "d"]
        );
    }

    #[test]
    fn a_lock_gives_one_version_for_each_package_and_no_option() {
        let package =
            |(name, version)| format!("[[package]]\nname = {name:?}\nversion = {version:?}\n");
        let lock = [
            ("six", "1.16.0"),
            ("numpy", "1.0"),
            ("numpy", "2.0"),
            ("--index-url", "1"),
            ("a", "1\n-e ."),
        ];
        assert_eq!(
            locked_versions(&lock.map(package).concat()),
            ["six==1.16.0"]
        );
    }
}
