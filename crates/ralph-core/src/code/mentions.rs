//! Which definitions a change touches, and which tests and other definitions name them.

use std::collections::BTreeSet;

use super::outline::{self, Item, Kind, MAIN_GUARD};
use super::syntax::without_comments;
use super::{is_test, of_path};
use crate::text::{extension, has_word, identifiers};
use crate::workspace::Snapshot;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Definition {
    /// `None` for what no test can name, such as a statement or a template.
    pub name: Option<String>,
    /// Neither it nor its class was there before.
    pub is_new: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Mention<'a> {
    /// A test's file and title. With no title it is the whole file.
    Test(&'a str, Option<String>),
    Definition(String),
}

/// A function, value or statement, or the first line of a class.
struct Part<'a> {
    item: &'a Item,
    /// The name by which other code uses it.
    name: Option<&'a str>,
    /// That of the top-level item that it is, or is in.
    top: &'a str,
    code: &'a str,
    is_test_case: bool,
}

fn parts<'a>(
    items: &'a [Item],
    source: &'a str,
    owner: Option<(&'a str, &'a str)>,
) -> Vec<Part<'a>> {
    let mut found = Vec::new();
    for item in items.iter().filter(|item| item.kind != Kind::Docstring) {
        let own = item.own_name();
        let is_implicit =
            own.is_empty() || own.starts_with("__") || ["constructor", "initialize"].contains(&own);
        let name = match owner {
            _ if item.name == MAIN_GUARD => None,
            Some((class, _)) if is_implicit => Some(class),
            _ => (!own.is_empty()).then_some(own),
        };
        let top = owner.map_or(item.name.as_str(), |(_, top)| top);
        let code = if item.members.is_empty() {
            item.code(source)
        } else {
            item.signature(source)
        };
        found.push(Part {
            item,
            name,
            top,
            code,
            is_test_case: item.is_test_case(source),
        });
        found.extend(parts(&item.members, source, Some((own, top))));
    }
    found
}

/// What is new, different or gone in `tree`, outside tests and documents.
pub(crate) fn changed_definitions(base: &Snapshot, tree: &Snapshot) -> BTreeSet<Definition> {
    let mut found = BTreeSet::new();
    for path in tree.changed(base) {
        if is_test(&path) || matches!(extension(&path), "md" | "rst" | "adoc") {
            continue;
        }
        if of_path(&path).is_none() {
            found.insert(Definition {
                name: None,
                is_new: !base.has(&path),
            });
            continue;
        }
        let code = |tree: &Snapshot| without_comments(&path, &tree.text(&path).unwrap_or_default());
        let changed = changed_in(&path, &code(base), &code(tree));
        found.extend(changed.into_iter().map(|definition| Definition {
            is_new: definition.is_new || !base.has(&path),
            ..definition
        }));
    }
    found
}

fn changed_in(path: &str, old: &str, new: &str) -> BTreeSet<Definition> {
    let old_items = outline::of_file(path, old);
    let new_items = outline::of_file(path, new);
    let before = parts(&old_items, old, None);
    let after = parts(&new_items, new, None);
    // Indentation may carry meaning, so only the ends of a part's code are ignored.
    let key = |part: &Part| (part.top.to_owned(), part.code.trim().to_owned());
    let old_keys: BTreeSet<_> = before.iter().map(key).collect();
    let new_keys: BTreeSet<_> = after.iter().map(key).collect();
    let gone = before.iter().filter(|part| !new_keys.contains(&key(part)));
    let come = after.iter().filter(|part| !old_keys.contains(&key(part)));
    let mut found = BTreeSet::new();
    for part in gone.chain(come).filter(|part| !part.is_test_case) {
        if part.item.kind == Kind::Import {
            found.extend(rebound_by(part, &after).map(|name| Definition {
                name: Some(name.to_owned()),
                is_new: false,
            }));
        } else {
            found.insert(Definition {
                name: part.name.map(str::to_owned),
                is_new: part.name.is_some() && old_items.iter().all(|item| item.name != part.top),
            });
        }
    }
    found
}

