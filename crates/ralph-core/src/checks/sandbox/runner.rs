//! Runs one job in the sandbox.

use std::path::Path;
use std::time::Duration;

use ralph_sandbox::{Backend, Ending, Job, Limits, Outcome};

use super::confine::Confinement;
use crate::Result;
use crate::stop::StopSignal;

/// Begins the line that Ralph appends to the output of a job that failed because of the sandbox.
pub(super) const HINT_START: &str = "\n(Ralph: ";

/// Runs jobs in one folder under one confinement. Threads can share it. It does not mask secrets in the output.
pub(crate) struct JobRunner<'a> {
    pub backend: Backend,
    pub stop: &'a StopSignal,
    pub confinement: &'a Confinement,
    /// The working folder of each job.
    pub folder: &'a Path,
}

impl JobRunner<'_> {
    /// A script that fails is an `Ok`. A stop by the user is an `Err`.
    pub(super) fn run(&self, script: &str, time: Duration) -> Result<Outcome> {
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
        let policy = &self.confinement.policy;
        let mut outcome = self
            .backend
            .run(policy, &job, &|| self.stop.must_end_checks())?;
        if outcome.ending == Ending::Cancelled {
            return Err(self.stop.to_error());
        }
        outcome.output = self.confinement.without_java_notice(outcome.output);
        Ok(outcome)
    }

    /// `text` with each path inside the working folder made relative to that folder.
    pub(crate) fn with_relative_paths(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.folder.display()), "")
    }
}

/// What the job itself printed, without the hint that Ralph may have appended.
pub(crate) fn without_hint(output: &str) -> &str {
    match output.rsplit_once(HINT_START) {
        Some((printed, hint)) if !hint.contains('\n') => printed,
        _ => output,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_hint_on_the_last_line_is_removed() {
        let table = [
            ("failed", "failed"),
            ("failed\n(Ralph: a hint)", "failed"),
            ("a\n(Ralph: quoted)\nb", "a\n(Ralph: quoted)\nb"),
        ];
        for (output, expected) in table {
            assert_eq!(super::without_hint(output), expected);
        }
    }
}
