//! One event as a line or a few.

use ralph_core::{Event, IntentSummary, one_line, plural};

use crate::terminal::{Tone, indented, paint};

const LISTED_REQUIREMENTS: usize = 12;
const REASON_LINES: usize = 6;

/// What was read from the intent, with at most `most` of its requirements.
pub(crate) fn parsed(intent: &IntentSummary, most: usize) -> String {
    let counts = [
        plural(intent.requirements.len(), "requirement"),
        plural(intent.constraints.len(), "constraint"),
        plural(intent.examples, "example"),
    ];
    let mut lines = vec![format!(
        "{}: {}",
        paint(Tone::Strong, &intent.title),
        counts.join(", ")
    )];
    for (number, (text, examples)) in (1..).zip(&intent.requirements).take(most) {
        let proof = if *examples == 0 {
            "no example".to_owned()
        } else {
            plural(*examples, "example")
        };
        lines.push(format!(
            "  {number}. {} {}",
            one_line(text, 100),
            paint(Tone::Faint, &format!("({proof})"))
        ));
    }
    lines.extend((intent.requirements.len() > most).then(|| {
        format!(
            "  and {} more; `ralph check` lists them",
            intent.requirements.len() - most
        )
    }));
    lines.extend(
        intent
            .remarks
            .iter()
            .take(most)
            .map(|remark| paint(Tone::Faint, &format!("  {remark}"))),
    );
    lines.join("\n")
}

/// `None` for the events that only the full log shows.
pub(crate) fn describe(event: &Event) -> Option<String> {
    let faint = |text: String| paint(Tone::Faint, &text);
    Some(match event {
        Event::Intent(intent) => parsed(intent, LISTED_REQUIREMENTS),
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
            paint(
                Tone::Plain,
                &format!(
                    "{label}: {model} on {server}, window {window}{}",
                    if *thinks { ", can think" } else { "" }
                ),
            )
        }
        Event::Started {
            branch,
            sandbox,
            resumed,
            ..
        } => paint(
            Tone::Plain,
            &format!(
                "{} {branch}, sandbox: {sandbox}",
                if *resumed {
                    "Resuming on"
                } else {
                    "Working on"
                }
            ),
        ),
        Event::Note { text } => faint(format!("  {text}")),
        Event::Warning { text } => paint(Tone::Warn, &format!("warning: {text}")),
        Event::Planned { files, .. } => paint(Tone::Plain, &format!("Plan: {}", files.join(", "))),
        Event::Observed { passing, total } => faint(format!("Examples: {passing} of {total} pass")),
        Event::Step {
            iteration,
            title,
            files,
        } => format!(
            "\n{} {}",
            paint(Tone::Strong, &format!("Step {iteration}: {title}")),
            faint(format!("({})", one_line(&files.join(", "), 80)))
        ),
        Event::Attempt { number, approach } => {
            paint(Tone::Plain, &format!("  Attempt {number}, {approach}"))
        }
        // The reply's calls have their own lines.
        Event::Reply { text, .. } if text.is_empty() => return None,
        Event::Reply {
            output_tokens,
            millis,
            writing_millis,
            ..
        } => {
            let speed = if *writing_millis < 100 {
                String::new()
            } else {
                format!(
                    ", {:.1} a second",
                    *output_tokens as f64 * 1000.0 / *writing_millis as f64
                )
            };
            faint(format!(
                "    {} in {:.1} s{speed}",
                plural(*output_tokens, "token"),
                *millis as f64 / 1000.0
            ))
        }
        Event::NoReply { class, .. } if class == "cancelled" => return None,
        Event::NoReply { message, .. } => paint(Tone::Warn, &format!("    {message}")),
        // A command has an event of its own, and the gate answers a `submit`.
        Event::Call { tool, .. } if tool == "run" => return None,
        Event::Call {
            tool,
            subject,
            result,
            failed: true,
            ..
        } => paint(
            Tone::Warn,
            &format!(
                "    {} {}: {}",
                one_line(tool, 30),
                one_line(subject, 40),
                one_line(result, 100)
            ),
        ),
        Event::Call { tool, subject, .. } => faint(format!("    {tool} {}", one_line(subject, 90))),
        Event::Command {
            script,
            refusal: Some(refusal),
            ..
        } => paint(
            Tone::Warn,
            &format!("    refused `{}`: {refusal}", one_line(script, 60)),
        ),
        Event::Command { script, .. } => faint(format!("    ran `{}`", one_line(script, 80))),
        Event::Gate {
            passed,
            failed,
            reason,
        } => {
            let marks = passed
                .iter()
                .map(|checkpoint| paint(Tone::Good, &format!("✓ {}", checkpoint.name())));
            let marks: Vec<String> = marks
                .chain(
                    failed.map(|checkpoint| paint(Tone::Bad, &format!("✗ {}", checkpoint.name()))),
                )
                .collect();
            // A stack trace names its error last.
            let error = reason
                .lines()
                .skip(REASON_LINES)
                .filter(|line| line.contains("Error"))
                .last();
            let reason = reason
                .lines()
                .take(REASON_LINES)
                .chain(error)
                .map(|line| format!("\n{}", faint(format!("      {}", one_line(line, 120)))));
            format!("    {}{}", marks.join("  "), reason.collect::<String>())
        }
        Event::Unusable { reason } => paint(
            Tone::Warn,
            &format!("    Nothing to check: {}", one_line(reason, 160)),
        ),
        Event::Committed(commit) => paint(
            Tone::Good,
            &format!("  Committed {:.7} {}", commit.id, commit.subject),
        ),
        Event::Scored {
            score,
            target,
            hypothesis,
            accepted,
        } => paint(
            Tone::Plain,
            &format!(
                "    Score {score} of {target}, {}: {hypothesis}",
                if *accepted { "kept" } else { "not kept" }
            ),
        ),
        Event::Holdout { run, passed, total } => paint(
            if passed == total {
                Tone::Good
            } else {
                Tone::Bad
            },
            &format!("Holdout, run {run} of 3: {passed} of {total} pass"),
        ),
        Event::Probed { passed, total, gap } => paint(
            Tone::Plain,
            &format!("  Probes: {passed} of {total} pass; probe gap {gap:.2}"),
        ),
        Event::Finished { status, headline } => {
            paint(Tone::Strong, &format!("\n{}: {headline}", status.name()))
        }
        Event::Failed { message, hint } => paint(Tone::Bad, &format!("error: {message}\n{hint}")),
        Event::Prompt { purpose, text, .. } if text.is_empty() && purpose != "command review" => {
            return None;
        }
        Event::Prompt { purpose, .. } => faint(
            match purpose.as_str() {
                "intent" => "Reading the intent",
                "plan" => "Planning",
                "step" => "Choosing the next step",
                "test" => "  Writing a test",
                "review" => "Comparing the code with the intent",
                "command review" => "    Reviewing a command",
                _ => return None,
            }
            .to_owned(),
        ),
        Event::Writing { .. } | Event::Check { .. } => return None,
    })
}

