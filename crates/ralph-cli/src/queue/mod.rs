//! The queue of intents.
//!
//! One daemon, the supervisor, works through it. The supervisor starts a process for each run, so that a run which
//! crashes does not end the others. The work of one such process is a turn.

mod file;
mod job;
mod supervisor;
mod turn;

pub(crate) use file::{Entry, Outcome, Queue, count_done};
pub(crate) use supervisor::supervise;
pub(crate) use turn::take_turn;
