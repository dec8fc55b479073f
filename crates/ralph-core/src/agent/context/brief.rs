//! All that the model may be told, and the parts of a prompt that are cut from it.

use std::collections::HashSet;
use std::rc::Rc;

use super::allowance::Allowance;
use super::plan_file::PlanFile;
use super::{Notes, Rules, view};
use crate::Intent;
use crate::code::rank::rank;
use crate::code::suites::Suite;
use crate::code::toolchain::Toolchain;
use crate::code::usage::Usage;
use crate::code::{Index, Query, is_key_file, is_source, is_test, pages};
use crate::state::Question;
use crate::text::{extension, fenced, has_word, stem};
use crate::work::{Check, Reproduction, Step};
use crate::workspace::Snapshot;

/// A project with more source files than this is searched; a smaller one is simply shown.
const FEW_FILES: usize = 8;
/// Reading is most of a local model's time, so more of a file than this is shown only when the model asks.
const EXCERPT_TOKENS: usize = 1200;
const OUTLINED_FILES: usize = 6;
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
    /// The subjects of the project's latest commits, if there are enough to show a style.
    pub subjects: Vec<String>,
    /// Of the tree that the run began from.
    pub reproduction: Rc<Reproduction>,
    /// None has been given yet.
    pub rules: Rules,
    pub questions: Vec<Question>,
}

pub(crate) fn query_for(step: &Step, failure: &str) -> Query {
    let mut query = Query::new(&format!("{}\n{}\n{failure}", step.title, step.goal.text));
    step.places
        .iter()
        .filter_map(|place| place.name.as_deref())
        .for_each(|name| query.require_name(name));
    query
}

impl Brief {
    pub(crate) fn usage(&self) -> Usage<'_> {
        Usage {
            tree: &self.head,
            intent: &self.intent,
            toolchain: &self.toolchain,
        }
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = &str> {
        self.head
            .paths()
            .filter(|path| is_source(path) && !is_test(path))
    }

    /// A source file may hold tests too. Those of a large project are not read to find out.
    pub(crate) fn may_have_tests(&self) -> bool {
        let has_cases = |path: &str| {
            let source = self.head.text(path).unwrap_or_default();
            !crate::code::test_case_names(path, &source).is_empty()
        };
        self.is_large_project() || self.head.paths().any(is_test) || self.sources().any(has_cases)
    }

    pub(crate) fn is_large_project(&self) -> bool {
        self.sources().nth(FEW_FILES).is_some()
    }

    pub(crate) fn has_short_intent(&self) -> bool {
        self.intent.texts.iter().map(String::len).sum::<usize>() <= SHORT_INTENT_BYTES
    }

