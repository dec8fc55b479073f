//! Several candidates at once, over one server's slots or several servers.

use std::collections::HashSet;
use std::sync::{Arc, Barrier};

use crate::support::*;

fn greeting() -> Site {
    Site::with(&[("intent.md", GREET)])
}

/// A model that gives no answer until `count` code prompts are out together.
fn together(count: usize, script: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Server {
    let barrier = Barrier::new(count);
    Server::new(move |call| {
        if call.kind == Kind::Code && call.number < count {
            barrier.wait();
        }
        script(call)
    })
}

#[test]
fn the_first_candidate_to_pass_is_committed_and_the_rest_are_cancelled() {
    let server = together(4, |call| match (call.kind, call.number) {
        (Kind::Code, 2) => code(GREETER),
        (Kind::Code, _) => Answer::Stalled("```\necho ".into()),
        _ => text("{}"),
    });
    let site = greeting();
    site.start(&server, &["--parallel", "4"]).exits(0);
    assert_eq!(
        (site.committed("greet.sh"), site.commit_count()),
        (GREETER.to_owned(), 1)
    );
    wait_until("the others are closed", || server.hang_ups() == 3);
    let calls = server.calls(Kind::Code);
    let seeds: HashSet<String> = calls
        .iter()
        .map(|call| call.body["options"]["seed"].to_string())
        .collect();
    let greedy = calls
        .iter()
        .filter(|call| call.body["options"]["temperature"] == 0.0)
        .count();
    assert_eq!((calls.len(), seeds.len(), greedy), (4, 4, 1));
}

#[test]
fn one_lane_mends_a_reported_fault_while_the_other_writes_the_function_anew() {
    let server = together(2, |call| match call.kind {
        Kind::Code => code("def half(n):\n    return n / 2\n"),
        _ => text("{}"),
    });
    let report = "I called `half(5)` and wanted `2.5`, but got `2`.\n";
    Site::with(&[("intent.md", report), ("calc.py", CALC)])
        .start(&server, &["--parallel", "2"])
        .exits(5);
    let calls = server.calls(Kind::Code);
    let anew = calls[..2]
        .iter()
        .filter(|call| call.prompt.contains("Write it anew"));
    assert_eq!(anew.count(), 1);
}

#[test]
fn a_failed_candidate_frees_its_lane_while_the_others_are_written() {
    let server = together(2, |call| match (call.kind, call.number) {
        (Kind::Code, 0) => Answer::Stalled("```\necho ".into()),
        (Kind::Code, 1) => code("echo Hi\n"),
        _ => code(GREETER),
    });
    greeting().start(&server, &["--parallel", "2"]).exits(0);
    assert_eq!(server.calls(Kind::Code).len(), 3);
}

#[test]
fn each_server_gets_a_candidate() {
    let barrier = Arc::new(Barrier::new(2));
    let [slow, good] = [Answer::Stalled("```\n".into()), code(GREETER)].map(|answer| {
        let barrier = Arc::clone(&barrier);
        Server::new(move |call| match call.kind {
            Kind::Code => (barrier.wait(), answer.clone()).1,
            _ => text("{}"),
        })
    });
    let site = greeting();
    site.write(
        "ralph.toml",
        format!("server = [{:?}, {:?}]\n", slow.url, good.url),
    );
    site.ralph(&["trust"]).exits(0);
    site.ralph(&["start"]).exits(0);
    assert_eq!(
        [slow.calls(Kind::Code).len(), good.calls(Kind::Code).len()],
        [1, 1]
    );
}

#[test]
fn a_lost_server_costs_only_its_candidates() {
    let lost = Arc::new(Server::always(Answer::Stalled("```\necho ".into())));
    let victim = Arc::clone(&lost);
    let other = Server::new(move |call| {
        wait_until("the first server has its question", || {
            !victim.all_calls().is_empty()
        });
        victim.set_down(true);
        scripts(2).1(call)
    });
    let site = Site::with(&[("intent.md", &scripts(2).0)]);
    site.start(&lost, &["--server", &other.url])
        .exits(0)
        .says(&format!("{} is lost", lost.url));
    assert_eq!(site.commit_count(), 2);
}

#[test]
fn a_server_that_is_down_at_the_start_is_left_out_and_losing_all_is_exit_4() {
    let (down, up) = (Server::always(code(GREETER)), Server::always(code(GREETER)));
    down.set_down(true);
    greeting()
        .start(&down, &["--server", &up.url])
        .exits(0)
        .says("is left out");
    up.set_down(true);
    greeting().start(&down, &["--server", &up.url]).exits(4);
}

#[test]
fn a_stop_closes_every_reply_and_a_resume_keeps_the_lanes() {
    let (site, server) = (
        greeting(),
        Server::always(Answer::Stalled("```\necho ".into())),
    );
    site.start(&server, &["--parallel", "3", "--detach"])
        .exits(0);
    wait_until("three are out", || server.all_calls().len() == 3);
    site.ralph(&["stop"]).exits(0);
    wait_until("three are closed", || server.hang_ups() == 3);
    site.ralph(&["resume", "--detach"]).exits(0);
    wait_until("three more are out", || server.all_calls().len() == 6);
}

#[test]
fn a_count_out_of_range_is_refused() {
    for count in ["0", "65", "many"] {
        greeting()
            .ralph(&["start", "--parallel", count])
            .exits(2)
            .says("from 1 to 64");
    }
}
