//! One attempt: a few turns with the model, a file at a time, which give one candidate.

use ralph_guard::{Action, Reply};
use ralph_model::{Class, Completion, Request};

use super::Session;
use super::apply::{Mode, Target};
use super::ask::{Answer, Question};
use super::code_prompt::Asked;
use super::flight::Ticket;
use super::listen::{Ear, Enough};
use super::locate::file_in_error;
use super::models::Role;
use super::step::Step;
use super::tools::Bench;
use super::tries::{Approach, Failed};
use super::verdict::Candidate;
use crate::check::Check;
use crate::git::{Change, Snapshot};
use crate::language::references;
use crate::text::{one_line, regex};
use crate::{Event, Result};

const MOST_LOOKING_TURNS: usize = 6;
const MOST_FILES: usize = 40;

pub(super) struct Attempt<'a> {
    pub step: &'a Step,
    pub number: u32,
    pub approach: Approach,
    pub role: Role,
    pub temperature: f64,
    /// The last commit, with the step's frozen test.
    pub start: &'a Snapshot,
    pub repairing: Option<Failed>,
    pub complaint: Option<String>,
    pub failures: u32,
    /// For a variation: what its parent was asked, with a longer opening.
    pub given: Option<Asked>,
}

impl Attempt<'_> {
    /// Code is searched only against the user's checks: a generated test may be wrong, and a search would find its mistake.
    fn may_be_varied(&self) -> bool {
        let checks = &self.step.checks;
        self.repairing.is_none()
            && self.step.files.len() == 1
            && !checks.is_empty()
            && checks.iter().all(|check| matches!(check, Check::Example(..) | Check::Case(_)))
    }
}

pub(super) enum Drawn {
    Candidate(Candidate),
    /// The model found nothing to change.
    Unchanged,
    Unusable(String),
    TooLong,
}

/// An attempt whose first question is out.
pub(super) struct Drawing<'a> {
    pub attempt: Attempt<'a>,
    pub ticket: Ticket,
    pub asked: Asked,
    bench: Bench,
    /// The files still to be asked for.
    pending: Vec<String>,
}

impl Session {
    pub(super) fn begin<'a>(&mut self, mut attempt: Attempt<'a>) -> Result<Drawing<'a>> {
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
        let asked = attempt.given.take().map_or_else(|| self.code_prompt(&attempt, &bench, &pending, true), Ok)?;
        let mut question = self.code_question(&attempt, &asked, &pending[0]);
        // Several replies come in no fixed order, so each is named as it arrives.
        question.heading =
            Some(Event::Attempt { number: attempt.number, approach: attempt.approach.name().to_owned() });
        if let Some(heading) = question.heading.take_if(|_| self.models.lanes() == 1) {
            self.events.emit(heading);
        }
        Ok(Drawing { ticket: self.send(question)?, attempt, asked, bench, pending })
    }

    fn code_question(&self, attempt: &Attempt, asked: &Asked, file: &str) -> Question {
        let is_begun = !asked.opening.is_empty();
        let request = Request {
            prompt: asked.prompt.clone(),
            opening: asked.opening.clone(),
            wants_forks: is_begun && attempt.may_be_varied(),
            most_answer: self.models.budget(attempt.role).longest_answer(),
            temperature: attempt.temperature,
            ..Request::default()
        };
        let enough = if is_begun { Enough::Block } else { Enough::Code(Ear::new(file, asked.mode != Mode::Whole)) };
        Question::new("code", attempt.role, request, enough)
    }

    /// Goes on from the first answer, with any further turns that the attempt needs.
    pub(super) fn draw(&mut self, drawing: &Drawing, answer: Answer) -> Result<Drawn> {
        let (attempt, step) = (&drawing.attempt, drawing.attempt.step);
        let (mut bench, mut pending) = (drawing.bench.clone(), drawing.pending.clone());
        let mut at_hand = Some((answer, drawing.asked.mode));
        let (first, mut hypothesis, mut looks, mut asked) = (bench.tree.clone(), String::new(), 0, Vec::new());
        while let Some(file) = pending.first().cloned().filter(|_| asked.len() < MOST_FILES) {
            let (answer, mode) = match at_hand.take() {
                Some(turn) => turn,
                None => {
                    let next = self.code_prompt(attempt, &bench, &pending, looks < MOST_LOOKING_TURNS)?;
                    (self.ask(self.code_question(attempt, &next, &file))?, next.mode)
                }
            };
            let text = match answer {
                Ok(Completion { text, .. }) => text,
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
            Drawn::Candidate(Candidate { tree: bench.tree, named: bench.named, hypothesis })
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
