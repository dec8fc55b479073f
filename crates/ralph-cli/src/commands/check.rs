//! `ralph check`: runs the intent's examples and the project's tests on the folder as it is.

use std::collections::BTreeSet;

use ralph_core::{FolderReport, Intent, NotPassing, Project, Result, check_folder, one_line};
use serde_json::{Value, json};

use crate::args::CheckArgs;
use crate::terminal::{self, Tone};
use crate::view::{self, TestCounts, indent};
use crate::{exit_code, settings};

pub(super) fn run(project: &Project, args: &CheckArgs) -> Result<u8> {
    let intent = Intent::load(&project.intents)?;
    let settings = settings::resolve_for_checks(project, args.no_sandbox)?;
    if args.json {
        let result = check_folder(project, &intent, &settings.project);
        // The parsed intent is printed even if the checks could not run.
        terminal::print_json(&to_json(&intent, &result.clone().unwrap_or_default()));
        return Ok(exit_code::success_if(result?.passed()));
    }
    print_intent(&intent);
    let report = terminal::with_spinner("running the checks", || {
        check_folder(project, &intent, &settings.project)
    })?;
    terminal::say("");
    print_examples(&report);
    print_tests_not_passing(&report);
    print_notes(&report);
    terminal::say(&totals(&report));
    Ok(exit_code::success_if(report.passed()))
}

fn print_intent(intent: &Intent) {
    terminal::print_raw_line(&view::describe_intent(&intent.summary(), usize::MAX));
    for constraint in &intent.constraints {
        terminal::say(&format!("  Constraint: {}", one_line(constraint, 100)));
    }
}

fn print_examples(report: &FolderReport) {
    for (name, failure) in &report.examples {
        match failure {
            None => terminal::say_in(Tone::Good, &format!("✓ {name}")),
            Some(failure) => {
                terminal::say_in(Tone::Bad, &format!("✗ {name}"));
                terminal::say(&indent(without_command(failure), 4));
            }
        }
    }
}

/// An example's failure begins with its command, which the line above has shown.
fn without_command(failure: &str) -> &str {
    match failure.find("\nExpected") {
        Some(line_end) => &failure[line_end + 1..],
        None => failure,
    }
}

fn print_tests_not_passing(report: &FolderReport) {
    for test in &report.not_passing {
        let description = format!("{} ({})", test.name, test.outcome());
        if test.is_skipped {
            terminal::say_in(Tone::Warn, &format!("? {description}"));
        } else {
            terminal::say_in(Tone::Bad, &format!("✗ {description}"));
        }
    }
    if let Some(output) = &report.failure {
        terminal::say(&indent(output, 4));
    }
}

fn print_notes(report: &FolderReport) {
    let remedies: BTreeSet<String> = report
        .not_passing
        .iter()
        .filter_map(NotPassing::remedy)
        .collect();
    for note in report.warnings.iter().chain(&remedies) {
        terminal::say_in(Tone::Warn, &format!("Note: {note}"));
    }
}

fn totals(report: &FolderReport) -> String {
    if report.is_empty() {
        return "There is nothing to check: no example and no test. \
                To add an example, give the intent a code block with a `$ command` line and its output."
            .to_owned();
    }
    let examples = report.examples.len();
    let passing = report
        .examples
        .iter()
        .filter(|(_, failure)| failure.is_none())
        .count();
    let tests = TestCounts::from_report(report);
    format!(
        "Examples: {}. Tests: {}{}.",
        count_passing(passing, examples),
        count_passing(tests.passed, tests.ran),
        tests.skipped_clause()
    )
}

fn count_passing(passing: usize, total: usize) -> String {
    if total == 0 {
        return "none ran".to_owned();
    }
    format!("{passing} of {total} pass")
}

fn to_json(intent: &Intent, report: &FolderReport) -> Value {
    let summary = intent.summary();
    let mut requirements = Vec::new();
    for (requirement, (_, example_count)) in intent.requirements.iter().zip(&summary.requirements) {
        requirements.push(json!({
            "text": requirement.text,
            "ticked": requirement.ticked,
            "examples": example_count,
        }));
    }
    let mut examples = Vec::new();
    for (name, failure) in &report.examples {
        examples.push(json!({ "name": name, "passed": failure.is_none(), "failure": failure }));
    }
    let mut not_passing = Vec::new();
    for test in &report.not_passing {
        not_passing.push(json!({
            "name": test.name,
            "skipped": test.is_skipped,
            "error": test.error,
            "remedy": test.remedy(),
        }));
    }
    let failed: Vec<&String> = report.tests_failed().map(|test| &test.name).collect();
    json!({
        "title": intent.title,
        "requirements": requirements,
        "constraints": intent.constraints,
        "left_out": intent.left_out(),
        "remarks": summary.remarks,
        "examples": examples,
        "tests": { "passed": report.tests_passed, "failed": failed, "not_passing": not_passing },
        "warnings": report.warnings,
        "passed": report.passed(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_totals_count_only_what_ran() {
        let passing = ("a".to_owned(), None);
        let failing = ("b".to_owned(), Some("wrong".to_owned()));
        let table = [
            (
                vec![passing, failing],
                0,
                "Examples: 1 of 2 pass. Tests: none ran.",
            ),
            (vec![], 3, "Examples: none ran. Tests: 3 of 3 pass."),
        ];
        for (examples, tests_passed, expected) in table {
            let report = FolderReport {
                examples,
                tests_passed,
                ..FolderReport::default()
            };
            assert_eq!(totals(&report), expected);
        }
    }
}
