//! The guard's error type.

/// Why a command is not run, and what the model may do instead. The text goes to the model.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}. {instead}.")]
pub struct Refusal {
    cause: String,
    instead: String,
}

impl Refusal {
    pub(crate) fn new(cause: impl Into<String>, instead: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            instead: instead.into(),
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Refusal>;

pub(crate) fn refuse<T>(cause: impl Into<String>, instead: impl Into<String>) -> Result<T> {
    Err(Refusal::new(cause, instead))
}
