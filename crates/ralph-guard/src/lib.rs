//! Parses what a model wrote, and judges the shell commands in it.
//!
//! This crate runs nothing and opens no file. Start at [`Reply::read`] for replies, and at
//! [`approve`] for commands.

mod call;
mod pivot;
mod prose;
mod refusal;
mod reply;
mod shell;

pub use call::Call;
pub use pivot::{Admitted, Pivot};
pub use refusal::Refusal;
pub use reply::{
    Action, Block, Placement, Reply, fault_in_a_call, is_patch, looks_like_path, strip_thinking,
};
pub use shell::{Approved, Sed, TMP, approve};

/// The longest reply that is read. A full 128k window holds about half of this.
pub const MAX_REPLY_BYTES: usize = 1 << 20;

/// Finds the command in a model's reply and judges it.
pub fn judge(reply: &str, sed: Sed) -> Result<Approved, Refusal> {
    approve(&command_in(reply)?, sed)
}

/// The command in a reply, without the sentences, thinking, fences, prompt signs or tool call
/// around it.
pub fn command_in(reply: &str) -> Result<String, Refusal> {
    if reply.len() > MAX_REPLY_BYTES {
        return Err(Refusal::new(
            "the reply is longer than 1 MiB",
            "Send one short command",
        ));
    }
    reply::extract_command(reply)
}
