//! The text of a pull request. It is written from the work, and does not repeat the issue.

use ralph_core::{
    Intent, Project, RequirementReport, Run, Verdict, explanation_in, fenced, one_line, plural,
    without_closing, without_closing_sentence,
};

use super::markdown::{line, prose, section};
use super::notes::reviewer_notes;

const MAX_REQUIREMENT_CHARS: usize = 400;

pub(crate) fn pull_request_text(project: &Project, run: &Run) -> String {
    let intent = project.runs().intent_of(run).unwrap_or_default();
    let mut parts = describe_changes(project, run);
    parts.extend(describe_turned_down(run));
    if let Some(number) = run.issue_number() {
        for part in &mut parts {
            *part = without_closing_sentence(part, number);
        }
        let relation = if run.closed_issue().is_some() {
            "Closes"
        } else {
            "Part of"
        };
        parts.push(format!("{relation} #{number}."));
    }
    parts.push(section("Requirements", &requirement_items(run, &intent)));
    parts.push(section("Checks", &check_items(run)));
    parts.push(section("Left to look at", &open_items(run, &intent)));
    parts.retain(|part| !part.is_empty());
    without_closing(&parts.join("\n\n"), run.closed_issue()) + "\n"
}

/// What has changed and why, in paragraphs.
fn describe_changes(project: &Project, run: &Run) -> Vec<String> {
    if let Some(message) = run.description() {
        return vec![prose(&explanation_in(message))];
    }
    let mut paragraphs = Vec::new();
    for commit in &run.git.commits {
        if run.git.commits.len() > 1 {
            paragraphs.push(format!("**{}** ({:.7})", line(&commit.subject), commit.id));
        }
        let message = ralph_core::commit_message(project, &commit.id).unwrap_or_default();
        paragraphs.push(prose(&explanation_in(&message)));
    }
    paragraphs
}

fn describe_turned_down(run: &Run) -> Option<String> {
    let proposals = &run.results.discussion.as_ref()?.turned_down;
    if proposals.is_empty() {
        return None;
    }
    let list = proposals.join("; ");
    Some(line(&format!(
        "Turned down in the discussion, and so left out: {}.",
        list.trim_end_matches('.')
    )))
}

/// A box for each requirement that the user has listed. It is ticked if the requirement is verified or accepted.
fn requirement_items(run: &Run, intent: &Intent) -> Vec<String> {
    let mut items = Vec::new();
    for (index, requirement) in run.results.requirements.iter().enumerate() {
        if intent.name_of_prose(index).is_some() {
            continue;
        }
        let tick = if requirement.verdict.is_settled() {
            'x'
        } else {
            ' '
        };
        let basis = match requirement.basis.as_str() {
            _ if requirement.verdict == Verdict::Accepted => "checked by hand",
            "" => "not done yet",
            basis => basis,
        };
        let text = one_line(&requirement.text, MAX_REQUIREMENT_CHARS);
        let mut item = format!("[{tick}] {} ({})", line(&text), line(basis));
        for clause in &requirement.clauses {
            let check = match &clause.check {
                Some(check) => check,
                None if clause.set_aside => continue,
                None => "not tested",
            };
            // The only sentence of a requirement is not repeated.
            if requirement.clauses.len() == 1 {
                item += &format!("\n- {}", line(check));
            } else {
                item += &format!("\n- {} — {}", line(&clause.text), line(check));
            }
        }
        items.push(item);
    }
    items
}

fn check_items(run: &Run) -> Vec<String> {
    let checks = run.results.checks_run.iter();
    checks.map(|check| line(check)).collect()
}

fn open_items(run: &Run, intent: &Intent) -> Vec<String> {
    let mut items = Vec::new();
    for (index, requirement) in run.results.requirements.iter().enumerate() {
        if let Some(name) = intent.name_of_prose(index) {
            items.extend(describe_shortfall(requirement, name).map(|text| line(&text)));
        }
        items.extend(disputes(requirement));
    }
    items.dedup();
    items.extend(reviewer_notes(run, intent).iter().map(|note| line(note)));
    items
}

/// Why a requirement from prose is not verified. The prose is not quoted, since it may be only a greeting.
fn describe_shortfall(requirement: &RequirementReport, name: &str) -> Option<String> {
    let mut reasons = requirement.doubts.clone();
    let clauses = requirement.clauses.iter();
    let untested = clauses
        .filter(|clause| clause.check.is_none() && !clause.set_aside)
        .count();
    if untested > 0 {
        let sentences = plural(untested, "sentence");
        reasons.push(format!(
            "it has {sentences} that no independent test covers"
        ));
    }
    if reasons.is_empty() {
        reasons.push(requirement.basis.clone());
    }
    match requirement.verdict {
        Verdict::Verified => None,
        Verdict::Accepted => Some(format!(
            "The change was compared with {name} by hand, and not by a test"
        )),
        Verdict::Open => Some(format!("Work on {name} is not finished")),
        Verdict::Unverified | Verdict::Failing => Some(format!(
            "Compare the change with {name} by hand: {}",
            reasons.join("; ")
        )),
    }
}

/// The checks of the second reading that fail, or that were outvoted.
fn disputes(requirement: &RequirementReport) -> Vec<String> {
    let mut items = Vec::new();
    if let Some(failure) = &requirement.disagreement {
        items.push(format!(
            "The code fails a check that was written without seeing it (the second reading):\n{}",
            fenced("", failure)
        ));
    }
    if let Some(objection) = &requirement.objection {
        items.push(format!(
            "The model objects to this check: {}",
            line(objection)
        ));
    }
    for failure in &requirement.outvoted {
        items.push(format!(
            "Two separate solutions and a review by the model outvoted this check, so it does not count:\n{}",
            fenced("", failure)
        ));
    }
    items
}
