//! Parses what a model wrote, and judges the shell commands in it.
//!
//! This crate runs nothing and opens no file. Start at [`Reply::parse`] for replies, and at
//! [`approve`] for commands.

mod call;
mod prose;
mod refusal;
mod repeats;
mod reply;
mod shell;

pub use call::Call;
pub use refusal::Refusal;
pub use repeats::{Admission, RepeatDetector};
pub use reply::{
    Action, Block, Placement, Reply, find_call_syntax_error, is_patch, looks_like_path,
    strip_thinking,
};
pub use shell::{Approved, SedDialect, TMP, approve};

/// The longest reply that is read. A full 128k window holds about half of this.
pub const MAX_REPLY_BYTES: usize = 1 << 20;

/// Finds the command in a model's reply and judges it.
pub fn approve_reply(reply: &str, sed: SedDialect) -> Result<Approved, Refusal> {
    approve(&find_command(reply)?, sed)
}

/// The command in a reply, without the sentences, thinking, fences, prompt signs or tool call
/// around it.
pub fn find_command(reply: &str) -> Result<String, Refusal> {
    if reply.len() > MAX_REPLY_BYTES {
        return Err(Refusal::new(
            "the reply is longer than 1 MiB",
            "Send one short command",
        ));
    }
    reply::extract_command(reply)
}
