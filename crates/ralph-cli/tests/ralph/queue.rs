//! Several intents in one night.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;
use serde_json::Value;

use crate::support::*;

fn intent(name: &str) -> String {
    format!("# {name}\n\n`{name}.sh` prints its name.\n\n```\n$ bash {name}.sh\n{name}\n```\n")
}

fn queued(names: &[&str]) -> Site {
    let site = Site::with(&[("notes.txt", "Notes\n")]);
    for name in names {
        site.write(format!("{name}.md"), intent(name));
        site.ralph(&["queue", "add", &format!("{name}.md")])
            .exits(0);
    }
    site
}

/// Meets any `intent` but the one named "bad".
fn answer(request: &Request) -> Answer {
    match wanted_name(request) {
        "bad" => submit_file("bad.sh", "echo no\n"),
        name => submit_file(&format!("{name}.sh"), &format!("echo {name}\n")),
    }
}

/// The name of the `intent` that the request is about.
fn wanted_name(request: &Request) -> &str {
    let (before, _) = request.prompt.split_once(".sh` prints its name").unwrap();
    before.rsplit('`').next().unwrap()
}

fn start(site: &Site, server: &Server, flags: &[&str]) -> Outcome {
    site.ralph(&[&["queue", "start", "--server", &server.url], flags].concat())
}

fn branch_has(site: &Site, branch: &str, path: &str) -> bool {
    site.git(&["ls-tree", "--name-only", branch]).contains(path)
}

#[test]
fn one_failure_does_not_end_the_night() {
    let site = queued(&["one", "bad", "gone", "two"]);
    std::fs::remove_file(site.folder.join("gone.md")).unwrap();
    start(&site, &Server::coding_by(answer), &[])
        .exits(1)
        .says("2 of 4 done")
        .says("bad.md  stuck")
        .says("gone.md  failed");
    assert!(branch_has(&site, "ralph/two", "two.sh"));
    assert!(!branch_has(&site, "ralph/two", "one.sh"));
}

#[test]
fn a_stack_builds_on_the_last_run_that_was_done_and_merges_in_order() {
    let site = queued(&["one", "bad", "two"]);
    start(&site, &Server::coding_by(answer), &["--stack"]).exits(1);
    assert!(branch_has(&site, "ralph/two", "one.sh"));
    site.ralph(&["merge"])
        .exits(2)
        .says("ralph merge --run one");
    site.ralph(&["merge", "--run", "one", "--squash"]).exits(0);
    site.ralph(&["merge", "--run", "two"]).exits(0);
    assert_eq!(site.git(&["rev-list", "--count", "HEAD"]), "3\n");
}

#[test]
fn the_queue_can_be_listed_and_changed() {
    let site = queued(&["one", "bad", "two"]);
    site.ralph(&["queue", "add", "absent.md"]).exits(2);
    site.ralph(&["queue", "remove", "absent.md"])
        .exits(2)
        .says("not in the queue");
    site.ralph(&["queue", "add", "one.md"]).exits(0);
    site.ralph(&["queue", "remove", "bad.md"]).exits(0);
    assert_eq!(
        site.ralph(&["queue", "list"]).stdout,
        "1. one.md  waiting\n2. two.md  waiting\n"
    );
    start(&site, &Server::coding_by(answer), &[])
        .exits(0)
        .says("2 of 2 done");
    site.ralph(&["queue", "remove", "1", "2"]).exits(0);
    start(&site, &Server::coding_by(answer), &[])
        .exits(2)
        .says("empty");
}

#[test]
fn a_bad_item_or_file_is_reported_and_the_others_are_queued() {
    let site = Site::with(&[("one.md", &intent("one"))]);
    let lines = "{\"number\": 1}\n{\"number\": 2, \"title\": \"Sort\", \"body\": \"By name.\"}\n";
    site.ralph_with_input(lines, &["queue", "add", "absent.md", "-", "one.md"])
        .exits(0)
        .says("Not queued: there is no absent.md")
        .says("Not queued: item 1 (#1): it has no title")
        .says("1. issue-2.thread.json  waiting\n2. one.md  waiting");
}

