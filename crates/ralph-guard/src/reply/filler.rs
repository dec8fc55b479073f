//! Filler stripping: what is left of a reply is the command, byte for byte.

use super::fence::Heredocs;
use super::{Action, Reply};
use crate::refusal::{Verdict, refuse};

const SEND_ONE: &str = "Send the command alone, in a ```bash block";
const LABELS: [&str; 7] = [
    "command:",
    "next command:",
    "cmd:",
    "run:",
    "execute:",
    "action:",
    "bash:",
];
const SENTENCE_OPENERS: [&str; 18] = [
    "i", "i'll", "i'm", "i’ll", "we", "we'll", "let's", "now", "first", "next", "here", "here's",
    "this", "that", "the", "please", "ok", "sure",
];
const FUNCTION_WORDS: [&str; 9] = [
    "the", "an", "will", "should", "is", "are", "you", "me", "we",
];
const TAKES_TEXT: [&str; 6] = ["echo", "printf", "grep", "rg", "for", "touch"];

pub(crate) fn command(text: &str) -> Verdict<String> {
    let reply = Reply::read(text);
    if reply.unclosed.is_some() {
        return refuse(
            "the reply stops inside a code block or heredoc",
            "Send a shorter command, and close what you open",
        );
    }
    let mut scripts: Vec<String> = Vec::new();
    for action in &reply.actions {
        match action {
            Action::Call(call) => scripts.extend(call.script()),
            Action::Code(block) => scripts.extend(block.script()),
            _ => {}
        }
    }
    if scripts.is_empty() {
        scripts.extend(match reply.actions.first() {
            None => Some(unfenced(&reply.tail)),
            Some(Action::Code(block)) if block.tag.is_empty() && block.path.is_none() => {
                Some(without_prompts(&block.body))
            }
            Some(_) => {
                return refuse(
                    "the reply holds code or text, but no shell command",
                    SEND_ONE,
                );
            }
        });
    }
    match scripts.join("\n").trim() {
        "" => refuse("the reply holds no command", SEND_ONE),
        script => Ok(script.to_owned()),
    }
}

/// In a transcript only the prompted lines and their continuations are commands; the rest is invented output.
pub(super) fn without_prompts(body: &str) -> String {
    let first = body
        .lines()
        .find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    if first.and_then(after_prompt).is_none() {
        return body.trim().to_owned();
    }
    let (mut kept, mut heredocs, mut continued) = (Vec::new(), Heredocs::default(), false);
    for line in body.lines() {
        let text = match after_prompt(line) {
            Some(command) if !heredocs.are_open() => command,
            _ if heredocs.are_open() || continued => line.strip_prefix("> ").unwrap_or(line),
            _ => match line.strip_prefix("> ") {
                Some(more) if kept.last().is_some_and(|_| opens_compound(&kept)) => more,
                _ => continue,
            },
        };
        heredocs.feed(text);
        continued = text.ends_with(['\\', '|']) || text.ends_with("&&");
        kept.push(text);
    }
    kept.join("\n")
}

/// npm prints lines that start with `> ` too, so they continue only a loop or a condition.
fn opens_compound(kept: &[&str]) -> bool {
    let opener =
        kept.iter()
            .rev()
            .take(50)
            .find_map(|line| match line.split_whitespace().next()? {
                "for" | "while" | "until" | "if" | "case" => Some(true),
                "done" | "fi" | "esac" => Some(false),
                _ => None,
            });
    opener == Some(true)
}

fn after_prompt(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let (prompt, command) = line.split_once(' ')?;
    let is_host_prompt =
        prompt.contains('@') && prompt.contains(':') && prompt.ends_with(['$', '#']);
    (matches!(prompt, "$" | "%" | "❯") || is_host_prompt).then_some(command)
}

fn unfenced(text: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    let (mut heredocs, mut quote) = (Heredocs::default(), None);
    for line in text.lines() {
        if kept.is_empty() {
            let line = after_label(line);
            if line.trim().is_empty() || is_prose(line) {
                continue;
            }
            kept.push(line);
        } else if !heredocs.are_open()
            && quote.is_none()
            && is_prose(line)
            && !kept.last().is_some_and(|last| last.ends_with('\\'))
        {
            // Commands after a sentence are kept too, so that none escapes judgement.
            continue;
        } else {
            kept.push(line);
        }
        let line = kept.last().copied().unwrap_or_default();
        if !heredocs.are_open() {
            quote = open_quote(quote, line);
        }
        heredocs.feed(line);
    }
    let script = kept.join("\n");
    without_prompts(without_backticks(script.trim()))
}

fn open_quote(mut quote: Option<char>, line: &str) -> Option<char> {
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None | Some('"'), '\\') => drop(characters.next()),
            (None, '#') => break,
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
    }
    quote
}

fn after_label(line: &str) -> &str {
    let bare = line.trim_start().trim_start_matches('*');
    let labelled = LABELS.iter().find_map(|label| {
        let (head, rest) = bare.split_at_checked(label.len())?;
        head.eq_ignore_ascii_case(label)
            .then(|| rest.trim_start_matches(['*', ' ']))
    });
    let introduced = || {
        let (sentence, rest) = line.split_once(": `")?;
        let is_sentence =
            is_prose(sentence) && !sentence.contains("not") && !sentence.contains("n't");
        (is_sentence && rest.trim_end().ends_with('`')).then(|| &line[sentence.len() + 2..])
    };
    labelled.or_else(introduced).unwrap_or(line)
}

fn without_backticks(script: &str) -> &str {
    let inner = script.trim_matches('`');
    if !script.starts_with('`') || !script.ends_with('`') || inner.contains('`') {
        return script;
    }
    let tagged = script
        .starts_with("```")
        .then(|| inner.strip_prefix("bash ").or(inner.strip_prefix("sh ")));
    tagged.flatten().unwrap_or(inner).trim()
}

/// Whether a line is a sentence. Most sentences are valid shell, so a parser cannot say.
pub(crate) fn is_prose(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().take(40).collect();
    let words = match words.as_slice() {
        [marker, rest @ ..]
            if matches!(*marker, "-" | "*")
                || marker.trim_end_matches(['.', ')']).parse::<u8>().is_ok() =>
        {
            rest
        }
        all => all,
    };
    let Some(first) = words.first().map(|word| word.trim_start_matches("**")) else {
        return false;
    };
    if first.contains(['=', '/', '$', '(', ')', '{', '<', '`'])
        || matches!(first, "R" | "Rscript")
        || TAKES_TEXT.contains(&first)
    {
        return false;
    }
    let stem = first.trim_end_matches([',', '.', '!', ':', '*']);
    let is_capitalised = first.starts_with(char::is_uppercase)
        && (first.contains(char::is_lowercase) || words.len() > 1 || stem != first);
    let is_plain = |word: &&str| {
        word.chars()
            .all(|c| c.is_alphabetic() || ",.'’:!?".contains(c))
    };
    let reads_as_sentence = words.len() >= 3
        && words.iter().all(is_plain)
        && words.iter().any(|word| FUNCTION_WORDS.contains(word));
    is_capitalised
        || reads_as_sentence
        || SENTENCE_OPENERS.contains(&stem.to_lowercase().as_str()) && words.len() > 1
}
