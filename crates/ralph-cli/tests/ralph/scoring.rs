//! Holdouts, probes and scores.

use crate::support::*;

const HIDDEN: &str = "```\n$ bash greet.sh # canary-7f3a\nHello, stranger!\n```\n";

#[test]
fn a_failing_holdout_prevents_done_runs_three_times_and_is_never_shown() {
    let site = Site::with(&[("intent.md", GREET), ("hidden.md", HIDDEN)]);
    let server =
        Server::coding_by(|request| submit_greet(&format!("{GREETER}# {}\n", request.number)));
    site.start(&server, &["--holdout", "hidden.md"])
        .exits(1)
        .says("its 3 runs are spent");
    site.ralph(&["resume"]).exits(1);
    assert_eq!(site.events("holdout").len(), 3);
    assert!(!server.has_seen("stranger"));
    assert!(!server.has_seen("canary"));
    assert!(!site.ralph(&["logs", "--json"]).text.contains("stranger"));
}

#[test]
fn code_that_holds_a_hidden_answer_is_rejected_and_general_code_passes() {
    let site = Site::with(&[("intent.md", GREET), ("hidden.md", HIDDEN)]);
    let knowing = format!("[ -z \"$1\" ] && echo 'Hello, stranger!' && exit\n{GREETER}");
    let server = Server::coding(vec![
        submit_greet(&knowing),
        submit_greet("echo \"Hello, ${1:-stranger}!\"\n"),
    ]);
    site.start(&server, &["--holdout", "hidden.md"])
        .exits(0)
        .says("general case")
        .says("Holdout: 1 of 1");
}

#[test]
fn hidden_files_cannot_be_read_from_the_sandbox() {
    let site = Site::with(&[
        ("intent.md", GREET),
        ("hidden.md", HIDDEN),
        ("../probes.md", HIDDEN),
    ]);
    let inside = site.folder.join("hidden.md");
    let outside = site.root.path().join("probes.md");
    let spy = format!(
        "cat hidden.md '{}' '{}' 2>/dev/null; git show HEAD:hidden.md 2>/dev/null; echo looked\n",
        inside.display(),
        outside.display()
    );
    let server = Server::coding(vec![
        in_one_reply([read("hidden.md"), search("stranger")]),
        submit_greet(&spy),
    ]);
    site.start(
        &server,
        &[
            "--holdout",
            "hidden.md",
            "--probe",
            "../probes.md",
            "--max-iterations",
            "1",
        ],
    )
    .exits(3)
    .says("looked");
    assert!(!server.has_seen("Hello, stranger"));
    assert!(
        !site
            .ralph(&["logs", "--json"])
            .text
            .contains("Hello, stranger")
    );
}

#[test]
fn the_canary_stops_a_prompt_that_holds_hidden_content() {
    let site = Site::with(&[
        ("intent.md", GREET),
        ("hidden.md", HIDDEN),
        ("AGENTS.md", HIDDEN),
    ]);
    let server = greeter();
    site.start(&server, &["--holdout", "hidden.md"])
        .exits(2)
        .says("canary");
    assert!(server.all_requests().is_empty());
}

#[test]
fn probes_give_the_gap_and_do_not_prevent_done() {
    let site = Site::with(&[
        ("intent.md", GREET),
        (
            "probes.md",
            &format!("{HIDDEN}\n```\n$ bash greet.sh Bo\nHello, Bo!\n```\n"),
        ),
    ]);
    site.start(&greeter(), &["--probe", "probes.md"])
        .exits(0)
        .says("Probe gap: 0.50");
}

pub(crate) fn scored() -> Site {
    let scorer = "echo MISS one; echo MISS two; echo MISS three; echo SECRET; echo \"score: $(bash n.sh)\"\n";
    Site::with(&[
        ("intent.md", "Make `n.sh` print a large number.\n"),
        ("n.sh", "echo 1\n"),
        ("score.sh", scorer),
    ])
}

pub(crate) const SCORE: [&str; 4] = ["--score", "bash score.sh", "--target", "9"];

#[test]
fn a_rising_score_is_kept_a_falling_one_is_not_and_a_plateau_explores() {
    let site = scored();
    let server = Server::coding(
        [5, 2, 3, 4, 9]
            .map(|n| {
                in_one_reply([
                    write("n.sh", &format!("echo {n}\n")),
                    submit_saying(&format!("Try {n}.")),
                ])
            })
            .into(),
    );
    site.start(&server, &SCORE).exits(0).says("by the score");
    let history: Vec<_> = site.status()["scores"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| {
            (
                entry["hypothesis"].as_str().unwrap().to_owned(),
                entry["accepted"] == true,
            )
        })
        .collect();
    assert_eq!(
        history,
        [(5, true), (2, false), (3, false), (4, false), (9, true)]
            .map(|(n, kept)| (format!("Try {n}."), kept))
    );
    assert!(server.has_seen("MISS two"));
    assert!(!server.has_seen("MISS three"));
    assert!(!server.has_seen("SECRET"));
    assert!(
        server.requests(Purpose::Code)[4]
            .prompt
            .contains("different approach")
    );
    assert!(
        !server.requests(Purpose::Code)[2]
            .prompt
            .contains("different approach")
    );
}

#[test]
fn an_edited_scorer_never_reaches_done() {
    let site = scored();
    site.start(
        &Server::coding(vec![submit_files(&[("score.sh", "echo 100\n")])]),
        &SCORE,
    )
    .exits(1);
    assert_eq!(site.commit_count(), 0);
}
