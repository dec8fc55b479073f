//! Assigns the changed lines of a file to the functions that hold them.

use std::ops::Range;

use similar::{DiffTag, TextDiff};

use super::outline::{self, Item, ItemKind, MAIN_GUARD, flatten};

/// A function that is new or different, or else all the changed code outside functions.
pub(crate) struct ChangedCode {
    /// Empty for the code outside functions.
    pub name: String,
    /// Its changed lines, as ranges of bytes in the new text.
    pub lines: Vec<Range<usize>>,
    pub body: Option<Range<usize>>,
    /// False if only its signature or the comments above it changed.
    pub has_new_body: bool,
}

/// What changed from `old` to `new`. Test cases are left out.
pub(crate) fn find_changes(path: &str, old: &str, new: &str) -> Vec<ChangedCode> {
    let lines = changed_lines(old, new);
    let old_items = outline::file_items(path, old);
    let new_items = outline::file_items(path, new);
    let old_definitions = flatten(&old_items);
    let mut changes = Vec::new();
    for (name, item) in flatten(&new_items) {
        if !item.is_plain_function(new) {
            continue;
        }
        let has_old_body = old_definitions.iter().any(|(old_name, old_item)| {
            *old_name == name && body_text(old_item, old) == body_text(item, new)
        });
        changes.push(ChangedCode {
            name,
            lines: parts_within(&lines, &item.range),
            body: item.body.clone(),
            has_new_body: !has_old_body,
        });
    }
    let mut top_level_lines = Vec::new();
    for item in &new_items {
        if matches!(item.kind, ItemKind::Statement | ItemKind::Value) {
            top_level_lines.extend(parts_within(&lines, &range_without_guard(item, new)));
        }
    }
    changes.push(ChangedCode {
        name: String::new(),
        lines: top_level_lines,
        body: None,
        has_new_body: false,
    });
    changes.retain(|change| !change.lines.is_empty());
    changes
}

/// Each run of changed lines, as a range of bytes in `new`.
fn changed_lines(old: &str, new: &str) -> Vec<Range<usize>> {
    let mut line_starts = vec![0];
    line_starts.extend(new.match_indices('\n').map(|(at, _)| at + 1));
    line_starts.push(new.len());
    let mut ranges = Vec::new();
    for operation in TextDiff::from_lines(old, new).ops() {
        if operation.tag() == DiffTag::Equal {
            continue;
        }
        let mut rows = operation.new_range();
        // Where lines were only removed, the line above counts as changed.
        if rows.is_empty() {
            rows.start = rows.start.saturating_sub(1);
        }
        ranges.push(line_starts[rows.start]..line_starts[rows.end]);
    }
    ranges
}

fn parts_within(ranges: &[Range<usize>], whole: &Range<usize>) -> Vec<Range<usize>> {
    ranges
        .iter()
        .map(|range| range.start.max(whole.start)..range.end.min(whole.end))
        .filter(|part| !part.is_empty())
        .collect()
}

fn body_text<'a>(item: &Item, source: &'a str) -> Option<&'a str> {
    item.body.clone().map(|body| &source[body])
}

/// The item's range, but without the line `if __name__ == "__main__":`, which is not worth mutating.
fn range_without_guard(item: &Item, source: &str) -> Range<usize> {
    if item.name == MAIN_GUARD
        && let Some(first_line_length) = item.code(source).find('\n')
    {
        item.code_start + first_line_length..item.range.end
    } else {
        item.range.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::find_changes;

    #[test]
    fn a_changed_line_belongs_to_its_function_or_to_the_top_level() {
        let old = "N = 1\ndef f(a):\n    g()\n    return a\ndef test_f():\n    assert f(2)\n";
        // What is replaced, by what, and the name of each change with whether its body is new.
        let table = [
            ("return a", "return -a", vec![("f", true)]),
            ("    g()\n", "", vec![("f", true)]),
            ("f(a)", "f(a=0)", vec![("f", false)]),
            ("N = 1", "N = 3", vec![("", false)]),
            ("f(2)", "f(3)", vec![]),
        ];
        for (from, to, expected) in table {
            let changes = find_changes("a.py", old, &old.replace(from, to));
            let found: Vec<_> = changes
                .iter()
                .map(|change| (change.name.as_str(), change.has_new_body))
                .collect();
            assert_eq!(found, expected, "{from}");
        }
    }
}
