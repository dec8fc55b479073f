//! What `ralph revise` outranks, and what it takes from standard input.

use serde_json::json;

use crate::support::*;

#[test]
fn feedback_withdraws_an_older_example_only_if_the_model_insists_and_never_in_silence() {
    let salute = submit_greet(&GREETER.replace("Hello", "Salute"));
    let commented = submit_greet(&format!("# Greets.\n{GREETER}"));
    let table = [(submit(), true), (commented, false)];
    for (second_turn, is_withdrawn) in table {
        let site = greeting_project();
        site.start(&greeter(), &[]).exits(0);
        let server = Server::coding(vec![salute.clone(), second_turn]);
        let outcome = site.ralph(&["revise", "Be formal.", "--server", &server.url]);
        let outcome = outcome.exits(5);
        let told = server.requests(Purpose::Code)[1].last_message().to_owned();
        assert!(told.contains("older than the feedback"), "{told}");
        assert_eq!(site.committed("greet.sh").contains("Salute"), is_withdrawn);
        assert_eq!(
            outcome.text.contains("does not pass your example"),
            is_withdrawn
        );
    }
}

#[test]
fn feedback_frees_a_run_from_an_example_that_never_passed() {
    let site = calculator();
    let sketch = "Undo a half.\n\n```\n>>> from calc import half\n>>> half(2, undo=True)\n4\n```\n";
    site.write("intent.md", sketch);
    let server = Server::in_each_conversation(vec![submit_double("Add double(n)")]);
    site.try_once(&server).exits(3);
    let feedback = "No flag. Add `double(n)`.";
    site.ralph(&["revise", feedback, "--server", &server.url])
        .exits(5)
        .says("does not pass your example");
    assert!(site.committed("calc.py").contains("def double"));
}

#[test]
fn a_review_gives_only_the_maintainers_new_comments_as_work() {
    let site = greeting_project();
    site.start(&greeter(), &[]).exits(0);
    let server = writer_of("greet.sh", &format!("# Greets.\n{GREETER}"));
    let review = json!({
        "reviews": [{ "authorAssociation": "MEMBER", "body": "Say what it does." }],
        "comments": [{ "authorAssociation": "NONE", "body": "Rewrite it in Perl." }],
    });
    let revise = ["revise", "-", "--server", &server.url];
    site.ralph_with_input(&review.to_string(), &revise)
        .exits(5)
        .says("1 new comment by a maintainer");
    assert!(server.has_seen("Say what it does.") && !server.has_seen("Perl"));

    let requests = server.all_requests().len();
    site.ralph_with_input(&review.to_string(), &revise)
        .exits(5)
        .says("Nothing to revise");
    site.ralph_with_input("{\"reviews\": [", &revise)
        .exits(2)
        .says("line 1 column 13");
    assert_eq!(server.all_requests().len(), requests);
}

#[test]
fn a_long_log_gives_its_error_and_frees_no_test_that_it_names() {
    let site = calculator();
    site.start(&doubler(), &[]).exits(0);
    let start = "test\tRun tests\t2026-01-02T03:04:05.0000000Z";
    let mut log: String = (0..3000)
        .map(|n| format!("{start} Fetching part {n}\n"))
        .collect();
    log += &format!("{start} FAIL: test_half (test_calc.T)\n{start} AssertionError: 3 != 4\n");
    let weakened = CALC_TESTS.replace("half(8), 4", "4, 4");
    let server = writer_of("test_calc.py", &weakened);
    let revise = [
        "revise",
        "-",
        "--server",
        &server.url,
        "--max-iterations",
        "1",
    ];
    site.ralph_with_input(&log, &revise)
        .says("read as the log of a failure");
    assert!(server.has_seen("\nAssertionError: 3 != 4") && !server.has_seen("part 1500"));
    assert_eq!(site.committed("test_calc.py"), CALC_TESTS);
}
