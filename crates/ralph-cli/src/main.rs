//! The `ralph` binary. It reads the arguments and the environment, and hands them to one command.

mod args;
mod bench_results;
mod commands;
mod daemon;
mod exit_code;
mod machine;
mod model_server;
mod now;
mod on_finish;
mod page;
mod parse;
mod queue;
mod report;
mod settings;
mod status_json;
mod stdin;
mod terminal;
mod ui;
mod view;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use ralph_core::{Environment, Error, Result};

use args::Arguments;

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(code) => ExitCode::from(code),
        Err(error) => {
            terminal::print_error(&error.message, &error.hint);
            ExitCode::from(error.exit_code())
        }
    }
}

fn run(arguments: Arguments) -> Result<u8> {
    let environment = read_environment()?;
    start_logging(&environment);
    commands::dispatch(arguments, &environment)
}

/// The libraries never read the process's environment. They get this copy of it.
fn read_environment() -> Result<Environment> {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    let home =
        std::env::home_dir().ok_or_else(|| Error::setup("there is no home folder", "Set HOME."))?;
    let mut environment = Environment {
        folder: std::env::current_dir()?,
        data: home.join(".local/share/ralph"),
        home,
        variables,
    };
    if let Some(data_home) = environment.variable("XDG_DATA_HOME").map(PathBuf::from)
        && data_home.is_absolute()
    {
        environment.data = data_home.join("ralph");
    }
    Ok(environment)
}

fn start_logging(environment: &Environment) {
    let level = environment
        .variable("RALPH_LOG")
        .and_then(|level| level.parse().ok())
        .unwrap_or(tracing::Level::WARN);
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(level)
        .init();
}
