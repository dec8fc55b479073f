//! What Ralph asks of the operating system: processes, signals, staying awake and desktop notifications.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use ralph_core::Result;
use ralph_model::CancellationToken;
use rustix::process::{Pid, Signal, kill_process};
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};

/// A command with no input or output. It runs outside the sandbox, so it must never hold what a model wrote.
pub(crate) fn silent_command(program: impl AsRef<OsStr>) -> Command {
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

/// The arguments of this process, without the program's name.
pub(crate) fn own_arguments() -> Vec<OsString> {
    std::env::args_os().skip(1).collect()
}

pub(crate) fn async_runtime() -> Result<Runtime> {
    Ok(Builder::new_current_thread().enable_all().build()?)
}

/// After this, closing the terminal does not end the process.
pub(crate) fn detach_from_terminal() {
    let _ = rustix::process::setsid();
}

/// Does nothing if the process has ended already.
pub(crate) fn send_signal(pid: u32, signal: Signal) {
    if let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) {
        let _ = kill_process(pid, signal);
    }
}

/// Calls `handler` at each SIGINT or SIGTERM. Those signals then no longer end the process.
pub(crate) fn on_interrupt(handler: impl Fn() + Send + 'static) -> Result<()> {
    let runtime = async_runtime()?;
    // The signals are registered before this function returns, so that none is missed.
    let mut interrupts = runtime.block_on(async { signal(SignalKind::interrupt()) })?;
    let mut terminations = runtime.block_on(async { signal(SignalKind::terminate()) })?;
    std::thread::spawn(move || {
        runtime.block_on(async {
            loop {
                tokio::select! {
                    Some(()) = interrupts.recv() => handler(),
                    Some(()) = terminations.recv() => handler(),
                    else => break,
                }
            }
        });
    });
    Ok(())
}

/// Returns a token that SIGINT or SIGTERM cancels.
pub(crate) fn cancel_on_interrupt() -> Result<CancellationToken> {
    let token = CancellationToken::new();
    let handlers_token = token.clone();
    on_interrupt(move || handlers_token.cancel())?;
    Ok(token)
}

/// Keeps the machine from sleeping until it is dropped.
pub(crate) struct KeepAwake {
    /// `None` if the system lacks the program for it.
    inhibitor: Option<Child>,
}

impl KeepAwake {
    pub(crate) fn start() -> Self {
        let mut command;
        if cfg!(target_os = "macos") {
            command = silent_command("caffeinate");
            command.arg("-i");
        } else {
            command = silent_command("systemd-inhibit");
            command.args(["--what=idle:sleep", "--who=Ralph", "--why=A run is working"]);
        }
        // The inhibitor lasts as long as `cat`, which ends when its pipe closes: even if this process is killed.
        let inhibitor = command.arg("cat").stdin(Stdio::piped()).spawn().ok();
        Self { inhibitor }
    }
}

impl Drop for KeepAwake {
    fn drop(&mut self) {
        if let Some(inhibitor) = &mut self.inhibitor
            && inhibitor.kill().is_ok()
        {
            let _ = inhibitor.wait();
        }
    }
}

/// Opens `address` in the user's browser, if the system has a program for that.
pub(crate) fn open_in_browser(address: &str) {
    let opener = if cfg!(target_os = "macos") {
        "open"
    } else {
        "xdg-open"
    };
    // In a group of its own, a browser that starts now is not ended by Ctrl-C.
    let _ = silent_command(opener).arg(address).process_group(0).spawn();
}

/// Shows a desktop notification, if the system has a program for that.
pub(crate) fn notify(title: &str, body: &str) {
    let mut command;
    if cfg!(target_os = "macos") {
        // The texts are arguments of the script, so that they cannot be read as code.
        let script = [
            "on run argv",
            "display notification (item 2 of argv) with title (item 1 of argv)",
            "end run",
        ];
        command = silent_command("osascript");
        for line in script {
            command.args(["-e", line]);
        }
    } else {
        command = silent_command("notify-send");
        command.arg("--");
    }
    let _ = command.args([title, body]).spawn();
}
