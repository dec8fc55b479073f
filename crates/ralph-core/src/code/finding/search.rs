//! Searches the lines of a tree, as grep does.

use super::index::is_indexed;
use crate::code::languages::is_source;
use crate::code::source::outline;
use crate::paths::{is_key_file, is_test};
use crate::text::printable;
use crate::workspace::Snapshot;

const SHOWN_BYTES: usize = 160;
const BYTES_BEFORE_A_MATCH: usize = 50;

/// Gives the offset of the first match in a text.
pub(crate) type Finder<'a> = &'a dyn Fn(&str) -> Option<usize>;

/// A line with a match.
pub(crate) struct Hit {
    pub path: String,
    /// The line's number, counted from 1.
    pub line_number: usize,
    /// The function or class that the line is in.
    pub definition: Option<String>,
    /// The line, or of a long line the part around the match.
    pub line: String,
}

#[derive(Default)]
pub(crate) struct SearchResults {
    pub hits: Vec<Hit>,
    /// The files that were not searched, because they are too large, binary or secret.
    pub skipped: Vec<String>,
}

/// Finds at most `most` lines. Submodules are searched last.
pub(crate) fn search(tree: &Snapshot, find: Finder, most: usize) -> SearchResults {
    let submodules = tree.submodules();
    let mut trees = vec![("", tree)];
    for (folder, submodule) in submodules.iter() {
        if let Some(folder) = folder.strip_prefix(tree.prefix()) {
            trees.push((folder, submodule));
        }
    }
    let mut found = SearchResults::default();
    for (folder, tree) in trees {
        for path in paths_in_search_order(tree) {
            let text = if is_key_file(path) {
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

/// Code comes first, then tests, then documents, and generated files last.
fn paths_in_search_order(tree: &Snapshot) -> Vec<&str> {
    let files = tree
        .files()
        .filter(|(_, entry)| !entry.is_link() && !entry.is_submodule());
    let mut paths: Vec<&str> = files.map(|(path, _)| path).collect();
    paths.sort_by_cached_key(|path| (!is_indexed(path), !is_source(path), is_test(path)));
    paths
}

fn hits_in(path: &str, text: &str, find: Finder, most: usize) -> Vec<Hit> {
    // A generated file is not worth parsing.
    let items = if is_indexed(path) {
        outline::file_items(path, text)
    } else {
        Vec::new()
    };
    let definitions = outline::flatten(&items);
    let mut hits = Vec::new();
    let mut line_start = 0;
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        if hits.len() == most {
            break;
        }
        if let Some(at) = find(line) {
            let innermost = definitions
                .iter()
                .rfind(|(_, item)| item.body.is_some() && item.range.contains(&line_start));
            hits.push(Hit {
                path: path.to_owned(),
                line_number: number,
                definition: innermost.map(|(name, _)| name.clone()),
                line: excerpt_around(line, at),
            });
        }
        line_start += line.len();
    }
    hits
}

fn excerpt_around(line: &str, at: usize) -> String {
    if line.trim().len() <= SHOWN_BYTES {
        return printable(line.trim());
    }
    let start = line.floor_char_boundary(at.saturating_sub(BYTES_BEFORE_A_MATCH));
    let end = line.floor_char_boundary(start + SHOWN_BYTES);
    let shown = printable(line[start..end].trim());
    format!(
        "{}{shown}{}",
        ellipsis_for(&line[..start]),
        ellipsis_for(&line[end..])
    )
}

fn ellipsis_for(left_out: &str) -> &'static str {
    if left_out.trim().is_empty() {
        ""
    } else {
        "…"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_searched_first_and_secrets_never() {
        let (_folder, tree) = crate::tree_of(&[
            (".env", "RATE=1"),
            ("README.md", "RATE"),
            ("a_test.py", "RATE"),
            (
                "tax.py",
                "class Tax:\n    def due(self):\n        return RATE\n",
            ),
        ]);
        let found = search(&tree, &|text| text.find("RATE"), 10);
        let paths: Vec<&str> = found.hits.iter().map(|hit| hit.path.as_str()).collect();
        assert_eq!(paths, ["tax.py", "a_test.py", "README.md"]);
        assert_eq!(found.hits[0].line_number, 3);
        assert_eq!(found.hits[0].definition.as_deref(), Some("Tax.due"));
        assert_eq!(found.skipped, [".env"]);
    }

    #[test]
    fn a_long_line_is_cut_around_the_match() {
        let line = format!("{}X{}", "é".repeat(200), "b".repeat(200));
        let expected = format!("…{}X{}…", "é".repeat(25), "b".repeat(109));
        assert_eq!(excerpt_around(&line, 400), expected);
    }
}
