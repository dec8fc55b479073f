//! A small model often ends a block of code with its tests. No runner finds them there, so they are not saved.

use crate::code::outline::{self, Item, Kind, MAIN_GUARD};
use crate::code::{is_test, syntax, test_cases};
use crate::text::{extension, has_word, identifiers};

/// `new` without the tests that it adds to a source file, and without the lines that only served them.
/// `asked` are the step's words. A definition that they name stays.
pub(super) fn without_stray_tests(path: &str, old: &str, new: &str, asked: &str) -> String {
    let may_hold_tests =
        is_test(path) || extension(path) == "rs" || !test_cases(path, old).is_empty();
    if may_hold_tests {
        return new.to_owned();
    }
    let items = outline::of_file(path, new);
    let is_new = |item: &Item| !old.contains(item.code(new).trim());
    let is_stray =
        |item: &Item| is_new(item) && holds_tests(path, new, item) && !has_word(asked, &item.name);
    let (mut gone, mut kept): (Vec<&Item>, Vec<&Item>) =
        items.iter().partition(|item| is_stray(item));
    let has_code = kept.iter().any(|item| {
        matches!(item.kind, Kind::Function | Kind::Container) && item.name != MAIN_GUARD
    });
    if gone.is_empty() || !has_code {
        return new.to_owned();
    }
    let tests = code_of(&gone, new);
    let code = code_of(
        &Vec::from_iter(kept.iter().copied().filter(|item| !may_serve_tests(item))),
        new,
    );
    kept.retain(|item| is_new(item) && serves_only(&tests, &code, item, new));
    gone.extend(kept);
    gone.sort_by_key(|item| item.range.start);
    let mut text = new.to_owned();
    for item in gone.iter().rev() {
        let line_end = usize::from(new[item.range.end..].starts_with('\n'));
        text.replace_range(item.range.start..item.range.end + line_end, "");
    }
    format!("{}\n", text.trim())
}

fn holds_tests(path: &str, source: &str, item: &Item) -> bool {
    let is_case = |item: &Item| item.is_test_case(source);
    let is_a_suite = item.members.iter().any(is_case)
        && (item.name.contains("Test") || item.members.iter().all(is_case));
    (is_case(item) || is_a_suite) && syntax::asserts(path, item.code(source))
}

fn may_serve_tests(item: &Item) -> bool {
    item.kind == Kind::Import || item.name == MAIN_GUARD
}

/// Whether `item` imports or starts something that `tests` use, and nothing that `code` uses.
fn serves_only(tests: &str, code: &str, item: &Item, source: &str) -> bool {
    let words = match &item.body {
        Some(body) => &source[body.clone()],
        None => item.code(source),
    };
    let mut names = identifiers(words).filter(|name| !matches!(*name, "if" | "from" | "import"));
    may_serve_tests(item)
        && identifiers(words).any(|name| has_word(tests, name))
        && !names.any(|name| has_word(code, name))
}

fn code_of(items: &[&Item], source: &str) -> String {
    items.iter().map(|item| item.code(source)).collect()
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
        for (path, old, new, asked) in table {
            assert_eq!(without_stray_tests(path, old, new, asked), new);
        }
    }
}
