//! sed's options: where its script is, and what it edits in place.

use super::place::Change;
use super::walk::Walk;
use super::word::{COMPUTED, OWN_CHILD, UNSET};
use super::{Sed, sed_script};
use crate::Refusal;
use crate::refusal::{Verdict, refuse};

#[derive(Default)]
struct Invocation<'a> {
    scripts: Vec<&'a str>,
    files: Vec<&'a str>,
    script_in_file: bool,
    in_place: bool,
    quiet: bool,
    extended: bool,
}

fn invocation(arguments: &[String], dialect: Sed) -> Verdict<Invocation<'_>> {
    let mut call = Invocation::default();
    let mut words = arguments.iter().map(String::as_str).peekable();
    while let Some(word) = words.next() {
        let (option, value) = word
            .split_once('=')
            .map_or((word, None), |(option, value)| (option, Some(value)));
        match option {
            "--expression" => call.scripts.extend(value.or_else(|| words.next())),
            "--file" | "--version" | "--help" => call.script_in_file = true,
            "--in-place" => call.in_place = true,
            "--quiet" | "--silent" => call.quiet = true,
            "--regexp-extended" => call.extended = true,
            _ if word.starts_with("--") => {}
            _ if word.starts_with('-') => {
                for (at, letter) in word.char_indices().skip(1) {
                    let attached =
                        Some(&word[at + letter.len_utf8()..]).filter(|rest| !rest.is_empty());
                    match letter {
                        'n' => call.quiet = true,
                        'E' | 'r' => call.extended = true,
                        'e' => call.scripts.extend(attached.or_else(|| words.next())),
                        'f' => call.script_in_file = attached.or_else(|| words.next()).is_some(),
                        'i' => call.in_place = true,
                        _ => {}
                    }
                    if letter == 'i' && attached.is_none() {
                        let has_suffix = words
                            .next_if(|next| {
                                next.is_empty() || dialect == Sed::Bsd && next.starts_with('.')
                            })
                            .is_some();
                        match (dialect, has_suffix) {
                            (Sed::Gnu, true) => {
                                return refuse(
                                    "GNU sed reads the '' after -i as its script",
                                    "Write sed -i with no ''",
                                );
                            }
                            (Sed::Bsd, false) => {
                                return refuse(
                                    "BSD sed reads the word after -i as a suffix",
                                    "Write sed -i ''",
                                );
                            }
                            _ => {}
                        }
                    }
                    if matches!(letter, 'e' | 'f' | 'i') {
                        break;
                    }
                }
            }
            _ => call.files.push(word),
        }
    }
    if call.scripts.is_empty() && !call.script_in_file && !call.files.is_empty() {
        call.scripts.push(call.files.remove(0));
    }
    Ok(call)
}

impl Walk {
    pub(super) fn sed(&mut self, name: &str, arguments: &[String]) -> Verdict {
        let call = invocation(arguments, if name == "gsed" { Sed::Gnu } else { self.sed })?;
        let text = call.scripts.join("\n");
        // A computed part may be an address, a pattern or a replacement; a digit is valid as each.
        let is_opaque = call.script_in_file
            || text.chars().all(|c| matches!(c, COMPUTED | UNSET)) && !text.is_empty();
        if !is_opaque {
            let script = sed_script::read(&text.replace([COMPUTED, UNSET, OWN_CHILD], "1"), call.extended).map_err(|fault| {
                Refusal::new(
                    format!("the sed script is broken: {fault}"),
                    "Escape special characters or use another delimiter, as in s|old|new|; or make the change with an edit",
                )
            })?;
            script
                .written
                .iter()
                .try_for_each(|file| self.may_change(file, Change::Write))?;
            if call.in_place && (call.quiet && !script.prints || script.deletes_all) {
                return refuse(
                    "this sed would empty the file",
                    "Leave out -n, and give d an address",
                );
            }
        }
        if call.in_place && call.files.is_empty() {
            return refuse(
                "sed -i has no file to edit",
                "Name the file after the script",
            );
        }
        call.files
            .iter()
            .filter(|_| call.in_place)
            .try_for_each(|file| self.may_change(file, Change::Write))
    }
}
