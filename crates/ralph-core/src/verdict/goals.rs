//! What is still to do, and which goal is next.

use super::attempts::Attempts;
use super::evidence::{Agreement, UsersBasis};
use super::{Ledger, Observation, rules};
use crate::text::fingerprint;
use crate::work::{Aim, Check, Goal};
use crate::{Intent, RequirementReport, Verdict};

const MOST_STEPS_FOR_A_REQUIREMENT: usize = 12;
const MOST_GROUNDWORK_IN_A_ROW: u32 = 3;

pub(crate) struct Assessment {
    pub reports: Vec<RequirementReport>,
    pub goals: Vec<Goal>,
    /// The requirements whose work is there, and that only lack a second reading.
    pub unread: Vec<usize>,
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
        let steps = self.progress(&key).steps;
        let plateaus = self.attempts_at(&key).map_or(0, Attempts::plateaus);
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

    fn goal_of(&self, intent: &Intent, index: usize) -> Goal {
        let requirement = &intent.requirements[index];
        Goal {
            is_feedback: intent.is_late(index),
            ..self.goal(
                requirement.key(),
                Aim::Requirement(index),
                &requirement.text,
                Vec::new(),
            )
        }
    }

    /// Feedback that has no example and has never been worked on. It is the next goal, whatever the checks say.
    pub(crate) fn new_feedback(&self, intent: &Intent) -> Option<Goal> {
        let mut late = (0..intent.requirements.len()).filter(|index| intent.is_late(*index));
        let index = late.find(|index| {
            let progress = self.progress(&intent.requirements[*index].key());
            !progress.settled && progress.failed_attempts == 0 && progress.steps.is_empty()
        })?;
        let has_an_example = intent
            .examples()
            .any(|example| example.proves.contains(&index));
        (!has_an_example).then(|| self.goal_of(intent, index))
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
        let mut unread = Vec::new();
        for (index, evidence) in seen.requirements.iter().enumerate() {
            let requirement = &intent.requirements[index];
            let progress = self.progress(&requirement.key());
            let report = rules::report(&requirement.text, evidence, &progress);
            let is_to_do = matches!(report.verdict, Verdict::Open | Verdict::Failing);
            if evidence.agreement == Agreement::Due && progress.settled {
                unread.push(index);
            } else if is_to_do && evidence.users != Some(UsersBasis::Score) {
                let goal = Goal {
                    checks: evidence.failing.clone(),
                    disagreement: report.disagreement.clone(),
                    ..self.goal_of(intent, index)
                };
                // Feedback comes first. What only lacks a check, or is ticked, comes last.
                let seems_done =
                    goal.checks.is_empty() && evidence.users.is_some() || progress.settled;
                open.push(((!goal.is_feedback, seems_done, requirement.ticked), goal));
            }
            reports.push(report);
        }
        accept_set_aside(intent, seen, &mut reports);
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
                && seen.unguarded.blocking.is_empty()
                && !seen.notices.iter().any(|notice| notice.needs_a_look),
            reports,
            goals,
            unread,
        }
    }

    /// These have no check of their own, so they wait for the others: they must not commit what those checks refused.
    pub(crate) fn closing_goals(&self, holdout_failed: bool) -> Vec<Goal> {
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
        findings
            .filter(|goal| !self.progress(&goal.key).settled)
            .chain(holdout)
            .collect()
    }

    /// The first goal that has been tried least. One that has stalled is set aside.
    pub(crate) fn choose<'a>(&self, goals: &'a [Goal]) -> Option<&'a Goal> {
        let has_stalled = |goal: &Goal| {
            self.attempts_at(&goal.key)
                .is_some_and(Attempts::have_stalled)
        };
        goals
            .iter()
            .filter(|goal| !has_stalled(goal))
            .min_by_key(|goal| goal.plateaus)
    }
}

/// A requirement whose sentences were all set aside stands with the others in two cases: it is a part that Ralph cut
/// from one text, or feedback has overruled it.
fn accept_set_aside(intent: &Intent, seen: &Observation, reports: &mut [RequirementReport]) {
    let is_set_aside =
        |index: &usize| seen.requirements[*index].agreement == Agreement::AsksForNothing;
    let (set_aside, others): (Vec<usize>, Vec<usize>) = (0..reports.len()).partition(is_set_aside);
    if others.is_empty()
        || others
            .iter()
            .any(|index| reports[*index].verdict != Verdict::Verified)
    {
        return;
    }
    let last_feedback = others.iter().rfind(|index| intent.is_late(**index));
    for index in set_aside {
        let basis = if last_feedback.is_some_and(|feedback| *feedback > index) {
            "overruled by later feedback, which is verified"
        } else if intent.is_one_text && !intent.is_late(index) {
            "it asks for nothing of its own, and the rest of the text is verified"
        } else {
            continue;
        };
        reports[index].verdict = Verdict::Verified;
        basis.clone_into(&mut reports[index].basis);
    }
}
