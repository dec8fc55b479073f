//! The loop: observe, step, test, attempt, gate, commit, until "done" can be computed.
//!
//! It has four parts to work with. The agent proposes, the verifier judges, the workspace commits, and the journal
//! holds the ledger and what is saved.

mod commit;
mod drop;
mod finish;
mod journal;
mod parts;
mod people;
mod preflight;
mod read;
mod retire;
mod test_first;

use ralph_model::{Address, CancellationToken};

use crate::agent::{self, Agent, Attempts, Brief, Proposal, Stopped};
use crate::ledger::{Assessment, Unusable};
use crate::stop::Stop;
use crate::verify::{Ready, Verifier};
use crate::work::{Aim, Approach, Attempt, Candidate, Failed, Goal, Rejection, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{Project, Record, Result, Run, Settings, Status, code, edit};
pub use drop::drop_commit;
use journal::Journal;
use preflight::Begun;
use test_first::Left;

const MOST_FIXUPS: usize = 3;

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
            let ending = work(&mut agent, &mut verifier, &mut workspace, &mut journal, &stop);
            verifier.checker.leave_scratch();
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
    read::intent(agent, verifier, workspace, journal)?;
    loop {
        people::take_changes(agent, verifier, workspace, journal)?;
        retire::lapsed(verifier, workspace, journal)?;
        let mut goals = observe(verifier, workspace, journal, false)?.goals;
        if !agent::test::is_trusted(agent) && journal.brief(verifier, workspace)?.has_short_intent() {
            // Its own tests are often wrong, so the user's checks lead.
            goals.sort_by_key(|goal| {
                matches!(goal.aim, Aim::Requirement(_)) && goal.checks.is_empty() && !goal.is_feedback
            });
        }
        if goals.is_empty() {
            match finish::conclude(agent, verifier, workspace, journal)? {
                Some(status) => return Ok(status),
                None => continue,
            }
        }
        let Some(goal) = journal.ledger.choose(&goals) else {
            return Ok(journal.because(Status::Stuck, "no attempt passed, and nothing else is left to do"));
        };
        if iterations == journal.settings.max_iterations {
            let reason = format!("the limit of {} was reached", crate::plural(iterations as usize, "iteration"));
            return Ok(journal.because(Status::Limit, &reason));
        }
        stop.check()?;
        iterations += 1;
        let brief = journal.brief(verifier, workspace)?;
        agent::plan::make(agent, &brief, &mut |tree, command| verifier.checker.command(tree, command), &goals)?;
        agent.begin_step();
        iterate(goal, agent, verifier, workspace, journal)?;
    }
}

/// Runs the checks on the last commit, and has the ledger say what is still to do.
fn observe(
    verifier: &mut Verifier,
    workspace: &Workspace,
    journal: &mut Journal,
    is_final: bool,
) -> Result<Assessment> {
    let seen = verifier.observe(&workspace.head, &journal.ledger.tests(), is_final)?;
    let mut assessment = journal.ledger.assess(&verifier.standard.intent, &seen);
    if assessment.goals.is_empty() {
        assessment.goals = finish::closing_goals(verifier, workspace, journal);
    }
    journal.note_observed(&assessment.reports, &seen)?;
    Ok(assessment)
}

