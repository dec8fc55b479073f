//! Ralph's behaviour, through the binary and a scripted server on the loopback.

#![expect(clippy::unwrap_used, clippy::disallowed_methods, reason = "tests")]

mod adapter;
mod agreement;
mod bench;
mod cheats;
mod commands;
mod conversation;
mod costs;
mod crashes;
mod daemon;
mod discover;
mod edits;
mod formats;
mod gate;
mod guarding;
mod handover;
mod input;
mod installs;
mod languages;
mod large;
mod morning;
mod pages;
mod parallel;
mod queue;
mod reading;
mod real_servers;
mod report;
mod reports;
mod repositories;
mod runners;
mod scoring;
mod servers;
mod services;
mod set_up;
mod stranger;
mod support;
mod the_loop;
mod tool_calls;
mod toolchains;
mod users_work;
mod verdicts;
mod verified;
