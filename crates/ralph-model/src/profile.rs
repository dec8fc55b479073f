//! What Ralph finds out about a model before it sends the first prompt.

/// The smallest usable window. Below this, the instructions alone leave no room for code.
pub(crate) const MIN_WINDOW: usize = 1024;

/// The source of a window that the user chose.
pub(crate) const CONTEXT_SETTING: &str = "the setting `context`";

/// The facts about a loaded model that callers may show or act on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Profile {
    /// The model's id as the server knows it.
    pub id: String,
    /// The number of parameters, if the server reports it.
    pub parameters: Option<usize>,
    /// How many requests the server works on at once, if it reports that.
    pub slots: Option<usize>,
    /// The window that the server gives, in tokens. The model may be trained for a larger one.
    pub served_window: usize,
    /// What decided the window. It completes the sentence "The window comes from ...".
    pub window_source: &'static str,
    pub thinking: Thinking,
    /// Whether the server is known to refuse a prompt that is too long, rather than cut it.
    pub refuses_overflow: bool,
    /// What the user should know about how the model was loaded.
    pub warnings: Vec<String>,
}

/// Whether a model thinks before it answers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Thinking {
    #[default]
    Never,
    /// Each request can turn thinking on or off.
    OnRequest,
    Always,
    /// The server does not report it. Requests turn thinking on or off, in case that works.
    Unknown,
}

impl Thinking {
    pub fn is_possible(self) -> bool {
        self != Self::Never
    }
}
