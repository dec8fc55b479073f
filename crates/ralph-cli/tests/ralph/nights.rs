//! The scripts of `docs/unattended.md`, run as they stand there. `gh.py` stands in for `gh`.

use serde_json::{Value, json};

use crate::support::*;

const MANUAL: &str = include_str!("../../../../docs/unattended.md");
const STAND_IN: &str = include_str!("gh.py");
const STATE: &str = "../github.json";

const NIGHT: &str = "The night";
const MORNING: &str = "The morning";
const SECOND_NIGHT: &str = "The second night";

const FUNCTIONS: [(&str, i32); 5] = [
    ("double", 2),
    ("triple", 3),
    ("quadruple", 4),
    ("scale", 10),
    ("negate", -1),
];
const IN_A_REVIEW: &str = "Keep the results as they are.";
const ON_A_LINE: &str = "Call the parameter `number`.";
const IN_THE_LOG: &str = "ModuleNotFoundError: No module named 'negate'";
const RULING: &str = "Add `scale(n)` too, which multiplies by ten.";
/// Marks each text that must not reach the model.
const UNWANTED: &str = "Rewrite it all";

/// The first shell block under a heading of the manual.
fn script(heading: &str) -> &'static str {
    let (_, section) = MANUAL.split_once(&format!("\n## {heading}\n")).unwrap();
    let (_, block) = section.split_once("```sh\n").unwrap();
    block.split_once("```\n").unwrap().0
}

