//! Chooses the file in which a new test is written.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Suite, project_folder};
use crate::code::languages::language_of;
use crate::code::list_test_cases;
use crate::code::paths::folder_of;
use crate::text::{extension, file_name, has_word, stem};
use crate::workspace::Snapshot;

/// With more test files than this, a test may well reach a module through its package, without naming the module.
const FEW_TEST_FILES: usize = 5;

impl Suite {
    /// The file for a test of the file `source`. `nearest` has test files, sorted by similarity to the step.
    ///
    /// That is a test file named after `source`, or else one of `nearest` that uses it, or else a new file.
    pub(crate) fn choose_test_file(
        &self,
        tree: &Snapshot,
        source: &str,
        nearest: &[String],
    ) -> Option<String> {
        let must_be_beside = self.test_file_template()?.contains("{beside}");
        let test_files = self.files(tree);
        let module = module_name(source);
        let project = project_folder(tree, source);
        let mut allowed = test_files.clone();
        allowed.retain(|path| {
            project_folder(tree, path) == project
                && (!must_be_beside || folder_of(path) == folder_of(source))
        });

        let named = allowed
            .iter()
            .filter(|path| tested_name(path) == module && has_cases(tree, path));
        if let Some(path) = named.max_by_key(|path| closeness(path, source)) {
            return Some((*path).to_owned());
        }
        if tree.has(source) {
            let imported_name = match source.trim_start_matches("src/").split_once('/') {
                Some((package, _)) if test_files.len() > FEW_TEST_FILES => package,
                _ => module,
            };
            let similar = nearest
                .iter()
                .map(String::as_str)
                .filter(|path| test_files.contains(path));
            for path in similar.take(3) {
                // A test opens a web page by the name of its file.
                let uses_source = tree.text(path).is_some_and(|text| {
                    has_word(&text, imported_name) || text.contains(file_name(source))
                });
                if allowed.contains(&path) && uses_source && has_cases(tree, path) {
                    return Some(path.to_owned());
                }
            }
        }
        self.new_test_file(tree, source, module)
    }

    /// An unused path for tests of the file `source`, beside the project's
    /// other tests. The file is called after `name`.
    pub(crate) fn new_test_file(
        &self,
        tree: &Snapshot,
        source: &str,
        name: &str,
    ) -> Option<String> {
        let template = self.test_file_template()?;
        let project = project_folder(tree, source);
        let mut test_files = self.files(tree);
        test_files.retain(|path| project_folder(tree, path) == project);
        let tests_folder = match neighbour_of(source, &test_files, project) {
            Some(neighbour) => folder_of(neighbour).to_owned(),
            None => format!("{project}tests/"),
        };
        let ending = match self.language {
            Some(language) if language_of(source).is_none() => language.extensions[0],
            _ => extension(source),
        };
        let template = template
            .replace("{tests}", &tests_folder)
            .replace("{beside}", folder_of(source))
            .replace("{extension}", ending);
        let name = name.replace('-', "_");
        let numbered_names = (2..1000).map(|number| format!("{name}_{number}"));
        std::iter::once(name.clone())
            .chain(numbered_names)
            .map(|name| template.replace("{name}", &name))
            .find(|path| !tree.has(path))
    }

    /// `None` also if the suite could not run a new file by itself.
    fn test_file_template(&self) -> Option<&str> {
        self.file_command.as_ref().and(self.test_file.as_deref())
    }
}

/// The name of a file, or of its folder if the file's name says nothing, as `index.js` does.
fn module_name(source: &str) -> &str {
    let mut names = source.rsplit('/').map(stem);
    let name =
        names.find(|name| !matches!(*name, "__init__" | "index" | "mod" | "lib" | "src" | ""));
    name.unwrap_or("lib").trim_start_matches('_')
}

/// The name of what a test file tests: `cart` for `test_cart.py`.
fn tested_name(path: &str) -> &str {
    let name = stem(path);
    for word in ["test", "Tests", "Test", "spec"] {
        if let Some(rest) = name.strip_prefix(word).or(name.strip_suffix(word)) {
            return rest.trim_matches(['_', '-']);
        }
    }
    name
}

fn has_cases(tree: &Snapshot, path: &str) -> bool {
    !list_test_cases(path, &tree.text(path).unwrap_or_default()).is_empty()
}

/// Greater for a test file whose path shares more parts with `source`, and then for a shorter path.
fn closeness(test: &str, source: &str) -> (usize, Reverse<usize>) {
    let shared = test
        .split('/')
        .filter(|part| source.split('/').any(|own| own == *part));
    (shared.count(), Reverse(test.len()))
}

/// The test file that is closest to `source`. All paths are in the folder `project`.
///
/// A test in the same top folder as `source` comes first. Next comes the top folder with the most tests, since a lone
/// test elsewhere may be only a sample in the docs.
fn neighbour_of<'a>(source: &str, tests: &[&'a str], project: &str) -> Option<&'a str> {
    let mut tests_per_folder = BTreeMap::<Option<&str>, usize>::new();
    for path in tests {
        *tests_per_folder
            .entry(top_folder(path, project))
            .or_default() += 1;
    }
    tests.iter().copied().max_by_key(|path| {
        let folder = top_folder(path, project);
        (
            folder == top_folder(source, project),
            tests_per_folder[&folder],
            closeness(path, source),
        )
    })
}

fn top_folder<'a>(path: &'a str, project: &str) -> Option<&'a str> {
    let (folder, _) = path.strip_prefix(project)?.split_once('/')?;
    Some(folder)
}

#[cfg(test)]
mod tests {
    use super::super::detect_suite;
    use super::*;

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
                neighbour_of(source, &tests, "")
                    .unwrap()
                    .starts_with(folder),
                "{source}"
            );
        }
    }

    #[test]
    fn a_test_goes_into_a_named_file_then_a_similar_one_then_a_new_one() {
        let (_folder, tree) = crate::tree_of(&[
            ("cart.py", ""),
            ("tax.py", ""),
            ("stock/__init__.py", ""),
            ("index.html", ""),
            (
                "checks/test_cart.py",
                "import tax\ndef test_a(): open('index.html')\n",
            ),
            ("checks/test_draft.py", ""),
        ]);
        let suite = detect_suite(&tree, "", language_of("a.py").unwrap(), "").unwrap();
        let nearest = ["checks/test_cart.py".to_owned()];
        let table = [
            ("cart.py", "checks/test_cart.py"),
            ("tax.py", "checks/test_cart.py"),
            ("index.html", "checks/test_cart.py"),
            ("stock/__init__.py", "checks/test_stock.py"),
            ("draft.py", "checks/test_draft_2.py"),
        ];
        for (source, expected) in table {
            assert_eq!(
                suite.choose_test_file(&tree, source, &nearest).unwrap(),
                expected
            );
        }
    }
}
