//! The interview that turns an idea into an intent.
//!
//! [`Interview`] asks the questions through a [`Dialogue`], and collects [`Answers`]. The
//! [`Adviser`] adds the model's suggestions. [`render_intent`] then writes the intent.
//!
//! This crate neither prints nor reads the terminal: the caller implements the dialogue.

mod adviser;
mod answers;
mod answers_file;
mod dialogue;
mod examples;
mod file;
mod interview;
mod markdown;
mod requirements;
mod synthesis;
mod words;

pub use adviser::{Adviser, SendRequest};
pub use answers::Answers;
pub use dialogue::{Dialogue, Input};
pub use file::write_intent;
pub use interview::{Interview, Outcome};
pub use synthesis::{render_intent, uncovered_requirements};