/// A project with a bare repository as its `origin`, and with `ralph` and the stand-in on its path.
fn project(server: &Server, github: &Value) -> Site {
    let mut site = Site::with(&[("calc.py", CALC), ("test_calc.py", CALC_TESTS)]);
    site.git(&["init", "-q", "--bare", "../origin.git"]);
    site.git(&["remote", "add", "origin", "../origin.git"]);
    site.git(&["push", "-q", "origin", "main"]);
    site.write(STATE, github.to_string());
    site.write("../bin/gh.py", STAND_IN);
    site.write_script("../bin/gh", r#"exec python3 "$0.py" "$@""#);
    let bin = site.root.path().join("bin");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_ralph"), bin.join("ralph")).unwrap();
    site.put_on_path(bin);
    let state = site.folder.join(STATE).display().to_string();
    site.variables.push(("GH_STATE", state));
    site.variables.push(("RALPH_SERVER", server.url.clone()));
    // A script of the model that panics looks like a server that is down.
    site.variables.push(("RALPH_SERVER_WAIT", "1s".to_owned()));
    site
}

fn github(site: &Site) -> Value {
    serde_json::from_str(&site.read(STATE)).unwrap()
}

/// Runs a script of the manual. No call of `gh` may fail.
#[track_caller]
fn run_script(site: &Site, heading: &str) -> Outcome {
    let outcome = Outcome::from_command(site.program("sh").args(["-c", script(heading)]));
    for call in github(site)["calls"].as_array().unwrap() {
        assert!(call["error"].is_null(), "{call}\n{}", outcome.text);
    }
    outcome
}

fn listed_issue(number: u64, label: &str, title: &str, body: &str) -> Value {
    json!({
        "number": number, "state": "OPEN", "label": label, "title": title, "body": body, "comments": [],
        "author": { "id": "U_1", "is_bot": false, "login": "reporter", "name": "" },
    })
}

/// A comment on an issue or a pull request, as `--json comments` prints it.
fn comment(role: &str, body: &str) -> Value {
    json!({
        "id": "IC_1", "author": { "login": role.to_lowercase() }, "authorAssociation": role, "body": body,
        "createdAt": "2026-01-02T09:00:00Z", "includesCreatedEdit": false, "isMinimized": false,
        "minimizedReason": "", "reactionGroups": [], "url": "https://github.invalid/", "viewerDidAuthor": false,
    })
}

/// A review, as `--json reviews` prints it.
fn review(role: &str, state: &str, body: &str) -> Value {
    json!({
        "id": "PRR_1", "author": { "login": role.to_lowercase() }, "authorAssociation": role, "body": body,
        "submittedAt": "2026-01-02T10:00:00Z", "includesCreatedEdit": false, "reactionGroups": [],
        "state": state, "commit": { "oid": "" },
    })
}

/// A comment on a line of `double.py`, with the main fields that the REST API gives.
fn line_comment(role: &str, body: &str) -> Value {
    json!({
        "id": 1, "user": { "login": role.to_lowercase() }, "author_association": role, "body": body,
        "created_at": "2026-01-02T11:00:00Z", "path": "double.py", "line": 1, "diff_hunk": "@@ -0,0 +1 @@\n+def double(n):",
    })
}

fn failed_ci_run(id: u64, commit: &str, log: &str) -> Value {
    json!({
        "databaseId": id, "workflowName": "CI", "headSha": commit.trim(), "conclusion": "failure", "log": log,
    })
}

/// The project's own pull request for the run of an issue.
fn pull_for(github: &mut Value, issue: u64) -> &mut Value {
    let pulls = github["pulls"].as_array_mut().unwrap();
    let mention = format!(" #{issue}.");
    let is_wanted = |pull: &&mut Value| pull["body"].as_str().unwrap().contains(&mention);
    pulls.iter_mut().find(is_wanted).unwrap()
}

fn branch_of(pull: &Value) -> String {
    pull["headRefName"].as_str().unwrap().to_owned()
}

/// The function that `text` names first, and what it multiplies by. Each has a module of its own.
fn function_in(text: &str) -> Option<(&'static str, i32)> {
    let named = FUNCTIONS
        .into_iter()
        .filter(|(name, _)| text.contains(name));
    named.min_by_key(|(name, _)| text.find(name))
}

fn checks_of(name: &str, factor: i32) -> String {
    let cases = [2, -7, 0].map(|n| format!("{name}({n}), {}", n * factor));
    let test = unit_test(
        &format!("from {name} import {name}"),
        name,
        &cases.each_ref().map(String::as_str),
    );
    format!("# covers: 1-4\n{test}")
}

fn code_for(step: &str) -> Answer {
    if step.contains(ON_A_LINE) {
        return tool_call("ask", json!({ "question": "Do callers pass it by name?" }));
    }
    match function_in(step) {
        Some((name, factor)) => in_one_reply([
            write(
                &format!("{name}.py"),
                &format!("def {name}(n):\n    return n * {factor}\n"),
            ),
            write(&format!("test_{name}.py"), &checks_of(name, factor)),
            submit_saying(&format!("Add {name}(n)")),
        ]),
        None => submit(),
    }
}

/// A model that writes the function that a step names. It has a question on the review.
/// It writes no second reading of `triple` on the first night, so that run is not `done`.
fn answer(request: &Request) -> Answer {
    let prompt = request.prompt.as_str();
    let after = |mark| prompt.rsplit_once(mark).map_or(prompt, |(_, rest)| rest);
    match request.purpose {
        Purpose::Code => code_for(after("Now: ")),
        Purpose::Test => match function_in(after("these sentences:")) {
            Some(("triple", _)) if !prompt.contains(RULING) => useless_reply(),
            Some((name, factor)) => code_block(&checks_of(name, factor)),
            None => useless_reply(),
        },
        Purpose::Message if prompt.contains(RULING) => {
            text(r#"{"subject": "Add triple(n) and scale(n)", "body": "Both multiply a number."}"#)
        }
        _ => useless_reply(),
    }
}

fn first_issues() -> Value {
    let issues = [
        listed_issue(1, "ralph", "Please add `double(n)`", ""),
        listed_issue(2, "ralph", "Please add `triple(n)`", ""),
        listed_issue(3, "ralph", "Please add `quadruple(n)`", ""),
        listed_issue(4, "question", "Four", UNWANTED),
    ];
    json!({ "issues": issues, "pulls": [], "runs": [], "calls": [] })
}

/// The first pull request gets a review and fails in CI. The second issue gets a comment. The third pull request is closed.
fn spend_the_day(site: &Site) {
    let mut state = github(site);
    let pull = pull_for(&mut state, 1);
    let branch = branch_of(pull);
    pull["reviews"] = json!([
        review("OWNER", "CHANGES_REQUESTED", IN_A_REVIEW),
        review("OWNER", "DISMISSED", UNWANTED),
        review("CONTRIBUTOR", "COMMENTED", UNWANTED),
    ]);
    pull["comments"] = json!([comment("NONE", UNWANTED)]);
    // The maintainer's comment is on the second page.
    let mut on_lines = vec![line_comment("NONE", UNWANTED); 30];
    on_lines.push(line_comment("MEMBER", ON_A_LINE));
    pull["lineComments"] = json!(on_lines);

    let mut from_a_fork = pull.clone();
    from_a_fork["number"] = json!(20);
    from_a_fork["isCrossRepository"] = json!(true);
    from_a_fork["body"] = json!("From a fork");
    from_a_fork["comments"] = json!([comment("OWNER", UNWANTED)]);
    state["pulls"].as_array_mut().unwrap().push(from_a_fork);

    state["runs"] = json!([
        failed_ci_run(1, &site.git(&["rev-parse", &branch]), IN_THE_LOG),
        failed_ci_run(2, &site.git(&["rev-parse", "main"]), UNWANTED),
    ]);
    state["issues"][1]["comments"] = json!([comment("OWNER", RULING)]);
    state["issues"][2]["comments"] = json!([comment("NONE", UNWANTED)]);
    let closed = pull_for(&mut state, 3);
    closed["state"] = json!("CLOSED");
    closed["title"] = json!("Not wanted");
    closed["comments"] = json!([comment("OWNER", UNWANTED)]);
    let closed_branch = branch_of(closed);
    site.git(&["push", "-q", "origin", "--delete", &closed_branch]);
    site.write(STATE, state.to_string());
}

/// Asserts on the pull request for an issue, and on the modules that its pushed branch adds.
#[track_caller]
fn assert_pull(
    site: &Site,
    issue: u64,
    is_draft: bool,
    title: &str,
    relation: &str,
    modules: &[&str],
) {
    let mut state = github(site);
    let pull = pull_for(&mut state, issue);
    assert_eq!(pull["isDraft"], is_draft, "{pull}");
    assert_eq!(pull["title"], title, "{pull}");
    let body = pull["body"].as_str().unwrap();
    assert!(body.contains(&format!("{relation} #{issue}.")), "{body}");
    let branch = branch_of(pull);
    let files = in_origin(
        site,
        &["diff", "--name-only", "main", &branch, "--", ":!test_*"],
    );
    let added = files.lines().map(|file| file.trim_end_matches(".py"));
    assert_eq!(Vec::from_iter(added), modules);
    assert_eq!(
        in_origin(site, &["rev-parse", &branch]),
        site.git(&["rev-parse", &branch])
    );
}

fn in_origin(site: &Site, arguments: &[&str]) -> String {
    site.git(&[&["--git-dir", "../origin.git"], arguments].concat())
}

#[test]
fn the_manuals_nights_and_mornings_turn_issues_into_pull_requests() {
    let server = Server::new(answer);
    let site = project(&server, &first_issues());
    run_script(&site, NIGHT).says("2 of 3 done");
    run_script(&site, MORNING).exits(0);
    assert_pull(&site, 1, false, "Add double(n)", "Closes", &["double"]);
    assert_pull(&site, 2, true, "Add triple(n)", "Closes", &["triple"]);
    assert_pull(
        &site,
        3,
        false,
        "Add quadruple(n)",
        "Closes",
        &["quadruple"],
    );

    spend_the_day(&site);
    let first_night = server.all_requests().len();
    run_script(&site, SECOND_NIGHT).says("no news");
    for wanted in [IN_A_REVIEW, ON_A_LINE, RULING, IN_THE_LOG] {
        assert!(server.has_seen(wanted), "{wanted}");
    }
    assert!(!server.has_seen(UNWANTED));
    for request in &server.all_requests()[first_night..] {
        assert!(!request.prompt.contains("quadruple"), "{}", request.prompt);
    }

    run_script(&site, MORNING).exits(0);
    // The question on the review is open, so the first run is no longer finished.
    assert_pull(
        &site,
        1,
        true,
        "Add double(n)",
        "Part of",
        &["double", "negate"],
    );
    assert_pull(
        &site,
        2,
        false,
        "Add triple(n) and scale(n)",
        "Closes",
        &["scale", "triple"],
    );
    let mut state = github(&site);
    assert_eq!(state["pulls"].as_array().unwrap().len(), 4);
    assert_eq!(state["pulls"][3]["body"], "From a fork");
    let closed = pull_for(&mut state, 3);
    assert_eq!(closed["title"], "Not wanted");
    assert_eq!(
        in_origin(&site, &["branch", "--list", &branch_of(closed)]),
        ""
    );

    // The same review and the same issues are piped in again.
    let two_nights = server.all_requests().len();
    run_script(&site, SECOND_NIGHT).says("Taken before: 2.");
    assert_eq!(server.all_requests().len(), two_nights);
}

/// What the real `gh` prints. With `--help`, or with `--json` and no field, it needs no network and no account.
fn ask_real_gh(site: &Site, command: &str, flag: &str) -> String {
    // The system's own may be too old.
    let cached = cached_tool("gh/bin/gh");
    let mut gh = site.program(if cached.exists() {
        cached.to_str().unwrap()
    } else {
        "gh"
    });
    gh.env("GH_NO_UPDATE_NOTIFIER", "1")
        .env("DO_NOT_TRACK", "1");
    Outcome::from_command(gh.args(command.split(' ')).arg(flag)).text
}

/// Whether `flag` takes a value, by a line of the help such as `-L, --limit int   Maximum number`.
fn takes_a_value(help: &str, flag: &str) -> Option<bool> {
    let (_, flags) = help.split_once("\nFLAGS\n")?;
    flags.lines().find_map(|line| {
        let usage = line.trim().split("  ").next()?;
        let mut words = usage.split(' ').skip_while(|word| word.ends_with(','));
        (words.next()? == flag).then(|| words.next().is_some())
    })
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().unwrap().iter().filter_map(Value::as_str)
}

#[test]
#[ignore = "needs gh, which scripts/test installs"]
fn the_stand_in_takes_only_flags_and_fields_of_the_real_gh() {
    let site = Site::without_git(&[("gh.py", STAND_IN)]);
    let printed = Outcome::from_command(site.program("python3").args(["gh.py", "--interface"]));
    let interface: Value = serde_json::from_str(&printed.exits(0).stdout).unwrap();
    for (command, takes) in interface.as_object().unwrap() {
        let help = ask_real_gh(&site, command, "--help");
        for (kind, has_value) in [("options", true), ("switches", false)] {
            for flag in strings(&takes[kind]) {
                assert_eq!(
                    takes_a_value(&help, flag),
                    Some(has_value),
                    "gh {command} {flag}"
                );
            }
        }
        if strings(&takes["options"]).any(|flag| flag == "--json") {
            let fields = ask_real_gh(&site, command, "--json");
            for field in strings(&takes["fields"]) {
                assert!(
                    fields.lines().any(|line| line.trim() == field),
                    "gh {command} --json {field}:\n{fields}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs shellcheck, which scripts/test installs"]
fn the_manuals_scripts_pass_shellcheck() {
    for heading in [NIGHT, MORNING, SECOND_NIGHT] {
        let site = Site::without_git(&[("script", script(heading))]);
        Outcome::from_command(site.program("shellcheck").args(["--shell=sh", "script"])).exits(0);
    }
}
