//! A project's test suites: one for each language and sub-project, and the Makefile's.

use std::collections::BTreeMap;

use regex::Regex;

use super::pages::PageTests;
use super::{Language, RunnerRow, is_test, of_path, test_cases};
use crate::paths::is_under;
use crate::text::{extension, file_name, has_word, regex, stem};
use crate::workspace::Snapshot;

const SAMPLED_TESTS: usize = 3;
/// The tests in such a folder are not the project's.
const SAMPLES: [&str; 13] = [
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

#[derive(Clone, Default)]
pub(crate) struct Suite {
    pub name: String,
    /// Where it runs: empty, or ending in `/`.
    pub folder: String,
    pub language: Option<&'static Language>,
    pub probe: String,
    pub(super) all: String,
    pub(super) one: Option<String>,
    pub(super) select: Option<fn(&[String]) -> String>,
    pub(super) test_file: Option<String>,
    pub shape: String,
    pub junit: Option<String>,
    /// It runs whether or not Ralph sees test files.
    pub is_custom: bool,
    /// The project's Playwright tests. They are this suite's if it `drives_pages`, and else they are not.
    pub(super) page_tests: Option<PageTests>,
    pub drives_pages: bool,
}

pub(super) fn quoted(path: &str) -> String {
    shell_words::quote(&if path.starts_with('-') {
        format!("./{path}")
    } else {
        path.to_owned()
    })
    .into_owned()
}

pub(crate) fn for_file(template: &str, path: &str) -> String {
    let pieces = template
        .split("{file}")
        .map(|piece| piece.replace("{stem}", &quoted(stem(path))));
    pieces.collect::<Vec<_>>().join(&quoted(path))
}

pub(crate) fn folder_of(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

/// How near a test file is to `source`: the folders that they share, and then the shorter path.
fn kinship(path: &str, source: &str) -> (usize, std::cmp::Reverse<usize>) {
    let shared = path
        .split('/')
        .filter(|part| source.split('/').any(|own| own == *part));
    (shared.count(), std::cmp::Reverse(path.len()))
}

/// The nearest folder above `path` that is a project of its language.
fn project_of<'a>(tree: &Snapshot, path: &'a str) -> &'a str {
    let mut folders = path.rmatch_indices('/').map(|(at, _)| &path[..=at]);
    let marks = of_path(path).map_or(&[][..], |language| language.project_files);
    folders
        .find(|folder| {
            marks
                .iter()
                .any(|name| tree.has(&format!("{folder}{name}")))
        })
        .unwrap_or("")
}

/// A test's helpers hold none.
pub(crate) fn holds_tests(path: &str) -> bool {
    if !is_test(path) || of_path(path).is_none() {
        return false;
    }
    let name = file_name(path);
    let is_a_script =
        matches!(extension(path), "js" | "cjs" | "mjs") && is_under(path, &["test", "__tests__"]);
    let is_a_helper = name.starts_with('_') || is_under(path, &["fixtures", "support", "helpers"]);
    let is_a_program = matches!(extension(path), "rs" | "c" | "cc" | "cpp")
        && folder_of(path).rsplit('/').nth(1) == Some("tests");
    is_test(name) && name != "test_helper.rb" || is_a_script && !is_a_helper || is_a_program
}

/// Every suite but the one of `main` in the project's own folder.
pub(super) fn others(tree: &Snapshot, main: Option<&'static Language>) -> Vec<Suite> {
    let mut found: BTreeMap<(&str, &str), &'static Language> = BTreeMap::new();
    for path in tree.paths() {
        // A compiled language keeps tests inside its source, so its manifest stands for them.
        let built = super::languages::ALL.into_iter().find(|language| {
            language.scaffold.is_some() && language.project_files.contains(&file_name(path))
        });
        let place = built.map(|language| (folder_of(path), language));
        let Some((folder, language)) = place.or_else(|| {
            of_path(path)
                .filter(|language| language.scaffold.is_none() && holds_tests(path))
                .map(|language| (project_of(tree, path), language))
        }) else {
            continue;
        };
        let is_main = main.is_some_and(|main| main.tool == language.tool)
            && (folder.is_empty() || language.has_workspaces && tree.has(language.manifests[0]));
        let is_sample = is_under(path, &SAMPLES) || is_test(folder);
        if !is_main && !is_sample {
            found.insert((folder, language.tool.0), language);
        }
    }
    let mut suites: Vec<Suite> = found
        .into_iter()
        .filter_map(|((folder, _), language)| Suite::of(tree, folder, language, ""))
        .collect();
    let makefile = tree.text("Makefile").unwrap_or_default();
    let rule = regex!(r"(?m)^(tests?|check)\s*:.*((?:\n\t.*)*)").captures(&makefile);
    let is_covered = |rule: &regex::Captures| {
        !rule[2].is_empty()
            && rule[2]
                .trim()
                .lines()
                .all(super::toolchain::is_a_known_runner)
    };
    suites.extend(rule.filter(|rule| !is_covered(rule)).map(|rule| {
        let command = format!("make {}", &rule[1]);
        Suite {
            name: command.clone(),
            all: command,
            is_custom: true,
            ..Suite::default()
        }
    }));
    suites
}

