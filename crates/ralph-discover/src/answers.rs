//! What the user has said so far.

use std::path::Path;

use ralph_core::{Error, Result, read_text};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answers {
    pub idea: String,
    pub problem: String,
    pub experience: String,
    pub constraints: String,
    /// The user's own, as they typed them.
    pub examples: String,
    pub(crate) follow_ups: Vec<FollowUp>,
    pub(crate) confirmed: Vec<Confirmed>,
    /// Requirements in the model's words.
    pub(crate) added: Vec<String>,
    /// Comments on a preview that the user chose to make requirements.
    pub(crate) comments: Vec<String>,
    /// The user's requirements, once the model has cut or revised them.
    pub(crate) scenarios: Vec<String>,
    /// A comment has changed them, so the first answer may no longer hold.
    pub(crate) is_revised: bool,
    /// The model takes it that a person uses the program in a browser.
    pub(crate) is_a_web_page: bool,
    pub(crate) may_use_playwright: bool,
    /// The whole intent, once it has been edited by hand.
    pub(crate) edited: Option<String>,
    /// How far the interview has come.
    pub(crate) position: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FollowUp {
    pub question: String,
    pub recommended: String,
    /// Empty if it was skipped.
    pub answer: String,
}

/// An example that the user has seen and agreed to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Confirmed {
    pub transcript: String,
    /// The position of the user's requirement that it shows.
    pub shows: Option<usize>,
}

impl Answers {
    /// Reads an `--answers` file.
    pub fn load(path: &Path) -> Result<Self> {
        let hint = "It is TOML with the optional keys idea, problem, experience, constraints and examples, such as: idea = \"A word counter\"";
        let fault =
            |what: String| Error::setup(format!("{}: {}", path.display(), what.trim_end()), hint);
        let mut answers = Self::default();
        for (key, value) in read_text(path)?
            .parse::<toml::Table>()
            .map_err(|error| fault(error.to_string()))?
        {
            let field = match key.to_lowercase().as_str() {
                "idea" => &mut answers.idea,
                "problem" => &mut answers.problem,
                "experience" => &mut answers.experience,
                "constraints" => &mut answers.constraints,
                "examples" => &mut answers.examples,
                _ => return Err(fault(format!("`{key}` is not a key of an answers file"))),
            };
            let lines = value
                .as_array()
                .map_or(std::slice::from_ref(&value), Vec::as_slice)
                .iter()
                .map(toml::Value::as_str);
            *field = lines
                .collect::<Option<Vec<_>>>()
                .ok_or_else(|| fault(format!("`{key}` is not text")))?
                .join("\n");
        }
        crate::synthesis::check_examples(&answers.examples)?;
        Ok(answers)
    }

    /// An unfinished interview's answers.
    pub fn kept_at(path: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    pub(crate) fn keep_at(&self, path: &Path) -> Result<()> {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        crate::file::replace(
            path,
            &serde_json::to_string(self).map_err(std::io::Error::other)?,
        )
    }

    pub fn is_empty(&self) -> bool {
        [&self.idea, &self.problem, &self.experience, &self.examples]
            .iter()
            .all(|answer| answer.trim().is_empty())
    }
}
