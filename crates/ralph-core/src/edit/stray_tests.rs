//! Removes the tests that a small model puts at the end of a block of code. No test runner would
//! find them in a source file.

use crate::code::outline::{self, Item, ItemKind, MAIN_GUARD};
use crate::code::{is_test, syntax, test_case_names};
use crate::text::{extension, has_word, identifiers};

/// `new` without the tests that it adds to a source file, and without the lines that only those
/// tests need. A test that `step_text` names is kept.
pub(super) fn without_stray_tests(path: &str, old: &str, new: &str, step_text: &str) -> String {
    let may_hold_tests =
        is_test(path) || extension(path) == "rs" || !test_case_names(path, old).is_empty();
    if may_hold_tests {
        return new.to_owned();
    }
    let items = outline::file_items(path, new);
    let (tests, others): (Vec<&Item>, Vec<&Item>) = items.iter().partition(|item| {
        is_added(item, old, new)
            && is_test_item(path, new, item)
            && !has_word(step_text, &item.name)
    });
    // A file that has only tests was meant to have them.
    let has_definitions = others.iter().any(|item| {
        matches!(item.kind, ItemKind::Function | ItemKind::Container) && item.name != MAIN_GUARD
    });
    if tests.is_empty() || !has_definitions {
        return new.to_owned();
    }

    let (support, code): (Vec<&Item>, Vec<&Item>) = others
        .into_iter()
        .partition(|item| item.kind == ItemKind::Import || item.name == MAIN_GUARD);
    let test_text = joined_code(&tests, new);
    let code_text = joined_code(&code, new);
    let mut unwanted = tests;
    for item in support {
        if is_added(item, old, new) && serves_only_tests(item, new, &test_text, &code_text) {
            unwanted.push(item);
        }
    }
    remove_items(new, unwanted)
}

fn is_added(item: &Item, old: &str, new: &str) -> bool {
    !old.contains(item.code(new).trim())
}

/// Whether `item` is a test case or a class of them, and asserts something.
fn is_test_item(path: &str, source: &str, item: &Item) -> bool {
    let cases = item
        .members
        .iter()
        .filter(|member| member.is_test_case(source))
        .count();
    let is_test_class = cases > 0 && (item.name.contains("Test") || cases == item.members.len());
    (item.is_test_case(source) || is_test_class) && syntax::has_assertion(path, item.code(source))
}

/// Whether an import or a main guard shares a name with the tests, and none with the other code.
fn serves_only_tests(item: &Item, source: &str, test_text: &str, code_text: &str) -> bool {
    let text = match &item.body {
        Some(body) => &source[body.clone()],
        None => item.code(source),
    };
    let serves_tests = identifiers(text).any(|name| has_word(test_text, name));
    let serves_code = identifiers(text)
        .filter(|name| !matches!(*name, "if" | "from" | "import"))
        .any(|name| has_word(code_text, name));
    serves_tests && !serves_code
}

fn joined_code(items: &[&Item], source: &str) -> String {
    items.iter().map(|item| item.code(source)).collect()
}

fn remove_items(source: &str, mut items: Vec<&Item>) -> String {
    items.sort_by_key(|item| item.range.start);
    let mut text = source.to_owned();
    for item in items.iter().rev() {
        let mut range = item.range.clone();
        if source[range.end..].starts_with('\n') {
            range.end += 1;
        }
        text.replace_range(range, "");
    }
    format!("{}\n", text.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    const HALF: &str = "def half(n):\n    return n / 2\n";
    const CASE: &str = "def test_half():\n    assert half(4) == 2\n";
    const SUITE: &str = "class TestHalf(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(half(4), 2)\n";

    fn main_calling(call: &str) -> String {
        format!("if __name__ == '__main__':\n    {call}\n")
    }

    #[test]
    fn tests_go_with_the_lines_that_only_served_them() {
        let script = main_calling("print(half(4))");
        let table = [
            (format!("{HALF}\n{CASE}"), HALF.to_owned()),
            (
                format!("{HALF}\n{CASE}\n{}", main_calling("test_half()")),
                HALF.to_owned(),
            ),
            (
                format!(
                    "import os\nimport unittest\n\n{HALF}\n{SUITE}\n{}",
                    main_calling("unittest.main()")
                ),
                format!("import os\n\n{HALF}"),
            ),
            (format!("{HALF}{CASE}{script}"), format!("{HALF}{script}")),
        ];
        for (new, expected) in table {
            assert_eq!(without_stray_tests("calc.py", "", &new, ""), expected);
        }
    }

    #[test]
    fn tests_stay_where_they_belong_or_were_asked_for() {
        let both = format!("{HALF}\n{CASE}");
        let probe = format!("{HALF}\ndef test_connection():\n    return True\n");
        let rust = "fn one() -> u8 { 1 }\n\n#[test]\nfn it() { assert_eq!(one(), 1); }\n";
        let table = [
            ("test_calc.py", "", both.as_str(), ""),
            ("calc.py", "def test_old():\n    assert 1\n", &both, ""),
            ("calc.py", "", &both, "Add `test_half` beside it."),
            ("selfcheck.py", "", CASE, ""),
            ("calc.py", "", &probe, ""),
            ("src/lib.rs", "", rust, ""),
        ];
        for (path, old, new, step_text) in table {
            assert_eq!(without_stray_tests(path, old, new, step_text), new);
        }
    }
}
