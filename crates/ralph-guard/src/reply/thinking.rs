//! Removes reasoning and leaked control tokens, once, at the edges of a reply.

const TAGS: [(&str, &str); 5] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<reasoning>", "</reasoning>"),
    ("<thought>", "</thought>"),
    ("[THINK]", "[/THINK]"),
];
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
    let mut answer = after_thinking(reply.trim_start_matches('\u{feff}')).trim_end();
    while let Some(shorter) = END_TOKENS
        .iter()
        .find_map(|token| answer.strip_suffix(token))
    {
        answer = shorter.trim_end();
    }
    // `</s>` also closes an HTML element.
    answer
        .strip_suffix("</s>")
        .filter(|rest| !rest.contains("<s>"))
        .unwrap_or(answer)
}

fn after_thinking(reply: &str) -> &str {
    let start = reply.trim_start();
    if start.starts_with("<|channel|>") || start.starts_with("<|start|>") {
        return start
            .split_once(FINAL_CHANNEL)
            .map_or("", |(_, answer)| answer);
    }
    for (open, close) in TAGS {
        if start.starts_with(open) {
            return start.split_once(close).map_or("", |(_, answer)| answer);
        }
    }
    TAGS.iter()
        .find_map(|(open, close)| after_lone_close(reply, open, close))
        .unwrap_or(reply)
}

/// Some templates supply the opening tag themselves, so only the closing one arrives.
fn after_lone_close<'a>(reply: &'a str, open: &str, close: &str) -> Option<&'a str> {
    let (before, after) = reply.split_once(close)?;
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    let ends_a_thought = last_line.trim().is_empty() || super::is_prose(last_line);
    let in_fence = before
        .lines()
        .filter(|line| line.trim_start().starts_with("```"))
        .count()
        % 2
        == 1;
    let opens_as_command = before
        .lines()
        .find(|line| !line.trim().is_empty())
        .is_some_and(|first| {
            !super::is_prose(first)
                && (before.contains("<<") || first.contains(['\'', '"']) && !first.ends_with('.'))
        });
    let in_heredoc = super::fence::ends_inside_heredoc(before);
    (ends_a_thought && !before.contains(open) && !in_fence && !in_heredoc && !opens_as_command)
        .then_some(after)
}
