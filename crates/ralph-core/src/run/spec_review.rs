//! The spec review: when all checks pass, the model compares the diff with the intent, once. It can only reopen work.

use super::{Journal, Judge};
use crate::agent::{Agent, review};
use crate::workspace::Workspace;
use crate::{ErrorKind, Result};

/// Returns whether the review has added a goal.
pub(super) fn reopens_work(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<bool> {
    if journal.run.reviews > 0 {
        return Ok(false);
    }
    let mut caveats = Vec::new();
    let brief = journal.brief(judge, workspace)?;
    let findings = match review::review_diff(agent, &brief, &mut caveats) {
        // The verdicts rest on checks, so they stand without a review.
        Err(error) if matches!(error.kind, ErrorKind::OutOfTime | ErrorKind::Server) => {
            caveats.push(format!("the spec review did not finish: {error}"));
            None
        }
        other => other?,
    };
    for caveat in caveats {
        journal.add_caveat(caveat);
    }
    let Some(findings) = findings else {
        return Ok(false);
    };
    let mut has_new_finding = false;
    for finding in findings {
        let note = format!(
            "The spec review reopens {}: {}",
            finding.file, finding.problem
        );
        if journal.ledger.add_finding(finding) {
            journal.events.note(note);
            has_new_finding = true;
        }
    }
    journal.run.reviews += 1;
    journal.save()?;
    Ok(has_new_finding)
}
