//! A file's production code. An example's answer may legitimately appear in a comment, an assertion or a demo.

use std::collections::HashSet;

use crate::code::{self, outline, syntax};
use crate::text::{extension, has_word, normalize_code, regex};

/// A table with this many entries is taken for real data, such as the months or the status codes.
const ENTRIES_OF_A_REAL_TABLE: usize = 12;

pub(super) struct WorkingCode {
    /// The file with comments, documentation, assertions, tests and demos blanked out.
    pub text: String,
    /// Each literal's value, with the index of its first line.
    /// `None` for a shell script or a data file, where a bare word is a literal too.
    literals: Option<HashSet<(usize, String)>>,
}

impl WorkingCode {
    pub(super) fn new(path: &str, source: &str) -> Self {
        let is_shell = extension(path).ends_with("sh");
        // In a shell script, what looks like an assertion is a condition.
        let marks: &[&str] = if is_shell {
            &["comment"]
        } else {
            &["comment", "assertion"]
        };
        let tests_and_demos = outline::file_items(path, source)
            .into_iter()
            .filter(|item| is_test_or_demo(item, source))
            .map(|item| item.range);
        let text = syntax::blanked(
            source,
            tests_and_demos.chain(syntax::find_marks(path, source, marks)),
        );
        let is_parsed = code::language_of(path).is_some() && !is_shell;
        Self {
            literals: is_parsed.then(|| remaining_literals(path, source, &text)),
            text,
        }
    }

    pub(super) fn has_literal(&self, value: &str) -> bool {
        !self.lines_with_literal(value).is_empty()
    }

    /// The indices of the lines on which `value` appears as a whole literal.
    pub(super) fn lines_with_literal(&self, value: &str) -> Vec<usize> {
        let Some(literals) = &self.literals else {
            let lines = self.text.lines().enumerate();
            return lines
                .filter(|(_, line)| has_unparsed_literal(line, value))
                .map(|(index, _)| index)
                .collect();
        };
        literals
            .iter()
            .filter(|(_, literal)| {
                literal == value || is_collection(value) && *literal == normalize_code(value)
            })
            .map(|(index, _)| *index)
            .collect()
    }

    /// Whether the line at `index` is a row of a long table.
    pub(super) fn is_in_real_table(&self, index: usize) -> bool {
        let lines: Vec<&str> = self.text.lines().collect();
        let (above, below) = lines.split_at(index);
        count_entries(above.iter().rev()) + count_entries(below.iter()) >= ENTRIES_OF_A_REAL_TABLE
    }
}

/// A demo calls the code with fixed values, and reads no input.
fn is_test_or_demo(item: &outline::Item, source: &str) -> bool {
    let code = item.code(source);
    let is_top_level_call = item.name == outline::MAIN_GUARD
        || regex!(r"^(print|console\.log)\([\w.]+\(").is_match(code);
    let reads_input = ["argv", "stdin", "input(", "args"]
        .iter()
        .any(|word| code.contains(word));
    code.starts_with("#[cfg(test)]") || is_top_level_call && !reads_input
}

/// The literals of `source` that are still there in its `blanked` form.
fn remaining_literals(path: &str, source: &str, blanked: &str) -> HashSet<(usize, String)> {
    let line_ends: Vec<usize> = blanked.match_indices('\n').map(|(at, _)| at).collect();
    let mut literals = HashSet::new();
    for range in syntax::find_marks(path, source, &["literal"]) {
        let literal = &source[range.clone()];
        if blanked[range.clone()] == *literal {
            let line = line_ends.partition_point(|end| *end < range.start);
            literals.insert((line, literal_value(literal)));
        }
    }
    literals
}

/// A string without its quotes, and any other literal without its spaces.
pub(super) fn literal_value(literal: &str) -> String {
    match regex!(r#"(?s)^[a-z]?["'`](.*?)(?:\\n)?["'`]$"#).captures(literal) {
        Some(string) => string[1].to_owned(),
        None => normalize_code(literal),
    }
}

pub(super) fn is_collection(value: &str) -> bool {
    value.starts_with(['[', '(', '{'])
}

/// A value needs no quotes if it is a number, or stands in an `echo` or an arm of `case`.
fn has_unparsed_literal(line: &str, value: &str) -> bool {
    let needs_no_quotes =
        value.parse::<f64>().is_ok() || line.contains("echo ") || line.contains(";;");
    normalize_code(line).contains(&format!("\"{}\"", normalize_code(value)))
        || needs_no_quotes && has_word(line, value)
}

/// Counts entries such as `"a": 1`, up to the first line that has none.
fn count_entries<'a>(lines: impl Iterator<Item = &'a &'a str>) -> usize {
    let entry = regex!(r#"["'\w]\s*(:|=>|,)\s*["'\d]"#);
    lines
        .map(|line| entry.find_iter(line).count())
        .take_while(|count| *count > 0)
        .sum()
}
