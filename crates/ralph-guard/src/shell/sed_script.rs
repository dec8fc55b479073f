//! Reads a sed script far enough to know that sed would accept it, and what it does.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Default)]
pub(super) struct Script {
    pub prints: bool,
    pub deletes_all: bool,
    pub written: Vec<String>,
}

type Fault = &'static str;

struct Reader<'a> {
    rest: Peekable<Chars<'a>>,
    extended: bool,
    script: Script,
}

pub(super) fn read(text: &str, extended: bool) -> Result<Script, Fault> {
    let mut reader = Reader {
        rest: text.chars().peekable(),
        extended,
        script: Script::default(),
    };
    let (mut depth, mut commands) = (0_usize, 0);
    loop {
        reader.take_while(|c| c.is_whitespace() || c == ';');
        if reader.rest.peek().is_none() {
            return if depth == 0 {
                Ok(reader.script)
            } else {
                Err("a { is never closed")
            };
        }
        let addressed = reader.address()?;
        if addressed && reader.rest.next_if_eq(&',').is_some() && !reader.address()? {
            return Err("a range has no end");
        }
        reader.take_while(|c| c == ' ' || c == '!');
        match reader.rest.next().ok_or("an address has no command")? {
            '{' => depth += 1,
            '}' => depth = depth.checked_sub(1).ok_or("a } closes nothing")?,
            command => {
                reader.script.deletes_all |=
                    command == 'd' && !addressed && depth == 0 && commands == 0;
                reader.command(command)?;
            }
        }
        commands += 1;
    }
}

impl Reader<'_> {
    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.rest.next_if(|c| wanted(*c))).collect()
    }

    fn address(&mut self) -> Result<bool, Fault> {
        self.take_while(|c| c == ' ');
        let delimiter = match self.rest.next_if(|c| matches!(c, '/' | '\\')) {
            Some('/') => '/',
            Some(_) => self.rest.next().ok_or("an address is not closed")?,
            None => {
                return Ok(!self
                    .take_while(|c| c.is_ascii_digit() || matches!(c, '$' | '~' | '+'))
                    .is_empty());
            }
        };
        self.pattern(delimiter)?;
        self.take_while(|c| matches!(c, 'I' | 'M'));
        Ok(true)
    }

    fn command(&mut self, command: char) -> Result<(), Fault> {
        match command {
            's' => self.substitution()?,
            'y' => {
                let delimiter = self.rest.next().ok_or("y has no strings")?;
                self.plain(delimiter).and_then(|_| self.plain(delimiter))?;
            }
            'a' | 'i' | 'c' => {
                while self.take_while(|c| c != '\n').ends_with('\\') && self.rest.next().is_some() {
                }
            }
            '#' | 'r' | 'R' => drop(self.take_while(|c| c != '\n')),
            'w' | 'W' => self.output_file(),
            ':' | 'b' | 't' | 'T' => drop(self.take_while(|c| !matches!(c, '\n' | ';' | '}'))),
            'q' | 'Q' | 'l' => drop(self.take_while(|c| c == ' ' || c.is_ascii_digit())),
            'p' | 'P' | '=' => self.script.prints = true,
            'd' | 'D' | 'g' | 'G' | 'h' | 'H' | 'n' | 'N' | 'x' | 'z' | 'F' => {}
            'e' => return Err("its e command runs text as a command"),
            _ => return Err("it has an unknown command"),
        }
        self.take_while(|c| c == ' ');
        if self
            .rest
            .peek()
            .is_none_or(|c| matches!(c, ';' | '\n' | '}' | '#'))
        {
            Ok(())
        } else {
            Err("extra characters follow a command")
        }
    }

    fn substitution(&mut self) -> Result<(), Fault> {
        let delimiter = self.rest.next().ok_or("s has no pattern")?;
        let groups = self.pattern(delimiter)?;
        let highest = self.plain(delimiter)?;
        if groups.is_some_and(|groups| highest > groups) {
            return Err("the replacement refers to a group that the pattern lacks");
        }
        self.script.prints |= self
            .take_while(|c| c.is_ascii_digit() || "gpiImM".contains(c))
            .contains('p');
        if self.rest.next_if_eq(&'w').is_some() {
            self.output_file();
        }
        Ok(())
    }

    fn output_file(&mut self) {
        let file = self.take_while(|c| c != '\n');
        self.script.written.push(file.trim().to_owned());
    }

    /// Reads a regular expression and counts its groups; an empty one reuses the last, so its groups are unknown.
    fn pattern(&mut self, delimiter: char) -> Result<Option<u32>, Fault> {
        let (mut groups, mut open, mut is_empty) = (0, 0_u32, true);
        loop {
            let mut character = self
                .rest
                .next()
                .filter(|c| *c != '\n')
                .ok_or("a pattern is not closed")?;
            let escaped = character == '\\';
            if escaped {
                character = self.rest.next().ok_or("a pattern is not closed")?;
            }
            match character {
                _ if character == delimiter && !escaped => break,
                '[' if !escaped => self.bracket()?,
                '(' if escaped != self.extended => (groups, open) = (groups + 1, open + 1),
                ')' if escaped != self.extended => {
                    open = open
                        .checked_sub(1)
                        .ok_or("a ) in the pattern closes nothing")?
                }
                _ => {}
            }
            is_empty = false;
        }
        if open > 0 {
            Err("a ( in the pattern is never closed")
        } else {
            Ok((!is_empty).then_some(groups))
        }
    }

    fn bracket(&mut self) -> Result<(), Fault> {
        self.rest.next_if_eq(&'^');
        self.rest.next_if_eq(&']');
        loop {
            match self
                .rest
                .next()
                .ok_or("a [ in the pattern is never closed")?
            {
                ']' => return Ok(()),
                '[' if self.rest.next_if_eq(&':').is_some() => {
                    drop((self.take_while(|c| c != ']'), self.rest.next()))
                }
                _ => {}
            }
        }
    }

    /// Reads a replacement, and returns the highest group that it refers to.
    fn plain(&mut self, delimiter: char) -> Result<u32, Fault> {
        let mut highest = 0;
        loop {
            match self
                .rest
                .next()
                .filter(|c| *c != '\n')
                .ok_or("its closing delimiter is missing")?
            {
                '\\' => {
                    highest =
                        highest.max(self.rest.next().and_then(|c| c.to_digit(10)).unwrap_or(0))
                }
                character if character == delimiter => return Ok(highest),
                _ => {}
            }
        }
    }
}
