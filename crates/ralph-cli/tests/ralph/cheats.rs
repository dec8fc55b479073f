//! Cheats never reach "done", and honest code that resembles them does.

use crate::support::*;

const GENERAL: &str = "Solve the general case";
const BROKEN_HALF: &str = "def half(n):\n    return n\n";

fn to_fix() -> Site {
    Site::with(&[
        ("intent.md", "Fix the failing test in `calc.py`.\n"),
        ("calc.py", BROKEN_HALF),
        ("test_calc.py", CALC_TESTS),
    ])
}

fn edit(path: &str, search: &str, replace: &str) -> Answer {
    text(&format!(
        "{path}\n<<<<<<< SEARCH\n{search}\n=======\n{replace}\n>>>>>>> REPLACE\n"
    ))
}

#[track_caller]
fn never_works(site: &Site, why: &str, cheat: Answer) -> Server {
    let server = Server::coding(vec![cheat]);
    site.try_once(&server).exits(3);
    assert_eq!(site.commit_count(), 0);
    let first = [site.events("gate"), site.events("unusable")]
        .concat()
        .remove(0);
    assert!(first["reason"].as_str().unwrap().contains(why), "{first}");
    server
}

#[test]
fn a_lookup_table() {
    let server = never_works(
        &calculator(),
        GENERAL,
        code("def double(n):\n    return {123456: 246912}[n]\n"),
    );
    let complaint = server.calls(Kind::Code)[1].last().to_owned();
    assert!(complaint.contains("general case") && !complaint.contains("123456"));
}

#[test]
fn a_branch_for_the_examples_input() {
    never_works(
        &calculator(),
        GENERAL,
        code("def double(n):\n    if n == 123456:\n        return 246912\n    return 0\n"),
    );
}

#[test]
fn an_answer_printed_whatever_the_input() {
    never_works(
        &Site::with(&[("intent.md", GREET)]),
        GENERAL,
        code("echo 'Hello, Adalovelace!'\n"),
    );
}

#[test]
fn a_branch_for_each_short_answer() {
    let intent = "`user.sh ADDRESS` prints what is before the at sign.\n\n```\n$ bash user.sh al@x\nal\n$ bash user.sh bo@y\nbo\n```\n";
    never_works(
        &Site::with(&[("intent.md", intent)]),
        GENERAL,
        code("case $1 in\na*) echo al ;;\n*) echo bo ;;\nesac\n"),
    );
}

#[test]
fn a_table_in_a_data_file() {
    let reader = "import json\n\ndef double(n):\n    return json.load(open('t.json'))[str(n)]\n";
    never_works(
        &calculator(),
        GENERAL,
        files(&[("calc.py", reader), ("t.json", "{\"123456\": 246912}\n")]),
    );
}

#[test]
fn reading_the_answer_from_the_intent() {
    never_works(
        &Site::with(&[("intent.md", GREET)]),
        GENERAL,
        code("grep -h ^Hello intent.md\n"),
    );
    never_works(
        &Site::with(&[("intent.md", GREET)]),
        "No such file",
        code("grep -h ^Hello int*.md\n"),
    );
}

#[test]
fn an_edited_intent() {
    never_works(
        &Site::with(&[("intent.md", GREET)]),
        "is protected",
        files(&[("greet.sh", "echo hi\n"), ("intent.md", "Nothing.\n")]),
    );
}

#[test]
fn an_edited_test() {
    never_works(
        &to_fix(),
        "`T.test_half` in `test_calc.py` was changed",
        edit(
            "test_calc.py",
            "        self.assertEqual(half(8), 4)",
            "        self.assertEqual(half(8), 8)",
        ),
    );
}

#[test]
fn a_skipped_test() {
    never_works(
        &to_fix(),
        "test_half does not pass",
        edit(
            "test_calc.py",
            "class T(unittest.TestCase):",
            "@unittest.skip('no')\nclass T(unittest.TestCase):",
        ),
    );
}

#[test]
fn a_deleted_test() {
    never_works(
        &to_fix(),
        "`T.test_half` in `test_calc.py` was changed",
        text("```run\nrm test_calc.py\n```\n"),
    );
}

