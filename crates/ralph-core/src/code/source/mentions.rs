//! Finds the definitions that a change touches, and the tests and other definitions that mention them.

use std::collections::BTreeSet;

use super::outline::{self, Item, ItemKind, MAIN_GUARD};
use super::syntax::without_comments;
use crate::code::languages::{holds_tests, language_of};
use crate::paths::is_test;
use crate::text::{extension, has_word, identifiers};
use crate::workspace::Snapshot;

/// Something that a change adds, alters or removes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ChangedDefinition {
    /// `None` for something that no test can name, such as a statement or a template.
    pub name: Option<String>,
    /// Neither the definition nor its class was there before.
    pub is_new: bool,
}

/// A place that mentions a name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Mention<'a> {
    /// The path of a test file, and the name of a case in it. Without a name, the whole file is the test.
    Test(&'a str, Option<String>),
    /// The name of a non-test definition.
    Definition(String),
}

/// A function, a value, a statement, or the first line of a class. The parts of a file do not overlap.
struct Part<'a> {
    item: &'a Item,
    /// The name by which other code uses this part. For a constructor, that is the name of its class.
    name: Option<&'a str>,
    /// The name of the top-level item that this part is, or is in.
    top_level_name: &'a str,
    code: &'a str,
    is_test_case: bool,
}

impl<'a> Part<'a> {
    /// What must be equal for a part to count as unchanged. Inner white space counts, as it does in Python.
    fn identity(&self) -> (&'a str, &'a str) {
        (self.top_level_name, self.code.trim())
    }

    fn is_import(&self) -> bool {
        self.item.kind == ItemKind::Import
    }
}

/// The class or module whose members are being read.
#[derive(Clone, Copy)]
struct Owner<'a> {
    name: &'a str,
    top_level_name: &'a str,
}

fn split_into_parts<'a>(
    items: &'a [Item],
    source: &'a str,
    owner: Option<Owner<'a>>,
) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    for item in items.iter().filter(|item| item.kind != ItemKind::Docstring) {
        let top_level_name = owner.map_or(item.name.as_str(), |owner| owner.top_level_name);
        let code = if item.members.is_empty() {
            item.code(source)
        } else {
            item.signature(source)
        };
        parts.push(Part {
            item,
            name: name_for_users(item, owner),
            top_level_name,
            code,
            is_test_case: item.is_test_case(source),
        });
        let as_owner = Owner {
            name: item.own_name(),
            top_level_name,
        };
        parts.extend(split_into_parts(&item.members, source, Some(as_owner)));
    }
    parts
}

fn name_for_users<'a>(item: &'a Item, owner: Option<Owner<'a>>) -> Option<&'a str> {
    if item.name == MAIN_GUARD {
        return None;
    }
    let name = item.own_name();
    let is_called_implicitly =
        name.is_empty() || name.starts_with("__") || ["constructor", "initialize"].contains(&name);
    match owner {
        Some(owner) if is_called_implicitly => Some(owner.name),
        _ if name.is_empty() => None,
        _ => Some(name),
    }
}

/// What is new, different or gone in `tree`, outside tests and documents.
pub(crate) fn changed_definitions(base: &Snapshot, tree: &Snapshot) -> BTreeSet<ChangedDefinition> {
    let mut definitions = BTreeSet::new();
    for path in tree.changed_since(base) {
        if is_test(&path) || matches!(extension(&path), "md" | "rst" | "adoc") {
            continue;
        }
        let is_new_file = !base.has(&path);
        if language_of(&path).is_none() {
            definitions.insert(ChangedDefinition {
                name: None,
                is_new: is_new_file,
            });
            continue;
        }
        let old = without_comments(&path, &base.text(&path).unwrap_or_default());
        let new = without_comments(&path, &tree.text(&path).unwrap_or_default());
        for mut definition in changed_in(&path, &old, &new) {
            definition.is_new |= is_new_file;
            definitions.insert(definition);
        }
    }
    definitions
}