/// The text that an event carries and [`describe`] leaves out.
pub(crate) fn in_full(event: &Event) -> Option<String> {
    let whole;
    let (title, text) = match event {
        Event::Prompt {
            purpose,
            tokens,
            text,
            opening,
            ..
        } => {
            whole = if opening.is_empty() {
                text.clone()
            } else {
                format!("{text}\n\n── the reply, as Ralph began it\n{opening}")
            };
            (
                format!("prompt for {purpose}, about {tokens} tokens"),
                &whole,
            )
        }
        Event::Reply { text, thinking, .. } => {
            whole = format!("{thinking}\n\n{text}").trim_start().to_owned();
            ("reply".to_owned(), &whole)
        }
        Event::NoReply { text, .. } => ("reply".to_owned(), text),
        Event::Call {
            tool,
            arguments,
            result,
            ..
        } => {
            whole = format!("{arguments}\n\n{result}");
            (format!("call of {}", one_line(tool, 30)), &whole)
        }
        Event::Check {
            name,
            passed,
            output,
            ..
        } => (
            format!("{} {name}", if *passed { "passed:" } else { "failed:" }),
            output,
        ),
        Event::Command { output, .. } => ("output".to_owned(), output),
        _ => return None,
    };
    Some(
        format!(
            "    {}\n{}",
            paint(Tone::Strong, &format!("── {title}")),
            paint(Tone::Plain, &indented(text, 4))
        )
        .trim_end()
        .to_owned(),
    )
}
