//! What both views show of a run: how it stands, what it is doing, and what it needs from the user.

use ralph_core::{Handover, Project, RequirementReport, Run, Status, Verdict, now_in_millis};
use serde::Serialize;

use crate::now::Now;

/// Where a run is listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Group {
    NeedsYou,
    ReadyToMerge,
    AtWork,
    Earlier,
}

impl Group {
    pub(super) fn of(run: &Run) -> Self {
        match run.status {
            Status::Running => Self::AtWork,
            _ if run.git.cleaned => Self::Earlier,
            Status::Done if run.git.merged || run.git.commits.is_empty() => Self::Earlier,
            Status::Done => Self::ReadyToMerge,
            // A run in a new folder is merged before the user has seen it, so a merge is no sign of a review.
            _ => Self::NeedsYou,
        }
    }
}

#[derive(Serialize)]
pub(super) struct Card<'a> {
    name: &'a str,
    title: &'a str,
    status: Status,
    pub group: Group,
    headline: String,
    /// The run's last commit. An action that judges the work names it, so that it cannot apply to later work.
    head: &'a str,
    commit_count: usize,
    working_millis: u64,
    updated: u64,
    is_finished: bool,
    is_merged: bool,
    is_cleaned: bool,
    /// Why the run ended early.
    reason: Option<&'a str>,
    handover: Option<&'a Handover>,
    pub questions: Vec<&'a str>,
    /// The unverified requirements, each with its number.
    pub to_check: Vec<(usize, &'a RequirementReport)>,
    concerns: Vec<String>,
    step: Option<Step<'a>>,
    now: Option<NowView>,
}

/// How far a run at work has come. Steps are chosen one at a time, so what is left is counted in requirements.
#[derive(Serialize)]
struct Step<'a> {
    number: u32,
    title: Option<&'a str>,
    requirements: usize,
    requirements_left: usize,
}

#[derive(Serialize)]
pub(super) struct NowView {
    #[serde(flatten)]
    now: Now,
    activity_millis: u64,
    working_millis: u64,
}

impl NowView {
    pub(super) fn new(run: &Run, now: Option<Now>) -> Self {
        Self {
            activity_millis: now
                .as_ref()
                .map_or(0, |now| now_in_millis().saturating_sub(now.since)),
            working_millis: run.working_millis(),
            now: now.unwrap_or_default(),
        }
    }
}

impl<'a> Card<'a> {
    pub(super) fn new(project: &Project, run: &'a Run) -> Self {
        let reports = &run.results.requirements;
        let is_running = run.status == Status::Running;
        let is_left = |report: &&RequirementReport| {
            matches!(report.verdict, Verdict::Open | Verdict::Failing)
        };
        // Until the run has finished, its next commit would end an acceptance.
        let is_to_check = |report: &RequirementReport| {
            report.verdict == Verdict::Unverified && run.status.is_finished()
        };
        Self {
            name: &run.feature,
            title: &run.title,
            status: run.status,
            group: Group::of(run),
            headline: run.headline(),
            head: &run.git.head,
            commit_count: run.git.commits.len(),
            working_millis: run.working_millis(),
            updated: run.updated,
            is_finished: run.status.is_finished(),
            is_merged: run.git.merged,
            is_cleaned: run.git.cleaned,
            reason: run.reason.as_deref(),
            handover: run.handover.as_ref(),
            questions: run.open_questions().collect(),
            to_check: (1..)
                .zip(reports)
                .filter(|(_, report)| is_to_check(report))
                .collect(),
            concerns: run.results.open_concerns(),
            step: is_running.then(|| Step {
                number: run.activity.iteration,
                title: run.activity.current_step.as_deref(),
                requirements: reports.len(),
                requirements_left: reports.iter().filter(is_left).count(),
            }),
            now: is_running.then(|| NowView::new(run, Now::load(project, run))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_listed_by_what_the_user_can_do_with_it() {
        let table = [
            (Status::Running, "commits merged", Group::AtWork),
            (Status::Done, "commits", Group::ReadyToMerge),
            (Status::Done, "", Group::Earlier),
            (Status::Done, "commits merged", Group::Earlier),
            (Status::Unverified, "commits merged", Group::NeedsYou),
            (Status::Interrupted, "", Group::NeedsYou),
            (Status::Stuck, "commits cleaned", Group::Earlier),
        ];
        for (status, facts, expected) in table {
            let mut run = Run::default();
            run.status = status;
            run.git.merged = facts.contains("merged");
            run.git.cleaned = facts.contains("cleaned");
            if facts.contains("commits") {
                let commit = serde_json::json!({ "id": "1", "subject": "", "iteration": 1 });
                run.git
                    .commits
                    .push(serde_json::from_value(commit).unwrap());
            }
            assert_eq!(Group::of(&run), expected, "{status:?} {facts}");
        }
    }
}
