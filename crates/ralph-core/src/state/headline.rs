//! The one line that sums up a run, such as "8 verified, 4 for you to check; removes `parse`".

use super::{Notice, Run, Verdict};
use crate::plural;

const MAX_NOTICES: usize = 3;

impl Run {
    pub fn headline(&self) -> String {
        let mut parts = Vec::new();
        let questions = self.open_questions().count();
        if questions > 0 {
            parts.push(format!("{} for you", plural(questions, "question")));
        }
        parts.push(self.verdict_counts());
        if !self.results.unguarded.is_empty() {
            parts.push("tests of the changed code could not run".to_owned());
        }
        let faults = self
            .results
            .pages
            .iter()
            .map(|page| page.faults.len())
            .sum();
        if faults > 0 {
            parts.push(format!("{} on a phone", plural(faults, "fault")));
        }
        let accepted = self.results.accepted_concerns().len();
        if accepted > 0 {
            parts.push(format!("{} accepted by you", plural(accepted, "warning")));
        }
        let mut notices: Vec<&Notice> = self.results.notices.iter().collect();
        notices.sort_by_key(|notice| !notice.needs_a_look);
        for notice in notices.iter().take(MAX_NOTICES) {
            parts.push(notice.text.clone());
        }
        let mut headline = parts.join("; ");
        if notices.len() > MAX_NOTICES {
            headline += &format!(", and {} more", notices.len() - MAX_NOTICES);
        }
        headline
    }

    fn verdict_counts(&self) -> String {
        let words = [
            (Verdict::Verified, "verified"),
            (Verdict::Accepted, "accepted by you"),
            (Verdict::Unverified, "for you to check"),
            (Verdict::Failing, "failing"),
            (Verdict::Open, "not done yet"),
        ];
        let mut counts = Vec::new();
        for (verdict, words) in words {
            let reports = self.results.requirements.iter();
            let count = reports.filter(|report| report.verdict == verdict).count();
            if count > 0 || verdict == Verdict::Verified {
                counts.push(format!("{count} {words}"));
            }
        }
        counts.join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RequirementReport;
    use Verdict::{Failing, Open, Unverified, Verified};

    fn run_with(verdicts: &[Verdict]) -> Run {
        let mut run = Run::default();
        for verdict in verdicts {
            let mut report = RequirementReport::open("It triples.");
            report.verdict = *verdict;
            run.results.requirements.push(report);
        }
        run
    }

    #[test]
    fn the_headline_counts_the_verdicts() {
        let table: [(&[Verdict], &str); 3] = [
            (&[Verified, Verified], "2 verified"),
            (&[Unverified], "0 verified, 1 for you to check"),
            (
                &[Open, Failing, Verified],
                "1 verified, 1 failing, 1 not done yet",
            ),
        ];
        for (verdicts, headline) in table {
            assert_eq!(run_with(verdicts).headline(), headline);
        }
    }

    #[test]
    fn changes_that_need_a_look_are_named_before_the_others() {
        let mut run = run_with(&[Verified]);
        for name in ["a", "b", "c", "d"] {
            run.results.notices.push(Notice {
                text: format!("removes {name}"),
                needs_a_look: name == "d",
            });
        }
        insta::assert_snapshot!(run.headline(), @"1 verified; removes d; removes a; removes b, and 1 more");
    }
}
