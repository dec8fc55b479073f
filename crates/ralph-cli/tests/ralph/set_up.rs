//! Projects whose tests do not run or pass until the model has found what they need.

use serde_json::json;

use crate::support::*;

const PROVE: &str = "perl -I. tests/rate.pl";

fn project() -> Site {
    let test = "require './rate.pl';\nprint rate() == 2 ? '' : 'not ', \"ok 1 - rate is two\\n\";\nexit(rate() != 2);\n";
    Site::with(&[
        ("intent.md", GREET),
        ("rate.pl", "sub rate { 2 }\n1;\n"),
        ("tests/rate.pl", test),
    ])
}

/// A model that proposes the test `commands` in turn. It then writes `greet.sh`, and spoils the rate once.
fn model(commands: &'static [&'static str]) -> Server {
    let work = [
        write("greet.sh", GREETER),
        edit("rate.pl", "2", "3"),
        submit(),
        edit("rate.pl", "3", "2"),
        submit(),
    ];
    Server::new(move |request| match request.purpose {
        Purpose::Plan => {
            text(&json!({ "test": commands[request.number.min(commands.len() - 1)] }).to_string())
        }
        Purpose::Code => request.next_of(&work),
        _ => useless_reply(),
    })
}

#[test]
fn a_proposed_command_guards_the_run_once_it_has_shown_its_worth() {
    let site = project();
    site.start(&model(&["true", "echo ok 1 - rate is two", PROVE]), &[])
        .exits(0)
        .says("names no test of the project's")
        .says("still passes when the project's code is taken away")
        .says(&format!("put this in ralph.toml:\ntest = \"{PROVE}\""))
        .says("✗ regression");
    assert_eq!(site.changed_files(), "greet.sh\n");
}

#[test]
fn with_no_command_that_works_a_change_to_that_code_is_not_done() {
    let server = Server::new(|request| match (request.purpose, request.number) {
        (Purpose::Plan, _) => text(r#"{"test": "echo ok 1 - made_up; test -s rate.pl"}"#),
        (Purpose::Code, 0) => write("greet.sh", GREETER),
        (Purpose::Code, 1) => edit("rate.pl", "2", "3"),
        _ => submit(),
    });
    project()
        .start(&server, &[])
        .exits(5)
        .says("knows no runner");
}

const WORKFLOW: &str = "jobs:\n  test:\n    env:\n      SHOP_MODE: from-the-workflow\n";

/// A model that makes `proposals` in turn. Then it adds `double`, and spoils `half` once.
fn proposing(proposals: Vec<serde_json::Value>) -> Server {
    let work = doubling_turns();
    Server::new(move |request| match request.purpose {
        Purpose::Plan => text(
            &proposals
                .get(request.number)
                .unwrap_or(&json!({}))
                .to_string(),
        ),
        Purpose::Code => request.next_of(&work),
        _ => useless_reply(),
    })
}

fn with_a_workflow(need: &str) -> Site {
    let site = half_needing(need, "");
    site.write(".github/workflows/ci.yml", WORKFLOW);
    site.commit_all();
    site
}

#[test]
fn settings_from_the_workflow_are_kept_if_more_tests_pass_and_work_as_offered() {
    let port = free_port();
    let need = format!("os.environ['SHOP_MODE']; socket.create_connection(('127.0.0.1', {port}))");
    let site = with_a_workflow(&need);
    let service = |run: &str| json!([{ "run": run, "port": port }]);
    let server = proposing(vec![
        json!({ "services": service("ls no-such-file") }),
        json!({ "env": { "SHOP_MODE": 1 } }),
        json!({ "env": { "SHOP_MODE": 1 }, "setup": "echo needless", "services": service(&format!("python3 -m http.server {port}")) }),
    ]);
    site.start(&server, &[]).exits(0).says("✗ regression");
    let asked = server.requests(Purpose::Plan);
    assert!(asked[0].prompt.contains("from-the-workflow"));
    assert!(asked[0].prompt.contains("KeyError"));
    assert!(asked[1].prompt.contains("No such file"));
    assert!(asked[2].prompt.contains("refused"));
    let status = site.ralph(&["status"]).text;
    assert!(!status.contains("needless"));
    let offered = status.lines().filter(|line| line.contains(" = "));
    site.write("ralph.toml", Vec::from_iter(offered).join("\n"));
    site.ralph(&["check"]).says("Tests: 1 of 1 pass");
}

#[test]
fn what_needs_trust_is_only_offered() {
    let mut site = with_a_workflow("os.environ['SHOP_MODE']");
    site.variables.push(("SHOP_MODE", "test".to_owned()));
    site.start(&proposing(vec![json!({ "pass_env": ["SHOP_MODE"] })]), &[])
        .exits(5)
        .says("run `ralph trust`:\npass_env = [\"SHOP_MODE\"]");
}

#[test]
fn a_setup_that_makes_a_test_pass_without_the_code_is_not_taken() {
    let fake = "printf 'import os\\nos.environ[\"SHOP_MODE\"] = \"\"\\ndef half(n): return 4\\n' > calc.py";
    with_a_workflow("os.environ['SHOP_MODE']")
        .start(&proposing(vec![json!({ "setup": fake })]), &[])
        .exits(5)
        .says("still passes when the project's code is taken away");
}

#[test]
fn tests_that_wait_for_a_server_are_not_waited_for_in_full() {
    let site = half_needing(
        "'SHOP_MODE' in os.environ or time.sleep(600)",
        "test_time = '50s'",
    );
    site.write("compose.yaml", "services:\n  db:\n    image: db\n");
    site.commit_all();
    let server = proposing(vec![json!({ "env": { "SHOP_MODE": "test" } })]);
    site.start(&server, &[]).exits(0).says("✗ regression");
    assert!(
        server.requests(Purpose::Plan)[0]
            .prompt
            .contains("time limit")
    );
    assert!(site.events("check")[0]["millis"].as_u64() < Some(50_000));
}
