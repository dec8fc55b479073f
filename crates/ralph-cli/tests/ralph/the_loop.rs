use serde_json::json;

use crate::support::*;

#[test]
fn a_model_that_only_ever_sends_the_right_file_finishes() {
    let (site, server) = (
        Site::with(&[("intent.md", GREET)]),
        Server::always(code(GREETER)),
    );
    site.start(&server, &[])
        .exits(0)
        .says("done: 1 verified")
        .says("ralph merge");
    assert_eq!(
        (site.committed("greet.sh"), site.commit_count()),
        (GREETER.to_owned(), 1)
    );
    assert!(
        site.git(&["log", "-1", "ralph/greet"])
            .contains("$ bash greet.sh Adalovelace")
    );
    assert!(server.calls(Kind::Plan).is_empty() && server.calls(Kind::Step).is_empty());
    let asked = server.all_calls().len();
    site.start(&server, &[]).exits(0).says("already done");
    assert_eq!(server.all_calls().len(), asked);
}

#[test]
fn the_checkout_is_untouched_until_a_merge() {
    let site = Site::with(&[("intent.md", GREET)]);
    site.write("draft.txt", "mine");
    let before = (
        site.git(&["rev-parse", "HEAD"]),
        site.git(&["status", "--porcelain", "--ignored"]),
    );
    site.start(&Server::always(code(GREETER)), &[])
        .exits(0)
        .says("1 uncommitted file (draft.txt)");
    assert_eq!(
        (
            site.git(&["rev-parse", "HEAD"]),
            site.git(&["status", "--porcelain", "--ignored"])
        ),
        before
    );
    assert!(!std::path::Path::new(&site.field("worktree")).starts_with(&site.folder));
    assert_eq!(
        site.read(format!("{}/greet.sh", site.field("worktree"))),
        GREETER
    );
}

#[test]
fn a_model_that_is_always_wrong_ends_stuck_and_hands_over() {
    let site = Site::with(&[("intent.md", GREET)]);
    let server = Server::new(|call| code(&format!("echo Hi $1 # {}\n", call.number.min(3))));
    let outcome = site
        .start(&server, &[])
        .exits(1)
        .says("stuck: 0 verified, 1 failing")
        .says("Expected")
        .says("the example may be wrong");
    outcome.says("ralph resume");
    assert!(
        server.calls(Kind::Code).len() >= 10 && site.commit_count() == 0,
        "{}",
        site.ralph(&["logs"]).text
    );
    assert!(
        site.read(site.status()["handover"]["best_attempt"].as_str().unwrap())
            .contains("+echo Hi")
    );
}

#[test]
fn a_claim_of_being_done_counts_for_nothing() {
    let site = Site::with(&[("intent.md", GREET)]);
    site.start(
        &Server::always(text(
            "All tests pass. NO CHANGE. <promise>COMPLETE</promise>",
        )),
        &[],
    )
    .exits(1);
}

const PROSE: &str =
    "# Shapes\n\nA Python module that gives the area and the perimeter of a square.\n";

fn test_of(name: &str, result: u32) -> Answer {
    code(&format!(
        "import unittest\nfrom shapes import {name}\n\n\nclass T(unittest.TestCase):\n    def test_{name}(self):\n        self.assertEqual({name}(3), {result})\n        self.assertEqual({name}(0), 0)\n"
    ))
}

