//! The interview that turns an idea into an intent. The terminal is the caller's: this crate neither prints nor reads it.

mod adviser;
mod answers;
mod draft;
mod file;
mod interview;
mod synthesis;

pub use adviser::{Adviser, Ask};
pub use answers::Answers;
pub use file::write_intent;
pub use interview::{Dialogue, Interview, Outcome, Said};
pub use synthesis::{synthesize, uncovered};
