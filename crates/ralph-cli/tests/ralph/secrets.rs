//! Secrets reach no prompt, log or commit, and change no verdict.

use crate::support::*;

#[test]
fn a_committed_secret_reaches_no_prompt_unless_the_work_is_about_its_file() {
    for (words, is_shown) in [
        ("", false),
        ("\n## Constraints\n\n- Never print `.env`.\n", false),
        ("\n## May change\n\n- `.env`\n", true),
    ] {
        let site = Site::with(&[
            ("intent.md", &format!("{GREET}{words}")),
            (".env", "TOKEN=made-up-secret\n"),
        ]);
        let looks = [
            run("cat .env; git show HEAD"),
            search("TOKEN"),
            read(".env"),
        ];
        let server = Server::coding([&looks[..], &[write("greet.sh", GREETER), submit()]].concat());
        site.start(&server, &[]).exits(0);
        assert_eq!(server.has_seen("made-up-secret"), is_shown);
        assert_eq!(
            site.ralph(&["logs", "--json"])
                .stdout
                .contains("made-up-secret"),
            is_shown
        );
    }
}

#[test]
fn a_commit_that_adds_a_key_a_token_or_a_known_secret_fails_the_gate() {
    let key = format!(
        "-----BEGIN {0}-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQ\n-----END {0}-----",
        "PRIVATE KEY"
    );
    for leak in [
        key,
        format!("ghp_{}", "a1B2".repeat(9)),
        "made-up-secret".to_owned(),
    ] {
        let site = Site::with(&[("intent.md", GREET), (".env", "TOKEN=made-up-secret\n")]);
        let server = Server::coding(vec![submit_files(&[
            ("greet.sh", GREETER),
            ("notes.txt", &format!("{leak}\n")),
        ])]);
        site.try_once(&server)
            .exits(3)
            .says("`notes.txt` gains")
            .says("in line 1");
    }
}

#[test]
fn a_pasted_issue_that_names_a_key_file_lifts_no_mask() {
    let site = Site::with(&[(".env", "TOKEN=made-up-secret\n")]);
    let issue = GREET.replace("greets NAME.", "greets NAME, as `.env` says.");
    let server = Server::in_each_conversation(vec![run("cat .env"), write("greet.sh", GREETER)]);
    site.ralph_with_input(&issue, &["start", "-", "--server", &server.url])
        .exits(0);
    assert!(server.has_seen("TOKEN=[hidden secret]"));
    assert!(!server.has_seen("made-up-secret"));
}

#[test]
fn a_value_in_one_line_of_json_is_masked_however_it_is_printed() {
    let keys = r#"{"client_id": "some-id", "client_secret": "made-up-secret"}"#;
    let site = Site::with(&[("intent.md", GREET), ("credentials.json", keys)]);
    let server = Server::in_each_conversation(vec![
        run("python3 -m json.tool credentials.json"),
        write("greet.sh", GREETER),
    ]);
    site.start(&server, &[]).exits(0);
    assert!(server.has_seen("some-id"));
    assert!(!server.has_seen("made-up-secret"));
}

#[test]
fn a_value_that_the_source_holds_is_not_masked_and_hides_no_regression() {
    let site = calculator();
    site.write(".env", "A_KEY=test_half\nB_KEY=unittest\n");
    site.commit_all();
    assert_half_is_guarded(&site);
    assert!(
        !site
            .ralph(&["logs", "--json"])
            .stdout
            .contains("hidden secret")
    );
}

#[test]
fn an_example_is_judged_by_what_it_printed_and_shown_masked() {
    let intent = "# Show\n\n- `show.sh` shows the token.\n\n  ```\n  $ bash show.sh\n  Token: made...\n  ```\n";
    let site = Site::with(&[("intent.md", intent), (".env", "TOKEN=made-up-secret\n")]);
    let server =
        Server::in_each_conversation(vec![write("show.sh", ". ./.env; echo Token: $TOKEN\n")]);
    site.start(&server, &[]).exits(0);
    let log = site.ralph(&["logs", "--json"]).stdout;
    assert!(log.contains("Token: [hidden secret]"));
    assert!(!log.contains("made-up-secret"));
}

#[test]
fn a_secret_is_in_no_archive_that_is_committed_and_in_no_attempt_that_is_shown() {
    let site = Site::with(&[("intent.md", GREET), (".env", "TOKEN=made-up-secret\n")]);
    let turns = vec![
        write("greet.sh", GREETER),
        run("tar cf all.tar .env"),
        submit(),
        run("cp .env copy.txt"),
        Answer::Refusal(401, "gone"),
    ];
    site.start(&Server::in_each_conversation(turns), &[])
        .exits(4)
        .says("`all.tar` gains");
    site.ralph(&["diff"]).says("+TOKEN=[hidden secret]");
}
