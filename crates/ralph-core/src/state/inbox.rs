//! A run's inbox. `steer` and `revise` leave their text there, since only the run's own process may change its state.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Error, Result, Revision, read_text, write_atomically};

/// The extension of a file tells what it holds.
const STEERING: &str = "txt";
const TYPED_FEEDBACK: &str = "revise";
const PIPED_FEEDBACK: &str = "json";

/// One text from the user.
#[derive(Debug, PartialEq)]
pub(crate) enum Guidance {
    /// From `ralph steer`: advice for the model.
    Steering(String),
    /// From `ralph revise`: a new requirement.
    Feedback(Revision),
}

impl Guidance {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = read_text(path)?;
        if has_extension(path, STEERING) {
            return Ok(Self::Steering(text));
        }
        if has_extension(path, TYPED_FEEDBACK) {
            return Ok(Self::Feedback(Revision::Typed(text)));
        }
        let revision = serde_json::from_str(&text).map_err(std::io::Error::other);
        Ok(Self::Feedback(revision.map_err(Error::at_path(path))?))
    }

    pub(crate) fn text(&self) -> &str {
        match self {
            Self::Steering(text) => text,
            Self::Feedback(revision) => revision.text(),
        }
    }
}

pub(crate) struct Inbox {
    pub(super) folder: PathBuf,
}

impl Inbox {
    /// The run takes the texts in this order.
    pub(crate) fn post(&self, all: &[Guidance]) -> Result<()> {
        fs::create_dir_all(&self.folder).map_err(Error::at_path(&self.folder))?;
        let stem = format!("{}-{}", crate::clock::now_in_millis(), std::process::id());
        for (number, guidance) in all.iter().enumerate() {
            let (extension, content) = match guidance {
                Guidance::Steering(text) => (STEERING, text.clone()),
                Guidance::Feedback(Revision::Typed(text)) => (TYPED_FEEDBACK, text.clone()),
                Guidance::Feedback(piped) => {
                    let json = serde_json::to_string(piped).map_err(std::io::Error::other)?;
                    (PIPED_FEEDBACK, json)
                }
            };
            let path = self.folder.join(format!("{stem}-{number:06}.{extension}"));
            write_atomically(&path, content.as_bytes())?;
        }
        Ok(())
    }

    /// The files that are waiting, the oldest first.
    pub(crate) fn waiting(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| has_extension(path, STEERING) || is_feedback(path));
        paths.sort();
        paths
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.waiting().is_empty()
    }

    pub(crate) fn has_feedback(&self) -> bool {
        self.waiting().iter().any(|path| is_feedback(path))
    }
}

fn is_feedback(path: &Path) -> bool {
    has_extension(path, TYPED_FEEDBACK) || has_extension(path, PIPED_FEEDBACK)
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Source;

    #[test]
    fn texts_are_read_as_they_were_posted_and_a_half_written_one_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let inbox = Inbox {
            folder: folder.path().to_owned(),
        };
        fs::write(folder.path().join("1-1.revise.new"), "Round do").unwrap();
        assert!(inbox.is_empty());
        let posted = [
            Guidance::Steering("Keep it short.".to_owned()),
            Guidance::Feedback(Revision::from_piped(Source::Log, "FAILED".to_owned())),
            Guidance::Feedback("Round down.".into()),
        ];
        inbox.post(&posted).unwrap();
        assert!(inbox.has_feedback());
        let paths = inbox.waiting();
        let read = paths.iter().map(|path| Guidance::read(path).unwrap());
        assert_eq!(Vec::from_iter(read), posted);
    }
}
