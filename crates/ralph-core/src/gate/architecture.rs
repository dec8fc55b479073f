//! The tree must agree with itself: each file holds its own language, and no reference dangles.

use super::Diff;
use crate::code::{self, outline, references};
use crate::text::{extension, stem};

pub(super) fn fault(diff: &Diff) -> Option<String> {
    let in_file = |(path, before, after): (&str, String, String)| {
        // Ralph's grammar may not read what the file held before either.
        let is_new = |reason: &String| foreign_language(path, &before).as_ref() != Some(reason);
        foreign_language(path, &after)
            .filter(is_new)
            .or_else(|| dangling(diff, path, &before, &after))
    };
    diff.texts().find_map(in_file).or_else(|| orphaned(diff))
}

pub(super) fn foreign_language(path: &str, source: &str) -> Option<String> {
    let shows = |language: &code::Language| {
        regex::Regex::new(language.telltale)
            .is_ok_and(|telltale| source.lines().any(|line| telltale.is_match(line)))
    };
    let own = code::of_path(path);
    let start: String = source
        .trim_start()
        .chars()
        .take(9)
        .collect::<String>()
        .to_lowercase();
    let is_markup = start == "<!doctype" || start.starts_with("<html");
    let is_at_home = match own {
        // Bash's grammar reads almost anything, but a script may well hold another language in a here-document.
        Some(own) if own.name == "shell" => {
            shows(own)
                || source.contains("<<")
                || source.contains(" -c ")
                || source.contains(" -e ")
        }
        Some(own) => outline::first_error(own, source).is_none(),
        None => {
            !matches!(extension(path), "html" | "css")
                || source.contains('<') && is_markup == (extension(path) == "html")
                || !is_markup && source.contains('<')
        }
    };
    if is_at_home || source.is_empty() {
        return None;
    }
    let mut others = code::languages::ALL
        .into_iter()
        .filter(|other| own.is_none_or(|own| own.tool.0 != other.tool.0));
    let other = others
        .find(|other| shows(other) && outline::first_error(other, source).is_none())
        .map(|other| other.name)
        .or(is_markup.then_some("HTML"))?;
    Some(format!(
        "`{path}` holds {other}, which is not its language."
    ))
}

fn dangling(diff: &Diff, path: &str, before: &str, after: &str) -> Option<String> {
    let earlier = references::of_file(path, before);
    let exists = |file: &String| {
        diff.candidate.has(file)
            || file.starts_with("..")
            || diff.candidate.is_leftover(file)
            || diff
                .candidate
                .has_folder(file.trim_end_matches("/__init__.py"))
    };
    let mut new = references::of_file(path, after)
        .into_iter()
        .filter(|reference| reference.is_local && !earlier.contains(reference));
    let missing = new.find(|reference| !reference.candidates.iter().any(exists))?;
    Some(format!(
        "`{path}` refers to `{}`, which does not exist. Write `{}` too, or do without it.",
        missing.target,
        missing.candidates.first()?
    ))
}

/// A deleted file that another still refers to.
fn orphaned(diff: &Diff) -> Option<String> {
    diff.paths
        .iter()
        .filter(|path| !diff.candidate.has(path) && code::is_source(path))
        .find_map(|gone| {
            let refers = |path: &&str| {
                let source = diff
                    .candidate
                    .text(path)
                    .filter(|source| source.contains(stem(gone)))
                    .unwrap_or_default();
                references::of_file(path, &source).iter().any(|reference| {
                    reference.candidates.contains(gone)
                        && !reference
                            .candidates
                            .iter()
                            .any(|file| diff.candidate.has(file))
                })
            };
            let user = diff
                .candidate
                .paths()
                .filter(|path| code::is_source(path))
                .find(refers)?;
            Some(format!(
                "`{user}` still refers to `{gone}`, which was deleted."
            ))
        })
}