impl Suite {
    /// The language's first runner whose signs are in the folder's files, or in `wished`.
    pub(super) fn of(
        tree: &Snapshot,
        folder: &str,
        language: &'static Language,
        wished: &str,
    ) -> Option<Self> {
        let bare = Self {
            folder: folder.to_owned(),
            language: Some(language),
            ..Self::default()
        };
        let manifests = language
            .manifests
            .iter()
            .chain(&["package.json"])
            .map(|name| (*name, format!("{folder}{name}")));
        let samples = bare
            .files(tree)
            .into_iter()
            .take(SAMPLED_TESTS)
            .map(|path| (path, path.to_owned()));
        let evidence: String = manifests
            .chain(samples)
            .filter_map(|(name, path)| Some(format!("\n{name}\n{}", tree.text(&path)?)))
            .collect();
        let fits = |row: &&RunnerRow| {
            Regex::new(row.signs)
                .is_ok_and(|signs| signs.is_match(&evidence) || signs.is_match(wished))
        };
        language.runners.iter().find(fits).map(|row| Self {
            name: row.name.into(),
            probe: row.probe.into(),
            all: row.all.into(),
            one: Some(row.one.into()),
            select: row.select,
            test_file: Some(row.test_file.into()),
            shape: row.shape.into(),
            ..bare
        })
    }

    pub(crate) fn title(&self) -> String {
        if self.folder.is_empty() {
            format!("`{}`", self.name)
        } else {
            format!("`{}` in {}", self.name, self.folder)
        }
    }

    pub(super) fn speaks(&self, path: &str) -> bool {
        path.starts_with(&self.folder)
            && self.page_tests.is_some_and(|tests| tests.has(path)) == self.drives_pages
            && of_path(path)
                .zip(self.language)
                .is_some_and(|(own, its)| own.tool == its.tool)
    }

