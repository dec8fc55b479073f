//! A model server on the loopback, whose replies come from a test's script.
//!
//! By default it is an Ollama whose model calls tools, since that is what users run.

mod handshake;
mod http;
mod reply;
mod request;

use std::io;
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

pub(crate) use reply::Answer;
pub(crate) use request::{Purpose, Request};

use super::{submit, useless_reply};

/// The real server that the scripted one imitates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flavour {
    Ollama,
    LlamaServer,
    LlamaSwap,
    LmStudio,
    Vllm,
    Mlx,
}

/// What a server can say of itself or its model in the handshake.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Feature {
    Tools,
    Thinking,
    Vision,
    /// The server lists no model.
    NoModel,
    /// The model comes with its own temperature and penalties.
    OwnSampling,
    /// The model has one billion parameters.
    TinyModel,
    OneSlot,
    FourSlots,
}

/// What the test and the server's threads share.
struct State {
    flavour: Flavour,
    features: Vec<Feature>,
    window: usize,
    /// The largest window that fits on the GPU, if the server has one.
    gpu_window: Option<usize>,
    /// The window that Ralph last asked Ollama to load.
    loaded_window: usize,
    /// How many different completions mlx-lm has sampled.
    samples: usize,
    is_down: bool,
    hang_ups: usize,
    requests: Vec<Request>,
}

pub(crate) struct Server {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    /// A model that answers every request by `script`.
    pub(crate) fn new(script: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(Mutex::new(State {
            flavour: Flavour::Ollama,
            features: vec![Feature::Tools],
            window: 8192,
            gpu_window: None,
            loaded_window: 0,
            samples: 0,
            is_down: false,
            hang_ups: 0,
            requests: Vec::new(),
        }));
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::clone(&state),
        };
        let script = Arc::new(script);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&state);
                let script = Arc::clone(&script);
                std::thread::spawn(move || serve(stream, &state, &*script));
            }
        });
        server
    }

    /// A model that gives the same answer to every request, whatever its purpose.
    pub(crate) fn always(answer: Answer) -> Self {
        Self::new(move |_| answer.clone())
    }

    /// A model that answers requests for code by `script`. It is of no use for anything else.
    pub(crate) fn coding_by(script: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> Self {
        Self::new(move |request| match request.purpose {
            Purpose::Code => script(request),
            _ => useless_reply(),
        })
    }

    /// A model that answers requests for code with `turns`, in order. It then repeats the last one.
    pub(crate) fn coding(turns: Vec<Answer>) -> Self {
        Self::coding_by(move |request| request.next_of(&turns))
    }

    /// Like `coding`, and it answers each request for tests with `checks`.
    pub(crate) fn coding_and_checking(turns: Vec<Answer>, checks: Answer) -> Self {
        Self::new(move |request| match request.purpose {
            Purpose::Code => request.next_of(&turns),
            Purpose::Test => checks.clone(),
            _ => useless_reply(),
        })
    }

    /// A model that begins `turns` anew in every conversation, and submits after them.
    pub(crate) fn in_each_conversation(turns: Vec<Answer>) -> Self {
        Self::coding_by(move |request| turns.get(request.turn()).cloned().unwrap_or_else(submit))
    }

    /// The model does not call tools, so Ralph talks to it through the adapter.
    pub(crate) fn without_tools(self) -> Self {
        self.state()
            .features
            .retain(|feature| *feature != Feature::Tools);
        self
    }

    pub(crate) fn with_feature(self, feature: Feature) -> Self {
        self.state().features.push(feature);
        self
    }

    pub(crate) fn with_flavour(self, flavour: Flavour) -> Self {
        self.state().flavour = flavour;
        self
    }

    pub(crate) fn with_window(self, window: usize) -> Self {
        self.set_window(window);
        self
    }

    /// The server loads any window that Ralph asks for. Above `window`, part of the model leaves the GPU.
    pub(crate) fn with_gpu_for(self, window: usize) -> Self {
        self.state().gpu_window = Some(window);
        self
    }

    pub(crate) fn set_window(&self, window: usize) {
        self.state().window = window;
    }

    /// A server that is down closes each connection without an answer.
    pub(crate) fn set_down(&self, is_down: bool) {
        self.state().is_down = is_down;
    }

    /// How many stalled replies the client has closed.
    pub(crate) fn hang_ups(&self) -> usize {
        self.state().hang_ups
    }

    pub(crate) fn all_requests(&self) -> Vec<Request> {
        self.state().requests.clone()
    }

    pub(crate) fn requests(&self, purpose: Purpose) -> Vec<Request> {
        let mut requests = self.all_requests();
        requests.retain(|request| request.purpose == purpose);
        requests
    }

    /// Whether any prompt so far held `text`.
    pub(crate) fn has_seen(&self, text: &str) -> bool {
        let requests = self.all_requests();
        requests.iter().any(|request| request.prompt.contains(text))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

/// Answers the one HTTP request of a connection.
fn serve(
    mut stream: TcpStream,
    shared: &Mutex<State>,
    script: &dyn Fn(&Request) -> Answer,
) -> io::Result<()> {
    let message = http::read_message(&stream)?;
    let mut state = shared.lock().unwrap();
    if state.is_down {
        return Ok(());
    }
    let Some(request) = Request::parse(&message, &state.requests) else {
        return handshake::respond(&mut stream, &mut state, &message);
    };
    state.requests.push(request.clone());
    let flavour = state.flavour;
    // A script may wait for other requests, or call the server.
    drop(state);
    let answer = script(&request);
    reply::send(&mut stream, flavour, &request, &answer)?;
    if matches!(answer, Answer::Stalled(_)) {
        http::wait_for_hang_up(&mut stream);
        shared.lock().unwrap().hang_ups += 1;
    }
    Ok(())
}
