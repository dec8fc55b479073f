//! The reports: a web page for one run, a web page for all unmerged runs, and the text of a pull request.

mod chart;
mod conversations;
mod history;
mod html;
mod markdown;
mod notes;
mod overview;
mod pull_request;
mod run_page;
mod usage;

pub(crate) use overview::write_overview_page;
pub(crate) use pull_request::pull_request_text;
pub(crate) use run_page::write_run_page;