#[test]
fn adding_nothing_is_an_error_only_if_an_item_is_bad() {
    let site = Site::with(&[("notes.txt", "Notes\n")]);
    let table = [
        ("[]", 0, "no open issue"),
        ("Title,Status\nFax,Canceled\n", 0, "its status is canceled"),
        (r#"[{"number": 1}]"#, 2, "no title"),
        (r#"[{"number": 1, "ti"#, 2, "line 1 column 18"),
    ];
    for (input, code, words) in table {
        site.ralph_with_input(input, &["queue", "add", "-"])
            .exits(code)
            .says(words);
    }
}

#[test]
fn a_run_that_never_ends_gets_only_its_share_of_the_time() {
    let site = queued(&["bad", "one"]);
    let server = Server::coding_by(|request| {
        if request.prompt.contains("bad.sh") {
            Answer::Stalled(String::new())
        } else {
            answer(request)
        }
    });
    start(&site, &server, &["--max-time", "16s"])
        .exits(1)
        .says("bad.md  limit")
        .says("one.md  done");
}

#[test]
fn the_queue_survives_a_kill_of_either_process_and_obeys_a_stop() {
    for victim in ["run", "queue", "stop"] {
        let site = queued(&["one", "two"]);
        let is_held = Arc::new(AtomicBool::new(true));
        let held = Arc::clone(&is_held);
        let server = Server::coding_by(move |request| {
            if held.swap(false, Ordering::SeqCst) {
                Answer::Stalled(String::new())
            } else {
                answer(request)
            }
        });
        start(&site, &server, &["--detach"]).exits(0);
        wait_until("the first request", || !is_held.load(Ordering::SeqCst));
        let run = site.status()["pid"].as_u64().unwrap();
        match victim {
            "stop" => {
                site.ralph(&["stop"]).exits(0).says("queue start");
                wait_for_the_queue_to_end(&site);
            }
            "queue" => {
                kill(
                    site.read(".git/ralph/queue.lock").parse().unwrap(),
                    Signal::KILL,
                );
                kill(run, Signal::KILL);
                wait_for_the_queue_to_end(&site);
                wait_until("the run ends", || site.field("status") != "running");
            }
            _ => {
                kill(run, Signal::KILL);
                wait_until("the night's end", || {
                    site.ralph(&["queue", "list"])
                        .stdout
                        .contains("two.md  done")
                });
            }
        }
        start(&site, &server, &[]).exits(0).says("2 of 2 done");
        let runs: Value = serde_json::from_str(&site.ralph(&["runs", "--json"]).stdout).unwrap();
        assert_eq!(
            runs.as_array()
                .unwrap()
                .iter()
                .map(|run| run["commits"].as_array().unwrap().len())
                .collect::<Vec<_>>(),
            [1, 1]
        );
    }
}

fn wait_for_the_queue_to_end(site: &Site) {
    let lock = std::fs::File::open(site.folder.join(".git/ralph/queue.lock")).unwrap();
    wait_until("the queue frees its lock", || lock.try_lock().is_ok());
}

/// A model that holds every request until the test sets the flag.
fn waiting_model() -> (Server, Arc<AtomicBool>) {
    let is_open = Arc::new(AtomicBool::new(false));
    let open = Arc::clone(&is_open);
    let server = Server::coding_by(move |request| {
        wait_until("the test lets it answer", || open.load(Ordering::SeqCst));
        answer(request)
    });
    (server, is_open)
}

#[test]
fn the_list_shows_a_run_as_it_stands_now() {
    let site = queued(&["one"]);
    start(&site, &Server::coding_by(answer), &[]).exits(0);
    site.ralph(&["drop", "ralph/one"]).exits(0);
    site.ralph(&["queue", "list"]).says("one.md  stopped");
}

#[test]
fn a_server_that_restarts_between_two_runs_is_waited_for() {
    let mut site = queued(&["one"]);
    let server = Server::coding_by(answer);
    start(&site, &server, &[]).exits(0);
    let stored = site.read(".git/ralph/queue.json");
    site.write("two.md", intent("two"));
    site.write(
        ".git/ralph/queue.json",
        stored.replacen(
            "}\n  ]",
            "}, {\"intent\": \"two.md\", \"folder\": \"\"}]",
            1,
        ),
    );
    site.variables.push(("RALPH_SERVER_WAIT", "2m".to_owned()));
    server.set_down(true);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(std::time::Duration::from_secs(2));
            server.set_down(false);
        });
        start(&site, &server, &[]).exits(0).says("2 of 2 done");
    });
}

#[test]
fn a_folder_that_is_renamed_during_the_queue_is_an_error_and_resumes_in_its_new_place() {
    let mut site = queued(&["one", "two"]);
    let (server, is_open) = waiting_model();
    let new = site.folder.with_file_name("renamed");
    std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_until("the first request", || !server.all_requests().is_empty());
            std::fs::rename(&site.folder, &new).unwrap();
            is_open.store(true, Ordering::SeqCst);
        });
        start(&site, &server, &[]).exits(2).says("is gone");
    });
    assert!(!std::mem::replace(&mut site.folder, new).exists());
    start(&site, &server, &[]).exits(0).says("2 of 2 done");
}

