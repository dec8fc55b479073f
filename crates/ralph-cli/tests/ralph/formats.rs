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

#[test]
fn format_version_1_opens_whole() {
    let read = |name: &str| std::fs::read_to_string(in_repository("state/v1").join(name)).unwrap();
    let state = read("state.json");
    let log = read("events.jsonl");
    let stored: serde_json::Value = serde_json::from_str(&state).unwrap();
    assert_eq!(
        serde_json::to_value(serde_json::from_str::<ralph_core::State>(&state).unwrap()).unwrap(),
        stored
    );
    let site = Site::with(&[]);
    site.write(".git/ralph/state.json", &state);
    site.write(
        format!(".git/ralph/runs/{}/events.jsonl", site.field("feature")),
        &log,
    );
    assert_eq!(site.ralph(&["logs", "--json"]).stdout, log);
    site.ralph(&["report"]).exits(0);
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
