//! The lines of a tree that hold a text.

use super::index::is_searched;
use super::{is_secret, is_source, is_test, outline};
use crate::text::printable;
use crate::workspace::Snapshot;

const SHOWN_BYTES: usize = 160;
const BYTES_BEFORE_A_MATCH: usize = 50;

/// Gives the place of the first match in a text.
pub(crate) type Finder<'a> = &'a dyn Fn(&str) -> Option<usize>;

pub(crate) struct Hit {
    pub path: String,
    pub number: usize,
    /// The function or class that the line is in.
    pub definition: Option<String>,
    /// The part of it around the match.
    pub line: String,
}

#[derive(Default)]
pub(crate) struct Found {
    pub hits: Vec<Hit>,
    /// The files that were not searched: too large, no text, or keys.
    pub skipped: Vec<String>,
}

/// Code comes before tests and documents. Generated files and submodules come last.
pub(crate) fn search(tree: &Snapshot, find: Finder, most: usize) -> Found {
    let mut found = Found::default();
    let submodules = tree.submodules();
    let inside = submodules
        .iter()
        .filter_map(|(folder, inner)| Some((folder.strip_prefix(tree.prefix())?, inner)));
    for (folder, tree) in [("", tree)].into_iter().chain(inside) {
        let files = tree
            .files()
            .filter(|(_, entry)| !entry.is_link() && !entry.is_submodule());
        let mut paths: Vec<&str> = files.map(|(path, _)| path).collect();
        paths.sort_by_cached_key(|path| (!is_searched(path), !is_source(path), is_test(path)));
        for path in paths {
            let text = if is_secret(path) {
                None
            } else {
                tree.text(path)
            };
            match text {
                Some(text) if find(&text).is_some() => {
                    let room = most - found.hits.len();
                    found
                        .hits
                        .extend(hits_in(&format!("{folder}{path}"), &text, find, room));
                }
                Some(_) => {}
                None => found.skipped.push(format!("{folder}{path}")),
            }
            if found.hits.len() == most {
                return found;
            }
        }
    }
    found
}

fn hits_in(path: &str, text: &str, find: Finder, most: usize) -> Vec<Hit> {
    let items = if is_searched(path) {
        outline::of_file(path, text)
    } else {
        Vec::new()
    };
    let definitions = outline::flatten(&items);
    let mut hits = Vec::new();
    let mut start = 0;
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        if hits.len() < most
            && let Some(at) = find(line)
        {
            let holder = definitions
                .iter()
                .rfind(|(_, item)| item.body.is_some() && item.range.contains(&start));
            hits.push(Hit {
                path: path.to_owned(),
                number,
                definition: holder.map(|(name, _)| name.clone()),
                line: around(line, at),
            });
        }
        start += line.len();
    }
    hits
}

fn around(line: &str, at: usize) -> String {
    if line.trim().len() <= SHOWN_BYTES {
        return printable(line.trim());
    }
    let start = line.floor_char_boundary(at.saturating_sub(BYTES_BEFORE_A_MATCH));
    let end = line.floor_char_boundary(start + SHOWN_BYTES);
    let mark = |left_out: &str| {
        if left_out.trim().is_empty() {
            ""
        } else {
            "…"
        }
    };
    let shown = printable(line[start..end].trim());
    format!("{}{shown}{}", mark(&line[..start]), mark(&line[end..]))
}
