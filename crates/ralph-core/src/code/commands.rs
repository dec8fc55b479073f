//! What an example's shell text runs.

use super::languages::SHELL;
use super::syntax::Parsed;

pub(crate) struct Simple {
    pub words: Vec<String>,
    here_document: Option<String>,
}

pub(crate) fn simple_commands(script: &str) -> Vec<Simple> {
    let Some(parsed) = Parsed::new(&SHELL, script) else {
        return Vec::new();
    };
    let simple = |command: tree_sitter::Node| {
        let outer = command
            .parent()
            .filter(|parent| parent.kind() == "redirected_statement")
            .unwrap_or(command);
        let feed = outer
            .children_by_field_name("redirect", &mut outer.walk())
            .find(|redirect| parsed.text(*redirect).starts_with('<'));
        let body = feed.and_then(|feed| {
            feed.children(&mut feed.walk())
                .find(|part| part.kind() == "heredoc_body")
        });
        Simple {
            words: shell_words::split(parsed.text(command)).unwrap_or_default(),
            here_document: body.map(|body| parsed.text(body).to_owned()),
        }
    };
    parsed
        .marks()
        .iter()
        .filter_map(|found| found.get("command"))
        .map(simple)
        .collect()
}

/// The code that stands in the text itself, each piece with the program that runs it.
pub(crate) fn inline_programs(command: &str) -> Vec<(String, String)> {
    if command.starts_with(">>>") {
        let lines = command
            .lines()
            .filter_map(|line| line.strip_prefix(">>> ").or(line.strip_prefix("... ")));
        return vec![("python".to_owned(), lines.collect::<Vec<_>>().join("\n"))];
    }
    let program = |simple: Simple| {
        let given = simple
            .words
            .windows(2)
            .find_map(|pair| match pair[0].as_str() {
                "-c" | "-e" | "-p" => Some(pair[1].clone()),
                "-m" => Some(format!("import {}", pair[1])),
                _ => None,
            });
        simple
            .words
            .into_iter()
            .find(|word| !word.contains('='))
            .zip(given.or(simple.here_document))
    };
    simple_commands(command)
        .into_iter()
        .filter_map(program)
        .collect()
}
