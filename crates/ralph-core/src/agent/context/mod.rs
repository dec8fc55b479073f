//! What a prompt shows the model, and how it is cut to fit the window.

mod agents_md;
mod allowance;
mod brief;
mod excerpt;
mod notes;
mod plan_file;
pub(super) mod target;
pub(super) mod view;

pub(crate) use agents_md::AgentsMd;
pub(super) use allowance::Allowance;
pub(crate) use brief::Brief;
pub(super) use brief::query_for;
pub(crate) use notes::Notes;
pub(super) use plan_file::FILES_HEADING;
pub(crate) use plan_file::PlanFile;

/// `paths` without duplicates, in the same order.
pub(super) fn without_repeats(mut paths: Vec<String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    paths
}
