//! Tool calls and servers as they really are: each kind of slip that users of other agents have met.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::*;

fn with_file(path: &str, content: &str) -> Site {
    Site::with(&[("intent.md", "Tidy the project.\n"), (path, content)])
}

/// The result of one call, and the file as the run then commits it.
fn result_and_committed_file(path: &str, content: &str, reply: Answer) -> (String, String) {
    let site = with_file(path, content);
    let server = Server::coding(vec![reply, submit()]);
    site.try_once(&server);
    (
        server.requests(Purpose::Code)[1].last_message().to_owned(),
        site.committed(path),
    )
}

#[test]
fn an_exact_match_is_replaced_byte_for_byte() {
    let old = "total = 0\nfor word in []:\n    total += int(word)\nprint(total)\n";
    let reply = edit(
        "sum.py",
        "total += int(word)\nprint(total)",
        "total += float(word)\nprint(total)",
    );
    assert_eq!(
        result_and_committed_file("sum.py", old, reply).1,
        old.replace("int(word", "float(word")
    );
}

#[test]
fn a_loose_match_keeps_the_files_tabs() {
    let old = "def f(a):\n\tif a:\n\t\treturn 1\n";
    let reply = edit(
        "f.py",
        "    if a:\n        return 1",
        "    if a:\n        return 2",
    );
    assert_eq!(
        result_and_committed_file("f.py", old, reply).1,
        old.replace('1', "2")
    );
}

#[test]
fn the_transport_is_never_saved_as_content() {
    let old = "# Notes\nOne.\n";
    for (reply, cause) in [
        (write("notes.md", "1 | # Notes\n2 | Two.\n"), "line number"),
        (edit("notes.md", "One.", "One.\\nTwo."), "backslash"),
        (
            edit("notes.md", "One.", "Two.\n</function></tool_call>"),
            "part of the call",
        ),
    ] {
        let (result, committed) = result_and_committed_file("notes.md", old, reply);
        assert!(result.contains(cause), "{result}");
        assert_eq!(committed, old, "{result}");
    }
    let about = "A line ends in `\\n`, and a call in `</tool_call>`.";
    assert!(
        result_and_committed_file("notes.md", old, edit("notes.md", "One.", about))
            .1
            .contains(about)
    );
}

#[test]
fn a_file_that_parsed_still_parses_whatever_its_extension() {
    let old = "{\"cells\": [1]}\n";
    for path in ["rates.ipynb", "rates.unknown"] {
        let (result, committed) = result_and_committed_file(path, old, edit(path, "[1]", "[1,]"));
        assert!(result.contains("no longer parses"), "{result}");
        assert_eq!(committed, old, "{result}");
    }
}

#[test]
fn a_path_with_a_slip_makes_no_twin() {
    let site = with_file("说明-v2.md", "一\n");
    let server = Server::coding(vec![write("说明 -v2.md", "二\n"), submit()]);
    site.try_once(&server);
    assert!(
        server.requests(Purpose::Code)[1]
            .last_message()
            .contains("`说明-v2.md`")
    );
    assert_eq!(site.commit_count(), 0);
}

