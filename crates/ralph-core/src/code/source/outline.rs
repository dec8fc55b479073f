//! A file's outline: its top-level items, and the members of its classes and modules.

use std::ops::Range;

use tree_sitter::Node;

pub(crate) use super::syntax::first_error_line;
use super::syntax::{Match, Parsed};
use crate::code::languages::{Language, language_of};
use crate::text::{identifiers, regex};

/// Containers that are nested more deeply than this have no members in the outline.
const MAX_DEPTH: usize = 8;
/// The attributes and annotations that make a function a test.
const TEST_ATTRIBUTES: [&str; 7] = [
    "test",
    "Test",
    "ParameterizedTest",
    "Fact",
    "Theory",
    "TestMethod",
    "TestCase",
];
/// The name that the outline gives to `if __name__ == "__main__"` and `if (require.main === module)`.
pub(crate) const MAIN_GUARD: &str = "if main";

/// In lower case, a kind's name is the capture by which an outline query gives an item that kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ItemKind {
    Import,
    Function,
    /// A class, an `impl`, a module or a group of tests. Only this kind has members.
    Container,
    /// A variable, a constant or a type.
    Value,
    /// A file's or class's own documentation.
    Docstring,
    /// Anything that the query does not match.
    Statement,
}

/// A definition, import or statement. Its ranges are bytes of the source.
#[derive(Debug, Clone)]
pub(crate) struct Item {
    pub kind: ItemKind,
    /// Empty for an import or a statement. A test such as `it('adds', ...)` is called `it adds`.
    pub name: String,
    /// Includes the item's indentation, and the comments and attributes above it.
    pub range: Range<usize>,
    /// Where the item begins without its comments. Its attributes are part of its code.
    pub code_start: usize,
    pub body: Option<Range<usize>>,
    pub members: Vec<Item>,
}

impl Item {
    /// With the comments above it.
    pub(crate) fn text<'a>(&self, source: &'a str) -> &'a str {
        &source[self.range.clone()]
    }

    /// Without the comments above it.
    pub(crate) fn code<'a>(&self, source: &'a str) -> &'a str {
        &source[self.code_start..self.range.end]
    }

    /// The string in triple quotes that opens its body.
    pub(crate) fn docstring(&self, source: &str) -> Option<Range<usize>> {
        let body = self.body.clone()?;
        let text = &source[body.clone()];
        let opened = text.strip_prefix('r').unwrap_or(text);
        let quotes = ["\"\"\"", "'''"]
            .into_iter()
            .find(|quotes| opened.starts_with(quotes))?;
        let (_, after) = opened[quotes.len()..].split_once(quotes)?;
        Some(body.start..body.end - after.len())
    }

    /// The last word of its name, as `save` is of Go's `Store.save`.
    pub(crate) fn own_name(&self) -> &str {
        identifiers(&self.name).last().unwrap_or_default()
    }

    /// The name by which a runner reports this test: `adds` for `it adds`.
    pub(crate) fn case_name(&self) -> &str {
        self.name
            .split_once(' ')
            .map_or(&self.name, |(_, title)| title)
    }

    /// Its first line, without comments or attributes.
    pub(crate) fn signature<'a>(&self, source: &'a str) -> &'a str {
        self.code(source)
            .lines()
            .find(|line| !line.trim_start().starts_with(['@', '#', '/', '[']))
            .unwrap_or_default()
    }

    /// Whether its name or an attribute makes it a test.
    pub(crate) fn is_test_case(&self, source: &str) -> bool {
        self.kind == ItemKind::Function
            && (is_test_name(&self.name) || has_test_attribute(self.code(source)))
    }

    /// Whether it is a non-test function.
    pub(super) fn is_plain_function(&self, source: &str) -> bool {
        self.kind == ItemKind::Function && !self.is_test_case(source)
    }
}

