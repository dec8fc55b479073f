//! `go test`.

use super::Runner;
use super::formats::{Format, Marker, PrintedFormat, Results, TestOutcome};
use crate::code::languages::go::GO;
use crate::text::regex;

pub(super) const GO_TEST: Runner = Runner {
    name: "go test",
    language: &GO,
    detection_pattern: "",
    replaces: &["go test", "go build"],
    install_check: "go version",
    suite_command: "go test -v ./...",
    // Go runs packages and not files, so this selects the functions that the file defines.
    file_command: "go test -v -run \"^($(sed -n 's/^func \\(Test[A-Za-z0-9_]*\\).*/\\1/p' {file} | paste -sd '|' -))$\" \"./$(dirname {file})\"",
    select_cases: Some(|names| format!(" -run '^({})$'", names.join("|"))),
    format: Format::Printed(&FORMAT),
    test_file: "{beside}{name}_test.go",
    sample_test: "func TestWhatItDoes(t *testing.T) {\n\tif actual != expected {\n\t\tt.Errorf(\"got %v\", actual)\n\t}\n}",
};

static FORMAT: PrintedFormat = PrintedFormat {
    parse_results,
    prepare_for_markers: None,
    parse_marker,
};

/// `--- PASS: TestName`. The name of a package comes after its results.
fn parse_results(output: &str) -> Results {
    let mut results = Results::new();
    let mut start_of_package = 0;
    for line in output.lines() {
        if let Some(found) = regex!(r"^\s*--- (PASS|FAIL|SKIP): (\S+)").captures(line) {
            results.push((found[2].to_owned(), TestOutcome::from_word(&found[1])));
        }
        if let Some(package) = regex!(r"^(?:ok|FAIL)\s*\t(\S+)").captures(line) {
            for (name, _) in &mut results[start_of_package..] {
                *name = format!("{}::{name}", &package[1]);
            }
            start_of_package = results.len();
        }
    }
    results
}

fn parse_marker(line: &str) -> Option<Marker> {
    if regex!(r"^(ok|FAIL)\s*\t").is_match(line) {
        return Some(Marker::EndOfError);
    }
    let found = regex!(r"^=== (?:RUN|CONT|NAME) +(\S+)$").captures(line)?;
    Some(Marker::ErrorOf(found[1].to_owned()))
}
