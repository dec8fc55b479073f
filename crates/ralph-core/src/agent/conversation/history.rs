//! The messages of a conversation.
//!
//! Messages are only added, so that the server's cache stays valid. Old turns are cut only when the window is full.

use ralph_model::{Budget, Message, Reply};
use serde_json::json;

use crate::agent::context::Allowance;

const REMOVED_RESULT: &str = "[This result is no longer shown.]";

/// A reply, and what the model is told in return.
#[derive(Clone)]
struct Exchange {
    reply: Reply,
    /// One for each call. A reply without calls gets one message.
    answers: Vec<String>,
}

impl Exchange {
    fn messages(&self) -> Vec<Message> {
        let mut messages = vec![Message::Assistant(self.reply.clone())];
        if self.reply.calls.is_empty() {
            messages.push(Message::User(self.answers.join("\n\n").trim().to_owned()));
        }
        for (call, result) in self.reply.calls.iter().zip(&self.answers) {
            messages.push(Message::Tool {
                id: call.id.clone(),
                name: call.name.clone(),
                result: result.clone(),
            });
        }
        messages
    }

    fn size(&self, budget: Budget) -> usize {
        self.messages()
            .iter()
            .map(|message| budget.estimate_tokens(&message.text()))
            .sum()
    }

    /// Removes the model's thinking, and each result that is much longer than the placeholder that replaces it.
    fn remove_long_results(&mut self) {
        self.reply.thinking.clear();
        for answer in &mut self.answers {
            if answer.len() > 4 * REMOVED_RESULT.len() {
                REMOVED_RESULT.clone_into(answer);
            }
        }
    }
}

/// The task, and the turns since.
///
/// Strict chat templates demand that each call has one result, and that no user message follows a result.
#[derive(Clone)]
pub(super) struct History {
    task: String,
    /// The note that follows the task once turns have been cut.
    gap: String,
    turns: Vec<Exchange>,
    /// How many calls have been made. Their ids come from this count.
    calls: usize,
    /// The positions of the last reply's `submit` and `ask` calls. Their result is the gate's answer.
    awaiting_judgement: Vec<usize>,
}

impl History {
    pub(super) fn new(task: String) -> Self {
        Self {
            task,
            gap: String::new(),
            turns: Vec::new(),
            calls: 0,
            awaiting_judgement: Vec::new(),
        }
    }

    pub(super) fn messages(&self) -> Vec<Message> {
        let task = Message::User(format!("{}{}", self.task, self.gap));
        [task]
            .into_iter()
            .chain(self.turns.iter().flat_map(Exchange::messages))
            .collect()
    }

    pub(super) fn last_reply(&self) -> &str {
        self.turns.last().map_or("", |turn| &turn.reply.text)
    }

    /// Whether the model has been told anything about its last reply.
    pub(super) fn has_answered(&self) -> bool {
        self.turns
            .last()
            .is_some_and(|turn| !turn.answers.is_empty())
    }

    pub(super) fn begin_turn(&mut self, mut reply: Reply) {
        for call in &mut reply.calls {
            self.calls += 1;
            // Mistral's templates take only ids of nine letters and digits.
            call.id = format!("call{:05}", self.calls);
        }
        let answers = vec!["Not made yet.".to_owned(); reply.calls.len()];
        self.turns.push(Exchange { reply, answers });
        self.awaiting_judgement.clear();
    }

    /// Leaves the result of the call at `position` to [`Self::answer_submission`].
    pub(super) fn await_judgement(&mut self, position: usize) {
        self.awaiting_judgement.push(position);
    }

    /// Makes `text` the result of each `submit` in the last reply. If there was none, it answers the reply as a whole.
    pub(super) fn answer_submission(&mut self, text: &str) {
        if self.awaiting_judgement.is_empty() {
            self.answer_reply(text.to_owned());
        }
        for position in std::mem::take(&mut self.awaiting_judgement) {
            self.answer_call(position, text.to_owned());
        }
    }

    /// Adds to the message that answers a reply without calls.
    pub(super) fn answer_reply(&mut self, text: String) {
        self.answer_call(0, text);
    }