fn is_test_name(name: &str) -> bool {
    let is_a_go_test = name.strip_prefix("Test").is_some_and(|rest| {
        rest.starts_with(|letter: char| letter.is_uppercase() || letter == '_')
    });
    name.starts_with("test") || name.starts_with("it ") || is_a_go_test
}

fn has_test_attribute(code: &str) -> bool {
    let mut attributes = code
        .lines()
        .map(str::trim)
        .take_while(|line| line.starts_with(['#', '@', '[']));
    attributes.any(|line| {
        let path = line.split(['(', ']', ' ']).next().unwrap_or(line);
        identifiers(path)
            .last()
            .is_some_and(|name| TEST_ATTRIBUTES.contains(&name))
    })
}

/// Every item that has a name, each followed by its members. A member's name is given as `Class.member`.
pub(crate) fn flatten(items: &[Item]) -> Vec<(String, &Item)> {
    let mut all = Vec::new();
    for item in items.iter().filter(|item| !item.name.is_empty()) {
        all.push((item.name.clone(), item));
        for (name, member) in flatten(&item.members) {
            all.push((format!("{}.{name}", item.name), member));
        }
    }
    all
}

/// The top-level items of `source`.
pub(crate) fn items(language: &'static Language, source: &str) -> Vec<Item> {
    match Parsed::new(language, source) {
        Some(parsed) => items_under(&parsed, parsed.root(), 0),
        None => Vec::new(),
    }
}

/// The top-level items of the file at `path`. A file in an unknown language has none.
pub(crate) fn file_items(path: &str, source: &str) -> Vec<Item> {
    match language_of(path) {
        Some(language) => items(language, source),
        None => Vec::new(),
    }
}

fn items_under(parsed: &Parsed, parent: Node, depth: usize) -> Vec<Item> {
    let source = parsed.source;
    let mut items = Vec::new();
    // The start of the next item's comments and attributes.
    let mut comments_start: Option<usize> = None;
    let mut attributes_start: Option<usize> = None;
    let mut previous_end = 0;
    for node in parent.named_children(&mut parent.walk()) {
        let text = parsed.text(node);
        let start = start_with_indentation(source, node.start_byte());
        let end = node.start_byte() + text.trim_end().len();
        let gap = source.get(previous_end..start).unwrap_or_default();
        let follows_a_blank_line = gap.matches('\n').count() > 1;
        if follows_a_blank_line {
            comments_start = None;
        }
        previous_end = end;
        if is_comment(node) {
            let has_own_line = start == 0 || source[..start].ends_with('\n');
            let is_about_the_file = text.starts_with("#!") || text.starts_with("//!");
            if has_own_line && !is_about_the_file {
                comments_start.get_or_insert(start);
            } else {
                comments_start = None;
            }
        } else if matches!(node.kind(), "attribute_item" | "decorator") {
            attributes_start.get_or_insert(start);
        } else {
            let code_start = attributes_start.take().unwrap_or(start);
            let mut item = read_item(parsed, node, code_start..end, depth);
            if let Some(comments_start) = comments_start.take() {
                item.range.start = comments_start.min(code_start);
            }
            items.push(item);
        }
    }
    items
}

fn is_comment(node: Node) -> bool {
    node.kind().contains("comment")
        || matches!(node.kind(), "hash_bang_line" | "inner_attribute_item")
}

/// The start of the line, if only indentation stands before `at`. Otherwise `at`.
fn start_with_indentation(source: &str, at: usize) -> usize {
    let before = source[..at].trim_end_matches([' ', '\t']);
    if before.is_empty() || before.ends_with('\n') {
        before.len()
    } else {
        at
    }
}

