//! `ralph status` and `ralph runs`.

use ralph_core::{Project, Result, Run, plural};

use super::Format;
use crate::terminal::{self, Tone};
use crate::{exit_code, status_json, view};

pub(super) fn show_run(project: &Project, format: Format) -> Result<u8> {
    let run = project.runs().latest()?;
    match format {
        Format::Json => terminal::print_json(&status_json::for_run(project, &run)),
        Format::Text => {
            terminal::say_in(Tone::Strong, &run.title);
            terminal::print_raw_line(&view::run_summary(project, &run));
        }
    }
    Ok(exit_code::SUCCESS)
}

pub(super) fn list_runs(project: &Project, format: Format) -> Result<u8> {
    match format {
        Format::Json => terminal::print_json(&status_json::for_all_runs(project)?),
        Format::Text => print_run_list(&project.runs().all()?),
    }
    Ok(exit_code::SUCCESS)
}

fn print_run_list(runs: &[Run]) {
    let Some(name_width) = runs.iter().map(|run| run.feature.len()).max() else {
        terminal::say("There has been no run here.");
        return;
    };
    for run in runs {
        let mut line = format!(
            "{:name_width$}  {:11} {}; {}",
            run.feature,
            run.status.name(),
            run.headline(),
            plural(run.git.commits.len(), "commit")
        );
        if run.git.merged {
            line += ", merged";
        }
        if run.git.cleaned {
            line += ", cleaned";
        }
        terminal::say(&line);
    }
    terminal::say("To use a command on one of these runs, add --run NAME.");
}
