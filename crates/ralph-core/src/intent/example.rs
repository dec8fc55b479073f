//! Examples, and the comparison of what a command printed with what it must print.

use crate::text::{one_line, regex};

/// The examples of one code block. They run in order in one fresh copy of the
/// project, so each sees the files that earlier ones wrote.
#[derive(Debug, Clone, PartialEq)]
pub struct ExampleBlock {
    pub examples: Vec<Example>,
    /// The index of the requirement that the block stands under.
    pub(crate) parent_requirement: Option<usize>,
    /// A requirement or a heading above the block marks it as an example. If false, Ralph only guessed that it is one.
    pub(crate) is_declared: bool,
}

/// Examples that count as evidence if they pass, and that no commit has to pass.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Proposal {
    pub block: ExampleBlock,
    /// It was the user's own example, until the model found that feedback overrules it.
    pub is_withdrawn: bool,
}

/// A command and the result that it must give.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Example {
    /// A shell command, or the whole text of a Python session.
    pub command: String,
    /// Standard output and standard error together. `...` matches anything.
    pub expected: String,
    pub exit_status: i32,
    /// `command` is a Python session, which holds its own expected output.
    pub is_doctest: bool,
    /// The indexes of the requirements that the example proves.
    pub(crate) proves: Vec<usize>,
}

impl ExampleBlock {
    pub(super) fn new(examples: Vec<Example>) -> Self {
        Self {
            examples,
            parent_requirement: None,
            is_declared: false,
        }
    }

    /// The block as it would be written in an intent, without the fence.
    pub(crate) fn transcript(&self) -> String {
        let transcripts: Vec<String> = self.examples.iter().map(Example::transcript).collect();
        transcripts.join("\n")
    }
}

impl Example {
    /// Whether `output` is what this example must print.
    pub(crate) fn accepts(&self, output: &str) -> bool {
        let expected = trim_line_ends(&self.expected);
        // A `...` on a line of its own may also stand for no line at all.
        let pattern = regex!(r"(?m)\n\.\.\.$|\A\.\.\.\n").replace_all(&expected, "...");
        matches_with_ellipses(&pattern, &trim_line_ends(output))
    }

    /// The command on one line, for lists and messages.
    pub(crate) fn name(&self) -> String {
        let prompt = if self.is_doctest { "" } else { "$ " };
        one_line(&format!("{prompt}{}", self.command), 200)
    }

    /// The example as it would be written in an intent.
    pub fn transcript(&self) -> String {
        if self.is_doctest {
            return self.command.clone();
        }
        let command = self.command.replace('\n', "\n> ");
        let mut transcript = format!("$ {command}\n{}", self.expected)
            .trim_end()
            .to_owned();
        if self.exit_status != 0 || self.expected.is_empty() {
            transcript += &format!("\n[exit {}]", self.exit_status);
        }
        transcript
    }
}

fn trim_line_ends(text: &str) -> String {
    let lines: Vec<&str> = text.trim_end().lines().map(str::trim_end).collect();
    lines.join("\n")
}

/// Whether `text` is `pattern`, with any text in place of each `...`.
fn matches_with_ellipses(pattern: &str, text: &str) -> bool {
    let fixed_parts: Vec<&str> = pattern.split("...").collect();
    let [first, middle @ .., last] = fixed_parts.as_slice() else {
        return pattern == text;
    };
    let Some(mut rest) = text.strip_prefix(first) else {
        return false;
    };
    for part in middle {
        let Some((_, after)) = rest.split_once(part) else {
            return false;
        };
        rest = after;
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::Example;

    #[test]
    fn dots_match_anything_and_trailing_space_is_ignored() {
        let table = [
            ("a\nb", "a  \r\nb\n\n", true),
            ("took ...s", "took 12s", true),
            ("...", "", true),
            ("a\n...\nz", "a\nb\nc\nz", true),
            ("a\n...\nz", "a\nz", true),
            ("...\nz", "z", true),
            ("...b...a...", "a b", false),
            ("a", " a", false),
            ("a", "a\nb", false),
            ("ab...ba", "aba", false),
            ("", "noise", false),
        ];
        for (expected, output, is_accepted) in table {
            let example = Example {
                expected: expected.to_owned(),
                ..Example::default()
            };
            assert_eq!(
                example.accepts(output),
                is_accepted,
                "{expected:?} {output:?}"
            );
        }
    }

    #[test]
    fn a_transcript_shows_the_status_after_a_failure_or_in_place_of_output() {
        let table = [
            ("a", "1", 0, "$ a\n1"),
            ("a", "", 0, "$ a\n[exit 0]"),
            ("a &&\nb", "no", 2, "$ a &&\n> b\nno\n[exit 2]"),
        ];
        for (command, expected, exit, transcript) in table {
            let example = Example {
                command: command.to_owned(),
                expected: expected.to_owned(),
                exit_status: exit,
                ..Example::default()
            };
            assert_eq!(example.transcript(), transcript);
        }
    }
}
