//! The attempts of one iteration. Each is a few turns with the model, a file at a time, which give one candidate.

use ralph_guard::Reply;
use ralph_model::{Class, Completion, Purpose, Request};

use super::assist::{Extra, Heard, Stopped};
use super::client::{Answer, Question};
use super::code_prompt::{self, CodeQuestion, Turn};
use super::conversation::Conversation;
use super::hang_up::{CodeWatcher, Enough};
use super::look::{MOST_LOOKING_TURNS, NO_MORE_LOOKING};
use super::models::Role;
use super::request::Ticket;
use super::tools::{Working, commands_and_looks};
use super::{Agent, Brief, Runner};
use crate::code::locate::file_in_error;
use crate::code::{self, references};
use crate::edit::{Cuts, Mode, Target};
use crate::text::{one_line, regex};
use crate::work::{Attempt, Candidate, Check, Choices, Failed, Step};
use crate::workspace::Snapshot;
use crate::{ErrorKind, Event, Result};

/// For each candidate that is written at once.
const ATTEMPTS: usize = 4;
const MOST_FILES: usize = 40;
const REWRITABLE_BYTES: usize = 2000;

pub(crate) enum Proposal {
    Candidate(Candidate),
    Unchanged {
        can_rewrite: bool,
    },
    TooLong,
    Unusable(String),
    /// The frozen test is wrong, for this reason.
    Objection(String),
}

/// An attempt whose first question is out.
struct Begun {
    attempt: Attempt,
    ticket: Ticket,
    question: CodeQuestion,
    working: Working,
    pending: Vec<String>,
    conversation: Conversation,
    /// The last question of the conversation.
    sent: Question,
}

/// Keeps every lane busy, and hands the proposals over as they come. Dropping it hangs up on the rest.
pub(crate) struct Attempts<'a> {
    agent: &'a mut Agent,
    brief: &'a Brief,
    step: &'a Step,
    /// The last commit, with the step's frozen test.
    start: &'a Snapshot,
    left: usize,
    out: Vec<Begun>,
    /// The first question and reply of the last proposal.
    last: Option<(CodeQuestion, Completion)>,
    objection: Option<String>,
    /// The one question that is out was sent before the last proposal was judged.
    is_ahead: bool,
}

impl Drop for Attempts<'_> {
    fn drop(&mut self) {
        self.agent.client.hang_up();
    }
}

impl<'a> Attempts<'a> {
    pub(crate) fn new(agent: &'a mut Agent, brief: &'a Brief, step: &'a Step, start: &'a Snapshot) -> Self {
        let left = ATTEMPTS * agent.client.models.lanes();
        Self { agent, brief, step, start, left, out: Vec::new(), last: None, objection: None, is_ahead: false }
    }

    /// `choose` says how each new attempt is to be made. `None` once the iteration's attempts are spent.
    pub(crate) fn next(
        &mut self,
        choose: &mut dyn FnMut(Choices) -> Attempt,
        runner: Runner,
    ) -> Result<Option<(Attempt, Proposal)>> {
        if let Some(reason) = self.objection.take() {
            return Ok(Some((Attempt::default(), Proposal::Objection(reason))));
        }
        // A repair that sees the error is worth more than the rest of a sample that does not.
        match (std::mem::take(&mut self.is_ahead), self.agent.client.is_waiting()) {
            (true, true) => {
                self.agent.client.hang_up();
                self.out.clear();
            }
            (true, false) => self.left -= 1,
            (false, _) => {}
        }
        while self.out.len() < self.agent.client.models.lanes() {
            let extra = self.agent.assist.next_extra(self.step, self.start)?;
            if extra.is_none() && self.left == 0 {
                break;
            }
            self.left -= usize::from(extra.is_none());
            let attempt = choose(Choices { extra: extra.as_ref().map(|(name, _)| *name), ..self.choices() });
            match extra {
                Some((_, Extra::Candidate(candidate))) => {
                    self.agent.client.events.emit(heading(&attempt));
                    return Ok(Some((attempt, Proposal::Candidate(candidate))));
                }
                Some((_, Extra::Question(question))) => self.begin(attempt, Some(question))?,
                None => self.begin(attempt, None)?,
            }
        }
        if self.out.is_empty() {
            return Ok(None);
        }
        let (ticket, answer) =
            self.agent.client.next_answer(&self.out.iter().map(|begun| begun.ticket).collect::<Vec<_>>())?;
        let mut begun = self.out.remove(self.out.partition_point(|begun| begun.ticket < ticket));
        self.last = answer.as_ref().ok().map(|reply| (begun.question.clone(), reply.clone()));
        let proposal = self.finish(&mut begun, answer, runner)?;
        self.agent.conversation = begun.conversation;
        Ok(Some((begun.attempt, proposal)))
    }

    /// Has another sample written while the last is checked, if that takes nothing from the checks.
    pub(crate) fn write_ahead(&mut self, choose: &mut dyn FnMut(Choices) -> Attempt) -> Result<()> {
        let models = &self.agent.client.models;
        if self.left == 0 || models.lanes() > 1 || !models.run_apart() {
            return Ok(());
        }
        self.is_ahead = true;
        match self.begin(choose(Choices { ahead: 1, ..self.choices() }), None) {
            // A candidate that arrived just in time still gets its checks.
            Err(error) if error.kind == ErrorKind::OutOfTime => Ok(()),
            other => other,
        }
    }

