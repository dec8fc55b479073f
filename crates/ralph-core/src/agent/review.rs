//! The spec review: the model compares the run's diff with the intent.
//! A finding reopens work, but an approval verifies nothing.

use minijinja::context;
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;
use similar::TextDiff;

use super::client::{ModelRequest, Role, StopCondition, first_json_object};
use super::context::Allowance;
use super::prompt::{Prompt, render};
use super::{Agent, Brief, json};
use crate::Result;
use crate::code::is_test;
use crate::code::manifests::LOCK_FILES;
use crate::state::Finding;
use crate::text::{fenced, file_name, one_line};
use crate::workspace::Snapshot;

const MAX_PROMPTS: usize = 24;
const MAX_FINDINGS_IN_A_REPLY: usize = 3;
const HUNK_LINES: usize = 60;
const ANSWER_TOKENS: usize = 512;

#[derive(Deserialize, JsonSchema)]
struct Review {
    #[serde(default)]
    follows_intent: bool,
    #[schemars(length(max = 3))]
    differences: Vec<Difference>,
}

/// A place where the code departs from the intent, with a quote from each.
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

/// Reviews the run's diff. `None` if there is nothing to review. What the review did not cover is added to `caveats`.
pub(crate) fn review_diff(
    agent: &mut Agent,
    brief: &Brief,
    caveats: &mut Vec<String>,
) -> Result<Option<Vec<Finding>>> {
    let intent = brief.intent.text();
    let mut files = brief.head.changed_since(&brief.base);
    files.retain(|path| {
        brief.head.text(path).is_some() && is_worth_reading(path, brief.base.has(path), &intent)
    });
    if files.is_empty() {
        return Ok(None);
    }
    let room = agent.allowance_reserving(Role::Planner, ANSWER_TOKENS);
    let prompts = build_prompts(brief, &files, room)?;
    if prompts.len() > MAX_PROMPTS {
        caveats.push(format!(
            "the spec review reads only {MAX_PROMPTS} of its {} parts; a larger window needs fewer",
            prompts.len()
        ));
    }
    let mut findings = Vec::new();
    for prompt in prompts.iter().take(MAX_PROMPTS) {
        let Some(review) = ask_for_review(agent, prompt)? else {
            caveats.push(
                "the spec review gave an answer that could not be read, so it approved nothing"
                    .to_owned(),
            );
            continue;
        };
        if review.follows_intent {
            continue;
        }
        for difference in review.differences.into_iter().take(MAX_FINDINGS_IN_A_REPLY) {
            if files.contains(&difference.file) && difference.has_true_quotes(brief) {
                findings.push(difference.into_finding());
            }
        }
    }
    Ok(Some(findings))
}

impl Difference {
    /// A difference that misquotes the intent or the code was imagined.
    fn has_true_quotes(&self, brief: &Brief) -> bool {
        let code = brief.head.text(&self.file).unwrap_or_default();
        contains_quote(&brief.intent.text(), &self.intent_says)
            && contains_quote(&code, &self.code_says)
    }

    fn into_finding(self) -> Finding {
        Finding {
            file: self.file,
            quote: one_line(&self.intent_says, 200),
            problem: one_line(&self.problem, 240),
            fixed: false,
        }
    }
}

fn ask_for_review(agent: &mut Agent, prompt: &Prompt) -> Result<Option<Review>> {
    let mut request =
        ModelRequest::for_json::<Review>(Purpose::Review, Role::Planner, prompt, ANSWER_TOKENS);
    request.stop_condition = StopCondition::Approval;
    request.request.temperature = 0.0;
    json::ask_and_parse(agent, request, parse_review)
}

fn parse_review(reply: &str) -> Option<Review> {
    // Ralph stops a reply as soon as it approves, so an approval is incomplete JSON.
    if StopCondition::Approval.is_reached(reply) {
        return Some(Review {
            follows_intent: true,
            differences: Vec::new(),
        });
    }
    first_json_object(reply)
}

/// Whether `text` holds `quote`, apart from spaces and Markdown marks. A very short quote proves nothing.
fn contains_quote(text: &str, quote: &str) -> bool {
    let quote = without_formatting(quote);
    quote.len() >= 4 && without_formatting(text).contains(&quote)
}

fn without_formatting(text: &str) -> String {
    text.replace(['`', '*'], "").split_whitespace().collect()
}

/// The review skips tests and lock files. It also skips a new README or `.gitignore`, unless the intent names that.
fn is_worth_reading(path: &str, is_old: bool, intent: &str) -> bool {
    let is_a_starter_file = match path {
        "README.md" => !is_old && !intent.contains("README"),
        ".gitignore" => !is_old && !intent.contains(path),
        _ => false,
    };
    !is_test(path) && !LOCK_FILES.contains(&file_name(path)) && !is_a_starter_file
}

/// Pairs each part of the intent with the whole diff, in as many prompts as that takes.
fn build_prompts(brief: &Brief, files: &[String], room: Allowance) -> Result<Vec<Prompt>> {
    let changes = describe_changes(&brief.base, &brief.head, files);
    let task = render("review", context! {})?;
    let mut prompts = Vec::new();
    for intent_part in brief.split_intent(room.share(room.left * 2 / 5)) {
        let mut room_for_changes = room;
        room_for_changes.spend(&format!("{intent_part}{task}"));
        let mut left_in_prompt = room.share(0);
        for change in &changes {
            if !left_in_prompt.fits(change) {
                left_in_prompt = room_for_changes;
                prompts.push(Prompt {
                    shown: vec![intent_part.clone()],
                    task: task.clone(),
                });
            }
            if let Some(prompt) = prompts.last_mut() {
                prompt
                    .shown
                    .push(left_in_prompt.take_start(change, usize::MAX));
            }
        }
    }
    Ok(prompts)
}

/// A sentence for each file that was moved or deleted, and then the hunks of `files`.
pub(super) fn describe_changes(
    before: &Snapshot,
    after: &Snapshot,
    files: &[String],
) -> Vec<String> {
    let old_paths = after.renames_since(before);
    let mut changes = Vec::new();
    for path in after.changed_since(before) {
        if after.has(&path) {
            continue;
        }
        changes.push(match old_paths.iter().find(|(_, old)| **old == path) {
            Some((new, _)) => format!("{path} was moved to {new}."),
            None => format!("{path} was deleted."),
        });
    }
    for path in files {
        let old_path = old_paths.get(path).unwrap_or(path);
        let old = before.text(old_path).unwrap_or_default();
        let new = after.text(path).unwrap_or_default();
        changes.extend(hunks(path, &old, &new));
    }
    changes
}

/// A file's diff in pieces. Each piece names the file, so that it can go in any prompt.
fn hunks(path: &str, old: &str, new: &str) -> Vec<String> {
    let diff = TextDiff::from_lines(old, new)
        .unified_diff()
        .context_radius(4)
        .to_string();
    let lines: Vec<&str> = diff.lines().collect();
    lines
        .chunks(HUNK_LINES)
        .map(|hunk| format!("{path}\n{}", fenced("diff", &hunk.join("\n"))))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_review_skips_tests_lock_files_and_starter_files() {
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

    #[test]
    fn a_quote_may_differ_only_in_formatting() {
        let table = [
            ("the total in cents", true),
            ("the  **total**", true),
            ("the sum", false),
            ("the", false),
        ];
        for (quote, expected) in table {
            assert_eq!(
                contains_quote("Print the `total`\nin cents.", quote),
                expected,
                "{quote}"
            );
        }
    }
}
