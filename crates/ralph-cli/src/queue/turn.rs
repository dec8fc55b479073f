//! The process that the supervisor starts for one run.

use std::time::Duration;

use ralph_core::{Project, Result, Run, Settings, Status};
use serde::{Deserialize, Serialize};

use super::file::{Entry, Outcome, Queue};
use crate::args::RunFlags;
use crate::on_finish::{self, Ended};
use crate::{daemon, exit_code, settings};

/// What the supervisor tells the process, as JSON in the flag `--turn`.
#[derive(Serialize, Deserialize)]
pub(super) struct Turn {
    pub entry: Entry,
    /// This run's share of `--max-time`.
    #[serde(rename = "time")]
    pub time_limit: Option<Duration>,
    /// With `--stack`, the name of the run that this one starts from.
    #[serde(rename = "below")]
    pub base_run: Option<String>,
    /// The run has had its turn, and gets another from the time that is left over.
    pub is_spare_time: bool,
}

/// Does the run that `turn_json` names, and records its outcome in the queue.
pub(crate) fn take_turn(project: &Project, flags: RunFlags, turn_json: &str) -> Result<u8> {
    let turn: Turn = serde_json::from_str(turn_json).map_err(std::io::Error::other)?;
    let result = daemon::serve(project.environment(), prepare_run(project, flags, &turn));
    if let Ok(run) = &result {
        on_finish::run_command(project, Ended::Run(run));
    }
    let code = exit_code::for_run(&result);
    // If the whole queue was stopped, the entry must stay queued. Only the supervisor knows whether it was.
    if code != exit_code::STOPPED {
        Queue::for_project(project).record_outcome(&turn.entry.intent, &to_outcome(result))?;
    }
    Ok(code)
}

fn prepare_run(repository: &Project, flags: RunFlags, turn: &Turn) -> Result<(Project, Settings)> {
    let mut project = turn.entry.open_project(repository)?;
    let flags = RunFlags {
        max_time: turn.time_limit,
        ..flags
    };
    let mut settings = settings::resolve(&project, &flags)?;

    // If the previous run reached the server, the address is right, so an outage is worth waiting out.
    let entries = Queue::for_project(repository).entries()?;
    let last_ended = entries
        .iter()
        .rfind(|entry| entry.has_ended() && !entry.has_no_news);
    settings.waits_for_server = last_ended.is_some_and(|entry| entry.run_name().is_some());
    settings.retries_disagreements = turn.is_spare_time;

    if turn.base_run.is_some() {
        let base_run = repository
            .clone()
            .with_run(turn.base_run.clone())
            .runs()
            .latest()?;
        project = project.stacked_on(&base_run)?;
    }
    Ok((project, settings))
}

fn to_outcome(result: Result<Run>) -> Outcome {
    match result {
        Ok(run) => Outcome::of_run(&run),
        Err(error) => Outcome {
            status: Status::Failed,
            note: format!("{error}. {}", error.hint),
            feature: None,
        },
    }
}
