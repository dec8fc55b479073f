//! A model may read the repository's history. Only Ralph changes it.

use super::arguments::{is_one_of, operands, skip_option};
use super::value::display;
use crate::refusal::{Result, refuse};

const READING_SUBCOMMANDS: &str = "status log diff show blame grep ls-files ls-tree rev-parse \
    rev-list cat-file describe shortlog show-ref for-each-ref diff-tree merge-base check-ignore \
    name-rev version";

/// Refuses a git command unless it only reads.
pub(super) fn check(mut arguments: &[String]) -> Result<()> {
    while let [option, rest @ ..] = arguments
        && option.starts_with('-')
    {
        if option == "-c" && !rest.first().is_some_and(|setting| is_harmless(setting)) {
            return refuse("a git setting can name a program to run", "Leave out -c");
        }
        arguments = skip_option(arguments, "-C -c --git-dir --work-tree");
    }
    match arguments {
        [subcommand, rest @ ..] if !only_reads(subcommand, rest) => refuse(
            format!("`git {}` changes the repository", display(subcommand)),
            "Ralph does all commits and rollbacks. Change the files themselves; git status, diff and log are allowed",
        ),
        _ => Ok(()),
    }
}

fn is_harmless(setting: &str) -> bool {
    setting.starts_with("color.") || matches!(setting, "core.pager=cat" | "core.quotepath=false")
}

fn only_reads(subcommand: &str, arguments: &[String]) -> bool {
    let operands = operands(arguments);
    match subcommand {
        "branch" | "tag" => {
            has_any(arguments, "-l --list --contains")
                || (operands.is_empty() && !has_any(arguments, "-d -D -m -M --unset-upstream"))
        }
        "stash" | "worktree" => matches!(operands[..], ["list" | "show", ..]),
        "remote" | "reflog" => matches!(operands[..], [] | ["show" | "get-url", ..]),
        "config" => {
            has_any(arguments, "--get --get-all --list -l")
                || (operands.len() == 1 && !has_any(arguments, "--unset --unset-all"))
        }
        _ => {
            is_one_of(subcommand, READING_SUBCOMMANDS)
                && !arguments.iter().any(|word| word.starts_with("--output"))
        }
    }
}

fn has_any(arguments: &[String], options: &str) -> bool {
    arguments
        .iter()
        .any(|argument| is_one_of(argument, options))
}

#[cfg(test)]
mod tests {
    use super::check;
    use crate::shell::arguments::words;

    #[test]
    fn only_a_git_command_that_reads_is_allowed() {
        let table = [
            ("--version", true),
            ("-C sub log -3", true),
            ("-c color.ui=never diff", true),
            ("branch --list 'a*'", true),
            ("stash list", true),
            ("remote -v", true),
            ("config user.name", true),
            ("-c core.pager=less log", false),
            ("diff --output=a", false),
            ("branch new", false),
            ("stash", false),
            ("remote add a b", false),
            ("config user.name me", false),
            ("commit", false),
        ];
        for (arguments, is_allowed) in table {
            assert_eq!(check(&words(arguments)).is_ok(), is_allowed, "{arguments}");
        }
    }
}