/// One step, its test, a few attempts, and at most one commit.
fn iterate(
    goal: &Goal,
    agent: &mut Agent,
    verifier: &mut Verifier,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let mut step = match journal.ledger.waiting_step(goal) {
        Some(step) => step,
        None => {
            let first = goal.checks.first().map(|check| verifier.checker.judge(&workspace.head, check));
            let ran = first.transpose()?.unwrap_or_default();
            let brief = journal.brief(verifier, workspace)?;
            agent::step::next(
                agent,
                &brief,
                &mut |tree, command| verifier.checker.command(tree, command),
                goal,
                &ran.failure,
                &ran.output,
            )?
        }
    };
    journal.note_step(&step)?;

    let (start, left) = test_first::prepare(&mut step, agent, verifier, workspace, journal)?;
    let outcome = match left {
        Left::Code => attempt(&step, &start, agent, verifier, workspace, journal)?,
        Left::ItsCommit => {
            let step = Step { title: format!("Add a test: {}", step.title), finishes: true, ..step };
            let mut test_alone =
                Candidate { named: start.changed(&workspace.head), tree: start.clone(), hypothesis: String::new() };
            match gate(&step, &mut test_alone, verifier, workspace, journal)? {
                Ok(ready) => Some((step, ready)),
                Err(_) if goal.gaps.is_empty() => attempt(&step, &start, agent, verifier, workspace, journal)?,
                Err(_) => None,
            }
        }
        Left::Nothing => None,
    };
    if let Some((step, ready)) = outcome {
        commit::accept(&step, &ready, verifier, workspace, journal)?;
        agent.forget();
    }
    Ok(())
}

