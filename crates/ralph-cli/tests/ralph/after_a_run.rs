//! After a run: revise, drop, and the ways to read and merge it.

use serde_json::Value;

use crate::support::*;

/// A run that is done, with a commit for each of three scripts.
fn three_scripts() -> (Site, Server) {
    let site = scripts_project(3);
    let server = script_writer();
    site.start(&server, &[]).exits(0);
    (site, server)
}

fn commit_id(site: &Site, number: usize) -> String {
    site.status()["commits"][number]["id"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// A model whose `refuse` gives `status` for a bad request. Its own test goes in `tests/test_STATUS.py`.
fn refusing(status: u32) -> Server {
    let test = unit_test(
        "from api import refuse",
        &format!("gives_{status}"),
        &[&format!("refuse(True), {status}"), "refuse(False), 200"],
    );
    let source = format!("def refuse(is_bad):\n    return {status} if is_bad else 200\n");
    let work = submit_files(&[
        ("api.py", &source),
        (&format!("tests/test_{status}.py"), &test),
    ]);
    Server::coding_and_checking(vec![work], code_block(&test))
}

const API: &str = "# Api\n\n`refuse(is_bad)` in `api.py` returns 400 for a bad request.\n";

#[test]
fn feedback_outranks_a_generated_test_on_the_record() {
    let site = Site::with(&[("intent.md", API)]);
    site.start(&refusing(400), &[]).exits(0);
    site.ralph(&[
        "revise",
        "Use 422 instead of 400 in `refuse`",
        "--server",
        &refusing(422).url,
    ])
    .exits(0)
    .says("was retired");
    assert!(site.committed("api.py").contains("422"));
    assert!(
        !site
            .git(&["grep", "-h", "refuse(True)", &site.field("branch")])
            .contains("400")
    );
    assert_eq!(site.read("intent.md"), API);
    assert_eq!(site.status()["requirements"][1]["verdict"], "verified");
}

#[test]
fn feedback_leaves_the_users_own_tests_pinned() {
    let own = unit_test("from api import refuse", "mine", &["refuse(True), 400"]);
    let site = Site::with(&[
        ("intent.md", GREET),
        (
            "api.py",
            "def refuse(is_bad):\n    return 400 if is_bad else 200\n",
        ),
        ("test_api.py", &own),
    ]);
    site.start(&greeter(), &[]).exits(0);
    site.ralph(&[
        "revise",
        "Use 422 instead of 400 in `refuse`",
        "--max-iterations",
        "1",
        "--server",
        &refusing(422).url,
    ])
    .exits(3)
    .says("✗ regression");
    assert_eq!(site.committed("test_api.py"), own);
}

#[test]
fn a_dropped_commit_reopens_what_it_proved_and_stays_reachable() {
    let (site, server) = three_scripts();
    let middle = commit_id(&site, 1);
    let tip = commit_id(&site, 2);
    site.ralph(&["drop", "HEAD"])
        .exits(2)
        .says("not one of the commits");
    site.ralph(&["drop", &middle[..8]])
        .exits(0)
        .says("2 verified, 1 not done yet");
    assert_eq!(site.changed_files(), "s1.sh\ns3.sh\n");
    assert_eq!(site.commit_count(), 2);
    assert!(
        site.git(&["for-each-ref", "--contains", &tip])
            .contains("refs/ralph/scripts/")
    );
    assert!(
        !site
            .folder
            .join(site.field("worktree"))
            .join("s2.sh")
            .exists()
    );
    site.ralph(&["resume", "--server", &server.url])
        .exits(0)
        .says("3 verified");
}

#[test]
fn a_drop_that_conflicts_changes_nothing_and_names_the_commit() {
    let (site, _server) = three_scripts();
    let worktree = site.field("worktree");
    site.write(format!("{worktree}/s1.sh"), "echo 1 # by hand\n");
    site.ralph(&["drop", &commit_id(&site, 0)])
        .exits(2)
        .says("uncommitted edits");
    site.git(&["-C", &worktree, "commit", "-qam", "Add a remark"]);
    let tip = site.git(&["rev-parse", "ralph/scripts"]);
    site.ralph(&["drop", &commit_id(&site, 0)])
        .exits(1)
        .says("(Add a remark) conflicts in s1.sh");
    assert_eq!(site.git(&["rev-parse", "ralph/scripts"]), tip);
}

#[test]
fn verdicts_and_commits_follow_a_branch_that_was_reset() {
    let (site, server) = three_scripts();
    site.git(&[
        "-C",
        &site.field("worktree"),
        "reset",
        "-q",
        "--hard",
        "HEAD~",
    ]);
    site.ralph(&["status"])
        .says("0 verified")
        .says("2 commits on");
    site.ralph(&["merge"]).exits(0).says("0 verified");
    site.ralph(&["resume", "--server", &server.url])
        .exits(0)
        .says("3 verified")
        .says("3 commits on");
}

#[test]
fn a_verdict_follows_a_test_that_moved() {
    let site = Site::with(&[("intent.md", API)]);
    let server = refusing(400);
    site.start(&server, &[]).exits(0);
    site.git(&[
        "-C",
        &site.field("worktree"),
        "mv",
        "tests/test_400.py",
        "tests/test_refusals.py",
    ]);
    site.git(&[
        "-C",
        &site.field("worktree"),
        "commit",
        "-qm",
        "Move the test",
    ]);
    site.start(&server, &[])
        .exits(0)
        .says("by a second reading");
    assert_eq!(
        server.requests(Purpose::Test).len(),
        1,
        "the second reading is not made again"
    );
    site.ralph(&["diff", "--stat"])
        .exits(0)
        .says("test_refusals.py");
}

#[test]
fn a_rename_is_shown_as_one() {
    let site = Site::with(&[("intent.md", GREET), ("old.txt", &"A line.\n".repeat(50))]);
    site.start(&greeter(), &[]).exits(0);
    site.git(&["-C", &site.field("worktree"), "mv", "old.txt", "new.txt"]);
    site.git(&["-C", &site.field("worktree"), "commit", "-qm", "Rename"]);
    site.ralph(&["diff", "--stat"])
        .exits(0)
        .says("old.txt => new.txt");
    assert!(!site.ralph(&["diff"]).stdout.contains("A line."));
}

#[test]
fn a_squashed_run_is_one_commit_and_counts_as_merged() {
    let (site, _server) = three_scripts();
    site.ralph(&["merge", "--squash"]).exits(0);
    assert_eq!(site.git(&["log", "--format=%s"]), "Scripts\nBy the user\n");
    assert_eq!(site.git(&["status", "--porcelain"]), "");
    site.ralph(&["merge"]).exits(0).says("Nothing to merge");
    site.write(
        format!("{}/s1.sh", site.field("worktree")),
        "echo 1 # later\n",
    );
    site.git(&["-C", &site.field("worktree"), "commit", "-qam", "Later"]);
    site.ralph(&["merge"]).exits(0);
    assert_eq!(
        site.git(&["log", "--format=%s"]),
        "Later\nScripts\nBy the user\n"
    );
    site.ralph(&["clean"]).exits(0).says("Cleaned up scripts");
}

#[test]
fn any_run_can_be_listed_and_aimed_at() {
    let (site, _server) = three_scripts();
    site.write("greet.md", GREET);
    site.start(&greeter(), &["greet.md"]).exits(0);
    let runs: Value =
        serde_json::from_str(&site.ralph(&["runs", "--json"]).exits(0).stdout).unwrap();
    assert_eq!(runs[0]["feature"], "scripts");
    assert_eq!(&runs[1], &site.status());
    site.ralph(&["diff", "--run", "scripts"])
        .exits(0)
        .says("s3.sh");
    site.ralph(&["status", "--run", "nothing"])
        .exits(2)
        .says("ralph runs");
    site.ralph(&["merge", "--run", "scripts"]).exits(0);
    site.ralph(&["clean", "--run", "scripts"]).exits(0);
    site.ralph(&["runs"]).says("merged, cleaned");
    assert!(site.folder.join("s1.sh").exists());
    assert!(!site.folder.join("greet.sh").exists());
}

#[test]
fn a_pull_requests_text_is_alone_on_the_output_and_stays_text() {
    let site = Site::with(&[(
        "intent.md",
        &GREET.replace("greets NAME.", "greets @all \\<img src=x> #1."),
    )]);
    site.start(&greeter(), &[]).exits(0);
    let text = site
        .ralph(&["report", "--markdown"])
        .exits(0)
        .says("- [x] `greet.sh NAME` greets")
        .stdout;
    assert!(text.starts_with("- Add greet.sh\n"), "{text}");
    assert!(!text.contains("@all"), "{text}");
    assert!(text.contains("\\<img"), "{text}");
}

#[test]
fn a_commit_and_its_pull_request_are_named_in_the_style_of_the_history() {
    let site = greeting_project();
    for part in ["parser", "cli", "docs", "core", "net"] {
        site.git(&[
            "commit",
            "-q",
            "--allow-empty",
            "-m",
            &format!("fix({part}): mend it"),
        ]);
    }
    let summary = serde_json::json!({ "summary": "feat(cli): greet by name" });
    let server = Server::coding(vec![
        write("greet.sh", GREETER),
        tool_call("submit", summary),
    ]);
    site.start(&server, &[]).exits(0);
    assert!(server.has_seen("fix(net): mend it"));
    assert_eq!(
        site.git(&["log", "-1", "--format=%s", "ralph/greet"]),
        "feat(cli): greet by name\n"
    );
    site.ralph(&["report", "--title"])
        .says("feat(cli): greet by name");
    site.ralph(&["report", "--markdown"])
        .says("examples: 1 of 1 passed");
}
