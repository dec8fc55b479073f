//! The `ralph` binary: arguments, the daemon, the terminal and the report.

mod args;
mod commands;
mod daemon;
mod input;
mod machine;
mod night;
mod queue_file;
mod report;
mod settings;
mod terminal;
mod test_needs;
mod trust;
mod view;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use commands::merge::Manner;
use ralph_core::{Environment, Error, Project, Result};

use args::{Arguments, Command, ModelCommand, Which};

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = environment().and_then(|environment| {
        let level = environment
            .variable("RALPH_LOG")
            .and_then(|level| level.parse().ok())
            .unwrap_or(tracing::Level::WARN);
        tracing_subscriber::fmt()
            .with_writer(std::io::stderr)
            .with_max_level(level)
            .init();
        dispatch(arguments, environment)
    });
    ExitCode::from(outcome.unwrap_or_else(|error| {
        terminal::error(&error.message, &error.hint);
        error.exit_code()
    }))
}

fn dispatch(arguments: Arguments, environment: Environment) -> Result<u8> {
    let project = |intents: &[PathBuf]| Project::open(environment.clone(), intents);
    // A person who mends a run in its worktree types the next command there.
    let checkout = || Ok::<_, Error>(project(&[])?.out_of_a_worktree()?.0);
    let aimed = |which: Which| {
        let (checkout, here) = project(&[])?.out_of_a_worktree()?;
        Ok::<_, Error>(checkout.aimed_at(which.run.or(here)))
    };
    match arguments.command {
        Command::Discover {
            idea,
            answers,
            model,
        } => commands::discover::run(&project(&[])?, &idea.join(" "), answers.as_deref(), model),
        Command::Start { intents, flags } if intents.iter().any(|path| input::is_dash(path)) => {
            commands::start::from_input(&project(&[])?, &intents, &flags)
        }
        Command::Start { intents, flags } => {
            let project = if intents.is_empty() {
                checkout()?
            } else {
                project(&intents)?
            };
            commands::start::start(project, flags, arguments.as_daemon)
        }
        Command::Resume { which, flags } => {
            commands::start::resume(&aimed(which)?, flags, arguments.as_daemon)
        }
        Command::Revise { text, which, flags } => {
            commands::start::revise(&aimed(which)?, &text.join(" "), flags, arguments.as_daemon)
        }
        Command::Drop {
            commit,
            no_sandbox,
            which,
        } => commands::handover::drop(&aimed(which)?, &commit, no_sandbox),
        Command::Queue { command } => {
            let turn = arguments
                .turn
                .map(|turn| serde_json::from_str(&turn))
                .transpose()
                .map_err(std::io::Error::other)?;
            commands::queue::run(&project(&[])?, command, arguments.as_daemon, turn)
        }
        Command::Runs { json } => commands::status::list(&checkout()?, json),
        Command::Status { which, json } => commands::status::run(&aimed(which)?, json),
        Command::Logs {
            which,
            follow,
            json,
            full,
        } => commands::logs::run(&aimed(which)?, follow, json, full),
        Command::Stop {
            which: Which { run: None },
        } => daemon::stop_all(&project(&[])?),
        Command::Stop { which } => daemon::stop_one(&aimed(which)?),
        Command::Steer { which, text } => {
            commands::handover::steer(&aimed(which)?, &text.join(" "))
        }
        Command::Diff { stat, which } => commands::handover::diff(&aimed(which)?, stat),
        Command::Merge {
            squash,
            all: true,
            no_sandbox,
            ..
        } => commands::merge::all(&checkout()?, Manner { squash, no_sandbox }),
        Command::Merge {
            squash,
            which,
            no_sandbox,
            ..
        } => commands::merge::one(&aimed(which)?, Manner { squash, no_sandbox }),
        Command::Clean { which, force } => commands::handover::clean(&aimed(which)?, force),
        Command::Report {
            markdown: true,
            which,
            ..
        } => report::markdown::print(&aimed(which)?),
        Command::Report {
            all: true, output, ..
        } => {
            terminal::say(
                &report::all::write(&checkout()?, output)?
                    .display()
                    .to_string(),
            );
            Ok(0)
        }
        Command::Report { which, output, .. } => report::write(&aimed(which)?, output),
        Command::Check {
            intents,
            no_sandbox,
            json,
        } => commands::check::run(&project(&intents)?, no_sandbox, json),
        Command::Locate { intents, json } => commands::locate::run(&project(&intents)?, json),
        Command::Bench { flags } => commands::bench::run(&project(&[])?, &flags),
        Command::Trust => trust::allow(&project(&[])?),
        Command::Guard { json } => commands::guard::run(json),
        Command::Doctor { model } => commands::doctor::run(&project(&[])?, model),
        Command::Model {
            server,
            command: ModelCommand::List,
        } => commands::model::list(&project(&[])?, server),
        Command::Model {
            server,
            command: ModelCommand::Pull { name },
        } => commands::model::pull(&project(&[])?, server, &name),
        Command::Completions { shell } => commands::manual::completions(shell),
        Command::Man { markdown } => commands::manual::page(markdown),
    }
}

fn environment() -> Result<Environment> {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        .collect();
    let home =
        std::env::home_dir().ok_or_else(|| Error::setup("there is no home folder", "Set HOME."))?;
    let mut environment = Environment {
        folder: std::env::current_dir()?,
        data: PathBuf::new(),
        home,
        variables,
    };
    let shared = environment
        .variable("XDG_DATA_HOME")
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute());
    environment.data = shared
        .unwrap_or_else(|| environment.home.join(".local/share"))
        .join("ralph");
    Ok(environment)
}
