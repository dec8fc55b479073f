//! The kinds of sandbox, and how a job is run in one.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use crate::process::RunningJob;
use crate::sweeper::Sweeper;
use crate::{Access, Error, Job, Limits, Network, Outcome, Policy};
use crate::{bubblewrap, launcher, seatbelt};

/// The mechanism of the operating system that confines a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Backend {
    Bubblewrap,
    Landlock,
    Seatbelt,
    /// For `--no-sandbox`. The limits apply, and the policy does not.
    #[strum(serialize = "none")]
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
        self.into()
    }

    /// Whether a job gets a loopback interface of its own, separate from the machine's.
    pub fn has_private_network(self, network: Network) -> bool {
        match self {
            Self::Bubblewrap => network != Network::Open,
            Self::Landlock => network.is_loopback_only(),
            Self::Seatbelt | Self::Unconfined => false,
        }
    }

    /// Tests that this back end works on this machine. A trial job writes two files under `folder`:
    /// the allowed write must succeed, and the forbidden write must fail.
    pub fn self_test(
        self,
        folder: &Path,
        search_path: &OsStr,
        network: Network,
    ) -> Result<(), Error> {
        let inside = folder.join("inside");
        let outside = folder.join("outside");
        std::fs::create_dir_all(&inside)?;
        std::fs::create_dir_all(&outside)?;
        let mut policy = Policy::new(&inside);
        policy.set(&outside, Access::Read);
        policy.network = network;
        let job = Job {
            script: "echo > allowed; echo > ../outside/forbidden",
            folder: &inside,
            variables: &[("PATH".into(), search_path.to_owned())],
            exports: &[],
            limits: Limits::default(),
        };
        let outcome = self.run(&policy, &job, &|| false)?;
        if !inside.join("allowed").exists() {
            return Err(Error::Unavailable(outcome.output.trim().to_owned()));
        }
        if outside.join("forbidden").exists() {
            let reason = "a write outside the sandbox succeeded";
            return Err(Error::Unavailable(reason.to_owned()));
        }
        Ok(())
    }

    /// Runs `job` until it exits, exceeds a limit or is cancelled.
    /// No process of the job outlives this call, even if Ralph itself is killed.
    pub fn run(
        self,
        policy: &Policy,
        job: &Job,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Outcome, Error> {
        // A job that shares the machine's network reaches these ports without forwarding.
        let forwarded_ports: &[u16] = if self.has_private_network(policy.network) {
            &policy.host_ports
        } else {
            &[]
        };
        let mut command = self.confined_command(policy, job, forwarded_ports)?;
        let program = command.get_program().to_owned();
        tracing::debug!(backend = self.name(), script = job.script, "running");
        let sweeper = match self {
            Self::Seatbelt | Self::Unconfined => Some(Sweeper::for_job(&mut command)?),
            Self::Bubblewrap | Self::Landlock => None,
        };
        let outcome = RunningJob::start(command, forwarded_ports)
            .and_then(|running| running.supervise(job, sweeper, is_cancelled));
        outcome.map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                Error::Unavailable(format!("{} is not installed", program.display()))
            }
            _ => error.into(),
        })
    }

    /// The command that starts `job` under `policy`.
    fn confined_command(
        self,
        policy: &Policy,
        job: &Job,
        forwarded_ports: &[u16],
    ) -> Result<Command, Error> {
        let mut words = match self {
            Self::Bubblewrap => bubblewrap::command_prefix(policy, job.folder),
            Self::Seatbelt => seatbelt::command_prefix(policy)?,
            Self::Landlock | Self::Unconfined => Vec::new(),
        };
        words.extend(launcher::command_line(job, forwarded_ports));
        let temporary = if self == Self::Bubblewrap {
            Path::new("/tmp")
        } else {
            policy.temporary()
        };
        #[expect(clippy::disallowed_methods, reason = "this is the sandbox")]
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .current_dir(job.folder)
            .env_clear()
            .envs(job.variables.iter().cloned())
            .env("TMPDIR", temporary);
        launcher::start_in_new_session(&mut command);
        if self == Self::Landlock {
            #[cfg(target_os = "linux")]
            crate::landlock::confine(&mut command, policy)?;
            #[cfg(not(target_os = "linux"))]
            return Err(Error::Unavailable("Landlock is part of Linux".to_owned()));
        }
        Ok(command)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_back_end_has_the_name_that_the_settings_use() {
        let table = [
            (Backend::Bubblewrap, "bubblewrap"),
            (Backend::Landlock, "landlock"),
            (Backend::Seatbelt, "seatbelt"),
            (Backend::Unconfined, "none"),
        ];
        for (backend, name) in table {
            assert_eq!(backend.name(), name);
        }
    }

    #[test]
    fn only_the_linux_back_ends_give_a_private_network() {
        let table = [
            (Backend::Bubblewrap, Network::Closed, true),
            (Backend::Bubblewrap, Network::Loopback, true),
            (Backend::Bubblewrap, Network::Open, false),
            (Backend::Landlock, Network::Closed, false),
            (Backend::Landlock, Network::Loopback, true),
            (Backend::Landlock, Network::WholeLoopback, true),
            (Backend::Landlock, Network::Open, false),
            (Backend::Seatbelt, Network::Loopback, false),
            (Backend::Unconfined, Network::Loopback, false),
        ];
        for (backend, network, expected) in table {
            let is_private = backend.has_private_network(network);
            assert_eq!(is_private, expected, "{backend:?} {network:?}");
        }
    }
}
