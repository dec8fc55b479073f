//! The loop of a run: check the last commit, choose a goal, do one step. It repeats until no goal is left.
//!
//! The loop works with four parts:
//!
//! - The [`Agent`] talks to the model.
//! - The [`Judge`] runs the checks.
//! - The [`Workspace`] makes the commits.
//! - The [`Journal`] saves the state and tells the user what happens.

mod assembly;
mod commit;
mod description;
mod drop_commit;
mod ending;
mod hand_edits;
mod handover;
mod holdout;
mod intent_labels;
mod iteration;
mod journal;
mod judge;
mod preflight;
mod retire;
mod score;
mod second_reading;
mod set_up;
mod spec_review;
mod update;
mod user_changes;
mod verdicts;

use ralph_model::{Address, CancellationToken};

use crate::agent::{self, Agent};
use crate::stop::StopSignal;
use crate::verdict::Rerun;
use crate::work::Goal;
use crate::workspace::Workspace;
use crate::{Project, Record, Result, Run, Settings, Status, plural};
pub use drop_commit::drop_commit;
use journal::Journal;
use judge::Judge;
use preflight::{Outcome, ReadyRun};

/// All that is needed to start or resume a run.
pub struct Launch<'a> {
    pub project: Project,
    pub settings: Settings,
    pub cancel: CancellationToken,
    /// Is called with each event.
    pub observer: Box<dyn Fn(&Record)>,
    /// Starts a server that is installed but stopped. Returns whether it did.
    pub wake_server: &'a dyn Fn(&Address) -> bool,
}

/// Starts or resumes a run, and gives its record when it ends. Must not be called inside an async runtime.
pub fn run(launch: Launch) -> Result<Run> {
    let ReadyRun {
        mut agent,
        mut judge,
        mut workspace,
        mut journal,
        stop,
    } = match preflight::begin(launch)? {
        Outcome::AlreadyFinished(run) => return Ok(*run),
        Outcome::Ready(ready) => *ready,
    };
    let status = work(&mut agent, &mut judge, &mut workspace, &mut journal, &stop);
    ending::end(status, judge, workspace, journal)
}

fn work(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
    stop: &StopSignal,
) -> Result<Status> {
    user_changes::apply(agent, judge, workspace, journal)?;
    set_up::prepare_tests(agent, judge, workspace, journal)?;
    intent_labels::label_intent(agent, judge, workspace, journal)?;
    let mut last_read_text = String::new();
    let mut iterations = 0;
    loop {
        // Observe: take in what the user has changed, and find out what is still to do.
        user_changes::apply(agent, judge, workspace, journal)?;
        let text = judge.intent().text();
        if text != last_read_text {
            description::read_discussion(agent, judge, workspace, journal)?;
            last_read_text = text;
        }
        retire::remove_outdated_tests(judge, workspace, journal)?;
        let goals = open_goals(agent, judge, workspace, journal)?;
        if goals.is_empty() {
            match verdicts::final_status(agent, judge, workspace, journal)? {
                Some(status) => return Ok(status),
                None => continue,
            }
        }

        // Choose a goal.
        let Some(goal) = journal.ledger.next_goal(&goals) else {
            return Ok(stuck(journal));
        };
        if passes_after_rerun(goal, judge, workspace)? {
            continue;
        }
        if iterations == journal.settings.max_iterations {
            let limit = plural(iterations as usize, "iteration");
            let reason = format!("the limit of {limit} was reached");
            return Ok(journal.stop_with(Status::Limit, &reason));
        }
        stop.check()?;
        iterations += 1;

        // Do one step: conversation, gate, second reading, commit.
        let brief = journal.brief(judge, workspace)?;
        let mut runner = judge.runner(workspace.commit);
        agent::plan::write_if_missing(agent, &brief, &mut runner, &goals)?;
        iteration::run(goal, agent, judge, workspace, journal)?;
    }
}

/// What is still to do. Committed work that lacks a second reading gets one first.
fn open_goals(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<Vec<Goal>> {
    // New feedback comes first whatever the checks say, and the user is waiting. So no check runs before it.
    if let Some(feedback) = journal.ledger.new_feedback(&judge.criteria.intent)
        && journal.list_as_open(&feedback)
    {
        return Ok(vec![feedback]);
    }
    loop {
        let assessment = verdicts::update(judge, workspace, journal, Rerun::WhatChanged)?;
        if assessment.awaiting_reading.is_empty() {
            return Ok(assessment.goals);
        }
        second_reading::read_committed_work(
            &assessment.awaiting_reading,
            agent,
            judge,
            workspace,
            journal,
        )?;
    }
}

/// An example may keep its result from an earlier commit. Before a step is spent on `goal`, its checks run on the last
/// commit. Returns true if one of them now passes. The caller must then recompute the goals.
fn passes_after_rerun(goal: &Goal, judge: &mut Judge, workspace: &Workspace) -> Result<bool> {
    let head = &workspace.head;
    Ok(judge.checker.cache.forget_carried(head, &goal.checks)
        && judge.checker.failing(head, &goal.checks)? != goal.checks)
}

/// Every goal that is left has been set aside.
fn stuck(journal: &mut Journal) -> Status {
    let reason = if journal.run.open_questions().next().is_some() {
        "the model needs an answer, and nothing else is left to do"
    } else {
        "no attempt passed, and nothing else is left to do"
    };
    journal.stop_with(Status::Stuck, reason)
}
