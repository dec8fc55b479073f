//! A requirement's verdict, as a function of its evidence and of the work done on it.

use crate::Verdict::{self, Failing, Open, Unverified, Verified};
use crate::state::Progress;
use crate::text::plural;
use crate::verify::{Agreement, Basis, Evidence};
use crate::work::Check;
use crate::{ClauseReport, RequirementReport};

pub(super) fn report(text: &str, evidence: &Evidence, progress: &Progress) -> RequirementReport {
    let (verdict, basis) = verdict(evidence, progress);
    let clauses = evidence.clauses.iter().map(|clause| ClauseReport {
        text: clause.text.clone(),
        check: clause.offer().map(|offer| offer.name.clone()),
    });
    let disagreement = match &evidence.agreement {
        Agreement::Disagrees(failure) => Some(failure.clone()),
        _ => None,
    };
    RequirementReport {
        text: text.to_owned(),
        verdict,
        basis,
        evidence: evidence.checks.iter().map(Check::name).collect(),
        clauses: clauses.collect(),
        disagreement,
    }
}

/// The verdict, and in a few words what it rests on.
fn verdict(evidence: &Evidence, progress: &Progress) -> (Verdict, String) {
    if progress.is_outranked && !evidence.failing.is_empty() {
        return (
            Unverified,
            "later feedback outranks it, and its tests were changed or retired".to_owned(),
        );
    }
    if !evidence.failing.is_empty() {
        let was_tried = progress.failed_attempts > 0 || progress.settled;
        let basis = if evidence.checks.is_empty() {
            Basis::UsersTest
        } else {
            evidence.basis
        };
        return if was_tried {
            (Failing, format!("{} fails", basis.name()))
        } else {
            (Open, String::new())
        };
    }
    let doubts = doubts(evidence, progress);
    // The user's own checks need no step to show that the work is there.
    let is_worked_through =
        progress.settled || doubts.is_empty() && evidence.basis != Basis::Generated;
    if !is_worked_through {
        return (Open, evidence.gaps.join("; "));
    }
    if !doubts.is_empty() {
        return (Unverified, doubts.join("; "));
    }
    let mut parts = vec![format!("by {}", evidence.basis.name())];
    if progress.is_outranked {
        return (
            Verified,
            format!("as later feedback changed it, {}", parts[0]),
        );
    }
    if let (caught, total @ 1..) = evidence.caught {
        parts.push(format!("caught {caught} of {}", plural(total, "mutation")));
    }
    match evidence.agreement {
        Agreement::Agrees => parts.push("a second reading agrees".to_owned()),
        _ if evidence.basis == Basis::Generated || progress.second_reading.is_some() => {
            parts.push("no second reading could be had".to_owned())
        }
        _ => {}
    }
    (Verified, parts.join("; "))
}

fn doubts(evidence: &Evidence, progress: &Progress) -> Vec<String> {
    let mut doubts = Vec::new();
    if progress.has_unpassed_test && evidence.basis == Basis::Generated {
        doubts.push("its generated test never passed, and was dropped");
    } else if evidence.checks.is_empty() && progress.steps.is_empty() {
        doubts.push("the model found nothing to change, and no check shows it");
    } else if evidence.checks.is_empty() {
        doubts.push("written, but no check shows it");
    }
    if matches!(evidence.agreement, Agreement::Disagrees(_)) {
        doubts.push("a second reading disagrees with the code");
    }
    doubts
        .into_iter()
        .map(str::to_owned)
        .chain(evidence.gaps.clone())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evidence(basis: Basis, checks: usize, failing: usize) -> Evidence {
        let mut evidence = Evidence::default();
        evidence.basis = basis;
        evidence.checks = vec![Check::Case(String::new()); checks];
        evidence.failing = evidence.checks[..failing].to_vec();
        evidence
    }

    fn written() -> Progress {
        Progress {
            settled: true,
            steps: vec!["Add it".into()],
            ..Progress::default()
        }
    }

    #[test]
    fn the_table_of_verdicts() {
        let tried = Progress {
            failed_attempts: 1,
            ..Progress::default()
        };
        let dropped = Progress {
            has_unpassed_test: true,
            ..written()
        };
        let outranked = Progress {
            is_outranked: true,
            ..written()
        };
        let untouched = Progress::default();
        // The basis, its checks, those of them that fail, the work so far, and the verdict.
        let table = [
            (Basis::Example, 1, 0, &untouched, Verified),
            (Basis::Example, 2, 1, &untouched, Open),
            (Basis::Example, 2, 1, &tried, Failing),
            (Basis::UsersTest, 1, 1, &written(), Failing),
            (Basis::Generated, 0, 0, &untouched, Open),
            (Basis::Generated, 0, 0, &written(), Unverified),
            (Basis::Generated, 1, 0, &tried, Open),
            (Basis::Generated, 1, 0, &written(), Verified),
            (Basis::Generated, 1, 0, &dropped, Unverified),
            (Basis::Generated, 1, 0, &outranked, Verified),
            (Basis::Generated, 0, 0, &outranked, Unverified),
            (Basis::Example, 1, 1, &outranked, Unverified),
        ];
        for (row, (basis, checks, failing, progress, expected)) in table.into_iter().enumerate() {
            assert_eq!(
                verdict(&evidence(basis, checks, failing), progress).0,
                expected,
                "row {row}"
            );
        }
    }

    #[test]
    fn no_basis_is_verified_with_a_gap_a_disagreement_or_no_check() {
        for basis in [
            Basis::Example,
            Basis::UsersTest,
            Basis::Score,
            Basis::Generated,
        ] {
            let mut doubted = [
                evidence(basis, 1, 0),
                evidence(basis, 1, 0),
                evidence(basis, 0, 0),
            ];
            doubted[0].gaps.push("`None` is not exercised".into());
            doubted[1].agreement = Agreement::Disagrees("4 != 2".into());
            for evidence in doubted {
                assert_eq!(verdict(&evidence, &Progress::default()).0, Open);
                assert_eq!(verdict(&evidence, &written()).0, Unverified);
            }
        }
    }
}
