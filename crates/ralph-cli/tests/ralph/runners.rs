//! Ordinary projects, whose own tests guard a change with no setting.

use crate::support::*;

/// Asserts that the project's test `test_name` blocks a model that changes 2 to 3 in the file `path`.
#[track_caller]
fn assert_guarded_by(path: &str, project: &[(&str, &str)], test_name: &str) {
    let site = Site::with(
        &[
            &[
                ("intent.md", GREET),
                (".gitignore", "node_modules\n.venv\n"),
            ],
            project,
        ]
        .concat(),
    );
    site.link_tools("node_modules", "node/node_modules");
    site.link_tools(".venv", "linters");
    let server = Server::coding(vec![
        write("greet.sh", GREETER),
        edit(path, "2", "3"),
        submit(),
        edit(path, "3", "2"),
        submit(),
    ]);
    site.start(&server, &[])
        .exits(0)
        .says("✗ regression")
        .says(test_name)
        .says("✓ no regression found");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn django_runs_through_manage_py() {
    let manage = "import os\nfrom django.core.management import execute_from_command_line\n\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line()\n";
    let test = "from django.test import SimpleTestCase\nfrom shop.prices import RATE\n\n\nclass T(SimpleTestCase):\n    def test_rate(self):\n        self.assertEqual(RATE, 2)\n";
    let project = [
        ("manage.py", manage),
        ("requirements.txt", "django\npytest\n"),
        (
            "settings.py",
            "SECRET_KEY = 'none'\nINSTALLED_APPS = ['shop']\n",
        ),
        ("shop/__init__.py", ""),
        ("shop/prices.py", "RATE = 2\n"),
        ("shop/tests.py", test),
    ];
    assert_guarded_by("shop/prices.py", &project, "shop.tests.T.test_rate");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_test_script_runs_as_it_is_written() {
    let test = "const assert = require('assert');\n\ndescribe('rate', () => {\n  it('is two', () => {\n    assert.equal(require('../rate') + process.env.UNIT, '2m');\n  });\n});\n";
    for runner in ["mocha", "jest"] {
        let manifest = format!(r#"{{"scripts": {{"test": "UNIT=m {runner}"}}}}"#);
        let project = [
            ("package.json", manifest.as_str()),
            ("rate.js", "module.exports = 2;\n"),
            ("test/rate.test.js", test),
        ];
        assert_guarded_by("rate.js", &project, "rate is two");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_bun_project_runs_under_bun() {
    let test = "const { test, expect } = require('bun:test');\ntest('rate is two', () => expect(require('./rate')).toBe(2));\n";
    let project = [
        ("package.json", r#"{"scripts": {"test": "bun test"}}"#),
        ("rate.js", "module.exports = 2;\n"),
        ("rate.test.js", test),
    ];
    assert_guarded_by("rate.js", &project, "rate is two");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_test_script_of_an_unknown_runner_runs_as_it_is_written() {
    let project = [
        (
            "package.json",
            r#"{"scripts": {"test": "env UNIT=m node rate.test.js"}}"#,
        ),
        ("rate.js", "module.exports = 2;\n"),
        (
            "rate.test.js",
            "console.log(require('./rate') + process.env.UNIT == '2m' ? 'ok' : 'not ok', '1 - rate is two');\n",
        ),
    ];
    assert_guarded_by("rate.js", &project, "rate is two");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_ctest_test_that_is_disabled_is_no_pass() {
    let site = Site::with(&[&[("intent.md", GREET)], &CMAKE_PROJECT[..]].concat());
    let disabled = "COMMAND t)\nset_tests_properties(rate_is_two PROPERTIES DISABLED TRUE)";
    let server = Server::coding(vec![
        write("greet.sh", GREETER),
        edit("CMakeLists.txt", "COMMAND t)", disabled),
        submit(),
    ]);
    site.try_once(&server).exits(3).says("is now skipped");
}

const CMAKE_PROJECT: [(&str, &str); 3] = [
    (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(a C)\nenable_testing()\nadd_executable(t tests/rate.c rate.c)\nadd_test(NAME rate_is_two COMMAND t)\n",
    ),
    ("rate.c", "int rate(void) { return 2; }\n"),
    (
        "tests/rate.c",
        "int rate(void);\nint main(void) { return rate() != 2; }\n",
    ),
];

#[test]
#[ignore = "needs the tools of scripts/test"]
fn cmake_runs_ctest() {
    assert_guarded_by("rate.c", &CMAKE_PROJECT, "rate_is_two");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_rakefile_runs_its_test_task() {
    let project = [
        ("Rakefile", "require 'rake/testtask'\nRake::TestTask.new\n"),
        ("lib/rate.rb", "RATE = 2\n"),
        (
            "test/test_rate.rb",
            "require 'minitest/autorun'\nrequire 'rate'\n\nclass T < Minitest::Test\n  def test_rate\n    assert_equal 2, RATE\n  end\nend\n",
        ),
    ];
    assert_guarded_by("lib/rate.rb", &project, "T::test_rate");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn pytest_keeps_its_cache_for_options_that_need_it() {
    let project = [
        ("pytest.ini", "[pytest]\naddopts = --ff\n"),
        ("rate.py", "RATE = 2\n"),
        (
            "test_rate.py",
            "from rate import RATE\n\n\ndef test_rate():\n    assert RATE == 2\n",
        ),
    ];
    assert_guarded_by("rate.py", &project, "test_rate::test_rate");
}

#[test]
fn tests_with_no_known_runner_give_no_tick_and_no_done() {
    let site = Site::with(&[
        ("intent.md", GREET),
        ("rate.lua", "return 2\n"),
        ("spec/rate_spec.lua", "assert(true)\n"),
    ]);
    let server = Server::coding(vec![
        write("greet.sh", GREETER),
        edit("rate.lua", "2", "3"),
        submit(),
    ]);
    let outcome = site.start(&server, &[]).exits(5).says("knows no runner");
    assert!(!outcome.text.contains("✓ no regression found"));
}

#[test]
fn a_slow_suite_runs_whole_only_at_the_end_and_a_late_regression_is_mended() {
    let mut site = calculator();
    for number in 0..20 {
        site.write(
            format!("test_{number}.py"),
            unit_test("", "true", &["1, 1"]),
        );
    }
    site.write("rate.txt", "2");
    site.write(
        "test_far.py",
        unit_test(
            "import time",
            "far",
            &["time.sleep(4) or open('rate.txt').read(), '2'"],
        ),
    );
    site.commit_all();
    site.variables.push(("RALPH_TEST_TIME", "30s".to_owned()));
    let doubled = edit("calc.py", CALC, &calc_with(DOUBLER));
    let server = Server::coding(vec![
        doubled,
        write("rate.txt", "3"),
        submit(),
        write("rate.txt", "2"),
        submit(),
    ]);
    let outcome = site.start(&server, &[]).exits(0).says("The suite is slow");
    assert!(outcome.text.find("Committed") < outcome.text.find("Running the whole suite"));
    assert_eq!(site.commit_count(), 2);
    assert_eq!(site.changed_files(), "calc.py\n");
}

#[test]
fn an_outdated_test_that_a_slow_suite_finds_late_is_rewritten_without_sight_of_the_work() {
    let mut site = Site::with(&[
        (
            "intent.md",
            "The rate goes up by one.\n\n```\n$ cat rate.txt\n3\n```\n",
        ),
        ("rate.txt", "2"),
    ]);
    for number in 0..20 {
        site.write(
            format!("test_{number}.py"),
            unit_test("", "true", &["1, 1"]),
        );
    }
    let pair = "time.sleep(4) or open('rate.txt').read(), '2'";
    site.write("test_far.py", unit_test("import time", "far", &[pair]));
    site.commit_all();
    site.variables.push(("RALPH_TEST_TIME", "30s".to_owned()));
    let server = Server::new(|request| match (request.purpose, request.turn()) {
        (Purpose::Code, 0) if request.number == 0 => write("rate.txt", "3"),
        (Purpose::Test, 0) => run("echo rate=$(cat rate.txt)"),
        (Purpose::Test, 1) => edit("test_far.py", "'2'", "'3'"),
        (Purpose::Code | Purpose::Test, _) => submit(),
        _ => useless_reply(),
    });
    site.start(&server, &[])
        .exits(5)
        .says("rewrites your test test_far");
    assert!(
        server.requests(Purpose::Test)[1]
            .last_message()
            .contains("rate=2")
    );
}

#[test]
fn a_makefile_that_needs_a_missing_tool_yields_to_the_suite_that_runs() {
    let site = calculator();
    site.write("Makefile", "test:\n\tno-such-tool run test-all\n");
    site.commit_all();
    site.start(&doubler(), &[])
        .exits(0)
        .says("not installed")
        .says("✓ no regression found");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_further_row_of_inputs_rewrites_no_test() {
    let test = "import pytest\nfrom calc import *\n\n\n@pytest.mark.parametrize('pair, name', [\n    ([4, 2], 'a'),\n])\ndef test_half(pair, name):\n    assert half(pair[0]) == pair[1]\n";
    let site = Site::with(&[
        ("intent.md", DOUBLE),
        ("calc.py", CALC),
        ("test_calc.py", test),
    ]);
    site.link_tools(".venv", "linters");
    let doubled = edit("calc.py", CALC, &calc_with(DOUBLER));
    let server = Server::coding(vec![
        doubled,
        edit("test_calc.py", "    ([4", "    ([10, 5], 'b'),\n    ([4"),
        submit(),
    ]);
    site.start(&server, &[]).exits(0);
    assert!(site.committed("test_calc.py").contains("[10, 5]"));
}

#[test]
fn an_old_test_that_passes_only_after_another_is_judged_by_the_whole_suite() {
    let second = unit_test("import calc", "ready", &["calc.is_ready, True"]);
    let site = Site::with(&[
        (
            "intent.md",
            &format!("{DOUBLE}\n## May change\n\n- test_b.py\n"),
        ),
        ("calc.py", CALC),
        (
            "test_a.py",
            &unit_test(
                "import calc\ncalc.is_ready = True",
                "half",
                &["calc.half(8), 4"],
            ),
        ),
        ("test_b.py", &second),
    ]);
    let server = Server::coding(vec![
        write("calc.py", &calc_with(DOUBLER)),
        edit("test_b.py", "calc.is_ready, True", "True, calc.is_ready"),
        submit(),
    ]);
    site.try_once(&server).exits(0);
    assert_eq!(site.changed_files(), "calc.py\ntest_b.py\n");

    site.write("other.md", format!("# Other\n\n{DOUBLE}"));
    let further = "\n    def test_double(self):\n        self.assertEqual(calc.double(4), 8)\n";
    let server = Server::coding(vec![
        write("calc.py", &calc_with(DOUBLER)),
        write("test_b.py", &format!("{second}{further}")),
        submit(),
    ]);
    site.start(&server, &["other.md", "--max-iterations", "1"])
        .exits(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn to_repair_a_build_is_no_evidence_where_the_user_has_no_test() {
    let site = Site::with(&[
        ("intent.md", "`Double` in `calc.go` doubles a number.\n"),
        ("go.mod", "module calc\n\ngo 1.19\n"),
        (
            "calc.go",
            "package calc\n\nfunc Double(n Number) Number { return n }\n",
        ),
    ]);
    let wrong = "package calc\n\nfunc Double(n int) int { return n }\n";
    site.try_once(&Server::coding(vec![write("calc.go", wrong), submit()]))
        .exits(5);
}
