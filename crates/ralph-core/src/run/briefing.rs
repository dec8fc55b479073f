//! The parts that prompts are made of. What never changes comes first, so that the server's cache hits.

use std::sync::LazyLock;

use super::Session;
use crate::check::Check;
use crate::context::{Query, Room, view};
use crate::git::Snapshot;
use crate::language::{is_source, is_test, references};
use crate::text::{fenced, has_word, regex, stem};
use crate::{Error, Result};

const TEMPLATES: [(&str, &str); 6] = [
    ("code", include_str!("prompts/code.j2")),
    ("command", include_str!("prompts/command.j2")),
    ("plan", include_str!("prompts/plan.j2")),
    ("review", include_str!("prompts/review.j2")),
    ("step", include_str!("prompts/step.j2")),
    ("test", include_str!("prompts/test.j2")),
];
/// A project with more source files than this is searched; a smaller one is simply shown.
const FEW_FILES: usize = 8;

pub(super) fn render(name: &str, values: minijinja::Value) -> Result<String> {
    static ENGINE: LazyLock<minijinja::Environment> = LazyLock::new(|| {
        let mut engine = minijinja::Environment::new();
        engine.set_trim_blocks(true);
        for (name, source) in TEMPLATES {
            engine.add_template(name, source).expect("a valid template");
        }
        engine
    });
    let rendered = ENGINE.get_template(name).and_then(|template| template.render(values));
    rendered.map(|prompt| prompt.trim().to_owned()).map_err(|error| {
        Error::setup(
            format!("the {name} prompt could not be made: {error}"),
            "This is a fault in Ralph; please report it.",
        )
    })
}

fn joined(parts: impl IntoIterator<Item = String>) -> String {
    parts
        .into_iter()
        .filter(|part| !part.trim().is_empty())
        .map(|part| part.trim_end().to_owned())
        .collect::<Vec<_>>()
        .join("\n\n")
}

impl Session {
    fn window(&self) -> usize {
        self.run.context_window
    }

    pub(super) fn is_large_project(&self) -> bool {
        self.head.paths().filter(|path| is_source(path) && !is_test(path)).nth(FEW_FILES).is_some()
    }

    /// The title and the constraints, which every prompt has word for word.
    pub(super) fn standing_rules(&self) -> String {
        let constraints: String =
            self.intent.constraints.iter().map(|constraint| format!("- {constraint}\n")).collect();
        joined([
            format!("# {}", self.intent.title),
            if constraints.is_empty() { constraints } else { format!("Constraints:\n{constraints}") },
        ]) + "\n"
    }

    pub(super) fn agents_file(&self, room: &mut Room) -> String {
        let text =
            self.head.text("AGENTS.md").or_else(|| crate::read_text(&self.project.folder.join("AGENTS.md")).ok());
        text.map(|text| format!("The project's AGENTS.md:\n{}", room.take_start(text.trim(), self.window() / 12)))
            .unwrap_or_default()
    }

    /// Whether prompts hold the intent as it was written.
    pub(super) fn shows_whole_intent(&self, room: &Room) -> bool {
        room.size(&self.intent.text()) <= self.window() * 3 / 10
    }

    /// The intent whole if it is short, else its rules and the parts that bear on the step; then the plan.
    pub(super) fn preamble(&self, query: &Query, checks: &[Check], room: &mut Room) -> String {
        let is_whole = self.shows_whole_intent(room);
        let intent = if is_whole { self.intent.text() } else { self.standing_rules() };
        room.spend(&intent);
        let agents = self.agents_file(room);
        let plan = self.plan_text();
        // A plan that only lists files says nothing that the prompt does not.
        let plan = if regex!(r"`: |(?m)^[^-#\s]|^- [^`]").is_match(&plan) {
            room.take_start(plan.trim(), self.window() / 8)
        } else {
            String::new()
        };
        let mut chosen = Vec::new();
        if !is_whole {
            let mut share = room.share(self.window() / 6);
            chosen.extend(
                checks
                    .iter()
                    .filter_map(Check::example)
                    .map(|example| fenced("", &example.transcript()))
                    .filter(|example| share.take(example)),
            );
            let others = self
                .intent
                .background
                .iter()
                .chain(self.intent.requirements.iter().map(|requirement| &requirement.text));
            let mut sections: Vec<(f64, &String)> =
                others.map(|text| (query.weight_of_text(text), text)).filter(|(weight, _)| *weight > 1.0).collect();
            sections.sort_by(|one, other| other.0.total_cmp(&one.0));
            chosen.extend(
                sections
                    .into_iter()
                    .map(|(_, text)| text)
                    .filter(|text| !query.is_from(text) && share.take(text))
                    .cloned(),
            );
            chosen.iter().for_each(|part| room.spend(part));
        }
        joined([intent, agents, plan].into_iter().chain(chosen))
    }

