//! One module for each command. A command returns its exit code.

mod accept;
mod bench;
mod check;
mod clean;
mod diff;
mod discover;
mod doctor;
mod drop;
mod guard;
mod locate;
mod logs;
mod manual;
mod merge;
mod model;
mod queue;
mod report;
mod start;
mod status;
mod steer;
mod stop;
mod trust;
mod ui;
mod welcome;

use std::cell::OnceCell;
use std::path::PathBuf;

use ralph_core::{Environment, Project, Result};

use crate::args::{Arguments, Command, StartArgs, WhichRun};
use crate::daemon::Role;
use crate::{stdin, view};

/// Whether a command prints for a person or for a program.
#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    Json,
}

impl Format {
    fn from_json_flag(json: bool) -> Self {
        if json { Self::Json } else { Self::Text }
    }
}

pub(crate) fn dispatch(arguments: Arguments, environment: &Environment) -> Result<u8> {
    let open = ProjectOpener {
        environment,
        named_run: OnceCell::new(),
    };
    run_command(arguments, &open).map_err(|mut error| {
        if let Some((project, name)) = open.named_run.get() {
            error.hint = view::aim_hints(project, name, &error.hint);
        }
        error
    })
}

fn run_command(arguments: Arguments, open: &ProjectOpener) -> Result<u8> {
    let role = if arguments.as_daemon {
        Role::Daemon
    } else {
        Role::Foreground
    };
    let Some(command) = arguments.command else {
        return welcome::run(&open.checkout()?);
    };
    match command {
        Command::Discover(args) => discover::run(&open.here()?, &args),
        Command::Start(args) => dispatch_start(open, &args, role),
        Command::Resume { which, flags } => start::resume(&open.for_run(&which)?, &flags, role),
        Command::Revise { text, which, flags } => {
            start::revise(&open.for_run(&which)?, &text.join(" "), &flags, role)
        }
        Command::Accept { numbers, which } => accept::run(&open.for_run(&which)?, &numbers),
        Command::Ui(args) => ui::run(&open.checkout()?, &args),
        Command::Drop(args) => drop::run(&open.for_run(&args.which)?, &args),
        Command::Queue { command } => {
            queue::run(&open.here()?, command, role, arguments.turn.as_deref())
        }
        Command::Runs { json } => {
            status::list_runs(&open.checkout()?, Format::from_json_flag(json))
        }
        Command::Status {
            which, json: true, ..
        } => status::print_json(&open.for_run(&which)?),
        Command::Status { which, full, .. } => status::show_run(&open.for_run(&which)?, full),
        Command::Logs(args) => logs::run(&open.for_run(&args.which)?, &args),
        Command::Stop { which } if which.run.is_none() => stop::stop_all(&open.here()?),
        Command::Stop { which } => stop::stop_one(&open.for_run(&which)?),
        Command::Steer { which, text } => steer::run(&open.for_run(&which)?, &text.join(" ")),
        Command::Diff(args) => diff::run(&open.for_run(&args.which)?, &args),
        Command::Merge(args) if args.all => merge::merge_all(&open.checkout()?, &args),
        Command::Merge(args) => merge::merge_one(&open.for_run(&args.which)?, &args),
        Command::Clean(args) => clean::run(&open.for_run(&args.which)?, &args),
        Command::Report(args) if args.all => report::report_all(&open.checkout()?, &args),
        Command::Report(args) => report::report_one(&open.for_run(&args.which)?, &args),
        Command::Check(args) => check::run(&open.with_intents(&args.intents)?, &args),
        Command::Locate { intents, json } => {
            locate::run(&open.with_intents(&intents)?, Format::from_json_flag(json))
        }
        Command::Bench(args) => bench::run(&open.here()?, &args),
        Command::Trust => trust::run(&open.here()?),
        Command::Guard { json } => guard::run(Format::from_json_flag(json)),
        Command::Doctor(flags) => doctor::run(&open.here()?, &flags),
        Command::Model { server, command } => model::run(&open.here()?, server, command),
        Command::Completions { shell } => manual::print_completions(shell),
        Command::Man { markdown: true } => manual::print_markdown(),
        Command::Man { markdown: false } => manual::print_man_page(),
    }
}

fn dispatch_start(open: &ProjectOpener, args: &StartArgs, role: Role) -> Result<u8> {
    if args.intents.iter().any(|path| stdin::is_dash(path)) {
        return start::start_from_stdin(&open.here()?, args);
    }
    let project = if args.intents.is_empty() {
        open.checkout()?
    } else {
        welcome::refuse_a_sentence(&args.intents)?;
        open.here()?
    };
    start::start(
        &start::with_intents(project, &args.intents, args)?,
        &args.flags,
        role,
    )
}

/// The ways in which a command finds its project.
struct ProjectOpener<'a> {
    environment: &'a Environment,
    /// The run that `--run` has named. An error's hint names it too.
    named_run: OnceCell<(Project, String)>,
}

impl ProjectOpener<'_> {
    /// The project around the current folder, with its nearest `intent.md`.
    fn here(&self) -> Result<Project> {
        self.with_intents(&[])
    }

    fn with_intents(&self, intents: &[PathBuf]) -> Result<Project> {
        Project::open(self.environment.clone(), intents)
    }

    /// The user's own checkout, even if the command was typed in a run's worktree.
    fn checkout(&self) -> Result<Project> {
        let (checkout, _) = self.here()?.main_checkout()?;
        Ok(checkout)
    }

    /// The checkout, narrowed to the run that `--run` names, or else to the run in whose worktree the user is.
    fn for_run(&self, which: &WhichRun) -> Result<Project> {
        let (checkout, run_of_worktree) = self.here()?.main_checkout()?;
        if let Some(name) = &which.run {
            let _ = self.named_run.set((checkout.clone(), name.clone()));
        }
        Ok(checkout.with_run(which.run.clone().or(run_of_worktree)))
    }
}
