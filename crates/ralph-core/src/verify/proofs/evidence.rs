//! Observing: what the checks say of a tree.

use super::Agreement;
use super::clauses::{self, Clause, Offer};
use crate::code::results::Case;
use crate::code::{is_test, stubs, test_cases};
use crate::intent::{cues, named_paths};
use crate::state::GeneratedTest;
use crate::text::{has_word, identifiers, stem};
use crate::verify::Verifier;
use crate::verify::checker::is_load_failure;
use crate::verify::examples::inherited;
use crate::verify::gate::{Diff, Renames, as_written};
use crate::work::{Check, Claims};
use crate::workspace::Snapshot;
use crate::{Notice, Result};

/// What speaks for a requirement.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Basis {
    Example,
    UsersTest,
    Score,
    #[default]
    Generated,
}

impl Basis {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Example => "your example",
            Self::UsersTest => "your test",
            Self::Score => "the score",
            Self::Generated => "a generated test",
        }
    }
}

/// The checks of one requirement, as they ran on one tree.
#[derive(Debug)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct Evidence {
    pub basis: Basis,
    pub checks: Vec<Check>,
    pub failing: Vec<Check>,
    pub clauses: Vec<Clause>,
    /// The checks that a clause could be paired with.
    pub offers: Vec<Offer>,
    /// What the checks do not show, though they pass.
    pub gaps: Vec<String>,
    /// How many mutations were caught, and of how many.
    pub caught: (usize, usize),
    pub agreement: Agreement,
    /// Keeps every other room from making one.
    _seal: (),
}

pub(crate) struct Observation {
    /// In the intent's order.
    pub requirements: Vec<Evidence>,
    /// How many examples pass, and of how many.
    pub examples: (usize, usize),
    /// Failing examples that prove no one requirement.
    pub loose: Vec<Check>,
    /// What passed when the run began and fails now. The gate lets no such commit through, but a
    /// person's may be one.
    pub broken: Vec<Check>,
    /// Each file in which the run has left stubs, with their names.
    pub stubs: Vec<(String, Vec<String>)>,
    /// Each suite that bears on the change and cannot run, with the reason.
    pub unguarded: Vec<String>,
    pub notices: Vec<Notice>,
    /// What ran, with the counts.
    pub checks_run: Vec<String>,
    /// The score if the scorer gave one, and the target.
    pub score: Option<(Option<f64>, f64)>,
}

impl Verifier {
    /// With `is_final`, nothing is taken over from an earlier commit.
    pub(crate) fn observe(
        &mut self,
        head: &Snapshot,
        claims: &Claims,
        is_final: bool,
    ) -> Result<Observation> {
        self.forget_candidates(head);
        self.checker.aim_at(&self.standard.base, head);
        let examples = Check::of_blocks(&self.standard.intent.blocks);
        let unguarded = self.unguarded(head)?;
        let mut loose = self.failing(head, &examples)?;
        let passing = examples.len() - loose.len();
        loose.retain(|check| {
            check
                .example()
                .is_some_and(|example| example.proves.is_empty())
        });
        let mut requirements = Vec::new();
        for index in 0..self.standard.intent.requirements.len() {
            requirements.push(self.evidence(head, index, claims, is_final)?);
        }
        let score = self.checker.score(head)?.score();
        Ok(Observation {
            requirements,
            examples: (passing, examples.len()),
            loose,
            broken: self.broken(head)?,
            stubs: self.stubs(head),
            unguarded,
            notices: self.notices(head, claims)?,
            checks_run: self.checks_run(head)?,
            score: self.standard.target.map(|target| (score, target)),
        })
    }

