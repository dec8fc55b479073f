//! What Ralph asks of the machine: signals, staying awake, a notification, and starting Ollama.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use ralph_core::{Environment, Result};
use ralph_model::Address;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};

/// A program with no input or output. None that is started here holds anything that a model wrote.
pub(crate) fn quiet(program: impl AsRef<OsStr>) -> Command {
    #[expect(
        clippy::disallowed_methods,
        reason = "Ralph itself and the system's own tools"
    )]
    let mut command = Command::new(program);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command
}

pub(crate) fn runtime() -> Result<Runtime> {
    Ok(Builder::new_current_thread().enable_all().build()?)
}

/// Calls `react` at each Ctrl-C or request to terminate, which then no longer ends the process.
pub(crate) fn on_interrupt(react: impl Fn() + Send + 'static) -> Result<()> {
    let runtime = runtime()?;
    let (mut interrupt, mut terminate) = runtime.block_on(async {
        Ok::<_, std::io::Error>((
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        ))
    })?;
    std::thread::spawn(move || {
        while runtime
            .block_on(async {
                tokio::select! { got = interrupt.recv() => got, got = terminate.recv() => got }
            })
            .is_some()
        {
            react();
        }
    });
    Ok(())
}

/// Holds off sleep while it lives. Its `cat` ends when this process does, however that happens.
pub(crate) struct Awake(Option<Child>);

impl Awake {
    pub(crate) fn keep() -> Self {
        let words: &[&str] = if cfg!(target_os = "macos") {
            &["caffeinate", "-i"]
        } else {
            &[
                "systemd-inhibit",
                "--what=idle:sleep",
                "--who=Ralph",
                "--why=A run is working",
            ]
        };
        Self(
            quiet(words[0])
                .args(&words[1..])
                .arg("cat")
                .stdin(Stdio::piped())
                .spawn()
                .ok(),
        )
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        self.0
            .iter_mut()
            .for_each(|child| drop(child.kill().and_then(|()| child.wait())));
    }
}

pub(crate) fn notify(title: &str, body: &str) {
    let script = [
        "-e",
        "on run argv",
        "-e",
        "display notification (item 2 of argv) with title (item 1 of argv)",
        "-e",
        "end run",
    ];
    let (program, options): (_, &[&str]) = if cfg!(target_os = "macos") {
        ("osascript", &script)
    } else {
        ("notify-send", &["--"])
    };
    let _ = quiet(program).args(options).args([title, body]).spawn();
}

/// Starts Ollama if it is installed and `address` is where it would listen. It stays up afterwards, as a server does.
pub(crate) fn wake_ollama(environment: &Environment, address: &Address) -> bool {
    let own = environment
        .variable("OLLAMA_HOST")
        .and_then(|host| host.parse().ok())
        .unwrap_or_default();
    let Some(ollama) = environment
        .find_program("ollama")
        .filter(|_| *address == own && address.is_loopback())
    else {
        return false;
    };
    let _ = std::fs::create_dir_all(&environment.data);
    let mut shell = quiet("/bin/sh");
    shell
        .args(["-c", "\"$0\" serve >\"$1\" 2>&1 &"])
        .arg(ollama)
        .arg(environment.data.join("ollama.log"));
    shell
        .env("OLLAMA_HOST", address.to_string())
        .env_remove("RALPH_API_KEY")
        .current_dir("/")
        .process_group(0)
        .status()
        .is_ok()
}
