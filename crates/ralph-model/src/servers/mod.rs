//! One file for each kind of server, behind [`Protocol`].

mod llama_server;
mod llama_swap;
mod lm_studio;
mod mlx;
pub(crate) mod ollama;
mod ollama_card;
mod ollama_window;
mod openai;
mod vllm;

use async_trait::async_trait;
use serde_json::Value;

use crate::http::{Http, Lines};
use crate::sampling::{self, Sampling};
use crate::stream::Frame;
use crate::{Class, Failure, Kind, Listing, Memory, Profile, Request, Server, Thinking};

/// In the order that they are tried: the last fits any server that speaks the OpenAI-style API.
pub(crate) static ALL: [&dyn Protocol; 7] = [
    &ollama::Ollama,
    &llama_swap::LlamaSwap,
    &llama_server::LlamaServer,
    &lm_studio::LmStudio,
    &vllm::Vllm,
    &mlx::Mlx,
    &openai::Plain,
];

/// A model that is ready to answer.
#[derive(Debug, Clone)]
pub(crate) struct Loaded {
    pub profile: Profile,
    /// The window that requests name, where they must. A change would reload the model.
    pub requested_window: usize,
    pub calls_tools: bool,
    /// It takes a level of thinking, and cannot be told to do none.
    pub thinks_by_level: bool,
    pub sampling: Sampling,
}

/// What a server tells of a model that it has loaded.
#[derive(Default)]
pub(crate) struct Served {
    /// Never the one that the model was trained for.
    pub window: Option<usize>,
    pub slots: Option<usize>,
    pub thinking: Thinking,
    pub thinks_by_level: bool,
    pub sampling: Sampling,
    pub refuses_overflow: bool,
    pub calls_tools: bool,
    pub warning: Option<String>,
}

/// One request, with the tokens that it may write and, of those, think.
pub(crate) struct Call<'a> {
    pub request: &'a Request,
    pub seed: u32,
    pub cap: usize,
    pub thinking: usize,
    /// Whether its switch for thinking is to be on.
    pub thinks: bool,
}

impl Call<'_> {
    /// Adds the values of sampling that are Ralph's to send.
    fn write_sampling(&self, model: &Loaded, object: &mut Value) {
        let can_think = model.profile.thinking.is_possible();
        let values = model.sampling.to_send(self.request.temperature, can_think);
        sampling::write_into(object, values);
    }

    /// For a model that cannot be told to do no thinking.
    fn thinking_level(&self) -> &'static str {
        if self.thinks { "medium" } else { "low" }
    }
}

/// How to talk to one kind of server. The defaults are the OpenAI-style API.
#[async_trait]
pub(crate) trait Protocol: std::fmt::Debug + Sync {
    fn kind(&self) -> Kind;

    async fn recognises(&self, http: &Http) -> Result<bool, Failure>;

    async fn models(&self, http: &Http) -> Result<Vec<Listing>, Failure> {
        openai::models(http).await
    }

    /// Whether it serves models that it does not list.
    fn has_aliases(&self) -> bool {
        false
    }

    /// The model that the user has loaded, where that is how one is chosen.
    async fn loaded_model(&self, _http: &Http) -> Option<String> {
        None
    }

    /// Whether this model writes text, and does not only embed it.
    async fn writes(&self, _http: &Http, _name: &str) -> bool {
        true
    }

    async fn window_that_fits(
        &self,
        _http: &Http,
        _model: &Listing,
        _memory: Memory,
    ) -> Option<usize> {
        None
    }

    async fn open(
        &self,
        server: &Server,
        name: &str,
        context: Option<usize>,
    ) -> Result<Loaded, Failure> {
        openai::open(server, name, context).await
    }

    async fn served(&self, http: &Http, id: &str) -> Result<Served, Failure> {
        openai::served(http, id).await
    }

    /// The window served now: another program, or a restart, may have reloaded the model.
    async fn window(&self, http: &Http, model: &Loaded) -> Result<usize, Failure> {
        Ok(self
            .served(http, &model.profile.id)
            .await?
            .window
            .unwrap_or(model.profile.served_window))
    }

    async fn advice(&self, _http: &Http, _model: &Loaded) -> Vec<String> {
        Vec::new()
    }

    /// A prompt's exact size, with its chat template.
    async fn count_tokens(&self, _http: &Http, _id: &str, _request: &Request) -> Option<usize> {
        None
    }

    /// The route and the body of a request.
    fn call(&self, model: &Loaded, call: &Call) -> (&'static str, Value) {
        openai::call(model, call)
    }

    fn frame<'a>(&self, line: &'a Value) -> Frame<'a> {
        openai::frame(line)
    }

    /// What it means when a reply that had begun ends with no mark.
    fn unmarked_end(&self) -> Class {
        Class::DeadStream
    }

    /// A route that it answers even while it is busy.
    fn heartbeat(&self) -> &'static str {
        "/v1/models"
    }

    /// Starts a download, and gives the lines of its progress.
    async fn pull(&self, _http: &Http, _name: &str) -> Result<Lines, Failure> {
        Err(Failure::new(
            Class::Rejected,
            format!(
                "{} cannot download models; use its own tools",
                self.kind().name()
            ),
        ))
    }
}

/// What a route answers, or null if the server has no such route. LM Studio answers 200 on any, so look for a field.
async fn probe(http: &Http, path: &str) -> Result<Value, Failure> {
    match http.get(path).await {
        Err(failure)
            if matches!(
                failure.class,
                Class::Unreachable | Class::KeyRefused | Class::StillLoading
            ) =>
        {
            Err(failure)
        }
        answer => Ok(answer.unwrap_or_default()),
    }
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn count(value: &Value) -> Option<usize> {
    value
        .as_u64()
        .and_then(|number| usize::try_from(number).ok())
        .filter(|number| *number > 0)
}
