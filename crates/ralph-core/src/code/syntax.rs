//! Source text through tree-sitter, and a language's queries on it.

use std::ops::Range;
use std::sync::OnceLock;

use tree_sitter::{Node, Parser, Query, QueryCursor, StreamingIterator, Tree};

use super::Language;

/// Each is compiled at its first use.
pub(crate) struct Queries {
    outline: &'static [&'static str],
    marks: &'static str,
    compiled: [OnceLock<Query>; 2],
}

impl Queries {
    /// `outline` is tried on each item of a file or class, and its first pattern that fits decides. That captures the
    /// item as `@import`, `@function`, `@container`, `@value` or `@docstring`, with its `@name` and `@body`, or else
    /// the `@inner` node to try instead. `(#set! name "{a}.{b}")` makes a name of several captures.
    ///
    /// `marks` captures, anywhere, each `@comment`, `@assertion`, `@literal` and `@operator`, each imported
    /// `@module` with an `@imported` name, and as `@disarm` what would keep other tests from running or failing.
    pub(super) const fn new(outline: &'static [&'static str], marks: &'static str) -> Self {
        Self {
            outline,
            marks,
            compiled: [OnceLock::new(), OnceLock::new()],
        }
    }
}

/// One match of a pattern.
pub(crate) struct Found<'tree> {
    pattern: usize,
    pub captures: Vec<(&'static str, Node<'tree>)>,
    /// The form that the pattern sets for a name.
    pub name: Option<&'static str>,
}

impl<'tree> Found<'tree> {
    pub(crate) fn get(&self, capture: &str) -> Option<Node<'tree>> {
        self.captures
            .iter()
            .find(|(name, _)| *name == capture)
            .map(|(_, node)| *node)
    }
}

pub(crate) struct Parsed<'a> {
    pub language: &'static Language,
    pub source: &'a str,
    pub tree: Tree,
}

impl<'a> Parsed<'a> {
    pub(crate) fn new(language: &'static Language, source: &'a str) -> Option<Self> {
        let mut parser = Parser::new();
        parser.set_language(&(language.grammar)()).ok()?;
        Some(Self {
            language,
            source,
            tree: parser.parse(source, None)?,
        })
    }

    pub(crate) fn of_file(path: &str, source: &'a str) -> Option<Self> {
        Self::new(super::of_path(path)?, source)
    }

    pub(crate) fn text(&self, node: Node) -> &'a str {
        &self.source[node.byte_range()]
    }

    fn compiled(&self, slot: usize, parts: &[&str]) -> &'static Query {
        let compile = || Query::new(&self.tree.language(), &parts.concat()).expect("a valid query");
        self.language.queries.compiled[slot].get_or_init(compile)
    }

    fn matches<'tree>(
        &self,
        query: &'static Query,
        node: Node<'tree>,
        depth: Option<u32>,
    ) -> Vec<Found<'tree>> {
        let (mut cursor, mut all) = (QueryCursor::new(), Vec::new());
        let mut matches =
            cursor
                .set_max_start_depth(depth)
                .matches(query, node, self.source.as_bytes());
        while let Some(found) = matches.next() {
            let captures = found
                .captures
                .iter()
                .map(|one| (query.capture_names()[one.index as usize], one.node));
            let name = query
                .property_settings(found.pattern_index)
                .first()
                .and_then(|set| set.value.as_deref());
            all.push(Found {
                pattern: found.pattern_index,
                captures: captures.collect(),
                name,
            });
        }
        all
    }

    /// The first pattern of the outline that fits `node`.
    pub(super) fn identify<'tree>(&self, node: Node<'tree>) -> Option<Found<'tree>> {
        let query = self.compiled(0, self.language.queries.outline);
        self.matches(query, node, Some(0))
            .into_iter()
            .min_by_key(|found| found.pattern)
    }

    pub(crate) fn marks(&self) -> Vec<Found<'_>> {
        self.matches(
            self.compiled(1, &[self.language.queries.marks]),
            self.tree.root_node(),
            None,
        )
    }
}

/// Where a file has any of these marks, in order. A language that Ralph does not know has none.
pub(crate) fn marked(path: &str, source: &str, wanted: &[&str]) -> Vec<Range<usize>> {
    super::of_path(path)
        .map(|language| marked_in(language, source, wanted))
        .unwrap_or_default()
}

pub(super) fn marked_in(
    language: &'static Language,
    source: &str,
    wanted: &[&str],
) -> Vec<Range<usize>> {
    let Some(parsed) = Parsed::new(language, source) else {
        return Vec::new();
    };
    let captures = parsed.marks().into_iter().flat_map(|found| found.captures);
    let mut ranges: Vec<_> = captures
        .filter(|(name, _)| wanted.contains(name))
        .map(|(_, node)| node.byte_range())
        .collect();
    ranges.sort_by_key(|range| (range.start, range.end));
    ranges.dedup();
    ranges
}

/// `source` with spaces in place of `ranges`, so that every offset and line stays where it was.
pub(crate) fn blanked(source: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut bytes = source.as_bytes().to_owned();
    for range in ranges {
        bytes[range]
            .iter_mut()
            .filter(|byte| **byte != b'\n')
            .for_each(|byte| *byte = b' ');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

pub(crate) fn without_comments(path: &str, source: &str) -> String {
    blanked(source, marked(path, source, &["comment"]))
}

/// Whether a test asserts anything. Of a language that Ralph does not know, it may.
pub(crate) fn asserts(path: &str, source: &str) -> bool {
    super::of_path(path).is_none() || !marked(path, source, &["assertion"]).is_empty()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_query_compiles() {
        for language in crate::code::languages::ALL {
            let parsed = super::Parsed::new(language, "").unwrap();
            assert!(
                parsed.marks().is_empty() && parsed.identify(parsed.tree.root_node()).is_none()
            );
        }
    }
}
