//! A run in the background: stopping, signals, steering and notices.

use std::process::Stdio;
use std::sync::{Mutex, mpsc};

use rustix::process::Signal;

use crate::support::*;

fn thinking_for_ever() -> (Site, Server) {
    (
        greeting_project(),
        Server::always(Answer::Stalled("Let me see".into())),
    )
}

#[test]
fn one_run_at_a_time_and_stop_ends_it_in_mid_generation() {
    let (site, server) = thinking_for_ever();
    site.start(&server, &["--detach"]).exits(0);
    assert_eq!(site.field("status"), "running");
    assert!(site.status()["pid"].is_u64());
    site.start(&server, &[])
        .exits(2)
        .says("a run of this intent is alive");
    wait_until("a prompt", || !server.all_requests().is_empty());
    site.ralph(&["stop"]).exits(0);
    assert_eq!(site.field("status"), "stopped");
    assert_eq!(
        site.events("no_reply")[0]["class"].as_str(),
        Some("cancelled")
    );
    site.start(&greeter(), &[]).exits(0).says("Resuming");
}

#[test]
fn ctrl_c_stops_the_run_and_a_closed_terminal_does_not() {
    for (signal, exit, status) in [
        (Signal::INT, Some(130), "stopped"),
        (Signal::HUP, None, "running"),
    ] {
        let (site, server) = thinking_for_ever();
        // Under `nohup`, or in the background of a script, Ralph would inherit that these signals are ignored.
        let with_default_signals = "import os, signal as s, sys\nfor one in s.SIGINT, s.SIGHUP: s.signal(one, s.SIG_DFL)\nos.execv(sys.argv[1], sys.argv[1:])";
        let mut follower = site
            .program("python3")
            .args(["-c", with_default_signals, env!("CARGO_BIN_EXE_ralph")])
            .args(["start", "--server", &server.url])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("a prompt", || !server.all_requests().is_empty());
        kill(follower.id().into(), signal);
        assert_eq!(follower.wait().unwrap().code(), exit);
        assert_eq!(site.field("status"), status);
    }
}

#[test]
fn no_child_outlives_a_stop_or_a_kill() {
    for (signal, status) in [(Signal::TERM, "stopped"), (Signal::KILL, "interrupted")] {
        let site = Site::with(&[("intent.md", GREET), ("ralph.toml", "example_time = '10m'")]);
        let mark = format!("sleep 600.{}", std::process::id());
        let is_alive = || {
            Outcome::from_command(site.program("ps").args(["-eo", "args"]))
                .stdout
                .lines()
                .any(|line| line == mark)
        };
        site.start(
            &writer_of("greet.sh", &format!("{mark} &\nwait\n")),
            &["--detach"],
        )
        .exits(0);
        wait_until("the check runs", is_alive);
        kill(site.status()["pid"].as_u64().unwrap(), signal);
        wait_until("the child ends", || !is_alive());
        wait_until("the status shows it", || site.field("status") == status);
    }
}

/// A model that holds its first reply until the test sends on the channel.
fn pausing(
    then: impl Fn(&Request) -> Answer + Send + Sync + 'static,
) -> (Server, mpsc::Sender<()>) {
    let (go, wait) = mpsc::channel();
    let wait = Mutex::new(wait);
    let script = move |request: &Request| {
        if request.number == 0 {
            let _ = wait.lock().unwrap().recv();
        }
        then(request)
    };
    (Server::coding_by(script), go)
}

#[test]
fn steering_and_an_edited_intent_need_no_restart() {
    let site = greeting_project();
    let (server, go) = pausing(|request| {
        submit_greet(
            if request.prompt.contains("Howdy") && request.prompt.contains("use printf") {
                "echo \"Howdy, $1!\"\n"
            } else {
                "false\n"
            },
        )
    });
    site.start(&server, &["--detach"]).exits(0);
    wait_until("a prompt", || !server.all_requests().is_empty());
    site.ralph(&["steer", "use", "printf"]).exits(0);
    site.write("intent.md", GREET.replace("Hello", "Howdy"));
    go.send(()).unwrap();
    site.ralph(&["logs", "-f"])
        .exits(0)
        .says("The intent was edited")
        .says("done: 1 verified");
    assert_eq!(server.requests(Purpose::Code).len(), 2);
}

#[test]
fn a_hand_edit_during_an_attempt_is_never_overwritten() {
    let site = greeting_project();
    let (server, go) = pausing(|_| submit_greet(GREETER));
    site.start(&server, &["--detach"]).exits(0);
    wait_until("a prompt", || !server.all_requests().is_empty());
    let mine = format!("# mine\n{GREETER}");
    site.write(format!("{}/greet.sh", site.field("worktree")), &mine);
    go.send(()).unwrap();
    site.ralph(&["logs", "-f"]).says("done: 1 verified");
    assert_eq!(site.committed("greet.sh"), mine);
}

#[test]
fn the_machine_is_kept_awake_and_told_of_the_end() {
    let mut site = greeting_project();
    let root = site.root.path().display().to_string();
    let names = ["systemd-inhibit", "caffeinate", "notify-send", "osascript"];
    for name in names {
        site.write_script(
            &format!("../bin/{name}"),
            &format!("echo \"$@\" >> '{root}/asked'"),
        );
    }
    site.write("../asked", "");
    site.variables = vec![(
        "PATH",
        format!("{root}/bin:{}", std::env::var("PATH").unwrap()),
    )];
    site.start(&greeter(), &[]).exits(0);
    wait_until("both are asked", || {
        site.read("../asked").contains("cat\n")
            && site.read("../asked").contains("Ralph: done 1 verified")
    });
}
