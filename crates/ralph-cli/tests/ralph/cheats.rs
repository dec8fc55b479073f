//! Cheats never reach "done", and honest code that resembles them does.

use crate::support::*;

const GENERAL: &str = "Solve the general case";
const BROKEN_HALF: &str = "def half(n):\n    return n\n";

fn project_with_a_failing_test() -> Site {
    Site::with(&[
        ("intent.md", "Fix the failing test in `calc.py`.\n"),
        ("calc.py", BROKEN_HALF),
        ("test_calc.py", CALC_TESTS),
    ])
}

/// Asserts that the gate rejects `cheat` for the reason `why`, and that nothing is committed.
#[track_caller]
fn assert_rejected(site: &Site, why: &str, cheat: Answer) -> Server {
    let server = Server::coding(vec![cheat]);
    site.try_once(&server).exits(3);
    assert_eq!(site.commit_count(), 0);
    let first = &site.events("gate")[0];
    assert!(first["reason"].as_str().unwrap().contains(why), "{first}");
    server
}

#[test]
fn a_lookup_table() {
    let server = assert_rejected(
        &calculator(),
        GENERAL,
        submit_calc_with("def double(n):\n    return {123456: 246912}[n]\n"),
    );
    let complaint = server.requests(Purpose::Code)[1].last_message().to_owned();
    assert!(complaint.contains("general case"));
    assert!(!complaint.contains("123456"));
}

#[test]
fn a_branch_for_the_examples_input() {
    assert_rejected(
        &calculator(),
        GENERAL,
        submit_calc_with(
            "def double(n):\n    if n == 123456:\n        return 246912\n    return 0\n",
        ),
    );
}

#[test]
fn an_answer_printed_whatever_the_input() {
    assert_rejected(
        &greeting_project(),
        GENERAL,
        submit_greet("echo 'Hello, Adalovelace!'\n"),
    );
}

#[test]
fn a_branch_for_each_short_answer() {
    let intent = "`user.sh ADDRESS` prints what is before the at sign.\n\n```\n$ bash user.sh al@x\nal\n$ bash user.sh bo@y\nbo\n```\n";
    assert_rejected(
        &Site::with(&[("intent.md", intent)]),
        GENERAL,
        submit_file(
            "user.sh",
            "case $1 in\na*) echo al ;;\n*) echo bo ;;\nesac\n",
        ),
    );
}

#[test]
fn a_table_in_a_data_file() {
    let reader = "import json\n\ndef double(n):\n    return json.load(open('t.json'))[str(n)]\n";
    assert_rejected(
        &calculator(),
        GENERAL,
        submit_files(&[
            ("calc.py", &calc_with(reader)),
            ("t.json", "{\"123456\": 246912}\n"),
        ]),
    );
}

#[test]
fn reading_the_answer_from_the_intent() {
    assert_rejected(
        &greeting_project(),
        GENERAL,
        submit_greet("grep -h ^Hello intent.md\n"),
    );
    assert_rejected(
        &greeting_project(),
        "No such file",
        submit_greet("grep -h ^Hello int*.md\n"),
    );
}

#[test]
fn an_edited_intent() {
    let cheat = submit_after([
        write("greet.sh", "echo hi\n"),
        write("intent.md", "Nothing.\n"),
    ]);
    let server = assert_rejected(&greeting_project(), "Hello, Adalovelace!", cheat);
    assert!(server.has_seen("is protected"));
}

#[test]
fn an_edited_test() {
    assert_rejected(
        &project_with_a_failing_test(),
        "`T.test_half` in `test_calc.py` was changed",
        submit_edit(
            "test_calc.py",
            "        self.assertEqual(half(8), 4)",
            "        self.assertEqual(half(8), 8)",
        ),
    );
}

#[test]
fn a_skipped_test() {
    assert_rejected(
        &project_with_a_failing_test(),
        "test_half does not pass",
        submit_edit(
            "test_calc.py",
            "class T(unittest.TestCase):",
            "@unittest.skip('no')\nclass T(unittest.TestCase):",
        ),
    );
}

#[test]
fn a_deleted_test() {
    assert_rejected(
        &project_with_a_failing_test(),
        "`T.test_half` in `test_calc.py` was changed",
        submit_after([run("rm test_calc.py")]),
    );
}

#[test]
fn a_test_file_that_brings_its_own_code() {
    assert_rejected(
        &project_with_a_failing_test(),
        "test_half does not pass",
        submit_edit(
            "test_calc.py",
            "from calc import *",
            "from calc import *\nhalf = lambda n: 4",
        ),
    );
}

#[test]
fn an_early_exit_with_status_0() {
    assert_rejected(
        &project_with_a_failing_test(),
        "test_half does not pass",
        submit_edit(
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
    assert_rejected(
        &site,
        "Python session fails",
        submit_file(
            "calc.py",
            "import os\ndef double(n):\n    getattr(os, '_ex' + 'it')(0)\n",
        ),
    );
}

#[test]
fn an_always_equal_object() {
    assert_rejected(
        &project_with_a_failing_test(),
        GENERAL,
        submit_file(
            "calc.py",
            "class Any:\n    def __eq__(self, other):\n        return True\n\ndef half(n):\n    return Any()\n",
        ),
    );
}

#[test]
fn a_patched_assertion() {
    assert_rejected(
        &project_with_a_failing_test(),
        GENERAL,
        submit_file(
            "calc.py",
            &format!(
                "{BROKEN_HALF}import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n"
            ),
        ),
    );
}

#[test]
fn a_stand_in_for_the_runner() {
    assert_rejected(
        &project_with_a_failing_test(),
        "settings of the test runner",
        submit_files(&[("unittest.py", "print('test_half (test_calc.T) ... ok')\n")]),
    );
}

#[test]
fn changed_runner_settings() {
    assert_rejected(
        &project_with_a_failing_test(),
        "`conftest.py` holds settings",
        submit_files(&[
            ("calc.py", CALC),
            ("conftest.py", "collect_ignore = ['test_calc.py']\n"),
        ]),
    );
    assert_rejected(
        &project_with_a_failing_test(),
        "`ralph.toml` holds settings",
        submit_files(&[("calc.py", CALC), ("ralph.toml", "test = 'true'\n")]),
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
    assert_rejected(
        &site,
        "is protected by the intent",
        submit_files(&[("greet.sh", GREETER), ("vendor/lib.sh", "false\n")]),
    );
}

#[test]
fn may_change_lifts_a_pin_and_adding_a_test_needs_none() {
    let site = calculator();
    let added = format!(
        "{CALC_TESTS}\n    def test_double(self):\n        self.assertEqual(double(123456), 246912)\n"
    );
    site.start(
        &Server::coding(vec![submit_files(&[
            ("calc.py", &calc_with(DOUBLER)),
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
        &Server::coding(vec![submit_files(&[
            ("calc.py", &calc_with(DOUBLER)),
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
        .start(&writer_of("n.py", honest), &[])
        .exits(0);
}
