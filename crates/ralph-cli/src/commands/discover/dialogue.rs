//! The interview's questions and answers, in the terminal.

use dialoguer::theme::ColorfulTheme;
use ralph_core::{Result, printable};
use ralph_discover::{Dialogue, Input};
use rustyline::error::ReadlineError;

use super::stopped_error;
use crate::terminal::{self, Tone};

pub(super) struct TerminalDialogue {
    /// Text is read with rustyline, which takes a paste of several lines as one answer. dialoguer draws the menus.
    line_editor: rustyline::DefaultEditor,
}

impl TerminalDialogue {
    pub(super) fn new() -> Result<Self> {
        let line_editor = rustyline::DefaultEditor::new().map_err(std::io::Error::other)?;
        Ok(Self { line_editor })
    }
}

impl Dialogue for TerminalDialogue {
    fn say(&mut self, text: &str) {
        terminal::say(text);
    }

    fn heading(&mut self, text: &str) {
        terminal::say("");
        terminal::say_in(Tone::Strong, text);
    }

    fn ask(&mut self, question: &str, recommended: Option<&str>, draft: &str) -> Result<Input> {
        terminal::say(question);
        if let Some(answer) = recommended {
            terminal::say_in(Tone::Faint, &format!("Recommended: {answer}"));
        }
        match self.line_editor.readline_with_initial("> ", (draft, "")) {
            Ok(typed) => Ok(parse_answer(&typed, recommended, draft)),
            Err(ReadlineError::Interrupted | ReadlineError::Eof) => Err(stopped_error()),
            Err(error) => Err(std::io::Error::other(error).into()),
        }
    }

    fn choose(&mut self, question: &str, choices: &[&str], default: usize) -> Result<usize> {
        let choice = dialoguer::Select::with_theme(&ColorfulTheme::default())
            .with_prompt(printable(question))
            .items(choices)
            .default(default)
            .interact();
        choice.map_err(|_| {
            // A menu that is interrupted leaves the cursor hidden.
            let _ = console::Term::stderr().show_cursor();
            stopped_error()
        })
    }

    fn edit(&mut self, text: &str) -> Result<Option<String>> {
        let result = dialoguer::Editor::default()
            .extension(".md")
            .trim_newlines(false)
            .require_save(false)
            .edit(text);
        match result {
            Ok(Some(edited)) if edited != text => Ok(Some(edited)),
            Ok(_) => Ok(None),
            Err(error) => {
                terminal::say(&format!(
                    "The editor did not run ({error}). Set EDITOR, or accept and edit intent.md afterwards."
                ));
                Ok(None)
            }
        }
    }
}

/// `draft` is the text that the line held before the user began to type.
fn parse_answer(typed: &str, recommended: Option<&str>, draft: &str) -> Input {
    let typed = typed.replace("\r\n", "\n").replace('\r', "\n");
    // The user need not delete the draft to type a command.
    let command = match typed.strip_prefix(draft) {
        Some(added) if added.trim().starts_with('/') => added,
        _ => &typed,
    };
    match command.trim() {
        "/back" | "<" => Input::Back,
        "/skip" => Input::Skip,
        "/done" => Input::Done,
        "" => recommended.map_or(Input::Skip, |answer| Input::Text(answer.to_owned())),
        _ => Input::Text(typed.trim().to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_a_command_or_an_answer() {
        // What was typed, the recommended answer, the draft, and the result.
        let table = [
            ("<", None, "", "BACK"),
            (" /done ", None, "", "DONE"),
            ("a clock /skip", None, "a clock", "SKIP"),
            ("a clock /tmp", None, "a clock", "a clock /tmp"),
            ("", None, "", "SKIP"),
            ("", Some("Python"), "", "Python"),
            ("one\r\ntwo\rthree", None, "", "one\ntwo\nthree"),
        ];
        for (typed, recommended, draft, expected) in table {
            let result = match parse_answer(typed, recommended, draft) {
                Input::Back => "BACK".to_owned(),
                Input::Skip => "SKIP".to_owned(),
                Input::Done => "DONE".to_owned(),
                Input::Text(text) => text,
            };
            assert_eq!(result, expected, "{typed:?}");
        }
    }
}
