//! All that speaks for or against one requirement, as it ran on one tree.

use super::{Ledger, sentences, users_checks, where_now};
use crate::checks::{self, Checker};
use crate::code::pages;
use crate::state::{CheckOutcome, SecondReading};
use crate::text::one_line;
use crate::work::{Check, Standard};
use crate::workspace::Snapshot;
use crate::{ClauseReport, Requirement, Result};

/// What the user gave to show a requirement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum UsersBasis {
    Example,
    Test,
    Score,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) enum Agreement {
    /// The user's checks stand for every sentence.
    #[default]
    NotNeeded,
    /// No reading has been asked for.
    Due,
    /// The reader gave no check that ran.
    NoChecks,
    /// The reader set every sentence aside.
    AsksForNothing,
    Agrees,
    Disagrees {
        /// The input, and both answers.
        failure: String,
        was_argued: bool,
        objection: Option<String>,
    },
}

#[derive(Debug, Default)]
pub(super) struct Evidence {
    pub users: Option<UsersBasis>,
    /// The user's checks, and the tests that came with the work.
    pub checks: Vec<Check>,
    pub failing: Vec<Check>,
    /// One of the examples last ran on an earlier commit.
    pub is_carried: bool,
    pub sentences: Vec<ClauseReport>,
    pub agreement: Agreement,
    /// How each check failed that was outvoted.
    pub outvoted: Vec<String>,
    /// What the checks do not show, though they pass.
    pub gaps: Vec<String>,
    /// How many mutations were caught, and of how many.
    pub caught: (usize, usize),
}

pub(super) fn gather(
    checker: &mut Checker,
    standard: &Standard,
    ledger: &Ledger,
    head: &Snapshot,
    index: usize,
) -> Result<Evidence> {
    let requirement = &standard.intent.requirements[index];
    let key = requirement.key();
    let users = users_checks::of(
        checker,
        standard,
        head,
        index,
        ledger.progress(&key).repaired_suite,
    )?;
    let mut evidence = Evidence {
        users: users.speaking.first().map(|check| match check {
            Check::Example(..) => UsersBasis::Example,
            _ => UsersBasis::Test,
        }),
        checks: users.speaking.clone(),
        ..Evidence::default()
    };
    if let (None, Some(target)) = (evidence.users, standard.target) {
        evidence.users = Some(UsersBasis::Score);
        evidence.checks.push(Check::Score(target));
    }
    let tests = ledger.tests_of(&key);
    evidence.checks.extend(
        tests
            .iter()
            .filter_map(|test| where_now(&checker.toolchain, head, test)),
    );
    evidence.failing =
        checker.failing(head, &[evidence.checks.clone(), users.demanded].concat())?;
    evidence.is_carried = evidence
        .checks
        .iter()
        .any(|check| checker.cache.is_carried(head, check));
    if evidence.users == Some(UsersBasis::Score) || !evidence.failing.is_empty() {
        return Ok(evidence);
    }
    let reading = ledger
        .reading_of(&key)
        .filter(|_| ledger.progress(&key).settled);
    add_sentences(&mut evidence, requirement, &users.speaking, reading);
    if let Some(reading) = reading
        && evidence.agreement == Agreement::Agrees
    {
        add_sensitivity(&mut evidence, &key, reading);
        let drives_a_page = reading
            .checks_of(&key)
            .any(|check| checker.toolchain.drives_a_page(&check.path));
        if evidence.users.is_none()
            && !drives_a_page
            && let Some(page) =
                pages::page_of(head, &head.changed(&standard.base), &requirement.text)
        {
            evidence.gaps.push(format!(
                "no check drove {page} in a browser, as a test with {} would",
                pages::PACKAGE
            ));
        }
    }
    if standard.intent.requirements.len() == 1 && symptom_remains(checker, standard, head)? {
        evidence
            .gaps
            .push("what the report shows still happens".to_owned());
    }
    Ok(evidence)
}

/// Says what stands for each sentence, and so whether the reading agrees.
fn add_sentences(
    evidence: &mut Evidence,
    requirement: &Requirement,
    users: &[Check],
    reading: Option<&SecondReading>,
) {
    let key = requirement.key();
    let mut needs_a_reading = false;
    let mut open = Vec::new();
    for (text, users_check) in sentences::with_users_checks(requirement, users) {
        let mut report = ClauseReport {
            text,
            check: users_check.map(Check::name),
            set_aside: false,
        };
        needs_a_reading |= report.check.is_none();
        if let (None, Some(reading)) = (&report.check, reading) {
            let position = reading
                .sentences
                .iter()
                .position(|own| own.requirement == key && own.text == report.text);
            match position.filter(|at| reading.is_answered(*at)) {
                Some(at) => {
                    report.check = reading.check_of(at).map(|check| {
                        format!(
                            "second reading: {}",
                            check.name.as_ref().unwrap_or(&check.path)
                        )
                    });
                    report.set_aside = report.check.is_none();
                }
                None => open.push(format!(
                    "no check covers \"{}\"",
                    one_line(&report.text, 140)
                )),
            }
        }
        evidence.sentences.push(report);
    }
    let Some(reading) = reading.filter(|_| needs_a_reading) else {
        evidence.agreement = if needs_a_reading {
            Agreement::Due
        } else {
            Agreement::NotNeeded
        };
        return;
    };
    let checks: Vec<_> = reading.checks_of(&key).collect();
    evidence.outvoted = checks
        .iter()
        .flat_map(|check| check.outvoted.clone())
        .collect();
    let failure = checks
        .iter()
        .filter_map(|check| check.failure())
        .min_by_key(|failure| failure.is_empty());
    evidence.agreement = match failure {
        Some(failure) => Agreement::Disagrees {
            failure: failure.to_owned(),
            was_argued: reading.was_argued,
            objection: reading.objection.clone(),
        },
        None if checks
            .iter()
            .any(|check| check.outcome == CheckOutcome::Passed) =>
        {
            Agreement::Agrees
        }
        None if evidence.sentences.iter().all(|sentence| sentence.set_aside) => {
            Agreement::AsksForNothing
        }
        None if evidence.users.is_some() => Agreement::NotNeeded,
        None => Agreement::NoChecks,
    };
    if evidence.agreement != Agreement::NoChecks {
        evidence.gaps.extend(open);
    }
}

fn add_sensitivity(evidence: &mut Evidence, key: &str, reading: &SecondReading) {
    let Some(sensitivity) = &reading.sensitivity else {
        if evidence.gaps.is_empty() {
            evidence
                .gaps
                .push("its checks were not tried on wrong code".to_owned());
        }
        return;
    };
    evidence.gaps.extend(sensitivity.gaps.get(key).cloned());
    evidence.caught = (
        sensitivity.caught,
        sensitivity.caught + sensitivity.survivors.len(),
    );
    if sensitivity.misses_mutations() {
        evidence.gaps.push(sensitivity.survivors_in_words());
    }
}

fn symptom_remains(checker: &mut Checker, standard: &Standard, head: &Snapshot) -> Result<bool> {
    let before = checks::examples::reproduce::run(checker, &standard.intent, &standard.base)?;
    Ok(before.alike > 0
        && checks::examples::reproduce::run(checker, &standard.intent, head)?.alike == before.alike)
}
