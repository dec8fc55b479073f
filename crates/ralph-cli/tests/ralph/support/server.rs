//! A model server whose every answer is a test's.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flavour {
    Ollama,
    LlamaServer,
    LlamaSwap,
    LmStudio,
    Vllm,
    Mlx,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Intent,
    Plan,
    Step,
    Test,
    Code,
    Review,
    CommandReview,
    Other,
}

#[derive(Debug, Clone)]
pub(crate) struct Call {
    pub kind: Kind,
    /// How many calls of this kind came before.
    pub number: usize,
    pub prompt: String,
    pub body: Value,
    pub headers: String,
}

#[derive(Debug, Clone)]
pub(crate) enum Answer {
    Text(String),
    /// Ends at the output cap.
    Cut(String),
    /// The connection breaks after this text.
    Broken(String),
    /// This text, then nothing until the client hangs up.
    Stalled(String),
    Thinking(usize),
    /// Native calls, after some thinking and a sentence.
    Calls(Vec<(&'static str, Value)>),
    /// A word, then silence for this many seconds, then the rest.
    Buffered(u64, Box<Answer>),
    Refusal(u16, &'static str),
}

struct Shared {
    flavour: Flavour,
    window: AtomicUsize,
    /// The window that was last loaded, and the largest that fits on the GPU. 0 where there is none.
    loaded: AtomicUsize,
    gpu_window: AtomicUsize,
    is_down: AtomicBool,
    is_tiny: AtomicBool,
    capabilities: Mutex<Vec<&'static str>>,
    hang_ups: AtomicUsize,
    calls: Mutex<Vec<Call>>,
    script: Box<dyn Fn(&Call) -> Answer + Send + Sync>,
}

pub(crate) struct Server {
    pub url: String,
    shared: Arc<Shared>,
}

fn kind_of(headers: &str) -> Kind {
    match headers
        .lines()
        .find_map(|line| line.strip_prefix("ralph-purpose: "))
        .expect("every request has a purpose")
    {
        "intent" => Kind::Intent,
        "plan" => Kind::Plan,
        "step" => Kind::Step,
        "test" => Kind::Test,
        "code" => Kind::Code,
        "review" => Kind::Review,
        "command" => Kind::CommandReview,
        _ => Kind::Other,
    }
}

impl Server {
    pub(crate) fn new(script: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        Self::of(Flavour::Ollama, 8192, script)
    }

    pub(crate) fn always(answer: Answer) -> Self {
        Self::new(move |_| answer.clone())
    }

    /// Answers code prompts in turn, the last one again and again, and every other prompt uselessly.
    pub(crate) fn coding(answers: Vec<Answer>) -> Self {
        Self::new(move |call| {
            if call.kind == Kind::Code {
                answers[call.number.min(answers.len() - 1)].clone()
            } else {
                super::text("{}")
            }
        })
    }

    /// A model with tools. It answers turns of the code in order, the last one again and again, and any other prompt uselessly.
    pub(crate) fn working(answers: Vec<Answer>) -> Self {
        Self::coding(answers).able_to("tools")
    }

    /// A model with tools that has these turns in every conversation, and then submits.
    pub(crate) fn steady(turns: Vec<Answer>) -> Self {
        let server = Self::new(move |call| match call.kind {
            Kind::Code => turns
                .get(call.turn())
                .cloned()
                .unwrap_or_else(super::submit),
            _ => super::text("{}"),
        });
        server.able_to("tools")
    }

    /// As `working`, with this answer to each request for tests.
    pub(crate) fn working_beside(answers: Vec<Answer>, reading: Answer) -> Self {
        let server = Self::new(move |call| match call.kind {
            Kind::Code => answers[call.number.min(answers.len() - 1)].clone(),
            Kind::Test => reading.clone(),
            _ => super::text("{}"),
        });
        server.able_to("tools")
    }

    pub(crate) fn of(
        flavour: Flavour,
        window: usize,
        script: impl Fn(&Call) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let shared = Arc::new(Shared {
            flavour,
            window: window.into(),
            loaded: 0.into(),
            gpu_window: 0.into(),
            is_down: false.into(),
            is_tiny: false.into(),
            capabilities: Mutex::new(vec!["completion"]),
            hang_ups: 0.into(),
            calls: Mutex::default(),
            script: Box::new(script),
        });
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            shared: Arc::clone(&shared),
        };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                std::thread::spawn(move || shared.serve(stream));
            }
        });
        server
    }

    /// Makes it a model of one billion parameters.
    pub(crate) fn tiny(self) -> Self {
        self.shared.is_tiny.store(true, SeqCst);
        self
    }

    /// It serves any window that is asked for, and leaves its GPU with one above this.
    pub(crate) fn with_gpu_for(self, window: usize) -> Self {
        self.shared.gpu_window.store(window, SeqCst);
        self
    }

    pub(crate) fn able_to(self, capability: &'static str) -> Self {
        self.shared.capabilities.lock().unwrap().push(capability);
        self
    }

    /// How many stalled replies the client has closed.
    pub(crate) fn hang_ups(&self) -> usize {
        self.shared.hang_ups.load(SeqCst)
    }

    pub(crate) fn all_calls(&self) -> Vec<Call> {
        self.shared.calls.lock().unwrap().clone()
    }

    pub(crate) fn calls(&self, kind: Kind) -> Vec<Call> {
        self.all_calls()
            .into_iter()
            .filter(|call| call.kind == kind)
            .collect()
    }

    pub(crate) fn has_seen(&self, text: &str) -> bool {
        self.all_calls()
            .iter()
            .any(|call| call.prompt.contains(text))
    }

    pub(crate) fn set_window(&self, window: usize) {
        self.shared.window.store(window, SeqCst);
    }

    pub(crate) fn set_down(&self, is_down: bool) {
        self.shared.is_down.store(is_down, SeqCst);
    }
}

