//! Checks a merge before it is made. What passes in the checkout or on a run's branch must pass on the merged tree.

use std::rc::Rc;

use super::{Project, site};
use crate::checks::{CheckResult, Checker, build, inherited_examples};
use crate::code::results::TestOutcome;
use crate::code::toolchain::Toolchain;
use crate::event::Events;
use crate::settings::FoundSettings;
use crate::work::Check;
use crate::workspace::merge::MergePlan;
use crate::workspace::{self, Snapshot};
use crate::{Error, ErrorKind, ProjectSettings, Result, Run, State};

/// How a run's checks are run. Runs with the same setup share a checker, and so its cached results.
#[derive(PartialEq)]
struct CheckSetup {
    found: FoundSettings,
    commands: Vec<String>,
}

impl CheckSetup {
    fn new(found: FoundSettings, toolchain: &Toolchain, tree: &Snapshot) -> Self {
        let mut commands = Vec::new();
        for (_, command) in toolchain.suites_with_commands(tree) {
            commands.push(command);
        }
        commands.extend(toolchain.build_command(tree));
        Self { found, commands }
    }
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
    let mut shared: Option<(CheckSetup, Checker)> = None;
    for run in runs {
        let branch = merge.after.at_commit(project.work_of(run).tip()?)?;
        if branch.id() == merge.after.id() {
            continue;
        }
        let intent = run.intent()?;
        let found = run.found_settings.clone().unwrap_or_default();
        let settings = settings.clone().with_found(&found);
        let toolchain = Toolchain::detect(&merge.after, Some(&intent), &settings);
        let setup = CheckSetup::new(found, &toolchain, &merge.after);
        let mut checker = match shared.take().filter(|(last_setup, _)| *last_setup == setup) {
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
        let inherited = inherited_examples(git, state, head, &run.git.prefix, &intent);
        let runs_examples = Check::from_blocks(&intent.example_blocks);
        for (side, examples) in [(&branch, runs_examples), (&merge.before, inherited)] {
            if let Some(result) =
                first_new_failure(&mut checker, run, side, &examples, &merge.after)?
            {
                return Err(refusal(merge, &result.failure));
            }
        }
        shared = Some((setup, checker));
    }
    Ok(())
}

fn refusal(merge: &MergePlan, failure: &str) -> Error {
    Error::new(
        ErrorKind::Checks,
        format!("the base has moved, and a check fails on the merged code:\n{failure}"),
        format!(
            "Nothing was changed. To take the work anyway, run `git merge {:.7}`.",
            merge.commit
        ),
    )
}

/// The first check that passes on `side` and not on `merged`.
/// To save time, only the checks that do not pass on `merged` are run on `side`.
fn first_new_failure(
    checker: &mut Checker,
    run: &Run,
    side: &Snapshot,
    examples: &[Check],
    merged: &Snapshot,
) -> Result<Option<Rc<CheckResult>>> {
    if let Some(build) = build::run(checker, merged)?.filter(|ran| !ran.passed)
        && build::run(checker, side)?.is_some_and(|ran| ran.passed)
    {
        return Ok(Some(build));
    }
    for example in checker.failing(merged, examples)? {
        if checker.run(side, &example)?.passed {
            return checker.run(merged, &example).map(Some);
        }
    }
    let suite = checker.suite(merged)?;
    let mut outcomes = suite.cases.values();
    if suite.passed && outcomes.all(|outcome| *outcome == TestOutcome::Passed) {
        return Ok(None);
    }
    for (name, case) in &checker.suite(side)?.cases {
        // A test that a passing suite no longer has was removed on purpose.
        let must_pass = suite.cases.contains_key(name) || !suite.passed;
        if *case == TestOutcome::Passed && must_pass && !run.results.flaky.contains(name) {
            let ran = checker.run(merged, &Check::SuiteTest(name.clone()))?;
            if !ran.passed {
                return Ok(Some(ran));
            }
        }
    }
    Ok(None)
}
