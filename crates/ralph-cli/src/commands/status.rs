//! `ralph status` and `ralph runs`.

use ralph_core::{Project, Result, Run, plural};

use super::Format;
use crate::terminal::{self, Tone};
use crate::{exit_code, status_json, view};

pub(super) fn print_json(project: &Project) -> Result<u8> {
    terminal::print_json(&status_json::for_run(project, &project.runs().latest()?));
    Ok(exit_code::SUCCESS)
}

pub(super) fn show_run(project: &Project, is_full: bool) -> Result<u8> {
    let run = project.runs().latest()?;
    terminal::say_in(Tone::Strong, &run.title);
    let summary = if is_full {
        view::run_summary(project, &run)
    } else {
        view::run_summary_for_screen(project, &run, terminal::screen_size())
    };
    terminal::print_raw_line(&summary);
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
