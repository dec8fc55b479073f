//! The one rule that excuses a test which passed on the parent and fails on the candidate.
//!
//! The test runs again on the parent, alone, a few times. Then:
//!
//! | On the parent it | So it is                   | And it is excused                         |
//! |------------------|----------------------------|-------------------------------------------|
//! | always passes    | steady                     | never                                     |
//! | passes at times  | flaky                      | if it passes on the candidate in any run  |
//! | never passes     | in need of the whole suite | if it passes in the candidate's suite     |
//!
//! So every excused test has been seen to fail without the change, and to pass with it.

use std::collections::{BTreeSet, HashSet};

use git2::Oid;

use super::Gate;
use crate::Result;
use crate::checks::{CheckResult, Checker};
use crate::work::Check;
use crate::workspace::Snapshot;

const RUNS_TO_SEE_FLAKINESS: usize = 3;
const CHANCES_FOR_A_FLAKY_TEST: usize = 6;
/// A check that takes longer than this is repeated as little as possible.
pub(super) const QUICK_MILLIS: u64 = 2000;

/// What a run has learned of how reliable its checks are.
#[derive(Default)]
pub(crate) struct TestHistory {
    /// The names of checks that both passed and failed on one tree.
    pub flaky: BTreeSet<String>,
    need_the_suite: HashSet<String>,
    /// The checks that passed every rerun on a parent, each with that parent's id.
    steady: HashSet<(Oid, String)>,
    /// Checks that a candidate has failed since the last accepted one. A later candidate may pass them by luck.
    pub(super) suspects: Vec<Check>,
}

impl TestHistory {
    pub(crate) fn with_flaky(flaky: BTreeSet<String>) -> Self {
        Self {
            flaky,
            ..Self::default()
        }
    }

