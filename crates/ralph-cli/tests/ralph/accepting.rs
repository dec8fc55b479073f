//! `ralph accept`: the user checks what Ralph could not.

use std::path::Path;

use crate::support::*;

const NOTES: &str =
    "# Notes\n\n## Requirements\n\n- `notes.md` greets.\n- `notes.md` takes leave.\n";

fn with_two_to_check() -> Site {
    let site = Site::with(&[("intent.md", NOTES)]);
    site.start(&writer_of("notes.md", "Hello. Goodbye.\n"), &[])
        .exits(5)
        .says("? 2. `notes.md` takes leave")
        .says("ralph accept");
    site
}

#[test]
fn a_run_is_done_once_all_is_accepted_and_never_calls_that_verified() {
    let site = with_two_to_check();
    site.ralph(&["accept", "2"])
        .exits(0)
        .says("unverified: 0 verified, 1 accepted by you, 1 for you to check");
    site.ralph(&["merge", "--all"]).says("Merged 0 of the 0");
    site.ralph(&["accept"])
        .exits(0)
        .says("done: 0 verified, 2 accepted by you");
    assert_eq!(site.status()["requirements"][0]["verdict"], "accepted");
    site.ralph(&["report", "--markdown"])
        .says("[x] `notes.md` greets. (checked by hand)");
    site.start(&idler(), &[]).exits(0);
    site.ralph(&["merge", "--all"])
        .exits(0)
        .says("Merged 1 of the 1");
}

#[test]
fn a_wrong_number_accepts_nothing() {
    let site = with_two_to_check();
    site.ralph(&["accept", "1", "3"])
        .exits(2)
        .says("no requirement 3");
    assert_eq!(site.field("headline"), "0 verified, 2 for you to check");
}

#[test]
fn work_that_is_not_finished_cannot_be_accepted() {
    let site = greeting_project();
    site.try_once(&writer_of("greet.sh", "echo no\n")).exits(3);
    site.ralph(&["accept"]).exits(2).says("has not finished");
    site.ralph(&["accept", "1"])
        .exits(2)
        .says("is not finished");
    assert_eq!(site.field("status"), "limit");
}

#[test]
fn an_acceptance_lapses_with_the_next_commit_and_not_before() {
    let site = with_two_to_check();
    site.ralph(&["accept"]).exits(0);
    site.ralph(&["revise", "Be kind.", "--server", &idler().url])
        .exits(5)
        .says("2 accepted by you, 1 for you to check");
    let server = writer_of("notes.md", "Hello there. Goodbye.\n");
    site.ralph(&["revise", "Say more.", "--server", &server.url])
        .exits(5)
        .says("0 verified, 4 for you to check");
}

#[test]
fn a_commit_by_hand_is_checked_before_it_can_be_accepted() {
    let site = with_two_to_check();
    site.ralph(&["accept"]).exits(0);
    let worktree = site.field("worktree");
    site.write(Path::new(&worktree).join("notes.md"), "Other\n");
    site.git(&["-C", &worktree, "commit", "-qam", "By hand"]);
    assert_eq!(site.field("headline"), "0 verified, 2 for you to check");
    site.ralph(&["accept"]).exits(2).says("has moved");
}

#[test]
fn a_false_alarm_about_a_change_can_be_cleared() {
    let intent = GREET.replace(
        "greets NAME.",
        "greets NAME, in place of `old.sh`. Remove `old.sh`.",
    );
    let site = Site::with(&[("intent.md", &intent), ("old.sh", "echo hi\n")]);
    let work = submit_after([write("greet.sh", GREETER), run("rm old.sh")]);
    site.start(&Server::coding(vec![work, submit()]), &[])
        .exits(5);
    site.ralph(&["accept", "1"]).exits(0).says("unverified:");
    site.ralph(&["accept"])
        .exits(0)
        .says("done:")
        .says("Accepted by you: The run removes old.sh");
}

#[test]
fn an_edit_in_the_worktree_stops_an_acceptance_and_a_new_file_does_not() {
    let site = with_two_to_check();
    let worktree = site.field("worktree");
    site.write(Path::new(&worktree).join("data.json"), "{}");
    site.ralph(&["accept", "1"]).exits(0);
    site.write(Path::new(&worktree).join("notes.md"), "Other\n");
    site.ralph(&["accept"])
        .exits(2)
        .says("notes.md has an edit");
}
