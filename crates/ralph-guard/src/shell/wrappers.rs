//! Programs that run other programs: what they run is judged too.

use super::place::Change;
use super::programs::{listed, operands};
use super::walk::{Input, Walk};
use super::word::{COMPUTED, is_known};
use crate::refusal::{Verdict, refuse};

/// A wrapper's names, its options that take a value, and how many operands come before the command.
const PREFIXES: [(&str, &str, usize); 6] = [
    ("env", "-u --unset", 0),
    ("timeout gtimeout", "-s -k --signal --kill-after", 1),
    ("nice ionice", "-n -c", 0),
    ("flock taskset", "-w", 1),
    (
        "nohup setsid time command builtin exec busybox stdbuf caffeinate",
        "-a -o -e -i",
        0,
    ),
    ("xargs", "-I -n -P -d -L -s -E -a", 0),
];
const FIND_FILTERS: &str =
    "-name -iname -path -ipath -regex -iregex -empty -newer -size -mtime -mmin";

impl Walk {
    pub(super) fn wrapper(&mut self, name: &str, arguments: &[String]) -> Option<Verdict> {
        let (_, valued, skipped) = match name {
            "bash" | "sh" | "zsh" | "dash" | "ksh" | "source" | "." => {
                return Some(self.shell(name, arguments));
            }
            "eval" => return Some(self.code(&arguments.join(" "))),
            "trap" => {
                return Some(
                    operands(arguments)
                        .first()
                        .map_or(Ok(()), |action| self.code(action)),
                );
            }
            "alias" => {
                return Some(refuse(
                    "an alias hides what a command does",
                    "Write the command out",
                ));
            }
            "find" => return Some(self.find(arguments)),
            "command"
                if arguments
                    .first()
                    .is_some_and(|option| listed("-v -V", option)) =>
            {
                return Some(Ok(()));
            }
            "env"
                if arguments.iter().take(2).any(|word| {
                    listed("-S -C", word)
                        || word.starts_with("--split")
                        || word.starts_with("--chdir")
                }) =>
            {
                return Some(refuse(
                    "`env -S` and `env -C` hide what runs, and where",
                    "Use cd, and write the command out",
                ));
            }
            _ => PREFIXES.iter().find(|(names, ..)| listed(names, name))?,
        };
        let mut rest = arguments;
        while let [first, others @ ..] = rest
            && (first.starts_with('-') || name == "env" && first.contains('='))
        {
            rest = others
                .get(usize::from(listed(valued, first))..)
                .unwrap_or_default();
        }
        let mut inner = rest.get(*skipped..).unwrap_or_default().to_vec();
        if name == "xargs" && !inner.is_empty() {
            // What `find` hands over has been judged there; anything else could be any path.
            let item = self.found.clone().unwrap_or_else(|| COMPUTED.into());
            inner = if inner.iter().any(|word| word.contains("{}")) {
                filled(&inner, &item)
            } else {
                [inner, vec![item]].concat()
            };
        }
        Some(self.nested(|walk| walk.call(&inner)))
    }

    /// Text that a shell will run.
    fn code(&mut self, script: &str) -> Verdict {
        if script.contains(super::word::DOWNLOADED) {
            return Self::refuse_download();
        }
        self.script(script)
    }

    fn shell(&mut self, name: &str, arguments: &[String]) -> Verdict {
        let is_short_option = |word: &String, letter| {
            word.starts_with('-') && !word.starts_with("--") && word.contains(letter)
        };
        let given: Vec<&str> = operands(arguments)
            .into_iter()
            .filter(|word| !listed("pipefail errexit nounset", word))
            .collect();
        let options: Vec<&String> = arguments
            .iter()
            .take_while(|word| given.first() != Some(&word.as_str()))
            .collect();
        if options.iter().any(|word| is_short_option(word, 'c')) {
            return self.in_subshell(|walk| walk.code(given.first().copied().unwrap_or_default()));
        }
        let reads_input = given.is_empty()
            || given.first() == Some(&"/dev/stdin")
            || options.iter().any(|word| is_short_option(word, 's'));
        self.changes = true;
        match std::mem::take(&mut self.input) {
            _ if given.first().is_some_and(|script| self.is_download(script)) => {
                Self::refuse_download()
            }
            _ if !reads_input || options.iter().any(|word| *word == "--version") => Ok(()),
            Input::Text(script) => self.in_subshell(|walk| walk.code(&script)),
            Input::File => Ok(()),
            Input::Pipe { downloaded: true } => Self::refuse_download(),
            Input::Pipe { .. } => refuse(
                format!("what is piped into `{name}` cannot be checked"),
                "Send the commands themselves",
            ),
            Input::Nothing => refuse(
                format!("`{name}` alone waits for a person to type"),
                "Send the commands themselves",
            ),
        }
    }

    fn find(&mut self, arguments: &[String]) -> Verdict {
        let arguments = &arguments[arguments
            .iter()
            .take_while(|word| listed("-H -L -P", word))
            .count()..];
        let (roots, mut expression) = arguments.split_at(
            arguments
                .iter()
                .take_while(|word| !word.starts_with(['-', '(', '!']))
                .count(),
        );
        let is_narrowed = expression.iter().enumerate().any(|(at, test)| {
            let is_negated = at > 0 && listed("! -not", &expression[at - 1]);
            listed(FIND_FILTERS, test)
                && !is_negated
                && expression.get(at + 1).is_none_or(|pattern| pattern != "*")
        });
        let names_git = expression
            .windows(2)
            .any(|pair| pair[0] == "-name" && pair[1] == ".git")
            && !expression.iter().any(|word| word == "-o");
        let leaf = if names_git {
            ".git"
        } else if is_narrowed {
            "found"
        } else {
            "*"
        };
        let roots = if roots.is_empty() {
            &[".".to_owned()]
        } else {
            roots
        };
        let items: Vec<String> = roots.iter().map(|root| format!("{root}/{leaf}")).collect();
        self.found = items
            .iter()
            .find(|item| !self.is_inside(item) || !is_known(item))
            .or(items.first())
            .cloned();
        while let [action, rest @ ..] = expression {
            expression = rest;
            if action == "-delete" {
                items
                    .iter()
                    .try_for_each(|item| self.may_change(item, Change::Sweep))?;
            } else if listed("-fprint -fprintf -fls", action) {
                rest.first()
                    .map_or(Ok(()), |file| self.may_change(file, Change::Write))?;
            } else if listed("-exec -execdir -ok -okdir", action) {
                let (command, after) =
                    rest.split_at(rest.iter().take_while(|word| !listed("; +", word)).count());
                items
                    .iter()
                    .take(8)
                    .try_for_each(|item| self.nested(|walk| walk.call(&filled(command, item))))?;
                expression = after;
            }
        }
        Ok(())
    }
}

fn filled(command: &[String], item: &str) -> Vec<String> {
    command
        .iter()
        .map(|word| word.replacen("{}", item, 4))
        .collect()
}
