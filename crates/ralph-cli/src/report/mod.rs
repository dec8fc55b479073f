//! `ralph report`: one HTML file that loads nothing. The template escapes every value.

pub(crate) mod all;
mod chart;
mod history;
pub(crate) mod markdown;

use std::path::{Path, PathBuf};

use base64::Engine;
use minijinja::context;
use ralph_core::{Error, Project, Result, Run, Verdict, plural, printable, read_log};

use crate::terminal::{self, span};
use crate::view::next_commands;
use chart::Chart;
use history::History;

const MANY_REMOVED_LINES: usize = 5;
const MOST_DIFF_LINES: usize = 1500;

pub(crate) fn write(project: &Project, output: Option<PathBuf>) -> Result<u8> {
    let run = project.runs().latest()?;
    let history = History::of(read_log(&project.run_file(&run, "events.jsonl"))?);
    let path = output.unwrap_or_else(|| project.run_file(&run, "report.html"));
    save(
        include_str!("report.html"),
        values(project, &run, &history),
        &path,
    )?;
    terminal::say(&path.display().to_string());
    Ok(0)
}

fn save(template: &str, values: minijinja::Value, path: &Path) -> Result<()> {
    let values = context! { style => include_str!("style.css"), ..values };
    let page = minijinja::Environment::new()
        .render_named_str("page.html", template, values)
        .map_err(|error| {
            Error::setup(
                format!("the report could not be made: {error}"),
                "This is a fault in Ralph; please report it.",
            )
        })?;
    std::fs::write(path, printable(&page)).map_err(Error::at(path))
}

fn values(project: &Project, run: &Run, history: &History) -> minijinja::Value {
    let encoded = |picture: Vec<u8>| base64::engine::general_purpose::STANDARD.encode(picture);
    let picture = |requirement| {
        std::fs::read(run.picture_of(requirement)?)
            .ok()
            .map(encoded)
    };
    let commit = |commit: &ralph_core::Commit| {
        let (message, patch) = ralph_core::show_commit(project, &commit.id).unwrap_or_else(|_| {
            (
                String::new(),
                "This commit is no longer in the repository.".to_owned(),
            )
        });
        let signed = |sign: char| {
            patch.lines().filter(move |line| {
                line.starts_with(sign) && !line.starts_with("+++ ") && !line.starts_with("--- ")
            })
        };
        let removed: Vec<&str> = signed('-').map(|line| &line[1..]).collect();
        context! {
            id => format!("{:.7}", commit.id), subject => commit.subject, body => message.split_once('\n').map(|(_, body)| body.trim()),
            added => signed('+').count(), removes_many => removed.len() >= MANY_REMOVED_LINES, removed, lines => patch.lines().take(MOST_DIFF_LINES).collect::<Vec<_>>(), more => patch.lines().count().saturating_sub(MOST_DIFF_LINES),
        }
    };
    let scores: Vec<f64> = run.scores.iter().map(|entry| entry.score).collect();
    let charts = [
        Chart::new(
            "Examples passing",
            "at each look",
            &history.passing,
            history.examples as f64,
        ),
        Chart::new(
            "Checkpoints passed",
            "by each attempt",
            &history.checkpoints,
            5.0,
        ),
        Chart::new(
            "Score",
            "of each attempt",
            &scores,
            run.options
                .score
                .as_ref()
                .map_or(0.0, |scoring| scoring.target),
        ),
        Chart::new(
            "Context use",
            "tokens in each prompt",
            &history.prompts,
            run.context_window as f64,
        ),
    ];
    let total = history
        .working_millis
        .max(history.reading_millis + history.writing_millis + history.checking_millis)
        .max(1);
    let rest = total - history.reading_millis - history.writing_millis - history.checking_millis;
    let times = [
        ("Model reading", history.reading_millis),
        ("Model writing", history.writing_millis),
        ("Checks", history.checking_millis),
        ("Ralph itself", rest),
    ];
    let read = project.runs().intent_of(run).ok().map(|intent| intent.summary());
    context! {
        constraints => read.as_ref().map(|read| &read.constraints), remarks => read.as_ref().map(|read| &read.remarks),
        run, history, headline => run.headline(), findings => run.open_findings(), next => next_commands(project, run),
        facts => [plural(run.commits.len(), "commit"), plural(run.iteration as usize, "iteration"), span(total)],
        to_check => run.requirements.iter().filter(|requirement| requirement.verdict != Verdict::Verified).collect::<Vec<_>>(),
        commits => run.commits.iter().map(commit).collect::<Vec<_>>(),
        charts => charts.into_iter().flatten().collect::<Vec<_>>(),
        times => times.map(|(name, millis)| (name, span(millis), millis * 100 / total)),
        screenshot => run.screenshot().map(encoded),
        pictures => run.requirements.iter().map(picture).collect::<Vec<_>>(),
    }
}