    /// Whether `check` is known to fail at times, or when it runs alone.
    pub(super) fn is_unreliable(&self, check: &Check) -> bool {
        let name = check.name();
        self.flaky.contains(&name) || self.need_the_suite.contains(&name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ruling {
    Excused,
    /// The test is steady on the parent.
    Broken,
    /// The test is unreliable on the parent, but no run on the candidate passes it.
    NeverPasses,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Behaviour {
    Steady,
    Flaky,
    NeedsTheSuite,
}

#[derive(Clone, Copy)]
struct Run {
    passed: bool,
    is_slow: bool,
}

/// The ways to run one test again.
trait Reruns {
    fn alone_on_parent(&mut self, number: usize) -> Result<Run>;
    fn alone_on_candidate(&mut self) -> Result<Run>;
    fn passes_in_candidates_suite(&mut self) -> Result<bool>;
}

/// The first two columns of the table above.
fn observe_on_parent(reruns: &mut impl Reruns) -> Result<Behaviour> {
    let mut has_passed = false;
    let mut has_failed = false;
    for number in 0..RUNS_TO_SEE_FLAKINESS {
        let run = reruns.alone_on_parent(number)?;
        has_passed |= run.passed;
        has_failed |= !run.passed;
        if has_passed && has_failed {
            return Ok(Behaviour::Flaky);
        }
        if run.passed && run.is_slow {
            break;
        }
    }
    if has_passed {
        Ok(Behaviour::Steady)
    } else {
        Ok(Behaviour::NeedsTheSuite)
    }
}

/// The last column of the table above.
fn decide(behaviour: Behaviour, reruns: &mut impl Reruns) -> Result<Ruling> {
    let passes = match behaviour {
        Behaviour::Steady => return Ok(Ruling::Broken),
        Behaviour::Flaky => passes_alone_once(reruns)? || reruns.passes_in_candidates_suite()?,
        Behaviour::NeedsTheSuite => reruns.passes_in_candidates_suite()?,
    };
    if passes {
        Ok(Ruling::Excused)
    } else {
        Ok(Ruling::NeverPasses)
    }
}

fn passes_alone_once(reruns: &mut impl Reruns) -> Result<bool> {
    for _ in 0..CHANCES_FOR_A_FLAKY_TEST {
        let run = reruns.alone_on_candidate()?;
        if run.passed || run.is_slow {
            return Ok(run.passed);
        }
    }
    Ok(false)
}

/// Whether `check`, which has passed on `tree`, fails there when it runs again a few times.
pub(super) fn fails_on_rerun(
    checker: &mut Checker,
    tree: &Snapshot,
    check: &Check,
) -> Result<bool> {
    for _ in 0..RUNS_TO_SEE_FLAKINESS {
        let result = checker.rerun_alone(tree, check)?;
        if !result.passed || result.millis > QUICK_MILLIS {
            return Ok(!result.passed);
        }
    }
    Ok(false)
}

/// Applies the rule to the tests that failed in one check. They share that check's runs on the parent.
pub(super) struct Retrial<'a> {
    /// The tree on which the tests failed.
    candidate: &'a Snapshot,
    /// What runs when the tests run "alone": one test, some cases of a file, or a file.
    check: &'a Check,
    runs_on_parent: Vec<CheckResult>,
}

impl<'a> Retrial<'a> {
    pub(super) fn new(candidate: &'a Snapshot, check: &'a Check) -> Self {
        Self {
            candidate,
            check,
            runs_on_parent: Vec::new(),
        }
    }

    /// `test` is the retrial's own check, or one test case in it.
    pub(super) fn rule_on(&mut self, gate: &mut Gate, test: &Check) -> Result<Ruling> {
        let name = test.name();
        let parent = gate.diff.parent;
        let steady_key = (parent.id(), format!("{name} in {}", self.check.name()));
        let known = &mut *gate.test_history;
        let mut reruns = SandboxReruns {
            checker: gate.checker,
            parent,
            retrial: self,
            test,
        };
        let behaviour = if known.flaky.contains(&name) {
            Behaviour::Flaky
        } else if known.steady.contains(&steady_key) {
            Behaviour::Steady
        } else {
            observe_on_parent(&mut reruns)?
        };
        let is_news = match behaviour {
            Behaviour::Steady => known.steady.insert(steady_key),
            Behaviour::Flaky => known.flaky.insert(name.clone()),
            Behaviour::NeedsTheSuite => known.need_the_suite.insert(name.clone()),
        };
        if is_news && behaviour == Behaviour::Flaky {
            reruns.checker.events().warn(format!(
                "{name} is flaky: it both passed and failed before the change, so it need only pass once in several runs"
            ));
        }
        decide(behaviour, &mut reruns)
    }
}

struct SandboxReruns<'a, 'b> {
    checker: &'a mut Checker,
    parent: &'a Snapshot,
    retrial: &'a mut Retrial<'b>,
    test: &'a Check,
}

impl SandboxReruns<'_, '_> {
    fn run_in(&self, result: &CheckResult) -> Run {
        let passed = match self.test {
            Check::SuiteTest(name) if self.test != self.retrial.check => result.has_passed(name),
            _ => result.passed,
        };
        Run {
            passed,
            is_slow: result.millis > QUICK_MILLIS,
        }
    }
}

impl Reruns for SandboxReruns<'_, '_> {
    fn alone_on_parent(&mut self, number: usize) -> Result<Run> {
        while self.retrial.runs_on_parent.len() <= number {
            let result = self.checker.rerun_alone(self.parent, self.retrial.check)?;
            self.retrial.runs_on_parent.push(result);
        }
        Ok(self.run_in(&self.retrial.runs_on_parent[number]))
    }

    fn alone_on_candidate(&mut self) -> Result<Run> {
        let Retrial {
            candidate, check, ..
        } = *self.retrial;
        let result = self.checker.rerun_alone(candidate, check)?;
        Ok(self.run_in(&result))
    }

    fn passes_in_candidates_suite(&mut self) -> Result<bool> {
        Ok(self.checker.run(self.retrial.candidate, self.test)?.passed)
    }
}

#[cfg(test)]
mod tests {
    use std::str::Chars;

    use super::Ruling::{Broken, Excused, NeverPasses};
    use super::*;

    /// Each letter is a run: `p` passes and `f` fails. A capital is a slow run.
    struct Scripted {
        parent: Chars<'static>,
        candidate: Chars<'static>,
        suite: Chars<'static>,
    }

    fn next_run(runs: &mut Chars) -> Result<Run> {
        let letter = runs.next().expect("no more runs than the row has");
        Ok(Run {
            passed: letter.eq_ignore_ascii_case(&'p'),
            is_slow: letter.is_uppercase(),
        })
    }

    impl Reruns for Scripted {
        fn alone_on_parent(&mut self, _number: usize) -> Result<Run> {
            next_run(&mut self.parent)
        }

        fn alone_on_candidate(&mut self) -> Result<Run> {
            next_run(&mut self.candidate)
        }

        fn passes_in_candidates_suite(&mut self) -> Result<bool> {
            Ok(next_run(&mut self.suite)?.passed)
        }
    }

    #[test]
    fn a_test_is_excused_only_if_it_fails_without_the_change_and_passes_with_it() {
        // Alone on the parent, alone on the candidate, and in the candidate's suite.
        let table = [
            ("steady", "ppp", "", "", Broken),
            ("steady and slow", "P", "", "", Broken),
            ("flaky", "ppf", "fffffp", "", Excused),
            ("flaky and slow", "FP", "P", "", Excused),
            (
                "flaky, and lucky in the suite",
                "fp",
                "ffffff",
                "p",
                Excused,
            ),
            ("flaky, and broken", "pf", "ffffff", "f", NeverPasses),
            ("flaky, slow and broken", "FFP", "F", "f", NeverPasses),
            ("needs the suite", "fff", "", "p", Excused),
            ("needs the suite, and broken", "fff", "", "f", NeverPasses),
        ];
        for (row, parent, candidate, suite, expected) in table {
            let mut reruns = Scripted {
                parent: parent.chars(),
                candidate: candidate.chars(),
                suite: suite.chars(),
            };
            let behaviour = observe_on_parent(&mut reruns).unwrap();
            assert_eq!(decide(behaviour, &mut reruns).unwrap(), expected, "{row}");
            let unused = reruns.parent.chain(reruns.candidate).chain(reruns.suite);
            assert_eq!(unused.count(), 0, "{row}");
        }
    }
}
