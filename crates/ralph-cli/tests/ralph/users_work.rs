//! No command loses what the user made.

use std::fs;
use std::path::PathBuf;

use crate::support::*;

/// A project with these further files, whose run is done. Also gives the model and the worktree.
fn finished_run(files: &[(&str, &str)]) -> (Site, Server, PathBuf) {
    let site = Site::with(&[&[("intent.md", GREET)], files].concat());
    let server = greeter();
    site.start(&server, &[]).exits(0);
    let worktree = site.field("worktree").into();
    (site, server, worktree)
}

/// A project whose run stopped at its limit, and the worktree of that run.
fn unfinished_run() -> (Site, PathBuf) {
    let site = greeting_project();
    site.try_once(&writer_of("greet.sh", "echo no\n")).exits(3);
    let worktree = site.field("worktree").into();
    (site, worktree)
}

fn resume(site: &Site) -> Outcome {
    site.ralph(&["resume", "--server", &greeter().url])
}

fn in_worktree(site: &Site, arguments: &[&str]) -> String {
    site.git(&[&["-C", &site.field("worktree")], arguments].concat())
}

#[test]
fn merge_keeps_an_edit_that_git_was_told_not_to_watch() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        let (site, ..) = finished_run(&[("greet.sh", "echo old\n")]);
        site.git(&["update-index", flag, "greet.sh"]);
        site.write("greet.sh", "echo mine\n");
        site.ralph(&["merge"])
            .exits(2)
            .says("uncommitted work in greet.sh");
        assert_eq!(site.read("greet.sh"), "echo mine\n");
    }
}

#[test]
fn a_merge_that_cannot_write_truncates_nothing_and_can_be_tried_again() {
    let (site, _server, worktree) = finished_run(&[("big.txt", "Old\n")]);
    site.write(worktree.join("big.txt"), "New\n".repeat(100_000));
    in_worktree(&site, &["commit", "-qam", "Grow"]);
    let script = "trap '' XFSZ; ulimit -f 64; exec \"$0\" merge";
    Outcome::from_command(
        site.program("sh")
            .args(["-c", script, env!("CARGO_BIN_EXE_ralph")]),
    )
    .exits(2);
    assert_eq!(site.read("big.txt"), "Old\n");
    assert_eq!(site.git(&["status", "--porcelain"]), "");
    site.ralph(&["merge"]).exits(0);
    assert_eq!(site.read("big.txt").len(), 400_000);
}

#[test]
fn merge_brings_what_diff_shows_and_no_more() {
    let ways: [&[&[&str]]; 3] = [
        &[&["reset", "-q", "--hard", "HEAD~"]],
        &[
            &["rm", "-q", "password.txt"],
            &["commit", "-q", "--amend", "--allow-empty", "-m", "Amended"],
        ],
        &[&["switch", "-qc", "other", "HEAD~"]],
    ];
    for way in ways {
        let site = greeting_project();
        site.write("password.txt", "hunter2\n");
        site.commit_all();
        site.start(&greeter(), &[]).exits(0);
        for arguments in way {
            site.git(arguments);
        }
        site.ralph(&["merge"]).exits(0);
        assert_eq!(site.read("greet.sh"), GREETER);
        assert!(!site.git(&["log", "-p"]).contains("hunter2"));
        site.ralph(&["clean"]).exits(0).says("Cleaned up");
    }
}

#[test]
fn clean_keeps_hand_edits_after_the_repository_was_renamed() {
    let (mut site, _server, worktree) = finished_run(&[]);
    site.ralph(&["merge"]).exits(0);
    site.write(worktree.join("greet.sh"), "echo mine\n");
    site.rename();
    let said = site
        .ralph(&["clean"])
        .exits(0)
        .says("Commit or move them")
        .text;
    assert_eq!(site.read(worktree.join("greet.sh")), "echo mine\n");
    assert!(!said.contains("ralph merge"));
}

#[test]
fn clean_keeps_a_commit_on_a_detached_head() {
    let (site, _server, worktree) = finished_run(&[]);
    site.ralph(&["merge"]).exits(0);
    in_worktree(&site, &["switch", "-q", "--detach"]);
    in_worktree(&site, &["commit", "-qm", "Mine", "--allow-empty"]);
    site.ralph(&["clean"])
        .exits(0)
        .says("no longer on ralph/greet");
    assert!(worktree.exists());
}

#[test]
fn clean_keeps_a_new_file_in_a_tracked_build_folder_and_an_ignored_one() {
    for path in ["build/new.sh", "notes.private"] {
        let (site, _server, worktree) =
            finished_run(&[("build/old.sh", "true\n"), (".gitignore", "*.private\n")]);
        site.ralph(&["merge"]).exits(0);
        site.write(worktree.join(path), "mine\n");
        site.ralph(&["clean"]).exits(0).says(path);
        fs::rename(worktree.join(path), worktree.join("cached.pyc")).unwrap();
        site.ralph(&["clean"]).exits(0).says("Cleaned up");
    }
}

#[test]
fn clean_keeps_the_branch_that_the_checkout_is_on() {
    let (site, ..) = finished_run(&[]);
    site.git(&["switch", "-q", "--ignore-other-worktrees", "ralph/greet"]);
    site.ralph(&["clean", "--force"]).exits(0);
    assert_eq!(site.git(&["show", "HEAD:greet.sh"]), GREETER);
}

