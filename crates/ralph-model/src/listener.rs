//! How a caller follows a request while it is under way.

use std::time::Duration;

use crate::Failure;

/// Receives a request's progress. `()` is the listener that ignores everything.
pub trait Listener {
    /// Is called with all the text so far, each time that the reply grows. Returns true once the
    /// text holds the whole answer, so that Ralph can hang up on a model that keeps talking.
    fn is_answer_complete(&mut self, _text: &str, _tokens: usize) -> bool {
        false
    }

    /// The request failed, and will be sent again after a pause.
    fn on_retry(&mut self, _failure: &Failure, _pause: Duration) {}

    /// The server has reloaded the model with a window of another size.
    fn on_window_change(&mut self, _from: usize, _to: usize) {}
}

impl Listener for () {}
