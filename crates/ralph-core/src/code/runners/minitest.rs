//! Ruby's Minitest and test-unit, run directly or through Rake.

use super::Runner;
use super::formats::{Format, Marker, PrintedFormat, Results, TestOutcome};
use crate::code::languages::ruby::RUBY;
use crate::text::regex;

pub(super) const MINITEST: Runner = Runner {
    name: "minitest",
    language: &RUBY,
    detection_pattern: "",
    replaces: &[],
    install_check: "ruby --version",
    suite_command: "for test in {files}; do ruby -Ilib -Itest \"$test\" -v || status=1; done; exit ${status:-0}",
    file_command: "ruby -Ilib -Itest {file} -v",
    select_cases: None,
    format: Format::Printed(&FORMAT),
    test_file: "{tests}test_{name}.rb",
    sample_test: "require 'minitest/autorun'\n\nclass TestIt < Minitest::Test\n  def test_what_it_does\n    assert_equal expected, actual\n  end\nend",
};

pub(super) const RAKE: Runner = Runner {
    name: "rake test",
    detection_pattern: "TestTask",
    install_check: "command -v rake",
    suite_command: "rake test TESTOPTS=-v",
    ..MINITEST
};

static FORMAT: PrintedFormat = PrintedFormat {
    parse_results,
    prepare_for_markers: None,
    parse_marker,
};

fn parse_results(output: &str) -> Results {
    let mut results = Results::new();
    let mut class = "";
    for line in output.lines() {
        if let Some(heading) = line.trim().strip_suffix(':')
            && heading.starts_with(char::is_uppercase)
        {
            class = heading;
        }
        match parse_minitest_line(line).or_else(|| parse_test_unit_line(line, class)) {
            Some((name, ".")) => results.push((name, TestOutcome::Passed)),
            Some((name, "S" | "O" | "P")) => results.push((name, TestOutcome::Skipped)),
            Some((name, "F" | "E")) => results.push((name, TestOutcome::Failed)),
            _ => {}
        }
    }
    results
}

/// The name and the sign of the outcome in `Class#name = 0.01 s = .`.
fn parse_minitest_line(line: &str) -> Option<(String, &str)> {
    let (start, sign) = line.rsplit_once(" s = ")?;
    let (name, _seconds) = start.rsplit_once(" = ")?;
    Some((name.replacen('#', "::", 1), sign))
}

/// The name and the sign of the outcome in `  name:<tabs>.: (0.01)`. The class is in a heading above.
fn parse_test_unit_line<'a>(line: &'a str, class: &str) -> Option<(String, &'a str)> {
    let (name, rest) = line.split_once(":\t")?;
    Some((format!("{class}::{}", name.trim()), rest.trim().get(..1)?))
}

fn parse_marker(line: &str) -> Option<Marker> {
    let found = regex!(r"^(\S+#test_\S+?)(?: \[.*\])?:$").captures(line)?;
    Some(Marker::ErrorOf(found[1].replacen('#', "::", 1)))
}