/// All that a request for a reply says.
fn prompt_in(path: &str, body: &Value) -> Option<String> {
    let messages = body["messages"]
        .as_array()
        .filter(|messages| path.contains("chat") && !messages.is_empty())?;
    let said: Vec<&str> = messages
        .iter()
        .filter_map(|message| message["content"].as_str())
        .collect();
    Some(said.join("\n\n"))
}

impl Call {
    pub(crate) fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().unwrap()
    }

    /// How many replies the conversation has had.
    pub(crate) fn turn(&self) -> usize {
        self.messages()
            .iter()
            .filter(|message| message["role"] == "assistant")
            .count()
    }

    /// The text of the last message.
    pub(crate) fn last(&self) -> &str {
        self.messages().last().unwrap()["content"].as_str().unwrap()
    }

    pub(crate) fn has_tools(&self) -> bool {
        self.body["tools"].is_array()
    }
}

fn whole(stream: &mut TcpStream, status: u16, body: &str) -> std::io::Result<()> {
    write!(
        stream,
        "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

impl Shared {
    fn serve(&self, mut stream: TcpStream) -> std::io::Result<()> {
        let (mut reader, mut headers) = (BufReader::new(stream.try_clone()?), String::new());
        while !headers.ends_with("\r\n\r\n") && reader.read_line(&mut headers)? > 0 {}
        let length = headers
            .to_lowercase()
            .lines()
            .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;
        let body: Value = serde_json::from_slice(&body).unwrap_or_default();
        let path = headers
            .split([' ', '?'])
            .nth(1)
            .unwrap_or_default()
            .to_owned();
        if self.is_down.load(SeqCst) {
            return Ok(());
        }
        let Some(prompt) = prompt_in(&path, &body) else {
            return match self.describe(&path, &body) {
                Some(answer) => whole(&mut stream, 200, &answer),
                None => whole(
                    &mut stream,
                    404,
                    if body["model"].is_string() {
                        r#"{"error": "model not found"}"#
                    } else {
                        "404 page not found"
                    },
                ),
            };
        };
        let mut calls = self.calls.lock().unwrap();
        let kind = kind_of(&headers);
        let call = Call {
            kind,
            number: calls.iter().filter(|call| call.kind == kind).count(),
            prompt,
            body,
            headers,
        };
        calls.push(call.clone());
        drop(calls);
        self.answer(&mut stream, &call, (self.script)(&call))
    }

    fn describe(&self, path: &str, body: &Value) -> Option<String> {
        let window = self.window.load(SeqCst);
        let names = ["coder", "planner"];
        let has = |capability| self.capabilities.lock().unwrap().contains(&capability);
        let gpu_window = self.gpu_window.load(SeqCst);
        let answer = match (
            self.flavour,
            path.strip_prefix("/upstream/coder").unwrap_or(path),
        ) {
            (Flavour::Ollama, "/api/version") => json!({ "version": "0.12.0" }),
            (Flavour::Ollama, "/api/tags") => {
                json!({ "models": [{ "name": "coder", "size": 2000 }, { "name": "planner", "size": 1000 }, { "name": "big:cloud", "size": 9000 }] })
            }
            (Flavour::Ollama, "/api/ps") if gpu_window > 0 => {
                let loaded = self.loaded.load(SeqCst);
                let on_gpu = if loaded > gpu_window { 900 } else { 1000 };
                json!({ "models": [{ "name": "coder", "context_length": loaded, "size": 1000, "size_vram": on_gpu }] })
            }
            (Flavour::Ollama, "/api/ps") => {
                let running =
                    |name| json!({ "name": name, "context_length": window, "size": 1000 });
                json!({ "models": names.map(running) })
            }
            (Flavour::Ollama, "/api/show") if names.contains(&body["model"].as_str()?) => {
                let sizes = json!({ "general.architecture": "a", "a.context_length": 131_072, "a.block_count": 2, "a.embedding_length": 64, "a.attention.head_count": 2 });
                let mut card = json!({ "capabilities": *self.capabilities.lock().unwrap(), "model_info": sizes });
                if self.is_tiny.load(SeqCst) {
                    card["model_info"]["general.parameter_count"] = json!(1_000_000_000);
                }
                if has("own sampling") {
                    card["parameters"] =
                        json!("stop   \"<end>\"\ntemperature   0.7\nrepeat_penalty   1.05");
                }
                card
            }
            (Flavour::Ollama, "/api/chat") => {
                let asked = body["options"]["num_ctx"].as_u64()?;
                self.loaded.store(asked.try_into().unwrap(), SeqCst);
                json!({ "done": true })
            }
            (Flavour::Ollama, "/api/pull") => {
                return Some(
                    "{\"status\":\"pulling\",\"total\":10,\"completed\":5}\n{\"status\":\"success\"}\n".to_owned(),
                );
            }
            (Flavour::LlamaSwap, "/running") => json!({ "running": [] }),
            (Flavour::LlamaServer | Flavour::LlamaSwap, "/props") => {
                json!({
                    "default_generation_settings": { "n_ctx": window, "params": { "temperature": 0.9 } },
                    "chat_template_caps": { "supports_tools": has("tools") },
                    "total_slots": has("one slot").then_some(1).or(has("four slots").then_some(4)),
                })
            }
            (Flavour::LlamaServer, "/slots") => json!([{ "speculative": false }]),
            (Flavour::Mlx, "/health") => json!({ "status": "ok" }),
            (Flavour::Mlx, "/v1/models") => {
                json!({ "data": [{ "id": "downloaded/once", "created": 1 }] })
            }
            (Flavour::Mlx, "/v1/completions") => {
                let sample = self
                    .loaded
                    .fetch_add(usize::from(has("own sampling")), SeqCst);
                json!({ "choices": [{ "text": sample.to_string() }] })
            }
            (Flavour::LmStudio, "/api/v1/models") => {
                json!({ "models": [{ "key": "coder", "loaded_instances": [{ "id": "coder", "config": { "context_length": window } }] }] })
            }
            (Flavour::Vllm, "/v1/models") => {
                json!({ "data": [{ "id": "coder", "max_model_len": window }] })
            }
            (flavour, "/v1/models") if flavour != Flavour::Ollama => {
                json!({ "data": [{ "id": "coder" }] })
            }
            _ => return None,
        };
        Some(answer.to_string())
    }

    fn answer(&self, stream: &mut TcpStream, call: &Call, answer: Answer) -> std::io::Result<()> {
        let is_ollama = self.flavour == Flavour::Ollama;
        let (pause, answer) = match answer {
            Answer::Buffered(seconds, rest) => (Some(Duration::from_secs(seconds)), *rest),
            answer => (None, answer),
        };
        let in_pieces = |text: &str| {
            text.split_inclusive([' ', '\n'])
                .map(|piece| json!({ "content": piece }))
                .collect::<Vec<_>>()
        };
        let (deltas, reason) = match &answer {
            Answer::Refusal(status, message) => {
                return whole(stream, *status, &json!({ "error": message }).to_string());
            }
            Answer::Text(text) => (in_pieces(text), Some("stop")),
            Answer::Cut(text) => (in_pieces(text), Some("length")),
            Answer::Broken(text) | Answer::Stalled(text) => (in_pieces(text), None),
            Answer::Thinking(tokens) => (
                vec![json!({ "thinking": "hm ", "reasoning_content": "hm " }); *tokens],
                Some("length"),
            ),
            Answer::Calls(calls) => {
                let said =
                    json!({ "content": "On it.", "thinking": "Hm.", "reasoning_content": "Hm." });
                let piece = |(index, (name, arguments)): (usize, &(&str, Value))| {
                    let arguments = if is_ollama {
                        arguments.clone()
                    } else {
                        arguments.to_string().into()
                    };
                    json!({ "tool_calls": [{ "index": index, "function": { "name": name, "arguments": arguments } }] })
                };
                (
                    [said]
                        .into_iter()
                        .chain(calls.iter().enumerate().map(piece))
                        .collect(),
                    Some("stop"),
                )
            }
            Answer::Buffered(..) => unreachable!("its pause is taken above"),
        };
        let cap = call.body["options"]["num_predict"]
            .as_u64()
            .or(call.body["max_tokens"].as_u64());
        let (read, written) = (
            call.prompt.len() / 3,
            if reason == Some("length") {
                json!(cap)
            } else {
                json!(deltas.len())
            },
        );
        let frames = deltas.into_iter().map(|delta| match is_ollama {
            true => json!({ "message": delta }),
            false => json!({ "choices": [{ "delta": delta }] }),
        });
        let last = reason.map(|reason| match is_ollama {
            true => json!({ "done": true, "done_reason": reason, "prompt_eval_count": read, "eval_count": written }),
            false => json!({ "choices": [{ "finish_reason": reason }], "usage": { "prompt_tokens": read, "completion_tokens": written } }),
        });
        let lines: String = frames
            .chain(last)
            .map(|frame| format!("{}{frame}\n", if is_ollama { "" } else { "data: " }))
            .collect();
        if let Some((pause, (first, rest))) = pause.zip(lines.split_once('\n')) {
            write!(
                stream,
                "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{first}\n"
            )?;
            std::thread::sleep(pause);
            return write!(stream, "{rest}");
        }
        if reason.is_some() {
            return whole(stream, 200, &lines);
        }
        write!(
            stream,
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n{lines}\n\r\n",
            lines.len() + 1
        )?;
        if matches!(answer, Answer::Stalled(_)) {
            let _ = stream.read(&mut [0]);
            self.hang_ups.fetch_add(1, SeqCst);
        }
        Ok(())
    }
}
