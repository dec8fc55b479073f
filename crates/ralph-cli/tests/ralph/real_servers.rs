//! The protocol, on a real Ollama and a real llama-server with SmolLM2-135M. `scripts/test` provides both.

use std::process::{Child, Command, ExitStatus, Stdio};

use crate::support::*;

const MODEL: &str = "smollm2-135m";
const SLOTS: usize = 2;
/// Any script that runs passes, so even this model can reach a commit.
const EASY: &str =
    "Write `hello.py`, a Python script that prints Hello.\n\n```\n$ python3 hello.py\n...\n```\n";
const HARD: &str = "Write `story.py`, a Python script that prints a long story about the sea.\n\n```\n$ python3 story.py\nno model writes this\n```\n";

struct Real {
    process: Child,
    port: u16,
}

impl Real {
    fn start(is_ollama: bool) -> Self {
        Self::on(
            std::net::TcpListener::bind("127.0.0.1:0")
                .and_then(|free| free.local_addr())
                .unwrap()
                .port(),
            is_ollama,
        )
    }

    fn on(port: u16, is_ollama: bool) -> Self {
        let cache = std::env::var("RALPH_DEV_CACHE").expect("scripts/test sets RALPH_DEV_CACHE");
        let mut command = Command::new(if is_ollama { "ollama" } else { "llama-server" });
        if is_ollama {
            command
                .arg("serve")
                .env("OLLAMA_HOST", format!("127.0.0.1:{port}"))
                .env("OLLAMA_MODELS", format!("{cache}/models"))
                .env("OLLAMA_NO_CLOUD", "1");
        } else {
            command.args([
                "-m",
                &format!("{cache}/{MODEL}.gguf"),
                "--alias",
                MODEL,
                "-c",
                &(2048 * SLOTS).to_string(),
                "-np",
                &SLOTS.to_string(),
                "--port",
                &port.to_string(),
            ]);
        }
        let process = std::os::unix::process::CommandExt::process_group(&mut command, 0)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("the server listens", || {
            std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Self { process, port }
    }

    fn kill(&mut self) -> std::io::Result<ExitStatus> {
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.process),
            rustix::process::Signal::KILL,
        );
        self.process.wait()
    }

    fn ralph(&self, site: &Site, arguments: &[&str]) -> Outcome {
        site.ralph(
            &[
                arguments,
                &[
                    "--server",
                    &format!("http://127.0.0.1:{}", self.port),
                    "--model",
                    MODEL,
                ],
            ]
            .concat(),
        )
    }
}

impl Drop for Real {
    fn drop(&mut self) {
        let _ = self.kill();
    }
}

#[test]
#[ignore = "needs the servers of scripts/test"]
fn a_window_above_the_served_one_is_refused_with_both_numbers() {
    for (is_ollama, served) in [(true, "8192"), (false, "2048")] {
        let (server, site) = (Real::start(is_ollama), Site::with(&[("intent.md", EASY)]));
        server
            .ralph(&site, &["start", "--context", "32768"])
            .exits(2)
            .says("32768")
            .says(served);
        server
            .ralph(&site, &["doctor"])
            .exits(0)
            .says(&format!("window {served}"));
    }
}

#[test]
#[ignore = "needs the servers of scripts/test"]
fn a_run_reaches_a_commit_and_the_estimate_holds() {
    for is_ollama in [true, false] {
        let (server, site) = (Real::start(is_ollama), Site::with(&[("intent.md", EASY)]));
        // So small a model's second reading may be wrong or endless. What passed the gate is committed all the same.
        let outcome = server.ralph(&site, &["start", "--context", "2048", "--max-time", "60s"]);
        assert!([0, 3, 5].contains(&outcome.code), "{}", outcome.text);
        assert!(site.commit_count() >= 1);
        assert!(
            site.events("reply")
                .iter()
                .all(|reply| reply["prompt_tokens"].as_u64().unwrap()
                    + reply["output_tokens"].as_u64().unwrap()
                    <= 2048)
        );
    }
}

#[test]
#[ignore = "needs the servers of scripts/test"]
fn a_server_killed_in_mid_reply_is_waited_for() {
    for is_ollama in [true, false] {
        let (mut server, site) = (Real::start(is_ollama), Site::with(&[("intent.md", HARD)]));
        server
            .ralph(&site, &["start", "--context", "2048", "--detach"])
            .exits(0);
        let warnings = || {
            site.events("warning")
                .iter()
                .map(|warning| warning["text"].to_string())
                .collect::<String>()
        };
        wait_until("a kill lands in a reply", || {
            let asked = site.events("prompt").len();
            wait_until("the next prompt", || site.events("prompt").len() > asked);
            std::thread::sleep(std::time::Duration::from_millis(700));
            server.kill().unwrap();
            server = Real::on(server.port, is_ollama);
            warnings().contains("mid-stream")
        });
        let gated = site.events("attempt").len();
        wait_until("the run goes on", || site.events("attempt").len() > gated);
        assert_eq!(
            (site.field("status").as_str(), site.commit_count()),
            ("running", 0)
        );
    }
}

#[test]
#[ignore = "needs the servers of scripts/test"]
fn two_conversations_are_held_at_once() {
    let intent = "`sea.py` prints the name of one sea.\n\n```\n$ python3 sea.py\nno model writes this\n```\n";
    for is_ollama in [true, false] {
        let (server, site) = (Real::start(is_ollama), Site::with(&[("intent.md", intent)]));
        server
            .ralph(
                &site,
                &["start", "--context", "2048", "--parallel", "2", "--detach"],
            )
            .exits(0);
        wait_until("both are answered", || site.events("reply").len() >= 2);
        site.ralph(&["stop"]).exits(0);
        assert!(!site.ralph(&["logs"]).text.contains("the others wait"));
    }
}