#[test]
fn a_copy_of_the_repository_leaves_the_originals_worktree_alone() {
    let (mut site, worktree) = unfinished_run();
    site.write(worktree.join("mine.txt"), "mine\n");
    Outcome::from_command(site.program("cp").args(["-R", ".", "../copy"])).exits(0);
    let original = std::mem::replace(&mut site.folder, site.root.path().join("copy"));
    resume(&site).exits(0);
    site.ralph(&["clean", "--force"])
        .exits(0)
        .says("Cleaned up");
    assert!(worktree.join("mine.txt").exists());
    assert!(!worktree.join("greet.sh").exists());
    site.folder = original;
    assert_eq!(site.commit_count(), 0);
}

#[test]
fn a_run_goes_on_after_the_repository_was_renamed() {
    for command in ["resume", "start"] {
        let (mut site, worktree) = unfinished_run();
        site.write(worktree.join("mine.txt"), "mine\n");
        site.rename();
        site.ralph(&[command, "--server", &greeter().url])
            .exits(0)
            .says("Resuming on ralph/greet");
        assert_eq!(site.committed("mine.txt"), "mine\n");
    }
}

#[test]
fn resume_keeps_a_worktree_whose_record_was_pruned() {
    let (site, worktree) = unfinished_run();
    site.write(worktree.join("mine.txt"), "mine\n");
    fs::remove_dir_all(site.folder.join(".git/worktrees")).unwrap();
    resume(&site).exits(0);
    assert_eq!(site.committed("mine.txt"), "mine\n");
    assert_eq!(in_worktree(&site, &["status", "--porcelain"]), "");
}

#[test]
fn resume_leaves_a_worktree_that_is_on_the_users_own_branch() {
    let (site, worktree) = unfinished_run();
    in_worktree(&site, &["switch", "-qc", "mine"]);
    site.write(worktree.join("greet.sh"), "echo mine\n");
    resume(&site).exits(2).says("git switch ralph/greet");
    assert_eq!(site.read(worktree.join("greet.sh")), "echo mine\n");
}

#[test]
fn trying_a_result_on_a_detached_head_is_no_merge() {
    let (site, ..) = finished_run(&[]);
    site.git(&["checkout", "-q", "--detach", "ralph/greet"]);
    site.ralph(&["clean"]).exits(0).says("Kept ralph/greet");
    site.git(&["checkout", "-q", "main"]);
    assert_eq!(site.status()["merged"], false);
    assert_eq!(site.committed("greet.sh"), GREETER);
}

#[test]
fn what_clean_removes_can_be_had_back() {
    let (site, _server, worktree) = finished_run(&[]);
    site.write(worktree.join("mine.txt"), "mine\n");
    site.ralph(&["clean", "--force"])
        .exits(0)
        .says("For 30 days, `git branch greet refs/ralph/cleaned/greet`");
    site.git(&["branch", "greet", "refs/ralph/cleaned/greet"]);
    assert_eq!(
        site.git(&["show", "greet:mine.txt", "greet:greet.sh"]),
        format!("mine\n{GREETER}")
    );
}

#[test]
fn a_merge_is_checked_against_the_examples_of_the_runs_merged_before() {
    let site = two_runs_that_clash();
    site.ralph(&["merge", "--run", "next"]).exits(0);
    site.ralph(&["merge", "--run", "step"])
        .exits(1)
        .says("bash next.sh");
}

#[test]
fn a_verdict_lapses_when_its_work_is_reverted() {
    let (site, server, _) = finished_run(&[]);
    site.ralph(&["merge", "--squash"]).exits(0);
    site.ralph(&["clean"]).exits(0);
    site.start(&server, &[]).exits(0).says("already done");
    site.git(&["revert", "--no-edit", "HEAD"]);
    site.start(&server, &[]).exits(0).says("ralph/greet-2");
}

#[test]
fn clean_keeps_feedback_that_no_server_has_seen() {
    let (site, server, _) = finished_run(&[]);
    site.ralph(&["merge"]).exits(0);
    server.set_down(true);
    site.ralph(&["revise", "Greet twice", "--server", &server.url])
        .exits(4);
    site.ralph(&["clean"])
        .exits(0)
        .says("feedback that is not worked in");
    assert_eq!(site.field("status"), "stopped");
}

#[test]
fn a_squash_obeys_the_commit_msg_hook() {
    let (site, ..) = finished_run(&[]);
    site.write_script(".git/hooks/commit-msg", "echo 'Name a ticket'; exit 1");
    site.ralph(&["merge", "--squash"])
        .exits(1)
        .says("Name a ticket");
    site.write_script(".git/hooks/commit-msg", "echo 'Ticket: 7' >> \"$1\"");
    site.ralph(&["merge", "--squash"]).exits(0);
    assert!(
        site.git(&["log", "-1", "--format=%B"])
            .contains("Ticket: 7")
    );
}

#[test]
fn a_squash_that_was_amended_is_still_merged() {
    let (site, ..) = finished_run(&[]);
    site.ralph(&["merge", "--squash"]).exits(0);
    site.git(&["commit", "-q", "--amend", "-m", "My own words"]);
    site.ralph(&["clean"]).exits(0).says("Cleaned up greet");
    assert_eq!(site.status()["merged"], true);
}
