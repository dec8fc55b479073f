//! `ralph report --markdown`: the text of a pull request.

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

fn section(heading: &str, items: impl Iterator<Item = String>) -> String {
    let list: String = items.map(|item| format!("- {item}\n")).collect();
    if list.is_empty() {
        list
    } else {
        format!("\n### {heading}\n\n{list}")
    }
}

pub(crate) fn print(project: &Project) -> Result<u8> {
    let run = project.latest_run()?;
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
            let check = literal(clause.check.as_deref().unwrap_or("not tested"));
            // A sole clause is the requirement itself.
            item += &match report.clauses.len() {
                1 => format!("\n  - {check}"),
                _ => format!("\n  - {} — {check}", literal(&clause.text)),
            };
        }
        if let Some(failure) = &report.disagreement {
            item += &format!(
                "\n\n  The second reading's test fails so:\n\n{}\n",
                terminal::indented(failure, 6)
            );
        }
        item
    });
    let constraints = project
        .intent_of(&run)
        .map(|intent| intent.constraints)
        .unwrap_or_default();
    let notes = (run
        .open_findings()
        .into_iter()
        .map(|finding| format!("The spec review doubts {finding}")))
    .chain(
        run.reason
            .iter()
            .filter(|_| !run.status.is_finished())
            .map(|reason| format!("The run ended early: {reason}")),
    )
    .chain(
        run.handover
            .iter()
            .map(|handover| format!("What still fails: {}", handover.failure)),
    )
    .chain(
        run.notices
            .iter()
            .map(|notice| format!("This change {}", notice.text)),
    )
    .chain(
        run.unguarded
            .iter()
            .map(|suite| format!("Could not run {suite}")),
    )
    .chain(
        run.flaky
            .iter()
            .map(|name| format!("Flaky before the run: {name}")),
    )
    .chain(run.caveats.clone())
    .chain(
        constraints
            .iter()
            .map(|constraint| format!("No test is tied to the constraint: {constraint}")),
    );
    let commits = run
        .commits
        .iter()
        .map(|commit| format!("{:.7} {}", commit.id, literal(&commit.subject)));
    let files: String = project
        .diff_stat(&run)?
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
        "## {}\n\n{issue}**{}**: {}. A ticked requirement is shown by a check that ran.\n{}{}{}\n### Files\n\n{files}",
        literal(&run.title),
        run.status.name(),
        literal(&run.headline()),
        section("Requirements", requirements),
        section("For the reviewer", notes.map(|note| literal(&note))),
        section("Commits", commits),
    )));
    Ok(0)
}
