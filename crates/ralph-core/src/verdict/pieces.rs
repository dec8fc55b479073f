//! Splits a change into pieces: each changed function, and the changed lines outside any function.

use crate::code::mutants::{self, ChangedCode};
use crate::code::{self, is_test};
use crate::text::{fingerprint, identifiers};
use crate::workspace::Snapshot;

/// A new file counts as moved if it is more similar than this to a removed one.
const MOVED_RATIO: f32 = 0.6;

pub(crate) struct Piece {
    pub path: String,
    /// The whole file.
    pub source: String,
    pub changed: ChangedCode,
}

impl Piece {
    /// The name without its class, such as `method` for `Class.method`.
    pub(crate) fn own_name(&self) -> &str {
        identifiers(&self.changed.name).last().unwrap_or_default()
    }

    /// The piece's name in the stored state.
    pub(crate) fn place(&self) -> String {
        format!("{}: {}", self.path, self.changed.name)
    }
}

/// The pieces of `tree` that are new or changed since `parent`.
pub(crate) fn changed(parent: &Snapshot, tree: &Snapshot) -> Vec<Piece> {
    let paths = tree.changed_since(parent);
    let removed: Vec<String> = paths
        .iter()
        .filter(|path| !tree.has(path))
        .filter_map(|path| parent.text(path))
        .collect();
    let mut pieces = Vec::new();
    for path in paths.iter().filter(|path| is_code(path)) {
        let source = tree.text(path).unwrap_or_default();
        let is_alike =
            |old: &&String| similar::TextDiff::from_lines(*old, &source).ratio() > MOVED_RATIO;
        let old = parent
            .text(path)
            .or_else(|| removed.iter().find(is_alike).cloned());
        pieces.extend(changed_in_file(path, &old.unwrap_or_default(), &source));
    }
    pieces
}

/// The changed pieces at `places`. If none match, as for work with no commit of its own, all changed pieces.
pub(super) fn changed_at(parent: &Snapshot, tree: &Snapshot, places: &[String]) -> Vec<Piece> {
    let mut pieces = changed(parent, tree);
    if pieces.iter().any(|piece| places.contains(&piece.place())) {
        pieces.retain(|piece| places.contains(&piece.place()));
    }
    pieces
}

/// The functions with these names, changed or not.
pub(super) fn find_by_name(tree: &Snapshot, names: &[&str]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for path in tree.paths().filter(|path| is_code(path)) {
        let source = tree.text(path).unwrap_or_default();
        if names.iter().any(|name| source.contains(name)) {
            pieces.extend(changed_in_file(path, "", &source));
        }
    }
    pieces.retain(|piece| names.contains(&piece.own_name()));
    pieces
}

/// A fingerprint of the changed lines of `pieces`.
pub(super) fn fingerprint_of(pieces: &[Piece]) -> String {
    let mut lines = String::new();
    for piece in pieces {
        for line in &piece.changed.lines {
            lines += &piece.source[line.clone()];
        }
    }
    fingerprint(&lines)
}

fn is_code(path: &str) -> bool {
    code::language_of(path).is_some() && !is_test(path)
}

fn changed_in_file(path: &str, old: &str, source: &str) -> Vec<Piece> {
    let piece = |changed| Piece {
        path: path.to_owned(),
        source: source.to_owned(),
        changed,
    };
    mutants::find_changes(path, old, source)
        .into_iter()
        .map(piece)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_changed_functions_outside_tests_are_pieces() {
        let old = "def a():\n    return 1\n\n\ndef b():\n    return 2\n";
        let (_folder, parent) = crate::tree_of(&[("calc.py", old)]);
        let new = old.replace('2', "3");
        let table: [(&str, &[&str]); 3] = [
            ("calc.py", &["calc.py: b"]),
            ("test_calc.py", &[]),
            ("notes.txt", &[]),
        ];
        for (path, places) in table {
            let pieces = changed(&parent, &parent.with_text(path, &new).unwrap());
            assert_eq!(Vec::from_iter(pieces.iter().map(Piece::place)), places);
        }
    }
}
