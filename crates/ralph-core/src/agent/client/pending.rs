//! One request under way, on a thread of its own, so that several can be written while another is checked.

use std::sync::mpsc::Sender;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use ralph_model::{CancellationToken, Completion, Failure, Listener, Model, Request};
use tokio::runtime::Handle;

use super::stop_condition::StopCondition;
use crate::Result;
use crate::stop::StopSignal;

/// Names one question for as long as the run lasts.
pub(crate) type Ticket = u32;

pub(crate) enum News {
    Tokens(usize),
    Warning(String),
    /// [`Pending::wait`] will not wait.
    Over,
}

pub(crate) struct Ended {
    /// With what the request taught it about sizes.
    pub model: Model,
    /// The outer error is a stop or the time limit.
    pub answer: Result<Result<Completion, Failure>>,
    /// What had arrived.
    pub text: String,
    /// Why the server was being waited for.
    pub outage: Option<Failure>,
    pub took: Duration,
}

pub(crate) struct Pending {
    thread: JoinHandle<Ended>,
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
        let (cancel, began) = (stop.cancel.child_token(), Instant::now());
        let stop = StopSignal {
            cancel: cancel.clone(),
            ..*stop
        };
        let thread = std::thread::spawn(move || {
            let mut watcher = Watcher {
                reporter,
                stop_condition,
                text: String::new(),
                shown: began,
                outage: None,
            };
            let answer = runtime.block_on(stop.run_until_stopped(model.complete(
                &request,
                &mut watcher,
                &stop.cancel,
            )));
            Ended {
                model,
                answer,
                text: watcher.text,
                outage: watcher.outage,
                took: began.elapsed(),
            }
        });
        Self { thread, cancel }
    }

    pub(crate) fn cancel(&self) {
        self.cancel.cancel();
    }

    pub(crate) fn wait(self) -> Ended {
        self.thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

pub(crate) struct Reporter {
    pub ticket: Ticket,
    pub news: Sender<(Ticket, News)>,
}

impl Reporter {
    fn tell(&self, news: News) {
        // Nobody listens once the run has ended.
        let _ = self.news.send((self.ticket, news));
    }
}

/// However the thread ends, the loop hears of it.
impl Drop for Reporter {
    fn drop(&mut self) {
        self.tell(News::Over);
    }
}

struct Watcher {
    reporter: Reporter,
    stop_condition: StopCondition,
    text: String,
    shown: Instant,
    outage: Option<Failure>,
}

impl Listener for Watcher {
    fn is_answer_complete(&mut self, text: &str, tokens: usize) -> bool {
        self.outage = None;
        self.text += text.get(self.text.len()..).unwrap_or_default();
        if self.shown.elapsed() > Duration::from_millis(200) {
            self.shown = Instant::now();
            self.reporter.tell(News::Tokens(tokens));
        }
        self.stop_condition.is_reached(text)
    }

    fn on_retry(&mut self, failure: &Failure, pause: Duration) {
        if self
            .outage
            .as_ref()
            .is_none_or(|earlier| earlier.class != failure.class)
        {
            let warning = format!(
                "{failure}; trying again in {:.1} s, then at longer intervals",
                pause.as_secs_f64()
            );
            self.reporter.tell(News::Warning(warning));
        }
        (self.outage, self.text) = (Some(failure.clone()), String::new());
    }

    fn on_window_change(&mut self, from: usize, to: usize) {
        self.reporter.tell(News::Warning(format!(
            "the server reloaded the model, and its window went from {from} to {to} tokens"
        )));
    }
}
