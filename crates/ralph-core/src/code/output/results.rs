//! Test results by name, from whatever a runner printed or wrote.

use std::collections::BTreeMap;

use crate::code::runners;
use crate::code::runners::formats::Results;
pub(crate) use crate::code::runners::formats::TestOutcome;
use crate::text::identifiers;

/// The outcome of each test, by the name that its runner gives it.
pub(crate) type Outcomes = BTreeMap<String, TestOutcome>;

/// A report is preferred to the output, since a test can print anything into the output.
/// Every format is tried, since a project's own command may call any runner.
pub(crate) fn parse_results(report: Option<&str>, output: &str) -> Outcomes {
    let results = report
        .and_then(parse_report)
        .or_else(|| parse_output(output));
    let mut cases = Outcomes::new();
    for (name, case) in results.unwrap_or_default() {
        // Of two results with one name, the worse counts.
        let worst = cases.entry(name).or_insert(case);
        *worst = case.max(*worst);
    }
    cases
}

fn parse_report(report: &str) -> Option<Results> {
    runners::report_formats()
        .iter()
        .find_map(|format| (format.parse_results)(report))
}

fn parse_output(output: &str) -> Option<Results> {
    runners::printed_formats()
        .iter()
        .map(|format| (format.parse_results)(output))
        .find(|results| !results.is_empty())
}

/// The name of a result without the parameters of a parametrized test, as in `test[a-1]`.
fn without_parameters(result: &str) -> &str {
    match result.split_once('[') {
        Some((test, _)) if result.ends_with(']') => test,
        _ => result,
    }
}

/// The last word in the name of a result. It serves to find the test in its source.
pub(crate) fn last_word(result: &str) -> &str {
    identifiers(without_parameters(result))
        .last()
        .unwrap_or_default()
}

/// Whether the result that a runner calls `result` belongs to the test case that the source calls `name`.
pub(crate) fn is_result_of(result: &str, name: &str) -> bool {
    let result = if name.contains('[') {
        result
    } else {
        without_parameters(result)
    };
    // Gradle puts parentheses after a method's name.
    let prefix = result
        .strip_suffix(name)
        .or_else(|| result.strip_suffix("()")?.strip_suffix(name));
    prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with(['.', ':', ' ']))
}

#[cfg(test)]
mod tests {
    use super::TestOutcome::{Failed, Passed, Skipped};
    use super::parse_results;

    #[test]
    fn each_format_gives_results_by_name() {
        let check = |report, output, expected: &[(&str, _)]| {
            assert_eq!(
                parse_results(report, output),
                expected
                    .iter()
                    .map(|(name, case)| (name.to_string(), *case))
                    .collect()
            );
        };
        let unittest = "test_a (m.T.test_a)\nSays a. ... ok\ntest_b (m.T) ... skipped 'no'\ntest_c (m.T.test_c) ... \nFAIL: test_c (m.T.test_c) (i=1)\n";
        check(
            None,
            unittest,
            &[
                ("m.T.test_a", Passed),
                ("m.T.test_b", Skipped),
                ("m.T.test_c", Failed),
            ],
        );
        let cargo = "     Running tests/a.rs (target/a-1)\ntest x ... FAILED\n   Doc-tests a\ntest src/lib.rs - f (line 3) ... ok\n";
        check(
            None,
            cargo,
            &[
                ("tests/a.rs::x", Failed),
                ("Doc-tests::src/lib.rs - f", Passed),
            ],
        );
        check(
            None,
            "--- PASS: TestA (0.00s)\n    --- SKIP: TestA/b (0.00s)\nok  \tm\t0.1s\n",
            &[("m::TestA", Passed), ("m::TestA/b", Skipped)],
        );
        check(
            None,
            "ok 1 - a\n    not ok 2 - b\nok 3 - c # SKIP\nnot ok 4 - a\n",
            &[("a", Failed), ("b", Failed), ("c", Skipped)],
        );
        check(
            None,
            "# Subtest: a\n  # Subtest: x\n  ok 1 - x\nok 1 - a\n# Subtest: b\n  not ok 1 - x\nnot ok 2 - b\n",
            &[
                ("a", Passed),
                ("a x", Passed),
                ("b", Failed),
                ("b x", Failed),
            ],
        );
        check(None, "test x - should panic ... ok\n", &[("::x", Passed)]);
        check(
            None,
            "T#test_a = 0.00 s = .\nT#test_b = 0.01 s = F\n",
            &[("T::test_a", Passed), ("T::test_b", Failed)],
        );
        check(
            None,
            "T: \n  test_a:\t\t.: (0.01)\n  test_b:\t\tF\n",
            &[("T::test_a", Passed), ("T::test_b", Failed)],
        );
        check(
            None,
            "  Passed T.A [1 ms]\n  Failed T.B [2 ms]\n",
            &[("T.A", Passed), ("T.B", Failed)],
        );
        let junit = r#"<testsuite><testcase classname="m" name="a"/><testcase name="b"><error/></testcase></testsuite>"#;
        check(
            Some(junit),
            "ok 1 - forged",
            &[("m::a", Passed), ("b", Failed)],
        );
        let ctest = r#"<testsuite><testcase name="a" status="disabled"/></testsuite>"#;
        check(Some(ctest), "", &[("a", Skipped)]);
        let jest = r#"{"testResults": [{"name": "/x/a.test.js", "assertionResults": [{"fullName": "adds", "status": "pending"}]}]}"#;
        check(Some(jest), "", &[("a.test.js::adds", Skipped)]);
    }

    #[test]
    fn rspecs_report_gives_results_by_description() {
        let report = r#"{"examples": [{"full_description": "A adds", "status": "pending"}]}"#;
        assert_eq!(
            parse_results(Some(report), ""),
            [("A adds".to_owned(), Skipped)].into()
        );
    }

    #[test]
    fn of_two_printed_formats_the_earlier_runners_is_read() {
        let output = "ok 1 - printed by the test\ntest a ... FAILED\n";
        assert_eq!(
            parse_results(None, output),
            [("::a".to_owned(), Failed)].into()
        );
    }

    #[test]
    fn a_result_belongs_to_the_case_whose_whole_name_it_ends_in() {
        let table = [
            ("m.T.test_a", "test_a", true),
            ("m::test_a[1-2]", "test_a", true),
            ("ATest::adds()", "adds", true),
            ("group sorts [a]", "sorts [a]", true),
            ("m.T.test_a", "a", false),
            ("m.T.test_a_b", "test_a", false),
        ];
        for (result, name, expected) in table {
            assert_eq!(
                super::is_result_of(result, name),
                expected,
                "{result} {name}"
            );
        }
    }
}
