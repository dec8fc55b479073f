//! Ends a job's processes that have left its process group, where the sandbox cannot. It knows them by a variable.

use std::io;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};

/// It waits for its input to close, which also happens when this process dies. It runs outside the sandbox,
/// since Seatbelt does not let `ps` start.
const SCRIPT: &str = r#"read -r _
kill -KILL $(ps axeww -o pid= -o command= | awk -v job="$1" 'index($0, "RALPH_JOB=" job) { print $1 }')"#;

static JOBS: AtomicU64 = AtomicU64::new(0);

/// Sweeps when it is dropped.
pub(crate) struct Sweeper(Child);

impl Sweeper {
    /// Marks `job`, which must not have started yet.
    pub(crate) fn for_job(job: &mut Command) -> io::Result<Self> {
        let number = JOBS.fetch_add(1, Ordering::Relaxed);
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
        crate::process::in_new_session(&mut command);
        command.spawn().map(Self)
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        // This closes its input first.
        let _ = self.0.wait();
    }
}
