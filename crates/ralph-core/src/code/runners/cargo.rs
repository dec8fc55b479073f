//! Rust's `cargo test`.

use super::Runner;
use super::formats::{Format, Marker, PrintedFormat, Results, TestOutcome};
use crate::code::languages::rust::RUST;
use crate::text::regex;

pub(super) const CARGO_TEST: Runner = Runner {
    name: "cargo test",
    language: &RUST,
    detection_pattern: "",
    replaces: &["cargo test", "cargo build"],
    install_check: "cargo --version",
    suite_command: "cargo test --workspace --no-fail-fast",
    file_command: "cd \"$(dirname {file})\" && cargo test --test {stem}",
    select_cases: Some(|names| format!(" -- {}", names.join(" "))),
    format: Format::Printed(&FORMAT),
    test_file: "{tests}{name}.rs",
    sample_test: "// A program is run with std::process::Command::new(env!(\"CARGO_BIN_EXE_<package>\")).\n#[test]\nfn what_it_does() {\n    assert_eq!(actual, expected);\n}",
};

static FORMAT: PrintedFormat = PrintedFormat {
    parse_results,
    prepare_for_markers: None,
    parse_marker,
};

/// `test name ... ok`, under a heading that names the test target.
fn parse_results(output: &str) -> Results {
    // A doc test's line number is left out of its name, since it moves with every edit above it.
    let result_line =
        regex!(r"^test (.+?)(?: \(line \d+\).*?| - should panic)? \.\.\. (ok|FAILED|ignored)");
    let mut results = Results::new();
    let mut target = "";
    for line in output.lines() {
        if let Some(name) = target_in_heading(line) {
            target = name;
        }
        if let Some(found) = result_line.captures(line) {
            results.push((
                format!("{target}::{}", &found[1]),
                TestOutcome::from_word(&found[2]),
            ));
        }
    }
    results
}

fn target_in_heading(line: &str) -> Option<&str> {
    let found =
        regex!(r"^\s+(?:Running unittests .*/(\w+)-|Running (\S+)|(Doc-tests) )").captures(line)?;
    let target = found.get(1).or(found.get(2)).or(found.get(3))?;
    Some(target.as_str())
}

fn parse_marker(line: &str) -> Option<Marker> {
    if line == "failures:" {
        return Some(Marker::EndOfError);
    }
    let found = regex!(r"^---- (\S+) stdout ----$").captures(line)?;
    Some(Marker::ErrorOf(found[1].to_owned()))
}
