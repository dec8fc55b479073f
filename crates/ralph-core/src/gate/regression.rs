//! What passed before must still pass. A test is flaky only if it also fails on the parent, and passes on the candidate.

use std::collections::{BTreeSet, HashSet};

use super::old_tests::{self, ChangedTest, How};
use super::{Gate, additions};
use crate::checks::{WHOLE_SUITE, is_load_failure};
use crate::code::output::brief;
use crate::code::results::Case;
use crate::code::{is_result_of, is_test};
use crate::state::GeneratedTest;
use crate::text::{has_word, stem};
use crate::work::{Check, Rejection};
use crate::workspace::Snapshot;
use crate::{Checkpoint, Result};

/// How often a quick check is run again before it counts as steady. A slow one gets one more run.
const RERUNS: usize = 3;
const RERUNS_OF_A_FLAKY_TEST: usize = 6;
const QUICK_MILLIS: u64 = 2000;

/// What is known of how steady the checks are.
#[derive(Default)]
pub(crate) struct Steadiness {
    pub flaky: BTreeSet<String>,
    /// Each with the tree on which it was run again and passed every time.
    steady: HashSet<(git2::Oid, String)>,
    /// Checks that have stopped a candidate. A later one may have passed them by luck.
    suspects: Vec<Check>,
}

impl Steadiness {
    pub(crate) fn with_flaky(flaky: BTreeSet<String>) -> Self {
        Self {
            flaky,
            ..Self::default()
        }
    }
}

/// Something that passed on the parent and does not now.
struct Loss {
    check: Check,
    /// It ran and failed, which another run might not.
    may_be_chance: bool,
    reason: String,
    output: String,
}

