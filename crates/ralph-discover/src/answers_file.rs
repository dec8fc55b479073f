//! Reads the TOML file of `ralph discover --answers`, which takes the place of the questions.

use std::path::Path;

use ralph_core::{Error, Result, read_text};

use crate::Answers;
use crate::examples::count_examples;

const HINT: &str = "It is TOML with the optional keys idea, problem, experience, constraints and \
                    examples, such as: idea = \"A word counter\"";

impl Answers {
    /// Reads an answers file. It is an error if one of its examples cannot be parsed.
    pub fn from_toml_file(path: &Path) -> Result<Self> {
        let answers = parse_answers(&read_text(path)?).map_err(|problem| {
            let message = format!("{}: {}", path.display(), problem.trim_end());
            Error::setup(message, HINT)
        })?;
        count_examples(&answers.examples)?;
        Ok(answers)
    }
}

fn parse_answers(text: &str) -> Result<Answers, String> {
    let table = text
        .parse::<toml::Table>()
        .map_err(|error| error.to_string())?;
    let mut answers = Answers::default();
    for (key, value) in table {
        let field = match key.to_lowercase().as_str() {
            "idea" => &mut answers.idea,
            "problem" => &mut answers.problem,
            "experience" => &mut answers.experience,
            "constraints" => &mut answers.constraints,
            "examples" => &mut answers.examples,
            _ => return Err(format!("`{key}` is not a key of an answers file")),
        };
        *field = answer_text(&value).ok_or_else(|| format!("`{key}` is not text"))?;
    }
    Ok(answers)
}

/// An answer is a string, or an array with a string for each line.
fn answer_text(value: &toml::Value) -> Option<String> {
    let Some(items) = value.as_array() else {
        return value.as_str().map(str::to_owned);
    };
    let lines: Option<Vec<&str>> = items.iter().map(toml::Value::as_str).collect();
    Some(lines?.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::parse_answers;

    #[test]
    fn an_answer_is_text_or_a_list_of_lines() {
        let table = [
            ("idea = 'a'", Ok("a")),
            ("IDEA = 'a'", Ok("a")),
            ("idea = ['a', 'b']", Ok("a\nb")),
            ("idea = 7", Err("`idea` is not text")),
            ("idea = ['a', 7]", Err("`idea` is not text")),
            ("plan = 'a'", Err("`plan` is not a key of an answers file")),
        ];
        for (text, expected) in table {
            let idea = parse_answers(text).map(|answers| answers.idea);
            assert_eq!(idea.as_deref().map_err(String::as_str), expected, "{text}");
        }
    }
}
