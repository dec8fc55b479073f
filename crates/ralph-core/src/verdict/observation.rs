//! Observing: what the checks say of the last commit.

use super::evidence::{self, Evidence};
use super::{Ledger, agreement, notices, pieces, regression, sensitivity};
use crate::checks::{self, Checker};
use crate::code::toolchain::Toolchain;
use crate::code::{stubs, test_cases};
use crate::gate::{self, Unguarded};
use crate::state::GeneratedTest;
use crate::work::{Check, Standard};
use crate::workspace::Snapshot;
use crate::{Notice, Result};

pub(crate) struct Observation {
    /// In the intent's order.
    pub(super) requirements: Vec<Evidence>,
    /// How many examples pass, and of how many.
    pub examples: (usize, usize),
    /// Failing examples that prove no one requirement.
    pub loose: Vec<Check>,
    /// What passed when the run began and fails now.
    pub broken: Vec<Check>,
    /// Each file in which the run has left stubs, with their names.
    pub stubs: Vec<(String, Vec<String>)>,
    pub unguarded: Unguarded,
    pub notices: Vec<Notice>,
    /// What ran, with the counts.
    pub checks_run: Vec<String>,
    /// The score if the scorer gave one, and the target.
    pub score: Option<(Option<f64>, f64)>,
}

/// Brings the ledger's readings up to date too. Unless `is_final`, a reading's results stand while its own code does.
pub(crate) fn observe(
    checker: &mut Checker,
    standard: &Standard,
    ledger: &mut Ledger,
    head: &Snapshot,
    is_final: bool,
) -> Result<Observation> {
    checker.cache.keep_only(&[standard.base.id(), head.id()]);
    checks::suites::slow::focus_on_change(checker, &standard.base, head);
    let unguarded = gate::unguarded(checker, &standard.base, head)?;
    let examples = Check::of_blocks(&standard.intent.blocks);
    let mut loose = checker.failing(head, &examples)?;
    let passing = examples.len() - loose.len();
    loose.retain(|check| {
        check
            .example()
            .is_some_and(|example| example.proves.is_empty())
    });
    run_readings(checker, standard, ledger, head, is_final)?;
    let mut requirements = Vec::new();
    for index in 0..standard.intent.requirements.len() {
        requirements.push(evidence::gather(checker, standard, ledger, head, index)?);
    }
    let score = checks::score::run(checker, head)?.score();
    Ok(Observation {
        requirements,
        examples: (passing, examples.len()),
        loose,
        broken: regression::broken(checker, standard, head)?,
        stubs: stubs_left(&standard.base, head),
        unguarded,
        notices: notices::of(checker, standard, ledger, head)?,
        checks_run: Vec::from_iter(regression::suites_run(checker, head)?),
        score: standard.target.map(|target| (score, target)),
    })
}

fn run_readings(
    checker: &mut Checker,
    standard: &Standard,
    ledger: &mut Ledger,
    head: &Snapshot,
    is_final: bool,
) -> Result<()> {
    let intent = &standard.intent;
    ledger.forget_readings(|reading| reading.has_lapsed(intent));
    for mut reading in ledger.settled_readings() {
        let parent = ledger.parent_of(&reading, &standard.base)?;
        let code = pieces::content_of(&pieces::at(&parent, head, &ledger.places_of(&reading)));
        if is_final || reading.code != code || reading.disagrees() {
            agreement::run(checker, intent, head, &mut reading)?;
            reading.code = code;
        }
        let is_due = reading.sensitivity.is_none() || is_final;
        if is_due
            && !reading.has_lapsed(intent)
            && reading
                .requirements
                .iter()
                .any(|key| reading.agrees_on(key))
        {
            let work = sensitivity::Work::of(checker, standard, ledger, head, &reading)?;
            sensitivity::measure(checker, &work, &mut reading)?;
        }
        ledger.keep_reading(reading);
    }
    ledger.forget_readings(|reading| reading.has_lapsed(intent));
    Ok(())
}

/// A generated test's check, in whichever file its cases now are. `None` if they are gone.
pub(crate) fn where_now(
    toolchain: &Toolchain,
    tree: &Snapshot,
    test: &GeneratedTest,
) -> Option<Check> {
    let holds = |path: &&str| {
        let text = tree
            .text(path)
            .filter(|text| test.names.iter().all(|name| text.contains(name)));
        text.is_some_and(|text| {
            let cases = test_cases(path, &text);
            test.names.iter().all(|name| cases.contains(name))
        })
    };
    let mut path = Some(test.path.as_str()).filter(holds);
    if path.is_none() && !test.names.is_empty() {
        path = toolchain.test_files(tree).into_iter().find(holds);
    }
    Some(Check::Test(path?.to_owned(), test.names.clone()))
}

fn stubs_left(base: &Snapshot, head: &Snapshot) -> Vec<(String, Vec<String>)> {
    let mut found = Vec::new();
    for path in head.changed(base) {
        let mut names = stubs(&path, &head.text(&path).unwrap_or_default());
        if !names.is_empty() {
            let old = stubs(&path, &base.text(&path).unwrap_or_default());
            names.retain(|name| !old.contains(name));
        }
        if !names.is_empty() {
            found.push((path, names));
        }
    }
    found
}
