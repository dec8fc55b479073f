//! Reads the shell text of an example: which commands it runs, and which code it gives to an interpreter.

use tree_sitter::Node;

use super::syntax::Parsed;
use crate::code::languages::shell::SHELL;

/// One program with its arguments.
pub(crate) struct SimpleCommand {
    pub words: Vec<String>,
    here_document: Option<String>,
}

/// Code that is written in a command, as in `python3 -c CODE`.
pub(super) struct InlineProgram {
    pub interpreter: String,
    pub code: String,
}

pub(crate) fn simple_commands(script: &str) -> Vec<SimpleCommand> {
    let Some(parsed) = Parsed::new(&SHELL, script) else {
        return Vec::new();
    };
    let mut commands = Vec::new();
    for found in parsed.mark_matches() {
        if let Some(command) = found.capture("command") {
            commands.push(SimpleCommand {
                words: shell_words::split(parsed.text(command)).unwrap_or_default(),
                here_document: here_document(&parsed, command),
            });
        }
    }
    commands
}

fn here_document(parsed: &Parsed, command: Node) -> Option<String> {
    let statement = match command.parent() {
        Some(parent) if parent.kind() == "redirected_statement" => parent,
        _ => command,
    };
    let input = statement
        .children_by_field_name("redirect", &mut statement.walk())
        .find(|redirect| parsed.text(*redirect).starts_with('<'))?;
    let body = input
        .children(&mut input.walk())
        .find(|part| part.kind() == "heredoc_body")?;
    Some(parsed.text(body).to_owned())
}

/// `script` is shell text, or a Python session that begins with `>>>`.
pub(super) fn inline_programs(script: &str) -> Vec<InlineProgram> {
    if script.starts_with(">>>") {
        let lines: Vec<&str> = script
            .lines()
            .filter_map(|line| line.strip_prefix(">>> ").or(line.strip_prefix("... ")))
            .collect();
        return vec![InlineProgram {
            interpreter: "python".to_owned(),
            code: lines.join("\n"),
        }];
    }
    simple_commands(script)
        .into_iter()
        .filter_map(inline_program)
        .collect()
}

fn inline_program(command: SimpleCommand) -> Option<InlineProgram> {
    let in_arguments = command
        .words
        .windows(2)
        .find_map(|pair| match pair[0].as_str() {
            "-c" | "-e" | "-p" => Some(pair[1].clone()),
            "-m" => Some(format!("import {}", pair[1])),
            _ => None,
        });
    let code = in_arguments.or(command.here_document)?;
    // Words with `=` set variables for the program.
    let interpreter = command.words.into_iter().find(|word| !word.contains('='))?;
    Some(InlineProgram { interpreter, code })
}

#[cfg(test)]
mod tests {
    use super::inline_programs;

    #[test]
    fn inline_code_is_found_with_its_interpreter() {
        let table = [
            ("TZ=UTC node -e 'f()'", "node", "f()"),
            ("echo 1 | python3 -m calc", "python3", "import calc"),
            ("python3 <<EOF\nf()\nEOF\n", "python3", "f()"),
            (">>> if a:\n...  f()\n3", "python", "if a:\n f()"),
        ];
        for (script, interpreter, code) in table {
            let programs = inline_programs(script);
            let found: Vec<_> = programs
                .iter()
                .map(|one| (one.interpreter.as_str(), one.code.trim()))
                .collect();
            assert_eq!(found, [(interpreter, code)]);
        }
    }
}
