//! Blocks that run, read, search, move or delete.

use serde_json::json;

use super::*;
use crate::large::{FEE, warehouse};

#[test]
fn a_repeated_command_is_not_run_again_and_the_model_is_turned_to_the_file() {
    let site = calculator();
    let touch = text("I will create it.\n```bash\ntouch calc.py\n```");
    let server = coding_without_tools(vec![touch.clone(), touch, code_block(DOUBLER)]);
    site.start(&server, &[]).exits(0);
    assert_eq!(site.events("command").len(), 1);
    assert!(
        server.requests(Purpose::Code)[2]
            .prompt
            .contains("Write the content of calc.py")
    );
}

#[test]
fn a_native_tool_call_becomes_an_action() {
    let site = greeting_project();
    site.start(
        &always_without_tools(tool_call(
            "write_file",
            json!({ "path": "greet.sh", "content": GREETER }),
        )),
        &[],
    )
    .exits(0);
}

#[test]
fn a_shell_block_alone_is_a_command_whose_changes_go_through_the_gate() {
    let site = calculator();
    site.start(
        &coding_without_tools(vec![text(&format!(
            "```bash\ncat >> calc.py <<'EOF'\n{DOUBLER}EOF\n```"
        ))]),
        &[],
    )
    .exits(0);
    assert_eq!(site.committed("calc.py"), format!("{CALC}{DOUBLER}"));
}

#[test]
fn the_paths_of_blocks_stay_in_the_project() {
    let site = Site::with(&[
        ("intent.md", GREET),
        ("../outside/secret.txt", "made-up-secret"),
    ]);
    let outside = site.root.path().join("outside");
    std::os::unix::fs::symlink(&outside, site.folder.join("link")).unwrap();
    std::os::unix::fs::symlink(outside.join("secret.txt"), site.folder.join("note.txt")).unwrap();
    site.commit_all();
    let paths = [
        "../outside/made.txt",
        "link/made.txt",
        "note.txt",
        ".git/hooks/made.sh",
        ".GIT/made.sh",
        &outside.join("made.txt").display().to_string(),
    ]
    .map(str::to_owned);
    let reads = text("```read\nnote.txt\nlink/secret.txt\n../outside/secret.txt\n```");
    let server = coding_without_tools(
        [reads]
            .into_iter()
            .chain(
                paths
                    .iter()
                    .map(|path| labelled_blocks(&[("greet.sh", GREETER), (path, "x\n")])),
            )
            .collect(),
    );
    site.start(&server, &["--max-iterations", "2"]).exits(3);
    assert_eq!(site.commit_count(), 0);
    assert!(!server.has_seen("made-up-secret"));
    assert_eq!(outside.read_dir().unwrap().count(), 1);
    assert_eq!(site.read("../outside/secret.txt"), "made-up-secret");
}

#[test]
fn blocks_search_and_read_and_a_missed_edit_shows_the_nearest_lines() {
    let site = warehouse(FEE);
    let edit = |old: &str| {
        text(&format!(
            "<<<<<<< SEARCH\n{old}\n=======\nreturn weight * 3\n>>>>>>> REPLACE"
        ))
    };
    let replies = [
        text("```search\npart_77(\n```\n```read\nshop/pricing.py:1100\n```"),
        edit("return weight * two"),
        edit("return weight * 2"),
    ];
    let server = coding_without_tools(replies.into()).with_window(4096);
    site.try_once(&server).exits(0);
    let prompts = server.requests(Purpose::Code);
    assert!(
        prompts[1]
            .prompt
            .contains("shop/part_77.py:1 (in part_77): def")
    );
    assert!(prompts[1].prompt.contains("(lines 1100-"));
    assert!(prompts[2].prompt.contains("The nearest lines are"));
}

#[test]
fn blocks_move_and_delete_files() {
    let intent = "Move `old.txt` to `docs/new.txt`, and remove `junk.txt`.\n\n```\n$ cat docs/new.txt; ls\nkept\ndocs\n```\n";
    let site = Site::with(&[
        ("intent.md", intent),
        ("old.txt", "kept\n"),
        ("junk.txt", "junk\n"),
    ]);
    let reply = text("```move\nold.txt docs/new.txt\n```\n```delete\njunk.txt\n```\n");
    site.try_once(&coding_without_tools(vec![reply])).exits(0);
    assert_eq!(
        site.git(&["ls-tree", "-r", "--name-only", &site.field("branch")]),
        "docs/new.txt\nintent.md\n"
    );
}
