//! The loop: observe, step, conversation, gate, commit, until "done" can be computed.
//!
//! It has four parts to work with. The agent proposes, the judge runs the checks, the workspace commits,
//! and the journal holds the ledger and what is saved.

mod commit;
mod dispute;
mod drop;
mod finish;
mod iteration;
mod journal;
mod judge;
mod old_tests;
mod own_tests;
mod parts;
mod people;
mod preflight;
mod read;
mod retire;
mod second_reading;
mod set_up;
mod submit;
mod update;

use ralph_model::{Address, CancellationToken};

use crate::agent::{self, Agent};
use crate::stop::Stop;
use crate::verdict::{self, Assessment};
use crate::work::Goal;
use crate::workspace::Workspace;
use crate::{Project, Record, Result, Run, Settings, Status};
pub use drop::drop_commit;
use journal::Journal;
use judge::Judge;
use preflight::Begun;

/// All that one start needs.
pub struct Launch<'a> {
    pub project: Project,
    pub settings: Settings,
    pub cancel: CancellationToken,
    pub observer: Box<dyn Fn(&Record)>,
    /// Starts a server that is installed but stopped. True if it did.
    pub wake_server: &'a dyn Fn(&Address) -> bool,
}

/// Starts or resumes a run, and gives its record when it ends. Must not be called inside an async runtime.
pub fn run(launch: Launch) -> Result<Run> {
    match preflight::begin(launch)? {
        Begun::AlreadyFinished(run) => Ok(*run),
        Begun::Ready(parts) => {
            let (mut agent, mut judge, mut workspace, mut journal, stop) = *parts;
            let ending = work(&mut agent, &mut judge, &mut workspace, &mut journal, &stop);
            if judge.checker.cache.forget_all_carried() {
                // If a stop cuts this short, each verdict goes on saying that it is of an earlier commit.
                let _ = observe(&mut judge, &workspace, &mut journal, false);
            }
            judge.checker.leave_scratch();
            // The next start and `ralph clean` can do without this, so a failure is no error.
            let _ = crate::checks::remove_folder(&journal.run.objects_folder());
            let filled = workspace.branch.await_worktree();
            finish::end(journal, ending.and_then(|status| filled.map(|()| status)))
        }
    }
}

fn work(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
    stop: &Stop,
) -> Result<Status> {
    let mut iterations = 0;
    people::take_changes(agent, judge, workspace, journal)?;
    set_up::prepare_tests(agent, judge, workspace, journal)?;
    read::intent(agent, judge, workspace, journal)?;
    loop {
        people::take_changes(agent, judge, workspace, journal)?;
        retire::lapsed(judge, workspace, journal)?;
        let goals = next_goals(agent, judge, workspace, journal)?;
        if goals.is_empty() {
            match finish::conclude(agent, judge, workspace, journal)? {
                Some(status) => return Ok(status),
                None => continue,
            }
        }
        let Some(goal) = journal.ledger.choose(&goals) else {
            let reason = match journal.run.open_questions().next() {
                Some(_) => "the model needs an answer, and nothing else is left to do",
                None => "no attempt passed, and nothing else is left to do",
            };
            return Ok(journal.because(Status::Stuck, reason));
        };
        if judge
            .checker
            .cache
            .forget_carried(&workspace.head, &goal.checks)
            && judge.checker.failing(&workspace.head, &goal.checks)? != goal.checks
        {
            continue;
        }
        if iterations == journal.settings.max_iterations {
            let reason = format!(
                "the limit of {} was reached",
                crate::plural(iterations as usize, "iteration")
            );
            return Ok(journal.because(Status::Limit, &reason));
        }
        stop.check()?;
        iterations += 1;
        let brief = journal.brief(judge, workspace)?;
        agent::plan::make(agent, &brief, &mut judge.runner(workspace.commit), &goals)?;
        iteration::run(goal, agent, judge, workspace, journal)?;
    }
}

/// What is still to do. Work that only lacks a second reading gets it here, with no coding conversation.
fn next_goals(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<Vec<Goal>> {
    // The user is waiting, and no check of the old work could change what comes first.
    if let Some(feedback) = journal.ledger.new_feedback(&judge.standard.intent)
        && journal.note_open(&feedback)
    {
        return Ok(vec![feedback]);
    }
    loop {
        let assessment = observe(judge, workspace, journal, false)?;
        if assessment.unread.is_empty() {
            return Ok(assessment.goals);
        }
        second_reading::of_the_last_commit(&assessment.unread, agent, judge, workspace, journal)?;
    }
}

/// Runs the checks on the last commit, and has the ledger say what is still to do.
fn observe(
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
    is_final: bool,
) -> Result<Assessment> {
    let mut seen = verdict::observe(
        &mut judge.checker,
        &judge.standard,
        &mut journal.ledger,
        &workspace.head,
        is_final,
    )?;
    seen.broken
        .retain(|check| !judge.steadiness.flaky.contains(&check.name()));
    let mut assessment = journal.ledger.assess(&judge.intent(), &seen);
    if assessment.goals.is_empty() {
        assessment.goals = finish::closing_goals(judge, journal);
    }
    journal.forget_questions(|key| assessment.goals.iter().all(|goal| goal.key != key));
    journal.note_observed(&assessment.reports, &seen)?;
    Ok(assessment)
}
