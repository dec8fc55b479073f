//! The user's transcripts: examples that must pass, and symptoms that show a fault.

pub(super) mod inherited;
mod reproduce;
mod run;
