//! Turns events and runs into text for the terminal. The text is coloured, and safe to print.

mod activity;
mod details;
mod event;
mod format;
mod gate;
mod hints;
mod intent;
mod live;
mod next_commands;
mod one_screen;
mod stat;
mod summary;
mod test_counts;

pub(crate) use details::event_details;
pub(crate) use event::{describe_event, plain_lines};
pub(crate) use format::{command_table, format_duration, indent};
pub(crate) use gate::describe_failed_checkpoint;
pub(crate) use hints::aim_hints;
pub(crate) use intent::describe_intent;
pub(crate) use live::LiveView;
pub(crate) use next_commands::next_commands;
pub(crate) use stat::format_stat;
pub(crate) use summary::{command_to_open_app, run_summary, run_summary_for_screen, status_line};
pub(crate) use test_counts::TestCounts;
