//! Reads and writes files that are not in the candidate: dependencies, build output, submodules and `/tmp`.
//! A command in the sandbox does the work, so these tools can reach no more than `run` can.

use ralph_guard::SedDialect;
use ralph_sandbox::Ending;

use super::{CallError, Shell, Workbench};
use crate::text::plural;
use crate::workspace::MAX_TEXT_BYTES;

pub(super) fn is_temporary(path: &str) -> bool {
    path.starts_with("/tmp/") && !path.split('/').any(|part| part == "..")
}

/// A file's text, or a line for each entry of a folder. `None` if a command finds nothing there.
pub(super) fn read(
    path: &str,
    workbench: &mut Workbench,
    shell: &mut dyn Shell,
) -> Result<Option<String>, CallError> {
    let word = quote_path(path);
    let script = format!(
        "if test -d {word}; then ls -Ap {word}/; else test -f {word} && head -c {MAX_TEXT_BYTES} {word}; fi"
    );
    let Ok(mut text) = run_script(&script, workbench, shell)? else {
        return Ok(None);
    };
    if text.contains('\0') {
        return Err(format!("`{path}` is binary, so it is not shown.").into());
    }
    if text.len() >= MAX_TEXT_BYTES {
        text += "\n[Only the first MiB of this file can be read. A command can show the rest.]";
    }
    Ok(Some(text))
}

pub(super) fn write(
    path: &str,
    content: &str,
    workbench: &mut Workbench,
    shell: &mut dyn Shell,
) -> Result<String, CallError> {
    let folder = quote_path(path.rsplit_once('/').map_or(path, |(folder, _)| folder));
    let script = format!(
        "mkdir -p {folder} && printf %b '{}' > {}",
        escape_for_printf(content),
        quote_path(path)
    );
    run_script(&script, workbench, shell)?
        .map_err(|why| format!("`{path}` was not written: {why}"))?;
    workbench.may_have_written = true;
    Ok(format!(
        "Wrote `{path}`, with {}. It is no part of the project.",
        plural(content.lines().count(), "line")
    ))
}

/// Escapes `text` for `printf %b`, leaving nothing that a shell or the sandbox would interpret.
fn escape_for_printf(text: &str) -> String {
    let mut escaped = String::new();
    for (at, letter) in text.char_indices() {
        let is_special =
            letter.is_ascii_control() && letter != '\n' || matches!(letter, '\\' | '\'');
        if is_special || at == 0 && letter.is_ascii() {
            escaped += &format!("\\0{:03o}", u32::from(letter));
        } else {
            escaped.push(letter);
        }
    }
    escaped
}

/// Quotes `path` for a script, in a form that cannot be taken for an option.
fn quote_path(path: &str) -> String {
    let start = if path.starts_with('/') { "" } else { "./" };
    shell_words::quote(&format!("{start}{path}")).into_owned()
}

/// The output of `script`. The inner error says why it failed.
fn run_script(
    script: &str,
    workbench: &mut Workbench,
    shell: &mut dyn Shell,
) -> Result<Result<String, String>, CallError> {
    let command = match ralph_guard::approve(script, SedDialect::NATIVE) {
        Ok(command) => command,
        Err(refusal) => return Ok(Err(refusal.to_string())),
    };
    let ran = shell.run_unreviewed(workbench, &command)?;
    Ok(if ran.ending == Ending::Exited(0) {
        Ok(ran.output)
    } else {
        Err(ran.output)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_that_stays_under_tmp_is_temporary() {
        let table = [
            ("/tmp/a.py", true),
            ("/tmp/a/../../b", false),
            ("/tmpfile", false),
            ("tmp/a.py", false),
        ];
        for (path, expected) in table {
            assert_eq!(is_temporary(path), expected, "{path}");
        }
    }

    #[test]
    fn quotes_backslashes_and_the_first_letter_are_escaped() {
        let table = [
            ("-n", r"\0055n"),
            ("é'", r"é\0047"),
            ("é\\", r"é\0134"),
            ("é\n", "é\n"),
        ];
        for (text, expected) in table {
            assert_eq!(escape_for_printf(text), expected);
        }
    }
}
