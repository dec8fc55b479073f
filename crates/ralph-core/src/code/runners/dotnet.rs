//! `dotnet test`.

use super::Runner;
use super::formats::{Format, Marker, PrintedFormat, Results, TestOutcome};
use crate::code::languages::csharp::CSHARP;
use crate::text::regex;

pub(super) const DOTNET_TEST: Runner = Runner {
    name: "dotnet test",
    language: &CSHARP,
    detection_pattern: "",
    replaces: &[],
    install_check: "command -v dotnet",
    suite_command: "dotnet test --nologo --logger 'console;verbosity=normal'",
    file_command: "dotnet test --nologo --logger 'console;verbosity=normal' --filter {stem}",
    select_cases: None,
    format: Format::Printed(&FORMAT),
    test_file: "{tests}{name}Tests.cs",
    sample_test: "[Fact]\npublic void WhatItDoes()\n{\n    Assert.Equal(expected, actual);\n}",
};

static FORMAT: PrintedFormat = PrintedFormat {
    parse_results,
    prepare_for_markers: None,
    parse_marker,
};

fn parse_results(output: &str) -> Results {
    output.lines().filter_map(parse_result_line).collect()
}

/// `  Passed Name [1 ms]`.
fn parse_result_line(line: &str) -> Option<(String, TestOutcome)> {
    let (word, rest) = line.strip_prefix("  ")?.split_once(' ')?;
    if !["Passed", "Failed", "Skipped"].contains(&word) {
        return None;
    }
    let (name, _duration) = rest.rsplit_once(" [")?;
    Some((name.to_owned(), TestOutcome::from_word(word)))
}

fn parse_marker(line: &str) -> Option<Marker> {
    let found = regex!(r"^  Failed (.+) \[").captures(line)?;
    Some(Marker::ErrorOf(found[1].to_owned()))
}
