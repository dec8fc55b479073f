//! Runs the user's `on_finish` command, with a status as JSON on its standard input.

use std::io::{Seek, Write};

use ralph_core::{Project, Result, Run};

use crate::{machine, settings, status_json};

/// What has ended.
pub(crate) enum Ended<'a> {
    /// The command gets this run's status.
    Run(&'a Run),
    /// The command gets an array with the status of every run.
    Queue,
}

/// A failure is only logged, so that it cannot change the exit code of the run.
pub(crate) fn run_command(project: &Project, ended: Ended) {
    if let Err(error) = spawn_command(project, ended) {
        tracing::warn!("on_finish was not run: {error}");
    }
}

fn spawn_command(project: &Project, ended: Ended) -> Result<()> {
    let Some(command) = settings::on_finish_command(project)? else {
        return Ok(());
    };
    let status = match ended {
        Ended::Run(run) => status_json::for_run(project, run),
        Ended::Queue => status_json::for_all_runs(project)?,
    };
    // With a pipe in place of a file, Ralph would have to wait for the command to read it.
    let mut input = tempfile::tempfile()?;
    writeln!(input, "{status}")?;
    input.rewind()?;
    machine::silent_command("sh")
        .args(["-c", &command])
        .stdin(input)
        .spawn()?;
    Ok(())
}
