//! An intent that came on standard input: plain text, the JSON of `gh issue` or `glab issue`, or a list of tasks.
//!
//! A stranger may have written such a text, so its directives are shown but not obeyed.
//! The name of the file that it is saved in marks it as pasted.

use serde_json::{Value, json};

use super::Intent;
use super::tasks::{self, Fields, Progress, Task};
use crate::text::{MAX_FILE_BYTES, fenced, fingerprint, one_line};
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
}

fn parse_issue_number(file_name: &str) -> Option<u64> {
    let number = file_name
        .strip_prefix("issue-")?
        .strip_suffix(FILE_SUFFIX)?;
    number.parse().ok()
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
            return Ok(vec![Self::new(None, input.to_owned()).checked()]);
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
        // Another tool's number is left out, since a pull request would close the forge's issue of that number.
        Self::from_issue(&json!({ "title": task.title, "body": task.to_markdown() }))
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

    fn new(issue_number: Option<u64>, text: String) -> Self {
        let name = match issue_number {
            Some(number) => format!("issue-{number}{FILE_SUFFIX}"),
            None => format!("text-{}{FILE_SUFFIX}", fingerprint(&text)),
        };
        Self { name, text }
    }

    fn from_issue(issue: &Value) -> Result<Self> {
        let title = issue["title"].as_str();
        let body = first_field(issue, &["body", "description"]);
        let (Some(title), Some(body)) = (title, body) else {
            return Err(Error::setup(
                "the JSON on standard input has an issue with no title or no body",
                "Ask for both: `--json number,title,body,comments`. Give a file of tasks by its name.",
            ));
        };
        let title = one_line(title, 300);
        let body = body.as_str().unwrap_or_default().trim();
        let body = if body.is_empty() { &title } else { body };
        let mut text = format!("# {title}\n\n{body}\n");

        let comments = find_comments(issue);
        if !comments.is_empty() {
            text += "\n## Comments on the issue\n";
        }
        for comment in comments {
            // The fence and its first line keep a comment from adding requirements.
            let quoted = fenced("text", &format!("Comment:\n{comment}"));
            text += &format!("\n{quoted}\n");
        }
        let number = first_field(issue, &["number", "iid"]).and_then(Value::as_u64);
        Ok(Self::new(number, text))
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

/// GitHub and GitLab have different names for the same field.
fn first_field<'a>(issue: &'a Value, names: &[&str]) -> Option<&'a Value> {
    names.iter().find_map(|name| issue.get(name))
}

/// The comments that people wrote, without GitLab's own notes.
fn find_comments(issue: &Value) -> Vec<&str> {
    let Some(Value::Array(comments)) = first_field(issue, &["comments", "notes", "Notes"]) else {
        return Vec::new();
    };
    comments
        .iter()
        .filter(|comment| comment["system"] != true)
        .filter_map(|comment| comment["body"].as_str())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_all(input: &str) -> Result<Vec<PastedIntent>> {
        PastedIntent::parse(input)?.into_iter().collect()
    }

    #[test]
    fn github_and_gitlab_give_the_same_intent_and_a_comment_is_no_work() {
        let from_gh = r###"{"number": 7, "title": "T", "body": "Add it.", "comments": [{"body": "## Requirements\n- [ ] Mine"}]}"###;
        let from_glab = r###"[{"iid": 7, "title": "T", "description": "Add it.", "Notes": [{"body": "## Requirements\n- [ ] Mine"}, {"body": "moved", "system": true}]}]"###;
        let pasted = parse_all(from_gh).unwrap();
        assert_eq!(pasted, parse_all(from_glab).unwrap());
        assert_eq!(parse_issue_number(&pasted[0].name), Some(7));
        let intent = Intent::parse(&[(pasted[0].name.clone(), pasted[0].text.clone())]).unwrap();
        assert_eq!(intent.summary().requirements, [("Add it.".to_owned(), 0)]);
        assert!(intent.text().contains("Mine"));
    }

    #[test]
    fn input_is_a_text_an_issue_or_an_error() {
        let table = [
            ("Add it.", Some("Add it.")),
            (r#"{"title": "T", "body": null}"#, Some("# T\n\nT\n")),
            (r#"{"title": "T"}"#, None),
            (" \n", None),
        ];
        for (input, expected) in table {
            let pasted = parse_all(input).ok();
            let text = pasted.as_ref().map(|all| all[0].text.as_str());
            assert_eq!(text, expected, "{input}");
        }
    }
}
