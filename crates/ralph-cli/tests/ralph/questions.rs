//! A model that cannot go on says so, and the user hears it.

use serde_json::json;

use crate::support::*;

const QUESTION: &str = "Is a fraction an error?";

fn ask() -> Answer {
    tool_call("ask", json!({ "question": QUESTION }))
}

fn add_double(body: &str) -> Answer {
    write("calc.py", &format!("{CALC}\n\n{body}"))
}

#[test]
fn a_question_sets_its_step_aside_leads_the_summary_and_is_answered_by_revise() {
    let site = calculator();
    let server = Server::in_each_conversation(vec![ask()]);
    site.start(&server, &[]).exits(1).says("ralph revise");
    assert_eq!(server.requests(Purpose::Code).len(), 1);
    let summary = site.ralph(&["status"]).stdout;
    assert!(
        summary.lines().nth(2).unwrap().contains(QUESTION),
        "{summary}"
    );
    assert_eq!(site.status()["questions"], json!([QUESTION]));
    site.ralph(&["report", "--markdown"]).says(QUESTION);

    let server = Server::coding(vec![add_double(DOUBLER), submit()]);
    site.ralph(&["revise", "No, it is fine.", "--server", &server.url])
        .exits(5);
    let prompt = &server.requests(Purpose::Code)[0].prompt;
    assert!(
        prompt.contains(&format!("{QUESTION}\nThe user then said: No, it is fine.")),
        "{prompt}"
    );
    assert_eq!(site.status()["questions"], json!([]));
    assert!(site.committed("calc.py").contains(DOUBLER));
}

#[test]
fn the_other_steps_are_done_while_a_question_waits() {
    let server = Server::coding(vec![ask(), write("s2.sh", "echo 2\n"), submit()]);
    let site = scripts_project(2);
    site.start(&server, &[])
        .exits(1)
        .says("1 question for you; 1 verified");
    assert_eq!(site.changed_files(), "s2.sh\n");
}

#[test]
fn a_question_on_work_that_has_passed_holds_nothing_up() {
    let site = Site::with(&[
        ("intent.md", "`calc.py` has `double(n)`.\n"),
        ("calc.py", CALC),
        ("test_calc.py", CALC_TESTS),
    ]);
    let server = Server::coding(vec![add_double(DOUBLER), submit(), ask()]);
    site.start(&server, &[]).exits(5).says(QUESTION);
    assert_eq!(site.commit_count(), 1);
}

#[test]
fn a_submit_that_changes_nothing_is_not_checked_again_and_its_words_reach_the_user() {
    let objection = submit_saying("The example is wrong.");
    let server = Server::coding(vec![
        add_double("def double(n):\n    return n\n"),
        objection,
    ]);
    let site = calculator();
    site.try_once(&server)
        .exits(3)
        .says("and said: The example is wrong.");
    assert_eq!(site.events("gate").len(), 1);
    assert!(
        server.requests(Purpose::Code)[3]
            .last_message()
            .contains("call ask")
    );
}

#[test]
fn the_work_before_a_question_is_there_after_the_answer() {
    let site = calculator();
    site.start(&Server::coding(vec![add_double(DOUBLER), ask()]), &[])
        .exits(1);
    site.ralph(&["steer", "No."]).exits(0);
    site.start(&Server::coding(vec![submit()]), &[]).exits(0);
    assert!(site.committed("calc.py").contains(DOUBLER));
}

#[test]
fn a_model_that_gives_up_when_it_is_told_of_ask_gets_a_fresh_conversation() {
    let site = calculator();
    let turns = vec![submit(), submit(), ask(), add_double(DOUBLER), submit()];
    site.start(&Server::coding(turns), &[]).exits(0);
    assert_eq!(site.status()["questions"], json!([]));
}
