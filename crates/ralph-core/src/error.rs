use std::path::Path;

use ralph_model::{Class, Failure};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// Bad input, usage or set-up.
    Setup,
    /// Checks that had to pass did not.
    Checks,
    Server,
    OutOfTime,
    Stopped,
}

/// A cause, and the next thing to do.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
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

    /// For `map_err`: an I/O error with the file that it concerns.
    pub fn at(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |error| Self {
            message: format!("{}: {error}", path.display()),
            ..error.into()
        }
    }

    pub fn exit_code(&self) -> u8 {
        match self.kind {
            ErrorKind::Checks => 1,
            ErrorKind::Setup => 2,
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
        let says = |words| error.message().contains(words);
        if says("sha256") {
            return Self::setup(
                "this is a SHA-256 repository, which Ralph cannot read",
                "Use a SHA-1 copy of it.",
            );
        }
        if says("extension: 'link'") {
            return Self::setup(
                "this repository has a split index, which Ralph cannot read",
                "Run `git config core.splitIndex false` and `git update-index --no-split-index`.",
            );
        }
        Self::setup(
            format!("git: {}", error.message()),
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
            Class::Cancelled => ErrorKind::Stopped,
            Class::Mismatch | Class::CloudModel => ErrorKind::Setup,
            _ => ErrorKind::Server,
        };
        Self::new(kind, failure.to_string(), failure.remedy())
    }
}
