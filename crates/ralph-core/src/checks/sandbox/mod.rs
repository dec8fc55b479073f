//! The confined copy of the project that every check and command runs in.

mod command;
pub(super) mod confine;
mod dependencies;
pub(super) mod executor;
pub(super) mod git;
mod installed;
mod locks;
mod programs;
pub(super) mod scratch;
