//! The files that a candidate changes.

use crate::workspace::Snapshot;

/// A candidate, beside the commit that it would follow.
pub(crate) struct Diff<'a> {
    pub(super) parent: &'a Snapshot,
    pub(super) candidate: &'a Snapshot,
    pub(super) paths: Vec<String>,
}

/// The text of a file that is missing or binary is empty.
pub(super) struct ChangedFile<'a> {
    pub path: &'a str,
    pub before: String,
    pub after: String,
}

impl<'a> Diff<'a> {
    pub(crate) fn new(parent: &'a Snapshot, candidate: &'a Snapshot) -> Self {
        Self {
            parent,
            candidate,
            paths: candidate.changed_since(parent),
        }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = ChangedFile<'_>> {
        self.paths.iter().map(|path| ChangedFile {
            path,
            before: self.parent.text(path).unwrap_or_default(),
            after: self.candidate.text(path).unwrap_or_default(),
        })
    }
}