    /// Gives the result of the last reply's call at `position`. To a reply without calls, it adds to the message.
    pub(super) fn answer_call(&mut self, position: usize, text: String) {
        let Some(turn) = self.turns.last_mut() else {
            return;
        };
        match turn.answers.get_mut(position) {
            Some(result) if !turn.reply.calls.is_empty() => *result = text,
            _ => turn.answers.push(text),
        }
    }

    /// Cuts old turns until the messages take at most `room` tokens. Returns whether anything was cut.
    /// A cut invalidates the server's cache. So it frees half of the room for turns, to put off the next cut.
    pub(super) fn fit(&mut self, budget: Budget, room: usize, gap: &str) -> bool {
        let room =
            room.saturating_sub(budget.estimate_tokens(&self.task) + budget.estimate_tokens(gap));
        if self.size_of_turns(budget) <= room {
            return false;
        }
        let last = self.turns.len() - 1;
        for at in 0..last {
            if self.size_of_turns(budget) <= room / 2 {
                break;
            }
            self.turns[at].remove_long_results();
        }
        while self.turns.len() > 1 && self.size_of_turns(budget) > room / 2 {
            self.turns.remove(0);
            self.gap = format!("\n\n{gap}");
        }
        if self.size_of_turns(budget) > room {
            self.shorten_last_turn(budget, room);
        }
        true
    }

    fn size_of_turns(&self, budget: Budget) -> usize {
        self.turns.iter().map(|turn| turn.size(budget)).sum()
    }

    /// For a last turn that is too long by itself. Its results matter more than the model's own words.
    fn shorten_last_turn(&mut self, budget: Budget, room: usize) {
        let Some(turn) = self.turns.last_mut() else {
            return;
        };
        turn.reply.thinking.clear();
        turn.reply.text = "[This reply is no longer shown.]".to_owned();
        for call in &mut turn.reply.calls {
            if call.arguments.to_string().len() > 200 {
                call.arguments = json!({});
            }
        }
        let without_results = Exchange {
            reply: turn.reply.clone(),
            answers: vec![String::new(); turn.answers.len()],
        };
        let mut left = Allowance::new(budget, 0)
            .share(room.saturating_sub(without_results.size(budget) + 8 * turn.answers.len()));
        // The last result says what to do next, so it gets its tokens first.
        for answer in turn.answers.iter_mut().rev() {
            *answer = left.take_start(answer, usize::MAX);
        }
        if turn.size(budget) > room {
            self.turns.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use ralph_model::ToolCall;

    use super::*;

    /// Each call is followed by its own result, and a user's message only follows a reply without calls.
    fn is_strict(messages: &[Message]) -> bool {
        let mut open: Vec<&str> = Vec::new();
        let mut awaits_user = true;
        messages.iter().all(|message| match message {
            Message::User(_) => std::mem::take(&mut awaits_user),
            Message::Tool { id, .. } => open.pop() == Some(id),
            Message::Assistant(reply) => {
                let is_due = open.is_empty() && !awaits_user;
                open = reply
                    .calls
                    .iter()
                    .rev()
                    .map(|call| call.id.as_str())
                    .collect();
                awaits_user = open.is_empty();
                is_due
            }
        }) && open.is_empty()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, ..crate::seeded(10) })]

        #[test]
        fn a_hundred_turns_fit_keep_the_task_and_only_grow_between_cuts(
            turns in prop::collection::vec((0..4_usize, 0..900_usize, 0..900_usize), 100),
        ) {
            let budget = Budget::new(8192);
            let mut history = History::new("The task. ".repeat(300));
            let mut before = history.messages();
            for (calls, said, told) in turns {
                let call = ToolCall { arguments: json!({ "a": "word ".repeat(said) }), ..ToolCall::default() };
                history.begin_turn(Reply { text: "word ".repeat(said), thinking: String::new(), calls: vec![call; calls] });
                for position in 0..calls.max(1) {
                    history.answer_call(position, "a line\n".repeat(told));
                }
                let was_cut = history.fit(budget, 5000, "Some turns are left out.");
                let messages = history.messages();
                prop_assert!(messages.iter().map(|message| budget.estimate_tokens(&message.text())).sum::<usize>() <= 5020);
                prop_assert!(messages[0].text().starts_with(&history.task) && is_strict(&messages));
                prop_assert!(was_cut || messages.starts_with(&before));
                before = messages;
            }
        }
    }
}
