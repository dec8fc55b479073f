//! The user's transcripts: examples that must pass, and symptoms that show a fault.

mod carried;
pub(super) mod inherited;
mod reported_call;
mod reproduce;
mod run;

pub(crate) use run::Count;