#[test]
fn runs_work_side_by_side_and_one_can_be_stopped() {
    let site = queued(&["one", "bad", "two"]);
    let (server, is_open) = waiting_model();
    start(&site, &server, &["--jobs", "3", "--detach"]).exits(0);
    wait_until("all three ask", || server.all_requests().len() == 3);
    site.start(&server, &["one.md"])
        .exits(2)
        .says("a run of this intent is alive");
    site.ralph(&["stop", "--run", "bad"]).exits(0);
    is_open.store(true, Ordering::SeqCst);
    start(&site, &server, &["--jobs", "3"])
        .exits(1)
        .says("2 of 3 done")
        .says("bad.md  stopped");
}

#[test]
fn a_list_of_issues_becomes_runs_and_merge_all_leaves_the_one_that_conflicts() {
    let site = Site::with(&[("notes.txt", "Notes\n")]);
    site.write(
        "../home/.config/ralph/config.toml",
        "on_finish = 'cat >> ~/finished'\n",
    );
    let issue = |(number, name): (u32, &str)| serde_json::json!({ "number": number, "title": "Same title", "body": intent(name) });
    let issues: Value = [(1, "one"), (2, "two"), (3, "three")]
        .into_iter()
        .map(issue)
        .collect();
    site.ralph_with_input(&issues.to_string(), &["queue", "add", "-"])
        .exits(0)
        .says("3. issue-3");
    // The first and the third both make `shared.sh`.
    let server = Server::new(|request| {
        if request.purpose != Purpose::Code {
            return text("set aside: 1");
        }
        let name = wanted_name(request);
        if name == "two" {
            return answer(request);
        }
        submit_files(&[
            (&format!("{name}.sh"), &format!("echo {name}\n")),
            ("shared.sh", &format!("NAME={name}\n")),
        ])
    });
    start(&site, &server, &["--jobs", "2"])
        .exits(0)
        .says("issue-2: done");
    site.ralph(&["merge", "--all"])
        .exits(1)
        .says("conflicts")
        .says("Merged 2 of the 3");
    assert!(branch_has(&site, "HEAD", "one.sh"));
    assert!(branch_has(&site, "HEAD", "two.sh"));
    let finished =
        || std::fs::read_to_string(site.root.path().join("home/finished")).unwrap_or_default();
    wait_until("three runs and the queue are told of", || {
        finished().lines().count() == 4
    });
    site.ralph(&["report", "--all", "-o", "../all.html"])
        .exits(0);
    let page = site.read("../all.html");
    assert_eq!(page.matches("<article").count(), 1);
    assert!(page.contains("does not merge"));
    assert!(page.contains("three</ins>"));
    site.ralph(&["resume", "--server", &server.url])
        .exits(0)
        .says("conflicts in shared.sh")
        .says("before-update");
    site.ralph(&["merge", "--all"]).exits(0);
}

#[test]
fn a_run_that_breaks_merged_work_is_repaired_by_resume() {
    let site = Site::with(&[("name.sh", "echo one\n")]);
    site.write("one.md", intent("one"));
    site.write(
        "two.md",
        "# Rename\n\n`name.sh` prints two.\n\n```\n$ bash name.sh\ntwo\n```\n",
    );
    site.start(&writer_of("one.sh", "bash name.sh\n"), &["one.md"])
        .exits(0);
    site.start(&writer_of("name.sh", "echo two\n"), &["two.md"])
        .exits(0);
    site.ralph(&["merge", "--all"])
        .exits(1)
        .says("ralph resume --run rename");
    let repairer = Server::coding(vec![submit_files(&[("one.sh", "echo one\n")])]);
    site.ralph(&["resume", "--server", &repairer.url]).exits(0);
    site.ralph(&["merge", "--all"])
        .exits(0)
        .says("Merged 1 of the 1");
    assert_eq!(
        [site.read("one.sh"), site.read("name.sh")],
        ["echo one\n", "echo two\n"]
    );
}

#[test]
fn runs_take_turns_at_a_single_slot_a_conversation_at_a_time() {
    let site = queued(&["one", "two"]);
    let server = Server::new(|request| {
        let name = if request.prompt.contains("one.sh") {
            "one"
        } else {
            "two"
        };
        match (request.purpose, request.turn()) {
            (Purpose::Code, turn @ 0..4) => run(&format!("sleep 0.2; echo {turn}")),
            (Purpose::Code, 4) => write(&format!("{name}.sh"), &format!("echo {name}\n")),
            (Purpose::Code, _) => submit(),
            _ => useless_reply(),
        }
    });
    let server = server
        .with_flavour(Flavour::LlamaServer)
        .with_feature(Feature::OneSlot);
    start(&site, &server, &["--jobs", "2"]).exits(0);
    let turns: Vec<usize> = server
        .requests(Purpose::Code)
        .iter()
        .map(Request::turn)
        .collect();
    assert_eq!(turns, [0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 5]);
}
