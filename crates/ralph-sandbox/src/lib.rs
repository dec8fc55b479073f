//! Runs one command in a sandbox, with limits on time, memory, processes, disk space and output.
//!
//! A [`Policy`] says what the command may touch. A [`Job`] holds the script and its limits.
//! [`Backend::run`] takes both and returns an [`Outcome`].

mod backend;
mod bubblewrap;
mod error;
#[cfg(target_os = "linux")]
mod host_ports;
mod job;
#[cfg(target_os = "linux")]
mod landlock;
mod launcher;
mod output;
mod policy;
#[cfg(target_os = "linux")]
mod private_network;
mod process;
mod seatbelt;
mod sweeper;
mod usage;

pub use backend::Backend;
pub use error::Error;
pub use job::{Ending, Job, Limits, Outcome};
pub use policy::{Access, Network, Policy};
