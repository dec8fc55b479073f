//! Whatever passes in the checkout or on a run's branch must pass on the merged tree.

use std::rc::Rc;

use super::{Project, site};
use crate::checks::{self, CheckResult, Checker, inherited_examples};
use crate::code::results::TestOutcome;
use crate::code::toolchain::Toolchain;
use crate::event::Events;
use crate::settings::FoundSettings;
use crate::work::Check;
use crate::workspace::merge::MergePlan;
use crate::workspace::{self, Snapshot};
use crate::{Error, ErrorKind, ProjectSettings, Result, Run, State};

/// Runs that check in the same way share a checker, and so its results.
#[derive(PartialEq)]
struct Method {
    found: FoundSettings,
    commands: Vec<String>,
}

pub(super) fn refuse_new_failures(
    project: &Project,
    runs: &[&Run],
    merge: &MergePlan,
    state: &State,
    settings: &ProjectSettings,
    events: &Events,
) -> Result<()> {
    let git = project.git()?;
    let folder = tempfile::tempdir()?;
    let mut shared: Option<(Method, Checker)> = None;
    for run in runs {
        let own = merge.after.at_commit(project.work_of(run).tip()?)?;
        if own.id() == merge.after.id() {
            continue;
        }
        let intent = run.intent()?;
        let found = run.found_settings.clone().unwrap_or_default();
        let settings = settings.clone().with_found(&found);
        let toolchain = Toolchain::detect(&merge.after, Some(&intent), &settings);
        let mut commands = Vec::from_iter(
            toolchain
                .suites_with_commands(&merge.after)
                .into_iter()
                .map(|(_, command)| command),
        );
        commands.extend(toolchain.build_command(&merge.after));
        let method = Method { found, commands };
        let mut checker = match shared.take().filter(|(known, _)| *known == method) {
            Some((_, checker)) => checker,
            None => {
                let site = site::create(
                    project,
                    &settings,
                    &merge.before,
                    folder.path().join("site"),
                    events,
                )?;
                let mut checker = Checker::new(site, toolchain)?;
                checker.find_secrets(&merge.before, &intent);
                checker
            }
        };
        let head = workspace::head_commit(git)?.unwrap_or(run.git.base.parse()?);
        let sides = [
            (&own, Check::from_blocks(&intent.example_blocks)),
            (
                &merge.before,
                inherited_examples(git, state, head, &run.git.prefix, &intent),
            ),
        ];
        for (side, examples) in sides {
            if let Some(ran) = first_loss(&mut checker, run, side, &examples, &merge.after)? {
                return Err(Error::new(
                    ErrorKind::Checks,
                    format!(
                        "the base has moved, and a check fails on the merged code:\n{}",
                        ran.failure
                    ),
                    format!(
                        "Nothing was changed. To take the work anyway, run `git merge {:.7}`.",
                        merge.commit
                    ),
                ));
            }
        }
        shared = Some((method, checker));
    }
    Ok(())
}

/// The first check that passes on `side` and not on `merged`. `side` is checked only where `merged` falls short.
fn first_loss(
    checker: &mut Checker,
    run: &Run,
    side: &Snapshot,
    examples: &[Check],
    merged: &Snapshot,
) -> Result<Option<Rc<CheckResult>>> {
    if let Some(build) = checks::build::run(checker, merged)?.filter(|ran| !ran.passed)
        && checks::build::run(checker, side)?.is_some_and(|ran| ran.passed)
    {
        return Ok(Some(build));
    }
    for example in checker.failing(merged, examples)? {
        if checker.run(side, &example)?.passed {
            return checker.run(merged, &example).map(Some);
        }
    }
    let suite = checker.suite(merged)?;
    if suite.passed
        && suite
            .cases
            .values()
            .all(|case| *case == TestOutcome::Passed)
    {
        return Ok(None);
    }
    for (name, case) in &checker.suite(side)?.cases {
        let is_at_stake = suite.cases.contains_key(name) || !suite.passed;
        if *case == TestOutcome::Passed && is_at_stake && !run.results.flaky.contains(name) {
            let ran = checker.run(merged, &Check::Case(name.clone()))?;
            if !ran.passed {
                return Ok(Some(ran));
            }
        }
    }
    Ok(None)
}
