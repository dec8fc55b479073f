//! "Done" is computed here, and nowhere else.

use super::Judge;
use super::{Journal, observe, people};
use crate::agent::{Agent, review};
use crate::checks::{self, Count};
use crate::event::Events;
use crate::verdict::where_now;
use crate::work::{Check, Goal};
use crate::workspace::Workspace;
use crate::{ErrorKind, Event, HoldoutRun, Project, Result, Run, Settings, State, Status, code};

const MOST_HOLDOUT_RUNS: usize = 3;

/// The review's findings, and a failed holdout.
pub(super) fn closing_goals(judge: &Judge, journal: &Journal) -> Vec<Goal> {
    let may_try_again =
        !judge.standard.holdout.is_empty() && journal.run.holdout_runs.len() < MOST_HOLDOUT_RUNS;
    journal
        .ledger
        .closing_goals(may_try_again && holdout_passed(&journal.run) == Some(false))
}

/// Called when nothing is left to do. `None` if that turns out to be untrue.
pub(super) fn conclude(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<Option<Status>> {
    judge.checker.start_afresh(&workspace.head)?;
    let assessment = observe(judge, workspace, journal, true)?;
    if !assessment.unread.is_empty() {
        return Ok(None);
    }
    if !assessment.goals.is_empty() {
        journal
            .events
            .warn("a last look at the checks, on a clean checkout, found more to do");
        return Ok(None);
    }
    if let Some(failure) =
        checks::build::new_failure(&mut judge.checker, &workspace.base, &workspace.head)?
    {
        let reason = format!("the last commit does not build on a clean checkout. {failure}");
        return Ok(Some(journal.because(Status::Stuck, &reason)));
    }
    if review_reopens(agent, judge, workspace, journal)?
        || people::take_changes(agent, judge, workspace, journal)?
    {
        return Ok(None);
    }
    if !passes_holdout(judge, workspace, journal)? {
        let reason =
            format!("the holdout has not passed, and its {MOST_HOLDOUT_RUNS} runs are spent");
        return Ok((journal.run.holdout_runs.len() >= MOST_HOLDOUT_RUNS)
            .then(|| journal.because(Status::Stuck, &reason)));
    }
    for requirement in &judge.standard.intent.requirements {
        let tests = journal.ledger.tests_of(&requirement.key()).iter();
        let tests: Vec<Check> = tests
            .filter_map(|test| where_now(&judge.checker.toolchain, &workspace.head, test))
            .collect();
        checks::pictures::save(
            &mut judge.checker,
            &workspace.head,
            &requirement.text,
            &tests,
        )?;
    }
    journal.run.start_command = journal
        .settings
        .project
        .start
        .clone()
        .or_else(|| code::start::for_a_person(&workspace.head));
    let unneeded: Vec<String> = journal
        .plan()
        .files(&workspace.head)
        .into_iter()
        .filter(|path| !workspace.head.has(path))
        .collect();
    if !unneeded.is_empty() {
        journal.events.note(format!(
            "Dropped from the plan, since no requirement needed them: {}",
            unneeded.join(", ")
        ));
        journal.plan().amend(&workspace.head, &[], &unneeded)?;
    }
    Ok(Some(if assessment.may_be_done {
        Status::Done
    } else {
        Status::Unverified
    }))
}

fn review_reopens(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<bool> {
    if journal.run.reviews > 0 {
        return Ok(false);
    }
    let mut caveats = Vec::new();
    let brief = journal.brief(judge, workspace)?;
    let findings = match review::findings(agent, &brief, &mut caveats) {
        // The review can only reopen work, so the checks' verdict stands without it.
        Err(error) if matches!(error.kind, ErrorKind::OutOfTime | ErrorKind::Server) => {
            caveats.push(format!("the spec review did not finish: {error}"));
            None
        }
        other => other?,
    };
    caveats
        .into_iter()
        .for_each(|caveat| journal.caveat(caveat));
    let Some(mut findings) = findings else {
        return Ok(false);
    };
    findings.retain(|finding| journal.ledger.add_finding(finding.clone()));
    findings.iter().for_each(|found| {
        journal.events.note(format!(
            "The spec review reopens {}: {}",
            found.file, found.problem
        ))
    });
    journal.run.reviews += 1;
    journal.save().map(|()| !findings.is_empty())
}

/// `None` if it has not run on the last commit.
fn holdout_passed(run: &Run) -> Option<bool> {
    run.holdout_runs
        .last()
        .filter(|last| last.commit == run.head)
        .map(|last| last.passed == last.total)
}

fn passes_holdout(judge: &mut Judge, workspace: &Workspace, journal: &mut Journal) -> Result<bool> {
    if judge.standard.holdout.is_empty() {
        return Ok(true);
    }
    if holdout_passed(&journal.run).is_none() && journal.run.holdout_runs.len() < MOST_HOLDOUT_RUNS
    {
        let Count { passed, total } = checks::examples::count_in_secret(
            &mut judge.checker,
            &workspace.head,
            &judge.standard.holdout,
        )?;
        journal.run.holdout_runs.push(HoldoutRun {
            commit: journal.run.head.clone(),
            passed,
            total,
        });
        journal.save()?;
        journal.events.emit(Event::Holdout {
            run: journal.run.holdout_runs.len(),
            passed,
            total,
        });
    }
    Ok(holdout_passed(&journal.run) == Some(true))
}

/// Records how the run ended, and tells it.
pub(super) fn end(mut journal: Journal, ending: Result<Status>) -> Result<Run> {
    let status = match &ending {
        Ok(status) => *status,
        Err(error) if error.kind == ErrorKind::OutOfTime => {
            journal.because(Status::Limit, &error.message)
        }
        Err(error) if error.kind == ErrorKind::Stopped => {
            journal.because(Status::Stopped, &error.message)
        }
        Err(error) => journal.because(Status::Failed, &error.message),
    };
    (journal.run.status, journal.run.pid) = (status, None);
    if status.is_finished() {
        (journal.run.current_step, journal.run.handover) = (None, None);
        merge_if_wanted(
            &journal.project,
            &journal.state,
            &mut journal.run,
            &journal.settings,
            &journal.events,
        );
    }
    let saved = journal.save();
    let failure = ending
        .err()
        .filter(|_| status == Status::Failed)
        .or(saved.err());
    if let Some(error) = &failure {
        journal.events.emit(Event::Failed {
            message: error.message.clone(),
            hint: error.hint.clone(),
        });
    }
    journal.events.emit(Event::Finished {
        status,
        headline: journal.run.headline(),
    });
    failure.map_or(Ok(journal.run), Err)
}

pub(super) fn merge_if_wanted(
    project: &Project,
    state: &State,
    run: &mut Run,
    settings: &Settings,
    events: &Events,
) {
    let is_wanted = match run.status {
        Status::Done => state.made_repository || run.options.merge,
        _ => state.made_repository && project.began_with_only_the_intent(run),
    };
    if is_wanted && !run.merged {
        match project.merge_runs(std::slice::from_mut(run), &settings.project, false, events) {
            Ok(true) => events.note(format!("Merged {} into your checkout.", run.branch)),
            Ok(false) => {}
            Err(error) => events.warn(format!("the run was not merged: {error}. {}", error.hint)),
        }
    }
}
