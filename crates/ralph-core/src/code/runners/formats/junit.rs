//! JUnit's XML report, which most runners can write.

use roxmltree::{Document, Node};

use super::{Errors, ReportFormat, Results, TestOutcome};

pub(crate) static JUNIT: ReportFormat = ReportFormat {
    parse_results,
    parse_errors,
};

/// A script that runs `$command`, and joins the files that it writes under `$folder` into one report.
macro_rules! then_concatenate_reports {
    ($command:literal, $folder:literal) => {
        concat!(
            "reports() { find . -path '*/", $folder, "/*' -name 'TEST-*.xml' \"$@\"; }; reports -delete\n",
            $command,
            "\nstatus=$?; { echo '<all>'; reports -exec sed 's/<?xml[^>]*>//' {} +; echo '</all>'; } > {report}; exit $status"
        )
    };
}
pub(crate) use then_concatenate_reports;

fn parse_results(report: &str) -> Option<Results> {
    let document = Document::parse(report).ok()?;
    let tests = document
        .descendants()
        .filter(|node| node.has_tag_name("testcase"));
    Some(tests.map(|test| (full_name(test), outcome(test))).collect())
}

fn parse_errors(report: &str) -> Option<Errors> {
    let document = Document::parse(report).ok()?;
    let mut errors = Errors::new();
    for node in document.descendants() {
        if let Some(test) = node.parent()
            && test.has_tag_name("testcase")
            && ["failure", "error", "skipped"].contains(&node.tag_name().name())
        {
            let message = node.attribute("message").unwrap_or_default();
            let details = node.text().unwrap_or_default();
            errors.push((full_name(test), format!("{message}\n{details}\n")));
        }
    }
    Some(errors)
}

fn outcome(test: Node) -> TestOutcome {
    let has_child = |tag| test.children().any(|child| child.has_tag_name(tag));
    // CTest marks a disabled test only by its status.
    let has_not_run = matches!(test.attribute("status"), Some("disabled" | "notrun"));
    if has_child("failure") || has_child("error") {
        TestOutcome::Failed
    } else if has_child("skipped") || has_not_run {
        TestOutcome::Skipped
    } else {
        TestOutcome::Passed
    }
}

fn full_name(test: Node) -> String {
    let parts = [test.attribute("classname"), test.attribute("name")];
    let parts: Vec<&str> = parts
        .into_iter()
        .flatten()
        .filter(|part| !part.is_empty())
        .collect();
    parts.join("::")
}
