//! `ralph status` and `runs`. The JSON's keys are a contract: add to them, and never change one.

use std::io::{Seek, Write};

use ralph_core::{Project, Result, Run, plural};
use serde_json::json;

use crate::terminal::{self, Tone, paint};
use crate::view::summary;

pub(crate) fn run(project: &Project, as_json: bool) -> Result<u8> {
    let run = project.runs().latest()?;
    terminal::line(&if as_json {
        format!("{:#}", status(project, &run))
    } else {
        format!(
            "{}\n{}",
            paint(Tone::Strong, &run.title),
            summary(project, &run)
        )
    });
    Ok(0)
}

pub(crate) fn list(project: &Project, as_json: bool) -> Result<u8> {
    let runs = project.runs().all()?;
    if as_json {
        terminal::line(&format!(
            "{:#}",
            runs.iter()
                .map(|run| status(project, run))
                .collect::<serde_json::Value>()
        ));
        return Ok(0);
    }
    let width = runs.iter().map(|run| run.feature.len()).max().unwrap_or(0);
    for run in &runs {
        let fate = [(run.merged, ", merged"), (run.cleaned, ", cleaned")]
            .map(|(holds, word)| if holds { word } else { "" });
        let commits = plural(run.commits.len(), "commit");
        terminal::say(&format!(
            "{:width$}  {:11} {}; {commits}{}",
            run.feature,
            run.status.name(),
            run.headline(),
            fate.concat()
        ));
    }
    terminal::say(if runs.is_empty() {
        "There has been no run here."
    } else {
        "Aim a command at one with --run NAME."
    });
    Ok(0)
}

/// Runs the user's `on_finish` command, with the status of `run` or else of every run on its input.
pub(crate) fn hand_to_user(project: &Project, run: Option<&Run>) {
    let hand_over = || -> Result<()> {
        let Some(command) = crate::settings::on_finish(project)? else {
            return Ok(());
        };
        let json = match run {
            Some(run) => status(project, run),
            None => project
                .runs().all()?
                .iter()
                .map(|run| status(project, run))
                .collect(),
        };
        let mut input = tempfile::tempfile()?;
        writeln!(input, "{json}")?;
        input.rewind()?;
        crate::machine::quiet("sh")
            .args(["-c", &command])
            .stdin(input)
            .spawn()?;
        Ok(())
    };
    if let Err(error) = hand_over() {
        tracing::warn!("on_finish was not run: {error}");
    }
}

fn status(project: &Project, run: &Run) -> serde_json::Value {
    json!({
        "status": run.status,
        "feature": run.feature,
        "branch": run.branch,
        "iteration": run.iteration,
        "current_step": run.current_step,
        "last_test_result": run.last_test_result,
        "pid": run.pid,
        "state_file": project.state_file().to_string_lossy(),
        "worktree": run.worktree.to_string_lossy(),
        "log_file": project.run_file(run, "events.jsonl").to_string_lossy(),
        "plan_file": project.run_file(run, "plan.md").to_string_lossy(),
        "headline": run.headline(),
        "reason": run.reason,
        "requirements": run.requirements,
        "commits": run.commits,
        "context": { "used": run.context_used, "window": run.context_window },
        "scores": run.scores,
        "holdout_runs": run.holdout_runs,
        "probe_gap": run.probe_gap,
        "unguarded": run.unguarded,
        "old_failures": run.old_failures,
        "notices": run.notices,
        "issue": run.issue(),
        "questions": Vec::from_iter(run.open_questions()),
        "caveats": run.caveats,
        "flaky": run.flaky,
        "handover": run.handover,
        "merged": run.merged,
        "start_command": run.start_command,
    })
}
