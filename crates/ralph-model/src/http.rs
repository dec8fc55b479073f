//! HTTP to the configured server and nowhere else: no proxy, no redirect.

use std::time::Duration;

use reqwest::{Client, RequestBuilder, Response};
use serde_json::Value;

use crate::{Address, ApiKey, Class, Failure, Purpose};

const CONNECT: Duration = Duration::from_secs(5);
const QUICK: Duration = Duration::from_secs(15);
/// Loading thirty gigabytes from a slow disk.
pub(crate) const LOADING: Duration = Duration::from_secs(600);
const MAX_BODY_BYTES: usize = 64 << 20;

#[derive(Debug, Clone)]
pub(crate) struct Http {
    client: Client,
    pub address: Address,
    key: Option<ApiKey>,
}

impl Http {
    pub(crate) fn new(address: Address, key: Option<ApiKey>) -> Result<Self, Failure> {
        // An error means that a provider is installed already.
        #[expect(
            deprecated,
            reason = "the other provider needs a C toolchain with CMake to build"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // No idle connection is kept: one that a restarted server dropped would fail the next request.
        let builder = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT)
            .pool_max_idle_per_host(0);
        // Reading the system's certificates is slow, and plain HTTP needs none.
        let builder = if address.is_https() {
            builder
        } else {
            builder.tls_certs_only([])
        };
        let client = builder
            .build()
            .map_err(|error| Failure::new(Class::Unreachable, root_cause(&error)))?;
        Ok(Self {
            client,
            address,
            key,
        })
    }

    pub(crate) async fn get(&self, path: &str) -> Result<Value, Failure> {
        self.call(path, None, QUICK).await
    }

    pub(crate) async fn post(&self, path: &str, body: &Value) -> Result<Value, Failure> {
        self.call(path, Some(body), QUICK).await
    }

    pub(crate) async fn call(
        &self,
        path: &str,
        body: Option<&Value>,
        limit: Duration,
    ) -> Result<Value, Failure> {
        let text = read(self.send(self.request(path, body).timeout(limit)).await?).await?;
        // A server may stream even a one-line answer.
        let last = serde_json::Deserializer::from_str(&text)
            .into_iter::<Value>()
            .map_while(Result::ok)
            .last();
        last.ok_or_else(|| {
            Failure::new(
                Class::Rejected,
                format!("{}{path} did not answer with JSON", self.address),
            )
        })
    }

    /// Starts a streamed answer, with no time limit: the caller tells slow from dead.
    pub(crate) async fn open(
        &self,
        path: &str,
        body: &Value,
        purpose: Option<Purpose>,
    ) -> Result<Lines, Failure> {
        let mut request = self.request(path, Some(body));
        if let Some(purpose) = purpose {
            request = request.header("Ralph-Purpose", purpose.name());
        }
        Ok(Lines {
            response: self.send(request).await?,
            buffer: Vec::new(),
            start: 0,
        })
    }

    fn request(&self, path: &str, body: Option<&Value>) -> RequestBuilder {
        tracing::debug!(path, "request");
        let url = format!("{}{path}", self.address);
        let request = body.map_or_else(
            || self.client.get(&url),
            |body| self.client.post(&url).json(body),
        );
        match &self.key {
            Some(key) => request.bearer_auth(&key.0),
            None => request,
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let unreachable = |error| {
            Failure::new(
                Class::Unreachable,
                format!("{} ({})", self.address, root_cause(&error)),
            )
        };
        let response = request.send().await.map_err(unreachable)?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        if status.is_redirection() {
            return Err(Failure::new(
                Class::Rejected,
                "it redirects elsewhere, and Ralph follows no redirect",
            ));
        }
        let text = read(response).await.unwrap_or_default();
        let parsed = serde_json::from_str(&text).unwrap_or_default();
        Err(self.error_in(status.as_u16(), &parsed).unwrap_or_else(|| {
            Failure::from_server(status.as_u16(), &self.scrub(&format!("{status} {text}")))
        }))
    }

    /// The failure that a body or a streamed line reports, if any.
    pub(crate) fn error_in(&self, status: u16, body: &Value) -> Option<Failure> {
        let error = body.get("error").filter(|error| !error.is_null())?;
        let message = error
            .as_str()
            .or(error["message"].as_str())
            .map_or_else(|| error.to_string(), str::to_owned);
        Some(Failure::from_server(status, &self.scrub(&message)))
    }

    /// Some servers echo the key that they refuse.
    fn scrub(&self, text: &str) -> String {
        self.key
            .iter()
            .fold(text.to_owned(), |text, key| text.replace(&key.0, "[key]"))
    }
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}

async fn more(response: &mut Response, buffer: &mut Vec<u8>) -> Result<bool, Failure> {
    let chunk = response
        .chunk()
        .await
        .map_err(|error| Failure::new(Class::DeadStream, root_cause(&error)))?;
    buffer.extend(chunk.iter().flatten());
    if buffer.len() > MAX_BODY_BYTES {
        return Err(Failure::new(
            Class::Rejected,
            "its answer is larger than 64 MiB",
        ));
    }
    Ok(chunk.is_some())
}

async fn read(mut response: Response) -> Result<String, Failure> {
    let mut body = Vec::new();
    while more(&mut response, &mut body).await? {}
    Ok(String::from_utf8_lossy(&body).into_owned())
}

/// The lines of a streamed body. Dropping it closes the socket, which cancels the generation.
pub(crate) struct Lines {
    response: Response,
    buffer: Vec<u8>,
    start: usize,
}

impl Lines {
    pub(crate) async fn next(&mut self) -> Result<Option<String>, Failure> {
        loop {
            if let Some(length) = self.buffer[self.start..]
                .iter()
                .position(|byte| *byte == b'\n')
            {
                let line =
                    String::from_utf8_lossy(&self.buffer[self.start..][..length]).into_owned();
                self.start += length + 1;
                return Ok(Some(line));
            }
            self.buffer.drain(..std::mem::take(&mut self.start));
            if !more(&mut self.response, &mut self.buffer).await? {
                let rest = std::mem::take(&mut self.buffer);
                return Ok((!rest.is_empty()).then(|| String::from_utf8_lossy(&rest).into_owned()));
            }
        }
    }
}
