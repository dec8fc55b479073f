//! The project's own checks: its tests, its linters, and the user's scorer.

mod linters;
mod mutant;
pub(super) mod not_passing;
mod pictures;
mod proposal;
mod run;
pub(crate) mod scorer;
pub(super) mod slow;
mod unreported;
