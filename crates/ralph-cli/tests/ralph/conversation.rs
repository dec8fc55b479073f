//! A model that calls tools: it edits, runs, looks and fixes in one conversation.

use serde_json::json;

use crate::support::*;

const TRIPLE: &str = "`triple(n)` in `calc.py` returns three times n.\n";

fn project() -> Site {
    Site::with(&[
        ("intent.md", TRIPLE),
        ("calc.py", CALC),
        ("test_calc.py", CALC_TESTS),
    ])
}

fn add_triple(factor: u32) -> Answer {
    edit(
        "calc.py",
        CALC,
        &format!("{CALC}\n\ndef triple(n):\n    return n * {factor}\n"),
    )
}

fn triple_test() -> String {
    unit_test(
        "from calc import triple",
        "triple",
        &["triple(2), 6", "triple(5), 15"],
    )
}

fn results(request: &Request) -> Vec<&str> {
    let results = request
        .messages()
        .iter()
        .filter(|message| message["role"] == "tool");
    results
        .map(|message| message["content"].as_str().unwrap())
        .collect()
}

#[test]
fn the_model_runs_its_change_is_rejected_and_fixes_it_in_one_conversation() {
    let server = Server::coding_and_checking(
        vec![
            add_triple(4),
            run("python3 -c 'import calc; print(calc.triple(2))'"),
            write("checks/test_mine.py", &triple_test()),
            submit(),
            edit("calc.py", "n * 4", "n * 3"),
            submit(),
        ],
        code_block(&triple_test()),
    );
    let site = project();
    site.start(&server, &[])
        .exits(0)
        .says("edit calc.py")
        .says("ran `python3");
    let requests = server.requests(Purpose::Code);
    assert_eq!(requests[2].last_message(), "8\n[exit 0]");
    assert!(
        requests[4].last_message().contains("8 != 6"),
        "{}",
        requests[4].last_message()
    );
    for pair in requests.windows(2) {
        assert!(pair[1].messages().starts_with(pair[0].messages()));
        assert_eq!(pair[1].body["tools"], pair[0].body["tools"]);
    }
    assert_eq!(site.changed_files(), "calc.py\nchecks/test_mine.py\n");
    assert_eq!(site.commit_count(), 1);
    let report = site.read(site.ralph(&["report"]).stdout.trim());
    assert!(report.contains("The conversations"));
    assert!(report.contains("edit calc.py"));
}

#[test]
fn each_call_gets_its_own_true_result_and_text_and_thinking_go_back() {
    for (flavour, thinking) in [
        (Flavour::Ollama, "thinking"),
        (Flavour::Vllm, "reasoning_content"),
    ] {
        let several = Answer::Calls(vec![
            ("read", json!({ "path": "calc.py", "offset": 2 })),
            ("fly", json!({})),
            (
                "edit",
                json!({ "path": "calc.py", "old": "nowhere", "new": "x" }),
            ),
            ("read", json!({ "path": "." })),
        ]);
        let server = Server::always(several).with_flavour(flavour);
        project().try_once(&server).exits(3);
        let second = &server.requests(Purpose::Code)[1];
        let expected = [
            "(lines 2-2 of 2)",
            "no tool `fly`",
            "was not changed",
            "test_calc.py",
        ];
        assert_eq!(results(second).len(), expected.len());
        for (result, words) in results(second).into_iter().zip(expected) {
            assert!(result.contains(words), "{result}");
        }
        let reply = &second.messages()[1];
        assert_eq!(reply["content"], "On it.", "{reply}");
        assert_eq!(reply[thinking], "Hm.", "{reply}");
    }
}

#[test]
fn a_module_is_renamed_in_twenty_files_with_mv_and_sed() {
    let site = Site::with(&[
        ("intent.md", "Rename the module `calc` to `sums`.\n"),
        ("calc.py", CALC),
        ("test_calc.py", CALC_TESTS),
    ]);
    for number in 0..20 {
        site.write(format!("user_{number}.py"), "from calc import half\n");
    }
    site.commit_all();
    let rename = run("mv calc.py sums.py && perl -pi -e 's/from calc/from sums/' *.py");
    let server = Server::coding(vec![rename, submit()]);
    site.start(&server, &[]).exits(5).says("removes calc.py");
    assert_eq!(site.committed("user_19.py"), "from sums import half\n");
    assert_eq!(site.committed("sums.py"), CALC);
    // The review of the command adds to the conversation, so the server's cache holds.
    let review = &server.requests(Purpose::CommandReview)[0];
    assert!(
        review
            .messages()
            .starts_with(server.requests(Purpose::Code)[0].messages())
    );
    assert!(review.has_tools());
}

#[test]
fn a_pin_holds_however_the_file_was_changed() {
    let server = Server::coding(vec![
        add_triple(3),
        run("echo \"test = 'true'\" > ralph.toml"),
        submit(),
    ]);
    let site = project();
    site.try_once(&server)
        .exits(3)
        .says("`ralph.toml` holds settings");
    assert_eq!(site.commit_count(), 0);
}

