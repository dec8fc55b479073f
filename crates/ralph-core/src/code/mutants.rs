//! Small wrong forms of changed code. Finding them is pure; `verdict` has them run.

use std::ops::Range;

use similar::{DiffTag, TextDiff};

use super::of_path;
use super::outline::{self, Kind, MAIN_GUARD, flatten};
use super::syntax::Parsed;
use crate::text::one_line;

/// Each gives a plainly different program, so that a survivor is seldom the same one in other words.
const SWAPS: &str = "+ - - + * + / * // * % * ** * < >= > <= <= > >= < == != != == === !== !== === and or or and && || || && \
    += -= -= += *= += & | | & ^ & << >> >> << -eq -ne -ne -eq -lt -ge -gt -le -le -gt -ge -lt true false false true True False False True";

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mutant {
    pub range: Range<usize>,
    pub replacement: String,
}

impl Mutant {
    pub(crate) fn applied(&self, source: &str) -> String {
        [
            &source[..self.range.start],
            &self.replacement,
            &source[self.range.end..],
        ]
        .concat()
    }

    /// For a reader: the line as it would be.
    pub(crate) fn describe(&self, source: &str) -> String {
        let (mutated, start) = (
            self.applied(source),
            source[..self.range.start]
                .rfind('\n')
                .map_or(0, |at| at + 1),
        );
        format!(
            "`{}`",
            one_line(mutated[start..].lines().next().unwrap_or_default(), 80)
        )
    }
}

/// A function that is new or different, or with no name the changed code outside any.
pub(crate) struct Changed {
    pub name: String,
    /// Its changed lines, as ranges of bytes.
    pub lines: Vec<Range<usize>>,
    pub body: Option<Range<usize>>,
    /// It is new, or its body is. Else only its signature or its comments changed.
    pub has_new_body: bool,
}

pub(crate) fn changed(path: &str, old: &str, new: &str) -> Vec<Changed> {
    let starts: Vec<usize> = [0]
        .into_iter()
        .chain(new.match_indices('\n').map(|(at, _)| at + 1))
        .chain([new.len()])
        .collect();
    let diff = TextDiff::from_lines(old, new);
    let changes = diff
        .ops()
        .iter()
        .filter(|change| change.tag() != DiffTag::Equal);
    // Where lines were only removed, the one above them stands for them.
    let lines = changes.map(|change| change.new_range()).map(|rows| {
        starts[rows.start.saturating_sub(usize::from(rows.is_empty()))]..starts[rows.end]
    });
    let lines: Vec<Range<usize>> = lines.collect();
    let within = |whole: &Range<usize>| -> Vec<Range<usize>> {
        lines
            .iter()
            .map(|line| line.start.max(whole.start)..line.end.min(whole.end))
            .filter(|part| !part.is_empty())
            .collect()
    };
    let (before, after) = (outline::of_file(path, old), outline::of_file(path, new));
    let (known, mut found) = (flatten(&before), Vec::new());
    for (name, item) in flatten(&after)
        .into_iter()
        .filter(|(_, item)| item.kind == Kind::Function && !item.is_test_case(new))
    {
        let body = item.body.clone().map(|body| &new[body]);
        let has_new_body = !known
            .iter()
            .any(|(other, was)| *other == name && was.body.clone().map(|body| &old[body]) == body);
        found.push(Changed {
            name,
            lines: within(&item.range),
            body: item.body.clone(),
            has_new_body,
        });
    }
    let loose = after
        .iter()
        .filter(|item| matches!(item.kind, Kind::Statement | Kind::Value));
    let loose = loose.map(|item| {
        match item
            .code(new)
            .find('\n')
            .filter(|_| item.name == MAIN_GUARD)
        {
            Some(first_line) => item.code_start + first_line..item.range.end,
            None => item.range.clone(),
        }
    });
    found.push(Changed {
        name: String::new(),
        lines: loose.flat_map(|range| within(&range)).collect(),
        body: None,
        has_new_body: false,
    });
    found.retain(|changed| !changed.lines.is_empty());
    found
}

impl Changed {
    /// The function with a body that does nothing.
    pub(crate) fn hollowed(&self, path: &str) -> Option<Mutant> {
        Some(Mutant {
            range: self.body.clone()?,
            replacement: of_path(path)?.hollow_body.to_owned(),
        })
    }
}