#[test]
fn a_call_with_one_reading_is_applied_however_it_is_wrapped() {
    let edits = json!([{ "oldText": "1", "newText": "2" }]).to_string();
    for reply in [
        tool_call("edit", json!({ "path": "app.json", "edits": edits })),
        tool_call(
            "write",
            json!({ "path": "app.json", "content": { "a": 2 } }),
        ),
        tool_call(
            "edit",
            json!({ "path": "app.json", "old": "1", "new": "2" })
                .to_string()
                .into(),
        ),
        text(r#"[TOOL_CALLS]edit[ARGS]{"path": "app.json", "old": "1", "new": "2"}"#),
    ] {
        assert_eq!(
            result_and_committed_file("app.json", "{\n  \"a\": 1\n}\n", reply).1,
            "{\n  \"a\": 2\n}\n"
        );
    }
}

#[test]
fn a_call_that_the_server_cannot_parse_is_a_bad_reply() {
    for message in [
        "error parsing tool call: raw='context length', err=x",
        "XML syntax error on line 3",
        "tool 'bash' not found",
        "EOF",
    ] {
        let server = Server::coding(vec![
            Answer::Refusal(500, message),
            write("greet.sh", GREETER),
            submit(),
        ]);
        greeting_project().start(&server, &[]).exits(0);
        let requests = server.requests(Purpose::Code);
        assert!(requests[1].last_message().contains("could not be parsed"));
        assert!(requests[1].last_message().contains(message));
        assert_ne!(
            requests[0].body["options"]["seed"],
            requests[1].body["options"]["seed"]
        );
    }
}

#[test]
fn a_long_write_is_waited_for() {
    let site = Site::with(&[("intent.md", GREET), ("ralph.toml", "token_wait = '1s'")]);
    let slow = Answer::Buffered(3, Box::new(write("greet.sh", GREETER)));
    let server = Server::coding(vec![slow, submit()]);
    site.start(&server, &[]).exits(0);
    assert_eq!(server.requests(Purpose::Code).len(), 2);
}

#[test]
fn doctor_makes_one_call_and_says_what_the_model_gets() {
    let reading = || Server::always(read("notes.txt"));
    for (server, verdict) in [
        (
            reading(),
            "gets tools, since the server offers them and a trial call was well formed",
        ),
        (Server::always(text("No.")), "its trial call failed"),
        (reading().without_tools(), "is asked for code blocks"),
    ] {
        calculator()
            .ralph(&["doctor", "--server", &server.url])
            .exits(0)
            .says(verdict);
    }
}

fn any_reply() -> impl Strategy<Value = Answer> {
    let name = prop::sample::select(vec!["read", "search", "edit", "write", "submit", "fly", ""]);
    let word = || prop::sample::select(vec!["calc.py", "n", "", "../x", "def half(n):"]);
    let object = (word(), word(), word())
        .prop_map(|(path, old, new)| json!({ "path": path, "old": old, "new": new, "content": new, "text": old }));
    let arguments = prop_oneof![4 => object, 1 => Just(json!("{\"path\"")), 1 => Just(json!([1]))];
    prop_oneof![
        6 => prop::collection::vec((name, arguments), 1..5).prop_map(Answer::Calls),
        1 => Just(text("Done.")),
        1 => Just(text("<tool_call>{\"name\": \"read\", \"arguments\": {}}</tool_call>")),
        1 => Just(code_block("x = 1\n")),
        1 => Just(Answer::Cut("```\nx".into())),
        1 => Just(Answer::Refusal(500, "error parsing tool call")),
    ]
}

/// The order that Mistral's templates demand.
#[track_caller]
fn assert_strict_order(messages: &[Value]) {
    let mut open: Vec<&Value> = Vec::new();
    let mut last_role = "assistant";
    for message in messages {
        let role = message["role"].as_str().unwrap();
        match role {
            "tool" => assert_eq!(&message["tool_call_id"], open.remove(0)),
            "user" => assert!(last_role == "assistant" && open.is_empty(), "{messages:?}"),
            _ => {
                assert!(last_role != "assistant", "{messages:?}");
                assert!(open.is_empty(), "{messages:?}");
                open.extend(
                    message["tool_calls"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .map(|made| &made["id"]),
                );
            }
        }
        assert_ne!(message["content"], "Not made yet.");
        last_role = role;
    }
    assert!(open.is_empty());
    assert!(last_role != "assistant");
}

#[test]
fn every_call_gets_exactly_one_result_and_no_user_message_follows_one() {
    let mut runner = TestRunner::deterministic();
    for flavour in [
        Flavour::Ollama,
        Flavour::Vllm,
        Flavour::Ollama,
        Flavour::Vllm,
    ] {
        let replies = prop::collection::vec(any_reply(), 60)
            .new_tree(&mut runner)
            .unwrap()
            .current();
        let server = Server::new(move |request| replies[request.number % replies.len()].clone())
            .with_flavour(flavour);
        calculator().start(&server, &["--max-iterations", "2"]);
        let requests = server.all_requests();
        assert!(
            requests
                .iter()
                .filter(|request| request.has_tools())
                .count()
                >= 4
        );
        for request in requests.iter().filter(|request| request.has_tools()) {
            assert_strict_order(request.messages());
        }
    }
}

#[test]
fn a_submit_that_is_written_beside_a_block_gives_the_commit_message() {
    let site = calculator();
    let submit = r#"{"name": "submit", "arguments": {"summary": "Add double"}}"#;
    let reply = format!(
        "To fix this, we add a function.\n\n```python\n{DOUBLER}```\n\n```json\n{submit}\n```\n"
    );
    site.start(&Server::coding(vec![text(&reply)]), &[])
        .exits(0);
    assert_eq!(site.events("committed")[0]["subject"], "Add double");
}
