//! A model's commands, and where its code may reach.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::support::*;

#[test]
fn a_repeated_command_is_not_run_again_and_the_model_is_turned_to_the_file() {
    let (site, touch) = (
        calculator(),
        text("I will create it.\n```bash\ntouch calc.py\n```"),
    );
    let server = Server::coding(vec![touch.clone(), touch, code(DOUBLER)]);
    site.start(&server, &[]).exits(0);
    assert_eq!(site.events("command").len(), 1);
    assert!(
        server.calls(Kind::Code)[2]
            .prompt
            .contains("Write the content of calc.py")
    );
}

#[test]
fn a_command_that_the_guard_refuses_never_runs_and_the_refusal_is_feedback() {
    let site = calculator();
    let server = Server::coding(vec![
        text("```run\necho 'never closed > made.txt\n```"),
        code(DOUBLER),
    ]);
    site.start(&server, &[]).exits(0);
    assert!(
        server.calls(Kind::Code)[1]
            .prompt
            .contains("It was not run")
            && server.calls(Kind::CommandReview).is_empty()
    );
}

#[test]
fn the_review_can_veto_a_change_and_is_not_asked_about_a_look() {
    let site = calculator();
    let server = Server::new(|call| match (call.kind, call.number) {
        (Kind::Code, 0) => text("```run\ngrep -c def calc.py\n```"),
        (Kind::Code, 1) => text("```run\necho x > made.txt\n```"),
        (Kind::Code, _) => code(DOUBLER),
        _ => text(r#"{"effect": "writes", "safe": false}"#),
    });
    site.start(&server, &[]).exits(0).says("on review");
    assert_eq!(server.calls(Kind::CommandReview).len(), 1);
    assert_eq!(
        site.git(&["diff", "--name-only", "HEAD", "ralph/double"]),
        "calc.py\n"
    );
}

#[test]
fn a_commands_changes_go_through_the_gate() {
    let site = calculator();
    site.start(
        &Server::coding(vec![text(&format!(
            "```bash\ncat >> calc.py <<'EOF'\n{DOUBLER}EOF\n```"
        ))]),
        &[],
    )
    .exits(0);
    assert_eq!(site.committed("calc.py"), format!("{CALC}{DOUBLER}"));
}

#[test]
fn a_native_tool_call_becomes_an_action() {
    let site = Site::with(&[("intent.md", GREET)]);
    site.start(
        &Server::always(calling(
            "write_file",
            json!({ "path": "greet.sh", "content": GREETER }),
        )),
        &[],
    )
    .exits(0);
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
    let reads = text("```read\nnote.txt\nlink/secret.txt\n../outside/secret.txt\n```");
    let server = Server::coding(
        [reads]
            .into_iter()
            .chain(
                paths
                    .iter()
                    .map(|path| files(&[("greet.sh", GREETER), (path, "x\n")])),
            )
            .collect(),
    );
    site.start(&server, &["--max-iterations", "2"]).exits(3);
    assert!(site.commit_count() == 0 && !server.has_seen("made-up-secret"));
    assert_eq!(
        (
            outside.read_dir().unwrap().count(),
            site.read("../outside/secret.txt")
        ),
        (1, "made-up-secret".to_owned())
    );
}

#[test]
fn the_models_code_runs_confined_without_the_users_secrets() {
    for backend in ralph_sandbox::Backend::NATIVE {
        let mut site = Site::with(&[("intent.md", GREET), ("../home/.token", "made-up-secret")]);
        site.variables = vec![
            ("RALPH_SANDBOX", backend.name().into()),
            ("SOME_TOKEN", "made-up-secret".into()),
        ];
        let (home, checkout) = (site.root.path().join("home"), &site.folder);
        let nosy = format!(
            "(echo x > '{}/made.txt'; cat '{}/.token'; echo -n \"$SOME_TOKEN\") 2>/dev/null\n{GREETER}",
            checkout.display(),
            home.display()
        );
        let outcome = site.try_once(&Server::always(code(&nosy)));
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
        &Server::coding(vec![code("while :; do :; done\n"), code(GREETER)]),
        &[],
    )
    .exits(0)
    .says("time limit");
}

#[test]
fn guard_judges_standard_input() {
    let site = Site::plain(&[]);
    let judge = |reply: &str| {
        let mut child = site
            .command(&["guard", "--json"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(reply.as_bytes())
            .unwrap();
        serde_json::from_slice::<serde_json::Value>(&child.wait_with_output().unwrap().stdout)
            .unwrap()
    };
    assert_eq!(
        judge("Sure!\n```bash\n$ touch made.txt\n```"),
        json!({ "verdict": "run", "command": "touch made.txt", "reason": null })
    );
    assert_eq!(judge("echo 'open")["verdict"], "refuse");
    assert!(!site.folder.join("made.txt").exists());
}
