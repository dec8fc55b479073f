//! Parses a sed script far enough to know that sed would accept it, and what it does.

use std::iter::Peekable;
use std::str::Chars;

/// What a script does.
#[derive(Debug, Default)]
pub(super) struct Script {
    /// It prints something even under `-n`.
    pub prints: bool,
    pub deletes_every_line: bool,
    pub written_files: Vec<String>,
}

/// The error says what is wrong with the script. It goes to the model.
type Result<T> = std::result::Result<T, &'static str>;

pub(super) fn parse(text: &str, has_extended_patterns: bool) -> Result<Script> {
    let parser = Parser {
        rest: text.chars().peekable(),
        has_extended_patterns,
        script: Script::default(),
    };
    parser.parse_script()
}

struct Parser<'a> {
    rest: Peekable<Chars<'a>>,
    /// With `-E`, `(` opens a group. Without it, `\(` does.
    has_extended_patterns: bool,
    script: Script,
}

impl Parser<'_> {
    fn parse_script(mut self) -> Result<Script> {
        let mut open_braces = 0_usize;
        let mut is_first_command = true;
        loop {
            self.take_while(|c| c.is_whitespace() || c == ';');
            if self.rest.peek().is_none() {
                break;
            }
            let has_address = self.skip_address()?;
            if has_address && self.skip(',') && !self.skip_address()? {
                return Err("a range has no end");
            }
            self.take_while(|c| c == ' ' || c == '!');
            match self.rest.next().ok_or("an address has no command")? {
                '{' => open_braces += 1,
                '}' => open_braces = open_braces.checked_sub(1).ok_or("a } closes nothing")?,
                command => {
                    if command == 'd' && is_first_command && !has_address {
                        self.script.deletes_every_line = true;
                    }
                    self.parse_command(command)?;
                }
            }
            is_first_command = false;
        }
        if open_braces > 0 {
            return Err("a { is never closed");
        }
        Ok(self.script)
    }

    /// Returns whether there was an address.
    fn skip_address(&mut self) -> Result<bool> {
        self.take_while(|c| c == ' ');
        let delimiter = if self.skip('/') {
            '/'
        } else if self.skip('\\') {
            self.rest.next().ok_or("an address is not closed")?
        } else {
            let line = self.take_while(|c| c.is_ascii_digit() || matches!(c, '$' | '~' | '+'));
            return Ok(!line.is_empty());
        };
        self.parse_pattern(delimiter)?;
        self.take_while(|c| matches!(c, 'I' | 'M'));
        Ok(true)
    }

    fn parse_command(&mut self, command: char) -> Result<()> {
        match command {
            's' => self.parse_substitution()?,
            'y' => {
                let delimiter = self.rest.next().ok_or("y has no strings")?;
                self.parse_replacement(delimiter)?;
                self.parse_replacement(delimiter)?;
            }
            // The text of these commands continues for as long as its lines end in a backslash.
            'a' | 'i' | 'c' => while self.take_line().ends_with('\\') && self.skip('\n') {},
            '#' | 'r' | 'R' => {
                self.take_line();
            }
            'w' | 'W' => self.parse_output_file(),
            ':' | 'b' | 't' | 'T' => {
                self.take_while(|c| !matches!(c, '\n' | ';' | '}'));
            }
            'q' | 'Q' | 'l' => {
                self.take_while(|c| c == ' ' || c.is_ascii_digit());
            }
            'p' | 'P' | '=' => self.script.prints = true,
            'd' | 'D' | 'g' | 'G' | 'h' | 'H' | 'n' | 'N' | 'x' | 'z' | 'F' => {}
            'e' => return Err("its e command runs text as a command"),
            _ => return Err("it has an unknown command"),
        }
        self.take_while(|c| c == ' ');
        match self.rest.peek() {
            None | Some(';' | '\n' | '}' | '#') => Ok(()),
            Some(_) => Err("extra characters follow a command"),
        }
    }

    fn parse_substitution(&mut self) -> Result<()> {
        let delimiter = self.rest.next().ok_or("s has no pattern")?;
        let groups = self.parse_pattern(delimiter)?;
        let highest_reference = self.parse_replacement(delimiter)?;
        if groups.is_some_and(|groups| highest_reference > groups) {
            return Err("the replacement refers to a group that the pattern lacks");
        }
        let flags = self.take_while(|c| c.is_ascii_digit() || "gpiImM".contains(c));
        self.script.prints |= flags.contains('p');
        if self.skip('w') {
            self.parse_output_file();
        }
        Ok(())
    }

    fn parse_output_file(&mut self) {
        let file = self.take_line();
        self.script.written_files.push(file.trim().to_owned());
    }

    /// Returns the number of groups in a regular expression. An empty expression stands for the
    /// previous one, so its number is unknown.
    fn parse_pattern(&mut self, delimiter: char) -> Result<Option<u32>> {
        let mut groups = 0;
        let mut open_groups = 0_u32;
        let mut is_empty = true;
        loop {
            let mut character = self.next_on_line().ok_or("a pattern is not closed")?;
            let is_escaped = character == '\\';
            if is_escaped {
                character = self.rest.next().ok_or("a pattern is not closed")?;
            } else if character == delimiter {
                break;
            }
            let brackets_group = is_escaped != self.has_extended_patterns;
            match character {
                '[' if !is_escaped => self.skip_character_class()?,
                '(' if brackets_group => {
                    groups += 1;
                    open_groups += 1;
                }
                ')' if brackets_group && open_groups == 0 => {
                    return Err("a ) in the pattern closes nothing");
                }
                ')' if brackets_group => open_groups -= 1,
                _ => {}
            }
            is_empty = false;
        }
        if open_groups > 0 {
            return Err("a ( in the pattern is never closed");
        }
        Ok(if is_empty { None } else { Some(groups) })
    }

    fn skip_character_class(&mut self) -> Result<()> {
        self.skip('^');
        // At the start of a class, `]` is a member.
        self.skip(']');
        while let Some(character) = self.rest.next() {
            if character == ']' {
                return Ok(());
            }
            // A named class, such as `[:alpha:]`.
            if character == '[' && self.skip(':') {
                self.take_while(|c| c != ']');
                self.skip(']');
            }
        }
        Err("a [ in the pattern is never closed")
    }

    /// Returns the highest group that the replacement refers to.
    fn parse_replacement(&mut self, delimiter: char) -> Result<u32> {
        let mut highest_reference = 0;
        while let Some(character) = self.next_on_line() {
            if character == '\\' {
                let group = self.rest.next().and_then(|c| c.to_digit(10));
                highest_reference = highest_reference.max(group.unwrap_or(0));
            } else if character == delimiter {
                return Ok(highest_reference);
            }
        }
        Err("its closing delimiter is missing")
    }

    /// Returns whether `character` came next.
    fn skip(&mut self, character: char) -> bool {
        self.rest.next_if_eq(&character).is_some()
    }

    fn next_on_line(&mut self) -> Option<char> {
        self.rest.next_if(|c| *c != '\n')
    }

    fn take_line(&mut self) -> String {
        self.take_while(|c| c != '\n')
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.rest.next_if(|c| is_wanted(*c))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn a_broken_script_gets_its_error() {
        let table = [
            ("1,/a/{s|a|b|g;p}", None),
            (r"s/\(a\)[]/[:alpha:]]/\1/", None),
            (r"/\(a\)/s//\1/", None),
            ("3i\\\nnew line", None),
            ("s/a/b", Some("its closing delimiter is missing")),
            ("s/a/b/c/", Some("extra characters follow a command")),
            (
                r"s/(a)/\1/",
                Some("the replacement refers to a group that the pattern lacks"),
            ),
            (r"s/\(a/b/", Some("a ( in the pattern is never closed")),
            ("s/[a/b/", Some("a [ in the pattern is never closed")),
            ("1,d", Some("a range has no end")),
            ("1{p", Some("a { is never closed")),
            ("e ls", Some("its e command runs text as a command")),
        ];
        for (text, expected) in table {
            assert_eq!(parse(text, false).err(), expected, "{text}");
        }
    }

    #[test]
    fn a_script_tells_what_it_deletes_prints_and_writes() {
        assert!(parse("d", false).unwrap().deletes_every_line);
        assert!(!parse("$d", false).unwrap().deletes_every_line);
        assert!(parse("s/a/b/p", false).unwrap().prints);
        assert_eq!(parse("s/a/b/w out", false).unwrap().written_files, ["out"]);
    }
}
