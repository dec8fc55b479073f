//! `ralph start`, `resume` and `revise`. Each runs twice: in the
//! foreground, and again as the daemon that does the work.

use std::path::{Path, PathBuf};

use ralph_core::{Error, Project, Result, SavedIntent, Status};

use crate::args::{RunFlags, StartArgs};
use crate::daemon::{self, AfterStart, Role};
use crate::on_finish::{self, Ended};
use crate::{exit_code, machine, settings, stdin, terminal, view};

pub(super) fn start(project: &Project, flags: &RunFlags, role: Role) -> Result<u8> {
    match role {
        Role::Foreground => daemon::follow_run(
            project,
            machine::own_arguments(),
            AfterStart::from_flags(flags),
        ),
        Role::Daemon => Ok(run_as_daemon(project, flags)),
    }
}

fn run_as_daemon(project: &Project, flags: &RunFlags) -> u8 {
    let prepared = settings::resolve(project, flags).map(|settings| (project.clone(), settings));
    let result = daemon::serve(project.environment(), prepared);
    if let Ok(run) = &result {
        on_finish::run_command(project, Ended::Run(run));
        machine::notify(&format!("Ralph: {}", run.status.name()), &run.headline());
    }
    exit_code::for_run(&result)
}

pub(super) fn resume(project: &Project, flags: &RunFlags, role: Role) -> Result<u8> {
    let mut unfinished = project.runs().all()?;
    unfinished.retain(|run| !run.status.is_finished() && !run.git.cleaned);
    let latest_idle = unfinished.iter().rfind(|run| run.pid.is_none());
    let Some(run) = latest_idle.or(unfinished.last()) else {
        return Err(Error::setup(
            "there is no unfinished run to resume",
            "Begin one with `ralph start`, or ask for a change with `ralph revise`.",
        ));
    };
    start(&project.for_run(run), flags, role)
}

pub(super) fn revise(
    project: &Project,
    feedback: &str,
    flags: &RunFlags,
    role: Role,
) -> Result<u8> {
    let run = match role {
        Role::Foreground if stdin::is_dash(Path::new(feedback)) => {
            let input = stdin::read_to_end("the feedback")?;
            let revised = ralph_core::revise_from_input(project, &input)?;
            if let Some(note) = &revised.note {
                terminal::say(note);
            }
            if !revised.has_new_work {
                terminal::say(&format!(
                    "Nothing to revise. {}",
                    view::status_line(&revised.run)
                ));
                return Ok(exit_code::for_unchanged(revised.run.status));
            }
            revised.run
        }
        Role::Foreground => ralph_core::revise(project, feedback)?,
        // The foreground has stored the feedback already.
        Role::Daemon => project.runs().latest()?,
    };
    if run.status == Status::Running {
        let text =
            "The run is in progress, and will work on this next. Follow it with `ralph logs -f`.";
        terminal::say(&view::aim_hints(project, &run.feature, text));
        return Ok(exit_code::SUCCESS);
    }
    start(&project.for_run(&run), flags, role)
}

/// The daemon has no standard input. So the intent is saved as a file, whose path takes the place of `-`.
pub(super) fn start_from_stdin(project: &Project, args: &StartArgs) -> Result<u8> {
    let file = &only_intent(stdin::save_intents(project)?)?.path;
    let intents: Vec<PathBuf> = args
        .intents
        .iter()
        .map(|path| replace_dash(path, file))
        .collect();
    let arguments = machine::own_arguments()
        .iter()
        .map(|argument| replace_dash(Path::new(argument), file).into_os_string())
        .collect();
    let project = with_intents(project.clone(), &intents, args)?;
    daemon::follow_run(&project, arguments, AfterStart::from_flags(&args.flags))
}

/// The project whose intent is `files`, and the text of `-m`. With neither, it is the nearest `intent.md`.
pub(super) fn with_intents(here: Project, files: &[PathBuf], args: &StartArgs) -> Result<Project> {
    let mut intents = files.to_vec();
    if let Some(text) = &args.message {
        intents.push(ralph_core::save_typed(&here, text)?);
    }
    Project::open(here.environment().clone(), &intents)
}

fn only_intent(mut saved: Vec<Result<SavedIntent>>) -> Result<SavedIntent> {
    if saved.len() > 1 {
        return Err(Error::setup(
            format!(
                "standard input holds {} issues, and a run takes one",
                saved.len()
            ),
            "Pipe them to `ralph queue add -`, then run `ralph queue start`.",
        ));
    }
    saved.pop().unwrap_or_else(|| {
        Err(Error::setup(
            "standard input holds an empty list",
            "Pipe in one issue, or a text.",
        ))
    })
}

fn replace_dash(path: &Path, file: &Path) -> PathBuf {
    if stdin::is_dash(path) {
        file.to_owned()
    } else {
        path.to_owned()
    }
}
