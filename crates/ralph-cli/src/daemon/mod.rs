//! A run works in a background process, the daemon, so that it survives a closed terminal.
//!
//! The command that the user typed starts Ralph again with `--as-daemon`. The daemon writes its events to standard
//! output as JSON lines, and the command shows them.

mod follow;
mod serve;

use std::io::{BufRead, BufReader, Read};

use ralph_core::Record;

pub(crate) use follow::{AfterStart, follow_run, start_and_show_events};
pub(crate) use serve::serve;

/// Which of the two processes this is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// The command that the user typed.
    Foreground,
    Daemon,
}

/// The events that a daemon writes to `pipe`, until it closes. Other lines are skipped.
pub(crate) fn read_records(pipe: impl Read) -> impl Iterator<Item = Record> {
    BufReader::new(pipe)
        .lines()
        .map_while(Result::ok)
        .filter_map(|line| serde_json::from_str(&line).ok())
}
