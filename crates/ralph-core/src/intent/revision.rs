//! One piece of feedback on a run, as it is stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::regex;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Revision {
    /// The user's own words.
    Typed(String),
    /// Text that came on standard input.
    Piped {
        text: String,
        source: Source,
        /// The keys of the comments that the text is made of.
        comments: Vec<String>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// Plain text. It may be the user's own, or a short log.
    Text,
    /// The log of a failure.
    Log,
    /// The maintainers' comments on a pull request.
    Review,
    /// The maintainers' later comments on the run's issue.
    Issue,
}

impl Revision {
    pub fn text(&self) -> &str {
        match self {
            Self::Typed(text) | Self::Piped { text, .. } => text,
        }
    }

    /// A comment on a line of a diff quotes that line. The model wrote it, so it asks for nothing and allows nothing.
    pub(super) fn without_quoted_lines(&self) -> String {
        // A pull request's comment has the line after the file's name. The page's comment has it as a diff.
        let quoted_line = regex!(r"(?:(In `.+:\n)`{3,}|`{3,}diff)\n.*\n`{3,}");
        quoted_line.replace_all(self.text(), "$1").into_owned()
    }

    /// `None` for the user's own words.
    pub(crate) fn source(&self) -> Option<Source> {
        match self {
            Self::Typed(_) => None,
            Self::Piped { source, .. } => Some(*source),
        }
    }

    /// Whether a test that it names may change. A log names the tests that fail, and those must stay.
    pub(super) fn is_a_directive(&self) -> bool {
        matches!(self.source(), None | Some(Source::Review))
    }

    /// The keys of the comments that it is made of.
    pub(crate) fn comments(&self) -> &[String] {
        match self {
            Self::Typed(_) => &[],
            Self::Piped { comments, .. } => comments,
        }
    }
}

impl From<&str> for Revision {
    fn from(text: &str) -> Self {
        Self::Typed(text.to_owned())
    }
}
