//! The next atomic step, derived afresh each iteration.

use minijinja::context;
use serde::Deserialize;
use serde_json::json;

use super::Session;
use super::briefing::render;
use super::goal::{Aim, Goal};
use super::models::Role;
use crate::Result;
use crate::check::Check;
use crate::context::{Query, Room};
use crate::language::{is_source, is_test};
use crate::text::{has_word, one_line, regex};

pub(super) const MOST_GROUNDWORK_IN_A_ROW: u32 = 3;
const MOST_STEPS_FOR_A_REQUIREMENT: usize = 12;
const MOST_FILES: usize = 6;

#[derive(Debug, Clone)]
pub(super) struct Step {
    pub goal: Goal,
    pub title: String,
    /// Never empty.
    pub files: Vec<String>,
    /// Its acceptance.
    pub checks: Vec<Check>,
    /// How the first of the goal's checks fails on the last commit.
    pub failure: String,
    /// The planner chose it, so its title says more than its goal does.
    pub is_planned: bool,
    /// No further step is needed for its goal.
    pub finishes: bool,
    pub is_testable: bool,
}

impl Step {
    pub(super) fn is_groundwork(&self) -> bool {
        self.checks.is_empty() && !self.finishes
    }

    pub(super) fn query(&self, failure: &str) -> Query {
        Query::new(&format!("{}\n{}\n{failure}", self.title, self.goal.text))
    }
}

#[derive(Debug, Deserialize)]
struct Proposal {
    title: String,
    files: Vec<String>,
    finishes: Option<bool>,
    testable: Option<bool>,
}

fn title_of(text: &str) -> String {
    let first = text.trim_start_matches(['#', ' ']).lines().next().unwrap_or_default();
    one_line(regex!(r"\.(\s|$)").split(first).next().unwrap_or(first), 100)
}

impl Session {
    pub(super) fn next_step(&mut self, goal: &Goal) -> Result<Step> {
        let first = goal.checks.first().map(|check| self.checker.judge(&self.head, check)).transpose()?;
        let (failure, output) = first.map(|ran| (ran.failure.clone(), ran.output.clone())).unwrap_or_default();
        let located = self.locate(goal, &format!("{failure}\n{}", crate::text::clip(&output, 4000)));
        let rounds = self.tries.get(&goal.key).map_or(0, super::tries::Tries::rounds) as usize;
        // The heading of an intent that asks for one thing is a better subject than its first sentence.
        let is_all = self.intent.requirements.len() == 1 && matches!(goal.aim, Aim::Requirement(_));
        let (title, files) = (
            title_of(if is_all && self.intent.has_heading() { &self.intent.title } else { &goal.text }),
            vec![located.files[rounds % located.files.len()].clone()],
        );
        let mut step = Step {
            goal: goal.clone(),
            title,
            files,
            checks: goal.checks.clone(),
            failure,
            is_planned: false,
            finishes: true,
            is_testable: true,
        };
        let has_other_files = || self.head.paths().filter(|path| is_source(path) && !is_test(path)).nth(1).is_some();
        let is_plain = self.has_short_intent()
            && located.is_certain
            && (!goal.checks.is_empty() || self.models.is_tiny(Role::Coder))
            && (rounds == 0 || !has_other_files());
        if matches!(goal.aim, Aim::Requirement(_) | Aim::Checks) && !is_plain && self.planner_works() {
            match self.propose(&step, if rounds > 0 { Role::Planner } else { Role::Coder })? {
                Some(proposal) => self.adopt(&mut step, proposal, located.files.first().filter(|_| located.is_certain)),
                None => self.note_planner_failure(),
            }
        }
        for (old, _) in crate::gate::renames(&self.intent).into_iter().filter(|(old, _)| has_word(&goal.text, old)) {
            let users = self
                .index
                .users(&self.head, &old)
                .into_iter()
                .filter(|path| is_source(path) && !step.files.contains(path));
            step.files.extend(users.take(30).collect::<Vec<_>>());
        }
        step.is_testable &= step.files.iter().any(|path| !is_test(path) && (is_source(path) || !path.contains('.')));
        Ok(step)
    }

    fn adopt(&self, step: &mut Step, proposal: Proposal, certain: Option<&String>) {
        let is_about_tests = regex!(r"(?i)\b(add|write|extend|update)\b.*\btests?\b").is_match(&step.goal.text);
        let files: Vec<String> =
            proposal.files.into_iter().filter(|path| is_about_tests || !is_test(path)).take(MOST_FILES).collect();
        let steps_taken = self.run.progress.get(&step.goal.key).map_or(0, |progress| progress.steps.len());
        let may_go_on =
            steps_taken < MOST_STEPS_FOR_A_REQUIREMENT && self.run.groundwork_in_a_row < MOST_GROUNDWORK_IN_A_ROW;
        (step.title, step.is_planned) = (title_of(&proposal.title), true);
        (step.finishes, step.is_testable) =
            (proposal.finishes != Some(false) || !may_go_on, proposal.testable != Some(false));
        if !files.is_empty() {
            step.files = files;
        }
        if !step.finishes {
            step.checks.clear();
        } else if !step.checks.is_empty() {
            step.files.extend(certain.filter(|path| !self.head.has(path) && !step.files.contains(path)).cloned());
        }
    }

    fn propose(&mut self, step: &Step, role: Role) -> Result<Option<Proposal>> {
        const ANSWER_TOKENS: usize = 256;
        let (mut room, query) = (Room::new(self.models.budget(role), ANSWER_TOKENS), step.query(&step.failure));
        let done = self.run.progress.get(&step.goal.key).map(|progress| progress.steps.clone()).unwrap_or_default();
        // One generated test for a whole intent of prose would show too little of it.
        let is_broad = self.intent.requirements.len() == 1 && step.checks.is_empty();
        let task = context! { goal => step.goal.text, done, is_broad };
        room.spend(&render("step", task.clone())?);
        let (preamble, guidance) =
            (self.preamble(&query, &step.goal.checks, &mut room), self.guidance(&step.goal.key, true, &mut room));
        let failure = room.take_start(&step.failure, room.left / 4);
        let project = self.project_outline(&query, &mut room);
        let prompt = render("step", context! { preamble, project, guidance, failure, ..task })?;
        let files = json!({ "type": "array", "items": { "type": "string", "maxLength": 120 }, "minItems": 1, "maxItems": MOST_FILES });
        let properties = json!({ "title": { "type": "string", "maxLength": 100 }, "files": files, "finishes": { "type": "boolean" }, "testable": { "type": "boolean" } });
        let schema = json!({ "type": "object", "properties": properties, "required": ["title", "files", "finishes", "testable"] });
        let mut proposal = self.ask_for::<Proposal>("step", role, prompt, schema, ANSWER_TOKENS)?;
        if let Some(proposal) = &mut proposal {
            let mut seen = std::collections::HashSet::new();
            let writable = proposal.files.iter().filter_map(|path| self.head.writable(path).ok());
            proposal.files = writable
                .filter(|path| (self.head.has(path) || ralph_guard::looks_like_path(path)) && seen.insert(path.clone()))
                .collect();
        }
        Ok(proposal.filter(|proposal| !proposal.title.trim().is_empty() && !proposal.files.is_empty()))
    }
}
