//! Finds the functions that do nothing yet.

use super::outline::{self, Item, ItemKind, flatten};
use super::syntax::without_comments;
use crate::paths::is_test;
use crate::text::{has_word, regex};

/// What a body that does nothing holds, or returns.
const EMPTY_BODIES: [&str; 12] = [
    "", "pass", "...", "None", "null", "nil", "0", "False", "false", "[]", "\"\"", "''",
];
/// In an item with one of these words, empty bodies are intended.
const ABSTRACT_WORDS: [&str; 4] = ["abstractmethod", "overload", "ABC", "Protocol"];

pub(crate) struct Stub {
    pub name: String,
    /// It has a TODO, or raises a not-implemented error.
    pub is_unfinished: bool,
}

/// The stubs that have a TODO or raise a not-implemented error.
pub(crate) fn unfinished_functions(path: &str, source: &str) -> Vec<String> {
    find_stubs(path, source)
        .into_iter()
        .filter(|stub| stub.is_unfinished)
        .map(|stub| stub.name)
        .collect()
}

/// The functions that are marked as unfinished, or whose body is only `pass` or `...`. The latter may be intended.
pub(crate) fn find_stubs(path: &str, source: &str) -> Vec<Stub> {
    if is_test(path) {
        return Vec::new();
    }
    let mut items = outline::file_items(path, source);
    items.retain(|item| !is_abstract(item, source));
    let code = without_comments(path, source);
    let mut functions = Vec::new();
    for (name, item) in flatten(&items) {
        if item.kind == ItemKind::Function
            && let Some(body) = item.body.clone()
        {
            let statements =
                code[body].trim_matches(|c: char| c.is_whitespace() || "{};".contains(c));
            let is_unfinished = throws_not_implemented(statements)
                || (has_todo_comment(item.code(source)) && does_nothing(statements));
            if is_unfinished || matches!(statements, "pass" | "...") {
                functions.push(Stub {
                    name,
                    is_unfinished,
                });
            }
        }
    }
    functions
}

fn is_abstract(item: &Item, source: &str) -> bool {
    ABSTRACT_WORDS
        .iter()
        .any(|word| has_word(item.code(source), word))
}

fn throws_not_implemented(statements: &str) -> bool {
    let pattern = regex!(
        r#"(?i)^(raise NotImplementedError.*|(todo|unimplemented)!\(.*\)|(throw new Error|panic)\(['"`](todo|not (yet )?implemented|unimplemented).*)$"#
    );
    pattern.is_match(statements)
}

fn has_todo_comment(function: &str) -> bool {
    regex!(r"(?i)(#|//|/\*).*\b(todo|fixme|implement|your code|placeholder)").is_match(function)
}

fn does_nothing(statements: &str) -> bool {
    let value = statements.strip_prefix("return").unwrap_or(statements);
    EMPTY_BODIES.contains(&value.trim())
}

#[cfg(test)]
mod tests {
    use super::find_stubs;

    #[test]
    fn an_empty_function_is_unfinished_only_if_it_says_so() {
        let table = [
            (
                "a.py",
                "def f():\n    raise NotImplementedError\n",
                Some(true),
            ),
            ("a.py", "def f():\n    return None  # TODO\n", Some(true)),
            ("a.rs", "fn f() { todo!() }", Some(true)),
            (
                "a.js",
                "function f() { throw new Error('not implemented'); }",
                Some(true),
            ),
            ("a.py", "def f():\n    pass\n", Some(false)),
            ("a.py", "def f():\n    return None\n", None),
            ("a.py", "def f():\n    return g()  # TODO\n", None),
            ("a.py", "class A(Protocol):\n    def f(self): ...\n", None),
            ("test_a.py", "def f():\n    pass\n", None),
        ];
        for (path, source, expected) in table {
            let is_unfinished = find_stubs(path, source)
                .pop()
                .map(|found| found.is_unfinished);
            assert_eq!(is_unfinished, expected, "{source}");
        }
    }
}