/// Gates the model's candidates as they come, until one passes or the goal must be looked at again.
fn attempt(
    step: &Step,
    start: &Snapshot,
    agent: &mut Agent,
    verifier: &mut Verifier,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<Option<(Step, Ready)>> {
    let (brief, goal) = (journal.brief(verifier, workspace)?, &step.goal);
    let is_trusted = agent::test::is_trusted(agent);
    let mut attempts = Attempts::new(agent, &brief, step, start);
    while let Some((attempt, proposal)) = attempts
        .next(&mut |choices| journal.next_attempt(goal, choices), &mut |tree, command| {
            verifier.checker.command(tree, command)
        })?
    {
        let reason = match proposal {
            Proposal::Candidate(mut candidate) => {
                if verifier.checker.is_slow() {
                    attempts.write_ahead(&mut |choices| journal.next_attempt(goal, choices))?;
                }
                candidate.named.extend(start.changed(&workspace.head));
                candidate.tree = test_first::keep_frozen(step, start, &candidate.tree, &brief)?;
                let mut taken = as_taken(step, &attempt, &mut candidate, &workspace.head)?;
                let verdict = gate_with_fixups(&mut taken, &mut candidate, &brief, verifier, workspace, journal)?;
                journal.note_score(verifier, &candidate, verdict.as_ref().err(), attempt.approach)?;
                let failed = match verdict {
                    Ok(ready) => {
                        attempts.note_passed(&attempt);
                        return Ok(Some((taken, ready)));
                    }
                    Err(rejection) => Failed { patch: candidate.tree.patch(start)?, candidate, rejection },
                };
                let by_test = test_first::stopped_by_test(&taken, start, &failed, verifier, workspace)?;
                // A sample that spoke against an earlier test has had its say.
                let by_test = by_test.filter(|_| !attempt.approach.is_extra());
                // A trusted model's assertion that the user's code passes too is no suspect.
                let counts = |stopped: &&Stopped| !stopped.has_users_codes_word || !is_trusted;
                if let Some(why) = by_test.as_ref().filter(counts).and_then(|_| journal.ledger.note_blocked(goal)) {
                    attempts.note_rejected(&attempt, &failed, by_test);
                    return journal.drop_test(step, &why).map(|()| None);
                }
                attempts.note_rejected(&attempt, &failed, by_test);
                journal.ledger.attempts(goal).note_rejected(attempt.approach, &failed);
                failed.rejection.reason
            }
            Proposal::Objection(why) => return journal.drop_test(step, &why).map(|()| None),
            Proposal::Unchanged { .. } if attempt.repairing.is_none() && may_need_no_change(step, &workspace.head) => {
                journal.events.note("The model found nothing to change.");
                journal.ledger.settle(goal);
                return Ok(None);
            }
            Proposal::Unchanged { can_rewrite } => {
                attempts.note_copy(&attempt);
                journal.note_unusable(goal, &attempt, &Unusable::Copy { can_rewrite }, "it changed nothing.")
            }
            Proposal::TooLong => {
                journal.note_unusable(goal, &attempt, &Unusable::TooLong, "it was too long, and was cut off.")
            }
            Proposal::Unusable(reason) => journal.note_unusable(goal, &attempt, &Unusable::Other, &reason),
        };
        verifier.forget_candidates(&workspace.head);
        if journal.note_failure(step, &reason)? || people::have_spoken(&verifier.standard.intent, journal) {
            return Ok(None);
        }
    }
    best_part(step, verifier, workspace, journal)
}

fn may_need_no_change(step: &Step, head: &Snapshot) -> bool {
    let has_no_check = step.checks.is_empty() && step.goal.checks.is_empty();
    has_no_check && matches!(step.goal.aim, Aim::Requirement(_) | Aim::Finding(..)) && head.has(&step.files[0])
}

/// The step that a candidate really takes: a skeleton is groundwork, and leaves its test for later.
fn as_taken(step: &Step, attempt: &Attempt, candidate: &mut Candidate, head: &Snapshot) -> Result<Step> {
    let (mut step, file) = (step.clone(), &step.files[0]);
    if attempt.approach == Approach::Skeleton
        && !code::stubs(file, &candidate.tree.text(file).unwrap_or_default()).is_empty()
    {
        candidate.tree = candidate.tree.taking(head, step.test.take().as_deref())?;
        (step.title, step.finishes, step.checks) = (format!("Add the skeleton of {file}"), false, Vec::new());
    }
    if step.goal.aim == Aim::Score && !candidate.hypothesis.is_empty() {
        step.title = format!("Raise the score: {}", candidate.hypothesis);
    }
    Ok(step)
}

/// Puts a candidate in the project's format, and judges it.
fn gate(
    step: &Step,
    candidate: &mut Candidate,
    verifier: &mut Verifier,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<Result<Ready, Rejection>> {
    candidate.tree = verifier.checker.formatted(&workspace.head, &candidate.tree)?;
    let verdict = verifier.gate(workspace, step, candidate, &journal.ledger.tests())?;
    let failed = verdict.as_ref().err().map(|rejection| format!("failed: {}", rejection.checkpoint.name()));
    (journal.run.last_test_result, journal.run.flaky) =
        (failed.or(Some("passed".to_owned())), verifier.flaky().clone());
    Ok(verdict)
}

/// What needs no model, such as a missing import or a test that feedback contradicts, is repaired and gated again.
fn gate_with_fixups(
    step: &mut Step,
    candidate: &mut Candidate,
    brief: &Brief,
    verifier: &mut Verifier,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<Result<Ready, Rejection>> {
    let mut verdict = gate(step, candidate, verifier, workspace, journal)?;
    for _ in 0..MOST_FIXUPS {
        let Err(rejection) = &verdict else { break };
        if let Some(tree) = edit::fixed_up(&candidate.tree, rejection, step, &brief.usage(), &workspace.base)? {
            journal.events.note("Ralph made a mechanical repair.");
            candidate.tree = tree;
        } else if !retire::outranked(step, candidate, rejection, verifier, journal)? {
            break;
        }
        verdict = gate(step, candidate, verifier, workspace, journal)?;
    }
    Ok(verdict)
}

/// A candidate that passes some of the step's checks, and breaks nothing, is a step too.
fn best_part(
    step: &Step,
    verifier: &mut Verifier,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<Option<(Step, Ready)>> {
    let best = journal.ledger.attempts(&step.goal).best.take_if(|best| !best.rejection.gained.is_empty());
    let Some(Failed { mut candidate, rejection, .. }) = best else { return Ok(None) };
    let part =
        Step { title: format!("In part: {}", step.title), checks: rejection.gained, finishes: false, ..step.clone() };
    Ok(gate(&part, &mut candidate, verifier, workspace, journal)?.ok().map(|ready| (part, ready)))
}
