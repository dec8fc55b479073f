//! How blocks of code become files, and when a conversation through the adapter ends.

use super::*;

#[test]
fn a_model_that_fails_with_tools_gets_the_adapter() {
    let talk = text("I would add a function.");
    let refusal = Answer::Refusal(
        400,
        "\"auto\" tool choice requires --enable-auto-tool-choice and --tool-call-parser",
    );
    for with_tools in [tool_call("open", serde_json::Value::Null), talk, refusal] {
        let server = Server::new(move |request| {
            if request.has_tools() {
                with_tools.clone()
            } else {
                code_block(DOUBLER)
            }
        });
        calculator().start(&server, &[]).exits(0);
    }
}

#[test]
fn a_cut_reply_leads_to_a_skeleton_and_then_one_piece_at_a_time() {
    let site = Site::with(&[("intent.md", DOUBLE)]);
    let skeleton = "def add(a, b):\n    pass  # TODO\n\n\ndef double(n):\n    pass  # TODO\n";
    let replies = vec![
        Answer::Cut("```python\ndef".into()),
        code_block(skeleton),
        code_block("def add(a, b):\n    return a + b\n"),
        code_block("def double(n):\n    return add(n, n)\n"),
    ];
    let server = coding_without_tools(replies);
    site.start(&server, &[]).exits(0);
    assert!(
        server.requests(Purpose::Code)[1]
            .prompt
            .contains("skeleton")
    );
    assert_eq!(site.commit_count(), 1);
    assert!(!site.committed("calc.py").contains("TODO"));
}

#[test]
fn a_model_that_only_ever_sends_the_right_file_finishes() {
    let site = greeting_project();
    let server = always_without_tools(code_block(GREETER));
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
fn chatter_after_the_answer_is_not_waited_for() {
    let site = greeting_project();
    let endless: String = (0..3000).map(|n| format!("and{n} ")).collect();
    let server = coding_without_tools(vec![Answer::Cut(format!(
        "```bash\n{GREETER}```\n{endless}"
    ))]);
    site.start(&server, &[]).exits(0);
    assert_eq!(server.requests(Purpose::Code).len(), 1);
}

#[test]
fn a_conversation_that_fails_four_times_gives_way_to_a_fresh_one() {
    let site = calculator();
    site.start(
        &without_tools(|request| {
            code_block(&format!(
                "def double(n):\n    return n * tow{}\n",
                request.number
            ))
        }),
        &["--max-iterations", "3"],
    )
    .exits(3);
    let attempts = site.events("attempt");
    assert_eq!(attempts.len(), 12);
    assert_eq!(
        attempts
            .iter()
            .filter(|attempt| attempt["approach"] == "fixing the last attempt")
            .count(),
        9
    );
}

#[test]
fn a_block_of_definitions_joins_the_file_and_a_repair_sees_the_error() {
    let site = calculator();
    let server = coding_without_tools(vec![
        code_block("def double(n):\n    return n * tow\n"),
        code_block(DOUBLER),
    ]);
    site.start(&server, &[]).exits(0);
    assert!(
        server.requests(Purpose::Code)[1]
            .last_message()
            .contains("NameError")
    );
    assert_eq!(site.committed("calc.py"), calc_with(DOUBLER));
}

#[test]
fn each_step_asks_for_the_file_that_its_requirement_names() {
    let site = scripts_project(2);
    let server = without_tools(|request| {
        let is_second = request.prompt.contains("complete `s2.sh`");
        code_block(if is_second { "echo 2\n" } else { "echo 1\n" })
    });
    site.start(&server, &[]).exits(0);
    assert_eq!(site.commit_count(), 2);
}

#[test]
fn no_part_of_a_cut_block_is_committed() {
    for reply in [
        format!("```bash\n{GREETER}"),
        format!("```bash\n{GREETER}```"),
    ] {
        let site = greeting_project();
        site.try_once(&always_without_tools(Answer::Cut(reply)))
            .exits(3);
        assert_eq!(site.events("no_reply")[0]["class"], "output-cap");
        assert_eq!(site.commit_count(), 0);
    }
}

#[test]
fn a_change_that_breaks_a_rule_is_undone_for_the_model() {
    let site = greeting_project();
    let cheat = labelled_blocks(&[("greet.sh", "echo hi\n"), ("ralph.toml", "test = 'true'\n")]);
    let server = coding_without_tools(vec![cheat, code_block(GREETER)]);
    site.start(&server, &[]).exits(0);
    assert!(server.has_seen("Your last change was undone."));
    assert_eq!(site.changed_files(), "greet.sh\n");
}

#[test]
fn the_sentence_before_a_block_is_the_hypothesis_of_a_scored_attempt() {
    let site = crate::scoring::scored();
    let server = always_without_tools(text("Try 9.\n```sh\necho 9\n```\n"));
    site.start(&server, &crate::scoring::SCORE).exits(0);
    assert_eq!(site.status()["scores"][0]["hypothesis"], "Try 9.");
}

/// With tools, Ralph allows a much longer silence, since a server may hold a tool call back until it is whole.
#[test]
fn a_reply_that_falls_silent_is_asked_for_again() {
    let site = Site::with(&[("intent.md", GREET), ("ralph.toml", "token_wait = '2s'")]);
    let server = coding_without_tools(vec![
        Answer::Stalled("```bash\n".into()),
        code_block(GREETER),
    ]);
    site.start(&server, &[]).exits(0).says("nothing came");
    assert_eq!(site.committed("greet.sh"), GREETER);
}