/// The name that an import ends in and those that the file uses, unless the file still has that import or a longer one.
fn rebound_by<'a>(import: &Part<'a>, after: &[Part]) -> impl Iterator<Item = &'a str> {
    let words = Vec::from_iter(identifiers(import.code));
    let (imports, code): (Vec<&Part>, Vec<&Part>) = after
        .iter()
        .partition(|part| part.item.kind == Kind::Import);
    let is_kept = imports
        .iter()
        .any(|other| words.iter().all(|word| has_word(other.code, word)));
    let is_used = |word: &str| code.iter().any(|part| has_word(part.code, word));
    let names = words
        .iter()
        .filter(|word| !is_kept && (words.last() == Some(word) || is_used(word)));
    Vec::from_iter(names.copied()).into_iter()
}

/// The files of a tree that are in a language which Ralph knows.
pub(crate) struct Sources(Vec<(String, String)>);

impl Sources {
    pub(crate) fn of(tree: &Snapshot) -> Self {
        let known = tree.paths().filter(|path| of_path(path).is_some());
        Self(Vec::from_iter(known.filter_map(|path| {
            Some((path.to_owned(), tree.text(path)?))
        })))
    }

    /// Each file is parsed only when its turn comes.
    pub(crate) fn mentions<'a>(&'a self, names: &'a [String]) -> impl Iterator<Item = Mention<'a>> {
        let files = self.0.iter().filter(|(_, text)| has_any(text, names));
        files.flat_map(|(path, text)| mentions_in(path, text, names))
    }
}

fn has_any(text: &str, names: &[String]) -> bool {
    names.iter().any(|name| has_word(text, name))
}

fn mentions_in<'a>(path: &'a str, source: &str, names: &[String]) -> Vec<Mention<'a>> {
    let items = outline::of_file(path, source);
    let all = parts(&items, source, None);
    let test = |part: &Part| Mention::Test(path, Some(part.item.case_name().to_owned()));
    let cases = || all.iter().filter(|part| part.is_test_case);
    let mut found = Vec::new();
    for part in &all {
        if part.item.kind == Kind::Import || !has_any(part.code, names) {
            continue;
        }
        let is_used_here = |name: &str| cases().any(|case| has_word(case.code, name));
        match part.name {
            _ if part.is_test_case => found.push(test(part)),
            Some(name) if !super::suites::holds_tests(path) || is_used_here(name) => {
                found.push(Mention::Definition(name.to_owned()));
            }
            _ if !is_test(path) => {}
            // Code that no case calls runs before each of them.
            _ if cases().next().is_some() => found.extend(cases().map(test)),
            _ => found.push(Mention::Test(path, None)),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_touches_the_definitions_whose_code_differs() {
        let old = "import a\nRATE = 1\ndef f():\n    return 1\nclass C:\n    def __init__(self):\n        pass\n";
        let table = [
            (old.replace("return 1", "return 2"), Some("f"), false),
            (old.replace("RATE = 1\n", ""), Some("RATE"), false),
            (
                old.replace("import a", "from z import b as c"),
                Some("a"),
                false,
            ),
            (old.replace("pass", "f()"), Some("C"), false),
            (
                format!("{old}    def save(self):\n        pass\n"),
                Some("save"),
                false,
            ),
            (
                format!("import b\n{old}def g():\n    pass\n"),
                Some("g"),
                true,
            ),
            (format!("{old}f()\n"), None, false),
        ];
        for (new, name, is_new) in table {
            let name = name.map(str::to_owned);
            assert_eq!(
                changed_in("a.py", old, &new),
                [Definition { name, is_new }].into(),
                "{new}"
            );
        }
    }

    #[test]
    fn a_name_is_mentioned_by_a_case_a_helper_or_the_set_up() {
        let source = "from a import f, g, h\ndef helper():\n    g()\nclass T:\n    def setUp(self):\n        h()\n    \
            def test_a(self):\n        f()\n    def test_b(self):\n        helper()\n";
        let case = |title: &str| Mention::Test("test_a.py", Some(title.to_owned()));
        let table = [
            ("f", vec![case("test_a")]),
            ("g", vec![Mention::Definition("helper".to_owned())]),
            ("h", vec![case("test_a"), case("test_b")]),
        ];
        for (name, expected) in table {
            assert_eq!(
                mentions_in("test_a.py", source, &[name.to_owned()]),
                expected
            );
        }
    }
}
