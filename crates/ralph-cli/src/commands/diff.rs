//! `ralph diff`.

use std::io::IsTerminal;

use ralph_core::{Patch, Project, Result};

use crate::args::DiffArgs;
use crate::exit_code;
use crate::terminal::{self, Tone};
use crate::view::{aim_hints, format_stat};

const BEST_ATTEMPT_HEADING: &str =
    "The best attempt at the next step, which is not committed and not merged:";

pub(super) fn run(project: &Project, args: &DiffArgs) -> Result<u8> {
    let run = project.runs().latest()?;
    let work = project.work_of(&run);
    let committed = if args.whole {
        work.whole_patch()?
    } else {
        work.unmerged_patch()?
    };
    let mut patch = format_patch(&committed, args)?;
    let is_piped = !std::io::stdout().is_terminal();
    if let Some(attempt) = work.best_attempt()? {
        let attempt = format!("{BEST_ATTEMPT_HEADING}\n{}", format_patch(&attempt, args)?);
        if run.git.commits.is_empty() {
            patch = attempt;
        } else if is_piped {
            // A program that applies the patch must get only what passed the gate.
            terminal::say_on_stderr(&attempt);
        } else {
            patch += &format!("\n{attempt}");
        }
    }
    if patch.is_empty() && run.git.merged && !args.whole {
        let hint = "All of the run's work is merged. `ralph diff --whole` shows it.";
        terminal::say_on_stderr(&aim_hints(project, &run.feature, hint));
        return Ok(exit_code::SUCCESS);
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
    if !run.results.pages.is_empty() {
        terminal::say("\n`ralph ui` shows pictures of the changed pages.");
    }
    Ok(exit_code::SUCCESS)
}

fn format_patch(patch: &Patch, args: &DiffArgs) -> Result<String> {
    if args.stat {
        Ok(format_stat(&patch.files()?))
    } else {
        patch.text()
    }
}

fn tone_of_line(line: &str) -> Tone {
    match line.chars().next() {
        Some('+') => Tone::Good,
        Some('-') => Tone::Bad,
        Some(' ') => Tone::Plain,
        _ => Tone::Faint,
    }
}
