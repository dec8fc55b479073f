//! The text of a pull request.

mod markdown;
mod notes;
mod pull_request;

pub(crate) use pull_request::pull_request_text;
