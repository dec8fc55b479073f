//! The Test Anything Protocol: `ok 1 - title` and `not ok 2 - title`.
//!
//! A command that runs several files prints `# File: path` before each, so that names from two files differ.

use super::{Marker, PrintedFormat, Results, TestOutcome};
use crate::text::regex;

pub(crate) static TAP: PrintedFormat = PrintedFormat {
    parse_results,
    prepare_for_markers: Some(prepare_for_markers),
    parse_marker,
};

fn parse_results(output: &str) -> Results {
    let result_line =
        regex!(r"^\s*(?<not>not )?ok(?: \d+)?(?: -)? (?<title>.+?)(?<skip> # (?i:SKIP|TODO).*)?$");
    let mut results = Results::new();
    let mut file_prefix = String::new();
    for line in with_full_titles(output).lines() {
        if let Some(path) = line.strip_prefix("# File: ") {
            file_prefix = format!("{path}::");
        }
        let Some(found) = result_line.captures(line) else {
            continue;
        };
        let case = if found.name("skip").is_some() {
            TestOutcome::Skipped
        } else if found.name("not").is_some() {
            TestOutcome::Failed
        } else {
            TestOutcome::Passed
        };
        results.push((format!("{file_prefix}{}", unescape(&found["title"])), case));
    }
    results
}

/// Also moves the first line of a long message up to its `error:`.
fn prepare_for_markers(output: &str) -> String {
    with_full_titles(output).replace("error: |-\n", "error: ")
}

fn parse_marker(line: &str) -> Option<Marker> {
    if let Some(found) = regex!(r"^\s*ok(?: \d+)?(?: -)? (.+?) # (?i:SKIP)(.*)").captures(line) {
        Some(Marker::Skipped {
            name: found[1].to_owned(),
            reason: found[2].to_owned(),
        })
    } else if let Some(found) = regex!(r"^\s*not ok(?: \d+)?(?: -)? (.+)$").captures(line) {
        Some(Marker::ErrorOf(unescape(&found[1])))
    } else if regex!(r"^\s*(ok \d|1\.\.\d|# Subtest)").is_match(line) {
        Some(Marker::EndOfError)
    } else if line.contains("failureType: 'subtestsFailed'") {
        Some(Marker::SameErrorAsBefore)
    } else {
        None
    }
}

fn unescape(title: &str) -> String {
    title.replace("\\#", "#")
}

/// Puts the titles of its groups before the title of each nested result, since two groups may use the same title.
fn with_full_titles(output: &str) -> String {
    // The indentation and the title of each group that is open.
    let mut groups: Vec<(usize, &str)> = Vec::new();
    let mut rewritten = String::new();
    for line in output.lines() {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        let mut rest = line;
        if let Some(title) = text.strip_prefix("# Subtest: ") {
            groups.retain(|(group_indent, _)| *group_indent < indent);
            groups.push((indent, title));
        } else if let Some(status) = regex!(r"^\s*(not )?ok \d+ - ").find(line) {
            rewritten.push_str(status.as_str());
            for (group_indent, title) in &groups {
                if *group_indent < indent {
                    rewritten.extend([title, " "]);
                }
            }
            rest = &line[status.end()..];
        }
        rewritten.extend([rest, "\n"]);
    }
    rewritten
}