    /// The last proposal changed nothing where a change was needed.
    pub(crate) fn note_copy(&mut self, attempt: &Attempt) {
        self.objection =
            self.agent.assist.hear(self.brief, self.step, attempt, Heard::Copy(self.last.take().map(Box::new)));
    }

    pub(crate) fn note_passed(&mut self, attempt: &Attempt) {
        self.agent.assist.hear(self.brief, self.step, attempt, Heard::Passed);
    }

    /// `by_test` is given if it was the frozen test that stopped it.
    pub(crate) fn note_rejected(&mut self, attempt: &Attempt, failed: &Failed, by_test: Option<Stopped>) {
        // A copier does not find the same gain in the user's code twice, so the next sample starts from it.
        if self.agent.assist.prefers_fresh()
            && !failed.rejection.gained.is_empty()
            && self.brief.base.has(&self.step.files[0])
        {
            self.left = 0;
        }
        let heard = Heard::Rejected { failed, by_test, exchange: self.last.take().map(Box::new) };
        self.objection = self.agent.assist.hear(self.brief, self.step, attempt, heard);
    }

    fn choices(&self) -> Choices {
        let (Self { brief, step, .. }, file) = (self, &self.step.files[0]);
        // A short file that only this run has written may be written again from nothing.
        let is_own_and_short =
            !brief.base.has(file) && brief.head.text(file).is_some_and(|text| text.len() < REWRITABLE_BYTES);
        Choices {
            may_skeleton: !brief.head.has(file) && code::of_path(file).is_some(),
            can_rewrite: is_own_and_short && step.files.len() == 1 && !step.is_planned && !step.checks.is_empty(),
            prefers_fresh: self.agent.assist.prefers_fresh(),
            ahead: self.out.iter().filter(|begun| !begun.attempt.approach.is_extra()).count() as u32,
            extra: None,
        }
    }

    fn begin(&mut self, attempt: Attempt, given: Option<CodeQuestion>) -> Result<()> {
        let step = self.step;
        let (working, pending) = match &attempt.repairing {
            Some(Failed { candidate: Candidate { tree, named, .. }, rejection, .. }) => {
                let in_error = file_in_error(tree, &rejection.output)
                    .filter(|path| named.contains(path) || !self.brief.is_large_project());
                let in_reason = named.iter().find(|path| rejection.reason.starts_with(&format!("`{path}`"))).cloned();
                let in_turn = || step.files[attempt.failures as usize % step.files.len()].clone();
                (Working::new(tree, named, &rejection.output), vec![in_reason.or(in_error).unwrap_or_else(in_turn)])
            }
            None => (Working::new(self.start, &step.files, ""), step.files.clone()),
        };
        let mut conversation = self.agent.conversation_so_far();
        let turn = Turn {
            step,
            attempt: &attempt,
            working: &working,
            pending: &pending,
            has_history: !conversation.is_empty(),
        };
        let question = given.map_or_else(|| code_prompt::for_turn(self.agent, self.brief, &turn), Ok)?;
        let (mut sent, client) =
            (self.to_send(&attempt, &question, &pending[0], &mut conversation), &mut self.agent.client);
        // Several replies come in no fixed order, so each is named as it arrives.
        match client.models.lanes() {
            1 if !self.is_ahead => client.events.emit(heading(&attempt)),
            _ => sent.heading = Some(heading(&attempt)),
        }
        self.out.push(Begun {
            ticket: client.send(sent.clone())?,
            attempt,
            question,
            working,
            pending,
            conversation,
            sent,
        });
        Ok(())
    }

    fn to_send(
        &self,
        attempt: &Attempt,
        question: &CodeQuestion,
        file: &str,
        conversation: &mut Conversation,
    ) -> Question {
        let request = Request {
            opening: question.opening.clone(),
            wants_forks: question.wants_forks,
            most_answer: self.agent.client.models.budget(Role::of(attempt)).longest_answer(),
            temperature: question.temperature,
            ..Request::default()
        };
        let watcher = CodeWatcher::new(file, question.mode != Mode::Whole);
        let enough = match () {
            () if question.opening.is_empty() => Enough::Code(watcher),
            () if self.brief.base.has(file) || self.brief.usage().as_program(file).is_some() => Enough::Block,
            () => Enough::Library,
        };
        let mut sent = Question::new(Purpose::Code, Role::of(attempt), request, enough);
        sent.exchange.tools = question.offer.tools();
        conversation.ask(&question.prompt, &mut sent, self.agent.client.models.budget(Role::of(attempt)));
        sent
    }