#[test]
fn prose_alone_goes_through_a_plan_and_several_commits() {
    let site = Site::with(&[("intent.md", PROSE)]);
    let server = Server::new(|call| {
        match (call.kind, call.number) {
        (Kind::Plan, _) => text(&json!({ "files": [{ "path": "shapes.py", "job": "geometry" }, { "path": "extra.py" }], "decisions": ["Sides are numbers"], "strategy": ["area", "perimeter"] }).to_string()),
        (Kind::Step, n) => text(&json!({ "title": (["Add area", "Add perimeter"][n]), "files": ["shapes.py"], "finishes": n == 1, "testable": true }).to_string()),
        (Kind::Test, 0) => test_of("area", 9),
        (Kind::Test, _) => test_of("perimeter", 12),
        (Kind::Code, 0) => code("def area(side):\n    return side * side\n"),
        (Kind::Code, _) => code("def perimeter(side):\n    return 4 * side\n"),
        _ => text("{}"),
    }
    });
    site.start(&server, &[])
        .exits(0)
        .says("by a second reading")
        .says("Dropped from the plan");
    assert_eq!(
        site.git(&["log", "--format=%s", "HEAD..ralph/shapes"]),
        "Add perimeter\nAdd area\n"
    );
    assert!(
        site.committed("shapes.py").contains("def area")
            && site.committed("tests/test_shapes.py").contains("12")
    );
    assert!(
        server.calls(Kind::Code)[1]
            .prompt
            .contains("Sides are numbers")
            && site.read(site.field("plan_file")).contains("## Strategy")
    );
}

#[test]
fn work_that_no_check_shows_ends_unverified() {
    let site = Site::with(&[(
        "intent.md",
        "Write `greet.sh`, which greets its argument.\n",
    )]);
    site.start(&Server::always(code(GREETER)), &[])
        .exits(5)
        .says("0 verified, 1 for you to check");
    assert_eq!(site.committed("greet.sh"), GREETER);
}

#[test]
fn a_test_that_cannot_fail_proves_nothing() {
    let site = Site::with(&[
        (
            "intent.md",
            "Give `shapes.py` a function for the area of a square.\n",
        ),
        ("shapes.py", "def side():\n    return 3\n"),
    ]);
    let vacuous = "import unittest\nimport shapes\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.assertIsNotNone(shapes)\n";
    let server = Server::new(|call| {
        if call.kind == Kind::Test {
            code(vacuous)
        } else {
            code("def area(s):\n    return s * s\n")
        }
    });
    site.start(&server, &[])
        .exits(5)
        .says("pass without the change too");
}

#[test]
fn a_repair_sees_the_failed_candidate_and_its_error() {
    let site = calculator();
    let server = Server::coding(vec![
        code("def double(n):\n    return n * tow\n"),
        code(DOUBLER),
    ]);
    site.start(&server, &[]).exits(0);
    let repair = &server.calls(Kind::Code)[1].prompt;
    assert!(
        repair.contains("n * tow") && repair.contains("NameError"),
        "{repair}"
    );
    assert_eq!(site.committed("calc.py"), format!("{CALC}\n\n{DOUBLER}"));
}

#[test]
fn work_that_a_side_effect_did_needs_no_step() {
    let (intent, _) = scripts(2);
    let site = Site::with(&[("intent.md", &intent)]);
    site.start(
        &Server::coding(vec![files(&[("s1.sh", "echo 1\n"), ("s2.sh", "echo 2\n")])]),
        &[],
    )
    .exits(0)
    .says("2 verified");
    assert_eq!(
        (site.commit_count(), site.status()["iteration"].as_u64()),
        (1, Some(1))
    );
}

#[test]
fn a_stalled_step_is_set_aside_and_the_others_are_done() {
    let (intent, write) = scripts(2);
    let site = Site::with(&[("intent.md", &intent)]);
    let server = Server::new(move |call| {
        if call.prompt.contains("complete `s2.sh`") {
            write(call)
        } else {
            code("echo no\n")
        }
    });
    site.start(&server, &[])
        .exits(1)
        .says("1 verified, 1 failing");
}

#[test]
fn the_best_partial_attempt_is_committed() {
    let intent = format!("{GREET}\n```\n$ bash greet.sh\nHello, world!\n```\n");
    let site = Site::with(&[("intent.md", &intent)]);
    site.try_once(&Server::always(code(GREETER)))
        .exits(3)
        .says("In part");
    assert_eq!(site.committed("greet.sh"), GREETER);
}

