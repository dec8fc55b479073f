//! The one loop over a model's turns. Plans, tests and code all come from it.

mod turn;

use super::client::Position;
use ralph_guard::Pivot;
use ralph_model::{Class, Purpose, Request};

use super::client::{Answer, Question, Ticket};
use super::fenced::Adapter;
use super::hang_up::Enough;
use super::history::History;
use super::models::Role;
use super::tools::{self, Submitted, Workbench};
use super::{Agent, Rules, Runner};
use crate::Result;
use crate::text::one_line;
use crate::work::Candidate;
use crate::workspace::Snapshot;

const MOST_TURNS: u32 = 150;
/// A conversation has stalled after this many turns in a row in which nothing worked.
const MOST_WASTED_TURNS: u32 = 4;

/// What a conversation is for.
pub(super) struct Task {
    pub purpose: Purpose,
    pub role: Role,
    pub temperature: f64,
    pub has_tools: bool,
    pub prompt: String,
    pub start: Snapshot,
    /// `None` for a question, whose answer is the text of a reply.
    pub adapter: Option<Adapter>,
    /// Set for a second reading.
    pub checks: Option<ChecksWanted>,
    /// Those that the prompt does not give. They come with the first result that bears on their folder.
    pub rules: Option<Rules>,
}

/// A reply that is a file of checks. Its whole cases count even if it is cut off.
pub(super) struct ChecksWanted {
    pub enough: Enough,
    pub most_tokens: usize,
}

impl Task {
    pub(super) fn question(
        purpose: Purpose,
        role: Role,
        has_tools: bool,
        prompt: String,
        start: Snapshot,
    ) -> Self {
        Self {
            purpose,
            role,
            temperature: 0.2,
            has_tools,
            prompt,
            start,
            adapter: None,
            checks: None,
            rules: None,
        }
    }
}

pub(crate) enum Outcome {
    Submitted(Candidate),
    /// The model cannot go on. The candidate's summary is its question for the user.
    Asked(Candidate),
    /// The conversation is over, with these files. It counts as `failures` failed attempts.
    Stalled {
        reason: String,
        tree: Snapshot,
        failures: u32,
    },
}

/// Why a submission was not taken.
pub(crate) struct Feedback {
    pub text: String,
    /// All that the failing check printed.
    pub output: String,
    pub wants: Wants,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wants {
    Code,
    /// Other code, since this broke a rule.
    OtherCode,
    /// Code, unless the model holds that it is right.
    Opinion,
    Test,
}

/// What came of one reply.
enum Turn {
    Useful,
    /// Words without a call, which got the reminder.
    Narrated,
    Wasted(String),
    Submitted(Submitted),
}

pub(crate) struct Conversation {
    task: Task,
    /// As a server takes them.
    tools: Vec<serde_json::Value>,
    history: History,
    bench: Workbench,
    pivot: Pivot,
    /// The rules that the model has not been given, or can no longer see.
    rules: Option<Rules>,
    /// The words that got the reminder, if there has been no call since.
    reminded: Option<String>,
    /// The tree as it was at the last submission.
    judged: Snapshot,
    /// Which of the last reply's calls were a `submit` or an `ask`.
    submits: Vec<usize>,
    turns: u32,
    wasted: u32,
    pub(super) rejections: u32,
    /// Whether a native call has changed a file.
    pub(super) has_used_tools: bool,
    /// Its request, while that is out.
    pub(super) ticket: Option<Ticket>,
}

impl Conversation {
    pub(super) fn new(agent: &Agent, mut task: Task) -> Result<Self> {
        let mut bench = Workbench::new(task.start.clone(), agent.client.models.budget(task.role));
        bench.seen.add(&task.prompt);
        bench.may_ask = task.purpose == Purpose::Code;
        let mut prompt = std::mem::take(&mut task.prompt);
        if let Some(adapter) = task.adapter.as_mut().filter(|_| !task.has_tools) {
            prompt = format!("{prompt}\n\n{}", adapter.instruction(&mut bench)?);
        }
        Ok(Self {
            judged: task.start.clone(),
            tools: if task.has_tools {
                tools::definitions(agent.has_browser)
            } else {
                Vec::new()
            },
            rules: task.rules.clone(),
            reminded: None,
            task,
            history: History::new(prompt),
            bench,
            pivot: Pivot::default(),
            submits: Vec::new(),
            turns: 0,
            wasted: 0,
            rejections: 0,
            has_used_tools: false,
            ticket: None,
        })
    }

    pub(super) fn has_tools(&self) -> bool {
        self.task.has_tools
    }

    /// The candidate, if it has changed since the conversation began or was last rejected.
    pub(super) fn unjudged(&self) -> Option<&Snapshot> {
        (self.bench.tree.id() != self.judged.id()).then_some(&self.bench.tree)
    }

    /// The text of the model's last reply.
    pub(super) fn last_words(&self) -> &str {
        self.history.last_words()
    }

    /// Goes on until the model submits or stalls.
    pub(crate) fn run(&mut self, agent: &mut Agent, runner: Runner) -> Result<Outcome> {
        loop {
            let answer = agent.client.ask(self.question(agent))?;
            if let Some(outcome) = self.hear(answer, agent, runner)? {
                return Ok(outcome);
            }
        }
    }

