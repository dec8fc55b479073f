//! The packages that a Python project lists. Ralph reads the lists to tell which packages are missing or new.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::manifests::{is_requirements_file, python_name};
use super::pyproject::decoded_text;
pub(crate) use super::pyproject::{PYPROJECT, Pyproject};
use crate::code::paths::beside;
use crate::text::regex;
use crate::workspace::Snapshot;

pub(crate) const MANIFESTS: [&str; 3] = ["requirements.txt", "requirements-dev.txt", PYPROJECT];
/// Stops a cycle of files that include each other.
const MAX_FILES: usize = 32;

/// What one or more manifests list.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct PackageList {
    /// As they are written, but without comments and hashes.
    pub requirements: Vec<String>,
    /// The lines that say where packages come from.
    pub index_options: Vec<String>,
}

/// What a candidate lists beyond the user's requirements.
pub(crate) struct AddedPackages {
    /// The requirements that may be installed. A candidate's index options are never used.
    pub listed: PackageList,
    /// The requirements that are more than a name and a version, such as an address.
    pub refused: Vec<String>,
}

impl PackageList {
    /// What `manifest` lists, together with the files that it includes.
    pub(crate) fn in_file(tree: &Snapshot, manifest: &str) -> Self {
        let mut listed = Self::default();
        if manifest == PYPROJECT {
            listed.requirements = Pyproject::from_tree(tree).requirements();
            return listed;
        }
        let include = regex!(r"^(?:-r|--requirement)[ =]*(\S+)");
        let index_option =
            regex!(r"^(-[if]|--(index-url|extra-index-url|no-index|find-links|trusted-host))");
        let mut files = vec![manifest.to_owned()];
        for position in 0..MAX_FILES {
            let Some(path) = files.get(position).cloned() else {
                break;
            };
            for line in logical_lines(&decoded_text(tree, &path)) {
                if let Some(found) = include.captures(&line) {
                    files.push(beside(&path, &found[1]));
                } else if index_option.is_match(&line) {
                    listed.index_options.push(line);
                } else if !line.is_empty() && !line.starts_with('-') {
                    listed.requirements.push(line);
                }
            }
        }
        listed
    }

    /// What all of [`MANIFESTS`] list.
    pub(crate) fn in_all(tree: &Snapshot) -> Self {
        let mut all = Self::default();
        for manifest in MANIFESTS {
            let listed = Self::in_file(tree, manifest);
            all.requirements.extend(listed.requirements);
            all.index_options.extend(listed.index_options);
        }
        all
    }

    /// The names of the packages. Those with a condition, such as `; os_name == 'nt'`, are left out.
    pub(crate) fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for line in &self.requirements {
            let without_address = line.split(" @").next().unwrap_or(line);
            if is_name_and_version(without_address) && !line.contains(';') {
                names.extend(python_name(line));
            }
        }
        names
    }

    /// The requirements that the user's list lacks.
    pub(crate) fn added_to(self, users_list: &Self) -> AddedPackages {
        let mut added = AddedPackages {
            listed: Self::default(),
            refused: Vec::new(),
        };
        for line in self.requirements {
            if users_list.requirements.contains(&line) {
                continue;
            }
            if is_name_and_version(&line) {
                added.listed.requirements.push(line);
            } else {
                added.refused.push(line);
            }
        }
        added
    }

    /// The versions of all packages except `names`, as constraints for pip.
    /// They keep a new package from bringing in other versions of those that the user listed.
    pub(crate) fn constraints_except(&self, names: &[String]) -> Vec<String> {
        // pip allows no extras in a constraint.
        let extras = regex!(r"\[.*?\]");
        self.requirements
            .iter()
            .filter(|line| is_name_and_version(line))
            .filter(|line| python_name(line).is_some_and(|name| !names.contains(&name)))
            .map(|line| extras.replace(line, "").into_owned())
            .collect()
    }
}

/// The lines of a requirements file, with continued lines joined, and without comments and hashes.
fn logical_lines(text: &str) -> Vec<String> {
    let comment_or_hash = regex!(r"(^|\s)(#|--hash).*");
    text.replace("\\\n", " ")
        .lines()
        .map(|line| comment_or_hash.replace(line, "").trim().to_owned())
        .collect()
}

