//! Talks to a local model server: the handshake, one token budget, and a class for every failure.

mod address;
mod budget;
mod failure;
mod handshake;
mod http;
mod memory;
mod message;
mod model;
mod pull;
mod repetition;
mod request;
mod sampling;
mod server;
mod servers;
mod stream;

pub use address::{Address, ApiKey};
pub use budget::Budget;
pub use failure::{Class, Failure};
pub use handshake::{Profile, Thinking};
pub use memory::{Memory, Recommendation};
pub use message::{Message, Reply, ToolCall};
pub use model::{Listener, Model, Patience};
pub use pull::PullProgress;
pub use request::{Completion, Purpose, Request, ThinkingLimit};
pub use server::{Kind, Listing, Server};
pub use tokio_util::sync::CancellationToken;
