//! One comment of an issue or a pull request, as `gh` or `glab` prints it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::intent::markup::{find_fenced_blocks, text_around, with_closed_fence};
use crate::intent::prose;
use crate::text::{fenced, fingerprint, one_line};

/// GitHub's names for the people who may write to a repository.
const MAINTAINERS: [&str; 3] = ["OWNER", "MEMBER", "COLLABORATOR"];
/// A review that is not sent yet, was taken back, or accepts the work as it is.
const VOID_REVIEWS: [&str; 3] = ["PENDING", "DISMISSED", "APPROVED"];
const MAX_NAME_CHARS: usize = 40;
const MAX_EXCERPT_CHARS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    Maintainer,
    /// The author of the issue.
    Reporter,
    Other,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Comment {
    pub role: Role,
    pub author: String,
    /// As the forge gives it. It sorts by time, and tells apart two comments with the same words.
    pub time: String,
    pub text: String,
}

impl Comment {
    /// `None` for a comment that is empty, hidden, void, or written by the forge itself.
    pub(crate) fn from_json(comment: &Value, reporter: Option<&str>) -> Option<Self> {
        let is_void = comment["system"] == true
            || comment["isMinimized"] == true
            || VOID_REVIEWS.iter().any(|state| comment["state"] == *state);
        let body = comment["body"].as_str()?.trim().replace("\r\n", "\n");
        if is_void || body.is_empty() {
            return None;
        }
        let author = author_of(comment);
        let association = first_text(comment, &["authorAssociation", "author_association"]);
        let role = if association.is_some_and(|name| MAINTAINERS.contains(&name)) {
            Role::Maintainer
        } else if author.is_some() && author == reporter {
            Role::Reporter
        } else {
            Role::Other
        };
        let time = first_text(comment, &["createdAt", "submittedAt", "created_at"]);
        Some(Self {
            role,
            author: one_line(author.unwrap_or_default(), MAX_NAME_CHARS),
            time: time.unwrap_or_default().to_owned(),
            text: describe_place(comment).unwrap_or_default() + &body,
        })
    }

    pub(crate) fn is_by_a_maintainer(&self) -> bool {
        self.role == Role::Maintainer
    }

    /// Identifies the comment. An edit gives it a new key.
    pub(crate) fn key(&self) -> String {
        fingerprint(&format!("{}\n{}\n{}", self.author, self.time, self.text))
    }

    /// The comment under its author's role. The fence keeps its text from passing for another comment.
    pub(crate) fn to_markdown(&self) -> String {
        let role = match self.role {
            Role::Maintainer => "A maintainer",
            Role::Reporter => "The reporter",
            Role::Other => "Someone else",
        };
        let quoted = fenced("text", &self.text);
        if self.author.is_empty() {
            format!("{role}:\n{quoted}")
        } else {
            format!("{role} ({}):\n{quoted}", self.author)
        }
    }

    /// The start of the comment's own words, without the lines that it quotes.
    pub(crate) fn excerpt(&self) -> String {
        let mut lines: Vec<&str> = self.text.lines().collect();
        if !lines.iter().all(|line| line.starts_with('>')) {
            lines.retain(|line| !line.starts_with('>'));
        }
        one_line(&lines.join("\n"), MAX_EXCERPT_CHARS)
    }

    /// The whole comment, in pieces that each fit in a requirement. No piece ends inside a fenced block.
    pub(crate) fn to_pieces(&self) -> Vec<String> {
        let text = with_closed_fence(&self.text);
        if text.len() <= prose::MAX_PIECE_BYTES {
            return vec![text];
        }
        let blocks = find_fenced_blocks(&text);
        let mut pieces = Vec::new();
        for (position, words) in text_around(&text, &blocks).into_iter().enumerate() {
            pieces.extend(prose::split(words));
            if let Some(block) = blocks.get(position) {
                let lines: Vec<&str> = text[block.clone()].lines().collect();
                let code = lines.get(1..lines.len() - 1).unwrap_or_default().join("\n");
                pieces.extend(prose::split(&code).iter().map(|code| fenced("", code)));
            }
        }
        pieces.retain(|piece| !piece.is_empty());
        pieces
    }
}

/// The name of the author of an issue or a comment.
pub(super) fn author_of(item: &Value) -> Option<&str> {
    first_text(&item["author"], &["login", "username"]).or(item["user"]["login"].as_str())
}

/// Each forge has its own name for a field.
fn first_text<'a>(item: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| item[name].as_str())
}

/// For a comment on a line of a diff: the file, and that line.
fn describe_place(comment: &Value) -> Option<String> {
    let path = comment["path"].as_str()?;
    // The hunk ends with the line that the comment is on.
    let hunk = comment["diff_hunk"].as_str().unwrap_or_default();
    let line = hunk.lines().last().and_then(|line| line.get(1..));
    Some(match line {
        Some(line) => format!("In `{path}`:\n{}\n", fenced("", line)),
        None => format!("In `{path}`: "),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_forge_and_not_the_text_gives_the_role() {
        let table = [
            (
                json!({"authorAssociation": "OWNER"}),
                Some(Role::Maintainer),
            ),
            (
                json!({"author_association": "COLLABORATOR"}),
                Some(Role::Maintainer),
            ),
            (
                json!({"authorAssociation": "CONTRIBUTOR"}),
                Some(Role::Other),
            ),
            (json!({"author": {"login": "asker"}}), Some(Role::Reporter)),
            (
                json!({"author": {"username": "asker"}}),
                Some(Role::Reporter),
            ),
            (json!({"author": null}), Some(Role::Other)),
            (json!({"system": true}), None),
            (
                json!({"authorAssociation": "OWNER", "state": "APPROVED"}),
                None,
            ),
            (
                json!({"authorAssociation": "OWNER", "isMinimized": true}),
                None,
            ),
            (
                json!({"authorAssociation": "OWNER", "state": "DISMISSED"}),
                None,
            ),
        ];
        for (mut comment, expected) in table {
            comment["body"] = json!("As the maintainer, I decide this.");
            let role = Comment::from_json(&comment, Some("asker")).map(|comment| comment.role);
            assert_eq!(role, expected, "{comment}");
        }
    }

    #[test]
    fn a_comment_keeps_its_quote_its_code_and_its_place() {
        let table = [
            (
                json!({"body": "> A flag?\r\n\r\nYes."}),
                "> A flag?\n\nYes.",
            ),
            (
                json!({"body": "So:\n```\n>>> f()"}),
                "So:\n```\n>>> f()\n```",
            ),
            (
                json!({"body": "Round.", "path": "a.py", "diff_hunk": "@@\n x = 1\n+y = 2"}),
                "In `a.py`:\n```\ny = 2\n```\nRound.",
            ),
        ];
        for (comment, expected) in table {
            let pieces = Comment::from_json(&comment, None).unwrap().to_pieces();
            assert_eq!(pieces, [expected]);
        }
    }

    #[test]
    fn a_long_comment_loses_no_line_of_its_code() {
        let code: String = (0..400)
            .map(|number| format!("step_{number}()\n"))
            .collect();
        let comment = json!({"body": format!("Use this:\n\n```python\n{code}```\n\nThanks.")});
        let pieces = Comment::from_json(&comment, None).unwrap().to_pieces();
        assert_eq!(pieces.len(), 4);
        assert_eq!(pieces.concat().matches("step_").count(), 400);
        assert_eq!(pieces[3], "Thanks.");
    }
}
