//! `ralph check`.

use std::collections::BTreeSet;

use ralph_core::{FolderReport, Intent, NotPassing, Project, Result, check_folder, one_line};
use serde_json::json;

use crate::args::RunFlags;
use crate::terminal::{self, Tone, indented, paint};
use crate::{settings, view};

pub(crate) fn run(project: &Project, no_sandbox: bool, as_json: bool) -> Result<u8> {
    let intent = Intent::load(&project.intents)?;
    let settings = settings::resolve(
        project,
        &RunFlags {
            no_sandbox,
            ..RunFlags::default()
        },
    )?;
    if as_json {
        return Ok(in_json(
            &intent,
            check_folder(project, &intent, &settings.project),
        ));
    }
    terminal::line(&view::parsed(&intent.summary(), usize::MAX));
    intent.constraints.iter().for_each(|constraint| {
        terminal::say(&format!("  Constraint: {}", one_line(constraint, 100)))
    });
    let spinner = terminal::spinner("running the checks");
    let report = check_folder(project, &intent, &settings.project);
    spinner.finish_and_clear();
    let report = report?;
    terminal::line("");
    for (name, failure) in &report.examples {
        terminal::line(&paint(
            if failure.is_some() {
                Tone::Bad
            } else {
                Tone::Good
            },
            &format!("{} {name}", if failure.is_some() { "✗" } else { "✓" }),
        ));
        failure.iter().for_each(|failure| {
            terminal::say(&indented(
                failure
                    .find("\nExpected")
                    .map_or(failure, |at| &failure[at + 1..]),
                4,
            ))
        });
    }
    for test in &report.not_passing {
        let (tone, mark) = if test.is_skipped {
            (Tone::Warn, "?")
        } else {
            (Tone::Bad, "✗")
        };
        terminal::line(&paint(
            tone,
            &format!("{mark} {} ({})", test.name, test.outcome()),
        ));
    }
    report
        .failure
        .iter()
        .for_each(|failure| terminal::say(&indented(failure, 4)));
    let remedies: BTreeSet<String> = report
        .not_passing
        .iter()
        .filter_map(NotPassing::remedy)
        .collect();
    for note in report.warnings.iter().chain(&remedies) {
        terminal::line(&paint(Tone::Warn, &format!("Note: {note}")));
    }
    let passing = report
        .examples
        .iter()
        .filter(|(_, failure)| failure.is_none())
        .count();
    if report.is_empty() {
        terminal::say(
            "There is nothing to check: no example and no test. Add a code block with a `$ command` line and its output.",
        );
    } else {
        terminal::say(&format!(
            "Examples: {passing} of {} pass. Tests: {} of {} pass.",
            report.examples.len(),
            report.tests_passed,
            report.tests_passed + report.not_passing.len()
        ));
    }
    Ok(u8::from(!report.passed()))
}

/// What was read is printed even if the checks could not run.
fn in_json(intent: &Intent, report: Result<FolderReport>) -> u8 {
    let summary = intent.summary();
    let requirements = intent
        .requirements
        .iter()
        .zip(&summary.requirements)
        .map(|(own, (_, examples))| json!({ "text": own.text, "ticked": own.ticked, "examples": examples }));
    let results = report.clone().unwrap_or_default();
    let examples = results.examples.iter().map(
        |(name, failure)| json!({ "name": name, "passed": failure.is_none(), "failure": failure }),
    );
    let failed = results.tests_failed().map(|test| &test.name);
    let not_passing = results.not_passing.iter().map(
        |test| json!({ "name": test.name, "skipped": test.is_skipped, "error": test.error, "remedy": test.remedy() }),
    );
    let all = json!({
        "title": intent.title,
        "requirements": requirements.collect::<Vec<_>>(),
        "constraints": intent.constraints,
        "left_out": intent.left_out(),
        "remarks": summary.remarks,
        "examples": examples.collect::<Vec<_>>(),
        "tests": { "passed": results.tests_passed, "failed": Vec::from_iter(failed), "not_passing": Vec::from_iter(not_passing) },
        "warnings": results.warnings,
        "passed": results.passed(),
    });
    terminal::line(&format!("{all:#}"));
    report
        .inspect_err(|error| terminal::error(&error.message, &error.hint))
        .map_or_else(
            |error| error.exit_code(),
            |report| u8::from(!report.passed()),
        )
}
