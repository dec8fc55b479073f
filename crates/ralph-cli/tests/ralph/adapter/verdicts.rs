//! A model without tools earns a verdict in separate requests: the code, a test, and the second reading.

use super::*;

const TRIPLE: &str = "`triple(n)` in `calc.py` returns three times n.\n";
const TRIPLER: &str = "def triple(n):\n    return n * 3\n";
const GOOD: [&str; 2] = ["triple(2), 6", "triple(5), 15"];

fn project(intent: &str) -> Site {
    Site::with(&[
        ("intent.md", intent),
        ("calc.py", CALC),
        ("test_calc.py", CALC_TESTS),
    ])
}

fn test(name: &str, pairs: &[&str]) -> Answer {
    code_block(&unit_test("from calc import *", name, pairs))
}

/// Answers requests for code and for tests from these lists, and then repeats the last of each.
/// The first test is the model's own, and the next is the second reading.
fn model(sources: Vec<Answer>, tests: Vec<Answer>) -> Server {
    without_tools(move |request| match request.purpose {
        Purpose::Code => request.next_of(&sources),
        Purpose::Test => request.next_of(&tests),
        _ => useless_reply(),
    })
}

#[test]
fn right_code_and_a_right_test_verify_at_once() {
    let site = project(TRIPLE);
    let server = model(vec![code_block(TRIPLER)], vec![test("new", &GOOD)]);
    site.start(&server, &[])
        .exits(0)
        .says("by a second reading; caught 2 of 2 mutations");
    assert_eq!(server.requests(Purpose::Code).len(), 1);
    assert_eq!(server.requests(Purpose::Test).len(), 2);
    assert_eq!(site.commit_count(), 1);
}

#[test]
fn a_further_test_is_asked_for_when_the_checks_miss_mutations() {
    let vague = test("new", &["triple(2) > 0, True"]);
    let server = model(
        vec![code_block(TRIPLER)],
        vec![vague.clone(), vague, test("new", &GOOD)],
    );
    project(TRIPLE)
        .start(&server, &[])
        .exits(0)
        .says("caught 2 of 2");
    assert!(server.has_seen("`return n + 3`"));
}

#[test]
fn a_model_that_answers_a_disagreement_with_no_change_keeps_its_code_unverified() {
    let site = project(TRIPLE);
    let sources = vec![
        code_block("def triple(n):\n    return abs(n * 3)\n"),
        text("NO CHANGE"),
    ];
    let server = model(
        sources,
        vec![test("own", &GOOD), test("negative", &["triple(-5), -15"])],
    );
    site.start(&server, &[])
        .exits(5)
        .says("a second reading disagrees")
        .says("the check wants -15")
        .says("the code gives  15");
    let reading = &server.requests(Purpose::Test)[1].prompt;
    assert!(reading.contains("def triple(n)"), "{reading}");
    assert!(!reading.contains("abs("), "{reading}");
    assert!(!reading.contains("test_own"), "{reading}");
    assert!(!site.committed("test_calc.py").contains("negative"));
}
