//! What to run, under which limits, and how it ended.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::time::Duration;

/// One Bash script. It gets no input, and no variables other than those given here.
#[derive(Debug)]
pub struct Job<'a> {
    pub script: &'a str,
    /// The script's working folder.
    pub folder: &'a Path,
    /// Variables for the script and for the program that starts the sandbox, such as `bwrap`.
    pub variables: &'a [(OsString, OsString)],
    /// Variables for the script alone. They show on a command line, so none may be a secret.
    pub exports: &'a [(OsString, OsString)],
    pub limits: Limits,
}

/// A job that exceeds one of these limits is killed.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// Resident bytes, summed over the job's processes.
    pub memory: u64,
    pub processes: usize,
    /// By how many bytes the free space of the job's disk may shrink.
    pub disk: u64,
    /// Bytes of standard output and standard error together.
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

/// How a job ended, and what it printed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outcome {
    pub ending: Ending,
    /// Standard output and standard error, in the order written.
    pub output: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The exit code. As in a shell, a fatal signal gives 128 plus the signal's number.
    Exited(i32),
    TooSlow,
    TooMuchMemory,
    TooManyProcesses,
    TooMuchOutput,
    TooMuchDisk,
    Cancelled,
}

impl Ending {
    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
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
