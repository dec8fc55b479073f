//! Gathers all that counts for or against one requirement, on one commit. `rules.rs` turns it into a verdict.

use super::{Ledger, disputed_input, generated_tests, sentences, users_checks};
use crate::checks::{self, Checker};
use crate::code::pages;
use crate::state::{CheckOutcome, SecondReading};
use crate::work::{Check, Criteria};
use crate::workspace::Snapshot;
use crate::{ClauseReport, DisputedInput, Intent, Requirement, Result};

/// The kind of check that the user gave for a requirement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum UsersCheckKind {
    Example,
    /// An example in a thread.
    Proposal,
    Test,
    Score,
}

/// What the second reading says of a requirement.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) enum Agreement {
    /// The user's checks cover every sentence.
    #[default]
    NotNeeded,
    /// A reading is needed, and has not been made yet.
    Due,
    /// The reader wrote no check that ran.
    NoChecks,
    /// The reader found that no sentence asks for anything.
    AsksForNothing,
    Agrees,
    Disagrees {
        /// How a check fails: the input, and both answers.
        failure: String,
        /// The coder has seen the failure, and fresh candidates have been tried.
        dispute_is_over: bool,
        /// What the coder said against the check.
        objection: Option<String>,
    },
}

#[derive(Debug, Default)]
pub(super) struct Evidence {
    pub users_check: Option<UsersCheckKind>,
    /// The user's checks, and the tests that the coder wrote. All of them must pass.
    pub checks: Vec<Check>,
    pub failing: Vec<Check>,
    /// One of the examples last ran on an earlier commit.
    pub has_an_old_result: bool,
    /// Each sentence, with the check that covers it.
    pub sentences: Vec<ClauseReport>,
    pub agreement: Agreement,
    /// One for each check of the reading that fails.
    pub disputed_inputs: Vec<DisputedInput>,
    /// The failure of each check of the reading that was outvoted.
    pub outvoted: Vec<String>,
    /// The sentences that have no check, and are not set aside.
    pub uncovered: Vec<String>,
    /// Why else the checks do not prove the requirement, although they pass.
    pub gaps: Vec<String>,
    pub mutations_tried: usize,
    pub mutations_caught: usize,
}

/// The evidence on `head` for the requirement at `index`. Its second reading has run already.
pub(super) fn gather(
    checker: &mut Checker,
    criteria: &Criteria,
    ledger: &Ledger,
    head: &Snapshot,
    index: usize,
) -> Result<Evidence> {
    let requirement = &criteria.intent.requirements[index];
    let key = requirement.key();
    let progress = ledger.progress(&key);
    let users = users_checks::find(checker, criteria, head, index, progress.repaired_suite)?;
    let mut evidence = Evidence {
        users_check: users.proving.first().map(|check| match check {
            Check::Example(..) if criteria.intent.is_from_thread(index) => UsersCheckKind::Proposal,
            Check::Example(..) => UsersCheckKind::Example,
            _ => UsersCheckKind::Test,
        }),
        checks: users.proving.clone(),
        ..Evidence::default()
    };
    if evidence.users_check.is_none()
        && let Some(target) = criteria.target_score
    {
        evidence.users_check = Some(UsersCheckKind::Score);
        evidence.checks.push(Check::Score(target));
    }
    let coders_tests = generated_tests::as_checks(ledger.tests_of(&key), &checker.toolchain, head);
    evidence.checks.extend(coders_tests);

    let must_pass = [evidence.checks.clone(), users.must_pass].concat();
    evidence.failing = checker.failing(head, &must_pass)?;
    evidence.has_an_old_result = evidence
        .checks
        .iter()
        .any(|check| checker.cache.is_carried(head, check));
    if evidence.users_check == Some(UsersCheckKind::Score) || !evidence.failing.is_empty() {
        return Ok(evidence);
    }

    // Until the requirement's work is committed, its reading has only run on a candidate, which may be dropped.
    let reading = if progress.work_is_finished {
        ledger.reading_of(&key)
    } else {
        None
    };
    evidence.add_sentences(&criteria.intent, index, &users.proving, reading);
    if let Some(reading) = reading {
        evidence.disputed_inputs = disputed_input::find(reading, requirement, &progress);
    }
    if let Some(reading) = reading
        && evidence.agreement == Agreement::Agrees
    {
        evidence.add_sensitivity(&key, reading);
        if evidence.users_check.is_none() {
            let gap = page_that_no_check_opens(checker, criteria, head, requirement, reading);
            evidence.gaps.extend(gap);
        }
    }
    if criteria.intent.requirements.len() == 1 && symptom_remains(checker, criteria, head)? {
        let gap = "what the report shows still happens";
        evidence.gaps.push(gap.to_owned());
    }
    Ok(evidence)
}

impl Evidence {
    /// Finds the check that covers each sentence, and from those whether the reading agrees.
    fn add_sentences(
        &mut self,
        intent: &Intent,
        index: usize,
        users_checks: &[Check],
        reading: Option<&SecondReading>,
    ) {
        for (text, check) in sentences::with_users_checks(intent, index, users_checks) {
            self.sentences.push(ClauseReport {
                text,
                check: check.map(Check::name),
                set_aside: false,
            });
        }
        if self
            .sentences
            .iter()
            .all(|sentence| sentence.check.is_some())
        {
            self.agreement = Agreement::NotNeeded;
            return;
        }
        let Some(reading) = reading else {
            self.agreement = Agreement::Due;
            return;
        };

        let key = intent.requirements[index].key();
        let mut uncovered = Vec::new();
        for sentence in self
            .sentences
            .iter_mut()
            .filter(|sentence| sentence.check.is_none())
        {
            if !cover_by_reading(sentence, &key, reading) {
                uncovered.push(sentence.text.clone());
            }
        }
        for check in reading.checks_of(&key) {
            self.outvoted.extend(check.outvoted.clone());
        }
        self.agreement = self.agreement_of(&key, reading);
        if self.agreement != Agreement::NoChecks {
            self.uncovered = uncovered;
        }
    }

