//! An intent that came on standard input: plain text, the JSON of `gh issue` or `glab issue`, or a list of tasks.
//!
//! A stranger may have written such a text, so its directives are shown but not obeyed.
//! The name of the file that it is saved in marks it as pasted.

use serde_json::{Value, json};

use super::Intent;
use super::tasks::{self, Fields, Progress, Task};
use super::thread::{self, Thread};
use crate::text::{MAX_FILE_BYTES, fingerprint, one_line};
use crate::{Error, Result, Run};

const FILE_SUFFIX: &str = ".pasted.md";

/// One pasted intent, as the file to save it in.
#[derive(Debug, PartialEq)]
pub struct PastedIntent {
    pub name: String,
    pub text: String,
}

pub(super) fn is_pasted(file_name: &str) -> bool {
    file_name.ends_with(FILE_SUFFIX)
}

impl Run {
    /// The number of the issue that the run works on.
    pub fn issue_number(&self) -> Option<u64> {
        self.input
            .intents
            .iter()
            .find_map(|path| parse_issue_number(path.file_name()?.to_str()?))
    }

    /// The issue that the run's work closes. Unfinished work closes none.
    pub fn closed_issue(&self) -> Option<u64> {
        if self.status.is_finished() {
            self.issue_number()
        } else {
            None
        }
    }
}

fn parse_issue_number(file_name: &str) -> Option<u64> {
    let stem = file_name
        .strip_suffix(FILE_SUFFIX)
        .or(file_name.strip_suffix(thread::FILE_SUFFIX))?;
    stem.strip_prefix("issue-")?.parse().ok()
}

impl PastedIntent {
    /// One intent for each item in `input`, or one for all of it if it is plain text.
    /// An item that cannot be used has an error in its place, which names the item.
    pub fn parse(input: &str) -> Result<Vec<Result<Self>>> {
        if input.trim().is_empty() {
            return Err(Error::setup(
                "standard input holds no text and no issue",
                "Pipe an issue in: `gh issue view 12 --json number,title,body,comments | ralph start -`.",
            ));
        }
        let Some(items) = tasks::parse_input(input)? else {
            return Ok(vec![Self::from_text(input).checked()]);
        };
        let mut intents = Vec::new();
        for (position, fields) in (1..).zip(&items) {
            let intent = Self::from_item(fields).and_then(Self::checked);
            intents.push(intent.map_err(|error| Error {
                message: format!("{}: {error}", describe_item(position, fields)),
                ..error
            }));
        }
        Ok(intents)
    }

    fn from_item(fields: &Fields) -> Result<Self> {
        let task = Task::from_fields(fields);
        if task.progress != Progress::Open {
            let status = task.status.unwrap_or_default();
            return Err(tasks::nothing_to_do(format!("its status is {status}")));
        }
        if task.title.is_empty() {
            return Err(Error::setup(
                "it has no title",
                "Give each item a title. With `gh`, ask for `--json number,title,body,comments`.",
            ));
        }
        if tasks::is_forge_issue(fields) {
            return Self::from_issue(&Value::Object(fields.clone()));
        }
        let comments = Vec::from_iter(task.background.iter().map(|text| json!({ "body": text })));
        // Another tool's number is left out, since a pull request would close the forge's issue of that number.
        Self::from_issue(
            &json!({ "title": task.title, "body": task.to_markdown(), "comments": comments }),
        )
    }

    /// Refuses an intent that a run could not load.
    fn checked(self) -> Result<Self> {
        if self.text.len() as u64 > MAX_FILE_BYTES {
            return Err(Error::setup(
                "the text is larger than 1 MiB",
                "Split it, or move data out of it.",
            ));
        }
        Intent::parse(&[(self.name.clone(), self.text.clone())])?;
        Ok(self)
    }

    fn from_text(text: &str) -> Self {
        Self {
            name: format!("text-{}{FILE_SUFFIX}", fingerprint(text)),
            text: text.to_owned(),
        }
    }

    fn from_issue(issue: &Value) -> Result<Self> {
        let Some(thread) = Thread::from_forge(issue) else {
            return Err(Error::setup(
                "the JSON on standard input has an issue with no title or no body",
                "Ask for both: `--json number,title,body,comments`. Give a file of tasks by its name.",
            ));
        };
        let stem = match thread.number {
            Some(number) => format!("issue-{number}"),
            None => format!(
                "text-{}",
                fingerprint(&format!("{}\n{}", thread.title, thread.body))
            ),
        };
        Ok(Self {
            name: stem + thread::FILE_SUFFIX,
            text: thread.to_file(),
        })
    }
}

/// An item's place in the input, with its issue number and its title if it has them.
fn describe_item(position: usize, fields: &Fields) -> String {
    let number = fields.get("number").or(fields.get("iid"));
    let number = number
        .map(|number| format!("#{number}"))
        .unwrap_or_default();
    let name = one_line(&format!("{number} {}", Task::from_fields(fields).title), 60);
    if name.is_empty() {
        format!("item {position}")
    } else {
        format!("item {position} ({name})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_all(input: &str) -> Result<Vec<PastedIntent>> {
        PastedIntent::parse(input)?.into_iter().collect()
    }

    #[test]
    fn input_is_a_text_an_issue_or_an_error() {
        let table = [
            ("Add it.", Some((None, "Add it."))),
            (
                r#"{"number": 7, "title": "T", "body": null}"#,
                Some((Some(7), "T")),
            ),
            (
                r#"[{"iid": 7, "title": "T", "description": "Add it."}]"#,
                Some((Some(7), "T\n\nAdd it.")),
            ),
            (r#"{"title": "T"}"#, None),
            (" \n", None),
        ];
        for (input, expected) in table {
            let found = parse_all(input).ok().map(|mut all| {
                let PastedIntent { name, text } = all.remove(0);
                let number = parse_issue_number(&name);
                let mut intent = Intent::parse(&[(name, text)]).unwrap();
                (number, intent.requirements.remove(0).text)
            });
            let expected = expected.map(|(number, text)| (number, text.to_owned()));
            assert_eq!(found, expected, "{input}");
        }
    }
}
