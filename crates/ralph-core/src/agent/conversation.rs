//! Within a step the conversation only grows, so the server's cache holds and what was read stays read.

use ralph_model::{Budget, Turn};

use super::allowance::Allowance;
use super::client::{Answer, Question};
use super::prompt::Prompt;

const ELIDED: &str = "[This output is no longer shown.]";

#[derive(Clone, Default)]
pub(super) struct Conversation {
    /// The last has no answer while its question is out.
    turns: Vec<Turn>,
}

impl Conversation {
    pub(super) fn is_empty(&self) -> bool {
        self.turns.is_empty()
    }

    /// Makes `question` the next turn, with those parts of `prompt` that the model has not been shown.
    pub(super) fn ask(&mut self, prompt: &Prompt, question: &mut Question, budget: Budget) {
        let is_new = |part: &&String| {
            !self.turns.iter().flat_map(|turn| [&turn.asked, &turn.answer]).any(|said| said.contains(part.trim_end()))
        };
        let mut asked =
            Prompt { shown: prompt.shown.iter().filter(is_new).cloned().collect(), task: prompt.task.clone() }.text();
        // The whole prompt was made to fit by itself.
        if !self.make_room(&asked, question, budget).fits(&asked) {
            (self.turns, asked) = (Vec::new(), prompt.text());
        }
        self.push(Turn { asked, ..Turn::default() }, question);
    }

    /// Makes `question` the next turn, which gives the model what it asked to see, and then any `order`.
    pub(super) fn show(&mut self, results: &str, order: &str, question: &mut Question, budget: Budget) {
        let most = budget.window() / 3;
        let results = Allowance::new(budget, 0).take_start(results, most);
        let mut left = self.make_room(&results, question, budget);
        left.spend(order);
        let asked = format!("{}\n\n{order}", left.take_start(&results, most)).trim_end().to_owned();
        self.push(Turn { asked, is_result: true, answer: String::new() }, question);
    }

    pub(super) fn note_answer(&mut self, answer: &Answer) {
        let text = answer.as_ref().map_or("[This reply broke off.]", |reply| ralph_guard::strip_thinking(&reply.text));
        self.turns.last_mut().into_iter().for_each(|turn| text.clone_into(&mut turn.answer));
    }

    /// Elides the oldest outputs until `text` fits, and gives the tokens that are then left.
    fn make_room(&mut self, text: &str, question: &mut Question, budget: Budget) -> Allowance {
        loop {
            question.exchange.history.clone_from(&self.turns);
            let mut left = Allowance::new(budget, question.request.most_answer.min(budget.code_room()));
            left.spend(&question.exchange.text());
            match self.turns.iter_mut().find(|turn| turn.is_result && turn.asked != ELIDED).filter(|_| !left.fits(text))
            {
                Some(oldest) => ELIDED.clone_into(&mut oldest.asked),
                None => return left,
            }
        }
    }

    fn push(&mut self, turn: Turn, question: &mut Question) {
        (question.exchange.history, question.exchange.is_result) = (self.turns.clone(), turn.is_result);
        question.request.prompt.clone_from(&turn.asked);
        self.turns.push(turn);
    }
}
