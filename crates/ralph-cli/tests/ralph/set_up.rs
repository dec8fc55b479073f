//! Projects whose tests Ralph cannot run by itself.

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

/// It proposes `commands` in turn. Then it greets, and spoils the rate once.
fn model(commands: &'static [&'static str]) -> Server {
    let work = [
        write("greet.sh", GREETER),
        edit("rate.pl", "2", "3"),
        submit(),
        edit("rate.pl", "3", "2"),
        submit(),
    ];
    Server::new(move |call| match call.kind {
        Kind::Plan => {
            text(&json!({ "test": commands[call.number.min(commands.len() - 1)] }).to_string())
        }
        Kind::Code => work[call.number.min(work.len() - 1)].clone(),
        _ => text("{}"),
    })
    .able_to("tools")
}

#[test]
fn a_proposed_command_guards_the_run_once_it_has_shown_its_worth() {
    let site = project();
    site.start(&model(&["true", "echo ok 1 - rate is two", PROVE]), &[])
        .exits(0)
        .says("names no test of the project's")
        .says("still passes when the project's code is taken away")
        .says(&format!("put this in ralph.toml: test = \"{PROVE}\""))
        .says("✗ regression");
    assert_eq!(site.changed(), "greet.sh\n");
}

#[test]
fn with_no_command_that_works_a_change_to_that_code_is_not_done() {
    let server = Server::new(|call| match (call.kind, call.number) {
        (Kind::Plan, _) => text(r#"{"test": "echo ok 1 - made_up; test -s rate.pl"}"#),
        (Kind::Code, 0) => write("greet.sh", GREETER),
        (Kind::Code, 1) => edit("rate.pl", "2", "3"),
        _ => submit(),
    });
    project()
        .start(&server.able_to("tools"), &[])
        .exits(5)
        .says("knows no runner");
}
