//! The view of all runs: what needs the user, what can be merged, and tonight's work.

use minijinja::{Value, context};
use ralph_core::{Intent, Project, Result, Run, Status};

use super::Mode;
use super::card::{Card, Group};
use super::diff::ShownDiff;
use crate::queue::{Entry, Queue};

/// A saved page holds the diff of every run that is to be reviewed, so each gets fewer lines than in its own view.
const MAX_SAVED_DIFF_LINES: usize = 1500;

pub(super) fn values(project: &Project, mode: Mode) -> Result<Value> {
    let runs = project.runs().all()?;
    let mut listed = Vec::from_iter(runs.iter().rev().map(|run| (Card::new(project, run), run)));
    listed.sort_by_key(|(card, _)| (card.questions.is_empty(), card.to_check.is_empty()));
    let mut cards = Vec::new();
    for (card, run) in listed {
        let is_to_review = card.group != Group::Earlier && !run.git.merged;
        let mut diff = None;
        if mode == Mode::Saved && is_to_review {
            let patch = project.work_of(run).unmerged_patch()?;
            diff = Some(ShownDiff::new(&patch, MAX_SAVED_DIFF_LINES)?);
        }
        cards.push(context! { diff, ..Value::from_serialize(card) });
    }

    let queue = Queue::for_project(project);
    let mut entries = queue.entries()?;
    entries.retain(|entry| !has_a_card(project, entry, &runs));
    Ok(context! {
        cards,
        queue => Vec::from_iter(entries.iter().map(|entry| queued(project, entry))),
        is_queue_at_work => queue.supervisor_pid().is_some(),
    })
}

/// An entry whose run is at work, or has ended with a record, is shown as that run.
fn has_a_card(project: &Project, entry: &Entry, runs: &[Run]) -> bool {
    let intents = [project.root().join(&entry.intent)];
    let mut own_runs = runs.iter().filter(|run| run.input.intents == intents);
    match &entry.outcome {
        None => own_runs.any(|run| run.status == Status::Running),
        Some(outcome) => outcome.feature.is_some() || own_runs.next().is_some(),
    }
}

fn queued(project: &Project, entry: &Entry) -> Value {
    let path = project.root().join(&entry.intent);
    let title = match Intent::load(std::slice::from_ref(&path)) {
        Ok(intent) => intent.title,
        Err(_) => entry.intent.display().to_string(),
    };
    context! {
        title,
        intent => path.to_string_lossy(),
        failure => entry.outcome.as_ref().map(|outcome| &outcome.note),
    }
}
