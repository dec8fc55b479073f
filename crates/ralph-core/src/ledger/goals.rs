//! What is still to do, and which goal is next.

use super::{Ledger, MOST_GROUNDWORK_IN_A_ROW, verdict};
use crate::text::fingerprint;
use crate::verify::{Basis, Observation};
use crate::work::{Aim, Check, Goal};
use crate::{Intent, RequirementReport, Verdict};

const MOST_STEPS_FOR_A_REQUIREMENT: usize = 12;

pub(crate) struct Assessment {
    pub reports: Vec<RequirementReport>,
    pub goals: Vec<Goal>,
    /// Whether the run is "done", and not merely finished, once no goal is left.
    pub may_be_done: bool,
}

impl Ledger {
    fn goal(
        &self,
        key: impl Into<String>,
        aim: Aim,
        text: impl Into<String>,
        checks: Vec<Check>,
    ) -> Goal {
        let key = key.into();
        let (steps, plateaus) = (
            self.progress(&key).steps,
            self.goals
                .get(&key)
                .map_or(0, |state| state.attempts.plateaus()),
        );
        let may_split = steps.len() < MOST_STEPS_FOR_A_REQUIREMENT
            && self.groundwork_in_a_row < MOST_GROUNDWORK_IN_A_ROW;
        Goal {
            key,
            aim,
            text: text.into(),
            checks,
            plateaus,
            steps,
            may_split,
            ..Goal::default()
        }
    }

    /// How each requirement stands, and all that is still to do, the most pressing first.
    pub(crate) fn assess(&self, intent: &Intent, seen: &Observation) -> Assessment {
        let to_pass = |key, text, checks: &[Check]| {
            (!checks.is_empty()).then(|| self.goal(key, Aim::Checks, text, checks.into()))
        };
        let mut goals = Vec::from_iter(to_pass(
            "regression",
            "Repair what passed before this run and fails now",
            &seen.broken,
        ));
        goals.extend(seen.stubs.iter().map(|(path, names)| {
            let text = format!("Write the real body of `{}` in `{path}`", names[0]);
            self.goal(
                format!("stubs {path}"),
                Aim::Stubs(path.clone(), names.clone()),
                text,
                Vec::new(),
            )
        }));
        let mut reports = Vec::new();
        let mut open = Vec::new();
        for (index, (requirement, evidence)) in intent
            .requirements
            .iter()
            .zip(&seen.requirements)
            .enumerate()
        {
            let report = verdict::report(
                &requirement.text,
                evidence,
                &self.progress(&requirement.key()),
            );
            if matches!(report.verdict, Verdict::Open | Verdict::Failing)
                && evidence.basis != Basis::Score
            {
                let goal = Goal {
                    is_feedback: intent.is_late(index),
                    gaps: evidence.gaps.clone(),
                    ..self.goal(
                        requirement.key(),
                        Aim::Requirement(index),
                        &requirement.text,
                        evidence.failing.clone(),
                    )
                };
                // Feedback comes first. What only lacks a test, or is ticked, comes last.
                open.push((
                    (!goal.is_feedback, !goal.gaps.is_empty(), requirement.ticked),
                    goal,
                ));
            }
            reports.push(report);
        }
        open.sort_by_key(|(order, _)| *order);
        goals.extend(open.into_iter().map(|(_, goal)| goal));
        goals.extend(to_pass(
            "examples",
            "Make the intent's examples pass",
            &seen.loose,
        ));
        goals.extend(
            seen.score
                .filter(|(score, target)| score.is_none_or(|score| score < *target))
                .map(|(score, target)| {
                    let higher = Check::Score(score.map_or(f64::MIN, f64::next_up));
                    self.goal(
                        "score",
                        Aim::Score,
                        format!("Raise the score to {target}"),
                        vec![higher],
                    )
                }),
        );
        Assessment {
            may_be_done: reports
                .iter()
                .all(|report| report.verdict == Verdict::Verified)
                && seen.unguarded.is_empty()
                && !seen.notices.iter().any(|notice| notice.needs_a_look),
            reports,
            goals,
        }
    }

    /// These have no check of their own, so they wait for the others: they must not commit what those checks refused.
    pub(crate) fn closing_goals(
        &self,
        missing_files: Vec<String>,
        holdout_failed: bool,
    ) -> Vec<Goal> {
        let missing = missing_files.into_iter().map(|path| {
            self.goal(
                format!("missing {path}"),
                Aim::MissingFile(path.clone()),
                format!("Write `{path}`"),
                Vec::new(),
            )
        });
        let findings = self.findings.iter().enumerate().map(|(index, finding)| {
            let text = format!(
                "Make `{}` follow \"{}\". A review found: {}",
                finding.file, finding.quote, finding.problem
            );
            self.goal(
                fingerprint(&text),
                Aim::Finding(index, finding.file.clone()),
                text,
                Vec::new(),
            )
        });
        let text = "Handle every case that the intent describes, not only its examples: checks that you cannot see still fail";
        let holdout = holdout_failed.then(|| self.goal("holdout", Aim::Holdout, text, Vec::new()));
        missing
            .chain(findings.filter(|goal| !self.progress(&goal.key).settled))
            .chain(holdout)
            .collect()
    }

    /// The first goal that has been tried least. One that has stalled is set aside.
    pub(crate) fn choose<'a>(&self, goals: &'a [Goal]) -> Option<&'a Goal> {
        let has_stalled = |goal: &Goal| {
            self.goals
                .get(&goal.key)
                .is_some_and(|state| state.attempts.have_stalled())
        };
        goals
            .iter()
            .filter(|goal| !has_stalled(goal))
            .min_by_key(|goal| goal.plateaus)
    }
}
