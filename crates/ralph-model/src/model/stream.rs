//! Reads the lines of a streamed reply, and distinguishes a slow server from a dead one.

use std::time::Duration;

use serde_json::Value;

use super::Model;
use super::partial_reply::{NextStep, PartialReply};
use crate::protocol::Generation;
use crate::{Failure, FailureClass, Listener};

/// The server is probed this many times in the silence that is allowed between two tokens.
const HEARTBEATS_PER_SILENCE: u32 = 6;
/// The server counts as dead once it has missed this many probes in a row.
const MAX_MISSED_HEARTBEATS: u32 = 4;

/// How long the server may send nothing.
#[derive(Debug, PartialEq)]
struct SilenceLimits {
    before_first_token: Duration,
    between_tokens: Duration,
}

impl SilenceLimits {
    /// `silence` is the user's limit for one token. `call_time` is how long a tool call may take.
    fn new(silence: Duration, prompt_tokens: usize, call_time: Duration) -> Self {
        let reading_time = silence.mul_f64(5.0 + prompt_tokens as f64 / 1000.0);
        Self {
            before_first_token: reading_time + call_time,
            between_tokens: silence + call_time,
        }
    }
}

impl Model {
    /// Sends the request, and adds each line to `reply` until the stream ends or Ralph hangs up.
    pub(super) async fn stream_reply(
        &self,
        generation: &Generation<'_>,
        prompt_tokens: usize,
        reply: &mut PartialReply,
        listener: &mut dyn Listener,
    ) -> Result<(), Failure> {
        let call_time = self.longest_call_time(generation);
        let limits = SilenceLimits::new(self.timeouts.silence, prompt_tokens, call_time);

        let route = self.protocol.chat_route();
        let body = self.protocol.chat_body(&self.loaded, generation);
        let purpose = Some(generation.request.purpose);
        let response = self.http.post_streaming(route, &body, purpose);
        let mut lines = self.wait_for(response, limits.before_first_token).await?;

        loop {
            let limit = if reply.has_begun() {
                limits.between_tokens
            } else {
                limits.before_first_token
            };
            let Some(line) = self.wait_for(lines.next(), limit).await? else {
                return Ok(());
            };
            let Some(line) = parse_line(&line)? else {
                continue;
            };
            // The status was sent before the error happened, so the error counts as a 500.
            if let Some(failure) = self.http.find_failure(500, &line) {
                return Err(failure);
            }
            let next_step = reply.add(self.protocol.parse_frame(&line), listener)?;
            let is_ollamas_last_line = line["done"] == true;
            if next_step == NextStep::HangUp || is_ollamas_last_line {
                return Ok(());
            }
        }
    }

    /// Some servers send nothing of a tool call until it is whole, and a call may fill the whole
    /// output cap.
    fn longest_call_time(&self, generation: &Generation) -> Duration {
        if generation.request.tools.is_empty() {
            return Duration::ZERO;
        }
        Duration::from_secs_f64(generation.output_cap as f64 / self.tokens_per_second)
    }

    /// Waits for `work` up to `limit`, and gives up earlier if the server dies.
    async fn wait_for<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
        limit: Duration,
    ) -> Result<T, Failure> {
        let detail = tokio::select! {
            result = work => return result,
            () = self.until_server_is_dead() => "the server no longer answers".to_owned(),
            () = tokio::time::sleep(limit) => format!("nothing came for {} seconds", limit.as_secs()),
        };
        Err(Failure::new(FailureClass::DeadStream, detail))
    }

    /// A server that is only busy still answers a small request on another connection.
    async fn until_server_is_dead(&self) {
        let mut missed = 0;
        while missed < MAX_MISSED_HEARTBEATS {
            tokio::time::sleep(self.timeouts.silence / HEARTBEATS_PER_SILENCE).await;
            match self.http.get(self.protocol.heartbeat_route()).await {
                Err(failure) if failure.class == FailureClass::Unreachable => missed += 1,
                _ => missed = 0,
            }
        }
    }
}

/// The JSON in a line, or `None` for a line that carries no data. Ollama sends bare JSON, and the
/// other servers send server-sent events.
fn parse_line(line: &str) -> Result<Option<Value>, Failure> {
    let line = line.trim();
    let data = line
        .strip_prefix("data:")
        .or(line.strip_prefix("error:"))
        .unwrap_or(line)
        .trim_start();
    let is_comment = data.starts_with(':');
    if data.is_empty() || data == "[DONE]" || is_comment || data.starts_with("event:") {
        return Ok(None);
    }
    match serde_json::from_str(data) {
        Ok(value) => Ok(Some(value)),
        Err(_) => Err(Failure::new(
            FailureClass::DeadStream,
            "the server sent a line that is not JSON",
        )),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_line_is_bare_json_or_a_server_sent_event() {
        let data = Ok(Some(json!({ "a": 1 })));
        let table = [
            ("{\"a\": 1}", data.clone()),
            ("data: {\"a\": 1}\r", data.clone()),
            ("error:{\"a\": 1}", data),
            ("", Ok(None)),
            ("data: [DONE]", Ok(None)),
            (": keep-alive", Ok(None)),
            ("event: message", Ok(None)),
            ("data: {\"a\"", Err(FailureClass::DeadStream)),
        ];
        for (line, expected) in table {
            let parsed = parse_line(line).map_err(|failure| failure.class);
            assert_eq!(parsed, expected, "{line}");
        }
    }

    #[test]
    fn a_long_prompt_and_a_tool_call_each_allow_more_silence() {
        let seconds = Duration::from_secs;
        // The tokens of the prompt, the time for a call, and the two limits.
        let table = [(0, 0, 50, 10), (3000, 0, 80, 10), (0, 7, 57, 17)];
        for (prompt_tokens, call_time, first, between) in table {
            let expected = SilenceLimits {
                before_first_token: seconds(first),
                between_tokens: seconds(between),
            };
            let limits = SilenceLimits::new(seconds(10), prompt_tokens, seconds(call_time));
            assert_eq!(limits, expected);
        }
    }
}
