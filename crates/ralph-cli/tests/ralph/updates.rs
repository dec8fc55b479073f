//! `resume` goes on from the state of the git repository, and from work that was cut off.

use std::path::PathBuf;

use crate::support::*;

const MINE: &str = "def half(n):\n    return n // 2\n\n\ndef mine(n):\n    return n\n";

fn appender() -> Server {
    Server::in_each_conversation(vec![run(
        "printf '\\n\\ndef double(n):\\n    return n * 2\\n' >> calc.py",
    )])
}

fn resume(site: &Site, server: &Server) -> Outcome {
    site.ralph(&["resume", "--server", &server.url])
}

fn in_worktree(site: &Site, arguments: &str) -> Outcome {
    let mut git = site.program("git");
    git.current_dir(site.field("worktree"))
        .env("GIT_EDITOR", "true");
    Outcome::from_command(git.args(arguments.split(' ')))
}

/// A run that conflicts with the checkout, so that `merge --all` has left it. Also gives its worktree.
/// `by_hand` is a path and a text that the user added to the run before.
fn left_behind(by_hand: Option<(&str, &str)>) -> (Site, PathBuf) {
    let site = calculator();
    site.start(&appender(), &[]).exits(0);
    let worktree = PathBuf::from(site.field("worktree"));
    if let Some((path, text)) = by_hand {
        site.write(worktree.join(path), text);
        site.start(&appender(), &[]).exits(0);
    }
    site.write("calc.py", MINE);
    site.commit_all();
    site.ralph(&["merge", "--all"]).exits(1);
    (site, worktree)
}

#[test]
fn a_conflict_that_the_user_resolved_survives_resume_and_later_commits() {
    for (how, moves_on) in [
        ("merge", false),
        ("rebase", false),
        ("merge", true),
        ("rebase", true),
    ] {
        let (site, worktree) = left_behind(None);
        in_worktree(&site, &format!("{how} main")).exits(1);
        resume(&site, &appender()).exits(2).says("is under way");
        let resolved = format!("{MINE}\n\n{DOUBLER}# By hand\n");
        site.write(worktree.join("calc.py"), &resolved);
        in_worktree(&site, "add -A").exits(0);
        in_worktree(&site, &format!("{how} --continue")).exits(0);
        if moves_on {
            site.write("later.txt", "Later\n");
            site.commit_all();
        }
        resume(&site, &appender()).exits(0);
        assert!(!site.ralph(&["diff"]).stdout.contains("+def mine"));
        site.ralph(&["merge", "--all"]).exits(0);
        assert_eq!(site.read("calc.py"), resolved);
    }
}

#[test]
fn commands_that_are_typed_in_the_worktree_are_about_its_run_and_the_checkout() {
    let (mut site, worktree) = left_behind(None);
    let checkout = std::mem::replace(&mut site.folder, worktree);
    resume(&site, &appender()).exits(0).says("done anew");
    site.ralph(&["merge"]).exits(0).says("Merged ralph/double");
    assert_eq!(
        site.read(checkout.join("calc.py")),
        format!("{MINE}\n\n{DOUBLER}")
    );
}

#[test]
fn resume_redoes_only_the_models_conflicting_commit() {
    let (site, _) = left_behind(Some(("notes.md", "An afternoon's work\n")));
    resume(&site, &appender()).exits(0).says("done anew");
    assert_eq!(site.committed("notes.md"), "An afternoon's work\n");
    assert_eq!(site.committed("calc.py"), format!("{MINE}\n\n{DOUBLER}"));
}

#[test]
fn resume_stops_at_a_hand_commit_that_conflicts() {
    let text = format!("{CALC}\n\n{DOUBLER}# By hand\n");
    let (site, _) = left_behind(Some(("calc.py", &text)));
    resume(&site, &appender())
        .exits(2)
        .says("resolve it and commit");
    assert_eq!(site.committed("calc.py"), text);
}

#[test]
fn resume_does_not_merge_back_a_base_that_the_user_amended_away() {
    let (site, worktree) = left_behind(None);
    in_worktree(&site, "merge -X ours main").exits(0);
    site.start(&appender(), &[]).exits(0);
    site.write("calc.py", format!("{CALC}\n\nOTHER = 1\n"));
    site.git(&["commit", "-qam", "Amended", "--amend"]);
    site.ralph(&["merge", "--all"]).exits(1);
    let before = site.read(worktree.join("calc.py"));
    resume(&site, &appender())
        .exits(2)
        .says("no longer has its base");
    assert_eq!(site.committed("calc.py"), before);
}

#[test]
fn a_run_that_plain_git_merged_or_squashed_guards_later_ones() {
    for how in ["--no-ff", "--squash"] {
        let site = two_runs_that_clash();
        site.git(&["merge", how, "--no-commit", "ralph/next"]);
        site.write("next.sh", "bash step.sh\n# Reviewed\n");
        site.commit_all();
        site.write("next.sh", "bash ./step.sh\n");
        site.commit_all();
        site.ralph(&["merge", "--run", "step"])
            .exits(1)
            .says("bash next.sh");
    }
}

#[test]
fn work_that_a_dead_server_cuts_off_is_shown_and_resumed() {
    let site = calculator();
    let work = edit("calc.py", CALC, &calc_with(DOUBLER));
    let dying = Server::in_each_conversation(vec![
        work,
        write("my notes.txt", "A\n"),
        Answer::Refusal(401, "gone"),
    ]);
    site.start(&dying, &[]).exits(4);
    site.ralph(&["status"]).says("Best attempt");
    site.ralph(&["diff"])
        .says("not committed")
        .says("+def double");
    site.ralph(&["diff", "--stat"]).says("2 files changed");
    site.write(
        PathBuf::from(site.field("worktree")).join("mine.txt"),
        "Mine\n",
    );
    resume(&site, &Server::in_each_conversation(vec![])).exits(0);
    assert!(site.committed("calc.py").contains(DOUBLER));
    assert!(!site.ralph(&["diff"]).text.contains("not committed"));
}

#[test]
fn unverified_work_is_merged_only_into_a_folder_that_held_just_the_intent() {
    let intent = ("intent.md", "`greet.sh` greets.\n");
    for (files, is_merged) in [
        (&[intent][..], true),
        (&[intent, ("notes.txt", "Mine\n")], false),
    ] {
        let site = Site::without_git(files);
        site.start(
            &Server::in_each_conversation(vec![write("greet.sh", GREETER)]),
            &[],
        )
        .exits(5);
        assert_eq!(site.folder.join("greet.sh").exists(), is_merged);
    }
}
