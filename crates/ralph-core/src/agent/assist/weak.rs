//! Which help a model gets. It is *tiny* by its size, and a *copier* if it is tiny or has shown the habit in this run.

use std::collections::HashMap;

use super::second_opinion::SecondOpinion;
use super::variation::Variations;
use super::{Assist, Extra, Frame, Guide, Heard, Wanted, opening};
use crate::Result;
use crate::agent::models::Role;
use crate::agent::{Brief, Models};
use crate::code::{of_path, tag_for};
use crate::intent::{function_name, signatures};
use crate::text::has_word;
use crate::work::{Approach, Attempt, Check, Step};
use crate::workspace::Snapshot;

/// Below this a model's plans mislead it, its reviews find nothing, and it copies what it should repair.
const FEWEST_FOR_JUDGEMENT: usize = 3_000_000_000;

#[derive(Default)]
pub(super) struct Weak {
    coder_is_tiny: bool,
    /// `None` if the coder plans too.
    planner_is_tiny: Option<bool>,
    /// Replies that only gave back what they were shown.
    copies: u32,
    repairs_that_passed: u32,
    /// By goal.
    goals: HashMap<String, (Variations, SecondOpinion)>,
}

impl Weak {
    pub(super) fn new(models: &Models) -> Self {
        let is_tiny = |role| models.parameters(role).is_some_and(|count| count < FEWEST_FOR_JUDGEMENT);
        let planner_is_tiny = models.has_own_planner().then(|| is_tiny(Role::Planner));
        Self { coder_is_tiny: is_tiny(Role::Coder), planner_is_tiny, ..Self::default() }
    }

    /// A tiny model's test is as often wrong as its code. Neither sees the other, so that their agreement means something.
    fn writes_apart(&self, brief: &Brief, step: &Step) -> bool {
        // Feedback says that the code is wrong, so giving that code back is no opinion on its test.
        !step.goal.is_feedback && step.test.as_ref().is_some_and(|path| self.frame_test(brief, step, path).is_some())
    }
}

/// The step's file, or each function that its goal names, was first written in this run.
fn is_the_runs_own(brief: &Brief, step: &Step) -> bool {
    let (file, named) = (&step.files[0], signatures(&step.goal.text));
    let (Some(now), old) = (brief.head.text(file), brief.base.text(file)) else { return false };
    old.is_none_or(|old| {
        !named.is_empty()
            && named.into_iter().map(function_name).all(|name| has_word(&now, name) && !has_word(&old, name))
    })
}

impl Assist for Weak {
    fn lacks_judgement(&self, role: Role) -> bool {
        self.planner_is_tiny.filter(|_| role == Role::Planner).unwrap_or(self.coder_is_tiny)
    }

    fn prefers_fresh(&self) -> bool {
        self.coder_is_tiny || self.copies > self.repairs_that_passed + 1
    }

    fn guide_code(&self, brief: &Brief, wanted: &Wanted) -> Guide {
        let &Wanted { step, attempt, file, source, .. } = wanted;
        let is_guided = self.prefers_fresh() && !(attempt.asks_planner && self.planner_is_tiny.is_some());
        let openings = || {
            let whole = if source.is_none() { opening::first_lines(brief, wanted) } else { String::new() };
            let fenced = |lines: String| format!("```{}\n{lines}", tag_for(file));
            (fenced(whole), fenced(opening::signature(wanted)))
        };
        // Code is searched only against the user's checks: a generated test may be wrong, and a search would find its mistake.
        let has_users_checks = step.is_users_word
            || !step.checks.is_empty()
                && step.checks.iter().all(|check| matches!(check, Check::Example(..) | Check::Case(_)));
        // Shown a faulty function, a copier gives it back. Shown only its head, it must write the body itself.
        let hides_body = is_guided
            && attempt.approach == Approach::Fresh
            && attempt.failures % 4 != 0
            && !step.checks.is_empty()
            && brief.base.has(file);
        Guide {
            shape: if brief.is_small_job(step) && source.is_none() {
                opening::module_shape(brief, step, file)
            } else {
                Vec::new()
            },
            hints: if is_guided && source.is_none() { opening::inputs_of(brief, file) } else { Vec::new() },
            shown_source: hides_body.then(|| opening::without_bodies(wanted)).flatten(),
            hides_test: attempt.repairing.is_none() && self.writes_apart(brief, step),
            wants_forks: has_users_checks && attempt.repairing.is_none() && step.files.len() == 1,
            openings: (is_guided && of_path(file).is_some()).then(openings),
        }
    }

    fn frame_test(&self, brief: &Brief, step: &Step, path: &str) -> Option<Frame> {
        (self.coder_is_tiny && !step.is_planned && brief.has_short_intent()).then(|| Frame::of(brief, step, path))?
    }

    fn next_extra(&mut self, step: &Step, start: &Snapshot) -> Result<Option<(&'static str, Extra)>> {
        let (variations, opinion) = self.goals.entry(step.goal.key.clone()).or_default();
        let held =
            opinion.next_held(step, start)?.map(|candidate| ("an earlier candidate", Extra::Candidate(candidate)));
        Ok(held.or_else(|| variations.next().map(|question| ("variation", Extra::Question(question)))))
    }

    fn hear(&mut self, brief: &Brief, step: &Step, attempt: &Attempt, heard: Heard) -> Option<String> {
        let is_apart = self.writes_apart(brief, step) && !step.is_users_word;
        // Then the last commit's code is one of the samples.
        let has_own_code = is_the_runs_own(brief, step);
        let (variations, opinion) = self.goals.entry(step.goal.key.clone()).or_default();
        match heard {
            Heard::Passed => {
                self.repairs_that_passed += u32::from(attempt.approach == Approach::Repair);
                None
            }
            Heard::Copy(exchange) => {
                exchange.into_iter().for_each(|asked| variations.offer(asked.0, asked.1, None, attempt.approach));
                self.copies += 1;
                let agrees = is_apart && has_own_code && attempt.repairing.is_none();
                agrees.then(|| "is contradicted by code that the model wrote twice".to_owned())
            }
            Heard::Rejected { failed, by_test, exchange } => {
                exchange
                    .into_iter()
                    .for_each(|asked| variations.offer(asked.0, asked.1, Some(failed), attempt.approach));
                opinion.weigh(failed, by_test.filter(|_| is_apart)?, has_own_code)
            }
        }
    }

    fn forget(&mut self) {
        self.goals.clear();
    }
}
