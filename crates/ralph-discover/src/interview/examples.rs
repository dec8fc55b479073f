//! Agrees with the user on what "done" means: examples, or checks in a browser.

use ralph_core::{Result, one_line};

use super::page::PageQuestions;
use super::{FIRST_FOLLOW_UP, Interview, PREVIEW};
use crate::Input;
use crate::adviser::ProposedExample;
use crate::answers::ConfirmedExample;
use crate::dialogue::choose_value;
use crate::examples::count_examples;
use crate::words::word_overlap;

const OWN_COMMAND_QUESTION: &str = "A command for an example of your own (Enter for none)";
const OUTPUT_QUESTION: &str =
    "What must it print? (`...` matches anything; a last line `[exit 1]` sets the exit status)";

/// What the user does with an example that the model proposes.
#[derive(Clone, Copy, PartialEq)]
enum ProposalChoice {
    Keep,
    Correct,
    Drop,
}

/// How the entry of one example ended.
enum ExampleEntry {
    Confirmed,
    Skipped,
    WentBack,
}

impl Interview<'_> {
    /// Returns the next position.
    pub(super) fn agree_on_checks(&mut self) -> Result<usize> {
        if self.answers.scenarios.is_empty() {
            self.adviser.split_into_scenarios(&mut self.answers)?;
        }
        // A shell command shows nothing of a web page, so a browser takes the place of examples.
        if self.answers.is_a_web_page {
            if self.ask_about_the_page()? == PageQuestions::WentBack {
                return Ok(self.last_question_before_the_checks());
            }
            if self.answers.may_use_playwright {
                return self.prepare_preview();
            }
        }

        self.dialogue
            .heading("Examples: \"done\" will mean that these pass");
        if self.answers.confirmed_examples.is_empty() {
            for proposal in self.adviser.propose_examples(&self.answers)? {
                self.review_proposal(proposal)?;
            }
        }
        loop {
            match self.enter_example(OWN_COMMAND_QUESTION, "")? {
                ExampleEntry::Confirmed => {}
                ExampleEntry::Skipped => return self.prepare_preview(),
                ExampleEntry::WentBack => return Ok(self.last_question_before_the_checks()),
            }
        }
    }

    /// The last follow-up, or the constraints if there was none.
    fn last_question_before_the_checks(&self) -> usize {
        FIRST_FOLLOW_UP + self.answers.follow_ups.len() - 1
    }

    /// Has the model add what is missing, and returns the position of the preview.
    fn prepare_preview(&mut self) -> Result<usize> {
        self.adviser.add_missing_requirements(&mut self.answers)?;
        if let Some(note) = self.adviser.fallback_note() {
            self.dialogue.say(&note);
        }
        Ok(PREVIEW)
    }

    fn review_proposal(&mut self, proposal: ProposedExample) -> Result<()> {
        let ProposedExample { case, transcript } = proposal;
        self.dialogue.say(&format!("\nFor {case}:\n{transcript}"));
        let menu = [
            ("Yes, keep it", ProposalChoice::Keep),
            ("Correct it", ProposalChoice::Correct),
            ("Drop it", ProposalChoice::Drop),
        ];
        match choose_value(self.dialogue, "Is this right?", &menu, ProposalChoice::Keep)? {
            ProposalChoice::Keep => self.confirm_example(transcript)?,
            ProposalChoice::Correct => {
                self.enter_example("The command", &transcript)?;
            }
            ProposalChoice::Drop => {}
        }
        Ok(())
    }

    /// Asks for a command and its output until they make a valid example, or the user gives up.
    /// `prefill` is a transcript for the user to correct, or empty.
    fn enter_example(&mut self, question: &str, prefill: &str) -> Result<ExampleEntry> {
        let prefill = prefill.trim_start_matches("$ ");
        let (command, output) = prefill.split_once('\n').unwrap_or_default();
        let mut command = command.to_owned();
        let mut output = output.to_owned();
        loop {
            command = match self.dialogue.ask(question, None, &command)? {
                Input::Text(text) => text,
                Input::Back => return Ok(ExampleEntry::WentBack),
                Input::Skip | Input::Done => return Ok(ExampleEntry::Skipped),
            };
            let is_pasted_transcript = count_examples(&command).is_ok_and(|count| count > 0);
            let transcript = if is_pasted_transcript {
                command.clone()
            } else {
                output = match self.dialogue.ask(OUTPUT_QUESTION, None, &output)? {
                    Input::Text(text) => text,
                    Input::Back => continue,
                    Input::Skip | Input::Done => "[exit 0]".to_owned(),
                };
                join_transcript(&command, &output)
            };
            let problem = match count_examples(&transcript) {
                Ok(0) => "That has a <placeholder>; an example needs a real value.".to_owned(),
                Err(error) => format!("That example cannot be read. {}", error.hint),
                Ok(_) => {
                    self.confirm_example(transcript)?;
                    return Ok(ExampleEntry::Confirmed);
                }
            };
            self.dialogue.say(&problem);
        }
    }

    fn confirm_example(&mut self, transcript: String) -> Result<()> {
        let requirement = self.ask_which_requirement(&transcript)?;
        self.answers.confirmed_examples.push(ConfirmedExample {
            transcript,
            requirement,
        });
        self.save_answers()
    }

    /// The position of the requirement that an example shows. `None` if there is nothing to
    /// choose from, or if the user chooses none.
    fn ask_which_requirement(&mut self, transcript: &str) -> Result<Option<usize>> {
        let requirements = self.answers.own_requirements();
        if requirements.len() <= 1 {
            return Ok(None);
        }
        let labels: Vec<String> = requirements.iter().map(|text| one_line(text, 70)).collect();
        let mut menu = Vec::new();
        for (position, label) in labels.iter().enumerate() {
            menu.push((label.as_str(), Some(position)));
        }
        menu.push(("No single one", None));
        let question = "Which requirement does this example show?";
        let default = Some(likeliest_requirement(transcript, &requirements));
        choose_value(self.dialogue, question, &menu, default)
    }
}

/// Further lines of a command get the shell's continuation prompt.
fn join_transcript(command: &str, output: &str) -> String {
    let command = command.trim_start_matches("$ ").replace('\n', "\n> ");
    format!("$ {command}\n{output}")
}

/// The position of the first requirement that shares the most words with `transcript`.
fn likeliest_requirement(transcript: &str, requirements: &[String]) -> usize {
    let mut best_position = 0;
    let mut best_overlap = 0.0;
    for (position, requirement) in requirements.iter().enumerate() {
        let overlap = word_overlap(transcript, requirement);
        if overlap > best_overlap {
            best_position = position;
            best_overlap = overlap;
        }
    }
    best_position
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_requirement_with_the_most_shared_words_is_offered_first() {
        let requirements = ["I add a task", "I list each task", "I list notes"].map(str::to_owned);
        let table = [
            ("$ todo list notes", 2),
            ("$ todo list", 1),
            ("$ todo help", 0),
        ];
        for (transcript, expected) in table {
            let position = likeliest_requirement(transcript, &requirements);
            assert_eq!(position, expected, "{transcript}");
        }
    }

    #[test]
    fn a_command_gets_one_prompt_on_each_line() {
        let table = [
            ("ls", "$ ls\nout"),
            ("$ ls", "$ ls\nout"),
            ("ls |\nsort", "$ ls |\n> sort\nout"),
        ];
        for (command, expected) in table {
            assert_eq!(join_transcript(command, "out"), expected);
        }
    }
}
