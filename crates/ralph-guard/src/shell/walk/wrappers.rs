//! Visits programs that run other programs, such as `bash -c`, `env` and `xargs`. What they run is
//! judged too.

use super::find::fill_placeholder;
use super::{Input, Walk, refuse_to_run_download};
use crate::refusal::{Result, refuse};
use crate::shell::arguments::{is_one_of, operands, skip_option};
use crate::shell::value::{COMPUTED, DOWNLOADED};

/// A program whose last arguments are another command.
struct Wrapper {
    programs: &'static str,
    options_with_value: &'static str,
    operands_before_command: usize,
}

const WRAPPERS: [Wrapper; 6] = [
    Wrapper {
        programs: "env",
        options_with_value: "-u --unset",
        operands_before_command: 0,
    },
    Wrapper {
        programs: "timeout gtimeout",
        options_with_value: "-s -k --signal --kill-after",
        operands_before_command: 1,
    },
    Wrapper {
        programs: "nice ionice",
        options_with_value: "-n -c",
        operands_before_command: 0,
    },
    Wrapper {
        programs: "flock taskset",
        options_with_value: "-w",
        operands_before_command: 1,
    },
    Wrapper {
        programs: "nohup setsid time command builtin exec busybox stdbuf caffeinate",
        options_with_value: "-a -o -e -i",
        operands_before_command: 0,
    },
    Wrapper {
        programs: "xargs",
        options_with_value: "-I -n -P -d -L -s -E -a",
        operands_before_command: 0,
    },
];

impl Walk {
    /// `None` if `program` runs no other program.
    pub(super) fn visit_if_wrapper(
        &mut self,
        program: &str,
        arguments: &[String],
    ) -> Option<Result<()>> {
        let result = match program {
            "bash" | "sh" | "zsh" | "dash" | "ksh" | "source" | "." => {
                self.visit_shell(program, arguments)
            }
            "eval" => self.visit_inner_script(&arguments.join(" ")),
            "trap" => match operands(arguments).first() {
                Some(handler) => self.visit_inner_script(handler),
                None => Ok(()),
            },
            "find" => self.visit_find(arguments),
            // `command -v` only looks a program up.
            "command"
                if arguments
                    .first()
                    .is_some_and(|option| is_one_of(option, "-v -V")) =>
            {
                Ok(())
            }
            "xargs" => self.visit_xargs(wrapped_command(program, arguments)?),
            _ => self.visit_inner_program(wrapped_command(program, arguments)?),
        };
        Some(result)
    }

    pub(super) fn visit_inner_program(&mut self, words: &[String]) -> Result<()> {
        self.one_level_deeper(|walk| walk.visit_program(words))
    }

    fn visit_inner_script(&mut self, script: &str) -> Result<()> {
        if script.contains(DOWNLOADED) {
            return refuse_to_run_download();
        }
        self.visit_script(script)
    }

    fn visit_xargs(&mut self, command: &[String]) -> Result<()> {
        // Unless `find` supplies the input, it could be any path.
        let input = self.find_output.clone().unwrap_or_else(|| COMPUTED.into());
        let mut words = fill_placeholder(command, &input);
        let has_placeholder = command.iter().any(|word| word.contains("{}"));
        if !command.is_empty() && !has_placeholder {
            words.push(input);
        }
        self.visit_inner_program(&words)
    }

    fn visit_shell(&mut self, program: &str, arguments: &[String]) -> Result<()> {
        // The first operand is code or a script's path. The values of `-o` are not operands.
        let script = operands(arguments)
            .into_iter()
            .find(|word| !matches!(*word, "pipefail" | "errexit" | "nounset"));
        let options: Vec<&str> = arguments
            .iter()
            .map(String::as_str)
            .take_while(|word| Some(*word) != script)
            .collect();
        if has_short_option(&options, 'c') {
            return self.in_subshell(|walk| walk.visit_inner_script(script.unwrap_or_default()));
        }
        self.effects.may_change_files = true;
        let input = std::mem::take(&mut self.input);
        if script.is_some_and(|path| self.is_download(path)) {
            return refuse_to_run_download();
        }
        let runs_its_input =
            matches!(script, None | Some("/dev/stdin")) || has_short_option(&options, 's');
        if !runs_its_input || options.contains(&"--version") {
            return Ok(());
        }
        match input {
            Input::Text(script) => self.in_subshell(|walk| walk.visit_inner_script(&script)),
            Input::File => Ok(()),
            Input::Download => refuse_to_run_download(),
            Input::Pipe => refuse(
                format!("what is piped into `{program}` cannot be checked"),
                "Send the commands themselves",
            ),
            Input::Nothing => refuse(
                format!("`{program}` alone waits for a person to type"),
                "Send the commands themselves",
            ),
        }
    }
}

/// The command that `program` runs. `None` if `program` is not in [`WRAPPERS`].
fn wrapped_command<'a>(program: &str, mut arguments: &'a [String]) -> Option<&'a [String]> {
    let wrapper = WRAPPERS
        .iter()
        .find(|wrapper| is_one_of(program, wrapper.programs))?;
    while let Some(first) = arguments.first()
        && (first.starts_with('-') || (program == "env" && first.contains('=')))
    {
        arguments = skip_option(arguments, wrapper.options_with_value);
    }
    Some(
        arguments
            .get(wrapper.operands_before_command..)
            .unwrap_or_default(),
    )
}

fn has_short_option(options: &[&str], letter: char) -> bool {
    options.iter().any(|option| {
        option.starts_with('-') && !option.starts_with("--") && option.contains(letter)
    })
}

#[cfg(test)]
mod tests {
    use super::wrapped_command;
    use crate::shell::arguments::words;

    #[test]
    fn the_command_is_found_behind_a_wrappers_own_arguments() {
        for text in [
            "env -u A B=1 ls -l",
            "timeout -s INT 5 ls -l",
            "nice -n 5 ls -l",
            "nohup ls -l",
            "xargs -0 -n 1 ls -l",
        ] {
            let words = words(text);
            let command = wrapped_command(&words[0], &words[1..]).unwrap();
            assert_eq!(command, ["ls", "-l"], "{text}");
        }
    }
}
