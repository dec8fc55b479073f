//! The loop from an intent to its commits: how a run goes on, and how it ends.

use serde_json::json;

use crate::support::*;

#[test]
fn a_right_answer_finishes_the_run_with_no_plan() {
    let site = greeting_project();
    let server = greeter();
    site.start(&server, &[])
        .exits(0)
        .says("done: 1 verified")
        .says("ralph merge");
    assert_eq!(site.committed("greet.sh"), GREETER);
    assert_eq!(site.commit_count(), 1);
    assert!(
        site.git(&["log", "-1", "ralph/greet"])
            .contains("$ bash greet.sh Adalovelace")
    );
    assert!(server.requests(Purpose::Plan).is_empty());
    assert!(server.requests(Purpose::Step).is_empty());
    let asked = server.all_requests().len();
    site.start(&server, &[]).exits(0).says("already done");
    assert_eq!(server.all_requests().len(), asked);
}

#[test]
fn the_checkout_is_untouched_until_a_merge() {
    let site = greeting_project();
    site.write("draft.txt", "mine");
    let before = (
        site.git(&["rev-parse", "HEAD"]),
        site.git(&["status", "--porcelain", "--ignored"]),
    );
    site.start(&greeter(), &[])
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
    let site = greeting_project();
    let server = Server::coding_by(|request| {
        submit_greet(&format!("echo Hi $1 # {}\n", request.number.min(3)))
    });
    let outcome = site
        .start(&server, &[])
        .exits(1)
        .says("stuck: 0 verified, 1 failing")
        .says("Expected")
        .says("the example may be wrong");
    outcome.says("ralph resume");
    assert!(
        server.requests(Purpose::Code).len() >= 10,
        "{}",
        site.ralph(&["logs"]).text
    );
    assert_eq!(site.commit_count(), 0, "{}", site.ralph(&["logs"]).text);
    assert!(
        site.read(site.status()["handover"]["best_attempt"].as_str().unwrap())
            .contains("+echo Hi")
    );
}

