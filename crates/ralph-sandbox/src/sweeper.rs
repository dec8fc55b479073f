//! Kills a job's processes that have left its process group.
//!
//! Seatbelt and `--no-sandbox` cannot stop a process from leaving. So each job gets a unique value in the
//! variable `RALPH_JOB`, and the sweeper kills every process that has inherited that value.

use std::io;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::launcher::start_in_new_session;

/// Sweeps once its standard input closes, which also happens if Ralph dies.
/// The script runs outside the sandbox, since Seatbelt does not let `ps` start.
const SCRIPT: &str = r#"read -r _
kill -KILL $(ps axeww -o pid= -o command= | awk -v job="$1" 'index($0, "RALPH_JOB=" job) { print $1 }')"#;

static NEXT_JOB_NUMBER: AtomicU64 = AtomicU64::new(0);

/// A waiting process that sweeps when this value is dropped.
pub(crate) struct Sweeper(Child);

impl Sweeper {
    /// Sets `RALPH_JOB` for `job`, which must not have started yet, and starts its sweeper.
    pub(crate) fn for_job(job: &mut Command) -> io::Result<Self> {
        let number = NEXT_JOB_NUMBER.fetch_add(1, Ordering::Relaxed);
        let mark = format!("{}-{number}-", std::process::id());
        job.env("RALPH_JOB", &mark);
        #[expect(clippy::disallowed_methods, reason = "it runs a fixed script")]
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", SCRIPT, "sh", &mark])
            .env_clear()
            .env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        start_in_new_session(&mut command);
        command.spawn().map(Self)
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        // `wait` closes the script's standard input first, which starts the sweep.
        let _ = self.0.wait();
    }
}
