//! Ends a run's work when the user stops it or its time limit is reached.

use std::time::{Duration, Instant};

use ralph_model::CancellationToken;

use crate::{Error, ErrorKind, Result};

/// How long checks may run past the deadline, so that a candidate that arrived just in time is still checked.
const GRACE_FOR_CHECKS: Duration = Duration::from_secs(3);
const RESUME_HINT: &str = "Go on with `ralph resume`.";

/// The conditions under which work must stop.
#[derive(Debug, Clone, Default)]
pub(crate) struct StopSignal {
    /// Is cancelled when the user stops the run.
    pub cancel: CancellationToken,
    pub deadline: Option<Instant>,
}

impl StopSignal {
    /// Fails if no new work may begin.
    pub(crate) fn check(&self) -> Result<()> {
        if self.is_due(Duration::ZERO) {
            return Err(self.to_error());
        }
        Ok(())
    }

    /// Whether a check that is running must be killed.
    pub(crate) fn must_end_checks(&self) -> bool {
        self.is_due(GRACE_FOR_CHECKS)
    }

    /// Whether the user has stopped the run, or the deadline passed at least `grace` ago.
    fn is_due(&self, grace: Duration) -> bool {
        self.cancel.is_cancelled()
            || self
                .deadline
                .is_some_and(|deadline| Instant::now() >= deadline + grace)
    }

    /// `None` if there is no time limit.
    pub(crate) fn time_left(&self) -> Option<Duration> {
        Some(self.deadline?.saturating_duration_since(Instant::now()))
    }

    /// Awaits `work`, but fails as soon as the run is stopped or the deadline passes.
    pub(crate) async fn run_until_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let until_deadline = async {
            match self.deadline {
                Some(deadline) => tokio::time::timeout_at(deadline.into(), work).await.ok(),
                None => Some(work.await),
            }
        };
        let output = self
            .cancel
            .run_until_cancelled(until_deadline)
            .await
            .flatten();
        output.ok_or_else(|| self.to_error())
    }

    /// The error for work that was cut short.
    pub(crate) fn to_error(&self) -> Error {
        if self.cancel.is_cancelled() {
            Error::new(ErrorKind::Stopped, "the run was stopped", RESUME_HINT)
        } else {
            Error::new(
                ErrorKind::OutOfTime,
                "the time limit was reached",
                RESUME_HINT,
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_deadline(deadline: Instant) -> StopSignal {
        StopSignal {
            deadline: Some(deadline),
            ..StopSignal::default()
        }
    }

    #[test]
    fn work_goes_on_before_the_deadline() {
        let stop = with_deadline(Instant::now() + Duration::from_secs(3600));
        assert_eq!(stop.check(), Ok(()));
    }

    #[test]
    fn the_deadline_ends_new_work_first_and_checks_later() {
        let just_passed = with_deadline(Instant::now());
        assert_eq!(just_passed.check().unwrap_err().kind, ErrorKind::OutOfTime);
        assert!(!just_passed.must_end_checks());
        assert!(with_deadline(Instant::now() - GRACE_FOR_CHECKS).must_end_checks());
    }

    #[test]
    fn the_user_ends_everything_at_once() {
        let stop = with_deadline(Instant::now());
        stop.cancel.cancel();
        assert_eq!(stop.check().unwrap_err().kind, ErrorKind::Stopped);
        assert!(stop.must_end_checks());
    }
}
