//! The rules that turn a requirement's evidence into its verdict. Nothing here runs a check.
//!
//! | Verdict | Means |
//! |---|---|
//! | `Open` | There is work left to do |
//! | `Failing` | A check fails, although the requirement has been worked on |
//! | `Unverified` | The work is finished, and the checks do not prove it. Or one of its checks fails, and later feedback has overridden it |
//! | `Verified` | The user's check or a second reading passes, and there is no gap |
//!
//! "Finished" is `Progress::work_is_finished`: the requirement's last step is committed, or found nothing to change.
//!
//! A requirement that asks for nothing has no check. `accept_those_that_ask_for_nothing` has its rule.

use super::Ledger;
use super::evidence::{Agreement, Evidence, UsersCheckKind};
use crate::Verdict::{self, Failing, Open, Unverified, Verified};
use crate::state::Progress;
use crate::text::{one_line, plural};
use crate::work::Check;
use crate::{Intent, RequirementReport};

/// The verdict of each requirement. `evidence` has an entry for each.
pub(super) fn reports(
    intent: &Intent,
    evidence: &[Evidence],
    ledger: &Ledger,
) -> Vec<RequirementReport> {
    let mut reports = Vec::new();
    for (requirement, evidence) in intent.requirements.iter().zip(evidence) {
        let progress = ledger.progress(&requirement.key());
        reports.push(report(&requirement.text, evidence, &progress));
    }
    accept_those_that_ask_for_nothing(intent, evidence, ledger, &mut reports);
    reports
}

fn report(text: &str, evidence: &Evidence, progress: &Progress) -> RequirementReport {
    let (verdict, basis) = verdict(evidence, progress);
    let mut report = RequirementReport {
        verdict,
        basis,
        evidence: evidence.checks.iter().map(Check::name).collect(),
        clauses: evidence.sentences.clone(),
        disputed_inputs: evidence.disputed_inputs.clone(),
        outvoted: evidence.outvoted.clone(),
        doubts: doubts(evidence, progress),
        ..RequirementReport::open(text)
    };
    if let Agreement::Disagrees {
        failure, objection, ..
    } = &evidence.agreement
    {
        report.disagreement = Some(failure.clone());
        report.objection = objection.clone();
    }
    report
}

/// The verdict, and a few words that tell the user why.
fn verdict(evidence: &Evidence, progress: &Progress) -> (Verdict, String) {
    if let Some(check) = evidence.failing.first() {
        return verdict_with_failing_check(check, progress);
    }
    let is_pending = matches!(
        evidence.agreement,
        Agreement::Due
            | Agreement::Disagrees {
                dispute_is_over: false,
                ..
            }
    );
    if is_pending {
        return (Open, String::new());
    }
    let mut doubts = doubts(evidence, progress);
    for sentence in &evidence.uncovered {
        doubts.push(format!("no check covers \"{}\"", one_line(sentence, 140)));
    }
    if !doubts.is_empty() {
        let verdict = if progress.work_is_finished {
            Unverified
        } else {
            Open
        };
        return (verdict, doubts.join("; "));
    }
    let mut proofs = Vec::from_iter(evidence.users_check.map(name_of));
    if evidence.agreement == Agreement::Agrees {
        proofs.push("a second reading");
    }
    if proofs.is_empty() {
        return (Open, String::new());
    }
    (Verified, describe_proof(&proofs, evidence))
}

/// Why the checks do not prove the requirement, apart from the sentences that have none.
fn doubts(evidence: &Evidence, progress: &Progress) -> Vec<String> {
    let doubt = match &evidence.agreement {
        Agreement::Disagrees { .. } => Some("a second reading disagrees with the code"),
        Agreement::NoChecks if progress.steps.is_empty() => {
            Some("the model found nothing to change, and no check shows it")
        }
        Agreement::NoChecks => Some("written, but the second reading gave no check that shows it"),
        Agreement::AsksForNothing => Some("the second reading found nothing in it to check"),
        Agreement::Due | Agreement::Agrees | Agreement::NotNeeded => None,
    };
    let mut doubts = Vec::from_iter(doubt.map(str::to_owned));
    doubts.extend_from_slice(&evidence.gaps);
    doubts
}

fn name_of(check: UsersCheckKind) -> &'static str {
    match check {
        UsersCheckKind::Example => "your example",
        UsersCheckKind::Proposal => "the issue's example",
        UsersCheckKind::Test => "your test",
        UsersCheckKind::Score => "the score",
    }
}

fn describe_proof(proofs: &[&str], evidence: &Evidence) -> String {
    let mut parts = vec![format!("by {}", proofs.join(" and "))];
    if evidence.has_an_old_result {
        parts.push("last run on an earlier commit".to_owned());
    }
    if evidence.mutations_tried > 0 {
        let tried = plural(evidence.mutations_tried, "mutation");
        parts.push(format!("caught {} of {tried}", evidence.mutations_caught));
    }
    if !evidence.outvoted.is_empty() {
        let checks = plural(evidence.outvoted.len(), "check");
        parts.push(format!("{checks} of the reading outvoted"));
    }
    parts.join("; ")
}

