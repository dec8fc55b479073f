//! Feedback that comes on standard input: the comments on a pull request, a log, or plain text.

use serde_json::Value;

use super::revision::{Revision, Source};
use super::tasks;
use super::thread::Comment;
use crate::text::{clip_middle, fenced, regex};
use crate::{Error, Result};

/// The most that one piece of feedback may have. It must fit in a prompt beside its code.
pub(crate) const MAX_FEEDBACK_BYTES: usize = 4000;
const MAX_PROSE_BYTES: usize = 20_000;
const MAX_LOG_LINE_BYTES: usize = 300;

/// What `ralph revise -` has read.
#[derive(Debug, PartialEq)]
pub(crate) enum PipedFeedback {
    Review {
        /// The oldest first.
        comments: Vec<Comment>,
        /// A review does not approve, and the input has no list of comments on lines.
        lacks_line_comments: bool,
    },
    /// The log of a failure, without the marks that a CI service puts on each line.
    Log(String),
    Text(String),
}

impl PipedFeedback {
    pub(crate) fn parse(input: &str) -> Result<Self> {
        if tasks::is_meant_as_json(input) {
            let values = tasks::parse_values("standard input", input)?;
            return Ok(Self::Review {
                comments: read_comments(&values)?,
                lacks_line_comments: values.iter().any(has_a_review_with_remarks)
                    && !values.iter().any(Value::is_array),
            });
        }
        // `gh run view --log` puts the job, the step and the time before each line.
        let line_start =
            regex!(r"(?m)^(?:[^\t\n]*\t[^\t\n]*\t)?\u{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?");
        let has_marks = line_start.find_iter(input).count() * 2 > input.lines().count();
        if has_marks || (input.len() > MAX_FEEDBACK_BYTES && !may_be_prose(input)) {
            return Ok(Self::Log(line_start.replace_all(input, "").into_owned()));
        }
        Ok(Self::Text(input.trim().to_owned()))
    }
}

/// Prose has few digits and signs. A long text that may be prose is refused whole, since a log is cut to an excerpt.
fn may_be_prose(text: &str) -> bool {
    let is_of_words = |character: &char| character.is_alphabetic() || character.is_whitespace();
    let word_characters = text.chars().filter(is_of_words).count();
    text.len() <= MAX_PROSE_BYTES && word_characters * 100 >= text.chars().count() * 85
}

fn has_a_review_with_remarks(view: &Value) -> bool {
    let mut reviews = view["reviews"].as_array().into_iter().flatten();
    reviews.any(|review| review["state"] == "CHANGES_REQUESTED" || review["state"] == "COMMENTED")
}

/// Reads what `gh pr view --json reviews,comments` prints, and the lists of comments that `gh api` prints.
fn read_comments(values: &[Value]) -> Result<Vec<Comment>> {
    let mut items: Vec<&Value> = Vec::new();
    for value in values {
        let lists = [
            value,
            &value["reviews"],
            &value["latestReviews"],
            &value["comments"],
        ];
        let lists: Vec<&Vec<Value>> = lists.into_iter().filter_map(Value::as_array).collect();
        let mut entries = lists.iter().copied().flatten();
        items.extend(entries.clone());
        if lists.is_empty() || entries.any(|entry| entry.get("body").is_none()) {
            return Err(Error::setup(
                "the JSON on standard input has no reviews and no comments",
                "Ask for them: `gh pr view 12 --json reviews,comments | ralph revise -`.",
            ));
        }
    }
    let mut comments: Vec<Comment> = items
        .into_iter()
        .filter_map(|item| Comment::from_json(item, None))
        .collect();
    comments.sort_by(|one, other| one.time.cmp(&other.time));
    comments.dedup();
    Ok(comments)
}

impl Revision {
    /// The words of `comments`, in as few pieces of feedback as they fit in.
    pub(crate) fn from_comments<'a>(
        source: Source,
        comments: impl Iterator<Item = &'a Comment>,
    ) -> Vec<Self> {
        let mut revisions = Vec::new();
        for comment in comments {
            for piece in comment.to_pieces() {
                match revisions.last_mut() {
                    Some(Self::Piped { text, comments, .. })
                        if text.len() + piece.len() + 2 <= MAX_FEEDBACK_BYTES =>
                    {
                        *text += &format!("\n\n{piece}");
                        comments.push(comment.key());
                    }
                    _ => revisions.push(Self::Piped {
                        text: piece,
                        source,
                        comments: vec![comment.key()],
                    }),
                }
            }
        }
        revisions
    }

    pub(crate) fn from_piped(source: Source, text: String) -> Self {
        Self::Piped {
            text,
            source,
            comments: Vec::new(),
        }
    }

    /// Asks to mend the failure that `excerpt` of a log shows.
    pub(crate) fn from_log(excerpt: &str) -> Self {
        let lines: Vec<&str> = excerpt
            .lines()
            .map(|line| &line[..line.floor_char_boundary(MAX_LOG_LINE_BYTES)])
            .collect();
        let excerpt = clip_middle(&lines.join("\n"), MAX_FEEDBACK_BYTES - 100);
        let log = fenced("text", &excerpt);
        let text = format!("Mend the failure that this log shows.\n\n{log}");
        Self::from_piped(Source::Log, text)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_log_is_known_by_its_marks_or_its_length() {
        let long = "a.py::test_1 ok [12%]\n".repeat(300);
        let prose = "Round down, please.".repeat(300);
        let table = [
            ("Round down.\n", PipedFeedback::Text("Round down.".into())),
            (
                "test\tRun tests\t2026-01-02T03:04:05.6789Z FAILED a\n",
                PipedFeedback::Log("FAILED a\n".into()),
            ),
            (&long, PipedFeedback::Log(long.clone())),
            (&prose, PipedFeedback::Text(prose.clone())),
        ];
        for (input, expected) in table {
            assert_eq!(PipedFeedback::parse(input).unwrap(), expected);
        }
    }

    #[test]
    fn reviews_and_comments_are_read_in_the_order_of_their_time() {
        let view = json!({
            "reviews": [{"body": "Third", "submittedAt": "3"}, {"body": "", "state": "APPROVED"}],
            "comments": [{"body": "First", "createdAt": "1"}],
        });
        let on_a_line = json!([{"body": "Second", "created_at": "2"}]);
        let comments = read_comments(&[view, on_a_line]).unwrap();
        let texts = comments.iter().map(|comment| comment.text.as_str());
        assert_eq!(Vec::from_iter(texts), ["First", "Second", "Third"]);
        assert!(read_comments(&[json!({"title": "T", "body": "B"})]).is_err());
        assert!(read_comments(&[json!([{"code": "E501"}])]).is_err());
    }

    #[test]
    fn a_long_review_is_split_and_loses_no_comment() {
        let comments: Vec<Comment> = (0..5)
            .map(|number| json!({"body": format!("{number} {}", "word ".repeat(300))}))
            .filter_map(|comment| Comment::from_json(&comment, None))
            .collect();
        let revisions = Revision::from_comments(Source::Review, comments.iter());
        let counts = revisions.iter().map(|revision| revision.comments().len());
        assert_eq!(Vec::from_iter(counts), [2, 2, 1]);
    }
}
