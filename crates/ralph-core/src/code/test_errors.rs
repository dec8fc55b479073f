//! Why each test failed or was skipped, from whatever a runner printed or wrote.

use std::collections::BTreeMap;

use serde_json::Value;

use super::output::brief;
use super::results::{self, Case, Cases};
use crate::text::{clip, file_name, one_line, regex};

const LONGEST_ERROR: usize = 6000;

/// Each name may lack the start of the result's, up to a `::`.
type Found = Vec<(String, String)>;

/// For each of `cases` that does not pass, if the runner says why.
pub(crate) fn read(cases: &Cases, report: Option<&str>, output: &str) -> BTreeMap<String, String> {
    if cases.values().all(|case| *case == Case::Passed) {
        return BTreeMap::new();
    }
    let found = report
        .and_then(|report| junit(report).or_else(|| json(report)))
        .unwrap_or_else(|| printed(output));
    let mut by_name = BTreeMap::<String, String>::new();
    for (name, error) in found {
        *by_name.entry(name).or_default() += &error;
    }
    let error_of = |name: &String| {
        let mut ends = name.match_indices("::").map(|(at, _)| &name[at + 2..]);
        let error = by_name
            .get(name)
            .or_else(|| ends.find_map(|end| by_name.get(end)))?;
        Some((name.clone(), clip(error.trim(), LONGEST_ERROR)))
    };
    let not_passing = cases.iter().filter(|(_, case)| **case != Case::Passed);
    not_passing.filter_map(|(name, _)| error_of(name)).collect()
}

/// The line of an error that says most. Of several exceptions, the last caused the failure.
pub(crate) fn gist(error: &str) -> String {
    let error = brief(&regex!(r"\x1b\[[0-9;]*m").replace_all(error, ""));
    let lines = || {
        error
            .lines()
            .map(|line| line.trim().trim_start_matches("E ").trim())
    };
    let line = lines()
        .rfind(|line| regex!(r"^[\w.]*(Error|Exception)( \[\w+\])?: ").is_match(line))
        .or_else(|| lines().find(|line| regex!(r"(?i)\berror\b|not found").is_match(line)))
        .or_else(|| lines().next());
    one_line(line.unwrap_or_default(), 200)
}

fn junit(report: &str) -> Option<Found> {
    let document = roxmltree::Document::parse(report).ok()?;
    let mut found = Found::new();
    for node in document.descendants() {
        if let Some(case) = node.parent().filter(|case| case.has_tag_name("testcase"))
            && ["failure", "error", "skipped"].contains(&node.tag_name().name())
        {
            let message = node.attribute("message").unwrap_or_default();
            let text = node.text().unwrap_or_default();
            found.push((results::junit_name(case), format!("{message}\n{text}\n")));
        }
    }
    Some(found)
}

/// Jest's report, or RSpec's.
fn json(report: &str) -> Option<Found> {
    let report: Value = serde_json::from_str(report).ok()?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mut found = Found::new();
    for file in list(&report["testResults"]) {
        let name = file_name(file["name"].as_str()?);
        found.push((name.to_owned(), text(&file["message"])));
        for test in list(&file["assertionResults"]) {
            let title = format!("{name}::{}", text(&test["fullName"]));
            found.push((title, text(&test["failureMessages"][0])));
        }
    }
    for example in list(&report["examples"]) {
        let why = text(&example["exception"]["message"]) + &text(&example["pending_message"]);
        found.push((text(&example["full_description"]), why));
    }
    Some(found)
}

/// Most runners print a line that names the test, and then its error.
fn printed(output: &str) -> Found {
    let is_an_end =
        regex!(r"^(Ran \d+ tests? in|failures:$|\s*(ok \d|1\.\.\d|# Subtest)|(ok|FAIL)\s*\t)");
    let mut found = Found::new();
    let mut is_open = false;
    for line in results::with_full_names(output)
        .replace("error: |-\n", "error: ")
        .lines()
    {
        if let Some(skipped) = skip_with_reason(line) {
            found.push(skipped);
            is_open = false;
        } else if let Some(name) = heading(line) {
            found.push((name, String::new()));
            is_open = true;
        } else if is_an_end.is_match(line) {
            is_open = false;
        } else if line.contains("failureType: 'subtestsFailed'")
            && let [.., (_, inner), (_, group)] = &mut found[..]
        {
            // Node says of a group only that a test in it failed.
            group.clone_from(inner);
            is_open = false;
        } else if let Some((_, error)) = found.last_mut()
            && is_open
        {
            error.extend([line, "\n"]);
        }
    }
    found
}

