//! "Verified" takes two readings that agree. A disagreement is settled, or shown.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use crate::support::*;

const TRIPLE: &str = "`calc.py` has `triple(n)`, which gives three times `n`.";
const RIGHT: &str = "def triple(n):\n    return n * 3\n";
const ALSO_RIGHT: &str = "def triple(n):\n    return n + n + n\n";
const LOSES_THE_SIGN: &str = "def triple(n):\n    return abs(n * 3)\n";
const FOR_THE_CODE: &str = "the program is right";
const FOR_THE_CHECK: &str = "the program is wrong";
const SQUARE: &str = "def square(n):\n    return n * n\n";

fn project(intent: &str) -> Site {
    Site::with(&[
        ("intent.md", intent),
        ("calc.py", CALC),
        ("test_calc.py", CALC_TESTS),
    ])
}

/// A file with a case for each row: its comment, and the two things that it asserts to be equal.
fn checks_file(rows: &[(&str, &str)]) -> String {
    let case = |(at, (comment, pair)): (usize, &(&str, &str))| {
        format!("    # {comment}\n    def test_{at}(self):\n        self.assertEqual({pair})\n\n")
    };
    let cases: String = rows.iter().enumerate().map(case).collect();
    format!("import unittest\nfrom calc import *\n\n\nclass T(unittest.TestCase):\n{cases}")
}

fn both_signs() -> Answer {
    code_block(&checks_file(&[
        ("covers: 1", "triple(2), 6"),
        ("covers: 1", "triple(-5), -15"),
    ]))
}

/// One turn that writes `source` and a test of it, and submits.
fn submit_triple(source: &str) -> Answer {
    in_one_reply([
        write("calc.py", &calc_with(source)),
        write(
            "test_own.py",
            &unit_test("from calc import *", "own", &["triple(2), 6"]),
        ),
        submit_saying("Add triple to the calculator"),
    ])
}

