//! Runs anything on a tree: examples, suites, linters, hooks and commands. It owns the caches, and judges nothing.

mod browser;
mod checker;
mod examples;
mod hooks;
mod sandbox;
mod suites;

pub(crate) use checker::{Checker, Ran, WHOLE_SUITE, is_load_failure};
pub(crate) use examples::Count;
pub(crate) use examples::inherited::examples as inherited_examples;
pub(crate) use hooks::{Hooked, conventional, has_hooks};
pub use sandbox::confine::choose_sandbox;
pub(crate) use sandbox::executor::Site;
pub(crate) use sandbox::scratch::remove_folder;
pub(crate) use suites::scorer::ScorerFiles;
