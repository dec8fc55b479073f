//! The pieces of code that a change is made of: its functions, and the lines outside any.

use crate::code::mutants::{self, ChangedCode};
use crate::code::{self, is_test};
use crate::text::{fingerprint, identifiers};
use crate::workspace::Snapshot;

/// A new file that is more like a removed one than this was moved.
const MOVED_RATIO: f32 = 0.6;

pub(crate) struct Piece {
    pub path: String,
    /// The whole file.
    pub source: String,
    pub changed: ChangedCode,
}

impl Piece {
    pub(crate) fn own_name(&self) -> &str {
        identifiers(&self.changed.name).last().unwrap_or_default()
    }

    /// How the state names it.
    pub(crate) fn place(&self) -> String {
        format!("{}: {}", self.path, self.changed.name)
    }
}

/// The pieces of `tree` that `parent` does not have so.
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
        pieces.extend(of_file(path, &old.unwrap_or_default(), &source));
    }
    pieces
}

/// The pieces at `places`. Work that has no commit of its own has no places, and rests on all that changed.
pub(super) fn at(parent: &Snapshot, tree: &Snapshot, places: &[String]) -> Vec<Piece> {
    let mut pieces = changed(parent, tree);
    if pieces.iter().any(|piece| places.contains(&piece.place())) {
        pieces.retain(|piece| places.contains(&piece.place()));
    }
    pieces
}

/// The functions with these names, changed or not.
pub(super) fn named(tree: &Snapshot, names: &[&str]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for path in tree.paths().filter(|path| is_code(path)) {
        let source = tree.text(path).unwrap_or_default();
        if names.iter().any(|name| source.contains(name)) {
            pieces.extend(of_file(path, "", &source));
        }
    }
    pieces.retain(|piece| names.contains(&piece.own_name()));
    pieces
}

/// Stays the same while the changed lines of `pieces` do.
pub(super) fn fingerprint_of(pieces: &[Piece]) -> String {
    let mut lines = String::new();
    for piece in pieces {
        lines.extend(
            piece
                .changed
                .lines
                .iter()
                .map(|line| &piece.source[line.clone()]),
        );
    }
    fingerprint(&lines)
}

fn is_code(path: &str) -> bool {
    code::language_of(path).is_some() && !is_test(path)
}

fn of_file(path: &str, old: &str, source: &str) -> Vec<Piece> {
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