    /// The goal, unless the intent above it says no more than that.
    pub(crate) fn goal_text<'a>(&self, step: &'a Step, tokens: &Allowance) -> Option<&'a str> {
        let is_all = step.is_whole_intent;
        (!is_all || !self.shows_whole_intent(tokens)).then_some(&step.goal.text)
    }

    /// The file that a test of the step belongs in; `None` if the project has no way to run one.
    pub(crate) fn test_home(&self, step: &Step) -> Option<String> {
        let is_code = |path: &&String| (is_source(path) || !path.contains('.')) && !is_test(path);
        let source = step.files.iter().find(is_code)?;
        let names: Vec<&str> = step
            .places
            .iter()
            .filter_map(|place| place.name.as_deref())
            .collect();
        let text = format!(
            "{}\n{}\n{source} {}",
            step.title,
            step.goal.text,
            names.join(" ")
        );
        let nearest = self.index.most_similar_files(
            &self.head,
            &|path| is_test(path) && is_source(path),
            &text,
        );
        self.suite_for(&self.head, &step.files, &step.goal.text)?
            .choose_test_file(&self.head, source, &nearest)
    }

    /// The suite that tests the work which `words` ask for in `files`.
    pub(crate) fn suite_for(
        &self,
        tree: &Snapshot,
        files: &[String],
        words: &str,
    ) -> Option<&Suite> {
        let is_of_a_page = files.iter().any(|path| path.ends_with(".html"))
            || pages::page_for_change(tree, files, words).is_some();
        let source = files.iter().find(|path| is_source(path)).or(files.first());
        match self.toolchain.page_suite() {
            Some(suite) if is_of_a_page => Some(suite),
            _ => self.toolchain.suite_for(source.map_or("", String::as_str)),
        }
    }

    /// The tokens that a prompt gives to the file in hand. One that this run wrote is shown whole if it can be.
    pub(crate) fn share_of(&self, file: &str, tokens: &Allowance) -> usize {
        (tokens.left * 5 / 6).min(if self.base.has(file) {
            EXCERPT_TOKENS
        } else {
            (tokens.window() * 2 / 5).max(1800)
        })
    }

    /// The title and the constraints, which every prompt has word for word.
    fn standing_rules(&self) -> String {
        let constraints: String = self
            .intent
            .constraints
            .iter()
            .map(|constraint| format!("- {constraint}\n"))
            .collect();
        format!(
            "# {}\n{}{constraints}",
            self.intent.title,
            if constraints.is_empty() {
                ""
            } else {
                "\nConstraints:\n"
            }
        )
    }

    /// The rules that the opening does not give.
    pub(crate) fn further_rules(&self) -> Rules {
        let mut rules = self.rules.clone();
        rules.pass_over_those_of_the_project();
        rules
    }

    /// Whether prompts hold the intent as it was written.
    pub(crate) fn shows_whole_intent(&self, tokens: &Allowance) -> bool {
        tokens.size(&self.intent.text()) <= tokens.window() * 3 / 10
    }

    /// The intent whole, or in parts that each fit in `share`.
    pub(crate) fn intent_in_parts(&self, share: Allowance) -> Vec<String> {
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

    /// What every request of a run begins with, so that a server with one slot keeps it.
    pub(crate) fn opening(&self, tokens: &mut Allowance) -> Vec<String> {
        let intent = if self.shows_whole_intent(tokens) {
            self.intent.text()
        } else {
            self.standing_rules()
        };
        tokens.spend(&intent);
        vec![intent, self.rules.clone().of_the_project(tokens)]
    }

    /// The intent whole if it is short, else its rules and the parts that bear on the step.
    pub(crate) fn intent_parts(
        &self,
        query: &Query,
        checks: &[Check],
        tokens: &mut Allowance,
    ) -> Vec<String> {
        let is_whole = self.shows_whole_intent(tokens);
        let mut parts = self.opening(tokens);
        if !is_whole {
            let mut share = tokens.share(tokens.window() / 6);
            let examples = checks
                .iter()
                .filter_map(Check::example)
                .map(|example| fenced("", &example.transcript()));
            let others = self.intent.background.iter().chain(
                self.intent
                    .requirements
                    .iter()
                    .map(|requirement| &requirement.text),
            );
            let mut sections: Vec<(f64, &String)> = others
                .map(|text| (query.weight_of_text(text), text))
                .collect();
            sections.retain(|(weight, text)| *weight > 1.0 && !query.contains_text(text));
            sections.sort_by(|one, other| other.0.total_cmp(&one.0));
            let chosen = examples.chain(sections.into_iter().map(|(_, text)| text.clone()));
            parts.extend(chosen.filter(|text| share.take(text) && tokens.take(text)));
        }
        parts
    }

    /// What a report's code printed here. Its line numbers hold only until the first commit.
    pub(crate) fn trace_of_the_report(&self) -> &str {
        if self.head.id() == self.base.id() {
            &self.reproduction.trace
        } else {
            ""
        }
    }

    /// The plan, and what came of running a report's code.
    pub(crate) fn findings_so_far(&self, tokens: &mut Allowance) -> Vec<String> {
        let mut parts = Vec::from_iter(
            self.plan
                .guidance()
                .map(|plan| tokens.take_start(plan.trim(), tokens.window() / 8)),
        );
        let Reproduction {
            tried,
            matching: alike,
            output,
            ..
        } = &*self.reproduction;
        let is_news = *tried > 0
            && !output.trim().is_empty()
            && self.head.id() == self.base.id()
            && (*alike == 0 || output.contains("File \""));
        let lead = if *alike > 0 {
            "Run here, the report's code fails so"
        } else {
            "Run here, the report's code gives something else"
        };
        parts.extend(
            is_news
                .then(|| format!("{lead}:\n{}", fenced("", output)))
                .filter(|text| tokens.take(text)),
        );
        parts
    }

    /// What has failed at the goal `notes_on`, and the user's steering.
    pub(crate) fn guidance(&self, notes_on: Option<&str>, tokens: &mut Allowance) -> Vec<String> {
        let answers = self.questions.iter().filter_map(|question| {
            let answer = question.answer.as_ref()?;
            Some(format!(
                "On the step \"{}\", the user was asked: {}\nThe user then said: {answer}",
                question.step, question.text
            ))
        });
        let steering = self
            .steering
            .iter()
            .map(|text| format!("The user adds: {text}"));
        let steering: Vec<String> = answers.chain(steering).collect();
        let steering = tokens.take_newest(&steering, tokens.window() / 4);
        let notes = notes_on
            .map(|topic| self.notes.on(topic))
            .filter(|notes| !notes.is_empty());
        let notes = notes.map(|notes| {
            format!(
                "Notes from earlier attempts:\n{}",
                tokens.take_start(&notes, tokens.window() / 16)
            )
        });
        notes.into_iter().chain(steering).collect()
    }

    /// A line for each source file that bears on the step, and one for the documents and the files at the top.
    pub(crate) fn project_outline(&self, text: &str, tokens: &mut Allowance) -> String {
        let mut share = tokens.share((tokens.window() / 6).min(600));
        let mut lines = Vec::new();
        let ranked = rank(
            &self.index,
            &self.head,
            text,
            &self.reproduction.called_functions,
        );
        for (place, file) in ranked.iter().take(OUTLINED_FILES).enumerate() {
            let count = if place < OUTLINED_FILES / 2 { 4 } else { 1 };
            let definitions = file.definitions.iter().take(count);
            let names: Vec<&str> = definitions.map(|(_, name)| name.as_str()).collect();
            if names.is_empty() || !self.is_large_project() {
                let source = self.head.text(&file.path).unwrap_or_default();
                lines.push(view::summary(&file.path, &source, &Query::new(text)));
            } else {
                lines.push(format!("{}: {}", file.path, names.join(", ")));
            }
        }
        lines.push(self.other_files(text).join(", "));
        let outline: String = lines
            .iter()
            .filter(|line| !line.is_empty())
            .take_while(|line| share.take(line))
            .map(|line| format!("- {line}\n"))
            .collect();
        tokens.spend(&outline);
        if outline.is_empty() {
            "The project has no files yet.".to_owned()
        } else {
            format!("Files in the project:\n{outline}")
        }
    }

    /// The documents nearest to `text`, and the files at the top that are no source.
    fn other_files(&self, text: &str) -> Vec<String> {
        let is_document = |path: &str| {
            matches!(extension(path), "md" | "rst" | "adoc")
                || path.to_lowercase().contains("change")
        };
        let nearest = self
            .index
            .most_similar_files(&self.head, &is_document, text);
        let documents = nearest.into_iter().filter(|path| path.contains('/'));
        let at_the_top = self
            .head
            .paths()
            .filter(|path| !path.contains('/') && !is_source(path) && !path.starts_with('.'));
        documents
            .take(3)
            .chain(at_the_top.take(8).map(str::to_owned))
            .collect()
    }

    /// The step's first file, after those that it must work with: the tests at stake, and what the examples use.
    pub(crate) fn views(
        &self,
        tree: &Snapshot,
        step: &Step,
        query: &Query,
        tokens: &mut Allowance,
    ) -> Vec<String> {
        let cases: Vec<String> = step
            .checks
            .iter()
            .filter(|check| matches!(check, Check::Case(_)))
            .map(Check::name)
            .collect();
        let holds_case = |path: &&str| cases.iter().any(|case| has_word(case, stem(path)));
        let mut paths = step.files[..1].to_vec();
        paths.extend(
            self.toolchain
                .test_files(tree)
                .into_iter()
                .filter(holds_case)
                .take(2)
                .map(str::to_owned),
        );
        paths.extend(crate::intent::named_paths(&step.goal.text));
        paths.extend(
            self.usage()
                .files_used_by(&step.goal.checks)
                .into_iter()
                .map(|(path, _)| path),
        );
        if !self.is_large_project() && (step.is_planned || !tree.has(&step.files[0])) {
            paths.extend(self.sources().map(str::to_owned));
        }
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(path.clone()) && !is_key_file(path));
        let mut views = Vec::new();
        for path in paths {
            let source = tree.text(&path).unwrap_or_default();
            let mut most = self.share_of(&path, tokens) / if views.is_empty() { 1 } else { 2 };
            // A model that is shown most of a file reads all of it again.
            let more = (most * 3 / 2).min(tokens.left / 2);
            if tokens.size(&source) < more {
                most = most.max(more);
            }
            if !source.trim().is_empty() && most > 60 {
                views.push(view::file(&path, &source, query, tokens, most));
            }
        }
        views.reverse();
        views
    }
}
