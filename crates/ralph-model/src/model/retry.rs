//! Sends a request again after a failure that may be temporary.

use std::time::{Duration, Instant};

use super::{FailedTry, Model, ThinkingMode};
use crate::{Completion, FailureClass, Listener, Request};

/// The tries that a server gets if it is up and keeps failing.
const MAX_TRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const MAX_PAUSE: Duration = Duration::from_secs(15);
/// Keeps the seeds of further tries apart from the seeds of other requests.
const SEED_STRIDE: u32 = 1_000_003;

impl Model {
    pub(super) async fn send_with_retries(
        &mut self,
        request: &Request,
        mode: ThinkingMode,
        listener: &mut dyn Listener,
    ) -> Result<Completion, FailedTry> {
        let mut backoff = Backoff::new(self.timeouts.outage);
        loop {
            // Change the seed, since the same seed would reproduce the same fault.
            let seed = request.seed.wrapping_add(backoff.faults * SEED_STRIDE);
            let mut failed = match self.send_once(request, seed, mode, listener).await {
                Ok(completion) => return Ok(completion),
                Err(failed) => failed,
            };
            let failure = &mut failed.failure;

            if failure.class == FailureClass::CacheFull {
                // The first time, the caller gets the failure, so that it can send one request at
                // a time. From then on, a full cache only means that the server is busy.
                if self.has_seen_full_cache {
                    failure.class = FailureClass::StillLoading;
                }
                self.has_seen_full_cache = true;
            }
            if failure.class == FailureClass::ServerFault {
                // A chat template that refuses a closed thought will refuse it every time.
                if mode == ThinkingMode::AnswerFromThought {
                    return Err(failed);
                }
                // Each of a server's parsers words its error for a malformed tool call differently. So if the server
                // is healthy, an unknown error is blamed on the call.
                if !request.tools.is_empty() && self.is_server_healthy().await {
                    failure.class = FailureClass::BadCall;
                }
            }

            let Some(pause) = backoff.pause_after(failure.class) else {
                return Err(failed);
            };
            listener.on_retry(failure, pause);
            tokio::time::sleep(pause).await;
        }
    }

    async fn is_server_healthy(&self) -> bool {
        self.http.get(self.protocol.heartbeat_route()).await.is_ok()
    }
}

/// Decides whether a request is tried again, and after which pause.
struct Backoff {
    max_outage: Duration,
    /// When the server was first found to be down or loading.
    outage_began: Option<Instant>,
    /// How often the server was up and still failed.
    faults: u32,
    next_pause: Duration,
}

impl Backoff {
    fn new(max_outage: Duration) -> Self {
        Self {
            max_outage,
            outage_began: None,
            faults: 0,
            next_pause: FIRST_PAUSE,
        }
    }

    /// Records a failure, and returns the pause before the next try. `None` means to give up.
    fn pause_after(&mut self, class: FailureClass) -> Option<Duration> {
        let may_retry = match class {
            FailureClass::Unreachable | FailureClass::StillLoading => {
                let began = self.outage_began.get_or_insert_with(Instant::now);
                began.elapsed() < self.max_outage
            }
            FailureClass::DeadStream
            | FailureClass::RunnerCrash
            | FailureClass::ServerFault
            | FailureClass::OutOfMemory => {
                self.faults += 1;
                self.faults < MAX_TRIES
            }
            _ => false,
        };
        if !may_retry {
            return None;
        }
        let pause = self.next_pause;
        self.next_pause = (pause * 2).min(MAX_PAUSE);
        Some(pause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pauses in seconds, for up to seven failures of one class.
    fn pauses(class: FailureClass, max_outage: Duration) -> Vec<f64> {
        let mut backoff = Backoff::new(max_outage);
        (0..7)
            .map_while(|_| backoff.pause_after(class))
            .map(|pause| pause.as_secs_f64())
            .collect()
    }

    #[test]
    fn a_fault_gets_a_few_tries_an_outage_gets_time_and_the_rest_get_nothing() {
        let a_few = vec![0.5, 1.0, 2.0, 4.0];
        let unending = vec![0.5, 1.0, 2.0, 4.0, 8.0, 15.0, 15.0];
        let table = [
            (FailureClass::DeadStream, a_few.clone()),
            (FailureClass::RunnerCrash, a_few.clone()),
            (FailureClass::ServerFault, a_few.clone()),
            (FailureClass::OutOfMemory, a_few),
            (FailureClass::Unreachable, unending.clone()),
            (FailureClass::StillLoading, unending),
            (FailureClass::BadCall, vec![]),
            (FailureClass::CacheFull, vec![]),
            (FailureClass::KeyRefused, vec![]),
        ];
        for (class, expected) in table {
            assert_eq!(pauses(class, Duration::MAX), expected, "{class:?}");
        }
    }

    #[test]
    fn an_outage_is_not_waited_for_beyond_its_limit() {
        assert!(pauses(FailureClass::Unreachable, Duration::ZERO).is_empty());
    }
}
