//! What the page's buttons do. Each runs the command that the user would type, so the two cannot differ.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;

use ralph_core::{DisputedInput, Error, Project, Result, Run, fenced, one_line};
use serde::Deserialize;

use crate::machine;

const MAX_QUOTED_CHARS: usize = 200;

/// The fields of a form. `action` is the value of the button that sent it.
#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub(super) enum Action {
    Add {
        text: String,
    },
    Remove {
        intent: String,
    },
    StartQueue,
    StopAll,
    Stop {
        run: String,
    },
    Resume {
        run: String,
    },
    Steer {
        run: String,
        text: String,
    },
    Revise {
        run: String,
        text: String,
    },
    Comment {
        run: String,
        path: String,
        line: String,
        /// That line as a diff has it. Its number alone would go stale with the next commit.
        code: String,
        text: String,
    },
    Accept {
        #[serde(flatten)]
        seen: SeenRun,
        number: Option<String>,
    },
    Decide(Decision),
    Merge(SeenRun),
    MergeAll,
}

/// A run, with its last commit at the time that the page showed it.
#[derive(Deserialize)]
pub(super) struct SeenRun {
    run: String,
    head: String,
}

/// The user's choice for each input on which the code and a check disagree.
#[derive(Deserialize)]
pub(super) struct Decision {
    #[serde(flatten)]
    seen: SeenRun,
    number: String,
    /// `pick-0` is "code" or "check", and so on.
    #[serde(flatten)]
    picks: BTreeMap<String, String>,
}

pub(super) struct Commands<'a> {
    pub program: &'a Path,
    pub project: &'a Project,
    /// For each command that may reach the model.
    pub model_flags: &'a [String],
}

impl Commands<'_> {
    /// Returns what the user is told.
    pub(super) fn perform(&self, action: Action) -> Result<String> {
        let message = match action {
            Action::Add { text } => {
                let (_, refusals) = self.output_of(&["queue", "add", "-"], &text)?;
                let started = self.start(&["queue", "start"], &[], "");
                if !refusals.is_empty() {
                    return Err(Error::setup(refusals, "Any other item is in the queue."));
                }
                started?;
                "The work is in the queue."
            }
            Action::Remove { intent } => {
                self.run(&["queue", "remove", "--", &intent], "")?;
                "Removed from the queue."
            }
            Action::StartQueue => {
                self.start(&["queue", "start"], &[], "")?;
                "The queue has started."
            }
            Action::StopAll => {
                self.run(&["stop"], "")?;
                "Stopped. Every commit is kept."
            }
            Action::Stop { run } => {
                self.run(&["stop", &run_flag(&run)], "")?;
                "Stopped. Every commit is kept."
            }
            Action::Resume { run } => {
                self.start(&["resume", &run_flag(&run)], &[], "")?;
                "The run goes on."
            }
            Action::Steer { run, text } => {
                self.run(&["steer", &run_flag(&run), "--", &text], "")?;
                "The model gets your hint in its next attempt."
            }
            Action::Revise { run, text } => self.revise(&run, &text, "")?,
            Action::Comment {
                run,
                path,
                line,
                code,
                text,
            } => {
                let code = fenced("diff", &one_line(&code, MAX_QUOTED_CHARS));
                self.revise(
                    &run,
                    &format!("In `{path}`, line {line}: {text}\n\n{code}"),
                    "",
                )?
            }
            Action::Accept { seen, number } => self.accept(&seen, number.as_deref())?,
            Action::Decide(decision) => self.decide(&decision)?,
            Action::Merge(seen) => {
                self.require_unchanged(&seen)?;
                return self.run(&["merge", &run_flag(&seen.run)], "");
            }
            Action::MergeAll => return self.run(&["merge", "--all"], ""),
        };
        Ok(message.to_owned())
    }

    fn revise(&self, run: &str, text: &str, input: &str) -> Result<&'static str> {
        self.start(&["revise", &run_flag(run)], &[text], input)?;
        Ok("Ralph is working on it.")
    }

    fn accept(&self, seen: &SeenRun, number: Option<&str>) -> Result<&'static str> {
        self.require_unchanged(seen)?;
        let flag = run_flag(&seen.run);
        let mut arguments = vec!["accept", &flag, "--"];
        arguments.extend(number);
        self.run(&arguments, "")?;
        Ok("Accepted.")
    }

    fn decide(
        &self,
        Decision {
            seen,
            number,
            picks,
        }: &Decision,
    ) -> Result<&'static str> {
        let run = self.require_unchanged(seen)?;
        let mut reports = (1..).zip(&run.results.requirements);
        let report = reports.find(|(own, _): &(usize, _)| own.to_string() == *number);
        let disputed = report.map_or(&[][..], |(_, report)| &report.disputed_inputs);
        match corrections(disputed, picks)? {
            None => self.accept(seen, Some(number)),
            // The text quotes what the model wrote. On standard input it is feedback, but lifts no protection.
            Some(text) => self.revise(&seen.run, "-", &text),
        }
    }

    /// The user must have seen the work that they accept or merge.
    fn require_unchanged(&self, seen: &SeenRun) -> Result<Run> {
        let run = self
            .project
            .clone()
            .with_run(Some(seen.run.clone()))
            .runs()
            .latest()?;
        if run.git.head != seen.head {
            return Err(changed_meanwhile());
        }
        Ok(run)
    }

    /// Runs a command that starts work, and returns once the work has begun.
    fn start(&self, command: &[&str], values: &[&str], input: &str) -> Result<String> {
        let flags = Vec::from_iter(self.model_flags.iter().map(String::as_str));
        self.run(
            &[command, &flags, &["--detach", "--"], values].concat(),
            input,
        )
    }

    /// What the command printed. If it fails, that is the error.
    fn run(&self, arguments: &[&str], input: &str) -> Result<String> {
        Ok(self.output_of(arguments, input)?.0)
    }

    /// The standard output and the standard error of a command that succeeds.
    fn output_of(&self, arguments: &[&str], input: &str) -> Result<(String, String)> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        let output = machine::silent_command(self.program)
            .args(arguments)
            .current_dir(&self.project.environment().folder)
            // Ctrl-C in the terminal of `ralph ui` must not reach it.
            .process_group(0)
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .output()?;
        let [printed, errors] = [output.stdout, output.stderr].map(|bytes| {
            console::strip_ansi_codes(&String::from_utf8_lossy(&bytes))
                .trim()
                .to_owned()
        });
        match (output.status.success(), errors.is_empty()) {
            (true, _) => Ok((printed, errors)),
            (false, true) => Err(Error::setup(printed, "")),
            (false, false) => Err(Error::setup(errors, "")),
        }
    }
}