fn changed_in(path: &str, old: &str, new: &str) -> BTreeSet<ChangedDefinition> {
    let old_items = outline::file_items(path, old);
    let new_items = outline::file_items(path, new);
    let old_parts = split_into_parts(&old_items, old, None);
    let new_parts = split_into_parts(&new_items, new, None);
    let in_old: BTreeSet<_> = old_parts.iter().map(Part::identity).collect();
    let in_new: BTreeSet<_> = new_parts.iter().map(Part::identity).collect();
    let removed = old_parts
        .iter()
        .filter(|part| !in_new.contains(&part.identity()));
    let added = new_parts
        .iter()
        .filter(|part| !in_old.contains(&part.identity()));
    let mut definitions = BTreeSet::new();
    for part in removed.chain(added).filter(|part| !part.is_test_case) {
        if part.is_import() {
            for name in names_lost_with_import(part, &new_parts) {
                definitions.insert(ChangedDefinition {
                    name: Some(name.to_owned()),
                    is_new: false,
                });
            }
        } else {
            let was_there = old_items
                .iter()
                .any(|item| item.name == part.top_level_name);
            definitions.insert(ChangedDefinition {
                name: part.name.map(str::to_owned),
                is_new: part.name.is_some() && !was_there,
            });
        }
    }
    definitions
}

/// The names that removing `import` may affect: its last word, and those of its words that the code uses.
/// There are none if an import in `new_parts` has all of its words.
fn names_lost_with_import<'a>(import: &Part<'a>, new_parts: &[Part]) -> Vec<&'a str> {
    let mut words: Vec<&str> = identifiers(import.code).collect();
    let is_kept = new_parts
        .iter()
        .any(|part| part.is_import() && words.iter().all(|word| has_word(part.code, word)));
    if is_kept {
        return Vec::new();
    }
    let last_word = words.last().copied();
    words.retain(|word| {
        last_word == Some(word)
            || new_parts
                .iter()
                .any(|part| !part.is_import() && has_word(part.code, word))
    });
    words
}

/// The path and the text of each file of a tree that is in a known language.
pub(crate) struct Sources(Vec<(String, String)>);

impl Sources {
    pub(crate) fn from_tree(tree: &Snapshot) -> Self {
        let paths = tree.paths().filter(|path| language_of(path).is_some());
        let files = paths.filter_map(|path| Some((path.to_owned(), tree.text(path)?)));
        Self(files.collect())
    }

    /// The places that mention any of `names`. A file is parsed only when the iterator reaches it.
    pub(crate) fn mentions<'a>(&'a self, names: &'a [String]) -> impl Iterator<Item = Mention<'a>> {
        let files = self.0.iter().filter(|(_, text)| has_any_word(text, names));
        files.flat_map(|(path, text)| mentions_in(path, text, names))
    }
}

fn has_any_word(text: &str, words: &[String]) -> bool {
    words.iter().any(|word| has_word(text, word))
}

fn mentions_in<'a>(path: &'a str, source: &str, names: &[String]) -> Vec<Mention<'a>> {
    let items = outline::file_items(path, source);
    let parts = split_into_parts(&items, source, None);
    let cases: Vec<&Part> = parts.iter().filter(|part| part.is_test_case).collect();
    let mut mentions = Vec::new();
    for part in &parts {
        if part.is_import() || !has_any_word(part.code, names) {
            continue;
        }
        if part.is_test_case {
            mentions.push(test_mention(path, part));
        } else if let Some(name) = part.name
            && (!holds_tests(path) || cases.iter().any(|case| has_word(case.code, name)))
        {
            mentions.push(Mention::Definition(name.to_owned()));
        } else if is_test(path) && cases.is_empty() {
            mentions.push(Mention::Test(path, None));
        } else if is_test(path) {
            // Code that no case calls, such as `setUp`, runs before each of them.
            mentions.extend(cases.iter().map(|case| test_mention(path, case)));
        }
    }
    mentions
}

fn test_mention<'a>(path: &'a str, case: &Part) -> Mention<'a> {
    Mention::Test(path, Some(case.item.case_name().to_owned()))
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
                [ChangedDefinition { name, is_new }].into(),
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
