//! One attempt: a few turns with the model, a file at a time, which give one candidate.

use minijinja::context;
use ralph_guard::{Action, Reply};
use ralph_model::Class;

use super::Session;
use super::apply::{Mode, Target};
use super::briefing::render;
use super::goal::Aim;
use super::listen::Ear;
use super::locate::file_in_error;
use super::models::{Question, Role};
use super::step::Step;
use super::tools::{Bench, OUTPUT_HANDLE};
use super::tries::{Approach, Failed};
use crate::Result;
use crate::check::Check;
use crate::context::{Room, view};
use crate::git::{Change, Snapshot};
use crate::language::outline::{self, Kind};
use crate::language::{self, references};
use crate::text::{one_line, regex};

const MOST_LOOKING_TURNS: usize = 6;
const MOST_FILES: usize = 40;
/// A script this short is simpler to write again than to edit.
const SHORT_SCRIPT_LINES: usize = 80;

pub(super) struct Attempt<'a> {
    pub step: &'a Step,
    pub approach: Approach,
    pub role: Role,
    pub temperature: f64,
    /// The last commit, with the step's frozen test.
    pub start: &'a Snapshot,
    pub repairing: Option<Failed>,
    pub complaint: Option<String>,
    pub failures: u32,
}

pub(super) enum Drawn {
    Candidate {
        tree: Snapshot,
        named: Vec<String>,
        hypothesis: String,
    },
    /// The model found nothing to change.
    Unchanged,
    Unusable(String),
    TooLong,
}

fn mode_for(path: &str, source: &str, is_shown_whole: bool, can_be_rewritten: bool) -> Mode {
    let items = outline::of_file(path, source);
    let has_definitions = items.iter().any(|item| matches!(item.kind, Kind::Function | Kind::Container));
    let is_script = items.iter().any(|item| {
        item.kind == Kind::Statement || item.name == outline::MAIN_GUARD && item.code(source).lines().count() > 3
    });
    let is_short = source.lines().count() <= SHORT_SCRIPT_LINES;
    match () {
        () if is_shown_whole && can_be_rewritten && (!has_definitions || is_script && is_short) => Mode::Whole,
        () if has_definitions => Mode::Definitions,
        () => Mode::Edits,
    }
}

impl Session {
    pub(super) fn draw(&mut self, attempt: &Attempt) -> Result<Drawn> {
        let step = attempt.step;
        let mut bench = Bench {
            tree: attempt.start.clone(),
            named: step.files.clone(),
            seen: Vec::new(),
            long_output: String::new(),
            commands: std::collections::HashSet::new(),
        };
        let mut pending = step.files.clone();
        if let Some(failed) = &attempt.repairing {
            let in_error = file_in_error(&failed.tree, &failed.rejection.output)
                .filter(|path| failed.named.contains(path) || !self.is_large_project());
            let in_reason =
                failed.named.iter().find(|path| failed.rejection.reason.starts_with(&format!("`{path}`"))).cloned();
            pending = vec![
                in_reason
                    .or(in_error)
                    .unwrap_or_else(|| step.files[attempt.failures as usize % step.files.len()].clone()),
            ];
            (bench.tree, bench.named, bench.long_output) =
                (failed.tree.clone(), failed.named.clone(), failed.rejection.output.clone());
        }
        let (first, mut hypothesis, mut looks, mut asked) = (bench.tree.clone(), String::new(), 0, Vec::new());
        while let Some(file) = pending.first().cloned().filter(|_| asked.len() < MOST_FILES) {
            let (prompt, mode) = self.code_prompt(attempt, &bench, &pending, looks < MOST_LOOKING_TURNS)?;
            let (mut ear, most_tokens) =
                (Ear::new(&file, mode != Mode::Whole), self.models.budget(attempt.role).longest_answer());
            let question = Question {
                purpose: "code",
                role: attempt.role,
                prompt,
                schema: None,
                most_tokens,
                temperature: attempt.temperature,
                is_whole: &mut |text| ear.is_whole(text),
            };
            let text = match self.ask(question)? {
                Ok(text) => text,
                Err(failure) if failure.class == Class::OutputCap => return Ok(Drawn::TooLong),
                Err(failure) => return Ok(Drawn::Unusable(format!("{failure}."))),
            };
            let reply = Reply::read(&text);
            if reply.unclosed.as_ref().is_some_and(|block| block.path.is_some() || reply.actions.is_empty()) {
                return Ok(Drawn::Unusable("its code block was never closed.".to_owned()));
            }
            let (before, hint) = (bench.tree.clone(), format!("{} {}", step.title, step.goal.text));
            let written = match self.act(
                &mut bench,
                &reply,
                &Target { tree: &before, file: &file, mode, others: &step.files, hint: &hint },
                step,
            )? {
                Ok(written) => written,
                Err(fault) => return Ok(Drawn::Unusable(fault)),
            };
            if hypothesis.is_empty() && !written.is_empty() {
                hypothesis = one_line(&reply.lead, 200);
            }
            if written.is_empty() && !says_no_change(&text, &reply) {
                looks += 1;
                if commands_and_looks(&reply, false).is_empty() || looks > MOST_LOOKING_TURNS {
                    return Ok(Drawn::Unusable(format!("it held no code block for `{file}`.")));
                }
                continue;
            }
            asked.push(file.clone());
            pending.retain(|path| *path != file && !written.contains(path));
            let lacking: Vec<String> = written.iter().flat_map(|path| lacking_files(&bench.tree, path)).collect();
            pending.extend(
                lacking
                    .into_iter()
                    .filter(|path| !asked.contains(path) && !pending.contains(path) && step.is_planned)
                    .collect::<Vec<_>>(),
            );
        }
        Ok(if bench.tree.id() == first.id() {
            Drawn::Unchanged
        } else {
            Drawn::Candidate { tree: bench.tree, named: bench.named, hypothesis }
        })
    }

