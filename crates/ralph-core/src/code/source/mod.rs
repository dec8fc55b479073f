//! Reads source files. `syntax.rs` wraps tree-sitter, `outline.rs` lists a file's items, and the rest builds on those.

pub(crate) mod colours;
pub(super) mod commands;
pub(super) mod data;
pub(super) mod interface;
pub(crate) mod mentions;
pub(crate) mod mutants;
pub(super) mod names;
pub(crate) mod outline;
pub(crate) mod references;
pub(super) mod stubs;
pub(crate) mod syntax;

mod changes;

use super::languages::language_of;

/// The syntax error in `new`, unless `old` had one too. This covers files of code and of data.
pub(crate) fn new_syntax_error(path: &str, old: &str, new: &str) -> Option<String> {
    let Some(language) = language_of(path) else {
        return data::introduced_parse_error(path, old, new);
    };
    let number = syntax::first_error_line(language, new)?;
    if syntax::first_error_line(language, old).is_some() {
        return None;
    }
    let line = new.lines().nth(number - 1).unwrap_or_default();
    Some(format!("line {number}: {line}"))
}

#[cfg(test)]
mod tests {
    use super::new_syntax_error;

    #[test]
    fn only_an_error_in_a_file_that_had_none_is_new() {
        let table = [
            ("a = 1\n", "a = 2\n", None),
            ("a = 1\n", "a = 1\nb = )\n", Some("line 2: b = )")),
            ("a = )\n", "a = 1\nb = )\n", None),
        ];
        for (old, new, expected) in table {
            assert_eq!(new_syntax_error("a.py", old, new).as_deref(), expected);
        }
    }
}
