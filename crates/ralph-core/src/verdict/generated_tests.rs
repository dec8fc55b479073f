//! Finds the tests that the model committed. A later step or a person may have moved them to another file.

use crate::code::test_case_names;
use crate::code::toolchain::Toolchain;
use crate::state::GeneratedTest;
use crate::work::Check;
use crate::workspace::Snapshot;

/// The check that runs `test` in `tree`. `None` if its cases are gone.
pub(crate) fn as_check(
    test: &GeneratedTest,
    toolchain: &Toolchain,
    tree: &Snapshot,
) -> Option<Check> {
    let mut path = test.path.as_str();
    if !has_cases(tree, path, &test.names) {
        if test.names.is_empty() {
            return None;
        }
        let mut others = toolchain.test_files(tree).into_iter();
        path = others.find(|path| has_cases(tree, path, &test.names))?;
    }
    Some(Check::TestFile(path.to_owned(), test.names.clone()))
}

/// A check for each of `tests` that is still in `tree`.
pub(crate) fn as_checks(
    tests: &[GeneratedTest],
    toolchain: &Toolchain,
    tree: &Snapshot,
) -> Vec<Check> {
    let checks = tests
        .iter()
        .filter_map(|test| as_check(test, toolchain, tree));
    checks.collect()
}

fn has_cases(tree: &Snapshot, path: &str, names: &[String]) -> bool {
    let Some(text) = tree.text(path) else {
        return false;
    };
    // Searching the text is much cheaper than parsing it.
    if !names.iter().all(|name| text.contains(name)) {
        return false;
    }
    let cases = test_case_names(path, &text);
    names.iter().all(|name| cases.contains(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_found_in_whichever_file_has_its_cases() {
        let case = "def test_triple():\n    assert True\n";
        let table = [
            ("test_a.py", case, Some("test_a.py: test_triple")),
            ("test_b.py", case, Some("test_b.py: test_triple")),
            ("test_a.py", "# test_triple was here.\n", None),
        ];
        let test = GeneratedTest {
            path: "test_a.py".to_owned(),
            requirement: String::new(),
            names: vec!["test_triple".to_owned()],
        };
        for (path, text, expected) in table {
            let (_folder, tree) = crate::tree_of(&[("calc.py", "x = 1\n"), (path, text)]);
            let toolchain = Toolchain::detect(&tree, None, &Default::default());
            let found = as_check(&test, &toolchain, &tree).map(|check| check.name());
            assert_eq!(found.as_deref(), expected, "{path}: {text}");
        }
    }
}
