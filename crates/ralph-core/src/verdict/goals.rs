//! What is still to do, and which goal is next.

use super::Ledger;
use super::attempts::Attempts;
use super::evidence::{Agreement, Evidence, UsersCheckKind};
use crate::code::unfinished_functions;
use crate::text::fingerprint;
use crate::work::{Check, Goal, GoalKind};
use crate::workspace::Snapshot;
use crate::{Intent, RequirementReport, Verdict};

const MAX_STEPS_FOR_A_REQUIREMENT: usize = 12;
/// Groundwork is a step that has no check, and leaves the rest of its goal for later.
const MAX_GROUNDWORK_IN_A_ROW: u32 = 3;

/// What is wrong with the last commit, apart from its requirements.
#[derive(Default)]
pub(super) struct Shortfalls<'a> {
    /// The checks that passed when the run began, and fail now.
    pub regressions: Vec<Check>,
    pub stubs: Vec<Stubs>,
    pub failing_examples: &'a [Check],
    /// `None` if there is no scorer, or it printed no number.
    pub score: Option<f64>,
    pub target: Option<f64>,
}

/// The functions of one file that the run has added without a body.
pub(super) struct Stubs {
    path: String,
    names: Vec<String>,
}

pub(super) fn stubs_left(base: &Snapshot, head: &Snapshot) -> Vec<Stubs> {
    let mut found = Vec::new();
    for path in head.changed_since(base) {
        let mut names = unfinished_functions(&path, &head.text(&path).unwrap_or_default());
        if names.is_empty() {
            continue;
        }
        let old = unfinished_functions(&path, &base.text(&path).unwrap_or_default());
        names.retain(|name| !old.contains(name));
        if !names.is_empty() {
            found.push(Stubs { path, names });
        }
    }
    found
}

impl Ledger {
    /// All that is still to do, the most pressing first. `reports` and `evidence` have an entry for each requirement.
    pub(super) fn goals(
        &self,
        intent: &Intent,
        reports: &[RequirementReport],
        evidence: &[Evidence],
        shortfalls: &Shortfalls,
    ) -> Vec<Goal> {
        let mut goals = Vec::new();
        if !shortfalls.regressions.is_empty() {
            let text = "Repair what passed before this run and fails now";
            let checks = shortfalls.regressions.clone();
            goals.push(self.goal("regression", GoalKind::Checks, text, checks));
        }
        for Stubs { path, names } in &shortfalls.stubs {
            let text = format!("Write the real body of `{}` in `{path}`", names[0]);
            let aim = GoalKind::Stubs(path.clone(), names.clone());
            goals.push(self.goal(&format!("stubs {path}"), aim, &text, Vec::new()));
        }
        goals.extend(self.requirement_goals(intent, reports, evidence));

        // An example that proves a requirement is a check of that requirement's goal.
        let mut examples = shortfalls.failing_examples.to_vec();
        examples.retain(|check| {
            check
                .example()
                .is_some_and(|example| example.proves.is_empty())
        });
        if !examples.is_empty() {
            let text = "Make the intent's examples pass";
            goals.push(self.goal("examples", GoalKind::Checks, text, examples));
        }
        if let Some(target) = shortfalls.target
            && shortfalls.score.is_none_or(|score| score < target)
        {
            let higher = Check::Score(shortfalls.score.map_or(f64::MIN, f64::next_up));
            let text = format!("Raise the score to {target}");
            goals.push(self.goal("score", GoalKind::Score, &text, vec![higher]));
        }
        goals
    }

