//! The schema and strategy: `plan.md`, which the user may edit. It informs each step, and is never a queue.

use minijinja::context;
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;

use super::client::Role;
use super::context::{FILES_HEADING, target};
use super::prompt::{Prompt, render};
use super::{Agent, Brief, Runner, json};
use crate::text::one_line;
use crate::work::Goal;
use crate::write_atomically;
use crate::{Event, Result};

const MOST_PARTS: usize = 8;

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

impl Plan {
    fn markdown(&self) -> String {
        let file = |PlannedFile { path, job, names }: &PlannedFile| {
            let job = if job.is_empty() {
                String::new()
            } else {
                format!(": {}", one_line(job, 200))
            };
            let names = if names.is_empty() {
                String::new()
            } else {
                format!(" ({})", one_line(&names.join(", "), 400))
            };
            format!("- `{path}`{job}{names}\n")
        };
        let section = |title: &str, items: &[String]| {
            let lines: String = items
                .iter()
                .map(|item| format!("- {}\n", one_line(item, 300)))
                .collect();
            if lines.is_empty() {
                lines
            } else {
                format!("\n## {title}\n\n{lines}")
            }
        };
        let (decisions, strategy) = (
            section("Decisions", &self.decisions),
            section("Strategy", &self.strategy),
        );
        format!(
            "# Plan\n\n{FILES_HEADING}{}{decisions}{strategy}",
            self.files.iter().map(file).collect::<String>()
        )
    }
}

/// Writes the plan if there is none. The model is asked only where the intent leaves it something to decide.
pub(crate) fn write_if_missing(
    agent: &mut Agent,
    brief: &Brief,
    runner: Runner,
    goals: &[Goal],
) -> Result<()> {
    if brief.plan.0.exists() {
        return Ok(());
    }
    let mut own = Plan::default();
    let mut is_certain = brief.has_short_intent();
    for goal in goals.iter().take(20) {
        let mut located = target::of(brief, goal, "");
        is_certain &= located.is_certain;
        let path = located.files.swap_remove(0);
        if own.files.iter().all(|file| file.path != path) {
            own.files.push(PlannedFile {
                path,
                ..PlannedFile::default()
            });
        }
    }
    // One requirement against code that exists needs no strategy, and neither does work that its checks lay out.
    let is_one_job = goals.len() == 1 || brief.intent.is_one_job;
    let is_one_change = is_one_job && (is_certain || brief.sources().next().is_some());
    let is_plain = is_one_change
        || is_certain && (own.files.len() == 1 || goals.iter().all(|goal| !goal.checks.is_empty()));
    let plan = if is_plain {
        own
    } else {
        ask(agent, brief, runner)?.unwrap_or(own)
    };
    write_atomically(&brief.plan.0, plan.markdown().as_bytes())?;
    agent.client.events.emit(Event::Planned {
        files: brief.plan.files(&brief.head),
        plan: brief.plan.0.clone(),
    });
    Ok(())
}

fn ask(agent: &mut Agent, brief: &Brief, runner: Runner) -> Result<Option<Plan>> {
    let whole = agent.allowance(Role::Planner);
    let mut plan = Plan::default();
    for part in brief
        .intent_in_parts(whole.share(whole.left * 3 / 5))
        .into_iter()
        .take(MOST_PARTS)
    {
        let mut tokens = whole;
        let task = context! { goes_on => !plan.files.is_empty() };
        tokens.spend(&(render("plan", task.clone())? + &part));
        let so_far = if plan.files.is_empty() {
            String::new()
        } else {
            tokens.take_start(&plan.markdown(), tokens.left / 2)
        };
        let rules = brief.rules.clone().of_the_project(&mut tokens);
        let project = brief.project_outline(&part, &mut tokens);
        let prompt = Prompt::new(vec![part, rules, project, so_far], "plan", task)?;
        let Some(more) = json::look_and_answer::<Plan>(
            agent,
            brief,
            runner,
            Purpose::Plan,
            Role::Planner,
            &prompt,
        )?
        else {
            break;
        };
        for file in more.files {
            let is_new = |path: &String| {
                ralph_guard::looks_like_path(path)
                    && !crate::paths::is_key_file(path)
                    && plan.files.iter().all(|known| known.path != *path)
            };
            let path = brief.head.writable_path(&file.path).ok().filter(is_new);
            plan.files
                .extend(path.map(|path| PlannedFile { path, ..file }));
        }
        // A weak model gives back the sample that shows it the form.
        let sample = render("plan", context! {})?;
        let is_its_own = |line: &String| !sample.contains(&format!("\"{line}\""));
        plan.decisions
            .extend(more.decisions.into_iter().filter(is_its_own));
        plan.strategy
            .extend(more.strategy.into_iter().filter(is_its_own));
    }
    if plan.files.is_empty() {
        agent.count_planner_failure();
    }
    Ok(Some(plan).filter(|plan| !plan.files.is_empty()))
}