#[test]
fn git_answers_truly_about_the_candidate() {
    let server = Server::coding(vec![
        add_triple(3),
        run("git status --short; git diff; git log --format=%s; git blame -s -L1,1 calc.py"),
    ]);
    let site = project();
    site.try_once(&server).exits(5);
    let answer = server.requests(Purpose::Code)[2].last_message().to_owned();
    let commit = site.git(&["rev-parse", "--short=7", "HEAD"]);
    for words in [
        "M calc.py\ndiff",
        "+    return n * 3",
        "By the user",
        commit.trim(),
        "[exit 0]",
    ] {
        assert!(answer.contains(words), "{words} is not in {answer}");
    }
    assert!(!answer.contains("intent.md"), "{answer}");
    assert!(!answer.contains("It changed"), "{answer}");
}

#[test]
fn git_shows_no_history_that_may_hold_the_holdout() {
    let hidden = "```\n$ python3 -c 'print(70 + 7)'\n77\n```\n";
    let site = Site::with(&[
        ("intent.md", TRIPLE),
        ("calc.py", CALC),
        ("hidden.md", hidden),
    ]);
    let server = Server::coding(vec![run("git show HEAD:hidden.md")]);
    site.start(
        &server,
        &["--holdout", "hidden.md", "--max-iterations", "1"],
    )
    .exits(3);
    assert!(server.has_seen("not a git repository"));
    assert!(!server.has_seen("70 + 7"));
}

#[test]
fn a_background_process_ends_with_its_command_and_the_result_says_so() {
    let server = Server::coding(vec![run("(sleep 1; touch late.txt) &"), run("sleep 2; ls")]);
    project().try_once(&server).exits(3);
    let requests = server.requests(Purpose::Code);
    assert!(
        requests[1]
            .last_message()
            .contains("background has been ended")
    );
    assert!(!requests[2].last_message().contains("late.txt"));
}

#[test]
fn a_hundred_turns_with_a_build_a_script_and_an_announcement_end_in_one_right_commit() {
    let site = project();
    site.write(
        "notes.txt",
        (0..20_000)
            .map(|number| format!("note number {number} says little\n"))
            .collect::<String>(),
    );
    site.commit_all();
    let server = Server::new(|request| match (request.purpose, request.number) {
        (Purpose::Code, 0) => add_triple(3),
        (Purpose::Code, 1) => run("mkdir dist && cp calc.py dist/built.py"),
        (Purpose::Code, 2) => write(
            "/tmp/try.py",
            "import built\nprint('got', built.triple(2))\n",
        ),
        (Purpose::Code, 98) => run("PYTHONPATH=dist python3 /tmp/try.py"),
        (Purpose::Code, 99) => text("It works. Now I'll add a test:"),
        (Purpose::Code, number @ ..100) => tool_call(
            "read",
            json!({ "path": "notes.txt", "offset": number * 150 }),
        ),
        (Purpose::Code, 100) => write("test_triple.py", &triple_test()),
        (Purpose::Test, _) => code_block(&triple_test()),
        _ => submit(),
    });
    site.start(&server, &[]).exits(0);
    let requests = server.requests(Purpose::Code);
    assert_eq!(requests.len(), 102);
    assert_eq!(requests[99].last_message(), "got 6\n[exit 0]");
    assert_eq!(site.commit_count(), 1);
    assert_eq!(site.changed_files(), "calc.py\ntest_triple.py\n");
    assert!(site.committed("calc.py").contains("n * 3"));
    for request in &requests {
        let size = request.prompt.len() + request.body["tools"].to_string().len();
        assert!(
            size / 4 + request.body["options"]["num_predict"].as_u64().unwrap() as usize <= 8192
        );
        assert!(
            request.messages()[0]["content"]
                .as_str()
                .unwrap()
                .contains(TRIPLE)
        );
    }
    let cuts = requests
        .windows(2)
        .filter(|pair| !pair[1].messages().starts_with(pair[0].messages()))
        .count();
    assert!((1..50).contains(&cuts), "{cuts}");
}

#[test]
fn a_repeated_call_gets_the_pivot_and_work_that_stalls_is_still_judged() {
    let server = Server::coding_and_checking(
        vec![
            add_triple(3),
            write("test_triple.py", &triple_test()),
            read("calc.py"),
        ],
        code_block(&triple_test()),
    );
    let site = project();
    site.start(&server, &[]).exits(0);
    assert!(server.has_seen("already made on these same files"));
    assert!(site.committed("calc.py").contains("n * 3"));
}

#[test]
fn a_submit_with_no_change_is_checked_as_work_that_is_there() {
    let site = project();
    site.start(&Server::coding(vec![submit()]), &[])
        .exits(5)
        .says("nothing to change, and no check shows it");
    assert_eq!(site.commit_count(), 0);
    calculator()
        .try_once(&Server::coding(vec![submit()]))
        .exits(3)
        .says("✗ a check of this step fails");
}

#[test]
fn a_missing_test_is_asked_for_once_and_the_code_lands_without_it() {
    let server = Server::coding(vec![
        add_triple(3),
        text("Done. Use it so:\n```python\nprint(triple(2))\n```\nEnjoy."),
    ]);
    let site = project();
    site.start(&server, &[])
        .exits(5)
        .says("the second reading gave no check");
    assert_eq!(server.requests(Purpose::Code).len(), 4);
    assert!(!site.committed("calc.py").contains("print"));
}

#[test]
fn a_bare_block_is_an_answer_from_a_model_with_tools_too() {
    calculator()
        .start(&Server::coding(vec![code_block(DOUBLER)]), &[])
        .exits(0);
}
