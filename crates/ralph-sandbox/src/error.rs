//! Why a job could not be run at all. A job that ran and failed is an `Outcome`.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The back end does not work on this machine.
    #[error("{0}")]
    Unavailable(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
