//! The protocol, on a real Ollama and a real llama-server with SmolLM2-135M.
//!
//! `scripts/test` runs the one short test for each server. `scripts/test-servers` runs those in `long` too.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal};

use crate::support::*;

const MODEL: &str = "smollm2-135m";
const SLOTS: u64 = 2;
const WINDOW: u64 = 2048;
/// Any script that runs passes, so even this model can reach a commit.
const EASY: &str =
    "Write `hello.py`, a Python script that prints Hello.\n\n```\n$ python3 hello.py\n...\n```\n";

/// A server process of the test's own.
struct RealServer {
    process: Child,
    port: u16,
}

fn ollama_command(port: u16) -> Command {
    let mut command = Command::new("ollama");
    command
        .arg("serve")
        .env("OLLAMA_HOST", format!("127.0.0.1:{port}"))
        .env("OLLAMA_MODELS", cached_tool("models"))
        .env("OLLAMA_NO_CLOUD", "1");
    command
}

fn llama_server_command(port: u16) -> Command {
    let mut command = Command::new("llama-server");
    command
        .arg("-m")
        .arg(cached_tool(&format!("{MODEL}.gguf")))
        .args(["--alias", MODEL])
        .args(["-c", &(WINDOW * SLOTS).to_string()])
        .args(["-np", &SLOTS.to_string()])
        .args(["--port", &port.to_string()]);
    command
}

impl RealServer {
    fn start(flavour: Flavour, port: u16) -> Self {
        let mut command = match flavour {
            Flavour::Ollama => ollama_command(port),
            Flavour::LlamaServer => llama_server_command(port),
            _ => panic!("scripts/test installs no {flavour:?}"),
        };
        let process = command
            .process_group(0)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("the server listens", || {
            std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Self { process, port }
    }

    fn ralph(&self, site: &Site, arguments: &[&str]) -> Outcome {
        let url = format!("http://127.0.0.1:{}", self.port);
        site.ralph(&[arguments, &["--server", &url, "--model", MODEL]].concat())
    }

    /// Starts a run in the background, with a window of `WINDOW`.
    fn start_run(&self, site: &Site, flags: &[&str]) {
        let start = ["start", "--context", &WINDOW.to_string(), "--detach"];
        self.ralph(site, &[&start, flags].concat()).exits(0);
    }
}

impl Drop for RealServer {
    fn drop(&mut self) {
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        let _ = self.process.wait();
    }
}

/// By the server's own count of tokens, Ralph's estimate kept each request inside the window.
#[track_caller]
fn assert_replies_fit_the_window(site: &Site) {
    for reply in site.events("reply") {
        let prompt_tokens = reply["prompt_tokens"].as_u64().unwrap();
        let output_tokens = reply["output_tokens"].as_u64().unwrap();
        assert!(prompt_tokens + output_tokens <= WINDOW, "{reply}");
    }
}

#[track_caller]
fn assert_tells_its_window_and_replies(flavour: Flavour, served_window: &str) {
    let server = RealServer::start(flavour, free_port());
    let site = Site::with(&[("intent.md", EASY)]);
    server
        .ralph(&site, &["start", "--context", "32768"])
        .exits(2)
        .says("32768")
        .says(served_window);
    server
        .ralph(&site, &["doctor"])
        .exits(0)
        .says(&format!("window {served_window}"));
    server.start_run(&site, &[]);
    wait_until("the first reply", || !site.events("reply").is_empty());
    site.ralph(&["stop"]).exits(0);
    assert_replies_fit_the_window(&site);
}

#[test]
#[ignore = "needs the servers of scripts/test"]
fn ollama_tells_its_window_and_replies() {
    assert_tells_its_window_and_replies(Flavour::Ollama, "8192");
}

#[test]
#[ignore = "needs the servers of scripts/test"]
fn llama_server_tells_its_window_and_replies() {
    assert_tells_its_window_and_replies(Flavour::LlamaServer, "2048");
}

mod long {
    use super::*;

    const FLAVOURS: [Flavour; 2] = [Flavour::Ollama, Flavour::LlamaServer];
    /// No reply meets these intents, so a run goes on until the test ends it.
    const LONG_STORY: &str = "Write `story.py`, a Python script that prints a long story about the sea.\n\n```\n$ python3 story.py\nno model writes this\n```\n";
    const ONE_SEA: &str = "`sea.py` prints the name of one sea.\n\n```\n$ python3 sea.py\nno model writes this\n```\n";

    #[test]
    #[ignore = "scripts/test-servers runs it"]
    fn a_run_reaches_a_commit_and_the_estimate_holds() {
        for flavour in FLAVOURS {
            let server = RealServer::start(flavour, free_port());
            let site = Site::with(&[("intent.md", EASY)]);
            server.start_run(&site, &[]);
            wait_until("a candidate passes the gate", || {
                site.events("gate")
                    .iter()
                    .any(|gate| gate["failed"].is_null())
            });
            // So small a model's second reading may be wrong or endless. A stop commits what has passed the gate.
            site.ralph(&["stop"]);
            assert_eq!(site.commit_count(), 1);
            assert_replies_fit_the_window(&site);
        }
    }

    #[test]
    #[ignore = "scripts/test-servers runs it"]
    fn a_server_killed_in_mid_reply_is_waited_for() {
        for flavour in FLAVOURS {
            let port = free_port();
            let mut server = RealServer::start(flavour, port);
            let site = Site::with(&[("intent.md", LONG_STORY)]);
            server.start_run(&site, &[]);
            // A kill may land between two replies, and is then tried again.
            let mut kills = 0;
            while !has_lost_a_stream(&site) {
                assert!(kills < 20, "no kill landed in a reply");
                let prompts = site.events("prompt").len();
                wait_until("the next prompt", || site.events("prompt").len() > prompts);
                std::thread::sleep(std::time::Duration::from_millis(700));
                drop(server);
                server = RealServer::start(flavour, port);
                kills += 1;
            }
            let attempts = site.events("attempt").len();
            wait_until("the run goes on", || {
                site.events("attempt").len() > attempts
            });
            assert_eq!(site.field("status"), "running");
            assert_eq!(site.commit_count(), 0);
        }
    }

    fn has_lost_a_stream(site: &Site) -> bool {
        let warnings = site.events("warning");
        warnings
            .iter()
            .any(|warning| warning["text"].to_string().contains("mid-stream"))
    }

    #[test]
    #[ignore = "scripts/test-servers runs it"]
    fn two_conversations_are_held_at_once() {
        for flavour in FLAVOURS {
            let server = RealServer::start(flavour, free_port());
            let site = Site::with(&[("intent.md", ONE_SEA)]);
            server.start_run(&site, &["--parallel", "2"]);
            wait_until("both are answered", || site.events("reply").len() >= 2);
            site.ralph(&["stop"]).exits(0);
            assert!(!site.ralph(&["logs"]).text.contains("the others wait"));
        }
    }
}
