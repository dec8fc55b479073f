//! Parses sed's options, and catches the ways in which a sed command ruins a file.

use std::iter::Peekable;
use std::slice;

use super::sed_script::{self, Script};
use super::value::{CHILD_PID, COMPUTED, UNSET};
use crate::refusal::{Refusal, Result, refuse};

/// Which `sed` will run the script. The two disagree about `-i`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SedDialect {
    Gnu,
    Bsd,
}

impl SedDialect {
    /// The `sed` that this operating system ships.
    pub const NATIVE: Self = if cfg!(target_os = "macos") {
        Self::Bsd
    } else {
        Self::Gnu
    };
}

type Arguments<'a> = Peekable<slice::Iter<'a, String>>;

#[derive(Default)]
pub(super) struct SedCommand<'a> {
    scripts: Vec<&'a str>,
    files: Vec<&'a str>,
    /// The script is in a file, or none is needed, as with `--help`.
    has_no_inline_script: bool,
    is_in_place: bool,
    is_quiet: bool,
    has_extended_patterns: bool,
}

impl<'a> SedCommand<'a> {
    pub(super) fn parse(arguments: &'a [String], dialect: SedDialect) -> Result<Self> {
        let mut command = Self::default();
        let mut rest = arguments.iter().peekable();
        while let Some(argument) = rest.next() {
            if let Some(option) = argument.strip_prefix("--") {
                command.parse_long_option(option, &mut rest);
            } else if let Some(letters) = argument.strip_prefix('-') {
                command.parse_short_options(letters, &mut rest, dialect)?;
            } else {
                command.files.push(argument);
            }
        }
        // Without `-e` or `-f`, the first operand is the script.
        if command.scripts.is_empty() && !command.has_no_inline_script && !command.files.is_empty()
        {
            command.scripts.push(command.files.remove(0));
        }
        Ok(command)
    }

    fn parse_long_option(&mut self, option: &'a str, rest: &mut Arguments<'a>) {
        let (name, attached) = match option.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (option, None),
        };
        match name {
            "expression" => self.scripts.extend(option_value(attached, rest)),
            "file" | "version" | "help" => self.has_no_inline_script = true,
            "in-place" => self.is_in_place = true,
            "quiet" | "silent" => self.is_quiet = true,
            "regexp-extended" => self.has_extended_patterns = true,
            _ => {}
        }
    }

    /// `-e`, `-f` and `-i` take the letters after them as their value.
    fn parse_short_options(
        &mut self,
        letters: &'a str,
        rest: &mut Arguments<'a>,
        dialect: SedDialect,
    ) -> Result<()> {
        let mut letters = letters.chars();
        while let Some(letter) = letters.next() {
            let attached = Some(letters.as_str()).filter(|value| !value.is_empty());
            match letter {
                'n' => self.is_quiet = true,
                'E' | 'r' => self.has_extended_patterns = true,
                'e' => {
                    self.scripts.extend(option_value(attached, rest));
                    break;
                }
                'f' => {
                    self.has_no_inline_script = option_value(attached, rest).is_some();
                    break;
                }
                'i' => {
                    self.is_in_place = true;
                    if attached.is_none() {
                        take_backup_suffix(rest, dialect)?;
                    }
                    break;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// `None` if the script cannot be known before the command runs.
    pub(super) fn parse_script(&self) -> Result<Option<Script>> {
        let text = self.scripts.join("\n");
        let is_all_unknown =
            !text.is_empty() && text.chars().all(|c| matches!(c, COMPUTED | UNSET));
        if self.has_no_inline_script || is_all_unknown {
            return Ok(None);
        }
        // An unknown part may be an address, a pattern or a replacement. A digit is valid as each.
        let text = text.replace([COMPUTED, UNSET, CHILD_PID], "1");
        match sed_script::parse(&text, self.has_extended_patterns) {
            Ok(script) => Ok(Some(script)),
            Err(error) => Err(Refusal::new(
                format!("the sed script is broken: {error}"),
                "Escape special characters or use another delimiter, as in s|old|new|; or make the change with an edit",
            )),
        }
    }

    pub(super) fn check_keeps_content(&self, script: &Script) -> Result<()> {
        let outputs_nothing = script.deletes_every_line || (self.is_quiet && !script.prints);
        if self.is_in_place && outputs_nothing {
            return refuse(
                "this sed would empty the file",
                "Leave out -n, and give d an address",
            );
        }
        Ok(())
    }

    pub(super) fn files_edited_in_place(&self) -> Result<&[&'a str]> {
        if !self.is_in_place {
            return Ok(&[]);
        }
        if self.files.is_empty() {
            return refuse(
                "sed -i has no file to edit",
                "Name the file after the script",
            );
        }
        Ok(&self.files)
    }
}

fn option_value<'a>(attached: Option<&'a str>, rest: &mut Arguments<'a>) -> Option<&'a str> {
    attached.or_else(|| rest.next().map(String::as_str))
}

/// After a bare `-i`, BSD sed needs a suffix as the next argument, and GNU sed takes none.
fn take_backup_suffix(rest: &mut Arguments, dialect: SedDialect) -> Result<()> {
    let suffix = rest
        .next_if(|next| next.is_empty() || (dialect == SedDialect::Bsd && next.starts_with('.')));
    match (dialect, suffix) {
        (SedDialect::Gnu, Some(_)) => refuse(
            "GNU sed reads the '' after -i as its script",
            "Write sed -i with no ''",
        ),
        (SedDialect::Bsd, None) => refuse(
            "BSD sed reads the word after -i as a suffix",
            "Write sed -i ''",
        ),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::arguments::words;

    #[test]
    fn the_script_is_told_from_the_files() {
        let table = [
            ("-i p a", SedDialect::Gnu),
            ("-ni.bak p a", SedDialect::Gnu),
            ("--in-place --expression=p a", SedDialect::Gnu),
            ("a -i -ep", SedDialect::Gnu),
            ("-i '' -e p a", SedDialect::Bsd),
            ("-i .bak p a", SedDialect::Bsd),
        ];
        for (text, dialect) in table {
            let arguments = words(text);
            let command = SedCommand::parse(&arguments, dialect).unwrap();
            assert_eq!(command.scripts, ["p"], "{text}");
            assert_eq!(command.files_edited_in_place().unwrap(), ["a"], "{text}");
        }
    }

    #[test]
    fn the_other_dialects_spelling_is_refused_with_the_right_one() {
        let table = [
            ("-i '' p a", SedDialect::Gnu, "Write sed -i with no ''."),
            ("-i p a", SedDialect::Bsd, "Write sed -i ''."),
        ];
        for (text, dialect, advice) in table {
            let refusal = SedCommand::parse(&words(text), dialect).err().unwrap();
            assert!(refusal.to_string().ends_with(advice), "{refusal}");
        }
    }
}
