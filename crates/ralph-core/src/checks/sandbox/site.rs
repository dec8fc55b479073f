//! The folders, settings and sandbox that all of a project's checks share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use console::strip_ansi_codes;
use ralph_sandbox::Outcome;

use super::choose::Sandbox;
use super::confine::Confinement;
use super::jobs_folder::JobsFolder;
use super::runner::JobRunner;
use crate::code::secrets::Secrets;
use crate::event::Events;
use crate::stop::StopSignal;
use crate::workspace::Snapshot;
use crate::{Environment, ProjectSettings, Result};

/// Where and how a project's checks run, whichever tree they check.
pub(crate) struct Site {
    pub environment: Environment,
    pub settings: ProjectSettings,
    pub sandbox: Sandbox,
    /// The project's folder in the user's checkout. Checks use the dependencies that are installed there.
    pub checkout: PathBuf,
    /// The project without any change by the model. Only this tree may say where packages come from.
    pub users_tree: Snapshot,
    /// The run's own folder, for its caches and installed dependencies.
    pub folder: PathBuf,
    pub jobs: JobsFolder,
    /// Paths that no job may read, such as the holdout.
    pub hidden: Vec<PathBuf>,
    /// The values to mask in every job's output.
    pub secrets: Secrets,
    pub events: Events,
    pub stop: StopSignal,
}

impl Site {
    /// The folder that a job gets as `$TMPDIR`.
    pub(crate) fn temporary_folder(&self) -> PathBuf {
        self.jobs.join("tmp")
    }

    /// The project's folder in the checkout, and then each parent folder up to the repository's root.
    pub(super) fn checkout_and_parents(&self) -> impl Iterator<Item = &Path> {
        let depth = self.users_tree.prefix().matches('/').count();
        self.checkout.ancestors().take(depth + 1)
    }

    pub(super) fn repository_root(&self) -> &Path {
        self.checkout_and_parents().last().unwrap_or(&self.checkout)
    }

    /// Runs `script` in `folder`, and masks its output.
    pub(crate) fn run(
        &self,
        confinement: &Confinement,
        folder: &Path,
        script: &str,
        time: Duration,
    ) -> Result<Outcome> {
        let runner = JobRunner {
            backend: self.sandbox.backend,
            stop: &self.stop,
            confinement,
            folder,
        };
        Ok(self.mask_output(runner.run(script, time)?))
    }

    /// `outcome` with secrets masked and colour codes removed.
    pub(crate) fn mask_output(&self, outcome: Outcome) -> Outcome {
        Outcome {
            output: self.secrets.masked(&strip_ansi_codes(&outcome.output)),
            ..outcome
        }
    }
}