/// The second reading may find that a requirement asks for nothing. Such a requirement is verified
/// if all the others are, and one of these holds:
///
/// - Later feedback has overruled it.
/// - It is only one part of a long text or of a thread.
/// - It is a maintainer's comment, such as a word of thanks, and the coder too found nothing to change.
fn accept_those_that_ask_for_nothing(
    intent: &Intent,
    evidence: &[Evidence],
    ledger: &Ledger,
    reports: &mut [RequirementReport],
) {
    let (idle, others): (Vec<usize>, Vec<usize>) = (0..reports.len())
        .partition(|index| evidence[*index].agreement == Agreement::AsksForNothing);
    if others.is_empty()
        || others
            .iter()
            .any(|index| reports[*index].verdict != Verified)
    {
        return;
    }
    let last_feedback = others.iter().rfind(|index| intent.is_feedback(**index));
    let has_verified_thread = others.iter().any(|index| intent.is_from_thread(*index));
    for index in idle {
        let is_a_part = (intent.is_from_thread(index) && has_verified_thread)
            || (intent.is_one_split_text && !intent.is_feedback(index));
        let is_a_comment = intent
            .feedback_of(index)
            .is_some_and(|feedback| !feedback.comments().is_empty());
        let progress = ledger.progress(&intent.requirements[index].key());
        let basis = if last_feedback.is_some_and(|feedback| *feedback > index) {
            "overruled by later feedback, which is verified"
        } else if is_a_part {
            "it asks for nothing of its own, and the rest of the text is verified"
        } else if is_a_comment && progress.steps.is_empty() {
            "the coder and a second reading both found that it asks for nothing"
        } else {
            continue;
        };
        reports[index].verdict = Verified;
        reports[index].basis = basis.to_owned();
        reports[index].doubts.clear();
    }
}

fn verdict_with_failing_check(check: &Check, progress: &Progress) -> (Verdict, String) {
    if progress.is_overridden_by_feedback {
        return (
            Unverified,
            "later feedback outranks it, and its tests were changed or retired".to_owned(),
        );
    }
    if progress.failed_attempts == 0 && !progress.work_is_finished {
        return (Open, String::new());
    }
    let what = match check {
        Check::Example(..) => name_of(UsersCheckKind::Example),
        Check::SuiteTest(_) => name_of(UsersCheckKind::Test),
        Check::Score(_) => name_of(UsersCheckKind::Score),
        Check::TestFile(..) => "a generated test",
    };
    (Failing, format!("{what} fails"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written() -> Progress {
        Progress {
            work_is_finished: true,
            steps: vec!["Add it".into()],
            ..Progress::default()
        }
    }

    fn disagrees(dispute_is_over: bool) -> Agreement {
        Agreement::Disagrees {
            failure: "4 != 2".into(),
            dispute_is_over,
            objection: None,
        }
    }

    #[test]
    fn only_a_reading_or_a_check_of_the_users_verifies() {
        let example = Some(UsersCheckKind::Example);
        let untouched = Progress::default();
        let table = [
            (example, Agreement::NotNeeded, &untouched, Verified),
            (example, Agreement::Due, &untouched, Open),
            (example, Agreement::Agrees, &written(), Verified),
            (example, disagrees(true), &written(), Unverified),
            (None, Agreement::NotNeeded, &written(), Open),
            (None, Agreement::Due, &written(), Open),
            (None, Agreement::NoChecks, &written(), Unverified),
            (None, Agreement::AsksForNothing, &written(), Unverified),
            (None, Agreement::Agrees, &written(), Verified),
            (None, disagrees(false), &written(), Open),
            (None, disagrees(true), &written(), Unverified),
        ];
        for (row, (users_check, agreement, progress, expected)) in table.into_iter().enumerate() {
            // The coder's own test passes in every row.
            let checks = vec![Check::TestFile("test_a.py".into(), Vec::new())];
            let mut evidence = Evidence {
                users_check,
                agreement,
                checks,
                ..Evidence::default()
            };
            assert_eq!(verdict(&evidence, progress).0, expected, "row {row}");
            evidence.gaps.push("no check covers it".into());
            assert_ne!(
                verdict(&evidence, progress).0,
                Verified,
                "row {row}, with a gap"
            );
        }
    }

    #[test]
    fn a_failing_check_is_open_until_it_was_tried() {
        let tried = Progress {
            failed_attempts: 1,
            ..Progress::default()
        };
        let outranked = Progress {
            is_overridden_by_feedback: true,
            ..written()
        };
        let evidence = Evidence {
            agreement: Agreement::Agrees,
            failing: vec![Check::SuiteTest("test_a".into())],
            ..Evidence::default()
        };
        for (progress, expected) in [
            (Progress::default(), Open),
            (tried, Failing),
            (written(), Failing),
            (outranked, Unverified),
        ] {
            assert_eq!(verdict(&evidence, &progress).0, expected);
        }
    }
}
