//! A requirement's verdict, as a function of its evidence and of the work done on it.

use super::evidence::{Agreement, Evidence, UsersBasis};
use crate::RequirementReport;
use crate::Verdict::{self, Failing, Open, Unverified, Verified};
use crate::state::Progress;
use crate::text::plural;
use crate::work::Check;

pub(super) fn report(text: &str, evidence: &Evidence, progress: &Progress) -> RequirementReport {
    let (verdict, basis) = verdict(evidence, progress);
    let mut report = RequirementReport {
        verdict,
        basis,
        evidence: evidence.checks.iter().map(Check::name).collect(),
        clauses: evidence.sentences.clone(),
        outvoted: evidence.outvoted.clone(),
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

impl UsersBasis {
    fn name(self) -> &'static str {
        match self {
            Self::Example => "your example",
            Self::Test => "your test",
            Self::Score => "the score",
        }
    }
}

/// The verdict, and in a few words what it rests on.
fn verdict(evidence: &Evidence, progress: &Progress) -> (Verdict, String) {
    if let Some(failing) = evidence.failing.first() {
        return failure(failing, progress);
    }
    let doubt = match &evidence.agreement {
        Agreement::Due
        | Agreement::Disagrees {
            was_argued: false, ..
        } => return (Open, String::new()),
        Agreement::Disagrees { .. } => Some("a second reading disagrees with the code"),
        Agreement::NoChecks if progress.steps.is_empty() => {
            Some("the model found nothing to change, and no check shows it")
        }
        Agreement::NoChecks => Some("written, but the second reading gave no check that shows it"),
        Agreement::AsksForNothing => Some("the second reading found nothing in it to check"),
        Agreement::Agrees | Agreement::NotNeeded => None,
    };
    let doubts: Vec<String> = doubt
        .map(str::to_owned)
        .into_iter()
        .chain(evidence.gaps.clone())
        .collect();
    if !doubts.is_empty() {
        return (
            if progress.settled { Unverified } else { Open },
            doubts.join("; "),
        );
    }
    let mut grounds = Vec::from_iter(evidence.users.map(UsersBasis::name));
    if evidence.agreement == Agreement::Agrees {
        grounds.push("a second reading");
    }
    if grounds.is_empty() {
        return (Open, String::new());
    }
    let mut parts = vec![format!("by {}", grounds.join(" and "))];
    if evidence.is_carried {
        parts.push("last run on an earlier commit".to_owned());
    }
    if let (caught, total @ 1..) = evidence.caught {
        parts.push(format!("caught {caught} of {}", plural(total, "mutation")));
    }
    if !evidence.outvoted.is_empty() {
        parts.push(format!(
            "{} of the reading outvoted",
            plural(evidence.outvoted.len(), "check")
        ));
    }
    (Verified, parts.join("; "))
}

fn failure(check: &Check, progress: &Progress) -> (Verdict, String) {
    if progress.is_outranked {
        return (
            Unverified,
            "later feedback outranks it, and its tests were changed or retired".to_owned(),
        );
    }
    if progress.failed_attempts == 0 && !progress.settled {
        return (Open, String::new());
    }
    let what = match check {
        Check::Example(..) => UsersBasis::Example.name(),
        Check::Case(_) => UsersBasis::Test.name(),
        Check::Score(_) => UsersBasis::Score.name(),
        Check::Test(..) => "a generated test",
    };
    (Failing, format!("{what} fails"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written() -> Progress {
        Progress {
            settled: true,
            steps: vec!["Add it".into()],
            ..Progress::default()
        }
    }

    fn disagrees(was_argued: bool) -> Agreement {
        Agreement::Disagrees {
            failure: "4 != 2".into(),
            was_argued,
            objection: None,
        }
    }

    #[test]
    fn only_a_reading_or_a_check_of_the_users_verifies() {
        let example = Some(UsersBasis::Example);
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
        for (row, (users, agreement, progress, expected)) in table.into_iter().enumerate() {
            // The coder's own test passes in every row.
            let checks = vec![Check::Test("test_a.py".into(), Vec::new())];
            let mut evidence = Evidence {
                users,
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
            is_outranked: true,
            ..written()
        };
        let evidence = Evidence {
            agreement: Agreement::Agrees,
            failing: vec![Check::Case("test_a".into())],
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
