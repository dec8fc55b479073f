//! A language's tree-sitter queries, and the captures that Ralph expects of them.

use std::sync::OnceLock;

use tree_sitter::{Language as Grammar, Query};

/// Each query is compiled at its first use, since compiling is slow.
pub(crate) struct Queries {
    outline_parts: &'static [&'static str],
    marks_text: &'static str,
    outline: OnceLock<Query>,
    marks: OnceLock<Query>,
}

impl Queries {
    /// The outline query is tried on each item of a file or class, and the first pattern that matches decides.
    /// A pattern does one of two things:
    /// - It captures the item as `@import`, `@function`, `@container`, `@value` or `@docstring`, with its `@name`
    ///   and `@body`. `(#set! name "{a}.{b}")` makes a name out of several captures.
    /// - It captures an `@inner` node, on which the query is tried instead.
    ///
    /// The marks query is tried everywhere. It captures:
    /// - each `@comment`, `@assertion`, `@literal` and `@operator`;
    /// - each imported `@module`, with any name that is `@imported` from it;
    /// - as `@disarm`, code that keeps other tests from running or from failing.
    pub(super) const fn new(
        outline_parts: &'static [&'static str],
        marks_text: &'static str,
    ) -> Self {
        Self {
            outline_parts,
            marks_text,
            outline: OnceLock::new(),
            marks: OnceLock::new(),
        }
    }

    pub(crate) fn outline(&self, grammar: &Grammar) -> &Query {
        self.outline
            .get_or_init(|| compile(grammar, &self.outline_parts.concat()))
    }

    pub(crate) fn marks(&self, grammar: &Grammar) -> &Query {
        self.marks.get_or_init(|| compile(grammar, self.marks_text))
    }
}

fn compile(grammar: &Grammar, query: &str) -> Query {
    Query::new(grammar, query).expect("a valid query")
}
