//! People take over: hand edits, `diff`, `merge` and `clean`.

use crate::support::*;

fn finished_run() -> Site {
    let site = Site::without_git(&[("README.md", "Hi\n")]);
    site.git(&["init", "-q"]);
    site.commit_all();
    site.write("intent.md", GREET);
    site.start(&greeter(), &[]).exits(0);
    site
}

#[test]
fn diff_merge_and_clean_take_the_work_and_leave_nothing() {
    let site = finished_run();
    site.write("README.md", "Edited\n");
    site.ralph(&["diff"]).exits(0).says("+echo \"Hello, $1!\"");
    site.ralph(&["clean"]).exits(0).says("not merged");
    site.ralph(&["merge"]).exits(0);
    assert_eq!(site.read("greet.sh"), GREETER);
    assert_eq!(
        site.git(&["status", "--porcelain"]),
        " M README.md\n?? intent.md\n"
    );
    site.ralph(&["merge"]).exits(0).says("Nothing to merge");
    let worktree = site.field("worktree");
    site.ralph(&["clean"]).exits(0);
    assert!(!std::path::Path::new(&worktree).exists());
    assert_eq!(site.git(&["branch"]), "* main\n");
    assert_eq!(site.git(&["worktree", "list"]).lines().count(), 1);
    site.ralph(&["start"]).exits(0).says("already done");
}

#[test]
fn a_merge_never_overwrites_uncommitted_work() {
    let site = finished_run();
    site.write("greet.sh", "mine\n");
    site.write(".git/info/exclude", "greet.sh\n");
    site.ralph(&["merge"]).exits(2).says("greet.sh");
    assert_eq!(site.read("greet.sh"), "mine\n");
}

#[test]
fn a_moved_base_is_checked_again_before_the_merge() {
    let site = finished_run();
    site.write("test_absent.sh", "test ! -e greet.sh\n");
    site.commit_all();
    site.ralph(&["merge"]).exits(1).says("test_absent.sh");
    assert!(!site.folder.join("greet.sh").exists());
    site.write("test_absent.sh", "true\n");
    site.commit_all();
    site.ralph(&["merge"]).exits(0);
    assert_eq!(site.read("greet.sh"), GREETER);
    assert_eq!(site.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_conflict_changes_nothing() {
    let site = finished_run();
    site.write("greet.sh", "mine\n");
    site.commit_all();
    site.ralph(&["merge"]).exits(1).says("conflicts");
    assert_eq!(site.git(&["status", "--porcelain"]), "");
}

#[test]
fn clean_drops_unmerged_commits_only_when_told_to() {
    let site = finished_run();
    site.ralph(&["clean"]).exits(0);
    assert_eq!(site.commit_count(), 1);
    site.ralph(&["clean", "--force"]).exits(0);
    site.start(&greeter(), &[]).exits(0).says("ralph/greet-2");
}

#[test]
fn hand_edits_and_steering_survive_a_resume() {
    let site = scripts_project(3);
    let server = script_writer();
    site.try_once(&server).exits(3);
    site.write(
        format!("{}/s2.sh", site.field("worktree")),
        "echo 2 # mine\n",
    );
    site.ralph(&["steer", "keep it short"]).exits(0);
    site.ralph(&["resume"]).exits(0);
    assert!(site.committed("s2.sh").contains("mine"));
    assert!(
        server.requests(Purpose::Code)[1]
            .prompt
            .contains("keep it short")
    );
    assert_eq!(
        site.git(&["-C", &site.field("worktree"), "status", "--porcelain"]),
        ""
    );
}

#[test]
fn an_intent_edited_after_done_reopens_the_run() {
    let site = finished_run();
    site.write(
        "intent.md",
        format!("{GREET}\n```\n$ bash greet.sh\nHello, you!\n```\n"),
    );
    site.start(&writer_of("greet.sh", "echo \"Hello, ${1:-you}!\"\n"), &[])
        .exits(0);
    assert_eq!(site.field("branch"), "ralph/greet");
    assert_eq!(site.commit_count(), 2);
}
