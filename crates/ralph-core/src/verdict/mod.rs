//! What earns "verified". Results go in; verdicts, the next goal and stalls come out. Only this room makes evidence.
//!
//! | The work must | File |
//! |---|---|
//! | Leave the rest as it was | `regression.rs` |
//! | Agree with a second reading | `agreement.rs`; `reading.rs` takes the reader's reply apart, and `dispute.rs` has the vote |
//! | Have checks that notice | `sensitivity.rs` |
//!
//! `evidence.rs` gathers those for one requirement, and `rules.rs` turns that into its verdict.

pub(crate) mod agreement;
mod attempts;
pub(crate) mod dispute;
mod evidence;
mod goals;
mod ledger;
mod notices;
mod observation;
pub(crate) mod pieces;
pub(crate) mod reading;
mod regression;
mod rules;
pub(crate) mod sensitivity;
pub(crate) mod sentences;
pub(crate) mod users_checks;

pub(crate) use goals::Assessment;
pub(crate) use ledger::{Landed, Ledger};
pub(crate) use observation::{Observation, observe, where_now};
