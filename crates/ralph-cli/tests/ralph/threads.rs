//! An issue with its discussion, as the intent.

use serde_json::json;

use crate::support::*;

const SKETCH: &str = "Hello!\n\nCould `half` take a flag? Like so:\n\n\
    ```\n>>> from calc import half\n>>> half(2, undo=True)\n4\n```\n";
const EXAMPLE: &str = "```\n>>> from calc import double\n>>> double(21)\n42\n```\n";
const RULING: &str = "No flag. Add `double(n)` beside it.";

#[test]
fn a_sketch_that_a_maintainer_turned_down_blocks_nothing_and_is_reported() {
    let reading =
        json!({ "to_build": "A function `double(n)`.", "turned_down": ["an `undo` flag", "None"] });
    let server = Server::new(move |request| match request.purpose {
        Purpose::Code => submit_double("Add double(n)"),
        Purpose::Test => code_block(&double_checks("6", "1-5")),
        Purpose::Intent => text(&reading.to_string()),
        _ => useless_reply(),
    });
    let site = calculator();
    let comments = [("MEMBER", RULING), ("NONE", "+1 for the flag")];
    site.start_from(&issue("Undo a half", SKETCH, &comments), &server)
        .exits(0)
        .says("A maintainer outranks the reporter: No flag.")
        .says("Turned down: an `undo` flag")
        .says("does not pass the issue's example");

    let [coding] = &server.requests(Purpose::Code)[..] else {
        panic!("the sketch cost a turn");
    };
    assert!(coding.prompt.contains("A maintainer:\n```text\nNo flag."));
    assert!(coding.prompt.contains("Someone else:\n```text\n+1"));
    assert!(coding.prompt.contains("an `undo` flag"));
    assert!(
        !server.requests(Purpose::Test)[0]
            .prompt
            .contains("an `undo` flag")
    );

    let text = site.ralph(&["report", "--markdown"]).stdout;
    assert!(
        text.contains("left out: an `undo` flag.") && !text.contains("Hello"),
        "{text}"
    );
    assert!(!text.contains("None"), "{text}");
    let page = site.ralph(&["report"]).stdout;
    assert!(
        site.read(page.trim())
            .contains("Turned down: an `undo` flag")
    );
}

#[test]
fn an_example_that_nobody_turned_down_is_shown_to_the_coder_once_and_then_left_to_the_user() {
    let checks = code_block(&double_checks("1", "2-5"));
    let server = Server::coding_and_checking(vec![submit_double("Add double(n)")], checks);
    calculator()
        .start_from(
            &issue("Undo a half", SKETCH, &[("OWNER", "Patches are welcome.")]),
            &server,
        )
        .exits(5)
        .says("1 verified; does not pass the issue's example");
    let coding = server.requests(Purpose::Code);
    assert_eq!(coding.len(), 2);
    assert!(coding[1].last_message().contains("undo=True"));
}

#[test]
fn a_session_without_its_imports_counts_neither_for_nor_against_the_work() {
    let body = EXAMPLE.replace(">>> from calc import double\n", "");
    let checks = code_block(&double_checks("1", ""));
    let server = Server::coding_and_checking(vec![submit_double("Add double(n)")], checks);
    calculator()
        .start_from(&issue("Add `double(n)`", &body, &[]), &server)
        .exits(0)
        .says("(by a second reading");
}

#[test]
fn an_example_in_the_body_does_not_prove_the_title() {
    let body = format!("Both are missing:\n\n{EXAMPLE}");
    let issue = issue("Add `double(n)` and `square(n)`", &body, &[]);
    calculator()
        .start_from(
            &issue,
            &Server::coding(vec![submit_double("Add double(n)")]),
        )
        .exits(5)
        .says("no check covers \"Add `double(n)` and `square(n)`\"");
}

#[test]
fn a_maintainers_word_and_the_title_survive_a_long_thread_and_a_screenshot() {
    let chatter = "Me too. It happens here on most days of the week. ".repeat(10);
    let mut comments = vec![("NONE", chatter.as_str()); 40];
    comments.insert(10, ("OWNER", RULING));
    let body = "<img width=\"600\" alt=\"Image\" src=\"shot.png\" />";
    let checks = code_block(&double_checks("1, 3", "2"));
    let server = Server::coding_and_checking(vec![submit_double("Add double(n)")], checks);
    let site = calculator();
    site.start_from(&issue("Undo a half", body, &comments), &server)
        .exits(0)
        .says("cannot see the issue's 1 image")
        .says("comments not by a maintainer");
    for request in server.all_requests() {
        assert!(request.prompt.contains(RULING), "{:?}", request.purpose);
        assert!(request.prompt.contains("Left out for lack of room"));
    }
    let requirement = &site.status()["requirements"][0]["text"];
    assert_eq!(
        *requirement,
        format!("Undo a half\n\nA maintainer: {RULING}")
    );
}

#[test]
fn only_a_maintainers_comment_is_news_and_thanks_leave_the_run_done() {
    let server = Server::new(|request| match request.purpose {
        Purpose::Code if request.number == 0 => submit_double("Add double(n)"),
        Purpose::Code => submit(),
        Purpose::Test if request.number == 0 => code_block(&double_checks("1", "2")),
        Purpose::Test => text("set aside: 1"),
        _ => useless_reply(),
    });
    let site = calculator();
    let night = |comments: &[(&str, &str)]| {
        let issue = issue("Add `double(n)`", "It is missing.", comments);
        let listed = site.ralph_with_input(&issue, &["queue", "add", "-"]);
        site.ralph(&["queue", "start", "--server", &server.url])
            .exits(0);
        listed.exits(0)
    };
    night(&[]).says("waiting");
    let requests = server.all_requests().len();
    night(&[("NONE", "+1")]).says("no news");
    assert_eq!(server.all_requests().len(), requests);

    let comments = [
        ("NONE", "It works for me now."),
        ("OWNER", "Thank you all."),
    ];
    night(&comments).says("waiting");
    assert!(server.has_seen("It works for me now."));
    assert_eq!(site.status()["requirements"][1]["text"], "Thank you all.");
    assert_eq!(site.commit_count(), 1);
    night(&comments).says("no news");
}
