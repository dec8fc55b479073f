//! Which paths a program such as `rm`, `cp` or `tar` changes.

use super::arguments::{has_option, operands, option_paths};

/// The paths that one command changes, as they are written in the command.
#[derive(Default)]
pub(super) struct ChangedPaths<'a> {
    /// Everything beneath these is removed or moved.
    pub recursive: Vec<&'a str>,
    pub written: Vec<&'a str>,
}

/// `None` if it is not known which paths `program` changes.
pub(super) fn changed_paths<'a>(
    program: &str,
    arguments: &'a [String],
) -> Option<ChangedPaths<'a>> {
    let operands = operands(arguments);
    let mut paths = ChangedPaths::default();
    match program {
        "rm" | "shred" => {
            let is_recursive = has_option(arguments, "rR", "recursive");
            paths.recursive = operands.clone();
            paths
                .recursive
                .retain(|path| is_recursive || path.ends_with('*'));
            paths.written = operands;
        }
        "rmdir" | "unlink" | "touch" | "mkdir" | "tee" | "truncate" | "mkfifo" => {
            paths.written = operands;
        }
        // The first operand is the mode or the owner.
        "chmod" | "chown" | "chgrp" if operands.len() > 1 => paths.written = operands[1..].to_vec(),
        "chmod" | "chown" | "chgrp" => paths.written = operands,
        "cp" | "mv" | "install" | "ln" => {
            paths.written = option_paths(arguments, "-t --target-directory");
            if paths.written.is_empty() {
                paths.written.extend(operands.last());
            }
            if program == "mv" {
                paths.recursive = sources(arguments);
            }
        }
        "rsync" => {
            paths.written.extend(operands.last());
            if arguments.iter().any(|word| word.starts_with("--delete")) {
                paths.recursive.extend(operands.last());
            }
        }
        "tar" => paths.written = paths_written_by_tar(arguments)?,
        _ => paths.written = option_paths(arguments, output_options(program)?),
    }
    Some(paths)
}

/// The sources of a command such as `mv` or `ln`: all operands but the last.
pub(super) fn sources(arguments: &[String]) -> Vec<&str> {
    let mut sources = operands(arguments);
    sources.pop();
    sources
}

fn paths_written_by_tar(arguments: &[String]) -> Option<Vec<&str>> {
    let mode = arguments.first()?;
    if mode.contains('x') {
        Some(option_paths(arguments, "-C --directory"))
    } else if mode.contains('c') {
        let archive = arguments.get(1).map(String::as_str);
        Some(Vec::from_iter(archive))
    } else {
        None
    }
}

/// The options that tell `program` where to write.
fn output_options(program: &str) -> Option<&'static str> {
    match program {
        "gcc" | "cc" | "g++" | "clang" | "rustc" | "go" | "sort" | "patch" | "curl" => {
            Some("-o --output")
        }
        "wget" => Some("-O --output-document -P --directory-prefix"),
        "unzip" => Some("-d"),
        "dd" => Some("of"),
        "pip" | "pip3" => Some("-t --target --prefix"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::changed_paths;
    use crate::shell::arguments::words;

    #[test]
    fn each_program_changes_the_paths_that_its_manual_says() {
        // Each row has a command, the paths changed recursively, and the paths written.
        let table = [
            ("rm a b/*", "b/*", "a b/*"),
            ("rm -r a", "a", "a"),
            ("chmod +x a", "", "a"),
            ("cp a b c", "", "c"),
            ("cp -t c a", "", "c"),
            ("mv a b", "a", "b"),
            ("rsync --delete a b", "b", "b"),
            ("tar -czf a.tgz b", "", "a.tgz"),
            ("tar -xf a.tgz -C b", "", "b"),
            ("dd if=a of=b", "", "b"),
            ("cc a.c -o a", "", "a"),
        ];
        for (command, recursive, written) in table {
            let words = words(command);
            let paths = changed_paths(&words[0], &words[1..]).unwrap();
            assert_eq!(paths.recursive.join(" "), recursive, "{command}");
            assert_eq!(paths.written.join(" "), written, "{command}");
        }
    }
}
