//! Takes a failing test of the model's own out of a candidate.

use crate::code::{self, is_test};
use crate::work::Check;
use crate::workspace::Snapshot;
use crate::{Result, edit};

/// `tree` without the `failing` cases that it adds to `parent`. `None` if it adds none of them.
pub(super) fn without(
    parent: &Snapshot,
    tree: &Snapshot,
    failing: &Check,
) -> Result<Option<Snapshot>> {
    let Check::TestFile(path, names) = failing else {
        return Ok(None);
    };
    let old = code::test_case_names(path, &parent.text(path).unwrap_or_default());
    if names.iter().any(|name| old.contains(name)) {
        return Ok(None);
    }
    let source = tree.text(path).unwrap_or_default();
    let all = code::test_case_names(path, &source);
    let keeps_a_new_case = all
        .iter()
        .any(|name| !old.contains(name) && !names.contains(name));
    let rest = if !is_test(path) {
        tree.with_text(
            path,
            &code::without_cases(path, &source, &|case| names.iter().any(|name| name == case)),
        )?
    } else if keeps_a_new_case {
        edit::without_tests(tree, path, names)?
    } else {
        // The file's imports may be what is broken.
        tree.with_files_from(parent, [path.as_str()])?
    };
    Ok((rest.id() != tree.id()).then_some(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_failing_cases_are_left_out() {
        let old = "def test_old():\n    assert 1\n";
        let new = format!(
            "import nowhere\n{old}def test_a():\n    assert 1\ndef test_b():\n    assert 0\n"
        );
        let (_folder, parent) = crate::tree_of(&[("test_it.py", old)]);
        let tree = parent.with_text("test_it.py", &new).unwrap();
        let rest = |names: &[&str]| {
            let failing = Check::TestFile(
                "test_it.py".into(),
                names.iter().map(ToString::to_string).collect(),
            );
            without(&parent, &tree, &failing)
                .unwrap()
                .map(|tree| tree.text("test_it.py").unwrap())
        };
        assert_eq!(
            code::test_case_names("test_it.py", &rest(&["test_b"]).unwrap()),
            ["test_old", "test_a"]
        );
        assert_eq!(rest(&["test_a", "test_b"]).as_deref(), Some(old));
        assert_eq!(rest(&["test_old"]), None);
    }
}
