//! What is stored and what is generated. `RALPH_BLESS=1` writes the generated files again.

use std::path::PathBuf;

use crate::support::*;

fn in_repository(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

#[track_caller]
fn assert_is_current(path: &str, expected: &str) {
    if std::env::var_os("RALPH_BLESS").is_some() {
        std::fs::write(in_repository(path), expected).unwrap();
    }
    assert!(
        std::fs::read_to_string(in_repository(path)).unwrap() == expected,
        "{path} is out of date; run the tests with RALPH_BLESS=1"
    );
}

#[test]
fn the_schemas_and_the_reference_are_current() {
    assert_is_current(
        "state/state.schema.json",
        &format!(
            "{:#}\n",
            schemars::schema_for!(ralph_core::State).as_value()
        ),
    );
    assert_is_current(
        "state/event.schema.json",
        &format!(
            "{:#}\n",
            schemars::schema_for!(ralph_core::Record).as_value()
        ),
    );
    assert_is_current(
        "docs/cli.md",
        &Site::without_git(&[]).ralph(&["man", "--markdown"]).stdout,
    );
}

fn fixture(path: &str) -> String {
    std::fs::read_to_string(in_repository("state").join(path)).unwrap()
}

fn json(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap()
}

/// `state` as Ralph would write it again.
fn rewritten(state: &str) -> serde_json::Value {
    serde_json::to_value(serde_json::from_str::<ralph_core::State>(state).unwrap()).unwrap()
}

/// Checks that `status`, `logs` and `report` open a project with this state and log.
fn commands_open(state: &str, log: &str) -> Site {
    let site = Site::with(&[]);
    site.write(".git/ralph/state.json", state);
    let feature = site.field("feature");
    site.write(format!(".git/ralph/runs/{feature}/events.jsonl"), log);
    assert_eq!(site.ralph(&["logs", "--json"]).stdout, log);
    site.ralph(&["report"]).exits(0);
    site
}

#[test]
fn format_version_1_opens_whole() {
    let state = fixture("v1/state.json");
    // Version 2 has no place for these fields. No command showed them, and this fixture has no draft.
    let mut expected = json(&state);
    let run = &mut expected["runs"][0];
    for progress in run["progress"].as_object_mut().unwrap().values_mut() {
        let progress = progress.as_object_mut().unwrap();
        progress.remove("dropped_tests");
        assert!(progress.remove("draft").unwrap().is_null());
    }
    for test in run["tests"].as_array_mut().unwrap() {
        test.as_object_mut().unwrap().remove("cases");
    }
    assert_eq!(rewritten(&state), expected);
    commands_open(&state, &fixture("v1/events.jsonl"));
}

#[test]
fn a_draft_of_format_version_1_becomes_a_caveat() {
    let mut state = json(&fixture("v1/state.json"));
    let goals = state["runs"][0]["progress"].as_object_mut().unwrap();
    goals.values_mut().next().unwrap()["draft"] =
        serde_json::json!({ "path": "test_a.py", "body": "assert total() == 7", "blocked": 1 });
    let site = commands_open(&state.to_string(), &fixture("v1/events.jsonl"));
    let caveat = "this test was written for test_a.py, and not committed:\nassert total() == 7";
    assert_eq!(site.status()["caveats"], serde_json::json!([caveat]));
}

#[test]
fn a_prompt_of_format_version_1_keeps_its_opening_in_the_json_log() {
    let prompt = r#"{"time":1,"event":"prompt","purpose":"code","model":"m","text":"Add it.","opening":"def add(","tokens":9,"window":4096}"#;
    commands_open(&fixture("v1/state.json"), &format!("{prompt}\n"))
        .ralph(&["logs", "--full"])
        .says("Add it.");
}

#[test]
fn format_version_2_opens_whole() {
    let state = fixture("v2/state.json");
    assert_eq!(rewritten(&state), json(&state));
    commands_open(&state, &fixture("v2/events.jsonl"));
}

#[test]
fn an_unfinished_run_of_format_version_1_resumes() {
    let site = Site::without_git(&[]);
    let stored = in_repository("state/v1/unfinished");
    site.git(&["init", "-q"]);
    let history = std::fs::File::open(stored.join("history.fast-export")).unwrap();
    assert!(
        site.program("git")
            .args(["fast-import", "--quiet"])
            .stdin(history)
            .status()
            .unwrap()
            .success()
    );
    site.git(&["reset", "-q", "--hard"]);
    let state = std::fs::read_to_string(stored.join("state.json")).unwrap();
    let state = state.replace("/home/user/calc", site.folder.to_str().unwrap());
    site.write(
        ".git/ralph/state.json",
        state.replace(
            "/home/user",
            site.root.path().join("home").to_str().unwrap(),
        ),
    );
    let test = unit_test(
        "from calc import triple",
        "triple",
        &["triple(2), 6", "triple(5), 15"],
    );
    let work = submit_after([
        edit("calc.py", "n + 1", "n * 3"),
        write("test_triple.py", &test),
    ]);
    let double_test = unit_test(
        "from calc import double",
        "double",
        &["double(2), 4", "double(5), 10"],
    );
    let server = Server::new(move |request| match request.purpose {
        Purpose::Code => request.next_of(&[work.clone(), submit()]),
        // The stored run has done `double`, and has no second reading of it.
        Purpose::Test => code_block(request.next_of(&[&double_test, &test])),
        _ => useless_reply(),
    });
    site.ralph(&["resume", "--server", &server.url, "--model", "coder"])
        .exits(0)
        .says("2 verified");
    assert_eq!(site.commit_count(), 2);
}

#[test]
fn status_has_the_keys_of_the_contract() {
    let site = greeting_project();
    site.ralph(&["status", "--json"]).exits(2).says("no run");
    site.start(&greeter(), &[]).exits(0);
    let status = site.status();
    for key in [
        "status",
        "feature",
        "branch",
        "iteration",
        "current_step",
        "last_test_result",
        "pid",
        "state_file",
        "worktree",
    ] {
        assert!(status.get(key).is_some(), "{key}");
    }
}

#[test]
fn completions_and_the_man_page_know_the_flags() {
    let site = Site::without_git(&[]);
    site.ralph(&["completions", "zsh"])
        .exits(0)
        .says("--max-time");
    site.ralph(&["man"])
        .exits(0)
        .says(".TH ralph")
        .says("max\\-time");
}