    pub(crate) fn files<'a>(&self, tree: &'a Snapshot) -> Vec<&'a str> {
        let is_own = |path: &str| {
            self.language
                .is_some_and(|language| language.has_workspaces)
                || project_of(tree, path) == self.folder
        };
        tree.paths()
            .filter(|path| holds_tests(path) && self.speaks(path) && is_own(path))
            .collect()
    }

    fn in_folder(&self, command: &str) -> String {
        let enter = "PYTHONPATH=$PWD:$PWD/src:$PYTHONPATH PATH=$PWD/node_modules/.bin:$PATH";
        if self.folder.is_empty() {
            command.to_owned()
        } else {
            format!(
                "cd {} && export {enter} || exit\n{command}",
                quoted(&self.folder)
            )
        }
    }

    /// `None` if there is nothing to run. `others` run by themselves.
    pub(super) fn command(&self, tree: &Snapshot, others: &[Suite]) -> Option<String> {
        let files: Vec<String> = self
            .files(tree)
            .iter()
            .map(|path| quoted(&path[self.folder.len()..]))
            .collect();
        let is_built = self.language.is_some_and(|language| {
            language.is_compiled && tree.has(&format!("{}{}", self.folder, language.manifests[0]))
        });
        let inner = others
            .iter()
            .filter_map(|other| other.folder.strip_prefix(&self.folder))
            .filter(|folder| !folder.is_empty());
        let ignored: String = inner
            .map(|folder| format!(" --ignore={}", quoted(folder)))
            .collect();
        (self.is_custom || is_built || !files.is_empty()).then(|| {
            self.in_folder(
                &self
                    .all
                    .replace("{files}", &files.join(" "))
                    .replace("{ignored}", &ignored),
            )
        })
    }

    /// What to add to a file's command so that only these cases run, if the runner can do that.
    pub(crate) fn selecting(&self, names: &[String]) -> Option<String> {
        if self.drives_pages {
            return super::pages::selecting(names);
        }
        let are_plain = !names.is_empty()
            && names.iter().all(|name| {
                name.chars()
                    .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
            });
        self.select
            .filter(|_| are_plain)
            .map(|select| select(names))
    }

    pub(crate) fn command_for(&self, path: &str) -> Option<String> {
        Some(self.in_folder(&for_file(
            self.one.as_ref()?,
            path.strip_prefix(&self.folder)?,
        )))
    }

    /// That command as a person would type it, without the options that write Ralph's report.
    pub(crate) fn plain_command_for(&self, path: &str) -> Option<String> {
        let command = for_file(self.one.as_ref()?, path.strip_prefix(&self.folder)?);
        let is_for_ralph = |word: &str| {
            ["{report}", "--json", "reporter="]
                .iter()
                .any(|sign| word.contains(sign))
        };
        let command = command
            .lines()
            .rev()
            .find(|line| !line.starts_with("status="))
            .unwrap_or(&command);
        let last = command.rsplit("; ").next().unwrap_or(command);
        let words: Vec<&str> = last.split(' ').filter(|word| !is_for_ralph(word)).collect();
        let enter = if self.folder.is_empty() {
            String::new()
        } else {
            format!("cd {} && ", quoted(&self.folder))
        };
        Some(enter + &words.join(" "))
    }

    /// Where a test of `source` goes: among its neighbours, or else in a new file that is named after it.
    /// `nearest` has test files, those most like the step first.
    pub(crate) fn home_for_tests(
        &self,
        tree: &Snapshot,
        source: &str,
        nearest: &[String],
    ) -> Option<String> {
        let (template, files) = (
            self.test_file.as_ref().filter(|_| self.one.is_some())?,
            self.files(tree),
        );
        let project = project_of(tree, source);
        let is_generic =
            |name: &str| matches!(name, "__init__" | "index" | "mod" | "lib" | "src" | "");
        let module = source
            .rsplit('/')
            .map(stem)
            .find(|name| !is_generic(name))
            .unwrap_or("lib")
            .trim_start_matches('_');
        let is_near = |path: &&str| {
            project_of(tree, path) == project
                && (!template.contains("{beside}") || folder_of(path) == folder_of(source))
        };
        let has_cases =
            |path: &&str| !test_cases(path, &tree.text(path).unwrap_or_default()).is_empty();
        let is_named = |path: &&str| {
            let bare = ["test", "Tests", "Test", "spec"].iter().find_map(|word| {
                stem(path)
                    .strip_prefix(word)
                    .or(stem(path).strip_suffix(word))
            });
            bare.map_or(stem(path), |bare| bare.trim_matches(['_', '-'])) == module
        };
        let package = source
            .trim_start_matches("src/")
            .split_once('/')
            .map(|(package, _)| package)
            .filter(|_| files.len() > 5);
        let uses_it = |path: &&str| {
            tree.text(path)
                .is_some_and(|text| has_word(&text, package.unwrap_or(module)))
        };
        let named = files
            .iter()
            .copied()
            .filter(is_named)
            .filter(is_near)
            .filter(has_cases)
            .max_by_key(|path| kinship(path, source));
        let similar = || {
            nearest
                .iter()
                .map(String::as_str)
                .filter(|path| files.contains(path))
                .take(3)
                .filter(is_near)
                .filter(uses_it)
                .find(has_cases)
        };
        if let Some(path) = named.or_else(|| similar().filter(|_| tree.has(source))) {
            return Some(path.to_owned());
        }
        self.new_test_file(tree, source, module)
    }

    /// A path that is free for tests of `source`, beside its other tests. The file is called after `name`.
    pub(crate) fn new_test_file(
        &self,
        tree: &Snapshot,
        source: &str,
        name: &str,
    ) -> Option<String> {
        let template = self.test_file.as_ref().filter(|_| self.one.is_some())?;
        let project = project_of(tree, source);
        let mut files = self.files(tree);
        files.retain(|path| project_of(tree, path) == project);
        let tests = neighbour_of(source, &files, project.len())
            .map_or(format!("{project}tests/"), |path| {
                folder_of(path).to_owned()
            });
        let ending = match self.language {
            Some(language) if of_path(source).is_none() => language.extensions[0],
            _ => extension(source),
        };
        let template = template
            .replace("{tests}", &tests)
            .replace("{beside}", folder_of(source))
            .replace("{extension}", ending);
        let name = name.replace('-', "_");
        let names = [name.clone()]
            .into_iter()
            .chain((2..1000).map(|number| format!("{name}_{number}")));
        names
            .map(|name| template.replace("{name}", &name))
            .find(|path| !tree.has(path))
    }
}

/// The test file that is nearest to `source`. One that is far from most tests may be only a sample in the docs.
/// All the paths begin with the project's folder, of `project_length` bytes.
fn neighbour_of<'a>(source: &str, tests: &[&'a str], project_length: usize) -> Option<&'a str> {
    let top_of = |path: &str| {
        path.get(project_length..)?
            .split_once('/')
            .map(|(top, _)| top.to_owned())
    };
    let mut counts = BTreeMap::<_, usize>::new();
    for path in tests {
        *counts.entry(top_of(path)).or_default() += 1;
    }
    let nearness = |path: &&str| {
        let top = top_of(path);
        (top == top_of(source), counts[&top], kinship(path, source))
    };
    tests.iter().copied().max_by_key(nearness)
}

#[cfg(test)]
mod tests {
    use super::neighbour_of;

    #[test]
    fn a_new_test_goes_where_the_project_keeps_its_tests() {
        let tests = [
            "doc/parser/test_sample.py",
            "shop/tests/test_cart.py",
            "testing/test_a.py",
            "testing/lexer/test_b.py",
        ];
        let table = [
            ("src/parser/rules.py", "testing/"),
            ("src/lexer/rules.py", "testing/lexer/"),
            ("shop/cart.py", "shop/tests/"),
        ];
        for (source, folder) in table {
            assert!(
                neighbour_of(source, &tests, 0).unwrap().starts_with(folder),
                "{source}"
            );
        }
    }
}
