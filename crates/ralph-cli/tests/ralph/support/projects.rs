//! Small intents and projects that many tests use.

use serde_json::{Value, json};

use super::{Site, writer_of};

/// An intent with one requirement and one example. `GREETER` meets it.
pub(crate) const GREET: &str = "# Greet\n\n## Requirements\n\n- `greet.sh NAME` greets NAME.\n\n## Examples\n\n```console\n$ bash greet.sh Adalovelace\nHello, Adalovelace!\n```\n";
pub(crate) const GREETER: &str = "echo \"Hello, $1!\"\n";

/// An intent that asks for `double` in `calc.py`. `DOUBLER` meets it.
pub(crate) const DOUBLE: &str = "# Double\n\n## Requirements\n\n- `calc.py` has `double(n)`.\n\n## Examples\n\n```console\n$ python3 -c \"from calc import *; print(double(123456))\"\n246912\n```\n";
pub(crate) const DOUBLER: &str = "def double(n):\n    return n * 2\n";

/// `calc.py` before any run.
pub(crate) const CALC: &str = "def half(n):\n    return n // 2\n";
pub(crate) const CALC_TESTS: &str = "import unittest\nfrom calc import *\n\n\nclass T(unittest.TestCase):\n    def test_half(self):\n        self.assertEqual(half(8), 4)\n";

/// `CALC`, followed by `source`.
pub(crate) fn calc_with(source: &str) -> String {
    format!("{CALC}\n\n{source}")
}

/// A project that holds only the intent `GREET`.
pub(crate) fn greeting_project() -> Site {
    Site::with(&[("intent.md", GREET)])
}

/// A project with `half`, its test, and an intent that asks for `double`.
pub(crate) fn calculator() -> Site {
    Site::with(&[
        ("intent.md", DOUBLE),
        ("calc.py", CALC),
        ("test_calc.py", CALC_TESTS),
    ])
}

/// Like `calculator`, but the test of `half` first runs the Python statement `need`. Git ignores `made/`.
pub(crate) fn half_needing(need: &str, settings: &str) -> Site {
    let test = CALC_TESTS.replace("        self", &format!("        {need}\n        self"));
    Site::with(&[
        ("intent.md", DOUBLE),
        ("calc.py", CALC),
        ("test_calc.py", &format!("import os, socket, time\n{test}")),
        ("ralph.toml", settings),
        (".gitignore", "made/\n"),
    ])
}

/// An intent that `NAME.sh` prints `result`.
pub(crate) fn script_intent(name: &str, result: u32) -> String {
    format!("# {name}\n\nMake `{name}.sh` so.\n\n```\n$ bash {name}.sh\n{result}\n```\n")
}

/// An intent with `count` requirements: `s1.sh` prints 1, `s2.sh` prints 2, and so on.
pub(crate) fn scripts_intent(count: usize) -> String {
    let mut intent = "# Scripts\n\n## Requirements\n\n".to_owned();
    for n in 1..=count {
        intent +=
            &format!("- `s{n}.sh` prints its number.\n\n  ```\n  $ bash s{n}.sh\n  {n}\n  ```\n");
    }
    intent
}

/// A project that holds only `scripts_intent`.
pub(crate) fn scripts_project(count: usize) -> Site {
    Site::with(&[("intent.md", &scripts_intent(count))])
}

/// A project with the runs `next` and `step`, both done. `step` changes what the example of `next` prints.
pub(crate) fn two_runs_that_clash() -> Site {
    let site = Site::with(&[
        ("step.sh", "echo 1\n"),
        ("a.md", &script_intent("next", 1)),
        ("b.md", &script_intent("step", 2)),
    ]);
    site.start(&writer_of("next.sh", "bash step.sh\n"), &["a.md"])
        .exits(0);
    site.start(&writer_of("step.sh", "echo 2\n"), &["b.md"])
        .exits(0);
    site
}

/// A Python file with one test case. Each of `pairs` is the two arguments of an `assertEqual`.
pub(crate) fn unit_test(imports: &str, name: &str, pairs: &[&str]) -> String {
    format!(
        "import unittest\n{imports}\n\n\nclass T(unittest.TestCase):\n{}",
        test_case(name, pairs)
    )
}

/// The method that `unit_test` puts in its class.
pub(crate) fn test_case(name: &str, pairs: &[&str]) -> String {
    let mut method = format!("    def test_{name}(self):\n");
    for pair in pairs {
        method += &format!("        self.assertEqual({pair})\n");
    }
    method
}

/// A test of `double`, under a comment that says which sentences it covers and which it sets aside.
pub(crate) fn double_checks(covers: &str, set_aside: &str) -> String {
    let cases = ["double(2), 4", "double(-7), -14", "double(0), 0"];
    let test = unit_test("from calc import double", "double", &cases);
    format!("# covers: {covers}\n{test}# set aside: {set_aside}\n")
}

/// Issue 3, as `gh issue view` prints it. Each comment is its author's association and its text.
pub(crate) fn issue(title: &str, body: &str, comments: &[(&str, &str)]) -> String {
    let comments: Vec<Value> = comments
        .iter()
        .map(|(association, text)| json!({ "authorAssociation": association, "body": text }))
        .collect();
    json!({ "number": 3, "title": title, "body": body, "comments": comments }).to_string()
}
