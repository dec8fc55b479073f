//! Which program serves the models.

/// A kind of server. Only Ollama has a variant of its own, since only its API differs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ServerKind {
    Ollama,
    /// A server with the OpenAI-style API.
    OpenAiStyle {
        name: &'static str,
    },
}

impl ServerKind {
    /// The name that the user reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ollama => "Ollama",
            Self::OpenAiStyle { name } => name,
        }
    }
}
