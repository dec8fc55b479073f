//! A file's top-level items and their members, from tree-sitter.

use std::ops::Range;

use tree_sitter::Node;

use super::Language;
use super::syntax::Parsed;
use crate::text::{identifiers, regex};

const MAX_DEPTH: usize = 8;
/// The attributes and annotations that make a function a test.
const TEST_MARKS: [&str; 7] = [
    "test",
    "Test",
    "ParameterizedTest",
    "Fact",
    "Theory",
    "TestMethod",
    "TestCase",
];
pub(crate) const MAIN_GUARD: &str = "if main";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Import,
    Function,
    /// A class, `impl` or module: its members are replaced one by one.
    Container,
    Value,
    /// A file's or class's own documentation.
    Docstring,
    Statement,
}

#[derive(Debug, Clone)]
pub(crate) struct Item {
    pub kind: Kind,
    /// Empty for an import or a statement.
    pub name: String,
    /// Whole lines where it has them to itself, with its comments and attributes.
    pub range: Range<usize>,
    /// Where its attributes start, after its comments.
    pub code_start: usize,
    pub body: Option<Range<usize>>,
    pub members: Vec<Item>,
}

impl Item {
    pub(crate) fn text<'a>(&self, source: &'a str) -> &'a str {
        &source[self.range.clone()]
    }

    pub(crate) fn code<'a>(&self, source: &'a str) -> &'a str {
        &source[self.code_start..self.range.end]
    }

    /// The string that opens its body, in a language that documents so.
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

    /// The last part of its name.
    pub(crate) fn own_name(&self) -> &str {
        identifiers(&self.name).last().unwrap_or_default()
    }

    /// The name by which a runner reports it, if it is a test.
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

    pub(crate) fn is_test_case(&self, source: &str) -> bool {
        let is_of_go =
            |rest: &str| rest.starts_with(|letter: char| letter.is_uppercase() || letter == '_');
        let is_named_so = self.name.starts_with("test")
            || self.name.starts_with("it ")
            || self.name.strip_prefix("Test").is_some_and(is_of_go);
        let mut marks = self
            .code(source)
            .lines()
            .map(str::trim)
            .take_while(|line| line.starts_with(['#', '@', '[']));
        let is_a_mark = |line: &str| {
            let mark = line.split(['(', ']', ' ']).next().unwrap_or(line);
            identifiers(mark)
                .last()
                .is_some_and(|name| TEST_MARKS.contains(&name))
        };
        self.kind == Kind::Function && (is_named_so || marks.any(is_a_mark))
    }
}

/// Each item and, after it, its members; a member's name has its container's before it.
pub(crate) fn flatten(items: &[Item]) -> Vec<(String, &Item)> {
    let with_members = |item| {
        let item: &Item = item;
        let members = flatten(&item.members)
            .into_iter()
            .map(|(name, member)| (format!("{}.{name}", item.name), member));
        [(item.name.clone(), item)]
            .into_iter()
            .chain(members)
            .collect::<Vec<_>>()
    };
    items
        .iter()
        .filter(|item| !item.name.is_empty())
        .flat_map(with_members)
        .collect()
}

/// The line of the first thing that the grammar cannot read.
pub(crate) fn first_error(language: &'static Language, source: &str) -> Option<usize> {
    let tree = Parsed::new(language, source)?.tree;
    let mut node = Some(tree.root_node()).filter(Node::has_error)?;
    while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
        node = child;
    }
    Some(node.start_position().row + 1)
}

pub(crate) fn items(language: &'static Language, source: &str) -> Vec<Item> {
    Parsed::new(language, source)
        .map(|parsed| children(&parsed, parsed.tree.root_node(), 0))
        .unwrap_or_default()
}

/// The items of the file at `path`; none if its language has no row.
pub(crate) fn of_file(path: &str, source: &str) -> Vec<Item> {
    super::of_path(path)
        .map(|language| items(language, source))
        .unwrap_or_default()
}

fn line_start(source: &str, at: usize) -> usize {
    let before = source[..at].trim_end_matches([' ', '\t']);
    if before.is_empty() || before.ends_with('\n') {
        before.len()
    } else {
        at
    }
}

fn children(parsed: &Parsed, parent: Node, depth: usize) -> Vec<Item> {
    let source = parsed.source;
    let mut found: Vec<Item> = Vec::new();
    let (mut comments, mut attributes, mut previous_end) = (None, None, 0);
    for node in parent.named_children(&mut parent.walk()) {
        let start = line_start(source, node.start_byte());
        let text = &source[node.byte_range()];
        if source
            .get(previous_end..start)
            .is_some_and(|gap| gap.matches('\n').count() > 1)
        {
            comments = None;
        }
        previous_end = node.start_byte() + text.trim_end().len();
        let has_own_line = start == 0 || source[..start].ends_with('\n');
        if node.kind().contains("comment")
            || matches!(node.kind(), "hash_bang_line" | "inner_attribute_item")
        {
            let is_of_the_file = text.starts_with("#!") || text.starts_with("//!");
            comments = if has_own_line && !is_of_the_file {
                comments.or(Some(start))
            } else {
                None
            };
        } else if matches!(node.kind(), "attribute_item" | "decorator") {
            attributes.get_or_insert(start);
        } else {
            let code_start = attributes.take().unwrap_or(start);
            let (kind, name, body) = identify(parsed, node);
            let members = body
                .filter(|_| kind == Kind::Container && depth < MAX_DEPTH)
                .map(|body| children(parsed, body, depth + 1));
            // A class field's semicolon is not part of its node.
            let end = previous_end
                + usize::from(kind == Kind::Value && source[previous_end..].starts_with(';'));
            let range = comments.take().unwrap_or(code_start).min(code_start)..end;
            found.push(Item {
                kind,
                name,
                range,
                code_start,
                body: body.map(|body| body.byte_range()),
                members: members.unwrap_or_default(),
            });
        }
    }
    found
}

fn identify<'tree>(parsed: &Parsed, node: Node<'tree>) -> (Kind, String, Option<Node<'tree>>) {
    const KINDS: [(&str, Kind); 5] = [
        ("import", Kind::Import),
        ("function", Kind::Function),
        ("container", Kind::Container),
        ("value", Kind::Value),
        ("docstring", Kind::Docstring),
    ];
    let Some(found) = parsed.identify(node) else {
        return (Kind::Statement, String::new(), None);
    };
    if let Some(inner) = found.get("inner") {
        return identify(parsed, inner);
    }
    let kind = KINDS
        .iter()
        .find(|(capture, _)| found.get(capture).is_some())
        .map_or(Kind::Statement, |(_, kind)| *kind);
    let part = |place: &regex::Captures| {
        found.get(&place[1]).map_or("", |node| {
            parsed.text(node).trim_matches(['\'', '"', '`', '*'])
        })
    };
    (
        kind,
        regex!(r"\{(\w+)\}")
            .replace_all(found.name.unwrap_or("{name}"), part)
            .into_owned(),
        found.get("body"),
    )
}
