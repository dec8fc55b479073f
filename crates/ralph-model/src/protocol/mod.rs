//! The trait that hides the differences between servers.

mod load;
pub(crate) mod openai;
mod types;

use async_trait::async_trait;
use serde_json::Value;

use crate::frame::Frame;
use crate::http::{Http, Lines};
use crate::{Failure, FailureClass, ListedModel, Memory, Request, ServerKind};
pub(crate) use load::load_listed_model;
pub(crate) use types::{Generation, LoadOptions, LoadedModel, ModelProperties};

/// How to talk to one kind of server.
///
/// The default methods implement the OpenAI-style API, so a server overrides only what it does
/// differently.
#[async_trait]
pub(crate) trait Protocol: std::fmt::Debug + Sync {
    // Identifying the server.

    fn kind(&self) -> ServerKind;

    /// Whether the server behind `http` is of this kind.
    async fn recognises(&self, http: &Http) -> Result<bool, Failure>;

    /// A route that the server answers even while it is busy.
    fn heartbeat_route(&self) -> &'static str {
        openai::MODELS_ROUTE
    }

    // Choosing a model.

    async fn list_models(&self, http: &Http) -> Result<Vec<ListedModel>, Failure> {
        openai::list_models(http).await
    }

    /// Whether the server accepts names of models that it does not list.
    fn has_aliases(&self) -> bool {
        false
    }

    /// The model that the user has already chosen, by loading it in the server.
    async fn preloaded_model(&self, _http: &Http) -> Option<String> {
        None
    }

    /// False for a model that only computes embeddings.
    async fn generates_text(&self, _http: &Http, _name: &str) -> bool {
        true
    }

    /// The largest window with which `model` fits in `memory`. `None` if that is not known.
    async fn window_that_fits(
        &self,
        _http: &Http,
        _model: &ListedModel,
        _memory: Memory,
    ) -> Option<usize> {
        None
    }

    /// Starts the download of a model, and returns the lines that report its progress.
    async fn start_pull(&self, _http: &Http, _name: &str) -> Result<Lines, Failure> {
        let server = self.kind().name();
        let detail = format!("{server} cannot download models; use its own tools");
        Err(Failure::new(FailureClass::Rejected, detail))
    }

    // Loading a model.

    /// Makes the model `name` ready to answer, and finds out how it is served.
    async fn load(
        &self,
        http: &Http,
        name: &str,
        options: LoadOptions,
    ) -> Result<LoadedModel, Failure> {
        load_listed_model(self, http, name, options.context).await
    }

    /// What the server reports of a model. The defaults of `load` and `current_window` use this.
    async fn properties(&self, http: &Http, id: &str) -> Result<ModelProperties, Failure> {
        openai::properties(http, id).await
    }

    /// The window that is served at this moment. Another program, or a restart, may have reloaded
    /// the model.
    async fn current_window(&self, http: &Http, model: &LoadedModel) -> Result<usize, Failure> {
        let properties = self.properties(http, &model.profile.id).await?;
        Ok(properties.window.unwrap_or(model.profile.served_window))
    }

    /// How the user could set the server up to serve Ralph better.
    async fn advice(&self, _http: &Http, _model: &LoadedModel) -> Vec<String> {
        Vec::new()
    }

    // Getting a reply.

    /// The exact size of a prompt, with its chat template. `None` if the server cannot count.
    async fn count_tokens(&self, _http: &Http, _id: &str, _request: &Request) -> Option<usize> {
        None
    }

    fn chat_route(&self) -> &'static str {
        openai::CHAT_ROUTE
    }

    fn chat_body(&self, model: &LoadedModel, generation: &Generation) -> Value {
        openai::chat_body(model, generation)
    }

    /// Parses one line of a streamed reply.
    fn parse_frame<'a>(&self, line: &'a Value) -> Frame<'a> {
        openai::parse_frame(line)
    }

    /// What went wrong when a reply begins, and its stream then closes with no stop reason.
    fn class_of_unfinished_reply(&self) -> FailureClass {
        FailureClass::DeadStream
    }
}
