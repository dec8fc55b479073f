//! One module for each command, or for a few small ones. Each gives the exit code.

pub(crate) mod bench;
pub(crate) mod check;
pub(crate) mod discover;
pub(crate) mod doctor;
pub(crate) mod guard;
pub(crate) mod handover;
pub(crate) mod locate;
pub(crate) mod logs;
pub(crate) mod manual;
pub(crate) mod merge;
pub(crate) mod model;
pub(crate) mod queue;
pub(crate) mod start;
pub(crate) mod status;
