//! The exit codes. Scripts rely on them, so none may change.

use ralph_core::{Result, Run, Status};

pub(crate) const SUCCESS: u8 = 0;
/// A run is stuck, or a check failed.
pub(crate) const FAILURE: u8 = 1;
const BAD_INPUT: u8 = 2;
const LIMIT_REACHED: u8 = 3;
const UNVERIFIED: u8 = 5;
/// Rust's exit code after a panic.
pub(crate) const PANIC: u8 = 101;
pub(crate) const STOPPED: u8 = 130;

pub(crate) fn success_if(has_succeeded: bool) -> u8 {
    if has_succeeded { SUCCESS } else { FAILURE }
}

pub(crate) fn for_run(result: &Result<Run>) -> u8 {
    match result {
        Ok(run) => for_status(run.status),
        Err(error) => error.exit_code(),
    }
}

/// For a command that leaves a run as it is. A run that is in progress is no failure.
pub(crate) fn for_unchanged(status: Status) -> u8 {
    if status == Status::Running {
        SUCCESS
    } else {
        for_status(status)
    }
}

fn for_status(status: Status) -> u8 {
    match status {
        Status::Done => SUCCESS,
        Status::Stuck => FAILURE,
        Status::Limit => LIMIT_REACHED,
        Status::Unverified => UNVERIFIED,
        Status::Stopped => STOPPED,
        Status::Running | Status::Failed | Status::Interrupted => BAD_INPUT,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_status_has_the_code_that_the_help_gives() {
        let table = [
            (Status::Done, 0),
            (Status::Stuck, 1),
            (Status::Failed, 2),
            (Status::Interrupted, 2),
            (Status::Limit, 3),
            (Status::Unverified, 5),
            (Status::Stopped, 130),
        ];
        for (status, code) in table {
            assert_eq!(for_status(status), code, "{status:?}");
        }
    }
}
