//! `ralph steer`, `diff`, `drop` and `clean`.

use std::io::IsTerminal;

use ralph_core::{Project, Result, Run, Status};

use crate::args::RunFlags;
use crate::settings;
use crate::terminal::{self, Tone, paint};

pub(crate) fn steer(project: &Project, guidance: &str) -> Result<u8> {
    let is_running = ralph_core::steer(project, guidance)?.status == Status::Running;
    terminal::say(if is_running {
        "The next attempt will have it."
    } else {
        "Noted. The run will have it after `ralph resume`."
    });
    Ok(0)
}

pub(crate) fn drop(project: &Project, commit: &str, no_sandbox: bool) -> Result<u8> {
    let settings = settings::resolve(
        &project.for_run(&project.runs().latest()?),
        &RunFlags {
            no_sandbox,
            ..RunFlags::default()
        },
    )?;
    let (run, old_tip) = ralph_core::drop_commit(project, settings, commit)?;
    terminal::say(&format!(
        "Dropped {commit}. The branch as it was is kept as {old_tip}.\n"
    ));
    terminal::line(&crate::view::summary(project, &run));
    Ok(0)
}

pub(crate) fn diff(project: &Project, as_stat: bool) -> Result<u8> {
    let run = project.runs().latest()?;
    let mut patch = if as_stat {
        project.work_of(&run).diff(ralph_core::DiffStyle::Stat)?
    } else {
        project.work_of(&run).diff(ralph_core::DiffStyle::Patch)?
    };
    let is_piped = !std::io::stdout().is_terminal();
    if let Some(attempt) = project.best_attempt(&run, as_stat)? {
        let heading = "The best attempt at the next step, which is not committed and not merged:";
        if run.commits.is_empty() {
            patch = format!("{heading}\n{attempt}");
        } else if is_piped {
            // A program that applies the patch must get only what passed the gate.
            terminal::progress(&format!("{heading}\n{attempt}"));
        } else {
            patch += &format!("\n{heading}\n{attempt}");
        }
    }
    if is_piped {
        terminal::write(&patch);
        return Ok(0);
    }
    for line in patch.lines() {
        let tone = match line.bytes().next() {
            Some(b'+') => Tone::Good,
            Some(b'-') => Tone::Bad,
            Some(b' ') => Tone::Plain,
            _ => Tone::Faint,
        };
        terminal::line(&paint(tone, line));
    }
    if patch.is_empty() {
        terminal::say("The run has changed nothing.");
    }
    if run.has_pictures() {
        terminal::say(
            "\n`ralph report` shows a picture of the page for each requirement that a browser checked.",
        );
    }
    Ok(0)
}

pub(crate) fn clean(project: &Project, force: bool) -> Result<u8> {
    let mut kept = 0;
    let mut may_drop = |run: &Run| {
        let Some(risk) = ralph_core::what_cleaning_would_lose(project, run) else {
            return true;
        };
        let question = ralph_core::printable(&format!("{}: {risk}. Or drop them now?", run.branch));
        let agrees = force
            || terminal::is_interactive()
                && dialoguer::Confirm::new()
                    .with_prompt(question)
                    .default(false)
                    .interact()
                    .unwrap_or(false);
        if !agrees {
            kept += 1;
            terminal::say(&format!(
                "Kept {}: {risk}, or drop them with `ralph clean --force --run {}`.",
                run.branch, run.feature
            ));
        }
        agrees
    };
    let cleaned = ralph_core::clean_runs(project, &mut may_drop)?;
    for feature in &cleaned {
        terminal::say(&format!(
            "Cleaned up {feature}. {}",
            ralph_core::how_to_undo_cleaning(feature)
        ));
    }
    if cleaned.is_empty() && kept == 0 {
        terminal::say("There is nothing to clean.");
    }
    Ok(0)
}
