//! The questions that the model asks about what the answers leave open.

use ralph_core::Result;

use super::{EXAMPLES, FIRST_FOLLOW_UP, Interview};
use crate::Input;

impl Interview<'_> {
    /// Asks the follow-up at `position`, and returns the next position.
    pub(super) fn ask_follow_up(&mut self, position: usize) -> Result<usize> {
        let index = position - FIRST_FOLLOW_UP;
        if index == 0 {
            self.introduce_follow_ups();
        }
        // A user who has gone back gets the same question again, and the model is not asked.
        if index >= self.answers.follow_ups.len() {
            let new_follow_up = self.adviser.propose_follow_up(&self.answers)?;
            self.answers.follow_ups.extend(new_follow_up);
        }
        let Some(follow_up) = self.answers.follow_ups.get_mut(index) else {
            return Ok(EXAMPLES);
        };

        let prefill = if follow_up.took_recommendation() {
            ""
        } else {
            &follow_up.answer
        };
        let recommended = Some(follow_up.recommended.as_str());
        match self
            .dialogue
            .ask(&follow_up.question, recommended, prefill)?
        {
            Input::Back => return Ok(position - 1),
            Input::Done => return Ok(EXAMPLES),
            Input::Skip => follow_up.answer.clear(),
            Input::Text(text) => follow_up.answer = text,
        }
        Ok(position + 1)
    }

    fn introduce_follow_ups(&mut self) {
        self.dialogue
            .heading("A few follow-ups (/skip skips a question, /done skips the rest)");
        let places = self.adviser.related_code(&self.answers);
        if !places.is_empty() {
            let places = places.join(", ");
            self.dialogue
                .say(&format!("The code that this seems to be about: {places}"));
        }
    }
}
