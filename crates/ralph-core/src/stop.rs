//! The two things that end work from outside: the user, and the clock.

use std::time::{Duration, Instant};

use ralph_model::CancellationToken;

use crate::{Error, ErrorKind, Result};

/// A candidate that arrived just in time still gets its checks.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Default)]
pub(crate) struct Stop {
    pub cancel: CancellationToken,
    pub deadline: Option<Instant>,
}

impl Stop {
    /// An error if no new work may begin.
    pub(crate) fn check(&self) -> Result<()> {
        if self.cancel.is_cancelled() {
            return Err(Error::new(
                ErrorKind::Stopped,
                "the run was stopped",
                "Go on with `ralph resume`.",
            ));
        }
        if self
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
        {
            return Err(Error::new(
                ErrorKind::OutOfTime,
                "the time limit was reached",
                "Go on with `ralph resume`.",
            ));
        }
        Ok(())
    }

    pub(crate) fn time_left(&self) -> Option<Duration> {
        Some(self.deadline?.saturating_duration_since(Instant::now()))
    }

    pub(crate) fn ends_checks(&self) -> bool {
        self.cancel.is_cancelled()
            || self
                .deadline
                .is_some_and(|deadline| Instant::now() >= deadline + GRACE)
    }

    /// Runs `work` until it ends or must.
    pub(crate) async fn bound<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let timed = async {
            match self.deadline {
                Some(deadline) => tokio::time::timeout_at(deadline.into(), work).await.ok(),
                None => Some(work.await),
            }
        };
        match self.cancel.run_until_cancelled(timed).await.flatten() {
            Some(result) => Ok(result),
            None => Err(self.reason()),
        }
    }

    /// Why work was cut short.
    pub(crate) fn reason(&self) -> Error {
        self.check().err().unwrap_or_else(|| {
            Error::new(
                ErrorKind::OutOfTime,
                "the time limit was reached",
                "Go on with `ralph resume`.",
            )
        })
    }
}