    /// Goes on from the first answer, with any further turns that the attempt needs.
    fn finish(&mut self, begun: &mut Begun, answer: Answer, runner: Runner) -> Result<Proposal> {
        let (Begun { attempt, working, pending, question, conversation, sent, .. }, step) = (begun, self.step);
        let mut at_hand = Some((answer, question.mode));
        let (first, mut hypothesis, mut looks, mut asked) = (working.tree.id(), String::new(), 0, Vec::new());
        while let Some(file) = pending.first().cloned().filter(|_| asked.len() < MOST_FILES) {
            let (answer, mode) = match at_hand.take() {
                Some(turn) => turn,
                None => {
                    if self.agent.assist.prefers_fresh() {
                        *conversation = Conversation::default();
                    }
                    let turn = Turn { step, attempt, working, pending, has_history: !conversation.is_empty() };
                    let next = code_prompt::for_turn(self.agent, self.brief, &turn)?;
                    *sent = self.to_send(attempt, &next, &file, conversation);
                    (self.agent.client.ask(sent.clone())?, next.mode)
                }
            };
            conversation.note_answer(&answer);
            let text = match answer {
                Ok(Completion { text, .. }) => text,
                Err(failure) if failure.class == Class::OutputCap => return Ok(Proposal::TooLong),
                Err(failure) => return Ok(Proposal::Unusable(format!("{failure}."))),
            };
            let reply = Reply::read(&text);
            if reply.unclosed.as_ref().is_some_and(|block| block.path.is_some() || reply.actions.is_empty()) {
                return Ok(Proposal::Unusable("its code block was never closed.".to_owned()));
            }
            let (written, results) = match self.act(working, &reply, &file, mode, runner)? {
                Ok(done) => done,
                Err(fault) => return Ok(Proposal::Unusable(fault)),
            };
            if hypothesis.is_empty() && !written.is_empty() {
                hypothesis = one_line(reply.lead.lines().next().unwrap_or_default(), 400);
            }
            if written.is_empty() && !(reply.actions.is_empty() && regex!(r"(?i)\bno changes?\b").is_match(&text)) {
                looks += 1;
                if results.is_empty() || looks > MOST_LOOKING_TURNS {
                    return Ok(Proposal::Unusable(format!("it held no code block for `{file}`.")));
                }
                let order = if looks == MOST_LOOKING_TURNS { NO_MORE_LOOKING } else { "" };
                (sent.heading, sent.request.opening, sent.enough) =
                    (None, String::new(), Enough::Code(CodeWatcher::new(&file, mode != Mode::Whole)));
                conversation.show(&results, order, sent, self.agent.client.models.budget(sent.role));
                at_hand = Some((self.agent.client.ask(sent.clone())?, mode));
                continue;
            }
            asked.push(file.clone());
            pending.retain(|path| *path != file && !written.contains(path));
            let mut lacking: Vec<String> = written.iter().flat_map(|path| lacking_files(&working.tree, path)).collect();
            lacking.retain(|path| !asked.contains(path) && !pending.contains(path) && step.is_planned);
            pending.extend(lacking);
        }
        Ok(if working.tree.id() == first {
            Proposal::Unchanged { can_rewrite: self.choices().can_rewrite }
        } else {
            Proposal::Candidate(Candidate { tree: working.tree.clone(), named: working.named.clone(), hypothesis })
        })
    }

    /// Does what a reply asks. Gives the files that now have content from it, and what its tools showed.
    fn act(
        &mut self,
        working: &mut Working,
        reply: &Reply,
        file: &str,
        mode: Mode,
        runner: Runner,
    ) -> Result<Result<(Vec<String>, String), String>> {
        let (step, brief, hint) = (self.step, self.brief, format!("{} {}", self.step.title, self.step.goal.text));
        let mut cuts = Cuts::asked_in(&format!("{}\n\n{}", step.goal.text, brief.steering.join("\n\n")));
        // Code that this run wrote is not the user's content, and its checks guard it.
        cuts.may_shorten_code |= brief.intent.is_report
            || !brief.base.has(file)
            || step.checks.iter().any(|check| matches!(check, Check::Case(_)));
        let (tree, mut written) =
            match (Target { tree: &working.tree, file, mode, others: &step.files, hint: &hint, cuts: &cuts })
                .apply(&reply.actions)
            {
                Ok(done) => done,
                Err(fault) => return Ok(Err(fault)),
            };
        working.named.extend(written.clone());
        working.tree = tree.clone();
        let results =
            working.use_tools(self.agent, runner, &commands_and_looks(reply, !written.is_empty()), &step.title)?;
        let has_content = |path: &String| working.tree.text(path).is_none_or(|text| !text.trim().is_empty());
        written.extend(working.tree.changed(&tree).into_iter().filter(has_content));
        Ok(Ok((written, results)))
    }
}

fn heading(attempt: &Attempt) -> Event {
    Event::Attempt { number: attempt.number, approach: attempt.approach.name().to_owned() }
}

/// The project's files that `path` refers to and that are yet to be written.
fn lacking_files(tree: &Snapshot, path: &str) -> Vec<String> {
    let local = references::of_file(path, &tree.text(path).unwrap_or_default())
        .into_iter()
        .filter(|reference| reference.is_local);
    let lacking = local.filter(|reference| !reference.candidates.iter().any(|file| tree.has(file)));
    lacking.filter_map(|reference| tree.writable(reference.candidates.first()?).ok()).collect()
}
