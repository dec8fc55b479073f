//! Python's own unittest.

use regex::Captures;

use super::Runner;
use super::formats::{Format, Marker, PrintedFormat, Results, TestOutcome};
use crate::code::languages::python::PYTHON;
use crate::text::regex;

pub(super) const UNITTEST: Runner = Runner {
    name: "unittest",
    language: &PYTHON,
    detection_pattern: "",
    replaces: &["unittest"],
    install_check: "python3 -c 'import unittest'",
    suite_command: "python3 -m unittest -v -b {files}",
    file_command: "python3 -m unittest -v -b {file}",
    select_cases: Some(|names| format!(" -k {}", names.join(" -k "))),
    format: Format::Printed(&FORMAT),
    test_file: "{tests}test_{name}.py",
    sample_test: "import unittest\n\n\nclass Test(unittest.TestCase):\n    def test_what_it_does(self):\n        self.assertEqual(actual, expected)",
};

static FORMAT: PrintedFormat = PrintedFormat {
    parse_results,
    prepare_for_markers: None,
    parse_marker,
};

/// `test_a (module.Class) ... ok`. A docstring, or what the test printed, may push the outcome to a later line.
fn parse_results(output: &str) -> Results {
    let outcome =
        regex!(r"(?:^| \.\.\. )(ok$|FAIL$|ERROR$|skipped\b|expected failure$|unexpected success$)");
    let mut results = Results::new();
    let mut running_test = None;
    for line in output.lines() {
        if let Some(name) = failed_test(line) {
            results.push((name, TestOutcome::Failed));
        }
        if let Some(found) = regex!(r"^(\w+) \((\w+\.[\w.]+)\)").captures(line) {
            running_test = Some(full_name(&found));
        }
        if let Some(found) = outcome.captures(line)
            && let Some(name) = running_test.take()
        {
            results.push((name, TestOutcome::from_word(&found[1])));
        }
    }
    results
}

fn parse_marker(line: &str) -> Option<Marker> {
    if let Some(found) = regex!(r"^(\w+) \((\w+\.[\w.]+)\) \.\.\. skipped (.*)").captures(line) {
        Some(Marker::Skipped {
            name: full_name(&found),
            reason: found[3].to_owned(),
        })
    } else if regex!(r"^Ran \d+ tests? in").is_match(line) {
        Some(Marker::EndOfError)
    } else {
        failed_test(line).map(Marker::ErrorOf)
    }
}

/// The test in the heading of an error: `FAIL: test_a (module.Class)`.
fn failed_test(line: &str) -> Option<String> {
    let found = regex!(r"^(?:FAIL|ERROR): (\w+) \(([\w.]+)\)").captures(line)?;
    Some(full_name(&found))
}

/// `found` has a method and its class. Newer versions of Python repeat the method after the class.
fn full_name(found: &Captures) -> String {
    let method = &found[1];
    let class = found[2].trim_end_matches(&format!(".{method}"));
    format!("{class}.{method}")
}
