//! Before the first step: finds the settings that the project's tests need to pass in the sandbox.

use super::{Journal, Judge};
use crate::agent::{self, Agent};
use crate::checks::suites::{not_passing, slow};
use crate::checks::{Checker, NotPassing, build, proposed_settings};
use crate::settings::FoundSettings;
use crate::workspace::{Snapshot, Workspace};
use crate::{ProjectSettings, Result};

const MAX_PROPOSALS: usize = 3;

/// The failures that settings may fix.
#[derive(Clone, Copy, PartialEq)]
enum Fixable {
    /// Those of a suite that cannot run, and of a test that lacks something in the sandbox.
    MissingThings,
    /// Every failure, since the project's CI files may show what the tests need.
    AnyFailure,
}

pub(super) fn prepare_tests(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let is_before_first_step = journal.run.activity.iteration == 0;
    if is_before_first_step && journal.run.found_settings.is_none() {
        find_settings(agent, judge, workspace, journal)?;
    }
    slow::choose_scope(&mut judge.checker, &workspace.base)?;
    if is_before_first_step {
        warn_of_failures(&mut judge.checker, &workspace.base, journal)?;
    }
    Ok(())
}

/// Tries the project's build script, and then the model's proposals.
fn find_settings(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let base = &workspace.base;
    slow::run_with_short_timeout(&mut judge.checker, base)?;
    let given = journal.settings.project.clone();
    let intent = &judge.criteria.intent;
    if let Some(found) =
        proposed_settings::try_build_script(&mut judge.checker, base, Some(intent))?
    {
        save_settings(found, &given, journal)?;
    }
    ask_the_model(&given, agent, judge, workspace, journal)?;
    if let Some(found) = &journal.run.found_settings {
        journal.add_caveat(format!(
            "the tests ran with settings that Ralph found. To keep them, put this in ralph.toml:\n{}",
            found.as_toml()
        ));
    }
    Ok(())
}

fn warn_of_failures(checker: &mut Checker, base: &Snapshot, journal: &Journal) -> Result<()> {
    if checker.settings().setup.is_some()
        && let Some(build) = build::run(checker, base)?
        && !build.passed
    {
        journal
            .events
            .warn(format!("before any change: {}", build.failure));
    }
    let failing = not_passing::list(checker, base)?;
    for line in NotPassing::describe(failing.iter().filter(|test| test.is_worth_reporting())) {
        journal.events.warn(format!(
            "these tests do not pass before any change, so they cannot catch a regression: {line}"
        ));
    }
    Ok(())
}

/// Has the model propose settings, and tries them. `given` are the user's own settings, which no proposal overrides.
fn ask_the_model(
    given: &ProjectSettings,
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let base = &workspace.base;
    let scope = if agent::set_up::has_ci_files(base) {
        Fixable::AnyFailure
    } else {
        Fixable::MissingThings
    };
    let Some(mut fault) = describe_fixable_failures(&mut judge.checker, base, scope)? else {
        return Ok(());
    };
    journal.events.note(
        "Some of the project's tests do not run or pass. The model looks for what they need.",
    );
    let mut last_proposal = None;
    for _ in 0..MAX_PROPOSALS {
        let brief = journal.brief(judge, workspace)?;
        let mut runner = judge.runner(workspace.commit);
        let Some(proposal) =
            agent::set_up::propose(agent, &brief, &mut runner, last_proposal.as_ref(), &fault)?
        else {
            break;
        };
        if let Some(lines) = proposal.lines_needing_trust {
            journal.add_caveat(format!(
                "the model thinks that the tests need more of your machine. If so, put this in ralph.toml and run `ralph trust`:\n{lines}"
            ));
        }
        if proposal.settings == FoundSettings::default()
            || last_proposal.as_ref() == Some(&proposal.settings)
        {
            break;
        }
        let tried = match proposal.refusal {
            Some(refusal) => Err(refusal),
            None => try_proposal(&proposal.settings, given, judge, journal)?,
        };
        last_proposal = Some(proposal.settings);
        fault = match tried {
            Err(reason) => {
                let line = crate::one_line(&reason, 200);
                journal
                    .events
                    .note(format!("The proposal is not taken. {line}"));
                reason
            }
            Ok(()) => {
                match describe_fixable_failures(&mut judge.checker, base, Fixable::MissingThings)? {
                    Some(rest) => format!("It is taken, and these still fail:\n{rest}"),
                    None => break,
                }
            }
        };
    }
    Ok(())
}

