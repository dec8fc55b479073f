//! The names that a file offers to other files.

use super::outline::{self, ItemKind, MAIN_GUARD, flatten};
use crate::code::languages::{Declaration, language_of};
use crate::text::stem;

/// The functions, classes and methods that other code may use. A method's name is given as `Class.method`.
pub(crate) fn public_names(path: &str, source: &str) -> Vec<String> {
    let Some(language) = language_of(path) else {
        return Vec::new();
    };
    if is_private_module(path) {
        return Vec::new();
    }
    let items = outline::items(language, source);
    let mut names = Vec::new();
    for (name, item) in flatten(&items) {
        let declaration = Declaration {
            name: item.own_name(),
            signature: item.signature(source),
            is_function_or_class: matches!(item.kind, ItemKind::Function | ItemKind::Container),
        };
        if (language.is_public)(&declaration) && !is_private_name(&name) {
            names.push(name);
        }
    }
    names
}

/// By Python's convention `_helpers.py` is private, and `__init__.py` is not.
fn is_private_module(path: &str) -> bool {
    stem(path).starts_with('_') && !stem(path).starts_with("__")
}

fn is_private_name(name: &str) -> bool {
    name == MAIN_GUARD || name.split('.').any(|part| part.starts_with(['_', '#']))
}

#[cfg(test)]
mod tests {
    use super::public_names;

    #[test]
    fn each_language_has_its_own_rule_for_what_is_public() {
        let python = "N = 1\ndef _f(): pass\nclass A:\n    def g(self): pass\n";
        let table: [(&str, &str, &[&str]); 7] = [
            ("a.py", python, &["A", "A.g"]),
            ("__init__.py", python, &["A", "A.g"]),
            ("_a.py", python, &[]),
            ("a.js", "class A { #f() {} g() {} }", &["A", "A.g"]),
            ("a.rs", "pub fn f() {}\npub(crate) fn g() {}\n", &["f"]),
            ("a.go", "package a\nfunc F() {}\nfunc g() {}\n", &["F"]),
            ("a.c", "int f() {}\nstatic int g() {}\n", &["f"]),
        ];
        for (path, source, expected) in table {
            assert_eq!(public_names(path, source), expected, "{path}");
        }
    }
}
