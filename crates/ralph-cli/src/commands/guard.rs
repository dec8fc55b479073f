//! `ralph guard`.

use std::io::Read;

use ralph_core::Result;
use ralph_guard::{MAX_REPLY_BYTES, Sed};
use serde_json::json;

use crate::terminal;

pub(crate) fn run(as_json: bool) -> Result<u8> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MAX_REPLY_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    let reply = String::from_utf8_lossy(&bytes);
    let (command, refusal) = (
        ralph_guard::command_in(&reply).ok(),
        ralph_guard::judge(&reply, Sed::NATIVE)
            .err()
            .map(|refusal| refusal.to_string()),
    );
    if as_json {
        terminal::line(&json!({ "verdict": if refusal.is_some() { "refuse" } else { "run" }, "command": command, "reason": refusal }).to_string());
    } else {
        terminal::say(&refusal.map_or_else(
            || format!("run: {}", command.unwrap_or_default()),
            |reason| format!("refuse: {reason}"),
        ));
    }
    Ok(0)
}
