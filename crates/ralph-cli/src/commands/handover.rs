//! `ralph steer`, `diff`, `merge` and `clean`.

use std::io::IsTerminal;

use ralph_core::{Project, Result, Run, Status, plural};

use crate::args::RunFlags;
use crate::terminal::{self, Tone, paint};
use crate::{machine, settings};

pub(crate) fn steer(project: &Project, guidance: &str) -> Result<u8> {
    let is_running = project.steer(guidance)?.status == Status::Running;
    terminal::say(if is_running {
        "The next attempt will have it."
    } else {
        "Noted. The run will have it after `ralph resume`."
    });
    Ok(0)
}

pub(crate) fn diff(project: &Project) -> Result<u8> {
    let patch = project.diff(&project.latest_run()?)?;
    if !std::io::stdout().is_terminal() {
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
    Ok(0)
}

pub(crate) fn merge(project: &Project, no_sandbox: bool) -> Result<u8> {
    let run = project.latest_run()?;
    let settings = settings::resolve(&project.of_run(&run), &RunFlags { no_sandbox, ..RunFlags::default() })?;
    // Half a merge is worse than a short wait.
    machine::on_interrupt(|| ())?;
    if project.merge(&settings.project)? {
        terminal::say(&format!(
            "Merged {} ({}: {}). `ralph clean` removes its worktree and branch.",
            run.branch,
            run.status.name(),
            run.headline()
        ));
    } else {
        terminal::say(&format!("Nothing to merge: your checkout has every commit of {}.", run.branch));
    }
    if project.has_hand_edits(&run) {
        terminal::say(&format!(
            "The uncommitted edits in {} were not merged; commit them there, and merge again.",
            run.worktree.display()
        ));
    }
    Ok(0)
}

pub(crate) fn clean(project: &Project, force: bool) -> Result<u8> {
    let mut kept = 0;
    let mut may_drop = |run: &Run| {
        let at_risk = match project.has_unmerged_commits(run) {
            Ok(false) if !project.has_hand_edits(run) => return true,
            Ok(false) => "edits in its worktree",
            _ => "commits that are not merged",
        };
        let question = ralph_core::printable(&format!("{} has {at_risk}. Drop them?", run.branch));
        let agrees = force
            || terminal::is_interactive()
                && dialoguer::Confirm::new().with_prompt(question).default(false).interact().unwrap_or(false);
        if !agrees {
            kept += 1;
            terminal::say(&format!(
                "Kept {}: it has {at_risk}. Take them with `ralph merge`, or drop them with `ralph clean --force`.",
                run.branch
            ));
        }
        agrees
    };
    let cleaned = project.clean(&mut may_drop)?;
    if !cleaned.is_empty() {
        terminal::say(&format!("Cleaned up {}: {}.", plural(cleaned.len(), "run"), cleaned.join(", ")));
    } else if kept == 0 {
        terminal::say("There is nothing to clean.");
    }
    Ok(0)
}
