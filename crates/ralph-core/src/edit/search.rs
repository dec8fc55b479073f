//! A search block: it tolerates indentation, and is never applied where it is ambiguous.

use super::{indent_of, reindent};

/// Replaces the one place where `search` stands. The error is written for the model.
pub(crate) fn replace_once(source: &str, search: &str, replace: &str) -> Result<String, String> {
    let wanted: Vec<&str> = search.trim_matches('\n').lines().collect();
    if search.trim().is_empty() {
        return if source.trim().is_empty() {
            Ok(replace.to_owned())
        } else {
            Err("The SEARCH part is empty. Copy the lines to replace into it.".to_owned())
        };
    }
    let lines: Vec<&str> = source.split_inclusive('\n').collect();
    let places = |same: fn(&str, &str) -> bool| -> Vec<usize> {
        let matching = lines
            .windows(wanted.len())
            .enumerate()
            .filter(|(_, window)| window.iter().zip(&wanted).all(|(have, want)| same(have, want)));
        matching.map(|(at, _)| at).collect()
    };
    let exact = places(|have, want| have.trim_end() == want.trim_end());
    let found = if exact.is_empty() { places(|have, want| have.trim() == want.trim()) } else { exact };
    match found.as_slice() {
        [at] => {
            let (old, after) = lines[*at..].split_at(wanted.len());
            let mut new = reindent(replace.trim_matches('\n'), indent_of(search), indent_of(&old.concat()));
            if !new.is_empty() && old.concat().ends_with('\n') {
                new.push('\n');
            }
            Ok([lines[..*at].concat(), new, after.concat()].concat())
        }
        [] if source.matches(search.trim()).count() == 1 => Ok(source.replacen(search.trim(), replace.trim(), 1)),
        [] => {
            Err(format!("The SEARCH lines are not in the file. The nearest lines are:\n{}", nearest(&lines, &wanted)))
        }
        several => {
            let numbers: Vec<String> = several.iter().take(6).map(|at| (at + 1).to_string()).collect();
            Err(format!(
                "The SEARCH lines stand in several places (lines {}). Add neighbouring lines, so that only one fits.",
                numbers.join(", ")
            ))
        }
    }
}

fn nearest(lines: &[&str], wanted: &[&str]) -> String {
    let words: std::collections::HashSet<&str> =
        wanted.iter().flat_map(|line| crate::text::identifiers(line)).collect();
    let shared =
        |line: &&str| crate::text::identifiers(line).map(|word| if words.contains(word) { 2 } else { -1 }).sum::<i32>();
    let (scores, length): (Vec<i32>, _) = (lines.iter().map(shared).collect(), wanted.len().clamp(1, 12));
    let best = scores
        .windows(length)
        .enumerate()
        .rev()
        .max_by_key(|(_, window)| window.iter().sum::<i32>())
        .map_or(0, |(at, _)| at);
    lines.iter().skip(best.saturating_sub(1)).take(length + 2).copied().collect()
}

#[cfg(test)]
mod tests {
    use super::replace_once;

    const SOURCE: &str = "def f():\n    if a:\n        b()\n    b()\n";

    #[test]
    fn indentation_is_tolerated_and_restored() {
        assert_eq!(
            replace_once(SOURCE, "if a:\n    b()\n", "if c:\n    d()\n").unwrap(),
            "def f():\n    if c:\n        d()\n    b()\n"
        );
    }

    #[test]
    fn an_ambiguous_block_is_never_applied() {
        assert!(replace_once(SOURCE, "b()\n", "c()\n").unwrap_err().contains("lines 3, 4"));
    }

    #[test]
    fn a_miss_shows_the_nearest_lines() {
        assert!(replace_once(SOURCE, "if a is None:\n", "").unwrap_err().contains("    if a:\n"));
    }
}
