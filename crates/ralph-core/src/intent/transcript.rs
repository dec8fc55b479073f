//! Parses a code block as a transcript: `$ ` commands with their output, or a Python session.

use super::elements::CodeBlock;
use super::example::Example;
use crate::text::regex;
use crate::{Error, Result};

/// Where a code block stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    /// Under a heading such as "Examples", so the user means it to be run.
    Declared,
    /// Anywhere else. It may be a pasted log.
    Incidental,
}

#[derive(Debug, PartialEq)]
pub(super) enum Parsed {
    Examples(Vec<Example>),
    /// The block has commands, but they cannot serve as checks.
    Illustration {
        reason: &'static str,
    },
    NoCommands,
}

/// One command of a transcript, and the lines after it.
struct Entry {
    command: String,
    output: String,
    /// The index of the command's line in the block.
    line_index: usize,
}

/// A mistake in an entry, which the user must correct.
struct Mistake {
    problem: &'static str,
    hint: &'static str,
}

pub(super) fn parse(file_name: &str, code: &CodeBlock, placement: Placement) -> Result<Parsed> {
    let lines = unindent(&code.body);
    if code.body.trim_start().starts_with(">>>") {
        return Ok(Parsed::Examples(vec![Example {
            command: lines.join("\n").trim().to_owned(),
            is_doctest: true,
            ..Example::default()
        }]));
    }
    let entries = split_entries(&lines);
    if entries.is_empty() {
        return Ok(Parsed::NoCommands);
    }
    if let Some(reason) = reason_not_to_run(&entries, placement) {
        return Ok(Parsed::Illustration { reason });
    }
    // The user cannot be asked to correct a crash log that somebody else pasted into a report.
    let is_pasted_log = placement == Placement::Incidental && code.body.contains("Traceback");
    let mut examples = Vec::new();
    for entry in &entries {
        match entry.to_example() {
            Ok(example) => examples.push(example),
            Err(_) if is_pasted_log => {
                let reason = "it is not a command that a shell can read";
                return Ok(Parsed::Illustration { reason });
            }
            Err(Mistake { problem, hint }) => {
                let line = code.first_line + entry.line_index;
                return Err(Error::setup(
                    format!("the example at {file_name} line {line} cannot be read: {problem}"),
                    hint,
                ));
            }
        }
    }
    Ok(Parsed::Examples(examples))
}

/// The lines of `body`, without the indentation of its first line.
fn unindent(body: &str) -> Vec<&str> {
    let first = body
        .lines()
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    let indentation = &first[..first.len() - first.trim_start().len()];
    body.lines()
        .map(|line| line.strip_prefix(indentation).unwrap_or(line))
        .collect()
}

/// The command, if `line` begins with the prompt `$ `.
fn strip_prompt(line: &str) -> Option<&str> {
    line.strip_prefix('$')?.strip_prefix([' ', '\u{a0}'])
}

/// More of the command, if `line` begins with the prompt `> `.
fn strip_continuation_prompt(line: &str) -> Option<&str> {
    if line == ">" {
        return Some("");
    }
    line.strip_prefix("> ")
}

fn split_entries(lines: &[&str]) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (line_index, line) in lines.iter().enumerate() {
        let Some(start) = strip_prompt(line) else {
            continue;
        };
        let mut command = vec![start];
        let following = lines[line_index + 1..].iter().copied();
        command.extend(following.map_while(strip_continuation_prompt));
        let output: Vec<&str> = lines[line_index + command.len()..]
            .iter()
            .copied()
            .take_while(|line| strip_prompt(line).is_none())
            .collect();
        entries.push(Entry {
            command: command.join("\n").trim().to_owned(),
            output: output.join("\n").trim_end().to_owned(),
            line_index,
        });
    }
    entries.retain(|entry| !entry.command.is_empty() || !entry.output.is_empty());
    entries
}

fn reason_not_to_run(entries: &[Entry], placement: Placement) -> Option<&'static str> {
    if entries.iter().any(|entry| has_placeholder(&entry.command)) {
        return Some("it has a <placeholder>; put a real value there to have it run");
    }
    if entries.iter().all(|entry| entry.output.is_empty()) {
        return Some("it shows no output; add the output or a last line `[exit 0]` to have it run");
    }
    let is_interactive = entries
        .iter()
        .any(|entry| waits_for_a_person(&entry.output));
    if is_interactive && placement == Placement::Incidental {
        return Some("it waits for a person; put it under a heading \"Examples\" to have it run");
    }
    None
}