    pub(crate) fn evidence(
        &mut self,
        head: &Snapshot,
        index: usize,
        claims: &Claims,
        is_final: bool,
    ) -> Result<Evidence> {
        let intent = self.intent();
        let requirement = &intent.requirements[index];
        let key = requirement.key();
        let progress = claims.progress(&key);
        let examples = self.examples_of(index)?;
        let (users_tests, must_pass) = self.users_tests(head, index, &progress)?;
        let basis = match () {
            () if !examples.is_empty() => Basis::Example,
            () if !users_tests.is_empty() => Basis::UsersTest,
            () if self.standard.target.is_some() => Basis::Score,
            () => Basis::Generated,
        };
        let mut checks = [examples, users_tests].concat();
        checks.extend(
            self.standard
                .target
                .filter(|_| basis == Basis::Score)
                .map(Check::Score),
        );
        // These came with the requirement's own work. Any other check must be tied to it by a pair.
        let mut own = checks.clone();
        // Feedback that changed a requirement's tests stands in for them with its own.
        let late = &intent.requirements[intent.requirements.len() - intent.late..];
        let stands_in = |test: &GeneratedTest| {
            progress.is_outranked && late.iter().any(|late| late.key() == test.requirement)
        };
        for test in claims
            .tests
            .iter()
            .filter(|test| test.requirement == key || stands_in(test))
        {
            let check = self.where_now(head, test);
            own.extend(check.clone().filter(|_| !test.passed_on_parent));
            checks.extend(check);
        }
        let mut evidence = Evidence {
            basis,
            failing: self.failing(head, &[checks.as_slice(), &must_pass].concat())?,
            checks,
            clauses: Vec::new(),
            offers: Vec::new(),
            gaps: Vec::new(),
            caught: (0, 0),
            agreement: Agreement::NotRead,
            _seal: (),
        };
        if evidence.basis == Basis::Score
            || !evidence.failing.is_empty()
            || evidence.checks.is_empty() && !progress.settled
        {
            return Ok(evidence);
        }
        evidence.offers = self.offers(head, &own, claims);
        evidence.clauses = clauses::pair(&intent, index, &evidence.offers, &progress);
        let paired = evidence.clauses.iter().filter_map(Clause::offer);
        let borrowed: Vec<Check> = paired
            .filter(|offer| !offer.is_own)
            .map(|offer| offer.check.clone())
            .collect();
        let known: Vec<Check> = evidence.checks.iter().flat_map(Check::one_by_one).collect();
        evidence.checks.extend(
            borrowed
                .iter()
                .filter(|check| !known.contains(check))
                .cloned(),
        );
        evidence.failing = self.failing(head, &borrowed)?;
        self.weigh(head, index, &progress, is_final, &mut evidence)?;
        if !borrowed.is_empty()
            && evidence.agreement == Agreement::NotRead
            && evidence.gaps.is_empty()
        {
            evidence.gaps.push(
                "its test came with no code of its own, and no second reading could be had"
                    .to_owned(),
            );
        }
        Ok(evidence)
    }

    /// What passed from the start shows no fix, and what was only taken for an example shows nothing unless it failed.
    fn examples_of(&mut self, index: usize) -> Result<Vec<Check>> {
        let intent = self.intent();
        let mut own = Vec::new();
        for check in Check::of_blocks(&intent.blocks) {
            let Check::Example(block, position) = &check else {
                continue;
            };
            if block.examples[*position].proves.contains(&index)
                && (intent.vouches_for(block, index)
                    || !self.checker.judge(&self.standard.base, &check)?.passed)
            {
                own.push(check);
            }
        }
        Ok(own)
    }

    /// A generated test's check, in whichever file its cases now are. `None` if they are gone.
    pub(crate) fn where_now(&self, head: &Snapshot, test: &GeneratedTest) -> Option<Check> {
        let holds = |path: &&str| {
            let text = head
                .text(path)
                .filter(|text| test.names.iter().all(|name| text.contains(name)));
            text.is_some_and(|text| {
                let cases = test_cases(path, &text);
                test.names.iter().all(|name| cases.contains(name))
            })
        };
        let mut path = Some(test.path.as_str()).filter(holds);
        if path.is_none() && !test.names.is_empty() {
            path = self
                .checker
                .toolchain
                .test_files(head)
                .into_iter()
                .find(holds);
        }
        Some(Check::Test(path?.to_owned(), test.names.clone()))
    }

    pub(super) fn failing(&mut self, head: &Snapshot, checks: &[Check]) -> Result<Vec<Check>> {
        self.checker.run_ahead(head, checks)?;
        let mut failing = Vec::new();
        for check in checks {
            if !self.checker.judge(head, check)?.passed && !failing.contains(check) {
                failing.push(check.clone());
            }
        }
        Ok(failing)
    }

    /// The user's tests that failed at the start: those that speak for the requirement, and those that must pass.
    fn users_tests(
        &mut self,
        head: &Snapshot,
        index: usize,
        progress: &crate::state::Progress,
    ) -> Result<(Vec<Check>, Vec<Check>)> {
        let suite = self.checker.suite(&self.standard.base)?;
        let failed = suite
            .cases
            .iter()
            .filter(|(_, case)| **case == Case::Failed);
        let failed: Vec<Check> = failed.map(|(name, _)| Check::Case(name.clone())).collect();
        let text = self.standard.intent.requirements[index].text.clone();
        // Code that does not build fails its runner, though the user has written no test.
        if failed.iter().all(|check| is_load_failure(&check.name()))
            && self.checker.executor.site.settings.test.is_none()
            && self
                .checker
                .toolchain
                .test_files(&self.standard.base)
                .is_empty()
        {
            return Ok((Vec::new(), Vec::new()));
        }
        let named = named_tests(&failed, &text);
        if !named.is_empty() {
            return Ok((named, Vec::new()));
        }
        // Whatever its words, a requirement whose own step made every failing test pass is shown by them.
        let repaired_all = progress.repaired_suite && self.failing(head, &failed)?.is_empty();
        let must_pass = if cues::asks_to_fix_tests(&text) {
            failed.clone()
        } else {
            Vec::new()
        };
        Ok((if repaired_all { failed } else { Vec::new() }, must_pass))
    }

    /// Whether some test fails on `parent`, and none on `tree` with the test files as the user wrote them.
    pub(crate) fn repairs_suite(&mut self, parent: &Snapshot, tree: &Snapshot) -> Result<bool> {
        Ok(!self.checker.suite(parent)?.passed
            && self
                .checker
                .suite(&as_written(tree, &self.standard.base)?)?
                .passed)
    }

