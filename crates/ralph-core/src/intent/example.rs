//! Examples: reading them, and comparing what a command printed with what it must.

use super::elements::Code;
use crate::text::regex;
use crate::{Error, Result};

/// Examples that start from a clean tree and share its files.
#[derive(Debug, Clone, PartialEq)]
pub struct ExampleBlock {
    pub examples: Vec<Example>,
    /// The requirement that the block stands under.
    pub(crate) under: Option<usize>,
    /// It stands under a requirement or a heading that makes it an example, and is not merely taken for one.
    pub(crate) is_declared: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Example {
    /// A shell command, or the whole text of a Python session.
    pub command: String,
    pub expected: String,
    pub exit: i32,
    pub is_session: bool,
    /// The requirements that it proves, by position.
    pub(crate) proves: Vec<usize>,
}

pub(super) enum Found {
    Block(ExampleBlock),
    Illustration(&'static str),
    Nothing,
}

fn command_on(line: &str) -> Option<&str> {
    line.strip_prefix('$')?.strip_prefix([' ', '\u{a0}'])
}

pub(super) fn read(name: &str, code: &Code, is_demanded: bool) -> Result<Found> {
    let block = |examples| {
        Found::Block(ExampleBlock {
            examples,
            under: None,
            is_declared: false,
        })
    };
    let first = code
        .body
        .lines()
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    let indent = &first[..first.len() - first.trim_start().len()];
    let lines: Vec<&str> = code
        .body
        .lines()
        .map(|line| line.strip_prefix(indent).unwrap_or(line))
        .collect();
    if first.trim_start().starts_with(">>>") {
        return Ok(block(vec![Example {
            command: lines.join("\n").trim().to_owned(),
            is_session: true,
            ..Example::default()
        }]));
    }
    let starts: Vec<usize> = (0..lines.len())
        .filter(|at| command_on(lines[*at]).is_some())
        .collect();
    let entries: Vec<&[&str]> = starts
        .iter()
        .zip(starts.iter().skip(1).chain([&lines.len()]))
        .map(|(start, end)| &lines[*start..*end])
        .collect();
    let split = |entry: &[&str]| {
        let continued = entry[1..]
            .iter()
            .map_while(|line| line.strip_prefix("> ").or((*line == ">").then_some("")));
        let command: Vec<&str> = command_on(entry[0]).into_iter().chain(continued).collect();
        (
            command.join("\n").trim().to_owned(),
            entry[command.len()..].join("\n").trim_end().to_owned(),
        )
    };
    let parts: Vec<(String, String)> = entries
        .into_iter()
        .map(split)
        .filter(|(command, output)| !command.is_empty() || !output.is_empty())
        .collect();
    if parts.is_empty() {
        return Ok(Found::Nothing);
    }
    if parts.iter().any(|(command, _)| has_placeholder(command)) {
        return Ok(Found::Illustration(
            "it has a <placeholder>; put a real value there to have it run",
        ));
    }
    if parts.iter().all(|(_, output)| output.is_empty()) {
        return Ok(Found::Illustration(
            "it shows no output; add the output or a last line `[exit 0]` to have it run",
        ));
    }
    let waits = regex!(
        r"(?im)^\^C|\b(press|hit) (enter|any key|ctrl|space)|\bctrl[-+]c\b|\[y/n\]|^\W*(listening|recording|speak)\b"
    );
    if !is_demanded && parts.iter().any(|(_, output)| waits.is_match(output)) {
        return Ok(Found::Illustration(
            "it waits for a person; put it under a heading \"Examples\" to have it run",
        ));
    }
    let examples = parts
        .into_iter()
        .zip(starts)
        .map(|((command, output), at)| {
            example(command, &output).map_err(|(fault, hint)| {
                Error::setup(
                    format!(
                        "the example at {name} line {} cannot be read: {fault}",
                        code.line + at
                    ),
                    hint,
                )
            })
        });
    match examples.collect::<Result<_>>() {
        // A pasted report is not its reader's to correct.
        Err(_) if !is_demanded && code.body.contains("Traceback") => Ok(Found::Illustration(
            "it is not a command that a shell can read",
        )),
        examples => Ok(block(examples?)),
    }
}

fn has_placeholder(command: &str) -> bool {
    let unquoted = regex!(r#"(?s)'[^']*'|"(?:\\.|[^"\\])*"|<<.*"#).replace_all(command, "");
    regex!(r"<[A-Za-z](?:[\w .|/-]*\w)?>").is_match(&unquoted)
}

fn example(command: String, output: &str) -> Result<Example, (&'static str, &'static str)> {
    let (before, last) = output.rsplit_once('\n').unwrap_or(("", output));
    let (expected, exit) = match regex!(r"(?i)^\s*\[\s*exit\b\s*(.*?)\s*\]$").captures(last) {
        Some(found) => (
            before,
            found[1].parse::<u8>().map_err(|_| {
                (
                    "its exit status is not a number from 0 to 255",
                    "Write it like `[exit 1]`.",
                )
            })?,
        ),
        None => (output, 0),
    };
    if command.is_empty() {
        return Err((
            "it has output but no command",
            "Write the command after the `$ `.",
        ));
    }
    // shell-words knows only plain quoting.
    let is_plain = !["<<", "$'", "$(", "`"]
        .iter()
        .any(|sign| command.contains(sign));
    if is_plain && shell_words::split(&command).is_err() {
        return Err((
            "a quote in its command is never closed",
            "Close it, or start each further line of the command with `> `.",
        ));
    }
    if command
        .split(['\'', '"'])
        .next()
        .is_some_and(|unquoted| unquoted.contains(" “") || unquoted.contains(" ‘"))
    {
        return Err((
            "its command has curly quotes, which a shell does not read as quotes",
            "Retype them as straight quotes.",
        ));
    }
    Ok(Example {
        command,
        expected: expected.trim_end().to_owned(),
        exit: exit.into(),
        ..Example::default()
    })
}

fn tidy(text: &str) -> String {
    text.trim_end()
        .lines()
        .map(str::trim_end)
        .collect::<Vec<_>>()
        .join("\n")
}

impl ExampleBlock {
    pub(crate) fn transcript(&self) -> String {
        self.examples
            .iter()
            .map(Example::transcript)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

impl Example {
    /// Whether `output` is what this example must print. `...` matches anything.
    pub(crate) fn accepts(&self, output: &str) -> bool {
        let (expected, output) = (tidy(&self.expected), tidy(output));
        // A `...` on a line of its own may also stand for no line at all.
        let expected = regex!(r"(?m)\n\.\.\.$|\A\.\.\.\n").replace_all(&expected, "...");
        let parts: Vec<&str> = expected.split("...").collect();
        let [first, middle @ .., last] = parts.as_slice() else {
            return expected == output;
        };
        let rest = middle
            .iter()
            .fold(output.strip_prefix(first), |rest, part| {
                Some(rest?.split_once(part)?.1)
            });
        rest.is_some_and(|rest| rest.ends_with(last))
    }

    pub(crate) fn name(&self) -> String {
        crate::one_line(
            &format!(
                "{}{}",
                if self.is_session { "" } else { "$ " },
                self.command
            ),
            200,
        )
    }

    /// The example as an intent would have it.
    pub fn transcript(&self) -> String {
        if self.is_session {
            return self.command.clone();
        }
        let exit = if self.exit != 0 || self.expected.is_empty() {
            format!("\n[exit {}]", self.exit)
        } else {
            String::new()
        };
        format!(
            "$ {}\n{}",
            self.command.replace('\n', "\n> "),
            self.expected
        )
        .trim_end()
        .to_owned()
            + &exit
    }
}

#[cfg(test)]
mod tests {
    use super::Example;

    #[test]
    fn dots_match_anything_and_trailing_space_is_ignored() {
        let accepts = |expected: &str, output| {
            Example {
                expected: expected.into(),
                ..Example::default()
            }
            .accepts(output)
        };
        assert!(
            accepts("a\nb", "a  \r\nb\n\n")
                && accepts("took ...s", "took 12s")
                && accepts("...", "")
        );
        assert!(
            accepts("a\n...\nz", "a\nb\nc\nz")
                && accepts("a\n...\nz", "a\nz")
                && accepts("...\nz", "z")
        );
        assert!(
            !accepts("a", " a")
                && !accepts("a", "a\nb")
                && !accepts("ab...ba", "aba")
                && !accepts("", "noise")
        );
    }
}
