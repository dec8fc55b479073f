//! An addition to a test file could keep the file's old tests from failing. So each changed test file also
//! runs as it was written, on the candidate's code.

use crate::Result;
use crate::checks::suites;
use crate::code::output::condense;
use crate::code::results::TestOutcome;
use crate::gate::regression::{self, Regression};
use crate::gate::unreliable_tests::{Retrial, Ruling};
use crate::gate::{Gate, old_tests};
use crate::text::{has_word, stem};
use crate::work::{Check, Rejection};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let with_old_tests = old_tests::as_written(gate.diff.candidate, gate.required_old_tests)?;
    let paths = with_old_tests.changed_since(gate.diff.candidate);
    // After a rename, the old files may not even load.
    if paths.is_empty() || !gate.renames.is_empty() {
        return Ok(None);
    }
    let parent_suite = gate.checker.suite(gate.diff.parent)?;
    for path in &paths {
        let result = suites::run_file(gate.checker, &with_old_tests, path)?;
        let whole_file = Check::TestFile(path.clone(), Vec::new());
        let mut retrial = Retrial::new(&with_old_tests, &whole_file);
        for name in result.names_of(TestOutcome::Failed) {
            let test = Check::SuiteTest(name.clone());
            if !parent_suite.has_passed(name)
                || may_change(gate, name, &paths)
                || retrial.rule_on(gate, &test)? == Ruling::Excused
            {
                continue;
            }
            let output = condense(&result.output);
            let regression = Regression {
                check: test,
                may_be_chance: false,
                reason: format!("The test {name} fails as it was written.\n{output}"),
                output: result.output.clone(),
            };
            return regression::reject(gate, &[regression]);
        }
    }
    Ok(None)
}

/// Whether the test called `name` was changed with permission, or is in one of `paths` that "May change" lists.
fn may_change(gate: &Gate, name: &str, paths: &[String]) -> bool {
    let intent = &gate.criteria.intent;
    gate.changed_tests.iter().any(|test| test.has_result(name))
        || paths
            .iter()
            .any(|path| intent.lets_file_change(path) && has_word(name, stem(path)))
}
