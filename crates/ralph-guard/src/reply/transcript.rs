//! Takes the commands out of a terminal transcript. The output in it is the model's invention, and
//! must not be run.

use super::heredoc::HeredocTracker;

/// How far back the start of a loop or a condition is looked for.
const MAX_COMPOUND_LINES: usize = 50;

/// The commands in `text`. Text that does not start with a prompt is a script, and is kept whole.
pub(super) fn commands(text: &str) -> String {
    let first_line = text
        .lines()
        .find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    if first_line.and_then(strip_prompt).is_none() {
        return text.trim().to_owned();
    }
    let mut commands = Vec::new();
    let mut heredocs = HeredocTracker::default();
    let mut is_continued = false;
    for line in text.lines() {
        let command = if !heredocs.is_inside()
            && let Some(command) = strip_prompt(line)
        {
            command
        } else if heredocs.is_inside() || is_continued {
            line.strip_prefix("> ").unwrap_or(line)
        } else if let Some(command) = line.strip_prefix("> ")
            // npm prints lines that start with `> ` too.
            && ends_inside_compound(&commands)
        {
            command
        } else {
            continue;
        };
        heredocs.read_line(command);
        is_continued = command.ends_with(['\\', '|']) || command.ends_with("&&");
        commands.push(command);
    }
    commands.join("\n")
}

/// Whether a loop or a condition is still open after `commands`.
fn ends_inside_compound(commands: &[&str]) -> bool {
    for command in commands.iter().rev().take(MAX_COMPOUND_LINES) {
        match command.split_whitespace().next() {
            Some("for" | "while" | "until" | "if" | "case") => return true,
            Some("done" | "fi" | "esac") => return false,
            _ => {}
        }
    }
    false
}

/// The command after a prompt such as `$` or `me@box:~$`.
fn strip_prompt(line: &str) -> Option<&str> {
    let (prompt, command) = line.trim_start().split_once(' ')?;
    let names_a_host = prompt.contains('@') && prompt.contains(':') && prompt.ends_with(['$', '#']);
    (matches!(prompt, "$" | "%" | "❯") || names_a_host).then_some(command)
}

#[cfg(test)]
mod tests {
    use super::commands;

    #[test]
    fn prompts_and_output_are_removed() {
        let table = [
            ("ls\npwd\n", "ls\npwd"),
            ("$ ls\na.py\n$ pwd\n/app\n", "ls\npwd"),
            ("me@box:~$ ls\na.py\n", "ls"),
            ("$ ls |\n> wc\n3\n", "ls |\nwc"),
            ("$ for f in a\n> do ls\n> done\n", "for f in a\ndo ls\ndone"),
            ("$ npm test\n> app@1.0.0 test\n", "npm test"),
            ("$ cat <<E\n$ text\nE\n$ ls\n", "cat <<E\n$ text\nE\nls"),
        ];
        for (text, expected) in table {
            assert_eq!(commands(text), expected, "{text}");
        }
    }
}