/// Whether `command` has a `<placeholder>` outside its quotes and here-documents.
fn has_placeholder(command: &str) -> bool {
    let unquoted = regex!(r#"(?s)'[^']*'|"(?:\\.|[^"\\])*"|<<.*"#).replace_all(command, "");
    regex!(r"<[A-Za-z](?:[\w .|/-]*\w)?>").is_match(&unquoted)
}

fn waits_for_a_person(output: &str) -> bool {
    regex!(
        r"(?im)^\^C|\b(press|hit) (enter|any key|ctrl|space)|\bctrl[-+]c\b|\[y/n\]|^\W*(listening|recording|speak)\b"
    )
    .is_match(output)
}

impl Entry {
    fn to_example(&self) -> Result<Example, Mistake> {
        let (expected, exit) = split_exit_status(&self.output)?;
        check_command(&self.command)?;
        Ok(Example {
            command: self.command.clone(),
            expected: expected.trim_end().to_owned(),
            exit_status: exit.into(),
            ..Example::default()
        })
    }
}

/// The output without a last line such as `[exit 1]`, and that status. Without the line the status is 0.
fn split_exit_status(output: &str) -> Result<(&str, u8), Mistake> {
    let (before, last_line) = output.rsplit_once('\n').unwrap_or(("", output));
    let Some(found) = regex!(r"(?i)^\s*\[\s*exit\b\s*(.*?)\s*\]$").captures(last_line) else {
        return Ok((output, 0));
    };
    match found[1].parse() {
        Ok(status) => Ok((before, status)),
        Err(_) => Err(Mistake {
            problem: "its exit status is not a number from 0 to 255",
            hint: "Write it like `[exit 1]`.",
        }),
    }
}

fn check_command(command: &str) -> Result<(), Mistake> {
    if command.is_empty() {
        return Err(Mistake {
            problem: "it has output but no command",
            hint: "Write the command after the `$ `.",
        });
    }
    // shell-words understands only plain quoting.
    let has_plain_quoting = !["<<", "$'", "$(", "`"]
        .iter()
        .any(|sign| command.contains(sign));
    if has_plain_quoting && shell_words::split(command).is_err() {
        return Err(Mistake {
            problem: "a quote in its command is never closed",
            hint: "Close it, or start each further line of the command with `> `.",
        });
    }
    let before_quotes = command.split(['\'', '"']).next().unwrap_or_default();
    if before_quotes.contains(" “") || before_quotes.contains(" ‘") {
        return Err(Mistake {
            problem: "its command has curly quotes, which a shell does not read as quotes",
            hint: "Retype them as straight quotes.",
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The examples as a transcript, the reason why they are not run, or the error.
    fn outcome(body: &str, placement: Placement) -> String {
        let code = CodeBlock {
            language: String::new(),
            body: body.to_owned(),
            first_line: 1,
            range: 0..0,
        };
        match parse("a.md", &code, placement) {
            Ok(Parsed::Examples(examples)) => {
                Vec::from_iter(examples.iter().map(Example::transcript)).join(" / ")
            }
            Ok(Parsed::Illustration { reason }) => reason.split(';').next().unwrap().to_owned(),
            Ok(Parsed::NoCommands) => "no commands".to_owned(),
            Err(error) => error.message.replace("the example at a.md ", ""),
        }
    }

    #[test]
    fn a_block_is_run_skipped_or_refused() {
        let table = [
            ("  $ a\n  1\n  $ b\n", "$ a\n1 / $ b\n[exit 0]"),
            ("$ a &&\n> b\n1\n[Exit 3]\n", "$ a &&\n> b\n1\n[exit 3]"),
            ("\n>>> 1\n1\n", ">>> 1\n1"),
            ("$ echo '<b>'\n<b>\n", "$ echo '<b>'\n<b>"),
            ("ls\n$(date)\n", "no commands"),
            ("$ tool <file>\nok\n", "it has a <placeholder>"),
            ("$ npm run dev\n", "it shows no output"),
            ("$ a\nPress Enter\n", "it waits for a person"),
            (
                "$ a 'b\nTraceback\n",
                "it is not a command that a shell can read",
            ),
            (
                "$ a 'b\n1\n",
                "line 1 cannot be read: a quote in its command is never closed",
            ),
            (
                "$ a\n[exit 256]\n",
                "line 1 cannot be read: its exit status is not a number from 0 to 255",
            ),
        ];
        for (body, expected) in table {
            assert_eq!(outcome(body, Placement::Incidental), expected);
        }
    }

    #[test]
    fn a_declared_block_is_run_even_if_it_seems_to_wait() {
        let body = "$ a\nPress Enter";
        assert_eq!(outcome(body, Placement::Declared), body);
    }

    #[test]
    fn an_empty_prompt_does_not_shift_the_line_of_a_mistake() {
        assert_eq!(
            outcome("$ \n$ \noutput\n", Placement::Declared),
            "line 2 cannot be read: it has output but no command"
        );
    }
}
