//! The plain data that passes to and from a protocol.

use serde_json::Value;

use crate::sampling::Sampling;
use crate::{Memory, Profile, Request, Thinking};

/// What decides the window of a model that is about to be loaded.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LoadOptions {
    /// The window that the user asks for with `--context`.
    pub context: Option<usize>,
    /// The memory of the server's machine. It is known only if the server runs on this machine.
    pub memory: Option<Memory>,
}

/// What a server reports of a model that it has loaded.
#[derive(Debug, Default)]
pub(crate) struct ModelProperties {
    /// The served window, and never the one that the model was trained for.
    pub window: Option<usize>,
    pub slots: Option<usize>,
    pub thinking: Thinking,
    pub thinks_by_level: bool,
    pub sampling: Sampling,
    pub refuses_overflow: bool,
    pub calls_tools: bool,
    pub sees_pictures: bool,
    pub warning: Option<String>,
}

/// A model that is ready to answer, with all that a protocol needs to write a request for it.
#[derive(Debug, Clone)]
pub(crate) struct LoadedModel {
    pub profile: Profile,
    /// Ollama needs the window in every request, and reloads the model if the number changes.
    pub requested_window: usize,
    pub calls_tools: bool,
    pub sees_pictures: bool,
    /// Whether the model takes a level of thinking, such as "low", in place of on or off.
    pub thinks_by_level: bool,
    pub sampling: Sampling,
}

/// One try at a request, with the limits that the budget gives it.
pub(crate) struct Generation<'a> {
    pub request: &'a Request,
    /// Replaces the request's seed, so that each try differs.
    pub seed: u32,
    /// The most tokens that the model may write, thinking included.
    pub output_cap: usize,
    /// The most tokens that the model may think.
    pub thinking_cap: usize,
    pub enable_thinking: bool,
}

impl Generation<'_> {
    /// Adds the sampling values that Ralph must send to the JSON `object`.
    pub(crate) fn write_sampling(&self, model: &LoadedModel, object: &mut Value) {
        let temperature = self.request.temperature;
        model
            .sampling
            .write_into(object, temperature, model.profile.thinking);
    }

    /// For a model whose thinking cannot be turned off, "low" is the nearest to off.
    pub(crate) fn thinking_level(&self) -> &'static str {
        if self.enable_thinking {
            "medium"
        } else {
            "low"
        }
    }
}

#[cfg(test)]
impl LoadedModel {
    pub(crate) fn example(thinking: Thinking) -> Self {
        Self {
            profile: Profile {
                id: "coder".to_owned(),
                parameters: None,
                slots: None,
                served_window: 8192,
                window_source: "the server",
                thinking,
                refuses_overflow: true,
                warnings: Vec::new(),
            },
            requested_window: 8192,
            calls_tools: true,
            sees_pictures: false,
            thinks_by_level: false,
            sampling: Sampling::default(),
        }
    }
}

#[cfg(test)]
impl<'a> Generation<'a> {
    pub(crate) fn example(request: &'a Request) -> Self {
        Self {
            request,
            seed: 7,
            output_cap: 100,
            thinking_cap: 0,
            enable_thinking: false,
        }
    }
}
