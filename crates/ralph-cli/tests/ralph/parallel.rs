//! Several candidates at once, over one server's slots or several servers.

use std::collections::HashSet;
use std::sync::{Arc, Barrier};

use crate::support::*;

/// A model that gives no answer until `count` code prompts are out together.
pub(crate) fn answering_together(
    count: usize,
    script: impl Fn(&Request) -> Answer + Send + Sync + 'static,
) -> Server {
    let barrier = Barrier::new(count);
    Server::new(move |request| {
        if request.purpose == Purpose::Code && request.number < count {
            barrier.wait();
        }
        script(request)
    })
}

#[test]
fn the_first_candidate_to_pass_is_committed_and_the_rest_are_cancelled() {
    let server = answering_together(4, |request| match (request.purpose, request.number) {
        (Purpose::Code, 2) => submit_greet(GREETER),
        (Purpose::Code, _) => Answer::Stalled("```\necho ".into()),
        _ => useless_reply(),
    });
    let site = greeting_project();
    site.start(&server, &["--parallel", "4"]).exits(0);
    assert_eq!(site.committed("greet.sh"), GREETER);
    assert_eq!(site.commit_count(), 1);
    wait_until("the others are closed", || server.hang_ups() == 3);
    let requests = server.requests(Purpose::Code);
    let seeds: HashSet<String> = requests
        .iter()
        .map(|request| request.body["options"]["seed"].to_string())
        .collect();
    let greedy = requests
        .iter()
        .filter(|request| request.body["options"]["temperature"] == 0.0)
        .count();
    assert_eq!(requests.len(), 4);
    assert_eq!(seeds.len(), 4);
    assert_eq!(greedy, 1);
}

#[test]
fn a_failed_candidate_frees_its_lane_while_the_others_are_written() {
    let server = answering_together(2, |request| match (request.purpose, request.number) {
        (Purpose::Code, 0) => Answer::Stalled("```\necho ".into()),
        (Purpose::Code, 1) => submit_greet("echo Hi\n"),
        (Purpose::Code, _) => submit_greet(GREETER),
        _ => useless_reply(),
    });
    greeting_project()
        .start(&server, &["--parallel", "2"])
        .exits(0);
    assert_eq!(server.requests(Purpose::Code).len(), 3);
}

#[test]
fn each_server_gets_a_candidate() {
    let barrier = Arc::new(Barrier::new(2));
    let [slow, good] = [Answer::Stalled("```\n".into()), submit_greet(GREETER)].map(|answer| {
        let barrier = Arc::clone(&barrier);
        Server::new(move |request| match request.purpose {
            Purpose::Code => {
                barrier.wait();
                answer.clone()
            }
            _ => useless_reply(),
        })
    });
    let site = greeting_project();
    site.write(
        "ralph.toml",
        format!("server = [{:?}, {:?}]\n", slow.url, good.url),
    );
    site.ralph(&["trust"]).exits(0);
    site.ralph(&["start"]).exits(0);
    assert_eq!(
        [
            slow.requests(Purpose::Code).len(),
            good.requests(Purpose::Code).len()
        ],
        [1, 1]
    );
}

#[test]
fn a_lost_server_costs_only_its_candidates() {
    let lost = Arc::new(Server::always(Answer::Stalled("```\necho ".into())));
    let victim = Arc::clone(&lost);
    let other = Server::coding_by(move |request| {
        wait_until("the first server has its question", || {
            !victim.all_requests().is_empty()
        });
        victim.set_down(true);
        submit_wanted_script(request)
    });
    let site = scripts_project(2);
    site.start(&lost, &["--server", &other.url])
        .exits(0)
        .says(&format!("{} is lost", lost.url));
    assert_eq!(site.commit_count(), 2);
}

#[test]
fn a_server_that_is_down_at_the_start_is_left_out_and_losing_all_is_exit_4() {
    let down = greeter();
    let up = greeter();
    down.set_down(true);
    greeting_project()
        .start(&down, &["--server", &up.url])
        .exits(0)
        .says("is left out");
    up.set_down(true);
    greeting_project()
        .start(&down, &["--server", &up.url])
        .exits(4);
}

#[test]
fn a_stop_closes_every_reply_and_a_resume_keeps_the_lanes() {
    let site = greeting_project();
    let server = Server::always(Answer::Stalled("```\necho ".into()));
    site.start(&server, &["--parallel", "3", "--detach"])
        .exits(0);
    wait_until("three are out", || server.all_requests().len() == 3);
    site.ralph(&["stop"]).exits(0);
    wait_until("three are closed", || server.hang_ups() == 3);
    site.ralph(&["resume", "--detach"]).exits(0);
    wait_until("three more are out", || server.all_requests().len() == 6);
}

#[test]
fn a_count_out_of_range_is_refused() {
    for count in ["0", "65", "many"] {
        greeting_project()
            .ralph(&["start", "--parallel", count])
            .exits(2)
            .says("from 1 to 64");
    }
}
