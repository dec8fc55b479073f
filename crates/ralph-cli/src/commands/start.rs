//! `ralph start`, `resume` and `revise`.

use std::path::{Path, PathBuf};

use ralph_core::{Error, Project, Result, Status};

use crate::args::RunFlags;
use crate::{daemon, input, settings, terminal};

pub(crate) fn start(project: Project, flags: RunFlags, as_daemon: bool) -> Result<u8> {
    if as_daemon {
        let launch =
            settings::resolve(&project, &flags).map(|settings| (project.clone(), settings));
        let ending = daemon::serve(project.environment(), launch);
        ending
            .iter()
            .for_each(|run| super::status::hand_to_user(&project, Some(run)));
        ending.iter().for_each(|run| {
            crate::machine::notify(&format!("Ralph: {}", run.status.name()), &run.headline())
        });
        return Ok(daemon::exit_code(&ending));
    }
    daemon::follow(
        &project,
        std::env::args_os().skip(1).collect(),
        flags.detach,
    )
}

pub(crate) fn resume(project: &Project, flags: RunFlags, as_daemon: bool) -> Result<u8> {
    let mut unfinished = project.runs().all()?;
    unfinished.retain(|run| !run.status.is_finished() && !run.cleaned);
    let run = unfinished
        .into_iter()
        .max_by_key(|run| run.pid.is_none())
        .ok_or_else(|| {
            Error::setup(
                "there is no unfinished run to resume",
                "Begin one with `ralph start`, or ask for a change with `ralph revise`.",
            )
        })?;
    start(project.for_run(&run), flags, as_daemon)
}

pub(crate) fn revise(
    project: &Project,
    feedback: &str,
    flags: RunFlags,
    as_daemon: bool,
) -> Result<u8> {
    let run = if as_daemon {
        project.runs().latest()?
    } else {
        ralph_core::revise(project, feedback)?
    };
    if run.status == Status::Running {
        terminal::say("The run is alive, and takes this up next. Follow it with `ralph logs -f`.");
        return Ok(0);
    }
    start(project.for_run(&run), flags, as_daemon)
}

/// The daemon has no standard input, so it is given the file that holds what came there.
pub(crate) fn from_input(project: &Project, intents: &[PathBuf], flags: &RunFlags) -> Result<u8> {
    let saved = input::save(project)?;
    let [file] = saved.as_slice() else {
        let message = format!(
            "standard input holds {} issues, and a run takes one",
            saved.len()
        );
        return Err(Error::setup(
            message,
            "Pipe them to `ralph queue add -`, then run `ralph queue start`.",
        ));
    };
    let named = |path: &Path| {
        if input::is_dash(path) {
            file.clone()
        } else {
            path.to_owned()
        }
    };
    let intents: Vec<PathBuf> = intents.iter().map(|path| named(path)).collect();
    let arguments = std::env::args_os()
        .skip(1)
        .map(|word| named(word.as_ref()).into_os_string());
    daemon::follow(
        &Project::open(project.environment().clone(), &intents)?,
        arguments.collect(),
        flags.detach,
    )
}
