//! The order of the questions. Every answer is kept on disk as soon as it is given.

use std::path::PathBuf;

use ralph_core::{Result, Survey, one_line};

use crate::adviser::overlap;
use crate::answers::Confirmed;
use crate::synthesis::{check_examples, own_requirements, parse};
use crate::{Adviser, Answers, synthesize, uncovered};

const MOST_FOLLOW_UPS: usize = 5;
/// Positions in the interview. The four before the follow-ups are the idea and the three phases.
const FIRST_FOLLOW_UP: usize = 4;
const EXAMPLES: usize = FIRST_FOLLOW_UP + MOST_FOLLOW_UPS;
const PREVIEW: usize = EXAMPLES + 1;

pub enum Said {
    Text(String),
    Skip,
    Back,
    /// No more questions of this kind.
    Done,
}

/// The person at the terminal. An error of the kind `Stopped` is Ctrl-C.
pub trait Dialogue {
    fn say(&mut self, text: &str);
    fn heading(&mut self, text: &str);
    /// Enter alone gives `recommended`; `draft` is there to be edited.
    fn ask(&mut self, question: &str, recommended: Option<&str>, draft: &str) -> Result<Said>;
    fn choose(&mut self, question: &str, choices: &[&str], default: usize) -> Result<usize>;
    /// `None` if the editor was left without saving.
    fn edit(&mut self, text: &str) -> Result<Option<String>>;
}

pub struct Outcome {
    pub intent: String,
    pub start_now: bool,
}

pub struct Interview<'a> {
    pub dialogue: &'a mut dyn Dialogue,
    pub adviser: Adviser<'a>,
    pub survey: Survey,
    pub answers: Answers,
    pub kept_at: PathBuf,
}

impl Answers {
    /// Fills in the stack from what the project already is, unless the user has named it.
    pub fn note_survey(&mut self, survey: &Survey) {
        let Some(language) = survey.language.as_ref().filter(|language| {
            !self
                .constraints
                .to_lowercase()
                .contains(&language.to_lowercase())
        }) else {
            return;
        };
        let tests = survey
            .test_runner
            .as_ref()
            .map(|runner| format!(", tested with {runner}"))
            .unwrap_or_default();
        self.constraints = format!(
            "The project is in {language}{tests}.\n{}",
            self.constraints.trim()
        )
        .trim()
        .to_owned();
    }
}

