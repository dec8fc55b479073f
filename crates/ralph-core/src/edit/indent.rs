//! Measures and changes indentation.

/// The indentation of the first line of `text` that is not blank.
pub(super) fn indent_of(text: &str) -> &str {
    let line = text
        .lines()
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    &line[..line.len() - line.trim_start().len()]
}

/// `text` with the indentation `from` changed to `to`, on each line that starts with it.
pub(super) fn reindent(text: &str, from: &str, to: &str) -> String {
    let mut result = String::new();
    for line in text.split_inclusive('\n') {
        match line.strip_prefix(from) {
            Some(rest) if !line.trim().is_empty() => result.extend([to, rest]),
            _ => result.push_str(line),
        }
    }
    result
}

/// Indents a model's `replace` as the file `source` would.
///
/// `search` is the model's version of the file's lines `found`. This looks for a change of indent unit and depth that
/// turns `search` into `found`, and applies the same change to `replace`.
pub(super) fn match_indentation(
    source: &str,
    found: &str,
    search: &str,
    replace: &str,
) -> Option<String> {
    if line_indents(found) == line_indents(search) {
        return Some(replace.to_owned());
    }
    let models_unit = indent_unit(&format!("{search}\n{replace}"));
    let files_unit = indent_unit(source);
    // A change of depth alone is tried first, unless it would mix tabs and spaces.
    if (models_unit == "\t") == (files_unit == "\t")
        && let Some(shifted) = shift_to_match(found, search, replace)
    {
        return Some(shifted);
    }
    let search = change_unit(search, &models_unit, &files_unit);
    let replace = change_unit(replace, &models_unit, &files_unit);
    shift_to_match(found, &search, &replace)
}

/// Shifts `replace` by the amount that turns `search` into `found`, if there is such an amount.
fn shift_to_match(found: &str, search: &str, replace: &str) -> Option<String> {
    let from = indent_of(search);
    let to = indent_of(found);
    let every_line_can_shift = from == to
        || line_indents(replace)
            .iter()
            .all(|indent| indent.starts_with(from));
    let search_then_matches = line_indents(&reindent(search, from, to)) == line_indents(found);
    (every_line_can_shift && search_then_matches).then(|| reindent(replace, from, to))
}

fn change_unit(text: &str, from: &str, to: &str) -> String {
    let mut result = String::new();
    for line in text.split_inclusive('\n') {
        let (indent, rest) = line.split_at(indent_of(line).len());
        result += &indent.replace(from, to);
        result += rest;
    }
    result
}

/// The indentation of each line that is not blank.
fn line_indents(text: &str) -> Vec<&str> {
    text.lines()
        .filter(|line| !line.trim().is_empty())
        .map(indent_of)
        .collect()
}

/// One level of indentation in `text`: a tab, or the smallest step between two lines.
fn indent_unit(text: &str) -> String {
    let mut steps = Vec::new();
    let mut previous_width = 0;
    for indent in line_indents(text) {
        if indent.starts_with('\t') {
            return "\t".to_owned();
        }
        steps.push(indent.len().abs_diff(previous_width));
        previous_width = indent.len();
    }
    // A step of one space is alignment, as for the stars of a block comment, and not an indent level.
    let smallest_step = steps.into_iter().filter(|step| *step > 1).min();
    " ".repeat(smallest_step.unwrap_or(4))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_is_a_tab_or_the_smallest_step() {
        let table = [
            ("a\n  b\n      c\n", "  "),
            ("a\n\tb\n", "\t"),
            ("/*\n * a\n */\n", "    "),
        ];
        for (text, expected) in table {
            assert_eq!(indent_unit(text), expected, "{text}");
        }
    }

    #[test]
    fn new_lines_take_the_depth_and_unit_of_the_file() {
        let table = [
            ("a\n    b\n", Some("c\n    d\n")),
            ("    a\n        b\n", Some("    c\n        d\n")),
            ("  a\n    b\n", Some("  c\n    d\n")),
            ("\ta\n\t\tb\n", Some("\tc\n\t\td\n")),
            ("    a\n    b\n", None),
        ];
        for (found, expected) in table {
            let matched = match_indentation(found, found, "a\n    b\n", "c\n    d\n");
            assert_eq!(matched.as_deref(), expected, "{found}");
        }
    }
}
