//! A run that is killed at any point ends as one that was not.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use crate::support::*;

const KILLS: usize = 60;

fn history(site: &Site) -> String {
    site.git(&["log", "--format=%T %B", "HEAD..ralph/scripts"])
}

/// Kills the daemon some microseconds after its `nth` event of a kind. False if the run ended first.
fn kill_after(site: &Site, server: &Server, event: &str, nth: usize, delay: u64) -> bool {
    let mut daemon = site
        .command(&["--as-daemon", "start", "--server", &server.url])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut events = BufReader::new(daemon.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let _ = events
        .by_ref()
        .filter(|line| line.contains(&format!("\"event\":\"{event}\"")))
        .nth(nth);
    std::thread::sleep(Duration::from_micros(delay));
    daemon.kill().unwrap();
    daemon.wait().unwrap().code().is_none()
}

#[test]
fn kill_9_at_any_point_loses_and_doubles_nothing() {
    let (intent, write) = scripts(3);
    let (calm, server) = (Site::with(&[("intent.md", &intent)]), Server::new(write));
    calm.start(&server, &[]).exits(0);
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
    let (mut seed, mut kills) = (0x2545_f491_u64, 0);
    let mut random = |below: u64| {
        seed = seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) % below
    };
    while kills < KILLS {
        let site = Site::with(&[("intent.md", &intent)]);
        for _ in 0..3 {
            let (event, window) = moments[random(8) as usize];
            kills += usize::from(kill_after(&site, &server, event, 0, random(window)));
            // A child that was just forked shares the lock until it starts its program.
            wait_until("the lock's release", || {
                !site
                    .ralph(&["status", "--json"])
                    .stdout
                    .contains("\"running\"")
            });
        }
        site.start(&server, &[]).exits(0);
        assert_eq!(history(&site), history(&calm));
        assert_eq!(site.status()["commits"].as_array().unwrap().len(), 3);
        assert_eq!(
            site.git(&["-C", &site.field("worktree"), "status", "--porcelain"]),
            ""
        );
    }
}

#[test]
fn a_state_write_that_fails_loses_nothing() {
    let (intent, write) = scripts(2);
    let site = Site::with(&[("intent.md", &intent)]);
    // A folder in the staged file's place fails the write, as a full disk does.
    let obstacle = site.folder.join(".git/ralph/state.json.new");
    let (place, write) = (obstacle.clone(), std::sync::Arc::new(write));
    let script = std::sync::Arc::clone(&write);
    let server = Server::new(move |call| {
        let _ = (call.number == 1).then(|| std::fs::create_dir(&place));
        script(call)
    });
    site.start(&server, &[]).exits(2).says("state.json");
    assert_eq!(site.field("status"), "interrupted");
    std::fs::remove_dir(obstacle).unwrap();
    site.ralph(&["resume"]).exits(0);
    assert_eq!(site.commit_count(), 2);
}

#[test]
fn a_lost_worktree_is_made_again() {
    let (intent, write) = scripts(2);
    let (site, server) = (Site::with(&[("intent.md", &intent)]), Server::new(write));
    site.try_once(&server).exits(3);
    std::fs::remove_dir_all(site.root.path().join("home/.local")).unwrap();
    site.ralph(&["resume"]).exits(0);
    assert_eq!(site.commit_count(), 2);
}
