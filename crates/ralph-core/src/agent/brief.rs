//! All that the model may be told, and the parts of a prompt that are cut from it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;

use super::allowance::Allowance;
use super::plan::PlanFile;
use super::{Notes, view};
use crate::Intent;
use crate::code::rank::rank;
use crate::code::toolchain::Toolchain;
use crate::code::usage::Usage;
use crate::code::{Index, Query, is_secret, is_source, is_test, references};
use crate::text::{fenced, has_word, regex, stem};
use crate::work::{Check, Reproduction, Step};
use crate::workspace::Snapshot;

/// A project with more source files than this is searched; a smaller one is simply shown.
const FEW_FILES: usize = 8;
/// Reading is most of a local model's time, so more of a file than this is shown only when the model asks.
const EXCERPT_TOKENS: usize = 1200;
/// An intent that the model can keep in mind whole.
const SHORT_INTENT_BYTES: usize = 2500;

pub(crate) struct Brief {
    pub intent: Rc<Intent>,
    pub base: Snapshot,
    pub head: Snapshot,
    pub toolchain: Toolchain,
    pub index: Rc<Index>,
    pub plan: PlanFile,
    pub notes: Notes,
    pub steering: Vec<String>,
    /// Of the tree that the run began from.
    pub reproduction: Rc<Reproduction>,
    /// The user's own folder, for an `AGENTS.md` that is not committed.
    pub checkout: PathBuf,
}

pub(super) fn query_for(step: &Step, failure: &str) -> Query {
    let mut query = Query::new(&format!("{}\n{}\n{failure}", step.title, step.goal.text));
    step.places.iter().filter_map(|place| place.name.as_deref()).for_each(|name| query.point_at(name));
    query
}

impl Brief {
    pub(crate) fn usage(&self) -> Usage<'_> {
        Usage { tree: &self.head, intent: &self.intent, toolchain: &self.toolchain }
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &str> {
        self.head.paths().filter(|path| is_source(path) && !is_test(path))
    }

    pub(super) fn is_large_project(&self) -> bool {
        self.sources().nth(FEW_FILES).is_some()
    }

    pub(crate) fn has_short_intent(&self) -> bool {
        self.intent.texts.iter().map(String::len).sum::<usize>() <= SHORT_INTENT_BYTES
    }

    /// It needs no tools and few words.
    pub(super) fn is_small_job(&self, step: &Step) -> bool {
        !step.is_planned && self.has_short_intent() && !self.is_large_project()
    }

    /// The tokens that a prompt gives to the file in hand. One that this run wrote is shown whole if it can be.
    pub(super) fn share_of(&self, file: &str, tokens: &Allowance) -> usize {
        (tokens.left * 5 / 6).min(if self.base.has(file) {
            EXCERPT_TOKENS
        } else {
            (tokens.window() * 2 / 5).max(1800)
        })
    }

    /// The title and the constraints, which every prompt has word for word.
    fn standing_rules(&self) -> String {
        let constraints: String =
            self.intent.constraints.iter().map(|constraint| format!("- {constraint}\n")).collect();
        format!(
            "# {}\n{}{constraints}",
            self.intent.title,
            if constraints.is_empty() { "" } else { "\nConstraints:\n" }
        )
    }

    pub(super) fn agents_file(&self, tokens: &mut Allowance) -> String {
        let text = self.head.text("AGENTS.md").or_else(|| crate::read_text(&self.checkout.join("AGENTS.md")).ok());
        text.map(|text| format!("The project's AGENTS.md:\n{}", tokens.take_start(text.trim(), tokens.window() / 12)))
            .unwrap_or_default()
    }

    /// Whether prompts hold the intent as it was written.
    pub(super) fn shows_whole_intent(&self, tokens: &Allowance) -> bool {
        tokens.size(&self.intent.text()) <= tokens.window() * 3 / 10
    }

    /// The intent whole, or in parts that each fit in `share`.
    pub(super) fn intent_in_parts(&self, share: Allowance) -> Vec<String> {
        if share.fits(&self.intent.text()) {
            return vec![self.intent.text()];
        }
        let (mut parts, mut left) = (Vec::<String>::new(), share.share(0));
        for requirement in &self.intent.requirements {
            let line = format!("\n- {}", requirement.text);
            if !left.take(&line) {
                left = share;
                parts.push(self.standing_rules());
                left.spend(&format!("{}{line}", self.standing_rules()));
            }
            parts.last_mut().into_iter().for_each(|part| *part += &line);
        }
        parts
    }

    /// The intent whole if it is short, else its rules and the parts that bear on the step; then the plan.
    pub(super) fn preamble(&self, query: &Query, checks: &[Check], tokens: &mut Allowance) -> Vec<String> {
        let is_whole = self.shows_whole_intent(tokens);
        let intent = if is_whole { self.intent.text() } else { self.standing_rules() };
        tokens.spend(&intent);
        let mut parts = vec![intent, self.agents_file(tokens)];
        parts.extend(self.plan.guidance().map(|plan| tokens.take_start(plan.trim(), tokens.window() / 8)));
        if !is_whole {
            let mut share = tokens.share(tokens.window() / 6);
            let examples = checks.iter().filter_map(Check::example).map(|example| fenced("", &example.transcript()));
            let others = self
                .intent
                .background
                .iter()
                .chain(self.intent.requirements.iter().map(|requirement| &requirement.text));
            let mut sections: Vec<(f64, &String)> = others.map(|text| (query.weight_of_text(text), text)).collect();
            sections.retain(|(weight, text)| *weight > 1.0 && !query.is_from(text));
            sections.sort_by(|one, other| other.0.total_cmp(&one.0));
            let chosen = examples.chain(sections.into_iter().map(|(_, text)| text.clone()));
            parts.extend(chosen.filter(|text| share.take(text) && tokens.take(text)));
        }
        let Reproduction { tried, alike, output, .. } = &*self.reproduction;
        let is_news = *tried > 0 && self.head.id() == self.base.id() && (*alike == 0 || output.contains("File \""));
        let lead = if *alike > 0 {
            "Run here, the report's code fails so"
        } else {
            "Run here, the report's code gives something else"
        };
        parts.extend(is_news.then(|| format!("{lead}:\n{}", fenced("", output))).filter(|text| tokens.take(text)));
        parts
    }

