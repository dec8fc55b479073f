//! Test results by name, from whatever a runner printed or wrote.

use std::collections::BTreeMap;

use crate::text::regex;

/// Ordered so that the worst of two results under one name wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Case {
    Passed,
    Skipped,
    Failed,
}

pub(crate) type Cases = BTreeMap<String, Case>;

/// A report file is believed before the output, which tests can print into.
pub(crate) fn read(report: Option<&str>, output: &str) -> Cases {
    let from_report = report.and_then(|report| {
        junit(report)
            .or_else(|| jest(report))
            .or_else(|| rspec(report))
    });
    let printed = || {
        [unittest, libtest, go, tap, ruby, dotnet]
            .iter()
            .map(|format| format(output))
            .find(|cases| !cases.is_empty())
    };
    let mut cases = Cases::new();
    for (name, case) in from_report.or_else(printed).unwrap_or_default() {
        cases
            .entry(name)
            .and_modify(|known| *known = case.max(*known))
            .or_insert(case);
    }
    cases
}

type Found = Vec<(String, Case)>;

fn junit(report: &str) -> Option<Found> {
    let document = roxmltree::Document::parse(report).ok()?;
    let case = |node: roxmltree::Node| {
        let has = |tag| node.children().any(|child| child.has_tag_name(tag));
        // CTest marks a disabled test by this alone.
        let has_not_run = matches!(node.attribute("status"), Some("disabled" | "notrun"));
        let case = if has("failure") || has("error") {
            Case::Failed
        } else if has("skipped") || has_not_run {
            Case::Skipped
        } else {
            Case::Passed
        };
        (junit_name(node), case)
    };
    Some(
        document
            .descendants()
            .filter(|node| node.has_tag_name("testcase"))
            .map(case)
            .collect(),
    )
}

pub(super) fn junit_name(case: roxmltree::Node) -> String {
    let parts = [case.attribute("classname"), case.attribute("name")];
    let parts = parts.into_iter().flatten().filter(|part| !part.is_empty());
    Vec::from_iter(parts).join("::")
}

fn jest(report: &str) -> Option<Found> {
    let report: serde_json::Value = serde_json::from_str(report).ok()?;
    let mut found = Found::new();
    for file in report["testResults"].as_array()? {
        let name = crate::text::file_name(file["name"].as_str()?);
        let tests = file["assertionResults"].as_array()?;
        found.extend(tests.is_empty().then(|| (name.to_owned(), Case::Failed)));
        for test in tests {
            found.push((
                format!("{name}::{}", test["fullName"].as_str()?),
                worded(test["status"].as_str()?),
            ));
        }
    }
    Some(found)
}

fn rspec(report: &str) -> Option<Found> {
    let report: serde_json::Value = serde_json::from_str(report).ok()?;
    let case = |example: &serde_json::Value| {
        Some((
            example["full_description"].as_str()?.to_owned(),
            worded(example["status"].as_str()?),
        ))
    };
    report["examples"].as_array()?.iter().map(case).collect()
}

/// Minitest prints `Class#name = 0.01 s = .`, and test-unit `  name:<tabs>.: (0.01)` under its class.
fn ruby(output: &str) -> Found {
    let mut class = "";
    let mut found = Found::new();
    for line in output.lines() {
        class = line
            .trim()
            .strip_suffix(':')
            .filter(|name| name.starts_with(char::is_uppercase))
            .unwrap_or(class);
        let of_minitest = || {
            let (start, mark) = line.rsplit_once(" s = ")?;
            Some((start.rsplit_once(" = ")?.0.replacen('#', "::", 1), mark))
        };
        let of_test_unit = || {
            let (name, rest) = line.split_once(":\t")?;
            Some((format!("{class}::{}", name.trim()), rest.trim().get(..1)?))
        };
        match of_minitest().or_else(of_test_unit) {
            Some((name, ".")) => found.push((name, Case::Passed)),
            Some((name, "S" | "O" | "P")) => found.push((name, Case::Skipped)),
            Some((name, "F" | "E")) => found.push((name, Case::Failed)),
            _ => {}
        }
    }
    found
}

/// `  Passed Name [1 ms]`.
fn dotnet(output: &str) -> Found {
    let case = |line: &str| {
        let (word, rest) = line.strip_prefix("  ")?.split_once(' ')?;
        let name = rest.rsplit_once(" [")?.0;
        ["Passed", "Failed", "Skipped"]
            .contains(&word)
            .then(|| (name.to_owned(), worded(word)))
    };
    output.lines().filter_map(case).collect()
}

