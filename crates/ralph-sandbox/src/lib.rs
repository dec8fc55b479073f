//! Runs one command confined, and bounded in time, memory, processes, disk space and output.

mod bubblewrap;
#[cfg(target_os = "linux")]
mod host_ports;
#[cfg(target_os = "linux")]
mod landlock;
mod output;
mod policy;
#[cfg(target_os = "linux")]
mod private_network;
mod process;
mod seatbelt;
mod sweeper;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub use policy::{Access, Network, Policy};

/// What confines a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Bubblewrap,
    Landlock,
    Seatbelt,
    /// Limits only. For `--no-sandbox`.
    Unconfined,
}

impl Backend {
    /// The back ends of this operating system, the best first.
    pub const NATIVE: &[Self] = if cfg!(target_os = "macos") {
        &[Self::Seatbelt]
    } else {
        &[Self::Bubblewrap, Self::Landlock]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Bubblewrap => "bubblewrap",
            Self::Landlock => "landlock",
            Self::Seatbelt => "seatbelt",
            Self::Unconfined => "none",
        }
    }

    /// Whether a job gets a loopback of its own, apart from the machine's.
    pub fn has_private_network(self, network: Network) -> bool {
        match self {
            Self::Bubblewrap => network != Network::Open,
            Self::Landlock => matches!(network, Network::Loopback | Network::WholeLoopback),
            Self::Seatbelt | Self::Unconfined => false,
        }
    }

    /// Proves that this back end works here: in `folder`, one write must succeed and another must fail.
    pub fn prove(
        self,
        folder: &Path,
        search_path: &OsString,
        network: Network,
    ) -> Result<(), Error> {
        let (inside, outside) = (folder.join("inside"), folder.join("outside"));
        std::fs::create_dir_all(&inside)?;
        std::fs::create_dir_all(&outside)?;
        let mut policy = Policy::new(&inside);
        policy.set(&outside, Access::Read);
        policy.network = network;
        let job = Job {
            script: "echo > allowed; echo > ../outside/forbidden",
            folder: &inside,
            variables: &[("PATH".into(), search_path.clone())],
            exports: &[],
            limits: Limits::default(),
        };
        let outcome = self.run(&policy, &job, &|| false)?;
        match (
            inside.join("allowed").exists(),
            outside.join("forbidden").exists(),
        ) {
            (true, false) => Ok(()),
            (true, true) => Err(Error::Unavailable(
                "a write outside the sandbox succeeded".to_owned(),
            )),
            (false, _) => Err(Error::Unavailable(outcome.output.trim().to_owned())),
        }
    }

    /// Runs `job` to its end or to a limit. Nothing that it started outlives the call, or this process.
    pub fn run(
        self,
        policy: &Policy,
        job: &Job,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Outcome, Error> {
        let host_ports: &[u16] = if self.has_private_network(policy.network) {
            &policy.host_ports
        } else {
            &[]
        };
        let shell = process::shell_words(job, !host_ports.is_empty());
        let words = match self {
            Self::Bubblewrap => [bubblewrap::prefix(policy, job.folder), shell].concat(),
            Self::Seatbelt => [seatbelt::prefix(policy)?, shell].concat(),
            Self::Landlock | Self::Unconfined => shell,
        };
        #[expect(clippy::disallowed_methods, reason = "this is the sandbox")]
        let mut command = Command::new(&words[0]);
        let temporary = if self == Self::Bubblewrap {
            Path::new("/tmp")
        } else {
            policy.temporary()
        };
        command
            .args(&words[1..])
            .current_dir(job.folder)
            .env_clear()
            .envs(job.variables.iter().cloned())
            .env("TMPDIR", temporary);
        process::in_new_session(&mut command);
        if self == Self::Landlock {
            #[cfg(target_os = "linux")]
            landlock::confine(&mut command, policy)?;
            #[cfg(not(target_os = "linux"))]
            return Err(Error::Unavailable("Landlock is part of Linux".to_owned()));
        }
        tracing::debug!(backend = self.name(), script = job.script, "running");
        let sweeper = match self {
            Self::Seatbelt | Self::Unconfined => Some(sweeper::Sweeper::for_job(&mut command)?),
            Self::Bubblewrap | Self::Landlock => None,
        };
        let running = process::start(command, host_ports);
        let outcome = running.and_then(|running| running.supervise(job, sweeper, cancelled));
        outcome.map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => Error::Unavailable(format!(
                "{} is not installed",
                PathBuf::from(&words[0]).display()
            )),
            _ => error.into(),
        })
    }
}

/// One Bash script, with no input and only the given variables.
#[derive(Debug)]
pub struct Job<'a> {
    pub script: &'a str,
    pub folder: &'a Path,
    /// The sandbox's own launcher gets these too.
    pub variables: &'a [(OsString, OsString)],
    /// Variables that are set only inside the sandbox. They are on a command line, so none may be a secret.
    pub exports: &'a [(OsString, OsString)],
    pub limits: Limits,
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// Resident bytes, over all of the job's processes.
    pub memory: u64,
    pub processes: usize,
    /// By how many bytes the free space of the job's disk may shrink.
    pub disk: u64,
    /// The job is ended when it has printed this many bytes.
    pub output: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(30),
            memory: 4 << 30,
            processes: 512,
            disk: 32 << 30,
            output: 8 << 20,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outcome {
    pub ending: Ending,
    /// Standard output and error, in the order written.
    pub output: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// As a shell reports it: 128 plus the number of a fatal signal.
    Exited(i32),
    TooSlow,
    TooMuchMemory,
    TooManyProcesses,
    TooMuchOutput,
    TooMuchDisk,
    Cancelled,
}

impl std::fmt::Display for Ending {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Exited(status) => write!(out, "exit {status}"),
            Self::TooSlow => out.write_str("stopped: it ran past its time limit"),
            Self::TooMuchMemory => out.write_str("stopped: it used too much memory"),
            Self::TooManyProcesses => out.write_str("stopped: it started too many processes"),
            Self::TooMuchOutput => out.write_str("stopped: it printed too much"),
            Self::TooMuchDisk => out.write_str("stopped: it wrote too much to the disk"),
            Self::Cancelled => out.write_str("cancelled"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unavailable(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
