//! A run that is killed at any point ends as one that was not.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use crate::support::*;

const KILLS: usize = 60;

fn history(site: &Site) -> String {
    site.git(&["log", "--format=%T %B", "HEAD..ralph/scripts"])
}

/// Kills the daemon some microseconds after its first event of this kind. False if the run ended first.
fn kill_after(site: &Site, server: &Server, event: &str, delay_micros: u64) -> bool {
    let mut daemon = site
        .command(&["--as-daemon", "start", "--server", &server.url])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut events = BufReader::new(daemon.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let _ = events.find(|line| line.contains(&format!("\"event\":\"{event}\"")));
    std::thread::sleep(Duration::from_micros(delay_micros));
    daemon.kill().unwrap();
    daemon.wait().unwrap().code().is_none()
}

#[test]
fn kill_9_at_any_point_loses_and_doubles_nothing() {
    let undisturbed = scripts_project(3);
    let server = script_writer();
    undisturbed.start(&server, &[]).exits(0);
    // Each moment is an event, and the longest delay after it in microseconds.
    // "gate" is just before the commit and its state write, and "committed" just before the branch and worktree move.
    let moments = [
        ("gate", 12_000),
        ("committed", 8000),
        ("gate", 4000),
        ("committed", 1500),
        ("model", 60_000),
        ("started", 20_000),
        ("reply", 30_000),
        ("step", 3000),
    ];
    let mut seed = 0x2545_f491_u64;
    let mut kills = 0;
    let mut random = |below: u64| {
        seed = seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) % below
    };
    while kills < KILLS {
        let site = scripts_project(3);
        for _ in 0..3 {
            let (event, window) = moments[random(8) as usize];
            kills += usize::from(kill_after(&site, &server, event, random(window)));
            // A child that was just forked shares the lock until it starts its program.
            wait_until("the lock's release", || {
                !site
                    .ralph(&["status", "--json"])
                    .stdout
                    .contains("\"running\"")
            });
        }
        site.start(&server, &[]).exits(0);
        assert_eq!(history(&site), history(&undisturbed));
        assert_eq!(site.status()["commits"].as_array().unwrap().len(), 3);
        assert_eq!(
            site.git(&["-C", &site.field("worktree"), "status", "--porcelain"]),
            ""
        );
    }
}

#[test]
fn a_state_write_that_fails_loses_nothing() {
    let site = scripts_project(2);
    // A folder in the staged file's place fails the write, as a full disk does.
    let obstacle = site.folder.join(".git/ralph/state.json.new");
    let place = obstacle.clone();
    let server = Server::coding_by(move |request| {
        if request.number == 1 {
            std::fs::create_dir(&place).unwrap();
        }
        submit_wanted_script(request)
    });
    site.start(&server, &[]).exits(2).says("state.json");
    assert_eq!(site.field("status"), "interrupted");
    std::fs::remove_dir(obstacle).unwrap();
    site.ralph(&["resume"]).exits(0);
    assert_eq!(site.commit_count(), 2);
}

#[test]
fn a_lost_worktree_is_made_again() {
    let site = scripts_project(2);
    let server = script_writer();
    site.try_once(&server).exits(3);
    std::fs::remove_dir_all(site.root.path().join("home/.local")).unwrap();
    site.ralph(&["resume"]).exits(0);
    assert_eq!(site.commit_count(), 2);
}
