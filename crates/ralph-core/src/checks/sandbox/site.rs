//! Where and how a project's checks run, and the running of one job there.

use std::path::{Path, PathBuf};
use std::time::Duration;

use console::strip_ansi_codes;
use ralph_sandbox::{Backend, Ending, Job, Limits, Outcome};

use super::choose::Sandbox;
use super::confine::Confinement;
use super::jobs_folder::JobsFolder;
use super::withheld::Withheld;
use crate::code::secrets::Secrets;
use crate::event::Events;
use crate::stop::Stop;
use crate::workspace::Snapshot;
use crate::{Environment, ProjectSettings, Result};

/// Begins the line that Ralph adds to the output of a job which failed for what the sandbox withholds.
const HINT: &str = "\n(Ralph: ";

pub(crate) struct Site {
    pub environment: Environment,
    pub settings: ProjectSettings,
    pub sandbox: Sandbox,
    /// The user's project folder, for its installed dependencies.
    pub checkout: PathBuf,
    /// The project with nothing of the model's in it. Only its files say where packages come from.
    pub users_tree: Snapshot,
    /// A folder of the run's own.
    pub folder: PathBuf,
    pub jobs: JobsFolder,
    pub hidden: Vec<PathBuf>,
    pub secrets: Secrets,
    pub events: Events,
    pub stop: Stop,
}

impl Site {
    pub(crate) fn temporary(&self) -> PathBuf {
        self.jobs.join("tmp")
    }

    /// The checkout's folders from the project's own up to the repository's root.
    pub(crate) fn upwards(&self) -> impl Iterator<Item = &Path> {
        let depth = self.users_tree.prefix().matches('/').count();
        self.checkout.ancestors().take(depth + 1)
    }

    pub(crate) fn run(
        &self,
        confinement: &Confinement,
        folder: &Path,
        script: &str,
        time: Duration,
    ) -> Result<Outcome> {
        let place = Place {
            backend: self.sandbox.backend,
            stop: &self.stop,
            confinement,
            folder,
        };
        Ok(self.masked(place.run(script, time)?))
    }

    /// Without secrets and colour codes.
    pub(crate) fn masked(&self, outcome: Outcome) -> Outcome {
        Outcome {
            output: self.secrets.masked(&strip_ansi_codes(&outcome.output)),
            ..outcome
        }
    }
}

/// All that a job needs, in a form that threads can share. Its output is not masked.
pub(crate) struct Place<'a> {
    pub backend: Backend,
    pub stop: &'a Stop,
    pub confinement: &'a Confinement,
    pub folder: &'a Path,
}

impl Place<'_> {
    fn run(&self, script: &str, time: Duration) -> Result<Outcome> {
        let job = Job {
            script,
            folder: self.folder,
            variables: self.confinement.variables(),
            exports: self.confinement.exports(),
            limits: Limits {
                time,
                ..Limits::default()
            },
        };
        let mut outcome = self
            .backend
            .run(&self.confinement.policy, &job, &|| self.stop.ends_checks())?;
        if outcome.ending == Ending::Cancelled {
            return Err(self.stop.reason());
        }
        outcome.output = self.confinement.cleaned(outcome.output);
        Ok(outcome)
    }

    /// Paths in the output are made relative. A failure for what the sandbox withholds gets a hint.
    pub(crate) fn check(
        &self,
        script: &str,
        time: Duration,
        withheld: &Withheld,
    ) -> Result<Outcome> {
        let mut outcome = self.run(script, time)?;
        outcome.output = self.with_relative_paths(&outcome.output);
        if outcome.ending != Ending::Exited(0)
            && let Some(lack) = withheld.hint_for(&outcome.output, self)
        {
            outcome.output += &format!("{HINT}{lack})");
        }
        Ok(outcome)
    }

    pub(crate) fn with_relative_paths(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.folder.display()), "")
    }
}

/// What the job itself printed.
pub(crate) fn without_hint(output: &str) -> &str {
    match output.rsplit_once(HINT) {
        Some((own, hint)) if !hint.contains('\n') => own,
        _ => output,
    }
}
