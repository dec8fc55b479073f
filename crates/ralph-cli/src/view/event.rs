//! Describes one event in a line or a few. Indentation shows the level: the run, a step, or an attempt.

use ralph_core::{Event, one_line, plural};

use super::format::format_duration;
use super::gate::describe_gate;
use super::intent::describe_intent;
use crate::terminal::{Tone, paint};

const MAX_LISTED_REQUIREMENTS: usize = 12;
/// A check that takes this long gets a line of its own.
const MILLIS_OF_A_LONG_CHECK: u64 = 5000;
/// A reply that was written faster than this gives no meaningful speed.
const MIN_MILLIS_FOR_A_SPEED: u64 = 100;

/// `None` for the events that only `logs --full` or `logs --json` shows.
pub(crate) fn describe_event(event: &Event) -> Option<String> {
    describe_run_event(event)
        .or_else(|| describe_step_event(event))
        .or_else(|| describe_conversation_event(event))
}

/// The lines of [`describe_event`] that are not empty, without colours.
pub(crate) fn plain_lines(event: &Event) -> Vec<String> {
    let text = describe_event(event).unwrap_or_default();
    let text = console::strip_ansi_codes(&text);
    text.lines()
        .filter(|line| !line.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The events that are about the run as a whole.
fn describe_run_event(event: &Event) -> Option<String> {
    let text = match event {
        Event::Intent(intent) => describe_intent(intent, MAX_LISTED_REQUIREMENTS),
        Event::Model {
            role,
            server,
            model,
            window,
            thinks,
        } => {
            let label = if role == "planner" {
                "Planner"
            } else {
                "Model"
            };
            let thinking = if *thinks { ", can think" } else { "" };
            plain(format!(
                "{label}: {model} on {server}, context window {window} tokens{thinking}"
            ))
        }
        Event::Started {
            branch,
            sandbox,
            resumed,
            ..
        } => {
            let verb = if *resumed { "Resuming" } else { "Working" };
            plain(format!("{verb} on {branch}, sandbox: {sandbox}"))
        }
        Event::Note { text } => faint(format!("  {text}")),
        Event::Warning { text } => warning(format!("warning: {text}")),
        Event::Planned { files, .. } => plain(format!("Files in the plan: {}", files.join(", "))),
        Event::Observed { passing, total } => faint(format!("Examples: {passing} of {total} pass")),
        Event::Holdout { run, passed, total } => {
            let tone = if passed == total {
                Tone::Good
            } else {
                Tone::Bad
            };
            paint(
                tone,
                &format!("Holdout: {passed} of {total} hidden examples pass (try {run} of 3)"),
            )
        }
        Event::Finished { status, headline } => {
            paint(Tone::Strong, &format!("\n{}: {headline}", status.name()))
        }
        Event::Failed { message, hint } => paint(Tone::Bad, &format!("error: {message}\n{hint}")),
        _ => return None,
    };
    Some(text)
}

/// The events that mark the progress of a step.
fn describe_step_event(event: &Event) -> Option<String> {
    let text = match event {
        Event::Step {
            iteration,
            title,
            files,
        } => {
            let heading = paint(Tone::Strong, &format!("Step {iteration}: {title}"));
            let files = faint(format!("({})", one_line(&files.join(", "), 80)));
            format!("\n{heading} {files}")
        }
        Event::Attempt { number, approach } => plain(format!("  Attempt {number}, {approach}")),
        Event::Gate {
            passed,
            failed,
            reason,
        } => describe_gate(passed, *failed, reason),
        Event::Check { name, millis, .. } if *millis >= MILLIS_OF_A_LONG_CHECK => faint(format!(
            "    {} took {}",
            one_line(name, 80),
            format_duration(*millis)
        )),
        Event::Unusable { reason } => warning(format!(
            "    The attempt gave no usable change: {}",
            one_line(reason, 160)
        )),
        Event::Scored {
            score,
            target,
            hypothesis,
            accepted,
        } => {
            let fate = if *accepted { "kept" } else { "not kept" };
            plain(format!(
                "    Score {score} (target {target}), change {fate}: {hypothesis}"
            ))
        }
        Event::Committed(commit) => paint(
            Tone::Good,
            &format!("  Committed {:.7} {}", commit.id, commit.subject),
        ),
        Event::Probed { passed, total, gap } => plain(format!(
            "  Probes: {passed} of {total} hidden variations pass; probe gap {gap:.2}"
        )),
        _ => return None,
    };
    Some(text)
}

/// The requests to the model, its replies, and its calls of tools.
fn describe_conversation_event(event: &Event) -> Option<String> {
    let text = match event {
        Event::Prompt { purpose, text, .. } => faint(describe_prompt(purpose, text)?.to_owned()),
        // A reply without text holds only calls, which have events of their own.
        Event::Reply { text, .. } if text.is_empty() => return None,
        Event::Reply {
            output_tokens,
            millis,
            writing_millis,
            ..
        } => faint(describe_reply(*output_tokens, *millis, *writing_millis)),
        Event::NoReply { class, .. } if class == "cancelled" => return None,
        Event::NoReply { message, .. } => warning(format!("    {message}")),
        // A call of `run` is shown by its `Command` event.
        Event::Call { tool, .. } if tool == "run" => return None,
        Event::Call {
            tool,
            subject,
            result,
            failed,
            ..
        } if *failed => {
            let call = format!("{} {}", one_line(tool, 30), one_line(subject, 40));
            warning(format!(
                "    {} failed: {}",
                call.trim_end(),
                one_line(result, 100)
            ))
        }
        Event::Call { tool, subject, .. } => faint(format!("    {tool} {}", one_line(subject, 90))),
        Event::Command {
            script, refusal, ..
        } => match refusal {
            Some(refusal) => warning(format!("    refused `{}`: {refusal}", one_line(script, 60))),
            None => faint(format!("    ran `{}`", one_line(script, 80))),
        },
        _ => return None,
    };
    Some(text)
}

/// Says what the model is asked to do. A request for code gets no line, since its attempt has one.
fn describe_prompt(purpose: &str, new_text: &str) -> Option<&'static str> {
    match purpose {
        "command review" => Some("    Reviewing a command before it runs"),
        // A request with no new text continues a conversation that has its line already.
        _ if new_text.is_empty() => None,
        "intent" => Some("Reading the intent"),
        "plan" => Some("Planning"),
        "step" => Some("Choosing the next step"),
        "test" => Some("  Writing a test"),
        "review" => Some("Comparing the code with the intent"),
        _ => None,
    }
}

fn describe_reply(tokens: usize, total_millis: u64, writing_millis: u64) -> String {
    let seconds = total_millis as f64 / 1000.0;
    let mut text = format!(
        "    the model replied in {seconds:.1} s with {}",
        plural(tokens, "token")
    );
    if writing_millis >= MIN_MILLIS_FOR_A_SPEED {
        let speed = tokens as f64 * 1000.0 / writing_millis as f64;
        text += &format!(" ({speed:.1} tokens/s)");
    }
    text
}

fn plain(text: String) -> String {
    paint(Tone::Plain, &text)
}

fn faint(text: String) -> String {
    paint(Tone::Faint, &text)
}

fn warning(text: String) -> String {
    paint(Tone::Warn, &text)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn prompt(purpose: &str, text: &str) -> Value {
        json!({ "event": "prompt", "purpose": purpose, "text": text, "model": "m", "tokens": 1, "window": 9 })
    }

    fn reply(text: &str, writing_millis: u64) -> Value {
        json!({
            "event": "reply", "text": text, "prompt_tokens": 1, "output_tokens": 30,
            "millis": 2500, "writing_millis": writing_millis,
        })
    }

    fn call(tool: &str, failed: bool) -> Value {
        json!({ "event": "call", "tool": tool, "subject": "a.py", "arguments": "{}", "result": "No.", "failed": failed })
    }

    #[test]
    fn a_conversation_shows_each_thing_once() {
        let table = [
            (prompt("plan", "Plan it."), Some("Planning")),
            (prompt("plan", ""), None),
            (prompt("code", "Write it."), None),
            (
                prompt("command review", ""),
                Some("Reviewing a command before it runs"),
            ),
            (
                reply("Hi", 2000),
                Some("the model replied in 2.5 s with 30 tokens (15.0 tokens/s)"),
            ),
            (
                reply("Hi", 0),
                Some("the model replied in 2.5 s with 30 tokens"),
            ),
            (reply("", 2000), None),
            (call("edit", false), Some("edit a.py")),
            (call("edit", true), Some("edit a.py failed: No.")),
            (call("run", false), None),
        ];
        for (json, expected) in table {
            let event: Event = serde_json::from_value(json).unwrap();
            let text =
                describe_event(&event).map(|text| console::strip_ansi_codes(&text).into_owned());
            assert_eq!(text.as_deref().map(str::trim), expected, "{event:?}");
        }
    }

    #[test]
    fn an_escape_code_in_an_event_does_not_reach_the_terminal() {
        let text = "\u{1b}]0;a new title\u{7}".to_owned();
        let line = describe_event(&Event::Note { text }).unwrap();
        assert!(!line.contains("\u{1b}]"), "{line:?}");
    }
}