    /// The user's steering, and what has failed at this goal.
    pub(super) fn guidance(&self, topic: &str, with_notes: bool, room: &mut Room) -> String {
        let mut share = room.share(self.window() / 4);
        let mut steering: Vec<String> = self
            .run
            .steering
            .iter()
            .rev()
            .map(|text| share.take_start(&format!("The user adds: {text}"), usize::MAX))
            .take_while(|text| text != "[…]")
            .collect();
        steering.reverse();
        steering.iter().for_each(|text| room.spend(text));
        let notes = Some(self.notes.on(topic)).filter(|notes| with_notes && !notes.is_empty());
        joined(
            notes
                .map(|notes| format!("Notes from earlier attempts:\n{}", room.take_start(&notes, self.window() / 16)))
                .into_iter()
                .chain(steering),
        )
    }

    /// A line for each file that bears on the step.
    pub(super) fn project_outline(&mut self, query: &Query, room: &mut Room) -> String {
        let mut share = room.share(self.window() / 6);
        let ranked = self.index.rank(&self.head, query);
        let others = self
            .head
            .paths()
            .filter(|path| !path.contains('/') && !is_source(path) && !path.starts_with('.'))
            .take(8)
            .map(str::to_owned);
        let lines = ranked
            .into_iter()
            .chain(others)
            .map(|path| view::summary(&path, &self.head.text(&path).unwrap_or_default(), query));
        let outline: String = lines.take_while(|line| share.take(line)).map(|line| format!("- {line}\n")).collect();
        room.spend(&outline);
        if outline.is_empty() {
            "The project has no files yet.".to_owned()
        } else {
            format!("Files in the project:\n{}", outline.trim_end())
        }
    }

    /// The files that `focus` must work with: the step's others, the tests at stake, and what it or its examples import.
    pub(super) fn neighbours(
        &mut self,
        tree: &Snapshot,
        focus: &str,
        step: &super::step::Step,
        query: &Query,
        room: &mut Room,
    ) -> Vec<String> {
        let cases: Vec<String> =
            step.checks.iter().filter(|check| matches!(check, Check::Case(_))).map(Check::name).collect();
        let holds_case = |path: &&str| {
            cases.iter().any(|case| {
                has_word(case, stem(path)) || tree.text(path).is_some_and(|text| text.contains(case.as_str()))
            })
        };
        let tests = self.checker.toolchain.test_files(tree).into_iter().filter(holds_case).take(2).map(str::to_owned);
        let imported = references::of_file(focus, &tree.text(focus).unwrap_or_default())
            .into_iter()
            .flat_map(|reference| reference.candidates);
        let used = self.used_by(&step.goal.checks).into_iter().map(|(path, _)| path);
        let mut paths: Vec<String> =
            tests.chain(step.files.clone()).chain(crate::intent::named_paths(&step.goal.text)).chain(used).collect();
        let ranked: Vec<String> = self.index.rank(tree, query).into_iter().filter(|path| !is_test(path)).collect();
        if self.is_large_project() {
            let imported: Vec<String> = imported.collect();
            paths.extend(
                ranked
                    .iter()
                    .take(8)
                    .filter(|path| imported.contains(path))
                    .chain(ranked.iter().take(self.window() / 4000))
                    .cloned(),
            );
        } else {
            paths.extend(imported.chain(ranked.into_iter().filter(|_| !tree.has(focus) || step.is_planned)));
        }
        let mut seen = std::collections::HashSet::from([focus.to_owned()]);
        let mut files: Vec<(String, String)> = paths
            .into_iter()
            .filter(|path| seen.insert(path.clone()))
            .filter_map(|path| Some((tree.text(&path)?, path)))
            .collect();
        files.retain(|(text, path)| !text.trim().is_empty() && !crate::language::is_secret(path));
        let mut share = room.share(self.window() / if tree.has(focus) { 5 } else { 3 });
        let mut views = Vec::new();
        for (position, (text, path)) in files.iter().enumerate() {
            let most = if position + 1 == files.len() { share.left } else { share.left * 2 / 3 };
            views.extend(
                (most > 60)
                    .then(|| view::file(path, text, query, &mut share, most).text)
                    .filter(|text| !text.is_empty()),
            );
        }
        views.iter().for_each(|text| room.spend(text));
        views
    }
}