    /// Does what a reply asks. Gives the files that now have content from it.
    fn act(
        &mut self,
        bench: &mut Bench,
        reply: &Reply,
        target: &Target,
        step: &Step,
    ) -> Result<Result<Vec<String>, String>> {
        let mut texts = match target.apply(&reply.actions) {
            Ok(texts) => texts,
            Err(fault) => return Ok(Err(fault)),
        };
        // Models like to send the frozen test back with their code. It stays as it was.
        texts.retain(|path, _| !step.checks.contains(&Check::TestFile(path.clone())) || self.head.has(path));
        let mut written: Vec<String> = texts.keys().cloned().collect();
        bench.named.extend(written.clone());
        bench.tree = bench.tree.with(texts.into_iter().map(|(path, text)| (path, Change::Text(text))).collect())?;
        let before = bench.tree.clone();
        for action in commands_and_looks(reply, !written.is_empty()) {
            self.use_tool(bench, &action, &step.title)?;
        }
        written.extend(
            bench
                .tree
                .changed(&before)
                .into_iter()
                .filter(|path| bench.tree.text(path).is_none_or(|text| !text.trim().is_empty())),
        );
        Ok(Ok(written))
    }

    fn code_prompt(
        &mut self,
        attempt: &Attempt,
        bench: &Bench,
        pending: &[String],
        may_look: bool,
    ) -> Result<(String, Mode)> {
        let (step, tree, file) = (attempt.step, &bench.tree, pending[0].as_str());
        let budget = self.models.budget(attempt.role);
        let mut room = Room::new(budget, budget.code_room());
        let source = tree.text(file).filter(|text| attempt.approach != Approach::Rewrite && !text.trim().is_empty());
        let is_terse = !step.is_planned && self.has_short_intent() && !self.is_large_project();
        let tools = may_look && !is_terse;
        let failure = match &attempt.repairing {
            Some(failed) if tools && failed.rejection.output.len() > 2 * failed.rejection.reason.len() => {
                format!("{}\n(Read `{OUTPUT_HANDLE}:1-80` for all of it.)", failed.rejection.reason)
            }
            Some(failed) => failed.rejection.reason.clone(),
            None if source.is_some() && !step.checks.is_empty() => step.failure.clone(),
            None => String::new(),
        };
        let goal = match &step.goal.aim {
            Aim::Stubs(_, names) if attempt.approach != Approach::Piece && names.len() > 1 => {
                format!("Write the real bodies of {} in `{file}`", names[..names.len().min(4)].join(", "))
            }
            // The intent above already says it, and a new file should serve all of it.
            Aim::Requirement(_) | Aim::Checks
                if is_terse
                    && self.shows_whole_intent(&room)
                    && (source.is_none() || self.intent.requirements.len() == 1) =>
            {
                String::new()
            }
            _ => step.goal.text.clone(),
        };
        let tried: Vec<&str> = self
            .run
            .scores
            .iter()
            .rev()
            .take_while(|entry| !entry.accepted)
            .take(4)
            .map(|entry| entry.hypothesis.as_str())
            .collect();
        let scoring = (step.goal.aim == Aim::Score && !self.run.scores.is_empty()).then_some(if tried.len() >= 3 {
            "explore"
        } else {
            "converge"
        });
        let may_skip = source.is_some()
            && attempt.repairing.is_none()
            && (step.checks.is_empty() || step.files.len() > 1)
            && matches!(step.goal.aim, Aim::Requirement(_) | Aim::Checks | Aim::Finding(_));
        // Now and then the name is left out, in case the change belongs in another function.
        let is_narrow = is_terse && attempt.failures % 4 != 3 && matches!(step.goal.aim, Aim::Requirement(_));
        let only = if is_narrow { super::shape::signatures(&step.goal.text) } else { Vec::new() };
        let shape = if is_terse && source.is_none() { self.module_shape(file) } else { Vec::new() };
        let task = context! { file, goal, only, shape, tools, is_terse, scoring, tried, may_skip, others => pending[1..].iter().take(6).collect::<Vec<_>>(), approach => attempt.approach.name(),
            title => step.is_planned.then_some(&step.title), complaint => attempt.complaint.as_ref().map(|text| crate::text::clip(text, 900)),
        };
        room.spend(&render("code", context! { mode => "definitions", ..task.clone() })?);
        let query = step.query(&failure);
        let preamble = self.preamble(&query, &step.goal.checks, &mut room);
        let guidance = self.guidance(&step.goal.key, !is_terse && attempt.repairing.is_none(), &mut room);
        let failure = if failure.is_empty() { failure } else { room.take_start(&failure, room.left / 3) };
        let mut looked = room.share(room.left * 2 / 3);
        let mut seen: Vec<String> = bench
            .seen
            .iter()
            .rev()
            .map(|result| looked.take_start(result, usize::MAX))
            .take_while(|text| text != "[…]")
            .collect();
        seen.reverse();
        seen.iter().for_each(|text| room.spend(text));
        let tests = step.checks.iter().filter(|check| matches!(check, Check::TestFile(_))).map(Check::name).take(1);
        let tests: Vec<String> = tests
            .filter_map(|path| tree.text(&path).map(|text| (path, text)))
            .map(|(path, text)| {
                let most = room.left / 3;
                view::file(&path, &text, &query, &mut room, most).text
            })
            .collect();
        let most = (room.left * 5 / 6).min((budget.window() * 2 / 5).max(1800));
        let focus = source.as_ref().map(|source| view::file(file, source, &query, &mut room, most));
        let mode = match source.as_ref().zip(focus.as_ref()) {
            None => Mode::Whole,
            Some((source, focus)) => {
                let is_own_and_short = attempt.repairing.is_some()
                    && !self.head.has(file)
                    && source.lines().count() <= SHORT_SCRIPT_LINES / 2;
                let can_be_rewritten = attempt.approach != Approach::Piece && room.size(source) <= budget.code_room();
                let is_broken = language::of_path(file)
                    .is_some_and(|language| outline::first_error(language, source).is_some())
                    && attempt.repairing.is_some();
                match () {
                    () if focus.is_whole && can_be_rewritten && (is_own_and_short || is_broken) => Mode::Whole,
                    () if is_broken => Mode::Edits,
                    () => mode_for(file, source, focus.is_whole, can_be_rewritten),
                }
            }
        };
        let views: Vec<String> = self
            .neighbours(tree, file, step, &query, &mut room)
            .into_iter()
            .chain(tests)
            .chain(focus.map(|focus| focus.text))
            .filter(|text| !text.is_empty())
            .collect();
        Ok((
            render(
                "code",
                context! { preamble, views, guidance, failure, mode => mode.name(), seen => seen.join("\n\n"), ..task },
            )?,
            mode,
        ))
    }
}

fn says_no_change(text: &str, reply: &Reply) -> bool {
    reply.actions.is_empty() && regex!(r"(?i)\bno changes?\b").is_match(text)
}

/// Beside code, a shell block only shows how to use it; alone, it is a command.
fn commands_and_looks(reply: &Reply, has_code: bool) -> Vec<Action> {
    let as_tool = |action: &Action| match action {
        Action::Code(block) if !has_code && block.path.is_none() => block.script().map(Action::Run),
        Action::Run(_) => Some(action.clone()),
        Action::Read(_) | Action::Search(_) if !has_code => Some(action.clone()),
        _ => None,
    };
    reply.actions.iter().filter_map(as_tool).take(8).collect()
}

/// The project's files that `path` refers to and that are yet to be written.
fn lacking_files(tree: &Snapshot, path: &str) -> Vec<String> {
    let local = references::of_file(path, &tree.text(path).unwrap_or_default())
        .into_iter()
        .filter(|reference| reference.is_local);
    let lacking = local.filter(|reference| !reference.candidates.iter().any(|file| tree.has(file)));
    lacking.filter_map(|reference| tree.writable(reference.candidates.first()?).ok()).collect()
}
