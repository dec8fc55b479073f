//! Finds the file of a project in which an error happened.

use super::query::Query;
use crate::paths::is_test;
use crate::workspace::Snapshot;

/// The file of the innermost frame in `output` that is in one of the project's non-test files.
pub(crate) fn file_in_error(tree: &Snapshot, output: &str) -> Option<String> {
    let paths = Query::new(output).places.into_iter().map(|(path, _)| path);
    let mut own_paths = paths.filter(|path| tree.has(path) && !is_test(path));
    // Python lists the innermost frame last, and most other languages list it first.
    if output.contains("Traceback") {
        own_paths.next_back()
    } else {
        own_paths.next()
    }
}

#[cfg(test)]
mod tests {
    use super::file_in_error;

    #[test]
    fn the_innermost_frame_of_the_projects_own_code_counts() {
        let (_folder, tree) = crate::tree_of(&[("a.py", ""), ("b.py", ""), ("test_a.py", "")]);
        let table = [
            (
                "Traceback\nFile \"a.py\", line 1\nFile \"b.py\", line 2\nFile \"/lib/c.py\", line 3",
                Some("b.py"),
            ),
            ("test_a.py:1\n./a.py:2\nb.py:3", Some("a.py")),
            ("test_a.py:1", None),
        ];
        for (output, expected) in table {
            assert_eq!(file_in_error(&tree, output).as_deref(), expected);
        }
    }
}