impl Gate<'_> {
    pub(super) fn regression(&mut self) -> Result<Option<Rejection>> {
        if let Some(reason) = self.lowered_score()? {
            return Ok(Some(Rejection::new(Checkpoint::Regression, reason)));
        }
        let mut real = Vec::new();
        for loss in self.losses()? {
            if !real.is_empty() || !loss.may_be_chance || !self.is_flaky(&loss.check)? {
                real.push(loss);
            }
        }
        let Some(first) = real.first() else {
            return self.erratic();
        };
        let is_second_time = self.steadiness.suspects.contains(&first.check);
        self.steadiness
            .suspects
            .extend((first.may_be_chance && !is_second_time).then(|| first.check.clone()));
        // A test that stops a second candidate may be what is out of date.
        let outdated = if is_second_time {
            real.iter().map(|loss| loss.check.name()).collect()
        } else {
            Vec::new()
        };
        Ok(Some(Rejection {
            output: first.output.clone(),
            outdated,
            ..Rejection::new(Checkpoint::Regression, &first.reason)
        }))
    }

    fn ever(&mut self, passes: bool, tree: &Snapshot, check: &Check, most: usize) -> Result<bool> {
        for _ in 0..most {
            let ran = self.checker.run_again(tree, check)?;
            if ran.passed == passes || ran.millis > QUICK_MILLIS {
                return Ok(ran.passed == passes);
            }
        }
        Ok(false)
    }

    fn is_flaky(&mut self, check: &Check) -> Result<bool> {
        let name = check.name();
        if !self.steadiness.flaky.contains(&name) {
            if !self
                .steadiness
                .steady
                .insert((self.diff.parent.id(), name.clone()))
                || !self.ever(false, self.diff.parent, check, RERUNS)?
            {
                return Ok(false);
            }
            self.checker.events().warn(format!("{name} is flaky: it both passed and failed before the change, so it need only pass once in several runs"));
            self.steadiness.flaky.insert(name);
        }
        self.ever(true, self.diff.candidate, check, RERUNS_OF_A_FLAKY_TEST)
    }

    fn erratic(&mut self) -> Result<Option<Rejection>> {
        let is_quick = self.checker.suite(self.diff.candidate)?.millis <= QUICK_MILLIS;
        for check in self
            .steadiness
            .suspects
            .clone()
            .into_iter()
            .filter(|_| is_quick)
        {
            if !self.steadiness.flaky.contains(&check.name())
                && self.checker.run(self.diff.candidate, &check)?.passed
                && self.ever(false, self.diff.candidate, &check, RERUNS)?
            {
                return Ok(Some(Rejection::new(
                    Checkpoint::Regression,
                    format!(
                        "{} was steady before the change, and now fails at times.",
                        check.name()
                    ),
                )));
            }
        }
        self.steadiness.suspects.clear();
        Ok(None)
    }

    fn lowered_score(&mut self) -> Result<Option<String>> {
        let Some(before) = self.checker.score(self.diff.parent)?.score() else {
            return Ok(None);
        };
        let after = self.checker.score(self.diff.candidate)?;
        let is_lower = after.score().is_none_or(|score| score < before);
        Ok(is_lower.then(|| {
            format!(
                "The change lowered the score from {before}. {}",
                after.failure
            )
        }))
    }

    fn losses(&mut self) -> Result<Vec<Loss>> {
        let mut losses = self.lost_checks()?;
        if losses.is_empty() {
            losses = self.lost_cases()?;
        }
        if losses.is_empty() {
            losses.extend(self.disarmed()?);
        }
        Ok(losses)
    }

    fn lost_checks(&mut self) -> Result<Vec<Loss>> {
        let mut checks = Check::of_blocks(&self.standard.intent.blocks);
        checks.extend(self.standard.inherited.clone());
        self.carry_untouched(&checks)?;
        // A suite of Ralph's own making covers the generated tests, and is cheaper than their files one by one.
        if self
            .checker
            .toolchain
            .runner
            .as_ref()
            .is_some_and(|runner| runner.is_custom)
        {
            let is_changed = |test: &&GeneratedTest| {
                self.changed_tests
                    .iter()
                    .any(|changed| test.holds(&changed.path, &changed.title))
            };
            checks.extend(
                self.generated
                    .iter()
                    .filter(|test| !is_changed(test))
                    .map(GeneratedTest::check),
            );
        }
        let mut guarded = Vec::new();
        for check in checks {
            if self.checker.run(self.diff.parent, &check)?.passed {
                let is_inherited = self.standard.inherited.contains(&check);
                guarded.push(if is_inherited {
                    super::renamed_example(&check, &self.renames)
                } else {
                    check
                });
            }
        }
        self.checker.run_ahead(self.diff.candidate, &guarded)?;
        let mut losses = Vec::new();
        for check in guarded {
            let ran = self.checker.run(self.diff.candidate, &check)?;
            if !ran.passed && self.really_passed_before(&check)? {
                let reason = format!(
                    "This passed before the change, and now fails:\n{}",
                    ran.failure
                );
                losses.push(Loss {
                    check,
                    may_be_chance: true,
                    reason,
                    output: ran.output.clone(),
                });
            }
        }
        Ok(losses)
    }

    fn carry_untouched(&mut self, examples: &[Check]) -> Result<()> {
        let failing = self.checker.failing(self.diff.parent, examples)?;
        if let Some(due) = additions::due(&self.diff, examples, &failing) {
            self.checker
                .carry(self.diff.parent, self.diff.candidate, examples, &due);
        }
        Ok(())
    }

    /// An earlier commit may have broken an example whose result was carried. This candidate is not to blame then.
    fn really_passed_before(&mut self, check: &Check) -> Result<bool> {
        let parent = self.diff.parent;
        let was_carried = self
            .checker
            .forget_carried(parent, std::slice::from_ref(check));
        Ok(!was_carried || self.checker.run(parent, check)?.passed)
    }

    /// The changed test that a runner calls `result`. The gate has given leave for each of those.
    fn changed_test(&self, result: &str) -> Option<&ChangedTest> {
        self.changed_tests
            .iter()
            .find(|test| match test.title.as_str() {
                "" => has_word(result, stem(&test.path)),
                title => is_result_of(result, title),
            })
    }

    /// An addition to a test file must not disarm the rest, so the file also runs as it was.
    fn disarmed(&mut self) -> Result<Option<Loss>> {
        let originals = old_tests::as_written(self.diff.candidate, self.pinned)?;
        let extended = originals.changed(self.diff.candidate);
        // Where a name has changed, the old files may not even load.
        if extended.is_empty() || !self.renames.old.is_empty() {
            return Ok(None);
        }
        let mut runs = Vec::new();
        // Some tests pass only in the whole suite. They fail in their file on the parent too.
        let mut dependent = Vec::new();
        for path in &extended {
            let ran = self.checker.test_file(&originals, path)?;
            if !ran.passed {
                let alone = self.checker.test_file(self.diff.parent, path)?;
                let failed = alone
                    .cases
                    .iter()
                    .filter(|(_, case)| **case == Case::Failed);
                dependent.extend(failed.map(|(name, _)| name.clone()));
            }
            runs.push(ran);
        }
        let before = self.checker.suite(self.diff.parent)?;
        let is_free = |name: &str| {
            let in_listed_file = |path: &String| {
                self.standard.intent.lets_file_change(path) && has_word(name, stem(path))
            };
            self.steadiness.flaky.contains(name)
                || dependent.iter().any(|other| other == name)
                || self.changed_test(name).is_some()
                || extended.iter().any(in_listed_file)
        };
        let is_lost = |name: &str, case: Case| {
            case == Case::Failed && before.cases.get(name) == Some(&Case::Passed) && !is_free(name)
        };
        Ok(runs.iter().find_map(|ran| {
            let (name, _) = ran
                .cases
                .iter()
                .find(|(name, case)| is_lost(name, **case))?;
            let reason = format!(
                "The test {name} fails as it was written.\n{}",
                brief(&ran.output)
            );
            Some(Loss {
                check: Check::Case(name.clone()),
                may_be_chance: false,
                reason,
                output: ran.output.clone(),
            })
        }))
    }

    fn lost_cases(&mut self) -> Result<Vec<Loss>> {
        let before = self.checker.suite(self.diff.parent)?;
        let after = self.checker.suite(self.diff.candidate)?;
        let is_new_pass =
            |name: &str, case: Case| case == Case::Passed && !before.cases.contains_key(name);
        let is_excused = |name: &str| {
            // A test that was moved or renamed must pass under its new name.
            let title = self
                .changed_test(name)
                .filter(|test| test.how == How::Carried)
                .map(|test| self.renames.blanked(&test.title));
            let is_its_new_name = |other: &str| {
                let other = self.renames.blanked(other);
                without_row_numbers(&other) == without_row_numbers(&self.renames.blanked(name))
                    || title
                        .as_ref()
                        .is_some_and(|title| is_result_of(&other, title))
            };
            self.changed_test(name)
                .is_some_and(|test| test.how != How::Carried)
                || after
                    .cases
                    .iter()
                    .any(|(other, case)| is_new_pass(other, *case) && is_its_new_name(other))
                || name.ends_with(WHOLE_SUITE) && after.passed && !after.cases.is_empty()
        };
        let loss = |name: &str, what: &str, may_be_chance| Loss {
            check: Check::Case(name.to_owned()),
            may_be_chance,
            reason: format!("The test {name} {what}.\n{}", after.error_of(name)),
            output: after.output.clone(),
        };
        let mut losses = Vec::new();
        for (name, _) in before
            .cases
            .iter()
            .filter(|(name, case)| **case == Case::Passed || self.steadiness.flaky.contains(*name))
        {
            match after.cases.get(name) {
                Some(Case::Failed) => {
                    losses.push(loss(name, "passed before the change, and now fails", true))
                }
                Some(Case::Skipped) => losses.push(loss(name, "is now skipped", false)),
                None if !is_excused(name) => losses.push(loss(name, "no longer runs", false)),
                _ => {}
            }
        }
        let adds_tests = self.diff.paths.iter().any(|path| is_test(path));
        for (name, _) in after
            .cases
            .iter()
            .filter(|(name, case)| **case == Case::Failed && !before.cases.contains_key(*name))
        {
            if adds_tests || before.passed && is_load_failure(name) {
                losses.push(loss(name, "fails", false));
            }
        }
        Ok(losses)
    }
}

/// A runner may number the rows of a parametrized test, as in `test[row0-a]`. A new row then renames the later ones.
fn without_row_numbers(result: &str) -> String {
    match result.split_once('[') {
        Some((test, row)) => format!(
            "{test}[{}",
            row.replace(|letter: char| letter.is_ascii_digit(), "")
        ),
        None => result.to_owned(),
    }
}
