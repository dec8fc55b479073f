//! The text of a pull request, in Markdown.

use ralph_core::{
    ClauseReport, Commit, Project, RequirementReport, Result, Run, Verdict, one_line,
};

use super::notes::reviewer_notes;
use crate::view::indent;

const ZERO_WIDTH_SPACE: char = '\u{200b}';

pub(crate) fn pull_request_text(project: &Project, run: &Run) -> Result<String> {
    let mut text = format!("## {}\n\n", escape_line(choose_title(project, run)));
    if let Some(number) = run.issue_number() {
        let relation = if run.status.is_finished() {
            "Closes"
        } else {
            "Part of"
        };
        text += &format!("{relation} #{number}.\n\n");
    }
    text += &format!(
        "**{}**: {}. A requirement is ticked only if a check of it ran and passed.\n",
        run.status.name(),
        escape_line(&run.headline())
    );

    let requirements = run.results.requirements.iter().map(requirement_item);
    text += &list_section("Requirements", requirements);
    let checks = run
        .results
        .checks_run
        .iter()
        .map(|check| escape_line(check));
    text += &list_section("Checks that ran", checks);
    let notes = notes_and_hints(project, run);
    text += &list_section(
        "For the reviewer",
        notes.iter().map(|note| escape_line(note)),
    );
    let commits = run
        .git
        .commits
        .iter()
        .map(|commit| commit_item(project, commit));
    text += &list_section("Commits", commits);

    text += "\n### Files\n\n";
    for line in project
        .work_of(run)
        .diff(ralph_core::DiffStyle::Stat)?
        .lines()
    {
        text += &format!("    {line}\n");
    }
    Ok(text)
}

/// A commit's subject follows the project's style, so it is preferred.
/// The intent's heading fits several commits better.
fn choose_title<'a>(project: &Project, run: &'a Run) -> &'a str {
    let has_heading = project
        .runs()
        .intent_of(run)
        .is_ok_and(|intent| intent.has_title());
    match run.git.commits.as_slice() {
        [only] => &only.subject,
        [first, ..] if !has_heading => &first.subject,
        _ => &run.title,
    }
}

fn requirement_item(requirement: &RequirementReport) -> String {
    let tick = if requirement.verdict == Verdict::Verified {
        'x'
    } else {
        ' '
    };
    let basis = match requirement.basis.as_str() {
        "" => "not done yet",
        basis => basis,
    };
    let mut item = format!(
        "[{tick}] {} ({})",
        escape_line(&requirement.text),
        escape_line(basis)
    );
    for clause in &requirement.clauses {
        let check = escape_line(describe_check(clause));
        // The only sentence of a requirement is not repeated.
        if requirement.clauses.len() == 1 {
            item += &format!("\n  - {check}");
        } else {
            item += &format!("\n  - {} — {check}", escape_line(&clause.text));
        }
    }
    if let Some(failure) = &requirement.disagreement {
        item += &code_block(
            "The code fails a check that was written without seeing it (the second reading):",
            failure,
        );
    }
    if let Some(objection) = &requirement.objection {
        item += &code_block("The model objects to this check:", objection);
    }
    for failure in &requirement.outvoted {
        item += &code_block(
            "Two separate solutions and a review by the model outvoted this check, so it does not count:",
            failure,
        );
    }
    item
}

fn describe_check(clause: &ClauseReport) -> &str {
    match &clause.check {
        Some(check) => check,
        None if clause.set_aside => "no test: judged to ask for nothing, or overruled",
        None => "not tested",
    }
}

fn notes_and_hints(project: &Project, run: &Run) -> Vec<String> {
    let mut notes = reviewer_notes(project, run);
    if let Some(command) = &run.results.start_command {
        notes.push(format!("Start the app with `{command}`"));
    }
    if run.has_pictures() {
        notes.push(format!(
            "`ralph report --run {}` has a picture of each page that a browser checked",
            run.feature
        ));
    }
    notes
}

fn commit_item(project: &Project, commit: &Commit) -> String {
    let mut item = format!("{:.7} {}", commit.id, escape_line(&commit.subject));
    let (message, _patch) = ralph_core::show_commit(project, &commit.id).unwrap_or_default();
    if let Some(summary) = find_summary(&message) {
        item += &format!(" — {}", escape_line(summary));
    }
    item
}

/// What the model said about a commit. It is the message's second paragraph, unless that is the list of files.
fn find_summary(message: &str) -> Option<&str> {
    let paragraph = message.split("\n\n").nth(1)?;
    if paragraph.starts_with("- ") {
        return None;
    }
    Some(paragraph)
}

/// Empty if there are no items.
fn list_section(heading: &str, items: impl Iterator<Item = String>) -> String {
    let list: String = items.map(|item| format!("- {item}\n")).collect();
    if list.is_empty() {
        return list;
    }
    format!("\n### {heading}\n\n{list}")
}

/// An introduction and an indented code block, to stand under an item of a list.
fn code_block(introduction: &str, text: &str) -> String {
    format!("\n\n  {introduction}\n\n{}\n", indent(text, 6))
}

/// Makes one line of Markdown that shows `text` as it is, except that simple code spans stay code.
fn escape_line(text: &str) -> String {
    let line = one_line(text, 400);
    let has_paired_backticks = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    if !has_paired_backticks {
        return escape_markup(&line);
    }
    let mut escaped = String::new();
    for (index, piece) in line.split('`').enumerate() {
        let is_code = index % 2 == 1;
        if is_code {
            escaped += &format!("`{piece}`");
        } else {
            escaped += &escape_markup(piece);
        }
    }
    escaped
}

fn escape_markup(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            // On GitHub, `@name` would notify that user.
            '@' => escaped.extend(['@', ZERO_WIDTH_SPACE]),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '#' | '|' | '&' | '~' => {
                escaped.extend(['\\', character])
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_add_markup_or_mention_anyone() {
        let table = [
            ("a\n# b", r"a \# b"),
            ("<img> and `<img>`", r"\<img\> and `<img>`"),
            ("one ` and *", r"one \` and \*"),
            ("``a``", r"\`\`a\`\`"),
            ("ask @all", "ask @\u{200b}all"),
        ];
        for (text, expected) in table {
            assert_eq!(escape_line(text), expected);
        }
    }

    #[test]
    fn a_list_of_files_is_not_a_summary() {
        let table = [
            ("Greet\n\nSays hello.\n\n- greet.sh", Some("Says hello.")),
            ("Greet\n\n- greet.sh", None),
            ("Greet", None),
        ];
        for (message, expected) in table {
            assert_eq!(find_summary(message), expected);
        }
    }
}
