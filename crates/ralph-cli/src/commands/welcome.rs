//! Says where to begin, to a user who has typed `ralph` alone, or a sentence where a file belongs.

use std::path::{Path, PathBuf};

use ralph_core::{Error, Project, Result, Status};

use crate::{exit_code, terminal, view};

const IN_WORDS: [&str; 2] = ["ralph start -m \"what you want\"", "start on a sentence"];
const DISCOVER: [&str; 2] = ["ralph discover", "answer a few questions about an idea"];
const FROM_FILE: [&str; 2] = ["ralph start", "start on intent.md"];
const STATUS: [&str; 2] = ["ralph status", "see how it stands"];
const UI: [&str; 2] = ["ralph ui", "watch and review in your browser"];
const DOCTOR: [&str; 2] = ["ralph doctor", "check the model server and the sandbox"];
const HELP: [&str; 2] = ["ralph --help", "list every command"];

pub(super) fn run(project: &Project) -> Result<u8> {
    let latest = project.runs().latest().ok();
    let open_run =
        latest.filter(|run| run.status == Status::Running || !(run.git.merged || run.git.cleaned));
    let commands = if let Some(run) = open_run {
        terminal::say(&format!("{} ({})\n", run.title, view::status_line(&run)));
        [STATUS, UI, IN_WORDS, HELP]
    } else {
        terminal::say(
            "Ralph plans, writes, tests and commits code, with a model on your own machine.\n",
        );
        if project.intents[0].exists() {
            [FROM_FILE, IN_WORDS, DOCTOR, HELP]
        } else {
            [IN_WORDS, DISCOVER, DOCTOR, HELP]
        }
    };
    for line in view::command_table(&commands) {
        terminal::print_raw_line(&line);
    }
    Ok(exit_code::SUCCESS)
}

/// Fails if the first of `intents` is no file, and together they read like a sentence.
pub(super) fn refuse_a_sentence(intents: &[PathBuf]) -> Result<()> {
    let words = Vec::from_iter(intents.iter().map(|path| path.to_string_lossy()));
    let words = Vec::from_iter(words.iter().map(AsRef::as_ref));
    if intents.first().is_none_or(|first| first.exists()) || !reads_like_a_sentence(&words) {
        return Ok(());
    }
    Err(Error::setup(
        format!("there is no file named \"{}\"", words[0]),
        how_to_start_on(&words.join(" ")),
    ))
}

fn how_to_start_on(sentence: &str) -> String {
    let quoted = shell_words::quote(sentence);
    format!("To give the intent in words, run: ralph start -m {quoted}")
}

/// A sentence has several words, or is in a script without spaces. Its first word does not look like a path.
fn reads_like_a_sentence(arguments: &[&str]) -> bool {
    let text = arguments.join(" ");
    let mut words = text.split_whitespace();
    let Some(first) = words.next() else {
        return false;
    };
    let looks_like_a_path = first.contains('/') || Path::new(first).extension().is_some();
    let is_in_quotes = arguments[0].trim().contains(char::is_whitespace);
    let is_an_unquoted_sentence =
        !looks_like_a_path && (words.next().is_some() || !first.is_ascii());
    arguments[0] != "-" && (is_in_quotes || is_an_unquoted_sentence)
}

#[cfg(test)]
mod tests {
    use super::reads_like_a_sentence;

    #[test]
    fn a_sentence_is_told_from_the_names_of_files() {
        let table: [(&[&str], bool); 9] = [
            (&["fix the typo in README.md"], true),
            (&["README.md has a typo"], true),
            (&["fix", "the", "typo"], true),
            (&["誤字を直して"], true),
            (&["a.md", "b.md"], false),
            (&["docs/plan", "more"], false),
            (&["-", "mine.md"], false),
            (&["plan"], false),
            (&[""], false),
        ];
        for (arguments, expected) in table {
            assert_eq!(reads_like_a_sentence(arguments), expected, "{arguments:?}");
        }
    }
}
