//! HTTP to the configured server and nowhere else: no proxy is used, and no redirect is followed.

use std::error::Error;
use std::time::Duration;

use reqwest::{Client, RequestBuilder, Response};
use serde_json::Value;

use crate::{Address, ApiKey, Failure, FailureClass, Purpose};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// For a request that neither loads a model nor generates text.
const QUERY_TIMEOUT: Duration = Duration::from_secs(15);
/// Long enough to load thirty gigabytes from a slow disk.
pub(crate) const LOAD_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_BODY_BYTES: usize = 64 << 20;

/// A client for one server. It turns every error into a [`Failure`].
#[derive(Debug, Clone)]
pub(crate) struct Http {
    client: Client,
    pub address: Address,
    key: Option<ApiKey>,
}

impl Http {
    pub(crate) fn new(address: Address, key: Option<ApiKey>) -> Result<Self, Failure> {
        // This fails only if a TLS provider is already installed, which is harmless.
        #[expect(
            deprecated,
            reason = "the other provider needs a C toolchain with CMake to build"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();

        let mut builder = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            // No connection pool: after a server restart, a stale idle connection would fail the next request.
            .pool_max_idle_per_host(0);
        if !address.is_https() {
            // Reading the system's certificates is slow, and plain HTTP needs none.
            builder = builder.tls_certs_only([]);
        }
        let client = builder
            .build()
            .map_err(|error| Failure::new(FailureClass::Unreachable, root_cause(&error)))?;
        Ok(Self {
            client,
            address,
            key,
        })
    }

    pub(crate) async fn get(&self, path: &str) -> Result<Value, Failure> {
        self.fetch_json(path, None, QUERY_TIMEOUT).await
    }

    pub(crate) async fn post(&self, path: &str, body: &Value) -> Result<Value, Failure> {
        self.fetch_json(path, Some(body), QUERY_TIMEOUT).await
    }

    /// Gets a route that the server may not have, and returns null if it does not.
    ///
    /// LM Studio answers 200 on every route, so the caller must look for a field in the answer.
    pub(crate) async fn probe(&self, path: &str) -> Result<Value, Failure> {
        match self.get(path).await {
            Ok(answer) => Ok(answer),
            Err(failure) => match failure.class {
                FailureClass::Unreachable
                | FailureClass::KeyRefused
                | FailureClass::StillLoading => Err(failure),
                _ => Ok(Value::Null),
            },
        }
    }

    /// Sends a POST if there is a `body`, and a GET if there is none.
    pub(crate) async fn fetch_json(
        &self,
        path: &str,
        body: Option<&Value>,
        timeout: Duration,
    ) -> Result<Value, Failure> {
        let request = self.build_request(path, body).timeout(timeout);
        let response = self.send(request).await?;
        let text = read_body(response).await?;
        last_json_value(&text).ok_or_else(|| {
            let detail = format!("{}{path} did not answer with JSON", self.address);
            Failure::new(FailureClass::Rejected, detail)
        })
    }

    /// Starts a streamed answer. It has no timeout, since a slow server may rightly take minutes.
    pub(crate) async fn post_streaming(
        &self,
        path: &str,
        body: &Value,
        purpose: Option<Purpose>,
    ) -> Result<Lines, Failure> {
        let mut request = self.build_request(path, Some(body));
        if let Some(purpose) = purpose {
            request = request.header("Ralph-Purpose", purpose.name());
        }
        Ok(Lines {
            response: self.send(request).await?,
            buffer: Vec::new(),
            consumed: 0,
        })
    }

    /// The failure in the `error` field of a body or a streamed line, if there is one.
    pub(crate) fn find_failure(&self, status: u16, body: &Value) -> Option<Failure> {
        let message = error_message(body)?;
        Some(Failure::from_server(status, &self.redact(&message)))
    }

    fn build_request(&self, path: &str, body: Option<&Value>) -> RequestBuilder {
        tracing::debug!(path, "request");
        let url = format!("{}{path}", self.address);
        let request = match body {
            Some(body) => self.client.post(&url).json(body),
            None => self.client.get(&url),
        };
        match &self.key {
            Some(key) => request.bearer_auth(key.secret()),
            None => request,
        }
    }

