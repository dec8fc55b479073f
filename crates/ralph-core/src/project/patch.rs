//! A run's changes, as the text of a patch or file by file.

use git2::{Delta, Diff, DiffFile, Repository};
use serde::Serialize;

use crate::Result;
use crate::workspace::{MAX_TEXT_BYTES, format_patch};

pub struct Patch<'a> {
    pub(super) repository: &'a Repository,
    pub(super) diff: Diff<'a>,
}

/// The changes to one file.
#[derive(Debug, Default, Serialize)]
pub struct FileChange {
    /// From the repository's root.
    pub path: String,
    /// The path before a rename.
    pub old_path: Option<String>,
    pub is_new: bool,
    pub is_deleted: bool,
    pub is_binary: bool,
    /// The new mode, if it has changed.
    pub mode: Option<&'static str>,
    pub added: usize,
    pub removed: usize,
}

/// One line of a patch. An added line has no old number, and a removed line no new one.
#[derive(Debug)]
pub struct PatchLine {
    pub old_number: Option<u32>,
    pub new_number: Option<u32>,
    pub text: String,
}

impl Patch<'_> {
    /// What `git diff` prints.
    pub fn text(&self) -> Result<String> {
        format_patch(&self.diff)
    }

    /// Two patches with the same fingerprint have the same changes.
    pub fn fingerprint(&self) -> String {
        let sides = self
            .diff
            .deltas()
            .flat_map(|delta| [delta.old_file(), delta.new_file()]);
        let ids = sides.map(|file| format!("{} {} {:?}\n", path_of(&file), file.id(), file.mode()));
        crate::text::fingerprint(&ids.collect::<String>())
    }

    pub fn files(&self) -> Result<Vec<FileChange>> {
        let mut files = Vec::new();
        for (position, delta) in self.diff.deltas().enumerate() {
            let patch = git2::Patch::from_diff(&self.diff, position)?;
            let (_, added, removed) = match &patch {
                Some(patch) => patch.line_stats()?,
                None => (0, 0, 0),
            };
            let old = delta.old_file();
            let new = delta.new_file();
            let has_new_mode = old.exists() && new.exists() && old.mode() != new.mode();
            files.push(FileChange {
                path: path_of(&new),
                old_path: (delta.status() == Delta::Renamed).then(|| path_of(&old)),
                is_new: delta.status() == Delta::Added,
                is_deleted: delta.status() == Delta::Deleted,
                is_binary: patch.is_none_or(|patch| patch.delta().flags().is_binary()),
                mode: has_new_mode.then(|| describe_mode(new.mode())),
                added,
                removed,
            });
        }
        Ok(files)
    }

    /// The hunks of the file at `position` in [`Self::files`].
    pub fn hunks(&self, position: usize) -> Result<Vec<Vec<PatchLine>>> {
        let Some(patch) = git2::Patch::from_diff(&self.diff, position)? else {
            return Ok(Vec::new());
        };
        let mut hunks = Vec::new();
        for hunk in 0..patch.num_hunks() {
            let mut lines = Vec::new();
            for number in 0..patch.num_lines_in_hunk(hunk)? {
                let line = patch.line_in_hunk(hunk, number)?;
                if matches!(line.origin(), '+' | '-' | ' ') {
                    let text = String::from_utf8_lossy(line.content());
                    lines.push(PatchLine {
                        old_number: line.old_lineno(),
                        new_number: line.new_lineno(),
                        text: text.trim_end_matches(['\r', '\n']).to_owned(),
                    });
                }
            }
            hunks.push(lines);
        }
        Ok(hunks)
    }

    /// The whole text of the file at `position`, before and after. A text that is missing or too large is empty.
    pub fn texts(&self, position: usize) -> [String; 2] {
        let Some(delta) = self.diff.get_delta(position) else {
            return Default::default();
        };
        [delta.old_file(), delta.new_file()].map(|file| {
            match self.repository.find_blob(file.id()) {
                Ok(blob) if blob.size() <= MAX_TEXT_BYTES => {
                    String::from_utf8_lossy(blob.content()).into_owned()
                }
                _ => String::new(),
            }
        })
    }
}

fn path_of(file: &DiffFile) -> String {
    String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned()
}

fn describe_mode(mode: git2::FileMode) -> &'static str {
    match mode {
        git2::FileMode::BlobExecutable => "now executable",
        git2::FileMode::Link => "now a link",
        _ => "now a plain file",
    }
}
