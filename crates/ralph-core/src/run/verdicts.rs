//! Stores each requirement's verdict in the run, and decides whether the run is done.

use super::{Journal, Judge, description, holdout, spec_review, user_changes};
use crate::agent::Agent;
use crate::checks::{self, pictures};
use crate::verdict::{self, Assessment, Rerun, generated_tests};
use crate::workspace::{Snapshot, Workspace};
use crate::{Event, Result, Status, code, plural};

/// Runs the checks on the last commit, and saves the verdicts. `Run::headline` counts them.
pub(super) fn update(
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
    rerun: Rerun,
) -> Result<Assessment> {
    let mut assessment = verdict::assess(
        &mut judge.checker,
        &judge.criteria,
        &mut journal.ledger,
        &workspace.head,
        &judge.test_history.flaky,
        rerun,
    )?;
    if assessment.goals.is_empty() {
        let retries_holdout = holdout::has_failed_with_runs_left(judge, &journal.run);
        assessment.goals = journal.ledger.closing_goals(retries_holdout);
    }
    // A question about a goal that has been reached needs no answer any more.
    journal.run.questions.retain(|question| {
        question.answer.is_some()
            || assessment
                .goals
                .iter()
                .any(|goal| goal.key == question.goal)
    });
    store(&assessment, &workspace.head, journal)?;
    Ok(assessment)
}

fn store(assessment: &Assessment, head: &Snapshot, journal: &mut Journal) -> Result<()> {
    let run = &mut journal.run;
    run.results.requirements = assessment.reports.clone();
    run.results.unguarded = assessment.unguarded.blocking.clone();
    run.results.old_failures = assessment.unguarded.unrelated.clone();
    run.results.notices = assessment.notices.clone();
    run.results.checks_run = assessment.test_counts.clone();
    run.results.apply_acceptance(&head.id().to_string());
    for tests in &assessment.unguarded.blocking {
        journal.events.warn_once(format!(
            "these tests use the changed code, but could not check it: {tests}"
        ));
    }
    let passing = assessment.examples.passed;
    let total = assessment.examples.total;
    if total > 0 {
        run.results.checks_run.push(format!(
            "The intent's examples: {passing} of {total} passed"
        ));
        run.activity.last_test_result =
            Some(format!("{passing} of {} pass", plural(total, "example")));
        journal.events.emit(Event::Observed { passing, total });
    }
    journal.save()
}

/// Checks everything again on a clean checkout, once no goal is left. `None` if that finds more to do.
pub(super) fn final_status(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<Option<Status>> {
    judge.checker.start_afresh(&workspace.head)?;
    let assessment = update(judge, workspace, journal, Rerun::Everything)?;
    if !assessment.awaiting_reading.is_empty() {
        return Ok(None);
    }
    if !assessment.goals.is_empty() {
        let warning = "a last look at the checks, on a clean checkout, found more to do";
        journal.events.warn(warning);
        return Ok(None);
    }
    if let Some(failure) =
        checks::build::new_failure(&mut judge.checker, &workspace.base, &workspace.head)?
    {
        let reason = format!("the last commit does not build on a clean checkout. {failure}");
        return Ok(Some(journal.stop_with(Status::Stuck, &reason)));
    }
    if spec_review::reopens_work(agent, judge, workspace, journal)?
        || user_changes::apply(agent, judge, workspace, journal)?
    {
        return Ok(None);
    }
    if !holdout::passes(judge, workspace, journal)? {
        let reason = holdout::reason_to_give_up(&journal.run);
        return Ok(reason.map(|reason| journal.stop_with(Status::Stuck, &reason)));
    }
    prepare_report(judge, workspace, journal)?;
    description::describe_run(agent, judge, workspace, journal)?;
    drop_unneeded_files_from_the_plan(workspace, journal)?;
    Ok(Some(journal.run.results.done_or_unverified()))
}

/// Counts the linters' complaints, takes pictures of the web pages, and finds how to start the app.
pub(super) fn prepare_report(
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let head = &workspace.head;
    let linters = checks::linters::describe_results(&mut judge.checker, &workspace.base, head)?;
    journal.run.results.checks_run.extend(linters);
    let requirements = &judge.criteria.intent.requirements;
    let mut before = workspace.base.clone();
    for (number, requirement) in (1..).zip(requirements) {
        let tests = journal.ledger.tests_of(&requirement.key());
        let checks = generated_tests::as_checks(tests, &judge.checker.toolchain, head);
        let series = format!("requirement {number} of {}", requirements.len());
        judge.checker.in_series(series, |checker| {
            pictures::save_for_requirement(checker, head, &requirement.text, &checks)
        })?;
        // The user has seen the work from before their latest feedback, so the pages are compared with that.
        if let Some(commit) = journal.ledger.progress(&requirement.key()).since {
            before = head.at_commit(commit.parse()?).unwrap_or(before);
        }
    }
    journal.run.results.pages =
        pictures::save_pages(&mut judge.checker, &workspace.base, &before, head)?;
    let configured = journal.settings.project.start.clone();
    journal.run.results.start_command = configured.or_else(|| code::start::command_for_user(head));
    Ok(())
}

fn drop_unneeded_files_from_the_plan(workspace: &Workspace, journal: &Journal) -> Result<()> {
    let head = &workspace.head;
    let mut unneeded = journal.plan().files(head);
    unneeded.retain(|path| !head.has(path));
    if unneeded.is_empty() {
        return Ok(());
    }
    journal.events.note(format!(
        "Dropped from the plan, since no requirement needed them: {}",
        unneeded.join(", ")
    ));
    journal.plan().update_files(head, &[], &unneeded)
}
