//! The web page for one run. This file gathers the values, and `run_page.html` lays them out.

use std::path::PathBuf;

use base64::Engine;
use minijinja::context;
use ralph_core::{Commit, Project, RequirementReport, Result, Run, Verdict, plural, read_log};
use serde::Serialize;

use super::chart::Chart;
use super::history::History;
use super::html::{ShownDiff, write_page};
use super::usage::Usage;
use crate::view::{format_duration, next_commands};

/// A commit that removes this many lines has them shown beside its diff, where a reviewer cannot miss them.
const MANY_REMOVED_LINES: usize = 5;
const CHECKPOINT_COUNT: f64 = 5.0;

/// Writes the page to `output`, or else beside the run's log, and returns its path.
pub(crate) fn write_run_page(
    project: &Project,
    run: &Run,
    output: Option<PathBuf>,
) -> Result<PathBuf> {
    let history = History::from_records(read_log(&project.run_file(run, "events.jsonl"))?);
    let path = output.unwrap_or_else(|| project.run_file(run, "report.html"));
    let values = template_values(project, run, &history);
    write_page(include_str!("run_page.html"), values, &path)?;
    Ok(path)
}

fn template_values(project: &Project, run: &Run, history: &History) -> minijinja::Value {
    let totals = [
        plural(run.git.commits.len(), "commit"),
        plural(run.activity.iteration as usize, "iteration"),
        format_duration(history.usage.total_millis()),
    ];
    let not_verified: Vec<&RequirementReport> = run
        .results
        .requirements
        .iter()
        .filter(|requirement| requirement.verdict != Verdict::Verified)
        .collect();
    let pictures: Vec<Option<String>> = run
        .results
        .requirements
        .iter()
        .map(|requirement| encoded_picture(run, requirement))
        .collect();
    let commits: Vec<ShownCommit> = run
        .git
        .commits
        .iter()
        .map(|commit| ShownCommit::load(project, commit))
        .collect();
    context! {
        run,
        history,
        totals,
        not_verified,
        pictures,
        commits,
        intent => project.runs().intent_of(run).ok().map(|intent| intent.summary()),
        headline => run.headline(),
        findings => run.open_findings(),
        next_commands => next_commands(project, run),
        charts => charts(run, history),
        time_shares => time_shares(&history.usage),
        screenshot => run.screenshot().map(to_base64),
    }
}

fn encoded_picture(run: &Run, requirement: &RequirementReport) -> Option<String> {
    let png = std::fs::read(run.picture_of(requirement)?).ok()?;
    Some(to_base64(png))
}

fn to_base64(bytes: Vec<u8>) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

#[derive(Serialize)]
struct ShownCommit {
    short_id: String,
    subject: String,
    body: String,
    added_count: usize,
    removed_lines: Vec<String>,
    removes_many: bool,
    diff: ShownDiff,
}

impl ShownCommit {
    fn load(project: &Project, commit: &Commit) -> Self {
        let (message, patch) = ralph_core::show_commit(project, &commit.id).unwrap_or_else(|_| {
            let notice = "This commit is no longer in the repository.";
            (String::new(), notice.to_owned())
        });
        let (_subject, body) = message.split_once('\n').unwrap_or_default();
        let removed_lines = changed_lines(&patch, '-');
        Self {
            short_id: format!("{:.7}", commit.id),
            subject: commit.subject.clone(),
            body: body.trim().to_owned(),
            added_count: changed_lines(&patch, '+').len(),
            removes_many: removed_lines.len() >= MANY_REMOVED_LINES,
            removed_lines,
            diff: ShownDiff::from_patch(&patch),
        }
    }
}

/// The lines of `patch` that begin with `sign`, without that sign. The headers that name a file do not count.
fn changed_lines(patch: &str, sign: char) -> Vec<String> {
    patch
        .lines()
        .filter(|line| !line.starts_with("+++ ") && !line.starts_with("--- "))
        .filter_map(|line| line.strip_prefix(sign))
        .map(str::to_owned)
        .collect()
}

fn charts(run: &Run, history: &History) -> Vec<Chart> {
    let scores: Vec<f64> = run.results.scores.iter().map(|entry| entry.score).collect();
    let target_score = run
        .input
        .options
        .score
        .as_ref()
        .map_or(0.0, |scoring| scoring.target);
    let charts = [
        Chart::new(
            "Examples passing",
            "over time",
            &history.passing_examples,
            history.example_count as f64,
        ),
        Chart::new(
            "Kinds of check passed",
            "by each attempt; there are five",
            &history.passed_checkpoints,
            CHECKPOINT_COUNT,
        ),
        Chart::new("Score", "of each attempt", &scores, target_score),
        Chart::new(
            "Context use",
            "tokens in each prompt",
            &history.prompt_tokens,
            run.activity.context_window as f64,
        ),
    ];
    charts.into_iter().flatten().collect()
}

/// One bar of the chart "Where the time went".
#[derive(Serialize)]
struct TimeShare {
    activity: &'static str,
    duration: String,
    percent: u64,
}

fn time_shares(usage: &Usage) -> [TimeShare; 4] {
    let activities = [
        ("Model reading", usage.reading_millis),
        ("Model writing", usage.writing_millis),
        ("Checks", usage.checking_millis),
        ("Ralph itself", usage.own_millis()),
    ];
    activities.map(|(activity, millis)| TimeShare {
        activity,
        duration: format_duration(millis),
        percent: millis * 100 / usage.total_millis(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_of_a_file_is_not_a_changed_line() {
        let patch = "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n same\n-old\n+new\n";
        assert_eq!(changed_lines(patch, '-'), ["old"]);
        assert_eq!(changed_lines(patch, '+'), ["new"]);
    }
}
