//! The confined copy of the project that every check and command runs in.
//!
//! Start at `executor.rs`. It writes a tree into the scratch copy (`scratch`), provides the tree's packages
//! (`dependencies`), and runs scripts there under the rules in `confine.rs`. One run of a script is a job.

mod base_rules;
mod borrowed;
pub(super) mod choose;
pub(super) mod command;
pub(super) mod confine;
mod dependencies;
pub(super) mod executor;
pub(super) mod folders;
pub(super) mod git;
pub(super) mod jobs_folder;
pub(super) mod locks;
mod own_files;
mod programs;
pub(super) mod runner;
pub(super) mod scratch;
pub(super) mod services;
pub(super) mod site;
pub(super) mod withheld;
