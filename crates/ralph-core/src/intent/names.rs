//! Finds the files, functions and classes that a text names.

use std::collections::HashSet;

use ralph_guard::looks_like_path;

use super::markup::code_spans;
use crate::paths::is_command;
use crate::text::{identifiers, regex};

/// The functions and classes that `text` writes as code. `Shelf.take(n)` gives `take`.
pub(crate) fn code_names(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for span in code_spans(text).filter(|span| !looks_like_path(span)) {
        let callee = span.split('(').next().unwrap_or(span);
        if is_dotted_name(callee) {
            names.extend(identifiers(callee).last());
        }
    }
    names
}

/// Whether `span` is a name such as `parse` or `Shelf.take`.
pub(super) fn is_dotted_name(span: &str) -> bool {
    span.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
        && span
            .chars()
            .all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '.'))
}

/// The relative paths in `text`, each once.
pub(crate) fn named_paths(text: &str) -> Vec<String> {
    let spaced_paths: Vec<&str> = code_spans(text)
        .filter(|span| is_path_with_spaces(span))
        .collect();
    // Brackets after a slash belong to a route, as in `app/[id]/(shop)/page.js`.
    // A bracket at the end is kept, so that the call `os.getcwd(` is not taken for a file.
    let words = regex!(r"(?:/\[[\w.\[\]]+\]|/\([\w.-]+\)|[\w~/.@:+*-])+\(?")
        .find_iter(text)
        .map(|word| trim_punctuation(word.as_str()))
        .filter(|word| !spaced_paths.iter().any(|path| path.contains(word)));
    let mut seen = HashSet::new();
    let mut paths = Vec::new();
    for word in spaced_paths.iter().copied().chain(words) {
        if is_relative_path(word) && seen.insert(word) {
            paths.push(word.to_owned());
        }
    }
    paths
}

/// Whether `word` names a file or a folder, or is a glob.
pub(super) fn is_path_or_glob(word: &str) -> bool {
    let sample = word.trim_start_matches('/').replace('*', "a");
    word.ends_with('/') || named_paths(&sample) == [sample.trim_start_matches("./")]
}

/// Whether a code span is one path such as `docs/User Guide.md`, rather than a command.
fn is_path_with_spaces(span: &str) -> bool {
    let Some((first_word, _)) = span.split_once(' ') else {
        return false;
    };
    span.contains('/') && span.matches('.').count() == 1 && !is_command(first_word)
}

fn is_relative_path(word: &str) -> bool {
    looks_like_path(word)
        && !word.starts_with(['/', '-'])
        && !word.contains("..")
        && !word.contains('*')
}

/// `word` without a leading `./`, the stars of bold text, or the punctuation after it.
fn trim_punctuation(word: &str) -> &str {
    let word = word.trim_end_matches(['.', ':', '*']);
    let without_stars = word.trim_start_matches('*');
    // A star before a dot or a slash is part of a glob.
    if without_stars.starts_with(['.', '/']) {
        word.trim_start_matches("./")
    } else {
        without_stars
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_relative_paths_are_named_and_each_once() {
        let table: [(&str, &[&str]); 8] = [
            ("Edit calc.py, then `./calc.py`.", &["calc.py"]),
            ("See **src/a.rs**:", &["src/a.rs"]),
            ("Write `docs/User Guide.md`.", &["docs/User Guide.md"]),
            ("Run `python3 src/a.py`.", &["src/a.py"]),
            ("Add app/[id]/page.js.", &["app/[id]/page.js"]),
            ("Not /etc/a.conf or ../b.py.", &[]),
            ("All *.py files.", &[]),
            ("Call os.getcwd().", &[]),
        ];
        for (text, expected) in table {
            assert_eq!(named_paths(text), expected, "{text}");
        }
    }

    #[test]
    fn a_name_in_code_is_known_by_its_last_part() {
        let table: [(&str, &[&str]); 3] = [
            ("`Shelf.take(n)` and `Shelf`", &["take", "Shelf"]),
            ("`calc.py`, `--all` and `a + b`", &[]),
            ("half(n) outside backticks", &[]),
        ];
        for (text, expected) in table {
            assert_eq!(code_names(text), expected, "{text}");
        }
    }

    #[test]
    fn files_folders_and_globs_are_paths() {
        let table = [
            ("a.py", true),
            ("/a.py", true),
            ("vendor/", true),
            ("src/*.py", true),
            ("vendor", false),
            ("edit a.py", false),
        ];
        for (word, expected) in table {
            assert_eq!(is_path_or_glob(word), expected, "{word}");
        }
    }
}
