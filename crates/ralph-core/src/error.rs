//! The crate's one error type, and its conversions from the errors of other crates.

use std::path::Path;

use ralph_model::{Failure, FailureClass};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kinds of error. Each has its own exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// Bad input, usage or set-up.
    Setup,
    /// The input holds only tasks that are finished or dropped.
    NothingToDo,
    /// Checks that had to pass did not.
    Checks,
    /// The model's server failed.
    Server,
    /// The run reached its time limit.
    OutOfTime,
    /// The user stopped the run.
    Stopped,
}

/// An error for the user to read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// What went wrong.
    pub message: String,
    /// What the user can do about it.
    pub hint: String,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hint: hint.into(),
        }
    }

    pub fn setup(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Setup, message, hint)
    }

    /// For `map_err`: converts an I/O error, and puts `path` in its message.
    pub fn at_path(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |error| Self {
            message: format!("{}: {error}", path.display()),
            ..error.into()
        }
    }

    pub fn exit_code(&self) -> u8 {
        match self.kind {
            ErrorKind::Checks => 1,
            ErrorKind::Setup | ErrorKind::NothingToDo => 2,
            ErrorKind::OutOfTime => 3,
            ErrorKind::Server => 4,
            ErrorKind::Stopped => 130,
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let hint = match error.kind() {
            std::io::ErrorKind::StorageFull => {
                "Free some disk space, then run the command again; every commit is kept."
            }
            _ => "Check that the path exists and that you may use it, then run the command again.",
        };
        Self::setup(error.to_string(), hint)
    }
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        let message = error.message();
        if message.contains("sha256") {
            return Self::setup(
                "this is a SHA-256 repository, which Ralph cannot read",
                "Use a SHA-1 copy of it.",
            );
        }
        if message.contains("extension: 'link'") {
            return Self::setup(
                "this repository has a split index, which Ralph cannot read",
                "Run `git config core.splitIndex false` and `git update-index --no-split-index`.",
            );
        }
        Self::setup(
            format!("git: {message}"),
            "Check the repository (`git status`) and the free disk space, then run the command again.",
        )
    }
}

impl From<ralph_sandbox::Error> for Error {
    fn from(error: ralph_sandbox::Error) -> Self {
        Self::setup(
            format!("a command could not be started: {error}"),
            "Run `ralph doctor`.",
        )
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let kind = match failure.class {
            FailureClass::Cancelled => ErrorKind::Stopped,
            FailureClass::Mismatch | FailureClass::CloudModel => ErrorKind::Setup,
            _ => ErrorKind::Server,
        };
        Self::new(kind, failure.to_string(), failure.remedy())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_io_error_names_its_file_and_keeps_its_hint() {
        let disk_full = std::io::Error::new(std::io::ErrorKind::StorageFull, "full");
        let error = Error::at_path(Path::new("a.txt"))(disk_full);
        assert_eq!(error.message, "a.txt: full");
        assert!(error.hint.starts_with("Free some disk space"));
        assert_eq!(error.exit_code(), 2);
    }

    #[test]
    fn a_repository_that_cannot_be_read_is_explained() {
        let table = [
            (
                "unknown object format 'sha256'",
                "this is a SHA-256 repository",
            ),
            (
                "unsupported mandatory extension: 'link'",
                "this repository has a split index",
            ),
            ("object not found", "git: object not found"),
        ];
        for (cause, start) in table {
            let error = Error::from(git2::Error::from_str(cause));
            assert!(error.message.starts_with(start), "{error}");
        }
    }
}
