//! Decides which requirements each example proves.

use std::collections::HashSet;

use super::Requirement;
use super::example::{Example, ExampleBlock};
use super::markup::{code_spans, without_fenced_blocks};
use super::names::{is_dotted_name, named_paths};
use crate::paths::{is_code, is_command};
use crate::text::called_names;

/// Nearly every example calls one of these, so such a call proves nothing.
const BUILT_IN_FUNCTIONS: [&str; 8] = [
    "print", "len", "str", "int", "repr", "require", "log", "list",
];
/// These programs take a file's name without running the file.
const FILE_TOOLS: [&str; 5] = ["cat", "ls", "rm", "test", "grep"];

/// Fills in `proves` for every example.
pub(super) fn link_examples(blocks: &mut [ExampleBlock], requirements: &[Requirement]) {
    let subjects: Vec<Subject> = requirements
        .iter()
        .map(|requirement| Subject::from_requirement(&requirement.text))
        .collect();
    for block in blocks {
        for example in &mut block.examples {
            example.proves = match block.parent_requirement {
                Some(index) => vec![index],
                None if subjects.len() == 1 => vec![0],
                None => find_exercised(&subjects, example),
            };
        }
    }
}

/// What a requirement is about. An example proves the requirement if it calls one of
/// `functions`, runs one of `commands` or prints one of `messages`.
#[derive(Debug)]
struct Subject<'a> {
    functions: Vec<String>,
    /// The fixed words of each command, in order. No command is empty.
    commands: Vec<Vec<String>>,
    /// Quoted messages. They count only if the requirement names nothing to call or run.
    messages: Vec<&'a str>,
}

impl<'a> Subject<'a> {
    fn from_requirement(text: &'a str) -> Self {
        let functions = called_names(&without_fenced_blocks(text))
            .filter(|name| !BUILT_IN_FUNCTIONS.contains(name))
            .map(str::to_owned)
            .collect();
        let spans: Vec<&str> = code_spans(text)
            .filter(|span| !span.contains('('))
            .collect();
        let commands = spans
            .iter()
            .filter(|span| span.contains(' ') || span.starts_with("--"))
            .map(|span| fixed_words(span))
            .filter(|words| !words.is_empty())
            .collect();
        let mut subject = Self {
            functions,
            commands,
            messages: Vec::new(),
        };
        if !subject.has_call_or_command() {
            subject.add_mentions(text, &spans);
        }
        subject
    }

    fn has_call_or_command(&self) -> bool {
        let mut first_words = self.commands.iter().map(|words| &words[0]);
        !self.functions.is_empty()
            || first_words.any(|word| is_command(word) || word.starts_with("--"))
    }

    /// Adds the messages, names and source files that the requirement only mentions.
    fn add_mentions(&mut self, text: &str, spans: &[&'a str]) {
        for span in spans {
            // A message needs at least two words, because `0` or `true` could be the output of anything.
            if span.contains(' ') {
                self.messages.push(span);
            } else if is_dotted_name(span) {
                let name = span.rsplit('.').next().unwrap_or(span);
                self.functions.push(name.to_owned());
            }
        }
        for path in named_paths(text) {
            if is_code(&path) {
                self.commands.push(vec![path]);
            }
        }
    }
}

/// The words of a command, without placeholders such as `FILE`, `<name>` and quoted samples.
fn fixed_words(command: &str) -> Vec<String> {
    command
        .split(' ')
        .filter(|word| !word.contains(['<', '[', '{', '"', '\'']))
        .filter(|word| word.contains(char::is_lowercase))
        .map(str::to_owned)
        .collect()
}

/// The indexes of the subjects that `example` calls, runs or shows.
fn find_exercised(subjects: &[Subject], example: &Example) -> Vec<usize> {
    let called: HashSet<&str> = called_names(&example.command).collect();
    // `cargo run` and `go run .` do not name their main file. Add it, so
    // that a requirement that names the file matches.
    let script = example
        .command
        .replace("cargo run", "cargo run src/main.rs")
        .replace("go run .", "go run . main.go");
    let commands = split_commands(&script);
    let mut indexes = Vec::new();
    for (index, subject) in subjects.iter().enumerate() {
        let is_called = subject
            .functions
            .iter()
            .any(|name| called.contains(name.as_str()));
        let is_run = subject
            .commands
            .iter()
            .any(|wanted| commands.iter().any(|command| runs(command, wanted)));
        let is_shown = example
            .expected
            .lines()
            .any(|line| subject.messages.contains(&line));
        if is_called || is_run || is_shown {
            indexes.push(index);
        }
    }
    indexes
}

/// The words of each command in `script`.
fn split_commands(script: &str) -> Vec<Vec<&str>> {
    let mut commands = Vec::new();
    for command in script.split([';', '|', '&', '\n']) {
        let words = command.split_whitespace();
        commands.push(words.map(|word| word.trim_start_matches("./")).collect());
    }
    commands
}

/// Whether `command` has all the `wanted` words, in order.
fn runs(command: &[&str], wanted: &[String]) -> bool {
    if let Some(program) = command.first()
        && FILE_TOOLS.contains(program)
        && *program != wanted[0]
    {
        return false;
    }
    let mut remaining = command.iter();
    wanted
        .iter()
        .all(|word| remaining.any(|given| *given == word.trim_start_matches("./")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_example_proves_what_it_calls_runs_or_shows() {
        let table = [
            ("`half(n)` halves.", "python3 -c 'half(4)'", true),
            ("`half(n)` halves.", "python3 -c 'double(4)'", false),
            ("It uses `print(x)`.", "python3 -c 'print(4)'", false),
            ("`Shelf` holds books.", "python3 -c 'Shelf()'", true),
            ("`bash a.sh add NAME` adds.", "bash ./a.sh add Ann", true),
            ("`bash a.sh add NAME` adds.", "bash a.sh list", false),
            ("`--all` lists all.", "echo | bash a.sh --all", true),
            ("`src/main.rs` greets.", "cargo run -q", true),
            ("`src/main.rs` greets.", "cat src/main.rs", false),
            ("It prints `No Such Year`.", "bash a.sh", true),
            ("It prints `0`.", "bash a.sh", false),
        ];
        for (requirement, command, expected) in table {
            let example = Example {
                command: command.to_owned(),
                expected: "No Such Year\n0".to_owned(),
                ..Example::default()
            };
            let subject = Subject::from_requirement(requirement);
            let is_proved = find_exercised(&[subject], &example) == [0];
            assert_eq!(is_proved, expected, "{requirement} {command}");
        }
    }
}
