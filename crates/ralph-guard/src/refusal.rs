/// Why a command is not run. It always names the permitted way, so that a model need not guess at one.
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

pub(crate) type Verdict<T = ()> = Result<T, Refusal>;

pub(crate) fn refuse<T>(cause: impl Into<String>, instead: impl Into<String>) -> Verdict<T> {
    Err(Refusal::new(cause, instead))
}