    /// Any status but a success is a failure.
    async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let response = request.send().await.map_err(|error| {
            let detail = format!("{} ({})", self.address, root_cause(&error));
            Failure::new(FailureClass::Unreachable, detail)
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        if status.is_redirection() {
            return Err(Failure::new(
                FailureClass::Rejected,
                "it redirects elsewhere, and Ralph follows no redirect",
            ));
        }
        let text = read_body(response).await.unwrap_or_default();
        let body = serde_json::from_str(&text).unwrap_or_default();
        let message = error_message(&body).unwrap_or_else(|| format!("{status} {text}"));
        Err(Failure::from_server(
            status.as_u16(),
            &self.redact(&message),
        ))
    }

    /// Some servers echo the key that they refuse.
    fn redact(&self, message: &str) -> String {
        match &self.key {
            Some(key) => key.redact(message),
            None => message.to_owned(),
        }
    }
}

/// The lines of a streamed body. Dropping this closes the socket, which cancels the generation.
pub(crate) struct Lines {
    response: Response,
    buffer: Vec<u8>,
    /// How many bytes at the start of the buffer have been returned as lines.
    consumed: usize,
}

impl Lines {
    /// `None` at the end of the body.
    pub(crate) async fn next(&mut self) -> Result<Option<String>, Failure> {
        loop {
            let unread = &self.buffer[self.consumed..];
            if let Some(length) = unread.iter().position(|byte| *byte == b'\n') {
                self.consumed += length + 1;
                return Ok(Some(decode(&unread[..length])));
            }
            self.buffer.drain(..self.consumed);
            self.consumed = 0;

            let has_more = read_chunk(&mut self.response, &mut self.buffer).await?;
            if !has_more {
                // The last line may lack its line end.
                let last_line = std::mem::take(&mut self.buffer);
                if last_line.is_empty() {
                    return Ok(None);
                }
                return Ok(Some(decode(&last_line)));
            }
        }
    }
}

/// Appends the next chunk of the body to `buffer`. Returns false at the end of the body.
async fn read_chunk(response: &mut Response, buffer: &mut Vec<u8>) -> Result<bool, Failure> {
    let chunk = response
        .chunk()
        .await
        .map_err(|error| Failure::new(FailureClass::DeadStream, root_cause(&error)))?;
    let Some(chunk) = chunk else {
        return Ok(false);
    };
    buffer.extend_from_slice(&chunk);
    if buffer.len() > MAX_BODY_BYTES {
        return Err(Failure::new(
            FailureClass::Rejected,
            "its answer is larger than 64 MiB",
        ));
    }
    Ok(true)
}

async fn read_body(mut response: Response) -> Result<String, Failure> {
    let mut body = Vec::new();
    while read_chunk(&mut response, &mut body).await? {}
    Ok(decode(&body))
}

fn decode(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A server may stream even a short answer, and then the last value is the result.
fn last_json_value(text: &str) -> Option<Value> {
    let values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    values.map_while(Result::ok).last()
}

/// Ollama's `error` is a string. That of the other servers is an object with a `message`.
fn error_message(body: &Value) -> Option<String> {
    match &body["error"] {
        Value::Null => None,
        Value::String(message) => Some(message.clone()),
        error => match error["message"].as_str() {
            Some(message) => Some(message.to_owned()),
            None => Some(error.to_string()),
        },
    }
}

/// The innermost error, such as "Connection refused". The outer ones only repeat the URL.
fn root_cause(error: &dyn Error) -> String {
    let mut cause = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_error_is_found_in_each_servers_form() {
        let table = [
            (json!({ "error": "no" }), Some("no")),
            (json!({ "error": { "message": "no" } }), Some("no")),
            (json!({ "error": { "code": 7 } }), Some(r#"{"code":7}"#)),
            (json!({ "error": null }), None),
            (json!({ "message": "fine" }), None),
            (json!(["error"]), None),
        ];
        for (body, expected) in table {
            assert_eq!(error_message(&body).as_deref(), expected, "{body}");
        }
    }

    #[test]
    fn the_last_whole_value_of_a_body_is_its_answer() {
        let table = [
            ("{\"a\": 1}", Some(json!({ "a": 1 }))),
            ("{\"a\": 1}\n{\"a\": 2}\n", Some(json!({ "a": 2 }))),
            ("{\"a\": 1}\n{\"a\"", Some(json!({ "a": 1 }))),
            ("<html>", None),
            ("", None),
        ];
        for (text, expected) in table {
            assert_eq!(last_json_value(text), expected, "{text}");
        }
    }
}
