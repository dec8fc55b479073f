//! Syntax colours for a file.
//!
//! The colour of a token comes from the name of its node, which the grammars choose alike. Their highlight queries
//! would take longer to compile than a page may take to open.

use std::ops::Range;

use tree_sitter::{Language as Grammar, Node, Parser};

use crate::code::language_of;
use crate::text::extension;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Colour {
    Comment,
    Keyword,
    String,
    Constant,
    Name,
}

/// A part of a line.
#[derive(Debug, PartialEq, Eq)]
pub struct Span<'a> {
    pub text: &'a str,
    pub colour: Option<Colour>,
}

/// Each line of `source` in its parts, without the line end. In an unknown language, no part has a colour.
pub fn colour_lines<'a>(path: &str, source: &'a str) -> Vec<Vec<Span<'a>>> {
    let mut tokens = Vec::new();
    collect_tokens(path, source, 0, &mut tokens);
    let mut parts = Vec::new();
    let mut end = 0;
    for (range, colour) in tokens {
        if let (Some(gap), Some(token)) = (source.get(end..range.start), source.get(range.clone()))
        {
            parts.extend([(gap, None), (token, Some(colour))]);
            end = range.end;
        }
    }
    parts.push((&source[end..], None));

    let mut lines = Vec::new();
    let mut line = Vec::new();
    for (part, colour) in parts {
        for piece in part.split_inclusive('\n') {
            let text = piece.trim_end_matches(['\r', '\n']);
            if !text.is_empty() {
                line.push(Span { text, colour });
            }
            if piece.ends_with('\n') {
                lines.push(std::mem::take(&mut line));
            }
        }
    }
    lines.push(line);
    lines
}

fn grammar_of(path: &str) -> Option<Grammar> {
    match extension(path) {
        "html" | "htm" | "vue" | "svelte" => Some(tree_sitter_html::LANGUAGE.into()),
        "css" | "scss" => Some(tree_sitter_css::LANGUAGE.into()),
        "json" => Some(tree_sitter_json::LANGUAGE.into()),
        _ => Some((language_of(path)?.grammar)()),
    }
}

/// Adds the coloured tokens of `source`, in order. `offset` is where `source` begins in its file.
fn collect_tokens(
    path: &str,
    source: &str,
    offset: usize,
    tokens: &mut Vec<(Range<usize>, Colour)>,
) {
    let mut parser = Parser::new();
    let has_grammar = grammar_of(path).is_some_and(|grammar| parser.set_language(&grammar).is_ok());
    if !has_grammar {
        return;
    }
    let Some(tree) = parser.parse(source, None) else {
        return;
    };
    let mut cursor = tree.walk();
    // The kinds of the nodes above the cursor.
    let mut parents = vec![""];
    loop {
        let node = cursor.node();
        let range = node.byte_range();
        let embedded = match (parents.last(), node.kind()) {
            (Some(&"script_element"), "raw_text") => Some("a.js"),
            (Some(&"style_element"), "raw_text") => Some("a.css"),
            _ => None,
        };
        if let Some(path) = embedded {
            let code = source.get(range.clone()).unwrap_or_default();
            collect_tokens(path, code, offset + range.start, tokens);
        } else if let Some(colour) = colour_of(node, cursor.field_name()) {
            tokens.push((offset + range.start..offset + range.end, colour));
        } else if cursor.goto_first_child() {
            parents.push(node.kind());
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            parents.pop();
        }
    }
}

/// `field` is the role that `node` has in its parent.
fn colour_of(node: Node, field: Option<&str>) -> Option<Colour> {
    let kind = node.kind();
    if !node.is_named() {
        let is_a_word = kind
            .trim_start_matches(['@', '#'])
            .starts_with(char::is_alphabetic);
        return is_a_word.then_some(Colour::Keyword);
    }
    let has_word = |words: &[&str]| kind.split('_').any(|word| words.contains(&word));
    if has_word(&["comment"]) {
        Some(Colour::Comment)
    } else if has_word(&["string", "char", "regex"]) || kind.ends_with("attribute_value") {
        Some(Colour::String)
    } else if has_word(&[
        "number", "integer", "int", "float", "true", "false", "null", "none", "nil",
    ]) || matches!(kind, "color_value" | "property_name" | "attribute_name")
    {
        Some(Colour::Constant)
    } else if matches!(
        kind,
        "tag_name" | "class_name" | "type_identifier" | "primitive_type"
    ) || (kind.ends_with("identifier") && matches!(field, Some("name" | "function")))
    {
        Some(Colour::Name)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each coloured part of `source`, as its colour's name and its text.
    fn coloured(path: &str, source: &str) -> String {
        let spans = colour_lines(path, source).into_iter().flatten();
        let parts = spans.filter_map(|span| Some(format!("{:?}:{}", span.colour?, span.text)));
        Vec::from_iter(parts).join(" ")
    }

    #[test]
    fn each_language_has_its_tokens_coloured() {
        let table = [
            (
                "a.py",
                "def f(): return 'a' * 2 # b",
                "Keyword:def Name:f Keyword:return String:'a' Constant:2 Comment:# b",
            ),
            (
                "a.rs",
                "/* a\nb */ struct A;",
                "Comment:/* a Comment:b */ Keyword:struct Name:A",
            ),
            ("a.css", "p { top: 0 }", "Name:p Constant:top Constant:0"),
            (
                "a.html",
                "<script>let a</script>",
                "Name:script Keyword:let Name:a Name:script",
            ),
            ("a.json", "[1, \"a\"]", "Constant:1 String:\"a\""),
            ("notes.txt", "def f(): 2", ""),
        ];
        for (path, source, expected) in table {
            assert_eq!(coloured(path, source), expected);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(39))]

        #[test]
        fn colours_change_no_line(
            path in prop::sample::select(vec!["a.py", "a.js", "a.html", "a.css"]),
            source in "(<script>|</script>|if|[a-c0-9é\"'#/*<>{}() \n]){0,40}",
        ) {
            let lines = colour_lines(path, &source);
            let texts = lines.iter().map(|line| String::from_iter(line.iter().map(|span| span.text)));
            prop_assert_eq!(Vec::from_iter(texts).join("\n"), source.as_str());
        }
    }
}
