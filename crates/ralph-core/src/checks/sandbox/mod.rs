//! The confined copy of the project that every check and command runs in.

mod borrowed;
pub(super) mod choose;
pub(super) mod command;
pub(super) mod confine;
mod dependencies;
pub(super) mod executor;
pub(super) mod git;
pub(super) mod jobs_folder;
pub(super) mod locks;
mod own_files;
mod programs;
pub(super) mod scratch;
pub(super) mod services;
pub(super) mod site;
pub(super) mod withheld;
