//! Streams a script's answer in Ollama's format or in OpenAI's.

use std::io::{self, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Flavour, Request, http};

#[derive(Debug, Clone)]
pub(crate) enum Answer {
    Text(String),
    /// Tool calls, each with its name and arguments. Some thinking and a sentence come before them.
    Calls(Vec<(&'static str, Value)>),
    /// Text that ends at the output cap.
    Cut(String),
    /// Text, after which the connection breaks.
    Broken(String),
    /// Text, and then nothing until the client hangs up.
    Stalled(String),
    /// Twenty tokens a second, until the client hangs up. Only for Ollama.
    Endless,
    /// This many tokens of thinking, which end at the output cap.
    Thinking(usize),
    /// The first token of the inner answer, silence for this many seconds, and then the rest.
    Buffered(u64, Box<Answer>),
    /// An HTTP status and an error message.
    Refusal(u16, &'static str),
}

pub(super) fn send(
    stream: &mut TcpStream,
    flavour: Flavour,
    request: &Request,
    answer: &Answer,
) -> io::Result<()> {
    match answer {
        Answer::Refusal(status, message) => {
            http::respond(stream, *status, &json!({ "error": message }).to_string())
        }
        Answer::Buffered(seconds, inner) => {
            let body = stream_body(flavour, request, inner);
            let (first, rest) = body.split_once('\n').unwrap();
            write!(
                stream,
                "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{first}\n"
            )?;
            std::thread::sleep(Duration::from_secs(*seconds));
            write!(stream, "{rest}")
        }
        Answer::Endless => {
            write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")?;
            for number in 0.. {
                writeln!(
                    stream,
                    "{}",
                    json!({ "message": { "content": format!("{number} ") } })
                )?;
                std::thread::sleep(Duration::from_millis(50));
            }
            Ok(())
        }
        Answer::Broken(_) | Answer::Stalled(_) => {
            // One chunk, without the empty chunk that would end the response.
            let body = stream_body(flavour, request, answer);
            let length = body.len() + 1;
            write!(
                stream,
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{length:x}\r\n{body}\n\r\n"
            )
        }
        _ => http::respond(stream, 200, &stream_body(flavour, request, answer)),
    }
}

/// A line for each token, and a last line that says why the reply ended.
fn stream_body(flavour: Flavour, request: &Request, answer: &Answer) -> String {
    let mut frames = Vec::new();
    for delta in deltas(flavour, answer) {
        frames.push(match flavour {
            Flavour::Ollama => json!({ "message": delta }),
            _ => json!({ "choices": [{ "delta": delta }] }),
        });
    }
    match answer {
        Answer::Text(_) | Answer::Calls(_) => {
            frames.push(last_frame(flavour, request, "stop", &json!(frames.len())));
        }
        Answer::Cut(_) | Answer::Thinking(_) => {
            let cap = match flavour {
                Flavour::Ollama => &request.body["options"]["num_predict"],
                _ => &request.body["max_tokens"],
            };
            frames.push(last_frame(flavour, request, "length", cap));
        }
        _ => {}
    }
    let prefix = if flavour == Flavour::Ollama {
        ""
    } else {
        "data: "
    };
    frames
        .iter()
        .map(|frame| format!("{prefix}{frame}\n"))
        .collect()
}

/// What each token adds to the reply.
fn deltas(flavour: Flavour, answer: &Answer) -> Vec<Value> {
    match answer {
        Answer::Text(text) | Answer::Cut(text) | Answer::Broken(text) | Answer::Stalled(text) => {
            let words = text.split_inclusive([' ', '\n']);
            words.map(|word| json!({ "content": word })).collect()
        }
        Answer::Thinking(tokens) => {
            vec![json!({ "thinking": "hm ", "reasoning_content": "hm " }); *tokens]
        }
        Answer::Calls(calls) => {
            let mut deltas =
                vec![json!({ "content": "On it.", "thinking": "Hm.", "reasoning_content": "Hm." })];
            for (index, (name, arguments)) in calls.iter().enumerate() {
                let arguments = match flavour {
                    Flavour::Ollama => arguments.clone(),
                    _ => arguments.to_string().into(),
                };
                let function = json!({ "name": name, "arguments": arguments });
                deltas.push(json!({ "tool_calls": [{ "index": index, "function": function }] }));
            }
            deltas
        }
        Answer::Buffered(..) | Answer::Refusal(..) | Answer::Endless => {
            panic!("{answer:?} cannot be streamed")
        }
    }
}

fn last_frame(flavour: Flavour, request: &Request, reason: &str, output_tokens: &Value) -> Value {
    let prompt_tokens = request.prompt.len() / 3;
    match flavour {
        Flavour::Ollama => json!({
            "done": true,
            "done_reason": reason,
            "prompt_eval_count": prompt_tokens,
            "eval_count": output_tokens,
        }),
        _ => json!({
            "choices": [{ "finish_reason": reason }],
            "usage": { "prompt_tokens": prompt_tokens, "completion_tokens": output_tokens },
        }),
    }
}
