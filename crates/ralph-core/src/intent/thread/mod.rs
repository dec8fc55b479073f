//! An issue with its discussion. It is stored as JSON, so that no text in it can claim another role.
//!
//! `work.rs` finds what a thread asks for, and `prompt.rs` writes it out for the model.

mod comment;
mod prompt;
mod work;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use comment::Comment;
use comment::author_of;
pub(crate) use prompt::ShownThread;
pub(super) use work::ThreadWork;

use crate::text::one_line;
use crate::{Error, Result};

pub(super) const FILE_SUFFIX: &str = ".thread.json";
const MAX_TITLE_CHARS: usize = 300;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Thread {
    pub number: Option<u64>,
    pub title: String,
    pub body: String,
    /// The oldest first.
    pub comments: Vec<Comment>,
}

impl Thread {
    /// Reads what `gh issue` or `glab issue` prints. `None` if the issue has no title, or its body was not asked for.
    pub(super) fn from_forge(issue: &Value) -> Option<Self> {
        let title = one_line(issue["title"].as_str()?, MAX_TITLE_CHARS);
        // An empty body is `null`.
        let body = issue.get("body").or(issue.get("description"))?;
        let comments = ["comments", "notes", "Notes"]
            .iter()
            .find_map(|name| issue[name].as_array());
        let mut comments: Vec<Comment> = comments
            .into_iter()
            .flatten()
            .filter_map(|comment| Comment::from_json(comment, author_of(issue)))
            .collect();
        comments.sort_by(|one, other| one.time.cmp(&other.time));
        Some(Self {
            number: issue["number"].as_u64().or(issue["iid"].as_u64()),
            title,
            body: body
                .as_str()
                .unwrap_or_default()
                .trim()
                .replace("\r\n", "\n"),
            comments,
        })
    }

    /// Reads the text of a stored thread. `None` if the file with this name is no thread.
    pub(crate) fn from_file(name: &str, text: &str) -> Option<Result<Self>> {
        if !name.ends_with(FILE_SUFFIX) {
            return None;
        }
        Some(serde_json::from_str(text).map_err(|error| {
            Error::setup(
                format!("{name} is damaged: {error}"),
                "Pipe the issue in again.",
            )
        }))
    }

    pub(crate) fn to_file(&self) -> String {
        serde_json::to_string_pretty(self).expect("a thread has only text and numbers")
    }

    pub(crate) fn maintainers_comments(&self) -> impl Iterator<Item = &Comment> {
        self.comments
            .iter()
            .filter(|comment| comment.is_by_a_maintainer())
    }

    /// The maintainers' comments that `earlier` lacks.
    pub(crate) fn comments_since(&self, earlier: &Self) -> Vec<&Comment> {
        let known: BTreeSet<String> = earlier.comments.iter().map(Comment::key).collect();
        self.maintainers_comments()
            .filter(|comment| !known.contains(&comment.key()))
            .collect()
    }

    /// Whether this thread asks for anything that `earlier` did not.
    pub(crate) fn has_news_since(&self, earlier: &Self) -> bool {
        self.title != earlier.title
            || self.body != earlier.body
            || !self.comments_since(earlier).is_empty()
    }

    pub(crate) fn has_a_maintainers_word(&self) -> bool {
        self.maintainers_comments().next().is_some()
    }
}

/// A thread whose comments are each given as an association and a text.
#[cfg(test)]
pub(super) fn thread_of(title: &str, body: &str, comments: &[(&str, &str)]) -> Thread {
    let comments: Vec<Value> = comments
        .iter()
        .map(|(role, text)| serde_json::json!({"authorAssociation": role, "body": text}))
        .collect();
    let issue = serde_json::json!({"title": title, "body": body, "comments": comments});
    Thread::from_forge(&issue).unwrap()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn github_and_gitlab_give_the_same_thread() {
        let from_gh = json!({
            "number": 7, "title": "T", "body": "Add it.\r\n", "author": {"login": "asker"},
            "comments": [
                {"author": {"login": "asker"}, "createdAt": "1", "body": "First"},
                {"author": {"login": "other"}, "createdAt": "2", "body": "Second"},
            ],
        });
        let from_glab = json!({
            "iid": 7, "title": "T", "description": "Add it.", "author": {"username": "asker"},
            "Notes": [
                {"body": "moved", "system": true},
                {"author": {"username": "other"}, "created_at": "2", "body": "Second"},
                {"author": {"username": "asker"}, "created_at": "1", "body": "First"},
            ],
        });
        let thread = Thread::from_forge(&from_gh).unwrap();
        assert_eq!(thread.comments.len(), 2);
        assert_eq!(Thread::from_forge(&from_glab).unwrap(), thread);
        let stored = Thread::from_file("a.thread.json", &thread.to_file());
        assert_eq!(stored.unwrap().unwrap(), thread);
    }

    #[test]
    fn a_stored_thread_opens_whole() {
        let stored = include_str!("../../../../../state/v2/issue-7.thread.json");
        let thread = Thread::from_file("issue-7.thread.json", stored);
        assert_eq!(thread.unwrap().unwrap().to_file(), stored.trim_end());
    }
}
