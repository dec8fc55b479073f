//! Finds out from a project's files how it is built, tested and started. `toolchain.rs` is the place to begin.

mod main_language;
pub(crate) mod manifests;
pub(crate) mod pages;
mod pyproject;
pub(crate) mod python_packages;
pub(crate) mod start;
pub(crate) mod suites;
pub(crate) mod toolchain;
pub(crate) mod usage;
