//! Whole replies and the actions in them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ralph_guard::{Action, Block, Placement, Reply};

fn blocks(text: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    for action in Reply::parse(text).actions {
        if let Action::Code(block) = action {
            blocks.push(block);
        }
    }
    blocks
}

#[test]
fn a_block_gets_its_path_tag_and_placement() {
    let expected = Block {
        path: Some("src/a.py".into()),
        mentioned_path: Some("src/a.py".into()),
        tag: "python".into(),
        body: "x = 1\n".into(),
        placement: Placement::Append,
    };
    assert_eq!(
        blocks("Append to src/a.py\n\n```Python\nx = 1\n```"),
        [expected]
    );
}

#[test]
fn a_fence_inside_a_readme_does_not_end_it() {
    let readme = "# A\n\n```sh\nrun\n```\n\nThen:\n\n```\nout\n```\nEnd.\n";
    let text = format!("README.md\n```markdown\n{readme}```\n\na.py\n```python\nx = 1\n```\n");
    let bodies: Vec<String> = blocks(&text).into_iter().map(|block| block.body).collect();
    assert_eq!(bodies, [readme, "x = 1\n"]);
}

#[test]
fn a_search_block_is_an_edit_with_or_without_a_fence() {
    let search_block = "<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n";
    for text in [
        format!("a.py\n```\n{search_block}```"),
        format!("a.py\n{search_block}"),
    ] {
        let edit = Action::Edit {
            path: Some("a.py".into()),
            search: "x = 1\n".into(),
            replace: "x = 2\n".into(),
        };
        assert_eq!(Reply::parse(&text).actions, [edit], "{text}");
    }
}

#[test]
fn a_manifest_with_a_name_is_no_call() {
    let text = "```json\n{\"name\": \"app\", \"version\": \"1\"}\n```";
    assert_eq!(blocks(text).len(), 1);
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
