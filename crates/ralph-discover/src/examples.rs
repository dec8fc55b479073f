//! Finds the examples in text that the user typed or the model wrote.

use ralph_core::Result;

use crate::markdown::{code_block, parse_intent};

/// A text about examples, split where the examples begin.
#[derive(Debug, PartialEq)]
pub(crate) struct ExampleText<'a> {
    /// The words before the first command or fence.
    pub introduction: &'a str,
    /// The rest, as fenced Markdown. Empty if there is no command or fence.
    pub block: String,
}

impl<'a> ExampleText<'a> {
    pub(crate) fn split(text: &'a str) -> Self {
        let introduction_length: usize = text
            .split_inclusive('\n')
            .take_while(|line| !begins_examples(line))
            .map(str::len)
            .sum();
        let (introduction, rest) = text.split_at(introduction_length);
        let block = match transcript_language(rest) {
            Some(language) => code_block(language, rest),
            None => rest.trim().to_owned(),
        };
        Self {
            introduction,
            block,
        }
    }
}

/// How many examples `text` holds. It is an error if one of them cannot be parsed.
pub(crate) fn count_examples(text: &str) -> Result<usize> {
    let block = ExampleText::split(text).block;
    let intent = parse_intent(&format!("- [ ] x\n\n## Examples\n\n{block}"))?;
    Ok(intent.examples().count())
}

fn begins_examples(line: &str) -> bool {
    transcript_language(line).is_some() || line.trim_start().starts_with("```")
}

/// The language for a fence around `text`, if it begins with a shell prompt or a Python prompt.
fn transcript_language(text: &str) -> Option<&'static str> {
    let text = text.trim_start();
    if text.starts_with("$ ") {
        Some("console")
    } else if text.starts_with(">>>") {
        Some("pycon")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_transcript_gets_a_fence() {
        let table = [
            ("No example", "No example", ""),
            ("$ ls\na", "", "```console\n$ ls\na\n```"),
            ("Try:\n>>> 1\n1", "Try:\n", "```pycon\n>>> 1\n1\n```"),
            ("Try:\n```\n$ ls\n```\n", "Try:\n", "```\n$ ls\n```"),
        ];
        for (text, introduction, block) in table {
            let expected = ExampleText {
                introduction,
                block: block.to_owned(),
            };
            assert_eq!(ExampleText::split(text), expected);
        }
    }

    #[test]
    fn each_command_is_an_example() {
        for (text, expected) in [("", 0), ("ls", 0), ("$ ls\na", 1), ("$ ls\na\n$ id\nb", 2)] {
            assert_eq!(count_examples(text), Ok(expected), "{text}");
        }
    }
}
