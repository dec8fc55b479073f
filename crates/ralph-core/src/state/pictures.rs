//! The pictures that a run has taken of its web pages. They are kept in its sandbox folder until `ralph clean`.

use std::path::PathBuf;

use super::Run;
use crate::text::fingerprint;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Screen {
    Laptop,
    Phone,
}

#[derive(Debug, Clone, Copy)]
pub enum Picture<'a> {
    /// The page as the test of the requirement with this text left it.
    OfRequirement(&'a str),
    /// The page with this name, before the latest thing that the user asked for.
    Before(&'a str, Screen),
    /// The page with this name, on the last commit.
    After(&'a str, Screen),
}

impl Picture<'_> {
    pub fn file_name(self) -> String {
        let key = match self {
            Self::OfRequirement(text) => text.to_owned(),
            Self::Before(page, screen) => format!("before {screen:?} {page}"),
            Self::After(page, screen) => format!("after {screen:?} {page}"),
        };
        format!("page-{}.png", fingerprint(&key))
    }
}

impl Run {
    /// The picture whose [`Picture::file_name`] is `name`. `None` if there is none, or if `name` is no such name.
    pub fn picture_file(&self, name: &str) -> Option<PathBuf> {
        let key = name.strip_prefix("page-")?.strip_suffix(".png")?;
        let file = self.git.sandbox_folder().join(name);
        (key.chars().all(char::is_alphanumeric) && file.is_file()).then_some(file)
    }
}
