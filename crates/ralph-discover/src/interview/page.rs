//! The questions about a web page: who uses it and on what, how it should look, and whether a browser may check it.

use ralph_core::Result;

use super::Interview;
use crate::Input;
use crate::dialogue::choose_value;

const QUESTIONS: [&str; 2] = [
    "Who uses it, and on what: a phone, a laptop, or both?",
    "How should it look? Name a mood, colours, or an app that you like.",
];

#[derive(PartialEq, Eq)]
pub(super) enum PageQuestions {
    Answered,
    WentBack,
}

impl Interview<'_> {
    pub(super) fn ask_about_the_page(&mut self) -> Result<PageQuestions> {
        self.dialogue.heading("The page");
        let mut position = 0;
        while let Some(question) = QUESTIONS.get(position) {
            let answer = match position {
                0 => &mut self.answers.audience,
                _ => &mut self.answers.look,
            };
            match self.dialogue.ask(question, None, answer)? {
                Input::Back if position == 0 => return Ok(PageQuestions::WentBack),
                Input::Back => {
                    position -= 1;
                    continue;
                }
                Input::Text(text) => *answer = text,
                Input::Skip | Input::Done => answer.clear(),
            }
            self.save_answers()?;
            position += 1;
        }
        self.ask_to_use_playwright()?;
        Ok(PageQuestions::Answered)
    }

    fn ask_to_use_playwright(&mut self) -> Result<()> {
        self.dialogue
            .heading("Checks: \"done\" will mean that a browser has seen each requirement work");
        let question =
            "May the project have Playwright, as a development dependency, for its tests?";
        let menu = [("Yes", true), ("No, I will check the page myself", false)];
        self.answers.may_use_playwright = choose_value(self.dialogue, question, &menu, true)?;
        Ok(())
    }
}