#[test]
fn both_limits_stop_a_run_and_resume_grants_fresh_ones() {
    let (intent, write) = scripts(3);
    let (site, server) = (Site::with(&[("intent.md", &intent)]), Server::new(write));
    site.try_once(&server).exits(3).says("only 1 iterations");
    assert_eq!(
        (site.field("status").as_str(), site.commit_count()),
        ("limit", 1)
    );
    site.start(
        &Server::always(Answer::Stalled("Let me".into())),
        &["--max-time", "1s"],
    )
    .exits(3);
    site.ralph(&["resume", "--server", &server.url, "--max-iterations", "2"])
        .exits(0);
    site.ralph(&["resume"]).exits(2).says("no unfinished run");
}

#[test]
fn failing_tests_that_the_intent_asks_to_fix_count_as_examples() {
    let site = Site::with(&[
        ("intent.md", "Fix the failing test.\n"),
        ("calc.py", "def half(n):\n    return n\n"),
        ("test_calc.py", CALC_TESTS),
    ]);
    let server = Server::coding(vec![code(CALC)]);
    site.start(&server, &[]).exits(0).says("by your test");
    assert!(server.calls(Kind::Code)[0].prompt.contains("half(8), 4"));
}

#[test]
fn the_spec_review_reopens_work_only_with_true_quotes() {
    let intent = GREET.replace(
        "greets NAME.",
        "greets NAME. With no name it exits with status 3.",
    );
    let review = |quote: &str| json!({ "follows_intent": false, "differences": [{ "file": "greet.sh", "intent_says": quote, "code_says": "echo \"Hello, $1!\"", "problem": "no status 3" }] });
    for (quote, commits) in [
        ("it exits with status 3", 2),
        ("words that nobody wrote", 1),
    ] {
        let site = Site::with(&[("intent.md", &intent)]);
        let server = Server::new(move |call| match (call.kind, call.number) {
            (Kind::Code, 0) => code(GREETER),
            (Kind::Code, _) => code(&format!("[ -n \"$1\" ] || exit 3\n{GREETER}")),
            _ => text(&review(quote).to_string()),
        });
        site.start(&server, &[]).exits(5);
        assert_eq!(site.commit_count(), commits);
        assert!(server.calls(Kind::Review).len() <= 2);
    }
}

#[test]
fn chatter_after_the_answer_is_not_waited_for() {
    let site = Site::with(&[("intent.md", GREET)]);
    let endless: String = (0..3000).map(|n| format!("and{n} ")).collect();
    let server = Server::coding(vec![Answer::Cut(format!(
        "```bash\n{GREETER}```\n{endless}"
    ))]);
    site.start(&server, &[]).exits(0);
    assert_eq!(server.calls(Kind::Code).len(), 1);
}

#[test]
fn piped_output_is_plain_and_model_text_stays_text() {
    let site = Site::with(&[("intent.md", &GREET.replace("# Greet", "# Greet \u{1b}[31m"))]);
    let outcome = site
        .try_once(&Server::always(code("printf '\\033]0;title\\007'\n")))
        .exits(3);
    assert!(
        ![
            outcome.text,
            site.ralph(&["logs", "--full"]).text,
            site.ralph(&["status"]).text
        ]
        .concat()
        .contains(['\u{1b}', '\u{7}'])
    );
}

#[test]
fn a_conversation_that_fails_four_times_gives_way_to_a_fresh_one() {
    let site = calculator();
    site.start(
        &Server::new(|call| {
            code(&format!(
                "def double(n):\n    return n * tow{}\n",
                call.number
            ))
        }),
        &["--max-iterations", "3"],
    )
    .exits(3);
    let attempts = site.events("attempt");
    assert_eq!(
        (
            attempts.len(),
            attempts
                .iter()
                .filter(|attempt| attempt["approach"] == "repair")
                .count()
        ),
        (12, 9)
    );
}

#[test]
fn the_live_view_names_the_error_at_the_end_of_a_stack_trace() {
    let site = Site::with(&[("intent.md", DOUBLE)]);
    let failing = "def half(n):\n    return n // 0\n\ndef double(n):\n    return half(n)\n";
    let outcome = site.try_once(&Server::coding(vec![code(failing), code(DOUBLER)]));
    outcome.exits(0).says("ZeroDivisionError");
}
