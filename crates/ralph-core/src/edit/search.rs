//! Finding the place of an edit. An exact match is applied as it is. A loose one takes the file's
//! indentation. Neither is applied where it is ambiguous.

use super::line_ends::keeping_line_ends;
use super::{indent_of, reindent};

/// Replaces the one place where `old` stands. The error is written for the model.
pub(crate) fn replace_text(source: &str, old: &str, new: &str) -> Result<String, String> {
    if old.contains('\r') || new.contains('\r') || old == source {
        return replace_exactly(source, old, new);
    }
    keeping_line_ends(source, |source| replace_exactly(source, old, new))
}

fn replace_exactly(source: &str, old: &str, new: &str) -> Result<String, String> {
    let Some(at) = source.find(old).filter(|_| !old.is_empty()) else {
        return replace_near(source, old, new, &Hint::default());
    };
    if source.rfind(old) != Some(at) {
        let line_of = |at: usize| source[..at].matches('\n').count();
        return Err(ambiguous(
            source.match_indices(old).map(|(at, _)| line_of(at)),
        ));
    }
    if adds_again(source, old, new) {
        return Err(MADE_ALREADY.to_owned());
    }
    Ok([&source[..at], new, &source[at + old.len()..]].concat())
}

const MADE_ALREADY: &str = "The file has this change already, so it was not made again.";

/// An edit that only adds lines still matches once it is made.
fn adds_again(source: &str, old: &str, new: &str) -> bool {
    new.lines().count() > old.lines().count() && new.contains(old) && source.contains(new)
}

fn ambiguous(lines: impl Iterator<Item = usize>) -> String {
    let numbers: Vec<String> = lines.take(6).map(|at| (at + 1).to_string()).collect();
    format!(
        "The text to replace stands in several places (lines {}). Add neighbouring lines, so that only one fits.",
        numbers.join(", ")
    )
}

/// One level of indentation in `text`: a tab, or the smallest step between its lines.
fn indent_unit(text: &str) -> String {
    let indents: Vec<&str> = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(indent_of)
        .collect();
    if indents.iter().any(|indent| indent.starts_with('\t')) {
        return "\t".to_owned();
    }
    let steps = indents
        .iter()
        .zip([&""].into_iter().chain(&indents))
        .map(|(one, other)| one.len().abs_diff(other.len()));
    " ".repeat(steps.filter(|step| *step > 1).min().unwrap_or(4))
}

/// `replace` with the indentation that `found` has in the file, if one rule turns `search` into `found`.
fn restyled(source: &str, found: &str, search: &str, replace: &str) -> Option<String> {
    let shape = |text: &str| -> Vec<String> {
        text.lines()
            .filter(|line| !line.trim().is_empty())
            .map(|line| indent_of(line).to_owned())
            .collect()
    };
    if shape(found) == shape(search) {
        return Some(replace.to_owned());
    }
    let given_unit = indent_unit(&format!("{search}\n{replace}"));
    let own_unit = indent_unit(source);
    let is_same_kind = (given_unit == "\t") == (own_unit == "\t");
    let mut units = is_same_kind
        .then_some(&given_unit)
        .into_iter()
        .chain([&own_unit]);
    units.find_map(|unit| {
        let convert = |text: &str| -> String {
            let line = |line: &str| {
                indent_of(line).replace(&given_unit, unit) + &line[indent_of(line).len()..]
            };
            text.split_inclusive('\n').map(line).collect()
        };
        let search = convert(search);
        let replace = convert(replace);
        let moved = |text: &str| reindent(text, indent_of(&search), indent_of(found));
        let can_move = indent_of(&search) == indent_of(found)
            || shape(&replace)
                .iter()
                .all(|indent| indent.starts_with(indent_of(&search)));
        (can_move && shape(&moved(&search)) == shape(found)).then(|| moved(&replace))
    })
}