/// A model in three roles. As the coder, it begins each conversation with the next of `coders`, and then only objects.
/// As the second reader, it gives `readings` in turn. As the arbiter, it gives `ruling`.
fn team(coders: Vec<Answer>, readings: Vec<Answer>, ruling: &'static str) -> Server {
    let begun = AtomicUsize::new(0);
    Server::new(move |request| match request.purpose {
        Purpose::Code if request.turn() == 0 => {
            coders[begun.fetch_add(1, SeqCst).min(coders.len() - 1)].clone()
        }
        Purpose::Code => submit_saying("The check is wrong"),
        Purpose::Test => request.next_of(&readings),
        Purpose::Review if request.prompt.contains("Two answers") => {
            text(&json!({ "verdict": ruling }).to_string())
        }
        Purpose::Review => text(r#"{"follows_intent": true, "differences": []}"#),
        _ => useless_reply(),
    })
}

/// The first request of each conversation on the code.
fn conversations(server: &Server) -> Vec<Request> {
    let mut requests = server.requests(Purpose::Code);
    requests.retain(|request| request.turn() == 0);
    requests
}

#[test]
fn the_coders_own_tests_alone_verify_nothing() {
    let site = project(TRIPLE);
    site.start(
        &team(
            vec![submit_triple(RIGHT)],
            vec![text("I cannot say.")],
            FOR_THE_CHECK,
        ),
        &[],
    )
    .exits(5)
    .says("the second reading gave no check");
    assert_eq!(site.commit_count(), 1);
}

#[test]
fn a_fresh_candidate_that_is_submitted_again_unchanged_is_not_checked_again() {
    let site = project(TRIPLE);
    let coders = vec![
        submit_triple(LOSES_THE_SIGN),
        submit_triple("def triple(n:\n"),
        submit_triple(RIGHT),
    ];
    let server = team(coders, vec![both_signs()], FOR_THE_CHECK);
    site.start(&server, &[])
        .exits(0)
        .says("was not checked again");
    assert!(server.has_seen("These same files were submitted before"));
}

#[test]
fn a_small_fix_takes_three_requests_that_begin_alike_and_its_summary_is_the_message() {
    let site = project(TRIPLE);
    let server = team(
        vec![submit_triple(RIGHT)],
        vec![both_signs()],
        FOR_THE_CHECK,
    );
    site.start(&server, &[])
        .exits(0)
        .says("by a second reading; caught 2 of 2 mutations");
    let requests = server.all_requests();
    assert_eq!(
        Vec::from_iter(requests.iter().map(|request| request.purpose)),
        [Purpose::Code, Purpose::Test, Purpose::Review]
    );
    assert!(
        requests
            .iter()
            .all(|request| request.prompt.starts_with(TRIPLE)
                && request.body["tools"] == requests[0].body["tools"])
    );
    assert_eq!(
        site.git(&["log", "-1", "--format=%s", &site.field("branch")]),
        "Add triple to the calculator\n"
    );
    assert_eq!(site.changed_files(), "calc.py\ntest_own.py\n");
}

#[test]
fn a_sentence_that_is_neither_covered_nor_set_aside_is_put_once_more() {
    let first = code_block(&(checks_file(&[("covers: 1", "triple(2), 6")]) + "# set aside: 3\n"));
    let second = code_block(&checks_file(&[("covers: 2", "triple(-5), -15")]));
    let intent = format!("{TRIPLE} Das Vorzeichen bleibt. ありがとう！");

    let site = project(&intent);
    let server = team(
        vec![submit_triple(RIGHT)],
        vec![first.clone(), second],
        FOR_THE_CHECK,
    );
    site.start(&server, &[]).exits(0);
    assert!(
        server.requests(Purpose::Test)[1]
            .last_message()
            .contains("2. Das Vorzeichen bleibt.")
    );
    assert_eq!(
        site.status()["requirements"][0]["clauses"],
        json!([
            { "text": TRIPLE, "check": "second reading: test_0_1" },
            { "text": "Das Vorzeichen bleibt.", "check": "second reading: test_0_2" },
            { "text": "ありがとう！", "check": null, "set_aside": true },
        ])
    );

    let server = team(vec![submit_triple(RIGHT)], vec![first], FOR_THE_CHECK);
    project(&intent)
        .start(&server, &[])
        .exits(5)
        .says("no check covers \"Das Vorzeichen bleibt.\"");
    assert_eq!(server.requests(Purpose::Test).len(), 2);
}

#[test]
fn a_reader_that_sets_everything_aside_verifies_nothing() {
    project(&format!("{TRIPLE} Thanks!"))
        .start(
            &team(
                vec![submit_triple(RIGHT)],
                vec![text("set aside: 1, 2")],
                FOR_THE_CHECK,
            ),
            &[],
        )
        .exits(5)
        .says("found nothing in it to check");
}

#[test]
fn a_second_try_replaces_a_broken_first_and_the_sample_has_the_real_import() {
    let body =
        "test('adds', () => { assert.equal(sum(2, 3), 5); assert.equal(sum(-2, 3), 1); });\n";
    let right = format!(
        "import test from 'node:test';\nimport assert from 'node:assert';\nimport {{ sum }} from '../sum.js';\n{body}"
    );
    let broken = format!("const test = require('node:test');\n{body}");
    let coder = in_one_reply([
        write(
            "sum.js",
            "export function sum(a, b) {\n  return a + b;\n}\n",
        ),
        write("tests/own.test.js", &right),
    ]);
    let server = team(
        vec![coder],
        vec![code_block(&broken), code_block(&right)],
        FOR_THE_CHECK,
    );
    Site::with(&[
        ("intent.md", "`sum.js` exports `sum(a, b)`, which adds."),
        ("package.json", r#"{"type": "module"}"#),
    ])
    .start(&server, &[])
    .exits(0);
    let prompt = &server.requests(Purpose::Test)[0].prompt;
    assert!(
        prompt.contains("import { sum } from '../sum.js';"),
        "{prompt}"
    );
    assert!(!prompt.contains("require("), "{prompt}");
}

#[test]
fn a_cut_reading_keeps_its_whole_cases() {
    let whole = checks_file(&[
        ("covers: 1", "triple(2), 6"),
        ("covers: 1", "triple(-5), -15"),
        ("covers: 1", "triple(7), 21"),
    ]);
    let cut = Answer::Cut(format!(
        "```python\n{}",
        whole.trim_end().trim_end_matches("1)")
    ));
    for (source, exit) in [(RIGHT, 0), (LOSES_THE_SIGN, 5)] {
        let server = team(
            vec![submit_triple(source)],
            vec![cut.clone()],
            FOR_THE_CHECK,
        );
        project(TRIPLE).start(&server, &[]).exits(exit);
        assert_eq!(server.requests(Purpose::Test).len(), 1);
    }
}

#[test]
fn a_name_that_the_code_lacks_is_the_codes_fault() {
    let reading = code_block(&checks_file(&[
        ("covers: 1", "triple(2), 6"),
        ("covers: 1", "square(3), 9"),
    ]));
    project("Add `triple(n)` and `square(n)` to `calc.py`.")
        .start(
            &team(vec![submit_triple(RIGHT)], vec![reading], FOR_THE_CHECK),
            &[],
        )
        .exits(5)
        .says("a second reading disagrees")
        .says("'square' is not defined");
}

#[test]
fn a_fresh_candidate_is_told_the_input_and_no_answer_and_wins() {
    let site = project(TRIPLE);
    let server = team(
        vec![submit_triple(LOSES_THE_SIGN), submit_triple(RIGHT)],
        vec![both_signs()],
        FOR_THE_CHECK,
    );
    site.start(&server, &[]).exits(0);
    assert!(!site.committed("calc.py").contains("abs"));
    assert_eq!(site.commit_count(), 1);
    let fresh = &conversations(&server)[1].prompt;
    assert!(fresh.contains("triple(-5)"), "{fresh}");
    assert!(!fresh.contains("15"), "{fresh}");
    assert!(!fresh.contains("abs"), "{fresh}");
}

#[test]
fn a_fresh_candidate_that_wins_keeps_the_tests_and_the_subject_of_the_first() {
    let site = project(TRIPLE);
    let other_test = unit_test("from calc import *", "other", &["triple(0), 0"]);
    let fresh = in_one_reply([
        write("calc.py", &calc_with(RIGHT)),
        write("test_other.py", &other_test),
        submit_saying("Here is my answer to the dispute"),
    ]);
    let server = team(
        vec![submit_triple(LOSES_THE_SIGN), fresh],
        vec![both_signs()],
        FOR_THE_CHECK,
    );
    site.start(&server, &[]).exits(0);
    assert_eq!(
        site.changed_files(),
        "calc.py\ntest_other.py\ntest_own.py\n"
    );
    assert_eq!(
        site.git(&["log", "-1", "--format=%s", &site.field("branch")]),
        "Add triple to the calculator\n"
    );
}

#[test]
fn parallel_says_how_many_fresh_candidates_are_written_at_once() {
    // No fresh conversation is answered until three have begun.
    let meeting = std::sync::Barrier::new(3);
    let server = Server::new(move |request| match request.purpose {
        Purpose::Code if request.prompt.contains("Programmers disagree") => {
            meeting.wait();
            submit_triple(RIGHT)
        }
        Purpose::Code => submit_triple(LOSES_THE_SIGN),
        _ => both_signs(),
    });
    project(TRIPLE)
        .start(&server, &["--parallel", "3", "--max-time", "2m"])
        .exits(0);
}

#[test]
fn a_check_is_outvoted_only_by_two_different_candidates_and_the_arbiter() {
    let mistaken = code_block(&checks_file(&[
        ("covers: 1", "triple(2), 6"),
        ("covers: 1", "triple(-5), 15"),
    ]));
    for (second, ruling, exit) in [
        (ALSO_RIGHT, FOR_THE_CODE, 0),
        (ALSO_RIGHT, FOR_THE_CHECK, 5),
        (ALSO_RIGHT, "the text does not say", 5),
        (RIGHT, FOR_THE_CODE, 5),
    ] {
        let site = project(TRIPLE);
        let server = team(
            vec![submit_triple(RIGHT), submit_triple(second)],
            vec![mistaken.clone()],
            ruling,
        );
        let outcome = site.start(&server, &[]).exits(exit);
        assert!(site.committed("calc.py").contains("n * 3"));
        if exit == 0 {
            outcome.says("1 check of the reading outvoted");
            site.ralph(&["report", "--markdown"])
                .says("outvoted this check")
                .says("-15 != 15");
        } else {
            outcome
                .says("triple(-5)")
                .says("the code gives  -15")
                .says("The model objects to this check: The check is wrong");
            assert_eq!(conversations(&server).len(), 4);
        }
    }
}

#[test]
fn the_rest_of_an_outvoted_case_must_still_pass() {
    let reading = code_block(&unit_test(
        "from calc import *",
        "it",
        &["triple(2), 7", "triple(-5), -15"],
    ));
    let other = "def triple(n):\n    return n * 3 if n > 0 else 0\n";
    project(TRIPLE)
        .start(
            &team(
                vec![submit_triple(LOSES_THE_SIGN), submit_triple(other)],
                vec![reading],
                FOR_THE_CODE,
            ),
            &[],
        )
        .exits(5)
        .says("outvote a check")
        .says("the check wants -15");
}

const TWO_REQUIREMENTS: &str =
    "## Requirements\n\n- `triple(n)` in `calc.py` triples.\n- `square(n)` squares.\n";

#[test]
fn one_reading_serves_all_the_requirements_that_a_step_has_met() {
    let site = project(TWO_REQUIREMENTS);
    let reading = code_block(&checks_file(&[
        ("covers: 1", "triple(5), 15"),
        ("covers: 2", "square(4), 16"),
    ]));
    let server = team(
        vec![submit_triple(&format!("{RIGHT}\n\n{SQUARE}"))],
        vec![reading],
        FOR_THE_CHECK,
    );
    site.start(&server, &[]).exits(0).says("2 verified");
    assert_eq!(server.all_requests().len(), 3);
    assert_eq!(site.commit_count(), 1);
}

#[test]
fn a_requirement_that_only_seemed_met_goes_back_to_the_coder() {
    let site = project(TWO_REQUIREMENTS);
    let readings = vec![
        code_block(&checks_file(&[
            ("covers: 1", "triple(5), 15"),
            ("covers: 2", "square(4), 16"),
        ])),
        code_block(&checks_file(&[("covers: 1", "square(4), 16")])),
    ];
    let half_done = submit_triple(&format!("{RIGHT}\n\n{}", SQUARE.replace('*', "+")));
    let server = team(
        vec![half_done, submit_triple(&format!("{RIGHT}\n\n{SQUARE}"))],
        readings,
        FOR_THE_CHECK,
    );
    site.start(&server, &[]).exits(0).says("2 verified");
    assert_eq!(site.commit_count(), 2);
    assert!(!server.has_seen("disagree"));
}

#[test]
fn a_text_that_was_cut_by_length_is_one_step_and_one_reading() {
    let story = format!(
        "## Story\n\n{}.\n\n",
        "Once upon a time ".repeat(160).trim()
    );
    let site = project(&format!("# Triple\n\n## Task\n\n{TRIPLE}\n\n{story}"));
    let reading =
        code_block(&(checks_file(&[("covers: 1", "triple(5), 15")]) + "# set aside: 2-9\n"));
    let server = team(vec![submit_triple(RIGHT)], vec![reading], FOR_THE_CHECK);
    site.start(&server, &[])
        .exits(0)
        .says("it asks for nothing of its own");
    assert_eq!(server.requests(Purpose::Code).len(), 1);
    assert_eq!(server.requests(Purpose::Test).len(), 1);
}

#[test]
fn a_later_step_that_breaks_a_reading_opens_its_requirement_again() {
    let site = project(TWO_REQUIREMENTS);
    let coders = vec![
        submit_triple(RIGHT),
        submit_triple(&format!("{LOSES_THE_SIGN}\n\n{SQUARE}")),
        submit_triple(&format!("{RIGHT}\n\n{SQUARE}")),
    ];
    let server = team(
        coders,
        vec![
            both_signs(),
            code_block(&checks_file(&[("covers: 1", "square(4), 16")])),
        ],
        FOR_THE_CHECK,
    );
    site.start(&server, &[]).exits(0);
    assert!(!site.committed("calc.py").contains("abs"));
    assert_eq!(server.requests(Purpose::Test).len(), 2);
}

#[test]
fn revise_asks_the_model_before_any_check_and_proves_nothing_twice() {
    let site = project(TRIPLE);
    site.start(
        &team(
            vec![submit_triple(RIGHT)],
            vec![both_signs()],
            FOR_THE_CHECK,
        ),
        &[],
    )
    .exits(0);
    let earlier = site.ralph(&["logs", "--json"]).stdout.len();
    let reading = code_block(&checks_file(&[(
        "covers: 1",
        "open('NOTES.md').read(), 'Triples.\\n'",
    )]));
    let server = team(
        vec![write("NOTES.md", "Triples.\n")],
        vec![reading],
        FOR_THE_CHECK,
    );
    site.ralph(&[
        "revise",
        "Write `Triples.` in `NOTES.md`.",
        "--server",
        &server.url,
    ])
    .exits(0)
    .says("2 verified");
    let log = site.ralph(&["logs", "--json"]).stdout.split_off(earlier);
    assert!(log.find(r#""event":"prompt""#) < log.find(r#""event":"check""#));
    assert!(!log.contains("on a mutant"), "{log}");
    assert_eq!(server.requests(Purpose::Test).len(), 1);
    assert_eq!(site.changed_files(), "NOTES.md\ncalc.py\ntest_own.py\n");
}

#[test]
fn a_reading_lapses_with_its_background_and_is_made_again_with_no_coding() {
    let intent = format!("# Calc\n\n## Requirements\n\n- {TRIPLE}\n");
    let site = project(&intent);
    site.start(
        &team(
            vec![submit_triple(RIGHT)],
            vec![both_signs()],
            FOR_THE_CHECK,
        ),
        &[],
    )
    .exits(0);
    site.write(
        "intent.md",
        format!("{intent}\n## Glossary\n\nA number is an integer.\n"),
    );
    let server = team(vec![submit()], vec![text("I cannot say.")], FOR_THE_CHECK);
    site.start(&server, &[]).exits(5);
    assert!(server.requests(Purpose::Code).is_empty());
}

#[test]
fn feedback_may_overrule_a_requirement() {
    let site = project(TRIPLE);
    site.start(
        &team(
            vec![submit_triple(RIGHT)],
            vec![both_signs()],
            FOR_THE_CHECK,
        ),
        &[],
    )
    .exits(0);
    let readings = vec![
        code_block(&checks_file(&[("covers: 1", "triple(-5), 15")])),
        text("set aside: 1"),
    ];
    let server = team(vec![submit_triple(LOSES_THE_SIGN)], readings, FOR_THE_CHECK);
    site.ralph(&[
        "revise",
        "`triple` must drop the sign.",
        "--server",
        &server.url,
    ])
    .exits(0)
    .says("overruled by later feedback");
    assert!(site.committed("calc.py").contains("abs"));
    assert_eq!(conversations(&server).len(), 1);
}

#[test]
fn a_queues_spare_time_goes_to_a_disagreement() {
    let mut coders = vec![submit_triple(LOSES_THE_SIGN); 4];
    coders.extend([submit(), submit_triple(RIGHT)]);
    for (flags, exit) in [(&[][..], 1), (&["--max-time", "1h"][..], 0)] {
        let site = project(TRIPLE);
        let server = team(coders.clone(), vec![both_signs()], FOR_THE_CHECK);
        site.ralph(&["queue", "add", "intent.md"]).exits(0);
        site.ralph(&[&["queue", "start", "--server", &server.url], flags].concat())
            .exits(exit);
        assert_eq!(site.committed("calc.py").contains("abs"), exit == 1);
        assert_eq!(server.requests(Purpose::Test).len(), 1);
    }
}

#[test]
fn a_queues_spare_time_does_not_overrule_the_users_acceptance() {
    let mut coders = vec![submit_triple(LOSES_THE_SIGN); 4];
    coders.extend([submit(), submit_triple(RIGHT)]);
    let site = project(TRIPLE);
    let server = team(coders, vec![both_signs()], FOR_THE_CHECK);
    site.start(&server, &[]).exits(5);
    site.ralph(&["accept"]).exits(0);
    let idle = idler();
    site.ralph(&["revise", "Be kind.", "--server", &idle.url])
        .exits(5);
    site.ralph(&["queue", "add", "intent.md"]).exits(0);
    site.ralph(&[
        "queue",
        "start",
        "--server",
        &server.url,
        "--max-time",
        "1h",
    ]);
    assert_eq!(site.status()["requirements"][0]["verdict"], "accepted");
    assert!(site.committed("calc.py").contains("abs"));
}

#[test]
fn a_test_that_the_coder_cannot_mend_is_left_out_on_the_record() {
    let own = checks_file(&[("right", "triple(2), 6"), ("wrong", "triple(2), 7")]);
    let coder = in_one_reply([
        write("calc.py", &calc_with(RIGHT)),
        write("test_own.py", &own),
    ]);
    let site = project(TRIPLE);
    site.start(&team(vec![coder], vec![both_signs()], FOR_THE_CHECK), &[])
        .exits(0)
        .says("was left out: test_own.py: test_1");
    let kept = site.committed("test_own.py");
    assert!(kept.contains("test_0"));
    assert!(!kept.contains("test_1"));
}

#[test]
fn a_pattern_or_a_passing_mention_is_no_file_to_write() {
    let intent = "Each `use*.py` prints 10, as `legacy.py` once did.\n\n```\n$ cat use*.py\nprint(10)\n```\n";
    let site = Site::with(&[("intent.md", intent), ("use1.py", "print(8)\n")]);
    let server = team(
        vec![edit("use1.py", "8", "10")],
        vec![submit()],
        FOR_THE_CHECK,
    );
    site.start(&server, &[]).exits(0);
    assert_eq!(site.changed_files(), "use1.py\n");
    assert_eq!(conversations(&server).len(), 1);
}

#[test]
fn a_candidate_that_gives_an_outvoted_answer_is_not_taken() {
    let misreading = code_block(&checks_file(&[
        ("covers: 1", "triple(2), 6"),
        ("covers: 1", "triple(-5), 15"),
        ("covers: 1", "triple(-1), 3"),
    ]));
    let coders = [RIGHT, ALSO_RIGHT, LOSES_THE_SIGN].map(submit_triple);
    let begun = AtomicUsize::new(0);
    let server = Server::new(move |request| match request.purpose {
        Purpose::Code if request.turn() == 0 => coders[begun.fetch_add(1, SeqCst).min(2)].clone(),
        Purpose::Code => submit(),
        Purpose::Test => misreading.clone(),
        Purpose::Review if request.number == 0 => {
            text(&json!({ "verdict": FOR_THE_CODE }).to_string())
        }
        _ => text(r#"{"verdict": "the text does not say"}"#),
    });
    let site = project(TRIPLE);
    site.start(&server, &[])
        .exits(5)
        .says("gives an answer that was outvoted");
    assert!(site.committed("calc.py").contains(RIGHT));
}

#[test]
fn a_candidate_that_shares_the_readers_mistake_does_not_replace_code_that_the_arbiter_sides_with() {
    let mistaken = code_block(&checks_file(&[
        ("covers: 1", "triple(2), 6"),
        ("covers: 1", "triple(-5), 15"),
    ]));
    let site = project(TRIPLE);
    let coders = vec![submit_triple(RIGHT), submit_triple(LOSES_THE_SIGN)];
    let server = team(coders, vec![mistaken], FOR_THE_CODE);
    site.start(&server, &[])
        .exits(5)
        .says("a second reading disagrees with the code")
        .says("the code gives  -15");
    assert!(site.committed("calc.py").contains(RIGHT));
    assert_eq!(conversations(&server).len(), 2);
}
