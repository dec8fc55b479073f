//! RSpec.

use serde_json::Value;

use super::Runner;
use super::formats::{Errors, Format, ReportFormat, Results, TestOutcome};
use crate::code::languages::ruby::RUBY;

pub(super) const RSPEC: Runner = Runner {
    name: "rspec",
    language: &RUBY,
    detection_pattern: r"(?m)^\.rspec$|RSpec\.describe",
    replaces: &[],
    install_check: "command -v rspec",
    suite_command: "rspec --format=progress --format=json --out={report}",
    file_command: "rspec --format=progress --format=json --out={report} {file}",
    select_cases: None,
    format: Format::Report(&FORMAT),
    test_file: "{tests}{name}_spec.rb",
    sample_test: "RSpec.describe 'it' do\n  it 'does this' do\n    expect(actual).to eq(expected)\n  end\nend",
};

static FORMAT: ReportFormat = ReportFormat {
    parse_results,
    parse_errors,
};

fn parse_results(report: &str) -> Option<Results> {
    let report: Value = serde_json::from_str(report).ok()?;
    let mut results = Results::new();
    for example in report["examples"].as_array()? {
        let name = example["full_description"].as_str()?;
        results.push((
            name.to_owned(),
            TestOutcome::from_word(example["status"].as_str()?),
        ));
    }
    Some(results)
}

fn parse_errors(report: &str) -> Option<Errors> {
    let report: Value = serde_json::from_str(report).ok()?;
    let mut errors = Errors::new();
    for example in report["examples"].as_array()? {
        let name = example["full_description"].as_str().unwrap_or_default();
        let failure = example["exception"]["message"].as_str().unwrap_or_default();
        let reason_to_skip = example["pending_message"].as_str().unwrap_or_default();
        errors.push((name.to_owned(), format!("{failure}{reason_to_skip}")));
    }
    Some(errors)
}
