//! `ralph guard`: says whether the command in a model's reply would be run.

use std::io::Read;

use ralph_core::Result;
use ralph_guard::{MAX_REPLY_BYTES, SedDialect};
use serde_json::json;

use super::Format;
use crate::{exit_code, terminal};

pub(super) fn run(format: Format) -> Result<u8> {
    // One byte more than the limit lets the guard see that a reply is too long.
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MAX_REPLY_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    let reply = String::from_utf8_lossy(&bytes);
    let command = ralph_guard::find_command(&reply).ok();
    let refusal = ralph_guard::approve_reply(&reply, SedDialect::NATIVE)
        .err()
        .map(|refusal| refusal.to_string());
    if format == Format::Json {
        let verdict = if refusal.is_some() { "refuse" } else { "run" };
        let answer = json!({ "verdict": verdict, "command": command, "reason": refusal });
        terminal::print_raw_line(&answer.to_string());
    } else if let Some(reason) = refusal {
        terminal::say(&format!("refuse: {reason}"));
    } else {
        terminal::say(&format!("run: {}", command.unwrap_or_default()));
    }
    Ok(exit_code::SUCCESS)
}
