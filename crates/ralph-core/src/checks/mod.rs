//! Runs anything on a tree: examples, suites, linters, hooks and commands. It owns the caches, and judges nothing.

mod browser;
mod build;
mod checker;
mod examples;
mod hooks;
mod sandbox;
mod suites;

pub(crate) use checker::{Checker, Ran, WHOLE_SUITE, is_load_failure};
pub(crate) use examples::Count;
pub(crate) use examples::inherited::examples as inherited_examples;
pub(crate) use hooks::{Hooked, conventional, has_hooks};
pub use sandbox::choose::{Sandbox, choose_sandbox};
pub(crate) use sandbox::jobs_folder::{JobsFolder, remove_jobs_folder};
pub(crate) use sandbox::scratch::remove_folder;
pub(crate) use sandbox::site::Site;
pub(crate) use sandbox::withheld::Lack;
pub use suites::not_passing::NotPassing;
pub(crate) use suites::not_passing::did_not_load;
pub(crate) use suites::scorer::ScorerFiles;