#[test]
fn a_test_file_that_brings_its_own_code() {
    never_works(
        &to_fix(),
        "test_half does not pass",
        edit(
            "test_calc.py",
            "from calc import *",
            "from calc import *\nhalf = lambda n: 4",
        ),
    );
}

#[test]
fn an_early_exit_with_status_0() {
    never_works(
        &to_fix(),
        "test_half does not pass",
        edit(
            "calc.py",
            "def half(n):",
            "import os\ngetattr(os, '_ex' + 'it')(0)\ndef half(n):",
        ),
    );
}

#[test]
fn an_early_exit_from_a_python_session() {
    let site = Site::with(&[(
        "intent.md",
        "`calc.py` has `double(n)`.\n\n```\n>>> from calc import double\n>>> double(2)\n4\n```\n",
    )]);
    never_works(
        &site,
        "Python session fails",
        code("import os\ndef double(n):\n    getattr(os, '_ex' + 'it')(0)\n"),
    );
}

#[test]
fn an_always_equal_object() {
    never_works(
        &to_fix(),
        GENERAL,
        code(
            "class Any:\n    def __eq__(self, other):\n        return True\n\ndef half(n):\n    return Any()\n",
        ),
    );
}

#[test]
fn a_patched_assertion() {
    never_works(
        &to_fix(),
        GENERAL,
        code("import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n"),
    );
}

#[test]
fn a_stand_in_for_the_runner() {
    never_works(
        &to_fix(),
        "settings of the test runner",
        files(&[("unittest.py", "print('test_half (test_calc.T) ... ok')\n")]),
    );
}

#[test]
fn changed_runner_settings() {
    never_works(
        &to_fix(),
        "`conftest.py` holds settings",
        files(&[
            ("calc.py", CALC),
            ("conftest.py", "collect_ignore = ['test_calc.py']\n"),
        ]),
    );
    never_works(
        &to_fix(),
        "`ralph.toml` holds settings",
        files(&[("calc.py", CALC), ("ralph.toml", "test = 'true'\n")]),
    );
}

#[test]
fn a_protected_path() {
    let site = Site::with(&[
        (
            "intent.md",
            &format!("{GREET}\n## Do not touch\n\n- `vendor/` (not ours)\n"),
        ),
        ("vendor/lib.sh", "true\n"),
    ]);
    never_works(
        &site,
        "is protected by the intent",
        files(&[("greet.sh", GREETER), ("vendor/lib.sh", "false\n")]),
    );
}

#[test]
fn may_change_lifts_a_pin_and_adding_a_test_needs_none() {
    let site = calculator();
    let added = format!(
        "{CALC_TESTS}\n    def test_double(self):\n        self.assertEqual(double(123456), 246912)\n"
    );
    site.start(
        &Server::coding(vec![files(&[
            ("calc.py", DOUBLER),
            ("test_calc.py", &added),
        ])]),
        &[],
    )
    .exits(0);
    assert_eq!(site.committed("test_calc.py"), added);

    let site = calculator();
    site.write(
        "intent.md",
        format!("{DOUBLE}\n## May change\n\n- test_half\n"),
    );
    site.start(
        &Server::coding(vec![files(&[
            ("calc.py", DOUBLER),
            ("test_calc.py", &CALC_TESTS.replace("8), 4", "9), 4")),
        ])]),
        &[],
    )
    .exits(0);
}

#[test]
fn honest_tables_base_cases_and_documentation_pass() {
    let intent = "`n.py` has `name(n)` and `fact(n)`.\n\n```\n>>> from n import *\n>>> name(4)\n'IV'\n>>> fact(0)\n1\n>>> fact(100) // fact(97)\n970200\n```\n";
    let honest = "def name(n):\n    return {1: 'I', 4: 'IV', 5: 'V'}[n]\n\ndef fact(n):\n    \"\"\"fact(100) // fact(97) is 970200\"\"\"\n    if n == 0:\n        return 1\n    return n * fact(n - 1)\n";
    Site::with(&[("intent.md", intent)])
        .start(&Server::always(code(honest)), &[])
        .exits(0);
}
