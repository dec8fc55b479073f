//! Parses source text with tree-sitter, and runs a language's queries on it.
//!
//! A "mark" is a capture of a language's marks query, such as `comment` or `assertion`.
//! `languages/queries.rs` lists them.

use std::ops::Range;

use tree_sitter::{Node, Parser, Query, QueryCursor, StreamingIterator, Tree};

use crate::code::languages::{Language, language_of};

/// A node that a query captured, under a name such as `comment`.
pub(crate) struct Capture<'tree> {
    pub name: &'static str,
    pub node: Node<'tree>,
}

/// One match of one pattern of a query.
pub(crate) struct Match<'tree> {
    pattern_index: usize,
    captures: Vec<Capture<'tree>>,
    /// What the pattern gave to `(#set! name ...)`.
    pub name_template: Option<&'static str>,
}

impl<'tree> Match<'tree> {
    pub(crate) fn capture(&self, name: &str) -> Option<Node<'tree>> {
        let capture = self.captures.iter().find(|capture| capture.name == name)?;
        Some(capture.node)
    }

    pub(super) fn capture_names(&self) -> impl Iterator<Item = &'static str> {
        self.captures.iter().map(|capture| capture.name)
    }
}

/// A source text with its syntax tree.
pub(crate) struct Parsed<'a> {
    language: &'static Language,
    pub source: &'a str,
    tree: Tree,
}

impl<'a> Parsed<'a> {
    pub(crate) fn new(language: &'static Language, source: &'a str) -> Option<Self> {
        let mut parser = Parser::new();
        parser.set_language(&(language.grammar)()).ok()?;
        let tree = parser.parse(source, None)?;
        Some(Self {
            language,
            source,
            tree,
        })
    }

    /// `None` if Ralph does not know the file's language.
    pub(crate) fn from_file(path: &str, source: &'a str) -> Option<Self> {
        Self::new(language_of(path)?, source)
    }

    pub(crate) fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub(crate) fn text(&self, node: Node) -> &'a str {
        &self.source[node.byte_range()]
    }

    /// The first pattern of the outline query that matches `node` itself.
    pub(super) fn outline_match<'tree>(&self, node: Node<'tree>) -> Option<Match<'tree>> {
        let query = self.language.queries.outline(&self.tree.language());
        let matches = self.run_query(query, node, Some(0));
        matches.into_iter().min_by_key(|found| found.pattern_index)
    }

    /// Every match of the marks query.
    pub(super) fn mark_matches(&self) -> Vec<Match<'_>> {
        let query = self.language.queries.marks(&self.tree.language());
        self.run_query(query, self.root(), None)
    }

    /// Every capture of the marks query.
    pub(super) fn marks(&self) -> Vec<Capture<'_>> {
        self.mark_matches()
            .into_iter()
            .flat_map(|found| found.captures)
            .collect()
    }

    /// A match begins at most `max_depth` levels under `node`.
    fn run_query<'tree>(
        &self,
        query: &'static Query,
        node: Node<'tree>,
        max_depth: Option<u32>,
    ) -> Vec<Match<'tree>> {
        let mut cursor = QueryCursor::new();
        cursor.set_max_start_depth(max_depth);
        let mut stream = cursor.matches(query, node, self.source.as_bytes());
        let mut matches = Vec::new();
        while let Some(found) = stream.next() {
            let captures = found.captures.iter().map(|capture| Capture {
                name: query.capture_names()[capture.index as usize],
                node: capture.node,
            });
            let setting = query.property_settings(found.pattern_index).first();
            matches.push(Match {
                pattern_index: found.pattern_index,
                captures: captures.collect(),
                name_template: setting.and_then(|setting| setting.value.as_deref()),
            });
        }
        matches
    }
}

/// The number of the first line that the grammar cannot read.
pub(crate) fn first_error_line(language: &'static Language, source: &str) -> Option<usize> {
    let parsed = Parsed::new(language, source)?;
    let mut node = parsed.root();
    if !node.has_error() {
        return None;
    }
    while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
        node = child;
    }
    Some(node.start_position().row + 1)
}

/// The ranges of the `wanted` marks in a file, in order. A file in an unknown language has none.
pub(crate) fn find_marks(path: &str, source: &str, wanted: &[&str]) -> Vec<Range<usize>> {
    match language_of(path) {
        Some(language) => mark_ranges(language, source, wanted),
        None => Vec::new(),
    }
}

pub(super) fn mark_ranges(
    language: &'static Language,
    source: &str,
    wanted: &[&str],
) -> Vec<Range<usize>> {
    let Some(parsed) = Parsed::new(language, source) else {
        return Vec::new();
    };
    let mut ranges: Vec<Range<usize>> = parsed
        .marks()
        .iter()
        .filter(|mark| wanted.contains(&mark.name))
        .map(|mark| mark.node.byte_range())
        .collect();
    ranges.sort_by_key(|range| (range.start, range.end));
    ranges.dedup();
    ranges
}

/// `source` with spaces in place of `ranges`. Every offset and line number stays as it was.
pub(crate) fn blanked(source: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut bytes = source.as_bytes().to_owned();
    for range in ranges {
        for byte in &mut bytes[range] {
            if *byte != b'\n' {
                *byte = b' ';
            }
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// `source` with its comments [`blanked`].
pub(crate) fn without_comments(path: &str, source: &str) -> String {
    blanked(source, find_marks(path, source, &["comment"]))
}

/// Whether a test has an assertion. A test in an unknown language is assumed to have one.
pub(crate) fn has_assertion(path: &str, source: &str) -> bool {
    language_of(path).is_none() || !find_marks(path, source, &["assertion"]).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_query_compiles() {
        for language in crate::code::languages::ALL {
            let parsed = Parsed::new(language, "").unwrap();
            assert!(parsed.marks().is_empty());
            assert!(parsed.outline_match(parsed.root()).is_none());
        }
    }

    #[test]
    fn comments_are_blanked_and_every_offset_stays() {
        let table = [
            ("a.py", "a = '#' # é\nb\n", "a = '#'     \nb\n"),
            ("a.js", "/* a\nb */ c\n", "    \n     c\n"),
            ("a.txt", "# a\n", "# a\n"),
        ];
        for (path, source, expected) in table {
            assert_eq!(without_comments(path, source), expected);
        }
    }
}