    fn agreement_of(&self, key: &str, reading: &SecondReading) -> Agreement {
        // A check that was not run alone has no failure message, so prefer one that has.
        let failures = reading.checks_of(key).filter_map(|check| check.failure());
        if let Some(failure) = failures.min_by_key(|failure| failure.is_empty()) {
            return Agreement::Disagrees {
                failure: failure.to_owned(),
                dispute_is_over: reading.dispute_is_over,
                objection: reading.objection.clone(),
            };
        }
        let mut checks = reading.checks_of(key);
        if checks.any(|check| check.outcome == CheckOutcome::Passed) {
            Agreement::Agrees
        } else if self.sentences.iter().all(|sentence| sentence.set_aside) {
            Agreement::AsksForNothing
        } else if self.users_check.is_some() {
            Agreement::NotNeeded
        } else {
            Agreement::NoChecks
        }
    }

    /// Adds what `sensitivity.rs` has found.
    fn add_sensitivity(&mut self, key: &str, reading: &SecondReading) {
        let Some(sensitivity) = &reading.sensitivity else {
            if self.gaps.is_empty() && self.uncovered.is_empty() {
                let gap = "its checks were not tried on wrong code";
                self.gaps.push(gap.to_owned());
            }
            return;
        };
        self.gaps.extend(sensitivity.gaps.get(key).cloned());
        self.mutations_caught = sensitivity.caught;
        self.mutations_tried = sensitivity.caught + sensitivity.survivors.len();
        if sensitivity.misses_mutations() {
            self.gaps.push(sensitivity.describe_survivors());
        }
    }
}

/// Gives `sentence` the reading's check of it, or marks it as set aside. Returns false if the reading did neither.
fn cover_by_reading(sentence: &mut ClauseReport, key: &str, reading: &SecondReading) -> bool {
    let mut read = reading.sentences.iter();
    let position = read.position(|read| read.requirement == key && read.text == sentence.text);
    let Some(position) = position.filter(|position| reading.is_answered(*position)) else {
        return false;
    };
    match reading.first_check_covering(position) {
        Some(check) => {
            let name = check.name.as_ref().unwrap_or(&check.path);
            sentence.check = Some(format!("second reading: {name}"));
        }
        None => sentence.set_aside = true,
    }
    true
}

/// A gap, if the requirement is about a web page and none of its checks uses a browser.
fn page_that_no_check_opens(
    checker: &Checker,
    criteria: &Criteria,
    head: &Snapshot,
    requirement: &Requirement,
    reading: &SecondReading,
) -> Option<String> {
    let key = requirement.key();
    let mut checks = reading.checks_of(&key);
    if checks.any(|check| checker.toolchain.is_page_test(&check.path)) {
        return None;
    }
    let changed = head.changed_since(&criteria.base);
    let page = pages::page_for_change(head, &changed, &requirement.text)?;
    Some(format!(
        "no check drove {page} in a browser, as a test with {} would",
        pages::PLAYWRIGHT_PACKAGE
    ))
}

/// Whether some of the bug report's transcripts reproduced before the run, and just as many still do.
fn symptom_remains(checker: &mut Checker, criteria: &Criteria, head: &Snapshot) -> Result<bool> {
    let before = checks::examples::reproduce::run(checker, &criteria.intent, &criteria.base)?;
    Ok(before.matching > 0
        && checks::examples::reproduce::run(checker, &criteria.intent, head)?.matching
            == before.matching)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::reading::tests::{intent, reading};

    const CASE: &str = "def test_a():\n    assert f(2) == 6\n";

    fn evidence_from(source: &str, outcome: CheckOutcome) -> Evidence {
        let intent = intent("It triples. Thanks a lot.");
        let mut reading = reading(&intent, source);
        for check in &mut reading.checks {
            check.outcome = outcome.clone();
        }
        let mut evidence = Evidence::default();
        evidence.add_sentences(&intent, 0, &[], Some(&reading));
        evidence
    }

    #[test]
    fn a_reading_agrees_only_by_a_check_that_passes() {
        let disagrees = Agreement::Disagrees {
            failure: "5 != 6".to_owned(),
            dispute_is_over: false,
            objection: None,
        };
        let covering = format!("# covers: 1\n{CASE}# set aside: 2\n");
        let table = [
            (covering.as_str(), CheckOutcome::Passed, Agreement::Agrees),
            (
                &covering,
                CheckOutcome::Failed("5 != 6".to_owned()),
                disagrees,
            ),
            (&covering, CheckOutcome::Broken, Agreement::NoChecks),
            (
                "# set aside: 1, 2\n",
                CheckOutcome::Passed,
                Agreement::AsksForNothing,
            ),
        ];
        for (source, outcome, agreement) in table {
            let evidence = evidence_from(source, outcome);
            assert_eq!(evidence.agreement, agreement);
            assert_eq!(evidence.uncovered, Vec::<String>::new());
        }
    }

    #[test]
    fn a_sentence_that_is_neither_covered_nor_set_aside_is_a_gap() {
        let evidence = evidence_from(&format!("# covers: 1\n{CASE}"), CheckOutcome::Passed);
        assert_eq!(evidence.uncovered, ["Thanks a lot."]);
    }

    #[test]
    fn without_a_check_of_the_users_a_reading_is_due() {
        let mut evidence = Evidence::default();
        evidence.add_sentences(&intent("It triples."), 0, &[], None);
        assert_eq!(evidence.agreement, Agreement::Due);
    }
}
