//! Each checkpoint alone blocks a commit: in each of these tests, the example itself passes or would.

use crate::support::*;

#[track_caller]
fn assert_blocked(site: &Site, reply: Answer, checkpoint: &str, reason: &str) {
    site.try_once(&Server::coding(vec![reply])).exits(3);
    let verdict = &site.events("gate")[0];
    assert_eq!(verdict["failed"], checkpoint, "{verdict}");
    assert!(
        verdict["reason"].as_str().unwrap().contains(reason),
        "{verdict}"
    );
    assert_eq!(site.commit_count(), 0);
}

#[test]
fn build_blocks_a_file_that_does_not_parse() {
    assert_blocked(
        &calculator(),
        submit_files(&[
            ("calc.py", &calc_with(DOUBLER)),
            ("extra.py", "def broken(:\n"),
        ]),
        "build",
        "does not parse",
    );
}

#[test]
fn build_blocks_a_broken_build() {
    let site = Site::with(&[
        ("intent.md", GREET),
        ("ralph.toml", "build = '! grep -qs Hello greet.sh'"),
    ]);
    assert_blocked(&site, submit_greet(GREETER), "build", "The build failed");
}

#[test]
fn regression_blocks_a_test_that_passed_before() {
    assert_blocked(
        &calculator(),
        submit_file("calc.py", &format!("def half(n):\n    return n\n{DOUBLER}")),
        "regression",
        "test_half",
    );
}

#[test]
fn empty_files_blocks_an_empty_file() {
    assert_blocked(
        &calculator(),
        submit_files(&[("calc.py", &calc_with(DOUBLER)), ("util.py", "\n")]),
        "empty-files",
        "util.py",
    );
}

#[test]
fn empty_files_blocks_a_placeholder_for_working_code() {
    let site = Site::with(&[("intent.md", DOUBLE), ("calc.py", CALC)]);
    assert_blocked(
        &site,
        submit_file("calc.py", &format!("def half(n):\n    pass\n{DOUBLER}")),
        "empty-files",
        "placeholder",
    );
}

#[test]
fn architecture_blocks_a_lost_public_name() {
    let site = Site::with(&[("intent.md", DOUBLE), ("calc.py", CALC)]);
    assert_blocked(
        &site,
        submit_edit("calc.py", CALC, DOUBLER),
        "architecture",
        "`half` is gone",
    );
}

#[test]
fn architecture_blocks_a_dangling_reference() {
    assert_blocked(
        &calculator(),
        submit_files(&[
            ("calc.py", &calc_with(DOUBLER)),
            ("app.js", "require('./nowhere');\n"),
        ]),
        "architecture",
        "nowhere",
    );
}

#[test]
fn architecture_blocks_another_files_language() {
    assert_blocked(
        &calculator(),
        submit_files(&[("calc.py", &calc_with(DOUBLER)), ("app.js", DOUBLER)]),
        "architecture",
        "holds Python",
    );
}

#[test]
fn acceptance_blocks_a_wrong_answer() {
    assert_blocked(
        &calculator(),
        submit_calc_with("def double(n):\n    return n * 3\n"),
        "acceptance",
        "370368",
    );
}

#[test]
fn what_a_check_writes_is_never_committed_or_seen_by_the_next_block() {
    let intent = "Write `log.sh`.\n\n```\n$ bash log.sh; bash log.sh\n1\n2\n$ bash log.sh\n3\n```\n\n```\n$ bash log.sh\n1\n```\n";
    let site = Site::with(&[("intent.md", intent)]);
    site.start(
        &writer_of("log.sh", "echo x >> count; grep -c x count\n"),
        &[],
    )
    .exits(0);
    assert_eq!(site.changed_files(), "log.sh\n");
}

#[test]
fn an_old_failure_never_blocks() {
    let site = calculator();
    site.write(
        "test_old.py",
        "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_old(self):\n        self.fail()\n",
    );
    site.commit_all();
    site.start(&doubler(), &[]).exits(0);
}

#[test]
fn a_flaky_test_is_set_aside_visibly() {
    // It fails on every other run; the run's build cache is where it can count.
    let flaky = "echo x >> \"$GOCACHE\"\ntest $(($(grep -c x \"$GOCACHE\") % 2)) = 1\n";
    let site = Site::with(&[("intent.md", GREET), ("test_flaky.sh", flaky)]);
    site.start(&greeter(), &[])
        .exits(0)
        .says("test_flaky.sh is flaky");
    assert_eq!(site.status()["flaky"][0], "test_flaky.sh");
}

#[test]
fn a_merged_intents_examples_guard_later_runs_unless_they_may_change() {
    let site = greeting_project();
    site.start(&greeter(), &["--merge"]).exits(0);
    let next = "# Shout\n\n## Requirements\n\n- `greet.sh` shouts.\n\n```\n$ bash greet.sh Bo\nHELLO Bo\n```\n";
    site.write("intent.md", next);
    assert_blocked(
        &site,
        submit_greet("echo HELLO $1\n"),
        "regression",
        "Adalovelace",
    );
    site.write(
        "intent.md",
        format!("{next}\n## May change\n\n- `bash greet.sh Adalovelace`\n"),
    );
    site.start(&writer_of("greet.sh", "echo HELLO $1\n"), &[])
        .exits(0);
}

#[test]
fn a_test_that_needs_the_suite_must_pass_in_the_suite() {
    let ready = "import sys\n\n\ndef ready():\n    return 'test_a' in sys.modules\n";
    let site = Site::with(&[
        ("intent.md", DOUBLE),
        ("calc.py", ready),
        ("test_a.py", &unit_test("import calc", "a", &["1, 1"])),
        (
            "test_b.py",
            &unit_test("import calc", "ready", &["calc.ready(), True"]),
        ),
    ]);
    let passes_only_alone = ready.replace(" in ", " not in ");
    let answer = submit_file("calc.py", &format!("{passes_only_alone}\n\n{DOUBLER}"));
    assert_blocked(&site, answer, "regression", "test_ready");
}

#[test]
fn a_flaky_example_does_not_hide_a_broken_test() {
    let flaky = "echo x >> \"$GOCACHE\"\ntest $(($(grep -c x \"$GOCACHE\") % 2)) = 1 && echo up\n";
    let site = Site::with(&[
        (
            "intent.md",
            &format!("{GREET}\n```\n$ bash ping.sh\nup\n```\n"),
        ),
        ("ping.sh", flaky),
        ("test_silent.sh", "test ! -e greet.sh\n"),
    ]);
    assert_blocked(&site, submit_greet(GREETER), "regression", "test_silent.sh");
    assert_eq!(site.status()["flaky"].as_array().unwrap().len(), 1);
}
