//! What a reviewer should know about a run, beside the verdicts.

use ralph_core::{Intent, Run};

pub(super) fn reviewer_notes(run: &Run, intent: &Intent) -> Vec<String> {
    let mut notes = Vec::new();
    for question in run.open_questions() {
        notes.push(format!("The model asks: {question}"));
    }
    for finding in run.open_findings() {
        notes.push(format!(
            "The model's review found a possible fault in {finding}"
        ));
    }
    if let Some(reason) = &run.reason
        && !run.status.is_finished()
    {
        notes.push(format!("The run ended early: {reason}"));
    }
    if let Some(handover) = &run.handover
        && run.open_questions().next().is_none()
    {
        notes.push(format!("What still fails: {}", handover.failure));
    }
    for notice in &run.results.notices {
        // The reviewer need not be the user.
        let text = notice.text.replacen(" your ", " the existing ", 1);
        notes.push(format!("This change {text}"));
    }
    for tests in &run.results.unguarded {
        notes.push(format!("Could not run {tests}"));
    }
    for tests in &run.results.old_failures {
        notes.push(format!("Not passing with or without this change: {tests}"));
    }
    notes.extend(run.results.page_warnings());
    for test in &run.results.flaky {
        notes.push(format!(
            "`{test}` is flaky: it fails at times without this change too"
        ));
    }
    for caveat in &run.results.caveats {
        notes.push(format!("Note: {caveat}"));
    }
    for constraint in &intent.constraints {
        notes.push(format!("No test is tied to the constraint: {constraint}"));
    }
    if intent.image_count() > 0 {
        let images = if intent.image_count() == 1 {
            "image"
        } else {
            "images"
        };
        notes.push(format!(
            "No test compares the result with the {images} in the issue"
        ));
    }
    if let Some(command) = &run.results.start_command {
        notes.push(format!("Start the app with `{command}`"));
    }
    notes
}
