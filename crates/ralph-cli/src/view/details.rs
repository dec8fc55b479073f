//! The full text of prompts, replies, calls and checks, for `logs --full`.

use ralph_core::{Event, one_line};

use super::format::indent;
use crate::terminal::{Tone, paint};

/// `None` for an event that holds no more than its description shows.
pub(crate) fn event_details(event: &Event) -> Option<String> {
    let details = match event {
        Event::Prompt {
            purpose,
            tokens,
            text,
            ..
        } => titled_block(
            &format!("prompt for {purpose}, about {tokens} tokens"),
            text,
        ),
        Event::Reply { text, thinking, .. } => {
            titled_block("reply", format!("{thinking}\n\n{text}").trim_start())
        }
        Event::NoReply { text, .. } => titled_block("reply", text),
        Event::Call {
            tool,
            arguments,
            result,
            ..
        } => {
            let title = format!("call of {}", one_line(tool, 30));
            titled_block(&title, &format!("{arguments}\n\n{result}"))
        }
        Event::Check {
            name,
            passed,
            output,
            ..
        } => {
            let outcome = if *passed { "passed" } else { "failed" };
            titled_block(&format!("{outcome}: {name}"), output)
        }
        Event::Command { output, .. } => titled_block("output", output),
        _ => return None,
    };
    Some(details)
}

fn titled_block(title: &str, text: &str) -> String {
    let title = paint(Tone::Strong, &format!("── {title}"));
    let body = paint(Tone::Plain, &indent(text, 4));
    format!("    {title}\n{body}").trim_end().to_owned()
}
