//! Which requirement an example proves, and which files a text names.

use std::collections::HashSet;

use super::Intent;
use crate::text::{called_names, identifiers, regex};

const NOT_THE_USERS: [&str; 8] = [
    "print", "len", "str", "int", "repr", "require", "log", "list",
];

pub(crate) fn code_spans(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"(?s)```.*?```|`([^`\n]+)`")
        .captures_iter(text)
        .filter_map(|found| Some(found.get(1)?.as_str()))
}

/// The functions and classes that `text` writes as code, each by the last part of its name.
pub(crate) fn code_names(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for span in code_spans(text).filter(|span| !ralph_guard::looks_like_path(span)) {
        let head = span.split('(').next().unwrap_or(span);
        if is_a_name(head) {
            names.extend(identifiers(head).last());
        }
    }
    names
}

/// The relative paths in `text`, each once.
pub(crate) fn named_paths(text: &str) -> Vec<String> {
    let is_lone_path = |span: &&str| {
        span.contains(' ')
            && span.matches('.').count() == 1
            && span
                .split(' ')
                .next()
                .is_some_and(|word| !crate::paths::is_command(word))
            && span.contains('/')
    };
    let words = regex!(r"(?:/\[[\w.\[\]]+\]|/\([\w.-]+\)|[\w~/.@:+*-])+\(?")
        .find_iter(text)
        .map(|word| {
            without_emphasis(word.as_str().trim_end_matches(['.', ':', '*']))
                .trim_start_matches("./")
        });
    let spaced: Vec<&str> = code_spans(text).filter(is_lone_path).collect();
    let mut seen = HashSet::new();
    let is_path = |word: &&str| {
        ralph_guard::looks_like_path(word)
            && !word.starts_with(['/', '-'])
            && !word.contains("..")
            && !word.contains('*')
    };
    let words = words.filter(|word| !spaced.iter().any(|span| span.contains(word)));
    spaced
        .iter()
        .copied()
        .chain(words)
        .filter(is_path)
        .filter(|word| seen.insert(*word))
        .map(str::to_owned)
        .collect()
}

/// `word` without the stars that open bold text. A star before a dot or a slash is part of a pattern.
fn without_emphasis(word: &str) -> &str {
    let bare = word.trim_start_matches('*');
    if bare.starts_with(['.', '/']) {
        word
    } else {
        bare
    }
}

/// The paths, names and commands in a list's items, without the words around them.
pub(super) fn entries(items: &[String]) -> Vec<String> {
    let in_item = |item: &String| {
        let words = item.split_whitespace().map(|word| {
            word.trim_matches(['(', ')', '"', '\'', '`'])
                .trim_end_matches([',', '.', ':', ';', '`'])
        });
        let named = words.filter(|word| {
            word.contains(['/', '.', '*', '_']) && word.contains(char::is_alphanumeric)
        });
        let spans: Vec<&str> = code_spans(item)
            .map(|span| span.trim_start_matches("$ "))
            .collect();
        let found = if spans.is_empty() {
            named.chain([item.trim_start_matches("$ ")]).collect()
        } else {
            spans
        };
        found.into_iter().map(str::to_owned).collect::<Vec<_>>()
    };
    items.iter().flat_map(in_item).collect()
}

/// What an example must call, or else show, to prove a requirement.
struct Handles {
    functions: Vec<String>,
    /// Each as its fixed words, in order.
    commands: Vec<Vec<String>>,
    /// For a requirement that names nothing to call: its quoted messages.
    messages: Vec<String>,
}

fn handles(requirement: &str) -> Handles {
    let prose = outside_blocks(requirement);
    let called = called_names(&prose).map(str::to_owned);
    let mut functions: Vec<String> = called
        .filter(|name| !NOT_THE_USERS.contains(&name.as_str()))
        .collect();
    let is_fixed = |word: &&str| {
        !word.contains(['<', '[', '{', '"', '\'']) && word.contains(char::is_lowercase)
    };
    let spans = || code_spans(requirement).filter(|span| !span.contains('('));
    let mut commands: Vec<Vec<String>> = spans()
        .filter(|span| span.contains(' ') || span.starts_with("--"))
        .map(|span| {
            span.split(' ')
                .filter(is_fixed)
                .map(str::to_owned)
                .collect()
        })
        .collect();
    commands.retain(|words| !words.is_empty());
    let is_command =
        |words: &Vec<String>| crate::paths::is_command(&words[0]) || words[0].starts_with("--");
    let mut messages = Vec::new();
    if functions.is_empty() && !commands.iter().any(is_command) {
        // One word, such as `0` or `true`, could be the answer to anything.
        messages.extend(spans().filter(|span| span.contains(' ')).map(str::to_owned));
        functions.extend(
            spans()
                .filter(|span| is_a_name(span))
                .filter_map(|span| span.rsplit('.').next())
                .map(str::to_owned),
        );
        commands.extend(
            named_paths(requirement)
                .into_iter()
                .filter(|path| crate::paths::is_code(path))
                .map(|path| vec![path]),
        );
    }
    Handles {
        functions,
        commands,
        messages,
    }
}

pub(super) fn connect(intent: &mut Intent) {
    let all: Vec<Handles> = intent
        .requirements
        .iter()
        .map(|requirement| handles(&requirement.text))
        .collect();
    for block in &mut intent.blocks {
        for example in &mut block.examples {
            let called: HashSet<&str> = called_names(&example.command).collect();
            let command = example
                .command
                .replace("cargo run", "cargo run src/main.rs")
                .replace("go run .", "go run . main.go");
            let lines: Vec<Vec<&str>> = command
                .split([';', '|', '&', '\n'])
                .map(|line| {
                    line.split_whitespace()
                        .map(|word| word.trim_start_matches("./"))
                        .collect()
                })
                .collect();
            let runs = |words: &Vec<String>| {
                lines.iter().any(|line| {
                    let mut given = line.iter();
                    !line.first().is_some_and(|first| {
                        ["cat", "ls", "rm", "test", "grep"].contains(first) && *first != words[0]
                    }) && words
                        .iter()
                        .all(|word| given.any(|given| *given == word.trim_start_matches("./")))
                })
            };
            let is_called = |handles: &Handles| {
                handles
                    .functions
                    .iter()
                    .any(|name| called.contains(name.as_str()))
                    || handles.commands.iter().any(runs)
                    || handles
                        .messages
                        .iter()
                        .any(|message| example.expected.lines().any(|line| line == message))
            };
            example.proves = match block.under {
                Some(requirement) => vec![requirement],
                None => (0..all.len())
                    .filter(|index| all.len() == 1 || is_called(&all[*index]))
                    .collect(),
            };
        }
    }
}

/// Such as `parse` or `Shelf.take`.
fn is_a_name(span: &str) -> bool {
    span.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
        && span
            .chars()
            .all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '.'))
}

/// `text` without its fenced blocks.
pub(crate) fn outside_blocks(text: &str) -> String {
    text.split("```")
        .step_by(2)
        .collect::<Vec<_>>()
        .join("\n\n")
}

#[cfg(test)]
mod tests {
    use crate::Intent;

    #[test]
    fn cargo_run_proves_a_requirement_that_names_the_main_file() {
        let text = "## Requirements\n\n- `src/main.rs` greets.\n- It is fast.\n\n## Examples\n\n```\n$ cargo run -q\nHello\n```\n";
        let intent = Intent::parse(&[("intent.md".to_owned(), text.to_owned())]).unwrap();
        assert_eq!(intent.examples().next().unwrap().proves, [0]);
    }
}