/// Chooses the wording of two questions, and nothing else.
fn sounds_like_a_bug(idea: &str) -> bool {
    let signs = [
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
    idea.to_lowercase()
        .split(|c: char| !c.is_alphabetic())
        .any(|word| signs.contains(&word))
}

impl Interview<'_> {
    pub fn conduct(mut self) -> Result<Outcome> {
        self.dialogue.say(
            "Enter alone skips a question, or takes its recommended answer. Type /back to go back.",
        );
        if self.answers.position == 0 && !self.answers.idea.is_empty() {
            self.answers.position = 1;
        }
        loop {
            if !self.answers.is_empty() {
                self.answers.keep_at(&self.kept_at)?;
            }
            self.answers.position = match self.answers.position {
                position @ ..FIRST_FOLLOW_UP => self.phase(position)?,
                position @ FIRST_FOLLOW_UP..EXAMPLES => self.follow_up(position)?,
                EXAMPLES => self.examples()?,
                _ => match self.preview()? {
                    Some(outcome) => return Ok(outcome),
                    None => self.answers.position,
                },
            };
        }
    }

    fn phase(&mut self, position: usize) -> Result<usize> {
        let answers = &mut self.answers;
        let is_a_bug = self.survey.language.is_some() && sounds_like_a_bug(&answers.idea);
        let (heading, question, answer) = match position {
            0 => ("The idea", "What do you want to build?", &mut answers.idea),
            1 if is_a_bug => (
                "1/3 The fault",
                "What happens, and which command or call shows it?",
                &mut answers.problem,
            ),
            2 if is_a_bug => (
                "2/3 The right result",
                "What should happen instead?",
                &mut answers.experience,
            ),
            1 => (
                "1/3 The problem",
                "Who has it, and what hurts?",
                &mut answers.problem,
            ),
            2 => (
                "2/3 The experience",
                "What do they do, and what do they see?",
                &mut answers.experience,
            ),
            _ => (
                "3/3 The constraints",
                "Any stack, limits, or things out of scope?",
                &mut answers.constraints,
            ),
        };
        self.dialogue.heading(heading);
        match self.dialogue.ask(question, None, answer)? {
            Said::Back => return Ok(position.saturating_sub(1)),
            Said::Text(text) => *answer = text,
            Said::Skip | Said::Done => answer.clear(),
        }
        self.answers.scenarios.clear();
        self.answers.is_revised = false;
        if let Some(language) = self
            .survey
            .language
            .as_ref()
            .filter(|_| position == FIRST_FOLLOW_UP - 1)
        {
            let tests = self.survey.test_runner.as_ref().map_or_else(
                || "no tests".to_owned(),
                |runner| format!("tests by {runner}"),
            );
            let found = format!(
                "This project has {language}, {tests}, and code in {}. Keep to that?",
                self.survey.layout.join(", ")
            );
            if self.dialogue.choose(&found, &["Yes", "No"], 0)? == 0 {
                self.answers.note_survey(&self.survey);
            }
        }
        Ok(if self.answers.is_empty() {
            0
        } else {
            position + 1
        })
    }

    fn follow_up(&mut self, position: usize) -> Result<usize> {
        let number = position - FIRST_FOLLOW_UP;
        if number == 0 {
            self.dialogue
                .heading("A few follow-ups (/skip passes one over, /done ends them)");
            let places = self.adviser.places(&self.answers);
            if !places.is_empty() {
                self.dialogue.say(&format!(
                    "The code that this seems to be about: {}",
                    places.join(", ")
                ));
            }
        }
        if number >= self.answers.follow_ups.len() {
            let Some(new) = self.adviser.follow_up(&self.answers)? else {
                return Ok(EXAMPLES);
            };
            self.answers.follow_ups.push(new);
        }
        let Some(asked) = self.answers.follow_ups.get_mut(number) else {
            return Ok(EXAMPLES);
        };
        let draft = if asked.answer == asked.recommended {
            ""
        } else {
            &asked.answer
        };
        match self
            .dialogue
            .ask(&asked.question, Some(&asked.recommended), draft)?
        {
            Said::Back => return Ok(position - 1),
            Said::Done => return Ok(EXAMPLES),
            Said::Skip => asked.answer.clear(),
            Said::Text(text) => asked.answer = text,
        }
        Ok(position + 1)
    }

    fn examples(&mut self) -> Result<usize> {
        if self.answers.scenarios.is_empty() {
            self.adviser.cut_into_scenarios(&mut self.answers)?;
        }
        if self.answers.is_a_web_page && self.ask_about_the_browser()? {
            return self.complete();
        }
        self.dialogue
            .heading("Examples: \"done\" will mean that these pass");
        let proposals = if self.answers.confirmed.is_empty() {
            self.adviser.examples(&self.answers)?
        } else {
            Vec::new()
        };
        for (kind, transcript) in proposals {
            self.dialogue.say(&format!("\nFor {kind}:\n{transcript}"));
            match self.dialogue.choose(
                "Is this right?",
                &["Yes, keep it", "Correct it", "Drop it"],
                0,
            )? {
                0 => self.confirm(transcript)?,
                1 => drop(self.own_example("The command", &transcript)?),
                _ => {}
            }
        }
        loop {
            match self.own_example("A command for an example of your own (Enter for none)", "")? {
                Said::Text(_) => {}
                Said::Back => return Ok(FIRST_FOLLOW_UP + self.answers.follow_ups.len() - 1),
                Said::Skip | Said::Done => break,
            }
        }
        self.complete()
    }

    /// True if the page is to be checked in a browser, where a shell command would show nothing.
    fn ask_about_the_browser(&mut self) -> Result<bool> {
        self.dialogue
            .heading("Checks: \"done\" will mean that a browser has seen each requirement work");
        let question =
            "May the project have Playwright, as a development dependency, for its tests?";
        let agrees =
            self.dialogue
                .choose(question, &["Yes", "No, I will check the page myself"], 0)?
                == 0;
        self.answers.may_use_playwright = agrees;
        Ok(agrees)
    }

    fn complete(&mut self) -> Result<usize> {
        self.adviser.add_requirements(&mut self.answers)?;
        self.adviser
            .apology()
            .inspect(|apology| self.dialogue.say(apology));
        Ok(PREVIEW)
    }

    fn own_example(&mut self, question: &str, draft: &str) -> Result<Said> {
        let (command, output) = draft
            .trim_start_matches("$ ")
            .split_once('\n')
            .unwrap_or_default();
        let (mut command, mut output) = (command.to_owned(), output.to_owned());
        loop {
            command = match self.dialogue.ask(question, None, &command)? {
                Said::Text(text) => text,
                other => return Ok(other),
            };
            // A whole transcript may have been pasted.
            let mut transcript = command.clone();
            if check_examples(&transcript).unwrap_or(0) == 0 {
                output = match self.dialogue.ask(
                    "What must it print? (`...` matches anything; a last line `[exit 1]` demands that status)",
                    None,
                    &output,
                )? {
                    Said::Text(text) => text,
                    Said::Back => continue,
                    Said::Skip | Said::Done => "[exit 0]".to_owned(),
                };
                transcript = format!(
                    "$ {}\n{output}",
                    command.trim_start_matches("$ ").replace('\n', "\n> ")
                );
            }
            match check_examples(&transcript) {
                Ok(0) => self
                    .dialogue
                    .say("That has a <placeholder>; an example needs a real value."),
                Ok(_) => return self.confirm(transcript).map(|()| Said::Text(command)),
                Err(error) => self
                    .dialogue
                    .say(&format!("That example cannot be read. {}", error.hint)),
            }
        }
    }

    fn confirm(&mut self, transcript: String) -> Result<()> {
        let requirements = own_requirements(&self.answers);
        let mut shows = None;
        if requirements.len() > 1 {
            let likeliest = (0..requirements.len()).rev().max_by(|one, other| {
                overlap(&transcript, &requirements[*one])
                    .total_cmp(&overlap(&transcript, &requirements[*other]))
            });
            let labels: Vec<String> = requirements
                .iter()
                .map(|text| one_line(text, 70))
                .chain(["None of them alone".to_owned()])
                .collect();
            let chosen = self.dialogue.choose(
                "Which does it show?",
                &labels.iter().map(String::as_str).collect::<Vec<_>>(),
                likeliest.unwrap_or(0),
            )?;
            shows = (chosen < requirements.len()).then_some(chosen);
        }
        self.answers.confirmed.push(Confirmed { transcript, shows });
        self.answers.keep_at(&self.kept_at)
    }

    /// `None` when the answers have changed, or the user has gone back.
    fn preview(&mut self) -> Result<Option<Outcome>> {
        loop {
            let intent = self
                .answers
                .edited
                .clone()
                .unwrap_or_else(|| synthesize(&self.answers));
            self.dialogue.heading("intent.md");
            self.dialogue.say(&intent);
            let uncovered = if self.answers.may_use_playwright {
                Vec::new()
            } else {
                uncovered(&intent)
            };
            for (number, text) in uncovered {
                self.dialogue.say(&format!(
                    "No example covers requirement {number}: {}",
                    one_line(&text, 80)
                ));
            }
            let fault = parse(&intent).err().inspect(|error| {
                self.dialogue
                    .say(&format!("This cannot be used yet: {error}. {}", error.hint))
            });
            let choices = [
                "Accept",
                "Edit in $EDITOR",
                "Revise by comment",
                "Accept and start the run",
                "Go back",
            ];
            // Once the text is edited by hand, going back to the answers would lose the edit.
            let offered = if self.answers.edited.is_some() {
                &choices[..4]
            } else {
                &choices[..]
            };
            match self
                .dialogue
                .choose("What next?", offered, usize::from(fault.is_some()))?
            {
                choice @ (0 | 3) if fault.is_none() => {
                    return Ok(Some(Outcome {
                        intent,
                        start_now: choice == 3,
                    }));
                }
                2 => self.revise()?,
                4 => {
                    self.answers.position = EXAMPLES;
                    return Ok(None);
                }
                _ => {
                    self.answers.edited =
                        self.dialogue.edit(&intent)?.or(self.answers.edited.take())
                }
            }
            self.answers.keep_at(&self.kept_at)?;
        }
    }

    /// The model changes the draft. The comment itself joins it only if the user says so.
    fn revise(&mut self) -> Result<()> {
        let Said::Text(comment) = self.dialogue.ask("What should be different?", None, "")? else {
            return Ok(());
        };
        if self.answers.edited.is_some() {
            self.dialogue
                .say("You have edited the draft by hand, so please change it in the editor.");
            return Ok(());
        }
        if !self.adviser.revise(&mut self.answers, &comment)? {
            let choices = ["Leave the draft as it is", "Add my words as a requirement"];
            if self
                .dialogue
                .choose("The model changed nothing.", &choices, 0)?
                == 1
            {
                self.answers.comments.push(comment);
            }
        }
        Ok(())
    }
}
