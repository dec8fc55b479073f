//! The loop: observe, step, conversation, gate, commit, until "done" can be computed.
//!
//! It has four parts to work with. The agent proposes, the verifier judges, the workspace commits,
//! and the journal holds the ledger and what is saved.

mod blind;
mod commit;
mod drop;
mod finish;
mod iteration;
mod journal;
mod parts;
mod people;
mod preflight;
mod read;
mod retire;
mod set_up;
mod submit;
mod update;

use ralph_model::{Address, CancellationToken};

use crate::agent::{self, Agent};
use crate::ledger::Assessment;
use crate::stop::Stop;
use crate::verify::Verifier;
use crate::workspace::Workspace;
use crate::{Project, Record, Result, Run, Settings, Status};
pub use drop::drop_commit;
use journal::Journal;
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
            let (mut agent, mut verifier, mut workspace, mut journal, stop) = *parts;
            let ending = work(
                &mut agent,
                &mut verifier,
                &mut workspace,
                &mut journal,
                &stop,
            );
            verifier.close();
            let filled = workspace.branch.await_worktree();
            finish::end(journal, ending.and_then(|status| filled.map(|()| status)))
        }
    }
}

fn work(
    agent: &mut Agent,
    verifier: &mut Verifier,
    workspace: &mut Workspace,
    journal: &mut Journal,
    stop: &Stop,
) -> Result<Status> {
    let mut iterations = 0;
    people::take_changes(agent, verifier, workspace, journal)?;
    verifier.time_the_suite()?;
    set_up::find_test_command(agent, verifier, workspace, journal)?;
    read::intent(agent, verifier, workspace, journal)?;
    loop {
        people::take_changes(agent, verifier, workspace, journal)?;
        retire::lapsed(verifier, workspace, journal)?;
        let goals = observe(verifier, workspace, journal, false)?.goals;
        if goals.is_empty() {
            match finish::conclude(agent, verifier, workspace, journal)? {
                Some(status) => return Ok(status),
                None => continue,
            }
        }
        let Some(goal) = journal.ledger.choose(&goals) else {
            return Ok(journal.because(
                Status::Stuck,
                "no attempt passed, and nothing else is left to do",
            ));
        };
        if iterations == journal.settings.max_iterations {
            let reason = format!(
                "the limit of {} was reached",
                crate::plural(iterations as usize, "iteration")
            );
            return Ok(journal.because(Status::Limit, &reason));
        }
        stop.check()?;
        iterations += 1;
        let brief = journal.brief(verifier, workspace)?;
        agent::plan::make(
            agent,
            &brief,
            &mut |tree, command| verifier.command(workspace.commit, tree, command),
            &goals,
        )?;
        iteration::run(goal, agent, verifier, workspace, journal)?;
    }
}

/// Runs the checks on the last commit, and has the ledger say what is still to do.
fn observe(
    verifier: &mut Verifier,
    workspace: &Workspace,
    journal: &mut Journal,
    is_final: bool,
) -> Result<Assessment> {
    let seen = verifier.observe(&workspace.head, &journal.ledger.claims(), is_final)?;
    let mut assessment = journal.ledger.assess(&verifier.intent(), &seen);
    if assessment.goals.is_empty() {
        assessment.goals = finish::closing_goals(verifier, workspace, journal);
    }
    journal.note_observed(&assessment.reports, &seen)?;
    Ok(assessment)
}