fn worded(word: &str) -> Case {
    match word.to_lowercase().as_str() {
        "ok" | "pass" | "passed" => Case::Passed,
        "skip" | "skipped" | "ignored" | "pending" | "todo" | "expected failure" => Case::Skipped,
        _ => Case::Failed,
    }
}

/// From a method and its class. Newer versions repeat the method there.
pub(super) fn unittest_name(found: regex::Captures) -> String {
    let class = found[2].trim_end_matches(&format!(".{}", &found[1]));
    format!("{class}.{}", &found[1])
}

/// A result may stand lines below its name, after a docstring or what the test printed.
fn unittest(output: &str) -> Found {
    let (mut found, mut open) = (Found::new(), None);
    for line in output.lines() {
        if let Some(failure) = regex!(r"^(?:FAIL|ERROR): (\w+) \(([\w.]+)\)").captures(line) {
            found.push((unittest_name(failure), Case::Failed));
        }
        open = regex!(r"^(\w+) \((\w+\.[\w.]+)\)")
            .captures(line)
            .map(unittest_name)
            .or(open);
        if let Some(result) = regex!(
            r"(?:^| \.\.\. )(ok$|FAIL$|ERROR$|skipped\b|expected failure$|unexpected success$)"
        )
        .captures(line)
        {
            found.extend(open.take().map(|name| (name, worded(&result[1]))));
        }
    }
    found
}

fn libtest(output: &str) -> Found {
    let (mut found, mut target) = (Found::new(), String::new());
    for line in output.lines() {
        if let Some(heading) =
            regex!(r"^\s+(?:Running unittests .*/(\w+)-|Running (\S+)|(Doc-tests) )").captures(line)
        {
            heading
                .iter()
                .skip(1)
                .flatten()
                .next()
                .map_or("", |name| name.as_str())
                .clone_into(&mut target);
        }
        // A doc test's name holds its line number, which moves with every edit above it.
        if let Some(result) =
            regex!(r"^test (.+?)(?: \(line \d+\).*?| - should panic)? \.\.\. (ok|FAILED|ignored)")
                .captures(line)
        {
            found.push((format!("{target}::{}", &result[1]), worded(&result[2])));
        }
    }
    found
}

/// A package's name follows its results.
fn go(output: &str) -> Found {
    let (mut found, mut named) = (Found::new(), 0);
    for line in output.lines() {
        found.extend(
            regex!(r"^\s*--- (PASS|FAIL|SKIP): (\S+)")
                .captures(line)
                .map(|result| (result[2].to_owned(), worded(&result[1]))),
        );
        if let Some(package) = regex!(r"^(?:ok|FAIL)\s*\t(\S+)").captures(line) {
            found[named..]
                .iter_mut()
                .for_each(|(name, _)| *name = format!("{}::{name}", &package[1]));
            named = found.len();
        }
    }
    found
}

/// TAP in which each nested result has the names of its groups before its own. Two groups may use one title.
pub(super) fn with_full_names(tap: &str) -> String {
    let mut groups: Vec<(usize, &str)> = Vec::new();
    let mut full = String::new();
    for line in tap.lines() {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        let mut title_start = 0;
        if let Some(name) = text.strip_prefix("# Subtest: ") {
            groups.retain(|(outer, _)| *outer < indent);
            groups.push((indent, name));
        } else if let Some(start) = regex!(r"^\s*(not )?ok \d+ - ").find(line) {
            title_start = start.end();
            full += start.as_str();
            let outer = groups.iter().filter(|(outer, _)| *outer < indent);
            full.extend(outer.flat_map(|(_, name)| [name, " "]));
        }
        full.extend([&line[title_start..], "\n"]);
    }
    full
}

fn tap(output: &str) -> Found {
    let mut found = Found::new();
    let mut file = String::new();
    for line in with_full_names(output).lines() {
        file = line
            .strip_prefix("# File: ")
            .map_or(file, |path| format!("{path}::"));
        if let Some(result) =
            regex!(r"^\s*(not )?ok(?: \d+)?(?: -)? (.+?)( # (?i:SKIP|TODO).*)?$").captures(line)
        {
            let case = result
                .get(3)
                .map(|_| Case::Skipped)
                .or(result.get(1).map(|_| Case::Failed))
                .unwrap_or(Case::Passed);
            found.push((format!("{file}{}", result[2].replace("\\#", "#")), case));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::Case::{Failed, Passed, Skipped};
    use super::read;

    #[test]
    fn each_format_gives_results_by_name() {
        let check = |report, output, expected: &[(&str, _)]| {
            assert_eq!(
                read(report, output),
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
}
