use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ralph_guard::{Action, Block, Call, Placement, Reply};
use serde_json::json;

fn blocks(text: &str) -> Vec<Block> {
    let code = |action| {
        if let Action::Code(block) = action {
            Some(block)
        } else {
            None
        }
    };
    Reply::read(text)
        .actions
        .into_iter()
        .filter_map(code)
        .collect()
}

#[test]
fn a_label_in_any_usual_style_names_the_file() {
    for label in [
        "src/a.py",
        "src/a.py:",
        "### src/a.py",
        "**src/a.py**",
        "File: `src/a.py`",
        "1. `src/a.py`:",
    ] {
        assert_eq!(
            blocks(&format!("{label}\n\n```python\nx = 1\n```"))[0]
                .path
                .as_deref(),
            Some("src/a.py"),
            "{label}"
        );
    }
    assert_eq!(
        blocks("```python src/a.py\nx = 1\n```")[0].path.as_deref(),
        Some("src/a.py")
    );
    assert_eq!(
        blocks("`mes données/é.py`\n```\nx = 1\n```")[0]
            .path
            .as_deref(),
        Some("mes données/é.py")
    );
}

#[test]
fn a_tag_a_sentence_or_a_stand_in_is_no_path() {
    for label in [
        "python",
        "### name",
        "path/to/file.py",
        "Here is how to use a.py:",
        "Node.js",
    ] {
        assert_eq!(
            blocks(&format!("{label}\n```python\nx = 1\n```"))[0].path,
            None,
            "{label}"
        );
    }
}

#[test]
fn a_fence_inside_a_readme_does_not_end_it() {
    let readme = "# A\n\n```sh\nrun\n```\n\nThen:\n\n```\nout\n```\nEnd.\n";
    let found = blocks(&format!(
        "README.md\n```markdown\n{readme}```\n\na.py\n```python\nx = 1\n```\n"
    ));
    assert_eq!(
        found
            .iter()
            .map(|block| block.body.as_str())
            .collect::<Vec<_>>(),
        [readme, "x = 1\n"]
    );
}

#[test]
fn an_unclosed_block_is_no_action() {
    let reply = Reply::read("a.py\n```python\ndef f():\n");
    assert!(reply.actions.is_empty() && reply.unclosed.is_some());
}

#[test]
fn edits_appends_reads_and_tool_calls_become_actions() {
    let edit = Action::Edit {
        path: Some("a.py".into()),
        search: "x = 1\n".into(),
        replace: "x = 2\n".into(),
    };
    assert_eq!(
        Reply::read("a.py\n```\n<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n```")
            .actions,
        [edit]
    );
    assert_eq!(
        blocks("Append to a.py\n```\ny\n```")[0].placement,
        Placement::Append
    );
}

#[test]
fn a_call_that_arrives_as_text_is_read_in_each_form() {
    let read = Action::Call(Call::new("read", json!({ "path": "a.py" })));
    for text in [
        "```read\na.py\n```",
        r#"{"name": "read", "arguments": {"path": "a.py"}}"#,
        r#"Let me look. <tool_call>{"name": "read", "arguments": "{\"path\": \"a.py\"}"}</tool_call>"#,
        r#"[TOOL_CALLS]read[ARGS]{"path": "a.py"}"#,
        r#"[TOOL_CALLS][{"name": "read", "arguments": {"path": "a.py"}}]"#,
        r#"<|tool_call|>[{"name": "read", "arguments": {"path": "a.py"}}]"#,
        r#"{"tool_calls": [{"function": {"name": "read", "arguments": {"path": "a.py"}}}]}"#,
        "<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a.py</arg_value>\n</tool_call>",
    ] {
        assert_eq!(
            Reply::read(text).actions,
            std::slice::from_ref(&read),
            "{text}"
        );
    }
}

#[test]
fn a_manifest_with_a_name_is_no_call() {
    assert_eq!(
        blocks("```json\n{\"name\": \"app\", \"version\": \"1\"}\n```").len(),
        1
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_body_is_never_rewritten(lines in prop::collection::vec(r#"[a-z “”é'"]{0,12}(\\n|&lt;|</think>|<think>)?"#, 1..8)) {
        let body = lines.join("\n") + "\n";
        prop_assert_eq!(&blocks(&format!("a.py\n```python\n{body}```\nThat is all."))[0].body, &body);
    }

    #[test]
    fn no_prefix_of_a_reply_yields_a_partial_body(cut in 0..40_usize) {
        let text = "a.py\n```python\nx = 1\ny = 2\n```\nDone now.";
        prop_assert!(blocks(&text[..cut]).iter().all(|block| block.body == "x = 1\ny = 2\n"));
    }
}

#[test]
fn a_call_is_read_whatever_sentences_follow_it() {
    let call = r#"{"name": "read", "arguments": {"path": "a.py"}}"#;
    for (after, count) in [
        ("\n\nIt has `rows[len(rows) // 2]`, for [4, 1] and {x}.", 1),
        ("\nThen:\n{\"name\": \"submit\"}", 2),
        ("\n{\"name\": \"write\", \"argu", 0),
    ] {
        let actions = Reply::read(&format!("{call}{after}")).actions;
        let calls = actions
            .iter()
            .filter(|action| matches!(action, Action::Call(_)));
        assert_eq!(calls.count(), count, "{after}");
    }
}