    /// The next request, cut to fit the window.
    pub(super) fn question(&mut self, agent: &Agent) -> Question {
        let budget = agent.client.models.budget(self.task.role);
        self.bench.budget = budget;
        let changed = one_line(&self.bench.tree.changed(&self.task.start).join(", "), 300);
        let gap = format!(
            "[Your first turns are no longer shown. The files that you have changed: {changed}]"
        );
        let room = agent
            .allowance_beside(self.task.role, budget.code_room(), self.task.has_tools)
            .left;
        let was_cut = self.history.fit(budget, room, &gap);
        if was_cut {
            self.pivot.note_cut();
            self.rules.clone_from(&self.task.rules);
        }
        let adapter = self.task.adapter.as_ref().filter(|_| !self.task.has_tools);
        let checks = self.task.checks.as_ref();
        let request = Request {
            purpose: adapter.map_or(self.task.purpose, Adapter::purpose),
            messages: self.history.messages(),
            tools: self.tools.clone(),
            most_answer: budget
                .longest_answer()
                .min(checks.map_or(usize::MAX, |checks| checks.most_tokens)),
            temperature: self.task.temperature,
            ..Request::default()
        };
        let enough = match (adapter, checks) {
            _ if self.task.has_tools => Enough::Never,
            (Some(adapter), _) => adapter.enough(),
            (None, Some(checks)) => checks.enough.clone(),
            (None, None) => Enough::Never,
        };
        Question {
            position: if was_cut {
                Position::AfterCut
            } else {
                Position::InConversation
            },
            role: self.task.role,
            request,
            enough,
            takes_a_cut_reply: checks.is_some(),
        }
    }

    /// Acts on the answer to the last question. `None` if the conversation simply goes on.
    pub(super) fn hear(
        &mut self,
        answer: Answer,
        agent: &mut Agent,
        runner: Runner,
    ) -> Result<Option<Outcome>> {
        let outcome = self.act_on(answer, agent, runner)?;
        if outcome.is_some() {
            // Another run can write while this one's checks run.
            agent.client.slots.release();
        }
        Ok(outcome)
    }

    fn act_on(
        &mut self,
        answer: Answer,
        agent: &mut Agent,
        runner: Runner,
    ) -> Result<Option<Outcome>> {
        self.turns += 1;
        self.submits.clear();
        let turn = match answer {
            Ok(completion) => self.take(completion.reply, agent, runner)?,
            Err(failure) if failure.class == Class::NoTools => {
                return Ok(Some(self.stalled(failure.to_string())));
            }
            Err(failure) => self.take_failure(&failure, agent),
        };
        match turn {
            Turn::Submitted(Submitted::Work(summary)) => {
                return Ok(Some(Outcome::Submitted(self.candidate(summary))));
            }
            Turn::Submitted(Submitted::Question(question)) => {
                return Ok(Some(Outcome::Asked(self.candidate(question))));
            }
            Turn::Useful => self.wasted = 0,
            Turn::Narrated => {}
            Turn::Wasted(reason) => {
                self.wasted += 1;
                self.warm_up();
                if self.wasted >= MOST_WASTED_TURNS
                    && self.has_used_tools
                    && self.bench.tree.id() != self.judged.id()
                {
                    // The work may be right, though the model never submits it.
                    return Ok(Some(Outcome::Submitted(self.candidate(String::new()))));
                }
                if self.wasted >= MOST_WASTED_TURNS {
                    return Ok(Some(self.stalled(reason)));
                }
            }
        }
        Ok((self.turns >= MOST_TURNS)
            .then(|| self.stalled(format!("It reached its limit of {MOST_TURNS} turns."))))
    }

    /// Tells the model why its submission was not taken, and the conversation goes on.
    pub(crate) fn reject(&mut self, feedback: &Feedback) -> Result<()> {
        self.wasted = 0;
        self.warm_up();
        let mut text = self.bench.shortened(&feedback.text);
        if self.task.has_tools && feedback.output.len() > 2 * feedback.text.len() {
            text += &format!("\n[{}]", self.bench.keep_output(&feedback.output, 1));
        }
        // Without tools a model has no way to take a change back.
        if feedback.wants == Wants::OtherCode && !self.task.has_tools {
            self.bench.tree = self.judged.clone();
            text += "\nYour last change was undone.";
        }
        if let Some(adapter) = &mut self.task.adapter {
            adapter.after(feedback, &self.bench.tree);
            if !self.task.has_tools {
                text = format!("{text}\n\n{}", adapter.instruction(&mut self.bench)?);
            }
        }
        if self.task.has_tools
            && feedback.wants == Wants::Code
            && self.bench.tree.id() == self.task.start.id()
        {
            text = format!(
                "{text}\n\nYou have not changed any file yet.{}",
                self.other_way_to_answer()?
            );
        }
        self.judged = self.bench.tree.clone();
        if self.submits.is_empty() {
            self.submits.push(0);
        }
        for position in std::mem::take(&mut self.submits) {
            self.history.answer(position, text.clone());
        }
        Ok(())
    }

    /// At temperature 0 a model that has failed once tends to say the same again.
    fn warm_up(&mut self) {
        self.task.temperature = self.task.temperature.max(0.7);
    }

    fn candidate(&self, summary: String) -> Candidate {
        Candidate {
            tree: self.bench.tree.clone(),
            summary,
        }
    }

    fn stalled(&self, reason: String) -> Outcome {
        Outcome::Stalled {
            reason,
            tree: self.bench.tree.clone(),
            failures: self.wasted.max(1),
        }
    }
}