/// The test whose output follows: in unittest, TAP, cargo, Go, Minitest and .NET.
fn heading(line: &str) -> Option<String> {
    if let Some(found) = regex!(r"^(?:FAIL|ERROR): (\w+) \(([\w.]+)\)").captures(line) {
        return Some(results::unittest_name(found));
    }
    let found = regex!(
        r"^\s*not ok(?: \d+)?(?: -)? (.+)$|^---- (\S+) stdout ----$|^=== (?:RUN|CONT|NAME) +(\S+)$|^(\S+#test_\S+?)(?: \[.*\])?:$|^  Failed (.+) \["
    )
    .captures(line)?;
    let name = found.iter().skip(1).flatten().next()?.as_str();
    Some(match found.get(4) {
        Some(_) => name.replacen('#', "::", 1),
        None => name.replace("\\#", "#"),
    })
}

fn skip_with_reason(line: &str) -> Option<(String, String)> {
    if let Some(found) = regex!(r"^(\w+) \((\w+\.[\w.]+)\) \.\.\. skipped (.*)").captures(line) {
        let reason = found[3].to_owned();
        return Some((results::unittest_name(found), reason));
    }
    let found = regex!(r"^\s*ok(?: \d+)?(?: -)? (.+?) # (?i:SKIP)(.*)").captures(line)?;
    Some((found[1].to_owned(), found[2].to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_test_gets_its_own_error_in_each_format() {
        let unittest = "test_a (m.T.test_a) ... ERROR\ntest_b (m.T.test_b) ... skipped 'no'\n\n======\nERROR: test_a (m.T.test_a)\n------\n\
            Traceback (most recent call last):\n  File \"m.py\", line 4, in test_a\nKeyError: 'A'\n\nRan 2 tests in 0.1s\nTypeError: late\n";
        let tap = "# File: a.js\nnot ok 1 - a\n  ---\n  error: |-\n    refused\n  ...\nok 2 - b # SKIP no\n";
        let go = "=== RUN   TestA\n    a.go:3: refused\n--- FAIL: TestA (0s)\n=== RUN   TestB\n    no\n--- SKIP: TestB (0s)\nFAIL\tm\t0s\n";
        let cargo = "test a ... FAILED\ntest b ... FAILED\n---- a stdout ----\nrefused\n---- b stdout ----\nno\nfailures:\n";
        let junit = r#"<t><testcase name="a"><error message="setup">E   KeyError: 'A'</error></testcase><testcase name="b"><skipped message="no"/></testcase></t>"#;
        let jest = r#"{"testResults": [{"name": "/a.js", "message": "Error: gone", "assertionResults": []},
            {"name": "/b.js", "assertionResults": [{"fullName": "b", "status": "failed", "failureMessages": ["no"]}]}]}"#;
        let group = "# Subtest: g\n  not ok 1 - a\n    error: 'no'\nnot ok 1 - g\n  failureType: 'subtestsFailed'\n  error: '1 subtest failed'\n";
        let table = [
            (None, group, ["error: 'no'", "error: 'no'"]),
            (None, unittest, ["KeyError: 'A'", "'no'"]),
            (None, tap, ["error: refused", "no"]),
            (None, go, ["a.go:3: refused", "no"]),
            (None, cargo, ["refused", "no"]),
            (Some(junit), "", ["KeyError: 'A'", "no"]),
            (Some(jest), "", ["Error: gone", "no"]),
        ];
        for (report, output, expected) in table {
            let errors = read(&results::read(report, output), report, output);
            assert_eq!(
                Vec::from_iter(errors.values().map(|error| gist(error))),
                expected
            );
        }
    }
}
