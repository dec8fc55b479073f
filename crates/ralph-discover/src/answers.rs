//! What the user has said so far.

use std::path::Path;

use ralph_core::{Result, Survey};
use serde::{Deserialize, Serialize};

use crate::file::write_atomically;

/// The whole state of an interview. It is saved as JSON, so that a stopped interview can resume.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answers {
    pub idea: String,
    /// Who has the problem. For a bug, what happens.
    pub problem: String,
    /// What a person does and sees. For a bug, what should happen.
    pub experience: String,
    pub constraints: String,
    /// The examples of an answers file, as the user typed them.
    pub examples: String,
    pub(crate) follow_ups: Vec<FollowUp>,
    #[serde(rename = "confirmed")]
    pub(crate) confirmed_examples: Vec<ConfirmedExample>,
    /// Requirements in the model's words.
    #[serde(rename = "added")]
    pub(crate) added_by_model: Vec<String>,
    /// Comments on the preview that the user chose to add as requirements.
    pub(crate) comments: Vec<String>,
    /// The user's requirements, once the model has split or revised them. Empty until then.
    pub(crate) scenarios: Vec<String>,
    /// Whether a comment has changed the scenarios, so that `experience` may be out of date.
    pub(crate) is_revised: bool,
    /// Whether the model believes that a person uses the program in a browser.
    pub(crate) is_a_web_page: bool,
    /// For a web page: who uses it, and on what.
    pub(crate) audience: String,
    /// For a web page: how it should look.
    pub(crate) look: String,
    pub(crate) may_use_playwright: bool,
    /// The whole intent, once the user has edited it by hand.
    #[serde(rename = "edited")]
    pub(crate) edited_intent: Option<String>,
    /// The position of the next question. `interview/mod.rs` lists the positions.
    pub(crate) position: usize,
}

/// A question that the model asked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FollowUp {
    pub question: String,
    pub recommended: String,
    /// Empty if the user skipped the question.
    pub answer: String,
}

/// An example that the user has seen and agreed to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ConfirmedExample {
    pub transcript: String,
    /// The position of the user's requirement that the example shows, if it shows just one.
    #[serde(rename = "shows")]
    pub requirement: Option<usize>,
}

impl Answers {
    /// The answers that an unfinished interview saved at `path`, if any can be read.
    pub fn load_saved(path: &Path) -> Option<Self> {
        let json = std::fs::read(path).ok()?;
        serde_json::from_slice(&json).ok()
    }

    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder)?;
        }
        let json = serde_json::to_string(self).map_err(std::io::Error::other)?;
        write_atomically(path, &json)
    }

    /// Whether no answer says what to build. Constraints alone do not.
    pub fn is_empty(&self) -> bool {
        [&self.idea, &self.problem, &self.experience, &self.examples]
            .iter()
            .all(|answer| answer.trim().is_empty())
    }

    /// Adds the project's language and test runner to the constraints, unless the user has named
    /// the language there.
    pub fn add_stack_constraint(&mut self, survey: &Survey) {
        let Some(language) = &survey.language else {
            return;
        };
        let constraints = self.constraints.trim();
        if constraints
            .to_lowercase()
            .contains(&language.to_lowercase())
        {
            return;
        }
        let stack = match &survey.test_runner {
            Some(runner) => format!("The project is in {language}, tested with {runner}."),
            None => format!("The project is in {language}."),
        };
        self.constraints = format!("{stack}\n{constraints}").trim().to_owned();
    }

    pub(crate) fn answered_follow_ups(&self) -> impl Iterator<Item = &FollowUp> {
        self.follow_ups
            .iter()
            .filter(|follow_up| follow_up.is_answered())
    }
}

impl FollowUp {
    pub(crate) fn is_answered(&self) -> bool {
        !self.answer.trim().is_empty()
    }

    pub(crate) fn took_recommendation(&self) -> bool {
        self.answer == self.recommended
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_names_in_saved_answers_do_not_change() {
        let saved = json!({
            "idea": "a",
            "problem": "b",
            "experience": "c",
            "constraints": "d",
            "examples": "e",
            "follow_ups": [{ "question": "f", "recommended": "g", "answer": "h" }],
            "confirmed": [{ "transcript": "i", "shows": 1 }],
            "added": ["j"],
            "comments": ["k"],
            "scenarios": ["l"],
            "is_revised": true,
            "is_a_web_page": true,
            "audience": "n",
            "look": "o",
            "may_use_playwright": true,
            "edited": "m",
            "position": 10,
        });
        let answers: Answers = serde_json::from_value(saved.clone()).unwrap();
        assert_eq!(serde_json::to_value(answers).unwrap(), saved);
    }

    #[test]
    fn the_projects_stack_is_added_unless_the_user_named_it() {
        // The language, the test runner, and the constraints before and after.
        let table = [
            (None, None, "No ads", "No ads"),
            (Some("Go"), None, "", "The project is in Go."),
            (
                Some("Python"),
                Some("pytest"),
                "No ads",
                "The project is in Python, tested with pytest.\nNo ads",
            ),
            (Some("Python"), None, "Use python 3", "Use python 3"),
        ];
        for (language, runner, before, expected) in table {
            let mut answers = Answers {
                constraints: before.to_owned(),
                ..Answers::default()
            };
            answers.add_stack_constraint(&Survey {
                language: language.map(str::to_owned),
                test_runner: runner.map(str::to_owned),
                ..Survey::default()
            });
            assert_eq!(answers.constraints, expected);
        }
    }
}
