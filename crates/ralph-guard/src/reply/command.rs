//! Finds the shell command in a reply. The text around the command is removed, and the command
//! itself is kept byte for byte.

use super::heredoc::HeredocTracker;
use super::{Action, Reply, transcript};
use crate::prose::is_prose;
use crate::refusal::{Result, refuse};

const SEND_COMMAND_ALONE: &str = "Send the command alone, in a ```bash block";
const LABELS: [&str; 7] = [
    "command:",
    "next command:",
    "cmd:",
    "run:",
    "execute:",
    "action:",
    "bash:",
];

pub(crate) fn extract_command(text: &str) -> Result<String> {
    let reply = Reply::parse(text);
    if reply.unclosed.is_some() {
        return refuse(
            "the reply stops inside a code block or heredoc",
            "Send a shorter command, and close what you open",
        );
    }
    let scripts: Vec<String> = reply.actions.iter().filter_map(script_of).collect();
    let script = if scripts.is_empty() {
        untagged_script(&reply)?
    } else {
        scripts.join("\n")
    };
    match script.trim() {
        "" => refuse("the reply holds no command", SEND_COMMAND_ALONE),
        script => Ok(script.to_owned()),
    }
}

fn script_of(action: &Action) -> Option<String> {
    match action {
        Action::Call(call) => call.script(),
        Action::Code(block) => block.script(),
        _ => None,
    }
}

/// The script of a reply in which nothing is marked as shell.
fn untagged_script(reply: &Reply) -> Result<String> {
    match reply.actions.first() {
        None => {
            let script = without_sentences(&reply.text_after);
            Ok(transcript::commands(strip_backticks(script.trim())))
        }
        Some(Action::Code(block)) if block.tag.is_empty() && block.path.is_none() => {
            Ok(transcript::commands(&block.body))
        }
        Some(_) => refuse(
            "the reply holds code or text, but no shell command",
            SEND_COMMAND_ALONE,
        ),
    }
}

/// Commands that follow a sentence are kept too, so that every command is judged.
fn without_sentences(text: &str) -> String {
    let mut script: Vec<&str> = Vec::new();
    let mut heredocs = HeredocTracker::default();
    let mut open_quote = None;
    for mut line in text.lines() {
        if script.is_empty() {
            line = strip_label(line);
            if line.trim().is_empty() {
                continue;
            }
        }
        let continues_command = heredocs.is_inside()
            || open_quote.is_some()
            || script.last().is_some_and(|last| last.ends_with('\\'));
        if !continues_command && is_prose(line) {
            continue;
        }
        script.push(line);
        if !heredocs.is_inside() {
            open_quote = open_quote_after(open_quote, line);
        }
        heredocs.read_line(line);
    }
    script.join("\n")
}

/// The quote that is open at the end of `line`, given the quote that was open at its start.
fn open_quote_after(mut quote: Option<char>, line: &str) -> Option<char> {
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None | Some('"'), '\\') => {
                characters.next();
            }
            (None, '#') => break,
            (None, '\'' | '"') => quote = Some(character),
            (Some(opening), _) if opening == character => quote = None,
            _ => {}
        }
    }
    quote
}

/// Removes a label such as `Command:`, or a sentence that introduces a command in backticks.
fn strip_label(line: &str) -> &str {
    let undecorated = line.trim_start().trim_start_matches('*');
    for label in LABELS {
        if let Some((start, rest)) = undecorated.split_at_checked(label.len())
            && start.eq_ignore_ascii_case(label)
        {
            return rest.trim_start_matches(['*', ' ']);
        }
    }
    if let Some((sentence, rest)) = line.split_once(": `") {
        let is_a_warning = sentence.contains("not") || sentence.contains("n't");
        if is_prose(sentence) && !is_a_warning && rest.trim_end().ends_with('`') {
            return &line[sentence.len() + ": ".len()..];
        }
    }
    line
}

/// Unwraps a command that is inline code, or a fenced block on a single line.
fn strip_backticks(script: &str) -> &str {
    let inner = script.trim_matches('`');
    if !script.starts_with('`') || !script.ends_with('`') || inner.contains('`') {
        return script;
    }
    if script.starts_with("```")
        && let Some(untagged) = inner.strip_prefix("bash ").or(inner.strip_prefix("sh "))
    {
        return untagged.trim();
    }
    inner.trim()
}

#[cfg(test)]
mod tests {
    use super::extract_command;

    #[test]
    fn the_text_around_a_command_is_removed() {
        for reply in [
            "~~~shell\nls src\n~~~",
            "````bash\nls src\n````",
            "```Bash\n$ ls src\n```",
            "```bash ls src```",
            "Okay, let me look.\n\nls src\n\nThis lists the files.",
            "Run this: `ls src`",
            "**Command:** `ls src`",
            "me@box:~/app$ ls src",
            "<think>\n```bash\nrm -rf build\n```\n</think>\n```bash\nls src\n```",
            "<|channel|>analysis<|message|>Look first.<|end|><|start|>assistant<|channel|>final<|message|>ls src<|return|>",
            "<tool_call>\n{\"name\": \"run_shell\", \"arguments\": \"{\\\"cmd\\\": \\\"ls src\\\"}\"}\n</tool_call>",
            "```json\n{\"command\": \"ls src\"}\n```",
            "I'll look.\n<invoke name=\"bash\">\n<parameter name=\"command\">ls src</parameter>\n</invoke>",
            "The code:\n```python\nprint(1)\n```\nThen:\n```sh\nls src\n```",
        ] {
            assert_eq!(extract_command(reply), Ok("ls src".into()), "{reply}");
        }
    }

    #[test]
    fn a_reply_without_a_whole_command_is_refused() {
        let table = [
            ("Done.", "holds no command"),
            ("Do not run this: `ls`", "holds no command"),
            ("```python\nprint(1)\n```", "no shell command"),
            ("```bash\nls", "stops inside a code block"),
        ];
        for (reply, expected) in table {
            let refusal = extract_command(reply).unwrap_err().to_string();
            assert!(refusal.contains(expected), "{reply}: {refusal}");
        }
    }
}
