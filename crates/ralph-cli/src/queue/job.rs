//! The supervisor's handle on the process of one run.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};

use ralph_core::{Event, Record, Result};

use super::turn::Turn;
use crate::{daemon, machine};

pub(super) struct Job {
    pub intent: PathBuf,
    pub process: Child,
}

/// Which of a run's events the user sees.
#[derive(Clone, Copy)]
pub(super) enum ShownEvents {
    All,
    /// For runs that work at the same time: only the main events, each with the intent's name.
    Milestones,
}

impl Job {
    pub(super) fn start(turn: &Turn, shown: ShownEvents) -> Result<Self> {
        let turn_json = serde_json::to_string(turn).map_err(std::io::Error::other)?;
        let stdout = match shown {
            ShownEvents::All => Stdio::inherit(),
            ShownEvents::Milestones => Stdio::piped(),
        };
        let mut process = machine::silent_command(std::env::current_exe()?)
            .args(["--turn", &turn_json])
            .args(machine::own_arguments())
            .stdout(stdout)
            .stderr(Stdio::inherit())
            .spawn()?;
        let intent = turn.entry.intent.clone();
        if let Some(pipe) = process.stdout.take() {
            let name = intent
                .file_prefix()
                .unwrap_or_default()
                .display()
                .to_string();
            std::thread::spawn(move || forward_milestones(pipe, &name));
        }
        Ok(Self { intent, process })
    }
}

fn forward_milestones(pipe: ChildStdout, intent_name: &str) {
    for Record { time, event } in daemon::read_records(pipe) {
        if let Some(event) = to_milestone(event, intent_name)
            && let Ok(line) = serde_json::to_string(&Record { time, event })
        {
            let _ = writeln!(std::io::stdout(), "{line}");
        }
    }
}

fn to_milestone(event: Event, intent_name: &str) -> Option<Event> {
    let text = match event {
        // `--detach` waits for this event.
        Event::Started { .. } => return Some(event),
        Event::Step { title, .. } => title,
        Event::Warning { text } => format!("warning: {text}"),
        Event::Failed { message, .. } => format!("failed: {message}"),
        Event::Finished { status, headline } => format!("{}: {headline}", status.name()),
        _ => return None,
    };
    Some(Event::Note {
        text: format!("{intent_name}: {text}"),
    })
}

#[cfg(test)]
mod tests {
    use ralph_core::Status;

    use super::*;

    #[test]
    fn a_milestone_names_its_intent_and_other_events_are_dropped() {
        let note = |text: &str| Event::Note { text: text.into() };
        let finished = Event::Finished {
            status: Status::Done,
            headline: "1 verified".into(),
        };
        let table = [
            (finished, Some(note("greet: done: 1 verified"))),
            (
                Event::Warning {
                    text: "slow".into(),
                },
                Some(note("greet: warning: slow")),
            ),
            (note("Installing"), None),
            (Event::Writing { tokens: 5 }, None),
        ];
        for (event, expected) in table {
            assert_eq!(to_milestone(event, "greet"), expected);
        }
    }
}
