//! Turns a block of examples into jobs, and runs them in order.

use std::time::{Duration, Instant};

use ralph_sandbox::{Ending, Outcome};

use crate::checks::sandbox::services::Services;
use crate::clock::millis;
use crate::code::start;
use crate::{Example, ExampleBlock, Result};

const SESSION_RUNNER: &str = include_str!("session.py");
/// After one example has run out of time, the rest of its block get only this long. They may loop for ever too.
const TIME_AFTER_A_TIMEOUT: Duration = Duration::from_secs(2);
/// In a job of several examples, this and an exit status follow each example's output.
const END_MARKER: &str = "\n\u{1e}ended with ";

/// Runs one script in the sandbox, within a time limit.
type RunJob<'a> = dyn FnMut(&str, Duration) -> Result<Outcome> + 'a;

/// What an example gave. Its output is not masked yet.
pub(super) struct TimedOutcome {
    pub outcome: Outcome,
    pub millis: u64,
}

pub(super) struct BlockRunner {
    /// Starts the project's own server, for a block that calls a server and starts none.
    pub start_command: Option<String>,
    pub services: Services,
    /// The limit for one example.
    pub time: Duration,
}

impl BlockRunner {
    /// Returns one outcome for each example of `block`.
    pub(super) fn run(&self, block: &ExampleBlock, job: &mut RunJob) -> Result<Vec<TimedOutcome>> {
        let examples = &block.examples;
        let has_several = examples.len() > 1;
        let calls_a_server = examples.iter().any(|one| called_port(one).is_some());
        if has_several && examples.iter().any(starts_a_server) {
            self.run_as_one_job(examples, None, job)
        } else if calls_a_server && self.start_command.is_some() {
            self.run_as_one_job(examples, self.start_command.as_deref(), job)
        } else if has_several && !self.services.is_empty() {
            self.run_as_one_job(examples, None, job)
        } else {
            self.run_as_separate_jobs(examples, job)
        }
    }

    fn run_as_separate_jobs(
        &self,
        examples: &[Example],
        job: &mut RunJob,
    ) -> Result<Vec<TimedOutcome>> {
        let mut time = self.time;
        let mut outcomes = Vec::new();
        for example in examples {
            let began = Instant::now();
            let outcome = self.services.run_beside(&script_for(example), time, job)?;
            if outcome.ending == Ending::TooSlow {
                time = time.min(TIME_AFTER_A_TIMEOUT);
            }
            outcomes.push(TimedOutcome {
                outcome,
                millis: millis(began.elapsed()),
            });
        }
        Ok(outcomes)
    }

    /// A server ends with its job, so the examples that call it must share that job.
    fn run_as_one_job(
        &self,
        examples: &[Example],
        start_command: Option<&str>,
        job: &mut RunJob,
    ) -> Result<Vec<TimedOutcome>> {
        let script = joined_script(examples, start_command, self.time);
        let began = Instant::now();
        let whole = self.services.run_beside(&script, self.time * 2, job)?;
        let mut outcomes: Vec<TimedOutcome> = split_outcome(examples, &whole)
            .into_iter()
            .map(|outcome| TimedOutcome { outcome, millis: 0 })
            .collect();
        if let Some(first) = outcomes.first_mut() {
            first.millis = millis(began.elapsed());
        }
        Ok(outcomes)
    }
}

fn script_for(example: &Example) -> String {
    if example.is_doctest {
        shell_words::join(["python3", "-c", SESSION_RUNNER, &example.command])
    } else {
        example.command.clone()
    }
}

/// Whether the example puts a process in the background.
fn starts_a_server(example: &Example) -> bool {
    let mut words = example.command.split_whitespace();
    !example.is_doctest && words.any(|word| word.ends_with('&') && !word.ends_with("&&"))
}

fn called_port(example: &Example) -> Option<u16> {
    if example.is_doctest || starts_a_server(example) {
        return None;
    }
    start::port_in(&example.command)
}

/// One script for all `examples`. It waits for the server before the first example that calls it.
fn joined_script(examples: &[Example], start_command: Option<&str>, time: Duration) -> String {
    let mut script = String::new();
    let mut has_server = start_command.is_some();
    let mut has_waited = false;
    for (number, example) in examples.iter().enumerate() {
        if has_server
            && !has_waited
            && let Some(port) = called_port(example)
        {
            script += &wait_for_server(start_command, port, time);
            has_waited = true;
        }
        has_server |= starts_a_server(example);
        let file = format!("\"$TMPDIR/output-{number}\"");
        let command = shell_words::quote(&script_for(example)).into_owned();
        script += &format!(
            "bash -c {command} >{file} 2>&1; status=$?; cat {file}; echo '{END_MARKER}'$status\n"
        );
    }
    script
}

/// A script that runs `start_command`, if there is one, and waits a while for `port` to open.
/// If the port stays shut, what the server printed becomes part of the next example's output.
fn wait_for_server(start_command: Option<&str>, port: u16, time: Duration) -> String {
    let mut script = String::new();
    let mut seconds = time.as_secs().min(3);
    if let Some(command) = start_command {
        let command = shell_words::quote(command);
        script += &format!("PORT={port} bash -c {command} >\"$TMPDIR/service\" 2>&1 &\n");
        seconds = time.as_secs() / 2;
    }
    script += &format!(
        "until (: </dev/tcp/localhost/{port}) 2>/dev/null; do\n\
         [ $SECONDS -lt {seconds} ] || {{ cat \"$TMPDIR/service\" 2>/dev/null; break; }}; sleep 0.05\ndone\n"
    );
    script
}

/// Splits the outcome of a `joined_script` into one for each example.
fn split_outcome(examples: &[Example], whole: &Outcome) -> Vec<Outcome> {
    let ending_if_cut_off = match whole.ending {
        Ending::Exited(0) => Ending::Exited(1),
        other => other,
    };
    let mut rest = whole.output.as_str();
    let mut outcomes = Vec::new();
    for example in examples {
        let (mut output, after_marker) = rest.split_once(END_MARKER).unwrap_or((rest, ""));
        let (status, after_status) = after_marker.split_once('\n').unwrap_or_default();
        rest = after_status;
        // What a server prints is not compared.
        if example.command.trim_end().ends_with('&') {
            output = &example.expected;
        }
        outcomes.push(Outcome {
            ending: status.parse().map_or(ending_if_cut_off, Ending::Exited),
            output: output.to_owned(),
        });
    }
    outcomes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example(command: &str) -> Example {
        Example {
            command: command.to_owned(),
            ..Example::default()
        }
    }

    #[test]
    fn only_a_background_process_is_a_server() {
        let table = [
            ("node app.js &", true),
            ("node app.js& sleep 1", true),
            ("make && ./app", false),
            ("./app 2>&1", false),
        ];
        for (command, expected) in table {
            assert_eq!(starts_a_server(&example(command)), expected, "{command}");
        }
    }

    #[test]
    fn one_job_is_split_into_an_outcome_for_each_example() {
        let examples = ["serve &", "get a", "get b"].map(example);
        let whole = Outcome {
            ending: Ending::TooSlow,
            output: format!("listening{END_MARKER}0\nno a{END_MARKER}4\nhalf of b"),
        };
        let outcomes = split_outcome(&examples, &whole);
        let found = Vec::from_iter(outcomes.iter().map(|one| (one.output.as_str(), one.ending)));
        let expected = [
            ("", Ending::Exited(0)),
            ("no a", Ending::Exited(4)),
            ("half of b", Ending::TooSlow),
        ];
        assert_eq!(found, expected);
    }
}