/// The item for `node`, which takes up the range `code` together with its attributes.
fn read_item(parsed: &Parsed, node: Node, code: Range<usize>, depth: usize) -> Item {
    let mut item = Item {
        kind: ItemKind::Statement,
        name: String::new(),
        code_start: code.start,
        range: code,
        body: None,
        members: Vec::new(),
    };
    let Some(found) = innermost_match(parsed, node) else {
        return item;
    };
    item.kind = found
        .capture_names()
        .find_map(|name| name.parse().ok())
        .unwrap_or(ItemKind::Statement);
    item.name = item_name(parsed, &found);
    if let Some(body) = found.capture("body") {
        item.body = Some(body.byte_range());
        if item.kind == ItemKind::Container && depth < MAX_DEPTH {
            item.members = items_under(parsed, body, depth + 1);
        }
    }
    // The semicolon of a class's field is not part of its node.
    if item.kind == ItemKind::Value && parsed.source[item.range.end..].starts_with(';') {
        item.range.end += 1;
    }
    item
}

/// The outline query's match for `node`, looking through wrappers such as `export`.
fn innermost_match<'tree>(parsed: &Parsed, node: Node<'tree>) -> Option<Match<'tree>> {
    let found = parsed.outline_match(node)?;
    match found.capture("inner") {
        Some(inner) => innermost_match(parsed, inner),
        None => Some(found),
    }
}

/// Fills each `{capture}` in the template that the pattern sets for the name.
fn item_name(parsed: &Parsed, found: &Match) -> String {
    let template = found.name_template.unwrap_or("{name}");
    let name = regex!(r"\{(\w+)\}").replace_all(template, |placeholder: &regex::Captures| {
        let text = found
            .capture(&placeholder[1])
            .map_or("", |node| parsed.text(node));
        text.trim_matches(['\'', '"', '`', '*'])
    });
    name.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_item_gets_its_kind_and_name() {
        let table = [
            ("a.py", "import os", ItemKind::Import, ""),
            ("a.py", "'''About.'''", ItemKind::Docstring, ""),
            ("a.py", "@cache\ndef f(): pass", ItemKind::Function, "f"),
            (
                "a.py",
                "if __name__ == '__main__': f()",
                ItemKind::Value,
                MAIN_GUARD,
            ),
            ("a.py", "f()", ItemKind::Statement, ""),
            (
                "a.js",
                "export const f = () => {};",
                ItemKind::Function,
                "f",
            ),
            (
                "a.js",
                "describe('sums', () => {});",
                ItemKind::Container,
                "describe sums",
            ),
            (
                "a.rs",
                "impl B for A {}",
                ItemKind::Container,
                "impl B for A",
            ),
            (
                "a.go",
                "func (s *Store) Save() {}",
                ItemKind::Function,
                "Store.Save",
            ),
        ];
        for (path, source, kind, name) in table {
            let item = &file_items(path, source)[0];
            assert_eq!((item.kind, item.name.as_str()), (kind, name), "{source}");
        }
    }

    #[test]
    fn an_item_has_only_the_comments_right_above_it() {
        let table = [
            (
                "// a\n// b\n#[inline]\nfn f() {}\n",
                "// a\n// b\n#[inline]\nfn f() {}",
            ),
            ("// a\n\n// b\nfn f() {}\n", "// b\nfn f() {}"),
            ("//! a\nfn f() {}\n", "fn f() {}"),
            ("use a; // a\nfn f() {}\n", "fn f() {}"),
        ];
        for (source, expected) in table {
            assert_eq!(
                file_items("a.rs", source).last().unwrap().text(source),
                expected
            );
        }
    }

    #[test]
    fn a_name_or_an_attribute_makes_a_function_a_test() {
        let table = [
            ("a.go", "func TestSum(t *T) {}", true),
            ("a.go", "func Testify() {}", false),
            ("a.rs", "#[tokio::test]\nasync fn sums() {}", true),
            ("a.rs", "#[cfg(test)]\nfn sums() {}", false),
            ("a.py", "test_rows = []", false),
        ];
        for (path, source, expected) in table {
            assert_eq!(
                file_items(path, source)[0].is_test_case(source),
                expected,
                "{source}"
            );
        }
    }
}
