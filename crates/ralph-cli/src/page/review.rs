//! The view of one run: what needs the user, the pictures, the diff, and each requirement beside its checks.

use minijinja::{Value, context};
use ralph_core::{Commit, Picture, Project, Result, Run};

use super::card::Card;
use super::diff::ShownDiff;
use super::{Mode, history, pictures};
use crate::view::{command_to_open_app, next_commands};

const MAX_DIFF_LINES: usize = 10_000;

pub(super) fn values(
    project: &Project,
    run: &Run,
    mode: Mode,
    shown_diff: Option<&str>,
) -> Result<Value> {
    let requirement_pictures = run
        .results
        .requirements
        .iter()
        .map(|report| pictures::source(run, Picture::OfRequirement(&report.text), mode));
    let history = match mode {
        Mode::Saved => Some(history::values(project, run)?),
        Mode::Served => None,
    };
    Ok(context! {
        run => Card::new(project, run),
        branch => run.git.branch,
        results => run.results,
        accepted_concerns => run.results.accepted_concerns(),
        findings => run.open_findings(),
        intent => project.runs().intent_of(run).ok().map(|intent| intent.summary()),
        open_command => command_to_open_app(project, run),
        next_commands => next_commands(project, run),
        pages => pictures::of_pages(run, mode),
        requirement_pictures => Vec::from_iter(requirement_pictures),
        changes => changes(project, run, shown_diff).unwrap_or_else(|error| context! { error => error.message }),
        commits => Vec::from_iter(run.git.commits.iter().map(|commit| shown_commit(project, commit))),
        history,
    })
}

/// What is not merged yet, or else all of the run's work. It fails if git no longer has the run's commits.
fn changes(project: &Project, run: &Run, shown_diff: Option<&str>) -> Result<Value> {
    let work = project.work_of(run);
    let patch = if run.git.merged {
        work.whole_patch()?
    } else {
        work.unmerged_patch()?
    };
    let key = patch.fingerprint();
    let mut diff = None;
    if shown_diff != Some(&key) {
        diff = Some(ShownDiff::new(&patch, MAX_DIFF_LINES)?);
    }
    Ok(context! { key, diff })
}

fn shown_commit(project: &Project, commit: &Commit) -> Value {
    let message = ralph_core::commit_message(project, &commit.id).unwrap_or_default();
    let (_subject, body) = message.split_once('\n').unwrap_or_default();
    context! {
        short_id => format!("{:.7}", commit.id),
        subject => commit.subject,
        body => body.trim(),
    }
}