/// Whether a requirement has only a name, extras, versions and conditions. It then names no file, address or option.
fn is_name_and_version(requirement: &str) -> bool {
    let allowed = regex!(
        r#"(?-u)^[[:alnum:]][\w.-]* *(\[[\w, -]*\])? *(\(?[<>=!~][\w .*+!,<>=~]*\)?)? *(;[\w .'"<>=!~(),]*)?$"#
    );
    let archive = regex!(r"(?i)\.(whl|zip|tar|gz|bz2|xz|lz|lzma|t[gblx]z)\b");
    allowed.is_match(requirement) && !archive.is_match(requirement)
}

/// `tree` without the requirements that install the project itself, such as `-e .`.
/// Checks must import the project's code from the tree that they check.
pub(crate) fn without_self_install(tree: &Snapshot) -> crate::Result<Snapshot> {
    let itself = regex!(r"(?m)^(-e|--editable)?[ =]*\./?(\[.*\])?[ \t]*(#.*)?$");
    let mut result = tree.clone();
    for path in tree.paths().filter(|path| is_requirements_file(path)) {
        let text = decoded_text(tree, path);
        if itself.is_match(&text) {
            result = result.with_text(path, &itself.replace_all(&text, ""))?;
        }
    }
    Ok(result)
}

/// The versions in a `uv.lock` or `poetry.lock`, as constraints for pip.
/// If the lock has several versions of a package, pip chooses.
pub(crate) fn locked_versions(lock: &str) -> Vec<String> {
    let lock: Value = toml::from_str(lock).unwrap_or_default();
    let mut pins: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for package in lock["package"].as_array().into_iter().flatten() {
        if let Some(name) = package["name"].as_str()
            && let Some(version) = package["version"].as_str()
        {
            pins.entry(name)
                .or_default()
                .insert(format!("{name}=={version}"));
        }
    }
    let single_pins = pins.into_values().filter(|pins| pins.len() == 1).flatten();
    single_pins.filter(|pin| is_name_and_version(pin)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::tree_of;

    #[test]
    fn a_file_an_address_or_an_option_is_no_name_and_version() {
        for line in [
            "a",
            "A.b[c, d] >=1.2,<2",
            "a==1.* ; python_version < '3.9'",
            "a (>=1,<2)",
        ] {
            assert!(is_name_and_version(line), "{line}");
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
            assert!(!is_name_and_version(line), "{line}");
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
        let listed = PackageList::in_all(&tree);
        assert_eq!(listed.names(), ["a", "b-b"]);
        assert_eq!(listed.index_options, ["-i https://index.example"]);
        let rest = without_self_install(&tree).unwrap();
        assert!(!rest.text("requirements-dev.txt").unwrap().contains("-e"));
    }

    #[test]
    fn a_candidate_adds_names_and_versions_and_no_index() {
        let (_folder, users) = tree_of(&[("requirements.txt", "a[x]==1\nb==1\n")]);
        let text = "-i https://index.example\na[x]==1\nb==2\nc @ https://host.example/c.whl\n";
        let tree = users.with_text("requirements.txt", text).unwrap();
        let users = PackageList::in_all(&users);
        let added = PackageList::in_all(&tree).added_to(&users);
        assert_eq!(added.listed.requirements, ["b==2"]);
        assert!(added.listed.index_options.is_empty() && added.refused.len() == 1);
        assert_eq!(users.constraints_except(&added.listed.names()), ["a==1"]);
    }

    #[test]
    fn poetrys_tables_are_read() {
        let text = "[tool.poetry.dependencies]\npython = '^3.11'\na = '^1.2'\nb = { version = '~2.3.1' }\nc = { git = 'x' }\n[tool.poetry.group.dev.dependencies]\nd = '*'\n";
        let (_folder, tree) = tree_of(&[(PYPROJECT, text)]);
        assert_eq!(
            PackageList::in_all(&tree).requirements,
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
