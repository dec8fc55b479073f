//! The order of the questions. Each part of the interview has a file of its own.
//!
//! The answers are saved after every question, so that a stopped interview can resume.

mod basics;
mod examples;
mod follow_ups;
mod page;
mod preview;

use std::path::PathBuf;

use ralph_core::{Result, Survey};

use crate::{Adviser, Answers, Dialogue};

const MAX_FOLLOW_UPS: usize = 5;

// The positions in the interview. Saved answers hold these numbers, so they must not change.
const IDEA: usize = 0;
const PROBLEM: usize = 1;
const EXPERIENCE: usize = 2;
const CONSTRAINTS: usize = 3;
const FIRST_FOLLOW_UP: usize = 4;
const EXAMPLES: usize = FIRST_FOLLOW_UP + MAX_FOLLOW_UPS;
const PREVIEW: usize = EXAMPLES + 1;

/// An interview that is about to begin, or to go on from saved answers.
pub struct Interview<'a> {
    pub dialogue: &'a mut dyn Dialogue,
    pub adviser: Adviser<'a>,
    /// The language, tests and layout that the project already has.
    pub survey: Survey,
    pub answers: Answers,
    /// The file in which the answers are saved.
    pub answers_path: PathBuf,
}

/// How an interview ended.
pub struct Outcome {
    /// The text that the user accepted.
    pub intent: String,
    /// Whether the user wants the run to start at once.
    pub start_now: bool,
}

impl Interview<'_> {
    /// Asks questions until the user accepts an intent.
    pub fn conduct(mut self) -> Result<Outcome> {
        self.dialogue.say(
            "Enter alone skips a question, or takes its recommended answer. Type /back to go back.",
        );
        // The idea may have come from the command line.
        if self.answers.position == IDEA && !self.answers.idea.is_empty() {
            self.answers.position = PROBLEM;
        }
        loop {
            if !self.answers.is_empty() {
                self.save_answers()?;
            }
            // Each part returns the position to go to next.
            let position = self.answers.position;
            self.answers.position = match position {
                IDEA..=CONSTRAINTS => self.ask_basic_question(position)?,
                FIRST_FOLLOW_UP..EXAMPLES => self.ask_follow_up(position)?,
                EXAMPLES => self.agree_on_checks()?,
                PREVIEW.. => match self.preview()? {
                    Some(outcome) => return Ok(outcome),
                    None => EXAMPLES,
                },
            };
        }
    }

    fn save_answers(&self) -> Result<()> {
        self.answers.save(&self.answers_path)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use ralph_core::{Error, ErrorKind};

    use super::*;
    use crate::Input;

    /// A user who types or chooses these inputs in order, and then presses Ctrl-C.
    struct ScriptedUser(VecDeque<&'static str>);

    impl ScriptedUser {
        fn next_input(&mut self) -> Result<&'static str> {
            let input = self.0.pop_front();
            input.ok_or_else(|| Error::new(ErrorKind::Stopped, "stopped", ""))
        }
    }

    impl Dialogue for ScriptedUser {
        fn say(&mut self, _text: &str) {}

        fn heading(&mut self, _text: &str) {}

        fn ask(&mut self, _question: &str, _: Option<&str>, _prefill: &str) -> Result<Input> {
            Ok(match self.next_input()? {
                "" => Input::Skip,
                "/back" => Input::Back,
                text => Input::Text(text.to_owned()),
            })
        }

        fn choose(&mut self, _question: &str, choices: &[&str], _default: usize) -> Result<usize> {
            let input = self.next_input()?;
            let position = choices.iter().position(|choice| *choice == input);
            Ok(position.unwrap_or_else(|| panic!("{input:?} is not in {choices:?}")))
        }

        fn edit(&mut self, _text: &str) -> Result<Option<String>> {
            Ok(Some(self.next_input()?.to_owned()))
        }
    }

    /// Conducts an interview with a useless model. Returns the outcome and the saved answers.
    fn conduct(position: usize, inputs: &[&'static str]) -> (Option<Outcome>, Answers) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("answers.json");
        let interview = Interview {
            dialogue: &mut ScriptedUser(inputs.iter().copied().collect()),
            adviser: Adviser::new(Box::new(|_, _| Ok(None))),
            survey: Survey::default(),
            answers: Answers {
                idea: "A greeter".to_owned(),
                experience: "- It greets\n- It waves".to_owned(),
                position,
                ..Answers::default()
            },
            answers_path: path.clone(),
        };
        let outcome = interview.conduct().ok();
        (outcome, Answers::load_saved(&path).unwrap())
    }

    #[test]
    fn a_stopped_interview_has_saved_its_position() {
        let table: [(usize, &[&str], usize); 7] = [
            (IDEA, &[], PROBLEM),
            (PROBLEM, &["Guests"], EXPERIENCE),
            (PROBLEM, &["/back", "/back"], IDEA),
            (CONSTRAINTS, &[""], EXAMPLES),
            (EXAMPLES, &["/back"], CONSTRAINTS),
            (EXAMPLES, &[""], PREVIEW),
            (PREVIEW, &["Go back"], EXAMPLES),
        ];
        for (start, inputs, expected) in table {
            let (_, saved) = conduct(start, inputs);
            assert_eq!(saved.position, expected, "{start}, {inputs:?}");
        }
    }

    #[test]
    fn an_example_is_typed_in_two_parts_or_pasted_whole() {
        let table: [(&[&str], &str); 4] = [
            (&["wave", "o/", "It waves"], "$ wave\no/"),
            (&["wave", "", "It waves"], "$ wave\n[exit 0]"),
            (&["wav", "/back", "wave", "o/", "It waves"], "$ wave\no/"),
            (&["$ wave\no/", "It waves"], "$ wave\no/"),
        ];
        for (inputs, expected) in table {
            let (_, saved) = conduct(EXAMPLES, inputs);
            assert_eq!(saved.confirmed_examples[0].transcript, expected);
            assert_eq!(saved.confirmed_examples[0].requirement, Some(1));
        }
    }

    #[test]
    fn the_preview_ends_with_the_intent_that_the_user_accepts() {
        let add_my_words = "Add my words as a requirement";
        // The inputs, a part of the intent, and whether the run starts.
        let table: [(&[&str], &str, bool); 4] = [
            (&["Accept"], "- It waves\n", false),
            (&["Accept and start the run"], "- It waves\n", true),
            (
                &["Edit in $EDITOR", "It bows.", "Accept"],
                "It bows.",
                false,
            ),
            (
                &["Revise by comment", "It nods", add_my_words, "Accept"],
                "- It nods\n",
                false,
            ),
        ];
        for (inputs, part, start_now) in table {
            let outcome = conduct(PREVIEW, inputs).0.unwrap();
            assert!(outcome.intent.contains(part), "{}", outcome.intent);
            assert_eq!(outcome.start_now, start_now, "{inputs:?}");
        }
    }
}