    /// A suite in a folder that the run has left alone does not bear on it.
    pub(in crate::verify) fn unguarded(&mut self, head: &Snapshot) -> Result<Vec<String>> {
        let changed = head.changed(&self.standard.base);
        let bears =
            |folder: &str| folder.is_empty() || changed.iter().any(|path| path.starts_with(folder));
        let suite = self.checker.suite(head)?;
        let mut reasons: Vec<String> = suite
            .unguarded
            .iter()
            .filter(|(folder, _)| bears(folder))
            .map(|(_, why)| why.clone())
            .collect();
        let lone = self
            .checker
            .toolchain
            .test_without_runner(&self.standard.base, &changed);
        reasons.extend(
            lone.map(|path| {
                format!("{path}: Ralph knows no runner for it. Set `test` in ralph.toml")
            }),
        );
        Ok(reasons)
    }

    fn checks_run(&mut self, head: &Snapshot) -> Result<Vec<String>> {
        let ran = self.checker.suite(head)?;
        let toolchain = &self.checker.toolchain;
        let suites: Vec<String> = toolchain
            .suites(head)
            .iter()
            .map(|(suite, _)| suite.title())
            .collect();
        let counts = [
            (Case::Passed, "passed"),
            (Case::Failed, "failed"),
            (Case::Skipped, "skipped"),
        ]
        .map(|(wanted, word)| {
            (
                ran.cases.values().filter(|case| **case == wanted).count(),
                word,
            )
        });
        let counts: Vec<String> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, word)| format!("{count} {word}"))
            .collect();
        Ok(Vec::from_iter((!counts.is_empty()).then(|| {
            format!("{}: {}", suites.join(", "), counts.join(", "))
        })))
    }

    fn broken(&mut self, head: &Snapshot) -> Result<Vec<Check>> {
        let base = self.standard.base.clone();
        let before = self.checker.suite(&base)?;
        let now = self.checker.suite(head)?;
        let passed = |name: &str| match before.cases.get(name) {
            Some(case) => *case == Case::Passed,
            None => before.passed && is_load_failure(name),
        };
        let cases = now
            .cases
            .iter()
            .filter(|(name, case)| **case == Case::Failed && passed(name));
        let mut checks: Vec<Check> = cases.map(|(name, _)| Check::Case(name.clone())).collect();
        for check in self.failing(head, &self.standard.inherited.clone())? {
            let renames = Renames::in_diff(&Diff::new(&base, head), &self.standard.intent);
            let renamed = inherited::renamed(&check, &renames);
            if self.checker.judge(&base, &check)?.passed
                && !self.checker.judge(head, &renamed)?.passed
            {
                checks.push(renamed);
            }
        }
        checks.retain(|check| !self.flaky().contains(&check.name()));
        Ok(checks)
    }

    fn stubs(&mut self, head: &Snapshot) -> Vec<(String, Vec<String>)> {
        let base = &self.standard.base;
        let in_file = |path: String| {
            let of = |tree: &Snapshot| stubs(&path, &tree.text(&path).unwrap_or_default());
            let names = self
                .known_stubs
                .entry(head.entry(&path)?.id)
                .or_insert_with(|| {
                    let old = of(base);
                    of(head)
                        .into_iter()
                        .filter(|name| !old.contains(name))
                        .collect()
                });
            (!names.is_empty()).then(|| (path, names.clone()))
        };
        head.changed(base).into_iter().filter_map(in_file).collect()
    }
}

/// Those of `failed` that `text` names, or else those in a test file that it names.
fn named_tests(failed: &[Check], text: &str) -> Vec<Check> {
    let by_name = |name: &str| {
        let own = identifiers(name).last().unwrap_or_default();
        text.contains(name)
            || own.to_lowercase().starts_with("test") && own.len() > 5 && has_word(text, own)
    };
    let files: Vec<String> = named_paths(text)
        .into_iter()
        .filter(|path| is_test(path))
        .collect();
    let by_file = |name: &str| {
        files
            .iter()
            .any(|path| has_word(name, stem(path)) || name.contains(path.as_str()))
    };
    let those = |fits: &dyn Fn(&str) -> bool| {
        failed
            .iter()
            .filter(|check| fits(&check.name()))
            .cloned()
            .collect::<Vec<_>>()
    };
    Some(those(&by_name))
        .filter(|named| !named.is_empty())
        .unwrap_or_else(|| those(&by_file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_test_is_named_by_its_name_or_its_file() {
        let failed = [
            "test_a.T.test_half",
            "test_a.T.test_third",
            "test_b.T.test_other",
        ]
        .map(|name| Check::Case(name.into()));
        let table = [
            ("Repariere test_half in test_a.py.", 1),
            ("test_a.pyを直す `test_a.py`", 2),
            ("Add a test.", 0),
        ];
        for (text, count) in table {
            assert_eq!(named_tests(&failed, text), failed[..count], "{text}");
        }
    }
}