/// Replaces the one place where `search` stands. The error is written for the model.
pub(super) fn replace_once(source: &str, search: &str, replace: &str) -> Result<String, String> {
    // A line of `=======` may be content. It is, as far as the file has the lines around it.
    let dividers = replace
        .match_indices(DIVIDER)
        .map(|(at, _)| at)
        .filter(|at| *at == 0 || replace[..*at].ends_with('\n'));
    let mut longer = dividers
        .map(|at| {
            (
                format!("{search}{DIVIDER}{}", &replace[..at]),
                &replace[at + DIVIDER.len()..],
            )
        })
        .collect::<Vec<_>>();
    longer.retain(|(search, _)| source.contains(search.trim_matches('\n')));
    match longer.pop() {
        Some((search, replace)) => replace_near(source, &search, replace, &Hint::default()),
        // The file's own underline would end up below the new one.
        None if replace.contains(DIVIDER) && source.contains(&format!("{search}{DIVIDER}")) => {
            Err("It is not clear which `=======` is the divider. Search for lines without one, or send a unified diff."
                .to_owned())
        }
        None => replace_near(source, search, replace, &Hint::default()),
    }
}

const DIVIDER: &str = "=======\n";

/// Where a patch says that its hunk belongs.
#[derive(Default)]
pub(super) struct Hint<'a> {
    pub line: Option<usize>,
    pub below: &'a str,
}

/// Of several places, a hint may choose one: the only one at its very line, or the first below its text.
pub(super) fn replace_near(
    source: &str,
    search: &str,
    replace: &str,
    hint: &Hint,
) -> Result<String, String> {
    let wanted: Vec<&str> = search.trim_matches('\n').lines().collect();
    if search.trim().is_empty() {
        return if source.trim().is_empty() {
            Ok(replace.to_owned())
        } else {
            Err("The text to replace is empty. Copy it from the file.".to_owned())
        };
    }
    if adds_again(source, search, replace) && source.matches(search).count() == 1 {
        return Err(MADE_ALREADY.to_owned());
    }
    let lines: Vec<&str> = source.split_inclusive('\n').collect();
    let places = |same: fn(&str, &str) -> bool| -> Vec<usize> {
        let matching = lines
            .windows(wanted.len())
            .enumerate()
            .filter(|(_, window)| {
                window
                    .iter()
                    .zip(&wanted)
                    .all(|(have, want)| same(have, want))
            });
        matching.map(|(at, _)| at).collect()
    };
    let exact = places(|have, want| have.trim_end() == want.trim_end());
    let mut found = if exact.is_empty() {
        places(|have, want| have.trim() == want.trim())
    } else {
        exact
    };
    let anchor = lines
        .iter()
        .position(|line| !hint.below.is_empty() && line.trim_start().starts_with(hint.below));
    let below = anchor.and_then(|anchor| found.iter().find(|at| **at >= anchor));
    if let Some(at) = below.or(found.iter().find(|at| Some(**at + 1) == hint.line)) {
        found = vec![*at];
    }
    match found.as_slice() {
        [at] => {
            let (old, after) = lines[*at..].split_at(wanted.len());
            // Only the blank lines that both sides share are let go, so that a new one is kept.
            let blank = |text: &str| {
                (
                    text.len() - text.trim_start_matches('\n').len(),
                    (text.len() - text.trim_end_matches('\n').len()).max(1),
                )
            };
            let ((lead, trail), (new_lead, new_trail)) = (blank(search), blank(replace));
            let padded = format!(
                "{}{}{}",
                "\n".repeat(new_lead.saturating_sub(lead)),
                replace.trim_matches('\n'),
                "\n".repeat(new_trail.saturating_sub(trail))
            );
            let found = old.concat();
            let padded = if replace.trim().is_empty() {
                ""
            } else {
                &padded
            };
            let Some(mut new) = restyled(source, &found, search, padded) else {
                return Err(format!(
                    "The file indents these lines otherwise. Copy them as they are:\n{found}"
                ));
            };
            if !new.is_empty() && found.ends_with('\n') {
                new.push('\n');
            }
            Ok([lines[..*at].concat(), new, after.concat()].concat())
        }
        [] if source.matches(search.trim()).count() == 1 && !replace.trim().contains('\n') => {
            Ok(source.replacen(search.trim(), replace.trim(), 1))
        }
        [] => Err(format!(
            "The text to replace is not in the file. The nearest lines are:\n{}",
            nearest(&lines, &wanted)
        )),
        several => Err(ambiguous(several.iter().copied())),
    }
}

