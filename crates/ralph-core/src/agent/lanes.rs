//! The conversations on one step. With `--parallel` there are several, and the first to pass wins.

use super::conversation::{Conversation, Feedback, Outcome, Wants};
use super::{Agent, Runner};
use crate::Result;
use crate::workspace::Snapshot;

/// After this many rejections a fresh conversation does better. Without tools a model cannot look into a failure.
const MOST_REJECTIONS: u32 = 8;
const MOST_REJECTIONS_WITHOUT_TOOLS: u32 = 4;

pub(crate) struct Lanes {
    open: Vec<Conversation>,
    /// The one whose submission is being judged.
    waiting: Option<Conversation>,
}

impl Lanes {
    pub(crate) fn new(open: Vec<Conversation>) -> Self {
        Self {
            open,
            waiting: None,
        }
    }

    /// The next outcome of any of them; `None` once all are over.
    pub(crate) fn next(&mut self, agent: &mut Agent, runner: Runner) -> Result<Option<Outcome>> {
        while !self.open.is_empty() {
            for conversation in self
                .open
                .iter_mut()
                .filter(|conversation| conversation.ticket.is_none())
            {
                let question = conversation.question(agent);
                conversation.ticket = Some(agent.client.send(question)?);
            }
            let tickets: Vec<_> = self
                .open
                .iter()
                .filter_map(|conversation| conversation.ticket)
                .collect();
            let (ticket, answer) = agent.client.next_answer(&tickets)?;
            let lane = tickets.iter().position(|one| *one == ticket).unwrap_or(0);
            self.open[lane].ticket = None;
            let outcome = self.open[lane].hear(answer, agent, runner)?;
            let conversation = self.open.remove(lane);
            match outcome {
                None => self.open.push(conversation),
                Some(Outcome::Submitted(_) | Outcome::Asked(_)) => {
                    self.waiting = Some(conversation)
                }
                Some(Outcome::Stalled { .. }) => agent.note_failed(&conversation),
            }
            if outcome.is_some() {
                return Ok(outcome);
            }
        }
        Ok(None)
    }

    /// Work of a conversation that is not over, on which the gate has not ruled.
    pub(crate) fn unjudged(&self) -> Option<&Snapshot> {
        let mut all = self.waiting.iter().chain(&self.open);
        all.find_map(Conversation::unjudged)
    }

    /// Answers the last submission. False if that conversation has had its tries, and is over.
    pub(crate) fn reject(&mut self, agent: &mut Agent, feedback: &Feedback) -> Result<bool> {
        let Some(mut conversation) = self.waiting.take() else {
            return Ok(false);
        };
        conversation.rejections +=
            u32::from(!matches!(feedback.wants, Wants::Test | Wants::Opinion));
        let most = if conversation.has_used_tools {
            MOST_REJECTIONS
        } else {
            MOST_REJECTIONS_WITHOUT_TOOLS
        };
        if conversation.rejections >= most {
            agent.note_failed(&conversation);
            return Ok(false);
        }
        conversation.reject(feedback)?;
        self.open.push(conversation);
        Ok(true)
    }
}
