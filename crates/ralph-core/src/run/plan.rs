//! The schema and strategy: `plan.md`, which the user may edit. It informs each step, and is never a queue.

use minijinja::context;
use serde::Deserialize;
use serde_json::json;

use super::Session;
use super::briefing::render;
use super::goal::Goal;
use super::models::Role;
use crate::context::{Query, Room};
use crate::state::write_atomically;
use crate::text::{one_line, regex};
use crate::{Event, Result};

/// An intent that the model can keep in mind whole.
const SHORT_INTENT_BYTES: usize = 2500;
const MOST_PARTS: usize = 8;
const MOST_FAILURES: u32 = 2;
const FILES_HEADING: &str = "## Files\n\n";

#[derive(Debug, Default, Deserialize)]
struct Plan {
    files: Vec<PlannedFile>,
    #[serde(default)]
    decisions: Vec<String>,
    #[serde(default)]
    strategy: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct PlannedFile {
    path: String,
    job: String,
    names: Vec<String>,
}

impl Plan {
    fn markdown(&self) -> String {
        let file = |file: &PlannedFile| {
            let names = if file.names.is_empty() {
                String::new()
            } else {
                format!(" ({})", one_line(&file.names.join(", "), 400))
            };
            format!(
                "- `{}`{}{}{names}\n",
                file.path,
                if file.job.is_empty() { "" } else { ": " },
                one_line(&file.job, 200)
            )
        };
        let section = |title: &str, items: &[String]| match items {
            [] => String::new(),
            _ => items
                .iter()
                .fold(format!("\n## {title}\n\n"), |text, item| format!("{text}- {}\n", one_line(item, 300))),
        };
        format!(
            "# Plan\n\n{FILES_HEADING}{}{}{}",
            self.files.iter().map(file).collect::<String>(),
            section("Decisions", &self.decisions),
            section("Strategy", &self.strategy)
        )
    }
}

impl Session {
    pub(super) fn plan_text(&self) -> String {
        crate::read_text(&self.file("plan.md")).unwrap_or_default()
    }

    pub(super) fn planned_files(&self) -> Vec<String> {
        let text = self.plan_text();
        let listed = regex!(r"(?m)^[-*] `([^`]+)`")
            .captures_iter(regex!(r"(?m)^#+ (Decisions|Strategy)").split(&text).next().unwrap_or_default());
        listed.filter_map(|found| self.head.writable(&found[1]).ok()).collect()
    }

    /// A step's files amend the schema.
    pub(super) fn amend_plan(&self, added: &[String], dropped: &[String]) -> Result<()> {
        let (text, known) = (self.plan_text(), self.planned_files());
        let new: String = added
            .iter()
            .filter(|path| !known.contains(path) && !crate::language::is_test(path))
            .map(|path| format!("- `{path}`\n"))
            .collect();
        let kept: String = text
            .split_inclusive('\n')
            .filter(|line| !dropped.iter().any(|path| line.starts_with(&format!("- `{path}`"))))
            .collect();
        let amended = kept.replacen(FILES_HEADING, &format!("{FILES_HEADING}{new}"), 1);
        if amended == text { Ok(()) } else { write_atomically(&self.file("plan.md"), amended.as_bytes()) }
    }

    pub(super) fn has_short_intent(&self) -> bool {
        self.intent.texts.iter().map(String::len).sum::<usize>() <= SHORT_INTENT_BYTES
    }

    pub(super) fn planner_works(&self) -> bool {
        self.planner_failures < MOST_FAILURES
    }

    pub(super) fn note_planner_failure(&mut self) {
        self.planner_failures += 1;
        self.events.note("The planner's reply could not be used; Ralph goes on by itself.");
    }

    pub(super) fn make_plan(&mut self, goals: &[Goal]) -> Result<()> {
        if self.file("plan.md").exists() {
            return Ok(());
        }
        let (mut own, mut is_certain) = (Plan::default(), self.has_short_intent());
        for goal in goals.iter().take(20) {
            let mut located = self.locate(goal, "");
            is_certain &= located.is_certain;
            let path = located.files.swap_remove(0);
            if own.files.iter().all(|file| file.path != path) {
                own.files.push(PlannedFile { path, ..PlannedFile::default() });
            }
        }
        let has_checks = |goal: &Goal| !goal.checks.is_empty();
        let is_settled = goals.iter().all(has_checks) || own.files.len() == 1 && goals.iter().any(has_checks);
        let plan = if is_certain && (is_settled || self.models.is_tiny(Role::Planner)) {
            own
        } else {
            self.ask_for_plan()?.unwrap_or(own)
        };
        write_atomically(&self.file("plan.md"), plan.markdown().as_bytes())?;
        self.events.emit(Event::Planned { files: self.planned_files(), plan: self.file("plan.md") });
        Ok(())
    }

    /// The intent whole, or in parts that each fit in `tokens`.
    pub(super) fn intent_in_parts(&self, room: &Room, tokens: usize) -> Vec<String> {
        if room.share(tokens).fits(&self.intent.text()) {
            return vec![self.intent.text()];
        }
        let (mut parts, mut share) = (Vec::<String>::new(), room.share(0));
        for requirement in &self.intent.requirements {
            let line = format!("\n- {}", requirement.text);
            if !share.take(&line) {
                share = room.share(tokens);
                parts.push(self.standing_rules());
                share.spend(&format!("{}{line}", self.standing_rules()));
            }
            parts.last_mut().into_iter().for_each(|part| *part += &line);
        }
        parts
    }

    fn ask_for_plan(&mut self) -> Result<Option<Plan>> {
        let budget = self.models.budget(Role::Planner);
        let whole = Room::new(budget, budget.code_room());
        let text = |most: usize| json!({ "type": "string", "maxLength": most });
        let list = |items, most: usize| json!({ "type": "array", "items": items, "maxItems": most });
        let file = json!({ "type": "object", "properties": { "path": text(120), "job": text(160), "names": list(text(80), 16) }, "required": ["path", "job", "names"] });
        let properties =
            json!({ "files": list(file, 12), "decisions": list(text(200), 6), "strategy": list(text(160), 10) });
        let schema =
            json!({ "type": "object", "properties": properties, "required": ["files", "decisions", "strategy"] });
        let mut plan = Plan::default();
        for part in self.intent_in_parts(&whole, whole.left * 3 / 5).into_iter().take(MOST_PARTS) {
            let mut room = whole;
            room.spend(&render("plan", context! { intent => part })?);
            let so_far =
                if plan.files.is_empty() { String::new() } else { room.take_start(&plan.markdown(), room.left / 2) };
            let (agents, project) = (self.agents_file(&mut room), self.project_outline(&Query::new(&part), &mut room));
            let prompt = render("plan", context! { intent => part, agents, so_far, project })?;
            let Some(more) = self.ask_for::<Plan>("plan", Role::Planner, prompt, schema.clone(), budget.code_room())?
            else {
                break;
            };
            for file in more.files {
                let path = self.head.writable(&file.path).ok().filter(|path| {
                    ralph_guard::looks_like_path(path) && plan.files.iter().all(|known| known.path != *path)
                });
                plan.files.extend(path.map(|path| PlannedFile { path, ..file }));
            }
            plan.decisions.extend(more.decisions);
            plan.strategy.extend(more.strategy);
        }
        if plan.files.is_empty() {
            self.note_planner_failure();
        }
        Ok(Some(plan).filter(|plan| !plan.files.is_empty()))
    }
}