    fn requirement_goals(
        &self,
        intent: &Intent,
        reports: &[RequirementReport],
        evidence: &[Evidence],
    ) -> Vec<Goal> {
        let awaiting_reading = self.awaiting_reading(intent, evidence);
        let mut ranked = Vec::new();
        for (index, (report, evidence)) in reports.iter().zip(evidence).enumerate() {
            let is_to_do = matches!(report.verdict, Verdict::Open | Verdict::Failing);
            let is_scored = evidence.users_check == Some(UsersCheckKind::Score);
            if !is_to_do || is_scored || awaiting_reading.contains(&index) {
                continue;
            }
            let goal = Goal {
                checks: evidence.failing.clone(),
                disagreement: report.disagreement.clone(),
                ..self.requirement_goal(intent, index)
            };
            let users_checks_pass = evidence.users_check.is_some() && goal.checks.is_empty();
            let seems_done = users_checks_pass || self.progress(&goal.key).work_is_finished;
            // Feedback comes first. Work that seems done, or whose checkbox the user has ticked, comes last.
            let rank = (
                !goal.is_feedback,
                seems_done,
                intent.requirements[index].ticked,
            );
            ranked.push((rank, goal));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, goal)| goal).collect()
    }

    /// The positions of the requirements whose work is there, and that only lack a second reading.
    pub(super) fn awaiting_reading(&self, intent: &Intent, evidence: &[Evidence]) -> Vec<usize> {
        let is_awaiting = |index: &usize| {
            evidence[*index].agreement == Agreement::Due
                && self
                    .progress(&intent.requirements[*index].key())
                    .work_is_finished
        };
        (0..evidence.len()).filter(is_awaiting).collect()
    }

    /// Feedback that has no example, and has never been worked on.
    pub(crate) fn new_feedback(&self, intent: &Intent) -> Option<Goal> {
        let mut feedback =
            (0..intent.requirements.len()).filter(|index| intent.is_feedback(*index));
        let index = feedback.find(|index| {
            let progress = self.progress(&intent.requirements[*index].key());
            !progress.work_is_finished && progress.failed_attempts == 0 && progress.steps.is_empty()
        })?;
        if intent
            .examples()
            .any(|example| example.proves.contains(&index))
        {
            return None;
        }
        Some(self.requirement_goal(intent, index))
    }

    /// The findings of the spec review, and a holdout that has failed.
    /// These goals have no check of their own, so they wait until no other is left.
    pub(crate) fn closing_goals(&self, holdout_failed: bool) -> Vec<Goal> {
        let mut goals = Vec::new();
        for (index, finding) in self.findings().iter().enumerate() {
            let text = format!(
                "Make `{}` follow \"{}\". A review found: {}",
                finding.file, finding.quote, finding.problem
            );
            let key = fingerprint(&text);
            if !self.progress(&key).work_is_finished {
                let aim = GoalKind::Finding(index, finding.file.clone());
                goals.push(self.goal(&key, aim, &text, Vec::new()));
            }
        }
        if holdout_failed {
            let text = "Handle every case that the intent describes, not only its examples: checks that you cannot see still fail";
            goals.push(self.goal("holdout", GoalKind::Holdout, text, Vec::new()));
        }
        goals
    }

    /// The first of the goals that have been tried least. `None` if all of them have been set aside.
    pub(crate) fn next_goal<'a>(&self, goals: &'a [Goal]) -> Option<&'a Goal> {
        goals
            .iter()
            .filter(|goal| {
                !self
                    .attempts_at(&goal.key)
                    .is_some_and(Attempts::have_stalled)
            })
            .min_by_key(|goal| goal.plateaus)
    }

    fn requirement_goal(&self, intent: &Intent, index: usize) -> Goal {
        let requirement = &intent.requirements[index];
        let aim = GoalKind::Requirement(index);
        Goal {
            is_feedback: intent.is_feedback(index),
            ..self.goal(&requirement.key(), aim, &requirement.text, Vec::new())
        }
    }

    fn goal(&self, key: &str, aim: GoalKind, text: &str, checks: Vec<Check>) -> Goal {
        let steps = self.progress(key).steps;
        let may_split = steps.len() < MAX_STEPS_FOR_A_REQUIREMENT
            && self.groundwork_in_a_row() < MAX_GROUNDWORK_IN_A_ROW;
        Goal {
            key: key.to_owned(),
            kind: aim,
            text: text.to_owned(),
            checks,
            plateaus: self.attempts_at(key).map_or(0, Attempts::plateaus),
            steps,
            may_split,
            ..Goal::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::reading::tests::intent;

    /// The goals of a run that has done nothing yet.
    fn first_goals(intent: &Intent, shortfalls: &Shortfalls) -> Vec<Goal> {
        let texts = intent
            .requirements
            .iter()
            .map(|requirement| &requirement.text);
        let reports: Vec<_> = texts.map(|text| RequirementReport::open(text)).collect();
        let evidence: Vec<_> = reports.iter().map(|_| Evidence::default()).collect();
        Ledger::default().goals(intent, &reports, &evidence, shortfalls)
    }

    #[test]
    fn regressions_come_first_and_ticked_requirements_last() {
        let intent = intent("## Requirements\n\n- [x] It halves.\n- [ ] It triples.\n");
        let shortfalls = Shortfalls {
            regressions: vec![Check::SuiteTest("test_old".to_owned())],
            ..Shortfalls::default()
        };
        let goals = first_goals(&intent, &shortfalls);
        let aims: Vec<GoalKind> = goals.into_iter().map(|goal| goal.kind).collect();
        assert_eq!(
            aims,
            [
                GoalKind::Checks,
                GoalKind::Requirement(1),
                GoalKind::Requirement(0)
            ]
        );
    }

    #[test]
    fn the_score_is_a_goal_until_it_reaches_its_target() {
        let table = [(None, true), (Some(0.5), true), (Some(0.9), false)];
        for (score, is_a_goal) in table {
            let shortfalls = Shortfalls {
                score,
                target: Some(0.9),
                ..Shortfalls::default()
            };
            let goals = first_goals(&intent("It triples."), &shortfalls);
            let has_it = goals.iter().any(|goal| goal.kind == GoalKind::Score);
            assert_eq!(has_it, is_a_goal, "{score:?}");
        }
    }

    #[test]
    fn a_goal_that_is_set_aside_is_passed_over() {
        let intent = intent("## Requirements\n\n- It halves.\n- It triples.\n");
        let goals = first_goals(&intent, &Shortfalls::default());
        let mut ledger = Ledger::default();
        for goal in &goals {
            assert_eq!(ledger.next_goal(&goals).unwrap().key, goal.key);
            ledger.attempts(goal).set_aside();
        }
        assert!(ledger.next_goal(&goals).is_none());
    }
}