/// Tells the model how the tests fail. `None` if settings are unlikely to help.
fn describe_fixable_failures(
    checker: &mut Checker,
    base: &Snapshot,
    scope: Fixable,
) -> Result<Option<String>> {
    if proposed_settings::has_tests_without_runner(checker, base)? {
        return Ok(Some("No known runner finds them.".to_owned()));
    }
    let suite = checker.suite(base)?;
    let may_help = if suite.ran_out_of_time {
        // The tests may be waiting for a server that CI starts.
        agent::set_up::ci_has_services(base) && checker.settings().services.is_empty()
    } else if !suite.passed && (scope == Fixable::AnyFailure || !suite.unrunnable.is_empty()) {
        true
    } else {
        let tests = not_passing::list(checker, base)?;
        tests.iter().any(|test| test.lack.is_some())
    };
    if !may_help {
        return Ok(None);
    }
    Ok(Some(proposed_settings::describe_failures(checker, base)?))
}

/// Saves the smallest part of a proposal that makes more tests pass. The inner error tells the model why none did.
fn try_proposal(
    proposed: &FoundSettings,
    given: &ProjectSettings,
    judge: &mut Judge,
    journal: &mut Journal,
) -> Result<Result<(), String>> {
    let base = &judge.criteria.base;
    let intent = &judge.criteria.intent;
    let mut refusal = String::new();
    for part in parts_to_try(proposed) {
        let found = part.or(journal.run.found_settings.clone().unwrap_or_default());
        let settings = given.clone().with_found(&found);
        match proposed_settings::try_settings(&mut judge.checker, settings, base, intent)? {
            Ok(()) => {
                save_settings(found, given, journal)?;
                return Ok(Ok(()));
            }
            Err(reason) => refusal = reason,
        }
    }
    Ok(Err(refusal))
}

/// Subsets of a proposal, the smallest first. A `test` command is avoided, since only a runner that Ralph knows can
/// run a single case. `setup` is avoided, since it costs time on each candidate.
fn parts_to_try(proposed: &FoundSettings) -> Vec<FoundSettings> {
    let without_command = FoundSettings {
        test: None,
        junit: None,
        ..proposed.clone()
    };
    let without_setup = FoundSettings {
        setup: None,
        ..without_command.clone()
    };
    let mut parts = vec![without_setup, without_command, proposed.clone()];
    parts.dedup();
    parts.retain(|part| *part != FoundSettings::default());
    parts
}

fn save_settings(
    found: FoundSettings,
    given: &ProjectSettings,
    journal: &mut Journal,
) -> Result<()> {
    journal.settings.project = given.clone().with_found(&found);
    journal.run.found_settings = Some(found);
    journal.save()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proposal_is_tried_from_its_smallest_part_up() {
        let settings =
            |text: &str| toml::from_str::<FoundSettings>(&text.replace("; ", "\n")).unwrap();
        let table: [(&str, &[&str]); 3] = [
            ("test = 't'", &["test = 't'"]),
            (
                "test = 't'; setup = 's'",
                &["setup = 's'", "test = 't'; setup = 's'"],
            ),
            (
                "env.A = '1'; setup = 's'",
                &["env.A = '1'", "env.A = '1'; setup = 's'"],
            ),
        ];
        for (proposed, parts) in table {
            let expected = Vec::from_iter(parts.iter().map(|part| settings(part)));
            assert_eq!(parts_to_try(&settings(proposed)), expected, "{proposed}");
        }
    }
}
