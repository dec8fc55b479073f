//! `ralph diff`.

use std::io::IsTerminal;

use ralph_core::{DiffStyle, Project, Result};

use crate::args::DiffArgs;
use crate::exit_code;
use crate::terminal::{self, Tone};
use crate::view::aim_hints;

const BEST_ATTEMPT_HEADING: &str =
    "The best attempt at the next step, which is not committed and not merged:";

pub(super) fn run(project: &Project, args: &DiffArgs) -> Result<u8> {
    let run = project.runs().latest()?;
    let work = project.work_of(&run);
    let style = if args.stat {
        DiffStyle::Stat
    } else {
        DiffStyle::Patch
    };
    let mut patch = work.diff(style)?;
    let is_piped = !std::io::stdout().is_terminal();
    if let Some(attempt) = work.best_attempt(style)? {
        let attempt = format!("{BEST_ATTEMPT_HEADING}\n{attempt}");
        if run.git.commits.is_empty() {
            patch = attempt;
        } else if is_piped {
            // A program that applies the patch must get only what passed the gate.
            terminal::say_on_stderr(&attempt);
        } else {
            patch += &format!("\n{attempt}");
        }
    }
    if is_piped {
        terminal::print_raw(&patch);
        return Ok(exit_code::SUCCESS);
    }
    for line in patch.lines() {
        terminal::say_in(tone_of_line(line), line);
    }
    if patch.is_empty() {
        terminal::say("The run has changed nothing.");
    }
    if run.has_pictures() {
        let hint = "\n`ralph report` shows a picture of the page for each requirement that a browser checked.";
        terminal::say(&aim_hints(project, &run.feature, hint));
    }
    Ok(exit_code::SUCCESS)
}

fn tone_of_line(line: &str) -> Tone {
    match line.chars().next() {
        Some('+') => Tone::Good,
        Some('-') => Tone::Bad,
        Some(' ') => Tone::Plain,
        _ => Tone::Faint,
    }
}
