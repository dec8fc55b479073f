//! A run's inbox. `steer` and `revise` leave their text there, since only the run's own process may change its state.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Error, Result, write_atomically};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum GuidanceKind {
    /// From `ralph steer`: advice for the model.
    Steering,
    /// From `ralph revise`: a new requirement.
    Feedback,
}

impl GuidanceKind {
    fn extension(self) -> &'static str {
        match self {
            Self::Steering => "txt",
            Self::Feedback => "revise",
        }
    }

    fn of_file(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        [Self::Steering, Self::Feedback]
            .into_iter()
            .find(|kind| extension == kind.extension())
    }
}

/// One text that waits in the inbox.
pub(crate) struct Guidance {
    pub kind: GuidanceKind,
    pub path: PathBuf,
}

pub(crate) struct Inbox {
    pub(super) folder: PathBuf,
}

impl Inbox {
    pub(crate) fn post(&self, kind: GuidanceKind, text: &str) -> Result<()> {
        fs::create_dir_all(&self.folder).map_err(Error::at_path(&self.folder))?;
        let name = format!(
            "{}-{}.{}",
            crate::event::now_in_millis(),
            std::process::id(),
            kind.extension()
        );
        write_atomically(&self.folder.join(name), text.as_bytes())
    }

    /// All that is waiting, the oldest first.
    pub(crate) fn waiting(&self) -> Vec<Guidance> {
        let mut waiting = Vec::new();
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if let Some(kind) = GuidanceKind::of_file(&path) {
                waiting.push(Guidance { kind, path });
            }
        }
        waiting.sort_by(|one, other| one.path.cmp(&other.path));
        waiting
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.waiting().is_empty()
    }

    pub(crate) fn has_feedback(&self) -> bool {
        let waiting = self.waiting();
        waiting
            .iter()
            .any(|guidance| guidance.kind == GuidanceKind::Feedback)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_found_by_its_kind_and_a_half_written_one_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let inbox = Inbox {
            folder: folder.path().to_owned(),
        };
        fs::write(folder.path().join("1-1.revise.new"), "Round do").unwrap();
        assert!(inbox.is_empty());
        inbox
            .post(GuidanceKind::Steering, "Keep it short.")
            .unwrap();
        assert!(!inbox.is_empty() && !inbox.has_feedback());
        inbox.post(GuidanceKind::Feedback, "Round down.").unwrap();
        assert!(inbox.has_feedback());
    }
}
