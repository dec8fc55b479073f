//! Runs one request on a thread of its own, so that the model can write while Ralph checks other work.

use std::sync::mpsc::Sender;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use ralph_model::{CancellationToken, Completion, Failure, Listener, Model, Request};
use tokio::runtime::Handle;

use super::stop_condition::StopCondition;
use crate::Result;
use crate::stop::StopSignal;

/// Identifies a request within a run.
pub(crate) type Ticket = u32;

const TIME_BETWEEN_REPORTS: Duration = Duration::from_millis(200);

/// What a request's thread tells the client.
pub(crate) enum Progress {
    /// The model has written this many tokens so far.
    Tokens(usize),
    Warning(String),
    /// The thread is ending, so [`Pending::wait`] returns at once.
    Finished,
}

/// How a request ended.
pub(crate) struct Finished {
    /// The model, with what the request has shown about its token counts and its window.
    pub model: Model,
    /// The outer error is a stop or the time limit.
    pub answer: Result<Result<Completion, Failure>>,
    /// The text that arrived, even if the reply failed.
    pub text: String,
    /// The server's failure, if the request ended while it waited to try again.
    pub outage: Option<Failure>,
    pub duration: Duration,
}

/// A request that is running.
pub(crate) struct Pending {
    thread: JoinHandle<Finished>,
    cancel: CancellationToken,
}

impl Pending {
    pub(crate) fn start(
        runtime: Handle,
        mut model: Model,
        request: Request,
        stop_condition: StopCondition,
        stop: &StopSignal,
        reporter: Reporter,
    ) -> Self {
        let cancel = stop.cancel.child_token();
        let began = Instant::now();
        let stop = StopSignal {
            cancel: cancel.clone(),
            ..*stop
        };
        let thread = std::thread::spawn(move || {
            let mut listener = ReplyListener {
                reporter,
                stop_condition,
                text: String::new(),
                last_report: began,
                outage: None,
            };
            let completion = model.complete(&request, &mut listener, &stop.cancel);
            let answer = runtime.block_on(stop.run_until_stopped(completion));
            Finished {
                model,
                answer,
                text: listener.text,
                outage: listener.outage,
                duration: began.elapsed(),
            }
        });
        Self { thread, cancel }
    }

    pub(crate) fn cancel(&self) {
        self.cancel.cancel();
    }

    pub(crate) fn wait(self) -> Finished {
        self.thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// Sends one request's progress to the client.
pub(crate) struct Reporter {
    pub ticket: Ticket,
    pub sender: Sender<(Ticket, Progress)>,
}

impl Reporter {
    fn report(&self, progress: Progress) {
        // Nobody listens once the run has ended.
        let _ = self.sender.send((self.ticket, progress));
    }
}

/// Notifies the client that the thread has ended, even after a panic.
impl Drop for Reporter {
    fn drop(&mut self) {
        self.report(Progress::Finished);
    }
}

/// Follows a reply as it arrives.
struct ReplyListener {
    reporter: Reporter,
    stop_condition: StopCondition,
    text: String,
    last_report: Instant,
    outage: Option<Failure>,
}

impl Listener for ReplyListener {
    fn is_answer_complete(&mut self, text: &str, tokens: usize) -> bool {
        self.outage = None;
        self.text += text.get(self.text.len()..).unwrap_or_default();
        if self.last_report.elapsed() > TIME_BETWEEN_REPORTS {
            self.last_report = Instant::now();
            self.reporter.report(Progress::Tokens(tokens));
        }
        self.stop_condition.is_reached(text)
    }

    fn on_retry(&mut self, failure: &Failure, pause: Duration) {
        let is_new_failure = self
            .outage
            .as_ref()
            .is_none_or(|earlier| earlier.class != failure.class);
        if is_new_failure {
            let warning = format!(
                "{failure}; trying again in {:.1} s, then at longer intervals",
                pause.as_secs_f64()
            );
            self.reporter.report(Progress::Warning(warning));
        }
        self.outage = Some(failure.clone());
        self.text.clear();
    }

    fn on_window_change(&mut self, from: usize, to: usize) {
        self.reporter.report(Progress::Warning(format!(
            "the server reloaded the model, and its window went from {from} to {to} tokens"
        )));
    }
}