fn run_flag(name: &str) -> String {
    format!("--run={name}")
}

fn changed_meanwhile() -> Error {
    Error::setup(
        "The run has changed since this page showed it.",
        "Look at it again, then decide.",
    )
}

/// A sentence for each input. `None` if the user sides with the code on all of them.
fn corrections(
    disputed: &[DisputedInput],
    picks: &BTreeMap<String, String>,
) -> Result<Option<String>> {
    if disputed.is_empty() {
        return Err(changed_meanwhile());
    }
    let mut sentences = Vec::new();
    let mut needs_a_change = false;
    for (position, disputed) in disputed.iter().enumerate() {
        let input = code_span(&disputed.input, "; ");
        let checks_answer = code_span(&disputed.checks_answer, " ");
        let codes_answer = code_span(&disputed.codes_answer, " ");
        let (right, wrong) = match picks.get(&format!("pick-{position}")).map(String::as_str) {
            Some("code") => (codes_answer, checks_answer),
            Some("check") => {
                needs_a_change = true;
                (checks_answer, codes_answer)
            }
            _ => return Err(changed_meanwhile()),
        };
        sentences.push(format!(
            "For {input}, the right answer is {right}, and not {wrong}."
        ));
    }
    Ok(needs_a_change.then(|| sentences.join(" ")))
}

/// Code on one line, so that it cannot become an example or a heading. Within a line, each character is kept.
fn code_span(code: &str, between_lines: &str) -> String {
    let lines = Vec::from_iter(code.lines().map(|line| line.trim().trim_end_matches(';')));
    let code = lines.join(between_lines);
    match code.split(|c| c != '`').map(str::len).max() {
        None | Some(0) => format!("`{code}`"),
        Some(longest) => format!("{0} {code} {0}", "`".repeat(longest + 1)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pick_of_the_check_asks_for_a_change_and_each_input_needs_a_pick() {
        let disputed = ["f(1)", "x = 2\nf(`x`)"].map(|input| DisputedInput {
            input: input.to_owned(),
            checks_answer: "'a  b'".to_owned(),
            codes_answer: "'a b'".to_owned(),
        });
        let table = [
            ("code code", Some("")),
            (
                "code check",
                Some(
                    "For `f(1)`, the right answer is `'a b'`, and not `'a  b'`. \
                     For `` x = 2; f(`x`) ``, the right answer is `'a  b'`, and not `'a b'`.",
                ),
            ),
            ("code", None),
            ("code neither", None),
        ];
        for (sides, expected) in table {
            let numbered = sides.split(' ').enumerate();
            let picks = numbered.map(|(at, side)| (format!("pick-{at}"), side.to_owned()));
            assert_eq!(
                corrections(&disputed, &picks.collect())
                    .ok()
                    .map(Option::unwrap_or_default)
                    .as_deref(),
                expected
            );
        }
    }
}
