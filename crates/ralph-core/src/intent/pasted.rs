//! An intent that came on standard input: text, or the JSON of `gh issue` or `glab issue`.
//! A stranger may have written it, so its directives are shown and not obeyed. Its file's name says so.

use serde_json::Value;

use crate::text::{fingerprint, one_line};
use crate::{Error, Result};

const ENDING: &str = ".pasted.md";

/// One intent, as the file that it is kept in.
#[derive(Debug, PartialEq)]
pub struct Pasted {
    pub name: String,
    pub text: String,
}

pub(crate) fn is_pasted(name: &str) -> bool {
    name.ends_with(ENDING)
}

impl crate::Run {
    /// The number of the issue that the run works on.
    pub fn issue(&self) -> Option<u64> {
        let mut names = self
            .input.intents
            .iter()
            .filter_map(|path| path.file_name()?.to_str());
        names.find_map(|name| {
            name.strip_prefix("issue-")?
                .strip_suffix(ENDING)?
                .parse()
                .ok()
        })
    }
}

impl Pasted {
    pub fn read(input: &str) -> Result<Vec<Self>> {
        let json = serde_json::from_str::<Value>(input).unwrap_or_default();
        let issues = match json {
            Value::Array(issues) => issues,
            Value::Object(_) => vec![json],
            _ if input.trim().is_empty() => Vec::new(),
            _ => return Ok(vec![Self::named(None, input.to_owned())]),
        };
        if issues.is_empty() {
            let hint = "Pipe an issue in: `gh issue view 12 --json number,title,body,comments | ralph start -`.";
            return Err(Error::setup(
                "standard input holds no text and no issue",
                hint,
            ));
        }
        issues.iter().map(Self::of_issue).collect()
    }

    fn named(number: Option<u64>, text: String) -> Self {
        let stem = number.map_or_else(
            || format!("text-{}", fingerprint(&text)),
            |number| format!("issue-{number}"),
        );
        Self {
            name: stem + ENDING,
            text,
        }
    }

    fn of_issue(issue: &Value) -> Result<Self> {
        let field = |names: &[&str]| names.iter().find_map(|name| issue.get(name));
        let (Some(title), Some(body)) = (issue["title"].as_str(), field(&["body", "description"]))
        else {
            let hint = "Ask for both: `--json number,title,body,comments`. Give a file of tasks by its name.";
            return Err(Error::setup(
                "the JSON on standard input has an issue with no title or no body",
                hint,
            ));
        };
        let title = one_line(title, 300);
        let body = body
            .as_str()
            .map(str::trim)
            .filter(|body| !body.is_empty())
            .unwrap_or(&title);
        let mut text = format!("# {title}\n\n{body}\n");
        let comments = field(&["comments", "notes", "Notes"])
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        let comments: Vec<&str> = comments
            .filter(|comment| comment["system"] != true)
            .filter_map(|comment| comment["body"].as_str())
            .collect();
        if !comments.is_empty() {
            text += "\n## Comments on the issue\n";
        }
        for comment in comments {
            text += &format!(
                "\n{}\n",
                crate::text::fenced("text", &format!("Comment:\n{comment}"))
            );
        }
        Ok(Self::named(
            field(&["number", "iid"]).and_then(Value::as_u64),
            text,
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::Pasted;
    use crate::Intent;

    #[test]
    fn both_forges_give_the_same_intent_and_a_comment_is_no_work() {
        let of_gh = r###"{"number": 7, "title": "T", "body": "Add it.", "comments": [{"body": "## Requirements\n- [ ] Mine"}]}"###;
        let of_glab = r###"[{"iid": 7, "title": "T", "description": "Add it.", "Notes": [{"body": "## Requirements\n- [ ] Mine"}, {"body": "moved", "system": true}]}]"###;
        let pasted = Pasted::read(of_gh).unwrap();
        assert_eq!(pasted, Pasted::read(of_glab).unwrap());
        let intent = Intent::parse(&[(pasted[0].name.clone(), pasted[0].text.clone())]).unwrap();
        assert_eq!(intent.summary().requirements, [("Add it.".to_owned(), 0)]);
        assert!(intent.text().contains("Mine"));
    }
}
