//! What a requirement's checks are worth, and so what "verified" rests on.

mod clauses;
mod evidence;
mod notices;
mod other_calls;
mod second_reading;
mod strength;
mod subject;
mod trials;

pub(crate) use evidence::{Basis, Evidence, Observation};
pub(crate) use second_reading::Agreement;
pub(super) use strength::Strength;
