//! The terminal keeps up with a run: `status` while it works, and `status` and `diff` afterwards.

use crate::support::*;

fn wait_for_status(site: &Site, words: &str) -> Outcome {
    wait_until(words, || site.ralph(&["status"]).text.contains(words));
    site.ralph(&["status"])
}

#[test]
fn status_shows_a_reply_while_it_arrives() {
    let site = greeting_project();
    site.start(&Server::coding(vec![Answer::Endless]), &["--detach"])
        .exits(0);
    wait_for_status(&site, "tokens/s").says("the model is working on the code");
    let earlier = site.field("now");
    wait_until("more tokens come", || site.field("now") != earlier);
}

#[test]
fn status_shows_a_long_check_with_its_count_and_its_time() {
    let site = Site::with(&[
        (
            "intent.md",
            "Wait.\n\n## Examples\n\n```\n$ sleep 500\n[exit 0]\n```\n",
        ),
        ("ralph.toml", "example_time = '9m'\n"),
    ]);
    site.start(&idler(), &["--detach"]).exits(0);
    wait_for_status(&site, "sleep 500").says("(check 1 of 1)");
    wait_until("the time goes on", || {
        !site.ralph(&["status"]).text.contains("Now, for 0s")
    });
    site.ralph(&["status"]).says("Now, for");
    assert_eq!(site.events("running").len(), 0);
}

#[test]
fn status_fits_one_screen_and_keeps_what_needs_the_user() {
    let site = scripts_project(30);
    site.try_once(&writer_of("s1.sh", "seq 100\n")).exits(3);
    let status = site
        .ralph(&["status"])
        .says("✗ 1. `s1.sh`")
        .says("ralph resume")
        .says("ralph status --full");
    assert!(status.stdout.lines().count() < 24, "{}", status.stdout);
    site.ralph(&["status", "--full"]).says("30. `s30.sh`");
}

#[test]
fn a_disagreement_is_an_input_and_two_answers_and_no_trace() {
    let site = Site::with(&[
        ("intent.md", "`calc.py` has `double(n)`.\n"),
        ("calc.py", CALC),
    ]);
    let reading = code_block(&double_checks("1", "").replace("-14", "14"));
    site.start(
        &Server::coding_and_checking(vec![submit_double("Add it")], reading),
        &[],
    )
    .exits(5);
    let status = site
        .ralph(&["status"])
        .says("For double(-7)\n        the check wants 14\n        the code gives  -14");
    assert!(!status.text.contains("AssertionError"), "{}", status.text);
}

#[test]
fn diff_shows_only_what_is_not_merged() {
    for merge in [&["merge"][..], &["merge", "--squash"]] {
        let site = greeting_project();
        site.start(&greeter(), &[]).exits(0);
        site.ralph(merge).exits(0);
        let merged = site.ralph(&["diff"]).exits(0).says("ralph diff --whole");
        assert_eq!(merged.stdout, "");

        let server = writer_of("notes.md", "Hello\n");
        site.ralph(&["revise", "Add `notes.md`.", "--server", &server.url])
            .exits(5);
        let stat = site.ralph(&["diff", "--stat"]).stdout;
        assert_eq!(stat, " notes.md | 1 +\n 1 file changed, 1 insertion(+)\n");
        site.ralph(&["diff", "--whole"])
            .says("+++ b/greet.sh")
            .says("+++ b/notes.md");
    }
}
