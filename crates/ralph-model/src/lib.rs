//! Talks to a local model server.
//!
//! [`Server`] finds out what runs at an address, and loads a [`Model`] on it. The model takes a
//! [`Request`], and returns a whole [`Completion`] or a [`Failure`] that says what went wrong.
//!
//! The modules form layers, and each layer uses only those below it:
//!
//! | Layer | Job |
//! |---|---|
//! | `server` | Identifies the server, chooses a model and loads it |
//! | `model` | Sends a request within the token budget, retries it, and gathers the streamed reply |
//! | `servers` | One implementation of `Protocol` for each kind of server |
//! | `protocol` | The trait `Protocol`, with the OpenAI-style API as its default |
//! | The others | HTTP, and plain data |

mod address;
mod api_key;
mod budget;
mod failure;
mod frame;
mod http;
mod json;
mod kind;
mod listener;
mod listing;
mod memory;
mod message;
mod model;
mod picture;
mod profile;
mod protocol;
mod repetition;
mod request;
mod sampling;
mod server;
mod servers;

pub use address::Address;
pub use api_key::ApiKey;
pub use budget::Budget;
pub use failure::{Failure, FailureClass};
pub use kind::ServerKind;
pub use listener::Listener;
pub use listing::ListedModel;
pub use memory::{Memory, Recommendation};
pub use message::{Message, Reply, ToolCall};
pub use model::{Model, Timeouts};
pub use picture::{Png, picture_tokens};
pub use profile::{Profile, Thinking};
pub use request::{Completion, Purpose, Request, ThinkingLimit};
pub use server::{PullProgress, Server};
pub use tokio_util::sync::CancellationToken;
