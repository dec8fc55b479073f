//! `ralph steer` and `ralph revise`. Each leaves a text in the run's inbox, which the run reads before its next step.

use super::Project;
use crate::state::GuidanceKind;
use crate::{Error, Result, Run};

const MAX_BYTES: usize = 4000;

/// Leaves advice for the model. Returns the run that gets it.
pub fn steer(project: &Project, advice: &str) -> Result<Run> {
    let run = recipient(project, advice)?;
    if run.status.is_finished() {
        return Err(Error::setup(
            format!("the run {} has ended", run.feature),
            "Ask for a change with `ralph revise`.",
        ));
    }
    let inbox = project.store().inbox(&run.feature);
    inbox.post(GuidanceKind::Steering, advice.trim())?;
    Ok(run)
}

/// Leaves feedback, which becomes a requirement. Returns the run that gets it.
pub fn revise(project: &Project, feedback: &str) -> Result<Run> {
    let run = recipient(project, feedback)?;
    let inbox = project.store().inbox(&run.feature);
    inbox.post(GuidanceKind::Feedback, feedback.trim())?;
    Ok(run)
}

fn recipient(project: &Project, text: &str) -> Result<Run> {
    if text.trim().is_empty() || text.len() > MAX_BYTES {
        return Err(Error::setup(
            format!("guidance must be between 1 and {MAX_BYTES} bytes"),
            "Say it in a sentence or two, or edit the intent.",
        ));
    }
    let run = project.runs().latest()?;
    if run.git.cleaned {
        return Err(Error::setup(
            format!("the run {} has ended, and was cleaned up", run.feature),
            "Add what you want to the intent, then run `ralph start`.",
        ));
    }
    Ok(run)
}
