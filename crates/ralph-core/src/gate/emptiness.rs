//! Empty files, placeholders and stubs.

use super::Diff;
use crate::code::outline::{self, flatten};
use crate::code::{bodiless, is_source, syntax};
use crate::text::file_name;

const MAY_BE_EMPTY: [&str; 6] = [
    "__init__.py",
    "py.typed",
    ".gitkeep",
    ".keep",
    ".nojekyll",
    "requirements.txt",
];

pub(super) fn fault(diff: &Diff) -> Option<String> {
    diff.texts()
        .filter(|(path, ..)| diff.candidate.text(path).is_some())
        .find_map(|(path, before, after)| {
            let may_be_empty = MAY_BE_EMPTY.contains(&file_name(path));
            if !has_content(path, &after) && (!may_be_empty || has_content(path, &before)) {
                return Some(format!("`{path}` is empty. Write its real content."));
            }
            let idle = |text: &str| {
                bodiless(path, text)
                    .into_iter()
                    .map(|(name, _)| name)
                    .collect::<Vec<_>>()
            };
            let (old_items, old_stubs) = (outline::of_file(path, &before), idle(&before));
            let worked = |name: &String| {
                !old_stubs.contains(name) && flatten(&old_items).iter().any(|(old, _)| old == name)
            };
            let gutted = idle(&after).into_iter().find(worked)?;
            Some(format!(
                "Working code in `{gutted}` gave way to a placeholder. Keep it whole."
            ))
        })
}

fn has_content(path: &str, text: &str) -> bool {
    let is_filler = |line: &str| {
        let is_remark = line.starts_with("/*") && line.ends_with("*/")
            || line.starts_with("<!--") && line.ends_with("-->");
        line.is_empty() || is_source(path) && (is_remark || matches!(line, "pass" | "..."))
    };
    // A docstring is content: it may be all that a package's file is for.
    let comments = syntax::marked(path, text, &["comment"])
        .into_iter()
        .filter(|range| text[range.clone()].starts_with(['#', '/']));
    !syntax::blanked(text, comments)
        .lines()
        .map(str::trim)
        .all(is_filler)
}
