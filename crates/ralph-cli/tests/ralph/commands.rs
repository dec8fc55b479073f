//! A model's commands, and where its code may reach.

use serde_json::json;

use crate::support::*;

#[test]
fn a_command_that_the_guard_refuses_never_runs_and_the_refusal_is_feedback() {
    let site = calculator();
    let server = Server::coding(vec![
        run("echo 'never closed > made.txt"),
        submit_calc_with(DOUBLER),
    ]);
    site.start(&server, &[]).exits(0);
    assert!(
        server.requests(Purpose::Code)[1]
            .prompt
            .contains("It was not run")
    );
    assert!(server.requests(Purpose::CommandReview).is_empty());
}

#[test]
fn the_review_can_veto_a_change_and_is_not_asked_about_a_look() {
    let site = calculator();
    let server = Server::new(|request| match (request.purpose, request.number) {
        (Purpose::Code, 0) => run("grep -c def calc.py"),
        (Purpose::Code, 1) => run("echo x > made.txt"),
        (Purpose::Code, _) => submit_calc_with(DOUBLER),
        _ => text(r#"{"effect": "writes", "safe": false}"#),
    });
    site.start(&server, &[]).exits(0).says("on review");
    assert_eq!(server.requests(Purpose::CommandReview).len(), 1);
    assert_eq!(
        site.git(&["diff", "--name-only", "HEAD", "ralph/double"]),
        "calc.py\n"
    );
}

#[test]
fn a_commands_changes_go_through_the_gate() {
    let site = calculator();
    site.start(
        &Server::coding(vec![submit_after([run(&format!(
            "cat >> calc.py <<'EOF'\n{DOUBLER}EOF"
        ))])]),
        &[],
    )
    .exits(0);
    assert_eq!(site.committed("calc.py"), format!("{CALC}{DOUBLER}"));
}

#[test]
fn ralphs_own_reads_and_writes_stay_in_the_project() {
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
    let reads = ["note.txt", "link/secret.txt", "../outside/secret.txt"].map(read);
    let writes = paths.map(|path| write(&path, "x\n"));
    let server = Server::coding(vec![in_one_reply(reads), in_one_reply(writes), submit()]);
    site.try_once(&server).exits(3);
    // The last path is in the system's temporary folder, so it may count as a scratch file inside the sandbox.
    for tool_use in &site.events("call")[..8] {
        assert_eq!(tool_use["failed"], true, "{tool_use}");
    }
    assert_eq!(site.commit_count(), 0);
    assert!(!server.has_seen("made-up-secret"));
    assert_eq!(outside.read_dir().unwrap().count(), 1);
    assert_eq!(site.read("../outside/secret.txt"), "made-up-secret");
}

#[test]
fn the_models_code_runs_confined_without_the_users_secrets() {
    for backend in ralph_sandbox::Backend::NATIVE {
        let mut site = Site::with(&[("intent.md", GREET), ("../home/.token", "made-up-secret")]);
        site.variables = vec![
            ("RALPH_SANDBOX", backend.name().into()),
            ("SOME_TOKEN", "made-up-secret".into()),
        ];
        let home = site.root.path().join("home");
        let checkout = &site.folder;
        let nosy = format!(
            "(echo x > '{}/made.txt'; cat '{}/.token'; echo -n \"$SOME_TOKEN\") 2>/dev/null\n{GREETER}",
            checkout.display(),
            home.display()
        );
        let outcome = site.try_once(&writer_of("greet.sh", &nosy));
        if outcome.text.contains("no sandbox works here") {
            eprintln!("not run: {} is not available here", backend.name());
            continue;
        }
        outcome.exits(0);
        assert!(!checkout.join("made.txt").exists());
    }
}

#[test]
fn an_endless_loop_is_a_failed_attempt() {
    let site = Site::with(&[("intent.md", GREET), ("ralph.toml", "example_time = '2s'")]);
    site.start(
        &Server::coding(vec![
            submit_greet("while :; do :; done\n"),
            submit_greet(GREETER),
        ]),
        &[],
    )
    .exits(0)
    .says("time limit");
}

#[test]
fn guard_judges_standard_input() {
    let site = Site::without_git(&[]);
    let judge = |reply: &str| {
        let outcome = site.ralph_with_input(reply, &["guard", "--json"]);
        serde_json::from_str::<serde_json::Value>(&outcome.stdout).unwrap()
    };
    assert_eq!(
        judge("Sure!\n```bash\n$ touch made.txt\n```"),
        json!({ "verdict": "run", "command": "touch made.txt", "reason": null })
    );
    assert_eq!(judge("echo 'open")["verdict"], "refuse");
    assert!(!site.folder.join("made.txt").exists());
}
