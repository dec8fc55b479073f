//! The commit messages, and the title and text of a pull request.

use serde_json::json;

use crate::support::*;

fn log(site: &Site) -> String {
    site.git(&[
        "log",
        "--format=%B",
        &format!("HEAD..{}", site.field("branch")),
    ])
}

#[test]
fn a_pull_request_tells_of_the_work_and_not_of_the_greetings() {
    let summary =
        "Add double(n)\n\nCallers had to multiply by hand. This fixes #77 for @someone too.";
    let server = Server::coding_and_checking(
        vec![submit_double(summary)],
        code_block(&double_checks("1", "")),
    );
    let mut site = calculator();
    site.write("ruff.toml", "");
    site.write_script("tools/ruff", "[ \"$1\" != format ] || exit 1");
    site.commit_all();
    site.put_on_path(site.folder.join("tools"));
    let body = "Hello!\n\nThanks for the library!";
    site.start_from(&issue("Doubling, which fixes #78", body, &[]), &server)
        .exits(5);

    assert_eq!(site.ralph(&["report", "--title"]).stdout, "Add double(n)\n");
    let text = site.ralph(&["report", "--markdown"]).stdout;
    insta::assert_snapshot!(text.replace('\u{200b}', "·"), @r"
    Callers had to multiply by hand. This fixes the issue #77 for @·someone too.

    Closes #3.

    ### Checks

    - `unittest`: 2 passed
    - Independent tests of the request, not committed: 2 of 2 passed
    - ruff: no new complaint on 2 changed files

    ### Left to look at

    - Compare the change with the issue by hand: it has 2 sentences that no independent test covers
    - Note: the spec review gave an answer that could not be read, so it approved nothing
    ");
    assert!(log(&site).contains("fixes the issue #77 for @\u{200b}someone"));
    site.ralph(&["merge", "--squash"]).exits(0);
    assert_eq!(site.git(&["log", "-1", "--format=%s"]), "Add double(n)\n");
}

#[test]
fn a_message_describes_the_final_work_and_not_the_last_repair() {
    let written = json!({ "subject": "Add a doubling function", "body": "It is exact." });
    let table = [
        (
            text(&written.to_string()),
            "Add a doubling function\n\nIt is exact.",
        ),
        (useless_reply(), "Add double(n)\n"),
    ];
    for (reply, expected) in table {
        let turns = [
            in_one_reply([
                write("calc.py", &calc_with(&DOUBLER.replace('2', "3"))),
                submit_saying("Add double(n)"),
            ]),
            in_one_reply([
                edit("calc.py", "n * 3", "n * 2"),
                submit_saying("Fix a typo"),
            ]),
        ];
        let server = Server::new(move |request| match request.purpose {
            Purpose::Code => request.next_of(&turns),
            Purpose::Message => reply.clone(),
            _ => useless_reply(),
        });
        let site = calculator();
        site.start(&server, &[]).exits(0);
        assert!(log(&site).starts_with(expected), "{}", log(&site));
        let asked = &server.requests(Purpose::Message)[0].prompt;
        assert!(asked.contains("+    return n * 2") && !asked.contains("n * 3"));
    }
}

#[test]
fn after_feedback_the_title_describes_all_commits_together() {
    let written = json!({ "subject": "Greet with a salute", "body": "A name gets a salute." });
    let turns = [
        submit_greet(GREETER),
        submit_greet(&GREETER.replace("Hello", "Salute")),
    ];
    let server = Server::new(move |request| match request.purpose {
        Purpose::Code => request.next_of(&turns),
        Purpose::Message => text(&written.to_string()),
        _ => useless_reply(),
    });
    let site = greeting_project();
    site.start(&server, &[]).exits(0);
    assert!(server.requests(Purpose::Message).is_empty());
    let feedback = "Salute.\n\n```\n$ bash greet.sh Adalovelace\nSalute, Adalovelace!\n```";
    site.ralph(&["revise", feedback, "--server", &server.url]);
    assert_eq!(site.commit_count(), 2);
    assert_eq!(
        site.ralph(&["report", "--title"]).stdout,
        "Greet with a salute\n"
    );
    site.ralph(&["report", "--markdown"])
        .says("A name gets a salute.");
}

#[test]
fn each_hint_names_its_run_where_there_are_several() {
    let site = two_runs_that_clash();
    site.ralph(&["status", "--run", "next"])
        .says("ralph merge --run next ")
        .says("ralph revise --run next \"a change\"");
    site.ralph(&["steer", "--run", "next", "Hurry."])
        .exits(2)
        .says("`ralph revise --run next`");
}