#[test]
fn a_claim_of_being_done_counts_for_nothing() {
    let site = greeting_project();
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

/// A file that tests one function of `shapes.py` on the sides 3 and 0.
fn test_of(name: &str, result: u32) -> String {
    unit_test(
        &format!("from shapes import {name}"),
        name,
        &[&format!("{name}(3), {result}"), &format!("{name}(0), 0")],
    )
}

#[test]
fn prose_alone_goes_through_a_plan_and_several_commits() {
    let site = Site::with(&[("intent.md", PROSE)]);
    let plan = json!({
        "files": [{ "path": "shapes.py", "job": "geometry" }, { "path": "extra.py" }],
        "decisions": ["Sides are numbers"],
        "strategy": ["area", "perimeter"],
    });
    let steps = [
        json!({ "title": "Add area", "files": ["shapes.py"], "finishes": false, "testable": true }),
        json!({ "title": "Add perimeter", "files": ["shapes.py"], "finishes": true, "testable": true }),
    ];
    let area = "def area(side):\n    return side * side\n";
    let both = format!("{area}\n\ndef perimeter(side):\n    return 4 * side\n");
    let turns = [
        in_one_reply([
            write("shapes.py", area),
            write("tests/test_area.py", &test_of("area", 9)),
            submit_saying("Add area"),
        ]),
        in_one_reply([
            write("shapes.py", &both),
            write("tests/test_perimeter.py", &test_of("perimeter", 12)),
            submit_saying("Add perimeter"),
        ]),
    ];
    let server = Server::new(move |request| match request.purpose {
        Purpose::Plan => text(&plan.to_string()),
        Purpose::Step => text(&steps[request.number].to_string()),
        Purpose::Code => request.next_of(&turns),
        Purpose::Test => code_block(&test_of("perimeter", 12)),
        _ => useless_reply(),
    });
    site.start(&server, &[])
        .exits(0)
        .says("by a second reading")
        .says("Dropped from the plan");
    assert_eq!(
        site.git(&["log", "--format=%s", "HEAD..ralph/shapes"]),
        "Add perimeter\nAdd area\n"
    );
    assert!(site.committed("shapes.py").contains("def area"));
    assert!(site.committed("tests/test_perimeter.py").contains("12"));
    assert!(
        server.requests(Purpose::Code)[1]
            .prompt
            .contains("Sides are numbers")
    );
    assert!(site.read(site.field("plan_file")).contains("## Strategy"));
}

#[test]
fn work_that_no_check_shows_ends_unverified() {
    let site = Site::with(&[(
        "intent.md",
        "Write `greet.sh`, which greets its argument.\n",
    )]);
    site.start(&greeter(), &[])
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
    let source = "def side():\n    return 3\n\n\ndef area(s):\n    return s * s\n";
    let work = submit_files(&[("shapes.py", source), ("test_shapes.py", vacuous)]);
    let server = Server::coding_and_checking(vec![work], code_block(vacuous));
    site.start(&server, &[])
        .exits(5)
        .says("pass without the change too");
}

#[test]
fn a_repair_sees_the_failed_candidate_and_its_error() {
    let site = calculator();
    let server = Server::coding(vec![
        submit_calc_with("def double(n):\n    return n * tow\n"),
        submit_calc_with(DOUBLER),
    ]);
    site.start(&server, &[]).exits(0);
    let repair = &server.requests(Purpose::Code)[1].prompt;
    assert!(repair.contains("n * tow"), "{repair}");
    assert!(repair.contains("NameError"), "{repair}");
    assert_eq!(site.committed("calc.py"), calc_with(DOUBLER));
}

#[test]
fn work_that_a_side_effect_did_needs_no_step() {
    let site = scripts_project(2);
    site.start(
        &Server::coding(vec![submit_files(&[
            ("s1.sh", "echo 1\n"),
            ("s2.sh", "echo 2\n"),
        ])]),
        &[],
    )
    .exits(0)
    .says("2 verified");
    assert_eq!(site.commit_count(), 1);
    assert_eq!(site.status()["iteration"].as_u64(), Some(1));
}

#[test]
fn a_stalled_step_is_set_aside_and_the_others_are_done() {
    let site = scripts_project(2);
    let server = Server::coding_by(|request| {
        if request.prompt.contains("Now: `s2.sh`") {
            submit_wanted_script(request)
        } else {
            submit_file("s1.sh", "echo no\n")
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
    site.try_once(&greeter()).exits(3).says("In part");
    assert_eq!(site.committed("greet.sh"), GREETER);
}

#[test]
fn both_limits_stop_a_run_and_resume_grants_fresh_ones() {
    let site = scripts_project(3);
    let server = script_writer();
    site.try_once(&server).exits(3).says("only 1 iterations");
    assert_eq!(site.field("status"), "limit");
    assert_eq!(site.commit_count(), 1);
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
    let server = writer_of("calc.py", CALC);
    site.start(&server, &[]).exits(0).says("by your test");
    assert!(
        server.requests(Purpose::Code)[0]
            .prompt
            .contains("half(8), 4")
    );
}

#[test]
fn the_spec_review_reopens_work_only_with_true_quotes() {
    let intent = GREET.replace(
        "greets NAME.",
        "greets NAME. With no name it exits with status 3.",
    );
    let review = |quote: &str| json!({ "follows_intent": false, "differences": [{ "file": "greet.sh", "intent_says": quote, "code_says": "echo \"Hello, $1!\"", "problem": "no status 3" }] });
    for (quote, commits, reviews) in [
        ("it exits with status 3", 2, 1),
        ("words that nobody wrote", 1, 1),
    ] {
        let site = Site::with(&[("intent.md", &intent)]);
        let server = Server::new(move |request| match (request.purpose, request.number) {
            (Purpose::Code, 0) => submit_greet(GREETER),
            (Purpose::Code, _) => submit_greet(&format!("[ -n \"$1\" ] || exit 3\n{GREETER}")),
            _ => text(&review(quote).to_string()),
        });
        site.start(&server, &[]).exits(5);
        assert_eq!(site.commit_count(), commits);
        assert_eq!(server.requests(Purpose::Review).len(), reviews);
    }
}

#[test]
fn piped_output_is_plain_and_model_text_stays_text() {
    let site = Site::with(&[("intent.md", &GREET.replace("# Greet", "# Greet \u{1b}[31m"))]);
    let outcome = site
        .try_once(&writer_of("greet.sh", "printf '\\033]0;title\\007'\n"))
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
fn the_live_view_names_the_error_at_the_end_of_a_stack_trace() {
    let site = Site::with(&[("intent.md", DOUBLE)]);
    let failing = "def half(n):\n    return n // 0\n\ndef double(n):\n    return half(n)\n";
    let outcome = site.try_once(&Server::coding(vec![
        submit_file("calc.py", failing),
        submit_file("calc.py", DOUBLER),
    ]));
    outcome.exits(0).says("ZeroDivisionError");
}

#[test]
fn a_fresh_conversation_begins_after_eight_rejections() {
    let server =
        Server::coding_by(|request| submit_greet(&format!("echo Hi {}\n", request.number)));
    greeting_project()
        .start(&server, &["--max-iterations", "2"])
        .exits(3);
    let turns: Vec<usize> = server
        .requests(Purpose::Code)
        .iter()
        .map(Request::turn)
        .collect();
    assert_eq!(turns[..9], [0, 1, 2, 3, 4, 5, 6, 7, 0]);
}
