//! Writes `plan.md`: a run's files, decisions and strategy. Prompts show the plan, but steps are not taken from it.

use minijinja::context;
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;

use super::client::Role;
use super::context::{Allowance, FILES_HEADING, target};
use super::prompt::{Prompt, render};
use super::{Agent, Brief, CommandRunner, json};
use crate::paths::is_key_file;
use crate::text::one_line;
use crate::work::Goal;
use crate::workspace::Snapshot;
use crate::{Event, Result, write_atomically};

/// A long intent is planned in parts, with one request for each.
const MAX_PARTS: usize = 8;
const MAX_LOCATED_GOALS: usize = 20;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Plan {
    #[schemars(length(max = 12))]
    files: Vec<PlannedFile>,
    #[schemars(length(max = 6), inner(length(max = 200)))]
    decisions: Vec<String>,
    #[schemars(length(max = 10), inner(length(max = 160)))]
    strategy: Vec<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct PlannedFile {
    #[schemars(length(max = 120))]
    path: String,
    #[schemars(length(max = 160))]
    job: String,
    #[schemars(length(max = 16), inner(length(max = 80)))]
    names: Vec<String>,
}

/// Writes the plan if there is none. The model is asked only if the intent leaves something to decide.
pub(crate) fn write_if_missing(
    agent: &mut Agent,
    brief: &Brief,
    runner: CommandRunner,
    goals: &[Goal],
) -> Result<()> {
    let path = &brief.plan.0;
    if path.exists() {
        return Ok(());
    }
    let mut plan = Plan::default();
    let mut knows_the_files = brief.has_short_intent();
    for goal in goals.iter().take(MAX_LOCATED_GOALS) {
        let mut located = target::locate(brief, goal, "");
        knows_the_files &= located.is_certain;
        plan.add_file(PlannedFile {
            path: located.files.swap_remove(0),
            ..PlannedFile::default()
        });
    }

    // One change to existing code needs no strategy. Neither does work that its checks lay out.
    let is_one_job = goals.len() == 1 || brief.intent.is_one_split_text;
    let is_one_change = is_one_job && (knows_the_files || brief.has_code());
    let all_have_checks = goals.iter().all(|goal| !goal.checks.is_empty());
    let is_laid_out = knows_the_files && (plan.files.len() == 1 || all_have_checks);
    if !is_one_change && !is_laid_out {
        match ask_for_plan(agent, brief, runner)? {
            Some(proposed) => plan = proposed,
            None => agent.count_planner_failure(),
        }
    }
    write_atomically(path, plan.to_markdown().as_bytes())?;
    agent.client.events.emit(Event::Planned {
        files: brief.plan.files(&brief.head),
        plan: path.clone(),
    });
    Ok(())
}

/// The model's plan. `None` if it names no usable file.
fn ask_for_plan(agent: &mut Agent, brief: &Brief, runner: CommandRunner) -> Result<Option<Plan>> {
    let room = agent.allowance(Role::Planner);
    let intent_parts = brief.split_intent(room.share(room.left * 3 / 5));
    let mut plan = Plan::default();
    for intent_part in intent_parts.into_iter().take(MAX_PARTS) {
        let prompt = build_prompt(brief, intent_part, &plan, room)?;
        let reply = json::look_and_answer::<Plan>(
            agent,
            brief,
            runner,
            Purpose::Plan,
            Role::Planner,
            &prompt,
        )?;
        let Some(addition) = reply else {
            break;
        };
        plan.merge(addition, &brief.head)?;
    }
    if plan.files.is_empty() {
        return Ok(None);
    }
    Ok(Some(plan))
}

/// Asks what `intent_part` adds to `plan`.
fn build_prompt(
    brief: &Brief,
    intent_part: String,
    plan: &Plan,
    mut tokens: Allowance,
) -> Result<Prompt> {
    let task = context! { goes_on => !plan.files.is_empty() };
    tokens.spend(&(render("plan", task.clone())? + &intent_part));
    let plan_so_far = if plan.files.is_empty() {
        String::new()
    } else {
        tokens.take_start(&plan.to_markdown(), tokens.left / 2)
    };
    let rules = brief.rules.clone().top_level(&mut tokens);
    let outline = brief.project_outline(&intent_part, &mut tokens);
    Prompt::new(vec![intent_part, rules, outline, plan_so_far], "plan", task)
}

impl Plan {
    /// Adds `file`, unless the plan has its path already.
    fn add_file(&mut self, file: PlannedFile) {
        if self.files.iter().all(|known| known.path != file.path) {
            self.files.push(file);
        }
    }

    /// Adds what is usable in a reply of the model's.
    fn merge(&mut self, mut reply: Self, tree: &Snapshot) -> Result<()> {
        for file in reply.files {
            if let Ok(path) = tree.writable_path(&file.path)
                && ralph_guard::looks_like_path(&path)
                && !is_key_file(&path)
            {
                self.add_file(PlannedFile { path, ..file });
            }
        }
        // A weak model copies the lines of the prompt's sample.
        let sample = render("plan", context! {})?;
        for lines in [&mut reply.decisions, &mut reply.strategy] {
            lines.retain(|line| !sample.contains(&format!("\"{line}\"")));
        }
        self.decisions.extend(reply.decisions);
        self.strategy.extend(reply.strategy);
        Ok(())
    }

    fn to_markdown(&self) -> String {
        let files: String = self.files.iter().map(PlannedFile::to_markdown).collect();
        let decisions = markdown_section("Decisions", &self.decisions);
        let strategy = markdown_section("Strategy", &self.strategy);
        format!("# Plan\n\n{FILES_HEADING}{files}{decisions}{strategy}")
    }
}

impl PlannedFile {
    fn to_markdown(&self) -> String {
        let mut line = format!("- `{}`", self.path);
        if !self.job.is_empty() {
            line += &format!(": {}", one_line(&self.job, 200));
        }
        if !self.names.is_empty() {
            line += &format!(" ({})", one_line(&self.names.join(", "), 400));
        }
        line + "\n"
    }
}

/// A heading and a list. With no items, there is no heading either.
fn markdown_section(title: &str, items: &[String]) -> String {
    if items.is_empty() {
        return String::new();
    }
    let mut text = format!("\n## {title}\n\n");
    for item in items {
        text += &format!("- {}\n", one_line(item, 300));
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_plan_keeps_each_usable_file_once() {
        let (_folder, tree) = crate::workspace::tree_of(&[]);
        let reply = json!({
            "files": [
                { "path": "a.py", "job": "parses", "names": ["f", "g"] },
                { "path": "a.py" },
                { "path": "../b.py" },
                { "path": ".env" },
            ],
            "strategy": ["Parse first."],
        });
        let mut plan = Plan::default();
        plan.merge(serde_json::from_value(reply).unwrap(), &tree)
            .unwrap();
        assert_eq!(
            plan.to_markdown(),
            "# Plan\n\n## Files\n\n- `a.py`: parses (f, g)\n\n## Strategy\n\n- Parse first.\n"
        );
    }
}
