//! The spec review: it compares code and intent, may reopen work, and can close none.

use minijinja::context;
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;
use similar::TextDiff;

use super::client::Role;
use super::client::StopCondition;
use super::client::{ModelRequest, first_json_object};
use super::context::Allowance;
use super::prompt::{Prompt, render};
use super::{Agent, Brief, json};
use crate::Result;
use crate::code::is_test;
use crate::code::manifests::LOCK_FILES;
use crate::state::Finding;
use crate::text::{fenced, file_name, one_line};

const MOST_PROMPTS: usize = 24;
const HUNK_LINES: usize = 60;
const ANSWER_TOKENS: usize = 512;

#[derive(Deserialize, JsonSchema)]
struct Review {
    #[serde(default)]
    follows_intent: bool,
    #[schemars(length(max = 3))]
    differences: Vec<Difference>,
}

#[derive(Deserialize, JsonSchema)]
struct Difference {
    #[schemars(length(max = 200))]
    file: String,
    #[schemars(length(max = 200))]
    intent_says: String,
    #[schemars(length(max = 200))]
    code_says: String,
    #[schemars(length(max = 200))]
    problem: String,
}

/// An approval is cut short, since Ralph hangs up on it.
fn read(reply: &str) -> Option<Review> {
    if StopCondition::Approval.is_reached(reply) {
        return Some(Review {
            follows_intent: true,
            differences: Vec::new(),
        });
    }
    first_json_object(reply)
}

fn quotes(text: &str, quote: &str) -> bool {
    let plain = |text: &str| {
        text.replace(['`', '*'], "")
            .split_whitespace()
            .collect::<String>()
    };
    plain(quote).len() >= 4 && plain(text).contains(&plain(quote))
}

/// Tests and lock files are not. Neither are the files that Ralph gives a new project, unless the intent names them.
fn is_worth_reading(path: &str, is_old: bool, intent: &str) -> bool {
    let is_a_starter = match path {
        "README.md" => !is_old && !intent.contains("README"),
        ".gitignore" => !is_old && !intent.contains(path),
        _ => false,
    };
    !is_test(path) && !LOCK_FILES.contains(&file_name(path)) && !is_a_starter
}

/// `None` if no review was made. What it did not cover is added to `caveats`.
pub(crate) fn findings(
    agent: &mut Agent,
    brief: &Brief,
    caveats: &mut Vec<String>,
) -> Result<Option<Vec<Finding>>> {
    let mut files = brief.head.changed_since(&brief.base);
    let intent = brief.intent.text();
    files.retain(|path| {
        brief.head.text(path).is_some() && is_worth_reading(path, brief.base.has(path), &intent)
    });
    if files.is_empty() {
        return Ok(None);
    }
    let mut findings = Vec::new();
    let prompts = prompts(
        brief,
        &files,
        agent.allowance_beside(Role::Planner, ANSWER_TOKENS),
    )?;
    if prompts.len() > MOST_PROMPTS {
        caveats.push(format!(
            "the spec review reads only {MOST_PROMPTS} of its {} parts; a larger window needs fewer",
            prompts.len()
        ));
    }
    for prompt in prompts.iter().take(MOST_PROMPTS) {
        let mut question =
            ModelRequest::for_json::<Review>(Purpose::Review, Role::Planner, prompt, ANSWER_TOKENS);
        question.stop_condition = StopCondition::Approval;
        question.request.temperature = 0.0;
        let review = json::ask_and_parse(agent, question, read)?;
        if review.is_none() {
            caveats.push(
                "the spec review gave an answer that could not be read, so it approved nothing"
                    .to_owned(),
            );
        }
        // A finding that misquotes either side was imagined.
        let is_real = |found: &Difference| {
            files.contains(&found.file)
                && quotes(&brief.intent.text(), &found.intent_says)
                && brief
                    .head
                    .text(&found.file)
                    .is_some_and(|code| quotes(&code, &found.code_says))
        };
        let found = review
            .into_iter()
            .filter(|review| !review.follows_intent)
            .flat_map(|review| review.differences);
        findings.extend(found.take(3).filter(is_real).map(|found| Finding {
            file: found.file,
            quote: one_line(&found.intent_says, 200),
            problem: one_line(&found.problem, 240),
            fixed: false,
        }));
    }
    Ok(Some(findings))
}

/// The run's diff, in as many prompts as it needs. Each hunk names its file, so it can stand alone.
fn prompts(brief: &Brief, files: &[String], whole: Allowance) -> Result<Vec<Prompt>> {
    let moved = brief.head.renames_since(&brief.base);
    let gone = brief
        .head
        .changed_since(&brief.base)
        .into_iter()
        .filter(|path| !brief.head.has(path));
    let gone = gone.map(|old| match moved.iter().find(|(_, from)| **from == old) {
        Some((new, _)) => format!("{old} was moved to {new}."),
        None => format!("{old} was deleted."),
    });
    let hunks = |path: &String| {
        let old = brief
            .base
            .text(moved.get(path).unwrap_or(path))
            .unwrap_or_default();
        let new = brief.head.text(path).unwrap_or_default();
        let diff = TextDiff::from_lines(&old, &new)
            .unified_diff()
            .context_radius(4)
            .to_string();
        diff.lines()
            .collect::<Vec<_>>()
            .chunks(HUNK_LINES)
            .map(|lines| format!("{path}\n{}", fenced("diff", &lines.join("\n"))))
            .collect::<Vec<_>>()
    };
    let (hunks, mut prompts, task): (Vec<String>, Vec<Prompt>, _) = (
        gone.chain(files.iter().flat_map(hunks)).collect(),
        Vec::new(),
        render("review", context! {})?,
    );
    for intent in brief.intent_in_parts(whole.share(whole.left * 2 / 5)) {
        let (mut empty, mut tokens) = (whole, whole.share(0));
        empty.spend(&format!("{intent}{task}"));
        for hunk in &hunks {
            if !tokens.fits(hunk) {
                tokens = empty;
                prompts.push(Prompt {
                    shown: vec![intent.clone()],
                    task: task.clone(),
                });
            }
            let shown = tokens.take_start(hunk, usize::MAX);
            prompts
                .last_mut()
                .into_iter()
                .for_each(|prompt| prompt.shown.push(shown.clone()));
        }
    }
    Ok(prompts)
}

#[cfg(test)]
mod tests {
    use super::is_worth_reading;

    #[test]
    fn the_review_reads_the_work_and_not_its_trimmings() {
        let table = [
            ("clock.py", false, "", true),
            ("web/package-lock.json", true, "", false),
            ("tests/test_clock.py", false, "", false),
            ("README.md", false, "", false),
            ("README.md", true, "", true),
            ("README.md", false, "Write a README.", true),
        ];
        for (path, is_old, intent, expected) in table {
            assert_eq!(is_worth_reading(path, is_old, intent), expected, "{path}");
        }
    }
}