fn nearest(lines: &[&str], wanted: &[&str]) -> String {
    let words: std::collections::HashSet<&str> = wanted
        .iter()
        .flat_map(|line| crate::text::identifiers(line))
        .collect();
    let shared = |line: &&str| {
        crate::text::identifiers(line)
            .map(|word| if words.contains(word) { 2 } else { -1 })
            .sum::<i32>()
    };
    let (scores, length): (Vec<i32>, _) = (
        lines.iter().map(shared).collect(),
        wanted.len().clamp(1, 12),
    );
    let best = scores
        .windows(length)
        .enumerate()
        .rev()
        .max_by_key(|(_, window)| window.iter().sum::<i32>())
        .map_or(0, |(at, _)| at);
    lines
        .iter()
        .skip(best.saturating_sub(1))
        .take(length + 2)
        .copied()
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{replace_once, replace_text};

    const SOURCE: &str = "def f():\n    if a:\n        b()\n    b()\n";

    #[test]
    fn indentation_is_tolerated_and_restored() {
        assert_eq!(
            replace_once(SOURCE, "if a:\n    b()\n", "if c:\n    d()\n").unwrap(),
            "def f():\n    if c:\n        d()\n    b()\n"
        );
    }

    #[test]
    fn an_exact_match_after_its_indentation_is_not_improved() {
        let source = "for word in words:\n    total += int(word)\nprint(total)\n";
        let edited = replace_text(
            source,
            "total += int(word)\nprint(total)",
            "total += float(word)\nprint(total)",
        );
        assert_eq!(edited.unwrap(), source.replace("int(word", "float(word"));
    }

    #[test]
    fn a_loose_match_takes_the_files_tabs() {
        let source = "def f(a):\n\tif a:\n\t\treturn 1\n";
        let new = "    if a:\n        if b:\n            return 2";
        let edited = replace_text(source, "    if a:\n        return 1", new);
        assert_eq!(
            edited.unwrap(),
            "def f(a):\n\tif a:\n\t\tif b:\n\t\t\treturn 2\n"
        );
    }

    #[test]
    fn a_loose_match_of_another_shape_is_refused_with_the_real_lines() {
        let refusal = replace_text(SOURCE, "if a:\nb()", "if c:\nb()").unwrap_err();
        assert!(refusal.contains("    if a:\n        b()"), "{refusal}");
    }

    #[test]
    fn an_addition_is_not_made_twice() {
        let once = replace_text("a\n", "a\n", "a\nb\n").unwrap();
        assert!(
            replace_text(&once, "a\n", "a\nb\n")
                .unwrap_err()
                .contains("already")
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(8))]

        #[test]
        fn an_exact_edit_changes_only_its_span(
            before in "[ab \t\né]{0,30}",
            old in "[ab \t\n]{0,8}X[ab \t\n]{0,8}",
            after in "[ab \t\né]{0,30}",
            new in "[abY \t\n]{0,16}",
        ) {
            let edited = replace_text(&format!("{before}{old}{after}"), &old, &new);
            prop_assert_eq!(edited, Ok(format!("{before}{new}{after}")));
        }
    }

    #[test]
    fn an_ambiguous_block_is_never_applied() {
        assert!(
            replace_once(SOURCE, "b()\n", "c()\n")
                .unwrap_err()
                .contains("lines 3, 4")
        );
    }

    #[test]
    fn a_miss_shows_the_nearest_lines() {
        assert!(
            replace_once(SOURCE, "if a is None:\n", "")
                .unwrap_err()
                .contains("    if a:\n")
        );
    }
}
