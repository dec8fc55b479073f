//! What keeps a finished run from being done, and which of those things the user has checked by hand.

use std::collections::BTreeSet;

use super::results::Acceptance;
use super::{Results, Status, Verdict};

impl Results {
    /// The status of a run that has no goal left.
    pub(crate) fn done_or_unverified(&self) -> Status {
        let mut reports = self.requirements.iter();
        if reports.all(|report| report.verdict.is_settled()) && self.open_concerns().is_empty() {
            Status::Done
        } else {
            Status::Unverified
        }
    }

    /// What the user must check apart from the requirements: changes that nobody asked for, and tests that could not run.
    pub fn open_concerns(&self) -> Vec<String> {
        let mut concerns = self.concerns();
        concerns.retain(|text| !self.is_accepted(text));
        concerns
    }

    pub fn accepted_concerns(&self) -> Vec<String> {
        let mut concerns = self.concerns();
        concerns.retain(|text| self.is_accepted(text));
        concerns
    }

    fn concerns(&self) -> Vec<String> {
        let mut concerns = Vec::new();
        for notice in self.notices.iter().filter(|notice| notice.needs_a_look) {
            concerns.push(format!("The run {}", notice.text));
        }
        for tests in &self.unguarded {
            concerns.push(format!("Could not run {tests}"));
        }
        concerns
    }

    fn is_accepted(&self, text: &str) -> bool {
        let acceptance = self.acceptance.as_ref();
        acceptance.is_some_and(|acceptance| acceptance.texts.contains(text))
    }

    /// Records that the user has checked these requirements and concerns on `tree`.
    pub(crate) fn accept(&mut self, tree: &str, mut texts: BTreeSet<String>) {
        if let Some(earlier) = self.acceptance.take_if(|earlier| earlier.tree == tree) {
            texts.extend(earlier.texts);
        }
        self.acceptance = Some(Acceptance {
            tree: tree.to_owned(),
            texts,
        });
        self.apply_acceptance(tree);
    }

    /// Marks the accepted requirements among the verdicts on `tree`. An acceptance of another tree lapses.
    pub(crate) fn apply_acceptance(&mut self, tree: &str) {
        self.acceptance.take_if(|earlier| earlier.tree != tree);
        let Some(acceptance) = &self.acceptance else {
            return;
        };
        for report in &mut self.requirements {
            if report.verdict == Verdict::Unverified && acceptance.texts.contains(&report.text) {
                report.verdict = Verdict::Accepted;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Notice, RequirementReport};
    use Verdict::{Accepted, Failing, Open, Unverified, Verified};

    const TEXT: &str = "It triples.";

    fn results(verdicts: &[Verdict]) -> Results {
        let report = |verdict: &Verdict| RequirementReport {
            verdict: *verdict,
            ..RequirementReport::open(TEXT)
        };
        Results {
            requirements: verdicts.iter().map(report).collect(),
            ..Results::default()
        }
    }

    #[test]
    fn a_run_is_done_only_if_every_requirement_is_verified_or_accepted() {
        let table = [
            ([Verified, Verified], Status::Done),
            ([Verified, Accepted], Status::Done),
            ([Verified, Unverified], Status::Unverified),
            ([Open, Verified], Status::Unverified),
        ];
        for (verdicts, status) in table {
            assert_eq!(
                results(&verdicts).done_or_unverified(),
                status,
                "{verdicts:?}"
            );
        }
    }

    #[test]
    fn each_concern_keeps_a_run_from_done_until_it_is_accepted() {
        let notice = |needs_a_look| Notice {
            text: "removes a.py".to_owned(),
            needs_a_look,
        };
        let mut found = results(&[Verified]);
        found.old_failures.push("test_other".to_owned());
        found.notices.push(notice(false));
        assert_eq!(found.done_or_unverified(), Status::Done);

        found.notices.push(notice(true));
        found.unguarded.push("test_triple".to_owned());
        let concerns = found.open_concerns();
        assert_eq!(concerns.len(), 2);
        for concern in concerns {
            assert_eq!(found.done_or_unverified(), Status::Unverified);
            found.accept("tree", [concern].into());
        }
        assert_eq!(found.done_or_unverified(), Status::Done);
    }

    #[test]
    fn an_acceptance_holds_for_one_tree_and_one_wording_and_hides_no_failure() {
        // The text that was accepted on the tree "old", the later tree, and the verdicts on that.
        let table = [
            (TEXT, "old", Unverified, Accepted),
            (TEXT, "new", Unverified, Unverified),
            ("It halves.", "old", Unverified, Unverified),
            (TEXT, "old", Failing, Failing),
            (TEXT, "old", Verified, Verified),
        ];
        for (text, tree, computed, expected) in table {
            let mut found = results(&[]);
            found.accept("old", [text.to_owned()].into());
            found.requirements = results(&[computed]).requirements;
            found.apply_acceptance(tree);
            assert_eq!(found.requirements[0].verdict, expected, "{text} {tree}");
        }
    }
}
