//! Before the first step: what the project's tests need to pass as they do for the user.

use super::{Journal, Judge};
use crate::agent::{self, Agent};
use crate::checks::{self, NotPassing};
use crate::settings::FoundSettings;
use crate::workspace::{Snapshot, Workspace};
use crate::{ProjectSettings, Result};

const MOST_PROPOSALS: usize = 3;

pub(super) fn prepare_tests(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let base = &workspace.base;
    if journal.run.activity.iteration > 0 {
        return checks::suites::slow::choose_scope(&mut judge.checker, base);
    }
    if journal.run.found_settings.is_none() {
        checks::suites::slow::run_in_short_time(&mut judge.checker, base)?;
        let given = journal.settings.project.clone();
        if let Some(found) = checks::proposed_settings::try_build_script(
            &mut judge.checker,
            base,
            Some(&judge.criteria.intent),
        )? {
            keep(found, &given, journal)?;
        }
        ask_the_model(&given, agent, judge, workspace, journal)?;
        if let Some(found) = &journal.run.found_settings {
            journal.add_caveat(format!(
                "the tests ran with settings that Ralph found. To keep them, put this in ralph.toml:\n{}",
                found.as_toml()
            ));
        }
    }
    checks::suites::slow::choose_scope(&mut judge.checker, base)?;
    if judge.checker.settings().setup.is_some()
        && let Some(ran) = checks::build::run(&mut judge.checker, base)?.filter(|ran| !ran.passed)
    {
        journal
            .events
            .warn(format!("before any change: {}", ran.failure));
    }
    let failing = checks::suites::not_passing::list(&mut judge.checker, base)?;
    for line in NotPassing::describe(failing.iter().filter(|test| test.is_worth_reporting())) {
        journal.events.warn(format!(
            "these tests do not pass before any change, so they cannot catch a regression: {line}"
        ));
    }
    Ok(())
}

/// `given` are the user's own settings, which win over all that is found.
fn ask_the_model(
    given: &ProjectSettings,
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let base = &workspace.base;
    let Some(mut fault) = what_settings_may_mend(judge, base, agent::set_up::has_ci_files(base))?
    else {
        return Ok(());
    };
    journal.events.note(
        "Some of the project's tests do not run or pass. The model looks for what they need.",
    );
    let mut last = None;
    for _ in 0..MOST_PROPOSALS {
        let brief = journal.brief(judge, workspace)?;
        let mut runner = judge.runner(workspace.commit);
        let Some(proposal) =
            agent::set_up::propose(agent, &brief, &mut runner, last.as_ref(), &fault)?
        else {
            break;
        };
        if let Some(lines) = proposal.needing_trust {
            journal.add_caveat(format!(
                "the model thinks that the tests need more of your machine. If so, put this in ralph.toml and run `ralph trust`:\n{lines}"
            ));
        }
        if proposal.settings == FoundSettings::default()
            || last.as_ref() == Some(&proposal.settings)
        {
            break;
        }
        let tried = match proposal.refusal {
            Some(refusal) => Err(refusal),
            None => try_proposal(&proposal.settings, given, judge, journal)?,
        };
        last = Some(proposal.settings);
        fault = match tried {
            Err(reason) => {
                let line = crate::one_line(&reason, 200);
                journal
                    .events
                    .note(format!("The proposal is not taken. {line}"));
                reason
            }
            Ok(()) => match what_settings_may_mend(judge, base, false)? {
                Some(rest) => format!("It is taken, and these still fail:\n{rest}"),
                None => break,
            },
        };
    }
    Ok(())
}

/// How the tests fail, if settings may help. With `has_ci_files`, they may help any failure.
fn what_settings_may_mend(
    judge: &mut Judge,
    base: &Snapshot,
    has_ci_files: bool,
) -> Result<Option<String>> {
    let checker = &mut judge.checker;
    if checks::proposed_settings::has_tests_without_runner(checker, base)? {
        return Ok(Some("No known runner finds them.".to_owned()));
    }
    let suite = checker.suite(base)?;
    if suite.ran_out_of_time {
        let may_wait =
            agent::set_up::ci_has_services(base) && checker.settings().services.is_empty();
        return may_wait
            .then(|| checks::proposed_settings::describe_failures(checker, base))
            .transpose();
    }
    let may_help = !suite.passed && (has_ci_files || !suite.unrunnable.is_empty())
        || checks::suites::not_passing::list(checker, base)?
            .iter()
            .any(|test| test.lack.is_some());
    may_help
        .then(|| checks::proposed_settings::describe_failures(checker, base))
        .transpose()
}

/// The least of a proposal that helps is taken. A runner that Ralph knows can run one file or case, and `setup` costs
/// time on each candidate.
fn try_proposal(
    proposed: &FoundSettings,
    given: &ProjectSettings,
    judge: &mut Judge,
    journal: &mut Journal,
) -> Result<Result<(), String>> {
    let base = judge.criteria.base.clone();
    let without_command = FoundSettings {
        test: None,
        junit: None,
        ..proposed.clone()
    };
    let without_setup = FoundSettings {
        setup: None,
        ..without_command.clone()
    };
    let mut choices = vec![without_setup, without_command, proposed.clone()];
    choices.dedup();
    choices.retain(|choice| *choice != FoundSettings::default());
    let mut result = Err(String::new());
    for choice in choices {
        let found = choice.or(journal.run.found_settings.clone().unwrap_or_default());
        let settings = given.clone().with_found(&found);
        result = checks::proposed_settings::try_settings(
            &mut judge.checker,
            settings,
            &base,
            &judge.criteria.intent,
        )?;
        if result.is_ok() {
            return keep(found, given, journal).map(Ok);
        }
    }
    Ok(result)
}

fn keep(found: FoundSettings, given: &ProjectSettings, journal: &mut Journal) -> Result<()> {
    journal.settings.project = given.clone().with_found(&found);
    journal.run.found_settings = Some(found);
    journal.save()
}