/// The mutants of these lines, in the file's order. Strings are changed only where nothing else can be.
pub(crate) fn in_lines(path: &str, source: &str, lines: &[Range<usize>]) -> Vec<Mutant> {
    let Some(parsed) = Parsed::of_file(path, source) else {
        return Vec::new();
    };
    let marks: Vec<_> = parsed
        .marks()
        .into_iter()
        .flat_map(|found| found.captures)
        .collect();
    let holds = |outer: &Range<usize>, inner: &Range<usize>| {
        outer.start <= inner.start && inner.end <= outer.end
    };
    let comments: Vec<_> = marks
        .iter()
        .filter(|(mark, _)| *mark == "comment")
        .map(|(_, node)| node.byte_range())
        .collect();
    let (swaps, mut found, mut strings): (Vec<&str>, Vec<Mutant>, Vec<Mutant>) =
        (SWAPS.split_whitespace().collect(), Vec::new(), Vec::new());
    for (mark, node) in &marks {
        let (range, text) = (node.byte_range(), parsed.text(*node));
        if !lines.iter().any(|line| holds(line, &range))
            || comments.iter().any(|comment| holds(comment, &range))
        {
            continue;
        }
        let swapped = || {
            swaps
                .chunks(2)
                .find(|pair| pair[0] == text)
                .map(|pair| pair[1].to_owned())
        };
        match *mark {
            "operator" | "literal" if swapped().is_some() => {
                found.extend(swapped().map(|replacement| Mutant { range, replacement }))
            }
            "literal" if is_error_message(*node, text) => {}
            "literal" if text.ends_with(['"', '\'', '`']) => strings.push(Mutant {
                range: range.end - 1..range.end - 1,
                replacement: "~".to_owned(),
            }),
            "literal" => found.extend(text.parse::<i64>().ok().map(|number| Mutant {
                range,
                replacement: number.saturating_add(1).to_string(),
            })),
            _ => {}
        }
    }
    let mut found = if found.is_empty() { strings } else { found };
    found.sort_by_key(|mutant| mutant.range.start);
    found.dedup();
    found
}

/// An intent seldom states the wording of an error, so no check can be asked to notice another.
fn is_error_message(literal: tree_sitter::Node, text: &str) -> bool {
    let mut around = std::iter::successors(literal.parent(), tree_sitter::Node::parent);
    text.contains(' ')
        && around.any(|node| matches!(node.kind(), "raise_statement" | "throw_statement"))
}

#[cfg(test)]
mod tests {
    use super::{changed, in_lines};

    #[test]
    fn the_wording_of_an_error_is_not_mutated() {
        let table = [
            ("a.py", "raise ValueError('no dots here')\n", 0),
            ("a.js", "throw new Error('no dots here');\n", 0),
            ("a.py", "print('no dots here')\n", 1),
        ];
        for (path, source, count) in table {
            let whole = 0..source.len();
            assert_eq!(in_lines(path, source, &[whole]).len(), count, "{source}");
        }
    }

    #[test]
    fn only_changed_lines_are_mutated_in_each_language() {
        let cases = [
            (
                "a.py",
                "def f(n):\n    return n + 1\n",
                "def g(n):\n    \"\"\"n - 1\"\"\"\n    return n * 3\n",
            ),
            (
                "a.js",
                "function f(n) { return n + 1; }\n",
                "function g(n) { return n * 3; }\n",
            ),
            (
                "a.ts",
                "function f(n: number) { return n + 1; }\n",
                "function g(n: number) { return n * 3; }\n",
            ),
            (
                "a.rs",
                "fn f(n: u8) -> u8 { n + 1 }\n",
                "fn g(n: u8) -> u8 { n * 3 }\n",
            ),
            (
                "a.go",
                "package a\nfunc f(n int) int { return n + 1 }\n",
                "func g(n int) int { return n * 3 }\n",
            ),
            (
                "a.sh",
                "f() { echo $((n + 1)); }\n",
                "g() { echo $((n * 3)); }\n",
            ),
        ];
        for (path, old, added) in cases {
            let new = format!("{old}{added}");
            let found = changed(path, old, &new);
            let mutated: Vec<String> = in_lines(path, &new, &found[0].lines)
                .iter()
                .map(|mutant| mutant.applied(&new))
                .collect();
            assert_eq!(
                mutated,
                [new.replace("* 3", "+ 3"), new.replace("* 3", "* 4")],
                "{path}"
            );
            assert!(found.len() == 1 && found[0].has_new_body && found[0].name == "g");
        }
    }
}
