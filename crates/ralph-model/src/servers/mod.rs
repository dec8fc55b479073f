//! One module for each kind of server.
//!
//! To add a server, implement [`Protocol`] in a new file, and list it in [`PROTOCOLS`].

mod generic;
mod llama_server;
mod llama_swap;
mod lm_studio;
mod mlx;
mod ollama;
mod vllm;

use crate::protocol::Protocol;

/// The first protocol that recognises a server is used. `Generic` recognises any server with the
/// OpenAI-style API, so it must stay last.
pub(crate) static PROTOCOLS: &[&dyn Protocol] = &[
    &ollama::Ollama,
    &llama_swap::LlamaSwap,
    &llama_server::LlamaServer,
    &lm_studio::LmStudio,
    &vllm::Vllm,
    &mlx::Mlx,
    &generic::Generic,
];
