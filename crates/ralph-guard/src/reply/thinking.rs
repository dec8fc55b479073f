//! Removes a model's thinking from the start of a reply, and leaked control tokens from the end.

use super::heredoc::ends_inside_heredoc;
use crate::prose::is_prose;

const THINKING_TAGS: [(&str, &str); 5] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<reasoning>", "</reasoning>"),
    ("<thought>", "</thought>"),
    ("[THINK]", "[/THINK]"),
];
/// In a reply that is divided into channels, as by gpt-oss, the answer follows this.
const FINAL_CHANNEL: &str = "<|channel|>final<|message|>";
const END_TOKENS: [&str; 9] = [
    "<|im_end|>",
    "<|endoftext|>",
    "<|eot_id|>",
    "<|end_of_text|>",
    "<|end|>",
    "<|return|>",
    "<|call|>",
    "<end_of_turn>",
    "<｜end▁of▁sentence｜>",
];

/// The answer in `reply`. The same tags inside a command or a file are content, and stay.
pub fn strip_thinking(reply: &str) -> &str {
    strip_end_tokens(after_thinking(reply.trim_start_matches('\u{feff}')))
}

fn strip_end_tokens(answer: &str) -> &str {
    let mut answer = answer.trim_end();
    while let Some(shorter) = END_TOKENS
        .iter()
        .find_map(|token| answer.strip_suffix(token))
    {
        answer = shorter.trim_end();
    }
    // `</s>` is an end token too, unless it closes an HTML element.
    match answer.strip_suffix("</s>") {
        Some(shorter) if !shorter.contains("<s>") => shorter,
        _ => answer,
    }
}

/// The text after the thinking. It is empty if the thinking never ends.
fn after_thinking(reply: &str) -> &str {
    let trimmed = reply.trim_start();
    if trimmed.starts_with("<|channel|>") || trimmed.starts_with("<|start|>") {
        return trimmed
            .split_once(FINAL_CHANNEL)
            .map_or("", |(_, answer)| answer);
    }
    for (opening, closing) in THINKING_TAGS {
        if trimmed.starts_with(opening) {
            return trimmed.split_once(closing).map_or("", |(_, answer)| answer);
        }
    }
    // Some chat templates supply the opening tag themselves, so only the closing tag arrives.
    for (opening, closing) in THINKING_TAGS {
        if let Some((before, answer)) = reply.split_once(closing)
            && !before.contains(opening)
            && reads_as_thinking(before)
        {
            return answer;
        }
    }
    reply
}

/// Whether the text before a closing tag is thinking, and not code that contains the tag.
fn reads_as_thinking(text: &str) -> bool {
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    (last_line.trim().is_empty() || is_prose(last_line))
        && !ends_inside_fence(text)
        && !ends_inside_heredoc(text)
        && !starts_with_quoting_command(text)
}

fn ends_inside_fence(text: &str) -> bool {
    let fences = text
        .lines()
        .filter(|line| line.trim_start().starts_with("```"));
    fences.count() % 2 == 1
}

/// Whether `text` starts with a command whose quotes or heredoc may contain the closing tag.
fn starts_with_quoting_command(text: &str) -> bool {
    let Some(first_line) = text.lines().find(|line| !line.trim().is_empty()) else {
        return false;
    };
    let has_quote = first_line.contains(['\'', '"']) && !first_line.ends_with('.');
    !is_prose(first_line) && (has_quote || text.contains("<<"))
}

#[cfg(test)]
mod tests {
    use super::strip_thinking;

    #[test]
    fn thinking_and_end_tokens_are_removed() {
        let table = [
            ("<think>Hm.</think>ls", "ls"),
            ("[THINK]Hm.[/THINK]ls", "ls"),
            ("I should look.</think>ls", "ls"),
            (
                "<|channel|>analysis<|message|>Hm.<|channel|>final<|message|>ls",
                "ls",
            ),
            ("ls<|im_end|>\n<|endoftext|>", "ls"),
            ("ls</s>", "ls"),
            ("<think>Never finished", ""),
        ];
        for (reply, expected) in table {
            assert_eq!(strip_thinking(reply), expected, "{reply}");
        }
    }

    #[test]
    fn the_same_tags_are_kept_as_content() {
        for reply in [
            "echo '</think>'",
            "echo 'a\n</think>'",
            "cat <<EOF\n</think>\nEOF",
            "```\n</think>\n```",
            "It prints <think>\n</think> first.",
            "<s>old</s>",
        ] {
            assert_eq!(strip_thinking(reply), reply);
        }
    }
}