    /// What has failed at the goal `notes_on`, and the user's steering.
    pub(super) fn guidance(&self, notes_on: Option<&str>, tokens: &mut Allowance) -> Vec<String> {
        let steering: Vec<String> = self.steering.iter().map(|text| format!("The user adds: {text}")).collect();
        let steering = tokens.take_newest(&steering, tokens.window() / 4);
        let notes = notes_on.map(|topic| self.notes.on(topic)).filter(|notes| !notes.is_empty());
        let notes = notes
            .map(|notes| format!("Notes from earlier attempts:\n{}", tokens.take_start(&notes, tokens.window() / 16)));
        notes.into_iter().chain(steering).collect()
    }

    /// A line for each file that bears on the step.
    pub(super) fn project_outline(&self, text: &str, tokens: &mut Allowance) -> String {
        let (mut share, query) = (tokens.share((tokens.window() / 6).min(600)), &Query::new(text));
        let others = self.head.paths().filter(|path| !path.contains('/') && !is_source(path) && !path.starts_with('.'));
        let is_page = |path: &str| regex!(r"(?i)\.(md|rst|adoc)$|change(s|log)").is_match(path);
        let pages =
            self.index.nearest(&self.head, &is_page, text).into_iter().filter(|path| path.contains('/')).take(3);
        let ranked = rank(&self.index, &self.head, text, &self.reproduction.ran);
        let paths =
            ranked.iter().take(8).map(|file| file.path.clone()).chain(pages).chain(others.take(8).map(str::to_owned));
        let lines = paths.map(|path| {
            let likely =
                ranked.iter().find(|file| file.path == path && self.is_large_project() && !file.definitions.is_empty());
            let names = likely.map(|file| {
                file.definitions.iter().take(4).map(|(_, name)| name.as_str()).collect::<Vec<_>>().join(", ")
            });
            names.map_or_else(
                || view::summary(&path, &self.head.text(&path).unwrap_or_default(), query),
                |names| format!("{path}: {names}"),
            )
        });
        let outline: String = lines.take_while(|line| share.take(line)).map(|line| format!("- {line}\n")).collect();
        tokens.spend(&outline);
        if outline.is_empty() {
            "The project has no files yet.".to_owned()
        } else {
            format!("Files in the project:\n{outline}")
        }
    }

    /// The files that `focus` must work with: the step's others, the tests at stake, and what it or its examples import.
    pub(super) fn neighbours(
        &self,
        tree: &Snapshot,
        focus: &str,
        step: &Step,
        query: &Query,
        tokens: &mut Allowance,
    ) -> Vec<String> {
        let cases: Vec<String> =
            step.checks.iter().filter(|check| matches!(check, Check::Case(_))).map(Check::name).collect();
        let holds_case = |path: &&str| {
            cases.iter().any(|case| {
                has_word(case, stem(path)) || tree.text(path).is_some_and(|text| text.contains(case.as_str()))
            })
        };
        let tests = self.toolchain.test_files(tree).into_iter().filter(holds_case).take(2).map(str::to_owned);
        let imports = references::of_file(focus, &tree.text(focus).unwrap_or_default());
        let imported: Vec<String> = imports.into_iter().flat_map(|reference| reference.candidates).collect();
        let used = self.usage().used_by(&step.goal.checks).into_iter().map(|(path, _)| path);
        let named = crate::intent::named_paths(&step.goal.text);
        let mut paths: Vec<String> = tests.chain(step.files.clone()).chain(named).chain(used).collect();
        if self.is_large_project() {
            // The step's other files get their own turn, and the rest the model can ask for.
            paths.retain(|path| !step.files.contains(path) || !self.base.has(path));
        } else {
            let others = self.sources().filter(|_| !tree.has(focus) || step.is_planned).map(str::to_owned);
            paths.extend(imported.into_iter().chain(others));
        }
        let mut seen = HashSet::from([focus.to_owned()]);
        paths.retain(|path| seen.insert(path.clone()) && !is_secret(path));
        let mut files: Vec<(String, String)> =
            paths.into_iter().filter_map(|path| Some((tree.text(&path)?, path))).collect();
        files.retain(|(text, _)| !text.trim().is_empty());
        let (mut share, mut views) = (
            tokens.share((tokens.window() / if tree.has(focus) { 5 } else { 3 }).min(if self.is_large_project() {
                EXCERPT_TOKENS
            } else {
                usize::MAX
            })),
            Vec::new(),
        );
        for (position, (text, path)) in files.iter().enumerate() {
            let most = if position + 1 == files.len() { share.left } else { share.left * 2 / 3 };
            views.extend((most > 60).then(|| view::file(path, text, query, &mut share, most).text));
        }
        views.iter().for_each(|text| tokens.spend(text));
        views
    }
}
