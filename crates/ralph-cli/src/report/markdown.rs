//! `ralph report --markdown`: the text of a pull request.

use ralph_core::{Commit, Run};
use ralph_core::{Project, Result, Verdict, one_line};

use crate::terminal;

/// One line that shows as it was written, and mentions nobody. Code spans stay code.
fn literal(text: &str) -> String {
    let line = one_line(text, 400);
    let has_spans = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let escape = |c: char| match c {
        '@' => "@\u{200b}".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '#' | '|' | '&' | '~' => format!("\\{c}"),
        _ => c.to_string(),
    };
    let piece = |(at, text): (usize, &str)| {
        if at % 2 == 1 {
            format!("`{text}`")
        } else {
            text.chars().map(escape).collect()
        }
    };
    if has_spans {
        line.split('`').enumerate().map(piece).collect()
    } else {
        piece((0, &line))
    }
}

/// A block of text under an item of a list.
fn quoted(lead: &str, text: &str) -> String {
    format!("\n\n  {lead}\n\n{}\n", terminal::indented(text, 6))
}

fn section(heading: &str, items: impl Iterator<Item = String>) -> String {
    let list: String = items.map(|item| format!("- {item}\n")).collect();
    if list.is_empty() {
        list
    } else {
        format!("\n### {heading}\n\n{list}")
    }
}

/// What a reviewer should know beside the verdicts.
pub(super) fn notes(project: &Project, run: &Run) -> Vec<String> {
    let mut notes = Vec::new();
    let mut note = |lead: &str, items: &[String]| {
        notes.extend(items.iter().map(|item| format!("{lead}{item}")))
    };
    note(
        "The model asks: ",
        &Vec::from_iter(run.open_questions().map(str::to_owned)),
    );
    note("The spec review doubts ", &run.open_findings());
    if !run.status.is_finished() {
        note("The run ended early: ", run.reason.as_slice());
    }
    note(
        "What still fails: ",
        run.handover
            .clone()
            .map(|handover| handover.failure)
            .as_slice(),
    );
    note(
        "This change ",
        &Vec::from_iter(run.notices.iter().map(|notice| notice.text.clone())),
    );
    note("Could not run ", &run.unguarded);
    note("Not passing before or after: ", &run.old_failures);
    note("Flaky before the run: ", &Vec::from_iter(run.flaky.clone()));
    note("", &run.caveats);
    let constraints = project.runs().intent_of(run)
        .map(|intent| intent.constraints)
        .unwrap_or_default();
    note("No test is tied to the constraint: ", &constraints);
    notes
}

/// One step's subject is in the project's style. A heading stands for several steps better than the first does.
fn title<'a>(project: &Project, run: &'a Run) -> &'a str {
    let has_heading = project.runs().intent_of(run)
        .is_ok_and(|intent| intent.has_heading());
    match run.commits.as_slice() {
        [only] => &only.subject,
        [first, ..] if !has_heading => &first.subject,
        _ => &run.title,
    }
}

/// A commit's subject, and what the model said of it.
fn commit_item(project: &Project, commit: &Commit) -> String {
    let (message, _) = ralph_core::show_commit(project, &commit.id).unwrap_or_default();
    // The summary follows the subject, and comes before the list of files.
    let summary = message
        .split("\n\n")
        .nth(1)
        .filter(|paragraph| !paragraph.starts_with("- "));
    let summary = summary
        .map(|summary| format!(" — {}", literal(summary)))
        .unwrap_or_default();
    format!("{:.7} {}{summary}", commit.id, literal(&commit.subject))
}

pub(crate) fn print(project: &Project) -> Result<u8> {
    let run = project.runs().latest()?;
    let requirements = run.requirements.iter().map(|report| {
        let tick = if report.verdict == Verdict::Verified {
            'x'
        } else {
            ' '
        };
        let basis = if report.basis.is_empty() {
            "not done yet"
        } else {
            &report.basis
        };
        let mut item = format!("[{tick}] {} ({})", literal(&report.text), literal(basis));
        for clause in &report.clauses {
            let without_check = if clause.set_aside {
                "set aside by the second reading"
            } else {
                "not tested"
            };
            let check = literal(clause.check.as_deref().unwrap_or(without_check));
            // A sole clause is the requirement itself.
            item += &match report.clauses.len() {
                1 => format!("\n  - {check}"),
                _ => format!("\n  - {} — {check}", literal(&clause.text)),
            };
        }
        if let Some(failure) = &report.disagreement {
            item += &quoted("The second reading disagrees with the code:", failure);
        }
        if let Some(objection) = &report.objection {
            item += &quoted("The coder objects:", objection);
        }
        for failure in &report.outvoted {
            item += &quoted(
                "Two candidates and an arbiter outvoted this check:",
                failure,
            );
        }
        item
    });
    let commits = run
        .commits
        .iter()
        .map(|commit| commit_item(project, commit));
    let mut notes = notes(project, &run);
    notes.extend(
        run.start_command
            .as_ref()
            .map(|command| format!("Start the app with `{command}`")),
    );
    if run.has_pictures() {
        notes.push(format!(
            "`ralph report --run {}` has a picture of each page that a browser checked",
            run.feature
        ));
    }
    let files: String = project.work_of(&run).diff(ralph_core::DiffStyle::Stat)?
        .lines()
        .map(|line| format!("    {line}\n"))
        .collect();
    let link = if run.status.is_finished() {
        "Closes"
    } else {
        "Part of"
    };
    let issue = run
        .issue()
        .map(|number| format!("{link} #{number}.\n\n"))
        .unwrap_or_default();
    terminal::write(&ralph_core::printable(&format!(
        "## {}\n\n{issue}**{}**: {}. A ticked requirement is shown by a check that ran.\n{}{}{}{}\n### Files\n\n{files}",
        literal(title(project, &run)),
        run.status.name(),
        literal(&run.headline()),
        section("Requirements", requirements),
        section(
            "Checks that ran",
            run.checks_run.iter().map(|checks| literal(checks))
        ),
        section("For the reviewer", notes.iter().map(|note| literal(note))),
        section("Commits", commits),
    )));
    Ok(0)
}
