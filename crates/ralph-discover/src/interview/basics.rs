//! The four fixed questions: the idea, the problem, the experience and the constraints.

use ralph_core::Result;

use super::{CONSTRAINTS, EXPERIENCE, IDEA, Interview, PROBLEM};
use crate::Input;
use crate::dialogue::choose_value;

/// An idea with one of these words is taken to describe a bug.
const BUG_WORDS: [&str; 10] = [
    "fix",
    "bug",
    "crash",
    "crashes",
    "broken",
    "breaks",
    "wrong",
    "fails",
    "hangs",
    "regression",
];

impl Interview<'_> {
    /// Asks the question at `position`, and returns the next position.
    pub(super) fn ask_basic_question(&mut self, position: usize) -> Result<usize> {
        let (heading, question) = self.heading_and_question(position);
        let answer = match position {
            IDEA => &mut self.answers.idea,
            PROBLEM => &mut self.answers.problem,
            EXPERIENCE => &mut self.answers.experience,
            _ => &mut self.answers.constraints,
        };
        self.dialogue.heading(heading);
        match self.dialogue.ask(question, None, answer)? {
            Input::Back => return Ok(position.saturating_sub(1)),
            Input::Text(text) => *answer = text,
            Input::Skip | Input::Done => answer.clear(),
        }

        // The scenarios were derived from the earlier answers, so they are now stale.
        self.answers.scenarios.clear();
        self.answers.is_revised = false;

        if position == CONSTRAINTS {
            self.confirm_stack()?;
        }
        if self.answers.is_empty() {
            // Nothing says yet what to build.
            return Ok(IDEA);
        }
        Ok(position + 1)
    }

    fn heading_and_question(&self, position: usize) -> (&'static str, &'static str) {
        let has_code = self.survey.language.is_some();
        let is_a_bug = has_code && sounds_like_a_bug(&self.answers.idea);
        match position {
            IDEA => ("The idea", "What do you want to build?"),
            PROBLEM if is_a_bug => (
                "1/3 The fault",
                "What happens, and which command or call shows it?",
            ),
            PROBLEM => ("1/3 The problem", "Who has it, and what hurts?"),
            EXPERIENCE if is_a_bug => ("2/3 The right result", "What should happen instead?"),
            EXPERIENCE => (
                "2/3 The experience",
                "What do they do, and what do they see?",
            ),
            _ => (
                "3/3 The constraints",
                "Any stack, limits, or things out of scope?",
            ),
        }
    }

    /// In a project that has code, offers to make its language and test runner a constraint.
    fn confirm_stack(&mut self) -> Result<()> {
        let Some(language) = &self.survey.language else {
            return Ok(());
        };
        let tests = match &self.survey.test_runner {
            Some(runner) => format!("tests by {runner}"),
            None => "no tests".to_owned(),
        };
        let layout = self.survey.layout.join(", ");
        let question =
            format!("This project has {language}, {tests}, and code in {layout}. Keep to that?");
        let menu = [("Yes", true), ("No", false)];
        if choose_value(self.dialogue, &question, &menu, true)? {
            self.answers.add_stack_constraint(&self.survey);
        }
        Ok(())
    }
}

/// This is a guess, so it only chooses the wording of two questions.
fn sounds_like_a_bug(idea: &str) -> bool {
    idea.to_lowercase()
        .split(|letter: char| !letter.is_alphabetic())
        .any(|word| BUG_WORDS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::sounds_like_a_bug;

    #[test]
    fn only_a_whole_word_suggests_a_bug() {
        let table = [
            ("Fix the login", true),
            ("it crashes!", true),
            ("add a prefix option", false),
            ("a debugger", false),
        ];
        for (idea, expected) in table {
            assert_eq!(sounds_like_a_bug(idea), expected, "{idea}");
        }
    }
}
