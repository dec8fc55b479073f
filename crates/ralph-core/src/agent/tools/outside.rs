//! Files that are not text of the candidate: dependencies, build output, submodules and `/tmp`.
//! A command in the sandbox reads or writes them, so a tool reaches no more than `run` does.

use ralph_guard::SedDialect;
use ralph_sandbox::Ending;

use super::{Fault, Shell, Workbench};
use crate::text::plural;
use crate::workspace::MAX_TEXT_BYTES;

pub(super) fn is_temporary(path: &str) -> bool {
    path.starts_with("/tmp/") && !path.split('/').any(|part| part == "..")
}

/// A file's text, or a line for each entry of a folder. `None` if a command finds nothing there.
pub(super) fn read(
    path: &str,
    bench: &mut Workbench,
    shell: &mut dyn Shell,
) -> Result<Option<String>, Fault> {
    let word = as_word(path);
    let script = format!(
        "if test -d {word}; then ls -Ap {word}/; else test -f {word} && head -c {MAX_TEXT_BYTES} {word}; fi"
    );
    let Ok(mut text) = run(&script, bench, shell)? else {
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
    bench: &mut Workbench,
    shell: &mut dyn Shell,
) -> Result<String, Fault> {
    let folder = as_word(path.rsplit_once('/').map_or(path, |(folder, _)| folder));
    let script = format!(
        "mkdir -p {folder} && printf %b '{}' > {}",
        escaped(content),
        as_word(path)
    );
    run(&script, bench, shell)?.map_err(|why| format!("`{path}` was not written: {why}"))?;
    bench.has_written = true;
    Ok(format!(
        "Wrote `{path}`, with {}. It is no part of the project.",
        plural(content.lines().count(), "line")
    ))
}

/// `text` as `printf %b` takes it, with nothing that a shell or the sandbox would read.
fn escaped(text: &str) -> String {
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

/// `path` for a script, where it cannot be taken for an option.
fn as_word(path: &str) -> String {
    let start = if path.starts_with('/') { "" } else { "./" };
    shell_words::quote(&format!("{start}{path}")).into_owned()
}

/// What it prints, or else why it failed.
fn run(
    script: &str,
    bench: &mut Workbench,
    shell: &mut dyn Shell,
) -> Result<Result<String, String>, Fault> {
    let command = match ralph_guard::approve(script, SedDialect::NATIVE) {
        Ok(command) => command,
        Err(refusal) => return Ok(Err(refusal.to_string())),
    };
    let ran = shell.run_for_a_tool(bench, &command)?;
    Ok(if ran.ending == Ending::Exited(0) {
        Ok(ran.output)
    } else {
        Err(ran.output)
    })
}
